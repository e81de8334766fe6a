//! The waveform and the spectrogram.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Weak};

use egui::{Color32, ColorImage, Mesh, Painter, Rect, TextureHandle, TextureOptions, pos2};
use mimique_jobs::session::speech::{self, Sight};

use crate::desk::Desk;
use crate::tasks::Task;
use crate::theme::{BLUE, WELL};
use crate::timeline::Axis;
use crate::work::Sound;

/// The columns of the spectrogram in each of its textures.
const TILE: usize = 256;
/// Beyond this many, the textures that are out of sight are dropped.
const MOST_TILES: usize = 96;

/// The colour of each shade, from the lane's own up through the analysis's blue.
static SHADES: LazyLock<[Color32; 256]> = LazyLock::new(|| {
    let stops =
        [WELL, Color32::from_rgb(26, 36, 60), Color32::from_rgb(46, 88, 146), BLUE, Color32::WHITE];
    std::array::from_fn(|shade| {
        let place = shade as f32 / 256.0 * (stops.len() - 1) as f32;
        stops[place as usize].lerp_to_gamma(stops[place as usize + 1], place.fract())
    })
});

/// How the open sound looks.
#[derive(Default)]
pub(super) struct Picture {
    of: Weak<Sound>,
    task: Option<Task<Sight>>,
    sight: Option<Sight>,
    /// By their level and their number in it.
    tiles: HashMap<(usize, usize), TextureHandle>,
}

/// The image of one tile, with a column more on each side so that tiles join without a seam.
fn tile(columns: &[[u8; Sight::ROWS]], number: usize) -> ColorImage {
    let (mut pixels, shades) = (Vec::with_capacity((TILE + 2) * Sight::ROWS), &*SHADES);
    for row in (0..Sight::ROWS).rev() {
        let shade = |at: usize| columns.get(at.saturating_sub(1)).map_or(0, |column| column[row]);
        let across = number * TILE..(number + 1) * TILE + 2;
        pixels.extend(across.map(|at| shades[usize::from(shade(at))]));
    }
    ColorImage::new([TILE + 2, Sight::ROWS], pixels)
}

impl Picture {
    /// Has any new sound looked at, off the UI thread.
    pub fn follow(&mut self, desk: &Desk) {
        let sound = desk.work().sound.as_ref();
        let of = sound.map_or_else(Weak::new, Arc::downgrade);
        if !of.ptr_eq(&self.of) {
            let look = |sound: Arc<Sound>| {
                desk.quietly(move |run| {
                    speech::Sound::look_at(&sound.samples, sound.rate, &run.progress)
                })
            };
            *self = Self { of, task: sound.cloned().map(look), ..Self::default() };
        }
        if let Some((sight, _)) = self.task.as_ref().and_then(Task::poll) {
            (self.task, self.sight) = (None, sight.ok());
        }
    }

    pub fn waveform(&self, painter: &Painter, axis: &Axis) {
        let Some(sight) = &self.sight else { return };
        let (rect, step) = (painter.clip_rect(), axis.seconds_per_point());
        let y = |sample: f32| rect.center().y - sample * (rect.height() / 2.0 - 2.0);
        // Columns are fixed in time, so that they don't shimmer as the timeline pans.
        let columns =
            (axis.start / step) as usize..(axis.end.min(sight.duration()) / step + 2.0) as usize;
        let mut mesh = Mesh::default();
        mesh.reserve_vertices(2 * columns.len());
        mesh.reserve_triangles(2 * columns.len());
        for (corner, column) in (0..).step_by(2).zip(columns) {
            let time = column as f64 * step;
            let ([low, high], x) = (sight.peak(time - step / 2.0, time + step / 2.0), axis.x(time));
            mesh.colored_vertex(pos2(x, y(high) - 0.5), BLUE);
            mesh.colored_vertex(pos2(x, y(low) + 0.5), BLUE);
            if corner > 0 {
                mesh.add_triangle(corner - 2, corner - 1, corner);
                mesh.add_triangle(corner - 1, corner, corner + 1);
            }
        }
        painter.add(mesh);
    }

    pub fn spectrogram(&mut self, painter: &Painter, axis: &Axis) {
        let Some(sight) = &self.sight else { return };
        let level =
            sight.level(1.5 * axis.seconds_per_point() / f64::from(painter.pixels_per_point()));
        let (columns, seconds) = (sight.columns(level), Sight::step(level) * TILE as f64);
        let end = ((axis.end / seconds).ceil() as usize).min(columns.len().div_ceil(TILE));
        let numbers = (axis.start / seconds) as usize..end;
        if self.tiles.len() > MOST_TILES {
            self.tiles.retain(|key, _| key.0 == level && numbers.contains(&key.1));
        }
        let edge = 1.0 / (TILE + 2) as f32;
        for number in numbers {
            let texture = self.tiles.entry((level, number)).or_insert_with(|| {
                painter.ctx().load_texture(
                    "spectrogram",
                    tile(columns, number),
                    TextureOptions::LINEAR,
                )
            });
            let [left, right] = [number, number + 1].map(|edge| axis.x(edge as f64 * seconds));
            let rect = Rect::from_x_y_ranges(left..=right, painter.clip_rect().y_range());
            let inside = Rect::from_min_max(pos2(edge, 0.0), pos2(1.0 - edge, 1.0));
            painter.image(texture.id(), rect, inside, Color32::WHITE);
        }
    }
}

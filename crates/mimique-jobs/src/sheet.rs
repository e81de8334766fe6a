//! Contact sheets: a grid of captioned faces in one PNG.

use std::path::Path;

use font8x8::{BASIC_FONTS, LATIN_FONTS, UnicodeFonts};
use glam::Vec3;
use image::{ImageFormat, Rgb, RgbImage};
use mimique_core::{Error, Progress, Result};
use mimique_formats::output::write_file;
use mimique_mesh::Bounds;
use mimique_render::Picture;
use mimique_render::clay::{self, ClayOptions, View};
use mimique_rig::vocabulary::arkit_name;
use mimique_rig::{Frame, Rig, Take};
use rayon::prelude::*;

const CELL_PIXELS: u32 = 256;
pub(crate) const FRAMES_SHOWN: usize = 24;
/// The side of a letter.
pub(crate) const LETTER_PIXELS: u32 = 8;
/// A little from the side shows depth.
const YAW: f32 = 0.25;

/// A caption and control values for the rig at rest, then for each control at each of its ends.
pub(crate) fn control_poses(rig: &Rig) -> Vec<(String, Vec<f64>)> {
    let rest = rig.graph.defaults();
    let arkit = |name| rig.graph.controls().position(|c| arkit_name(&c.name) == Some((name, None)));
    let mut poses = vec![("rest".to_owned(), rest.clone())];
    for (index, control) in rig.graph.controls().enumerate() {
        for end in [control.min, control.max].into_iter().filter(|&end| end != rest[index]) {
            let mut values = rest.clone();
            values[index] = end;
            let mut caption = control.name.clone();
            if end != 1.0 {
                caption += &format!(" {end}");
            }
            // Alone, `mouthClose` drives the lips through each other on any rig.
            if let Some(jaw) = arkit("jawOpen").filter(|_| arkit("mouthClose") == Some(index)) {
                values[jaw] = end;
                caption += " + jaw";
            }
            poses.push((caption, values));
        }
    }
    poses
}

/// Draws the rig in each of its [`control_poses`].
pub(crate) fn controls(path: &Path, rig: &Rig, progress: &Progress) -> Result<()> {
    let poses = control_poses(rig);
    let captions = poses.iter().map(|pose| pose.0.clone()).collect();
    draw(path, rig, captions, progress, |cell| Ok(rig.pose(&poses[cell].1)))
}

/// Draws evenly spaced frames of a take of `rig`.
pub(crate) fn frames(path: &Path, rig: &Rig, take: &dyn Take, progress: &Progress) -> Result<()> {
    let info = take.info();
    let shown = info.frame_count.min(FRAMES_SHOWN);
    let frame_of = |cell: usize| cell * (info.frame_count - 1) / (shown - 1).max(1);
    let caption = |frame| format!("frame {frame}, {:.2} s", info.time(frame));
    draw(path, rig, (0..shown).map(frame_of).map(caption).collect(), progress, |cell| {
        let mut frame = Frame::default();
        take.read(frame_of(cell), &mut frame).map(|()| frame.points)
    })
}

fn draw(
    path: &Path,
    rig: &Rig,
    captions: Vec<String>,
    progress: &Progress,
    points_of: impl Fn(usize) -> Result<Vec<Vec3>> + Sync,
) -> Result<()> {
    let nothing = || Error::input("there is nothing to draw", "give a rig that has polygons");
    let head = rig.head_bounds().filter(|_| !rig.mesh.polygons.is_empty()).ok_or_else(nothing)?;
    let triangles = rig.mesh.polygons.triangles();
    let mut paint = ClayOptions::new(CELL_PIXELS, CELL_PIXELS).painted_like(&rig.mesh);
    // One colour all over is usually the white behind a texture, and clay shows form better.
    paint.colors.take_if(|colors| colors.iter().all(|color| *color == colors[0]));
    let in_head = |&vertex: &usize| {
        let point = rig.mesh.points[vertex];
        point.clamp(head.min, head.max) == point
    };
    let head_vertices: Vec<_> = (0..rig.mesh.points.len()).filter(in_head).collect();

    progress.begin("Drawing", captions.len() as u64);
    let cell = |index| {
        let points = points_of(index)?;
        // The camera follows the head, which a clip may carry anywhere.
        let moves = head_vertices.iter().map(|&vertex| points[vertex] - rig.mesh.points[vertex]);
        let center = head.center() + median(moves.collect());
        let reach = head.size() * 0.62;
        let mut options = paint.clone();
        options.view = View::new(Bounds { min: center - reach, max: center + reach }, YAW, 0.0);
        progress.advance(1).map(|()| clay::draw(&points, &triangles, &options))
    };
    let cells: Vec<_> = (0..captions.len()).into_par_iter().map(cell).collect();
    let cells = cells.into_iter().collect::<Result<Vec<_>>>()?;

    let columns = ((cells.len() as f64 * 1.5).sqrt().round() as usize).max(1);
    let sheet = Picture::sheet(&cells, columns).ok_or_else(nothing)?;
    let bytes = sheet.pixels().as_flattened().to_vec();
    let mut image = RgbImage::from_raw(sheet.width(), sheet.height(), bytes).ok_or_else(nothing)?;
    for (index, caption) in captions.iter().enumerate() {
        let corner = [index % columns, index / columns].map(|step| step as u32 * CELL_PIXELS + 4);
        for (x, y, is_ink) in lettering(caption, CELL_PIXELS) {
            image.put_pixel(corner[0] + x, corner[1] + y, Rgb([u8::from(is_ink) * 255; 3]));
        }
    }
    let mut png = std::io::Cursor::new(Vec::new());
    image.write_to(&mut png, ImageFormat::Png).expect("memory accepts any write");
    write_file(path, |output| output.put(png.get_ref()))
}

/// The middle value on each axis, which an expression doesn't shift as it would the mean.
pub(crate) fn median(mut vectors: Vec<Vec3>) -> Vec3 {
    let middle = vectors.len() / 2;
    Vec3::from_array([0, 1, 2].map(|axis| {
        vectors.select_nth_unstable_by(middle, |a, b| a[axis].total_cmp(&b[axis])).1[axis]
    }))
}

/// The end of `text` that fits a cell of this `width`: each dot's place, and whether it is ink.
pub(crate) fn lettering(text: &str, width: u32) -> impl Iterator<Item = (u32, u32, bool)> {
    let room = (width / LETTER_PIXELS).saturating_sub(1) as usize;
    let letters = text.chars().skip(text.chars().count().saturating_sub(room));
    (0..).zip(letters).flat_map(|(place, letter): (u32, char)| {
        let glyph = BASIC_FONTS.get(letter).or(LATIN_FONTS.get(letter)).or(BASIC_FONTS.get('?'));
        (0..).zip(glyph.unwrap_or_default()).flat_map(move |(y, row)| {
            (0..LETTER_PIXELS).map(move |x| (place * LETTER_PIXELS + x, y, row >> x & 1 == 1))
        })
    })
}

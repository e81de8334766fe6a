//! Draws curves in a time that depends on the plot's width, and not on how many keys they have.

use std::ops::Range;
use std::sync::{Arc, Weak};

use egui::{Color32, Mesh, Painter, Pos2, Rect, pos2};
use mimique_rig::{Curve, Key};

use super::Axis;

/// The keys whose least and greatest value are kept together.
const BLOCK: usize = 16;
/// The width in points of a column of a dense curve, and of a step along a sparse one.
const COLUMN: f32 = 2.0;
const STEP: f32 = 4.0;
/// Up to this many keys in all, even dense curves are drawn as smooth lines.
const MOST_POINTS: usize = 12_000;

/// Between times and values, and places in the curve editor.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plot {
    pub rect: Rect,
    pub axis: Axis,
    /// The values at its bottom and its top.
    pub values: [f64; 2],
}

impl Plot {
    pub fn values_per_point(&self) -> f64 {
        (self.values[1] - self.values[0]) / f64::from(self.rect.height())
    }

    pub fn y(&self, value: f64) -> f32 {
        self.rect.bottom() - ((value - self.values[0]) / self.values_per_point()) as f32
    }

    pub fn value(&self, y: f32) -> f64 {
        self.values[0] + f64::from(self.rect.bottom() - y) * self.values_per_point()
    }

    pub fn place(&self, time: f64, value: f64) -> Pos2 {
        pos2(self.axis.x(time), self.y(value))
    }

    /// The keys of `curve` that lie from `left` to `right`.
    pub fn keys_between(&self, curve: &Curve, left: f32, right: f32) -> Range<usize> {
        let [first, last] = [left, right].map(|x| self.axis.time(x));
        curve.keys.partition_point(|key| key.time < first)
            ..curve.keys.partition_point(|key| key.time <= last)
    }

    pub fn keys_in_sight(&self, curve: &Curve) -> Range<usize> {
        self.keys_between(curve, self.rect.left(), self.rect.right())
    }
}

const NOTHING: [f64; 2] = [f64::INFINITY, f64::NEG_INFINITY];

pub(super) fn join(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [if b[0] < a[0] { b[0] } else { a[0] }, if b[1] > a[1] { b[1] } else { a[1] }]
}

fn extent(keys: &[Key]) -> [f64; 2] {
    keys.iter().fold(NOTHING, |so_far, key| join(so_far, [key.value; 2]))
}

/// What is worked out once for each state of a curve.
pub(super) struct Trace {
    curve: Weak<Curve>,
    /// The time of each block's last key, and the extent of its values.
    blocks: Vec<(f64, [f64; 2])>,
    /// The least and the greatest value of all its keys.
    pub extent: [f64; 2],
}

#[derive(Default)]
pub(super) struct Traces(Vec<Trace>);

impl Traces {
    /// Forgets the curves that aren't among `curves`.
    pub fn keep(&mut self, curves: &[Arc<Curve>]) {
        if self.0.len() > curves.len() {
            self.0
                .retain(|own| curves.iter().any(|curve| Arc::as_ptr(curve) == own.curve.as_ptr()));
        }
    }

    pub fn of(&mut self, curve: &Arc<Curve>) -> &Trace {
        // An edit moves a curve that is weakly held, so the address tells its state.
        let known = self.0.iter().position(|own| own.curve.as_ptr() == Arc::as_ptr(curve));
        let index = known.unwrap_or_else(|| {
            let block = |keys: &[Key]| (keys[keys.len() - 1].time, extent(keys));
            let blocks: Vec<_> = curve.keys.chunks(BLOCK).map(block).collect();
            let extent = blocks.iter().map(|own| own.1).reduce(join).unwrap_or([0.0; 2]);
            self.0.push(Trace { curve: Arc::downgrade(curve), blocks, extent });
            self.0.len() - 1
        });
        &self.0[index]
    }
}

impl Trace {
    /// Draws `curve`, which is one of `count` on show.
    pub fn draw(
        &self,
        painter: &Painter,
        plot: &Plot,
        curve: &Curve,
        (color, count): (Color32, usize),
    ) {
        let (seen, width) = (plot.keys_in_sight(curve), plot.rect.width());
        if seen.len() * count <= MOST_POINTS || seen.len() as f32 <= width / STEP {
            return line(painter, plot, curve, seen, color);
        }
        let blocks = &self.blocks[seen.start / BLOCK..seen.end.div_ceil(BLOCK)];
        if blocks.len() as f32 > width / COLUMN {
            band(painter, plot, blocks.iter().copied(), color);
        } else {
            band(
                painter,
                plot,
                curve.keys[seen].iter().map(|key| (key.time, [key.value; 2])),
                color,
            );
        }
    }
}

/// Draws the curve itself, through every key in sight.
fn line(painter: &Painter, plot: &Plot, curve: &Curve, seen: Range<usize>, color: Color32) {
    let (mut sample, mut points) = (curve.sampler(), Vec::<Pos2>::new());
    let mut time = plot.axis.start.max(0.0);
    let step = f64::from(STEP) * plot.axis.seconds_per_point();
    let end = Key::new(plot.axis.end, curve.value_at(plot.axis.end), 0.0, 0.0);
    for key in curve.keys[seen].iter().chain([&end]) {
        while time < key.time - 0.3 * step {
            points.push(plot.place(time, sample(time)));
            time += step;
        }
        points.push(plot.place(key.time, key.value));
        time = key.time + step;
    }
    points.dedup();
    painter.line(points, (1.5, color));
}

/// Fills between the least and the greatest value in each column.
fn band(
    painter: &Painter,
    plot: &Plot,
    parts: impl Iterator<Item = (f64, [f64; 2])>,
    color: Color32,
) {
    let (mut mesh, mut so_far, mut next) = (Mesh::default(), NOTHING, f64::NEG_INFINITY);
    let step = f64::from(COLUMN) * plot.axis.seconds_per_point();
    mesh.reserve_vertices(plot.rect.width() as usize);
    mesh.reserve_triangles(plot.rect.width() as usize);
    for (time, extent) in parts {
        so_far = join(so_far, extent);
        if time < next {
            continue;
        }
        let (x, count) = (plot.axis.x(time), mesh.vertices.len() as u32);
        mesh.colored_vertex(pos2(x, plot.y(so_far[1]) - 0.7), color);
        mesh.colored_vertex(pos2(x, plot.y(so_far[0]) + 0.7), color);
        if let Some(first) = count.checked_sub(2) {
            mesh.add_triangle(first, first + 1, first + 2);
            mesh.add_triangle(first + 1, first + 2, first + 3);
        }
        // Starting from the last value keeps a steep stretch from thinning to nothing.
        (so_far, next) = ([(extent[0] + extent[1]) / 2.0; 2], time + step);
    }
    painter.add(mesh);
}

//! Edges and dots over the shaded samples, and the samples' reduction to pixels.

use std::sync::LazyLock;

use glam::{Vec3, Vec4, vec2, vec3};
use rayon::prelude::*;

use super::{Figure, Lens, Style};
use crate::clay::light;
use crate::clay::raster::Raster;

const EDGE: Vec3 = vec3(0.03, 0.035, 0.045);
const WIRE: Vec3 = vec3(0.1, 0.55, 0.9);
const DOT: Vec3 = vec3(0.45, 0.6, 0.75);
/// Steps of the table of sRGB codes for each unit of light, and how many units it spans.
const STEPS: f32 = 4096.0;
const BRIGHTEST: usize = 3;

pub(super) struct Canvas {
    size: [usize; 2],
    /// Linear light times opacity, and opacity.
    pub colors: Vec<Vec4>,
    pub depths: Vec<f32>,
}

impl Canvas {
    pub fn new(size @ [width, height]: [usize; 2], raster: &Raster) -> Self {
        let depth = |at: usize| raster.depth(vec2((at % width) as f32, (at / width) as f32));
        let depths = (0..width * height).map(depth).collect();
        Self { size, colors: vec![Vec4::ZERO; width * height], depths }
    }

    /// The index of the sample at `place`, unless something lies more than `slack` in front of it.
    fn open(&self, place: Vec3, slack: f32) -> Option<usize> {
        let (x, y) = (place.x as usize, place.y as usize);
        let is_inside = place.x >= 0.0 && place.y >= 0.0 && x < self.size[0] && y < self.size[1];
        let at = is_inside.then(|| y * self.size[0] + x)?;
        (place.z + slack >= self.depths[at]).then_some(at)
    }

    pub fn mark(&mut self, figure: &Figure, lens: &Lens, samples: usize) {
        let places = figure.points.iter().map(|&point| lens.sample(point));
        match figure.style {
            Style::Edged(surface) | Style::Wire(surface) => {
                let (places, is_alone) =
                    (Vec::from_iter(places), matches!(figure.style, Style::Wire(_)));
                // A mesh that lies over another is seldom exactly on it.
                let slack = if is_alone { 0.012 } else { 0.004 } * self.size[1] as f32;
                for ends in &surface.edges {
                    let color = if is_alone { figure.color(ends[0] as usize, WIRE) } else { EDGE };
                    if let [Some(&a), Some(&b)] = ends.map(|vertex| places.get(vertex as usize)) {
                        self.line([a, b], (color, 0.2 + 0.25 * samples as f32), slack);
                    }
                }
            }
            Style::Dots(size) => {
                for (index, place) in places.enumerate().filter(|pair| pair.1.is_finite()) {
                    self.dot(place, 0.5 * size * samples as f32, figure.color(index, DOT));
                }
            }
            Style::Painted(_) | Style::Clay(_) => {}
        }
    }

    fn line(&mut self, [a, b]: [Vec3; 2], (color, opacity): (Vec3, f32), slack: f32) {
        let length = (b - a).truncate().abs().max_element();
        let is_off = |axis: usize| {
            a[axis].max(b[axis]) < 0.0 || a[axis].min(b[axis]) > self.size[axis] as f32
        };
        if !(a.is_finite() && b.is_finite()) || is_off(0) || is_off(1) {
            return;
        }
        let steps = length.ceil().clamp(1.0, 20_000.0);
        for step in 0..steps as usize {
            if let Some(at) = self.open(a.lerp(b, (step as f32 + 0.5) / steps), slack) {
                self.colors[at] =
                    self.colors[at].lerp(color.extend(1.0), opacity * length.min(1.0));
            }
        }
    }

    fn dot(&mut self, center: Vec3, radius: f32, color: Vec3) {
        let reach = (radius - 0.5).max(0.0).round() as i32;
        for (x, y) in (-reach..=reach).flat_map(|y| (-reach..=reach).map(move |x| (x, y))) {
            let (offset, lift) = (vec3(x as f32, y as f32, 0.0), 2.0 * radius);
            let is_within = offset.length() <= radius.max(1.5);
            if let Some(at) = self.open(center + offset, lift).filter(|_| is_within) {
                (self.colors[at], self.depths[at]) = (color.extend(1.0), center.z + lift);
            }
        }
    }

    /// The mean of each square of `samples`, as sRGB times opacity.
    pub fn reduce(&self, samples: usize) -> Vec<[u8; 4]> {
        static CODES: LazyLock<Vec<u8>> = LazyLock::new(|| {
            let code = |step| light::encode(Vec3::splat(step as f32 / STEPS))[0];
            (0..BRIGHTEST * STEPS as usize).map(code).collect()
        });
        let ([width, height], codes) = (self.size.map(|side| side / samples), &*CODES);
        let mut pixels = vec![[0; 4]; width * height];
        pixels.par_chunks_mut(width).enumerate().for_each(|(y, row)| {
            for (x, pixel) in row.iter_mut().enumerate() {
                let line = |line| &self.colors[(y * samples + line) * self.size[0] + x * samples..];
                let sum: Vec4 = (0..samples).flat_map(|own| &line(own)[..samples]).sum();
                if sum.w > 0.0 {
                    let opacity = sum.w / (samples * samples) as f32;
                    let code = |light: f32| {
                        let step = ((light / sum.w * STEPS) as usize).min(codes.len() - 1);
                        (f32::from(codes[step]) * opacity + 0.5) as u8
                    };
                    *pixel = [code(sum.x), code(sum.y), code(sum.z), (255.0 * opacity + 0.5) as u8];
                }
            }
        });
        pixels
    }
}

//! Thin marks over a camera's image, which show where parts of a mesh lie in it.
//!
//! The caller projects the mesh through whatever lens it likes. A projected point is its place in
//! pixels from the image's top left corner, and its distance from the camera in metres.

use glam::{Vec2, Vec3, Vec4, vec2};
use mimique_mesh::Bounds;
use rayon::prelude::*;

use crate::Frame;
use crate::clay::raster::Raster;

/// Samples along each side of a pixel.
const SAMPLES: usize = 2;
/// Where a part lies this many metres in front of itself, that is outlined too.
const STEP: f32 = 0.003;
/// The opacity of what is hidden.
const FAINT: f32 = 0.35;

/// An image that is being marked.
pub struct Overlay<'a> {
    frame: Frame,
    /// The mesh's projected vertices. Those that the lens can't see aren't finite.
    points: &'a [Vec3],
}

/// The nearest triangles in part of an image.
struct Window {
    raster: Raster,
    /// Its first pixel, and its size in pixels.
    corner: [usize; 2],
    size: [usize; 2],
    /// The caller's index of each triangle that was drawn.
    kept: Vec<usize>,
}

impl Window {
    fn shows(&self, x: usize, y: usize) -> Option<usize> {
        self.raster.triangle(x, y).map(|index| self.kept[index])
    }

    fn sample(&self, pixel: Vec2) -> Vec2 {
        (pixel - vec2(self.corner[0] as f32, self.corner[1] as f32)) * SAMPLES as f32
    }
}

/// Clears the smallest patches in rows of `width`, such as the roots of teeth that pierce a gum.
fn remove_specks(shown: &mut [Option<u32>], width: usize) {
    let (least, mut is_met) = (shown.iter().flatten().count() / 100, vec![false; shown.len()]);
    for seed in 0..shown.len() {
        if shown[seed].is_none() || std::mem::replace(&mut is_met[seed], true) {
            continue;
        }
        let (mut patch, mut next) = (vec![seed], 0);
        while let Some(&at) = patch.get(next) {
            next += 1;
            for near in [at.wrapping_sub(width), at.wrapping_sub(1), at + 1, at + width] {
                let is_shown = shown.get(near).is_some_and(Option::is_some);
                if is_shown && !std::mem::replace(&mut is_met[near], true) {
                    patch.push(near);
                }
            }
        }
        if patch.len() < least {
            patch.into_iter().for_each(|at| shown[at] = None);
        }
    }
}

impl<'a> Overlay<'a> {
    /// An image of `size` with the linear colour and alpha that `pixel` gives for each centre.
    pub fn new(
        size: [u32; 2],
        pixel: impl Fn(Vec2) -> [f32; 4] + Sync,
        points: &'a [Vec3],
    ) -> Self {
        let [width, height] = size.map(|side| side as usize);
        let at = |index: usize| pixel(vec2((index % width) as f32, (index / width) as f32) + 0.5);
        let pixels = (0..width * height).into_par_iter().map(at).collect();
        let frame = Frame {
            width: size[0],
            height: size[1],
            pixels,
            labels: Vec::new(),
            depth: Vec::new(),
        };
        Self { frame, points }
    }

    /// The marked image.
    pub fn finish(self) -> Frame {
        self.frame
    }

    /// The pixels of the image round those of `points` that are finite.
    fn reach(&self, points: impl Iterator<Item = Vec3>, margin: f32) -> Option<[[usize; 2]; 2]> {
        let bounds = Bounds::of(points.filter(|point| point.is_finite()))?;
        let whole = vec2(self.frame.width as f32, self.frame.height as f32);
        let [first, end] = [bounds.min - margin, bounds.max + margin + 1.0]
            .map(|end| end.truncate().clamp(Vec2::ZERO, whole).to_array().map(|at| at as usize));
        (first[0] < end[0] && first[1] < end[1]).then_some([first, end])
    }

    fn window(&self, [corner, end]: [[usize; 2]; 2], triangles: &[[u32; 3]]) -> Window {
        let size = [end[0] - corner[0], end[1] - corner[1]];
        let origin = vec2(corner[0] as f32, corner[1] as f32);
        let place = |point: &Vec3| ((point.truncate() - origin) * SAMPLES as f32).extend(-point.z);
        let points: Vec<_> = self.points.iter().map(place).collect();
        let is_seen =
            |&index: &usize| triangles[index].iter().all(|&v| points[v as usize].is_finite());
        let kept: Vec<_> = (0..triangles.len()).filter(is_seen).collect();
        let drawn: Vec<_> = kept.iter().map(|&index| triangles[index]).collect();
        let raster = Raster::new(size[0] * SAMPLES, size[1] * SAMPLES, &points, &drawn);
        Window { raster, corner, size, kept }
    }

    fn tint(&mut self, [x, y]: [usize; 2], color: [f32; 3], opacity: f32) {
        let pixel = &mut self.frame.pixels[y * self.frame.width as usize + x];
        *pixel = Vec4::from(*pixel).lerp(Vec3::from(color).extend(1.0), opacity).into();
    }

    /// Outlines the parts of the mesh, wherever they are the nearest of its `triangles`.
    ///
    /// `parts` has the part of each of the first triangles, as an index into `colors`. The rest only
    /// hide them. Hidden parts may be drawn faintly, by leaving out what hides them.
    pub fn outline(
        &mut self,
        triangles: &[[u32; 3]],
        parts: &[u32],
        colors: &[[f32; 3]],
        is_faint: bool,
    ) {
        let corners = triangles.iter().take(parts.len()).flatten();
        let Some(reach) = self.reach(corners.map(|&v| self.points[v as usize]), 2.0) else {
            return;
        };
        let window = self.window(reach, triangles);
        let [width, height] = window.size.map(|side| side * SAMPLES);
        let part = |at: usize| parts.get(window.shows(at % width, at / width)?).copied();
        let mut shown: Vec<_> = (0..width * height).map(part).collect();
        if is_faint {
            remove_specks(&mut shown, width);
        }
        let share = if is_faint { FAINT } else { 1.0 } / (SAMPLES * SAMPLES) as f32;
        for y in 0..window.size[1] {
            for x in 0..window.size[0] {
                let (mut sum, mut covered) = (Vec3::ZERO, 0.0);
                for sample in 0..SAMPLES * SAMPLES {
                    let (x, y) = (x * SAMPLES + sample % SAMPLES, y * SAMPLES + sample / SAMPLES);
                    let own = shown[y * width + x];
                    let near = [
                        (x.saturating_sub(1), y),
                        ((x + 1).min(width - 1), y),
                        (x, y.saturating_sub(1)),
                        (x, (y + 1).min(height - 1)),
                    ];
                    let depth =
                        |(x, y): (usize, usize)| window.raster.depth(vec2(x as f32, y as f32));
                    let overlaps = |&at: &(usize, usize)| depth((x, y)) - depth(at) > STEP;
                    let other = near.iter().map(|(x, y)| shown[y * width + x]).find(|&o| o != own);
                    let edge = other.and_then(|other| own.or(other));
                    if let Some(part) =
                        edge.or(own.filter(|_| !is_faint && near.iter().any(overlaps)))
                    {
                        sum += Vec3::from(colors[part as usize]);
                        covered += 1.0;
                    }
                }
                if covered > 0.0 {
                    let pixel = [window.corner[0] + x, window.corner[1] + y];
                    self.tint(pixel, (sum / covered).into(), covered * share);
                }
            }
        }
    }

    /// Draws `lines` between projected points, faintly where any of `triangles` lies before them.
    pub fn trace(&mut self, lines: &[[Vec3; 2]], triangles: &[[u32; 3]], color: [f32; 3]) {
        let Some(reach) = self.reach(lines.iter().flatten().copied(), 2.0) else { return };
        let window = self.window(reach, triangles);
        let mut opacities = vec![0f32; window.size[0] * window.size[1]];
        for &[a, b] in lines.iter().filter(|line| line.iter().all(|end| end.is_finite())) {
            let Some([first, end]) = self.reach([a, b].into_iter(), 2.0) else { continue };
            let along = (b - a).truncate();
            for (x, y) in (first[1]..end[1]).flat_map(|y| (first[0]..end[0]).map(move |x| (x, y))) {
                let pixel = vec2(x as f32, y as f32) + 0.5;
                let share = (pixel - a.truncate()).dot(along) / along.length_squared().max(1e-12);
                let nearest = a.lerp(b, share.clamp(0.0, 1.0));
                let is_hidden = -window.raster.depth(window.sample(pixel)) < nearest.z;
                let cover = (1.3 - nearest.truncate().distance(pixel)).clamp(0.0, 1.0);
                let own = &mut opacities[(y - reach[0][1]) * window.size[0] + x - reach[0][0]];
                *own = own.max(cover * if is_hidden { FAINT } else { 1.0 });
            }
        }
        for (index, &opacity) in opacities.iter().enumerate().filter(|pair| *pair.1 > 0.0) {
            let (x, y) = (index % window.size[0], index / window.size[0]);
            self.tint([window.corner[0] + x, window.corner[1] + y], color, opacity);
        }
    }
}

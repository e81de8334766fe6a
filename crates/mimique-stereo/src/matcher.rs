//! The steps from two images to a cloud.

use std::ops::Range;

use glam::Vec3;
use mimique_camera::{Calibration, Grey};
use mimique_core::{Error, Result, quantiles};
use rayon::prelude::*;

use crate::paths::{self, MOST_DISPARITIES};
use crate::plane::{blurred, doubled, halved, plane, set, size};
use crate::rectify::Rectifier;
use crate::refine::{Comparison, calmed, smoothed};
use crate::texture::{Exposure, texture};
use crate::tidy::{bridge, extend, sift};

/// Disparities are searched in images that are halved until they have no more pixels than this.
const SEARCHED_PIXELS: usize = 420_000;
/// The same for the first look, which finds their range.
const SURVEYED_PIXELS: usize = 30_000;
/// Sides can be halved this often, and once more for a texture's contrast.
const MOST_HALVINGS: usize = 4;
/// Among fewer disparities than this, chance matches would join into large patches.
const FEWEST_DISPARITIES: usize = 40;
/// A patch of fewer pixels than this, where disparities are searched, is a mismatch.
const SPECK: usize = 80;
/// No side of an image is shorter than this.
const SMALLEST: usize = 16;

/// Matches the pairs of one stereo camera.
pub struct Matcher {
    rectifier: Rectifier,
    /// The nearest and furthest depths in metres, where they are given.
    limits: [Option<f64>; 2],
}

/// What was found in one pair.
pub struct Depth {
    /// The disparities, at the size of `image` or half that.
    pub(crate) field: Grey,
    /// How alike the two views are round each of them.
    pub(crate) likeness: Grey,
    /// The rectified left image.
    pub(crate) image: Grey,
    /// The level at and below which it is unlit.
    dark: f32,
    /// The share of the left image that was matched, weighted by how well.
    pub score: f32,
}

/// Points in cloud space, in the order of the rectified rows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cloud {
    /// In metres.
    pub points: Vec<Vec3>,
    /// The left image's level at each.
    pub brightness: Vec<f32>,
}

/// Both rectified images, each halved again and again.
struct Pyramid {
    images: [Vec<Grey>; 2],
    exposures: [Exposure; 2],
}

impl Pyramid {
    fn new(rectifier: &Rectifier, pair: [&Grey; 2]) -> Self {
        let images = [0, 1].map(|side| {
            let mut images = vec![rectifier.rectified(side, pair[side])];
            (0..MOST_HALVINGS).for_each(|level| images.push(halved(&images[level])));
            images
        });
        let ranges = images.each_ref().map(|images| {
            let small = images.iter().find(|image| image.levels.len() <= SURVEYED_PIXELS);
            let levels = &small.unwrap_or(&images[MOST_HALVINGS]).levels;
            quantiles(levels.iter().copied(), [0.005, 0.1, 0.99]).unwrap_or_default()
        });
        // Only a wide, even darkness is a backdrop. In any other scene the darkest parts count.
        let exposures = ranges.map(|[least, low, bright]| {
            let contrast = (bright - least).max(1e-4);
            let dark =
                if low < least + 0.015 * contrast { low + 0.03 * contrast } else { f32::MIN };
            Exposure { dark, contrast }
        });
        Self { images, exposures }
    }

    fn level_within(&self, pixels: usize) -> usize {
        let fits = |image: &Grey| image.levels.len() <= pixels;
        self.images[0].iter().position(fits).unwrap_or(MOST_HALVINGS)
    }

    fn textures(&self, level: usize) -> [Grey; 2] {
        [0, 1].map(|side| texture(&self.images[side][level], self.exposures[side]))
    }

    /// Disparities at `level`, searched over a `range` in pixels of the full size, and how
    /// alike the two views are round each.
    fn search(&self, level: usize, range: &Range<f32>) -> (Grey, Grey) {
        let (textures, scale) = (self.textures(level), (1 << level) as f32);
        let whole = (range.start / scale).floor() as i32 - 1..(range.end / scale).ceil() as i32 + 2;
        let more = FEWEST_DISPARITIES.saturating_sub(whole.len()).div_ceil(2) as i32;
        let mut field =
            paths::disparities(textures.each_ref(), whole.start - more..whole.end + more);
        let unlit = |field: &mut Grey| {
            for (value, &level) in field.levels.iter_mut().zip(&self.images[0][level].levels) {
                *value = if level > self.exposures[0].dark { *value } else { f32::NAN };
            }
        };
        unlit(&mut field);
        sift(&mut field, |patch| patch.len() >= SPECK);
        bridge(&mut field, 12);
        unlit(&mut field);
        let refined = |field: &Grey| {
            let field = smoothed(&smoothed(field, 1), 2);
            let comparison = Comparison::new(&field, textures.each_ref(), 5);
            (comparison.corrected(&field, 1.0), comparison.correlation())
        };
        field = refined(&field).0;
        extend(&mut field, 6);
        unlit(&mut field);
        let (field, likeness) = refined(&field);
        (trusted(&field, &likeness), likeness)
    }
}

/// `field` without the pixels and the patches whose two views have too little `likeness`.
fn trusted(field: &Grey, likeness: &Grey) -> Grey {
    let round = blurred(likeness, 4, 1);
    let mut field = plane!(size(field), |y, row, _| {
        let (near, round) = (&likeness.row(y)[..row.len()], &round.row(y)[..row.len()]);
        let own = &field.row(y)[..row.len()];
        set(row, |x| if (near[x] > 0.1) & (round[x] > 0.25) { own[x] } else { f32::NAN });
    });
    // Noise can be matched well by chance over a small patch, but not over a large one.
    sift(&mut field, |patch| {
        let (each, count) =
            (patch.iter().map(|&at| likeness.levels[at as usize]), patch.len() as f32);
        each.sum::<f32>() / count > 0.4 + 8.0 / count.sqrt()
    });
    field
}

impl Matcher {
    /// For images of `size`. `limits` are the nearest and furthest depths to look at, in metres.
    pub fn new(
        calibration: &Calibration,
        size: [usize; 2],
        limits: [Option<f64>; 2],
    ) -> Result<Self> {
        if size[0].min(size[1]) < SMALLEST {
            let problem = format!("images of {}×{} are too small to match", size[0], size[1]);
            return Err(Error::input(problem, "give the camera's full images"));
        }
        Ok(Self { rectifier: Rectifier::new(calibration, size)?, limits })
    }

    /// The disparities that the limits allow, and that leave the images some overlap.
    fn allowed(&self) -> Range<f32> {
        let [near, far] = [(0, 0.0), (1, f64::INFINITY)]
            .map(|(end, open)| self.rectifier.disparity(self.limits[end].unwrap_or(open)) as f32);
        let most = 0.8 * self.rectifier.size[0] as f32;
        far.max(-most)..near.min(most)
    }

    /// The disparities that a first look finds, with a margin.
    fn survey(&self, pyramid: &Pyramid) -> Range<f32> {
        let allowed = self.allowed();
        if self.limits.iter().all(Option::is_some) {
            return allowed;
        }
        let level = pyramid.level_within(SURVEYED_PIXELS).max(Self::level_for(&allowed));
        let (field, scale) = (pyramid.search(level, &allowed).0, (1 << level) as f32);
        let found = field.levels.iter().filter(|value| !value.is_nan());
        match quantiles(found.clone().map(|value| value * scale), [0.001, 0.999]) {
            Some([least, most]) if found.count() > field.levels.len() / 50 => {
                let margin = 0.15 * (most - least) + 2.0 * scale;
                (least - margin).max(allowed.start)..(most + margin).min(allowed.end)
            }
            _ => allowed,
        }
    }

    /// The first level at which all of `range` can be searched.
    fn level_for(range: &Range<f32>) -> usize {
        let fits =
            |&level: &usize| range.end - range.start < ((MOST_DISPARITIES - 5) << level) as f32;
        (0..MOST_HALVINGS).find(fits).unwrap_or(MOST_HALVINGS)
    }

    /// Matches the left and the right image of `pair`, which have the size that it was made for.
    pub fn depth(&self, pair: [&Grey; 2]) -> Depth {
        let pyramid = Pyramid::new(&self.rectifier, pair);
        let range = self.survey(&pyramid);
        let searched = pyramid.level_within(SEARCHED_PIXELS).max(Self::level_for(&range));
        let (mut field, mut likeness) = pyramid.search(searched, &range);
        let score = self.rectifier.share_of_left(|x, y| {
            let at = (y >> searched) * field.width + (x >> searched);
            if field.levels[at].is_nan() { 0.0 } else { likeness.levels[at].powi(2) }
        });
        // A field is refined by images of twice its size, which holds all that they can tell.
        for level in (0..searched).rev() {
            if level + 1 < searched {
                field = doubled(&field);
                likeness =
                    plane!(size(&field), |y, row, _| set(row, |x| likeness.row(y / 2)[x / 2]));
            }
            let textures = pyramid.textures(level);
            for _ in 0..2 {
                field = calmed(&calmed(&field, &likeness, 2, 2.0), &likeness, 5, 2.0);
                field = Comparison::new(&field, textures.each_ref(), 3).corrected(&field, 2.0);
            }
        }
        let field = calmed(&field, &likeness, 2, 0.3);
        let Pyramid { images: [mut left, _], exposures: [Exposure { dark, .. }, _] } = pyramid;
        Depth { field: smoothed(&field, 1), likeness, image: left.swap_remove(0), dark, score }
    }

    /// The point of every `step`th pixel of every `step`th row, from the disparities `field`.
    ///
    /// `field` is what [`steadied`](crate::steadied) made of `depth`.
    pub fn cloud(&self, depth: &Depth, field: &Grey, step: usize) -> Cloud {
        let (Depth { image, dark, .. }, ideal) = (depth, &self.rectifier);
        let larger = (field.width < image.width).then(|| doubled(field));
        let field = larger.as_ref().unwrap_or(field);
        let infinite = ideal.disparity(f64::INFINITY) as f32;
        let (reach, allowed) = (ideal.disparity(1.0) as f32 - infinite, self.allowed());
        // Beyond this, a tenth of a pixel is a tenth of the distance.
        let allowed = allowed.start.max(infinite + 1.0)..allowed.end;
        let along = (ideal.axes.x_axis / ideal.focal).as_vec3();
        let rows: Vec<usize> = (0..image.height).step_by(step).collect();
        let band = |rows: &[usize]| {
            let room = rows.len() * image.width.div_ceil(step);
            let (mut points, mut brightness) = (Vec::with_capacity(room), Vec::with_capacity(room));
            for &y in rows {
                let start = (glam::DVec2::Y * y as f64 - ideal.centres[0]) / ideal.focal;
                let start = (ideal.axes * start.extend(1.0)).as_vec3();
                let pixels = field.row(y).iter().zip(image.row(y)).enumerate().step_by(step);
                for (x, (disparity, level)) in pixels {
                    if allowed.contains(disparity) && level > dark {
                        points.push((start + along * x as f32) * (reach / (disparity - infinite)));
                        brightness.push(*level);
                    }
                }
            }
            (points, brightness)
        };
        let (points, brightness): (Vec<_>, Vec<_>) = rows.par_chunks(32).map(band).unzip();
        Cloud { points: points.concat(), brightness: brightness.concat() }
    }
}

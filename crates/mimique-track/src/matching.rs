//! Matches the samples of a posed rig with a cloud.
//!
//! A sample that the camera can see is pulled along its normal to the cloud's surface, and across
//! the line of sight to where the cloud has the contrast that the sample has had before.

use glam::{Affine3A, Vec2, Vec3, Vec3Swizzles};
use mimique_mesh::{Pose, ramp};

use crate::cloud::Cloud;
use crate::depths::Depths;
use crate::face::Face;
use crate::shading::BANDS;
use crate::view::affine;

/// The cosine of the steepest angle at which a sample is matched.
const GRAZING: f32 = 0.25;
/// No cloud is trusted to fewer millimetres than this.
const LEAST_NOISE: f32 = 0.12;
/// Nor to less contrast than this.
const LEAST_CONTRAST: f32 = 0.002;
/// An edge in the finest band may be this many millimetres from where the skin is.
const EDGE_DOUBT: f32 = 0.2;
/// Errors of depth come in patches and those of contrast don't, so contrast counts for more.
const BRIGHTNESS_WEIGHT: f32 = 5.0;
/// Within this many millimetres of the lips' edge, the finest band shows the teeth as well.
const MOUTH_GLARE: f32 = 4.0;
/// A cloud this many millimetres from a sample has the brightness of something else.
const COVERED: f32 = 3.0;
/// A look has half its weight after this many frames, so that the first one's errors don't stay.
const UNPROVEN: f32 = 3.0;
/// What is visible is found again once the face has moved this many millimetres.
const STALE: f32 = 1.0;
/// A sample's look is the mean of about this many of its latest frames.
const MEMORY: f32 = 30.0;

/// A wish that a sample should move by `-miss` along `direction`, a unit vector in head space.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pull {
    pub direction: Vec3,
    pub miss: f32,
    pub weight: f32,
}

/// What a cloud asks of one sample.
#[derive(Clone, Copy, Debug, Default)]
pub struct Match {
    /// In head space.
    pub position: Vec3,
    pub surface: Pull,
    pub slide: Pull,
}

/// How widely matches are sought and believed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Focus {
    /// The coarse cells to search on each side. With none, a match lies on the line of sight.
    pub reach: usize,
    /// The band of contrast.
    pub band: usize,
    /// The millimetres at which a match has half its weight, unless the noise is greater.
    pub tolerance: f32,
}

/// Each sample's mean contrast in each band, and the number of frames behind it.
#[derive(Clone)]
pub struct Looks(Vec<[(f32, f32); BANDS]>);

impl Looks {
    pub fn new(face: &Face) -> Self {
        Self(vec![Default::default(); face.samples.len()])
    }

    /// Learns from the samples of `sight` that lie within `tolerance` metres of the cloud.
    pub fn learn(&mut self, sight: &Sight, cloud: &Cloud, tolerance: f32) {
        let Some(shading) = &cloud.shading else { return };
        for spot in &sight.spots {
            if spot
                .miss(cloud, 0)
                .or(spot.miss(cloud, 1))
                .is_some_and(|miss| miss.abs() < tolerance)
            {
                for (band, (mean, count)) in self.0[spot.sample].iter_mut().enumerate() {
                    if let Some(contrast) = shading.at(spot.pixel, band) {
                        *count = (*count + 1.0).min(MEMORY);
                        *mean += (contrast.x - *mean) / *count;
                    }
                }
            }
        }
    }
}

/// A visible sample, in view space.
pub struct Spot {
    sample: usize,
    pub point: Vec3,
    pub normal: Vec3,
    pub pixel: Vec2,
    pub weight: f32,
}

impl Spot {
    /// How far it stands out from the cloud.
    #[inline]
    fn miss(&self, cloud: &Cloud, reach: usize) -> Option<f32> {
        let target = match reach {
            0 => cloud.under(self.point, self.pixel),
            _ => cloud.nearest(self.point, self.pixel, reach),
        };
        target.map(|target| self.normal.dot(self.point - target))
    }
}

/// What a cloud's camera sees of one pose.
pub struct Sight {
    pub spots: Vec<Spot>,
    /// Every sample, in head space.
    positions: Vec<Vec3>,
    view_from_head: Affine3A,
    pub mm: f32,
    /// The millimetres that the face has moved since the last sight, and since it was last drawn.
    pub moved: f32,
    stale: f32,
}

impl Sight {
    /// `points` are the posed vertices in head space. A sight from just `before` may save drawing.
    pub fn new(
        face: &Face,
        points: &[Vec3],
        head: Pose,
        cloud: &Cloud,
        before: Option<&Self>,
    ) -> Self {
        let (view, mm) = (&cloud.view, face.ball.mm());
        let view_from_head = view.from_cloud * affine(head);
        let positions: Vec<_> = face.samples.iter().map(|sample| sample.position(points)).collect();
        let at = |sample: usize| view_from_head.transform_point3(positions[sample]);
        let (moved, stale) = before.map_or((0.0, f32::MAX), |before| {
            let steps =
                before.spots.iter().map(|spot| spot.point.distance_squared(at(spot.sample)));
            let moved = quantile(steps, 0.99).sqrt() / mm;
            (moved, before.stale + moved)
        });
        let spot = |index: usize, depths: Option<&Depths>| {
            let (sample, point) = (&face.samples[index], at(index));
            let normal = view_from_head.transform_vector3(sample.normal(points));
            let (facing, pixel) = (-normal.dot(point) / point.length(), view.pixel(point));
            if let Some(depths) = depths {
                // The cells round a sample on a slope are nearer than it is, without hiding it.
                let slack = 0.7 + 2.0 * (1.0 - facing * facing).max(0.0).sqrt() / facing;
                depths.behind(point, pixel).filter(|&behind| behind < slack * mm)?;
            }
            let weight = sample.weight * (3.0 * (facing - GRAZING)).min(1.0);
            (weight > 0.0 && point.z < 0.0).then_some(Spot {
                sample: index,
                point,
                normal,
                pixel,
                weight,
            })
        };
        let (spots, stale) = match before.filter(|_| stale < STALE) {
            Some(before) => {
                (before.spots.iter().filter_map(|was| spot(was.sample, None)).collect(), stale)
            }
            None => {
                let depths = Depths::draw(view, view_from_head, points, &face.solid);
                ((0..positions.len()).filter_map(|index| spot(index, Some(&depths))).collect(), 0.0)
            }
        };
        Self { spots, positions, view_from_head, mm, moved, stale }
    }

    /// A match for every sample, and the deviation in metres of their distances from the cloud.
    pub fn matches(
        &self,
        face: &Face,
        cloud: &Cloud,
        looks: &Looks,
        focus: Focus,
    ) -> (Vec<Match>, f32) {
        let idle = |&position: &Vec3| Match { position, ..Match::default() };
        let mut matches: Vec<_> = self.positions.iter().map(idle).collect();
        let (back, mm) = (self.view_from_head.matrix3.transpose(), self.mm);
        let misses =
            self.spots.iter().filter_map(|spot| Some((spot, spot.miss(cloud, focus.reach)?)));
        let misses: Vec<_> = misses.collect();
        let noise = deviation(misses.iter().map(|pair| pair.1)).max(LEAST_NOISE * mm);
        let tolerance = (focus.tolerance * mm).max(3.0 * noise);
        for &(spot, miss) in &misses {
            let weight = spot.weight * face.samples[spot.sample].bareness * trust(miss / tolerance);
            matches[spot.sample].surface = Pull { direction: back * spot.normal, miss, weight };
        }
        let Some(shading) = &cloud.shading else { return (matches, noise) };

        let band = focus.band.max(shading.finest);
        let coarseness = (1 << band) as f32;
        let compare = |&(spot, miss): &(&Spot, f32)| {
            let (mean, count) = Some(looks.0[spot.sample][band]).filter(|look| look.1 > 0.0)?;
            let contrast = shading.at(spot.pixel, band)?;
            let clear = ramp(
                MOUTH_GLARE / 2.0,
                MOUTH_GLARE,
                face.samples[spot.sample].from_lips / coarseness,
            );
            let weight = spot.weight * clear * trust(miss / tolerance.max(COVERED * mm)) * count
                / (count + UNPROVEN);
            Some((
                spot.sample,
                contrast.x - mean,
                cloud.view.gradient(spot.point, contrast.yz()),
                weight,
            ))
        };
        let changes: Vec<_> = misses.iter().filter_map(compare).collect();
        let flicker = deviation(changes.iter().map(|change| change.1)).max(LEAST_CONTRAST);
        for (sample, change, gradient, weight) in changes {
            let steepness = gradient.length();
            let spread =
                (flicker.powi(2) + (steepness * EDGE_DOUBT * mm * coarseness).powi(2)).sqrt();
            if steepness * mm > 0.01 * flicker {
                matches[sample].slide = Pull {
                    direction: back * gradient / steepness,
                    miss: change / steepness,
                    weight: BRIGHTNESS_WEIGHT
                        * weight
                        * trust(change / (2.0 * spread))
                        * (noise * steepness / spread).powi(2),
                };
            }
        }
        (matches, noise)
    }
}

/// The weight of a miss of this many tolerances. Far ones pull less and less.
#[inline]
pub fn trust(miss: f32) -> f32 {
    (1.0 + 0.414 * miss * miss).powi(-2)
}

/// The standard deviation of the sound ones among `values`, which have a mean of zero.
fn deviation(values: impl Iterator<Item = f32>) -> f32 {
    quantile(values.map(f32::abs), 0.5) / 0.6745
}

/// The value that this `share` of `values` doesn't exceed, or zero.
pub fn quantile(values: impl Iterator<Item = f32>, share: f64) -> f32 {
    mimique_core::lower_quantile(values, share).unwrap_or(0.0)
}

//! A rig's grooms as curves at rest. The GPU only moves and lights these.

mod blend;
mod occlusion;
mod paint;
mod strand;

use glam::Vec3;
use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_groom::{RootFrame, Skin, curve_length, resample};
use mimique_mesh::SurfaceIndex;
use mimique_rig::{Groom, HairPhysics, Rig};

pub use strand::Strand;

/// Hair longer than this, in metres, gets twice the points.
const LONG: f32 = 0.045;

/// The guides and strands of all a rig's grooms, beside its neutral mesh.
#[derive(Clone, Debug, PartialEq)]
pub struct Coat {
    /// The points of each guide and strand.
    pub(crate) points: usize,
    pub(crate) guides: Vec<RestGuide>,
    pub(crate) strands: Vec<Strand>,
    /// The farthest that a guide stands off the skin, with room to sway.
    pub(crate) reach: f32,
}

/// A guide in even steps.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct RestGuide {
    pub frame: RootFrame,
    pub points: Vec<Vec3>,
    pub physics: HairPhysics,
}

impl Coat {
    /// Grows the strands of a valid `rig`: `strands` in all, or as many as its grooms ask for.
    pub fn new(rig: &Rig, strands: Option<u32>, warnings: &mut Warnings) -> Result<Self> {
        let skin = Skin::new(&rig.mesh);
        let points = points_for(rig);
        let mut coat = Self { points, guides: Vec::new(), strands: Vec::new(), reach: 0.0 };
        for (groom, count) in rig.grooms.iter().zip(counts(&rig.grooms, strands)) {
            check(groom)?;
            if groom.guides.is_empty() {
                let message = format!("groom \"{}\" has no guides, and is not drawn", groom.name);
                warnings.push(WarningKind::Dropped, message);
            }
            if count == 0 {
                continue;
            }
            let first = coat.guides.len();
            coat.guides.extend(groom.guides.iter().map(|guide| {
                let offsets: Vec<Vec3> = guide.points.iter().map(|p| p - guide.points[0]).collect();
                let mut points = resample(&rounded(&offsets), points);
                blend::stretch(&mut points, curve_length(&offsets));
                let frame = skin.frame(guide.root, points[points.len() / 2]);
                points.iter_mut().for_each(|point| *point += guide.root.position(skin.points));
                RestGuide { frame, points, physics: groom.physics }
            }));
            let paint = paint::Paint::new(&rig.mesh, groom, warnings);
            let guides = blend::Guides::new(&skin, &coat.guides[first..], first);
            coat.strands.extend(strand::grow(&skin, groom, &guides, &paint, count));
        }
        occlusion::shade(&skin, &mut coat.strands);
        coat.reach = skin.index().map_or(0.0, |index| reach(&skin, &index, &coat.guides));
        Ok(coat)
    }

    /// The strands.
    pub fn strands(&self) -> &[Strand] {
        &self.strands
    }
}

fn reach(skin: &Skin, index: &SurfaceIndex, guides: &[RestGuide]) -> f32 {
    let height = |guide: &RestGuide| {
        let tip = guide.points[guide.points.len() - 1];
        let height = index.closest(tip).position(skin.points).distance(tip);
        height + 0.3 * curve_length(&guide.points)
    };
    guides.iter().map(height).fold(0.0, f32::max)
}

/// The points that each curve of `rig` gets. A few long whiskers don't raise it.
pub(crate) fn points_for(rig: &Rig) -> usize {
    let guides = || rig.grooms.iter().flat_map(|groom| &groom.guides);
    let long = guides().filter(|guide| curve_length(&guide.points) > LONG).count();
    if long * 4 > guides().count() { 16 } else { 8 }
}

/// Each groom's share of `total`. Those with a strand to each guide keep that, if they can.
pub(crate) fn counts(grooms: &[Groom], total: Option<u32>) -> Vec<u32> {
    let own = |groom: &Groom| if groom.guides.is_empty() { 0 } else { groom.strands };
    let mut counts: Vec<u32> = grooms.iter().map(own).collect();
    let Some(total) = total.map(u64::from) else { return counts };
    let is_fixed = |at: &usize| grooms[*at].strands as usize == grooms[*at].guides.len();
    let (mut fixed, mut free): (Vec<_>, Vec<_>) = (0..grooms.len()).partition(is_fixed);
    let sum = |group: &[usize]| group.iter().map(|&at| u64::from(counts[at])).sum::<u64>();
    if sum(&free) == 0 || 2 * sum(&fixed) > total {
        free.append(&mut fixed);
    }
    let (mut left, mut asked) = (total - sum(&fixed), sum(&free));
    for at in free {
        let share = (left * u64::from(counts[at])).checked_div(asked).unwrap_or(0);
        (left, asked) = (left - share, asked - u64::from(counts[at]));
        counts[at] = share as u32;
    }
    counts
}

fn check(groom: &Groom) -> Result<()> {
    let (s, p) = (&groom.style, &groom.physics);
    let shares = [s.color_variation, s.banding, s.length_variation, s.clumping, s.frizz];
    let physics = [p.stiffness, p.bend_stiffness, p.damping, p.gravity, p.self_collision];
    let mut shares = shares.iter().chain(&physics).chain(&s.root_color).chain(&s.tip_color);
    let sizes = [s.root_width, s.tip_width, s.clump_size, s.specular, s.roughness];
    if shares.all(|share| (0.0..=1.0).contains(share))
        && sizes.iter().all(|size| (0.0..f32::INFINITY).contains(size))
    {
        return Ok(());
    }
    let advice = "keep its colours and shares from 0 to 1, and its sizes at 0 or more";
    Err(Error::input("a setting is out of range", advice).at(format!("groom \"{}\"", groom.name)))
}

/// Rounds the corners of a polyline with the four-point scheme, which keeps its points.
fn rounded(points: &[Vec3]) -> Vec<Vec3> {
    let last = points.len() - 1;
    let mut finer = Vec::with_capacity(2 * last + 1);
    for (at, pair) in points.windows(2).enumerate() {
        let (span, length) = (pair[1] - pair[0], pair[0].distance(pair[1]));
        let way = |from: usize, to: usize| (points[to] - points[from]).normalize_or_zero() * length;
        let before = if at > 0 { way(at - 1, at) } else { span };
        let after = if at + 1 < last { way(at + 1, at + 2) } else { span };
        finer.extend([pair[0], pair[0].midpoint(pair[1]) + (before - after) / 16.0]);
    }
    finer.push(points[last]);
    finer
}

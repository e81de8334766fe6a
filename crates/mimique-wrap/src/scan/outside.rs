//! The part of a skin that is the head's true outside.

use glam::Vec3;
use mimique_mesh::{SurfaceIndex, area_normal, pieces};
use rayon::prelude::*;

use crate::skin::Skin;

// Lengths here are in head sizes.

/// Rays start this far off the skin.
const CLEARANCE: f32 = 0.002;
/// A cut is within this distance of a plane, and within the angle of this cosine.
const FLAT: (f32, f32) = (0.004, 0.98);
/// It has at least this share of the whole area.
const LEAST_CUT: f32 = 0.025;
/// Its rim, which a scanner rounds off, is this deep.
const RIM: f32 = 0.015;
/// A piece counts if it has this share of the largest one's area.
const LEAST_PIECE: f32 = 0.3;

/// `skin` without what can't be seen from outside, such as the brain or the lining of the mouth.
pub fn visible(skin: &Skin) -> Skin {
    let Some(index) = SurfaceIndex::new(&skin.points, &skin.triangles) else { return skin.clone() };
    let is_seen = |(&point, &normal): (&Vec3, &Vec3)| {
        let (u, v) = normal.any_orthonormal_pair();
        let is_clear =
            |tilt: &Vec3| index.cast(point + normal * CLEARANCE, normal + *tilt).is_none();
        [Vec3::ZERO, u, v, -u, -v].iter().any(is_clear)
    };
    let seen: Vec<bool> = skin.points.par_iter().zip(&skin.normals).map(is_seen).collect();
    keep(skin, |triangle| triangle.iter().filter(|&&vertex| seen[vertex as usize]).count() >= 2)
}

/// The triangles of `skin` that are `wanted`, or all if none is.
pub fn keep(skin: &Skin, wanted: impl Fn([u32; 3]) -> bool) -> Skin {
    let kept: Vec<_> = skin.triangles.iter().copied().filter(|&t| wanted(t)).collect();
    if kept.is_empty() { skin.clone() } else { skin.part(kept) }
}

/// `skin` without the flat faces that close it where the scanner's field of view ended.
pub fn uncapped(skin: &Skin) -> Skin {
    let middle =
        |triangle: [u32; 3]| triangle.iter().map(|&v| skin.points[v as usize]).sum::<Vec3>() / 3.0;
    let facet = |&triangle: &[u32; 3]| {
        let (normal, area) = area_normal(&skin.points, triangle).normalize_and_length();
        (middle(triangle), normal, area)
    };
    let facets: Vec<_> = skin.triangles.iter().map(facet).collect();
    let total: f32 = facets.iter().map(|facet| facet.2).sum();
    // A cut may be a few huge triangles, so seeds are spread by area.
    let mut passed = 0.0;
    let seeds: Vec<_> = (facets.iter())
        .filter(|facet| {
            let before = passed as u32;
            passed += 4.0 / LEAST_CUT * facet.2 / total;
            passed as u32 > before
        })
        .collect();
    let grow = |&&(mut point, mut normal, mut area): &&(Vec3, Vec3, f32)| {
        for _ in 0..3 {
            let on = |f: &&(Vec3, Vec3, f32)| {
                (f.0 - point).dot(normal).abs() < FLAT.0 && f.1.dot(normal) > FLAT.1
            };
            let add = |sum: (Vec3, Vec3, f32), f: &(Vec3, Vec3, f32)| {
                (sum.0 + f.0 * f.2, sum.1 + f.1 * f.2, sum.2 + f.2)
            };
            let sum = facets.iter().filter(on).fold(Default::default(), add);
            (point, normal, area) = (sum.0 / sum.2, sum.1.try_normalize()?, sum.2);
        }
        let is_outermost = || skin.points.iter().all(|&other| (other - point).dot(normal) < RIM);
        (area > LEAST_CUT * total && is_outermost()).then_some((point, normal))
    };
    let cuts: Vec<_> = seeds.par_iter().filter_map(grow).collect();
    keep(skin, |triangle| {
        cuts.iter().all(|&(point, normal)| (middle(triangle) - point).dot(normal) < -RIM)
    })
}

/// `skin` without the lesser pieces that a cut lays open, such as the inside of the scalp.
pub fn main_pieces(skin: &Skin) -> Skin {
    let piece = pieces(skin.len(), &skin.triangles.iter().collect(), None);
    let mut areas = vec![0.0; skin.len()];
    piece.iter().zip(skin.areas()).for_each(|(&piece, area)| areas[piece as usize] += area);
    let least = LEAST_PIECE * areas.iter().copied().fold(0.0, f32::max);
    keep(skin, |[first, ..]| areas[piece[first as usize] as usize] >= least)
}

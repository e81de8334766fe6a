//! What a set of markers says about itself: its middle, its axes and its symmetry.

use glam::{Mat3, Vec3};

use super::regions::Region;

/// Above this many markers, shape alone is enough and the search for symmetry is slow.
const MOST_FOR_SYMMETRY: usize = 400;

pub(super) struct Layout {
    /// Millimetres from the middle of the markers.
    pub points: Vec<Vec3>,
    pub regions: Vec<Option<Region>>,
    /// Each marker's mirror image, which is itself on the midline.
    pub partners: Vec<Option<usize>>,
    /// The RMS distance from the middle, leaving out strays.
    pub spread: f32,
    /// Rotations, one of which is likely to turn the markers roughly upright and forward.
    pub turns: Vec<Mat3>,
}

fn median(values: Vec<f32>) -> f32 {
    mimique_core::median(values).unwrap_or(0.0)
}

impl Layout {
    /// Returns `None` if the markers lie in one place or along one line.
    pub fn new(metres: &[Vec3], regions: Vec<Option<Region>>) -> Option<Self> {
        let rough =
            Vec3::from([0, 1, 2].map(|axis| median(metres.iter().map(|p| p[axis]).collect())));
        let reach = 2.2 * median(metres.iter().map(|p| p.distance(rough)).collect());
        let core: Vec<Vec3> =
            metres.iter().map(|&p| p - rough).filter(|p| p.length() <= reach).collect();
        let mean = core.iter().sum::<Vec3>() / core.len() as f32;
        let core: Vec<Vec3> = core.iter().map(|&point| (point - mean) * 1000.0).collect();
        let points: Vec<Vec3> =
            metres.iter().map(|&point| (point - rough - mean) * 1000.0).collect();
        let moments =
            |i: usize, j: usize| core.iter().map(|p| p[i] * p[j]).sum::<f32>() / core.len() as f32;
        let spread = (0..3).map(|axis| moments(axis, axis)).sum::<f32>().sqrt();
        if !spread.is_normal() {
            return None;
        }
        let matrix = [0, 1, 2].map(|i| [0, 1, 2].map(|j| f64::from(moments(i, j))));
        let eigen = mimique_mesh::symmetric_eigen(matrix);
        let [thin, wide, long] = eigen.map(|(_, axis)| Vec3::from(axis.map(|value| value as f32)));
        if eigen[1].0 < 0.01 * eigen[2].0 {
            return None;
        }

        let upright = |x: Vec3, z: Vec3| Mat3::from_cols(x, z.cross(x), z).transpose();
        let mut turns = vec![Mat3::IDENTITY];
        for z in [thin, -thin] {
            let rolls =
                (0..8).map(|eighth| (eighth as f32 * std::f32::consts::FRAC_PI_4).sin_cos());
            turns.extend(rolls.map(|(sin, cos)| upright(wide * cos + long * sin, z)));
        }
        // Markers that reach round to the ears are as deep as they are wide.
        for (x, z) in [(thin, wide), (long, wide)] {
            turns.extend([(x, z), (-x, z), (x, -z), (-x, -z)].map(|(x, z)| upright(x, z)));
        }
        let mirror = symmetry(&points, spread);
        if let Some((x, _)) = mirror {
            let z = thin.reject_from(x).try_normalize().unwrap_or(wide.reject_from(x).normalize());
            turns.extend([(x, z), (-x, z), (x, -z), (-x, -z)].map(|(x, z)| upright(x, z)));
        }
        let partners = mirror.map_or_else(|| vec![None; points.len()], |mirror| mirror.1);
        Some(Self { points, regions, partners, spread, turns })
    }

    /// About `count` markers from all over the list, with their partners.
    pub fn subset(&self, count: usize) -> Vec<usize> {
        let leaders = (0..self.points.len()).filter(|&i| self.partners[i].is_none_or(|j| j >= i));
        let chosen = leaders.step_by(self.points.len().div_ceil(count));
        chosen
            .flat_map(|i| std::iter::once(i).chain(self.partners[i].filter(|&j| j != i)))
            .collect()
    }
}

/// The normal of a plane that mirrors most markers onto others, and each marker's image.
fn symmetry(points: &[Vec3], spread: f32) -> Option<(Vec3, Vec<Option<usize>>)> {
    if points.len() > MOST_FOR_SYMMETRY {
        return None;
    }
    let nearest = |to: Vec3, except: Option<usize>| {
        let others = points.iter().enumerate().filter(|other| Some(other.0) != except);
        let (index, square) = others.fold((0, f32::INFINITY), |best, (index, point)| {
            let square = point.distance_squared(to);
            if square < best.1 { (index, square) } else { best }
        });
        (index, square.sqrt())
    };
    let spacing = median((0..points.len()).map(|i| nearest(points[i], Some(i)).1).collect());
    let reflect =
        |(normal, offset): (Vec3, f32), p: Vec3| p - 2.0 * (p.dot(normal) - offset) * normal;
    let some = |count: usize| points.iter().step_by(points.len().div_ceil(count));
    let planes =
        some(12).flat_map(|&a| points.iter().map(move |&b| (a, b))).filter_map(|(a, b)| {
            let normal = (a - b).try_normalize()?;
            let offset = normal.dot(a.midpoint(b));
            (a.distance(b) > 0.7 * spread && offset.abs() < 0.2 * spread)
                .then_some((normal, offset))
        });
    let misfit =
        |plane| some(32).map(|&p| nearest(reflect(plane, p), None).1.min(spacing)).sum::<f32>();
    let mut plane =
        planes.map(|plane| (misfit(plane), plane)).min_by(|a, b| a.0.total_cmp(&b.0))?.1;
    let mut partners = Vec::new();
    for _ in 0..3 {
        let images: Vec<_> = points.iter().map(|&p| nearest(reflect(plane, p), None)).collect();
        let mutual = |(i, &(j, away)): (usize, &(usize, f32))| {
            (images[j].0 == i && away < 0.5 * spacing).then_some(j)
        };
        partners = images.iter().enumerate().map(mutual).collect();
        let pairs = || {
            points
                .iter()
                .zip(&partners)
                .filter_map(|(&a, j): (_, &Option<usize>)| Some((a, points[(*j)?])))
        };
        let normal =
            pairs().map(|(a, b)| (a - b) * (a - b).dot(plane.0)).sum::<Vec3>().try_normalize()?;
        plane = (normal, pairs().map(|(a, _)| a.dot(normal)).sum::<f32>() / pairs().count() as f32);
    }
    // Markers spread evenly but at random mostly pair up too, though less closely.
    let usual = median(points.iter().map(|&p| nearest(reflect(plane, p), None).1).collect());
    let paired = partners.iter().enumerate().filter(|(i, j)| j.is_some_and(|j| j != *i)).count();
    let matched = partners.iter().flatten().count();
    (usual < 0.25 * spacing && 10 * matched >= 7 * points.len() && 2 * paired > matched)
        .then_some((plane.0, partners))
}

//! The macaque's anatomy, read off the rings that it was built from.

use mimique_mesh::SurfacePoint;
use mimique_rig::{Anatomy, Closure, ClosureKind, Station};

use super::proportions::{EYE, EYE_RADIUS};
use crate::half::{Part, Ring, Whole};

/// A station through `rings` at these places on the upper and lower edge, or its mirror image.
fn station(whole: &Whole, rings: &[Ring], places: [usize; 2], mirrored: bool) -> Station {
    let [upper, lower] = places.map(|place| {
        let vertices = rings.iter().map(|ring| ring[place]);
        let sided = vertices.map(|left| if mirrored { whole.twins[left as usize] } else { left });
        sided.map(SurfacePoint::vertex).collect()
    });
    Station::profiles(upper, lower, [rings.len() / 2; 2])
}

/// `lips` and `lids` are the rings over each edge, of which the middle one touches.
pub fn describe(whole: &Whole, lips: &[Ring], lids: &[Ring]) -> Anatomy {
    // The lips' rings run from the middle of the lower lip to the middle of the upper.
    let last = lips[0].len() - 1;
    let steps = (0..last / 2 - 4).step_by(3);
    let right = steps.clone().skip(1).rev().map(|step| (step, true));
    let across = right.chain(steps.map(|step| (step, false)));
    let stations =
        across.map(|(step, mirrored)| station(whole, lips, [last - step, step], mirrored));
    let mut anatomy = whole.anatomy(0, EYE, EYE_RADIUS);
    let canines = (0..).zip(&whole.vertices).filter(|(_, vertex)| vertex.part == Part::Canine);
    anatomy.rigid_pieces.push(canines.map(|(index, _)| index).collect());
    anatomy.closures.push(Closure::new(ClosureKind::Lips, stations.collect()));

    // The lids' rings start and end at the outer corner.
    let last = lids[0].len() - 1;
    for (kind, mirrored) in [(ClosureKind::LeftLids, false), (ClosureKind::RightLids, true)] {
        let steps = (7..last / 2 - 5).step_by(3);
        let stations = steps.map(|step| station(whole, lids, [step, last - step], mirrored));
        anatomy.closures.push(Closure::new(kind, stations.collect()));
    }
    anatomy
}

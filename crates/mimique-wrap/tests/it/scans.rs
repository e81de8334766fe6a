//! Wraps by the surface alone.

use glam::{Quat, Vec3};
use mimique_core::{Progress, Warnings};
use mimique_landmarks::Landmarks;
use mimique_mesh::{Bounds, Mesh, Polygons};
use mimique_wrap::{ScanWrap, WrapOptions, wrap_scan};

use crate::faces::{Face, ict, macaque, read};

fn onto(source: &Face, scan: &Mesh, given: &Landmarks) -> ScanWrap {
    let (options, progress, mut warnings) =
        (WrapOptions::default(), Progress::default(), Warnings::new());
    let wrap =
        wrap_scan((&source.rig, &source.survey), (scan, given), &options, &progress, &mut warnings);
    assert!(warnings.is_empty(), "{warnings:?}");
    wrap.unwrap()
}

/// The mean millimetres between the landmarks of a wrap and the `known` ones, on these `points`.
fn miss(wrap: &ScanWrap, known: &Landmarks, points: &[Vec3]) -> f32 {
    let pairs = wrap.survey.landmarks.pairs(known);
    let gaps: Vec<f32> =
        pairs.map(|[a, b]| a.point.position(points).distance(b.point.position(points))).collect();
    println!(
        "{} landmarks miss by {:.2} mm",
        gaps.len(),
        gaps.iter().sum::<f32>() / gaps.len() as f32 * 1e3
    );
    gaps.iter().sum::<f32>() / gaps.len() as f32 * 1e3
}

fn tumbled(points: &[Vec3], stretch: Vec3) -> Vec<Vec3> {
    let turn = Quat::from_scaled_axis(Vec3::new(1.0, 2.0, -0.7));
    points.iter().map(|&point| turn * (point * stretch) + 0.3).collect()
}

#[test]
fn a_real_bust_with_shut_eyes_is_found_any_way_up() {
    let Some((source, path)) =
        ict().zip(mimique_testkit::data("lee-perry-smith/LeePerrySmith.obj"))
    else {
        return;
    };
    let upright = Face::new(read(&path));
    let scan = Mesh::new(tumbled(upright.points(), Vec3::ONE), upright.rig.mesh.polygons.clone());
    let wrap = onto(source, &scan, &Landmarks::new());
    // The other landmarks are themselves found, and on shut lids.
    assert!(
        miss(&wrap, &upright.survey.landmarks, &scan.points) < 5.0 && wrap.distance.rms < 0.0015
    );
}

#[test]
fn a_face_alone_of_other_proportions_is_found_with_or_without_landmarks() {
    let source = macaque();
    let bounds = Bounds::of(source.points().iter().copied()).unwrap();
    let is_front = |polygon: &&[u32]| {
        let at = (source.points()[polygon[0] as usize] - bounds.min) / bounds.size();
        at.z > 0.5 && at.y > 0.25
    };
    let polygons: Polygons = source.rig.mesh.polygons.iter().filter(is_front).collect();
    let scan = Mesh::new(tumbled(source.points(), Vec3::new(1.15, 0.95, 0.9)), polygons);
    let known = &source.survey.landmarks;
    let three = ["nose_tip", "left_eye_outer", "right_eye_outer"]
        .map(|name| (name, known.get(name).unwrap()));
    for given in [Landmarks::new(), three.into_iter().collect()] {
        assert!(miss(&onto(source, &scan, &given), known, &scan.points) < 2.5);
    }
}

//! What any model does.

use glam::Vec3;
use mimique_core::Progress;
use mimique_mesh::area_normal;
use mimique_muscle::learn;
use mimique_rig::{ClosureKind, Muscles, Rig};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::support::*;

#[test]
fn neutral_maps_to_neutral_and_a_strain_acts_near_its_curve() {
    let (rig, rest) = (*MODEL, &MACAQUE.mesh.points);
    assert_eq!(&rig.pose(&rig.graph.defaults()), rest);
    let curves = &rig.muscles.as_ref().unwrap().curves;
    assert_eq!(curves.len(), 178);
    let eyes =
        [&rig.anatomy.left_eye, &rig.anatomy.right_eye].map(|eye| eye.as_ref().unwrap().center);
    for curve in curves {
        let shape = rig.shapes.iter().find(|shape| shape.name == curve.name).unwrap();
        let away = |vertex: usize| {
            curve
                .path
                .iter()
                .map(|point| point.position(rest).distance(rest[vertex]))
                .fold(1.0, f32::min)
        };
        let furthest = shape.iter().map(|pair| away(pair.0)).fold(0.0, f32::max);
        assert!(furthest < 1.2 * eyes[0].distance(eyes[1]), "{} reaches {furthest} m", curve.name);
    }
}

#[test]
fn the_sources_controls_still_play_and_strain_the_right_muscles() {
    for (control, contracts) in [
        ("mouthSmileLeft", "zygomaticMajor1_L"),
        ("browInnerUp", "frontalis1_R"),
        ("mouthUpperUpRight", "levatorLabii1_R"),
        ("mouthPucker", "incisivusUpper_L"),
        ("eyeWideLeft", "levatorPalpebrae2_L"),
        ("jawOpen", "digastric_R"),
    ] {
        let (pose, wanted) =
            (controls(*MODEL, &[(control, 0.8)]), posed(&MACAQUE, &[(control, 0.8)]));
        let motion = rms_mm(&wanted, &MACAQUE.mesh.points);
        let miss = rms_mm(&MODEL.pose(&pose), &wanted);
        assert!(miss < 0.03 + 0.15 * motion, "{control} misses by {miss} of {motion} mm");
        assert!(strain(*MODEL, &pose, contracts) < -0.01, "{control}");
    }
    assert!(gap_mm(*MODEL, ClosureKind::LeftLids, &posed(*MODEL, &[("eyeBlinkLeft", 1.0)])) < 0.5);
    let report = &BUILT.report;
    assert!(report.left_out > 20 && report.rms_error < 0.25e-3, "{report:?}");
}

#[test]
fn ears_tongue_and_identity_keep_their_own_controls() {
    for name in ["EAU3", "tongueOut", "identityMuzzle"] {
        assert!(BUILT.report.kept.iter().any(|kept| kept == name));
        assert!(rms_mm(&posed(*MODEL, &[(name, 0.7)]), &posed(&MACAQUE, &[(name, 0.7)])) < 1e-4);
    }
}

#[test]
fn the_jaw_is_rigid_and_stays_inside_a_shield() {
    let rig = *MODEL;
    let teeth =
        rig.anatomy.rigid_pieces.iter().find(|piece| rig.anatomy.jaw.contains(&piece[0])).unwrap();
    let front = |a: &&u32, b: &&u32| {
        rig.mesh.points[**a as usize].z.total_cmp(&rig.mesh.points[**b as usize].z)
    };
    let [tip, back] =
        [teeth.iter().max_by(front), teeth.iter().min_by(front)].map(|v| *v.unwrap() as usize);
    let at = |open, sway| posed(rig, &[(Muscles::JAW[0], open), (Muscles::JAW[1], sway)]);
    let widths = [0.0, 0.5, 1.0].map(|open| at(open, 1.0)[tip].x - at(open, -1.0)[tip].x);
    assert!(widths[0] > widths[1] && widths[1] > 2.0 * widths[2] && widths[2] > 0.0, "{widths:?}");
    assert_eq!(at(0.5, 3.0), at(0.5, 1.0));
    let length = |points: &[Vec3]| points[tip].distance(points[back]);
    assert!((length(&at(0.5, 0.5)) - length(&rig.mesh.points)).abs() < 2e-4);
    // The jaw alone brings its strains with it, so the mouth opens.
    assert!(
        gap_mm(rig, ClosureKind::Lips, &at(0.5, 0.0))
            > 500.0 * (rig.mesh.points[tip].y - at(0.5, 0.0)[tip].y)
    );
}

#[test]
fn eyes_turn_on_their_joints() {
    let eye = MODEL.anatomy.left_eye.as_ref().unwrap();
    let points = posed(*MODEL, &[("gazeOut_L", 0.5)]);
    let turn = glam::Quat::from_rotation_y(22.5f32.to_radians());
    for vertex in eye.vertices.iter().map(|&vertex| vertex as usize) {
        assert!(
            points[vertex].distance(eye.center + turn * (MODEL.mesh.points[vertex] - eye.center))
                < 1e-6
        );
    }
}

fn random_strains(rig: &Rig, random: &mut Pcg64) -> Vec<f64> {
    let (layer, mut pose) = (rig.strain_layer().unwrap(), rig.graph.defaults());
    let nodes: Vec<_> = rig.graph.controls().collect();
    for &control in &layer.controls[..178] {
        pose[control] = random.random_range(nodes[control].min..nodes[control].max) / 1.5;
    }
    pose
}

#[test]
fn the_autoencoder_tames_random_strains_unless_it_is_faded_out() {
    let (rig, random) = (*MODEL, &mut Pcg64::seed_from_u64(3));
    let (layer, triangles) = (rig.strain_layer().unwrap(), rig.mesh.polygons.triangles());
    let flipped = |pose: &[f64]| {
        let points = rig.pose(pose);
        triangles
            .iter()
            .filter(|&&t| area_normal(&points, t).dot(area_normal(&rig.mesh.points, t)) < 0.0)
            .count()
    };
    let mut counts = [0, 0];
    for _ in 0..10 {
        let mut pose = random_strains(rig, random);
        let tamed = layer.strains(&rig.graph, &pose);
        counts[0] += flipped(&pose);
        pose[layer.off_model] = 0.25;
        let mut each = layer.strains(&rig.graph, &pose).into_iter().zip(tamed).zip(&layer.controls);
        assert!(
            each.all(|((mixed, tamed), &c)| (mixed - 0.75 * tamed - 0.25 * pose[c]).abs() < 1e-9)
        );
        pose[layer.off_model] = 1.0;
        counts[1] += flipped(&pose);
    }
    assert!(counts[1] > 100 && counts[1] >= 10 * counts[0], "{counts:?}");
}

#[test]
fn poses_can_be_added_to_the_model_and_removed_from_it() {
    let (rig, progress) = (*MODEL, Progress::default());
    let off_model = rig.strain_layer().unwrap().off_model;
    let change = |rig: &Rig, pose: &[f64]| {
        let mut free = pose.to_vec();
        free[off_model] = 1.0;
        rms_mm(&rig.pose(pose), &rig.pose(&free)) / rms_mm(&rig.pose(&free), &rig.mesh.points)
    };
    let odd =
        controls(rig, &[("lipRollUpper1_L", 0.1), ("cheekAcross1_R", -0.05), ("mentalis1_L", 0.1)]);
    let wider = learn(rig, std::slice::from_ref(&odd), &[], &progress).unwrap();
    assert!(change(rig, &odd) > 0.5 && change(&wider, &odd) < 0.1, "{}", change(&wider, &odd));

    let [puff, smile] = ["cheekPuff", "mouthSmileLeft"].map(|name| controls(rig, &[(name, 1.0)]));
    let narrower = learn(rig, &[], std::slice::from_ref(&puff), &progress).unwrap();
    assert!(
        change(rig, &puff) < 0.1 && change(&narrower, &puff) > 0.5,
        "{}",
        change(&narrower, &puff)
    );
    assert!(change(&narrower, &smile) < 0.2, "{}", change(&narrower, &smile));
    let restored = learn(&narrower, std::slice::from_ref(&puff), &[], &progress).unwrap();
    assert!(change(&restored, &puff) < 0.1);
}

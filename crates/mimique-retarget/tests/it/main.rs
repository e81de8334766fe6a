//! Retargeting and splicing, on the macaque and heads that are made from it.

use std::sync::LazyLock;

use glam::{DQuat, DVec3, Vec3};
use mimique_core::{Progress, Warnings};
use mimique_mesh::Pose;
use mimique_retarget::{Head, Seams, SpliceOptions, Steady, retarget_clip, shares, splice};
use mimique_rig::{
    BindOptions, Binding, Clip, ClosureKind, Curve, FaceGraph, Frame, HeadKey, Key, MemoryTake,
    Rate, Rig, TakeKind,
};
use proptest::prelude::*;

static MACAQUE: LazyLock<Rig> = LazyLock::new(mimique_heads::macaque);

fn clip(curves: &[(&str, &[f64])]) -> Clip {
    let mut clip = Clip::default();
    let curve = |(name, values): &(&str, &[f64])| {
        Curve::from_samples(*name, (0..).map(f64::from).zip(values.iter().copied()))
    };
    clip.curves = curves.iter().map(curve).collect();
    Binding::new(&MACAQUE, &clip, &BindOptions::default()).unwrap().convert(&clip)
}

fn pose(clip: &Clip, time: f64) -> Vec<f64> {
    clip.curves.iter().map(|curve| curve.value_at(time)).collect()
}

#[test]
fn a_clip_finds_its_controls_on_a_larger_rig_whose_names_mean_nothing() {
    let mut other = MACAQUE.clone();
    let mut nodes = other.graph.nodes().to_vec();
    nodes.iter_mut().zip(0..).for_each(|(node, index)| node.name = format!("c{index}"));
    other.graph = FaceGraph::new(nodes).unwrap();
    let offsets = other.shapes.iter_mut().flat_map(|shape| &mut shape.offsets);
    other.mesh.points.iter_mut().chain(offsets).for_each(|vector| *vector *= 2.0);
    for eye in other.anatomy.left_eye.iter_mut().chain(&mut other.anatomy.right_eye) {
        (eye.center, eye.radius) = (2.0 * eye.center, 2.0 * eye.radius);
    }
    let mut source = clip(&[
        ("jawOpen", &[0.0, 0.6, 0.0, 0.2]),
        ("eyeBlinkLeft", &[0.0, 0.0, 1.0, 0.3]),
        ("mouthSmileRight", &[0.0, 0.2, 0.0, 0.8]),
        ("eyeLookUpRight", &[0.0, 0.5, 0.0, 0.0]),
    ]);
    let turn = Pose { rotation: DQuat::from_rotation_y(0.3), translation: DVec3::X * 0.01 };
    source.head.push(HeadKey::new(0.0, turn));
    let (heads, rate) = ([&*MACAQUE, &other].map(Head::new), Rate::from_fps(1.0).unwrap());
    let result = retarget_clip(
        &source,
        rate,
        (&heads[0], &heads[1]),
        &Progress::default(),
        &mut Warnings::new(),
    )
    .unwrap();
    for time in [0.0, 1.0, 2.0, 3.0] {
        let pairs = pose(&source, time).into_iter().zip(pose(&result, time));
        let worst = pairs.map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
        assert!(worst < 0.06, "at {time} s a control is {worst} off");
    }
    assert!(result.head[0].pose.translation.distance(2.0 * turn.translation) < 1e-6);
}

#[test]
fn a_take_is_steadied_by_what_the_face_leaves_still() {
    let source = clip(&[
        ("jawOpen", &[0.0, 1.0, 0.3]),
        ("browInnerUp", &[1.0, 0.0, 0.5]),
        ("mouthSmile", &[0.0, 0.5, 1.0]),
    ]);
    let head = |time: f64| Pose {
        rotation: DQuat::from_rotation_x(0.3 * time),
        translation: DVec3::splat(time),
    };
    let frame = |time| {
        MACAQUE
            .pose(&pose(&source, time))
            .iter()
            .map(|p| head(time).apply(p.as_dvec3()).as_vec3())
            .collect()
    };
    let take = MemoryTake::new(TakeKind::Mesh, [0.0, 1.0, 2.0].map(frame).into());
    let (steady, mut frame) =
        (Steady::new(&take, &MACAQUE.mesh.points, |_| true).unwrap(), Frame::default());
    let miss = steady.read(1, &mut frame).unwrap().rotation.angle_between(head(1.0).rotation);
    assert!(miss < 1e-4, "{miss}");
    assert!(
        frame
            .points
            .iter()
            .zip(MACAQUE.pose(&pose(&source, 1.0)))
            .all(|(a, b)| a.distance(b) < 1e-5)
    );
}

#[test]
fn lids_that_are_ajar_are_shut_like_anothers_and_the_rest_is_left_alone() {
    let seams = Seams::new(&MACAQUE, &MACAQUE.anatomy, &MACAQUE.mesh.points);
    let blink = |value: f64| MACAQUE.pose(&pose(&clip(&[("eyeBlinkLeft", &[value])]), 0.0));
    let lids = seams.iter().find(|seam| seam.kind() == ClosureKind::LeftLids).unwrap();
    let widest = |points: &[Vec3]| lids.gaps(points).into_iter().fold(0.0, f32::max);
    let (ajar, mut points) = (blink(0.85), blink(0.85));
    seams.shut_like(&mut points, &seams, &blink(1.0));
    assert!(widest(&ajar) > 8e-4 && widest(&points) < widest(&blink(1.0)) + 1e-4);
    assert!(points.iter().zip(&ajar).all(|(a, b)| a == b || b.x > 0.0));
}

#[test]
fn regions_are_found_by_height_or_by_name() {
    let members = |region: &str| {
        let shares = shares(&MACAQUE, &[region.into()])?;
        let names = MACAQUE.graph.controls().zip(shares).filter(|pair| pair.1 > 0.0);
        Ok::<_, mimique_core::Error>(names.map(|pair| &*pair.0.name).collect::<Vec<_>>())
    };
    let (upper, lower) = (members("upper").unwrap(), members("lower").unwrap());
    assert!(["eyeBlinkLeft", "browDownRight", "AU1and2"].iter().all(|name| upper.contains(name)));
    assert!(["jawOpen", "mouthSmileLeft", "AU25"].iter().all(|name| lower.contains(name)));
    assert_eq!((upper.len() + lower.len(), members("jaw*").unwrap().len()), (75, 4));
    assert!(members("lowr").unwrap_err().advice().contains("lower"));
}

proptest! {
    #![proptest_config(mimique_testkit::seeded(24))]

    #[test]
    fn a_splice_is_the_second_clip_inside_its_span_and_the_first_outside(
        start in 0.0..2.0f64, length in 0.1..1.0f64, fade in 0.0..0.5f64, offset in -1.0..0.0f64,
    ) {
        let mut base = clip(&[("jawOpen", &[0.0; 5]), ("browInnerUp", &[0.5; 5])]);
        let jaw = base.curves.iter().position(|curve| curve.name == "jawOpen").unwrap();
        base.curves[jaw].keys = vec![Key::new(0.0, 0.1, 0.0, 0.3), Key::new(4.0, 0.4, -0.1, 0.0)];
        let other = clip(&[("jawOpen", &[0.9, 0.8, 0.7, 0.6, 0.5]), ("browInnerUp", &[1.0; 5])]);
        let mut options = SpliceOptions::default();
        (options.start, options.end, options.fade) = (Some(start), Some(start + length), fade);
        (options.offset, options.regions) = (offset, vec!["jaw*".into()]);
        let result = splice(&MACAQUE, (&base, &other), Rate::DEFAULT, &options).unwrap();
        prop_assert_eq!(result.curve("browInnerUp"), base.curve("browInnerUp"));
        for time in (0..=240).map(|frame| Rate::DEFAULT.time(frame)) {
            let value = result.curves[jaw].value_at(time);
            let [first, second] = [base.curves[jaw].value_at(time), other.curves[jaw].value_at(time - offset)];
            if (start..=start + length).contains(&time) {
                prop_assert!((value - second).abs() < 1e-9);
            } else if !(start - fade..=start + length + fade).contains(&time) {
                prop_assert!((value - first).abs() < 1e-5);
            }
            prop_assert!(value > first - 1e-5 && value < second + 1e-5);
        }
    }
}

//! Finding the face, losing it and finding it again.

use glam::{DQuat, DVec3, Vec3};
use mimique_fit::{FitOptions, HeadMotion};
use mimique_mesh::{Pose, area_normal};
use mimique_rig::Frame;
use mimique_track::TrackOptions;
use proptest::prelude::*;

use crate::camera::{Camera, bumps, moved};
use crate::scene::{MACAQUE, MUZZLE, apart, filmed, posed, track};

/// A point for every `area` mm² of the whole mesh, inside and out, with no brightness.
fn scan(points: &[Vec3], area: f32) -> Frame {
    let (mut frame, mut owed) = (Frame::default(), 0.0);
    for triangle in MACAQUE.mesh.polygons.triangles() {
        owed += area_normal(points, triangle).length() / 2.0 / (area * 1e-6);
        while owed >= 1.0 {
            owed -= 1.0;
            let shares =
                [0.755, 0.57, 0.381].map(|step| 0.01 + (step * frame.points.len() as f32).fract());
            let sum: Vec3 =
                (0..3).map(|corner| points[triangle[corner] as usize] * shares[corner]).sum();
            frame.points.push(sum / shares.iter().sum::<f32>());
        }
    }
    frame
}

/// A lumpy ball of the size of the head, where the head was.
fn no_face() -> Frame {
    let middle = MACAQUE.head_bounds().unwrap().center();
    let lump = |&point: &Vec3| {
        let ray = (point - middle).normalize();
        ray * (0.06 + 0.004 * bumps(ray * 3.0)) - Vec3::Z * 0.3
    };
    Camera::new(&MACAQUE, 300).shoot(&MACAQUE.mesh.points.iter().map(lump).collect::<Vec<_>>(), 0)
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..mimique_testkit::seeded(3) })]

    #[test]
    fn sparse_scans_are_found_in_any_frame_of_reference(
        poses in prop::array::uniform2((prop::array::uniform3(-2.0..2.0), prop::array::uniform3(-1.0..1.0), 0.0..0.8)),
    ) {
        let truth = poses.map(|(turn, shift, jaw)| {
            let pose = Pose { rotation: DQuat::from_scaled_axis(turn.into()), translation: shift.into() };
            moved(&posed(&MACAQUE, &[("jawOpen", jaw), ("mouthPucker", 0.8 - jaw)]), pose)
        });
        let frames = truth.iter().map(|points| scan(points, 3.0)).collect();
        let outcome = track(&MACAQUE, frames, &FitOptions::default(), &TrackOptions::default()).unwrap();
        for (frame, truth) in truth.iter().enumerate() {
            let error = apart(&outcome.fitted(frame), truth, &MUZZLE.1);
            prop_assert!(error < 0.5, "frame {frame} is {error} mm off");
        }
    }
}

#[test]
fn gaps_are_bridged_and_tracking_recovers_alike_on_any_number_of_threads() {
    let meshes =
        [0.0, 0.1, 0.2, 0.0, 0.0, 0.8, 0.3].map(|jaw| posed(&MACAQUE, &[("jawOpen", jaw)]));
    let (mut truth, mut frames) = filmed(&meshes, 10.0, 0.0);
    (frames[0], frames[3], frames[4]) = (Frame::default(), Frame::default(), no_face());
    // The helmet is knocked askew.
    let knock =
        Pose { rotation: DQuat::from_rotation_z(0.7), translation: DVec3::new(0.04, 0.0, -0.03) };
    truth[6] = moved(&truth[6], knock);
    frames[6] = Camera::new(&MACAQUE, 300).shoot(&truth[6], 6);

    let [outcome, again] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| {
            track(&MACAQUE, frames.clone(), &FitOptions::default(), &TrackOptions::default())
                .unwrap()
        })
    });
    assert!(outcome.fit.clip == again.fit.clip && outcome.mesh(5) == again.mesh(5));
    for frame in [1, 2, 5, 6] {
        let error = apart(&outcome.fitted(frame), &truth[frame], &MUZZLE.1);
        assert!(error < 0.4, "frame {frame} is {error} mm off");
    }
    let gaps = outcome
        .fit
        .clip
        .gaps
        .iter()
        .map(|gap| [gap.start, gap.end].map(|time| (time * 30.0).round()));
    assert_eq!(gaps.collect::<Vec<_>>(), [[0.0, 1.0], [2.0, 5.0]]);
    assert!((outcome.value("jawOpen", 3) - 0.4).abs() < 0.1);
    assert!(outcome.tracked.distances()[4].is_nan() && outcome.tracked.distances()[5] < 0.0005);
    assert!(outcome.warnings[0].contains("3 of 7 frames (2 empty)"), "{:?}", outcome.warnings);
}

#[test]
fn a_fixed_head_is_not_sought_and_a_take_with_no_face_is_refused() {
    let refusal = |frame: Frame, options: &FitOptions| {
        track(&MACAQUE, vec![frame], options, &TrackOptions::default()).err().unwrap().to_string()
    };
    let mut options = FitOptions::default();
    assert!(refusal(no_face(), &options).contains("wasn't found in any frame"));

    options.head = HeadMotion::Fixed;
    let truth = posed(&MACAQUE, &[("jawOpen", 0.3)]);
    let outcome =
        track(&MACAQUE, vec![scan(&truth, 0.8)], &options, &TrackOptions::default()).unwrap();
    assert!(outcome.fit.clip.head.is_empty() && apart(&outcome.fitted(0), &truth, &MUZZLE.1) < 0.4);
    let aside = moved(&truth, Pose { translation: DVec3::X, ..Pose::IDENTITY });
    assert!(refusal(scan(&aside, 3.0), &options).contains("let the head be solved"));
    options.markers.neutral_frame = Some(1);
    assert!(refusal(scan(&truth, 3.0), &options).contains("neutral frame"));
}

#[test]
fn a_dense_cloud_with_one_stray_in_eight_is_followed() {
    let (truth, _) = filmed(&[posed(&MACAQUE, &[("jawOpen", 0.3)])], 10.0, 0.0);
    let mut frame = Camera { noise: 0.0004, ..Camera::new(&MACAQUE, 1000) }.shoot(&truth[0], 0);
    for (at, point) in frame.points.iter_mut().enumerate().step_by(8) {
        *point +=
            0.03 * Vec3::from([1, 2, 3].map(|axis| bumps(Vec3::new(at as f32, axis as f32, 0.0))));
    }
    let outcome = track(&MACAQUE, vec![frame], &FitOptions::default(), &TrackOptions::default());
    let error = apart(&outcome.unwrap().fitted(0), &truth[0], &MUZZLE.1);
    assert!(error < 0.5, "{error}");
}

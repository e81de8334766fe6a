//! `fit` on a muscle rig.

use glam::{DQuat, DVec3, Vec3};
use mimique_core::{Progress, Warnings};
use mimique_fit::{FitOptions, fit};
use mimique_mesh::{Pose, SurfacePoint};
use mimique_muscle::measure;
use mimique_retarget::Head;
use mimique_rig::{Clip, MemoryTake, Rate, Rig, TakeKind};

use crate::building::ACTOR;
use crate::support::*;

fn turned(points: Vec<Vec3>, head: Pose) -> Vec<Vec3> {
    points.into_iter().map(|point| head.apply(point.as_dvec3()).as_vec3()).collect()
}

fn frames() -> Vec<Vec<Vec3>> {
    let head = Pose { rotation: DQuat::from_rotation_y(0.2), translation: DVec3::Y * 0.01 };
    performance(&MACAQUE, 30, 5).iter().map(|pose| turned(MACAQUE.pose(pose), head)).collect()
}

fn solved(model: &Rig, take: &MemoryTake, options: &mut FitOptions) -> Clip {
    options.smoothing = 0.0;
    let clip = fit(model, take, options, &mut Warnings::new()).unwrap().clip;
    for (frame, truth) in frames().iter().enumerate() {
        let time = Rate::DEFAULT.time(frame);
        let pose: Vec<_> = clip.curves.iter().map(|curve| curve.value_at(time)).collect();
        let miss = rms_mm(&turned(model.pose(&pose), clip.head_at(time)), truth);
        assert!(miss < 0.25, "frame {frame} is {miss} mm off");
    }
    clip
}

#[test]
fn markers_give_back_the_mesh() {
    let places: Vec<_> = (0..MACAQUE.mesh.points.len()).step_by(41).collect();
    let seen =
        frames().iter().map(|frame| places.iter().map(|&vertex| frame[vertex]).collect()).collect();
    let mut options = FitOptions::default();
    let place = |(marker, &vertex): (usize, &usize)| {
        (marker.to_string(), SurfacePoint::vertex(vertex as u32))
    };
    options.markers.map = Some(places.iter().enumerate().map(place).collect());
    let clip = solved(&MODEL, &MemoryTake::new(TakeKind::Markers, seen), &mut options);
    assert!(clip.curve("mouthSmileLeft").unwrap().keys.iter().all(|key| key.value == 0.0));
}

#[test]
fn an_unseen_mesh_take_gives_the_strains_that_its_flesh_has() {
    let take = MemoryTake::new(TakeKind::Mesh, frames());
    let clip = solved(&ACTOR.rig, &take, &mut FitOptions::default());
    let flesh = measure(
        &Head::new(&ACTOR.rig),
        &take,
        &small(),
        &Progress::default(),
        &mut Warnings::new(),
    )
    .unwrap();
    let centered = |clip: &Clip, name: &str| {
        let keys = &clip.curve(name).unwrap().keys;
        let mean = keys.iter().map(|key| key.value).sum::<f64>() / keys.len() as f64;
        keys.iter().map(|key| key.value - mean).collect::<Vec<_>>()
    };
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let mut moving = 0;
    for name in flesh.curves.iter().map(|curve| &curve.name) {
        let [a, b] = [&flesh, &clip].map(|clip| centered(clip, name));
        if dot(&a, &a) > a.len() as f64 * 0.02f64.powi(2) {
            let r = dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt();
            assert!(r > 0.9, "{name} has r = {r}");
            moving += 1;
        }
    }
    assert!(moving > 40, "{moving}");
}

//! The simulation, measured on the CPU with none of its own methods.

use std::f32::consts::TAU;

use glam::{EulerRot, Quat, Vec3, vec3};
use mimique_groom::{Skin, curve_length};
use mimique_mesh::{SurfaceIndex, area_normal, pieces};
use mimique_rig::Rig;

use crate::stage::{RADIUS, Stage, ball};

type Guides = Vec<Vec<Vec3>>;

/// 35° each way, 2.5 times a second, with a nod and a tilt.
fn shaken(points: &[Vec3], time: f64) -> Vec<Vec3> {
    let wave = |hertz: f32| (TAU * hertz * time as f32).sin();
    let turn =
        Quat::from_euler(EulerRot::YXZ, 0.61 * wave(2.5), 0.25 * wave(1.7), 0.15 * wave(3.1));
    points.iter().map(|&point| turn * point + Vec3::X * 0.02 * wave(2.0)).collect()
}

fn tip_moves<'a>(from: &'a Guides, to: &'a Guides) -> impl Iterator<Item = Vec3> + 'a {
    from.iter().zip(to).map(|(from, to)| to[to.len() - 1] - from[from.len() - 1])
}

fn farthest(from: &Guides, to: &Guides) -> f32 {
    tip_moves(from, to).map(Vec3::length).fold(0.0, f32::max)
}

/// The points that see the back of the skin along most of five rays.
fn inside(skin: &[Vec3], triangles: &[[u32; 3]], points: impl Iterator<Item = Vec3>) -> usize {
    let index = SurfaceIndex::new(skin, triangles).unwrap();
    let rays = [[1, 2, 0], [-2, 1, 1], [0, 1, -2], [1, -1, 2], [-1, -1, -1]];
    let is_behind = |point: Vec3, ray: [i32; 3]| {
        let ray = glam::IVec3::from(ray).as_vec3();
        index.cast(point, ray).is_some_and(|hit| area_normal(skin, hit.0.vertices).dot(ray) > 0.0)
    };
    points.filter(|&point| rays.iter().filter(|&&ray| is_behind(point, ray)).count() >= 3).count()
}

/// Shakes the head for ten seconds while `face` poses it, and looks at every seventh frame.
fn survives_shaking(rig: &Rig, face: impl Fn(f64) -> Vec<Vec3>) {
    let Some(mut stage) = Stage::new(rig) else { return };
    let Skin { mut triangles, weld, normals, .. } = Skin::new(&rig.mesh);
    let piece = pieces(weld.len(), &rig.mesh.polygons, Some(&weld));
    let groomed = || rig.grooms.iter().flat_map(|groom| &groom.guides);
    let furred: std::collections::HashSet<u32> =
        groomed().map(|guide| piece[guide.root.vertices[0] as usize]).collect();
    triangles.retain(|triangle| furred.contains(&piece[triangle[0] as usize]));
    let sunk = groomed().map(|guide| guide.points[0] - guide.root.position(&normals) * 1e-4);
    assert!(inside(&rig.mesh.points, &triangles, sunk) * 100 >= groomed().count() * 98);

    let rest = stage.at(0.0, &rig.mesh.points);
    let (mut stretch, mut swing, mut buried) = (0f32, 0f32, 0);
    for frame in 1..=301 {
        let time = f64::from(frame) / 30.0;
        let skin = shaken(&face(time), time);
        let guides = stage.at(time, &skin);
        for (guide, groomed) in guides.iter().zip(groomed()) {
            assert!(guide[0].distance(groomed.root.position(&skin)) < 1e-6);
            stretch =
                stretch.max((curve_length(guide) / curve_length(&groomed.points) - 1.0).abs());
        }
        if frame % 7 == 0 {
            buried += inside(&skin, &triangles, guides.iter().flat_map(|g| g[1..].iter().copied()));
            swing = swing.max(farthest(&rest.iter().map(|g| shaken(g, time)).collect(), &guides));
        }
    }
    println!(
        "{} guides: {:.4}% off in length, {buried} points inside",
        rest.len(),
        stretch * 100.0
    );
    assert!(stretch < 0.01 && buried == 0 && swing > 0.002, "{stretch}, {buried}, {swing}");
}

#[test]
fn the_macaques_coat_keeps_its_length_and_stays_outside_the_head() {
    let mut rig = mimique_heads::macaque();
    // All of them take half a minute on a software driver.
    if std::env::var_os("MIMIQUE_ALL_GUIDES").is_none() {
        for groom in &mut rig.grooms {
            groom.guides = groom.guides.iter().step_by(6).cloned().collect();
        }
    }
    let jaw = rig.graph.controls().position(|control| control.name == "jawOpen").unwrap();
    survives_shaking(&rig, |time| {
        let mut controls = rig.graph.defaults();
        controls[jaw] = 0.4 - 0.4 * (4.0 * time).cos();
        rig.pose(&controls)
    });
}

#[test]
fn long_limp_hair_does_too() {
    let mut rig = ball(150, 0.09);
    let physics = &mut rig.grooms[0].physics;
    (physics.stiffness, physics.bend_stiffness, physics.gravity) = (0.0, 0.2, 1.0);
    survives_shaking(&rig, |_| rig.mesh.points.clone());
}

/// The guides of a still rig at first, and after `seconds` in `wind`.
fn left_alone(stage: &mut Stage, rig: &Rig, wind: Vec3, seconds: f64) -> [Guides; 2] {
    stage.simulation.reset();
    stage.simulation.set_wind(wind);
    let first = stage.at(0.0, &rig.mesh.points);
    let frames = 1..=(seconds * 20.0) as u32;
    let last =
        frames.fold(Vec::new(), |_, frame| stage.at(f64::from(frame) / 20.0, &rig.mesh.points));
    [first, last]
}

#[test]
fn a_coat_rests_as_groomed_and_repeats_after_a_reset() {
    let rig = ball(300, 0.015);
    let Some(mut stage) = Stage::new(&rig) else { return };
    let [rest, later] = left_alone(&mut stage, &rig, Vec3::ZERO, 0.5);
    let groomed = rig.grooms[0].guides.iter().map(|guide| guide.points.clone()).collect();
    assert!(farthest(&groomed, &rest) < 5e-5 && farthest(&rest, &later) < 1e-5);

    let mut trial = |start: f64| {
        stage.simulation.reset();
        stage.simulation.set_wind(vec3(3.0, 0.0, 1.0));
        let times = (0..16).map(|frame| f64::from(frame) / 32.0);
        times
            .map(|time| stage.at(start + time, &shaken(&rig.mesh.points, time)))
            .collect::<Vec<_>>()
    };
    assert_eq!(trial(0.0), trial(64.0));

    stage.simulation.set_wind(Vec3::ZERO);
    stage.at(64.7, &rig.mesh.points);
    let settled =
        (1..=6).fold(Vec::new(), |_, at| stage.at(64.7 + 0.2 * f64::from(at), &rig.mesh.points));
    assert!(farthest(&rest, &settled) < 2e-5, "{}", farthest(&rest, &settled));
}

#[test]
fn the_frame_rate_does_not_change_the_motion() {
    let rig = ball(100, 0.015);
    let Some(mut stage) = Stage::new(&rig) else { return };
    stage.simulation.set_wind(Vec3::X * 2.0);
    let mut after_a_second = |rate: u32| {
        (0..=rate)
            .fold(Vec::new(), |_, at| stage.at(f64::from(at) / f64::from(rate), &rig.mesh.points))
    };
    let (slow, fast) = (after_a_second(25), after_a_second(144));
    assert!(farthest(&slow, &fast) < 2e-5, "{}", farthest(&slow, &fast));
}

#[test]
fn wind_bends_soft_hair_further_and_gravity_pulls_it_down() {
    let mut rig = ball(200, 0.02);
    let mut lean = |stiffness: f32, gravity: f32, wind: Vec3| {
        (rig.grooms[0].physics.stiffness, rig.grooms[0].physics.gravity) = (stiffness, gravity);
        let [rest, blown] = left_alone(&mut Stage::new(&rig)?, &rig, wind, 0.6);
        Some(tip_moves(&rest, &blown).sum::<Vec3>() / 200.0)
    };
    let Some(stiff) = lean(0.8, 0.0, Vec3::X * 3.0) else { return };
    let (soft, heavy) =
        (lean(0.2, 0.0, Vec3::X * 3.0).unwrap(), lean(0.2, 1.0, Vec3::ZERO).unwrap());
    assert!(stiff.normalize().x > 0.8 && soft.x > 3.0 * stiff.x, "{stiff}, {soft}");
    assert!(heavy.y < -0.001 && heavy.normalize().y < -0.8, "{heavy}");
}

#[test]
fn damping_ends_a_swing_sooner() {
    let mut rig = ball(50, 0.02);
    let mut left = |damping: f32| {
        (rig.grooms[0].physics.damping, rig.grooms[0].physics.bend_stiffness) = (damping, 0.0);
        rig.grooms[0].physics.stiffness = 0.15;
        let mut stage = Stage::new(&rig)?;
        let [rest, _] = left_alone(&mut stage, &rig, Vec3::X, 0.5);
        stage.simulation.set_wind(Vec3::ZERO);
        let swing =
            |at: u32| farthest(&rest, &stage.at(0.8 + f64::from(at) / 30.0, &rig.mesh.points));
        Some((0..8).map(swing).fold(0.0, f32::max))
    };
    let Some(free) = left(0.0) else { return };
    let damped = left(0.3).unwrap();
    assert!(damped < 0.3 * free, "{damped}, {free}");
}

#[test]
fn hairs_that_collide_keep_the_coat_from_collapsing() {
    let mut rig = ball(1000, 0.025);
    let mut height = |self_collision: f32| {
        let physics = &mut rig.grooms[0].physics;
        (physics.stiffness, physics.bend_stiffness) = (0.05, 0.2);
        (physics.gravity, physics.self_collision) = (1.0, self_collision);
        let [_, fallen] = left_alone(&mut Stage::new(&rig)?, &rig, Vec3::ZERO, 0.6);
        let crown: Vec<_> = fallen.iter().filter(|guide| guide[0].y > 0.7 * RADIUS).collect();
        let heights = crown.iter().map(|guide| guide[guide.len() - 1].length() - RADIUS);
        Some(heights.sum::<f32>() / crown.len() as f32)
    };
    let Some(flat) = height(0.0) else { return };
    let full = height(1.0).unwrap();
    assert!(full > flat + 0.001, "{full}, {flat}");
}

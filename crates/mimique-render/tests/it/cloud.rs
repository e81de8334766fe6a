//! Point clouds as surfaces, and finding the face in them.

use std::f32::consts::PI;

use glam::{Vec3, vec3};
use mimique_mesh::Bounds;
use mimique_render::cloud::{Cloud, find_face};
use mimique_render::{Camera, Environment, Frame, Light, Lighting, Shot, View, error_color};
use proptest::prelude::*;

const RADIUS: f32 = 0.04;
const SIDE: u32 = 100;
const EVERYWHERE: Bounds = Bounds { min: Vec3::splat(-9.0), max: Vec3::splat(9.0) };

/// Points strewn at random through the unit cube.
fn strewn(count: usize, mut seed: u64) -> impl Iterator<Item = Vec3> {
    let mut next = move || {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 40) as f32 / (1 << 24) as f32
    };
    (0..count).map(move |_| vec3(next(), next(), next()))
}

fn ball(radius: f32, count: usize, seed: u64) -> Vec<Vec3> {
    let point = |random: Vec3| {
        let z = 2.0 * random.z - 1.0;
        (glam::Vec2::from_angle(2.0 * PI * random.x) * (1.0 - z * z).sqrt()).extend(z) * radius
    };
    strewn(count, seed).map(point).collect()
}

/// A distant view on nothing, in which a pixel is a millimetre.
fn shot(yaw: f32, pitch: f32) -> Shot {
    let mut camera = Camera::default();
    (camera.yaw, camera.pitch, camera.distance) = (yaw, pitch, 5.0);
    camera.field_of_view = 2.0 * 0.01f32.atan();
    let mut shot = Shot::new(SIDE, SIDE, camera);
    shot.background = None;
    shot
}

/// Each pixel with its place in millimetres, right of the middle and above it.
fn places(frame: &Frame) -> impl Iterator<Item = (glam::Vec2, [f32; 4])> {
    let place = |at: u32| glam::vec2((at % SIDE) as f32 - 49.5, 49.5 - (at / SIDE) as f32);
    (0..).map(place).zip(frame.pixels.iter().copied())
}

proptest! {
    #![proptest_config(mimique_testkit::seeded(12))]

    #[test]
    fn a_ball_is_solid_at_any_density_and_strays_are_not_drawn(
        density in 0.0..1.0f32, yaw in -3.0..3.0f32, pitch in -1.4..1.4f32, seed: u64,
    ) {
        // From 2.6 mm between points to 0.5 mm.
        let count = (3000.0 * 27f32.powf(density)) as usize;
        let mut points = ball(RADIUS, count, seed);
        let strays = strewn(150, !seed).map(|random| (random - 0.5) * 0.2);
        points.extend(strays.filter(|stray| stray.length() > RADIUS + 0.012));
        let frame = Cloud::new(&points, &[], EVERYWHERE, 0.001).draw(&shot(yaw, pitch), None).unwrap();
        for (place, [red, green, blue, alpha]) in places(&frame) {
            prop_assert!(place.length() > 38.0 || alpha > 0.99, "a hole at {place}");
            prop_assert!(place.length() < 43.0 || alpha == 0.0, "a speck at {place}");
            prop_assert!(red == green && green == blue);
        }
    }

    #[test]
    fn the_face_is_found_before_a_larger_wall(seed: u64, wall in 0.45..2.0f32, is_seen: bool) {
        let center = vec3(0.03, -0.02, -0.33);
        let front = ball(0.09, 20_000, seed).into_iter().filter(|point| point.z > 0.0);
        let mut points: Vec<_> = front.map(|point| point + center).collect();
        points.extend(strewn(40_000, !seed).map(|random| (random - 0.5).with_z(-1.0) * wall));
        points.extend(strewn(500, seed ^ 1).map(|random| random - vec3(0.5, 0.5, 1.0)));
        let face = find_face(&points, is_seen.then_some(Vec3::ZERO)).unwrap();
        prop_assert!(face.min.abs_diff_eq(center - vec3(0.09, 0.09, 0.0), 0.005), "{face:?}");
        prop_assert!(face.max.abs_diff_eq(center + 0.09, 0.005), "{face:?}");
    }
}

#[test]
fn the_face_of_a_bust_is_its_top() {
    let mut points = ball(0.11, 20_000, 1);
    let chest = ball(0.11, 40_000, 2).into_iter();
    points.extend(chest.map(|point| point * vec3(2.0, 1.0, 1.0) - Vec3::Y * 0.22));
    let face = find_face(&points, None).unwrap();
    assert!(face.center().length() < 0.01 && face.size().max_element() < 0.24, "{face:?}");
    assert_eq!(find_face(&[], None), None);
    assert_eq!(find_face(&[Vec3::ONE], None).unwrap().center(), Vec3::ONE);
}

#[test]
fn clay_is_lit_by_the_cosine_of_the_true_normal() {
    let mut shot = shot(0.0, 0.0);
    let lamp = Light::new(0.6, 0.4, [1.0; 3]);
    shot.lighting = Lighting::new(vec![lamp], Environment::uniform([0.0; 3]));
    let frame =
        Cloud::new(&ball(RADIUS, 60_000, 1), &[], EVERYWHERE, 0.001).draw(&shot, None).unwrap();
    for (place, pixel) in places(&frame).filter(|pair| pair.0.length() < 36.0) {
        let normal = (place / 40.0).extend((1.0 - place.length_squared() / 1600.0).sqrt());
        let expected = 0.42 * normal.dot(lamp.direction).max(0.0);
        assert!((pixel[0] - expected).abs() < 0.015, "{} for {expected} at {place}", pixel[0]);
    }
}

#[test]
fn brightness_and_distance_show_on_the_near_side_where_they_belong() {
    let points = ball(RADIUS, 80_000, 1);
    let is_marked = |point: &Vec3| point.x > 0.01 && point.y > 0.0 && point.z > 0.0;
    let levels: Vec<_> = points.iter().map(|p| if is_marked(p) { 0.6 } else { 0.2 }).collect();
    let (cloud, mut shot) = (Cloud::new(&points, &levels, EVERYWHERE, 0.001), shot(0.0, 0.0));
    shot.lighting = Lighting::new(Vec::new(), Environment::uniform([1.0; 3]));
    let bright = cloud.draw(&shot, None).unwrap();
    let values = cloud.centers().iter().map(|p| if is_marked(p) { 2.0 } else { 0.0 }).collect();
    shot.view = View::Error { values, top: 2.0 };
    let coloured = cloud.draw(&shot, None).unwrap();
    for ((place, grey), color) in places(&bright).zip(&coloured.pixels) {
        let is_clear = place.length() < 36.0 && (place.x - 10.0).abs() > 3.0 && place.y.abs() > 3.0;
        let is_marked = is_marked(&(place / 1e3).extend(1.0));
        let (light, hue) = (if is_marked { 0.3185 } else { 0.0331 }, error_color(is_marked.into()));
        let off = Vec3::from_slice(color).normalize().distance(Vec3::from(hue).normalize());
        assert!(!is_clear || (grey[0] - light).abs() < 1e-3 && off < 1e-3, "{grey:?} at {place}");
    }
}

#[test]
fn what_lies_well_behind_another_picture_is_hidden() {
    let (cloud, shot) =
        (Cloud::new(&ball(RADIUS, 20_000, 1), &[], EVERYWHERE, 0.001), shot(0.0, 0.0));
    let mut wall = Cloud::new(&[], &[], EVERYWHERE, 0.001).draw(&shot, None).unwrap();
    assert!(wall.pixels.iter().all(|pixel| pixel[3] == 0.0));
    // The ball is seen through 20 mm of it, which is as far as 26.5 mm from its middle.
    wall.depth = vec![5.0 - 0.05; wall.pixels.len()];
    for (place, pixel) in places(&cloud.draw(&shot, Some(&wall)).unwrap()) {
        assert!((place.length() - 26.5).abs() < 1.5 || (pixel[3] > 0.5) == (place.length() < 26.5));
    }
}

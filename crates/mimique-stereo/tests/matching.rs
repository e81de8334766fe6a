//! A ray-traced ball before a wall, whose every depth is known.

use std::collections::HashSet;

use glam::{DMat3, DVec2, DVec3};
use mimique_camera::{Calibration, Camera, Distortion, Grey, Lens};
use mimique_stereo::{Cloud, Flaw, Matcher, Quality, Watch, steadied};
use proptest::prelude::*;

const SIZE: [usize; 2] = [320, 240];
const RADIUS: f64 = 0.06;
const WALL: f64 = -0.42;
const BALL: DVec3 = DVec3::new(0.0, 0.0, -0.3);

/// From −0.5 to 0.5, and the same for the same `keys`.
fn random(keys: [i64; 3]) -> f64 {
    let mix = |hash: u64, key: &i64| {
        let hash = (hash ^ *key as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (hash ^ hash >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9)
    };
    (keys.iter().fold(7, mix) >> 11) as f64 / (1u64 << 53) as f64 - 0.5
}

/// Blotches `size` metres wide.
fn blotches(place: DVec2, size: f64, seed: i64) -> f64 {
    let (corner, share) = ((place / size).floor(), (place / size).fract_gl());
    let at = |x: i64, y: i64| random([corner.x as i64 + x, corner.y as i64 + y, seed]);
    let across = |y: i64| at(0, y) + share.x * (at(1, y) - at(0, y));
    across(0) + share.y * (across(1) - across(0))
}

/// Where a ray ends, and whether that is on the ball.
fn hit(origin: DVec3, ray: DVec3, ball: DVec3) -> (DVec3, bool) {
    let along = (ball - origin).dot(ray);
    let inside = RADIUS * RADIUS - (origin + ray * along).distance_squared(ball);
    let distance = if inside > 0.0 { along - inside.sqrt() } else { (WALL - origin.z) / ray.z };
    (origin + ray * distance, inside > 0.0)
}

fn picture(camera: &Camera, size: [usize; 2], ball: DVec3, noise: (f64, i64)) -> Grey {
    Grey::from_fn(size[0], size[1], |x, y| {
        let ray = camera.ray(DVec2::new(x as f64, y as f64)).unwrap();
        let (point, is_ball) = hit(camera.origin, ray, ball);
        let (place, seed) = (point.truncate(), i64::from(is_ball));
        let pattern = blotches(place, 0.0023, seed) + blotches(place, 0.009, seed + 2);
        (0.5 + 0.2 * pattern + noise.0 * random([x as i64, y as i64, noise.1])) as f32
    })
}

/// Cameras that converge on the ball, with the second 5 cm away at `angle` from the first's right.
fn helmet(angle: f64, distortion: Distortion, size: [usize; 2]) -> Calibration {
    let centre = DVec2::new(size[0] as f64, size[1] as f64) / 2.0;
    let lens = |scale: f64| Lens { distortion, ..Lens::ideal(scale * centre.x, centre + scale) };
    let way = DVec2::from_angle(angle).extend(0.0);
    let rotation = DMat3::from_axis_angle(DVec3::Z.cross(way), 0.14) * DMat3::from_rotation_z(0.02);
    Calibration::new([lens(2.1), lens(2.07)], rotation, rotation * way * -0.05)
}

fn barrel() -> Distortion {
    Distortion::Pinhole([-0.2, 0.05, 0.001, -0.002, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0])
}

fn pair(helmet: &Calibration, size: [usize; 2], ball: DVec3, noise: f64, seed: i64) -> [Grey; 2] {
    [0, 1].map(|side| picture(&helmet.cameras[side], size, ball, (noise, 2 * seed + side as i64)))
}

fn cloud(matcher: &Matcher, pair: &[Grey; 2]) -> Cloud {
    let depth = matcher.depth(pair.each_ref());
    matcher.cloud(&depth, &steadied(&depth, [None, None]), 1)
}

/// The signed distances in millimetres of the points that are about on the ball, in order.
fn off_ball(cloud: &Cloud, ball: DVec3) -> Vec<f64> {
    let off = cloud.points.iter().map(|point| 1e3 * (point.as_dvec3().distance(ball) - RADIUS));
    let mut off: Vec<_> = off.filter(|off| *off < 20.0).collect();
    off.sort_by(|a, b| a.abs().total_cmp(&b.abs()));
    off
}

fn median(sorted: &[f64]) -> f64 {
    sorted[sorted.len() / 2].abs()
}

proptest! {
    #![proptest_config(mimique_testkit::seeded(6))]

    /// A pixel of disparity is 3.6 mm on the ball.
    #[test]
    fn cameras_mounted_any_way_round_find_the_ball(angle in 0.0..6.3, is_fisheye: bool) {
        let lens = if is_fisheye { Distortion::Fisheye([-0.03, 0.01, 0.0, 0.0]) } else { barrel() };
        let helmet = helmet(angle, lens, SIZE);
        let matcher = Matcher::new(&helmet, SIZE, [None; 2]).unwrap();
        let images = pair(&helmet, SIZE, BALL, 0.02, 0);
        let found = cloud(&matcher, &images);
        prop_assert!(median(&off_ball(&found, BALL)) < 0.36);
        // Squares of sight that are two pixels wide.
        let on_ball = found.points.iter().filter(|p| p.as_dvec3().distance(BALL) < RADIUS + 0.01);
        let squares: HashSet<_> = on_ball.map(|p| (p.truncate() / p.z * 168.0).round().as_ivec2()).collect();
        let disc = std::f64::consts::PI * (168.0 * RADIUS / 0.3f64).powi(2);
        prop_assert!(squares.len() as f64 > 0.9 * disc, "{} of {disc}", squares.len());
        let [right, wrong] = [[0, 1], [1, 0]].map(|order| matcher.depth(order.map(|side| &images[side])).score);
        prop_assert!(right > 2.0 * wrong, "{right} {wrong}");
    }
}

#[test]
fn a_large_pair_is_refined_at_its_full_size_and_the_same_on_any_number_of_threads() {
    let size = [801, 603];
    let helmet = helmet(0.0, barrel(), size);
    let (matcher, images) =
        (Matcher::new(&helmet, size, [None; 2]).unwrap(), pair(&helmet, size, BALL, 0.02, 0));
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| cloud(&matcher, &images))
    });
    assert!(one == three);
    assert!(median(&off_ball(&one, BALL)) < 0.15, "{}", median(&off_ball(&one, BALL)));
}

#[test]
fn most_of_what_only_one_camera_sees_gets_no_points() {
    let helmet = helmet(0.0, barrel(), SIZE);
    let found = cloud(
        &Matcher::new(&helmet, SIZE, [None; 2]).unwrap(),
        &pair(&helmet, SIZE, BALL, 0.02, 0),
    );
    let is_hidden = |ray: DVec3| {
        let ((point, is_ball), right) = (hit(DVec3::ZERO, ray, BALL), helmet.cameras[1].origin);
        !is_ball && hit(right, (point - right).normalize(), BALL).1
    };
    let pixels =
        (0..SIZE[0] * SIZE[1]).map(|at| DVec2::new((at % SIZE[0]) as f64, (at / SIZE[0]) as f64));
    let hidden = pixels.filter(|&pixel| is_hidden(helmet.cameras[0].ray(pixel).unwrap())).count();
    let guessed =
        found.points.iter().filter(|point| is_hidden(point.as_dvec3().normalize())).count();
    assert!(hidden > 1000 && 2 * guessed < hidden, "{guessed} of {hidden}");
}

#[test]
fn noise_and_blankness_give_no_points_and_a_far_limit_drops_the_wall() {
    let helmet = helmet(0.0, barrel(), SIZE);
    let matcher = Matcher::new(&helmet, SIZE, [None, Some(0.35)]).unwrap();
    for strength in [0.0, 0.1] {
        let level =
            |x: usize, y: usize, side| 0.3 + strength * random([x as i64, y as i64, side]) as f32;
        let noise = [0, 1].map(|side| Grey::from_fn(SIZE[0], SIZE[1], |x, y| level(x, y, side)));
        assert_eq!(cloud(&matcher, &noise).points.len(), 0);
    }
    let near = cloud(&matcher, &pair(&helmet, SIZE, BALL, 0.02, 0));
    assert!(near.points.len() > 12_000 && near.points.iter().all(|point| point.z > -0.37));
}

#[test]
fn a_narrow_range_with_nothing_in_it_stays_almost_empty() {
    let helmet = helmet(0.0, barrel(), SIZE);
    let matcher = Matcher::new(&helmet, SIZE, [Some(1.5), Some(3.0)]).unwrap();
    let count = cloud(&matcher, &pair(&helmet, SIZE, BALL, 0.02, 0)).points.len();
    assert!(count < SIZE[0] * SIZE[1] / 100, "{count}");
}

#[test]
fn steadying_cuts_noise_and_neither_delays_nor_blunts_motion() {
    let helmet = helmet(0.0, barrel(), SIZE);
    let matcher = Matcher::new(&helmet, SIZE, [None; 2]).unwrap();
    let errors = |steps: [f64; 2]| {
        let [before, own, after] = [(steps[0], 0), (0.0, 1), (steps[1], 2)].map(|(step, seed)| {
            matcher.depth(pair(&helmet, SIZE, BALL + DVec3::Z * step, 0.1, seed).each_ref())
        });
        [[None, None], [Some(&before), Some(&after)]].map(|neighbours| {
            median(&off_ball(&matcher.cloud(&own, &steadied(&own, neighbours), 1), BALL))
        })
    };
    for steps in [[0.0, 0.0], [-0.001, 0.001]] {
        let [alone, steady] = errors(steps);
        assert!(steady < 0.9 * alone, "{steps:?}: {alone} became {steady}");
    }
    let [alone, steady] = errors([0.003, 0.003]);
    assert!(steady < 1.05 * alone, "{alone} became {steady}");
}

#[test]
fn black_and_blurred_frames_are_told_from_dim_and_noisy_ones() {
    let sharp = picture(&helmet(0.0, barrel(), SIZE).cameras[0], SIZE, BALL, (0.0, 0));
    let altered = |gain: f32, [across, down]: [usize; 2], noise: f64| {
        Quality::of(&Grey::from_fn(SIZE[0] - 9, SIZE[1] - 9, |x, y| {
            let sum: f32 = (0..down).flat_map(|row| &sharp.row(y + row)[x..x + across]).sum();
            gain * sum / (across * down) as f32 + (noise * random([x as i64, y as i64, 5])) as f32
        }))
    };
    let mut watch = Watch::new([0.0, 0.0, 1.0].map(|gain| altered(gain, [1, 1], 0.03)).into());
    assert_eq!(watch.judge(altered(0.0, [1, 1], 0.03)), Some(Flaw::Black));
    assert_eq!(watch.judge(altered(0.5, [1, 1], 0.06)), None);
    for smear in [[7, 7], [9, 1], [1, 9]] {
        assert_eq!(watch.judge(altered(1.0, smear, 0.06)), Some(Flaw::Blurred), "{smear:?}");
    }
    assert_eq!(watch.judge(altered(1.0, [1, 1], 0.0)), None);
}

//! The macaque's action units, identity controls and displays.

use std::collections::HashMap;

use glam::{IVec3, Vec3, ivec3, vec3};
use mimique_heads::{MACAQUE_DISPLAYS, macaque_display};
use mimique_rig::ClosureKind::{LeftLids, Lips};

use crate::shapes::assert_moves;
use crate::support::{MACAQUE, MM, assert_none, display_at, longest, macaque_expressions};

#[test]
fn each_unit_and_trait_moves_the_right_place_the_right_way() {
    let (x, y, z) = (Vec3::X, Vec3::Y, Vec3::Z);
    let (brow, corner) = (vec3(10.0, 26.0, 56.0), vec3(20.5, -36.0, 55.5));
    let (upper, lower) = (vec3(5.0, -33.0, 79.0), vec3(5.0, -37.0, 77.0));
    let (chin, ear) = (vec3(0.0, -50.0, 67.0), vec3(60.0, 30.0, -20.0));
    assert_moves(
        &MACAQUE,
        [
            ("AU1and2", brow, 3.0 * y),
            ("AU41", brow, -1.5 * y),
            ("AU6", vec3(25.0, -4.0, 45.0), 2.0 * y),
            ("AU8", upper.with_y(-30.0), -y),
            ("AU9", vec3(0.0, -10.0, 72.0), 2.0 * y),
            ("AU10", upper, 5.0 * y),
            ("AU12", corner, -7.0 * z),
            ("AU16", lower, -4.0 * y),
            ("AU17", chin, y),
            ("AU18i", corner, 5.0 * z),
            ("AU18ii", upper, 3.0 * z),
            ("AU25", lower, -y),
            ("AU26", chin, -10.0 * y),
            ("AU27", chin, -25.0 * y),
            ("EAU1", ear, 5.0 * z),
            ("EAU2", ear, 3.0 * y),
            ("EAU3", ear, -5.0 * x),
            ("identityMuzzle", upper, 3.0 * z),
            ("identityWidth", ear, 3.0 * x),
            ("identityBrow", brow, 2.0 * z),
            ("identityEars", ear, 2.0 * y),
            ("identityEyeSpacing", vec3(16.0, 14.0, 50.0), x),
        ],
    );
    let tip = |settings| {
        let points = MACAQUE.pose(settings);
        MACAQUE.vertices("teeth_upper").into_iter().map(|v| points[v].y).fold(0.0, f32::min)
    };
    assert!(tip("identityCanines") < tip("") - 2.0 * MM);
}

#[test]
fn fits_solve_only_the_arkit_controls() {
    let controls = MACAQUE.rig.graph.nodes().iter().filter_map(|node| node.control.as_ref());
    let solved: Vec<bool> = controls.map(|control| control.solved).collect();
    assert_eq!(solved, [vec![true; 52], vec![false; 17 + 6]].concat());
}

#[test]
fn lids_and_lips_shut_on_every_identity() {
    for name in macaque_expressions().iter().filter(|name| name.starts_with("identity")) {
        let points = MACAQUE.pose(&format!("{name},eyeBlink"));
        for kind in [LeftLids, Lips] {
            assert!(longest(MACAQUE.gaps(kind, &points)) < 0.15 * MM, "{name}");
        }
    }
}

#[test]
fn displays_start_and_end_at_rest_and_stay_in_range() {
    for name in MACAQUE_DISPLAYS {
        let clip = macaque_display(name).unwrap();
        clip.validate().unwrap();
        for time in [0.0, clip.duration()] {
            assert_eq!(MACAQUE.pose(&display_at(name, time)), MACAQUE.rig.mesh.points, "{name}");
        }
        let mut keys = clip.curves.iter().flat_map(|curve| &curve.keys);
        assert!(keys.all(|key| (0.0..=1.0).contains(&key.value)), "{name}");
    }
    assert!(macaque_display("smile").is_none());
}

fn opening(display: &str, time: f64) -> f32 {
    longest(MACAQUE.gaps(Lips, &MACAQUE.pose(&display_at(display, time)))) / MM
}

#[test]
fn the_lips_smack_five_times_a_second() {
    let gaps: Vec<f32> =
        (0..=100).map(|at| opening("lip-smack", 0.5 + f64::from(at) / 100.0)).collect();
    let openings = gaps.windows(2).filter(|pair| pair[0] < 3.0 && pair[1] >= 3.0).count();
    assert_eq!(openings, 5);
    assert!(gaps.iter().any(|&gap| gap < 0.5), "{gaps:?}");
}

#[test]
fn the_grin_and_the_yawn_bare_the_upper_teeth_and_the_coo_hides_them() {
    let showing = |display, time| {
        let points = MACAQUE.pose(&display_at(display, time));
        let skin = MACAQUE.triangles(&["face", "coat", "mouth_lining"]);
        let skin = mimique_mesh::SurfaceIndex::new(&points, &skin).unwrap();
        let teeth = MACAQUE.vertices("teeth_upper");
        let seen = teeth.iter().filter(|&&vertex| skin.cast(points[vertex], Vec3::Z).is_none());
        seen.count() as f32 / teeth.len() as f32
    };
    let shares = [showing("fear-grin", 1.0), showing("yawn", 2.2), showing("coo", 0.5)];
    assert!(shares[0] > 0.3 && shares[1] > 0.3 && shares[2] < 0.1, "{shares:?}");
    let gaps = [opening("coo", 0.5), opening("threat", 0.8), opening("yawn", 2.2)];
    assert!(gaps[0] > 4.0 && gaps[1] > 1.5 * gaps[0] && gaps[2] > 2.0 * gaps[1], "{gaps:?}");
}

/// A vertex of a triangle that another's edge passes through, by over 0.1 mm at both ends.
///
/// Shut lips and lids press together by less.
fn crossing(points: &[Vec3], triangles: &[[u32; 3]]) -> Option<u32> {
    let corners = |triangle: [u32; 3]| triangle.map(|vertex| points[vertex as usize] / MM);
    let mut cells: HashMap<IVec3, Vec<[u32; 3]>> = HashMap::new();
    for &triangle in triangles {
        let [a, b, c] = corners(triangle).map(|point| (point / 2.0).floor().as_ivec3());
        let (low, high) = (a.min(b).min(c), a.max(b).max(c));
        for (x, y) in (low.x..=high.x).flat_map(|x| (low.y..=high.y).map(move |y| (x, y))) {
            (low.z..=high.z).for_each(|z| cells.entry(ivec3(x, y, z)).or_default().push(triangle));
        }
    }
    let pierced = |triangle: [u32; 3], others: &[[u32; 3]]| {
        let [a, b, c] = corners(triangle);
        let normal = (b - a).cross(c - a).normalize();
        let through = |(from, to): (Vec3, Vec3)| {
            let (over, under) = ((from - a).dot(normal), (a - to).dot(normal));
            let inside = |(p, q): (Vec3, Vec3)| {
                (q - p).cross(from.lerp(to, over / (over + under)) - p).dot(normal) > 0.0
            };
            over > 0.1 && under > 0.1 && [(a, b), (b, c), (c, a)].into_iter().all(inside)
        };
        let mut others = others.iter().map(|&other| corners(other));
        others.any(|[p, q, r]| through((p, q)) || through((q, r)) || through((r, p)))
    };
    let found = |near: &Vec<[u32; 3]>| near.iter().find(|&&t| pierced(t, near)).map(|t| t[0]);
    cells.values().filter_map(found).min()
}

#[test]
fn the_outer_skin_never_passes_through_itself() {
    let rest = &MACAQUE.rig.mesh.points;
    // These poses are symmetric, so one half will do.
    let mut skin = MACAQUE.triangles(&["face", "coat", "ear_left"]);
    skin.retain(|triangle| {
        rest[triangle[0] as usize].x > -MM && rest[triangle[0] as usize].z > -0.04
    });
    assert_none(macaque_expressions().into_iter().chain([String::new()]).filter_map(
        |expression| {
            let vertex = crossing(&MACAQUE.pose(&expression), &skin)?;
            Some(format!("{expression}: at {:.1}", rest[vertex as usize] / MM))
        },
    ));
    assert!(crossing(&MACAQUE.pose("mouthClose"), &skin).is_some());
}

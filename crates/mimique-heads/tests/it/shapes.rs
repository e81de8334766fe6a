//! What holds for all the controls.

use std::collections::HashMap;

use glam::{Vec3, vec3};
use mimique_mesh::fit_pose;
use mimique_rig::vocabulary::ARKIT;

use crate::support::{Head, MACAQUE, MM, assert_none, longest, on_each_head};

on_each_head!(
    the_first_controls_are_the_arkit_52,
    each_control_mirrors_its_partner_or_itself,
    no_control_is_nearly_a_mixture_of_the_others,
    no_expression_turns_a_face_over,
    teeth_and_gums_stay_rigid,
);

const MIRROR: Vec3 = vec3(-1.0, 1.0, 1.0);

fn offsets(head: &Head, settings: &str) -> Vec<Vec3> {
    head.pose(settings)
        .iter()
        .zip(&head.rig.mesh.points)
        .map(|(posed, rest)| *posed - *rest)
        .collect()
}

fn the_first_controls_are_the_arkit_52(head: &Head) {
    let mut names: Vec<_> =
        head.rig.graph.controls().map(|control| control.name.as_str()).collect();
    assert_eq!(names.drain(52..).count(), if head.name == "macaque" { 17 + 6 } else { 0 });
    let mut expected = ARKIT;
    names.sort_unstable();
    expected.sort_unstable();
    assert_eq!(names, expected);
}

fn each_control_mirrors_its_partner_or_itself(head: &Head) {
    let key = |point: Vec3| (point + Vec3::ZERO).to_array().map(f32::to_bits);
    let at: HashMap<_, _> = head.rig.mesh.points.iter().map(|&point| key(point)).zip(0..).collect();
    let twins: Vec<usize> =
        head.rig.mesh.points.iter().map(|&point| at[&key(point * MIRROR)]).collect();
    for name in ARKIT.iter().filter(|name| !name.ends_with("Right")) {
        let (own, partner) = (offsets(head, name), offsets(head, &name.replace("Left", "Right")));
        let errors = twins.iter().zip(&own).map(|(&twin, &own)| partner[twin] * MIRROR - own);
        assert!(longest(errors) < 0.003 * MM, "{name}");
    }
}

#[test]
fn each_of_the_macaques_controls_moves_the_right_place_the_right_way() {
    let head = &*MACAQUE;
    let (x, y, z) = (Vec3::X, Vec3::Y, Vec3::Z);
    let (brow, corner) = (vec3(17.0, 26.0, 55.0), vec3(20.5, -36.0, 55.5));
    let (upper, lower) = (vec3(5.0, -33.0, 79.0), vec3(5.0, -37.0, 77.0));
    let (chin, pupil) = (vec3(0.0, -50.0, 67.0), vec3(16.0, 14.0, 50.0));
    let expected = [
        ("browDownLeft", brow, -2.0 * y),
        ("browInnerUp", brow.with_x(3.0), 3.0 * y),
        ("browOuterUpLeft", brow.with_x(28.0), 3.0 * y),
        ("cheekPuff", vec3(32.0, -30.0, 42.0), 4.0 * x),
        ("cheekSquintLeft", vec3(25.0, -4.0, 45.0), 2.0 * y),
        ("eyeBlinkLeft", vec3(16.0, 18.8, 50.0), -6.0 * y),
        ("eyeLookDownLeft", pupil, -3.0 * y),
        ("eyeLookInLeft", pupil, -3.0 * x),
        ("eyeLookOutLeft", pupil, 3.0 * x),
        ("eyeLookUpLeft", pupil, 3.0 * y),
        ("eyeSquintLeft", vec3(16.0, 8.5, 50.0), 2.0 * y),
        ("eyeWideLeft", vec3(16.0, 18.8, 50.0), y),
        ("jawForward", chin, 3.0 * z),
        ("jawLeft", chin, 3.0 * x),
        ("jawOpen", chin, -15.0 * y),
        ("mouthClose", lower, 8.0 * y),
        ("mouthDimpleLeft", corner, -3.0 * z),
        ("mouthFrownLeft", corner, -4.0 * y),
        ("mouthFunnel", lower, 3.0 * (z - y).normalize()),
        ("mouthLeft", upper, 5.0 * x),
        ("mouthLowerDownLeft", lower, -4.0 * y),
        ("mouthPressLeft", lower.with_y(-40.0), y),
        ("mouthPucker", upper, 6.0 * z),
        ("mouthRollLower", lower, -2.0 * z),
        ("mouthRollUpper", upper, -2.0 * z),
        ("mouthShrugLower", lower, 2.0 * y),
        ("mouthShrugUpper", upper, 1.5 * y),
        ("mouthSmileLeft", corner, 5.0 * y),
        ("mouthStretchLeft", corner, 5.0 * (x - y - z).normalize()),
        ("mouthUpperUpLeft", upper, 4.0 * y),
        ("noseSneerLeft", vec3(9.0, -15.0, 74.0), 2.0 * y),
        ("tongueOut", vec3(0.0, -37.4, 66.5), 20.0 * z),
    ];
    assert_moves(head, expected);
}

#[test]
fn each_of_the_humans_controls_moves_the_right_place_the_right_way() {
    let Some(head) = crate::support::human() else { return };
    let (x, y, z) = (Vec3::X, Vec3::Y, Vec3::Z);
    let (corner, chin) = (vec3(27.0, -39.0, 91.0), vec3(0.0, -74.0, 98.0));
    let (upper, lower) = (vec3(6.0, -33.0, 109.0), vec3(6.0, -45.0, 105.0));
    let (upper_lid, pupil) = (vec3(31.0, 34.0, 91.5), vec3(30.8, 28.4, 89.3));
    let expected = [
        ("browDownLeft", vec3(17.0, 46.0, 98.0), -4.0 * y),
        ("browInnerUp", vec3(12.0, 46.0, 99.0), 4.0 * y),
        ("browOuterUpLeft", vec3(46.0, 46.0, 85.0), 4.0 * y),
        ("cheekPuff", vec3(48.0, -32.0, 72.0), 8.0 * (x + z).normalize()),
        ("cheekSquintLeft", vec3(46.0, 2.0, 82.0), 3.0 * y),
        ("eyeBlinkLeft", upper_lid, -6.0 * y),
        ("eyeLookDownLeft", pupil, -5.0 * y),
        ("eyeLookInLeft", pupil, -6.0 * x),
        ("eyeLookOutLeft", pupil, 6.0 * x),
        ("eyeLookUpLeft", pupil, 5.0 * y),
        ("eyeSquintLeft", vec3(31.0, 23.0, 90.5), 2.0 * y),
        ("eyeWideLeft", upper_lid, 2.0 * y),
        ("jawForward", chin, 6.0 * z),
        ("jawLeft", chin, 6.0 * x),
        ("jawOpen", chin, -20.0 * y),
        ("mouthClose", lower, 15.0 * y),
        ("mouthDimpleLeft", corner, -3.0 * z),
        ("mouthFrownLeft", corner, -4.0 * y),
        ("mouthFunnel", lower, 4.0 * (z - y).normalize()),
        ("mouthLeft", upper, 8.0 * x),
        ("mouthLowerDownLeft", lower, -3.0 * y),
        ("mouthPressLeft", lower, y),
        ("mouthPucker", upper, 6.0 * z),
        ("mouthRollLower", lower, 3.0 * (y - z).normalize()),
        ("mouthRollUpper", upper, -3.0 * z),
        ("mouthShrugLower", chin, 3.0 * y),
        ("mouthShrugUpper", upper, 3.0 * y),
        ("mouthSmileLeft", corner, 8.0 * y),
        ("mouthStretchLeft", corner, 5.0 * (x - y - z).normalize()),
        ("mouthUpperUpLeft", upper, 3.0 * y),
        ("noseSneerLeft", vec3(16.0, -14.0, 100.0), 4.0 * y),
        ("tongueOut", vec3(0.0, -41.0, 90.0), 25.0 * z),
    ];
    assert_moves(head, expected);
}

#[test]
fn the_humans_neck_and_skull_stay_still() {
    let Some(head) = crate::support::human() else { return };
    let rest = &head.rig.mesh.points;
    let lowest = rest.iter().map(|point| point.y).fold(0.0, f32::min);
    let is_far = |&&vertex: &&u32| {
        let point = rest[vertex as usize];
        point.y < lowest + 10.0 * MM || point.z < -30.0 * MM
    };
    assert_none(head.rig.shapes.iter().filter_map(|shape| {
        let vertex = *shape.vertices.iter().find(is_far)?;
        Some(format!("{} moves {}", shape.name, rest[vertex as usize] / MM))
    }));
}

/// Each entry has a control, a place in millimetres, and the least that it must move.
#[track_caller]
pub fn assert_moves<const N: usize>(head: &Head, expected: [(&str, Vec3, Vec3); N]) {
    assert_none(expected.into_iter().filter_map(|(name, place, least)| {
        let distance = |vertex: &usize| head.rig.mesh.points[*vertex].distance(place * MM);
        let nearest =
            (0..head.rig.mesh.points.len()).min_by(|a, b| distance(a).total_cmp(&distance(b)));
        let moved = offsets(head, name)[nearest.unwrap()] / MM;
        (moved.dot(least) < least.length_squared()).then(|| format!("{name} moves {moved}"))
    }));
}

/// The sine of the angle between each shape and the span of all the others is `1/√(G⁻¹)ᵢᵢ`,
/// where `G` is the Gram matrix of the unit shapes.
fn no_control_is_nearly_a_mixture_of_the_others(head: &Head) {
    let shapes = ARKIT.map(|name| offsets(head, name));
    let dot = |a: usize, b: usize| -> f64 {
        shapes[a].iter().zip(&shapes[b]).map(|(a, b)| f64::from(a.dot(*b))).sum()
    };
    let lengths: [f64; 52] = std::array::from_fn(|a| dot(a, a).sqrt());
    let mut matrix: [[f64; 52]; 52] =
        std::array::from_fn(|a| std::array::from_fn(|b| dot(a, b) / (lengths[a] * lengths[b])));
    for pivot in 0..52 {
        let scale = 1.0 / std::mem::replace(&mut matrix[pivot][pivot], 1.0);
        let pivot_row = matrix[pivot].map(|value| value * scale);
        for row in &mut matrix {
            let factor = std::mem::take(&mut row[pivot]);
            row.iter_mut().zip(pivot_row).for_each(|(value, above)| *value -= factor * above);
        }
        matrix[pivot] = pivot_row;
    }
    assert_none((0..52).filter_map(|index| {
        let sine = matrix[index][index].powf(-0.5);
        (sine.is_nan() || sine < head.distinctness).then(|| format!("{}: {sine:.3}", ARKIT[index]))
    }));
}

fn no_expression_turns_a_face_over(head: &Head) {
    let (skin, rest) = (head.triangles(head.skin), &head.rig.mesh.points);
    let area = |points: &[Vec3], triangle: &[u32; 3]| {
        let [a, b, c] = triangle.map(|vertex| points[vertex as usize] / MM);
        (b - a).cross(c - a) / 2.0
    };
    assert_none(head.expressions().into_iter().filter_map(|expression| {
        let points = head.pose(&expression);
        let turned = skin.iter().filter(|t| area(&points, t).dot(area(rest, t)) < 0.0);
        let sum: f32 = turned.clone().map(|t| area(&points, t).length()).sum();
        let place = rest[turned.clone().next()?[0] as usize] / MM;
        (sum > head.turned_area).then(|| format!("{expression}: {sum} mm² from {place:.1}"))
    }));
}

fn teeth_and_gums_stay_rigid(head: &Head) {
    // The macaque's upper canines are a piece of their own, which identity moves.
    assert_eq!(head.rig.anatomy.rigid_pieces.len(), if head.name == "macaque" { 3 } else { 2 });
    assert!(
        head.vertices("teeth_lower").iter().all(|&v| head.rig.anatomy.jaw.contains(&(v as u32)))
    );
    // Without in-betweens a jaw that is part open moves along a chord.
    let on_its_arc =
        |e: &String| head.has_in_betweens || !e.contains("jawOpen=") && !e.contains("tongueOut=");
    for expression in head.expressions().into_iter().filter(on_its_arc) {
        let points = head.pose(&expression);
        for piece in &head.rig.anatomy.rigid_pieces {
            let pair = |&v: &u32| {
                (head.rig.mesh.points[v as usize].as_dvec3(), points[v as usize].as_dvec3(), 1.0)
            };
            let motion = fit_pose(piece.iter().map(pair));
            let bend = longest(
                piece.iter().map(pair).map(|(from, to, _)| (motion.apply(from) - to).as_vec3()),
            );
            // Shapes add where turns would compose, which shears a jaw that opens and swings at once.
            let allowed = if expression.contains(",jawLeft") { 0.25 } else { 0.1 };
            // The widest gape leaves its arc a little between its in-between and its ends.
            let allowed = if expression.contains("AU27=") { 0.3 } else { allowed };
            assert!(bend < allowed * MM, "{expression}: {bend}");
        }
    }
}

//! Lids and eyeballs.

use glam::Vec3;
use mimique_mesh::SurfaceIndex;
use mimique_rig::{ClosureKind, Eyeball};

use crate::support::{Head, MACAQUE, MM, assert_none, longest, on_each_head};

on_each_head!(
    a_blink_shuts_its_own_lids_whatever_else_the_eye_does,
    shut_lids_hide_the_eyeball,
    gaze_turns_the_eyeball_by_its_documented_angles_and_the_lids_follow,
);

fn eye(head: &Head) -> &Eyeball {
    head.rig.anatomy.left_eye.as_ref().unwrap()
}

const WITH_A_BLINK: [&str; 9] = [
    "",
    "eyeSquint",
    "eyeWide",
    "eyeLookDown",
    "eyeLookUp",
    "eyeLookIn,eyeLookDown",
    "eyeLookOut,eyeLookUp",
    "eyeLookDown=0.6,eyeSquint=0.5",
    "cheekSquint,browDown,noseSneer,mouthSmile",
];

fn blinks() -> impl Iterator<Item = String> {
    (0..=8).flat_map(|step| {
        WITH_A_BLINK.map(|other| format!("eyeBlink={},{other}", f64::from(step) / 8.0))
    })
}

fn a_blink_shuts_its_own_lids_whatever_else_the_eye_does(head: &Head) {
    for other in WITH_A_BLINK {
        let points = head.pose(&format!("eyeBlinkLeft,{other}"));
        let gap = longest(head.gaps(ClosureKind::LeftLids, &points));
        assert!(gap < 0.15 * MM, "{other}: {gap}");
        assert!(head.gaps(ClosureKind::RightLids, &points).iter().all(|gap| gap.y > MM), "{other}");
    }
}

fn shut_lids_hide_the_eyeball(head: &Head) {
    let showing = |settings: &str| {
        let skin = SurfaceIndex::new(&head.pose(settings), &head.triangles(head.skin)).unwrap();
        let points = eye(head).vertices.iter().map(|&vertex| head.rig.mesh.points[vertex as usize]);
        // Off the vertices' own lines, where a ray could slip between two triangles.
        points.filter(|point| skin.cast(*point + 0.05 * MM, Vec3::Z).is_none()).count()
    };
    assert!(showing("") > 100);
    assert_eq!(showing("eyeBlinkLeft"), 0);
}

#[test]
fn no_skin_enters_the_macaques_eyeball_and_it_stays_round() {
    let head = &*MACAQUE;
    let mut skin = head.triangles(head.skin);
    skin.retain(|t| {
        head.rig.mesh.points[t[0] as usize].distance(eye(head).center) < 2.0 * eye(head).radius
    });
    // A change of identity moves the eyeball's centre.
    let expressions = head.expressions().into_iter().filter(|e| !e.starts_with("identity"));
    assert_none(blinks().chain(expressions).filter_map(|expression| {
        let points = head.pose(&expression);
        let nearest = SurfaceIndex::new(&points, &skin).unwrap().closest(eye(head).center);
        let clearance = nearest.position(&points).distance(eye(head).center) - eye(head).radius;
        let heights = eye(head)
            .vertices
            .iter()
            .map(|&v| points[v as usize].distance(eye(head).center) - eye(head).radius);
        let (low, high) =
            heights.fold((0.0f32, 0.0f32), |(low, high), h| (low.min(h), high.max(h)));
        (clearance <= high || low < -0.3 * MM)
            .then(|| format!("{expression}: {clearance} over {low} to {high}"))
    }));
}

#[test]
fn no_skin_enters_the_humans_eyeball_and_the_cornea_stays_under_the_lids() {
    let Some(head) = crate::support::human() else { return };
    let (eye, rest) = (eye(head), &head.rig.mesh.points);
    let mut skin = head.triangles(&["face", "eye_socket_left"]);
    skin.retain(|t| rest[t[0] as usize].distance(eye.center) < 2.0 * eye.radius);
    assert_none(blinks().chain(head.expressions()).filter_map(|expression| {
        let points = head.pose(&expression);
        let index = SurfaceIndex::new(&points, &skin).unwrap();
        let clearance =
            index.closest(eye.center).position(&points).distance(eye.center) - eye.radius;
        // A point that has come through a lid has skin behind it, and none in front.
        let shows = |point: &Vec3| {
            let behind = index.cast(*point, eye.center - *point).is_some_and(|hit| hit.1 < 0.5);
            point.z > eye.center.z && behind && index.cast(*point, Vec3::Z).is_none()
        };
        let through = eye.vertices.iter().map(|&v| points[v as usize]).filter(shows).count();
        (clearance < 0.0 || through > 0)
            .then(|| format!("{expression}: {clearance}, {through} show"))
    }));
}

fn gaze_turns_the_eyeball_by_its_documented_angles_and_the_lids_follow(head: &Head) {
    let [up, down, aside] =
        if head.name == "human" { [22.0, 25.0, 30.0] } else { [20.0, 22.0, 25.0] };
    let ahead = |v: &&u32| head.rig.mesh.points[**v as usize].z;
    let pupil = *eye(head).vertices.iter().max_by(|a, b| ahead(a).total_cmp(&ahead(b))).unwrap();
    let lid = head.rig.anatomy.closures[1].stations[4].upper[1];
    for (name, toward, degrees) in [
        ("eyeLookUpLeft", Vec3::Y, up),
        ("eyeLookDownLeft", -Vec3::Y, down),
        ("eyeLookInLeft", -Vec3::X, aside),
        ("eyeLookOutLeft", Vec3::X, aside),
    ] {
        let points = head.pose(name);
        let sight = (points[pupil as usize] - eye(head).center).normalize();
        assert!((sight.dot(toward).asin().to_degrees() - degrees).abs() < 0.01, "{name}");
        assert!(
            (lid.position(&points) - lid.position(&head.rig.mesh.points)).dot(toward) > 0.3 * MM
        );
    }
}

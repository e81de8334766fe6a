//! Placing markers without a map: synthetic sets with known answers, and real takes.

use glam::{Quat, Vec3};
use mimique_core::{Result, WarningKind, Warnings};
use mimique_fit::placement::{Placement, place_markers};
use mimique_formats::takes;
use mimique_rig::{Anatomy, ClosureKind, Frame, Rig};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use crate::heads::{self, Ict, MACAQUE, posed};

/// The ICT vertices from the forehead to the chin, short of the ears.
const FACE: usize = 6706;

fn numbers(count: usize) -> Vec<String> {
    (0..count).map(|marker| marker.to_string()).collect()
}

/// `points` in a random place and orientation.
fn scattered(points: impl IntoIterator<Item = Vec3>, random: &mut Pcg64) -> Vec<Option<Vec3>> {
    let mut vector = || Vec3::from_array(std::array::from_fn(|_| random.random_range(-2.0..2.0)));
    let (rotation, shift) = (Quat::from_scaled_axis(vector()), vector());
    points.into_iter().map(|point| Some(rotation * point + shift)).collect()
}

/// `count` of `candidates`, spread out as a person would stick them on.
fn spread(points: &[Vec3], candidates: &[usize], count: usize, random: &mut Pcg64) -> Vec<usize> {
    let mut chosen: Vec<usize> = Vec::new();
    for _ in 0..count {
        let room =
            |&v: &usize| chosen.iter().map(|&c| points[c].distance(points[v])).fold(1.0, f32::min);
        let tries = (0..20).map(|_| candidates[random.random_range(0..candidates.len())]);
        chosen.push(tries.max_by(|a, b| room(a).total_cmp(&room(b))).unwrap());
    }
    chosen
}

fn place(ict: &Ict, markers: &[Option<Vec3>], warnings: &mut Warnings) -> Result<Placement> {
    place_markers(&ict.rig, &ict.anatomy, &numbers(markers.len()), markers, warnings)
}

/// The mean distance in millimetres of the placed markers from their true vertices.
fn mean_error(rig: &Rig, placement: &Placement, vertices: &[usize]) -> f32 {
    let points = &rig.mesh.points;
    let pairs = placement.points.iter().zip(vertices);
    let errors: Vec<f32> = pairs
        .filter_map(|(p, &v)| Some(p.as_ref()?.position(points).distance(points[v])))
        .collect();
    assert!(errors.len() * 100 >= vertices.len() * 98, "only {} are placed", errors.len());
    1000.0 * errors.iter().sum::<f32>() / errors.len() as f32
}

#[test]
fn markers_from_other_faces_land_on_their_own_vertices() {
    let Some(ict) = heads::ict() else { return };
    let random = &mut Pcg64::seed_from_u64(1);
    for (count, limit) in [(20, 4.0), (40, 3.0), (100, 2.0), (350, 2.0)] {
        let mut errors = Vec::new();
        for face in &ict.identities {
            let vertices = spread(face, &Vec::from_iter(0..FACE), count, random);
            let markers = scattered(vertices.iter().map(|&vertex| face[vertex]), random);
            let placement = place(ict, &markers, &mut Warnings::new()).unwrap();
            errors.push(mean_error(&ict.rig, &placement, &vertices));
            for (marker, &vertex) in markers.iter().zip(&vertices) {
                let aligned = placement.rig_from_take.apply(marker.unwrap().as_dvec3()).as_vec3();
                assert!(aligned.distance(ict.rig.mesh.points[vertex]) < 0.025);
            }
        }
        println!("{count} markers: {errors:.1?} mm");
        assert!(errors.iter().all(|&error| error < limit), "{count} markers: {errors:?}");
    }
}

#[test]
fn landmarks_on_touching_lips_and_lids_keep_their_sides() {
    let Some(ict) = heads::ict() else { return };
    let random = &mut Pcg64::seed_from_u64(2);
    let rest = &ict.rig.mesh.points;
    let (open, blink) = (posed(&ict.rig, "jawOpen"), posed(&ict.rig, "eyeBlink_L"));
    for face in &ict.identities {
        let markers = scattered(ict.landmarks.iter().map(|&vertex| face[vertex]), random);
        let placement = place(ict, &markers, &mut Warnings::new()).unwrap();
        for (pose, landmarks) in
            [(&open, &[51, 57, 61, 62, 63, 65, 66, 67][..]), (&blink, &[43, 44, 46, 47])]
        {
            for &landmark in landmarks {
                let (point, vertex) =
                    (placement.points[landmark].unwrap(), ict.landmarks[landmark]);
                let error = (point.position(pose) - point.position(rest))
                    .distance(pose[vertex] - rest[vertex]);
                assert!(error < 0.003, "landmark {landmark} moves {error} wrongly");
            }
        }
    }
}

#[test]
fn strays_and_gaps_are_left_out_by_name() {
    let Some(ict) = heads::ict() else { return };
    let (random, face) = (&mut Pcg64::seed_from_u64(3), &ict.identities[1]);
    let vertices = spread(face, &Vec::from_iter(0..FACE), 50, random);
    let on_stalks = [[0.06, 0.16, 0.11], [-0.06, 0.16, 0.11], [0.13, 0.1, 0.0], [0.0, -0.5, 0.1]];
    let mut markers =
        scattered(vertices.iter().map(|&v| face[v]).chain(on_stalks.map(Vec3::from)), random);
    markers.extend([None, Some(Vec3::NAN)]);
    let mut warnings = Warnings::new();
    let placement = place(ict, &markers, &mut warnings).unwrap();
    let error = mean_error(&ict.rig, &placement, &vertices);
    assert!(error < 3.0, "{error}");
    assert_eq!(placement.points[50..], [None; 6]);
    assert_eq!(
        warnings.iter().map(|w| w.kind).collect::<Vec<_>>(),
        [WarningKind::Dropped, WarningKind::Missing]
    );
    assert!(
        warnings[0].message.contains(": 50, 51, 52, 53;")
            && warnings[1].message.contains(": 54, 55;")
    );
}

#[test]
fn what_is_no_face_asks_for_a_map() {
    let random = &mut Pcg64::seed_from_u64(4);
    let mut cloud = |count: usize, size: Vec3| -> Vec<_> {
        (0..count)
            .map(|_| Some(size * Vec3::from_array(std::array::from_fn(|_| random.random()))))
            .collect()
    };
    let cases = [
        (&*MACAQUE, cloud(9, Vec3::ONE)),
        (&*MACAQUE, cloud(30, Vec3::ZERO)),
        (&*MACAQUE, cloud(30, Vec3::X)),
        (&*MACAQUE, cloud(30, Vec3::splat(3e38))),
        (&*MACAQUE, cloud(80, Vec3::splat(0.15))),
        (&Rig::default(), cloud(30, Vec3::ONE)),
    ];
    for (index, (rig, markers)) in cases.into_iter().enumerate() {
        let result = place_markers(
            rig,
            &rig.anatomy,
            &numbers(markers.len()),
            &markers,
            &mut Warnings::new(),
        );
        assert!(result.is_err_and(|error| error.advice().contains("marker map")), "case {index}");
    }
}

#[test]
fn a_rigs_own_markers_return_to_it_whatever_its_shape_and_size() {
    let (rig, random) = (&*MACAQUE, &mut Pcg64::seed_from_u64(5));
    let points = &rig.mesh.points;
    let index = mimique_mesh::SurfaceIndex::new(points, &rig.mesh.polygons.triangles()).unwrap();
    let face = rig.anatomy.closure(ClosureKind::Lips).unwrap().bounds(points).unwrap();
    let in_view = |&v: &usize| {
        points[v].x.abs() < face.size().x
            // The neck and shoulders show beside the jaw, and are no part of the face.
            && points[v].z > face.min.z - face.size().x
            && (-0.5..1.8).contains(&((points[v].y - face.min.y) / face.size().x))
            && index.cast(points[v] + Vec3::Z * 1e-4, Vec3::Z).is_none()
            && [&rig.anatomy.left_eye, &rig.anatomy.right_eye]
                .into_iter()
                .flatten()
                .all(|eye| !eye.vertices.contains(&(v as u32)))
    };
    let vertices = spread(points, &Vec::from_iter((0..points.len()).filter(in_view)), 60, random);
    let markers = scattered(vertices.iter().map(|&vertex| points[vertex]), random);
    let placement =
        place_markers(rig, &rig.anatomy, &numbers(60), &markers, &mut Warnings::new()).unwrap();
    assert!(mean_error(rig, &placement, &vertices) < 1.0);
    assert!((placement.rig_from_take.scale - 1.0).abs() < 0.02);
}

/// Checks the real takes' markers against what their names say, which `hidden` keeps from the search.
fn check_real_take(rig: &Rig, anatomy: &Anatomy, file: &str, hidden: bool) {
    let Some(path) = mimique_testkit::data(file) else { return };
    let take = takes::open(&path, &Default::default(), None, &mut Warnings::new()).unwrap().take;
    let mut frame = Frame::default();
    take.read(0, &mut frame).unwrap();
    let names: Vec<String> = (0..41).map(|marker| take.info().marker_name(marker)).collect();
    let markers = scattered(frame.points.iter().copied(), &mut Pcg64::seed_from_u64(6));
    let (given, mut warnings) = (if hidden { numbers(41) } else { names.clone() }, Warnings::new());
    let placement = place_markers(rig, anatomy, &given, &markers, &mut warnings).unwrap();
    assert_eq!(warnings.len(), 0, "{warnings:?}");

    let points = &rig.mesh.points;
    let bounds = |kind| anatomy.closure(kind).unwrap().bounds(points).unwrap();
    let (lips, eye) = (bounds(ClosureKind::Lips).center(), bounds(ClosureKind::LeftLids));
    // Heights run from 0 at the line of the lips to 1 at the middle of the eyes.
    let heights = [
        ("Mouth_Up", 0.03..0.3),
        ("Mouth_Down", -0.4..-0.03),
        ("Chin", -0.8..-0.05),
        ("NoseHead", 0.3..0.7),
        ("eye_Down", 0.6..0.95),
        ("eye_Up", 1.03..1.2),
        ("yebrow", 1.1..1.5),
        ("ForeHead", 1.4..2.1),
    ];
    for (name, point) in names.iter().zip(&placement.points) {
        let place = point.unwrap().position(points);
        let height = (place.y - lips.y) / (eye.center().y - lips.y);
        let wrong =
            heights.iter().find(|(part, range)| name.contains(part) && !range.contains(&height));
        assert!(wrong.is_none(), "{file}, hidden {hidden}: {name} is at {height}");
        assert!(
            !name.starts_with(['L', 'R']) || name.starts_with('L') == (place.x > 0.0),
            "{name}"
        );
        assert!(!name.contains("Leye_Up") || (eye.min.x..eye.max.x).contains(&place.x), "{name}");
    }
}

#[test]
fn real_markers_land_on_the_right_parts_of_people_and_of_a_macaque() {
    let (Some(ict), Some(avatar)) = (heads::ict(), heads::avatar()) else { return };
    for rig in [&ict.rig, &avatar, &MACAQUE] {
        let anatomy = rig.find_anatomy();
        for (file, hidden) in [("markers/JawMoCap.trc", true), ("markers/EyebrowsMoCap.c3d", false)]
        {
            check_real_take(rig, &anatomy, file, hidden);
        }
    }
}

#[test]
fn markers_are_placed_on_a_face_whose_lips_and_lids_are_unknown() {
    let Some(ict) = heads::ict() else { return };
    let (random, face) = (&mut Pcg64::seed_from_u64(7), &ict.identities[2]);
    let vertices = spread(face, &Vec::from_iter(0..FACE), 60, random);
    let markers = scattered(vertices.iter().map(|&vertex| face[vertex]), random);
    let placement =
        place_markers(&ict.rig, &Anatomy::default(), &numbers(60), &markers, &mut Warnings::new());
    let error = mean_error(&ict.rig, &placement.unwrap(), &vertices);
    assert!(error < 4.0, "{error}");
}

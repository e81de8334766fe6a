//! What is recovered from sound clouds.

use glam::{DVec3, Vec3};
use mimique_fit::{FitOptions, Role};
use mimique_mesh::{ramp, vertex_normals};
use mimique_rig::{ClosureKind, Drive, Joint, Rig, Shape};
use mimique_track::TrackOptions;

use crate::camera::bumps;
use crate::scene::{MACAQUE, MUZZLE, apart, control, filmed, gap, posed, track};

#[test]
fn fast_speech_and_a_blink_are_followed_from_below_with_the_camera_on_its_side() {
    let jaw = [0.5, 0.3, 0.0, 0.0, 0.6, 0.9, 0.4, 0.0];
    let blink = [0.0, 0.0, 0.5, 1.0, 1.0, 0.3, 0.0, 0.0];
    let mesh = |frame: usize| {
        let smile = ("mouthSmileLeft", frame as f64 / 10.0);
        posed(&MACAQUE, &[("jawOpen", jaw[frame]), ("eyeBlinkLeft", blink[frame]), smile])
    };
    let (truth, frames) = filmed(&(0..8).map(mesh).collect::<Vec<_>>(), 20.0, 90.0);
    let mut options = FitOptions::default();
    options.exclude = vec!["cheekPuff".into()];
    let outcome = track(&MACAQUE, frames, &options, &TrackOptions::default()).unwrap();
    for (frame, truth) in truth.iter().enumerate() {
        let fitted = outcome.fitted(frame);
        let error = apart(&fitted, truth, &MUZZLE.1);
        assert!(error < 0.4, "frame {frame} is {error} mm off");
        for (kind, limit) in [(ClosureKind::Lips, 0.5), (ClosureKind::LeftLids, 1.0)] {
            let miss = gap(kind, &fitted) - gap(kind, truth);
            assert!(miss.abs() < limit, "in frame {frame}, {kind:?} are {miss} mm off");
        }
    }
    assert!([3, 4].iter().all(|&frame| gap(ClosureKind::LeftLids, &outcome.fitted(frame)) < 0.4));
    assert!(outcome.value("eyeBlinkLeft", 3) > 0.9 && outcome.value("eyeBlinkRight", 3) < 0.1);
    assert_eq!(outcome.fit.roles[control(&MACAQUE, "cheekPuff")], Role::Excluded);
    assert!(outcome.warnings.is_empty() && outcome.fit.clip.gaps.is_empty());
}

/// The macaque's mesh with only these shapes.
fn with_shapes(shapes: Vec<Shape>) -> Rig {
    let mut rig = Rig::new(MACAQUE.mesh.clone(), shapes).unwrap();
    rig.anatomy = MACAQUE.anatomy.clone();
    rig
}

fn shape_of(name: &str) -> Shape {
    let points = posed(&MACAQUE, &[(name, 1.0)]);
    Shape::from_offsets(name, points.iter().zip(&MACAQUE.mesh.points).map(|(to, from)| to - from))
}

/// The skin's normals, and a weight that falls from 1 to 0 over `radius` round a place on the cheek.
fn patch(radius: f32) -> (Vec<Vec3>, Vec<f32>) {
    let points = &MACAQUE.mesh.points;
    let normals = vertex_normals(points, &MACAQUE.mesh.polygons.triangles(), None);
    let aim = MUZZLE.0 + Vec3::new(0.035, 0.02, -0.03);
    let outer = MUZZLE.1.iter().filter(|&&vertex| normals[vertex].z > 0.3).map(|&v| points[v]);
    let center = outer.min_by(|a, b| a.distance(aim).total_cmp(&b.distance(aim))).unwrap();
    (normals, points.iter().map(|point| ramp(radius, 0.0, point.distance(center))).collect())
}

#[test]
fn brightness_finds_skin_that_slides_along_itself() {
    let (normals, weights) = patch(0.03);
    let slide = normals.iter().zip(&weights).map(|(n, w)| Vec3::Y.reject_from(*n) * 0.002 * w);
    let rig = with_shapes(vec![shape_of("jawOpen"), Shape::from_offsets("slide", slide)]);
    let wanted = [0.0, 0.0, 0.0, 0.3, 0.7, 1.0];
    // Only the markings move: the surface stays where it was.
    let (truth, mut frames) = filmed(&vec![posed(&rig, &[]); 6], 10.0, 0.0);
    let mut camera = crate::camera::Camera::new(&rig, 450);
    for (frame, value) in wanted.into_iter().enumerate() {
        camera.rest = posed(&rig, &[("slide", value)])
            .iter()
            .zip(&rig.mesh.points)
            .map(|(to, from)| 2.0 * from - to)
            .collect();
        frames[frame] = camera.shoot(&truth[frame], frame);
    }
    let found = [true, false].map(|brightness| {
        let mut tracking = TrackOptions::default();
        tracking.brightness = brightness;
        track(&rig, frames.clone(), &FitOptions::default(), &tracking).unwrap().value("slide", 5)
    });
    assert!(found[0] > 0.6 && found[1] < 0.2, "{found:?}");
}

#[test]
fn the_mesh_has_a_bulge_that_the_rig_lacks() {
    let (normals, weights) = patch(0.014);
    let rig = with_shapes(vec![shape_of("jawOpen")]);
    let mesh = |frame: usize| {
        let mut points = posed(&rig, &[("jawOpen", frame as f64 / 30.0)]);
        let height = 0.002 * (0.4 * frame as f32).sin().abs();
        (0..points.len()).for_each(|v| points[v] += normals[v] * weights[v] * height);
        points
    };
    let (truth, frames) = filmed(&(0..8).map(mesh).collect::<Vec<_>>(), 10.0, 0.0);
    let outcome = track(&rig, frames, &FitOptions::default(), &TrackOptions::default()).unwrap();
    let shows = |&vertex: &usize| weights[vertex] > 0.5 && normals[vertex].z > 0.2;
    let bulge: Vec<_> = MUZZLE.1.iter().copied().filter(shows).collect();
    let [rig, mesh] =
        [outcome.fitted(4), outcome.mesh(4)].map(|points| apart(&points, &truth[4], &bulge));
    assert!(rig > 1.0 && mesh < 0.35 * rig, "the rig is {rig} mm off, and the mesh {mesh}");
    assert!(apart(&outcome.mesh(0), &truth[0], &bulge) < 0.25);
    assert!((1..=2).contains(&outcome.tracked.components()));
}

#[test]
fn a_jaw_on_a_joint_is_followed() {
    let (open, points) = (shape_of("jawOpen"), &MACAQUE.mesh.points);
    let share = |vertex: usize| (open.offset(vertex).length() / 0.012).min(1.0);
    let mut rig = with_shapes(vec![Shape::from_offsets("jawOpen", []), shape_of("mouthSmileLeft")]);
    let mut jaw = Joint::new("jaw", None, (MUZZLE.0 + Vec3::new(0.0, 0.01, -0.07)).as_dvec3());
    jaw.drives.push(Drive::new(0, DVec3::X * 0.3, DVec3::ZERO));
    rig.skeleton.joints.push(jaw);
    (0..points.len()).for_each(|vertex| rig.skeleton.skin.push([(0, share(vertex))]));
    let wanted = [0.1, 0.3, 0.6, 0.8];
    let meshes = wanted.map(|value| posed(&rig, &[("jawOpen", value), ("mouthSmileLeft", 0.5)]));
    let outcome =
        track(&rig, filmed(&meshes, 10.0, 0.0).1, &FitOptions::default(), &TrackOptions::default())
            .unwrap();
    for (frame, wanted) in wanted.into_iter().enumerate() {
        let (jaw, smile) =
            (outcome.value("jawOpen", frame), outcome.value("mouthSmileLeft", frame));
        assert!((jaw - wanted).abs() < 0.02 && (smile - 0.5).abs() < 0.05, "{jaw} {smile}");
    }
}

#[test]
fn a_neutral_frame_keeps_another_face_out_of_the_controls() {
    let rest = &MACAQUE.mesh.points;
    let other = |jaw: f64| {
        let lumps = |point: Vec3| {
            Vec3::from([3.1, 7.7, 12.3].map(|seed| bumps(point * 35.0 + seed))) * 0.002
        };
        let points = posed(&MACAQUE, &[("jawOpen", jaw)]);
        points.iter().zip(rest).map(|(point, &rest)| point + lumps(rest)).collect()
    };
    let frames = filmed(&[0.3, 0.15, 0.0].map(other), 10.0, 0.0).1;
    let stray = [None, Some(2)].map(|neutral| {
        let mut options = FitOptions::default();
        options.markers.neutral_frame = neutral;
        let outcome = track(&MACAQUE, frames.clone(), &options, &TrackOptions::default()).unwrap();
        apart(
            &MACAQUE
                .pose(&outcome.fit.clip.curves.iter().map(|c| c.value_at(0.0)).collect::<Vec<_>>()),
            &posed(&MACAQUE, &[("jawOpen", 0.3)]),
            &MUZZLE.1,
        )
    });
    assert!(stray[1] < 0.4 && stray[1] < stray[0] / 2.0, "{stray:?}");
}

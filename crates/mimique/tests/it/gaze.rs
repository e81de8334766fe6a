//! `mimique gaze` and `fit --gaze-from images`, on clouds of the ICT head and ray-traced eyes.

#[path = "../../../mimique-gaze/tests/it/tracer.rs"]
mod tracer;

use std::fmt::Write;

use mimique::glam::{DVec2, DVec3, Vec3};
use mimique::jobs::Runner;
use serde_json::{Value, json};

use crate::desk::{Desk, farthest};

/// Yaw and upward pitch in degrees. The eyes are shut in frame `BLINK`.
const LOOKS: [(f64, f64); 6] =
    [(0.0, 0.0), (22.0, 3.0), (5.0, 18.0), (-7.5, 9.0), (-20.0, 0.0), (-4.0, -16.0)];
const BLINK: usize = 3;
/// The left camera's place in the head's space, in metres. The right one is 6 cm along X.
const CAMERA: DVec3 = DVec3::new(-0.03, 0.02, 0.35);

/// A folder with `ict.glb`, footage from frame 11 in `left/` and `right/`, and its `clouds/`.
fn shoot() -> Option<Desk> {
    mimique_testkit::ict()?;
    let desk = Desk::empty();
    desk.run("convert $ICT -o ict.glb");
    let rig = Runner::default().open_rig(desk.path("ict.glb")).unwrap();
    let (anatomy, points) = (rig.find_anatomy(), &rig.mesh.points);
    let centres = [anatomy.left_eye, anatomy.right_eye].map(|eye| eye.unwrap().center.as_dvec3());

    let (mut cloud, mut count) = (String::new(), 0);
    // The skin comes first among the rig's vertices.
    for triangle in rig.mesh.polygons.triangles().iter().filter(|corners| corners[0] < 9409) {
        let [a, b, c] = triangle.map(|vertex| points[vertex as usize] - CAMERA.as_vec3());
        if (b - a).cross(c - a).dot(a) < 0.0 {
            let Vec3 { x, y, z } = (a + b + c) * 1000.0 / 3.0;
            writeln!(cloud, "{x} {y} {z}").unwrap();
            count += 1;
        }
    }
    let axes = "property float x\nproperty float y\nproperty float z";
    let cloud =
        format!("ply\nformat ascii 1.0\nelement vertex {count}\n{axes}\nend_header\n{cloud}");

    let middles = [DVec2::new(70.0, 110.0), DVec2::new(270.0, 110.0)];
    for (frame, look) in LOOKS.into_iter().enumerate() {
        desk.write(&format!("clouds/frame_{:06}.ply", frame + 11), &cloud);
        let eyes = centres.map(|centre| tracer::Eye {
            open: f64::from(frame != BLINK),
            ..tracer::Eye::new(1e3 * centre + DVec3::new(0.6, -0.5, 1.5), look.into())
        });
        for (view, side) in ["left", "right"].into_iter().enumerate() {
            let origin = 1e3 * CAMERA + DVec3::X * 60.0 * view as f64;
            let level = |at: usize| {
                let pixel = DVec2::new((at % 340) as f64, (at / 340) as f64) - middles[view];
                let ray =
                    |by: DVec2| DVec3::new(pixel.x + by.x, -pixel.y - by.y, -850.0).normalize();
                (255.0 * tracer::pixel(&eyes, origin, at + (2 * frame + view) * 40_800, ray)) as u8
            };
            let image: Vec<_> =
                "P5 340 120 255\n".bytes().chain((0..340 * 120).map(level)).collect();
            desk.write(&format!("{side}/{}.pgm", frame + 11), image);
        }
    }
    let [left, right] = middles.map(|at| [[850.0, 0.0, at.x], [0.0, 850.0, at.y], [0.0, 0.0, 1.0]]);
    let calibration = json!({
        "units": "mm", "image_size": [340, 120], "distortion_model": "pinhole",
        "M1": left, "D1": [0, 0, 0, 0, 0], "M2": right, "D2": [0, 0, 0, 0, 0],
        "R": [[1, 0, 0], [0, 1, 0], [0, 0, 1]], "T": [-60, 0, 0],
    });
    let capture = json!({
        "version": 1, "frames": LOOKS.len(), "rate": [10, 1], "left": "../left",
        "right": "../right", "calibration": calibration,
    });
    desk.write("clouds/stereo.json", capture.to_string());
    Some(desk)
}

/// The worst error in degrees of the left eye's curves in `file`, which starts at frame `first`.
fn worst(desk: &Desk, file: &str, first: usize) -> f32 {
    let table = desk.table(file);
    let found = table.column("LeftEyeYaw").into_iter().zip(table.column("LeftEyePitch"));
    let truth = LOOKS[first..].iter().flat_map(|look| [look.0 as f32, -look.1 as f32]);
    farthest(found.flat_map(|(yaw, pitch)| [yaw, pitch].map(f32::to_degrees)), truth)
}

#[test]
fn the_gaze_in_the_footage_is_written_as_a_clip_and_feeds_a_fit() {
    let Some(desk) = shoot() else { return };
    let summary = desk.json("gaze ict.glb clouds -o eyes.json");
    assert_eq!(summary["results"][0]["gap_frames"], 1, "{summary}");
    assert_eq!(summary["results"][0]["right_eye"]["frames"], 5, "{summary}");
    let clip: Value = serde_json::from_str(&desk.text("eyes.json")).unwrap();
    assert_eq!((&clip["gaps"], clip["start_frame"].as_f64()), (&json!([[0.2, 0.4]]), Some(11.0)));
    desk.run("convert eyes.json -o eyes.csv");
    assert!(worst(&desk, "eyes.csv", 0) < 2.0, "{}", desk.text("eyes.csv"));

    desk.run("fit ict.glb clouds --gaze-from eyes.json -o given.csv");
    desk.run("fit ict.glb clouds -o seen.csv");
    let (given, seen) = (desk.table("given.csv"), desk.table("seen.csv"));
    for (control, frame) in [("eyeLookOut_L", 1), ("eyeLookUp_R", 2), ("eyeLookOut_R", 4)] {
        assert!(given.column(control)[frame] > 0.4, "{control}: {:?}", given.column(control));
        assert!(farthest(given.column(control), seen.column(control)) < 0.02, "{control}");
    }

    // Some of the clouds, under a head that is given, still find their own images.
    std::fs::remove_file(desk.path("clouds/frame_000011.ply")).unwrap();
    let refused = "gaze ict.glb clouds --head-from head.csv -o late.csv";
    let head = |end: f64| {
        let DVec3 { x, y, z } = -CAMERA;
        format!("time,jawOpen,head_tx,head_ty,head_tz\n0,0,{x},{y},{z}\n{end},0,{x},{y},{z}\n")
    };
    desk.write("head.csv", head(0.4));
    assert!(desk.run(refused).contains("tracking gaps"));
    assert!(worst(&desk, "late.csv", 1) < 2.0, "{}", desk.text("late.csv"));
    desk.write("head.csv", head(3.0));
    desk.refuses(1, refused, &["head.csv", "lasts 3.00 s"]);
    desk.refuses(1, "gaze ict.glb clouds --head-from eyes.json -o x.json", &["no head pose"]);

    // Footage that has changed is an error if it was asked for, and otherwise a warning.
    std::fs::remove_file(desk.path("right/16.pgm")).unwrap();
    desk.refuses(1, "gaze ict.glb clouds -o x.json", &["right", "5 frames", "stereo.json"]);
    desk.refuses(1, "fit ict.glb clouds --gaze-from images -o x.json", &["right", "5 frames"]);
    assert!(desk.run("fit ict.glb clouds -o x.json").contains("gaze was fitted to the clouds"));
    std::fs::remove_file(desk.path("clouds/stereo.json")).unwrap();
    desk.refuses(1, "gaze ict.glb clouds -o y.json", &["clouds", "no stereo.json"]);
}

#[test]
fn gaze_from_images_needs_eyeballs_and_footage() {
    let desk = Desk::new();
    desk.refuses(1, "gaze rig take.pc2 -o eyes.json", &["rig", "no eyeballs"]);
    desk.refuses(
        1,
        "fit rig take.pc2 --gaze-from images -o a.json",
        &["take.pc2", "no stereo.json"],
    );
}

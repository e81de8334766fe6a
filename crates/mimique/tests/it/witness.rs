//! `mimique render` with clouds.

use std::fmt::Write;

use mimique::glam::{DQuat, DVec2, DVec3, Vec3, dvec2, dvec3};
use mimique_testkit::program;
use serde_json::json;

use crate::desk::{Desk, VERTICES, adapter, obj, posed};
use crate::pictures::{difference, rgba};

const BACKGROUND: [u8; 4] = [46, 49, 54, 255];
const SIDE: usize = 64;
const SMALL: &str = "--size 64 --supersampling 1";
/// The head's place in cloud space, in centimetres.
const PLACE: DVec3 = dvec3(2.0, -1.0, -35.0);

/// A camera that is rolled on its side, and looks up a little.
fn rolled() -> DQuat {
    DQuat::from_rotation_z(1.5) * DQuat::from_rotation_x(-0.25)
}

/// Writes three frames at 10 a second in which the jaw opens, with the head turned by `turn`.
fn write_clip(desk: &Desk, name: &str, turn: DQuat) {
    let mut text =
        String::from("time,jawOpen,head_tx,head_ty,head_tz,head_qx,head_qy,head_qz,head_qw\n");
    let (DVec3 { x, y, z }, [i, j, k, w]) = (PLACE / 100.0, turn.to_array());
    for step in [0.0, 1.0, 2.0] {
        writeln!(text, "{},{},{x},{y},{z},{i},{j},{k},{w}", step / 10.0, step / 2.0).unwrap();
    }
    desk.write(name, text);
}

/// Writes that clip's clouds, `above` the skin by so many centimetres and before a wall.
///
/// The middle frame is a gap, and the subject's upper left is bright.
fn write_clouds(desk: &Desk, folder: &str, turn: DQuat, above: f32) {
    for frame in 0..3 {
        let (skin, mut rows) = (posed([frame as f32 / 2.0, 0.0, 0.0, 0.0]), Vec::new());
        let mut add = |point: DVec3, level: u8| {
            rows.extend((point * 10.0).as_vec3().to_array().map(f32::to_le_bytes).as_flattened());
            rows.extend([level; 3]);
        };
        let quads = (0..VERTICES - 9).filter(|corner| corner % 9 < 8 && frame != 1);
        for corners in quads.flat_map(|at| [[at + 1, at + 10, at], [at + 9, at, at + 10]]) {
            let [a, b, c] = corners.map(|vertex| Vec3::from(skin[vertex]));
            let lift = (b - a).cross(c - a).normalize() * above;
            for (u, v) in (0..16).flat_map(|u| (0..16 - u).map(move |v| (u as f32, v as f32))) {
                let point = a + ((b - a) * (u + 0.3) + (c - a) * (v + 0.3)) / 16.0 + lift;
                add(
                    turn * point.as_dvec3() + PLACE,
                    if point.x > 2.0 && point.y > 2.0 { 220 } else { 110 },
                );
                add(dvec3(u.into(), v.into(), 0.0) / 2.0 + (4.0 * a).with_z(-90.0).as_dvec3(), 30);
            }
        }
        let mut header =
            format!("ply\nformat binary_little_endian 1.0\nelement vertex {}\n", rows.len() / 15);
        header.extend(["x", "y", "z"].map(|axis| format!("property float {axis}\n")));
        header.extend(["red", "green", "blue"].map(|name| format!("property uchar {name}\n")));
        desk.write(
            &format!("{folder}/frame_{frame:06}.ply"),
            [header.as_bytes(), b"end_header\n", &rows].concat(),
        );
    }
    let matrix = [[300.0, 0.0, 150.0], [0.0, 300.0, 125.0], [0.0, 0.0, 1.0]];
    let calibration = json!({
        "units": "mm", "image_size": [320, 240], "distortion_model": "pinhole",
        "M1": matrix, "D1": [-0.5, 0, 0, 0, 0], "M2": matrix, "D2": [-0.3, 0, 0, 0, 0],
        "R": [[1, 0, 0], [0, 1, 0], [0, 0, 1]], "T": [-60, 0, 0],
    });
    let capture = json!({
        "version": 1, "frames": 3, "rate": [10, 1], "left": "../left", "right": "../right",
        "calibration": calibration,
    });
    desk.write(&format!("{folder}/stereo.json"), capture.to_string());
}

fn take(turn: DQuat, above: f32) -> Desk {
    let desk = Desk::new();
    write_clouds(&desk, "clouds", turn, above);
    write_clip(&desk, "fitted.csv", turn);
    desk
}

#[test]
fn clouds_alone_are_solid_framed_and_upright_and_a_gap_is_empty() {
    let Some(_) = program("ffmpeg") else { return };
    let desk = take(rolled(), 0.0);
    let line = format!("render clouds fitted.csv {SMALL} --light flat");
    let mut command = desk.command(&format!("{line} -o frames/"));
    assert!(command.env("WGPU_BACKEND", "webgpu").output().unwrap().status.success());
    let frames = rgba(&desk, "frames/frame_%04d.png");
    let [first, gap, last] = frames.as_chunks::<{ SIDE * SIDE }>().0 else {
        panic!("not 3 frames")
    };
    for (at, &[red, green, blue, _]) in first.iter().enumerate() {
        let (x, y) = (at % SIDE, at / SIDE);
        if (10..54).contains(&x) && (10..50).contains(&y) {
            assert!(red == green && green == blue && red > 100, "a hole at {x}, {y}");
            assert!(red < 190 || x > 33 && y < 29, "it is bright at {x}, {y}");
            assert!(red > 190 || x < 41 || y > 22, "it is dark at {x}, {y}");
        }
    }
    assert!(first[..SIDE].iter().all(|&pixel| pixel == BACKGROUND), "the wall is left out");
    assert!(gap[12 * SIDE..].iter().all(|&pixel| pixel == BACKGROUND) && gap.contains(&[255; 4]));
    // Only the jaw moves, and the camera doesn't.
    assert!(difference(&first[..24 * SIDE], &last[..24 * SIDE]) < 0.01 && first != last);

    desk.run(&format!(
        "render clouds/frame_000002.ply fitted.csv {SMALL} --light flat --threads 1 -o one.png"
    ));
    assert!(rgba(&desk, "one.png") == last);
    let sheet = &desk.json("render --clouds clouds --size 32 --sheet -o sheet.png")["results"][0];
    assert_eq!((&sheet["width"], &sheet["height"]), (&64.into(), &64.into()));
    desk.run("convert clouds -o clouds.abc");
    let sheet = &desk.json("render clouds.abc --size 32 --sheet -o cached.png")["results"][0];
    assert_eq!(sheet["width"], 64, "a cache of clouds needs no --clouds");
}

#[test]
fn the_distance_from_the_rig_is_measured_and_coloured() {
    let Some(()) = adapter() else { return };
    let Some(_) = program("ffmpeg") else { return };
    let desk = take(rolled(), 0.1);
    let draw = |flags: &str| {
        let line =
            format!("render rig fitted.csv --clouds clouds --units cm {SMALL} --frame 2 {flags}");
        let result = &desk.json(&format!("{line} -o a.png"))["results"][0];
        (result["width"].as_u64().unwrap(), result["rms_error_mm"].as_f64().unwrap())
    };
    let (width, error) = draw("--error-scale 2");
    assert!(width == 3 * 64 && (error - 1.0).abs() < 0.02, "{width} and {error}");
    let middle = &rgba(&desk, "a.png")[32 * 3 * SIDE..][..3 * SIDE];
    let [cloud, rig, over] = [32, 96, 160].map(|x| middle[x].map(u32::from));
    assert!(cloud[0] == cloud[2] && rig[0] > rig[2], "grey beside skin: {cloud:?} and {rig:?}");
    assert!(over[1] > 3 * over[0] / 2 && over[1] > 3 * over[2] / 2, "half way is green: {over:?}");

    assert_eq!(draw("--layout over --error-scale 1 --head still --yaw 30").0, 64);
    let [red, green, ..] = rgba(&desk, "a.png")[32 * SIDE + 28];
    assert!(red / 2 > green, "the top is red: {red} and {green}");
    let line = format!("render rig clip.csv --clouds clouds --units cm {SMALL} --frame 0 -o a.png");
    assert!(desk.run(&line).contains("distances mean little"));
}

/// Gives the small rig a tooth in each jaw, and eyeballs of which the jaw turns the left by 30°.
///
/// Its gaze controls move only the skin.
fn write_head(desk: &Desk) {
    for (name, jaw) in
        [("neutral", 0.0), ("jawOpen", 1.0), ("eyeLookOut_R", 0.0), ("eyeLookUp_R", 0.0)]
    {
        let brow = f32::from(name.starts_with("eye")) / 10.0;
        let mut text = obj(&posed([jaw, 0.0, 0.0, brow]), |index| index) + "g teeth\n";
        for top in [-3.0, -5.0 - 2.0 * jaw] {
            for (x, y) in [(4, top - 1.0), (6, top - 1.0), (6, top), (4, top)] {
                writeln!(text, "v {x} {y} 9").unwrap();
            }
            text += "f -4 -3 -2 -1\n";
        }
        text += "g balls\n";
        for (x, turn) in [(5.0, 30f64.to_radians() * f64::from(jaw)), (-5.0, 0.0)] {
            for axis in [1.0, -1.0].into_iter().flat_map(|side| DVec3::AXES.map(|axis| axis * side))
            {
                let point = dvec3(x, 4.0, 8.0) + DQuat::from_rotation_y(turn) * axis * 1.5;
                writeln!(text, "v {} {} {}", point.x, point.y, point.z).unwrap();
            }
            text += "f -6 -5 -4\nf -3 -2 -1\n";
        }
        desk.write(&format!("head/{name}.obj"), text);
    }
    let eye =
        |range, x| format!("{{ vertices = \"{range}\", center = [{x}, 4, 8], radius = 1.5 }}");
    let (left, right) = (eye("89-94", 5), eye("95-100", -5));
    desk.write("eyes.toml", format!("[anatomy]\nleft_eye = {left}\nright_eye = {right}\n"));
}

fn write_footage(desk: &Desk, [width, height]: [usize; 2]) {
    for (side, level) in [("left", 60), ("right", 90)] {
        for frame in 0..3 {
            let header = format!("P5 {width} {height} 255\n").into_bytes();
            desk.write(
                &format!("{side}/{frame}.pgm"),
                [header, vec![level + frame; width * height]].concat(),
            );
        }
    }
}

#[test]
fn teeth_and_irises_land_where_the_distorted_lenses_see_them() {
    let Some(_) = program("ffmpeg") else { return };
    let desk = take(rolled(), 0.0);
    write_head(&desk);
    write_footage(&desk, [320, 240]);
    let message = desk.run(
        "render head fitted.csv --units cm --setup eyes.toml --clouds clouds --layout cameras \
         --set eyeLookOut_R=1,eyeLookUp_R=0.5 --frame 2 -o a.png",
    );
    assert!(message.contains("leave the eyeballs still"), "{message}");
    let pixels = rgba(&desk, "a.png");
    assert_eq!((pixels[640 * 239][0], pixels[640 * 240 - 1][0]), (62, 92));

    let depth = 1.5 * (1.0 - 0.48f64.powi(2)).sqrt();
    let turned = DQuat::from_rotation_y(30f64.to_radians()) * DVec3::Z;
    let glance =
        DQuat::from_rotation_y(-30f64.to_radians()) * DQuat::from_rotation_x(-15f64.to_radians());
    // Each mark's middle, and its brightest channel.
    let marks = [
        (dvec3(5.0, 4.0, 8.0) + depth * turned, 1),
        (dvec3(-5.0, 4.0, 8.0) + depth * (glance * DVec3::Z), 1),
        (dvec3(5.0, -3.5, 9.0), 2),
        (dvec3(5.0, -7.5, 9.0), 0),
    ];
    for (left_edge, shift, k1) in [(0.0, 0.0, -0.5), (320.0, 6.0, -0.3)] {
        for (point, channel) in marks {
            let seen = rolled() * point + PLACE;
            let flat = dvec2(seen.x - shift, -seen.y) / -seen.z;
            let expected =
                dvec2(150.0 + left_edge, 125.0) + 300.0 * flat * (1.0 + k1 * flat.length_squared());
            let (mut sum, mut total) = (DVec2::ZERO, 0.0);
            for (at, pixel) in pixels.iter().enumerate() {
                let place = dvec2((at % 640) as f64, (at / 640) as f64);
                let others = pixel[(channel + 1) % 3].max(pixel[(channel + 2) % 3]);
                if place.distance(expected) < 20.0 {
                    let weight = f64::from(pixel[channel].saturating_sub(others));
                    (sum, total) = (sum + place * weight, total + weight);
                }
            }
            assert!((sum / total).distance(expected) < 0.5, "{} for {expected}", sum / total);
        }
    }
}

#[test]
fn what_the_witness_cannot_show_is_named() {
    let desk = take(DQuat::IDENTITY, 0.0);
    write_head(&desk);
    let cameras = |clip: &str, flags: &str| {
        format!("render head {clip} --units cm --clouds clouds --layout cameras {flags} -o a.gif")
    };
    desk.refuses(1, &cameras("fitted.csv", ""), &["left", "missing", "stereo.json"]);
    write_footage(&desk, [160, 120]);
    desk.refuses(1, &cameras("fitted.csv", ""), &["left", "160×120", "320×240"]);
    write_footage(&desk, [320, 240]);
    desk.refuses(1, &cameras("clip.csv", ""), &["clip.csv", "head pose", "mimique fit"]);
    desk.refuses(2, &cameras("fitted.csv", "--yaw 20"), &["--yaw"]);
    for frame in ["dome/1.obj", "dome/2.obj"] {
        desk.write(frame, desk.text("rig/neutral.obj"));
    }
    desk.refuses(1, "render dome -o a.gif", &["dome", "neutral", "--clouds"]);
    desk.refuses(2, "render clouds -o left/", &["footage"]);
    desk.refuses(2, "render clouds --head still -o a.gif", &["--head"]);
    desk.refuses(2, "render clouds --view error -o a.gif", &["--clouds"]);
    desk.refuses(2, "render rig --layout over -o a.png", &["--clouds"]);
    desk.refuses(2, "render clouds -o a.png", &["3 frames", "--frame"]);
    desk.refuses(1, "render clouds --time 5 -o a.png", &["clouds", "ends at 0.200 s"]);
    desk.refuses(1, "render rig --units cm --reference clouds -o a.png", &["--clouds"]);
    std::fs::remove_file(desk.path("right/2.pgm")).unwrap();
    desk.refuses(1, &cameras("fitted.csv", ""), &["right", "2 frames", "3 clouds"]);
    desk.write("clouds/frame_000002.ply", &desk.read("clouds/frame_000002.ply")[..9999]);
    desk.refuses(1, "render clouds -o a.gif", &["frame_000002.ply"]);
}

#[test]
fn footage_of_any_first_number_and_gain_lies_behind_its_own_cloud() {
    let Some(_) = program("ffmpeg") else { return };
    let desk = take(rolled(), 0.0);
    write_head(&desk);
    write_footage(&desk, [320, 240]);
    for frame in (0..3).rev() {
        let names = |at: usize| {
            [
                format!("left/{at}.pgm"),
                format!("right/{at}.pgm"),
                format!("clouds/frame_{at:06}.ply"),
            ]
        };
        for (from, to) in names(frame).iter().zip(names(frame + 1)) {
            std::fs::rename(desk.path(from), desk.path(&to)).unwrap();
        }
    }
    let record = desk.text("clouds/stereo.json").replace("\"frames\"", "\"gain\":2,\"frames\"");
    desk.write("clouds/stereo.json", record);
    desk.run(
        "render head fitted.csv --units cm --clouds clouds --layout cameras --frame 2 -o a.png",
    );
    let pixels = rgba(&desk, "a.png");
    let count = |level: u8| pixels.iter().filter(|pixel| pixel[0] == level).count();
    assert!(count(2 * 62) > 320 * 200 && count(2 * 92) > 320 * 200);
}

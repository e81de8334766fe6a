//! `stereo`, on footage of a slanted wall that OpenCV draws and calibrates.

use crate::desk::Desk;

/// The wall is where z = 250 + x / 4 + 2 · frame, in millimetres of the left lens's space.
const FOOTAGE: &str = r#"
import os, sys, cv2, numpy as np
os.chdir(sys.argv[1])
rng = np.random.default_rng(1)
paint = sum(cv2.GaussianBlur(rng.normal(size=(900, 900)), None, s) * s for s in (2, 6)).astype('f4')
m = np.array([[260., 0, 128], [0, 262, 95], [0, 0, 1]])
r = cv2.Rodrigues(np.array([0.01, 0.16, 0.02]))[0]
t = r @ [[-40.], [1], [0]]
pixels = np.indices((192, 256))[::-1].reshape(2, -1).T[None].astype(float)
def film(name, d, undistort, frames):
    flat = undistort(pixels, m, d).reshape(-1, 2)
    for side, turn, origin in (('left', np.eye(3), np.zeros(3)), ('right', r, (-r.T @ t).ravel())):
        os.makedirs(name + side)
        rays = np.c_[flat, np.ones(len(flat))] @ turn
        for frame in range(frames):
            far = (250 + 2 * frame + origin[0] / 4 - origin[2]) / (rays[:, 2] - rays[:, 0] / 4)
            place = (450 + 2 * (origin + rays * far[:, None])[:, :2]).reshape(192, 256, 2)
            image = 128 + 60 * cv2.remap(paint, place.astype('f4'), None, cv2.INTER_LINEAR)
            if (frame, side) == (2, 'left'): image *= 0
            if (frame, side) == (4, 'right'): image = cv2.GaussianBlur(image, None, 3)
            image = (image + rng.normal(0, 2, image.shape)).clip(0, 255).astype('u1')
            cv2.imwrite(f'{name}{side}/cam_{frame + 101}.png', image)
def save(name, **entries):
    file = cv2.FileStorage(name, cv2.FILE_STORAGE_WRITE)
    for key, value in entries.items(): file.write(key, value)
    file.release()
d, fish = np.array([[-0.2, 0.05, 0.002, -0.001, 0]]), np.array([-0.05, 0.02, 0, 0])
film('', d, cv2.undistortPoints, 7)
film('fish_', fish, cv2.fisheye.undistortPoints, 1)
for form in ('yml', 'xml', 'json'): save('rig.' + form, M1=m, D1=d, M2=m, D2=d, R=r, T=t)
save('inner.yml', K1=m, D1=d, K2=m, D2=d)
save('outer.xml', R=r, T=t / 1000)
save('fish.yml', M1=m, D1=fish, M2=m, D2=fish, R=r, T=t)
save('slipped.yml', M1=m, D1=d, M2=m + [[0, 0, 0], [0, 0, 5], [0, 0, 0]], D2=d, R=r, T=t)
save('stated.yml', image_width=1280, image_height=720, M1=m, D1=d, M2=m, D2=d, R=r, T=t)
save('double.yml', M1=m * [[2], [2], [1]], D1=d, M2=m * [[2], [2], [1]], D2=d, R=r, T=t)
"#;

fn filmed() -> Option<Desk> {
    let desk = Desk::empty();
    mimique_testkit::python(&["cv2"], FOOTAGE, &[&desk.path("")]).map(|_| desk)
}

/// The points of a cloud, read without the product's help.
fn points(desk: &Desk, name: &str) -> Vec<[f32; 3]> {
    let bytes = desk.read(name);
    let body = bytes.windows(11).position(|word| word == b"end_header\n").unwrap() + 11;
    let point = |row: &[u8; 15]| [0, 1, 2].map(|axis| f32::from_le_bytes(row.as_chunks().0[axis]));
    bytes[body..].as_chunks().0.iter().map(point).collect()
}

/// Checks a cloud whose unit is `millimeters`. A pixel of disparity is 6 mm.
#[track_caller]
fn is_the_wall(desk: &Desk, name: &str, frame: usize, millimeters: f32) {
    let off =
        |[x, _, z]: [f32; 3]| ((-z - x / 4.0) * millimeters - 250.0 - 2.0 * frame as f32).abs();
    let mut off: Vec<_> = points(desk, name).into_iter().map(off).collect();
    off.sort_by(f32::total_cmp);
    assert!(off.len() > 256 * 192 * 8 / 10, "{name} has {} points", off.len());
    assert!(off[off.len() / 2] < 0.3, "{name} is {} mm off", off[off.len() / 2]);
}

#[test]
fn every_form_of_calibration_gives_the_wall_and_bad_frames_are_gaps() {
    let Some(desk) = filmed() else { return };
    let summary = desk.json("stereo left right --calibration rig.yml --fps 48 -o a/");
    assert_eq!(summary["results"][0]["gaps"], serde_json::json!([2, 4]));
    let warnings = summary["warnings"].to_string();
    assert!(warnings.contains("left: frame 103 is black"), "{warnings}");
    assert!(warnings.contains("right: frame 105 is blurred"), "{warnings}");
    assert!(!warnings.contains("slipped"), "{warnings}");
    let name = |frame: usize| format!("a/frame_{:06}.ply", 101 + frame);
    [0, 1, 3, 5, 6].into_iter().for_each(|frame| is_the_wall(&desk, &name(frame), frame, 1.0));
    assert!(points(&desk, &name(2)).is_empty() && points(&desk, &name(4)).is_empty());
    let info = desk.json("info a");
    assert_eq!((&info["frames"], &info["fps"]), (&7.into(), &48.0.into()));

    desk.run("stereo left/cam_*.png right/cam_###.png --calibration rig.xml --threads 1 -o b");
    assert!(desk.read("b/frame_000102.ply") == desk.read(&name(1)));
    let one = "stereo left/cam_101.png right/cam_101.png --calibration";
    desk.run(&format!("{one} rig.json -o one.ply"));
    is_the_wall(&desk, "one.ply", 0, 1.0);
    desk.run(&format!("{one} rig.json --step 2 -o thin.ply"));
    assert!(points(&desk, "one.ply").len().abs_diff(4 * points(&desk, "thin.ply").len()) < 1000);

    // A shorter take replaces the longer one whole, and leaves the user's files.
    desk.write("a/frame_7.ply", "mine");
    desk.run(&format!("{one} inner.yml --calibration outer.xml -o a/"));
    is_the_wall(&desk, "a/frame_000000.ply", 0, 1000.0);
    assert_eq!(std::fs::read_dir(desk.path("a")).unwrap().count(), 3);
}

#[test]
fn a_fisheye_is_told_by_how_well_the_images_match() {
    let Some(desk) = filmed() else { return };
    let said = desk.run("stereo fish_left fish_right --calibration fish.yml -o a.ply");
    assert!(said.contains("best as a fisheye's"), "{said}");
    is_the_wall(&desk, "a.ply", 0, 1.0);
    desk.run("stereo fish_left fish_right --calibration fish.yml --lens fisheye -o b.ply");
    assert!(desk.read("a.ply") == desk.read("b.ply"));
}

#[test]
fn videos_that_start_dark_give_the_same_wall_and_their_rate() {
    let Some((desk, ffmpeg)) = filmed().zip(mimique_testkit::program("ffmpeg")) else { return };
    for side in ["left", "right"] {
        let line = format!(
            "-v error -r 50 -start_number 101 -i {side}/cam_%d.png -vf tpad=start=45 -c:v ffv1 {side}.mkv"
        );
        let mut command = std::process::Command::new(ffmpeg);
        assert!(
            command.args(line.split(' ')).current_dir(desk.path("")).status().unwrap().success()
        );
    }
    let summary = desk.json("stereo left.mkv right.mkv --calibration rig.yml -o a/");
    assert_eq!(summary["results"][0]["fps"], 50.0);
    is_the_wall(&desk, "a/frame_000051.ply", 6, 1.0);
    assert!(summary["warnings"].to_string().contains("frames 0 to 44, 47 are black"));
    desk.refuses(1, "stereo right.mkv left.mkv --calibration rig.yml -o b/", &["swapped"]);
    desk.refuses(2, "stereo left.mkv right.mkv --calibration rig.yml --fps 25 -o b/", &["50"]);
}

#[test]
fn footage_that_does_not_suit_its_calibration_is_named() {
    let Some(desk) = filmed() else { return };
    let refuses = |status, footage: &str, file: &str, words: &[&str]| {
        desk.refuses(status, &format!("stereo {footage} --calibration {file} -o out/"), words);
    };
    let line = "stereo left/cam_101.png right/cam_101.png --calibration slipped.yml -o s.ply";
    assert!(
        String::from_utf8_lossy(&desk.command(line).output().unwrap().stderr)
            .contains("has slipped")
    );
    refuses(1, "right left", "rig.yml", &["right", "swapped"]);
    refuses(1, "left left", "rig.yml", &["same images"]);
    refuses(1, "left right", "stated.yml", &["stated.yml", "1280×720", "256×192"]);
    refuses(1, "left right", "double.yml", &["double.yml", "another image size", "256×192"]);
    refuses(1, "left right", "inner.yml", &["inner.yml", "no R"]);
    refuses(1, "left/cam_103.png right/cam_103.png", "rig.yml", &["nothing in it matches"]);
    refuses(2, "left right --near 300 --far 200", "rig.yml", &["--near"]);
    desk.refuses(2, "stereo left right --calibration rig.yml -o a.ply", &["7 frames", "folder"]);
    desk.write("bent.yml", desk.text("rig.yml").replace("262.", "wide"));
    refuses(1, "left right", "bent.yml", &["bent.yml", "M1", "wide"]);
    desk.write("right/cam_106.png", &desk.read("right/cam_106.png")[..900]);
    refuses(1, "left right", "rig.yml", &["cam_106.png", "can't be read"]);
    std::fs::remove_file(desk.path("right/cam_107.png")).unwrap();
    refuses(1, "left right", "rig.yml", &["7 frames", "right has 6", "unequal length"]);
}

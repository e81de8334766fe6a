//! `mimique stimuli`, measured from the files that it writes.

use std::collections::HashMap;

use mimique_testkit::program;

use crate::desk::{Desk, adapter};
use crate::pictures::{difference, rgba, samples};

/// A screen with 2 pixels a centimetre, and a picture of 64 × 64.
pub const SCREEN: &str = "[screen]\npixels = [96, 80]\nwidth_cm = 48\ndistance_cm = 57\n";
const PICTURE: &str = "[picture]\npixels = 64\nsupersampling = 1\n";
const AREA: usize = 64 * 64;

/// The small rig in `design.toml`, followed by `text`.
fn design(desk: &Desk, text: &str) {
    let start = "rig = \"rig\"\n[examples]\ntalk = \"clip.csv\"\n";
    desk.write("design.toml", format!("{start}{PICTURE}{SCREEN}{text}"));
}

pub fn rows(desk: &Desk, name: &str) -> Vec<HashMap<String, String>> {
    let text = desk.text(name);
    let mut lines = text.lines().map(|line| line.split(',').map(String::from));
    let names: Vec<_> = lines.next().unwrap().collect();
    lines.map(|cells| names.iter().cloned().zip(cells).collect()).collect()
}

/// The label in `set` of what is no part of the face.
fn below_chin(desk: &Desk) -> usize {
    let parts = rows(desk, "set/labels.csv");
    parts.iter().position(|part| part.values().any(|cell| cell == "below_chin")).unwrap()
}

#[test]
fn luminance_and_contrast_match_in_the_written_pixels() {
    let Some(()) = adapter() else { return };
    let Some(_) = program("ffmpeg") else { return };
    let desk = Desk::new();
    let light = |level: u8, channel: usize| {
        [24.0, 80.0, 16.0][channel] * (f64::from(level) / 255.0).powf([2.5, 2.3, 1.9][channel])
    };
    let row = |level| {
        format!(
            "{level},{},{},{}\n",
            light(level, 0) + 0.3,
            light(level, 1) + 0.3,
            light(level, 2) + 0.3
        )
    };
    desk.write("gamma.csv", (0..=255).step_by(15).map(row).collect::<String>());
    design(
        &desk,
        "gamma = \"gamma.csv\"\n[timing]\nfps = 2\n[match]\nluminance = 20\ncontrast = 0.4\n\
         [photodiode]\npixels = 6\n[factors]\nsize_degrees = 20\nexpression = \"talk\"\n\
         light = [\"studio\", { name = \"dim\", yaw = 60, exposure = -2 }]",
    );
    desk.run("stimuli design.toml -o set");
    let manifest = rows(&desk, "set/manifest.csv");
    assert_eq!(manifest.len(), 2);
    for row in manifest {
        assert_eq!((&*row["frames"], &*row["refreshes"]), ("3", "90"));
        let pixels = rgba(&desk, &format!("set/{}", row["frame_pattern"]));
        let labels = samples(&desk, &format!("set/{}", row["labels_pattern"]), "gray");
        assert_eq!((pixels.len(), labels.len()), (3 * AREA, 3 * AREA));
        let body = below_chin(&desk);
        for (pixels, labels) in pixels.chunks(AREA).zip(labels.chunks(AREA)) {
            assert_eq!((pixels[5], pixels[6][3]), ([255; 4], 0), "the patch ends at 6");
            let is_face = |label: u8| label > 0 && usize::from(label) != body;
            let face =
                pixels.iter().zip(labels).filter(|(p, label)| p[3] == 255 && is_face(**label));
            let face: Vec<f64> =
                face.map(|(p, _)| 0.3 + (0..3).map(|c| light(p[c], c)).sum::<f64>()).collect();
            let mean = face.iter().sum::<f64>() / face.len() as f64;
            let variance =
                face.iter().map(|own| (own - mean).powi(2)).sum::<f64>() / face.len() as f64;
            assert!((mean / 20.0 - 1.0).abs() < 0.01, "{mean}");
            assert!((variance.sqrt() / mean / 0.4 - 1.0).abs() < 0.01, "{variance}");
        }
    }
}

#[test]
fn a_head_has_its_size_in_degrees_and_its_depth_in_millimetres() {
    let Some(()) = adapter() else { return };
    let Some(_) = program("ffmpeg") else { return };
    let desk = Desk::new();
    design(&desk, "[timing]\nstill = true\n[factors]\nsize_degrees = [10, 25]\nhead_yaw = [0, 40]");
    desk.run("stimuli design.toml -o set");
    for (condition, degrees) in [(1, 10f64), (3, 25.0)] {
        let pixels = rgba(&desk, &format!("set/condition_000{condition}/frame_0000.png"));
        let height = pixels.chunks(64).filter(|row| row.iter().any(|pixel| pixel[3] > 127)).count();
        let expected = 2.0 * 2.0 * 57.0 * (degrees / 2.0).to_radians().tan();
        assert!((height as f64 - expected).abs() < 1.5, "{height} and not {expected}");
    }
    let depth = |condition: usize| {
        let bytes =
            samples(&desk, &format!("set/condition_000{condition}/depth_0000.png"), "gray16le");
        move |x: usize, y: usize| u16::from_le_bytes(bytes.as_chunks().0[y * 64 + x])
    };
    // The dome is 66.7 mm deep, so its top lies half of that before its centre.
    let (front, turned) = (depth(3), depth(4));
    let millimetres = (f64::from(front(32, 32)) - 32_768.0) / 100.0;
    assert!((millimetres + 33.3).abs() < 0.5 && front(0, 0) == 0, "{millimetres}");
    assert!(turned(42, 32) > turned(22, 32), "a turn to its left takes the right side away");
}

#[test]
fn intensity_speed_and_mixes_change_the_film_as_they_say() {
    let Some(()) = adapter() else { return };
    let Some(_) = program("ffmpeg") else { return };
    let desk = Desk::new();
    design(
        &desk,
        "[timing]\nfps = 4\n[factors]\nsize_degrees = 25\nintensity = [0, 1, 2]\nspeed = [1, 2]\n\
         expression = [{ name = \"half\", controls = { jawOpen = 0.4 } }, \
         { name = \"full\", controls = { jawOpen = 0.8 } }, \
         { name = \"mixed\", mix = { talk = 1, neutral = 1 } }]",
    );
    desk.run("stimuli design.toml -o set");
    let film =
        |condition: usize| rgba(&desk, &format!("set/condition_{condition:04}/frame_%04d.png"));
    let [rest, half, quick, doubled, full, beyond] = [1, 3, 4, 5, 9, 11].map(film);
    assert_eq!((half.len(), quick.len()), (5 * AREA, 3 * AREA));
    assert!(rest[2 * AREA..3 * AREA] == half[..AREA] && rest != half);
    assert!(quick[AREA..2 * AREA] == half[2 * AREA..3 * AREA]);
    assert!(doubled == full);
    assert!(
        difference(&beyond, &full) > 0.9 * difference(&full, &rest),
        "a caricature isn't clipped"
    );
    assert!(film(15) != film(17) && film(13) == rest);
}

#[test]
fn an_interrupted_set_resumes_to_the_same_bytes() {
    let Some(()) = adapter() else { return };
    let [desk, whole] = [Desk::new(), Desk::new()];
    let text = "[timing]\nfps = 1\n[match]\nluminance = true\neach = \"film\"\n\
                [factors]\nexpression = \"talk\"\nhead_yaw = [-20, 0, 20]\nsize_degrees = 20";
    design(&whole, text);
    design(&desk, text);
    let drawn = |desk: &Desk, flags| {
        desk.json(&format!("stimuli design.toml -o set {flags}"))["results"][0]["drawn"].clone()
    };
    assert_eq!((drawn(&whole, "--threads 1"), drawn(&desk, "--threads 3")), (3.into(), 3.into()));
    for lost in ["manifest.csv", "condition_0002/depth_0001.png", "condition_0003/frames.csv"] {
        std::fs::remove_file(desk.path("set").join(lost)).unwrap();
    }
    desk.write("set/condition_0003/.mimique-half-written", "");
    assert_eq!(drawn(&desk, ""), 2);
    assert!(desk.contents() == whole.contents());
    let mut without_adapter = desk.command("stimuli design.toml -o set");
    assert!(without_adapter.env("WGPU_BACKEND", "webgpu").output().unwrap().status.success());

    desk.write("clip.csv", desk.text("clip.csv").replace("0.25", "0.5"));
    desk.refuses(1, "stimuli design.toml -o set", &["set", "another design", "--replace"]);
    design(&desk, &text.replace("-20, 0, ", ""));
    assert_eq!(drawn(&desk, "--replace"), 1);
    assert!(!desk.path("set/condition_0002").exists());
}

#[test]
fn the_macaque_looks_where_it_is_told_and_its_fur_repeats() {
    let Some(()) = adapter() else { return };
    let Some(_) = program("ffmpeg") else { return };
    let [desk, alone] = [Desk::empty(), Desk::empty()];
    let text = format!(
        "gaze_from = \"viewer\"\n{PICTURE}{SCREEN}[timing]\nstill = true\n[factors]\nsize_degrees = 24\n\
         expression = \"threat\"\nhead_yaw = 8\n\
         fur = {{ name = \"windy\", strands = 2000, wind = [3, 0, 0] }}\ngaze_yaw = "
    );
    desk.write("design.toml", format!("{text}[-10, 20]"));
    alone.write("design.toml", format!("{text}20"));
    desk.run("stimuli design.toml -o set");
    alone.run("stimuli design.toml -o set");
    let frame =
        |desk: &Desk, condition| desk.read(&format!("set/condition_000{condition}/frame_0000.png"));
    assert!(frame(&desk, 2) == frame(&alone, 1) && frame(&desk, 1) != frame(&desk, 2));
    let parts = rows(&desk, "set/labels.csv");
    let fur = parts.iter().position(|part| part["part"] == "fur").unwrap();
    assert!(samples(&desk, "set/condition_0001/labels_0000.png", "gray").contains(&(fur as u8)));

    desk.write("design.toml", format!("{text}[0,\n75]"));
    desk.refuses(1, "stimuli design.toml -o other", &["design.toml: line 17", "reach"]);
}

#[test]
fn mistakes_are_named_before_any_frame_is_drawn() {
    let Some(()) = adapter() else { return };
    let desk = Desk::new();
    let cases: [(&str, &[&str]); 8] = [
        ("[factors]\nexpression = [\"talk\", \"tlak\"]", &["line 12", "did you mean \"talk\""]),
        ("[factors]\nexpression = \"clip.csv\"", &["line 12", "[examples]"]),
        ("[factors]\nexpression = { name = \"a\", mix = { talk = -1 } }", &["line 12", "-1"]),
        ("[factors]\nlight = [\"flat\", \"sunny\"]", &["line 12", "studio"]),
        ("[factors]\nidentity = { name = \"a\", controls = { nose = 1 } }", &["line 12", "nose"]),
        ("[factors]\nidentity = [\"rig\", \"absent.glb\"]", &["absent.glb"]),
        ("[factors]\ngaze_yaw = 10", &["rig", "no eyeballs"]),
        ("[match]\nparts = \"beak\"", &["line 12", "beak"]),
    ];
    for (text, words) in cases {
        design(&desk, text);
        desk.refuses(1, "stimuli design.toml -o set", words);
    }
    let huge = SCREEN.replace("96, 80", "60000, 60000");
    desk.write("huge.toml", format!("rig = \"rig\"\n{huge}[picture]\npixels = 60000"));
    desk.refuses(1, "stimuli huge.toml -o set", &["huge.toml", "60000×60000"]);

    design(&desk, "[factors]\nhead_yaw = [0, 10]");
    assert!(desk.expect(0, "stimuli design.toml --check -o set").0.starts_with("2 conditions"));
    assert!(!desk.path("set").exists());
    desk.write("set/manifest.csv", "Another program's");
    desk.refuses(1, "stimuli design.toml -o set", &["--replace"]);
}

#[test]
fn a_match_that_the_screen_cannot_show_is_refused() {
    let Some(()) = adapter() else { return };
    let desk = Desk::new();
    design(&desk, "[timing]\nstill = true\n[match]\nluminance = 0.9\ncontrast = 1");
    let message = desk.expect(1, "stimuli design.toml -o set").1;
    assert!(message.contains("condition 1") && message.contains("less contrast"), "{message}");
    design(&desk, "[timing]\nstill = true\n[match]\nluminance = 0.2");
    desk.run("stimuli design.toml -o set");
}

#[test]
fn shoulders_are_no_part_of_the_face_and_a_head_that_is_cut_off_is_warned_of() {
    let (Some(()), Some(_), Some(_)) = (adapter(), program("ffmpeg"), mimique_testkit::ict())
    else {
        return;
    };
    let desk = Desk::empty();
    desk.run("convert $ICT -o ict.glb");
    let text = |degrees| {
        format!(
            "rig = \"ict.glb\"\n{PICTURE}{SCREEN}[timing]\nstill = true\n[factors]\nsize_degrees = {degrees}"
        )
    };
    desk.write("design.toml", text(12));
    assert!(!desk.run("stimuli design.toml -o set").contains("reaches"));
    let body = below_chin(&desk);
    let labels = rgba(&desk, "set/condition_0001/labels_0000.png");
    let is_body = |pixel: &[u8; 4]| usize::from(pixel[0]) == body;
    let first = labels.iter().position(is_body).unwrap();
    assert!(
        first > labels.len() / 2 && labels[first..].iter().all(|own| own[0] == 0 || is_body(own))
    );
    let counted: usize =
        rows(&desk, "set/condition_0001/frames.csv")[0]["face_pixels"].parse().unwrap();
    assert!(counted > 50 && counted <= labels[..first].iter().filter(|own| own[0] != 0).count());

    desk.write("design.toml", text(36));
    assert!(desk.run("stimuli design.toml -o large").contains("reaches the picture's edge"));
}

#[test]
fn a_late_still_is_refused_and_a_truncated_frame_is_drawn_again() {
    let Some(()) = adapter() else { return };
    let desk = Desk::new();
    design(&desk, "[timing]\nstill = 5\n[factors]\nexpression = \"talk\"");
    desk.refuses(1, "stimuli design.toml -o set", &["design.toml", "ends at 1.000 s"]);
    design(&desk, "[timing]\nstill = 0.5\n[factors]\nexpression = \"talk\"");
    desk.run("stimuli design.toml -o set");
    let (name, whole) = ("set/condition_0001/frame_0000.png", desk.contents());
    desk.write(name, &desk.read(name)[..60]);
    desk.run("stimuli design.toml -o set");
    assert!(desk.contents() == whole);
}

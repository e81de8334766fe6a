//! Other people's files, and a synthetic one that holds what they lack.

use std::path::Path;

use glam::Vec3;
use mimique_jobs::Runner;
use mimique_rig::{Axes, FileSpace, Start, Units};
use mimique_testkit::data;
use proptest::prelude::*;

use crate::desk::{Desk, TOLERANCE, awkward, evaluated, farthest, fixture, frames};

/// The farthest that a point of either set lies from the other, in the file's own coordinates.
fn apart(ours: &[Vec3], space: FileSpace, reference: &Path) -> f32 {
    let text = std::fs::read_to_string(reference).unwrap();
    let point = |line: &str| {
        let numbers: Vec<f32> = line.split_whitespace().map(|n| n.parse().unwrap()).collect();
        Vec3::from_slice(&numbers)
    };
    let theirs: Vec<Vec3> =
        text.lines().filter_map(|line| line.strip_prefix("v ")).map(point).collect();
    let ours: Vec<Vec3> = ours.iter().map(|&point| space.export(point)).collect();
    // 3ds Max's OBJ exporter numbers vertices its own way.
    if !reference.file_name().unwrap().to_string_lossy().starts_with("max") {
        return farthest(&[ours], &[theirs]);
    }
    let nearest = |point: &Vec3, all: &[Vec3]| {
        all.iter().map(|p| p.distance(*point)).fold(f32::MAX, f32::min)
    };
    let both =
        ours.iter().map(|p| nearest(p, &theirs)).chain(theirs.iter().map(|p| nearest(p, &ours)));
    both.fold(0.0, f32::max)
}

#[test]
fn every_reference_obj_is_matched() {
    let Some(folder) = data("fbx") else { return };
    let all = || std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let (mut desk, mut matched) = (Desk::new(), 0);
    for reference in all().filter(|path| path.extension().is_some_and(|own| own == "obj")) {
        let stem = reference.file_stem().unwrap().to_str().unwrap();
        let numbered = stem.rsplit_once('_').and_then(|(stem, n)| Some((stem, n.parse().ok()?)));
        let (stem, frame): (&str, f64) = numbered.unwrap_or((stem, 0.0));
        let is_source = |path: &std::path::PathBuf| {
            let name = path.file_name().unwrap().to_string_lossy();
            name.starts_with(stem) && name.ends_with(".fbx")
        };
        for file in all().filter(is_source) {
            let info = desk.runner.info(&file).unwrap();
            let (played, first) = match (&info.take, info.clip.and_then(|clip| clip.start)) {
                (Some(take), _) => (frames(&mut desk.runner, &file), take.start_frame.unwrap()),
                (_, Some(Start::Frame(first))) => (desk.played(&file, &file), first),
                _ => (desk.played(&file, &file), 0.0),
            };
            let distance =
                apart(&played[(frame - first) as usize], info.space.unwrap(), &reference);
            // 3ds Max writes four decimal places.
            let most = if stem.starts_with("max") { 2e-4 } else { 5e-6 };
            assert!(
                distance < most,
                "{} is {distance} from {}",
                file.display(),
                reference.display()
            );
            matched += 1;
        }
    }
    assert_eq!(matched, 26, "eighteen references, of which eight have two files");
}

#[test]
fn every_version_of_one_scene_plays_alike() {
    let Some(folder) = data("fbx") else { return };
    let mut desk = Desk::new();
    for version in ["6100", "7100", "7700"] {
        for encoding in ["ascii", "binary"] {
            let file = folder.join(format!("maya_blend_shape_cube_{version}_{encoding}.fbx"));
            let expected = evaluated(&file);
            assert!(farthest(&expected[..1], &expected[60..61]) > 1e-3);
            assert!(farthest(&desk.played(&file, &file), &expected) < 1e-7, "{version} {encoding}");
        }
    }
}

#[test]
fn pivots_a_saved_pose_and_uneven_inbetweens_play_as_ufbx_deforms_them() {
    let mut desk = Desk::new();
    assert!(farthest(&desk.played(&awkward(), &awkward()), &evaluated(&awkward())) < 1e-6);
    let warnings = desk.warnings();
    assert!(warnings.contains("\"sculpt\", are hidden") && warnings.contains("moves vertex 99"));

    let clip = desk.runner.open_clip(awkward()).unwrap();
    assert_eq!((clip.start, clip.duration()), (Some(Start::Frame(10.0)), 0.4));
    assert!((clip.curve("browRaise").unwrap().value_at(0.2) - 0.25).abs() < 1e-9);
    let rig = desk.runner.open_rig(awkward()).unwrap();
    assert_eq!(rig.space, FileSpace::new(Units::Inches, Axes::ZUp));
    assert_eq!(rig.mesh.materials[0].base_color, [0.5, 0.25, 1.0, 1.0]);
    assert_eq!(rig.mesh.polygons.get(0), [0, 2, 3, 1]);
    // The chin is where it was bound, though the file was saved with the jaw open.
    assert!(rig.space.export(rig.mesh.points[4]).distance(Vec3::new(-2.0, -3.0, 13.0)) < 1e-4);
    // The teeth's geometric translation of ten inches stays out of their offset of one.
    assert!((rig.shapes[0].offset(7).length() - 0.0254).abs() < 1e-7);
}

#[test]
fn odd_units_and_left_handed_axes_are_converted() {
    let (mut desk, text) = (Desk::new(), std::fs::read_to_string(awkward()).unwrap());
    let rig = desk.runner.open_rig(awkward()).unwrap();
    let sign = "\"CoordAxisSign\", \"int\", \"Integer\", \"\",";
    let text = text.replace("2.54", "30.48").replace(&format!("{sign}1"), &format!("{sign}-1"));
    let file = desk.put("feet.fbx", text);
    let other = desk.runner.open_rig(&file).unwrap();
    let expected = rig.mesh.points.iter().map(|p| p * Vec3::new(-12.0, 12.0, 12.0)).collect();
    assert!(farthest(&[other.mesh.points], &[expected]) < TOLERANCE);
    assert_eq!(other.mesh.polygons.get(0), [1, 3, 2, 0]);

    desk.runner.settings.units = Some(Units::Centimeters);
    let told = desk.runner.open_rig(awkward()).unwrap();
    assert!((rig.head_size() / told.head_size() - 2.54).abs() < 1e-4);
}

#[test]
fn a_cache_is_looked_for_only_beside_its_file() {
    let Some(file) = data("fbx/maya_cache_sine_7500_binary.fbx") else { return };
    let mut desk = Desk::new();
    desk.runner.settings.objects = vec!["pCube2".into()];
    assert_eq!(frames(&mut desk.runner, &file)[0].len(), 36);
    let alone = desk.put("alone.fbx", std::fs::read(file).unwrap());
    let error = desk.runner.convert(&alone, None, desk.path("take.pc2")).unwrap_err();
    assert!(error.problem().contains("pCubeShape2.xml is missing"), "{error}");
}

#[test]
fn the_notes_of_version_one_open_and_later_ones_are_refused() {
    let mut desk = Desk::new();
    let info = desk.runner.info(fixture("notes-v1.fbx")).unwrap();
    let (rig, clip) = (info.rig.unwrap(), info.clip.unwrap());
    let controls: Vec<_> = rig.graph.controls().map(|node| &*node.name).collect();
    assert_eq!(controls, ["smile", "blink", "jawOpen"]);
    assert_eq!(rig.skeleton.joints[2].drives.len(), 1);
    assert_eq!(clip.curve("jawOpen").unwrap().value_at(0.1), 1.0);
    assert!(!desk.warnings().contains("stale"));

    let mut bytes = std::fs::read(fixture("notes-v1.fbx")).unwrap();
    let place = bytes.windows(12).position(|own| own == b"{\"version\":1").unwrap();
    bytes[place + 11] = b'2';
    let error = desk.runner.open_rig(desk.put("later.fbx", bytes)).unwrap_err();
    assert_eq!(error.advice(), "use a newer Mimique");
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    let desk = Desk::new();
    for bytes in [awkward(), fixture("notes-v1.fbx")].map(|file| std::fs::read(file).unwrap()) {
        for tenths in 1..9 {
            let file = desk.put("cut.fbx", &bytes[..bytes.len() * tenths / 10]);
            assert_eq!(Runner::default().open_rig(&file).unwrap_err().file(), Some(&*file));
        }
    }
}

proptest! {
    #![proptest_config(mimique_testkit::seeded(150))]

    #[test]
    fn a_file_with_wrong_numbers_is_refused_or_plays_and_is_written(
        changes in prop::collection::vec((0.0..1.0, "0|-1|1e300|nan|99999999|[1-4][0-3]"), 1..6)
    ) {
        let (mut desk, mut text) = (Desk::new(), std::fs::read_to_string(awkward()).unwrap());
        for (place, number) in changes {
            let places: Vec<usize> = text.match_indices(',').map(|found| found.0 + 1).collect();
            let start = places[(place * places.len() as f64) as usize];
            let length = text[start..].bytes().take_while(|b| b"-.0123456789".contains(b)).count();
            if length > 0 {
                text.replace_range(start..start + length, &number);
            }
        }
        let file = desk.put("wrong.fbx", text);
        for output in ["out.pc2", "out.fbx"] {
            let result = desk.runner.bake(&file, &file, desk.path(output));
            prop_assert!(result.is_ok() || result.is_err_and(|error| error.file().is_some()));
        }
    }
}

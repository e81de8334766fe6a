//! Reading designs.

use std::collections::HashSet;

use mimique_stimuli::Design;
use mimique_stimuli::design::{Expression, Target};

use crate::{SCREEN, fixture, read};

#[test]
fn version_1_is_read() {
    let design = Design::read(&fixture("design-1.toml")).unwrap();
    assert_eq!(design.factors.count(), 2 * 3 * 2 * 2 * 3 * 2 * 4 * 2 * 2);
    // 2 × 57 cm × tan 10° at 40 pixels a centimetre, and likewise for 8°.
    assert_eq!(design.picture.pixels, [804, 640]);
    assert_eq!((design.fps(), design.timing.hold, design.refreshes(7)), (60.0, 2, 240));
    let matching = &design.matching;
    assert_eq!((matching.luminance, matching.contrast), (Target::Value(25.0), Target::Usual));
    assert!((design.screen.response.extremes().1 - 120.0).abs() < 1e-9);
    let pose = Expression::Pose(vec![("AU26".into(), 0.8)], [0.2, 1.0, 0.2]);
    assert_eq!(design.factors.expression[3].value, pose);
    let files = ["clips/ana.csv", "room.exr", "gamma.csv"].map(fixture);
    let heads = ["builtin:human".into(), "builtin:macaque".into()];
    assert_eq!(design.inputs(), [&heads[..], &files].concat());
}

#[test]
fn each_combination_comes_once_and_the_last_factor_varies_fastest() {
    let design = Design::read(&fixture("design-1.toml")).unwrap();
    let rows: Vec<_> = design.factors.conditions().map(|own| own.names().join(",")).collect();
    assert_eq!(rows.iter().collect::<HashSet<_>>().len(), design.factors.count());
    assert_eq!(rows[1], "human,furred,flat,8,-30,5,0,0,0,neutral,0.5,2");
    assert_eq!(rows[rows.len() - 1], "long,windy,side,12,30,5,0,10,0,jaw,1.5,2");
}

#[test]
fn a_centimetre_at_57_is_a_degree() {
    let screen = read("").unwrap().screen;
    assert!((screen.degrees_of(40.0) - 1.005).abs() < 1e-3);
    assert!((screen.pixels_of(90.0) - 2.0 * 57.0 * 40.0).abs() < 1e-9);
}

#[test]
fn mistakes_are_named_with_their_line() {
    let cases = [
        ("[factor]\n", "line 5", "did you mean \"factors\""),
        ("[factors]\nintensty = 1", "line 6", "did you mean \"intensity\""),
        ("[factors]\nintensity = [1,\n 9]", "line 7", "from 0 to 4"),
        ("[factors]\nhead_yaw = [0, -0.0]", "line 6", "two levels called 0"),
        ("[factors]\nspeed = []", "line 6", "no levels"),
        ("[factors]\nspeed = nan", "line 6", "a number"),
        ("[factors]\nspeed = 2\n[timing]\nstill = true", "line 6", "a still has no speed"),
        ("[factors]\nsize_degrees = 40", "line 6", "less than 26.6"),
        ("[factors]\nlight = { name = \"=1+1\" }", "line 6", "can't be called"),
        ("[factors]\nfur = { strands = 5 }", "line 6", "lacks \"name\""),
        ("[factors]\nexpression = { name = \"a\" }", "line 6", "either a mix"),
        ("[timing]\nfps = 24", "line 6", "use 20"),
        ("[timing]\nrefreshes = 2.5", "line 6", "whole number"),
        ("[picture]\npixels = 2000", "line 6", "larger than the screen"),
        ("[picture]\npixels = 20\ndegrees = 3", "line 7", "twice"),
        ("gamma = \"gamma.csv\"\n[match]\nluminance = 130", "line 7", "to 119.4"),
        ("gamma = \"gamma.csv\"\nwhite = 80", "line 6", "already says"),
        ("[photodiode]\ncorner = \"topleft\"", "line 6", "did you mean \"top-left\""),
    ];
    for (text, place, words) in cases {
        let error = read(text).unwrap_err();
        assert_eq!(error.place(), Some(place), "{error}");
        assert!(error.to_string().contains(words), "{error}");
        assert!(error.file().unwrap().ends_with("design.toml"));
    }
    let absent = read("gamma = \"absent.csv\"").unwrap_err();
    assert!(absent.file().unwrap().ends_with("absent.csv"));
    let many = format!("{:?}", (0..40).collect::<Vec<_>>());
    let keys =
        ["head_yaw", "head_pitch", "head_roll", "gaze_yaw"].map(|key| format!("{key} = {many}"));
    assert!(
        read(&format!("[factors]\n{}", keys.join("\n")))
            .unwrap_err()
            .problem()
            .contains("more than")
    );
}

#[test]
fn a_later_version_is_refused_before_its_keys_are() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("version = 2\nnovelty = 1\n{SCREEN}")).unwrap();
    assert_eq!(Design::read(file.path()).unwrap_err().advice(), "use a newer Mimique");
}

#[test]
fn the_essence_ignores_all_that_changes_no_pixel() {
    let essence = |text| read(text).unwrap().essence().to_owned();
    let plain = essence("[timing]\nstill = true\n[factors]\nintensity = 1\nhead_yaw = 3");
    let retyped = "[factors] # Levels\nhead_yaw=3\nintensity=1\n\
                   [timing]\nstill = true\nrefreshes = 9\ngap_refreshes = 5";
    assert_eq!(plain, essence(retyped));
    assert_ne!(plain, essence("[timing]\nstill = true\n[factors]\nintensity = 1\nhead_yaw = 4"));
    assert_ne!(essence("[timing]\nrefreshes = 9"), essence("[timing]\nrefreshes = 8"));
}

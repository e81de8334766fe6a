//! Pixar's `usd-core` validates and evaluates the same files as we do.

use std::process::Command;

use mimique_jobs::{Format, Runner};

use crate::round_trips::dressed;
use crate::{Desk, assert_close, fixture, frames, macaque, performance, played};

fn pixar() -> Option<Command> {
    mimique_testkit::python_with(&["pxr", "numpy"])
}

#[track_caller]
fn assert_valid(reports: &[String], count: usize) {
    assert_eq!(reports.len(), count);
    for report in reports {
        let report: serde_json::Value = serde_json::from_str(report).unwrap();
        assert!(report["validators"].as_u64() > Some(15), "{report}");
        assert_eq!(report["faults"], serde_json::json!([]));
    }
}

#[test]
fn it_finds_no_fault_in_a_real_head_and_plays_it_as_bake_does() {
    let Some(pixar) = pixar() else { return };
    let desk = Desk::new();
    let [rig, clip] = macaque(&desk, 3);
    Runner::default().bake(&rig, &clip, desk.at("head.usdz")).unwrap();
    let steps = "validate head.usdz play head.usdz 0 3 pixar.npy";
    assert_valid(&desk.judge(pixar, "usd_judge.py", steps), 1);
    assert_close(&played(&rig, &clip), &frames(&desk.at("pixar.npy")), "the macaque");
}

#[test]
fn it_takes_textures_odd_names_and_caches_and_we_read_them_back_from_its_own_writers() {
    let Some(pixar) = pixar() else { return };
    let (desk, original) = (Desk::new(), dressed());
    let [rig, clip] = desk.save(&original, &performance(&original, 5, Some(101.0)));
    let mut runner = Runner::default();
    runner.convert(&rig, None, desk.at("still.usda")).unwrap();
    for name in ["rig.usda", "rig.usdz"] {
        runner.bake(&rig, &clip, desk.at(name)).unwrap();
    }
    runner.bake(&rig, &clip, desk.at("take.pc2")).unwrap();
    runner.settings.input_rate = Some("30".parse().unwrap());
    runner.settings.units = Some(original.space.units);
    runner.settings.axes = Some(original.space.axes);
    runner.convert(desk.at("take.pc2"), None, desk.at("points.usda")).unwrap();
    runner.settings.format = Some(Format::UsdzCache);
    runner.convert(desk.at("take.pc2"), Some(&rig), desk.at("cache.usdz")).unwrap();
    runner.settings.format = None;
    runner.convert(desk.at("take.pc2"), Some(&rig), desk.at("cache.usda")).unwrap();
    let steps = "validate still.usda validate rig.usda validate rig.usdz validate cache.usdz
                 validate points.usda play rig.usdz 101 5 rig.npy play cache.usdz 101 5 cache.npy
                 play points.usda 101 5 points.npy convert rig.usda rig.usdc convert rig.usdc again.usda
                 convert rig.usdc theirs.usdz convert cache.usda cache.usdc
                 convert cache.usdc theirs-cache.usdz";
    assert_valid(&desk.judge(pixar, "usd_judge.py", steps), 5);
    let truth = played(&rig, &clip);
    for name in ["rig.npy", "cache.npy", "points.npy", "cache.usdc", "theirs-cache.usdz"] {
        assert_close(&truth, &frames(&desk.at(name)), name);
    }
    let ours = Runner::default().open_rig(desk.at("rig.usda")).unwrap();
    for name in ["rig.usdc", "again.usda", "theirs.usdz"] {
        let mut runner = Runner::default();
        assert!(runner.open_rig(desk.at(name)).unwrap() == ours, "{name}");
        assert_eq!(runner.open_clip(desk.at(name)), Runner::default().open_clip(&clip), "{name}");
        assert_eq!(runner.warnings[..], []);
    }
}

#[test]
fn we_evaluate_other_peoples_files_as_it_does() {
    let (Some(pixar), Some(real)) = (pixar(), mimique_testkit::data("usd")) else { return };
    let desk = Desk::new();
    let files = [
        (fixture("character.usda"), 11, 9),
        (fixture("shot.usda"), 21, 9),
        (real.join("blendshape-and-animation-test-001.usda"), 1, 250),
        (real.join("simple-blendshape-test-001.usda"), 0, 1),
        (real.join("blendshape.usda"), 0, 1),
        (real.join("blendshape.usdc"), 0, 1),
    ];
    let (mut steps, mut names) = (String::new(), Vec::new());
    for (path, first, count) in &files {
        let name = path.file_name().unwrap().to_str().unwrap();
        desk.write(name, std::fs::read(path).unwrap());
        steps += &format!(" play {name} {first} {count} {name}.npy");
        names.push((name.to_owned(), format!("{name}.npy"), *count));
    }
    for (name, source) in [("character.usdc", "character.usda"), ("shot.usdz", "shot.usda")] {
        steps += &format!(" convert {source} {name}");
        names.push((name.into(), format!("{source}.npy"), 9));
    }
    desk.judge(pixar, "usd_judge.py", &steps);
    for (name, theirs, count) in names {
        let (path, theirs) = (desk.at(&name), frames(&desk.at(&theirs)));
        assert_close(&frames(&path), &theirs, &name);
        let rig = Runner::default().open_rig(&path).unwrap();
        assert!(!rig.shapes.is_empty(), "{name}");
        let as_rig =
            if count > 1 { played(&path, &path) } else { vec![rig.pose(&rig.graph.defaults())] };
        assert_close(&as_rig, &theirs, &format!("{name} as a rig"));
    }
}

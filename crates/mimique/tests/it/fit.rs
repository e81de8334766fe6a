//! The flags of `fit`, on the small rig.

use crate::desk::{Desk, FRAMES, coordinates, farthest, pc2, planted, planted_frames};

fn fitted(desk: &Desk, flags: &str) -> crate::desk::Table {
    desk.run(&format!("fit {flags} -o fitted.csv"));
    desk.table("fitted.csv")
}

fn mapped(change: impl Fn([f32; 3]) -> [f32; 3]) -> Vec<Vec<[f32; 3]>> {
    planted_frames().iter().map(|frame| frame.iter().copied().map(&change).collect()).collect()
}

#[test]
fn exact_recovers_planted_weights_and_head_pose() {
    let desk = Desk::new();
    let (sin, cos) = 0.2f32.sin_cos();
    let turned = mapped(|[x, y, z]| [cos * x + sin * z + 3.0, y, cos * z - sin * x]);
    desk.write("turned.pc2", pc2(&turned));
    let table = fitted(&desk, "rig turned.pc2 --exact");
    assert!(table.planted_error() < 1e-3);
    assert_eq!(
        table.names[5..].join(","),
        "head_tx,head_ty,head_tz,head_qx,head_qy,head_qz,head_qw"
    );
    assert!(farthest(table.column("head_tx"), [0.03; FRAMES]) < 1e-5);
    assert!(farthest(table.column("head_qy"), [0.1f32.sin(); FRAMES]) < 1e-4);

    desk.run("bake rig fitted.csv -o again.pc2");
    assert!(farthest(coordinates(desk.frames("again.pc2")), coordinates(turned)) < 2e-3);
}

#[test]
fn a_settings_file_does_what_its_flags_do_and_yields_to_those_that_are_typed() {
    let desk = Desk::new();
    desk.write("mask.json", format!("{:?}", (0..60).collect::<Vec<_>>()));
    let settings = "head = 'fixed'\nshape_weight = 3\ninitial_weight = 0.5\ninput_fps = 15\n\
                    exclude = ['jawOpen']\n[regularize]\n'mouth*' = 2\n[mask]\n0-59 = 1\n";
    desk.write("fit.toml", settings);
    let clip = |flags: &str| {
        desk.run(&format!("fit rig take.pc2 {flags} -o fitted.csv"));
        desk.text("fitted.csv")
    };
    let shared = "--shape-weight 3 --regularize mouth*=2 --mask mask.json";
    let same = "--head fixed --initial-weight 0.5 --input-fps 15 --exclude jawOpen";
    assert_eq!(clip("--settings fit.toml"), clip(&format!("{shared} {same}")));
    // These are the flags' defaults, and still outrank the file.
    let typed = "--head solve --initial-weight 0 --input-fps 60 --exclude *_R";
    assert_eq!(clip(&format!("--settings fit.toml {typed}")), clip(&format!("{shared} {typed}")));

    desk.write("bad.toml", "\nshape_wieght = 2");
    let words = ["bad.toml", "line 2", "shape_weight"];
    desk.refuses(1, "fit rig take.pc2 --settings bad.toml -o a.csv", &words);
}

#[test]
fn a_fixed_head_has_no_pose() {
    let table = fitted(&Desk::new(), "rig take.pc2 --head fixed");
    assert_eq!(table.names.len(), 5);
    assert!(table.planted_error() < 0.02);
}

#[test]
fn fps_times_a_take_that_has_no_rate_and_resamples_one_that_has() {
    let desk = Desk::new();
    for (flags, rows, seconds) in
        [("", FRAMES, 0.5), ("--fps 30", FRAMES, 1.0), ("--input-fps 15 --fps 30", 61, 2.0)]
    {
        let times = fitted(&desk, &format!("rig take.pc2 {flags}")).column("time");
        assert_eq!((times.len(), times[0], times[rows - 1]), (rows, 0.0, seconds), "{flags}");
    }
}

#[test]
fn excluded_controls_keep_their_initial_values() {
    let desk = Desk::new();
    desk.write("start.csv", "time,mouthSmile_R\n0,0.9\n");
    let lists = "--include mouth*,jaw???? --exclude *_R --initial start.csv";
    let table = fitted(&desk, &format!("rig take.pc2 --head fixed {lists}"));
    assert_eq!(table.column("mouthSmile_R"), [0.9; FRAMES]);
    assert_eq!(table.column("browInnerUp"), [0.0; FRAMES]);
    assert!(table.column("jawOpen")[FRAMES - 1] > 0.8);
}

#[test]
fn regularising_a_control_holds_it_back() {
    let table = fitted(&Desk::new(), "rig take.pc2 --head fixed --regularize jawOpen=100");
    assert!(table.column("jawOpen").iter().all(|&value| value < 0.1));
    assert!(table.column("browInnerUp")[0] > 0.9);
}

#[test]
fn a_mask_hides_bad_vertices() {
    let desk = Desk::new();
    let mut frames = planted_frames();
    frames.iter_mut().for_each(|frame| frame[4][1] -= 1.5);
    desk.write("dented.pc2", pc2(&frames));
    desk.write("mask.json", format!("{:?}", (5..81).collect::<Vec<_>>()));
    assert!(fitted(&desk, "rig dented.pc2 --exact").planted_error() > 0.05);
    assert!(fitted(&desk, "rig dented.pc2 --exact --mask mask.json").planted_error() < 1e-3);
}

#[test]
fn units_and_up_describe_the_cache_when_the_rig_states_its_own() {
    let desk = Desk::new();
    desk.run("convert rig -o rig.glb");
    desk.write("blender.pc2", pc2(&mapped(|[x, y, z]| [10.0 * x, -10.0 * z, 10.0 * y])));
    for flags in ["rig.glb --units mm --up z", "rig --units cm --take-units mm --take-up z"] {
        let table = fitted(&desk, &format!("{flags} blender.pc2 --exact --head fixed"));
        assert!(table.planted_error() < 1e-3, "{flags}");
    }
}

#[test]
fn mapped_markers_are_fitted_across_a_gap() {
    let desk = Desk::new();
    let places = [4, 13, 25, 34, 19, 28, 40, 67, 76, 72, 80, 0, 8];
    let mut trc = format!(
        "PathFileType\t4\t(X/Y/Z)\tdots.trc\nDataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\n\
         30\t30\t{FRAMES}\t{}\tmm\nFrame#\tTime\t",
        places.len()
    );
    trc.extend(places.map(|vertex| format!("dot{vertex}\t\t\t")));
    trc.push_str("\n\t\tX1\tY1\tZ1\n");
    for (index, frame) in planted_frames().iter().enumerate() {
        trc += &format!("\n{}\t{}", index + 1, index as f32 / 30.0);
        trc.extend(places.map(|vertex| match frame[vertex].map(|value| value * 10.0) {
            _ if vertex == 13 && (10..15).contains(&index) => "\t\t\t".into(),
            [x, y, z] => format!("\t{x}\t{y}\t{z}"),
        }));
    }
    desk.write("dots.trc", trc + "\n");
    let map = places.map(|vertex| format!("\"dot{vertex}\": {vertex}"));
    desk.write("map.json", format!("{{{}}}", map.join(",")));
    let table = fitted(&desk, "rig dots.trc --units cm --markers map.json --exact");
    assert!(table.planted_error() < 1e-3);
    assert_eq!(table.column("time")[FRAMES - 1], 1.0);

    let line = "fit rig dots.trc --markers map.json --write-markers";
    desk.refuses(2, &format!("{line} map.json -o a.csv"), &["map.json", "input"]);
    desk.refuses(2, &format!("{line} a.json -o a.json"), &["a.json", "two results"]);
}

#[test]
fn the_result_can_be_the_rig_animated() {
    let desk = Desk::new();
    desk.run("fit rig take.pc2 --exact --fps 30 -o animated.glb");
    mimique_testkit::validate_gltf(&desk.path("animated.glb"));
    desk.run("convert animated.glb -o back.csv");
    let expected = (0..FRAMES).map(|frame| planted(frame)[0]);
    assert!(farthest(desk.table("back.csv").column("jawOpen"), expected) < 1e-3);
}

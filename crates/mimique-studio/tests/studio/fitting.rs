//! Fitting a take, on synthetic takes of the macaque.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use egui::vec2;
use glam::Vec3;
use mimique_jobs::session::fitting::Recipe;
use mimique_jobs::{FitSettings, Runner};
use mimique_rig::{Clip, ClosureKind, Curve, Rate, Rig};
use mimique_studio::fitting::Fitting;
use mimique_studio::workspace::{Part, Tab};

use crate::driver::Driver;

const RIG: &str = "builtin:macaque";
const FRAMES: usize = 7;

/// The jaw opens evenly to 0.6, while a smile comes and goes.
fn planted() -> Clip {
    let curve = |name, value: fn(f64) -> f64| {
        Curve::from_samples(
            name,
            (0..FRAMES).map(|frame| (frame as f64 / 60.0, value(frame as f64))),
        )
    };
    let mut clip = Clip::default();
    clip.curves = vec![
        curve("jawOpen", |frame| 0.1 * frame),
        curve("mouthSmileLeft", |frame| frame * (6.0 - frame) / 18.0),
    ];
    clip.rate = Some(Rate::DEFAULT);
    clip
}

fn cache(folder: &Path) -> PathBuf {
    let (clip, take, mut runner) =
        (folder.join("planted.json"), folder.join("take.pc2"), Runner::default());
    runner.save_clip(&planted(), &clip).unwrap();
    runner.bake(RIG, &clip, &take).unwrap();
    take
}

/// Solves the whole take, saves the settings, and checks that the command's job agrees.
fn solve_both_ways(studio: &mut Driver, take: &Path) -> Clip {
    let (settings, output) = (take.with_extension("toml"), take.with_file_name("fitted.json"));
    studio.click("Find the worst");
    studio.click("Solve the whole take");
    studio.click("Save settings…");
    studio.choose(&settings);
    assert!(studio.shows("solved") && studio.shows("Copy the command line"));

    let (mut runner, settings) = (Runner::default(), FitSettings::read(settings).unwrap());
    let outcomes = runner.fit(RIG, &[take.into()], &output, &settings, |_, _| ()).unwrap();
    outcomes[0].result.as_ref().unwrap();
    let (own, theirs) = (studio.desk().work().clip.to_clip(), runner.open_clip(output).unwrap());
    let values = |clip: &Clip| -> Vec<f64> {
        clip.curves.iter().flat_map(|curve| curve.keys.iter().map(|key| key.value)).collect()
    };
    assert_eq!(values(&own), values(&theirs));
    own
}

fn recipe(studio: &mut Driver) -> Recipe {
    studio.desk().work().fitting.recipe().clone()
}

/// The middle of the lips at rest, and half their width.
fn mouth(rig: &Rig) -> (Vec3, f32) {
    let anatomy = rig.find_anatomy();
    let lips = anatomy.closure(ClosureKind::Lips).unwrap().bounds(&rig.mesh.points).unwrap();
    (lips.center().with_z(lips.max.z), lips.size().x / 2.0)
}

#[test]
fn a_take_is_tuned_solved_run_from_its_settings_and_undone() {
    let folder = tempfile::tempdir().unwrap();
    let (take, mut studio) = (cache(folder.path()), Driver::open(&[RIG]));
    studio.tab(Tab::Fit);
    assert!(studio.shows("Open a take of this rig"));
    studio.click("Open a take…");
    studio.choose(&take);
    studio.desk().transport.seek(3.0 / 60.0);
    studio.settle();
    assert!(studio.shows("preview") && studio.shows("Frame 3: 0.00 mm off"));

    studio.type_in("Search controls", "mouthSmileLeft");
    studio.click("mouthSmileLeft");
    studio.click("Exclude");
    assert_eq!(recipe(&mut studio).options.exclude, ["mouthSmileLeft"]);
    assert!(studio.shows("8 gaze") && studio.shows("Frame 3: "));
    assert!(!studio.shows("0.00 mm off"), "the frame is solved again without the smile");
    studio.type_in("Search controls", "cheekPuff");
    studio.blur();
    studio.click("cheekPuff");
    studio.click("Regularise");
    studio.slide("Pull to zero", 0.5);
    studio.slide("Closure weight", 2.5);

    let rig = studio.desk().rig();
    let (lips, half) = mouth(&rig);
    studio.click("Mask");
    studio.slide("Radius", 7.0);
    let cheek = studio.screen(lips + Vec3::new(0.8, 0.8, 0.0) * half);
    studio.drag(cheek, cheek - vec2(0.0, 30.0));
    let mask = recipe(&mut studio).options.mask.expect("a stroke makes the mask the user's");
    let painted = |sign: f32| {
        let points = rig.mesh.points.iter().zip(mask.weights());
        let near = |point: &Vec3| point.x * sign > 0.0 && point.distance(lips) < 3.0 * half;
        points.filter(|(point, weight)| near(point) && **weight == 0.0).count()
    };
    assert!(painted(1.0) > 5 && painted(1.0) == painted(-1.0), "it is mirrored");

    studio.click("Closures");
    studio.click("Part the lips");
    for (edge, height) in [("Upper edge", 0.1), ("Lower edge", -0.1)] {
        studio.click(edge);
        for across in [-0.6, 0.6, 0.0] {
            studio.click_at(studio.screen(lips + Vec3::new(across, height, 0.0) * half));
        }
    }
    let splines = &recipe(&mut studio).splines[0];
    assert!(splines.upper.len() == 3 && splines.lower.len() == 3);
    assert!(splines.upper.iter().map(|point| point.position(&rig.mesh.points).x).is_sorted());

    let (before, work) = (recipe(&mut studio), studio.desk().work().clone());
    assert_eq!(before.options.regularization, [("cheekPuff".into(), 0.5)]);
    let runner = &mut Runner::default();
    let stash = work.fitting.stash(&work, folder.path(), runner).unwrap();
    let recovered = Fitting::recover(&stash, folder.path(), &rig, runner).unwrap();
    assert!(*recovered.recipe() == before && recovered.has_take());
    assert!(recovered.documents(&work)[0].is_unsaved());

    let clip = solve_both_ways(&mut studio, &take);
    assert!((clip.curve("jawOpen").unwrap().value_at(0.1) - 0.6).abs() < 0.02);
    assert_eq!(clip.curve("mouthSmileLeft").unwrap().value_at(0.05), 0.0);

    // The take, two roles, a pull, a weight, a stroke, six points and the solve.
    assert_eq!(studio.undo_all(), 13);
    let work = studio.desk().work().clone();
    assert!(!work.fitting.has_take() && work.clip.curves.is_empty());
    assert_eq!(recipe(&mut studio), Recipe::default());
}

/// A TRC file of markers on vertices that are spread over the front of the face.
fn markers(rig: &Rig, path: &Path) {
    let (points, (lips, half)) = (&rig.mesh.points, mouth(rig));
    let nearest = |at: usize| {
        let wanted =
            lips + Vec3::new((at % 5) as f32 - 2.0, (at / 5) as f32 - 1.4, 0.0) * 0.6 * half;
        let cost = |&v: &usize| (points[v] - wanted).truncate().length() - 0.2 * points[v].z;
        (0..points.len()).min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap()
    };
    let vertices: Vec<usize> = (0..30).map(nearest).collect();
    let names: String = (0..30).map(|marker| format!("M{marker}\t\t\t")).collect();
    let axes: String = (1..=30).map(|n| format!("\tX{n}\tY{n}\tZ{n}")).collect();
    let mut text = format!(
        "PathFileType\t4\t(X/Y/Z)\ttake.trc\nDataRate\tCameraRate\tNumFrames\tNumMarkers\tUnits\n\
         60\t60\t{FRAMES}\t30\tmm\nFrame#\tTime\t{names}\n\t{axes}\n"
    );
    let jaw = rig.graph.controls().position(|node| node.name == "jawOpen").unwrap();
    for frame in 0..FRAMES {
        let mut controls = rig.graph.defaults();
        controls[jaw] = 0.1 * frame as f64;
        let posed = rig.pose(&controls);
        let numbers = vertices.iter().flat_map(|&vertex| (posed[vertex] * 1e3).to_array());
        let numbers: Vec<_> = numbers.map(|number| number.to_string()).collect();
        writeln!(text, "{}\t{}\t{}", frame + 1, frame as f64 / 60.0, numbers.join("\t")).unwrap();
    }
    std::fs::write(path, text).unwrap();
}

#[test]
fn a_marker_is_moved_and_another_left_out_while_the_rest_stay() {
    let (folder, mut studio) = (tempfile::tempdir().unwrap(), Driver::open(&[RIG]));
    let (take, rig) = (folder.path().join("take.trc"), studio.desk().rig());
    markers(&rig, &take);
    studio.desk().open([take.clone()]);
    studio.settle();
    assert_eq!(studio.desk().tab, Tab::Fit);
    studio.click("Markers");
    assert!(studio.shows("placed automatically"));
    studio.click("M0");
    studio.click("Leave it out");
    let markers = recipe(&mut studio).options.markers;
    let before = markers.map.expect("the places become the user's");
    assert!(before.len() > 20 && before.iter().all(|marker| marker.0 != "M0"));
    assert_eq!(markers.neutral_frame, Some(0), "motion is still what is fitted");

    let moved = before.iter().position(|marker| marker.0 == "M12").unwrap();
    let from = studio.screen(before[moved].1.position(&rig.mesh.points));
    studio.drag(from, from + vec2(14.0, 0.0));
    let after = recipe(&mut studio).options.markers.map.unwrap();
    let differing: Vec<_> = (0..before.len()).filter(|&at| before[at] != after[at]).collect();
    assert_eq!(differing, [moved]);
    let shown = studio.screen(after[moved].1.position(&rig.mesh.points));
    assert!(shown.distance(from + vec2(14.0, 0.0)) < 2.0);

    let clip = solve_both_ways(&mut studio, &take);
    assert!(clip.curve("jawOpen").unwrap().value_at(0.1) > 0.3);
    assert_eq!(studio.undo_all(), 4);
    assert_eq!(recipe(&mut studio), Recipe::default());
}

#[test]
fn settings_for_another_mesh_are_refused_and_leave_the_open_ones_alone() {
    let (folder, mut studio) = (tempfile::tempdir().unwrap(), Driver::open(&[RIG]));
    let path = folder.path().join("other.toml");
    std::fs::write(&path, "format = 'mimique-fit'\nvertices = 12\nsmoothing = 3\n").unwrap();
    studio.tab(Tab::Fit);
    studio.slide("Smoothing", 2.0);
    studio.desk().open([path]);
    studio.settle();
    assert!(studio.shows("for a mesh of 12 vertices"));
    assert_eq!(recipe(&mut studio).options.smoothing, 2.0);
}

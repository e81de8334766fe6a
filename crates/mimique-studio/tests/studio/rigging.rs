//! Rigging a head: a transfer between two heads, brushes, and a check with its repair.

use egui::vec2;
use glam::{Vec3, vec3};
use mimique_jobs::{Fault, Runner, TransferSettings};
use mimique_rig::Rig;
use mimique_studio::rigging::Rigging;
use mimique_studio::workspace::{Part, Tab};

use crate::driver::Driver;

fn shape(rig: &Rig, name: &str) -> usize {
    rig.shapes.iter().position(|shape| shape.name == name).unwrap()
}

#[test]
fn a_scan_is_rigged_by_landmarks_that_the_command_takes_and_undone() {
    let scan = mimique_testkit::data("lee-perry-smith/LeePerrySmith.obj");
    let (Some(scan), Some(_)) = (scan, mimique_testkit::human_assets()) else { return };
    let (folder, mut studio) = (tempfile::tempdir().unwrap(), Driver::open(&["builtin:human"]));
    let (template, original) = (studio.desk().rig(), scan);
    let scan = folder.path().join("LeePerrySmith.obj");
    std::fs::copy(&original, &scan).unwrap();
    studio.tab(Tab::Rig);
    studio.click("Open a head…");
    studio.choose(&scan);
    assert!(studio.shows("LeePerrySmith.obj") && studio.shows("builtin:human"));

    // The heads stand 12 cm to each side, with their eyes at a height of zero.
    let foreheads = [-0.121, 0.121].map(|x| studio.screen(vec3(x, 0.06, 0.07)));
    studio.click_at(foreheads[0]);
    studio.click_at(foreheads[1]);
    let before = studio.desk().work().rigging.landmarks().clone();
    studio.drag(foreheads[1], foreheads[1] + vec2(0.0, 10.0));
    let pairs = studio.desk().work().rigging.landmarks().clone();
    let names: Vec<_> = pairs.source.iter().chain(&pairs.target).map(|mark| &mark.0).collect();
    assert_eq!(names, ["pair 1", "pair 1"]);
    assert!(pairs.source == before.source && pairs.target != before.target);

    let (work, mut runner) = (studio.desk().work().clone(), Runner::default());
    let stash = work.rigging.stash(&work, folder.path(), &mut runner).unwrap();
    let recovered = Rigging::recover(&stash, folder.path(), &template, &mut runner).unwrap();
    assert!(*recovered.landmarks() == pairs && recovered.documents(&work)[0].is_unsaved());
    std::fs::remove_file(&scan).unwrap();
    let recovered = Rigging::recover(&stash, folder.path(), &template, &mut runner).unwrap();
    assert!(*recovered.landmarks() == pairs, "they outlast the head's file");
    assert!(runner.warnings.iter().any(|own| own.message.contains("autosaved copy")));
    std::fs::copy(&original, &scan).unwrap();

    let (file, output) = (folder.path().join("pairs.json"), folder.path().join("rigged.glb"));
    studio.click("Save landmarks…");
    studio.choose(&file);
    studio.click("Transfer the controls");
    let rigged = studio.desk().rig();
    assert_eq!(rigged.graph.controls().len(), template.graph.controls().len());
    assert!(studio.desk().work().head.is_unsaved() && studio.shows("The neutral"));

    let mut settings = TransferSettings::default();
    settings.landmarks = Some(file);
    runner.transfer("builtin:human", &scan, &output, &settings).unwrap();
    let theirs = runner.open_rig(&output).unwrap();
    let all = vec![0.3; rigged.graph.controls().len()];
    let (own, theirs) = (rigged.pose(&all), theirs.pose(&all));
    assert!(own.len() == theirs.len() && own.iter().zip(theirs).all(|(a, b)| a.distance(b) < 1e-6));

    assert_eq!(studio.undo_all(), 5);
    assert!(studio.desk().rig() == template && studio.desk().work().unsaved().is_empty());
}

/// The macaque with only its blinks and smiles, the left blink weak and a spike in each smile.
fn damaged() -> (Rig, [usize; 2]) {
    let whole = Runner::default().open_rig("builtin:macaque").unwrap();
    let names = ["eyeBlinkLeft", "eyeBlinkRight", "mouthSmileLeft", "mouthSmileRight"];
    let mut shapes = names.map(|name| whole.shapes[shape(&whole, name)].clone());
    shapes[0].offsets.iter_mut().for_each(|offset| *offset *= 0.75);
    let (points, head) = (&whole.mesh.points, whole.head_bounds().unwrap());
    let spikes = [1.0, -1.0].map(|side| {
        let brow = head.center() + head.size() * vec3(0.15 * side, 0.35, 0.0);
        let cost = |&v: &usize| (points[v] - brow).truncate().length() - 0.1 * points[v].z;
        (0..points.len()).min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap()
    });
    for (smile, spike) in shapes[2..].iter_mut().zip(spikes) {
        let mut offsets = smile.dense(points.len());
        offsets[spike] += Vec3::Z * 0.004;
        smile.set_offsets(offsets);
    }
    (Rig::new(whole.mesh.clone(), shapes.into()).unwrap(), spikes)
}

#[test]
fn a_rig_is_brushed_checked_repaired_and_undone() {
    let (folder, (rig, spikes)) = (tempfile::tempdir().unwrap(), damaged());
    let path = folder.path().join("damaged.glb");
    Runner::default().save_rig(&rig, &path).unwrap();
    let mut studio = Driver::open(&[path]);
    let opened = studio.desk().rig();
    studio.tab(Tab::Rig);
    studio.click("Brushes");
    studio.click("mouthSmileLeft");
    let at = studio.screen(opened.mesh.points[spikes[0]]);
    studio.drag(at - vec2(8.0, 0.0), at + vec2(8.0, 0.0));
    let mended = studio.desk().rig();
    for (name, spike) in ["mouthSmileLeft", "mouthSmileRight"].into_iter().zip(spikes) {
        let height = |rig: &Rig| rig.shapes[shape(rig, name)].offset(spike).length();
        assert!(height(&opened) > 0.003 && height(&mended) < 0.0005, "{name}");
    }
    assert_eq!(mended.mesh, opened.mesh);

    studio.click("The neutral");
    studio.click("Relax");
    studio.click("Symmetry");
    studio.drag(at, at + vec2(8.0, 0.0));
    let relaxed = studio.desk().rig();
    let pairs = relaxed.mesh.points.iter().zip(&opened.mesh.points);
    let moved: Vec<_> = pairs.filter(|(new, old)| new != old).map(|pair| pair.1).collect();
    let center = opened.mesh.points[spikes[0]];
    let reach = moved.iter().map(|point| point.distance(center)).reduce(f32::max).unwrap();
    assert!(reach < center.x.abs(), "it stays by the stroke, on its own side: {reach}");
    assert_eq!(relaxed.shapes, mended.shapes);

    let has_gap = |studio: &mut Driver| {
        studio
            .desk()
            .work()
            .rigging
            .findings()
            .iter()
            .find(|own| own.kind == Fault::LidGap)
            .cloned()
    };
    studio.click("Faults");
    studio.click("Check the rig");
    let gap = has_gap(&mut studio).expect("the weak blink is found");
    studio.click("Lid gap: eyeBlinkLeft");
    let mut blink = relaxed.graph.defaults();
    blink[0] = 1.0;
    let place = studio.screen(relaxed.pose(&blink)[gap.vertex.unwrap() as usize]);
    assert!(place.distance(studio.rect("Viewport").center()) < 2.0, "the camera goes to it");
    studio.click("Repair this kind");
    assert!(has_gap(&mut studio).is_none());

    assert_eq!(studio.undo_all(), 3);
    assert!(studio.desk().rig() == opened && studio.desk().work().unsaved().is_empty());
}

#[test]
fn the_choice_of_controls_to_transfer_is_undone() {
    let mut studio = Driver::open(&["builtin:macaque"]);
    studio.tab(Tab::Rig);
    studio.type_in("Exclude", "tongue*");
    assert_eq!(studio.undo_all(), 1);
    assert_eq!(studio.node("Exclude").value().unwrap_or_default(), "");
}

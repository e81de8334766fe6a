//! Sliders, direct manipulation, the pose library and the face graph.

use egui::{Key, Modifiers, vec2};
use glam::Vec3;
use mimique_jobs::{MuscleSettings, Runner};
use mimique_rig::{Clip, Curve, LinkFunction, Owner, Rig};
use mimique_studio::workspace::Tab;
use tempfile::TempDir;

use crate::curves::{clip, curve, opened};
use crate::driver::Driver;

fn control(rig: &Rig, name: &str) -> usize {
    rig.graph.controls().position(|node| node.name == name).unwrap()
}

fn value(driver: &mut Driver, name: &str) -> f64 {
    driver.desk().pose().0[control(&driver.desk().rig(), name)]
}

fn points(driver: &mut Driver) -> Vec<Vec3> {
    driver.desk().rig().pose(&driver.desk().pose().0)
}

/// A vertex of the face's front that `name` moves far, and where 0.8 of it takes that vertex.
fn moved_by(rig: &Rig, name: &str) -> (usize, Vec3) {
    let mut pose = rig.graph.defaults();
    let rest = rig.pose(&pose);
    pose[control(rig, name)] = 0.8;
    let posed = rig.pose(&pose);
    let travel = |vertex: usize| rest[vertex].distance(posed[vertex]);
    let most = (0..rest.len()).map(travel).fold(0.0, f32::max);
    let far = (0..rest.len()).filter(|&vertex| travel(vertex) > 0.8 * most);
    let vertex = far.max_by(|&a, &b| rest[a].z.total_cmp(&rest[b].z)).unwrap();
    (vertex, posed[vertex])
}

/// Drags the brow as a control would move it, and checks that the skin follows the pointer.
fn drag_the_brow(driver: &mut Driver) {
    driver.press(Modifiers::NONE, Key::Num1);
    let (vertex, goal) = moved_by(&driver.desk().rig(), "browOuterUpLeft");
    let (from, to) = (points(driver)[vertex], driver.screen(goal));
    let from = driver.screen(from);
    driver.drag(from, to);
    let reached = points(driver)[vertex];
    let short = driver.screen(reached).distance(to);
    assert!(
        from.distance(to) > 8.0 && short < 0.25 * from.distance(to),
        "{short} of {from} to {to}"
    );
}

#[test]
fn a_slider_keys_its_control_and_eases_into_the_clip() {
    let (mut driver, ..) = opened();
    driver.tab(Tab::Pose);
    driver.desk().transport.seek(1.0);
    driver.type_in("Search controls", "JAW open");
    assert!(driver.shows("jawOpen") && !driver.shows("jawLeft"));
    let rect = driver.rect("jawOpen");
    driver.drag(rect.lerp_inside(vec2(0.6, 0.5)), rect.lerp_inside(vec2(0.2, 0.5)));
    let (new, old) = (curve(&mut driver, "jawOpen"), clip().curves.remove(0));
    assert_eq!((new.value_at(1.0), new.owner), (0.2, Owner::Artist));
    assert!(
        [0.3, 0.75, 1.25, 1.9].iter().all(|&t| (new.value_at(t) - old.value_at(t)).abs() < 1e-9)
    );
    assert_eq!(driver.undo_all(), 1);
}

#[test]
fn posing_a_clip_in_another_spelling_keeps_its_motion_and_its_other_curves() {
    let folder = TempDir::new().unwrap();
    let (path, mut foreign) = (folder.path().join("foreign.json"), Clip::default());
    let ramp = |name| Curve::from_samples(name, [(0.0, 0.0), (1.0, 1.0)]);
    foreign.curves = ["JawOpen", "eyeBlink_L", "footstep"].map(ramp).into();
    Runner::default().save_clip(&foreign, &path).unwrap();
    let mut driver = Driver::open(&[&path]);
    driver.tab(Tab::Pose);
    driver.type_in("Search controls", "jawOpen");
    driver.slide("jawOpen", 0.5);
    assert_eq!(value(&mut driver, "jawOpen"), 0.5);
    driver.desk().transport.seek(0.75);
    assert_eq!(["jawOpen", "eyeBlinkLeft"].map(|name| value(&mut driver, name)), [0.75; 2]);
    assert_eq!(curve(&mut driver, "footstep"), ramp("footstep"));
}

#[test]
fn skin_follows_a_drag_pins_hold_and_poses_are_kept() {
    let mut driver = Driver::open(&["builtin:macaque"]);
    driver.tab(Tab::Pose);
    drag_the_brow(&mut driver);
    assert!(value(&mut driver, "browOuterUpLeft") > 0.4);
    driver.type_in("Name of this pose", "wry");
    driver.click("Keep pose");
    let wry = driver.desk().pose().0;
    driver.click("Reset all");
    assert_eq!(value(&mut driver, "browOuterUpLeft"), 0.0);
    driver.click("wry");
    assert!(driver.desk().pose().0.iter().zip(&wry).all(|(a, b)| (a - b).abs() < 1e-9));
    driver.click("Reset all");

    let (rig, rest) = (driver.desk().rig(), points(&mut driver));
    let (pinned, (chin, goal)) =
        (moved_by(&rig, "mouthLowerDownLeft").0, moved_by(&rig, "jawOpen"));
    let pull = |driver: &mut Driver| {
        let from = driver.screen(rest[chin]);
        driver.drag(from, from.lerp(driver.screen(goal), 0.3));
        points(driver)
    };
    let free = pull(&mut driver)[pinned].distance(rest[pinned]);
    driver.press(Modifiers::COMMAND, Key::Z);
    driver.click("Pin");
    driver.click_at(driver.screen(rest[pinned]));
    let pin = driver.desk().work().posing.pins[0];
    driver.click("Drag skin");
    let held = pin.position(&pull(&mut driver)).distance(pin.position(&rest));
    assert!(free > 1e-3 && held < 0.2 * free, "{held} against {free}");

    let folder = TempDir::new().unwrap();
    driver.blur();
    driver.press(Modifiers::COMMAND, Key::S);
    driver.choose(folder.path().join("clip"));
    driver.choose(folder.path().join("poses.json"));
    assert!(driver.desk().work().unsaved().is_empty());
    assert_eq!(driver.undo_all(), 7);
    assert!(
        driver.desk().work().clip.curves.is_empty() && driver.desk().work().posing.pins.is_empty()
    );

    let mut other = Driver::open(&[folder.path().join("poses.json")]);
    other.click("wry");
    assert_eq!(value(&mut other, "browOuterUpLeft"), wry[control(&rig, "browOuterUpLeft")]);
}

#[test]
fn the_jaw_stays_inside_its_envelope() {
    let mut driver = Driver::open(&["builtin:macaque"]);
    driver.tab(Tab::Pose);
    let pad = driver.rect("Jaw from the front");
    driver.drag(pad.center(), pad.center_bottom() + vec2(40.0, 200.0));
    assert_eq!(
        ["jawOpen", "jawLeft", "jawRight"].map(|name| value(&mut driver, name)),
        [1.0, 0.25, 0.0]
    );
    assert_eq!(driver.undo_all(), 1);
}

#[test]
fn a_muscle_rig_is_dragged_stroked_and_let_off_model() {
    let folder = TempDir::new().unwrap();
    let (model, mut settings) = (folder.path().join("model.glb"), MuscleSettings::default());
    (settings.options.tetrahedra, settings.options.poses) = (5000, 400);
    Runner::default().muscle_build("builtin:macaque", &[], &model, &settings).unwrap();
    let mut driver = Driver::open(&[&model]);
    driver.tab(Tab::Pose);
    drag_the_brow(&mut driver);
    driver.undo_all();

    let (rig, rest) = (driver.desk().rig(), points(&mut driver));
    let (layer, muscles) = rig.muscle_parts().unwrap();
    let index =
        muscles.curves.iter().position(|own| own.groups.iter().any(|g| g == "zygomatic")).unwrap();
    let path = muscles.curves[index].path.iter().map(|point| driver.screen(point.position(&rest)));
    let path: Vec<_> = path.collect();
    driver.click("Stroke");
    driver.drag_through(&path);
    let strain = layer.strains(&rig.graph, &driver.desk().pose().0)[index];
    assert!(strain < -0.01, "{strain}");
    driver.slide("Stay on model", 0.25);
    assert_eq!(value(&mut driver, "offModel"), 0.75);
    let pad = driver.rect("Jaw from the front");
    driver.click_at(pad.center());
    let open = value(&mut driver, "mandibleOpen");
    assert!((0.3..0.7).contains(&open), "{open}");
    driver.type_in("Name of this pose", "leer");
    driver.click("Keep pose");
    assert!(!driver.desk().work().posing.library.as_ref().unwrap().holds_controls());
    assert_eq!(driver.undo_all(), 4);
}

#[test]
fn links_are_added_edited_saved_and_never_loop() {
    let (mut driver, _, folder) = opened();
    driver.desk().transport.seek(1.0);
    driver.tab(Tab::Graph);
    let add = |driver: &mut Driver, node: &str, source: &str| {
        driver.type_in("Search nodes", node);
        driver.click(node);
        driver.click_at(driver.rect("Add a link…").center());
        driver.type_in("Name of its source", source);
        driver.click(&format!("From {source}"));
    };
    add(&mut driver, "cheekPuff", "jawOpen");
    assert!(driver.shows("Input jawOpen") && driver.shows("Output cheekPuff"));
    driver.slide("Slope", 0.5);
    let (rig, pose) = (driver.desk().rig(), driver.desk().pose().0);
    let cheek = rig.graph.find("cheekPuff").unwrap();
    assert_eq!(rig.graph.evaluate(&pose)[cheek], 0.3);

    add(&mut driver, "jawOpen", "cheekPuff");
    assert!(driver.desk().error.is_some() && driver.desk().rig().graph == rig.graph);
    driver.click("Dismiss");
    let saved = folder.path().join("linked.glb");
    driver.menu("File", "Save rig as…");
    driver.choose(&saved);
    let read = Runner::default().open_rig(&saved).unwrap();
    assert_eq!(read.graph.nodes()[cheek].links.last().unwrap().function, LinkFunction::scale(0.5));
    assert_eq!(driver.undo_all(), 2);
}

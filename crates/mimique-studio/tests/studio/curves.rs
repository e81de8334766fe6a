//! The transport and the curve editor.

use std::path::PathBuf;

use egui::{Event, Key as Button, Modifiers, Pos2, vec2};
use egui_kittest::kittest::NodeT;
use mimique_jobs::Runner;
use mimique_rig::{Clip, Curve, Key, Owner};
use tempfile::TempDir;

use crate::driver::Driver;

/// Two seconds in which the jaw opens and shuts, and a blink.
pub fn clip() -> Clip {
    let curve = |name, keys: &[(f64, f64)]| {
        Curve::new(
            name,
            keys.iter().map(|&(time, value)| Key::new(time, value, 0.0, 0.0)).collect(),
        )
    };
    let mut clip = Clip::default();
    clip.curves.push(curve("jawOpen", &[(0.0, 0.0), (1.0, 0.6), (2.0, 0.0)]));
    clip.curves.push(curve("eyeBlinkLeft", &[(0.2, 0.0), (0.3, 1.0), (0.5, 0.0)]));
    clip
}

/// The macaque with [`clip`], which is in the file that is given too.
pub fn opened() -> (Driver, PathBuf, TempDir) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("clip.json");
    Runner::default().save_clip(&clip(), &path).unwrap();
    (Driver::open(&[&path]), path, folder)
}

pub fn curve(driver: &mut Driver, name: &str) -> Curve {
    driver.desk().work().clip.curve(name).unwrap_or_else(|| panic!("there is no {name}")).clone()
}

fn place(driver: &Driver, time: f64, value: f64) -> Pos2 {
    driver.harness.state().timeline.plotted(time, value).unwrap()
}

fn owner_shown(driver: &Driver, name: &str) -> String {
    driver.node(name).accesskit_node().data().description().unwrap().into()
}

#[test]
fn the_list_scrolls_to_a_curve_that_is_put_on_show() {
    let (mut driver, _, _folder) = opened();
    let clip = driver.desk().edit("add curves").clip.edit();
    (0..60).for_each(|number| _ = clip.add(&format!("event {number}"), 1.0));
    driver.settle();
    assert!(!driver.shows("event 57"));
    driver.desk().shown_curves = vec!["event 57".into()];
    driver.settle();
    assert!(driver.shows("event 57") && !driver.shows("event 20"));
}

#[test]
fn it_plays_pauses_loops_rewinds_and_scrubs() {
    let (mut driver, ..) = opened();
    driver.click("Play");
    driver.harness.run_steps(30);
    driver.click("Pause");
    let time = driver.desk().time();
    assert!((0.5..0.65).contains(&time), "{time}");
    driver.harness.run_steps(5);
    assert_eq!(driver.desk().time(), time);

    let (axis, y) =
        (driver.harness.state().timeline.axis().unwrap(), driver.rect("Time").center().y);
    driver.drag(Pos2::new(axis.x(0.2), y), Pos2::new(axis.x(1.0), y));
    let jaw = driver.desk().rig().graph.controls().position(|node| node.name == "jawOpen").unwrap();
    assert_eq!((driver.desk().time(), driver.desk().pose().0[jaw]), (1.0, 0.6));
    driver.press(Modifiers::NONE, Button::ArrowRight);
    assert_eq!(driver.desk().time(), 61.0 / 60.0);

    driver.press(Modifiers::NONE, Button::Space);
    driver.harness.run_steps(70);
    assert!(driver.desk().transport.is_playing() && driver.desk().time() < 0.5);
    driver.click("Loop");
    driver.harness.run_steps(130);
    assert_eq!((driver.desk().transport.is_playing(), driver.desk().time()), (false, 2.0));
    driver.click("Rewind");
    assert_eq!((driver.desk().time(), driver.desk().history().depth()), (0.0, 0));
}

#[test]
fn keys_are_dragged_inserted_turned_and_deleted_and_each_is_one_step() {
    let (mut driver, ..) = opened();
    driver.click("jawOpen");
    assert_eq!(owner_shown(&driver, "jawOpen"), "analysis");
    driver.drag(place(&driver, 1.0, 0.6), place(&driver, 1.25, 0.9));
    let moved = curve(&mut driver, "jawOpen").keys[1];
    assert!(moved.time == 1.25 && (moved.value - 0.9).abs() < 1e-4, "{moved:?}");
    assert_eq!(
        [owner_shown(&driver, "jawOpen"), owner_shown(&driver, "eyeBlinkLeft")],
        ["artist", "analysis"]
    );

    let handle = place(&driver, moved.time, moved.value) + vec2(38.0, 0.0);
    driver.drag(handle, place(&driver, 1.5, 0.4));
    let turned = curve(&mut driver, "jawOpen").keys[1];
    assert!(
        (turned.slope_out + 2.0).abs() < 0.01 && turned.slope_in == turned.slope_out,
        "{turned:?}"
    );
    driver.slide("Key value", 0.75);
    driver.click("Flat");
    assert_eq!(curve(&mut driver, "jawOpen").keys[1], Key::new(1.25, 0.75, 0.0, 0.0));

    driver.desk().transport.seek(0.5);
    let before = curve(&mut driver, "jawOpen").value_at(0.8);
    driver.click("Insert key");
    let inserted = curve(&mut driver, "jawOpen");
    assert!(inserted.keys[1].time == 0.5 && (inserted.value_at(0.8) - before).abs() < 1e-12);

    driver.drag(place(&driver, 0.3, 0.95), place(&driver, 1.5, 0.05));
    assert!(driver.shows("2 keys"));
    driver.harness.event(Event::Copy);
    driver.press(Modifiers::NONE, Button::Delete);
    assert_eq!(curve(&mut driver, "jawOpen").keys.len(), 2);
    driver.desk().transport.seek(1.0);
    driver.harness.event(Event::Paste("2 keys".into()));
    driver.settle();
    let times: Vec<_> = curve(&mut driver, "jawOpen").keys.iter().map(|key| key.time).collect();
    assert_eq!(times, [0.0, 1.0, 1.75, 2.0]);

    let edited = driver.desk().work().clip.to_clip();
    assert_eq!(driver.undo_all(), 7);
    assert_eq!(driver.desk().work().clip.to_clip(), clip());
    assert!(driver.desk().work().unsaved().is_empty());
    (0..7).for_each(|_| driver.press(Modifiers::COMMAND | Modifiers::SHIFT, Button::Z));
    assert_eq!(driver.desk().work().clip.to_clip(), edited);
}

#[test]
fn a_curve_that_is_given_back_is_the_analysis_s_again() {
    let (mut driver, ..) = opened();
    driver.click("jawOpen");
    driver.drag(place(&driver, 1.0, 0.6), place(&driver, 1.0, 0.2));
    assert_eq!(curve(&mut driver, "jawOpen").owner, Owner::Artist);
    driver.click("Give back");
    assert_eq!(driver.desk().work().clip.to_clip(), clip());
}

#[test]
fn the_manager_adds_and_removes_curves() {
    let (mut driver, ..) = opened();
    for name in ["cheekPuff", "footstep"] {
        driver.click_at(driver.rect("Add a curve").center());
        driver.type_in("Name of the curve", name);
        driver.click(name);
        assert_eq!(curve(&mut driver, name).owner, Owner::Artist);
    }
    assert_eq!(owner_shown(&driver, "footstep"), "unused · artist");
    driver.click("eyeBlinkLeft");
    driver.click("Remove curves");
    let clip = driver.desk().work().clip.to_clip();
    assert!(clip.curves.iter().map(|curve| &curve.name).eq(["jawOpen", "cheekPuff", "footstep"]));
    assert_eq!(driver.undo_all(), 3);
}

#[test]
fn a_curve_is_given_back_while_a_key_that_it_then_lacks_is_chosen() {
    let (mut driver, ..) = opened();
    driver.click("eyeBlinkLeft");
    driver.desk().transport.seek(1.5);
    driver.click("Insert key");
    assert_eq!(curve(&mut driver, "eyeBlinkLeft").keys.len(), 4);
    driver.click("Give back");
    assert_eq!(driver.desk().work().clip.to_clip(), clip());
}

//! Opening, saving, exporting, recovering, and the picture.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::{Key, Modifiers, vec2};
use mimique_jobs::Runner;
use mimique_jobs::session::files;
use mimique_rig::Owner;
use mimique_studio::Options;
use mimique_studio::desk::Desk;
use mimique_studio::workspace::Tab;
use tempfile::TempDir;

use crate::curves::{clip, curve, opened};
use crate::driver::{Driver, options};

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|cause| cause.to_string())
    }
}

fn drop_files(driver: &mut Driver, paths: &[&Path]) {
    let dropped = paths.iter().map(|path| Arc::new(Dropped(path.into())) as _);
    driver.harness.input_mut().dropped_files.extend(dropped);
    driver.settle();
}

fn open_the_jaw(driver: &mut Driver) {
    driver.tab(Tab::Pose);
    driver.type_in("Search controls", "jawOpen");
    driver.slide("jawOpen", 0.5);
    driver.blur();
}

#[test]
fn with_no_files_it_opens_the_macaque_and_a_clip() {
    let mut driver = Driver::open(&[""; 0]);
    assert_eq!(driver.desk().work().head.name(), "builtin:macaque");
    let first = driver.desk().pose();
    driver.click("Play");
    driver.harness.run_steps(20);
    assert_ne!(driver.desk().pose(), first);
    assert_eq!(driver.desk().history().depth(), 0);
    driver.menu("File", "Quit");
    assert!(driver.harness.state().is_leaving());
}

#[test]
fn dropped_files_open_in_any_order_and_a_bad_one_changes_nothing() {
    let (mut driver, path, folder) = opened();
    let [rig, bad] = ["rig.glb", "bad.csv"].map(|name| folder.path().join(name));
    Runner::default().save_rig(&driver.desk().rig(), &rig).unwrap();
    drop_files(&mut driver, &[&path, &rig]);
    assert_eq!(driver.desk().work().head.name(), "rig.glb");
    assert_eq!(driver.desk().history().undo_label(), Some("open clip.json"));

    open_the_jaw(&mut driver);
    let (before, depth) = (driver.desk().work().clip.revision(), driver.desk().history().depth());
    std::fs::write(&bad, "time,jawOpen\n0,0\n1,wide\n").unwrap();
    for (path, cause) in [(bad, "line 3"), (folder.path().join("absent.glb"), "absent.glb")] {
        driver.press(Modifiers::COMMAND, Key::O);
        driver.choose(&path);
        assert!(
            driver.shows("That didn't work") && driver.shows(cause),
            "{:?}",
            driver.desk().error
        );
        driver.click("Dismiss");
        assert_eq!(
            (driver.desk().work().clip.revision(), driver.desk().history().depth()),
            (before, depth)
        );
    }
}

#[test]
fn unsaved_work_is_never_lost_without_a_question() {
    let (mut driver, path, _folder) = opened();
    open_the_jaw(&mut driver);
    driver.menu("File", "Quit");
    driver.click("Cancel");
    assert!(!driver.harness.state().is_leaving());
    drop_files(&mut driver, &["builtin:yawn".as_ref()]);
    driver.click("Cancel");
    assert_eq!(curve(&mut driver, "jawOpen").owner, Owner::Artist);

    driver.press(Modifiers::COMMAND, Key::N);
    driver.click("Discard changes");
    assert!(driver.desk().work().clip.curves.is_empty());
    driver.press(Modifiers::COMMAND, Key::Z);
    assert_eq!(Runner::default().open_clip(&path).unwrap(), clip());

    driver.press(Modifiers::COMMAND, Key::Q);
    driver.click("Save changes");
    assert!(driver.harness.state().is_leaving());
    assert_eq!(Runner::default().open_clip(&path).unwrap(), driver.desk().work().clip.to_clip());
}

#[test]
fn a_long_job_shows_its_progress_and_can_be_cancelled() {
    let mut driver = Driver::open(&["builtin:macaque"]);
    let endless = |runner: &mut Runner| -> mimique_core::Result<()> {
        runner.progress.begin("Counting", u64::MAX);
        loop {
            runner.progress.advance(1)?;
            std::thread::yield_now();
        }
    };
    driver.desk().spawn("Waiting", endless, |_, ()| panic!("it was cancelled"));
    while !driver.shows("Waiting: counting") {
        driver.harness.step();
    }
    driver.click("Cancel: Waiting");
    assert!(driver.shows("Cancelled") && driver.desk().error.is_none());
}

#[test]
fn an_export_is_what_the_command_line_writes() {
    let (mut driver, path, folder) = opened();
    let mut export = |format: &str, name: &str| {
        driver.press(Modifiers::COMMAND, Key::E);
        driver.click_at(driver.rect("Format").center());
        driver.click(format);
        driver.click("Choose where…");
        driver.choose(folder.path().join(name));
        assert_eq!(driver.desk().error, None);
        std::fs::read(folder.path().join(name)).unwrap()
    };
    for (format, name) in [
        ("Table of curves (csv)", "a.csv"),
        ("glTF (glb)", "a.glb"),
        ("Point cache (pc2)", "a.pc2"),
    ] {
        let theirs = folder.path().join("convert").join(name);
        Runner::default().convert(&path, Some("builtin:macaque".as_ref()), &theirs).unwrap();
        assert!(export(format, name) == std::fs::read(theirs).unwrap(), "{format}");
    }
}

#[test]
fn every_format_that_export_lists_can_be_written() {
    let (folder, mut runner, mut clip) = (TempDir::new().unwrap(), Runner::default(), clip());
    let mesh = mimique_mesh::Mesh::new(
        glam::Vec3::AXES.map(|axis| axis * 0.2).into(),
        [[0, 1, 2]].into_iter().collect(),
    );
    let shape = mimique_rig::Shape::from_offsets("jawOpen", [glam::Vec3::Y * 0.01; 3]);
    let rig = mimique_rig::Rig::new(mesh, vec![shape]).unwrap();
    clip.phones =
        vec![mimique_rig::Interval::new(0.0, 1.0, "M"), mimique_rig::Interval::new(1.0, 2.0, "AA")];
    let kinds = [
        ("clip", files::clip_formats()),
        ("rig", files::rig_formats()),
        ("phones", files::phone_formats()),
    ];
    for (what, format) in
        kinds.iter().flat_map(|(what, all)| all.iter().map(move |&format| (*what, format)))
    {
        let end = if files::needs_folder(format) {
            "/".into()
        } else {
            format!(".{}", format.extension())
        };
        let path = folder.path().join(format!("{what}-{format}{end}"));
        let written = match what {
            "clip" => files::export_clip(
                &mut runner,
                (&rig, &Default::default()),
                (clip.clone(), None),
                &path,
                format,
            )
            .map(drop),
            "rig" => {
                files::export_rig(&mut runner, (&rig, &Default::default()), &path, Some(format))
                    .map(drop)
            }
            _ => files::export_phones((&clip, None), &path, format),
        };
        match format {
            mimique_jobs::Format::Vrm => {
                assert!(written.unwrap_err().problem().contains("only a VRM rig"))
            }
            _ => assert!(written.is_ok() && path.exists(), "{what} as {format}: {written:?}"),
        }
    }
}

#[test]
fn work_is_recovered_after_a_crash_and_not_after_a_goodbye() {
    let (_, path, folder) = opened();
    let root = folder.path().join("autosaves");
    let start = || Driver::start(Options { recovery: Some(root.clone()), ..options(&[&path]) });
    let mut first = start();
    open_the_jaw(&mut first);
    first.type_in("Name of this pose", "agape");
    first.click("Keep pose");
    first.harness.state_mut().autosave_now();
    first.settle();
    assert!(!start().shows("Recover your work?"), "the first studio is still running");
    let edited = first.desk().work().clip.to_clip();
    drop(first);

    let mut second = start();
    assert!(second.shows("The clip (clip.json)"));
    second.click("Recover");
    let work = second.desk().work().clone();
    assert_eq!(
        (work.clip.to_clip(), work.clip.path(), work.unsaved().len()),
        (edited, Some(path.clone()), 2)
    );
    assert!(work.posing.library.unwrap().names().eq(["agape"]));
    second.harness.state_mut().autosave_now();
    second.settle();
    second.press(Modifiers::COMMAND, Key::Q);
    second.click("Discard changes");
    second.harness.state_mut().end();
    assert_eq!(root.read_dir().unwrap().count(), 0);
}

#[test]
fn a_rig_is_saved_with_its_hierarchy_after_its_file_has_gone() {
    let folder = TempDir::new().unwrap();
    let [source, saved] = ["head.fbx", "head.glb"].map(|name| folder.path().join(name));
    let fixture = "crates/mimique-jobs/tests/fixtures/awkward.fbx";
    std::fs::copy(mimique_testkit::repository().join(fixture), &source).unwrap();
    let mut driver = Driver::open(&[&source]);
    std::fs::remove_file(&source).unwrap();
    driver.desk().work().rig_document().write(&saved, &mut Runner::default()).unwrap();
    let bytes = std::fs::read(&saved).unwrap();
    assert!(String::from_utf8_lossy(&bytes).contains(r#"{"name":"teeth","primitives""#));
}

#[test]
fn an_autosave_of_version_1_is_recovered() {
    let (root, fixture) = (
        TempDir::new().unwrap(),
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/autosave-1"),
    );
    std::fs::create_dir(root.path().join("1")).unwrap();
    for file in fixture.read_dir().unwrap().flatten() {
        std::fs::copy(file.path(), root.path().join("1").join(file.file_name())).unwrap();
    }
    let mut driver =
        Driver::start(Options { recovery: Some(root.path().into()), ..options(&[""; 0]) });
    driver.click("Recover");
    assert_eq!(curve(&mut driver, "jawOpen").value_at(0.0), 0.5);
    let work = driver.desk().work();
    assert!(work.posing.library.as_ref().unwrap().names().eq(["agape"]));
    let line = work.dialogue.line().unwrap();
    assert_eq!((line.id(), &*line.performance().unwrap().clip().words[0].label), ("apart", "they"));
    assert_eq!(work.fitting.recipe().options.regularization, [("cheekPuff".into(), 0.5)]);
    assert_eq!(work.rigging.landmarks().target[0].0, "pair 1");
}

#[test]
fn the_camera_orbits_pans_and_zooms_and_a_picture_follows() {
    let mut driver = Driver::start(Options { pictures: true, ..options(&["builtin:macaque"]) });
    driver.click("Wire");
    let camera = |driver: &Driver| driver.harness.state().viewport.camera();
    let (first, middle) = (camera(&driver), driver.rect("Viewport").center());
    driver.drag(middle, middle + vec2(-100.0, 0.0));
    assert!(camera(&driver).yaw > first.yaw + 0.4 && camera(&driver).target == first.target);
    driver.harness.event(egui::Event::ModifiersChanged(Modifiers::SHIFT));
    driver.drag(middle, middle + vec2(0.0, 60.0));
    driver.harness.event(egui::Event::ModifiersChanged(Modifiers::NONE));
    assert!(driver.screen(first.target).distance(middle + vec2(0.0, 60.0)) < 11.0);
    driver.harness.hover_at(middle);
    driver.harness.event(egui::Event::Zoom(2.0));
    driver.settle();
    assert!((camera(&driver).distance / first.distance - 0.5).abs() < 1e-4);
    driver.press(Modifiers::NONE, Key::F);
    assert_eq!((camera(&driver).target, camera(&driver).distance), (first.target, first.distance));
    while driver.harness.state().viewport.is_drawn() != [true; 2] {
        driver.harness.step();
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}

/// Clicks without waiting for the jobs to end.
fn click_meanwhile(driver: &mut Driver, label: &str) {
    driver.node(label).click_accesskit();
    driver.harness.run_steps(3);
}

#[test]
fn a_result_that_comes_while_a_question_is_answered_is_not_lost() {
    let (mut driver, path, _folder) = opened();
    open_the_jaw(&mut driver);
    driver.press(Modifiers::COMMAND, Key::N);
    let keep = |desk: &mut Desk, ()| _ = desk.edit("add a curve").clip.edit().add("late", 1.0);
    driver.desk().spawn("Working", |_| Ok(()), keep);
    driver.click("Save changes");
    assert!(driver.desk().work().clip.curve("late").is_some());
    assert_eq!(driver.desk().work().clip.curves.len(), 1, "it lands in the new clip");
    assert_ne!(Runner::default().open_clip(path).unwrap(), clip());
}

#[test]
fn a_save_that_is_called_off_asks_again_and_so_does_a_running_job() {
    let mut driver = Driver::open(&["builtin:macaque"]);
    open_the_jaw(&mut driver);
    driver.press(Modifiers::COMMAND, Key::N);
    driver.click("Save changes");
    driver.press(Modifiers::NONE, Key::Escape);
    driver.click("Discard changes");

    let (_sender, receiver) = std::sync::mpsc::channel::<()>();
    driver.desk().spawn("Exporting", move |_| Ok(receiver.recv()), |_, _| ());
    driver.harness.key_press_modifiers(Modifiers::COMMAND, Key::Q);
    driver.harness.run_steps(3);
    assert!(driver.shows("would be stopped") && !driver.harness.state().is_leaving());
    click_meanwhile(&mut driver, "Stop and quit");
    assert!(driver.harness.state().is_leaving());
}

#[test]
fn a_clip_that_was_mirrored_as_it_was_read_is_not_saved_over_its_file() {
    let (_, path, _folder) = opened();
    let mut options = options(&[&path]);
    options.settings.mirror = true;
    let mut driver = Driver::start(options);
    open_the_jaw(&mut driver);
    driver.press(Modifiers::COMMAND, Key::S);
    assert!(driver.shows("Save the clip"));
    assert_eq!(Runner::default().open_clip(path).unwrap(), clip());
}

#[test]
fn an_autosave_stays_until_its_work_is_open_and_goes_once_that_is_saved() {
    let (_, path, folder) = opened();
    let root = folder.path().join("autosaves");
    let start = || Driver::start(Options { recovery: Some(root.clone()), ..options(&[&path]) });
    let mut first = start();
    open_the_jaw(&mut first);
    first.harness.state_mut().autosave_now();
    first.settle();
    let edited = first.desk().work().clip.to_clip();
    drop(first);

    // Opening a script leaves unsaved work too, before the user has touched anything.
    let mut second = start();
    second.desk().edit("add a curve").clip.edit().add("other", 1.0);
    second.click("Recover");
    second.click("Cancel");
    second.harness.state_mut().autosave_now();
    second.settle();
    second.press(Modifiers::COMMAND, Key::Q);
    second.click("Discard changes");
    second.harness.state_mut().end();
    drop(second);

    let mut third = start();
    third.click("Recover");
    third.press(Modifiers::COMMAND, Key::S);
    assert_eq!(Runner::default().open_clip(&path).unwrap(), edited);
    assert_eq!(root.read_dir().unwrap().count(), 0);
}

#[test]
fn the_opening_of_a_rig_is_undone_while_its_skin_is_held() {
    let folder = TempDir::new().unwrap();
    let small = folder.path().join("small.obj");
    std::fs::write(&small, "v 0 0 0\nv 0.2 0 0\nv 0 0.2 0\nf 1 2 3\n").unwrap();
    let mut driver = Driver::open(&[&small]);
    drop_files(&mut driver, &["builtin:macaque".as_ref()]);
    driver.tab(Tab::Pose);
    let middle = driver.rect("Viewport").center();
    driver.harness.hover_at(middle);
    driver.harness.drag_at(middle);
    driver.settle();
    driver.press(Modifiers::COMMAND, Key::Z);
    driver.harness.drop_at(middle + vec2(0.0, 20.0));
    driver.settle();
    assert_eq!((driver.desk().rig().mesh.points.len(), driver.desk().history().depth()), (3, 0));
}

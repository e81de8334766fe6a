//! Polishing a script's lines, and the lanes of speech.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use egui::{Key, Modifiers, Pos2, vec2};
use egui_kittest::kittest::NodeT;
use mimique_jobs::session::speech::{Column, Script, Speaker};
use mimique_jobs::{LineState, Runner, SpeakSettings};
use mimique_rig::{Clip, Owner};
use mimique_studio::Options;
use mimique_studio::workspace::Tab;
use tempfile::TempDir;

use crate::curves::curve;
use crate::driver::{Driver, options};

const RIG: &str = "builtin:macaque";
const SCRIPT: &str = "id,speaker,audio,text\n\
    apart,Ann,arctic_a0031.wav,They were three hundred yards apart.\n\
    trail,Bo,arctic_a0001.wav,\n\
    wrong,Ann,arctic_a0021.wav,Nobody ever said these words to me.\n";

/// A folder with the script and its recordings.
fn project() -> Option<(TempDir, PathBuf)> {
    mimique_testkit::english().and(mimique_testkit::program("espeak-ng"))?;
    std::env::var_os("MIMIQUE_CACHE").or_else(|| mimique_testkit::skip("MIMIQUE_CACHE"))?;
    let (data, folder) = (mimique_testkit::data("speech/arctic/slt")?, TempDir::new().unwrap());
    for name in ["01.wav", "01.txt", "21.wav", "31.wav"].map(|end| format!("arctic_a00{end}")) {
        fs::copy(data.join(&name), folder.path().join(name)).unwrap();
    }
    let script = folder.path().join("script.csv");
    fs::write(&script, SCRIPT).unwrap();
    Some((folder, script))
}

/// Runs the command line's job on `script`, and gives each line's state.
fn speak(script: &Path, force: bool) -> Vec<LineState> {
    let (mut runner, mut settings) = (Runner::default(), SpeakSettings::default());
    (runner.settings.offline, settings.rig, settings.force) = (true, Some(RIG.into()), force);
    let report = runner.speak(&[script.into()], script.with_file_name("clips/"), &settings);
    report.unwrap().lines.into_iter().map(|line| line.result.unwrap().state).collect()
}

fn clip(driver: &mut Driver) -> Clip {
    driver.desk().work().clip.to_clip()
}

fn cell(driver: &mut Driver, column: Column) -> String {
    driver.desk().work().dialogue.line().unwrap().cell(column).into()
}

fn is_unsaved(driver: &mut Driver) -> bool {
    !driver.desk().work().unsaved().is_empty()
}

fn in_phones(driver: &Driver, time: f64) -> Pos2 {
    driver.harness.state().timeline.among_phones(time).unwrap()
}

/// The place of the first `label` among the phones.
fn phone(driver: &mut Driver, label: &str) -> usize {
    clip(driver).phones.iter().position(|phone| phone.label == label).unwrap()
}

/// Starts the vowel after the first P 50 ms later, and gives its place and its new start.
fn hold_the_p(driver: &mut Driver) -> (usize, f64) {
    let index = phone(driver, "P") + 1;
    let start = clip(driver).phones[index].span.start;
    driver.drag(in_phones(driver, start), in_phones(driver, start + 0.05));
    let moved = clip(driver).phones[index].span.start;
    assert!((moved - start - 0.05).abs() < 0.002, "{start} went to {moved}");
    (index, moved)
}

/// Drags the highest key of `name` down, in the curve editor.
fn lower_a_key(driver: &mut Driver, name: &str) {
    driver.tab(Tab::Animate);
    driver.desk().shown_curves = vec![name.into()];
    driver.settle();
    let keys = curve(driver, name).keys;
    let key = keys.iter().max_by(|a, b| a.value.total_cmp(&b.value)).unwrap();
    let from = driver.harness.state().timeline.plotted(key.time, key.value).unwrap();
    driver.drag(from, from + vec2(0.0, 30.0));
    assert_eq!(curve(driver, name).owner, Owner::Artist);
    driver.tab(Tab::Dialogue);
}

#[test]
fn a_polished_line_is_regenerated_with_its_edits_and_saved_for_the_command_line() {
    let Some((folder, script)) = project() else { return };
    speak(&script, false);
    let mut driver = Driver::open(&[&script]);
    let first = clip(&mut driver);
    assert!(driver.desk().tab == Tab::Dialogue && !is_unsaved(&mut driver));
    assert!(driver.desk().work().sound.is_some());
    let tops = ["Waveform", "Spectrogram", "Words", "Phones"].map(|lane| driver.rect(lane).top());
    assert!(tops.is_sorted() && driver.shows("% confident"));

    let (vowel, start) = hold_the_p(&mut driver);
    let jaw = |clip: &Clip| clip.curve("jawOpen").unwrap().value_at(start - 0.01);
    assert!(jaw(&clip(&mut driver)) < jaw(&first) - 0.02, "the jaw opens later");
    driver.click_at(driver.rect(&format!("Phone {}: AA", vowel + 1)).center());
    driver.click("UW");
    assert_eq!(clip(&mut driver).phones[vowel].label, "UW");
    lower_a_key(&mut driver, "jawOpen");
    let polished = clip(&mut driver);
    assert_eq!(driver.desk().history().depth(), 3);

    driver.click("Emotion");
    driver.click("angry");
    let angry = clip(&mut driver);
    driver.click("Reroll");
    driver.type_in("Text", "They were three <em>hundred</em> yards apart.");
    driver.press(Modifiers::NONE, Key::Enter);
    driver.click("Next line");
    assert_eq!(cell(&mut driver, Column::Id), "trail");
    driver.click("Lock the line");
    driver.click("Previous line");
    driver.click("Regenerate");
    let last = clip(&mut driver);
    assert!(angry.curves != polished.curves && last.head != angry.head);
    assert_eq!(
        (&last.phones, last.curve("jawOpen")),
        (&polished.phones, polished.curve("jawOpen"))
    );

    driver.press(Modifiers::COMMAND, Key::S);
    assert!(!is_unsaved(&mut driver));
    assert_eq!(
        fs::read_to_string(&script).unwrap(),
        "id,speaker,audio,text,emotion,seed,locked\n\
         apart,Ann,arctic_a0031.wav,They were three <em>hundred</em> yards apart.,angry,1,\n\
         trail,Bo,arctic_a0001.wav,,,,yes\n\
         wrong,Ann,arctic_a0021.wav,Nobody ever said these words to me.,,,\n"
    );
    driver.click("Command line");
    assert!(driver.shows("script.csv --rig builtin:macaque -o "));
    let file = folder.path().join("clips/apart.json");
    let saved = fs::read(&file).unwrap();
    assert_eq!(
        speak(&script, false),
        [LineState::Unchanged, LineState::Locked, LineState::Unchanged]
    );
    assert_eq!(speak(&script, true)[0], LineState::Made);
    assert!(fs::read(&file).unwrap() == saved);
    assert!(Runner::default().open_clip(&file).unwrap().curves == last.curves);

    assert_eq!(driver.undo_all(), 7);
    assert!(clip(&mut driver) == first && cell(&mut driver, Column::Emotion).is_empty());
    assert!(is_unsaved(&mut driver));
}

#[test]
fn what_is_given_back_is_the_analysiss_again() {
    let Some((_folder, script)) = project() else { return };
    let mut driver = Driver::open(&[&script]);
    let first = clip(&mut driver);
    hold_the_p(&mut driver);
    let held = clip(&mut driver);
    driver.press(Modifiers::COMMAND, Key::Z);
    lower_a_key(&mut driver, "jawOpen");
    hold_the_p(&mut driver);
    driver.tab(Tab::Animate);
    driver.click("Give back");
    assert!(clip(&mut driver) == held, "the jaw follows the phones as they now are");
    driver.tab(Tab::Dialogue);
    driver.click("Give back the phones");
    assert!(clip(&mut driver) == first);
}

#[test]
fn all_lines_are_regenerated_and_the_least_confident_comes_first() {
    let Some((_folder, script)) = project() else { return };
    let mut driver = Driver::open(&[&script]);
    let made = |driver: &mut Driver| {
        let lines = driver.desk().work().dialogue.script().unwrap().lines();
        lines.iter().filter(|line| line.has_clip()).count()
    };
    driver.click("Lock the line");
    let locked = clip(&mut driver);
    assert!(driver.node("Regenerate").accesskit_node().is_disabled() && made(&mut driver) == 1);
    driver.click("Options for every line");
    driver.slide("Strength", 1.5);
    driver.click("Regenerate all");
    assert!(clip(&mut driver) == locked && made(&mut driver) == 3);

    driver.click("Least confident");
    assert_eq!(cell(&mut driver, Column::Id), "wrong");
    assert!(driver.rect("wrong").top() < driver.rect("apart").top() && driver.shows("Recognised"));
    driver.type_in("Text", "It <angry>fairly clubbed me into recognizing it.");
    driver.blur();
    assert!(driver.shows("column 4") && driver.desk().error.is_none());
    driver.type_in("Text", "It fairly clubbed me into recognizing it.");
    driver.blur();
    assert!(driver.shows("Aligned") && clip(&mut driver).words[1].label == "fairly");
    driver.type_in("Text", "It fairly clubbed me into recognizing it.");
    (0..3).for_each(|_| driver.press(Modifiers::SHIFT, Key::ArrowLeft));
    driver.menu("Add tag", "Sad");
    assert!(cell(&mut driver, Column::Text).ends_with(" <emotion name=\"sad\">it.</emotion>"));
    driver.click("Pin the seed");
    assert_eq!(cell(&mut driver, Column::Seed), "0");
    driver.press(Modifiers::NONE, Key::PageDown);
    assert_ne!(cell(&mut driver, Column::Id), "wrong");
    driver.undo_all();
    assert_eq!(made(&mut driver), 1);
}

#[test]
fn a_voice_that_has_gone_is_made_again_even_if_its_line_was_heard_first() {
    let Some((folder, path)) = project() else { return };
    fs::write(&path, "id,text\nhere,Here we part.\n").unwrap();
    speak(&path, false);
    fs::remove_file(folder.path().join("clips/here.placeholder.wav")).unwrap();
    let runner = &mut Runner::default();
    let (script, rig) = (Script::open(runner, &path, None).unwrap(), runner.open_rig(RIG).unwrap());
    let speaker = Speaker::new(runner, Some(&rig), &SpeakSettings::default()).unwrap();
    speaker.rehearse(runner, &script, 0).unwrap();
    assert!(script.lines()[0].performance().unwrap().rehearsal().is_some());
    let lines = speaker.regenerate(runner, &script, &[0]).unwrap();
    let sound = lines[0].performance().unwrap().clip().audio.clone();
    assert!(sound.is_some_and(|sound| Path::new(&sound).is_file()));
}

#[test]
fn an_edited_line_is_recovered_after_its_script_has_gone() {
    let Some((folder, script)) = project() else { return };
    let recovery = Some(folder.path().join("autosaves"));
    let start =
        |files: &[&Path]| Driver::start(Options { recovery: recovery.clone(), ..options(files) });
    speak(&script, false);
    let mut driver = start(&[RIG.as_ref(), &script]);
    hold_the_p(&mut driver);
    let edited = clip(&mut driver);
    driver.harness.state_mut().autosave_now();
    driver.settle();
    drop(driver);
    fs::remove_file(&script).unwrap();
    fs::remove_dir_all(folder.path().join("clips")).unwrap();

    let mut driver = start(&[RIG.as_ref()]);
    driver.click("Recover");
    assert_eq!(cell(&mut driver, Column::Id), "apart");
    assert!(clip(&mut driver).phones == edited.phones && is_unsaved(&mut driver));
}

#[test]
fn lines_are_made_from_a_recording_and_from_text_alone_and_recovered() {
    let Some((folder, _)) = project() else { return };
    let recovery = Some(folder.path().join("autosaves"));
    let start = || Driver::start(Options { recovery: recovery.clone(), ..options(&[RIG]) });
    let mut driver = start();
    driver.tab(Tab::Dialogue);
    driver.click("Add recording…");
    driver.choose(folder.path().join("arctic_a0001.wav"));
    assert_eq!(clip(&mut driver).words[0].label, "author");
    driver.type_in("Type a new line, then Enter", "Here we part.");
    driver.press(Modifiers::NONE, Key::Enter);
    assert!(driver.shows("Synthetic voice") && driver.desk().work().sound.is_some());
    hold_the_p(&mut driver);
    let edited = clip(&mut driver);
    driver.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::S);
    driver.choose(folder.path().join("copy.json"));
    driver.harness.state_mut().autosave_now();
    driver.settle();
    drop(driver);
    let copy = Runner::default().open_clip(folder.path().join("copy.json")).unwrap();
    assert!(folder.path().join(copy.audio.unwrap()).is_file(), "its voice outlasts the studio");

    let mut driver = start();
    driver.click("Recover");
    let recovered = clip(&mut driver);
    assert!(recovered.curves == edited.curves && recovered.phones == edited.phones);
    let script = folder.path().join("scene.csv");
    driver.press(Modifiers::COMMAND, Key::S);
    driver.choose(&script);
    assert!(!is_unsaved(&mut driver));
    assert_eq!(
        fs::read_to_string(&script).unwrap(),
        "id,audio,text,emotion,seed,locked\narctic_a0001,arctic_a0001.wav,,,,\nline_001,,Here we part.,,,\n"
    );
    assert_eq!(speak(&script, false), [LineState::Unchanged; 2]);
    speak(&script, true);
    let again = Runner::default().open_clip(folder.path().join("clips/line_001.json")).unwrap();
    assert!(again.curves == edited.curves);
    assert_eq!(again.audio.unwrap(), "line_001.placeholder.wav");
}

#[test]
fn a_clip_with_no_script_follows_its_phones_near_the_edit() {
    let Some((folder, script)) = project() else { return };
    speak(&script, false);
    let mut driver = Driver::open(&[folder.path().join("clips/apart.json")]);
    let first = clip(&mut driver);
    let (vowel, start) = hold_the_p(&mut driver);
    let (old, new) = (first.curve("jawOpen").unwrap(), curve(&mut driver, "jawOpen"));
    assert!(new.value_at(start - 0.01) < old.value_at(start - 0.01) - 0.02);
    assert_eq!((new.owner, &new.keys[..3]), (Owner::Analysis, &old.keys[..3]));
    for (action, count) in [("Split", 1), ("Remove", 0)] {
        driver.click_at(driver.rect(&format!("Phone {vowel}: P")).center());
        driver.click(action);
        assert_eq!(clip(&mut driver).phones.len(), first.phones.len() + count);
    }
    driver.click_at(Pos2::new(in_phones(&driver, 0.5).x, driver.rect("Spectrogram").center().y));
    assert!((driver.desk().time() - 0.5).abs() < 0.01);
    assert!(driver.undo_all() == 3 && clip(&mut driver) == first);
}

#[test]
fn bad_scripts_sounds_and_clips_leave_the_open_work_alone() {
    let Some((folder, script)) = project() else { return };
    speak(&script, false);
    let damaged = folder.path().join("clips/trail.json");
    fs::write(&damaged, "{\"owner\": ").unwrap();
    let mut driver = Driver::open(&[&script]);
    hold_the_p(&mut driver);
    let before = driver.desk().work().clip.shared();
    let files = [
        ("open.csv", "id,text\na,\"Never closed\nb,Hi\n", "line 2"),
        ("slip.csv", "id,text,emotoin\na,Hi,sad\n", "emotoin"),
        ("none.csv", "id,text\n", "no lines"),
        ("cut.wav", "RIFF\0\0\0\0WAVE", "cut.wav"),
    ];
    for (name, content, cause) in files {
        fs::write(folder.path().join(name), content).unwrap();
        driver.desk().open([folder.path().join(name)]);
        driver.settle();
        let error = driver.desk().error.take().expect(name).to_string();
        assert!(error.contains(name) && error.contains(cause), "{error}");
        assert!(Arc::ptr_eq(&driver.desk().work().clip.shared(), &before));
        assert_eq!(driver.desk().history().depth(), 1);
    }
    driver.settle();
    driver.click("trail");
    driver.click("Regenerate");
    assert!(driver.shows("trail.json"));
    driver.click("apart");
    assert!(clip(&mut driver) == before.to_clip());
    driver.press(Modifiers::COMMAND, Key::S);
    assert_eq!(fs::read_to_string(damaged).unwrap(), "{\"owner\": ");
    assert_eq!(fs::read_to_string(script).unwrap(), SCRIPT);
}

#[test]
fn typing_and_copies_of_one_line_leave_the_others_and_the_script_alone() {
    let Some((folder, script)) = project() else { return };
    let mut driver = Driver::open(&[&script]);
    driver.type_in("Text", "They were far apart.");
    driver.press(Modifiers::NONE, Key::PageDown);
    assert_eq!(cell(&mut driver, Column::Id), "trail");
    assert!(!clip(&mut driver).phones.is_empty(), "the line is made when it is reached");
    driver.node("Text").focus();
    driver.settle();
    driver.press(Modifiers::COMMAND, Key::Z);
    assert_eq!(cell(&mut driver, Column::Text), "");
    driver.blur();

    let copy = folder.path().join("copy.json");
    driver.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::S);
    driver.choose(&copy);
    assert!(Runner::default().open_clip(copy).unwrap().curves == clip(&mut driver).curves);
    let unsaved = driver.desk().work().unsaved();
    assert!(unsaved.iter().map(|own| &own.what).eq(["the script"]));
}

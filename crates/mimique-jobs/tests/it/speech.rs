//! Speech in memory, against `Runner::speak` on the same files.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use mimique_core::{ErrorKind, Warnings};
use mimique_jobs::session::speech::{Column, Recording, Script, Sound, Speaker, phones};
use mimique_jobs::{Format, LineState, Runner, SpeakSettings};
use mimique_rig::{Clip, Owner};
use mimique_speech::Phone;
use tempfile::TempDir;

const SCRIPT: &str = "Speaker;id;audio;text\r\n\
    Ann;one;arctic_a0001.wav;\r\n\
    Bo;act/two;arctic_a0031.wav;They were three hundred yards apart.\r\n\
    Ann;wrong;arctic_a0021.wav;Nobody ever said these words to me.\r\n\
    Bo;told;;Maybe tomorrow.\r\n";

fn runner() -> Runner {
    let mut runner = Runner::default();
    runner.settings.offline = true;
    runner
}

/// A folder with the script and its recordings, and a speaker.
fn project() -> Option<(TempDir, Speaker)> {
    mimique_testkit::english().and(mimique_testkit::program("espeak-ng"))?;
    std::env::var_os("MIMIQUE_CACHE").or_else(|| mimique_testkit::skip("MIMIQUE_CACHE"))?;
    let (data, folder) = (mimique_testkit::data("speech/arctic/slt")?, TempDir::new().unwrap());
    for name in ["01.wav", "01.txt", "21.wav", "31.wav"].map(|end| format!("arctic_a00{end}")) {
        fs::copy(data.join(&name), folder.path().join(name)).unwrap();
    }
    fs::write(folder.path().join("script.csv"), SCRIPT).unwrap();
    Some((folder, Speaker::new(&mut runner(), None, &SpeakSettings::default()).unwrap()))
}

/// Runs the command's job on the script, and gives each line's state.
fn speak(folder: &Path, output: &str, force: bool) -> Vec<LineState> {
    let mut settings = SpeakSettings::default();
    settings.force = force;
    let report = runner().speak(&[folder.join("script.csv")], folder.join(output), &settings);
    report.unwrap().lines.into_iter().map(|line| line.result.unwrap().state).collect()
}

fn open(folder: &Path) -> Script {
    Script::open(&runner(), &folder.join("script.csv"), None).unwrap()
}

fn regenerate(speaker: &Speaker, script: &mut Script) {
    let all: Vec<_> = (0..script.lines().len()).collect();
    let lines = speaker.regenerate(&mut runner(), script, &all).unwrap();
    lines.into_iter().enumerate().for_each(|(index, line)| script.set(index, line));
}

fn clip(script: &Script, index: usize) -> Clip {
    script.load(index, &mut Warnings::new()).unwrap().unwrap().clip().as_ref().clone()
}

fn set(script: &mut Script, index: usize, column: Column, value: &str) {
    script.set(index, script.lines()[index].with_cell(column, value));
}

/// Takes a curve and edits two phones, as an artist would.
fn polish(speaker: &Speaker, script: &mut Script, index: usize) {
    speaker.rehearse(&mut runner(), script, index).unwrap();
    let mut clip = clip(script, index);
    let jaw = clip.curves.iter_mut().find(|curve| curve.name == "jawOpen").unwrap();
    (jaw.owner, jaw.keys[2].value) = (Owner::Artist, 0.75);
    let time = clip.phones[3].span.start + 0.015;
    phones::move_boundary(&mut clip, 3, time);
    phones::change(&mut clip, 5, Phone::OY);
    let line = &script.lines()[index];
    let rehearsal = line.performance().unwrap().rehearsal().unwrap();
    let clip = rehearsal.perform(&clip, &mut Warnings::new()).unwrap();
    script.set(index, line.with_clip(Arc::new(clip)));
}

fn files(folder: &Path, ids: &[&str]) -> Vec<String> {
    ids.iter().map(|id| fs::read_to_string(folder.join(format!("{id}.json"))).unwrap()).collect()
}

#[test]
fn a_line_in_memory_is_the_commands_line() {
    let Some((folder, speaker)) = project() else { return };
    let (audio, output) = (folder.path().join("arctic_a0001.wav"), folder.path().join("a.json"));
    runner().speak(std::slice::from_ref(&audio), &output, &SpeakSettings::default()).unwrap();
    let mut wanted = runner().open_clip(&output).unwrap();
    let Sound { samples, rate } = Sound::read(&audio).unwrap();
    let text = fs::read_to_string(audio.with_extension("txt")).unwrap();
    let heard = Recording::Samples { samples: &samples, rate, channels: 1 };
    for (recording, text) in [(Recording::File(&audio), None), (heard, Some(&*text))] {
        let spoken = speaker.speak(&mut runner(), "arctic_a0001", Some(recording), text, None);
        let spoken = spoken.unwrap();
        wanted.audio.clone_from(&spoken.clip.audio);
        assert!(spoken.clip == wanted && spoken.heard.confidence > Some(0.5));
    }
    let told = speaker.speak(&mut runner(), "line", None, Some("Who goes there?"), None).unwrap();
    let Sound { samples, rate } = told.voice.unwrap();
    assert_eq!(rate, 22_050);
    assert!(
        (samples.len() as f64 / 22_050.0 - told.clip.phones.last().unwrap().span.end).abs() < 1e-3
    );
}

#[test]
fn what_is_saved_runs_unchanged_from_the_command() {
    let Some((folder, speaker)) = project() else { return };
    let (folder, ids) = (folder.path(), ["one", "act/two", "wrong", "told"]);
    speak(folder, "build/faces/", false);
    let saved = open(folder);
    assert!(saved.clips().ends_with("build/faces"));
    assert_eq!(saved.least_confident_first()[0], 2);
    assert!(saved.lines()[0].text().starts_with("Author of"));
    let mut script = saved.clone();
    regenerate(&speaker, &mut script);
    assert!(!script.differs_from(&saved));

    polish(&speaker, &mut script, 1);
    polish(&speaker, &mut script, 3);
    set(&mut script, 1, Column::Emotion, "angry");
    set(&mut script, 1, Column::Seed, "7");
    set(&mut script, 2, Column::Text, "It fairly clubbed me; into <em>recognizing</em> it.");
    set(&mut script, 0, Column::Locked, "yes");
    script.add(None, "A new line.");
    regenerate(&speaker, &mut script);
    script.save(Some(&saved), &mut Warnings::new()).unwrap();
    assert_eq!(
        fs::read_to_string(folder.join("script.csv")).unwrap(),
        "Speaker;id;audio;text;locked;emotion;seed\r\n\
         Ann;one;arctic_a0001.wav;;yes;;\r\n\
         Bo;act/two;arctic_a0031.wav;They were three hundred yards apart.;;angry;7\r\n\
         Ann;wrong;arctic_a0021.wav;\"It fairly clubbed me; into <em>recognizing</em> it.\";;;\r\n\
         Bo;told;;Maybe tomorrow.;;;\r\n\
         ;line_001;;A new line.;;;\r\n"
    );
    let written = files(saved.clips(), &ids);
    assert_eq!(speak(folder, "build/faces/", false)[1..], [LineState::Unchanged; 4]);
    assert_eq!(speak(folder, "build/faces/", true)[1..], [LineState::Made; 4]);
    assert!(files(saved.clips(), &ids) == written);
    for index in [1, 3] {
        let clip = clip(&open(folder), index);
        assert_eq!((&*clip.phones[5].label, clip.phones[5].owner), ("OY", Owner::Artist));
        assert_eq!(clip.curve("jawOpen").unwrap().keys[2].value, 0.75);
    }

    // Undoing everything and saving again brings back the old lines and clips.
    saved.save(Some(&script), &mut Warnings::new()).unwrap();
    assert_eq!(speak(folder, "build/faces/", false), [LineState::Unchanged; 4]);
    speak(folder, "build/afresh/", false);
    assert!(files(saved.clips(), &ids) == files(&folder.join("build/afresh"), &ids));
}

#[test]
fn edited_phones_reach_exports_and_go_with_their_sound() {
    let Some((folder, speaker)) = project() else { return };
    let (folder, saved) = (folder.path(), open(folder.path()));
    let mut script = saved.clone();
    regenerate(&speaker, &mut script);
    polish(&speaker, &mut script, 1);
    script.save(Some(&saved), &mut Warnings::new()).unwrap();
    let (inputs, mut settings) = ([folder.join("script.csv")], SpeakSettings::default());
    settings.edits = Some(folder.join("clips"));
    let mut exporter = runner();
    exporter.settings.format = Some(Format::TextGrid);
    exporter.speak(&inputs, folder.join("grids/"), &settings).unwrap();
    assert!(fs::read_to_string(folder.join("grids/act/two.TextGrid")).unwrap().contains("\"OY\""));

    fs::copy(folder.join("arctic_a0021.wav"), folder.join("arctic_a0031.wav")).unwrap();
    let mut again = runner();
    again.speak(&inputs, folder.join("clips/"), &SpeakSettings::default()).unwrap();
    assert!(again.warnings.iter().any(|it| it.message.starts_with("act/two: its edited phones")));
    let clip = clip(&open(folder), 1);
    assert!(!phones::are_edited(&clip) && clip.curve("jawOpen").unwrap().owner == Owner::Artist);
}

#[test]
fn unsaved_edits_are_recovered_and_saved_among_other_peoples() {
    let Some((folder, speaker)) = project() else { return };
    let (folder, saved) = (folder.path(), open(folder.path()));
    let mut script = saved.clone();
    set(&mut script, 0, Column::Emotion, "sad");
    regenerate(&speaker, &mut script);
    polish(&speaker, &mut script, 1);
    let unsaved = script.unsaved(Some(&saved)).to_string().parse().unwrap();

    let (saved, mut recovered) = Script::recover(&mut runner(), &unsaved).unwrap();
    assert!(clip(&recovered, 1) == clip(&script, 1) && recovered.lines()[0].is_stale());
    regenerate(&speaker, &mut recovered);
    assert!(clip(&recovered, 0) == clip(&script, 0));
    fs::write(folder.join("script.csv"), SCRIPT.replace("Ann;one", "Cy;first;;Hi\r\nAnne;one"))
        .unwrap();
    recovered.save(saved.as_ref(), &mut Warnings::new()).unwrap();
    let text = fs::read_to_string(folder.join("script.csv")).unwrap();
    assert!(text.contains("Cy;first;;Hi;\r\nAnne;one;arctic_a0001.wav;;sad\r\n"), "{text}");
}

#[test]
fn bad_rows_fail_alone_and_are_never_written() {
    let Some((outer, speaker)) = project() else { return };
    let folder = outer.path().join("inner");
    fs::create_dir(&folder).unwrap();
    let rows = "id,text,seed,audio\n../out,Hi\na,Hi,soon\nA,Hi\nb,<angry>Hi\nc,,,../arctic_a0001.wav\nd,Hi\n";
    fs::write(folder.join("script.csv"), rows).unwrap();
    let saved = open(&folder);
    let mut script = saved.clone();
    set(&mut script, 1, Column::Seed, "3");
    regenerate(&speaker, &mut script);
    let made: Vec<_> = script.lines().iter().map(|line| line.error().is_none()).collect();
    assert_eq!(made, [false, true, false, false, false, true]);
    assert_eq!(script.lines()[4].text(), "");
    script.save(Some(&saved), &mut Warnings::new()).unwrap();
    let names = fs::read_dir(folder.join("clips")).unwrap().map(|entry| entry.unwrap().path());
    let clips: Vec<PathBuf> = names.filter(|path| path.extension().unwrap() == "json").collect();
    assert!(clips.len() == 2 && !folder.join("out.json").exists());

    let mut cancelled = runner();
    cancelled.progress.cancel();
    let error = speaker.regenerate(&mut cancelled, &script, &[1, 5]).err().unwrap();
    assert_eq!(error.kind(), ErrorKind::Cancelled);
}

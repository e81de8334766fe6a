//! Tests of `mimique-whisper` on real speech, with `openai/whisper-tiny`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use mimique_core::{ErrorKind, Progress};
use mimique_testkit::{data, program, repository, skip};
use mimique_whisper::{Transcript, Whisper};

/// The model in `MIMIQUE_CACHE`. It is downloaded only where `CI` is set.
fn tiny() -> Option<&'static Whisper> {
    static MODEL: OnceLock<mimique_core::Result<Whisper>> = OnceLock::new();
    let cache = std::env::var_os("MIMIQUE_CACHE");
    let cache = cache.map_or_else(|| repository().join("target/test-data"), PathBuf::from);
    let offline = std::env::var_os("CI").is_none();
    match MODEL.get_or_init(|| Whisper::open("tiny", &cache, offline, &Progress::default())) {
        Err(error) if error.problem().contains("not in the cache") => {
            skip("openai/whisper-tiny in MIMIQUE_CACHE")
        }
        opened => Some(opened.as_ref().unwrap()),
    }
}

fn samples(name: &str) -> Option<Vec<f32>> {
    let mut ffmpeg = Command::new(program("ffmpeg")?);
    ffmpeg.arg("-i").arg(data(&format!("speech/varied/{name}"))?);
    let bytes =
        ffmpeg.args(["-ac", "1", "-ar", "16000", "-f", "f32le", "-"]).output().unwrap().stdout;
    Some(bytes.as_chunks().0.iter().map(|&sample| f32::from_le_bytes(sample)).collect())
}

fn heard(whisper: &Whisper, samples: &[f32]) -> Transcript {
    let transcript = whisper.transcribe(samples, None, &Progress::default()).unwrap();
    println!("{transcript:?}");
    transcript
}

#[test]
fn speech_that_straddles_thirty_seconds_is_transcribed_whole() {
    let (Some(whisper), Some(line)) = (tiny(), samples("61-70968-0000.flac")) else { return };
    let pause = vec![0.0; 28 * 16_000 - line.len()];
    let transcript = heard(whisper, &[&line[..], &pause, &line].concat());
    let said = "he began a confused complaint against the wizard who had vanished behind the curtain on the left";
    assert_eq!(transcript.text.to_lowercase().replace([',', '.'], ""), [said; 2].join(" "));
    assert_eq!(transcript.language, "en");
}

#[test]
fn japanese_is_detected_and_decoded() {
    let (Some(whisper), Some(line)) = (tiny(), samples("common_voice_ja_24511055.mp3")) else {
        return;
    };
    let transcript = heard(whisper, &line);
    assert_eq!(transcript.language, "ja");
    assert!(transcript.text.contains("キャンプ"));
}

#[test]
fn silence_and_hiss_say_nothing() {
    let Some(whisper) = tiny() else { return };
    let states = std::iter::successors(Some(1_u32), |state| {
        Some(state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223))
    });
    let hiss = states.take(32_000).map(|state| (state as i32) as f32 / 2e11).collect();
    for samples in [Vec::new(), vec![0.0; 48_000], hiss] {
        assert_eq!(heard(whisper, &samples).text, "");
    }
}

#[test]
fn an_unknown_language_and_cancelling_are_errors() {
    let Some(whisper) = tiny() else { return };
    let progress = Progress::default();
    assert!(whisper.transcribe(&[], Some("tlh"), &progress).unwrap_err().problem().contains("tlh"));
    assert_eq!(whisper.transcribe(&[], Some("pt-BR"), &progress).unwrap().language, "pt");
    progress.cancel();
    assert_eq!(whisper.transcribe(&[], None, &progress).unwrap_err().kind(), ErrorKind::Cancelled);
}

#[test]
fn a_missing_or_damaged_model_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let open =
        |model: &str| Whisper::open(model, folder.path(), true, &Progress::default()).unwrap_err();
    assert!(open("base.en").problem().contains("openai/whisper-base.en is not in the cache"));
    for name in ["huge", "../elsewhere", "a/b/c", "a/..", ""] {
        assert!(open(name).problem().contains("neither a folder nor"), "{name}");
    }
    let local = folder.path().to_str().unwrap();
    assert!(open(local).problem().contains("no config.json"));
    for file in ["config.json", "tokenizer.json", "model.safetensors"] {
        std::fs::write(folder.path().join(file), "{}").unwrap();
    }
    assert_eq!(open(local).file().and_then(Path::file_name).unwrap(), "config.json");
}

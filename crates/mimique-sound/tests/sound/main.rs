//! The speaker and the microphone, on ALSA's `file` and `null` devices.
//!
//! ALSA reads its configuration's path from the environment, so each test runs itself again.
#![cfg(target_os = "linux")]

use std::f64::consts::TAU;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use mimique_sound::{Microphone, Speaker};

const FILES: &str = r#"pcm.!default {
    type file
    slave.pcm { type null }
    format raw
    file "FOLDER/played.raw"
    infile "FOLDER/spoken.raw"
}"#;

/// Runs `test` in a new process whose only sound devices are those of `config`.
fn with_devices(config: &str, test: impl FnOnce(&Path)) {
    if let Some(folder) = std::env::var_os("MIMIQUE_TEST_DEVICES") {
        return test(&PathBuf::from(folder));
    }
    let folder = tempfile::tempdir().unwrap();
    let (folder, path) = (folder.path(), folder.path().join("asound.conf"));
    std::fs::write(&path, config.replace("FOLDER", folder.to_str().unwrap())).unwrap();
    std::fs::write(folder.join("spoken.raw"), []).unwrap();
    let output = Command::new(std::env::current_exe().unwrap())
        .args([std::thread::current().name().unwrap(), "--exact"])
        .env("ALSA_CONFIG_PATH", path)
        .env("MIMIQUE_TEST_DEVICES", folder)
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&output.stdout);
    if said.contains("ALSA is not installed") {
        mimique_testkit::skip::<()>("libasound.so.2");
        return;
    }
    assert!(said.contains("1 passed"), "{said}");
    assert_eq!(String::from_utf8_lossy(&output.stderr), "", "nothing is printed");
}

fn pause() {
    std::thread::sleep(Duration::from_millis(5));
}

/// The first `count` samples that reach the device.
fn played(folder: &Path, count: usize) -> Vec<f64> {
    for _ in 0..4000 {
        let bytes = std::fs::read(folder.join("played.raw")).unwrap_or_default();
        if bytes.len() >= 2 * count {
            let samples = bytes.as_chunks().0.iter().take(count);
            return samples.map(|&pair| f64::from(i16::from_ne_bytes(pair)) / 32_767.0).collect();
        }
        pause();
    }
    panic!("too little was played");
}

#[test]
fn a_span_is_heard_at_its_own_pitch_and_place() {
    with_devices(FILES, |folder| {
        let sound = |time: f64| 0.5 * (TAU * (200.0 + 300.0 * time) * time).sin();
        let samples: Arc<[f32]> = (0..22_050).map(|n| sound(n as f64 / 22_050.0) as f32).collect();
        let speaker = std::thread::spawn(Speaker::open).join().unwrap().unwrap();
        assert_eq!(speaker.position(), None);
        speaker.play(samples, 22_050, 0.25, 0.45);
        let mut last = 0.25;
        while let Some(position) = speaker.position() {
            assert!((last..0.45).contains(&position));
            last = position;
            pause();
        }
        let played = played(folder, 12_000);
        for (index, sample) in played.iter().enumerate().take(9400).skip(200) {
            assert!((sample - sound(0.25 + index as f64 / 48_000.0)).abs() < 1e-3, "{index}");
        }
        assert!(played[9600..].iter().all(|&sample| sample == 0.0));
    });
}

#[test]
fn replacing_and_stopping_never_click() {
    with_devices(FILES, |folder| {
        let speaker = Speaker::open().unwrap();
        let level = |value: f32| Arc::from(vec![value; 8000 * 600]);
        speaker.play(level(0.5), 8000, 1.0, f64::INFINITY);
        played(folder, 1);
        speaker.play(level(-0.5), 8000, 100.0, f64::INFINITY);
        assert!(speaker.position().unwrap() >= 100.0);
        let mut count = 480;
        while played(folder, count)[count - 1] > -0.49 {
            count += 480;
        }
        speaker.stop();
        assert_eq!(speaker.position(), None);
        while played(folder, count)[count - 1] != 0.0 {
            count += 480;
        }
        let played = played(folder, count);
        assert!(played.iter().any(|&sample| sample > 0.49));
        assert!(played.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.01));

        for (rate, from, to) in [(0, 0.0, 1.0), (8000, f64::NAN, 1.0), (8000, 2.0, 1.0)] {
            speaker.play(level(0.5), rate, from, to);
            assert_eq!(speaker.position(), None);
        }
    });
}

#[test]
fn the_microphone_gives_every_sample_in_order() {
    with_devices(FILES, |folder| {
        let spoken: Vec<i16> = (0..9600).map(|n| 3 * n - 14_000).collect();
        let bytes: Vec<u8> = spoken.iter().flat_map(|sample| sample.to_ne_bytes()).collect();
        std::fs::write(folder.join("spoken.raw"), bytes).unwrap();
        let (microphone, mut heard) = (Microphone::open().unwrap(), Vec::new());
        assert_eq!(microphone.rate(), 48_000);
        while heard.len() < spoken.len() {
            heard.extend(microphone.read(Duration::from_secs(20)).unwrap());
        }
        assert!(heard.iter().zip(spoken).all(|(&a, b)| a * 32_768.0 == f32::from(b)));
    });
}

#[test]
fn a_missing_device_is_an_error_that_says_why() {
    with_devices("pcm.!default { type nonesuch }", |_| {
        let error = Speaker::open().unwrap_err().to_string();
        assert!(
            error.starts_with("there is no sound: ALSA can't use its default device"),
            "{error}"
        );
        assert!(Microphone::open().unwrap_err().problem().starts_with("there is no microphone"));
    });
}

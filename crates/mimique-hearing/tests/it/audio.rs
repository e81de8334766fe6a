use std::f32::consts::TAU;
use std::path::Path;

use mimique_core::Error;
use mimique_hearing::{Audio, is_audio};
use mimique_testkit::{data, seeded};
use proptest::prelude::*;

use crate::support::{RATE, ffmpeg, line, mono, samples};

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The correlation, which a shift of one sample at 16 kHz brings well under 0.98 for speech.
fn likeness(a: &[f32], b: &[f32]) -> f32 {
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
}

fn wav(format: u16, bits: u16, data: &[u8]) -> Vec<u8> {
    let mut chunks = b"WAVEfmt \x10\0\0\0".to_vec();
    chunks.extend([format, 1].map(u16::to_le_bytes).as_flattened());
    chunks.extend([16_000, 2000 * u32::from(bits)].map(u32::to_le_bytes).as_flattened());
    chunks.extend([bits / 8, bits].map(u16::to_le_bytes).as_flattened());
    chunks.extend(b"junk\x03\0\0\0abc\0data");
    chunks.extend((data.len() as u32).to_le_bytes().iter().chain(data));
    chunks.extend(b"note\x04\0\0\0\x7f\x7f\x7f\x7f");
    [b"RIFF", &(chunks.len() as u32).to_le_bytes(), &chunks[..]].concat()
}

fn read(bytes: &[u8]) -> Result<Audio, Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("line.wav");
    std::fs::write(&path, bytes).unwrap();
    Audio::read(&path).inspect_err(|error| assert_eq!(error.file(), Some(&*path)))
}

fn encoded(source: &Path, flags: &str) -> Option<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    Some(std::fs::read(ffmpeg(source, flags, folder.path(), "out")?).unwrap())
}

#[test]
fn every_format_gives_the_same_samples_at_the_same_times() {
    let Some(line) = line() else { return };
    for flags in [
        "-f wav -c:a pcm_u8",
        "-f wav -c:a pcm_s24le -ar 96000 -ac 6",
        "-f wav -c:a pcm_s32le -ar 22050",
        "-f wav -c:a pcm_f32le -ar 44100 -ac 2",
        "-f wav -c:a pcm_f64le -ar 37813",
        "-f wav -c:a pcm_mulaw",
        "-f wav -rf64 always",
        "-f aiff -ar 48000",
        "-f flac -ar 44100 -ac 2",
        "-f ogg -c:a libvorbis -q:a 7 -ar 44100",
        "-f ogg -c:a libvorbis -q:a 7 -ar 22050 -ac 2",
        "-f ogg -c:a libopus -b:a 96k",
        "-f ogg -c:a libopus -b:a 400k -ac 6",
        "-f mp3 -b:a 128k -ar 44100",
        "-f mp3 -q:a 2 -ar 24000 -ac 2",
    ] {
        let Some(bytes) = encoded(&line.path, flags) else { return };
        assert!(is_audio(&bytes[..12]), "{flags}");
        let audio = read(&bytes).unwrap_or_else(|error| panic!("{flags}: {error}"));
        assert!(audio.len().abs_diff(line.samples.len()) <= 2, "{flags}: {}", audio.len());
        let likeness = likeness(&samples(&audio), &line.samples);
        assert!(likeness > 0.98, "{flags}: {likeness}");
    }
}

#[test]
fn real_files_match_ffmpegs_decoding() {
    let folder = tempfile::tempdir().unwrap();
    for name in [
        "varied/13697_11991_000000.opus",
        "varied/common_voice_en_22058266.mp3",
        "varied/61-70968-0000.flac",
        "varied/cold_corpus_24bit.wav",
        "praat/bobby_32bit_48khz.wav",
        "timit/dr1-fvmh0/si836.wav",
    ] {
        let Some(path) = data(&format!("speech/{name}")) else { return };
        let Some(plain) = ffmpeg(&path, "-ar 16000 -ac 1", folder.path(), "a.wav") else { return };
        let [ours, theirs] = [path, plain].map(|path| samples(&Audio::read(path).unwrap()));
        assert!(ours.len().abs_diff(theirs.len()) < RATE / 20, "{name}");
        assert!(likeness(&ours, &theirs) > 0.98, "{name}: {}", likeness(&ours, &theirs));
    }
}

#[test]
fn chunks_round_the_samples_are_not_heard() {
    let values = [0i16, 16384, -32768, 32767];
    let audio = read(&wav(1, 16, values.map(i16::to_le_bytes).as_flattened())).unwrap();
    assert_eq!(audio.samples(0..6), [0.0, 0.5, -1.0, 1.0, 0.0, 0.0]);
    assert_eq!(audio.duration(), 4.0 / 16_000.0);
    assert!(read(&wav(1, 16, &[])).unwrap().is_empty());
}

#[test]
fn a_wav_written_to_a_pipe_is_read_to_its_end() {
    let mut bytes = wav(1, 16, &[1; 20_000]);
    bytes.truncate(bytes.len() - 12);
    bytes[4..8].fill(0xff);
    bytes[52..56].fill(0xff);
    assert_eq!(read(&bytes).unwrap().len(), 10_000);
}

#[test]
fn a_truncated_file_is_refused() {
    let Some(line) = line() else { return };
    for flags in ["-f wav", "-f flac", "-f mp3", "-f ogg -c:a libvorbis", "-f ogg -c:a libopus"] {
        let Some(bytes) = encoded(&line.path, flags) else { return };
        let error = read(&bytes[..bytes.len() * 2 / 3]).expect_err(flags);
        assert!(error.problem().contains("cut short"), "{flags}: {error}");
    }
}

#[test]
fn errors_say_what_the_file_is() {
    let sphere = "NIST_1A\n   1024\nsample_rate -i 8000\nsample_count -i 9\nchannel_count -i 1\n\
                  sample_n_bytes -i 2\nsample_byte_format -s2 01\n";
    let shortened = format!("{sphere}sample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n");
    let floats = [0.0, f32::NAN].map(f32::to_le_bytes);
    for (bytes, expected) in [
        (&b""[..], "empty"),
        (b"Hello there. This is only a transcript.", "isn't audio"),
        (b"\0\0\0\x20ftypM4A \0\0\0\0", "AAC"),
        (&wav(0x31, 8, &[0; 65]), "GSM"),
        (&wav(0x166, 16, &[0; 64]), "XMA"),
        (&wav(0x1234, 16, &[0; 64]), "0x1234"),
        (&wav(3, 32, floats.as_flattened()), "NaN"),
        (shortened.as_bytes(), "shorten"),
        (sphere.as_bytes(), "cut short"),
    ] {
        let error = read(bytes).unwrap_err();
        assert!(error.problem().contains(expected), "{expected}: {error}");
    }
    assert!(!is_audio(b"RIFF\0\0\0\0WEBP") && !is_audio(b"\xff\xfeH\0i\0") && !is_audio(b""));
    assert!(Audio::from_samples(&[0.0; 3], 16_000, 2).is_err());
    assert!(Audio::from_samples(&[0.0; 4], 0, 1).is_err());
}

#[test]
fn silent_and_opposed_channels_leave_the_voice_alone() {
    let Some(line) = line() else { return };
    for gains in [[1.0, 1.0], [0.0, 1.0], [1.0, -1.0]] {
        let stereo: Vec<_> = line.samples.iter().flat_map(|x| gains.map(|gain| gain * x)).collect();
        let mixed = samples(&Audio::from_samples(&stereo, Audio::RATE, 2).unwrap());
        let gain = dot(&mixed, &line.samples) / dot(&line.samples, &line.samples);
        assert!((gain - 1.0).abs() < 0.01, "{gains:?}: {gain}");
    }
}

#[test]
fn floats_beyond_full_scale_are_not_clipped() {
    assert_eq!(mono(&[4.0, -2.0]).samples(0..2), [4.0, -2.0]);
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn resampling_keeps_a_tone_and_drops_what_would_alias(
        rate in 8000u32..100_000,
        hertz in 100f32..3000.0,
    ) {
        let tone = |hertz: f32, rate: u32| -> Vec<f32> {
            (0..rate / 10).map(|at| (TAU * hertz * at as f32 / rate as f32).sin()).collect()
        };
        let resampled = |hertz| Audio::from_samples(&tone(hertz, rate), rate, 1).unwrap();
        let (found, expected) = (resampled(hertz).samples(100..1500), tone(hertz, Audio::RATE));
        prop_assert!(found.iter().zip(&expected[100..]).all(|(a, b)| (a - b).abs() < 0.01));
        if rate > 26_000 {
            let aliased = resampled(hertz + 9500.0).samples(100..1500);
            prop_assert!(aliased.iter().all(|sample| sample.abs() < 0.003));
        }
    }
}

#[test]
fn damaged_files_are_read_or_refused_without_a_panic() {
    let Some(line) = line() else { return };
    let mut refused = 0;
    for flags in ["-f wav", "-f aiff", "-f flac", "-f mp3", "-f ogg -c:a libopus"] {
        let Some(bytes) = encoded(&line.path, &format!("-t 0.2 {flags}")) else { return };
        for (at, value) in
            (0..80).chain((80..bytes.len()).step_by(97)).flat_map(|at| [(at, 0), (at, 255)])
        {
            let mut damaged = bytes.clone();
            damaged[at] = value;
            refused += usize::from(read(&damaged).is_err());
        }
    }
    assert!(refused > 100);
}

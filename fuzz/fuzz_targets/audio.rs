//! WAV and SPHERE, and our layer over the decoders of other formats.
#![no_main]

use mimique_fuzz::file;
use mimique_hearing::Audio;

mimique_fuzz::target!(|bytes: &[u8]| {
    if let Ok(audio) = Audio::read(file("line.wav", bytes)) {
        assert!(audio.samples(0..audio.len().min(500)).iter().all(|sample| sample.is_finite()));
    }
});

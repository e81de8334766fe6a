//! Stimulus designs, gamma tables, muscle atlases, phoneme maps and emotions.
#![no_main]
#![allow(dead_code, unused_imports)]

use mimique_acting::{Emotions, PhonemeMap};
use mimique_formats::text::decode;
use mimique_fuzz::{file, scratch};

// These parsers are built from their sources, since their crates bring in a GPU and a solver.
#[path = "../../crates/mimique-muscle/src/atlas.rs"]
mod atlas;
#[path = "../../crates/mimique-stimuli/src"]
mod stimuli {
    pub mod design;
    pub mod photodiode;
    pub mod response;
    pub mod screen;
    pub mod table;
}
use stimuli::{photodiode, photodiode::Photodiode, response::Response, screen::Screen, table};

mimique_fuzz::target!(|bytes: &[u8]| {
    let (path, text) = (file("emotions/any.toml", bytes), decode(bytes));
    if let Ok(response) = Response::measured(&text) {
        response.levels(glam::Vec3::splat(0.5));
    }
    if text.parse::<toml::Table>().is_err() {
        _ = PhonemeMap::parse(&text);
        return;
    }
    if let Ok(design) = stimuli::design::Design::read(&path) {
        design.factors.condition(design.factors.count());
    }
    _ = atlas::Atlas::parse(&text);
    _ = PhonemeMap::parse(&text);
    // This reads the built-in emotions too, which is slow.
    if ["pose", "clips", "gestures", "manner"].iter().any(|key| text.contains(key)) {
        _ = Emotions::with_folder(&scratch("emotions"));
    }
});

//! What names places on a rig: setups, fit settings, masks, landmarks and marker maps.
#![no_main]

use mimique_core::Warnings;
use mimique_formats::{landmarks, marker_map, mask, setup};
use mimique_fuzz::{RIG, file, use_rig};

// The fit settings' parser is built from its source, with stand-ins for the two things that
// it takes from crates which are slow to build.
extern crate self as mimique_track;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TrackOptions {
    brightness: bool,
    components: Option<usize>,
}

mod format {
    pub fn has_extension(path: &std::path::Path, extension: &str) -> bool {
        path.extension().is_some_and(|own| own == extension)
    }
}

#[path = "../../crates/mimique-jobs/src/fit"]
#[allow(dead_code)]
mod fit {
    mod file;
    pub mod recipe;
}

mimique_fuzz::target!(|bytes: &[u8]| {
    let (path, warnings) = (file("head.mimique.toml", bytes), &mut Warnings::new());
    if matches!(bytes.trim_ascii_start(), [b'{', ..] | [b'[', b'0'..=b'9', ..]) {
        _ = mask::read(&path.to_string_lossy(), &RIG.mesh, warnings);
        _ = marker_map::read(&path, &RIG.mesh);
        _ = landmarks::read(&path, &RIG, Some(&RIG), warnings);
        return;
    }
    let mut rig = RIG.clone();
    if setup::apply(&path, &mut rig, warnings).is_ok() {
        use_rig(&rig);
    }
    _ = fit::recipe::Recipe::read(&path, Some(&RIG), warnings);
});

//! Clips in JSON, CSV, Live Link Face, Audio2Face, Maya and Unity form, mapping files, and lists
//! of poses.
#![no_main]

use mimique_core::Warnings;
use mimique_formats::clips;
use mimique_fuzz::{RIG, file, use_clip};
use mimique_rig::{Clip, Curve};

// This parser is built from its source, since its crate is slow to build.
#[path = "../../crates/mimique-jobs/src/poses.rs"]
mod poses;

mimique_fuzz::target!(|bytes: &[u8]| {
    let path = file("clip", bytes);
    clips::sniff(&path);
    if let Ok(clip) = clips::read(&path, &Default::default(), &mut Warnings::new()) {
        use_clip(&clip);
        clips::from_json_value(&clips::to_json_value(&clip)).expect("what we write reads back");
    }
    if clips::read_name_map(&path).is_ok() || bytes.len() < 200 {
        let mut shown = Clip::default();
        shown.curves.push(Curve::from_samples("jawOpen", [(0.0, 0.0), (1.0, 1.0)]));
        _ = poses::add(&mut RIG.clone(), &shown, &path, &mut Warnings::new());
    }
});

//! PC2, MDD, NumPy, TRC and C3D takes, and point clouds.
#![no_main]

use mimique_core::Warnings;
use mimique_formats::takes::{self, TakeOptions};
use mimique_fuzz::{RIG, file, use_take};

mimique_fuzz::target!(|bytes: &[u8]| {
    // Content decides, and MDD is the format that has no signature.
    let is_ply = bytes.starts_with(b"ply");
    let path = file(if is_ply { "cloud.ply" } else { "take.mdd" }, bytes);
    let mut options = TakeOptions::default();
    options.clouds = Some(is_ply);
    let rig = bytes.len().is_multiple_of(3).then_some(&*RIG);
    if let Ok(opened) = takes::open(&path, &options, rig, &mut Warnings::new()) {
        use_take(&*opened.take);
    }
});

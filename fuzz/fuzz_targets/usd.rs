//! USDA, USDC and USDZ: our scanners of their arrays, and our layer over `openusd`.
#![no_main]

use mimique_core::Warnings;
use mimique_fuzz::{convert, file, use_clip, use_moving, use_rig};
use mimique_usd::{Document, Selection};

mimique_fuzz::target!(|bytes: &[u8]| {
    let (path, all, warnings) =
        (file("head.usd", bytes), Selection::default(), &mut Warnings::new());
    let Ok(document) = Document::open(&path) else { return };
    if let Ok(rig) = document.read_rig(&all, &Default::default(), warnings) {
        use_rig(&rig);
        document.outline(&[], &rig).iter().for_each(|own| convert(&rig, own));
    }
    document.read_clip(&all, warnings).iter().for_each(use_clip);
    if let Ok(moving) = document.moving_mesh(&all, warnings) {
        use_moving(moving, &path);
    }
});

//! Our layer over `ufbx`.
#![no_main]

use mimique_core::Warnings;
use mimique_fbx::Document;
use mimique_fuzz::{convert, file, use_clip, use_moving, use_rig};

mimique_fuzz::target!(|bytes: &[u8]| {
    let (path, hint, warnings) =
        (file("head.fbx", bytes), Default::default(), &mut Warnings::new());
    let Ok(document) = Document::open(&path) else { return };
    if let Ok(rig) = mimique_fbx::read_rig(&document, &hint, warnings) {
        use_rig(&rig);
        mimique_fbx::outline(&document, rig.space).iter().for_each(|own| convert(&rig, own));
    }
    mimique_fbx::read_clip(&document, (None, &hint), warnings).iter().for_each(use_clip);
    if bytes.windows(5).any(|word| word == b"Cache")
        && let Ok(moving) = mimique_fbx::moving_mesh(&path, &Default::default(), warnings)
    {
        use_moving(moving, &path);
    }
});

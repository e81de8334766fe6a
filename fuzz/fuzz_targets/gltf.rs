//! glTF, GLB, VRM and VRM Animation, with our own extension, read and written back.
#![no_main]

use mimique_core::Warnings;
use mimique_formats::gltf::{self, Document};
use mimique_fuzz::{SMALL, convert, file, scratch, use_clip, use_rig};

mimique_fuzz::target!(|bytes: &[u8]| {
    let warnings = &mut Warnings::new();
    let Ok(document) = Document::open(&file("head.gltf", bytes)) else { return };
    gltf::read_clip(&document, None, warnings).iter().for_each(use_clip);
    let Ok(rig) = gltf::read_rig(&document, &Default::default(), warnings) else { return };
    use_rig(&rig);
    gltf::outline(&document, rig.space).iter().flatten().for_each(|own| convert(&rig, own));
    if rig.mesh.points.len() < SMALL && rig.relaxations.is_empty() {
        _ = gltf::write(&scratch("out.glb"), &rig, Some(&document), None, warnings);
    }
});

//! OBJ, MTL, PLY and STL, and guide curves in OBJ and TressFX.
#![no_main]

use mimique_core::{Progress, Warnings};
use mimique_formats::{folder, guides};
use mimique_fuzz::{file, use_rig};

mimique_fuzz::target!(|bytes: &[u8]| {
    let warnings = &mut Warnings::new();
    // The file can name itself as its material library.
    let path = file("head.obj", bytes);
    if let Ok(rig) = folder::read_rig(&path, &Default::default(), warnings) {
        rig.mesh.validate().unwrap();
        use_rig(&rig);
    }
    _ = folder::read_surface(&path, &Progress::default());
    let path = if bytes.contains(&0) { file("guides.tfx", bytes) } else { path };
    _ = guides::read(&path, Default::default(), warnings);
});

//! A rhesus macaque.
//!
//! [`proportions`] holds an implicit sculpt. [`skin`] casts a quad grid onto it, the
//! [`parts`] add their edge loops and pieces, and [`relief`] embosses it. That half is
//! mirrored, and [`actions`] works out each shape from the same landmarks. [`paint`] makes
//! the maps, and [`grooms`] grows the hair that [`coat`] describes.

mod actions;
mod anatomy;
mod coat;
mod displays;
mod grooms;
mod noise;
mod paint;
mod parts;
mod proportions;
mod relief;
mod skin;

use mimique_rig::Rig;

pub use displays::{MACAQUE_DISPLAYS, macaque_display};

/// A life-size rhesus macaque head, with fur.
///
/// Its controls are ARKit's 52, 17 MaqFACS action units and 6 of identity. Every call builds
/// the same rig afresh, and each map is painted when it is first read.
///
/// ```
/// let rig = mimique_heads::macaque();
/// assert_eq!(rig.graph.controls().len(), 52 + 17 + 6);
/// ```
pub fn macaque() -> Rig {
    let mut skin = skin::Skin::new();
    let lids = parts::eye::add_lids(&mut skin);
    let lips = parts::lips::add(&mut skin);
    parts::nostril::add(&mut skin);
    parts::ear::add(&mut skin);
    let mut half = skin.relaxed();
    relief::emboss(&mut half);
    parts::eye::add_eyeball(&mut half);
    parts::teeth::add(&mut half);
    let whole = half.mirrored();
    let atlas = paint::Atlas::new(&whole);

    let mut rig = Rig::default();
    (rig.shapes, rig.graph) =
        actions::shapes(&whole).expect("the actions name each other correctly");
    rig.anatomy = anatomy::describe(&whole, &lips, &lids);
    rig.grooms = grooms::all(&whole, &atlas).expect("the grooms' settings are in range");
    rig.mesh = whole.mesh;
    (rig.mesh.materials, rig.mesh.colors) = (paint::materials(&atlas), Vec::new());
    rig
}

//! A stylised rhesus macaque.
//!
//! [`proportions`] holds an implicit sculpt. [`skin`] casts a quad grid onto it, the
//! [`parts`] add their edge loops and pieces, and [`paint`] finishes the surface. That
//! half is mirrored, and [`actions`] works out each shape from the same landmarks.

mod actions;
mod anatomy;
mod displays;
mod paint;
mod parts;
mod proportions;
mod skin;

use mimique_rig::Rig;

pub use displays::{MACAQUE_DISPLAYS, macaque_display};

/// A life-size, stylised rhesus macaque head with the 52 ARKit controls.
///
/// It has eyeballs, lids, a mouth lining, gums, teeth, a tongue, UVs, vertex colours
/// and a stated anatomy. Every call builds the same rig afresh.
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
    paint::finish(&mut half);
    parts::eye::add_eyeball(&mut half);
    parts::teeth::add(&mut half);
    let whole = half.mirrored();

    let mut rig = Rig::default();
    (rig.shapes, rig.graph) =
        actions::shapes(&whole).expect("the actions name each other correctly");
    rig.anatomy = anatomy::describe(&whole, &lips, &lids);
    rig.mesh = whole.mesh;
    rig
}

//! Rig setup files: TOML that a rigger types to add nodes, joints, anatomy and names to a rig.
//!
//! Every statement sets something rather than adding to it, so applying a file to
//! a rig that already holds it changes nothing.

mod anatomy;
#[doc(hidden)]
pub mod entry;
mod fur;
mod graph;
mod joints;
mod links;
mod materials;
mod names;
#[doc(hidden)]
pub mod places;
mod relaxations;
mod values;
#[doc(hidden)]
pub mod writer;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use mimique_core::{Result, WarningKind, Warnings};
use mimique_rig::{Anatomy, Rig, conventions};

use crate::description::Description;
use crate::look::Store;
use crate::{output, text};
use entry::{Entry, closest};
use graph::Graph;
use places::Places;

/// The newest version that this build reads, and the one that it writes.
const VERSION: usize = 1;

/// The name of the setup file inside a folder rig.
pub(crate) const IN_FOLDER: &str = "setup.toml";
/// The folder beside a written setup file that gets the maps and guides.
pub(crate) const MAPS: &str = "maps";
const OWN_SUFFIX: &str = ".mimique.toml";
const PLAIN_SUFFIX: &str = ".toml";

/// The keys that hold tables come first.
const KEYS: [&str; 18] = [
    "controls",
    "correctives",
    "inbetweens",
    "two_sided",
    "synchronized",
    "nodes",
    "shapes",
    "relaxations",
    "joints",
    "anatomy",
    "names",
    "phonemes",
    "materials",
    "fur",
    "reset",
    "units",
    "axes",
    "version",
];
const SECTIONS: usize = 14;

fn with_suffix(stem: &Path, suffix: &str) -> PathBuf {
    let mut name = OsString::from(stem);
    name.push(suffix);
    name.into()
}

/// The places beside a folder, whose path may end in `/` or be `.`.
fn beside_folder(folder: &Path) -> Vec<PathBuf> {
    let named = match folder.file_name() {
        Some(name) => Some(folder.with_file_name(name)),
        None => folder.canonicalize().ok(),
    };
    named.iter().flat_map(|stem| [OWN_SUFFIX, PLAIN_SUFFIX].map(|s| with_suffix(stem, s))).collect()
}

/// The setup file of the rig at `rig_path`, if it has one.
///
/// For `head.glb` it is `head.mimique.toml`, or else `head.toml`. For the folder
/// `head` it is `head/setup.toml`, or else one of those two.
pub fn find(rig_path: &Path) -> Option<PathBuf> {
    let candidates = if rig_path.is_dir() {
        [vec![rig_path.join(IN_FOLDER)], beside_folder(rig_path)].concat()
    } else {
        [OWN_SUFFIX, PLAIN_SUFFIX].map(|s| with_suffix(&rig_path.with_extension(""), s)).into()
    };
    candidates.into_iter().find(|candidate| candidate.is_file())
}

/// Other setup files that [`find`] passes over in favour of `path`.
fn shadowed(path: &Path) -> Vec<PathBuf> {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let mut others = match (name.strip_suffix(OWN_SUFFIX), path.parent()) {
        (Some(stem), _) => vec![with_suffix(&path.with_file_name(stem), PLAIN_SUFFIX)],
        (None, Some(folder)) if name == IN_FOLDER => beside_folder(folder),
        _ => Vec::new(),
    };
    others.retain(|other| {
        let Ok(text) = text::read_text(other) else { return false };
        entry::parse(&text).is_ok_and(|root| has_sections(Entry::root(&text, &root)))
    });
    others
}

/// Whether a file has a key that is, or nearly is, one that only a setup file would have.
fn has_sections(root: Entry) -> bool {
    let is_section = |entry: &Entry| {
        entry.key == "reset"
            || entry.is_table() && closest(entry.key, KEYS[..SECTIONS].iter().copied()).is_some()
    };
    root.entries().is_ok_and(|entries| entries.iter().any(is_section))
}

/// Applies the setup file at `path` to `rig`, which is unchanged if that fails.
///
/// Another program's TOML file, which has none of the sections, is left alone
/// with a warning, unless its name ends in `.mimique.toml`.
pub fn apply(path: &Path, rig: &mut Rig, warnings: &mut Warnings) -> Result<()> {
    let text = text::read_text(path)?;
    let parsed = entry::parse(&text).map_err(|error| error.in_file(path))?;
    let root = Entry::root(&text, &parsed);
    let mut own = Warnings::new();
    let is_foreign = !path.to_string_lossy().ends_with(OWN_SUFFIX)
        && !has_sections(root)
        && root.table(&KEYS).is_err();
    if is_foreign {
        let message = "this file has no section of a rig setup, such as [controls], so it was \
                       ignored; rename it to silence this";
        own.push(WarningKind::Dropped, message);
    } else {
        let folder = path.parent().unwrap_or(Path::new(""));
        *rig = applied(root, folder, rig.clone(), &mut own).map_err(|error| error.in_file(path))?;
    }
    for other in shadowed(path) {
        let message = format!("ignored in favour of {}; keep one of the two", path.display());
        own.push_for(&other, WarningKind::Dropped, message);
    }
    warnings.absorb(own, Some(path));
    Ok(())
}

fn applied(root: Entry, folder: &Path, mut rig: Rig, warnings: &mut Warnings) -> Result<Rig> {
    if let Some(entry) = root.get("version") {
        let version = entry.count()?;
        if version > VERSION {
            let problem =
                format!("the setup has version {version}, and this Mimique reads {VERSION}");
            return Err(entry.error(problem, "use a newer Mimique"));
        }
    }
    root.table(&KEYS)?;
    let reset = root.optional("reset", Entry::flag)? == Some(true);
    if reset {
        rig.skeleton.joints.iter_mut().for_each(|joint| joint.drives.clear());
        rig.relaxations.clear();
        rig.anatomy = Anatomy::default();
        rig.aliases.clear();
        rig.phonemes = None;
    }
    let places = Places::new(root, folder, &rig)?;
    let mut graph = Graph::read(root, &mut rig, reset)?;
    relaxations::read(root, &graph, &places, &mut rig, warnings)?;
    joints::read(root, &graph, &places, &mut rig, warnings)?;
    names::read(root, &graph, &mut rig.aliases)?;
    graph.finish(&mut rig, warnings)?;
    if let Some(section) = root.get("anatomy") {
        anatomy::read(section, &places, &mut rig, warnings)?;
    }
    if let Some(section) = root.get("phonemes") {
        rig.phonemes = Some(section.standalone()?);
    }
    materials::read(root, &places, &mut rig.mesh, warnings)?;
    fur::read(root, &places, &mut rig, warnings)?;
    rig.validate().map(|()| rig)
}

/// Writes a setup file that gives all of the rig's [`Description`] back to its bare shapes.
///
/// It also holds the joints that move, with their skin. Lengths are in the rig's
/// own units and axes, like the meshes that it is written beside.
pub fn write(path: &Path, rig: &Rig) -> Result<()> {
    let mut maps = Store::new(path.parent().unwrap_or(Path::new("")), MAPS);
    let text = writer::text(rig, true, &mut maps);
    maps.write(&mut Warnings::new())?;
    output::write_file(path, |file| file.put(text))
}

/// Whether the rig holds anything that its shapes, their names and a material library don't say.
pub fn is_needed(rig: &Rig) -> bool {
    let Ok(mut bare) = Rig::new(rig.mesh.clone(), rig.shapes.clone()) else { return true };
    conventions::apply(&mut bare, &mut Warnings::new());
    Description::of(&bare) != Description::of(rig)
        || !rig.grooms.is_empty()
        || writer::says_more_of_materials(rig)
}

//! Finds the curves and phones that an artist owns, which a new performance must keep.

use std::path::{Path, PathBuf};

use mimique_core::{Error, Result, Warnings};
use mimique_formats::clips::{self, ClipOptions};
use mimique_formats::text;
use mimique_rig::{Clip, Owner};

use crate::Format;
use crate::format::has_extension;
use crate::scene::{Scene, SceneKind};
use crate::target::{Target, file_in};

/// The member that marks such a curve or phone. We write it for no other, so even a mistyped value counts.
const MARK: &str = "\"owner\"";

/// The clip that `edits`, a file or a folder, holds for the line `id`.
pub(crate) fn file_for(edits: &Path, id: &str) -> Option<PathBuf> {
    if !edits.is_dir() {
        return Some(edits.into());
    }
    Some(file_in(edits, id.as_ref(), "json")).filter(|file| file.is_file())
}

/// The result that `target` is about to replace, if it may hold an artist's work.
fn replaced(target: &Target) -> Result<Option<Clip>> {
    let (path, is_scene) = (&target.path, target.format.is_in(Format::SCENES));
    if !(is_scene || has_extension(path, "json")) || !path.is_file() {
        return Ok(None);
    }
    let bytes = text::read_bytes(path)?;
    let is_marked = || {
        bytes.windows(MARK.len()).any(|window| window == MARK.as_bytes())
            || !is_scene && text::decode(&bytes).to_lowercase().contains(MARK)
    };
    let ignored = &mut Warnings::new();
    let clip = if let Some(kind) = SceneKind::of_format(target.format) {
        Scene::open(kind, path).and_then(|scene| scene.read_clip(&Default::default(), ignored))
    } else if is_marked() {
        clips::read(path, &ClipOptions::default(), ignored)
    } else {
        return Ok(None);
    };
    let refuse = |problem: String, advice| Err(Error::input(problem, advice).in_file(path));
    match clip {
        Ok(clip) if is_scene || target.format == Format::Json || !is_edited(&clip) => {
            Ok(Some(clip))
        }
        Ok(_) => refuse(
            format!("it has an artist's curves, which {} can't keep", target.format),
            "write to another name, and give this file to --edits",
        ),
        Err(error) if is_marked() => {
            let place = error.place().map_or_else(String::new, |place| format!("{place}: "));
            let cause = format!("{place}{}", error.problem());
            refuse(
                format!("it has an artist's curves but can't be read, so it was kept ({cause})"),
                "repair it, or delete it to start afresh",
            )
        }
        Err(_) => Ok(None),
    }
}

fn owned(clip: &Clip) -> impl Iterator<Item = &mimique_rig::Curve> {
    clip.curves.iter().filter(|curve| curve.owner == Owner::Artist)
}

/// Whether the artist owns the phones of `clip`, as they do once they have edited any.
pub fn owns_phones(clip: &Clip) -> bool {
    clip.phones.iter().any(|phone| phone.owner == Owner::Artist)
}

fn is_edited(clip: &Clip) -> bool {
    owned(clip).next().is_some() || owns_phones(clip)
}

/// The artist's curves and phones in the clip `edits`, then any others in the result that `target` replaces.
pub(crate) fn gather(
    edits: Option<&Path>,
    target: Option<&Target>,
    warnings: &mut Warnings,
) -> Result<Clip> {
    // A scene is only an export of its edits, so a curve that is given back there leaves it too.
    let target = target.filter(|target| edits.is_none() || !target.format.is_in(Format::SCENES));
    let given = edits.map(|path| clips::read(path, &ClipOptions::default(), warnings));
    let (given, replaced) = (given.transpose()?, target.map(replaced).transpose()?.flatten());
    let mut kept = Clip::default();
    for curve in given.iter().chain(&replaced).flat_map(owned) {
        if kept.curve(&curve.name).is_none() {
            kept.curves.push(curve.clone());
        }
    }
    if let Some(clip) = given.into_iter().chain(replaced).find(owns_phones) {
        (kept.words, kept.phones) = (clip.words, clip.phones);
    }
    Ok(kept)
}

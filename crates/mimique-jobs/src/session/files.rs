//! Opens, saves and exports what an editor holds in memory, as the commands would.

use std::path::{Path, PathBuf};

use mimique_core::{Error, Result, WarningKind};
use mimique_formats::clips::ClipFormat;
use mimique_formats::joint_curves::rig_for;
use mimique_formats::references;
use mimique_rig::{Clip, Interval, Rig};
use mimique_speech::{Phone, TimedPhone, TimedWord, Timing};

use super::Remainder;
use crate::content::{Content, builtin_name};
use crate::format::has_extension;
use crate::save::RIG;
use crate::speak::perform::write_phones;
use crate::speak::places::relative;
use crate::target::{Choices, stem};
use crate::{Format, Runner, Written};

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A rig or a bare mesh, and perhaps its animation.
    Rig,
    /// Curves alone.
    Clip,
    /// Moving points.
    Take,
}

/// A rig, and the file that it was read from.
pub type Sourced<'a> = (&'a Rig, Option<&'a Path>);

/// A rig, and all else that its file held.
pub type Whole<'a> = (&'a Rig, &'a Remainder);

/// What the file at `path` holds.
pub fn kind(path: &Path) -> Result<Kind> {
    Ok(match Content::of(path)? {
        Content::Take(_) => Kind::Take,
        Content::Clip(_) => Kind::Clip,
        Content::Scene(kind) if !crate::scene::Scene::open(kind, path)?.has_mesh() => Kind::Clip,
        _ => Kind::Rig,
    })
}

/// Reads a rig that clips are to play on.
pub fn open_rig(runner: &mut Runner, path: &Path) -> Result<(Rig, Remainder)> {
    runner.rig_for_clips(path).map(Remainder::of)
}

/// Reads a rig, and its file's animation if it has one. One that can't be read is a warning.
///
/// It gives `None` for a file of curves alone.
pub fn open_animated(
    runner: &mut Runner,
    path: &Path,
) -> Result<Option<(Rig, Remainder, Option<Clip>)>> {
    // Most scenes are rigs, so asking first would parse them twice.
    let mut reader = runner.aside();
    let file = reader.rig_for_clips(path);
    let is_clip = match &file {
        Ok(file) => file.document.as_ref().is_some_and(|scene| !scene.has_mesh()),
        Err(_) => runner.allowing(|_| kind(path)).is_ok_and(|kind| kind == Kind::Clip),
    };
    if is_clip {
        return Ok(None);
    }
    runner.warnings.absorb(reader.warnings, None);
    let mut file = file?;
    let animated = file.document.as_ref().filter(|scene| !scene.animation_names().is_empty());
    let clip = animated.map(|scene| runner.animation(scene, path)).transpose();
    let clip = clip.unwrap_or_else(|error| {
        let message = format!("its animation wasn't read: {}; {}", error.problem(), error.advice());
        runner.warnings.push_for(path, WarningKind::Dropped, message);
        None
    });
    clip.iter().try_for_each(|clip| file.follow_joints(clip))?;
    let (rig, remainder) = Remainder::of(file);
    Ok(Some((rig, remainder, clip)))
}

/// Reads a clip for `rig`, and warns of the curves that drive nothing.
///
/// It keeps its own spelling, unless the settings map or mirror its names. If it keys joints that
/// have no controls, it comes with a rig that has them.
pub fn open_clip(runner: &mut Runner, rig: &Rig, path: &Path) -> Result<(Clip, Option<Rig>)> {
    let clip = runner.open_clip(path)?;
    let following = rig_for(rig, &clip)?;
    let rig = following.as_ref().unwrap_or(rig);
    if rig.graph.controls().len() == 0 {
        return Ok((clip, None));
    }
    let binding = runner.bind(rig, &clip, path)?;
    Ok((if renames(runner) { binding.convert(&clip) } else { clip }, following))
}

/// The file of the sound that `clip`, which came from `path`, names.
pub fn sound_of(clip: &Clip, path: &Path) -> Option<Result<PathBuf>> {
    clip.audio.as_ref().map(|name| references::follow_recording(path, name))
}

/// Whether the clip at `path` is in our own format, which holds all of an edit, and is read under
/// its own names, so that saving may replace it without asking.
pub fn is_clip_saved_in_place(runner: &Runner, path: &Path) -> bool {
    let is_native = matches!(Content::of(path), Ok(Content::Clip(ClipFormat::Native)));
    is_native && has_extension(path, "json") && builtin_name(path).is_none() && !renames(runner)
}

/// The same for a rig, which must be glTF with no setup file.
pub fn is_rig_saved_in_place(runner: &Runner, path: &Path) -> bool {
    is_whole_rig(path) && builtin_name(path).is_none() && runner.setup_of(path).is_none()
}

fn renames(runner: &Runner) -> bool {
    runner.settings.mirror || runner.settings.name_map.is_some()
}

fn is_whole_rig(path: &Path) -> bool {
    [Format::Glb, Format::Gltf, Format::Vrm].iter().any(|own| has_extension(path, own.extension()))
}

fn with_sound(mut clip: Clip, sound: Option<&Path>, output: &Path) -> Result<Clip> {
    let sound = sound.map(|sound| super::speech::lasting(sound, output)).transpose()?;
    clip.audio = sound.map(|sound| relative(&sound, output)).or(clip.audio);
    Ok(clip)
}

/// Writes all of `clip`, whose sound is the file `sound`, in our own format.
pub fn save_clip(runner: &mut Runner, clip: Clip, sound: Option<&Path>, path: &Path) -> Result<()> {
    if !has_extension(path, "json") {
        let advice = "end the name in .json, or use Export for another format";
        return Err(Error::usage("only JSON holds all of a clip", advice).in_file(path));
    }
    (runner.settings.format, runner.settings.rate) = (None, None);
    runner.save_clip(&with_sound(clip, sound, path)?, path).map(drop)
}

/// Writes all of a rig, and all else that its source holds.
pub fn save_rig(runner: &mut Runner, rig: Whole, path: &Path) -> Result<()> {
    if !is_whole_rig(path) {
        let advice = "end the name in .glb, or use Export for another format";
        return Err(Error::usage("only glTF holds all of a rig", advice).in_file(path));
    }
    export_rig(runner, rig, path, None).map(drop)
}

/// Every format that a rig can be written in.
pub fn rig_formats() -> Vec<Format> {
    RIG.families.concat()
}

const PLAYED: Choices = Choices { in_folder: Format::Obj, ..crate::convert::PLAYED };

/// Every format that a clip on its rig can be written in.
pub fn clip_formats() -> Vec<Format> {
    PLAYED.families.concat()
}

/// Every format of words and phones.
pub fn phone_formats() -> Vec<Format> {
    Format::PHONES.to_vec()
}

/// Whether a rig or a clip is a folder of files in `format`.
pub fn needs_folder(format: Format) -> bool {
    format.is_in(Format::MESHES)
}

/// Writes a rig as `mimique convert` does.
pub fn export_rig(
    runner: &mut Runner,
    (rig, remainder): Whole,
    output: &Path,
    format: Option<Format>,
) -> Result<Written> {
    let target = RIG.target(output, format, "rig".as_ref())?;
    rig.validate()?;
    remainder.with(rig.clone(), |file| {
        target.check_suits(file)?;
        runner.write_rig(&target, file)
    })
}

/// Writes a clip on its rig as `mimique convert --rig` does.
pub fn export_clip(
    runner: &mut Runner,
    (rig, remainder): Whole,
    (clip, sound): (Clip, Option<&Path>),
    output: &Path,
    format: Format,
) -> Result<Written> {
    let target = PLAYED.target(output, Some(format), &stem(output))?;
    let clip = with_sound(clip, sound, &target.path)?;
    (runner.settings.mirror, runner.settings.name_map) = (false, None);
    remainder.with(rig.clone(), |file| runner.play(file, &clip, output, &target))
}

/// Writes a clip's words and phones as `mimique speak --format` does.
pub fn export_phones(
    (clip, sound): (&Clip, Option<&Path>),
    path: &Path,
    format: Format,
) -> Result<()> {
    let phone = |Interval { span, label, .. }: &Interval| {
        let unknown =
            || Error::input(format!("\"{label}\" is no phone"), "change it in the timeline");
        Ok(TimedPhone::new(Phone::named(label).ok_or_else(unknown)?, span.start, span.end))
    };
    let word = |own: &Interval| TimedWord {
        text: own.label.clone(),
        start: own.span.start,
        end: own.span.end,
    };
    let phones = clip.phones.iter().map(phone).collect::<Result<_>>()?;
    let timing = Timing { phones, words: clip.words.iter().map(word).collect() };
    write_phones((path, format), [&timing; 2], sound, &Default::default())
}

/// Draws a clip on its rig as `mimique render` does.
#[cfg(feature = "render")]
pub fn export_film(
    runner: &mut Runner,
    (rig, source): Sourced,
    clip: &Clip,
    output: &Path,
    settings: &crate::RenderSettings,
) -> Result<Written> {
    (runner.settings.mirror, runner.settings.name_map) = (false, None);
    let played = runner.bind(rig, clip, output)?.convert(clip);
    let rig = dressed(runner, (rig, source));
    Ok(runner.film(&mimique_render::Gpu::new()?, (&rig, played), output, settings)?.written)
}

/// A copy of a rig with the materials that `mimique render` gives it. It is not for saving.
pub fn dressed(runner: &mut Runner, (rig, source): Sourced) -> Rig {
    let mut rig = rig.clone();
    runner.allowing(|runner| mimique_formats::look::dress(&mut rig, source, &mut runner.warnings));
    rig
}

/// The user's cache folder.
pub fn cache() -> Result<PathBuf> {
    crate::assets::cache()
}

/// The names of the built-in clips, which follow `builtin:`.
pub fn displays() -> &'static [&'static str] {
    &mimique_heads::MACAQUE_DISPLAYS
}

/// Writes `text` under a temporary name, and renames it to `path`.
pub fn write_text(path: &Path, text: &str) -> Result<()> {
    mimique_formats::output::write_file(path, |file| file.put(text))
}

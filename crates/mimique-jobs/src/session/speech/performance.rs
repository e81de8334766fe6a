//! A line's clip in memory, and what is needed to act it again without hearing it again.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use mimique_acting::Emotions;
use mimique_core::{Error, Result, Warnings};
use mimique_formats::clips::{self, ClipFormat, ClipOptions};
use mimique_formats::output::write_file;
use mimique_formats::{references, text};
use mimique_rig::Clip;
use tempfile::TempPath;

use crate::speak::cast::Role;
use crate::speak::ears::Hearing;
use crate::speak::lines::{Line, PLACEHOLDER};
use crate::speak::places;
use crate::target::resolve;
use crate::{ActingOptions, Heard};

/// How the names of the temporary files of placeholder voices start.
const VOICE: &str = "mimique-voice-";

/// A line's clip, whose `audio` is an absolute path.
#[derive(Clone, Default)]
pub struct Performance {
    pub(super) clip: Arc<Clip>,
    pub(super) heard: Option<Heard>,
    /// The ledger's digest of what it was made from.
    pub(super) inputs: String,
    /// Its placeholder voice, which is copied beside the clip when that is saved.
    pub(super) voice: Option<Arc<TempPath>>,
    /// It is set once it is known whether the script and the rig at hand made the clip.
    pub(super) rehearsal: Arc<OnceLock<Option<Rehearsal>>>,
    /// Whether it has been changed since it was made or read.
    pub(super) is_edited: bool,
}

/// A line that has been heard.
pub struct Rehearsal {
    pub(super) line: Line,
    pub(super) hearing: Hearing,
    /// What hearing it warned of.
    pub(super) warnings: Warnings,
    pub(super) role: Arc<Role>,
    pub(super) emotions: Arc<Emotions>,
    pub(super) acting: ActingOptions,
}

impl Rehearsal {
    /// The clip that `speak` would make in place of `edited`, with the artist's curves and phones.
    pub fn perform(&self, edited: &Clip, warnings: &mut Warnings) -> Result<Clip> {
        let means = (&self.role.actor, &*self.emotions, &self.acting);
        let mut clip = self.hearing.act(&self.line, means, edited, warnings)?;
        clip.audio.clone_from(&edited.audio);
        Ok(clip)
    }
}

/// An empty file for a placeholder voice, which is deleted with its handle.
pub(super) fn voice_file() -> Result<TempPath> {
    let file = tempfile::Builder::new().prefix(VOICE).suffix(".wav").tempfile();
    file.map(|file| file.into_temp_path()).map_err(|cause| Error::io(std::env::temp_dir(), &cause))
}

pub(super) fn absolute(path: &Path) -> String {
    let folder = resolve(crate::target::parent(path));
    folder.join(path.file_name().unwrap_or_default()).to_string_lossy().into()
}

fn copy(from: &Path, to: &Path) -> Result<()> {
    let bytes = text::read_bytes(from)?;
    write_file(to, |output| output.put(bytes))
}

/// Where `sound` will last, for a clip at `output`. A placeholder voice is copied beside that.
pub(crate) fn lasting(sound: &Path, output: &Path) -> Result<PathBuf> {
    if !sound.file_name().is_some_and(|name| name.to_string_lossy().starts_with(VOICE)) {
        return Ok(sound.into());
    }
    let beside = output.with_extension(PLACEHOLDER);
    copy(sound, &beside).map(|()| beside)
}

impl Performance {
    /// Its curves, words and phones.
    pub fn clip(&self) -> &Arc<Clip> {
        &self.clip
    }

    /// The means to act it again at once, if the script and the rig at hand are known to have made it.
    pub fn rehearsal(&self) -> Option<&Rehearsal> {
        self.rehearsal.get()?.as_ref()
    }

    /// Whether it is known to come from another text, rig or settings than those at hand.
    pub fn is_foreign(&self) -> bool {
        self.rehearsal.get().is_some_and(Option::is_none)
    }

    /// Whether [`Speaker::rehearse`](super::Speaker::rehearse) has nothing more to find out.
    pub fn is_rehearsed(&self) -> bool {
        self.rehearsal.get().is_some()
    }

    pub(super) fn is_saved_as(&self, other: &Self) -> bool {
        (&self.inputs, &self.heard) == (&other.inputs, &other.heard)
            && (Arc::ptr_eq(&self.clip, &other.clip) || self.clip == other.clip)
    }

    /// Reads the clip at `path`, of which the ledger has `entry`.
    pub(super) fn read(
        path: &Path,
        entry: Option<(String, Heard)>,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let mut clip = clips::read(path, &ClipOptions::default(), warnings)?;
        let sound = clip.audio.take().map(|name| references::follow_recording(path, &name));
        clip.audio = sound.transpose()?.as_deref().map(absolute);
        // Saving another text replaces the voice's file, and an undo may then want it back.
        let is_voiced = clip.audio == Some(absolute(&path.with_extension(PLACEHOLDER)));
        let (inputs, heard) = entry.unzip();
        Ok(Self { heard, inputs: inputs.unwrap_or_default(), ..Self::holding(clip, is_voiced)? })
    }

    /// `clip`, with a copy of its sound if that `is_voiced` by a placeholder and is still there.
    pub(super) fn holding(mut clip: Clip, is_voiced: bool) -> Result<Self> {
        let mut voice = None;
        if let Some(sound) = clip.audio.take_if(|_| is_voiced).filter(|s| Path::new(s).is_file()) {
            let file = voice_file()?;
            copy(sound.as_ref(), &file)?;
            (clip.audio, voice) = (Some(absolute(&file)), Some(Arc::new(file)));
        }
        Ok(Self { clip: Arc::new(clip), voice, ..Self::default() })
    }

    /// Writes the native clip at `path`, and any placeholder voice beside it.
    pub(super) fn write(&self, path: &Path, warnings: &mut Warnings) -> Result<()> {
        let mut clip = Clip::clone(&self.clip);
        let beside = path.with_extension(PLACEHOLDER);
        self.voice.as_ref().map(|voice| copy(voice, &beside)).transpose()?;
        let sound = self.voice.as_ref().map(|_| beside).or(clip.audio.take().map(Into::into));
        clip.audio = sound.map(|sound| places::relative(&sound, path));
        clips::write(path, &clip, ClipFormat::Native, None, warnings)
    }
}

//! Takes one line from its inputs to its file.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use mimique_acting::Emotions;
use mimique_core::{Error, Progress, Result, Warnings};
use mimique_formats::clips::{self, ClipOptions};
use mimique_formats::speech::{rhubarb, textgrid};
use mimique_rig::{Clip, Owner};
use mimique_speech::Timing;
use mimique_words::Reading;

use super::cast::Cast;
use super::digest::Digest;
use super::ears::Ears;
use super::ledger::{Entry, Ledger};
use super::lines::{Line, PLACEHOLDER};
use super::{
    ActingOptions, Heard, LineState, RhubarbOptions, SpeakSettings, Spoken, edits, places, spread,
};
use crate::save::needs_rig;
use crate::target::{Target, parent, resolve};
use crate::{Format, Runner, Written};

/// All that the lines of a job share.
pub(crate) struct Booth<'a> {
    pub settings: &'a SpeakSettings,
    pub acting: &'a ActingOptions,
    pub mouths: &'a RhubarbOptions,
    pub emotions: &'a Emotions,
    pub ears: &'a Ears,
    /// There is none for formats that hold only phones.
    pub cast: Option<&'a Cast>,
    /// There is none for a single line, which is always redone.
    pub ledger: Option<&'a Ledger>,
}

/// Runs `work` on one line. A decoder that panics on one odd file must not take a batch down.
pub(crate) fn contained<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    let crash = |_| Err(Error::input("it stopped Mimique short", "report this as a bug"));
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(crash)
}

/// Where the placeholder voice of the result at `target` goes.
fn placeholder_of(target: &Target) -> PathBuf {
    target.path.with_extension(PLACEHOLDER)
}

/// A result that is already there.
fn kept(state: LineState, target: &Target, heard: Option<&Heard>) -> Spoken {
    let mut written = Written::file(&target.path);
    written.files.extend(heard.filter(|heard| heard.placeholder).map(|_| placeholder_of(target)));
    Spoken { state, written, heard: heard.cloned() }
}

impl Booth<'_> {
    /// Makes the result of `line`, unless it is there and up to date.
    pub fn speak(
        &self,
        line: &Line,
        target: &Target,
        progress: &Progress,
        warnings: &mut Warnings,
    ) -> Result<Spoken> {
        progress.check()?;
        line.flaw.clone().map_or(Ok(()), Err)?;
        let file = format!("{}.{}", line.id, target.format.extension());
        let earlier = self.ledger.and_then(|ledger| ledger.earlier(&file));
        let forget = || self.ledger.map_or(Ok(()), |ledger| ledger.forget(&file));
        let edited = self.edits_of(line);
        let is_kept = line.locked && target.path.is_file();
        if let Some(clip) = edited.as_deref().filter(|_| line.locked && self.cast.is_some())
            && !(is_kept && target.format == Format::Json)
        {
            forget()?;
            let written = self.export(line, clip, target, warnings)?;
            return Ok(Spoken { state: LineState::Locked, written, heard: None });
        }
        if is_kept {
            return Ok(kept(LineState::Locked, target, earlier.map(|entry| &entry.heard)));
        }
        let reading = self.ears.shelf.read(line)?;
        let inputs = match self.ledger {
            Some(_) => self.inputs(line, target, reading.as_ref())?,
            None => self.acting_digest(line, target, reading.as_ref())?.text(),
        };
        if let Some(entry) = earlier.filter(|entry| entry.inputs == inputs && !self.settings.force)
        {
            let spoken = kept(LineState::Unchanged, target, Some(&entry.heard));
            if spoken.written.files.iter().all(|file| file.is_file()) {
                return Ok(spoken);
            }
        }
        let is_rig = line.rig.as_deref().is_some_and(|rig| resolve(rig) == resolve(&target.path));
        let owned = edits::gather(edited.as_deref(), Some(target).filter(|_| !is_rig), warnings)?;
        forget()?;
        let voiced = placeholder_of(target);
        let hearing = self.ears.hear(line, reading, &voiced, progress, warnings)?;
        let audio = if hearing.heard.placeholder { Some(&*voiced) } else { line.audio.as_deref() };
        let mut written = match self.cast {
            Some(cast) => {
                let means = (&cast.role(line)?.actor, self.emotions, self.acting);
                let mut clip = hearing.act(line, means, &owned, warnings)?;
                clip.audio = audio.map(|audio| places::relative(audio, &target.path));
                self.write_clip(target, clip, Some(cast.role(line)?), warnings)?
            }
            None => {
                self.write_phones(target, &*hearing.timing_for(line, &owned, warnings)?, audio)?
            }
        };
        let heard = hearing.heard;
        written.files.extend(heard.placeholder.then_some(voiced));
        if let Some(ledger) = self.ledger {
            ledger.add(Entry { file, inputs, heard: heard.clone() })?;
        }
        Ok(Spoken { state: LineState::Made, written, heard: Some(heard) })
    }

    /// Writes the whole of a locked line's native clip, at `path`, in the target's format.
    fn export(
        &self,
        line: &Line,
        path: &Path,
        target: &Target,
        warnings: &mut Warnings,
    ) -> Result<Written> {
        let mut clip = clips::read(path, &ClipOptions::default(), warnings)?;
        let sound = clip.audio.take().map(|audio| parent(path).join(audio));
        clip.audio = sound.map(|sound| places::relative(&sound, &target.path));
        clip.rate = Some(self.acting.rate);
        let role = self.cast.map(|cast| cast.role(line)).transpose()?;
        self.write_clip(target, clip, role.map(|role| &**role), warnings)
    }

    fn edits_of(&self, line: &Line) -> Option<PathBuf> {
        edits::file_for(self.settings.edits.as_deref()?, &line.id)
    }

    /// The fingerprint of all that the result of `line` is made from.
    pub fn inputs(
        &self,
        line: &Line,
        target: &Target,
        reading: Option<&Reading>,
    ) -> Result<String> {
        let mut inputs = self.acting_digest(line, target, reading)?;
        self.ears.add_to(&mut inputs, line, reading, self.settings)?;
        Ok(inputs.text())
    }

    /// The fingerprint of all but the hearing. Taking it also checks the names that the line uses.
    fn acting_digest(
        &self,
        line: &Line,
        target: &Target,
        reading: Option<&Reading>,
    ) -> Result<Digest> {
        let mut digest = Digest::default();
        let audio = line.audio.as_deref().map(|audio| places::relative(audio, &target.path));
        digest.add((env!("CARGO_PKG_VERSION"), target.format, audio));
        let (emotion, script) = (line.emotion(), reading.map(|reading| &reading.script));
        self.emotions.check(emotion)?;
        let emotions =
            self.emotions.fingerprint_of(emotion, script).map_err(|e| line.in_text(e))?;
        digest.add_file(self.edits_of(line).as_deref())?;
        let Some(cast) = self.cast else {
            digest.add((self.mouths, self.acting.offset));
            return Ok(digest);
        };
        let role = cast.role(line)?;
        if target.format.is_in(Format::SCENES) {
            target.check_suits(role.file.as_ref().ok_or_else(|| needs_rig(&target.path))?)?;
        }
        digest.add((&role.digest, emotion, emotions, line.intensity, line.seed, self.acting));
        Ok(digest)
    }

    fn write_clip(
        &self,
        target: &Target,
        mut clip: Clip,
        role: Option<&super::cast::Role>,
        warnings: &mut Warnings,
    ) -> Result<Written> {
        if target.format.is_in(Format::CLIPS) && target.format != Format::Json {
            // Whoever asks for a table expects only frames, and needs no warning of the rest.
            clip = mimique_rig::resample(&clip, self.acting.rate)?;
            clip.curves.iter_mut().for_each(|curve| curve.owner = Owner::Analysis);
            (clip.words, clip.phones) = Default::default();
            clip.audio.take_if(|_| target.format != Format::Audio2Face);
        }
        let mut writer = Runner::default();
        writer.settings.export = role.map(|role| role.export.clone()).unwrap_or_default();
        let written = writer.write_clip(target, &clip, role.and_then(|role| role.file.as_ref()));
        warnings.absorb(writer.warnings, None);
        written
    }

    fn write_phones(
        &self,
        target: &Target,
        timing: &Timing,
        audio: Option<&Path>,
    ) -> Result<Written> {
        let path = &target.path;
        let mouths = spread::shifted(timing, self.acting.offset);
        write_phones((path, target.format), [timing, &mouths], audio, self.mouths)?;
        Ok(Written { duration: Some(timing.duration()), ..Written::file(path) })
    }
}

/// Writes the words and phones of `timing`, or the mouth letters of `mouths`.
pub(crate) fn write_phones(
    (path, format): (&Path, Format),
    [timing, mouths]: [&Timing; 2],
    audio: Option<&Path>,
    options: &rhubarb::Options,
) -> Result<()> {
    let sound = audio.map(|audio| places::relative(audio, path)).unwrap_or_default();
    let letters = |format| rhubarb::write(path, format, mouths, &sound, options);
    match format {
        Format::TextGrid => textgrid::write(path, timing),
        Format::RhubarbTsv => letters(rhubarb::Format::Tsv),
        Format::RhubarbJson => letters(rhubarb::Format::Json),
        Format::RhubarbXml => letters(rhubarb::Format::Xml),
        Format::RhubarbDat => letters(rhubarb::Format::Dat),
        other => Err(Error::usage(format!("{other} can't hold phones"), "use textgrid")),
    }
}

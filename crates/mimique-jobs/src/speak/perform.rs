//! Takes one line from its inputs to its file.

use std::path::{Path, PathBuf};

use mimique_acting::Emotions;
use mimique_core::{Error, Progress, Result, Warnings};
use mimique_formats::clips::{self, ClipOptions};
use mimique_formats::speech::{rhubarb, textgrid};
use mimique_rig::{Clip, Interval, Owner};
use mimique_speech::{Script, Timing};

use super::cast::Cast;
use super::digest::Digest;
use super::ears::{Ears, Hearing};
use super::ledger::{Entry, Ledger};
use super::lines::{Line, PLACEHOLDER};
use super::{
    ActingOptions, Heard, LineState, RhubarbOptions, SpeakSettings, Spoken, edits, places, spread,
};
use crate::open::RigFile;
use crate::save::needs_rig;
use crate::target::{Target, parent, resolve};
use crate::{Format, Runner, Written};

const NEUTRAL: &str = "neutral";

/// All that the lines of a job share.
pub(super) struct Booth<'a> {
    pub settings: &'a SpeakSettings,
    pub acting: ActingOptions,
    pub mouths: RhubarbOptions,
    pub emotions: Emotions,
    pub ears: &'a Ears,
    /// There is none for formats that hold only phones.
    pub cast: Option<&'a Cast>,
    /// There is none for a single line, which is always redone.
    pub ledger: Option<&'a Ledger>,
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
        let edited = self.edits_of(line);
        let is_kept = line.locked && target.path.is_file();
        if let Some(clip) = edited.as_deref().filter(|_| line.locked)
            && !(is_kept && target.format == Format::Json)
        {
            self.forget(earlier)?;
            let written = self.export(line, clip, target, warnings)?;
            return Ok(Spoken { state: LineState::Locked, written, heard: None });
        }
        if is_kept {
            return Ok(kept(LineState::Locked, target, earlier.map(|entry| &entry.heard)));
        }
        let reading = self.ears.shelf.read(line)?;
        let script = reading.as_ref().map(|reading| &reading.script);
        let mut inputs = self.acting_digest(line, target, script)?;
        if self.ledger.is_some() {
            self.ears.add_to(&mut inputs, line, reading.as_ref(), self.settings)?;
        }
        let inputs = inputs.text();
        if let Some(entry) = earlier.filter(|entry| entry.inputs == inputs && !self.settings.force)
        {
            let spoken = kept(LineState::Unchanged, target, Some(&entry.heard));
            if spoken.written.files.iter().all(|file| file.is_file()) {
                return Ok(spoken);
            }
        }
        let is_rig = line.rig.as_deref().is_some_and(|rig| resolve(rig) == resolve(&target.path));
        let owned = edits::gather(edited.as_deref(), Some(target).filter(|_| !is_rig), warnings)?;
        self.forget(earlier)?;
        let voiced = placeholder_of(target);
        let hearing = self.ears.hear(line, reading, &voiced, progress, warnings)?;
        let audio = if hearing.heard.placeholder { Some(&*voiced) } else { line.audio.as_deref() };
        let mut written = match self.cast {
            Some(cast) => {
                let mut clip = self.act(cast, line, &hearing, &owned, warnings)?;
                clip.audio = audio.map(|audio| places::relative(audio, &target.path));
                self.write_clip(target, clip, cast.role(line)?.file.as_ref(), warnings)?
            }
            None => self.write_phones(target, &hearing.timing, audio)?,
        };
        let heard = hearing.heard;
        written.files.extend(heard.placeholder.then_some(voiced));
        if let Some(ledger) = self.ledger {
            ledger.add(Entry { file, inputs, heard: heard.clone() })?;
        }
        Ok(Spoken { state: LineState::Made, written, heard: Some(heard) })
    }

    /// Voids the record of a result that is about to be replaced, so that a kill can't leave it wrong.
    fn forget(&self, earlier: Option<&Entry>) -> Result<()> {
        match (self.ledger, earlier) {
            (Some(ledger), Some(entry)) => {
                ledger.add(Entry { inputs: String::new(), ..entry.clone() })
            }
            _ => Ok(()),
        }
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
        self.write_clip(target, clip, role.and_then(|role| role.file.as_ref()), warnings)
    }

    fn edits_of(&self, line: &Line) -> Option<PathBuf> {
        edits::file_for(self.settings.edits.as_deref().filter(|_| self.cast.is_some())?, &line.id)
    }

    /// The fingerprint of all but the hearing. Taking it also checks the names that the line uses.
    fn acting_digest(
        &self,
        line: &Line,
        target: &Target,
        script: Option<&Script>,
    ) -> Result<Digest> {
        let mut digest = Digest::default();
        let audio = line.audio.as_deref().map(|audio| places::relative(audio, &target.path));
        digest.add((env!("CARGO_PKG_VERSION"), target.format, audio));
        let emotion = line.emotion.as_deref().unwrap_or(NEUTRAL);
        self.emotions.check(emotion)?;
        let emotions =
            self.emotions.fingerprint_of(emotion, script).map_err(|e| line.in_text(e))?;
        let Some(cast) = self.cast else {
            digest.add((&self.mouths, self.acting.offset));
            return Ok(digest);
        };
        let role = cast.role(line)?;
        if target.format.is_in(Format::SCENES) {
            target.check_suits(role.file.as_ref().ok_or_else(|| needs_rig(&target.path))?)?;
        }
        digest.add((&role.digest, emotion, emotions, line.intensity, line.seed, &self.acting));
        digest.add_file(self.edits_of(line).as_deref())?;
        Ok(digest)
    }

    fn act(
        &self,
        cast: &Cast,
        line: &Line,
        hearing: &Hearing,
        owned: &Clip,
        warnings: &mut Warnings,
    ) -> Result<Clip> {
        let Hearing { timing, script, prosody, .. } = hearing;
        let wordless = script.as_ref().filter(|script| script.words.is_empty());
        let wordless = wordless.and_then(spread::over_the_whole);
        let script =
            wordless.as_ref().or(script.as_ref().filter(|script| !script.words.is_empty()));
        let unplaced = script.filter(|script| script.words.len() != timing.words.len());
        let spread = unplaced.map(|script| Timing {
            phones: timing.phones.clone(),
            words: spread::words_over(script, timing),
        });
        let mut part = mimique_acting::Line::new(&line.id, spread.as_ref().unwrap_or(timing));
        (part.script, part.prosody, part.previous) = (script, prosody.as_ref(), Some(owned));
        (part.seed, part.intensity) = (line.seed.unwrap_or(0), line.intensity.unwrap_or(1.0));
        part.emotion = line.emotion.as_deref().unwrap_or(NEUTRAL);
        let clip = cast.role(line)?.actor.perform(&part, &self.emotions, &self.acting, warnings);
        let mut clip = clip.map_err(|e| if e.place().is_some() { line.in_text(e) } else { e })?;
        if spread.is_some() {
            // Guessed times are good enough to act on, but not to pass for what was heard.
            let heard = timing.words.iter().map(|w| Interval::new(w.start, w.end, &*w.text));
            clip.words = heard.collect();
        }
        Ok(clip)
    }

    fn write_clip(
        &self,
        target: &Target,
        mut clip: Clip,
        rig: Option<&RigFile>,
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
        let written = writer.write_clip(target, &clip, rig);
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
        let mouths = |format| {
            let sound = audio.map(|audio| places::relative(audio, path)).unwrap_or_default();
            rhubarb::write(
                path,
                format,
                &spread::shifted(timing, self.acting.offset),
                &sound,
                &self.mouths,
            )
        };
        match target.format {
            Format::TextGrid => textgrid::write(path, timing),
            Format::RhubarbTsv => mouths(rhubarb::Format::Tsv),
            Format::RhubarbJson => mouths(rhubarb::Format::Json),
            Format::RhubarbXml => mouths(rhubarb::Format::Xml),
            Format::RhubarbDat => mouths(rhubarb::Format::Dat),
            other => Err(Error::usage(format!("{other} can't hold phones"), "use textgrid")),
        }?;
        Ok(Written { duration: Some(timing.duration()), ..Written::file(path) })
    }
}

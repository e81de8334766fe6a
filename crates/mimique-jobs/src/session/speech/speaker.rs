//! Performs lines in memory.

use std::borrow::Cow;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use mimique_acting::{Actor, Emotions};
use mimique_core::{ErrorKind, Progress, Result, Warnings};
use mimique_hearing::Audio;
use mimique_rig::vocabulary::ARKIT;
use mimique_rig::{Clip, Curve, Interval, Rig};
use mimique_speech::{Phone, TimedPhone, Timing};
use rayon::prelude::*;

use super::performance::{absolute, voice_file};
use super::{Performance, Rehearsal, Script, ScriptLine, Sound};
use crate::speak::cast::{Cast, Role};
use crate::speak::ears::Ears;
use crate::speak::lines::{Line, Text};
use crate::speak::perform::{Booth, contained};
use crate::target::Target;
use crate::{ActingOptions, Format, Heard, Runner, SpeakSettings};

/// A line's sound.
#[derive(Clone, Copy, Debug)]
pub enum Recording<'a> {
    /// A file. A transcript beside it is its text, unless another is given.
    File(&'a Path),
    /// Samples, for which full scale is 1.
    Samples {
        /// Interleaved by channel.
        samples: &'a [f32],
        /// Samples a second.
        rate: u32,
        /// The number of channels.
        channels: usize,
    },
}

/// What [`Speaker::speak`] makes.
#[derive(Clone, Debug)]
pub struct SpokenLine {
    /// The performance. Its `audio` is the recording's path, if that was a file.
    pub clip: Clip,
    /// What the analysis made of the line.
    pub heard: Heard,
    /// The synthetic voice of a line that had no recording.
    pub voice: Option<Sound>,
}

/// A rig and settings, made ready to perform any number of lines.
pub struct Speaker {
    settings: SpeakSettings,
    acting: ActingOptions,
    emotions: Arc<Emotions>,
    role: Arc<Role>,
    /// That role, and those of the rigs that scripts have named so far.
    cast: Mutex<Cast>,
    /// For clips that have ARKit's names and not the rig's.
    arkit: OnceLock<Result<Actor>>,
}

impl Speaker {
    /// A speaker for `rig`, which takes the place of the settings' own, or for the ARKit 52.
    pub fn new(runner: &mut Runner, rig: Option<&Rig>, settings: &SpeakSettings) -> Result<Self> {
        let mut settings = settings.clone();
        settings.rig = None;
        let (acting, emotions) = (runner.acting_options(&settings)?, settings.open_emotions()?);
        let mut rig = rig.map(Cow::Borrowed);
        if let Some(rig) = rig.as_mut().filter(|rig| !rig.skeleton.joints.is_empty()) {
            mimique_acting::drive_joints(rig.to_mut(), &mut runner.warnings)?;
        }
        let (cast, role) = Cast::of(rig.as_deref(), &settings, &mut runner.warnings)?;
        let (emotions, cast) = (Arc::new(emotions), Mutex::new(cast));
        Ok(Self { settings, acting, emotions, role, cast, arkit: OnceLock::new() })
    }

    /// The name of every emotion, such as `angry` and `angry.stern`.
    pub fn emotions(&self) -> Vec<String> {
        self.emotions.names()
    }

    /// Performs the line `id` from a recording, a text or both.
    ///
    /// It keeps the curves and phones that the artist owns in `previous`.
    pub fn speak(
        &self,
        runner: &mut Runner,
        id: &str,
        recording: Option<Recording>,
        text: Option<&str>,
        previous: Option<&Clip>,
    ) -> Result<SpokenLine> {
        let text = text.map(|text| Text::Given(text.into()));
        let mut line = Line { id: id.into(), text, ..Line::default() };
        match recording {
            Some(Recording::File(path)) => line.audio = Some(path.into()),
            Some(Recording::Samples { samples, rate, channels }) => {
                line.samples = Some(Arc::new(Audio::from_samples(samples, rate, channels)?));
            }
            None => {}
        }
        line.complete(&self.settings);
        runner.warnings.absorb(line.warnings.clone(), None);
        let ears = Ears::new(runner, std::slice::from_ref(&line), true, &self.settings)?;
        let (edited, warnings) =
            (previous.unwrap_or(&Clip::default()).clone(), &mut runner.warnings);
        let made =
            self.make(&ears, self.role.clone(), &line, &edited, &runner.progress, warnings)?;
        let voice = made.voice.as_ref().map(|file| Sound::read(file)).transpose()?;
        let mut clip = Arc::unwrap_or_clone(made.clip);
        clip.audio = line.audio.map(|path| path.to_string_lossy().into());
        Ok(SpokenLine { clip, heard: made.heard.unwrap_or_default(), voice })
    }

    /// Hears `line`, and acts it round what the artist owns in `edited`.
    fn make(
        &self,
        ears: &Ears,
        role: Arc<Role>,
        line: &Line,
        edited: &Clip,
        progress: &Progress,
        warnings: &mut Warnings,
    ) -> Result<Performance> {
        let voice = (!line.is_recorded()).then(voice_file).transpose()?;
        let voiced = voice.as_deref().unwrap_or(Path::new(""));
        let mut own = Warnings::new();
        let hearing = ears.hear(line, ears.shelf.read(line)?, voiced, progress, &mut own)?;
        warnings.absorb(own.clone(), None);
        let (heard, emotions) = (hearing.heard.clone(), self.emotions.clone());
        let voice = voice.filter(|_| heard.placeholder);
        let rehearsal = Rehearsal {
            line: line.clone(),
            hearing,
            warnings: own,
            role,
            emotions,
            acting: self.acting.clone(),
        };
        let mut clip = rehearsal.perform(edited, warnings)?;
        clip.audio = voice.as_deref().or(line.audio.as_deref()).map(absolute);
        Ok(Performance {
            clip: Arc::new(clip),
            heard: Some(heard),
            voice: voice.map(Arc::new),
            rehearsal: Arc::new(Some(rehearsal).into()),
            ..Performance::default()
        })
    }

    /// Opens the models and rigs that `lines` need.
    fn prepare(&self, runner: &mut Runner, lines: &[Line]) -> Result<(Ears, Cast)> {
        let mut cast = self.cast.lock().unwrap_or_else(PoisonError::into_inner).clone();
        cast.add(runner, lines, Format::Json, &self.settings)?;
        *self.cast.lock().unwrap_or_else(PoisonError::into_inner) = cast.clone().without_failures();
        Ok((Ears::new(runner, lines, true, &self.settings)?, cast))
    }

    /// The digest that the ledger would hold for `line`, as one of `script`.
    fn inputs(&self, (ears, cast): &(Ears, Cast), script: &Script, line: &Line) -> Result<String> {
        line.flaw.clone().map_or(Ok(()), Err)?;
        let booth = Booth {
            settings: &self.settings,
            acting: &self.acting,
            mouths: &self.settings.rhubarb,
            emotions: &self.emotions,
            ears,
            cast: Some(cast),
            ledger: None,
        };
        let target = Target::file_in(script.clips(), line.id.as_ref(), Format::Json);
        booth.inputs(line, &target, ears.shelf.read(line)?.as_ref())
    }

    /// Reads the clip of the line `index`, and hears the line if that is what the clip was made from.
    pub fn rehearse(&self, runner: &mut Runner, script: &Script, index: usize) -> Result<()> {
        let stored = script.load(index, &mut runner.warnings)?;
        let Some(stored) = stored.filter(|stored| !stored.is_rehearsed()) else { return Ok(()) };
        let line = script.lines()[index].as_line(script, &self.settings);
        let tools = self.prepare(runner, std::slice::from_ref(&line))?;
        let mut rehearsal = None;
        if self.inputs(&tools, script, &line).is_ok_and(|inputs| inputs == stored.inputs) {
            let (role, ignored) = (tools.1.role(&line)?.clone(), &mut Warnings::new());
            let made = self.make(&tools.0, role, &line, &stored.clip, &runner.progress, ignored)?;
            rehearsal = Arc::into_inner(made.rehearsal).and_then(OnceLock::into_inner).flatten();
        }
        stored.rehearsal.get_or_init(|| rehearsal);
        Ok(())
    }

    /// The lines of `script` at `indices`, performed anew with the artist's work kept.
    ///
    /// Each line fails alone, and then keeps its clip and has an [error](ScriptLine::error). A
    /// locked line that has a clip is left as it is.
    pub fn regenerate(
        &self,
        runner: &mut Runner,
        script: &Script,
        indices: &[usize],
    ) -> Result<Vec<ScriptLine>> {
        let rows = || indices.iter().map(|&index| &script.lines()[index]);
        let lines: Vec<_> = rows().map(|row| row.as_line(script, &self.settings)).collect();
        let tools = self.prepare(runner, &lines)?;
        let (progress, is_alone) = (&runner.progress, lines.len() == 1);
        let inner = if is_alone { progress.clone() } else { progress.muted() };
        progress.begin("Speaking", lines.len() as u64);
        let redo = |(&index, line): (&usize, &Line)| {
            let mut row = ScriptLine::clone(&script.lines()[index]);
            if row.can_regenerate() {
                let mut warnings = line.warnings.clone();
                let made =
                    contained(|| self.remake(&tools, script, &row, line, &inner, &mut warnings));
                (row.warnings, row.failure, row.is_stale) = (warnings, None, false);
                match made {
                    Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
                    Err(error) => row.failure = Some(error),
                    Ok(made) => row.made = made.or(row.made),
                }
            }
            progress.advance(u64::from(!is_alone)).map(|()| row)
        };
        indices.par_iter().zip(&lines).with_max_len(1).map(redo).collect()
    }

    /// The new performance of `row`, or nothing if its clip on disk is the same and isn't in use.
    fn remake(
        &self,
        tools: &(Ears, Cast),
        script: &Script,
        row: &ScriptLine,
        line: &Line,
        progress: &Progress,
        warnings: &mut Warnings,
    ) -> Result<Option<Performance>> {
        progress.check()?;
        let inputs = self.inputs(tools, script, line)?;
        let earlier = match row.performance() {
            Some(earlier) => Some(earlier.clone()),
            None => script.read_clip(row, warnings)?,
        };
        if let Some(same) = earlier.as_ref().filter(|earlier| earlier.inputs == inputs)
            && let Some(rehearsal) = same.rehearsal()
            // Only hearing it anew brings back a placeholder voice that has gone.
            && (same.voice.is_some() || !rehearsal.hearing.heard.placeholder)
        {
            warnings.absorb(rehearsal.warnings.clone(), None);
            let clip = Arc::new(rehearsal.perform(&same.clip, warnings)?);
            return Ok(Some(Performance { clip, is_edited: false, ..same.clone() }));
        }
        let edited = earlier.as_ref().map(|earlier| earlier.clip.clone()).unwrap_or_default();
        let role = tools.1.role(line)?.clone();
        let made = self.make(&tools.0, role, line, &edited, progress, warnings)?;
        let mut made = Performance { inputs, ..made };
        let Some(earlier) = earlier else { return Ok(Some(made)) };
        if earlier.inputs == made.inputs && earlier.voice.is_some() && made.voice.is_some() {
            Arc::make_mut(&mut made.clip).audio.clone_from(&edited.audio);
            made.voice.clone_from(&earlier.voice);
        }
        if row.performance().is_none() {
            if made.is_saved_as(&earlier) {
                return Ok(None);
            }
            // An undo goes back to this, even after the file is replaced.
            row.stored.get_or_init(|| earlier);
        }
        Ok(Some(made))
    }

    /// The actor whose controls have the names of most of `curves`, and options to suit `clip`.
    fn actor_of(&self, curves: &[&Curve], clip: &Clip) -> Result<(&Actor, ActingOptions)> {
        let mut options = self.acting.clone();
        options.rate = clip.rate.unwrap_or(options.rate);
        let names = || curves.iter().map(|curve| &*curve.name);
        let own = names().filter(|name| self.role.actor.has_control(name)).count();
        if own >= names().filter(|name| ARKIT.contains(name)).count() {
            return Ok((&self.role.actor, options));
        }
        let arkit = self.arkit.get_or_init(|| Actor::new(None, None, &mut Warnings::new()));
        Ok((arkit.as_ref().map_err(Clone::clone)?, options))
    }

    /// Those of `curves`, which were made for the phones `before`, that change to suit the phones
    /// of `after`. It needs no script or sound, and redoes only the stretch round the edit.
    pub fn retime(
        &self,
        curves: &[&Curve],
        before: &[Interval],
        after: &Clip,
    ) -> Result<Vec<Curve>> {
        let (actor, options) = self.actor_of(curves, after)?;
        actor.retime(curves, [before, &after.phones], &options)
    }

    /// The curve `name` of a neutral performance of `clip`'s phones, for a clip with no script.
    pub fn neutral_curve(&self, id: &str, clip: &Clip, name: &str) -> Result<Option<Curve>> {
        let timed = |Interval { span, label, .. }: &Interval| {
            TimedPhone::new(Phone::named(label).unwrap_or(Phone::SIL), span.start, span.end)
        };
        let timing = Timing { phones: clip.phones.iter().map(timed).collect(), words: Vec::new() };
        let (actor, options) = self.actor_of(&clip.curves.iter().collect::<Vec<_>>(), clip)?;
        let line = mimique_acting::Line::new(id, &timing);
        let made = actor.perform(&line, &self.emotions, &options, &mut Warnings::new())?;
        Ok(made.curves.into_iter().find(|curve| curve.name == name))
    }
}

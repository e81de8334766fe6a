//! Chooses and runs the analysis that gives a line its phones.

use std::path::Path;

use mimique_core::{Error, ErrorKind, Progress, Result, WarningKind, Warnings};
use mimique_formats::output::write_file;
use mimique_formats::speech::textgrid;
use mimique_hearing::{Alignment, Audio, Mismatch, Model};
use mimique_speech::{Prosody, Script, Timing};
use mimique_words::{Dictionary, Language, Reading, Voice, estimate_timing};

use super::digest::Digest;
use super::lines::Line;
use super::reading::Shelf;
use super::transcribe::Transcriber;
use super::{Analysis, Heard, SpeakSettings};
use crate::Runner;
use crate::assets::ENGLISH;

/// The seconds by which a TextGrid may differ in length from its audio.
const SLACK: f64 = 0.25;

/// A line's sound, as acting needs it.
pub(crate) struct Hearing {
    pub timing: Timing,
    pub script: Option<Script>,
    pub prosody: Option<Prosody>,
    pub heard: Heard,
}

/// The models and voices of a job.
pub(crate) struct Ears {
    pub shelf: Shelf,
    analysis: Analysis,
    model: Option<Model>,
    whisper: Option<Transcriber>,
    voice: Option<Voice>,
    /// The fingerprint of a Piper voice's model.
    voice_digest: String,
    /// Whether lines are to be acted, which needs their prosody.
    acts: bool,
    /// The fingerprint of all these.
    digest: String,
}

/// The TextGrid that takes the place of an analysis of `line`.
fn grid(line: &Line, analysis: Analysis) -> Option<&Path> {
    line.phones.as_deref().filter(|_| matches!(analysis, Analysis::Auto | Analysis::TextGrid))
}

impl Ears {
    /// Opens only what `lines` need.
    pub fn new(
        runner: &mut Runner,
        lines: &[Line],
        acts: bool,
        settings: &SpeakSettings,
    ) -> Result<Self> {
        let (mut shelf, analysis) = (Shelf::new(lines, settings)?, settings.analysis);
        let open = || lines.iter().filter(|l| l.flaw.is_none() && grid(l, analysis).is_none());
        let listens = !matches!(analysis, Analysis::TextGrid | Analysis::Text);
        let mut voice = None;
        if listens && !settings.no_voice && open().any(|line| !line.is_recorded()) {
            voice = Voice::find(settings.voice.as_deref())?;
            if voice.is_none() {
                let message = "lines with no recording are silent, with timing estimated from \
                    their text; install eSpeak NG, or give --voice a Piper model, to hear them";
                runner.warnings.push(WarningKind::Missing, message);
            }
        }
        let is_needed =
            !matches!(analysis, Analysis::Signal | Analysis::TextGrid) && open().next().is_some();
        let english = match is_needed.then(|| runner.asset(&ENGLISH)).transpose() {
            Err(error)
                if error.kind() != ErrorKind::Cancelled
                    && !matches!(analysis, Analysis::Align | Analysis::Recognize) =>
            {
                let message = format!(
                    "there is no speech model, so the rougher signal-based analysis was used, and \
                     words were pronounced by their spelling: {}; {}",
                    error.problem(),
                    error.advice()
                );
                runner.warnings.push(WarningKind::Missing, message);
                None
            }
            english => english?,
        };
        let dictionary = |folder: &Path| Dictionary::open(&folder.join("cmudict-en-us.dict"));
        let (model, dictionary) = rayon::join(
            || english.as_deref().filter(|_| listens).map(Model::load).transpose(),
            || english.as_deref().map(dictionary).transpose(),
        );
        shelf.dictionary = dictionary?;
        let is_untold = |line: &Line| line.text.is_none() && line.is_recorded();
        let whisper = settings.whisper.as_deref().filter(|_| listens && open().any(is_untold));
        let mut digest = Digest::default();
        digest.add((analysis, english.is_some()));
        let whisper = whisper.map(|model| Transcriber::open(model, runner)).transpose()?;
        let spoken_by = settings.voice.as_deref().filter(|_| voice.is_some());
        let voice_digest = Digest::default().add_file(spoken_by)?.text();
        Ok(Self {
            voice_digest,
            shelf,
            analysis,
            model: model?,
            whisper,
            voice,
            acts,
            digest: digest.text(),
        })
    }

    /// Adds to `digest` all that the hearing of `line` depends on.
    pub fn add_to(
        &self,
        digest: &mut Digest,
        line: &Line,
        reading: Option<&Reading>,
        settings: &SpeakSettings,
    ) -> Result<()> {
        let grid = grid(line, self.analysis);
        digest.add_file(line.audio.as_deref())?.add_file(grid)?;
        if let Some(Reading { script, unpronounceable, .. }) = reading {
            digest.add((script, unpronounceable));
        }
        if grid.is_none() {
            digest.add((&self.digest, self.shelf.language(line)?.code()));
            if line.audio.is_none() {
                let voice = self.voice.as_ref().map(Voice::name);
                digest.add((voice, &self.voice_digest, reading.map(|reading| &reading.plain)));
            } else if reading.is_none() && self.whisper.is_some() {
                digest
                    .add((&settings.whisper, &line.language))
                    .add_file(settings.lexicon.as_deref())?;
            }
        }
        Ok(())
    }

    /// Finds the phones of `line`. If it has no recording, a placeholder may be put at `voiced`.
    pub fn hear(
        &self,
        line: &Line,
        mut reading: Option<Reading>,
        voiced: &Path,
        progress: &Progress,
        warnings: &mut Warnings,
    ) -> Result<Hearing> {
        let mut heard = Heard::default();
        let read = line.audio.as_deref().map(Audio::read).transpose()?;
        let mut audio = read.or_else(|| line.samples.as_deref().cloned());
        let timing = if let Some(grid) = grid(line, self.analysis) {
            heard.analysis = Analysis::TextGrid;
            let timing = textgrid::read(grid, warnings)?;
            let lengths = audio.as_ref().map(|audio| (timing.duration(), audio.duration()));
            if let Some((own, sound)) = lengths.filter(|pair| (pair.0 - pair.1).abs() > SLACK) {
                let message = format!(
                    "the TextGrid lasts {own:.2} s and the audio {sound:.2} s; check that they belong together"
                );
                warnings.push(WarningKind::Unmatched, message);
            }
            timing
        } else if self.analysis == Analysis::TextGrid {
            let advice = "put one beside its audio, or name it with --phones";
            return Err(Error::input("the line has no TextGrid", advice));
        } else {
            if let (None, Some(reading)) = (&audio, &reading) {
                audio = self.placeholder(line, reading, voiced, warnings)?;
                heard.placeholder = audio.is_some();
            } else if let (Some(audio), None, Some(whisper)) = (&audio, &reading, &self.whisper) {
                let asked = line.language.is_some().then_some(self.shelf.language(line)?);
                let (text, code) =
                    whisper.transcribe(audio, asked.map(Language::code), progress)?;
                let language = asked.map_or_else(|| Language::named(&code), |own| Ok(own.clone()));
                reading = Some(self.shelf.read_as(&text, &language?)?);
                heard.transcript = Some(text);
            }
            match (audio.as_ref().filter(|_| self.analysis != Analysis::Text), &reading) {
                (Some(audio), _) => {
                    self.listen(audio, reading.as_ref(), &mut heard, progress, warnings)?
                }
                (None, Some(_))
                    if matches!(self.analysis, Analysis::Align | Analysis::Recognize) =>
                {
                    let advice = "give it a recording or a voice, or drop --analysis";
                    return Err(Error::input("the line has no sound to analyse", advice));
                }
                (None, Some(reading)) => {
                    heard.analysis = Analysis::Text;
                    estimate_timing(&reading.script)
                }
                (None, None) => {
                    let advice = "give it a recording, a text or a TextGrid";
                    return Err(Error::input("the line has nothing to be timed by", advice));
                }
            }
        };
        let is_its_sound = self.acts && heard.analysis != Analysis::Text;
        let prosody = audio.filter(|_| is_its_sound).map(|audio| audio.prosody());
        let script = reading.map(|reading| reading.script);
        Ok(Hearing { timing, script, prosody, heard })
    }

    /// Has the voice speak `reading` into `path`. One that can't leaves the line silent.
    fn placeholder(
        &self,
        line: &Line,
        reading: &Reading,
        path: &Path,
        warnings: &mut Warnings,
    ) -> Result<Option<Audio>> {
        let Some(voice) = self.voice.as_ref().filter(|_| !reading.script.words.is_empty()) else {
            return Ok(None);
        };
        match voice.speak(&reading.plain, self.shelf.language(line)?.code()) {
            Ok(wav) => {
                write_file(path, |output| output.put(wav))?;
                Audio::read(path).map(Some)
            }
            Err(error) => {
                let message = format!("it is silent, with timing estimated from its text: {error}");
                warnings.push(WarningKind::Missing, message);
                Ok(None)
            }
        }
    }

    fn listen(
        &self,
        audio: &Audio,
        reading: Option<&Reading>,
        heard: &mut Heard,
        progress: &Progress,
        warnings: &mut Warnings,
    ) -> Result<Timing> {
        let Some(model) = &self.model else {
            heard.analysis = Analysis::Signal;
            return Ok(mimique_hearing::estimate(audio));
        };
        if self.analysis == Analysis::Align && reading.is_none() {
            let advice =
                "put a .txt beside its audio, give --text or --whisper, or drop --analysis";
            return Err(Error::input("the line has no transcript to align", advice));
        }
        let reading = reading.filter(|_| self.analysis != Analysis::Recognize);
        if let Some(why) = reading.and_then(|reading| reading.unpronounceable.as_ref()) {
            let message = format!("{why}, so the phones were recognised from the audio");
            warnings.push(WarningKind::Guessed, message);
        } else if let Some(words) = reading.map(|r| &r.script.words).filter(|w| !w.is_empty()) {
            let Alignment { timing, confidence, mismatch, .. } =
                model.align(audio, words, progress)?;
            heard.confidence = Some((confidence * 1e3).round() / 1e3);
            // A synthetic voice says what it was told, however oddly.
            if !heard.placeholder {
                let is_low = confidence < Alignment::DOUBTFUL;
                let low = is_low.then(|| "the transcript fits the audio poorly".into());
                heard.doubt = mismatch.as_ref().map(ToString::to_string).or(low);
            }
            if heard.placeholder || !matches!(mismatch, Some(Mismatch::Different)) {
                heard.analysis = Analysis::Align;
                return Ok(timing);
            }
        }
        heard.analysis = Analysis::Recognize;
        model.recognize(audio, progress)
    }
}

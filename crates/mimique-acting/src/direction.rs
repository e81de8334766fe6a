//! What the script asks for, placed in time.

use mimique_core::{Error, Result};
use mimique_rig::Span;
use mimique_speech::{Cue, CueKind, Script, SentenceKind};

use crate::controls::Controls;
use crate::delivery::Delivery;
use crate::emotion::{Gesture, Style};
use crate::stage::ANGLES;
use crate::{Emotions, Line};

/// Without a script, a pause of this many seconds ends a sentence.
const FULL_STOP: f64 = 0.45;
/// Without a script, a sentence that ends this many semitones high is a question.
const RISE: f32 = 2.5;
/// The face shows a new emotion this many seconds before its first word.
const ANTICIPATION: f64 = 0.1;

/// An emotion, until the next begins.
pub struct Mood<'a> {
    pub span: Span,
    pub style: &'a Style,
    pub intensity: f32,
}

impl Mood<'_> {
    /// A `factor` of its manner, brought nearer to 1 if the emotion is faint.
    pub fn temper(&self, factor: f32) -> f32 {
        (1.0 + (factor - 1.0) * self.intensity).max(0.0)
    }
}

pub enum Action<'a> {
    Emphasis,
    Curve(&'a str),
    Gesture(&'a Gesture),
}

/// A tag that isn't an emotion.
pub struct Mark<'a> {
    pub span: Span,
    pub action: Action<'a>,
    pub amount: f32,
}

pub struct Direction<'a> {
    /// End to end, over all time.
    pub moods: Vec<Mood<'a>>,
    pub sentences: Vec<(Span, SentenceKind)>,
    pub marks: Vec<Mark<'a>>,
    pub emotions: &'a Emotions,
}

impl<'a> Direction<'a> {
    pub fn new(
        line: &Line<'a>,
        (delivery, offset): (&Delivery, f64),
        emotions: &'a Emotions,
        controls: &Controls,
    ) -> Result<Self> {
        static NO_SCRIPT: Script = Script { words: vec![], sentences: vec![], cues: vec![] };
        let script = line.script.unwrap_or(&NO_SCRIPT);
        let words = word_times(line, script, delivery, offset);
        let span = |range: &std::ops::Range<usize>| match words.get(range.clone()) {
            Some([first, .., last]) => Span { start: first.start, end: last.end },
            Some([only]) => *only,
            _ => {
                let end = words.last().map_or(0.0, |word| word.end);
                let time = words.get(range.start).map_or(end, |word| word.start);
                Span { start: time, end: time }
            }
        };

        let mut feelings = vec![(emotions.style(line.emotion)?, 1.0); words.len().max(1)];
        for cue in &script.cues {
            if let CueKind::Emotion(name) = &cue.kind {
                let style = emotions.style(name).map_err(|error| error.at(&cue.place))?;
                let feeling = (style, amount(cue, 0.0, 2.0)?);
                let inside = feelings.iter_mut().take(cue.words.end).skip(cue.words.start);
                inside.for_each(|each| *each = feeling);
            }
        }
        let mut moods: Vec<Mood> = Vec::new();
        for (index, &(style, amount)) in feelings.iter().enumerate() {
            let intensity = (amount * line.intensity as f32).min(2.0);
            let mut span = Span { start: f64::NEG_INFINITY, end: f64::INFINITY };
            if let Some(last) = moods.last_mut() {
                if std::ptr::eq(last.style, style) && last.intensity == intensity {
                    continue;
                }
                span.start = words[index].start - ANTICIPATION;
                last.span.end = span.start;
            }
            moods.push(Mood { span, style, intensity });
        }

        let sentences = match &script.sentences[..] {
            [] => heard_sentences(delivery),
            written => written.iter().map(|each| (span(&each.words), each.kind)).collect(),
        };
        let mut direction = Self { moods, sentences, marks: Vec::new(), emotions };
        for cue in &script.cues {
            let span = span(&cue.words);
            let (action, amount) = match &cue.kind {
                CueKind::Emotion(_) => continue,
                CueKind::Emphasis => (Action::Emphasis, amount(cue, 0.0, 3.0)?),
                CueKind::Gesture(name) => {
                    let gesture = emotions.gesture(direction.mood(span.start).style, name);
                    let gesture = gesture.map_err(|error| error.at(&cue.place))?;
                    (Action::Gesture(gesture), amount(cue, -3.0, 3.0)?)
                }
                CueKind::Curve(name) if ANGLES.contains(&&**name) || controls.has(name) => {
                    (Action::Curve(name), amount(cue, -60.0, 60.0)?)
                }
                CueKind::Curve(name) => {
                    let problem = format!("there is no control \"{name}\"");
                    return Err(Error::input(problem, controls.suggest(name)).at(&cue.place));
                }
            };
            direction.marks.push(Mark { span, action, amount });
        }
        Ok(direction)
    }

    pub fn mood(&self, time: f64) -> &Mood<'a> {
        &self.moods[self.moods.partition_point(|mood| mood.span.end <= time)]
    }

    /// Lets the emotions and the emphasis change how the sounds are made.
    pub fn colour(&self, delivery: &mut Delivery) {
        for sound in &mut delivery.sounds {
            let mood = self.mood(sound.start);
            sound.jaw *= mood.temper(mood.style.manner.jaw);
            sound.lips *= mood.temper(mood.style.manner.lips);
        }
        for mark in self.marks.iter().filter(|mark| matches!(mark.action, Action::Emphasis)) {
            let inside = delivery.within(mark.span);
            for sound in &mut delivery.sounds[inside] {
                sound.jaw *= 1.0 + 0.25 * mark.amount;
                sound.lips *= 1.0 + 0.15 * mark.amount;
            }
        }
    }
}

fn amount(cue: &Cue, low: f64, high: f64) -> Result<f32> {
    if (low..=high).contains(&cue.amount) {
        return Ok(cue.amount as f32);
    }
    let advice = format!("give a number from {low} to {high}");
    Err(Error::input(format!("the tag's amount is {}", cue.amount), advice).at(&cue.place))
}

/// When each word of the script is shown. If the timings have other words, they are spread evenly.
fn word_times(line: &Line, script: &Script, delivery: &Delivery, offset: f64) -> Vec<Span> {
    let (timed, count) = (&line.timing.words, script.words.len());
    if timed.len() == count {
        return timed
            .iter()
            .map(|w| Span { start: w.start + offset, end: w.end + offset })
            .collect();
    }
    let Span { start, end } = delivery.speech().unwrap_or(Span { start: 0.0, end: 0.0 });
    let time = |word: usize| start + (end - start) * word as f64 / count as f64;
    (0..count).map(|word| Span { start: time(word), end: time(word + 1) }).collect()
}

fn heard_sentences(delivery: &Delivery) -> Vec<(Span, SentenceKind)> {
    let sentence = |phrases: &[Span]| {
        let span = Span { start: phrases[0].start, end: phrases[phrases.len() - 1].end };
        let rises = delivery.vowels(span).next_back().is_some_and(|last| last.height > RISE);
        (span, if rises { SentenceKind::Question } else { SentenceKind::Statement })
    };
    delivery.phrases.chunk_by(|a, b| b.start - a.end < FULL_STOP).map(sentence).collect()
}

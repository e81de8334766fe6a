//! Acts a line that has been heard, round the phones and curves that an artist owns.

use std::borrow::Cow;

use mimique_acting::{Actor, Emotions};
use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_rig::{Clip, Interval};
use mimique_speech::{Phone, TimedPhone, TimedWord, Timing};

use super::ears::Hearing;
use super::lines::Line;
use super::{ActingOptions, edits, spread};

/// Edited phones that end this many seconds from the sound's end were made for another sound.
const OTHER_LENGTH: f64 = 0.005;

impl Hearing {
    /// The phones of `edited` if the artist owns them and they are for this sound, or else ours.
    pub fn timing_for(
        &self,
        line: &Line,
        edited: &Clip,
        warnings: &mut Warnings,
    ) -> Result<Cow<'_, Timing>> {
        let heard = &self.timing;
        let Some(last) = edited.phones.last().filter(|_| edits::owns_phones(edited)) else {
            return Ok(Cow::Borrowed(heard));
        };
        let labels = edited.words.iter().map(|word| &word.label);
        let has_its_words = labels.eq(heard.words.iter().map(|word| &word.text));
        if (last.span.end - heard.duration()).abs() > OTHER_LENGTH
            || !(has_its_words || line.is_recorded())
        {
            let message = "its edited phones were for another recording or text, and were replaced";
            warnings.push(WarningKind::Dropped, message);
            return Ok(Cow::Borrowed(heard));
        }
        let timed = |Interval { span, label, .. }: &Interval| {
            let phone = Phone::named(label).ok_or_else(|| {
                let problem = format!("the edited phone at {} s is \"{label}\"", span.start);
                Error::input(problem, "use ARPAbet without stress digits, such as AA, or SIL")
            })?;
            // A clip doesn't record stress, so a vowel takes that of the one heard in its place.
            let nearest = heard.phones.partition_point(|p| 2.0 * p.end < span.start + span.end);
            let near = heard.phones.iter().skip(nearest.saturating_sub(1)).take(3);
            let mut own = heard.phones.get(nearest).into_iter().chain(near);
            let stressed = own.find(|own| own.phone == phone).and_then(|own| own.stressed);
            Ok(TimedPhone { phone, stressed, start: span.start, end: span.end })
        };
        let word = |Interval { span, label, .. }: &Interval| TimedWord {
            text: label.clone(),
            start: span.start,
            end: span.end,
        };
        Ok(Cow::Owned(Timing {
            phones: edited.phones.iter().map(timed).collect::<Result<_>>()?,
            words: match has_its_words {
                true => edited.words.iter().map(word).collect(),
                false => heard.words.clone(),
            },
        }))
    }

    /// The performance of `line`, which keeps what the artist owns in `edited`.
    pub fn act(
        &self,
        line: &Line,
        (actor, emotions, options): (&Actor, &Emotions, &ActingOptions),
        edited: &Clip,
        warnings: &mut Warnings,
    ) -> Result<Clip> {
        let timing = self.timing_for(line, edited, warnings)?;
        let wordless = self.script.as_ref().filter(|script| script.words.is_empty());
        let wordless = wordless.and_then(spread::over_the_whole);
        let script =
            wordless.as_ref().or(self.script.as_ref().filter(|script| !script.words.is_empty()));
        let unplaced = script.filter(|script| script.words.len() != timing.words.len());
        let spread = unplaced.map(|script| Timing {
            phones: timing.phones.clone(),
            words: spread::words_over(script, &timing),
        });
        let mut part = mimique_acting::Line::new(&line.id, spread.as_ref().unwrap_or(&timing));
        (part.script, part.prosody, part.previous) = (script, self.prosody.as_ref(), Some(edited));
        (part.seed, part.intensity) = (line.seed.unwrap_or(0), line.intensity.unwrap_or(1.0));
        part.emotion = line.emotion();
        let clip = actor.perform(&part, emotions, options, warnings);
        let mut clip = clip.map_err(|e| if e.place().is_some() { line.in_text(e) } else { e })?;
        if spread.is_some() {
            // Guessed times are good enough to act on, but not to pass for what was heard.
            let heard = timing.words.iter().map(|w| Interval::new(w.start, w.end, &*w.text));
            clip.words = heard.collect();
        }
        if matches!(timing, Cow::Owned(_)) {
            clip.phones.clone_from(&edited.phones);
        }
        Ok(clip)
    }
}

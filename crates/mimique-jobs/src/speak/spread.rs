//! Places in time what the analysis did not: words that weren't aligned, and an offset.

use mimique_speech::{
    Cue, Phone, Script, Sentence, SentenceKind, TimedPhone, TimedWord, Timing, Word,
};

/// The tags of a line with no words, such as a laugh, round one word that stands for all its sound.
pub(super) fn over_the_whole(script: &Script) -> Option<Script> {
    let word = Word {
        text: String::new(),
        pronunciations: Vec::new(),
        guessed: false,
        pause_after: false,
    };
    (!script.cues.is_empty()).then(|| Script {
        words: vec![word],
        sentences: vec![Sentence { words: 0..1, kind: SentenceKind::Statement }],
        cues: script.cues.iter().map(|cue| Cue { words: 0..1, ..cue.clone() }).collect(),
    })
}

/// The phones of `timing`, later by `offset` within the same duration.
pub(super) fn shifted(timing: &Timing, offset: f64) -> Timing {
    let end = timing.duration();
    let before = TimedPhone::new(Phone::SIL, f64::NEG_INFINITY, 0.0);
    let after = TimedPhone::new(Phone::SIL, end, f64::INFINITY);
    let moved =
        [before].into_iter().chain(timing.phones.iter().copied()).chain([after]).map(|timed| {
            let [start, stop] =
                [timed.start, timed.end].map(|time| (time + offset).clamp(0.0, end));
            TimedPhone { start, end: stop, ..timed }
        });
    Timing { phones: moved.filter(|timed| timed.end > timed.start).collect(), words: Vec::new() }
}

/// A time for each word of `script`: its share, by length, of the time spent speaking.
pub(super) fn words_over(script: &Script, timing: &Timing) -> Vec<TimedWord> {
    let length = |word: &Word| {
        word.pronunciations.first().map_or_else(|| word.text.chars().count(), Vec::len).max(1)
    };
    let spoken: Vec<_> = timing.phones.iter().filter(|timed| timed.phone != Phone::SIL).collect();
    let total: usize = script.words.iter().map(length).sum();
    let mut before = 0;
    let place = |word: &Word| {
        let first = before * spoken.len() / total;
        before += length(word);
        let taken = &spoken[first..before * spoken.len() / total];
        let start = spoken.get(first).map_or(0.0, |timed| timed.start);
        TimedWord { text: word.text.clone(), start, end: taken.last().map_or(start, |t| t.end) }
    };
    script.words.iter().map(place).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_share_the_speech_and_leave_the_pauses() {
        let word = |text: &str| Word {
            text: text.into(),
            pronunciations: Vec::new(),
            guessed: false,
            pause_after: false,
        };
        let script = Script { words: vec![word("ab"), word("c")], ..Script::default() };
        let phones =
            ["SIL", "M", "AA", "SIL", "OW", "SIL"].into_iter().zip(0..).map(|(name, at)| {
                TimedPhone::new(Phone::named(name).unwrap(), f64::from(at), f64::from(at + 1))
            });
        let timing = Timing { phones: phones.collect(), words: Vec::new() };
        let spans = |timing| words_over(&script, timing).into_iter().map(|w| (w.start, w.end));
        assert!(spans(&timing).eq([(1.0, 3.0), (4.0, 5.0)]));
        let silence = Timing::default();
        assert!(spans(&silence).eq([(0.0, 0.0); 2]));
    }
}

//! Places written words on phones that were found without them, so that their tags still act.

use mimique_speech::{Phone, Script, TimedWord, Timing, Word};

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
    use mimique_speech::TimedPhone;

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

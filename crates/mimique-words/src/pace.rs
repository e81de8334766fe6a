//! A likely timing for a line that has not been recorded.

use mimique_speech::{Phone, Script, Sound, TimedPhone, TimedWord, Timing, Word};

use crate::Language;
use crate::text::is_function_word;

/// Seconds of rest before and after the line, after a comma and between sentences.
const EDGE: f64 = 0.2;
const COMMA: f64 = 0.2;
const STOP: f64 = 0.45;

/// Times the words of `script` at the pace of someone reading aloud, with rests at punctuation.
///
/// A word that has no pronunciation gets syllables of about its length.
pub fn estimate_timing(script: &Script) -> Timing {
    let mut timing = Timing::default();
    let add = |timing: &mut Timing, Sound { phone, stressed }, seconds: f64| {
        let start = timing.duration();
        timing.phones.push(TimedPhone { phone, stressed, start, end: start + seconds });
    };
    add(&mut timing, Phone::SIL.into(), EDGE);
    for (index, word) in script.words.iter().enumerate() {
        let (sounds, start) = (stressed(word), timing.duration());
        let is_last = index + 1 == script.words.len();
        let last_vowel = sounds.iter().rposition(|sound| sound.phone.is_vowel()).unwrap_or(0);
        for (at, &sound) in sounds.iter().enumerate() {
            let slowing =
                if (word.pause_after || is_last) && at >= last_vowel { 1.45 } else { 1.0 };
            add(&mut timing, sound, seconds(sound) * slowing);
        }
        timing.words.push(TimedWord { text: word.text.clone(), start, end: timing.duration() });
        let ends =
            script.sentences.binary_search_by_key(&(index + 1), |sentence| sentence.words.end);
        if is_last || word.pause_after {
            add(
                &mut timing,
                Phone::SIL.into(),
                if is_last {
                    EDGE
                } else if ends.is_ok() {
                    STOP
                } else {
                    COMMA
                },
            );
        }
    }
    timing
}

fn seconds(sound: Sound) -> f64 {
    use Phone::*;
    let full = match sound.phone {
        AW | AY | OY => 0.15,
        AA | AE | AO | EY | OW => 0.125,
        ER | IY | UW => 0.105,
        AH | EH | IH | UH => 0.085,
        CH | F | S | SH | TH => 0.1,
        JH | K | P | ZH => 0.085,
        B | G | M | NG | T | Z => 0.07,
        _ => 0.055,
    };
    if sound.stressed == Some(false) { 0.7 * full } else { full }
}

/// The word's sounds. Where their stress is unknown, it goes on the first full vowel.
fn stressed(word: &Word) -> Vec<Sound> {
    let mut sounds = word.pronunciations.first().cloned().unwrap_or_else(|| babble(&word.text));
    if sounds.iter().all(|sound| sound.stressed.is_none()) {
        let vowels = || sounds.iter().enumerate().filter(|pair| pair.1.phone.is_vowel());
        let full = vowels().find(|pair| !matches!(pair.1.phone, Phone::AH | Phone::IH | Phone::ER));
        let strong = full.or(vowels().next()).map(|pair| pair.0);
        let strong = strong.filter(|_| !is_function_word(&word.text));
        for (at, sound) in sounds.iter_mut().enumerate().filter(|pair| pair.1.phone.is_vowel()) {
            sound.stressed = Some(strong == Some(at));
        }
    }
    sounds
}

/// Latin letters as English would read them, and for other scripts a syllable or half of one each.
fn babble(word: &str) -> Vec<Sound> {
    use Phone::*;
    let english = Language::default().rules.spelling.read(word).filter(|sounds| !sounds.is_empty());
    english.unwrap_or_else(|| {
        let letters: Vec<usize> = word.chars().map(|letter| letter as usize).collect();
        let is_syllabic = word.starts_with(|c| c >= '\u{3040}' || char::is_numeric(c));
        let syllable = |letters: &[usize]| {
            let lot: usize = letters.iter().sum();
            [[K, N, S, T, M, L, D][lot % 7], [AA, IY, OW, EH, UW][lot % 5]].map(Sound::from)
        };
        letters.chunks(if is_syllabic { 1 } else { 2 }).flat_map(syllable).collect()
    })
}

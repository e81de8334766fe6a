//! From words to sounds: by a lexicon, the dictionary, a known stem, analogy or spelling rules.

mod analogy;
mod dictionary;
mod pairing;
mod spelling;

pub use dictionary::Dictionary;
use mimique_speech::{Phone, Sound};
pub(crate) use spelling::Spelling;

use crate::Reader;
use crate::text::{Form, Token, unaccented};

type Ways = Vec<Vec<Sound>>;
/// The phones of an ending, given the last of its stem.
type Ending = fn(Phone) -> &'static [Phone];

/// The ways with these phones added to each.
fn with(ways: &[Vec<Sound>], ending: Ending) -> Ways {
    let ended = |way: &Vec<Sound>| {
        let ending = ending(way.last().map_or(Phone::SIL, |sound| sound.phone));
        way.iter().copied().chain(ending.iter().copied().map(Sound::from)).collect()
    };
    ways.iter().map(ended).collect()
}

fn plural(last: Phone) -> &'static [Phone] {
    use Phone::*;
    match last {
        S | Z | SH | ZH | CH | JH => &[IH, Z],
        P | T | K | F | TH => &[S],
        _ => &[Z],
    }
}

/// `word` with no letter more than `most` times in a row, if a drawn-out letter had three.
fn shortened(word: &str, most: usize) -> String {
    let letters: Vec<char> = word.chars().collect();
    let runs = letters.chunk_by(|a, b| a == b);
    runs.flat_map(|run| &run[..if run.len() > 2 { most } else { run.len() }]).collect()
}

impl Reader<'_> {
    /// The entry of the user's lexicon or the language's.
    pub(crate) fn in_lexicon(&self, word: &str) -> Option<Ways> {
        let mut lexicons = self.lexicon.into_iter().chain([&self.language.rules.lexicon]);
        lexicons.find_map(|lexicon| lexicon.get(word)).map(<[_]>::to_vec)
    }

    /// The entry of a lexicon or the dictionary.
    pub(crate) fn known(&self, word: &str) -> Option<Ways> {
        self.in_lexicon(word).or_else(|| {
            let dictionary = self.dictionary.filter(|_| self.language.is_english())?;
            Some(dictionary.get(word)).filter(|ways| !ways.is_empty())
        })
    }

    /// The ways to say `token`, and whether they were derived. There may be none.
    pub(crate) fn pronounce(&self, token: &Token) -> (Ways, bool) {
        let word = token.text.to_lowercase();
        let spelled = || self.spelled(&word).map(|way| vec![way]);
        let own = self.lexicon.and_then(|lexicon| lexicon.get(&word));
        let (mut ways, guessed) = match (&token.form, own) {
            (Form::Stutter(whole), _) => (self.stuttered(&word, &whole.to_lowercase()), true),
            (Form::Letters, _) => spelled().map_or_else(|| self.word(&word), |ways| (ways, false)),
            (_, Some(ways)) => (ways.to_vec(), false),
            (Form::Capitals, None) => {
                let (said, guessed) = self.word(&word);
                let letters = spelled().unwrap_or_default();
                let is_short =
                    word.chars().count() < 4 || !word.contains(['a', 'e', 'i', 'o', 'u']);
                let both = if guessed && is_short { [letters, said] } else { [said, letters] };
                (both.concat(), guessed)
            }
            (Form::Plain, None) => self.word(&word),
            (Form::Or(other), None) => {
                let (ways, guessed) = self.word(&word);
                let first = |word| self.word(word).0.into_iter().next().unwrap_or_default();
                ([ways, vec![other.split(' ').flat_map(first).collect()]].concat(), guessed)
            }
        };
        let mut seen = Ways::new();
        ways.retain(|way| {
            let is_new = !way.is_empty() && !seen.contains(way);
            seen.push(way.clone());
            is_new
        });
        (ways, guessed)
    }

    /// The names of its letters, which a lexicon holds as `a.` and so on.
    fn spelled(&self, word: &str) -> Option<Vec<Sound>> {
        let name = |letter| self.in_lexicon(&format!("{letter}."))?.into_iter().next();
        Some(word.chars().map(name).collect::<Option<Ways>>()?.concat())
    }

    /// The false start of `whole` that its first letters stand for.
    fn stuttered(&self, start: &str, whole: &str) -> Ways {
        let Some(mut way) = self.word(whole).0.into_iter().next() else { return Ways::new() };
        let vowel = way.iter().position(|sound| sound.phone.is_vowel()).unwrap_or(0);
        if vowel == 0 || start.contains(['a', 'e', 'i', 'o', 'u']) {
            way.truncate(vowel + 1);
            return vec![way];
        }
        way.truncate(vowel.min(start.chars().count()));
        [with(&[way.clone()], |_| &[Phone::AH]), vec![way]].concat()
    }

    fn word(&self, word: &str) -> (Ways, bool) {
        let bare = word.trim_matches('\'');
        // An apostrophe at either end is an elision or a quotation mark.
        let both = [self.known(word), self.known(bare).filter(|_| bare != word)];
        if both.iter().any(Option::is_some) {
            return (both.into_iter().flatten().flatten().collect(), false);
        }
        let forms = [shortened(bare, 2), shortened(bare, 1)];
        // In `nooo` and `sooo` the one letter is meant, and in `goood` the two.
        let ends_long =
            bare.chars().last().is_some_and(|c| bare.ends_with(&c.to_string().repeat(3)));
        let order = if ends_long { [&forms[1], &forms[0]] } else { [&forms[0], &forms[1]] };
        let known = order.iter().filter(|form| **form != bare).find_map(|form| self.known(form));
        let english = || self.english(&forms[0]).filter(|ways| !ways.is_empty());
        let ruled = || Some(vec![self.language.rules.spelling.read(&forms[0])?]);
        let mut ways = known.or_else(english).or_else(ruled).unwrap_or_default();
        // Every word takes some time, even one of silent letters.
        ways.iter_mut().filter(|way| way.is_empty()).for_each(|way| way.push(Phone::AH.into()));
        (ways, true)
    }

    /// An English word that no list has.
    fn english(&self, word: &str) -> Option<Ways> {
        use Phone::*;
        if !self.language.is_english() {
            return None;
        }
        let endings: [(&str, Ending); 6] = [
            ("'s", plural),
            ("'ll", |last| if last.is_vowel() { &[L] } else { &[AH, L] }),
            ("'d", |last| if matches!(last, T | D) { &[IH, D] } else { &[D] }),
            ("'ve", |last| if last.is_vowel() { &[V] } else { &[AH, V] }),
            ("'re", |_| &[ER]),
            ("n't", |last| if last.is_vowel() { &[N, T] } else { &[AH, N, T] }),
        ];
        for (ending, sounds) in endings {
            let stem = word.strip_suffix(ending).filter(|stem| (1..40).contains(&stem.len()));
            if let Some(stem) = stem {
                return Some(with(&self.word(stem).0, sounds));
            }
        }
        let plain: String = word.chars().map(unaccented).collect();
        let single =
            || plain.strip_suffix('s').filter(|stem| stem.len() > 2 && !stem.ends_with('s'));
        let many = || {
            Some(with(
                &self.in_lexicon(word.strip_suffix('s')?).or_else(|| self.known(single()?))?,
                plural,
            ))
        };
        let dropped_g = || {
            let mut ways = self.known(&format!("{}ing", plain.strip_suffix("in")?))?;
            let ends = ways.iter_mut().filter_map(|way| way.last_mut());
            ends.for_each(|last| last.phone = N);
            Some(ways)
        };
        let letters = plain.replace('\'', "");
        if !letters.bytes().all(|byte| byte.is_ascii_lowercase()) {
            return None;
        }
        self.known(&plain).or_else(many).or_else(dropped_g).or_else(|| {
            if letters.contains(['a', 'e', 'i', 'o', 'u', 'y']) {
                return Some(self.dictionary?.guess(&letters));
            }
            // Without a vowel it is a noise, as `pfft` is, or initials, as `hp` is.
            let noise = self.language.rules.spelling.read(&letters);
            Some(noise.into_iter().chain(self.spelled(&letters)).collect())
        })
    }
}

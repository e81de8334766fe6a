//! Puts a line's words, sentences and cues together.

use mimique_core::Result;
use mimique_speech::{Cue, CueKind, Script, Sentence, SentenceKind, Word};

use crate::text::{Form, Markup, Token, is_function_word, scan};
use crate::{Dictionary, Language, Lexicon};

/// Reads lines aloud.
///
/// ```
/// # use mimique_words::{Language, Reader};
/// let reader = Reader { language: &Language::default(), dictionary: None, lexicon: None };
/// assert_eq!(reader.read("(sighs) It costs <angry>$5</angry>!")?.plain, "It costs five dollars!");
/// # Ok::<(), mimique_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a> {
    /// The language of the lines.
    pub language: &'a Language,
    /// Used for English. Without it, English is pronounced by rules, and much less well.
    pub dictionary: Option<&'a Dictionary>,
    /// Words that override all others.
    pub lexicon: Option<&'a Lexicon>,
}

/// A line, read aloud.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reading {
    /// Its words, sentences and cues.
    pub script: Script,
    /// The spoken words with simple punctuation, for a [`Voice`](crate::Voice).
    pub plain: String,
    /// Why the script's pronunciations can't be aligned to a recording, if they can't.
    pub unpronounceable: Option<String>,
}

impl Reader<'_> {
    /// Reads `text`. Only a malformed tag is an error.
    pub fn read(&self, text: &str) -> Result<Reading> {
        let Markup { text, cues, .. } = Markup::parse(text)?;
        let tokens = scan(*self, &text);
        let has_capitals = text.contains(char::is_uppercase);
        let (mut script, mut plain) = (Script::default(), String::new());
        for (index, token) in tokens.iter().enumerate() {
            let next = tokens.get(index + 1).map(|next| &text[next.span.start..]);
            let goes_on = next.is_some_and(|next| next.starts_with(char::is_lowercase));
            let is_trailing_off = token.marks.contains('…') || token.marks.contains("..");
            let kind = ending(&token.marks, goes_on && (has_capitals || is_trailing_off));
            let pause_after = kind.is_some() || is_pause(&token.marks);
            if kind.is_some() || next.is_none() {
                let start = script.sentences.last().map_or(0, |last| last.words.end);
                script
                    .sentences
                    .push(Sentence { words: start..index + 1, kind: kind.unwrap_or_default() });
            }
            let (pronunciations, guessed) = self.pronounce(token);
            script.words.push(Word {
                text: token.text.to_lowercase(),
                pronunciations,
                guessed,
                pause_after,
            });
            plain += &spoken(token);
            plain += match kind {
                Some(SentenceKind::Statement) => ". ",
                Some(SentenceKind::Question) => "? ",
                Some(SentenceKind::Exclamation) => "! ",
                None if pause_after && next.is_some() => ", ",
                None => " ",
            };
        }
        plain.pop();
        script.cues = cues.into_iter().map(|cue| over_words(cue, &tokens)).collect();
        Ok(Reading { unpronounceable: self.obstacle(&script.words, &tokens), script, plain })
    }

    fn obstacle(&self, words: &[Word], tokens: &[Token]) -> Option<String> {
        let code = self.language.code();
        if let Some(word) = words.iter().find(|word| word.pronunciations.is_empty()) {
            let word: String = word.text.chars().take(20).collect();
            return Some(match self.language.rules.spelling.is_empty() {
                true => format!(
                    "the language \"{code}\" has no spelling rules, and no lexicon has \"{word}\""
                ),
                false => format!("\"{word}\" can't be pronounced in the language \"{code}\""),
            });
        }
        // Names are unknown in any language, so words with a capital don't count.
        let is_unknown = |(word, token): &(&Word, &Token)| {
            word.guessed && token.form == Form::Plain && token.text.starts_with(char::is_lowercase)
        };
        let unknown = words.iter().zip(tokens).filter(is_unknown).count();
        let english = words.iter().filter(|word| is_function_word(&word.text)).count();
        let is_foreign = unknown >= 4 && unknown > 2 * english && 4 * unknown >= words.len();
        (is_foreign && self.language.is_english() && self.dictionary.is_some()).then(|| {
            format!(
                "the text doesn't look like English ({unknown} of {} words are unknown)",
                words.len()
            )
        })
    }
}

/// The kind of sentence that `marks` end, if they end one.
fn ending(marks: &str, goes_on: bool) -> Option<SentenceKind> {
    let is_paragraph = marks.matches('\n').count() > 1;
    if marks.contains(['?', '؟', '‽', '⁉']) {
        Some(SentenceKind::Question)
    } else if marks.contains(['!', '‼']) {
        Some(SentenceKind::Exclamation)
    } else {
        let stops = marks.contains(['.', '…', '。', '｡', '।']) && !goes_on;
        (stops || is_paragraph).then_some(SentenceKind::Statement)
    }
}

fn is_pause(marks: &str) -> bool {
    marks.contains([',', ';', ':', '.', '…', '—', '–', '(', ')', '、', '،'])
        || (marks.contains('-') && marks != "-")
}

/// The token as a synthesiser should be given it.
fn spoken(token: &Token) -> String {
    match token.form {
        Form::Letters => {
            token.text.to_uppercase().chars().map(String::from).collect::<Vec<_>>().join("-")
        }
        // It would say the letter's name.
        Form::Stutter(_)
            if !token.text.to_lowercase().contains(['a', 'e', 'i', 'o', 'u'])
                && token.text.is_ascii() =>
        {
            format!("{}uh", token.text)
        }
        _ => token.text.clone(),
    }
}

/// `cue` over the words that its bytes touch.
fn over_words(cue: Cue, tokens: &[Token]) -> Cue {
    let start = tokens.partition_point(|token| token.span.end <= cue.words.start);
    let end = match cue.kind {
        CueKind::Emphasis if cue.words.is_empty() => tokens.len().min(start + 1),
        _ if cue.words.is_empty() => start,
        _ => tokens.partition_point(|token| token.span.start < cue.words.end).max(start),
    };
    Cue { words: start..end, ..cue }
}

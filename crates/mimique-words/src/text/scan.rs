//! Walks along a line, trying each way of reading what comes next.

use super::{Form, Token, is_function_word, is_letter, leading, next_word};
use crate::Reader;
use crate::language::Rules;

/// Each of its readers returns `None`, and takes nothing, unless the text here is of its kind.
pub(super) struct Scanner<'a> {
    pub reader: Reader<'a>,
    pub rules: &'a Rules,
    pub tokens: Vec<Token>,
    text: &'a str,
    at: usize,
    /// How many replacements the text lies within. Only the line itself has substitutions made.
    depth: u8,
    /// Whether capitals stand out, as they don't in a line that is all capitals.
    pub has_lower_case: bool,
}

/// The words of `text`, which is tidy and has no markup.
pub(crate) fn scan(reader: Reader<'_>, text: &str) -> Vec<Token> {
    Scanner::run(reader, text, 0)
}

impl<'a> Scanner<'a> {
    fn run(reader: Reader<'a>, text: &'a str, depth: u8) -> Vec<Token> {
        let (rules, has_lower_case) = (&*reader.language.rules, text.contains(char::is_lowercase));
        let mut scanner =
            Self { reader, rules, tokens: Vec::new(), text, at: 0, depth, has_lower_case };
        let readers = [
            Self::substitution,
            Self::listed,
            Self::english,
            Self::amount,
            Self::initials,
            Self::word,
        ];
        // A replacement may have numbers, but the words for those are only words.
        let readers = &readers[[0, 1, 4][usize::from(depth.min(2))]..];
        while let Some(next) = scanner.rest().chars().next() {
            if next == ' ' || !readers.iter().any(|read| read(&mut scanner).is_some()) {
                scanner.mark(next);
                scanner.at += next.len_utf8();
            }
        }
        scanner.tokens
    }

    pub fn before(&self) -> &'a str {
        &self.text[..self.at]
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn mark(&mut self, mark: char) {
        if let Some(last) = self.tokens.last_mut() {
            last.marks.push(mark);
        }
    }

    /// Takes the next `length` bytes as one word.
    pub fn take(&mut self, length: usize, form: Form) -> Option<()> {
        let span = self.at..self.at + length;
        self.at = span.end;
        self.tokens.push(Token {
            text: self.text[span.clone()].into(),
            form,
            span,
            marks: String::new(),
        });
        Some(())
    }

    /// Takes the next `length` bytes as `words`.
    pub fn say(&mut self, length: usize, words: &str) -> Option<()> {
        let span = self.at..self.at + length;
        self.at = span.end;
        leading(words, |c| ",;:.!?".contains(c)).chars().for_each(|mark| self.mark(mark));
        let tokens = Scanner::run(self.reader, words, self.depth + 1);
        self.tokens.extend(tokens.into_iter().map(|token| Token { span: span.clone(), ..token }));
        Some(())
    }

    /// Lets the full stop that was just taken with an abbreviation end its sentence too.
    pub fn maybe_stop(&mut self, starts_sentence: impl Fn(&str) -> bool) {
        let after = self.rest().trim_start_matches([' ', '\n', '"', '—']);
        let starts = after.starts_with(char::is_uppercase) && starts_sentence(next_word(after));
        if self.before().ends_with('.') && (starts || (after.is_empty() && self.depth == 0)) {
            self.mark('.');
        }
    }

    fn substitution(&mut self) -> Option<()> {
        let (length, spoken) = self.rules.substitutions.find(self.rest())?;
        let is_abbreviation = self.rest()[..length].ends_with('.');
        let may_stop = spoken.strip_suffix('.').filter(|_| is_abbreviation);
        self.say(length, may_stop.unwrap_or(spoken));
        self.maybe_stop(|_| may_stop.is_some());
        Some(())
    }

    /// A word with more in it than letters that a lexicon has, such as `R2-D2` or `uh-huh`.
    fn listed(&mut self) -> Option<()> {
        let rest = self.rest();
        let ends = rest.char_indices().take(40).take_while(|pair| !pair.1.is_whitespace());
        let ends: Vec<usize> = ends.map(|(at, c)| at + c.len_utf8()).collect();
        let end = ends.into_iter().rev().find(|&end| {
            let (word, after) = rest.split_at(end);
            let is_plain = word.chars().all(|c| is_letter(c) || c == '\'');
            // `a.` is the name of a letter.
            let is_letter_name = word.chars().count() == 2 && word.ends_with('.');
            if is_plain || is_letter_name || after.starts_with(char::is_alphanumeric) {
                return false;
            }
            let word = word.to_lowercase();
            let is_compound = word.contains('-') && !word.contains('.');
            self.reader.in_lexicon(&word).is_some()
                || (is_compound && self.reader.known(&word).is_some())
        })?;
        self.take(end + if rest[end..].starts_with("'s") { 2 } else { 0 }, Form::Plain)
    }

    /// `U.S.A.`, `p.m.` or the `J.` of a name.
    fn initials(&mut self) -> Option<()> {
        let (mut letters, mut rest) = (String::new(), self.rest());
        while let Some(letter) =
            rest.chars().next().filter(|c| c.is_uppercase() || c.is_ascii_lowercase())
            && let Some(after) = rest[letter.len_utf8()..].strip_prefix('.')
            && !after.starts_with('.')
        {
            letters.push(letter);
            rest = after;
        }
        let last = leading(rest, is_letter);
        if !letters.is_empty() && last.chars().count() == 1 {
            letters += last;
            rest = &rest[last.len()..];
        }
        let is_name = letters.starts_with(char::is_uppercase) && letters != "I";
        if letters.chars().count() < 2 && !is_name {
            return None;
        }
        self.take(self.rest().len() - rest.len(), Form::Letters);
        self.tokens.last_mut()?.text = letters;
        self.maybe_stop(|next| is_function_word(&next.to_lowercase()));
        Some(())
    }

    fn word(&mut self) -> Option<()> {
        let rest = self.rest();
        let start = usize::from(rest.starts_with('\''));
        let mut end = start + leading(&rest[start..], is_letter).len();
        if end == start {
            return None;
        }
        while let Some(more) = rest[end..].strip_prefix('\'').map(|after| leading(after, is_letter))
            && !more.is_empty()
        {
            end += 1 + more.len();
        }
        let is_known = |word: &str| self.reader.known(&word.to_lowercase()).is_some();
        if start > 0 && !is_known(&rest[..end]) {
            return None;
        }
        end += usize::from(rest[end..].starts_with('\'') && is_known(&rest[..=end]));
        // Text without spaces has its substitutions inside what looks like a word.
        let mut unspaced = rest[..end].char_indices().skip(1).filter(|pair| pair.1 >= '\u{3040}');
        let replaced =
            unspaced.find(|pair| self.rules.substitutions.find(&rest[pair.0..]).is_some());
        let word = &rest[..replaced.filter(|_| self.depth == 0).map_or(end, |pair| pair.0)];
        let is_capitals = word.chars().all(char::is_uppercase) && word.len() <= 5 && word != "I";
        let form = match self.stuttered(word) {
            Some(whole) => Form::Stutter(whole.into()),
            None if is_capitals && (self.has_lower_case || !is_known(word)) => Form::Capitals,
            None => Form::Plain,
        };
        self.take(word.len(), form)
    }

    /// The word that `start` is a false start of, as in `w-w-what`.
    fn stuttered(&self, start: &str) -> Option<&'a str> {
        let (lower, after) = (start.to_lowercase(), self.rest()[start.len()..].strip_prefix('-')?);
        let mut parts = after.split('-').take(8).map(|part| leading(part, is_letter));
        let whole = parts.find(|part| part.to_lowercase() != lower)?;
        let is_start = whole.to_lowercase().starts_with(&lower);
        (is_start
            && (lower.chars().count() <= 2 || !lower.contains(['a', 'e', 'i', 'o', 'u', 'y']))
            && lower.len() < 5)
            .then_some(whole)
    }
}

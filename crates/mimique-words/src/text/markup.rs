//! Parts what is spoken from the tags and stage directions among it.

use mimique_core::{Error, Result};
use mimique_speech::{Cue, CueKind};

use super::tag::{self, Tag};
use super::{digits, is_function_word, leading, next_word, tidy};

/// What a stage direction leaves behind: a pause.
const GAP: &str = " — ";
/// A bracket that stays open for more characters than this is only punctuation.
const LONGEST_DIRECTION: usize = 1000;

/// Words that mark a noise, between asterisks or as a transcriber's lone tag.
const NOISES: &str = "ahem beat breath breathe chuckle clear cough cry cutoff gasp giggle groan \
    growl grunt gulp hic hiccup laugh laughter nod noise pant pause scoff scream shrug sigh sil \
    sneeze sniff snort sob spit unk whisper whistle wink yawn";

/// The spoken text of a line, and its cues.
#[derive(Default)]
pub(crate) struct Markup {
    pub text: String,
    /// Their ranges are bytes of `text`.
    pub cues: Vec<Cue>,
    /// The names and cues of the tags that are open.
    open: Vec<(String, usize)>,
    /// The cue of the latest self-closing emotion, which lasts until the next.
    mood: Option<usize>,
}

fn is_noise(word: &str) -> bool {
    let word = word.to_lowercase();
    let endings =
        NOISES.split(' ').filter_map(|noise| word.strip_prefix(noise.trim_end_matches('e')));
    endings.into_iter().any(|ending| matches!(ending, "" | "e" | "s" | "es" | "ing"))
}

/// TIMIT and the corpora modelled on it start a transcript with its first and last sample.
pub fn without_sample_numbers(text: &str) -> &str {
    let rest = text.strip_prefix("0 ").unwrap_or_default();
    let after = &rest[digits(rest).len()..];
    if digits(rest).len() >= 4 && after.starts_with(' ') { after } else { text }
}

/// The character that an entity such as `&amp;` or `&#39;` stands for, and the entity's length.
fn entity(text: &str) -> Option<(char, usize)> {
    let name = leading(text.strip_prefix('&')?, |c| c.is_ascii_alphanumeric() || c == '#');
    let named =
        [("lt", '<'), ("gt", '>'), ("amp", '&'), ("quot", '"'), ("apos", '\''), ("nbsp", ' ')];
    let numbered = || {
        let number = name.strip_prefix('#')?;
        let (number, radix) = number.strip_prefix('x').map_or((number, 10), |hex| (hex, 16));
        char::from_u32(u32::from_str_radix(number, radix).ok()?)
    };
    let meant = named.iter().find(|pair| pair.0 == name).map(|pair| pair.1).or_else(numbered)?;
    text[1 + name.len()..].starts_with(';').then_some((meant, name.len() + 2))
}

/// What is inside the brackets that open `text`, if they close.
fn bracketed(text: &str) -> Option<&str> {
    let pairs = [('(', ')'), ('[', ']'), ('{', '}'), ('【', '】'), ('〔', '〕')];
    let (open, close) = pairs.into_iter().find(|pair| text.starts_with(pair.0))?;
    let mut depth = 0;
    let (end, _) = text.char_indices().take(LONGEST_DIRECTION).find(|&(_, c)| {
        depth += i32::from(c == open) - i32::from(c == close);
        depth == 0
    })?;
    Some(&text[open.len_utf8()..end])
}

impl Markup {
    pub fn parse(written: &str) -> Result<Self> {
        let all = tidy(written);
        let (mut markup, mut rest) = (Self::default(), without_sample_numbers(&all));
        let (mut line, mut column) = (1, 1 + all.len() - rest.len());
        while !rest.is_empty() {
            let place = || format!("line {line}, column {column}");
            let length = markup.step(rest, &place)?;
            for c in rest[..length].chars() {
                (line, column) = if c == '\n' { (line + 1, 1) } else { (line, column + 1) };
            }
            rest = &rest[length..];
        }
        markup.drop_lone_noises(0)?;
        if let Some(mood) = markup.mood {
            markup.cues[mood].words.end = markup.text.len();
        }
        // Those dropped were marked by losing their place.
        markup.cues.retain(|cue| !cue.place.is_empty());
        Ok(markup)
    }

    /// Takes a character, a tag or a direction from `rest`, and returns its length.
    fn step(&mut self, rest: &str, place: &dyn Fn() -> String) -> Result<usize> {
        let first = rest.chars().next().unwrap_or(' ');
        let taken = match first {
            '<' if rest.starts_with("<<") => Some(("\"".into(), 2)),
            '<' => match tag::parse(rest).map_err(|error| error.at(place()))? {
                Some((tag, length)) => return self.apply(tag, place()).map(|()| length),
                None => None,
            },
            '&' => entity(rest).map(|(meant, length)| (tidy(&meant.to_string()), length)),
            '\\' => match rest[1..].chars().next() {
                Some('n' | 'r' | 't') => Some((" ".into(), 2)),
                Some(kept @ ('(' | '[' | '{' | '*' | '<' | '\\')) => Some((kept.into(), 2)),
                _ => None,
            },
            '*' => self.starred(rest, place),
            _ => bracketed(rest)
                .filter(|inside| first != '(' || !self.is_aside(inside))
                .map(|inside| (GAP.into(), inside.len() + 2 * first.len_utf8())),
        };
        let (text, length) = taken.unwrap_or((first.into(), first.len_utf8()));
        self.text += &text;
        Ok(length)
    }

    fn is_in_sentence(&self) -> bool {
        self.text.trim_end_matches([' ', ',']).ends_with(char::is_alphanumeric)
    }

    /// Whether these words in parentheses are spoken, as in `He (the king) is dead`.
    fn is_aside(&self, inside: &str) -> bool {
        const DIRECTING: [&str; 8] = ["to", "in", "with", "at", "on", "from", "as", "for"];
        let first = next_word(inside).to_lowercase();
        let has_noise = inside.split(|c: char| !c.is_alphabetic()).any(is_noise);
        let starts_speech = is_function_word(&first) && !DIRECTING.contains(&first.as_str());
        self.is_in_sentence() && !has_noise && (starts_speech || !digits(inside).is_empty())
    }

    /// Reads `*sighs*` as a direction, and `I *do* care` as emphasis.
    fn starred(&mut self, rest: &str, place: &dyn Fn() -> String) -> Option<(String, usize)> {
        let stars = leading(rest, |c| c == '*');
        let inside = leading(&rest[stars.len()..], |c| !matches!(c, '*' | '<' | '\n'));
        let after = rest[stars.len() + inside.len()..].strip_prefix(stars);
        let is_tight = !inside.is_empty() && inside.trim() == inside;
        let Some(after) = after.filter(|_| is_tight && !self.text.ends_with(char::is_alphabetic))
        else {
            return Some((stars.into(), stars.len()));
        };
        let goes_on = after.starts_with([',', '.', '!', '?'])
            || next_word(after).starts_with(char::is_lowercase);
        let length = rest.len() - after.len();
        if is_noise(next_word(inside)) || !(self.is_in_sentence() || goes_on) {
            return Some((GAP.into(), length));
        }
        let words = self.text.len()..self.text.len() + inside.len();
        self.cues.push(Cue { words, kind: CueKind::Emphasis, amount: 1.0, place: place() });
        Some((inside.into(), length))
    }

    fn apply(&mut self, tag: Tag, place: String) -> Result<()> {
        let here = self.text.len();
        match tag {
            Tag::Nothing => {}
            Tag::Space => self.text.push(' '),
            Tag::Pause => self.text += GAP,
            Tag::Open { name, kind, amount, closes_itself } => {
                let index = self.cues.len();
                if !closes_itself {
                    self.open.push((name, index));
                } else if matches!(kind, CueKind::Emotion(_))
                    && let Some(last) = self.mood.replace(index)
                {
                    self.cues[last].words.end = here;
                }
                self.cues.push(Cue { words: here..here, kind, amount, place });
            }
            Tag::Close(name) => {
                let Some(depth) =
                    self.open.iter().rposition(|tag| name.is_empty() || tag.0 == name)
                else {
                    let advice = match self.open.last() {
                        Some((open, _)) => format!("did you mean </{open}>?"),
                        None => format!("put <{name}> before its words, or remove it"),
                    };
                    return Err(Error::input(format!("</{name}> closes no tag"), advice).at(place));
                };
                self.drop_lone_noises(depth + 1)?;
                self.cues[self.open.remove(depth).1].words.end = here;
            }
        }
        Ok(())
    }

    /// Closes the tags from `depth` on, which is an error unless they are such as `<laugh>`.
    fn drop_lone_noises(&mut self, depth: usize) -> Result<()> {
        for (name, cue) in self.open.split_off(depth) {
            let place = std::mem::take(&mut self.cues[cue].place);
            if !is_noise(&name) {
                let problem = format!(
                    "<{name}> is not closed{}",
                    if depth > 0 { " before the tag round it" } else { "" }
                );
                let advice = format!("put </{name}> after its words, or end the tag with />");
                return Err(Error::input(problem, advice).at(place));
            }
        }
        Ok(())
    }
}

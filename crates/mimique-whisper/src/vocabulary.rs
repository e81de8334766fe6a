//! Whisper's tokens, from `tokenizer.json`. Only the way from tokens to text is needed.

use std::collections::{BTreeMap, HashMap};

use mimique_core::{Error, Result};
use serde::Deserialize;

/// Models that know only English have fewer tokens than this.
const MULTILINGUAL: usize = 51_865;

pub(crate) struct Vocabulary {
    /// The pieces of text, which come before the special tokens.
    pieces: HashMap<u32, String>,
    languages: BTreeMap<String, u32>,
    is_multilingual: bool,
    pub start: u32,
    pub end: u32,
    pub no_speech: Option<u32>,
    transcribe: u32,
    no_timestamps: u32,
}

#[derive(Deserialize)]
struct File {
    added_tokens: Vec<Special>,
    model: Model,
}

#[derive(Deserialize)]
struct Special {
    id: u32,
    content: String,
}

#[derive(Deserialize)]
struct Model {
    vocab: HashMap<String, u32>,
}

/// The byte that a character of a piece stands for. Unprintable bytes are moved past 255, in order.
fn byte(symbol: char) -> Option<u8> {
    let mut moved = (0..=32).chain(127..=160).chain([173]);
    u8::try_from(symbol).ok().or_else(|| moved.nth(symbol as usize - 256))
}

impl Vocabulary {
    /// Reads the tokens of a model that has `size` of them.
    pub fn parse(json: &[u8], size: usize) -> std::result::Result<Self, String> {
        let file: File = serde_json::from_slice(json).map_err(|cause| cause.to_string())?;
        let usable = file.added_tokens.iter().filter(|token| (token.id as usize) < size);
        let specials: BTreeMap<&str, u32> =
            usable.map(|token| (token.content.trim_matches(['<', '|', '>']), token.id)).collect();
        let id = |name: &str| specials.get(name).copied().ok_or(format!("it lacks <|{name}|>"));
        let is_multilingual = size >= MULTILINGUAL;
        let is_code = |name: &str| name.len() <= 3 && (is_multilingual || name == "en");
        let languages = specials.iter().filter(|pair| is_code(pair.0));
        Ok(Self {
            languages: languages.map(|(&code, &id)| (code.into(), id)).collect(),
            is_multilingual,
            start: id("startoftranscript")?,
            end: id("endoftext")?,
            no_speech: id("nospeech").or_else(|_| id("nocaptions")).ok(),
            transcribe: id("transcribe")?,
            no_timestamps: id("notimestamps")?,
            pieces: file.model.vocab.into_iter().map(|(piece, id)| (id, piece)).collect(),
        })
    }

    pub fn languages(&self) -> impl Iterator<Item = u32> {
        self.languages.values().copied()
    }

    /// The token of a code such as `de` or `pt-BR`.
    pub fn language(&self, code: &str) -> Result<u32> {
        let primary = code.split(['-', '_']).next().unwrap_or(code).to_lowercase();
        self.languages.get(&primary).copied().ok_or_else(|| {
            let advice = match self.is_multilingual {
                true => "give a transcript, or name no language to have it detected",
                false => "use a multilingual model, such as openai/whisper-base",
            };
            Error::usage(format!("this Whisper model doesn't know the language \"{code}\""), advice)
        })
    }

    /// The code of a language's token, or else English.
    pub fn code(&self, token: Option<u32>) -> &str {
        self.languages.iter().find(|pair| Some(*pair.1) == token).map_or("en", |pair| pair.0)
    }

    /// The tokens that ask for a plain transcript.
    pub fn prompt(&self, language: u32) -> Vec<u32> {
        match self.is_multilingual {
            true => vec![self.start, language, self.transcribe, self.no_timestamps],
            false => vec![self.start, self.no_timestamps],
        }
    }

    /// The text of `tokens`, with nothing in it that could be read as a tag.
    pub fn text(&self, tokens: &[u32]) -> String {
        let pieces = tokens
            .iter()
            .filter(|&&token| token < self.end)
            .filter_map(|token| self.pieces.get(token));
        let bytes: Vec<u8> = pieces.flat_map(|piece| piece.chars().filter_map(byte)).collect();
        String::from_utf8_lossy(&bytes)
            .replace(['<', '>', char::REPLACEMENT_CHARACTER], "")
            .trim()
            .into()
    }
}

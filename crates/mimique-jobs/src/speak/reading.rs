//! The languages, lexicon and dictionary of a job, each opened once for all its lines.

use std::collections::BTreeMap;
use std::path::Path;

use mimique_core::Result;
use mimique_formats::text::read_text;
use mimique_words::{Dictionary, Language, Lexicon, Reader, Reading};

use super::SpeakSettings;
use super::lines::{Line, Text};
use crate::format::has_extension;

pub(crate) struct Shelf {
    pub dictionary: Option<Dictionary>,
    lexicon: Option<Lexicon>,
    /// By code or path. One that a script names and that can't be used fails only its own lines.
    languages: BTreeMap<Option<String>, Result<Language>>,
}

fn open_language(name: Option<&str>) -> Result<Language> {
    let Some(name) = name else { return Ok(Language::default()) };
    let path = Path::new(name);
    if has_extension(path, "toml") || name.contains(std::path::is_separator) {
        Language::parse(&read_text(path)?).map_err(|error| error.in_file(path))
    } else {
        Language::named(name)
    }
}

impl Shelf {
    /// Opens what `lines` name, but not yet the dictionary.
    pub fn new(lines: &[Line], settings: &SpeakSettings) -> Result<Self> {
        let lexicon = |path: &Path| Lexicon::parse(&read_text(path)?).map_err(|e| e.in_file(path));
        let lexicon = settings.lexicon.as_deref().map(lexicon).transpose()?;
        let usual = open_language(settings.language.as_deref())?;
        let mut languages = BTreeMap::from([(settings.language.clone(), Ok(usual))]);
        for name in lines.iter().map(|line| &line.language) {
            languages.entry(name.clone()).or_insert_with(|| open_language(name.as_deref()));
        }
        Ok(Self { dictionary: None, lexicon, languages })
    }

    pub fn language(&self, line: &Line) -> Result<&Language> {
        self.languages[&line.language].as_ref().map_err(Clone::clone)
    }

    pub fn read_as(&self, text: &str, language: &Language) -> Result<Reading> {
        let (dictionary, lexicon) = (self.dictionary.as_ref(), self.lexicon.as_ref());
        Reader { language, dictionary, lexicon }.read(text)
    }

    /// The text of `line` read aloud, if it has one.
    pub fn read(&self, line: &Line) -> Result<Option<Reading>> {
        let language = self.language(line)?;
        let text = match &line.text {
            Some(Text::File(path)) => &read_text(path)?,
            Some(Text::Given(text)) => text,
            None => return Ok(None),
        };
        self.read_as(text, language).map(Some).map_err(|error| line.in_text(error))
    }
}

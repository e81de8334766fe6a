//! How a language is read aloud, from a built-in file or a user's.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use mimique_core::{Error, Result, suggest};
use serde::Deserialize;
use toml::Spanned;

use crate::Lexicon;
use crate::pronounce::Spelling;
use crate::text::{Numbers, Substitutions, Unit, tidy};

const VERSION: i64 = 1;

/// English names, ISO 639-1 codes and three-letter codes.
const NAMES: &str = "english en eng, german de deu, spanish es spa, french fr fra, italian it ita, \
    polish pl pol, portuguese pt por, russian ru rus, arabic ar ara, chinese zh zho, czech cs ces, \
    danish da dan, dutch nl nld, finnish fi fin, greek el ell, hebrew he heb, hindi hi hin, \
    hungarian hu hun, indonesian id ind, japanese ja jpn, korean ko kor, norwegian no nor, \
    romanian ro ron, swedish sv swe, thai th tha, turkish tr tur, ukrainian uk ukr, \
    vietnamese vi vie";

/// A language's substitutions, numbers, lexicon and spelling. Clones share them.
#[derive(Clone, Debug)]
pub struct Language {
    code: String,
    pub(crate) rules: Arc<Rules>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Rules {
    pub substitutions: Substitutions,
    pub numbers: Numbers,
    pub units: BTreeMap<String, Unit>,
    pub lexicon: Lexicon,
    pub spelling: Spelling,
}

type Table = BTreeMap<String, Spanned<String>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "$schema")]
    _schema: Option<String>,
    #[serde(rename = "version")]
    _version: i64,
    code: Spanned<String>,
    #[serde(default)]
    substitutions: Table,
    #[serde(default)]
    numbers: Table,
    #[serde(default)]
    units: Table,
    #[serde(default)]
    lexicon: Table,
    #[serde(default)]
    spelling: SpellingTable,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
struct SpellingTable {
    classes: BTreeMap<char, String>,
    rules: Vec<Spanned<String>>,
}

impl Default for Language {
    fn default() -> Self {
        Self::of_code("en".into())
    }
}

impl Language {
    /// The code and the file of each language that we can pronounce.
    pub const BUILT_IN: &[(&str, &str)] = &[
        ("en", include_str!("../languages/en.toml")),
        ("de", include_str!("../languages/de.toml")),
        ("es", include_str!("../languages/es.toml")),
        ("fr", include_str!("../languages/fr.toml")),
        ("it", include_str!("../languages/it.toml")),
        ("pl", include_str!("../languages/pl.toml")),
        ("pt", include_str!("../languages/pt.toml")),
        ("ru", include_str!("../languages/ru.toml")),
    ];

    /// The language with a code such as `de` or `pt-BR`, or an English name.
    ///
    /// One that isn't built in has no rules, so that only a lexicon can pronounce its words.
    pub fn named(name: &str) -> Result<Self> {
        code_of(name).map(Self::of_code)
    }

    fn of_code(code: String) -> Self {
        const COUNT: usize = Language::BUILT_IN.len();
        static PARSED: [OnceLock<Arc<Rules>>; COUNT] = [const { OnceLock::new() }; COUNT];
        let index = Self::BUILT_IN.iter().position(|known| known.0 == primary(&code));
        let rules = index.map_or_else(Arc::default, |index| {
            let text = Self::BUILT_IN[index].1;
            let parse = || extended(Rules::default(), deserialize(text)?, text);
            PARSED[index].get_or_init(|| parse().expect("built-in languages are valid")).clone()
        });
        Self { code, rules }
    }

    /// Reads a language file, which adds to the built-in language of its code, if there is one.
    pub fn parse(text: &str) -> Result<Self> {
        let version = deserialize::<toml::Table>(text)?.get("version").map(toml::Value::as_integer);
        match version {
            Some(Some(VERSION)) => {}
            Some(Some(later)) if later > VERSION => {
                let problem = format!("the language file is of version {later}, not {VERSION}");
                return Err(Error::input(problem, "upgrade Mimique"));
            }
            _ => {
                let advice = format!("start the file with version = {VERSION}");
                return Err(Error::input("the language file has no valid version", advice));
            }
        }
        let file: File = deserialize(text)?;
        let base = Self::named(file.code.get_ref());
        let base = base.map_err(|error| Error::input(error.problem(), error.advice()));
        let base = base.map_err(|error| at(error, text, file.code.span()))?;
        Ok(Self { code: base.code, rules: extended(Rules::clone(&base.rules), file, text)? })
    }

    /// Its code in lower case, such as `en` or `pt-br`.
    pub fn code(&self) -> &str {
        &self.code
    }

    /// Whether the [`Dictionary`](crate::Dictionary) is used for it.
    pub fn is_english(&self) -> bool {
        primary(&self.code) == "en"
    }
}

/// The code without its region.
pub(crate) fn primary(code: &str) -> &str {
    code.split('-').next().unwrap_or(code)
}

/// The code that `name` stands for, in lower case.
pub(crate) fn code_of(name: &str) -> Result<String> {
    let typed = name.trim().to_lowercase().replace('_', "-");
    let known = || NAMES.split(", ").map(|names| names.split(' ').collect::<Vec<_>>());
    let first = primary(&typed);
    let code = known().find(|names| names.contains(&first)).map_or(first, |names| names[1]);
    let is_part = |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_alphanumeric());
    if matches!(code.len(), 2 | 3)
        && code.bytes().all(|byte| byte.is_ascii_lowercase())
        && typed.split('-').all(is_part)
    {
        return Ok(format!("{code}{}", &typed[first.len()..]));
    }
    let advice = match mimique_core::closest(&typed, known().map(|names| names[0])) {
        Some(meant) => suggest(&typed, [meant]),
        None => "give a code such as en or pt-BR, or a language file that ends in .toml".into(),
    };
    Err(Error::usage(format!("there is no language \"{name}\""), advice))
}

fn at(error: Error, text: &str, span: Range<usize>) -> Error {
    let before = text.bytes().take(span.start);
    error.at(format!("line {}", 1 + before.filter(|&byte| byte == b'\n').count()))
}

fn deserialize<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
    toml::from_str(text).map_err(|cause| {
        let advice = "correct it; a key with a full stop or an accent needs straight quotes";
        let error = Error::input(cause.message().trim().replace('\n', ": "), advice);
        at(error, text, cause.span().unwrap_or_default())
    })
}

fn extended(mut rules: Rules, file: File, text: &str) -> Result<Arc<Rules>> {
    let each = |table: &Table, add: &mut dyn FnMut(&str, &str) -> Result<()>| {
        table.iter().try_for_each(|(key, value)| {
            add(&tidy(key), value.get_ref()).map_err(|error| at(error, text, value.span()))
        })
    };
    each(&file.substitutions, &mut |key, value| rules.substitutions.add(key, &tidy(value)))?;
    each(&file.numbers, &mut |key, value| rules.numbers.add(key, &tidy(value)))?;
    each(&file.units, &mut |key, value| {
        rules.units.insert(key.into(), Unit::parse(key, &tidy(value))?);
        Ok(())
    })?;
    let mut lexicon = Lexicon::default();
    each(&file.lexicon, &mut |word, all| {
        all.split('|').try_for_each(|one| lexicon.add(word, one))
    })?;
    rules.lexicon.extend(lexicon);
    rules.spelling.define(file.spelling.classes);
    // Each goes in front, so the file's first rule ends up first, and the built-in ones last.
    for rule in file.spelling.rules.iter().rev() {
        rules.spelling.prepend(rule.get_ref()).map_err(|error| at(error, text, rule.span()))?;
    }
    Ok(Arc::new(rules))
}

//! Lines with their tags, scripts, TextGrids, lexicons and language files.
#![no_main]
#![allow(dead_code)]

use mimique_core::Warnings;
use mimique_formats::speech::textgrid;
use mimique_formats::text::decode;
use mimique_fuzz::file;
use mimique_words::{Language, Lexicon, Reader, estimate_timing};

// The script's parser is built from its source, with stand-ins for the little that it takes from
// the rest of `mimique-jobs`.
#[path = "../../crates/mimique-jobs/src/speak/script.rs"]
mod script;

mod lines {
    use std::path::PathBuf;

    pub enum Text {
        Given(String),
    }

    #[derive(Default)]
    pub struct Line {
        pub id: String,
        pub source: PathBuf,
        pub row: Option<u64>,
        pub audio: Option<PathBuf>,
        pub text: Option<Text>,
        pub phones: Option<PathBuf>,
        pub language: Option<String>,
        pub rig: Option<PathBuf>,
        pub emotion: Option<String>,
        pub intensity: Option<f64>,
        pub seed: Option<u64>,
        pub locked: bool,
        pub flaw: Option<mimique_core::Error>,
        pub warnings: mimique_core::Warnings,
    }
}

mod content {
    pub fn builtin_name(path: &std::path::Path) -> Option<&str> {
        path.to_str()?.strip_prefix("builtin:")
    }
}

mod target {
    pub fn stem(path: &std::path::Path) -> std::ffi::OsString {
        path.file_stem().unwrap_or_default().into()
    }
}

fn read_aloud(language: &Language, text: &str) {
    if let Ok(reading) = (Reader { language, dictionary: None, lexicon: None }).read(text) {
        estimate_timing(&reading.script);
    }
}

mimique_fuzz::target!(|bytes: &[u8]| {
    let (path, text) = (file("line.txt", bytes), decode(bytes));
    if textgrid::is_textgrid(bytes) {
        _ = textgrid::read(&path, &mut Warnings::new());
    } else if text.starts_with("version") {
        let line = "Dr. Smith's 21st: 1,203.5 km, 0 1 2 13 20 100 1000000!";
        Language::parse(&text).iter().for_each(|language| read_aloud(language, line));
    } else if script::is_script(bytes) {
        _ = script::read(&path);
    } else {
        _ = Lexicon::parse(&text);
        // Half the lines are read as English, which has most rules.
        let (code, _) = Language::BUILT_IN.get(bytes.len() % 14).unwrap_or(&Language::BUILT_IN[0]);
        read_aloud(&Language::named(code).unwrap(), &text);
    }
});

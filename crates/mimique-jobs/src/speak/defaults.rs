//! Writes out the built-in phoneme map, emotions and languages, for users to edit.

use std::path::Path;

use mimique_acting::{Emotions, PhonemeMap};
use mimique_core::{Error, Result};
use mimique_formats::output::write_file;
use mimique_words::Language;

use crate::{Runner, Written};

impl Runner {
    /// Writes the built-in phoneme map, emotions and languages in `folder`. It replaces no edited file.
    pub fn write_speak_defaults(&mut self, folder: impl AsRef<Path>) -> Result<Written> {
        let folder = folder.as_ref();
        let mut files = vec![(folder.join("phonemes.toml"), PhonemeMap::BUILT_IN)];
        let emotions = Emotions::BUILT_IN.iter();
        files.extend(
            emotions.map(|&(name, text)| (folder.join(format!("emotions/{name}.toml")), text)),
        );
        let languages = Language::BUILT_IN.iter();
        files.extend(
            languages.map(|&(code, text)| (folder.join(format!("languages/{code}.toml")), text)),
        );
        for (path, text) in &files {
            if std::fs::read(path).is_ok_and(|bytes| bytes != text.as_bytes()) {
                let problem = "it differs from the built-in file, and its edits would be lost";
                return Err(Error::input(problem, "choose another folder").in_file(path));
            }
        }
        for (path, text) in &files {
            write_file(path, |output| output.put(text))?;
        }
        Ok(Written { files: files.into_iter().map(|file| file.0).collect(), ..Written::default() })
    }
}

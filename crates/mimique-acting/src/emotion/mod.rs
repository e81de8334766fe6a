//! The emotions that a line can be acted with.

mod read;
mod style;

use std::collections::BTreeMap;
use std::path::Path;

use mimique_core::{Error, Result, suggest};
use mimique_speech::{CueKind, Script};

use crate::acting::hash;
use crate::reading::read_text;
pub(crate) use style::{Gesture, Motion, Over, Style};

const NEUTRAL: &str = "neutral";

macro_rules! files {
    ($($name:literal)*) => {
        &[$(($name, include_str!(concat!("../../data/emotions/", $name, ".toml")))),*]
    };
}

/// Emotions by name, each with its sub-emotions.
#[derive(Clone, Debug)]
pub struct Emotions {
    styles: BTreeMap<String, Style>,
    /// Mimique's own neutral, whose gestures serve where no other file has them.
    basic: Style,
}

impl Emotions {
    /// The name and the text of each emotion that Mimique ships.
    pub const BUILT_IN: &[(&str, &str)] =
        files!("neutral" "happy" "sad" "angry" "afraid" "disgusted" "surprised" "flirting");

    /// The emotions that Mimique ships.
    pub fn built_in() -> Self {
        let read = |(name, text): &(&str, &str)| {
            read::styles(name, text).unwrap_or_else(|error| panic!("{name}.toml: {error}"))
        };
        let styles: BTreeMap<_, _> = Self::BUILT_IN.iter().flat_map(read).collect();
        Self { basic: styles[NEUTRAL].clone(), styles }
    }

    /// Those, and each `NAME.toml` in `folder`, which replaces any emotion of that name.
    pub fn with_folder(folder: &Path) -> Result<Self> {
        let paths = std::fs::read_dir(folder)
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<std::path::PathBuf> =
            paths.map_err(|cause| Error::io(folder, &cause))?;
        paths.sort();
        let (mut emotions, mut taken) = (Self::built_in(), Vec::new());
        for path in paths {
            let file = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            let Some(name) = file.strip_suffix(".toml").filter(|_| !file.starts_with('.')) else {
                continue;
            };
            if name.contains('.') || taken.iter().any(|other| other == name) {
                let problem = "an emotion needs a name of its own, without a dot";
                return Err(Error::input(problem, "rename the file").in_file(&path));
            }
            let styles = read::styles(name, &read_text(&path)?).map_err(|e| e.in_file(&path))?;
            emotions.styles.retain(|other, _| other.split('.').next() != Some(name));
            emotions.styles.extend(styles);
            taken.push(name.to_owned());
        }
        if taken.is_empty() {
            let advice = "put a file such as happy.toml in it";
            return Err(Error::input("the folder has no emotions", advice).in_file(folder));
        }
        Ok(emotions)
    }

    /// Every name in order, such as `angry` and `angry.stern`.
    pub fn names(&self) -> Vec<String> {
        self.styles.keys().cloned().collect()
    }

    /// Fails, with a suggestion, unless there is an emotion of this name in any case.
    pub fn check(&self, name: &str) -> Result<()> {
        self.style(name).map(drop)
    }

    /// A number that changes whenever the files that this emotion is acted from do.
    pub fn fingerprint(&self, name: &str) -> Result<u64> {
        self.fingerprint_of(name, None)
    }

    /// As [`Emotions::fingerprint`], with the emotions that the tags of `script` name.
    pub fn fingerprint_of(&self, name: &str, script: Option<&Script>) -> Result<u64> {
        let mut prints =
            vec![self.style(name)?.print, self.styles[NEUTRAL].print, self.basic.print];
        for cue in script.iter().flat_map(|script| &script.cues) {
            if let CueKind::Emotion(name) = &cue.kind {
                prints.push(self.style(name).map_err(|error| error.at(&cue.place))?.print);
            }
        }
        Ok(hash(prints.into_iter().flat_map(u64::to_le_bytes)))
    }

    pub(crate) fn style(&self, name: &str) -> Result<&Style> {
        let name = name.trim();
        self.styles.get(&name.to_lowercase()).ok_or_else(|| {
            let names = || self.styles.keys().map(String::as_str);
            let parent = name.split_once('.').map(|halves| format!("{}.", halves.0.to_lowercase()));
            let is_sibling = |known: &&str| parent.as_ref().is_some_and(|p| known.starts_with(p));
            let is_meant = |known: &&str| known.rsplit('.').next() == Some(name);
            let advice = match names().find(is_meant) {
                Some(meant) => format!("did you mean \"{meant}\"?"),
                None if names().any(|known| is_sibling(&known)) => {
                    suggest(name, names().filter(is_sibling))
                }
                None => suggest(name, names().filter(|known| !known.contains('.'))),
            };
            Error::input(format!("there is no emotion \"{name}\""), advice)
        })
    }

    /// The gesture of `style` with this name, or else neutral's.
    pub(crate) fn gesture<'a>(&'a self, style: &'a Style, name: &str) -> Result<&'a Gesture> {
        let all = [style, &self.styles[NEUTRAL], &self.basic].into_iter().flat_map(|s| &s.gestures);
        let found = all.clone().find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|gesture| gesture.1).ok_or_else(|| {
            let known: std::collections::BTreeSet<&str> = all.map(|each| &**each.0).collect();
            Error::input(format!("there is no gesture \"{name}\""), suggest(name, known))
        })
    }
}

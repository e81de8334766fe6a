//! The flags of `mimique speak` that hold for a whole script, and the speaker that they give.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use mimique_core::Result;
use mimique_jobs::session::speech::{Script, Speaker};
use mimique_jobs::{ActingOptions, Runner, Settings, SpeakSettings};
use mimique_rig::Rig;
use serde::{Deserialize, Serialize};

use crate::widgets::quoted;

/// A file or folder that a flag names: its label, its flag, and the extensions that it may have.
pub(super) const FILES: [(&str, &str, &[&str]); 3] = [
    ("Lexicon", "--lexicon", &[]),
    ("Emotions", "--emotions", &[]),
    ("Phonemes", "--phoneme-map", &["toml"]),
];

/// A dial: its label, its flag, and the range of its slider.
pub(super) const DIALS: [(&str, &str, [f64; 2]); 6] = [
    ("Strength", "--strength", [0.0, 3.0]),
    ("Jaw", "--jaw", [0.0, 3.0]),
    ("Lips", "--lips", [0.0, 3.0]),
    ("Tongue", "--tongue", [0.0, 3.0]),
    ("Gestures", "--gestures", [0.0, 3.0]),
    ("Offset", "--offset", [-0.5, 0.5]),
];

fn dials(options: &mut ActingOptions) -> [&mut f64; DIALS.len()] {
    let ActingOptions { strength, jaw, lips, tongue, gestures, offset, .. } = options;
    [strength, jaw, lips, tongue, gestures, offset]
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Flags {
    pub files: [Option<PathBuf>; FILES.len()],
    pub dials: [f64; DIALS.len()],
    /// The seed of the lines that pin none.
    pub seed: u64,
    /// The code of the language of the lines that name none.
    pub language: String,
}

impl Default for Flags {
    fn default() -> Self {
        let dials = dials(&mut ActingOptions::default()).map(|dial| *dial);
        Self { files: Default::default(), dials, seed: 0, language: String::new() }
    }
}

impl Flags {
    fn settings(&self) -> SpeakSettings {
        let mut settings = SpeakSettings::default();
        [settings.lexicon, settings.emotions, settings.phoneme_map] = self.files.clone();
        dials(&mut settings.acting).into_iter().zip(self.dials).for_each(|(dial, to)| *dial = to);
        settings.seed = self.seed;
        settings.language = Some(self.language.trim().into()).filter(|c: &String| !c.is_empty());
        settings
    }

    /// The command that makes the same clips, from the folder that the studio was started in.
    pub fn command(&self, script: &Script, rig: Option<&Path>, reading: &Settings) -> String {
        let here = std::env::current_dir().unwrap_or_default();
        let path = |path: &Path| {
            let near = path.strip_prefix(&here).unwrap_or(path).to_string_lossy();
            if near.is_empty() || near.starts_with('-') { format!("./{near}") } else { near.into() }
        };
        let mut flags: Vec<(&str, String)> = rig.iter().map(|rig| ("--rig", path(rig))).collect();
        let files = FILES.iter().zip(&self.files);
        flags.extend(files.filter_map(|(file, given)| Some((file.1, path(given.as_ref()?)))));
        let dials = DIALS.iter().zip(self.dials).zip(Self::default().dials);
        let turned = dials.filter(|((_, value), usual)| value != usual);
        flags.extend(turned.map(|((dial, value), _)| (dial.1, value.to_string())));
        flags.extend((self.seed != 0).then(|| ("--seed", self.seed.to_string())));
        flags.extend(self.settings().language.map(|code| ("--language", code)));
        flags.extend(reading.rate.map(|rate| ("--fps", rate.to_string())));
        flags.extend(crate::commands::reading(reading));
        flags.extend(script.outside_folders().iter().map(|own| ("--allow-folder", path(own))));
        flags.push(("-o", format!("{}/", path(script.clips()).trim_end_matches('/'))));
        let flags = flags.iter().map(|(flag, value)| format!(" {flag} {}", quoted(value)));
        format!("mimique speak {}{}", quoted(&path(script.path())), flags.collect::<String>())
    }
}

struct Hired {
    rig: Weak<Rig>,
    flags: Flags,
    speaker: Result<Arc<Speaker>>,
}

/// The speaker that was last made. Every undo step shares it.
#[derive(Clone, Default)]
pub(super) struct Agency(Arc<Mutex<Option<Hired>>>);

/// All that another thread needs to get the speaker for a rig.
pub(super) struct Booking {
    pub agency: Agency,
    pub rig: Arc<Rig>,
    pub flags: Flags,
}

impl Booking {
    /// The speaker, which takes a moment if the rig or the flags are new.
    pub fn speaker(&self, runner: &mut Runner) -> Result<Arc<Speaker>> {
        let mut hired = self.agency.0.lock().unwrap_or_else(PoisonError::into_inner);
        hired.take_if(|old| old.rig.as_ptr() != Arc::as_ptr(&self.rig) || old.flags != self.flags);
        let hire = || {
            let rig = Some(&*self.rig).filter(|rig| !rig.mesh.points.is_empty());
            let speaker = Speaker::new(runner, rig, &self.flags.settings()).map(Arc::new);
            Hired { rig: Arc::downgrade(&self.rig), flags: self.flags.clone(), speaker }
        };
        hired.get_or_insert_with(hire).speaker.clone()
    }

    /// Has the next speaker read its emotions, phoneme map and rigs from their files again.
    pub fn renew(&self) {
        *self.agency.0.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

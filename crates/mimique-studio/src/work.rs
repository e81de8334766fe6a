//! Everything that is open, as one value that undo restores.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use mimique_jobs::session::{Remainder, files};
use mimique_rig::Rig;

use crate::doc::{Doc, Saving};
use crate::performance::Performance;
use crate::workspace::{Part, Tab};
use crate::{dialogue, fitting, posing, rigging};

/// The rig that is being worked on.
#[derive(Clone, Debug, Default)]
pub struct Head {
    /// The rig. Change it through [`Arc::make_mut`].
    pub rig: Arc<Rig>,
    /// What it was read from.
    pub source: Option<PathBuf>,
    /// All else that this file held, which saving keeps.
    pub remainder: Remainder,
}

impl Head {
    /// Another state of the same head.
    pub fn with(&self, rig: Rig) -> Self {
        Self { rig: Arc::new(rig), ..self.clone() }
    }

    /// What is saved.
    pub fn whole(&self) -> files::Whole<'_> {
        (&self.rig, &self.remainder)
    }

    /// What to call it.
    pub fn name(&self) -> String {
        self.source.as_deref().map_or("untitled".into(), name_of)
    }
}

/// A file's name without its folder.
pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into()
}

/// A name to give what is made from `path`: no folder, extension or `builtin:`.
pub fn stem_of(path: Option<&Path>) -> String {
    let stem = path.and_then(Path::file_stem).map_or("untitled".into(), |s| s.to_string_lossy());
    stem.trim_start_matches("builtin:").into()
}

/// The clip's sound.
#[derive(Clone, Debug)]
pub struct Sound {
    /// One channel, from −1 to 1.
    pub samples: Arc<[f32]>,
    /// Samples a second.
    pub rate: u32,
    /// Its file, if it has one.
    pub path: Option<PathBuf>,
}

impl Sound {
    /// Its length in seconds.
    pub fn duration(&self) -> f64 {
        self.samples.len() as f64 / f64::from(self.rate.max(1))
    }
}

/// All that is open. A clone shares whatever is large.
#[derive(Clone, Default)]
pub struct Work {
    /// The rig.
    pub head: Doc<Head>,
    /// The clip. Assign a new [`Doc`] for another file, and edit this one for the same.
    pub clip: Doc<Performance>,
    /// What plays with it.
    pub sound: Option<Arc<Sound>>,
    /// The script.
    pub dialogue: dialogue::Dialogue,
    /// Pins and the pose library.
    pub posing: posing::Posing,
    /// The take, and how it is fitted.
    pub fitting: fitting::Fitting,
    /// The second head, and its landmarks.
    pub rigging: rigging::Rigging,
}

impl Work {
    /// The rig.
    pub fn rig(&self) -> &Arc<Rig> {
        &self.head.rig
    }

    /// The name of the file that the rig was saved to, or else came from.
    pub fn rig_name(&self) -> String {
        self.head.path().map_or_else(|| self.head.name(), |path| name_of(&path))
    }

    /// The seconds that the clip, its sound and the take span.
    pub fn duration(&self) -> f64 {
        let sound = self.sound.as_ref().map_or(0.0, |sound| sound.duration());
        [sound, self.dialogue.duration(), self.fitting.duration()]
            .into_iter()
            .fold(self.clip.duration(), f64::max)
    }

    /// How the clip is saved.
    pub fn clip_document(&self) -> Saving {
        let sound = self.sound.as_ref().and_then(|sound| sound.path.clone());
        let name = format!("{}.json", stem_of(self.clip.source.as_deref()));
        self.clip.saving("the clip", name, move |clip, path, runner| {
            files::save_clip(runner, clip.to_clip(), sound.as_deref(), path)
        })
    }

    /// How the rig is saved.
    pub fn rig_document(&self) -> Saving {
        let name = format!("{}.glb", stem_of(self.head.source.as_deref()));
        self.head.saving("the rig", name, |head, path, runner| {
            files::save_rig(runner, head.whole(), path)
        })
    }

    /// Every document. A workspace that lists the clip's itself decides how it is saved.
    pub fn documents(&self) -> Vec<Saving> {
        let mut all = self.dialogue.documents(self);
        all.extend(self.posing.documents(self));
        all.extend(self.fitting.documents(self));
        all.extend(self.rigging.documents(self));
        for own in [self.rig_document(), self.clip_document()] {
            if !all.iter().any(|other| other.is_same_document(&own)) {
                all.insert(0, own);
            }
        }
        all
    }

    /// The documents whose files differ from them.
    pub fn unsaved(&self) -> Vec<Saving> {
        self.documents().into_iter().filter(Saving::is_unsaved).collect()
    }
}

/// An edit that was prepared off the UI thread.
pub struct Change {
    pub(crate) tab: Option<Tab>,
    pub(crate) apply: Box<dyn FnOnce(&mut Work) + Send>,
}

impl Change {
    /// A change that `apply` makes to the work as it is by then.
    pub fn new(apply: impl FnOnce(&mut Work) + Send + 'static) -> Self {
        Self { tab: None, apply: Box::new(apply) }
    }

    /// The same, which then shows `tab`.
    #[must_use]
    pub fn showing(self, tab: Tab) -> Self {
        Self { tab: Some(tab), ..self }
    }
}

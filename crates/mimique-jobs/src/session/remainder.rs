//! What a rig's file holds besides the rig.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use mimique_rig::Rig;

use crate::open::RigFile;
use crate::scene::Scene;

/// The nodes, animations and all else of a rig's file, so that saving the rig loses nothing.
///
/// Clones share it. By default there is none.
#[derive(Clone, Debug, Default)]
pub struct Remainder(Arc<Mutex<Option<Scene>>>);

impl Remainder {
    /// The rig of `file`, and the rest of it.
    pub(crate) fn of(file: RigFile) -> (Rig, Self) {
        (file.rig, Self(Arc::new(Mutex::new(file.document))))
    }

    fn scene(&self) -> MutexGuard<'_, Option<Scene>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the file has animations of its own.
    pub fn is_animated(&self) -> bool {
        self.scene().as_ref().is_some_and(|scene| !scene.animation_names().is_empty())
    }

    /// Calls `write` with `rig` back in its file.
    pub(crate) fn with<T>(&self, rig: Rig, write: impl FnOnce(&RigFile) -> T) -> T {
        let mut scene = self.scene();
        let file = RigFile { rig, document: scene.take() };
        let result = write(&file);
        *scene = file.document;
        result
    }
}

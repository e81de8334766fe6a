//! Values that follow from the work, and are too slow to make on the UI thread.

use std::sync::Arc;

use mimique_core::{Error, Result, Warnings};
use mimique_jobs::Runner;
use mimique_jobs::session::rigging::Sculptor;

use crate::desk::Desk;
use crate::tasks::Task;

/// The result of a job, which is run again whenever its key changes.
///
/// One job runs at a time and is left to end, so results keep coming while a slider is dragged.
pub(crate) struct Derived<K, T> {
    running: Option<(K, Task<T>)>,
    last: Option<(K, Result<Arc<T>>, Warnings)>,
}

impl<K, T> Default for Derived<K, T> {
    fn default() -> Self {
        Self { running: None, last: None }
    }
}

impl<K: PartialEq, T: Send + 'static> Derived<K, T> {
    /// The value for `key` if it is ready. If need be, it starts the job that `job` makes.
    pub fn get<F>(&mut self, desk: &Desk, key: K, job: impl FnOnce() -> F) -> Option<Arc<T>>
    where
        F: FnOnce(&mut Runner) -> Result<T> + Send + 'static,
    {
        if let Some((result, warnings)) = self.running.as_ref().and_then(|job| job.1.poll()) {
            self.last = self.running.take().map(|job| (job.0, result.map(Arc::new), warnings));
            // Panels that were drawn earlier in this frame show the result before it.
            desk.context().request_repaint();
        }
        match &self.last {
            Some((known, result, _)) if *known == key => return result.clone().ok(),
            _ if self.running.is_none() => self.running = Some((key, desk.quietly(job()))),
            _ => {}
        }
        None
    }

    /// The last value that was made, with its key.
    pub fn latest(&self) -> Option<(&K, &Arc<T>)> {
        self.last.as_ref().and_then(|(key, result, _)| Some((key, result.as_ref().ok()?)))
    }

    /// Why the last job failed.
    pub fn error(&self) -> Option<&Error> {
        self.last.as_ref()?.1.as_ref().err()
    }

    /// What the last job warned of.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.last.iter().flat_map(|last| last.2.iter()).map(|warning| &*warning.message)
    }
}

/// An [`Arc`] that equals only itself, as a key.
#[derive(Debug)]
pub(crate) struct Same<T>(pub Arc<T>);

impl<T> Clone for Same<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Same<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// The open rig's seams and symmetry, which outlast any stroke on it.
#[derive(Default)]
pub(crate) struct Seams(Derived<(String, [usize; 3]), Sculptor>);

impl Seams {
    /// Them, once they have been found.
    pub fn get(&mut self, desk: &Desk) -> Option<Arc<Sculptor>> {
        let rig = desk.rig();
        let sizes = [rig.mesh.points.len(), rig.mesh.polygons.corners().len(), rig.shapes.len()];
        let key = (format!("{:?}", desk.work().head.source), sizes);
        let job = move |_: &mut Runner| Ok(Sculptor::new(&rig));
        (sizes[1] > 0).then(|| self.0.get(desk, key, || job)).flatten()
    }
}

//! The fitting workspace's share of the work: the take, its settings and its last solve.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use mimique_core::Result;
use mimique_jobs::Runner;
use mimique_jobs::session::fitting::{self, Diagnosis, Recipe, Role};
use mimique_rig::{FileSpace, Rate, Rig, Take, TakeKind, Units};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::doc::{Doc, Saving};
use crate::performance::Performance;
use crate::work::{Change, Work, stem_of};
use crate::workspace::{Part, Tab};

/// A cache with other points than the rig's, and no more than this, holds markers.
const MOST_MARKERS: usize = 1000;

/// All that decides how a take's file is read.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Reading(usize, FileSpace, Option<Rate>, Option<Units>);

impl Reading {
    pub fn of(rig: &Rig, recipe: &Recipe) -> Self {
        Self(rig.mesh.points.len(), rig.space, recipe.take_rate, recipe.take_units)
    }
}

/// An open take.
pub(super) struct Source {
    pub path: PathBuf,
    pub take: Box<dyn Take>,
    pub reading: Reading,
    pub has_markers: bool,
    /// The frame that markers are aligned by unless another is named.
    pub usual_neutral: usize,
}

impl Source {
    pub fn open(runner: &mut Runner, path: &Path, rig: &Rig, recipe: &Recipe) -> Result<Self> {
        let take = fitting::open_take(runner, path, rig, recipe)?;
        let count = take.info().point_count;
        let has_markers = match take.info().kind {
            TakeKind::Mesh => count != rig.mesh.points.len() && count <= MOST_MARKERS,
            kind => kind == TakeKind::Markers,
        };
        let neutral = has_markers.then(|| fitting::usual_neutral_frame(&*take).ok()).flatten();
        let (path, reading) =
            (std::path::absolute(path).unwrap_or(path.into()), Reading::of(rig, recipe));
        Ok(Self { path, take, reading, has_markers, usual_neutral: neutral.unwrap_or(0) })
    }

    /// The frame that is nearest to `time`.
    pub fn frame_at(&self, time: f64) -> usize {
        let info = self.take.info();
        let frame = match &info.times[..] {
            [] => (time * info.rate.unwrap_or(Rate::DEFAULT).fps()).round() as usize,
            times => {
                let after = times.partition_point(|&own| own < time).min(times.len() - 1);
                after - usize::from(after > 0 && time - times[after - 1] < times[after] - time)
            }
        };
        frame.min(info.frame_count.saturating_sub(1))
    }
}

/// Fit settings, with the rig that their mask, markers and splines lie on.
#[derive(Clone, Default)]
pub(super) struct Setup {
    pub recipe: Recipe,
    pub rig: Arc<Rig>,
}

impl Setup {
    /// Whether what lies on its own rig's mesh can lie on that of `rig`.
    pub fn suits(&self, rig: &Rig) -> bool {
        self.rig.mesh.points.len() == rig.mesh.points.len() || self.recipe == bare(&self.recipe)
    }
}

/// `recipe` without all that lies on a mesh.
pub(super) fn bare(recipe: &Recipe) -> Recipe {
    let mut bare = Recipe { splines: Vec::new(), ..recipe.clone() };
    (bare.options.mask, bare.options.markers.map) = (None, None);
    bare
}

/// The last solve of a whole take, and what it was of.
pub(super) struct Solved {
    pub source: Arc<Source>,
    /// The revisions of the settings and of the rig.
    pub revisions: [u64; 2],
    /// The clip as it was solved.
    pub clip: Doc<Performance>,
    pub roles: Vec<Role>,
    pub diagnosis: Option<Diagnosis>,
}

/// The take, and how it is fitted.
#[derive(Clone, Default)]
pub struct Fitting {
    pub(super) source: Option<Arc<Source>>,
    pub(super) setup: Doc<Setup>,
    pub(super) solved: Option<Arc<Solved>>,
}

impl Fitting {
    /// Whether a take is open.
    pub fn has_take(&self) -> bool {
        self.source.is_some()
    }

    /// The settings.
    pub fn recipe(&self) -> &Recipe {
        &self.setup.recipe
    }

    /// The last solve, if the clip is still that of this take, these settings and this rig.
    pub(super) fn current(work: &Work) -> Option<&Arc<Solved>> {
        let Self { source, setup, solved } = &work.fitting;
        solved.as_ref().filter(|solved| {
            source.as_ref().is_some_and(|source| Arc::ptr_eq(source, &solved.source))
                && solved.revisions == [setup.revision(), work.head.revision()]
                && solved.clip.is_same_document(&work.clip)
        })
    }

    pub(super) fn document(&self) -> Saving {
        let stem = stem_of(self.source.as_ref().map(|source| &*source.path));
        self.setup.saving("the fit settings", format!("{stem}.fit.toml"), |setup, path, _| {
            setup.recipe.write(path, &setup.rig)
        })
    }

    /// Reads whatever `path` holds as a take.
    pub(super) fn open_take(path: &Path, work: &Work, runner: &mut Runner) -> Result<Change> {
        // With a marker map, clouds would be read as markers.
        let source = Source::open(runner, path, work.rig(), &bare(work.fitting.recipe()))?;
        let change = Change::new(move |work| {
            let fitting = &mut work.fitting;
            if !source.has_markers && fitting.recipe().options.markers.map.is_some() {
                fitting.setup.edit().recipe.options.markers = Default::default();
            }
            fitting.source = Some(Arc::new(source));
        });
        Ok(change.showing(Tab::Fit))
    }

    /// Reads whatever `path` holds as settings.
    pub(super) fn open_settings(path: &Path, work: &Work, runner: &mut Runner) -> Result<Change> {
        let rig = work.rig().clone();
        let recipe = fitting::read_recipe(runner, path, &rig)?;
        let setup = Doc::saved(Setup { recipe, rig }, Some(path.into()));
        Ok(Change::new(move |work| work.fitting.setup = setup).showing(Tab::Fit))
    }
}

/// What autosave keeps.
#[derive(Serialize, Deserialize)]
struct Stash {
    take: Option<PathBuf>,
    settings: String,
    path: Option<PathBuf>,
    is_unsaved: bool,
}

impl Part for Fitting {
    fn documents(&self, _work: &Work) -> Vec<Saving> {
        vec![self.document()]
    }

    fn open(path: &Path, work: &Work, runner: &mut Runner) -> Result<Option<Change>> {
        if Recipe::is_file(path) {
            return Self::open_settings(path, work, runner).map(Some);
        }
        fitting::is_take(path).then(|| Self::open_take(path, work, runner)).transpose()
    }

    fn stash(&self, work: &Work, _folder: &Path, _runner: &mut Runner) -> Result<Value> {
        let (setup, rig) = (&self.setup, work.rig());
        if !self.has_take() && setup.recipe == Recipe::default() {
            return Ok(Value::Null);
        }
        let recipe = if setup.suits(rig) { &setup.recipe } else { &bare(&setup.recipe) };
        let stash = Stash {
            take: self.source.as_ref().map(|source| source.path.clone()),
            settings: recipe.text(rig)?,
            path: setup.path(),
            is_unsaved: setup.is_unsaved(),
        };
        Ok(serde_json::to_value(stash).unwrap_or_default())
    }

    fn recover(stash: &Value, folder: &Path, rig: &Rig, runner: &mut Runner) -> Result<Self> {
        let Ok(stash) = Stash::deserialize(stash) else { return Ok(Self::default()) };
        let recipe = Recipe::parse(&stash.settings, folder, Some(rig), &mut runner.warnings)?;
        // A take that has gone must not cost the user the settings.
        let source = stash.take.and_then(|path| {
            let source = Source::open(runner, &path, rig, &bare(&recipe));
            let lost = mimique_core::WarningKind::Missing;
            source.inspect_err(|error| runner.warnings.push(lost, error.to_string())).ok()
        });
        let file = if stash.is_unsaved { Doc::unsaved } else { Doc::saved };
        let setup = file(Setup { recipe, rig: Arc::new(rig.clone()) }, stash.path);
        Ok(Self { source: source.map(Arc::new), setup, solved: None })
    }

    fn duration(&self) -> f64 {
        self.source.as_ref().map_or(0.0, |source| source.take.info().duration())
    }
}

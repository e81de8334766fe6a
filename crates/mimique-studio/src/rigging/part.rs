//! The rigging workspace's share of the work: two heads, their landmarks, and a check's findings.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use mimique_core::{Error, ErrorKind, Result, WarningKind};
use mimique_jobs::session::rigging::{self, Found, LandmarkFile};
use mimique_jobs::session::{Remainder, files};
use mimique_jobs::{Finding, Runner};
use mimique_rig::Rig;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::transfer::Transfer;
use crate::doc::{Doc, Saving, next_revision};
use crate::work::{Change, Head, Work, name_of, stem_of};
use crate::workspace::{Part, Tab};

/// The index of the rig that gives its controls.
pub(super) const TEMPLATE: usize = 0;
/// The index of the head that gets them.
pub(super) const HEAD: usize = 1;

/// One of a transfer's two heads.
pub(super) struct Side {
    pub rig: Arc<Rig>,
    pub source: Option<PathBuf>,
    pub remainder: Remainder,
    /// Whether it differs from its source.
    pub is_edited: bool,
    pub bake_joints: bool,
    /// What tells its autosaved copy from those of others.
    revision: u64,
    /// Its face, if that is found unaided.
    pub found: Option<Found>,
    /// The middle and the height of its head.
    pub extent: (glam::Vec3, f32),
}

impl Side {
    fn new(runner: &mut Runner, head: Head, is_edited: bool) -> Result<Self> {
        let Head { rig, source, remainder } = head;
        let (bake_joints, revision) = (remainder.is_animated(), next_revision());
        // The panel says why a face wasn't found, and the transfer repeats any warning.
        let found =
            match rigging::find_landmarks(&mut runner.clone(), ("".as_ref(), &rig), &Vec::new()) {
                Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
                found => found.ok(),
            };
        let whole =
            || (rig.head_bounds().map_or(glam::Vec3::ZERO, |b| b.center()), rig.head_size());
        let of_face = |found: &Found| (found.origin - glam::Vec3::Z * 0.3 * found.size, found.size);
        let extent = found.as_ref().map_or_else(whole, of_face);
        Ok(Self { rig, source, remainder, is_edited, bake_joints, revision, found, extent })
    }

    /// The head in the file at `path`.
    pub fn open(runner: &mut Runner, path: &Path) -> Result<Self> {
        let (rig, remainder) = rigging::open_head(runner, path)?;
        let source = if path.exists() { std::path::absolute(path).ok() } else { None };
        let head = Head { rig: Arc::new(rig), source: source.or(Some(path.into())), remainder };
        Self::new(runner, head, false)
    }

    /// The open rig. Unless it has been edited it is read again, as the command would read it.
    pub fn of(runner: &mut Runner, head: &Doc<Head>) -> Result<Self> {
        match head.path().or(head.source.clone()) {
            Some(path) if !head.is_unsaved() => Self::open(runner, &path),
            _ => Self::new(runner, Head::clone(head), true),
        }
    }

    /// What to call it.
    pub fn name(&self) -> PathBuf {
        self.source.as_deref().map_or("untitled".into(), name_of).into()
    }
}

/// What a check found, in one revision of the rig.
pub(super) struct Checked {
    pub revision: u64,
    pub findings: Vec<Finding>,
    /// The parts that weren't found, and so weren't checked.
    pub not_found: Vec<&'static str>,
}

/// The two heads of a transfer, and their landmarks.
#[derive(Clone, Default)]
pub struct Rigging {
    pub(super) sides: [Option<Arc<Side>>; 2],
    /// The landmarks that the user placed.
    pub(super) pairs: Doc<LandmarkFile>,
    pub(super) transfer: Transfer,
    /// The revision of the rig that the last transfer made.
    pub(super) made: Option<u64>,
    pub(super) checked: Option<Arc<Checked>>,
}

impl Rigging {
    /// The landmarks that the user placed.
    pub fn landmarks(&self) -> &LandmarkFile {
        &self.pairs
    }

    /// What the last check or repair found.
    pub fn findings(&self) -> &[Finding] {
        self.checked.as_ref().map_or(&[], |checked| &checked.findings)
    }

    pub(super) fn both(&self) -> Option<[Arc<Side>; 2]> {
        Some([self.sides[TEMPLATE].clone()?, self.sides[HEAD].clone()?])
    }

    pub(super) fn has_landmarks(&self) -> bool {
        !self.pairs.target.is_empty() || !self.pairs.source.is_empty()
    }

    pub(super) fn document(&self) -> Option<Saving> {
        let [template, head] = self.both().filter(|_| self.has_landmarks())?;
        let name = format!("{}.landmarks.json", stem_of(head.source.as_deref()));
        Some(self.pairs.saving("the landmarks", name, move |pairs, path, _| {
            rigging::write_landmarks(path, &template.rig, &head.rig, pairs)
        }))
    }

    /// Reads whatever `path` holds as landmarks.
    pub(super) fn open_landmarks(path: &Path, work: &Work, runner: &mut Runner) -> Result<Change> {
        let Some([template, head]) = work.rigging.both() else {
            let advice = "open a template and a head in the Rig tab first";
            return Err(
                Error::input("landmarks need the heads that they are on", advice).in_file(path)
            );
        };
        let pairs = rigging::read_landmarks(runner, path, &template.rig, &head.rig)?;
        let pairs = Doc::saved(pairs, Some(path.into()));
        let change = Change::new(move |work| {
            let is_same =
                |[a, b]: [Arc<Side>; 2]| Arc::ptr_eq(&a, &template) && Arc::ptr_eq(&b, &head);
            if work.rigging.both().is_some_and(is_same) {
                work.rigging.pairs = pairs;
            }
        });
        Ok(change.showing(Tab::Rig))
    }
}

#[derive(Serialize, Deserialize)]
struct StashedSide {
    /// Its copy in the folder, if it is edited or has landmarks on it.
    copy: Option<String>,
    source: Option<PathBuf>,
    is_edited: bool,
    bake_joints: bool,
}

/// What autosave keeps, besides the files of edited heads and of the landmarks.
#[derive(Serialize, Deserialize)]
struct Stash {
    sides: [Option<StashedSide>; 2],
    #[serde(default)]
    transfer: Transfer,
    has_landmarks: bool,
    path: Option<PathBuf>,
    is_unsaved: bool,
}

const STASHED_LANDMARKS: &str = "rigging-landmarks.json";

impl Part for Rigging {
    fn documents(&self, _work: &Work) -> Vec<Saving> {
        self.document().into_iter().collect()
    }

    fn open(path: &Path, work: &Work, runner: &mut Runner) -> Result<Option<Change>> {
        let is_own = rigging::is_landmark_file(path);
        is_own.then(|| Self::open_landmarks(path, work, runner)).transpose()
    }

    fn stash(&self, _work: &Work, folder: &Path, runner: &mut Runner) -> Result<Value> {
        if self.sides.iter().all(Option::is_none) {
            return Ok(Value::Null);
        }
        let mut sides = [None, None];
        for (index, side) in self.sides.iter().enumerate() {
            let Some(side) = side else { continue };
            let (source, is_edited) = (side.source.clone(), side.is_edited);
            let may_move = self.has_landmarks() && source.as_ref().is_some_and(|s| s.is_absolute());
            let copy = (is_edited || may_move).then(|| format!("rig-{}.glb", side.revision));
            if let Some(path) = copy.as_ref().map(|name| folder.join(name)).filter(|p| !p.exists())
            {
                files::save_rig(runner, (&side.rig, &side.remainder), &path)?;
            }
            sides[index] =
                Some(StashedSide { copy, source, is_edited, bake_joints: side.bake_joints });
        }
        let both = self.both().filter(|_| self.has_landmarks());
        if let Some([template, head]) = &both {
            let path = folder.join(STASHED_LANDMARKS);
            rigging::write_landmarks(&path, &template.rig, &head.rig, &self.pairs)?;
        }
        let (path, is_unsaved) = (self.pairs.path(), self.pairs.is_unsaved());
        let transfer = self.transfer.clone();
        let stash = Stash { sides, transfer, has_landmarks: both.is_some(), path, is_unsaved };
        Ok(serde_json::to_value(stash).unwrap_or_default())
    }

    fn recover(stash: &Value, folder: &Path, _rig: &Rig, runner: &mut Runner) -> Result<Self> {
        let (Ok(stash), mut own) = (Stash::deserialize(stash), Self::default()) else {
            return Ok(Self::default());
        };
        own.transfer = stash.transfer;
        for (index, side) in stash.sides.into_iter().enumerate() {
            let Some(StashedSide { copy, source, is_edited, bake_joints }) = side else { continue };
            let original = source.as_ref().filter(|_| !is_edited);
            let original = original.map(|path| Side::open(runner, path)).transpose();
            let copy = copy.and_then(|name| Some(folder.join(Path::new(&name).file_name()?)));
            if let Err(error) = &original {
                let outcome =
                    if copy.is_some() { "its autosaved copy is used" } else { "it is closed" };
                runner.warnings.push(WarningKind::Missing, format!("{error}; for now {outcome}"));
            }
            let side = match (original, copy) {
                (Ok(Some(side)), _) => side,
                (_, Some(copy)) => Side { is_edited: true, ..Side::open(runner, &copy)? },
                _ => continue,
            };
            own.sides[index] = Some(Arc::new(Side { source, bake_joints, ..side }));
        }
        if let Some([template, head]) = own.both().filter(|_| stash.has_landmarks) {
            let path = folder.join(STASHED_LANDMARKS);
            let pairs = rigging::read_landmarks(runner, &path, &template.rig, &head.rig)?;
            own.pairs = if stash.is_unsaved { Doc::unsaved } else { Doc::saved }(pairs, stash.path);
        }
        Ok(own)
    }
}

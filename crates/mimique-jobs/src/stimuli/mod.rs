//! Stimulus sets: drawn from a design, resumed, and shown.

mod cast;
mod draw;
mod gaze;
mod repertoire;
mod size;

use std::net::SocketAddr;
use std::path::Path;

use mimique_core::{Error, ErrorKind, Result, WarningKind, Warnings};
use mimique_stimuli::{Design, FrameRow, Goal, Measures, Record, Set};
pub use mimique_stimuli::{LiveSettings, Presented};
use sha2::{Digest, Sha256};

use crate::content::builtin_name;
use crate::shard::Crew;
use crate::{Runner, Written};
use draw::Studio;

const PROGRAM: &str = env!("CARGO_PKG_VERSION");
const ANEW: &str = "choose another folder, or draw it all anew with --replace";

/// How [`Runner::stimuli`] treats its folder. Start from `default()`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct StimuliSettings {
    /// Whether it only looks for mistakes, and writes nothing.
    pub check: bool,
    /// Whether a set that is already there is removed first, in place of being continued.
    pub replace: bool,
}

/// A stimulus set.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Stimuli {
    /// Its manifest, and how many frames it has in all. Both are absent after a mere check. A shard
    /// counts its own frames, and names the folder unless it completed the set.
    pub written: Written,
    /// How many conditions it has.
    pub conditions: usize,
    /// How many of them were drawn by this call.
    pub drawn: usize,
    /// The graphics adapter that drew it.
    pub adapter: String,
    /// The pixels across and down of each frame.
    pub size: [u32; 2],
    /// The greatest relative error of luminance or contrast, if either is matched.
    pub match_error: Option<f64>,
    /// The seconds that each frame took to pose, draw and read back.
    pub draw_seconds: Vec<f64>,
}

/// Adds the bytes of a file, or of the files in a folder and its `maps`.
fn absorb(hash: &mut Sha256, path: &Path) -> std::io::Result<()> {
    if path.is_dir() {
        let entries = std::fs::read_dir(path)?.map(|entry| Ok(entry?.path()));
        let mut files = entries.collect::<std::io::Result<Vec<_>>>()?;
        // File browsers leave hidden files of their own.
        let is_hidden =
            |file: &Path| file.file_name().is_some_and(|n| n.as_encoded_bytes().starts_with(b"."));
        files.retain(|file| (file.is_file() || file.ends_with("maps")) && !is_hidden(file));
        files.sort();
        return files.iter().try_for_each(|file| absorb(hash, file));
    }
    if !path.metadata()?.is_file() {
        return Err(std::io::Error::other("it is a pipe or a device"));
    }
    std::io::copy(&mut std::fs::File::open(path)?, hash).map(drop)
}

impl Runner {
    /// Draws every condition of the design at `design` into `folder`, with a manifest.
    ///
    /// Conditions that are already there are kept, so an interrupted set resumes, and a complete
    /// one needs no graphics adapter. A folder that holds another design's set is refused.
    pub fn stimuli(
        &mut self,
        design: impl AsRef<Path>,
        folder: impl AsRef<Path>,
        settings: &StimuliSettings,
    ) -> Result<Stimuli> {
        let design = &self.allowing(|_| Design::read(design.as_ref()))?;
        Ok(self.complete(Set { design, folder: folder.as_ref() }, settings)?.0)
    }

    /// Completes the set as [`Runner::stimuli`] does, and shows it on the whole screen.
    ///
    /// `ready` gets the address that takes commands, just before the first trial can start.
    /// Cancelling ends the session in good order. A process can open only one session.
    ///
    /// # Panics
    /// If it isn't called on the main thread.
    pub fn present(
        &mut self,
        design: impl AsRef<Path>,
        folder: impl AsRef<Path>,
        settings: &LiveSettings,
        mut ready: impl FnMut(SocketAddr, &Warnings),
    ) -> Result<Presented> {
        if self.settings.shard.is_some() {
            return Err(Error::usage("a shard can't show the whole set", "drop --shard"));
        }
        let set = Set {
            design: &self.allowing(|_| Design::read(design.as_ref()))?,
            folder: folder.as_ref(),
        };
        let (_, frames) = self.complete(set, &StimuliSettings::default())?;
        mimique_stimuli::present(
            (set, &frames),
            settings,
            &self.progress,
            &mut self.warnings,
            &mut ready,
        )
    }

    fn fingerprint(&self, design: &Design) -> Result<String> {
        let mut hash = Sha256::new_with_prefix(design.essence());
        let mut inputs = design.inputs();
        let rigs = design.factors.identity.iter().map(|level| design.rig_of(&level.value));
        inputs.extend(
            rigs.filter_map(|rig| self.setup_of(&rig)).chain(self.settings.name_map.clone()),
        );
        inputs.dedup();
        for input in inputs.iter().filter(|input| builtin_name(input).is_none()) {
            absorb(&mut hash, input).map_err(|cause| Error::io(input, &cause))?;
        }
        let crate::Settings { units, axes, .. } = self.settings;
        hash.update(units.map_or("", |units| units.symbol()));
        hash.update(axes.map(|axes| format!("{axes:?}")).unwrap_or_default());
        Ok(hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
    }

    /// Draws what `set` lacks, and returns the number of frames in each condition too.
    fn complete(&mut self, set: Set, settings: &StimuliSettings) -> Result<(Stimuli, Vec<usize>)> {
        if settings.replace && self.settings.shard.is_some() {
            let problem = "a shard can't replace the set, since the others are drawing it";
            return Err(Error::usage(problem, "delete the folder before the shards start"));
        }
        let (design, inputs) = (set.design, set.design.inputs());
        let mut guard = self.guard(None, inputs.iter().map(AsRef::as_ref).chain([&*design.path]));
        set.tables().iter().try_for_each(|table| guard.claim_extra(table))?;
        let fingerprint = self.fingerprint(design)?;
        let crew = if settings.check { None } else { self.crew("stimuli", set.folder)? };
        let share = self.draw_share(set, settings, &fingerprint, crew.as_ref());
        let gather = |crew: Crew| crew.leave([], "", |_| finish_for_all(set, &fingerprint));
        let gathered = crew.map(gather).transpose();
        let Share { mut made, goal, tables } = share?;
        if settings.check {
            return Ok((made, Vec::new()));
        }
        let has_manifest = match gathered? {
            Some(by_last_out) => by_last_out == Some(true),
            None => set.write_manifest(&tables).map(|()| true)?,
        };
        let frames: Vec<_> = tables.iter().map(Vec::len).collect();
        let units = tables
            .iter()
            .flat_map(|rows| rows.chunks(if design.matching.whole_films { rows.len() } else { 1 }));
        let errors =
            units.map(|rows| goal.error(Measures::pooled(rows.iter().map(FrameRow::measures))));
        made.match_error = goal.luminance.or(goal.contrast).map(|_| errors.fold(0.0, f64::max));
        made.written = Written::file(if has_manifest { set.manifest() } else { set.folder.into() });
        made.written.frames = Some(frames.iter().sum());
        Ok((made, frames))
    }

    /// Draws the conditions that fall to this process, unless they are there.
    fn draw_share(
        &mut self,
        set: Set,
        settings: &StimuliSettings,
        fingerprint: &str,
        crew: Option<&Crew>,
    ) -> Result<Share> {
        let (design, count) = (set.design, set.design.factors.count());
        // The first shard finds what the whole set is matched to, and the others wait for that.
        let mut turn = crew.map(|crew| crew.turn(&self.progress)).transpose()?;
        let mut record = if settings.replace { None } else { own_record(set, fingerprint)? };
        let is_joined = self.settings.shard.is_some() && record.is_some() && set.is_begun();
        turn.take_if(|_| is_joined);
        let kept = |number| (number, record.as_ref().and_then(|_| set.finished(number)));
        let mut tables: Vec<_> = self.share(1..=count).map(kept).collect();
        let missing = tables.iter().filter(|table| table.1.is_none()).count();
        let mut made =
            Stimuli { conditions: count, size: design.picture.pixels, ..Stimuli::default() };

        if settings.check || missing > 0 {
            let cast = self.cast(design)?;
            let mut studio = Studio::new(&cast, &mut self.warnings)?;
            made.adapter = studio.gpu.name();
            record.take_if(|own| !is_joined && !has_frames(set, own));
            if let Some(Record { program, adapter, .. }) = &record
                && missing > 0
                && (program != PROGRAM || *adapter != made.adapter)
            {
                let problem = format!(
                    "Mimique {program} began the set on {adapter}, and its pixels would not match"
                );
                return Err(Error::input(problem, ANEW).in_file(set.folder));
            }
            if settings.check {
                return Ok(Share { made, goal: Goal::default(), tables: Vec::new() });
            }
            let goal = match &record {
                Some(record) => record.goal,
                None => {
                    let (goal, adapter) = (studio.goal(&self.progress)?, made.adapter.clone());
                    let (fingerprint, program) = (fingerprint.into(), PROGRAM.into());
                    let own = Record { fingerprint, program, adapter, conditions: count, goal };
                    set.begin(record.insert(own), &studio.parts)?;
                    goal
                }
            };
            drop(turn);
            self.progress.begin("Drawing conditions", missing as u64);
            let mut lacking = tables.iter_mut().filter(|table| table.1.is_none());
            let outcome = lacking.try_for_each(|(number, table)| {
                let condition = design.factors.condition(*number);
                let drawn = studio.draw(set, &condition, goal, &self.progress);
                *table = Some(drawn.map_err(|error| match error.kind() {
                    ErrorKind::Cancelled => error.at(format!("condition {number}")),
                    _ => error,
                })?);
                made.drawn += 1;
                self.progress.advance(1)
            });
            if outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Cancelled) {
                let (done, all) = (tables.len() - missing + made.drawn, tables.len());
                let message =
                    format!("{done} of {all} conditions are kept; the same command resumes");
                self.warnings.push_for(set.folder, WarningKind::Missing, message);
            }
            studio.warn_of_cuts(&mut self.warnings);
            outcome?;
            made.draw_seconds = studio.seconds;
        }

        let goal;
        (made.adapter, goal) = record.map(|own| (own.adapter, own.goal)).unwrap_or_default();
        Ok(Share { made, goal, tables: tables.into_iter().filter_map(|table| table.1).collect() })
    }
}

/// What one process did for a set.
struct Share {
    made: Stimuli,
    goal: Goal,
    /// The table of each of its conditions.
    tables: Vec<Vec<FrameRow>>,
}

fn has_frames(set: Set, record: &Record) -> bool {
    (1..=record.conditions).any(|number| set.finished(number).is_some())
}

/// The record in the folder, if it is this design's. It fails if the folder holds other results.
fn own_record(set: Set, fingerprint: &str) -> Result<Option<Record>> {
    match set.record()? {
        Some(own) if own.fingerprint == fingerprint => Ok(Some(own)),
        Some(other) if !has_frames(set, &other) => Ok(None),
        None if !set.tables().iter().any(|table| table.exists()) => Ok(None),
        _ => {
            let problem = "it holds the results of another design, or of other input files";
            Err(Error::input(problem, ANEW).in_file(set.folder))
        }
    }
}

/// Writes the manifest if shards have drawn every condition between them, and tells whether so.
fn finish_for_all(set: Set, fingerprint: &str) -> Result<bool> {
    if !set.record().is_ok_and(|own| own.is_some_and(|own| own.fingerprint == fingerprint)) {
        return Ok(false);
    }
    let numbers = 1..=set.design.factors.count();
    match numbers.map(|number| set.finished(number)).collect::<Option<Vec<_>>>() {
        Some(tables) => set.write_manifest(&tables).map(|()| true),
        None => Ok(false),
    }
}

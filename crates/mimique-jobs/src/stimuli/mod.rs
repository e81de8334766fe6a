//! Stimulus sets: drawn from a design, resumed, and shown.

mod cast;
mod draw;
mod gaze;
mod repertoire;
mod size;

use std::net::SocketAddr;
use std::path::Path;

use mimique_core::{Error, ErrorKind, Result, WarningKind, Warnings};
use mimique_stimuli::{Design, FrameRow, Measures, Record, Set};
pub use mimique_stimuli::{LiveSettings, Presented};
use sha2::{Digest, Sha256};

use crate::content::builtin_name;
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
    /// Its manifest, and how many frames it has in all. Both are absent after a mere check.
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
        let design = &Design::read(design.as_ref())?;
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
        let set = Set { design: &Design::read(design.as_ref())?, folder: folder.as_ref() };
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
        let (design, count) = (set.design, set.design.factors.count());
        let inputs = design.inputs();
        let mut guard = self.guard(None, inputs.iter().map(AsRef::as_ref).chain([&*design.path]));
        set.tables().iter().try_for_each(|table| guard.claim_extra(table))?;
        let fingerprint = self.fingerprint(design)?;
        let mut record = if settings.replace { None } else { set.record()? };
        let is_taken = record.is_none() && set.tables().iter().any(|table| table.exists());
        if !settings.replace
            && (is_taken || record.as_ref().is_some_and(|own| own.fingerprint != fingerprint))
        {
            let is_begun =
                |own: &Record| (1..=own.conditions).any(|number| set.finished(number).is_some());
            if record.take().is_none_or(|own| is_begun(&own)) {
                let problem = "it holds the results of another design, or of other input files";
                return Err(Error::input(problem, ANEW).in_file(set.folder));
            }
        }
        let kept = |number| record.as_ref().and_then(|_| set.finished(number));
        let mut tables: Vec<_> = (1..=count).map(kept).collect();
        let mut made =
            Stimuli { conditions: count, size: design.picture.pixels, ..Stimuli::default() };

        if settings.check || tables.contains(&None) {
            let cast = self.cast(design)?;
            let mut studio = Studio::new(&cast, &mut self.warnings)?;
            made.adapter = studio.gpu.name();
            record.take_if(|_| tables.iter().all(Option::is_none));
            if let Some(Record { program, adapter, .. }) = &record
                && tables.contains(&None)
                && (program != PROGRAM || *adapter != made.adapter)
            {
                let problem = format!(
                    "Mimique {program} began the set on {adapter}, and its pixels would not match"
                );
                return Err(Error::input(problem, ANEW).in_file(set.folder));
            }
            if settings.check {
                return Ok((made, Vec::new()));
            }
            let goal = match &record {
                Some(record) => record.goal,
                None => {
                    let (goal, adapter) = (studio.goal(&self.progress)?, made.adapter.clone());
                    let own = Record {
                        fingerprint,
                        program: PROGRAM.into(),
                        adapter,
                        conditions: count,
                        goal,
                    };
                    set.begin(record.insert(own), &studio.parts)?;
                    goal
                }
            };
            let missing: Vec<_> =
                (1..=count).filter(|number| tables[number - 1].is_none()).collect();
            self.progress.begin("Drawing conditions", missing.len() as u64);
            let outcome = missing.into_iter().try_for_each(|number| {
                let condition = design.factors.condition(number);
                let drawn = studio.draw(set, &condition, goal, &self.progress);
                tables[number - 1] = Some(drawn.map_err(|error| match error.kind() {
                    ErrorKind::Cancelled => error.at(format!("condition {number}")),
                    _ => error,
                })?);
                made.drawn += 1;
                self.progress.advance(1)
            });
            if outcome.as_ref().is_err_and(|error| error.kind() == ErrorKind::Cancelled) {
                let done = tables.iter().flatten().count();
                let message =
                    format!("{done} of {count} conditions are kept; the same command resumes");
                self.warnings.push_for(set.folder, WarningKind::Missing, message);
            }
            studio.warn_of_cuts(&mut self.warnings);
            outcome?;
            made.draw_seconds = studio.seconds;
        }

        let tables: Vec<_> = tables.into_iter().flatten().collect();
        let Record { adapter, goal, .. } = record.expect("a complete set has a record");
        set.write_manifest(&tables)?;
        let frames: Vec<_> = tables.iter().map(Vec::len).collect();
        let units = tables
            .iter()
            .flat_map(|rows| rows.chunks(if design.matching.whole_films { rows.len() } else { 1 }));
        let errors =
            units.map(|rows| goal.error(Measures::pooled(rows.iter().map(FrameRow::measures))));
        made.match_error = goal.luminance.or(goal.contrast).map(|_| errors.fold(0.0, f64::max));
        (made.adapter, made.written) = (adapter, Written::file(set.manifest()));
        made.written.frames = Some(frames.iter().sum());
        Ok((made, frames))
    }
}

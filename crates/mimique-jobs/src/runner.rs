//! The handle that every job is called on, and what jobs give back.

use std::path::{Path, PathBuf};

use mimique_core::{ErrorKind, Progress, Result, Warnings};
use mimique_formats::references;
use mimique_rig::{Axes, Rate, Units};

use crate::Format;
use crate::target::Guard;

/// How files are read and written. Start from `default()`, which lets the files speak.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// The units of the input. Of a rig and a take, they go to those that state none.
    pub units: Option<Units>,
    /// The axes of the input, shared out as `units` are.
    pub axes: Option<Axes>,
    /// The rig's units, whatever it or `units` says.
    pub rig_units: Option<Units>,
    /// The rig's axes, whatever it or `axes` says.
    pub rig_axes: Option<Axes>,
    /// A take's units, whatever it or `units` says.
    pub take_units: Option<Units>,
    /// A take's axes, whatever it or `axes` says.
    pub take_axes: Option<Axes>,
    /// Whether a take's frames are clouds or scans that share no points. By default they decide.
    pub clouds: Option<bool>,
    /// The value between air and skin in an MRI or CT volume. By default it is found.
    pub threshold: Option<f32>,
    /// The rig's setup file, in place of the one beside it.
    pub setup: Option<PathBuf>,
    /// The animation to read from a glTF or FBX file that has several.
    pub animation: Option<String>,
    /// The meshes to read from an Alembic or USD file: names or paths, with `*` and `?`.
    pub objects: Vec<String>,
    /// The frames to read of a take.
    pub range: Option<crate::FrameRange>,
    /// A file that says which curve drives which control.
    pub name_map: Option<PathBuf>,
    /// Whether a clip's left and right are swapped.
    pub mirror: bool,
    /// Whether a clip's weights run from 0 to 100. By default its values decide.
    pub percent: Option<bool>,
    /// The input's rate, whatever it says itself.
    pub input_rate: Option<Rate>,
    /// The output's rate, and the input's too where it has none.
    pub rate: Option<Rate>,
    /// The output's format, where its name doesn't tell it.
    pub format: Option<Format>,
    /// How FBX and `.anim` results are written.
    pub export: crate::ExportOptions,
    /// For `convert`, a list that names the pose on each frame of the input, to become its controls.
    pub pose_list: Option<PathBuf>,
    /// Whether a missing asset is an error. By default it is downloaded.
    pub offline: bool,
    /// The share of a batch of `fit`, `speak` or `stimuli` to do. By default it is all of it.
    pub shard: Option<crate::Shard>,
    /// Folders that files may refer into. By default each file is held to its own.
    pub allowed_folders: Vec<PathBuf>,
}

/// Runs jobs from files to files.
///
/// Inputs are recognised by their content and outputs by their extension. An output
/// that ends in `/` is a folder. A job that fails leaves no file behind, and an
/// input is replaced only if the output names it.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Runner {
    /// How files are read and written.
    pub settings: Settings,
    /// Follows and cancels long jobs.
    pub progress: Progress,
    /// What jobs have warned of so far. They only add to it.
    pub warnings: Warnings,
}

/// What a job made from one input.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Written {
    /// The files and folders, with the main result first.
    pub files: Vec<PathBuf>,
    /// The number of frames, if the result has frames.
    pub frames: Option<usize>,
    /// Their rate, if it is known.
    pub rate: Option<Rate>,
    /// Whether a fitted take stated no timing and none was given, so that `rate` is the default.
    pub rate_assumed: bool,
    /// The time of the last frame or key, in seconds.
    pub duration: Option<f64>,
    /// The root-mean-square distance in metres of a wrap from its target, or of a fit from its
    /// take if a report measured it.
    pub rms_error: Option<f64>,
}

/// How one item of a batch ended.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Outcome {
    /// The item.
    pub input: PathBuf,
    /// What was made of it, or why nothing was.
    pub result: Result<Written>,
}

/// What a batch tells its listener, along with the warnings so far.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Work on this input is about to start.
    Starting(&'a Path),
    /// It is over.
    Finished(&'a Outcome),
}

impl Runner {
    /// A guard over `inputs`, and over the files that the settings and `rig` bring with them.
    pub(crate) fn guard<'a>(
        &self,
        rig: Option<&'a Path>,
        inputs: impl IntoIterator<Item = &'a Path>,
    ) -> Guard {
        let mut guard = Guard::default();
        guard.protect(inputs.into_iter().chain(rig));
        guard.protect(rig.and_then(|rig| self.setup_of(rig)));
        guard.protect(&self.settings.name_map);
        guard.protect(&self.settings.pose_list);
        guard
    }

    /// Runs `call`, in which files may refer into the allowed folders. [`Self::about`] does too.
    pub(crate) fn allowing<T>(&mut self, call: impl FnOnce(&mut Self) -> T) -> T {
        references::allowing(&self.settings.allowed_folders.clone(), || call(self))
    }

    /// Runs `call`, and attributes to `file` any error or warning that names no other.
    pub(crate) fn about<T>(
        &mut self,
        file: &Path,
        call: impl FnOnce(&Progress, &mut Warnings) -> Result<T>,
    ) -> Result<T> {
        let mut own = Warnings::new();
        let result = references::allowing(&self.settings.allowed_folders, || {
            self.progress.check().and_then(|()| call(&self.progress, &mut own))
        });
        self.warnings.absorb(own, Some(file));
        result.map_err(|error| match error.kind() {
            ErrorKind::Cancelled | ErrorKind::Usage => error,
            _ => error.in_file(file),
        })
    }

    /// Runs `work` on each input's number. Only cancellation stops the batch.
    pub(crate) fn batch(
        &mut self,
        inputs: &[PathBuf],
        mut listener: impl FnMut(Event, &Warnings),
        mut work: impl FnMut(&mut Self, usize) -> Result<Written>,
    ) -> Result<Vec<Outcome>> {
        let mut outcomes = Vec::with_capacity(inputs.len());
        for (index, input) in self.share(inputs.iter().enumerate()) {
            listener(Event::Starting(input), &self.warnings);
            let result = match work(self, index) {
                Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
                // With no other item to go on to, wrong usage is the whole job's.
                Err(error) if error.kind() == ErrorKind::Usage && inputs.len() == 1 => {
                    return Err(error);
                }
                result => result.map_err(|error| error.in_file(input)),
            };
            let outcome = Outcome { input: input.clone(), result };
            listener(Event::Finished(&outcome), &self.warnings);
            outcomes.push(outcome);
        }
        Ok(outcomes)
    }
}

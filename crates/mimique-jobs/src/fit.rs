//! Fits a rig to takes on disk.

mod file;
pub(crate) mod recipe;

use std::path::{Path, PathBuf};

use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_fit::{Diagnosis, Fit, FitOptions, Fitter, GazeSource, Initial};
use mimique_formats::{marker_map, mask};
use mimique_rig::{Rate, Rig, Take, TakeKind, Units};
use mimique_track::{TrackOptions, Tracked};

use self::recipe::Recipe;
use crate::format::has_extension;
use crate::open::{RigFile, check_aliases};
use crate::page::Page;
use crate::save::ANIMATION;
use crate::target::{Choices, Target, file_in, is_folder, stem};
use crate::{Event, Format, Outcome, Runner, Written};

/// What a take of clouds becomes when it is tracked.
const TRACKED: Choices = Choices {
    what: "a moving mesh",
    families: &[Format::CACHES, Format::MESHES],
    in_folder: Format::Obj,
};

/// A fit's options, with the files that complete them. Start from `default()`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct FitSettings {
    /// The solver's options. Each file below replaces its part of them.
    pub options: FitOptions,
    /// The vertex mask: a JSON file, an image or a coloured mesh, or a group or material's name.
    pub mask: Option<String>,
    /// A clip of initial values, to which the name map and mirroring apply.
    pub initial_clip: Option<PathBuf>,
    /// A clip of eye rotations.
    pub gaze_clip: Option<PathBuf>,
    /// Whether a take fails unless its gaze can be read from the footage behind its clouds. By
    /// default that is tried where the gaze's source is left open, and a failure is a warning.
    pub gaze_from_images: bool,
    /// Each marker's place on the rig.
    pub marker_map: Option<PathBuf>,
    /// Where to write the places that were used: a `.json` file, or a folder for several takes.
    pub write_markers: Option<PathBuf>,
    /// How clouds and scans are tracked.
    pub tracking: TrackOptions,
    /// Where to write tracked clouds as one moving mesh in the rig's topology and units: a cache or
    /// a folder of frames. Several takes need a folder, which gets a PC2 for each.
    pub write_mesh: Option<PathBuf>,
    /// Where to write an HTML report on all the takes. It costs a second pass over each.
    pub report: Option<PathBuf>,
    /// A settings file whose closure splines are used, and its mask and markers unless others
    /// are given.
    pub places: Option<PathBuf>,
    /// The takes' rate, whatever they say, unless the runner's settings have an input rate.
    pub take_rate: Option<Rate>,
    /// The takes' units, whatever they say, unless the runner's settings have units for takes.
    pub take_units: Option<Units>,
}

impl FitSettings {
    /// Reads a settings file, such as the studio saves. What lies on the mesh waits for the rig.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let Recipe { options, tracking, take_rate, take_units, .. } =
            Recipe::read(path.as_ref(), None, &mut Warnings::new())?;
        let places = Some(path.as_ref().to_owned());
        Ok(Self { options, tracking, places, take_rate, take_units, ..Self::default() })
    }

    fn inputs(&self) -> impl Iterator<Item = &Path> {
        let files = [&self.initial_clip, &self.gaze_clip, &self.marker_map, &self.places];
        files.into_iter().flatten().map(PathBuf::as_path).chain(self.mask.iter().map(Path::new))
    }

    /// Where the marker map of `take`, one of `count`, goes.
    fn map_path(&self, take: &Path, count: usize) -> Result<Option<PathBuf>> {
        match &self.write_markers {
            Some(folder) if is_folder(folder) => Ok(Some(file_in(folder, &stem(take), "json"))),
            Some(file) if count > 1 || !has_extension(file, "json") => {
                let advice = "give a .json name for one take, or a folder ending in /";
                Err(Error::usage("marker maps can't be written here", advice).in_file(file))
            }
            file => Ok(file.clone()),
        }
    }

    /// Where the moving mesh of each of `takes` goes.
    fn mesh_targets(&self, takes: &[PathBuf]) -> Result<Vec<Option<Target>>> {
        let Some(path) = &self.write_mesh else { return Ok(vec![None; takes.len()]) };
        if takes.len() > 1 && !is_folder(path) {
            let problem = format!("one file can't hold the meshes of {} takes", takes.len());
            return Err(Error::usage(problem, "give --write-mesh a folder").in_file(path));
        }
        let format = (takes.len() > 1).then_some(Format::Pc2);
        Ok(TRACKED.targets(path, format, takes)?.into_iter().map(Some).collect())
    }

    fn check_report(&self) -> Result<()> {
        let Some(report) = &self.report else { return Ok(()) };
        let (problem, advice) = if !cfg!(feature = "render") {
            ("this build has no renderer", "build with the feature `render`, or drop --report")
        } else if !has_extension(report, "html") && !has_extension(report, "htm") {
            ("a report is a web page", "end its name in .html")
        } else {
            return Ok(());
        };
        Err(Error::usage(problem, advice).in_file(report))
    }
}

/// One take, and where its results go.
struct Item<'a> {
    take: &'a Path,
    target: Target,
    map: Option<PathBuf>,
    mesh: Option<Target>,
}

/// One take's fit, with what was asked for besides.
pub(crate) struct Solved<'a> {
    pub fit: Fit,
    pub diagnosis: Option<Diagnosis>,
    tracked: Option<Tracked<'a>>,
}

/// What the takes of a batch share.
struct Shared<'a> {
    file: &'a RigFile,
    rig_states_units: bool,
    recipe: Recipe,
    fitter: Fitter<'a>,
    settings: &'a FitSettings,
    report: Option<(&'a Path, Page)>,
    /// How many of the runner's warnings concern every take.
    common_warnings: std::ops::Range<usize>,
}

impl Runner {
    /// Fits `rig` to each of `takes`. One that fails doesn't stop the rest.
    ///
    /// `output` is a clip, or a glTF file that gets the rig's own file with the
    /// animation added. Several takes need a folder.
    pub fn fit(
        &mut self,
        rig: impl AsRef<Path>,
        takes: &[PathBuf],
        output: impl AsRef<Path>,
        settings: &FitSettings,
        listener: impl FnMut(Event, &Warnings),
    ) -> Result<Vec<Outcome>> {
        let (rig_path, first_warning) = (rig.as_ref(), self.warnings.len());
        let items = self.plan(rig_path, takes, output.as_ref(), settings)?;
        let (mut file, rig_states_units) = self.rig_for_takes(rig_path)?;
        items.iter().try_for_each(|item| item.target.check_suits(&file))?;
        if settings.initial_clip.is_some() || !file.rig.skeleton.joints.is_empty() {
            check_aliases(&file.rig, rig_path)?;
        }
        // The clip will play on the rig with these joints driven, so it is fitted with them too.
        self.about(rig_path, |_, w| mimique_acting::drive_joints(&mut file.rig, w))?;
        let (recipe, file) = (self.completed(settings, &file.rig)?, &file);
        let fitter = self.about(rig_path, |_, w| recipe.fitter(&file.rig, None, w))?;
        let report = settings.report.as_deref().map(|path| (path, Page::default()));
        let common_warnings = first_warning..self.warnings.len();
        let mut shared =
            Shared { file, rig_states_units, recipe, fitter, settings, report, common_warnings };
        let crew = self.fit_crew(output.as_ref())?;
        let outcomes =
            self.batch(takes, listener, |runner, at| runner.fit_one(&items[at], &mut shared));
        if let Some(crew) = crew {
            let page = shared.report.take().filter(|_| outcomes.is_ok()).map(|pair| pair.1);
            crew.end_fit(page.as_ref(), (&rig_path.to_string_lossy(), takes), settings)?;
        }
        let outcomes = outcomes?;
        if let Some((path, page)) = shared.report
            && outcomes.iter().any(|outcome| outcome.result.is_ok())
        {
            page.write(path, &rig_path.to_string_lossy())?;
        }
        Ok(outcomes)
    }

    /// Checks all that can be checked without reading a file.
    fn plan<'a>(
        &self,
        rig: &Path,
        takes: &'a [PathBuf],
        output: &Path,
        settings: &FitSettings,
    ) -> Result<Vec<Item<'a>>> {
        settings.options.validate()?;
        settings.check_report()?;
        if settings.initial_clip.is_none()
            && (self.settings.name_map.is_some() || self.settings.mirror)
        {
            let advice = "give that clip, or --markers if this is a marker map";
            return Err(Error::usage("--map and --mirror are for the clip of --initial", advice));
        }
        let targets = ANIMATION.targets(output, self.settings.format, takes)?;
        let inputs = takes.iter().map(PathBuf::as_path).chain(settings.inputs());
        let mut guard = self.guard(Some(rig), inputs);
        let mut items = Vec::new();
        for ((take, target), mesh) in takes.iter().zip(targets).zip(settings.mesh_targets(takes)?) {
            guard.claim(&target, take)?;
            mesh.iter().try_for_each(|mesh| guard.claim_beside(mesh))?;
            items.push(Item { take, target, map: settings.map_path(take, takes.len())?, mesh });
        }
        let extras = items.iter().filter_map(|item| item.map.as_ref()).chain(&settings.report);
        extras.into_iter().try_for_each(|path| guard.claim_extra(path))?;
        Ok(items)
    }

    /// The options, with what their files hold.
    fn completed(&mut self, settings: &FitSettings, rig: &Rig) -> Result<Recipe> {
        let placed = match &settings.places {
            Some(path) => crate::session::fitting::read_recipe(self, path, rig)?,
            None => Recipe::default(),
        };
        let mut options = settings.options.clone();
        options.mask = options.mask.or(placed.options.mask);
        options.markers.map = options.markers.map.or(placed.options.markers.map);
        if let Some(spec) = &settings.mask {
            options.mask = Some(mask::read(spec, &rig.mesh, &mut self.warnings)?);
        }
        if let Some(path) = &settings.marker_map {
            options.markers.map = Some(marker_map::read(path, &rig.mesh)?);
        }
        // The input's rate is the takes'. These clips keep their own timing.
        let input_rate = self.settings.input_rate.take();
        let initial = settings.initial_clip.as_ref().map(|path| self.clip_on(rig, path));
        let gaze = settings.gaze_clip.as_ref().map(|path| self.open_clip(path));
        self.settings.input_rate = input_rate;
        if let Some(clip) = initial {
            options.initial = Initial::Clip(Box::new(clip?));
        }
        if let Some(clip) = gaze {
            options.gaze.source = GazeSource::Given(Box::new(clip?));
        }
        let FitSettings { take_rate, take_units, .. } = *settings;
        let (splines, tracking) = (placed.splines, settings.tracking.clone());
        Ok(Recipe { options, splines, tracking, take_rate, take_units })
    }

    /// Opens a take for `rig`, which may state its own units.
    pub(crate) fn take_for_fit(
        &mut self,
        path: &Path,
        (rig, states_units): (&Rig, bool),
        recipe: &Recipe,
    ) -> Result<Box<dyn Take>> {
        let units = self.settings.take_units.or(recipe.take_units);
        let opened = self.take_file_with(path, Some(rig), states_units, |options| {
            // Markers in PLY files would pass for clouds.
            options.clouds = options.clouds.or(recipe.options.markers.map.as_ref().map(|_| false));
            options.override_rate = options.override_rate.or(recipe.take_rate);
            options.space.units = units.or(options.space.units);
        });
        Ok(opened?.take)
    }

    /// Fits one take, which messages call `path`, and diagnoses it if it `is_reported`.
    pub(crate) fn solve<'a>(
        &mut self,
        (path, take): (&Path, &dyn Take),
        fitter: &Fitter<'a>,
        settings: &FitSettings,
        is_reported: bool,
    ) -> Result<Solved<'a>> {
        let film = self.film_for_fit((path, take.info()), fitter, settings)?;
        if take.info().kind != TakeKind::Cloud {
            return self.about(path, |progress, warnings| {
                let fit = fitter.fit(take, progress, warnings)?;
                let diagnosis = is_reported.then(|| fitter.diagnose(take, &fit, progress));
                Ok(Solved { diagnosis: diagnosis.transpose()?, fit, tracked: None })
            });
        }
        let tracking = &settings.tracking;
        let tracked = self.about(path, |p, w| Tracked::new(fitter, take, tracking, p, w))?;
        let (seen, options) = self.fit_with_film(film, (fitter, &tracked), settings)?.unzip();
        let options = options.unwrap_or_else(|| fitter.options().clone());
        self.about(path, |progress, warnings| {
            let fit = seen.map_or_else(|| tracked.fit(&options, progress, warnings), Ok)?;
            let diagnosis = is_reported.then(|| tracked.diagnose(&options, &fit, progress));
            Ok(Solved { diagnosis: diagnosis.transpose()?, fit, tracked: Some(tracked) })
        })
    }

    fn fit_one(&mut self, item: &Item, shared: &mut Shared) -> Result<Written> {
        let (rig, first_warning) = (&shared.file.rig, self.warnings.len());
        let take = self.take_for_fit(item.take, (rig, shared.rig_states_units), &shared.recipe)?;
        let is_reported = shared.report.is_some();
        let Solved { fit, diagnosis, tracked } =
            self.solve((item.take, &*take), &shared.fitter, shared.settings, is_reported)?;
        let mut written = self.write_clip(&item.target, &fit.clip, Some(shared.file))?;
        written.rate_assumed = take.info().rate.is_none() && take.info().times.is_empty();
        match &item.map {
            Some(path) if fit.markers.is_empty() => {
                let message = format!("it has no markers, so {} was not written", path.display());
                self.warnings.push_for(item.take, WarningKind::Missing, message);
            }
            Some(path) => {
                marker_map::write(path, &rig.mesh, &fit.markers)?;
                written.files.push(path.clone());
            }
            None => {}
        }
        match (&item.mesh, &tracked) {
            (Some(target), Some(tracked)) => {
                let mesh = (&tracked.mesh() as &dyn Take, item.take);
                let files = self.write_retimed(target, mesh, rig.space, Some(&rig.mesh))?.files;
                written.files.extend(files);
            }
            (Some(Target { path, .. }), None) => {
                let message = format!("it has no clouds, so {} was not written", path.display());
                self.warnings.push_for(item.take, WarningKind::Missing, message);
            }
            (None, _) => {}
        }
        if let Some(((path, page), diagnosis)) = shared.report.as_mut().zip(diagnosis) {
            let common = &self.warnings[shared.common_warnings.clone()];
            let warnings = [common, &self.warnings[first_warning..]].concat();
            let name = item.take.to_string_lossy();
            let clouds = tracked.as_ref().map(Tracked::distances);
            written.rms_error = Some(page.add(&name, rig, &fit, (&diagnosis, clouds), &warnings));
            written.files.push(path.to_path_buf());
        }
        Ok(written)
    }
}

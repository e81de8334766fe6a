//! Opens rigs, clips and takes, whatever their format.

use std::path::{Path, PathBuf};

use mimique_core::{Error, Progress, Result, WarningKind, Warnings};
use mimique_formats::clips::{self, ClipOptions};
use mimique_formats::space::SpaceHint;
use mimique_formats::stereo::Capture;
use mimique_formats::takes::{self, OpenTake, TakeOptions};
use mimique_formats::{folder, nifti, setup};
use mimique_rig::{BindOptions, Binding, Clip, FileSpace, Rate, Rig, Take, Units};

use crate::Runner;
use crate::caches;
use crate::content::{Content, FBX_TAKE, builtin_name};
use crate::scene::Scene;

/// A rig, with all else that its file holds, so that writing it back loses nothing.
#[derive(Debug)]
pub(crate) struct RigFile {
    pub rig: Rig,
    pub document: Option<Scene>,
}

impl RigFile {
    /// Gives the rig controls for any joints that `clip` keys directly.
    pub fn follow_joints(&mut self, clip: &Clip) -> Result<()> {
        if let Some(rig) = mimique_formats::joint_curves::rig_for(&self.rig, clip)? {
            self.rig = rig;
        }
        Ok(())
    }
}

/// `clip` with the same frames passing at `rate`.
pub(crate) fn play_at(mut clip: Clip, rate: Rate) -> Clip {
    let stretch = clip.rate.replace(rate).unwrap_or(rate).fps() / rate.fps();
    for key in clip.curves.iter_mut().flat_map(|curve| &mut curve.keys) {
        key.time *= stretch;
        key.slope_in /= stretch;
        key.slope_out /= stretch;
    }
    clip.head.iter_mut().for_each(|key| key.time *= stretch);
    let speech = clip.words.iter_mut().chain(&mut clip.phones).map(|interval| &mut interval.span);
    for span in speech.chain(&mut clip.gaps) {
        (span.start, span.end) = (span.start * stretch, span.end * stretch);
    }
    clip
}

/// The skin in a NIfTI volume, as a rig with no shapes whose files are in millimetres.
fn skin_of_volume(
    path: &Path,
    hint: SpaceHint,
    threshold: Option<f32>,
    progress: &Progress,
    warnings: &mut Warnings,
) -> Result<Rig> {
    let volume = nifti::read(path, hint.units, warnings)?;
    let mut rig = Rig::new(mimique_scan::extract_skin(&volume, threshold, progress)?, Vec::new())?;
    rig.space = FileSpace::new(Units::Millimeters, hint.axes.unwrap_or_default());
    Ok(rig)
}

/// Blames the rig at `path` for a bad alias of its own, which would fail every clip.
pub(crate) fn check_aliases(rig: &Rig, path: &Path) -> Result<()> {
    let binding = Binding::new(rig, &Clip::default(), &BindOptions::default());
    binding.map(drop).map_err(|error| {
        let advice = "map that name anew under [names] in a setup file";
        Error::input(error.problem(), advice).at(error.place().unwrap_or("its names")).in_file(path)
    })
}

impl Runner {
    /// Reads a glTF, GLB, VRM or FBX file, a folder of OBJ or PLY shapes, one such mesh or STL,
    /// the skin in a NIfTI volume, `builtin:human` or `builtin:macaque`, and applies its setup file.
    pub fn open_rig(&mut self, path: impl AsRef<Path>) -> Result<Rig> {
        Ok(self.rig_file(path.as_ref())?.rig)
    }

    /// Reads a clip, the animation in a glTF file, or a display such as `builtin:yawn`.
    pub fn open_clip(&mut self, path: impl AsRef<Path>) -> Result<Clip> {
        let path = path.as_ref();
        if let Some(name) = builtin_name(path) {
            let clip = crate::builtin::display(name).map_err(|error| error.in_file(path))?;
            return Ok(match self.settings.input_rate {
                Some(rate) => play_at(clip, rate),
                None => clip,
            });
        }
        match self.allowing(|_| Content::of(path))? {
            Content::Scene(kind) => {
                let scene = self.allowing(|_| Scene::open(kind, path))?;
                self.animation(&scene, path)
            }
            Content::Clip(_) => {
                let mut options = ClipOptions::default();
                options.fallback_rate = self.settings.rate;
                options.override_rate = self.settings.input_rate;
                options.percent = self.settings.percent;
                self.about(path, |_, warnings| clips::read(path, &options, warnings))
            }
            other => Err(other.is_not("a clip", path)),
        }
    }

    /// Opens a take, whose frames are read on demand. A cache takes its units from `rig`.
    pub fn open_take(
        &mut self,
        path: impl AsRef<Path>,
        rig: Option<&Rig>,
    ) -> Result<Box<dyn Take>> {
        Ok(self.take_file(path.as_ref(), rig, true)?.take)
    }

    /// A runner with these settings and no warnings, to read a file beside this one.
    pub(crate) fn aside(&self) -> Self {
        Self { warnings: Warnings::new(), ..self.clone() }
    }

    /// What the folder of `clouds` was made from, if it says.
    pub(crate) fn capture_of(&self, clouds: &Path) -> Result<Option<Capture>> {
        mimique_formats::references::allowing(&self.settings.allowed_folders, || {
            Capture::of(clouds)
        })
    }

    pub(crate) fn setup_of(&self, rig: &Path) -> Option<PathBuf> {
        let beside = || builtin_name(rig).is_none().then(|| setup::find(rig)).flatten();
        self.settings.setup.clone().or_else(beside)
    }

    /// Reads a rig that is the job's only geometry.
    pub(crate) fn rig_file(&mut self, path: &Path) -> Result<RigFile> {
        let content = self.allowing(|_| Content::of(path))?;
        self.read_rig(path, content, true)
    }

    /// Reads a rig that a clip is to play on.
    pub(crate) fn rig_for_clips(&mut self, path: &Path) -> Result<RigFile> {
        let mut file = self.rig_file(path)?;
        check_aliases(&file.rig, path)?;
        self.about(path, |_, warnings| mimique_acting::drive_joints(&mut file.rig, warnings))?;
        Ok(file)
    }

    /// Reads a rig for use with takes, and tells whether it states its own units.
    pub(crate) fn rig_for_takes(&mut self, path: &Path) -> Result<(RigFile, bool)> {
        let content = self.allowing(|_| Content::of(path))?;
        Ok((self.read_rig(path, content, !content.states_units())?, content.states_units()))
    }

    fn read_rig(&mut self, path: &Path, content: Content, gets_hint: bool) -> Result<RigFile> {
        let settings = &self.settings;
        let hint = SpaceHint::new(
            settings.rig_units.or(settings.units.filter(|_| gets_hint)),
            settings.rig_axes.or(settings.axes.filter(|_| gets_hint)),
        );
        let setup_file = self.setup_of(path);
        let builtin = matches!(content, Content::Builtin).then(|| self.builtin(path, hint));
        let mut settings = self.settings.clone();
        // Beside a take, the objects that are named are the take's.
        if !gets_hint && content == caches::USD_RIG {
            settings.objects.clear();
        }
        let is_read_whole = matches!(content, Content::Scene(_)) && content != caches::USD_RIG;
        if gets_hint && is_read_whole && !settings.objects.is_empty() {
            let message = "--object doesn't apply to it, since a glTF or FBX rig is read whole";
            self.warnings.push_for(path, WarningKind::Dropped, message);
        }
        let threshold = settings.threshold;
        self.about(path, |progress, warnings| {
            let (mut rig, document) = match (builtin, content) {
                (Some(rig), _) => (rig?, None),
                (_, Content::Meshes) if nifti::is_volume(path) => {
                    (skin_of_volume(path, hint, threshold, progress, warnings)?, None)
                }
                (_, Content::Meshes) => (folder::read_rig(path, &hint, warnings)?, None),
                (_, Content::Scene(kind)) => {
                    let mut scene = Scene::open(kind, path)?;
                    (scene.read_rig(&hint, &settings, warnings)?, Some(scene))
                }
                (_, caches::ALEMBIC | caches::USD_TAKE) => {
                    (caches::first_frame((path, content), hint, &settings, warnings)?, None)
                }
                (_, FBX_TAKE) => {
                    let mut scene = Scene::open(crate::scene::SceneKind::Fbx, path)?;
                    (scene.read_rig(&hint, &settings, warnings)?, None)
                }
                (_, other) => return Err(other.is_not("a rig", path)),
            };
            if let Some(file) = setup_file {
                setup::apply(&file, &mut rig, warnings)?;
            }
            Ok(RigFile { rig, document })
        })
    }

    /// Reads the chosen animation of `document`, the content of `path`.
    pub(crate) fn animation(&mut self, document: &Scene, path: &Path) -> Result<Clip> {
        let settings = self.settings.clone();
        let clip = self.about(path, |_, warnings| document.read_clip(&settings, warnings))?;
        match self.settings.input_rate {
            Some(rate) => Ok(play_at(clip, rate)),
            None => Ok(clip),
        }
    }

    /// Opens a take. `units` and `axes` are for it alone if `is_only_hinted`.
    pub(crate) fn take_file(
        &mut self,
        path: &Path,
        rig: Option<&Rig>,
        is_only_hinted: bool,
    ) -> Result<OpenTake> {
        self.take_file_with(path, rig, is_only_hinted, |_| ())
    }

    /// As [`Runner::take_file`], after `adjust` has had its say on what the settings ask for.
    pub(crate) fn take_file_with(
        &mut self,
        path: &Path,
        rig: Option<&Rig>,
        is_only_hinted: bool,
        adjust: impl FnOnce(&mut TakeOptions),
    ) -> Result<OpenTake> {
        let content = self.allowing(|_| Content::of(path))?;
        // One mesh is a take of one frame, and so is a folder whose frames start with a neutral.
        if !matches!(content, Content::Take(_) | Content::Meshes) && !caches::is_own(content) {
            return Err(content.is_not("a take", path));
        }
        let settings = &self.settings;
        let units = settings.units.filter(|_| is_only_hinted || !content.states_units());
        // A stereo camera's clouds state their space, so `--units` and `--up` are the rig's.
        let is_stereo = rig.is_some() && matches!(self.capture_of(path), Ok(Some(_)));
        let (units, axes) = if is_stereo { (None, None) } else { (units, settings.axes) };
        let mut options = TakeOptions::default();
        options.space = SpaceHint::new(settings.take_units.or(units), settings.take_axes.or(axes));
        options.fallback_rate = settings.rate;
        options.override_rate = settings.input_rate;
        options.clouds = settings.clouds;
        adjust(&mut options);
        let settings = self.settings.clone();
        self.about(path, |_, warnings| {
            let opened = match caches::is_own(content) {
                true => caches::open_take((path, content), (&settings, &options), rig, warnings),
                false if content == FBX_TAKE => {
                    let mut choice = caches::selection(&settings).choice;
                    choice.vertices = rig.map(|rig| rig.mesh.points.len());
                    let moving = mimique_fbx::moving_mesh(path, &choice, warnings)?;
                    moving.into_take(path, &options, rig, warnings)
                }
                false => takes::open(path, &options, rig, warnings),
            };
            caches::in_range(opened?, &settings, warnings)
        })
    }

    /// Matches `clip`, which came from `path`, to `rig`, and lists the names left over.
    pub(crate) fn bind(&mut self, rig: &Rig, clip: &Clip, path: &Path) -> Result<Binding> {
        let mut options = BindOptions::default();
        options.mirror = self.settings.mirror;
        let map = self.settings.name_map.clone();
        options.aliases = map.as_deref().map(clips::read_name_map).transpose()?.unwrap_or_default();
        let binding =
            self.about(map.as_deref().unwrap_or(path), |_, _| Binding::new(rig, clip, &options))?;
        self.about(path, |_, warnings| {
            binding.report(warnings);
            let drives_any = (0..rig.graph.controls().len()).any(|control| binding.drives(control));
            if !drives_any && clip.head.is_empty() && !binding.unmatched().is_empty() {
                let advice = "say which curve drives which with --map; `mimique info` lists both";
                return Err(Error::input("none of its curves drives a control of the rig", advice));
            }
            Ok(binding)
        })
    }

    /// Reads a clip into `rig`'s own controls.
    pub(crate) fn clip_on(&mut self, rig: &Rig, path: &Path) -> Result<Clip> {
        let clip = self.open_clip(path)?;
        Ok(self.bind(rig, &clip, path)?.convert(&clip))
    }
}

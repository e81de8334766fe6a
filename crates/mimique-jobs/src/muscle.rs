//! Builds muscle rigs on disk, measures strains, and changes what a model has learnt.

use std::path::{Path, PathBuf};

use mimique_core::{Error, Result, WarningKind};
use mimique_formats::output::write_file;
use mimique_formats::{folder, mask, text};
use mimique_muscle::{
    Atlas, BuildOptions, BuildReport, Library, build, build_character, learn, measure,
};
use mimique_retarget::Head;
use mimique_rig::{Rate, Rig, Take};

use crate::format::has_extension;
use crate::open::RigFile;
use crate::save::CLIP;
use crate::target::{Choices, Guard, stem};
use crate::{Format, Runner, Written};

const MODEL: Choices = Choices {
    what: "a muscle rig",
    families: &[&[Format::Glb, Format::Gltf]],
    in_folder: Format::Glb,
};

/// The most frames of one clip that are added to a model, or removed from it.
const MOST_FRAMES: usize = 300;

/// A build's options, with the files that complete them. Start from `default()`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct MuscleSettings {
    /// The options. Each file below replaces its part of them.
    pub options: BuildOptions,
    /// An actor's muscle rig, of which the head becomes a character.
    pub actor: Option<PathBuf>,
    /// An atlas of curves.
    pub atlas: Option<PathBuf>,
    /// The head's own skull, in the head's space.
    pub skull: Option<PathBuf>,
    /// Its own mandible.
    pub mandible: Option<PathBuf>,
    /// The head's landmarks, which override those that are found.
    pub landmarks: Option<PathBuf>,
    /// How far each vertex goes with the jaw: a mask file, or the name of a group or material.
    pub jaw_mask: Option<String>,
    /// How far each vertex travels round its eyeball.
    pub eye_mask: Option<String>,
    /// Where to write the skull, the mandible and the curves, as an OBJ.
    pub write_anatomy: Option<PathBuf>,
}

impl MuscleSettings {
    fn protect(&self, guard: &mut Guard) {
        let files = [&self.actor, &self.atlas, &self.skull, &self.mandible, &self.landmarks];
        guard.protect(files.into_iter().flatten());
        guard.protect(self.jaw_mask.iter().chain(&self.eye_mask));
    }
}

impl Runner {
    /// Builds a muscle rig from the shapes of `rig` and from `takes` of its mesh, or as a
    /// character of the settings' actor.
    pub fn muscle_build(
        &mut self,
        rig: impl AsRef<Path>,
        takes: &[PathBuf],
        output: impl AsRef<Path>,
        settings: &MuscleSettings,
    ) -> Result<(Written, BuildReport)> {
        let path = rig.as_ref();
        settings.options.validate()?;
        if settings.actor.is_some() && (!takes.is_empty() || settings.atlas.is_some()) {
            let problem = "a character learns from its actor, and has its actor's atlas";
            return Err(Error::usage(problem, "drop the takes and --atlas, or drop --actor"));
        }
        let target = MODEL.target(output.as_ref(), self.settings.format, &stem(path))?;
        let mut guard = self.guard(Some(path), takes.iter().map(PathBuf::as_path));
        settings.protect(&mut guard);
        guard.claim(&target, path)?;
        if let Some(anatomy) = &settings.write_anatomy {
            if !has_extension(anatomy, "obj") {
                return Err(
                    Error::usage("the anatomy is an OBJ", "end its name in .obj").in_file(anatomy)
                );
            }
            guard.claim_extra(anatomy)?;
        }

        let (mut file, states_units) = self.rig_for_takes(path)?;
        crate::open::check_aliases(&file.rig, path)?;
        if file.rig.muscles.is_none() {
            self.about(path, |_, warnings| mimique_acting::drive_joints(&mut file.rig, warnings))?;
        }
        let options = self.muscle_options(settings, &file.rig)?;
        let open = |take: &PathBuf| Ok(self.take_file(take, Some(&file.rig), states_units)?.take);
        let takes: Vec<_> = takes.iter().map(open).collect::<Result<_>>()?;
        let takes: Vec<&dyn Take> = takes.iter().map(|take| &**take).collect();
        let landmarks = settings.landmarks.as_deref();
        let built = match &settings.actor {
            Some(actor) => {
                let model = self.apart(|runner| runner.open_rig(actor))?;
                let (head, actor) =
                    self.head_pair((path, &file.rig), (actor, &model), landmarks)?;
                self.about(path, |progress, w| {
                    build_character(&head, &actor, &options, progress, w)
                })?
            }
            None => {
                let head = self.lone_head(path, &file.rig, landmarks)?;
                self.about(path, |progress, w| build(&head, &takes, &options, progress, w))?
            }
        };

        let has_more =
            |own: &crate::scene::Scene| own.is_vrm() || !own.animation_names().is_empty();
        if file.document.as_ref().is_some_and(has_more) {
            let message = "a muscle rig is a new file, without this one's animations and VRM data";
            self.warnings.push_for(path, WarningKind::Dropped, message);
        }
        let space = built.rig.space;
        let mut written = self.write_rig(&target, &RigFile { rig: built.rig, document: None })?;
        written.rms_error = Some(built.report.rms_error);
        if let Some(anatomy) = &settings.write_anatomy {
            folder::write_mesh(anatomy, &built.anatomy, space)?;
            written.files.push(anatomy.clone());
        }
        Ok((written, built.report))
    }

    /// Writes the strains that the flesh of `rig` has in each frame of `take`, as a clip.
    pub fn muscle_measure(
        &mut self,
        rig: impl AsRef<Path>,
        take: impl AsRef<Path>,
        output: impl AsRef<Path>,
        settings: &MuscleSettings,
    ) -> Result<Written> {
        let (path, take) = (rig.as_ref(), take.as_ref());
        settings.options.validate()?;
        let target = CLIP.target(output.as_ref(), self.settings.format, &stem(take))?;
        let mut guard = self.guard(Some(path), [take]);
        settings.protect(&mut guard);
        guard.claim(&target, take)?;
        let (file, states_units) = self.rig_for_takes(path)?;
        let options = self.muscle_options(settings, &file.rig)?;
        let take = self.take_file(take, Some(&file.rig), states_units)?.take;
        let head = self.lone_head(path, &file.rig, settings.landmarks.as_deref())?;
        let clip = self.about(path, |progress, w| measure(&head, &*take, &options, progress, w))?;
        self.write_clip(&target, &clip, None)
    }

    /// Writes `model` with the frames of the clips `added` learnt, and those of `removed` forgotten.
    pub fn muscle_learn(
        &mut self,
        model: impl AsRef<Path>,
        added: &[PathBuf],
        removed: &[PathBuf],
        output: impl AsRef<Path>,
    ) -> Result<Written> {
        let path = model.as_ref();
        if added.is_empty() && removed.is_empty() {
            return Err(Error::usage(
                "there is nothing to learn",
                "give a clip with --add or --remove",
            ));
        }
        let target = MODEL.target(output.as_ref(), self.settings.format, &stem(path))?;
        self.guard(Some(path), added.iter().chain(removed).map(PathBuf::as_path))
            .claim(&target, path)?;
        let mut file = self.rig_file(path)?;
        self.about(path, |_, _| file.rig.strain_layer())?;
        let (added, removed) =
            (self.poses_of(&file.rig, added)?, self.poses_of(&file.rig, removed)?);
        file.rig = self.about(path, |progress, _| learn(&file.rig, &added, &removed, progress))?;
        self.write_rig(&target, &file)
    }

    /// Writes the built-in atlas as TOML, to be edited.
    pub fn muscle_atlas(&mut self, output: impl AsRef<Path>) -> Result<Written> {
        let path = output.as_ref();
        if !has_extension(path, "toml") {
            return Err(
                Error::usage("an atlas is a TOML file", "end its name in .toml").in_file(path)
            );
        }
        write_file(path, |file| file.put(Atlas::default().text()))?;
        Ok(Written::file(path))
    }

    /// Reads a library of poses.
    pub fn open_library(&mut self, path: impl AsRef<Path>) -> Result<Library> {
        let path = path.as_ref();
        self.about(path, |_, _| Library::from_json(&text::read_text(path)?))
    }

    /// Writes a library of poses as JSON.
    pub fn save_library(&mut self, library: &Library, output: impl AsRef<Path>) -> Result<Written> {
        write_file(output.as_ref(), |file| file.put(library.to_json()))?;
        Ok(Written::file(output.as_ref()))
    }

    fn lone_head<'a>(
        &mut self,
        path: &Path,
        rig: &'a Rig,
        given: Option<&Path>,
    ) -> Result<Head<'a>> {
        let [landmarks, _] = self.read_landmarks(given, rig, None)?;
        Ok(Head::in_file(rig, landmarks, path))
    }

    /// The options, with what their files hold.
    fn muscle_options(&mut self, settings: &MuscleSettings, rig: &Rig) -> Result<BuildOptions> {
        let mut options = settings.options.clone();
        if let Some(path) = &settings.atlas {
            options.atlas = Some(self.about(path, |_, _| Atlas::parse(&text::read_text(path)?))?);
        }
        for (path, bone) in
            [(&settings.skull, &mut options.skull), (&settings.mandible, &mut options.mandible)]
        {
            if let Some(path) = path {
                let mesh = self.open_pose(path, rig)?.mesh;
                let head = rig.head_bounds().into_iter();
                let is_inside = |point: &glam::Vec3| {
                    head.clone().any(|head| point.clamp(head.min, head.max) == *point)
                };
                if 4 * mesh.points.iter().filter(|point| is_inside(point)).count()
                    <= mesh.points.len()
                {
                    let advice = "export it in the head's own place and units";
                    return Err(
                        Error::input("this bone doesn't lie inside the head", advice).in_file(path)
                    );
                }
                *bone = Some(mesh);
            }
        }
        for (spec, mask) in [
            (&settings.jaw_mask, &mut options.jaw_mask),
            (&settings.eye_mask, &mut options.eye_mask),
        ] {
            if let Some(spec) = spec {
                *mask = Some(mask::read(spec, &rig.mesh, &mut self.warnings)?);
            }
        }
        Ok(options)
    }

    /// The rig's controls in frames from all over each of `clips`.
    fn poses_of(&mut self, rig: &Rig, clips: &[PathBuf]) -> Result<Vec<Vec<f64>>> {
        let mut poses = Vec::new();
        for path in clips {
            let clip = self.clip_on(rig, path)?;
            let rate = clip.rate.unwrap_or(Rate::DEFAULT);
            let count = self.about(path, |_, _| rate.checked_frame_count(clip.duration()))?;
            let pose =
                |frame| clip.curves.iter().map(|curve| curve.value_at(rate.time(frame))).collect();
            poses.extend((0..count).step_by(count.div_ceil(MOST_FRAMES)).map(pose));
        }
        Ok(poses)
    }
}

//! Gives one mesh the shape of another, whatever their topologies.

use std::path::{Path, PathBuf};

use glam::Vec3;
use mimique_core::{Error, Result};
use mimique_formats::{folder, mask, nifti};
use mimique_landmarks::Survey;
use mimique_mesh::Mesh;
use mimique_rig::Rig;
use mimique_sculpt::transfer::{TransferOptions, transfer_rig};
use mimique_wrap::{Distance, WrapOptions, wrap, wrap_scan};

use crate::open::RigFile;
use crate::target::{Choices, Target, stem};
use crate::{Format, Runner, Written};

const WRAPPED: Choices = Choices {
    what: "a wrapped mesh",
    families: &[Format::SCENES, Format::MESHES],
    in_folder: Format::Obj,
};

/// What a wrap goes by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Matching {
    /// The target's eyes, lips and nose, which the mesh then shares, in the target's place.
    Features,
    /// The target's outer form alone, for a noisy scan that lies any way up. The mesh keeps its
    /// own place and its open eyes.
    Surface,
}

/// How [`Runner::wrap`] works.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WrapSettings {
    /// Landmarks that override those that are found.
    pub landmarks: Option<PathBuf>,
    /// Where to write the target's landmarks, for the user to correct.
    pub write_landmarks: Option<PathBuf>,
    /// How firmly the mesh keeps its own detail, from 0.1 to 50. At 0.5 it takes on the target's
    /// creases and its noise too; at 10 it takes only the broad forms.
    pub stiffness: f64,
    /// The part of the mesh that is carried by its surroundings and not drawn onto the target:
    /// a mask file, or the name of a group or material.
    pub free: Option<String>,
    /// What it goes by. By default that is the surface of an STL or a volume, and else features.
    pub matching: Option<Matching>,
}

impl Default for WrapSettings {
    fn default() -> Self {
        let stiffness = WrapOptions::default().stiffness;
        Self { landmarks: None, write_landmarks: None, stiffness, free: None, matching: None }
    }
}

/// A mesh's new points, with the surveys of it and of the target.
struct Wrapped {
    points: Vec<Vec3>,
    surveys: [Survey; 2],
    distance: Distance,
}

/// The rig's bare surface, whose polygons share their vertices across seams.
pub(crate) fn welded(rig: &Rig) -> Mesh {
    let weld = rig.weld_map();
    let polygon = |own: &[u32]| own.iter().map(|&vertex| weld[vertex as usize]).collect::<Vec<_>>();
    Mesh::new(rig.mesh.points.clone(), rig.mesh.polygons.iter().map(polygon).collect())
}

impl Runner {
    /// Writes `mesh` in the shape, place and units of `target`, with any shapes that it has.
    ///
    /// The settings' units and axes are the target's, and also the mesh's if it states none.
    pub fn wrap(
        &mut self,
        mesh: impl AsRef<Path>,
        target: impl AsRef<Path>,
        output: impl AsRef<Path>,
        settings: &WrapSettings,
    ) -> Result<Written> {
        let (mesh, target) = (mesh.as_ref(), target.as_ref());
        let mut options = WrapOptions::default();
        options.stiffness = settings.stiffness;
        options.validate()?;
        let is_volume = nifti::is_volume(target);
        if self.settings.threshold.is_some() && !is_volume && !nifti::is_volume(mesh) {
            return Err(Error::usage("--threshold applies only to a NIfTI volume", "drop it"));
        }
        let is_scan = settings
            .matching
            .map_or(is_volume || folder::is_stl(target), |m| m == Matching::Surface);
        let output = self.claim_wrap(mesh, target, output.as_ref(), settings)?;
        let (file, _) = self.rig_for_takes(mesh)?;
        output.check_suits(&file)?;
        let RigFile { rig: source, document } = file;
        if let Some(spec) = &settings.free {
            options.free = Some(mask::read(spec, &source.mesh, &mut self.warnings)?);
        }
        let goal = self.open_wrap_target(target)?;

        let given = settings.landmarks.as_deref();
        let heads = [(mesh, &source), (target, &goal)];
        let Wrapped { points, surveys: [of_source, of_goal], distance } = match is_scan {
            true => self.by_surface(heads, given, &options)?,
            false => self.by_features(heads, given, &options)?,
        };
        let is_bare = source.graph.nodes().is_empty()
            && source.skeleton.joints.is_empty()
            && source.grooms.is_empty();
        let mut rig = self.about(mesh, |progress, warnings| {
            if !is_bare && !output.is_one_mesh() {
                let options = TransferOptions::default();
                return transfer_rig(&source, &points, &options, progress, warnings);
            }
            let mut rig = Rig::default();
            rig.mesh = source.mesh.clone();
            rig.mesh.points.clone_from(&points);
            Ok(rig)
        })?;
        // A scene that is written back keeps its own coordinates.
        let kind = crate::scene::SceneKind::of_format(output.format);
        let keeps_space = document.as_ref().is_some_and(|scene| Some(scene.kind()) == kind);
        rig.space = if keeps_space || is_scan { source.space } else { goal.space };

        let mut written = self.write_rig(&output, &RigFile { rig, document })?;
        written.rms_error = Some(distance.rms.into());
        if let Some(path) = &settings.write_landmarks {
            self.write_landmarks(path, (&source, &of_source), (&goal, &of_goal))?;
            written.files.push(path.clone());
        }
        Ok(written)
    }

    fn by_features(
        &mut self,
        [source, target]: [(&Path, &Rig); 2],
        given: Option<&Path>,
        options: &WrapOptions,
    ) -> Result<Wrapped> {
        let surveys = self.survey_both(source, target, given)?;
        let wrap = self.about(target.0, |progress, warnings| {
            wrap(source.1, &surveys[0], target.1, &surveys[1], options, progress, warnings)
        })?;
        Ok(Wrapped { points: wrap.points, surveys, distance: wrap.distance })
    }

    fn by_surface(
        &mut self,
        [source, target]: [(&Path, &Rig); 2],
        given: Option<&Path>,
        options: &WrapOptions,
    ) -> Result<Wrapped> {
        let [on_scan, on_source] = self.read_landmarks(given, target.1, Some(source.1))?;
        let survey = self.survey(source.0, source.1, given, &on_source)?;
        let mut scan = welded(target.1);
        if !nifti::is_volume(target.0) {
            scan = mimique_scan::denoise(&scan);
        }
        let wrap = self.about(target.0, |progress, warnings| {
            wrap_scan((source.1, &survey), (&scan, &on_scan), options, progress, warnings)
        })?;
        Ok(Wrapped { points: wrap.points, surveys: [survey, wrap.survey], distance: wrap.distance })
    }

    /// Checks, before the work, that the results can be written.
    fn claim_wrap(
        &self,
        mesh: &Path,
        target: &Path,
        output: &Path,
        settings: &WrapSettings,
    ) -> Result<Target> {
        let output = WRAPPED.target(output, self.settings.format, &stem(mesh))?;
        let mut guard = self.guard(Some(mesh), [target]);
        guard.protect(&settings.landmarks);
        guard.protect(&settings.free);
        guard.claim(&output, mesh)?;
        if let Some(path) = &settings.write_landmarks {
            self.claim_landmarks(&mut guard, path)?;
        }
        Ok(output)
    }

    /// Reads the target without the settings that are for the wrapped mesh alone.
    pub(crate) fn open_wrap_target(&mut self, path: &Path) -> Result<Rig> {
        let settings = self.settings.clone();
        let own = &mut self.settings;
        (own.setup, own.rig_units, own.rig_axes) = (None, None, None);
        let target = self.open_rig(path);
        self.settings = settings;
        target
    }
}

//! Fits a rig in memory to any take: the whole of it, or one frame at a time.

mod preview;
mod roles;
mod spread;

use std::path::Path;

use mimique_core::Result;
pub use mimique_fit::{
    Diagnosis, Fit, FitOptions, Fitter, GazeSource, HeadMotion, Initial, Role, WorstFrame,
};
pub use mimique_formats::marker_map::read as read_markers;
pub use mimique_formats::mask::read as read_mask;
use mimique_rig::{Anatomy, Rig, Take};

pub use self::preview::{FrameFit, Preview};
pub use self::roles::{pull, roles, set_pull, set_role};
use crate::content::Content;
pub use crate::fit::recipe::{Recipe, Splines};
use crate::{FitSettings, Runner};

/// The fit of a whole take.
#[derive(Clone, Debug)]
pub struct Fitted {
    /// The clip, and how each control got its values.
    pub fit: Fit,
    /// The error of each frame and each point, and the worst frames, if they were asked for.
    pub diagnosis: Option<Diagnosis>,
}

/// Whether `path` is a cache, a marker file or a folder of frames.
pub fn is_take(path: &Path) -> bool {
    matches!(Content::of(path), Ok(Content::Take(_)))
}

/// Reads the settings file at `path`, with what lies on `rig`.
pub fn read_recipe(runner: &mut Runner, path: &Path, rig: &Rig) -> Result<Recipe> {
    runner.about(path, |_, warnings| Recipe::read(path, Some(rig), warnings))
}

/// Opens the take at `path` as `mimique fit --settings` does.
pub fn open_take(
    runner: &mut Runner,
    path: &Path,
    rig: &Rig,
    recipe: &Recipe,
) -> Result<Box<dyn Take>> {
    runner.take_for_fit(path, (rig, true), recipe)
}

/// Fits `rig` to a take of meshes, markers or clouds, as `mimique fit` does.
///
/// `anatomy` is the rig's, if the caller has found it. To `diagnose` costs a second pass.
pub fn fit(
    runner: &mut Runner,
    (rig, anatomy): (&Rig, Option<&Anatomy>),
    take: &dyn Take,
    recipe: &Recipe,
    diagnose: bool,
) -> Result<Fitted> {
    let fitter = recipe.fitter(rig, anatomy, &mut runner.warnings)?;
    let (options, tracking) = (recipe.options.clone(), recipe.tracking.clone());
    let settings = FitSettings { options, tracking, ..FitSettings::default() };
    let path = take.info().source.as_deref().unwrap_or(Path::new("the take"));
    let solved = runner.solve((path, take), &fitter, &settings, diagnose)?;
    Ok(Fitted { fit: solved.fit, diagnosis: solved.diagnosis })
}

/// How much each vertex counts when no mask is given.
pub fn default_mask(rig: &Rig, anatomy: &Anatomy) -> Vec<f32> {
    match Recipe::default().fitter(rig, Some(anatomy), &mut Default::default()) {
        Ok(fitter) => fitter.masses().into_iter().map(|mass| mass as f32).collect(),
        Err(_) => vec![1.0; rig.mesh.points.len()],
    }
}

/// The frame that a marker take is aligned by when none is named.
pub fn usual_neutral_frame(take: &dyn Take) -> Result<usize> {
    mimique_fit::neutral_frame(take, None, &mut Default::default()).map(|found| found.0)
}

//! A head with what is known of its features, and the carrying of shapes between two of them.

use std::path::PathBuf;
use std::sync::OnceLock;

use mimique_core::{Error, Progress, Result, Warnings};
use mimique_landmarks::{Landmarks, Opening, Survey, survey};
use mimique_rig::{Anatomy, Closure, ClosureKind, Rig, Station};
use mimique_rigging::{Pairing, RiggingOptions, Twin, rig_head};

/// A rig or a bare mesh, which is surveyed when that is first needed.
#[derive(Debug)]
pub struct Head<'a> {
    /// The head itself.
    pub rig: &'a Rig,
    /// Landmarks that override those that are found.
    pub landmarks: Landmarks,
    /// The file that errors should name.
    pub file: Option<PathBuf>,
    survey: OnceLock<Survey>,
}

impl<'a> Head<'a> {
    /// A head with no landmarks and no file.
    pub fn new(rig: &'a Rig) -> Self {
        Self { rig, landmarks: Landmarks::new(), file: None, survey: OnceLock::new() }
    }

    /// A head that errors blame on `file`.
    pub fn in_file(rig: &'a Rig, landmarks: Landmarks, file: impl Into<PathBuf>) -> Self {
        Self { landmarks, file: Some(file.into()), ..Self::new(rig) }
    }

    /// The same head, as another `rig` of the same mesh.
    pub fn with_rig<'b>(&self, rig: &'b Rig) -> Head<'b> {
        Head {
            rig,
            landmarks: self.landmarks.clone(),
            file: self.file.clone(),
            survey: self.survey.clone(),
        }
    }

    /// Makes `error` name this head's file, if it has one.
    pub fn blame(&self, error: Error) -> Error {
        match &self.file {
            Some(file) => error.in_file(file),
            None => error,
        }
    }

    /// Its landmarks, skin and openings.
    pub fn survey(&self, warnings: &mut Warnings) -> Result<&Survey> {
        if let Some(known) = self.survey.get() {
            return Ok(known);
        }
        let mut own = Warnings::new();
        let found = survey(self.rig, Some(&self.landmarks), &mut own).map_err(|e| self.blame(e))?;
        warnings.absorb(own, self.file.as_deref());
        Ok(self.survey.get_or_init(|| found))
    }

    /// The anatomy that its shapes show or, where they show no lips or lids, its form.
    pub fn anatomy(&self, warnings: &mut Warnings) -> Anatomy {
        let is_bare = self.rig.graph.controls().len() == 0;
        let mut anatomy = if is_bare { self.rig.anatomy.clone() } else { self.rig.find_anatomy() };
        let kinds = [ClosureKind::Lips, ClosureKind::LeftLids, ClosureKind::RightLids];
        if kinds.iter().any(|&kind| anatomy.closure(kind).is_none())
            && let Ok(survey) = self.survey(warnings)
        {
            for opening in survey.openings.iter().filter(|opening| opening.is_real) {
                if anatomy.closure(opening.kind).is_none() {
                    anatomy.closures.push(closure(opening));
                }
            }
            anatomy.left_eye = anatomy.left_eye.or_else(|| survey.left_eye.clone());
            anatomy.right_eye = anatomy.right_eye.or_else(|| survey.right_eye.clone());
        }
        anatomy
    }
}

fn closure(opening: &Opening) -> Closure {
    let inner = (2..Opening::POINTS - 2).step_by(2);
    let station = |at: usize| Station::pair(opening.upper[at], opening.lower[at]);
    Closure::new(opening.kind, inner.map(station).collect())
}

/// `onto`, which has the vertices of `to`, with the controls of `template`, which has those of
/// `from`. It keeps its own shapes where it has them.
pub fn carry(
    (template, from): (&Rig, &Head),
    (onto, to): (&Rig, &Head),
    progress: &Progress,
    warnings: &mut Warnings,
) -> Result<Rig> {
    let twin = Twin::of_heads(template, onto);
    let pairing = match &twin {
        Some(twin) => Pairing::Same(twin),
        None => Pairing::Surveyed { template: from.survey(warnings)?, head: to.survey(warnings)? },
    };
    let (mut options, mut own) = (RiggingOptions::default(), Warnings::new());
    options.bake_joints = true;
    let carried = rig_head(template, onto, pairing, &options, progress, &mut own);
    // The others are about the shapes that are carried, which the user never sees.
    for warning in own.iter().filter(|w| w.kind == mimique_core::WarningKind::Unmatched) {
        warnings.push(warning.kind, &warning.message);
    }
    carried.map_err(|error| to.blame(error))
}

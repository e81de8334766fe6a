//! What a build is asked, and what it gives back.

use mimique_core::{Error, Result};
use mimique_mesh::{Mask, Mesh};
use mimique_rig::Rig;

use crate::Atlas;

/// How a muscle rig is built. Start from `default()`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct BuildOptions {
    /// The curves and tissue depths, in place of the built-in ones. A character has its actor's.
    pub atlas: Option<Atlas>,
    /// The head's own skull, in the head's space.
    pub skull: Option<Mesh>,
    /// Its own mandible.
    pub mandible: Option<Mesh>,
    /// About how many tetrahedra the flesh has.
    pub tetrahedra: usize,
    /// How many expressions and visemes the rig is posed through.
    pub poses: usize,
    /// The most frames of takes to learn from. More are thinned evenly.
    pub frames: usize,
    /// Chooses the poses, and where the autoencoder's training starts.
    pub seed: u64,
    /// Patterns of controls that keep their own shapes, besides those that the atlas names.
    pub keep: Vec<String>,
    /// How far each vertex goes with the jaw. By default the poses show it.
    pub jaw_mask: Option<Mask>,
    /// How far each vertex travels round its eyeball and yields to the cornea.
    pub eye_mask: Option<Mask>,
}

impl Default for BuildOptions {
    fn default() -> Self {
        Self {
            atlas: None,
            skull: None,
            mandible: None,
            tetrahedra: 16_000,
            poses: 1500,
            frames: 5000,
            seed: 0,
            keep: Vec::new(),
            jaw_mask: None,
            eye_mask: None,
        }
    }
}

impl BuildOptions {
    /// Checks the numbers, whatever the head.
    pub fn validate(&self) -> Result<()> {
        for (flag, value, least, most) in [
            ("--tetrahedra", self.tetrahedra, 5000, 1_000_000),
            ("--poses", self.poses, 200, 100_000),
            ("--frames", self.frames, 100, 1_000_000),
        ] {
            if !(least..=most).contains(&value) {
                let advice = format!("give a number from {least} to {most}");
                return Err(Error::usage(format!("{flag} can't be {value}"), advice));
            }
        }
        Ok(())
    }

    pub(crate) fn check(&self, rig: &Rig) -> Result<()> {
        self.validate()?;
        rig.validate()?;
        let count = rig.mesh.points.len();
        for weights in [&self.jaw_mask, &self.eye_mask].into_iter().flatten().map(Mask::weights) {
            if weights.len() != count || !weights.iter().all(|weight| (0.0..=1.0).contains(weight))
            {
                let problem =
                    format!("a mask needs a weight from 0 to 1 for each of {count} vertices");
                return Err(Error::input(problem, "make it on the head's own mesh"));
            }
        }
        [&self.skull, &self.mandible].into_iter().flatten().try_for_each(Mesh::validate)
    }
}

/// What a build learnt from, and how well.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct BuildReport {
    /// The number of curves.
    pub curves: usize,
    /// The number of tetrahedra that were solved. A character needs none.
    pub tetrahedra: usize,
    /// The poses that it learnt from.
    pub poses: usize,
    /// The poses that were left out to measure it by: frames of the takes, if there are any.
    pub left_out: usize,
    /// The root-mean-square distance in metres of the model from those, over all vertices.
    pub rms_error: f64,
    /// The largest such distance of any one vertex.
    pub worst_error: f64,
    /// The controls that keep their own shapes.
    pub kept: Vec<String>,
}

/// The result of a build.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Built {
    /// The muscle rig.
    pub rig: Rig,
    /// The skull, the mandible and each curve, as groups of a mesh in the head's space.
    pub anatomy: Mesh,
    /// What it learnt from, and how well.
    pub report: BuildReport,
}

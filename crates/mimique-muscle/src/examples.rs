//! The poses that a build learns from. They are planned first, and made or read when needed.

use glam::Vec3;
use mimique_mesh::Pose;

use crate::expressions::Expression;

/// One pose in ten is left out. Neighbouring frames are alike, so they go in runs of up to this many.
const LEFT_OUT: usize = 10;
const RUN: usize = 30;

pub enum Origin {
    /// Controls of the source rig, and a further turn of the eyes.
    Posed {
        controls: Vec<f64>,
        glance: Option<[f64; 4]>,
    },
    Recorded {
        take: usize,
        frame: usize,
    },
}

pub struct Example {
    pub origin: Origin,
    /// Those of one build total 1.
    pub weight: f64,
    /// A factor on that for the skin and the named controls, and not for the autoencoder.
    pub emphasis: f64,
    pub is_left_out: bool,
}

/// A pose as a mesh, with no head motion.
pub struct Shown {
    pub points: Vec<Vec3>,
    pub jaw: Pose,
    pub gaze: [f64; 4],
}

impl Example {
    pub fn is_recorded(&self) -> bool {
        matches!(self.origin, Origin::Recorded { .. })
    }
}

/// Examples of `expressions`, and of up to `most` frames of takes of these `lengths`.
///
/// If there are both, the expressions have `share` of the weight.
pub fn plan(
    expressions: Vec<Expression>,
    lengths: &[usize],
    most: usize,
    share: f64,
) -> Vec<Example> {
    let total: usize = lengths.iter().sum();
    let frames =
        lengths.iter().enumerate().flat_map(|(take, &count)| (0..count).map(move |f| (take, f)));
    let frames: Vec<_> = frames.step_by(total.div_ceil(most).max(1)).collect();
    let run = (frames.len() / (3 * LEFT_OUT)).clamp(1, RUN);
    let share = if frames.is_empty() {
        1.0
    } else if expressions.is_empty() {
        0.0
    } else {
        share
    };
    let sum: f64 = expressions.iter().map(|expression| expression.weight).sum();
    let posed = expressions.into_iter().enumerate().map(|(index, expression)| Example {
        origin: Origin::Posed { controls: expression.controls, glance: None },
        weight: share * expression.weight / sum,
        // Where takes have most of the weight, they show best how their own lids and lips shut.
        emphasis: if share < 0.25 { expression.emphasis.sqrt() } else { expression.emphasis },
        // Expressions take turns by kind, so the step is no multiple of theirs.
        is_left_out: frames.is_empty() && !expression.is_plain && index % (LEFT_OUT + 1) == 0,
    });
    let recorded = frames.iter().enumerate().map(|(index, &(take, frame))| Example {
        origin: Origin::Recorded { take, frame },
        weight: (1.0 - share) / frames.len() as f64,
        emphasis: 1.0,
        is_left_out: index / run % LEFT_OUT == LEFT_OUT / 2,
    });
    posed.chain(recorded).collect()
}

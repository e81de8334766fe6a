//! What a check finds. Lengths are millimetres, as people read them.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

/// A kind of fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Fault {
    /// Lids that should meet don't.
    LidGap,
    /// Lips that should meet don't.
    LipGap,
    /// The upper lid goes well past the lower.
    LidsCross,
    /// The eyeball shows through a lid.
    LidInEyeball,
    /// Teeth or gums show through a lip or cheek.
    TeethThroughLips,
    /// Skin is turned inside out.
    FlippedFaces,
    /// A control is not the mirror image of its partner, or of itself.
    Asymmetry,
    /// A shape or control moves nothing.
    Empty,
    /// Two shapes are the same.
    Duplicate,
    /// ARKit controls are absent.
    Missing,
}

impl Fault {
    /// Every kind, in the order of a report.
    pub const ALL: &[Self] = &[
        Self::LidGap,
        Self::LipGap,
        Self::LidsCross,
        Self::LidInEyeball,
        Self::TeethThroughLips,
        Self::FlippedFaces,
        Self::Asymmetry,
        Self::Empty,
        Self::Duplicate,
        Self::Missing,
    ];

    /// Its name in reports and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::LidGap => "lid_gap",
            Self::LipGap => "lip_gap",
            Self::LidsCross => "lids_cross",
            Self::LidInEyeball => "lid_in_eyeball",
            Self::TeethThroughLips => "teeth_through_lips",
            Self::FlippedFaces => "flipped_faces",
            Self::Asymmetry => "asymmetry",
            Self::Empty => "empty",
            Self::Duplicate => "duplicate",
            Self::Missing => "missing",
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Fault {
    type Err = String;

    /// Reads a name in any case, with hyphens or underscores.
    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim().to_ascii_lowercase().replace('-', "_");
        Self::ALL.iter().copied().find(|kind| kind.name() == name).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|kind| kind.name()).collect();
            format!("the kinds are {}", names.join(", "))
        })
    }
}

/// The stretch of a clip over which a fault lasts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Run {
    /// The time of its first frame, in seconds.
    pub start: f64,
    /// The time of its last frame.
    pub end: f64,
    /// The time at which it is worst.
    pub worst: f64,
}

/// One fault in one pose, shape or stretch of a clip.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// What is wrong.
    pub kind: Fault,
    /// `lips`, `left_lids` or `right_lids`, if it concerns one of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub part: Option<&'static str>,
    /// The pose that shows it, such as `rest` or `eyeBlinkLeft at 0.5`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pose: Option<String>,
    /// When a clip shows it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<Run>,
    /// The controls or shapes concerned.
    pub names: Vec<String>,
    /// The value of each of `names` in `pose`. Empty if it has no pose.
    #[doc(hidden)]
    #[serde(skip)]
    pub values: Vec<f64>,
    /// The gap, the depth or the difference at its worst. Of flipped faces, the side of a square
    /// of their area.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mm: Option<f64>,
    /// The number of flipped polygons.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub faces: Option<usize>,
    /// A vertex at the worst place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub vertex: Option<u32>,
    /// All of this in a sentence.
    pub message: String,
}

impl Finding {
    /// A finding about shapes or controls rather than a pose.
    pub(crate) fn about(kind: Fault, names: Vec<String>, message: String) -> Self {
        let (part, pose, time, mm, faces, vertex) = (None, None, None, None, None, None);
        Self { kind, part, pose, time, names, values: Vec::new(), mm, faces, vertex, message }
    }

    /// Whether `other` is this fault of this control, in whatever pose and however large.
    pub(crate) fn is_same(&self, other: &Self) -> bool {
        (self.kind, self.part) == (other.kind, other.part)
            && match self.kind {
                Fault::Missing => true,
                Fault::Duplicate => self.names == other.names,
                _ => self.names.first() == other.names.first(),
            }
    }
}

/// How far apart lips or lids are where they should meet.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Gap {
    /// `lips`, `left_lids` or `right_lids`.
    pub part: &'static str,
    /// The pose, or for a clip `narrowest`.
    pub pose: String,
    /// When the clip has it, in seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub time: Option<f64>,
    /// The widest opening from corner to corner, or zero.
    pub gap_mm: f64,
    /// The furthest that the upper edge goes past the lower, or zero.
    pub overlap_mm: f64,
    /// The widest gap that passes.
    pub limit_mm: f64,
}

/// The result of a check.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CheckReport {
    /// The faults, by kind and then the worst first.
    pub findings: Vec<Finding>,
    /// Every gap that was measured, whether or not it passes.
    pub gaps: Vec<Gap>,
    /// The parts that were neither stated nor found, and so weren't checked.
    pub not_found: Vec<&'static str>,
    /// The number of poses or frames that were measured.
    pub poses: usize,
}

impl CheckReport {
    pub(crate) fn sort(&mut self) {
        let size = |finding: &Finding| finding.mm.unwrap_or(0.0);
        self.findings.sort_by(|a, b| a.kind.cmp(&b.kind).then(size(b).total_cmp(&size(a))));
    }
}

/// `metres` in millimetres, to the nearest thousandth.
pub(crate) fn mm(metres: f32) -> f64 {
    (f64::from(metres) * 1e6).round() / 1e3 + 0.0
}

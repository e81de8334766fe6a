//! All that decides a fit besides its rig and its take, held in memory.

use mimique_core::{Result, WarningKind, Warnings};
use mimique_fit::{FitOptions, Fitter};
use mimique_mesh::SurfacePoint;
use mimique_rig::{Anatomy, Closure, ClosureKind, Rate, Rig, Units};
use mimique_track::TrackOptions;

/// The edges of the lips or of a pair of lids, drawn on the rig.
#[derive(Clone, Debug, PartialEq)]
pub struct Splines {
    /// Which opening they go round.
    pub kind: ClosureKind,
    /// Points along the upper edge, in order.
    pub upper: Vec<SurfacePoint>,
    /// Points along the lower edge, in either direction.
    pub lower: Vec<SurfacePoint>,
    /// How many pairs are spaced along them.
    pub samples: usize,
}

impl Splines {
    /// The openings that can be drawn.
    pub const KINDS: [ClosureKind; 3] =
        [ClosureKind::Lips, ClosureKind::LeftLids, ClosureKind::RightLids];

    /// Splines that have no points yet.
    pub fn new(kind: ClosureKind) -> Self {
        Self { kind, upper: Vec::new(), lower: Vec::new(), samples: 9 }
    }

    /// The pairs along them, or `None` until each has two points.
    pub fn closure(&self, rig: &Rig) -> Result<Option<Closure>> {
        let Self { kind, upper, lower, samples } = self;
        let is_drawn = upper.len().min(lower.len()) >= 2;
        is_drawn.then(|| Closure::from_splines(*kind, rig, upper, lower, *samples)).transpose()
    }
}

/// What a fit settings file holds, on one rig.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recipe {
    /// The solver's options, with the mask and the markers' places.
    pub options: FitOptions,
    /// Closures that replace the rig's own of their kinds.
    pub splines: Vec<Splines>,
    /// How clouds and scans are tracked.
    pub tracking: TrackOptions,
    /// The take's rate, whatever it says itself.
    pub take_rate: Option<Rate>,
    /// The take's units, whatever it says itself.
    pub take_units: Option<Units>,
}

impl Recipe {
    /// Prepares `rig` to be fitted. A caller that has its `anatomy` saves the search for it.
    pub fn fitter<'a>(
        &self,
        rig: &'a Rig,
        anatomy: Option<&Anatomy>,
        warnings: &mut Warnings,
    ) -> Result<Fitter<'a>> {
        let fitter = Fitter::new(rig, &self.options, warnings)?;
        if self.splines.is_empty() && anatomy.is_none() {
            return Ok(fitter);
        }
        let mut anatomy = anatomy.cloned().unwrap_or_else(|| rig.find_anatomy());
        for splines in &self.splines {
            let Some(closure) = splines.closure(rig)? else {
                let message = format!(
                    "the splines of the {} aren't used until each has two points",
                    splines.kind.name().replace('_', " ")
                );
                warnings.push(WarningKind::Dropped, message);
                continue;
            };
            anatomy.closures.retain(|found| found.kind != closure.kind);
            anatomy.closures.push(closure);
        }
        Ok(fitter.with_anatomy(anatomy))
    }
}

//! Solves a rig's controls from a mesh sequence or markers.
//!
//! A [`Fitter`] prepares a rig once. For each take it solves every frame by
//! bounded Gauss-Newton steps through the face graph, with the head's pose, then
//! smooths overlapping windows of frames against those same energies.

mod box_qp;
mod closure;
mod controls;
mod correspondence;
mod curves;
mod dense;
mod diagnose;
mod diagnosis;
mod fitter;
#[doc(hidden)]
pub mod follow;
mod frame;
mod gaze;
mod gram;
mod manifold;
mod markers;
mod mesh_take;
mod metric;
mod observations;
mod options;
pub mod placement;
mod plan;
mod points;
mod probes;
mod relaxed;
mod result;
mod simd;
mod single;
mod smoothing;
mod state;
mod windows;

#[doc(hidden)]
pub use controls::{regularization, roles};
pub use correspondence::{check_mesh_take, refuse_clouds};
pub use diagnosis::{Diagnosis, GapTrack, Term, WorstFrame};
pub use fitter::{Fitter, fit};
#[doc(hidden)]
pub use markers::neutral::neutral_frame;
pub use options::{
    EyeOptions, FitOptions, GazeOptions, GazeSource, HeadMotion, Initial, MarkerOptions, Solver,
};
pub use result::{Fit, Role};
#[doc(hidden)]
pub use single::Frames;

//! Follows a rig through point clouds and raw scans.
//!
//! Each cloud is binned in a camera's view. Samples on the rig's face are pulled to its surface and
//! to their own remembered contrast, and `mimique-fit` solves the controls from those pulls. What
//! is left over displaces the skin. The result, a [`Tracked`] take, is one moving mesh.

mod cloud;
mod depths;
mod detail;
mod face;
mod matching;
mod openings;
mod placement;
mod quality;
mod shading;
mod slopes;
mod sweep;
mod tracked;
mod tracker;
mod view;

pub use tracked::{TrackOptions, Tracked};

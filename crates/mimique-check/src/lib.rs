//! Checks, repairs and mirrors rigs.
//!
//! [`check_rig`] and [`check_clip`] pose a rig and measure what a viewer would see go wrong, and
//! [`repair_rig`] mends what it can of that. [`mirror_shapes`] makes one side of a rig from the
//! other, and [`split_shapes`] makes two sides from a whole.

mod check;
mod clip;
mod face;
mod gauges;
mod inventory;
mod names;
mod probes;
mod repair;
mod report;
mod sides;
mod symmetry;

pub use check::{CheckOptions, check_rig};
pub use clip::check_clip;
pub use repair::{RepairReport, repair_rig};
pub use report::{CheckReport, Fault, Finding, Gap, Run};
pub use sides::mirror::{MirrorOptions, mirror_shapes};
pub use sides::split::{SplitOptions, split_shapes};
pub use symmetry::halves::{mirror_points, opposite_shape};

//! Turns a calibrated pair of images into a point cloud.
//!
//! A [`Matcher`] rectifies the pair, matches it semi-globally at a reduced size, and refines
//! that against every pixel. [`steadied`] calms a frame by its neighbours, and a [`Watch`] tells
//! which frames are not worth matching.

mod matcher;
mod paths;
mod plane;
mod quality;
mod rectify;
mod refine;
mod steady;
mod texture;
mod tidy;

pub use matcher::{Cloud, Depth, Matcher};
pub use quality::{Flaw, Quality, Watch};
pub use steady::steadied;

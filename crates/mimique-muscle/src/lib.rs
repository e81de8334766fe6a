//! Faces driven by the strains of muscle curves.
//!
//! [`build`] lays an atlas of curves in simulated flesh, measures their strains in many poses, and
//! learns how the skin follows them. The result is an ordinary [`Rig`](mimique_rig::Rig): flesh
//! plays no part in posing it. [`build_character`] gives an actor's strains to another head.
//! [`Poser`] and [`Library`] edit poses.
//!
//! The model follows *Animatomy* (Choi and others, 2022).

mod arcs;
mod assemble;
mod atlas;
mod autoencoder;
mod build;
mod character;
mod driver;
mod examples;
mod expressions;
mod eyes;
mod face;
mod flesh;
mod jaw;
mod learn;
mod library;
mod matrix;
mod nodes;
mod options;
mod poser;
mod source;
mod terms;
mod training;

pub use atlas::Atlas;
pub use build::{build, measure};
pub use character::build_character;
pub use learn::learn;
pub use library::Library;
pub use options::{BuildOptions, BuildReport, Built};
pub use poser::Poser;

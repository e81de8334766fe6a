//! Rigs, clips and takes.
//!
//! A [`Rig`] is a neutral mesh and a [`FaceGraph`] that turns control values
//! into shape weights and joint poses. A [`Clip`] holds control values over
//! time, and a [`Take`] holds observed points over time. Lengths are metres and
//! times are seconds; Y is up and the face looks along +Z.
//!
//! A game needs only this crate: it reads a [`Pack`], and a [`Player`] poses each frame.

mod anatomy;
mod bake;
mod binding;
mod clip;
pub mod conventions;
mod curve;
mod graph;
mod groom;
mod jacobian;
mod link;
mod muscles;
mod neck;
mod pack;
mod player;
mod relaxation;
mod resample;
mod rig;
mod shape_changes;
mod skeleton;
mod smooth;
mod space;
mod take;
mod time;
pub mod vocabulary;

// A game that depends on this crate alone needs these to name its types.
pub use glam;
pub use mimique_core::{Error, Result};
pub use mimique_mesh::{Mesh, Polygons, Pose};

pub use anatomy::{Anatomy, Closure, ClosureKind, Eyeball, Station};
pub use bake::BakedTake;
pub use binding::{BindOptions, Binding, Names, mirror};
pub use clip::{Clip, HeadKey, Interval, Span};
pub use curve::{Curve, Key, Owner};
pub use graph::{Control, FaceGraph, Node, Op};
pub use groom::{Groom, Guide, HairPhysics, HairStyle};
pub use jacobian::GraphJacobian;
pub use link::{Link, LinkFunction};
pub use muscles::{KnownPose, Muscle, Muscles, PoseKind, StrainLayer};
pub use neck::Neck;
pub use pack::Pack;
pub use player::Player;
pub use relaxation::{Relaxation, Relaxers};
pub use resample::resample;
pub use rig::{Alias, Rig, Shape};
pub use shape_changes::ShapeChanges;
pub use skeleton::{Drive, Joint, Skeleton, Skin};
pub use smooth::{SmoothOptions, smooth};
pub use space::{Axes, FileSpace, Units};
pub use take::{Frame, MemoryTake, Take, TakeInfo, TakeKind};
pub use time::{Rate, Start, Timecode, TimecodeLabel};

//! Mimique's file formats, one module each.
//!
//! Readers take a path, return plain data in metres with Y up, and add to a list
//! of warnings. Writers never leave half a file behind.

pub mod clips;
pub mod description;
pub mod folder;
pub mod gltf;
pub mod guides;
pub mod inbetweens;
pub mod joint_curves;
pub mod landmarks;
pub mod layout;
pub mod look;
pub mod marker_map;
pub mod mask;
pub mod nifti;
mod numbered;
mod obj;
pub mod outline;
pub mod output;
pub mod pictures;
mod ply;
pub mod references;
pub mod scenes;
pub mod setup;
pub mod space;
pub mod speech;
pub mod stereo;
mod stl;
pub mod takes;
pub mod text;

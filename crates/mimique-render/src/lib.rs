//! Draws Mimique's faces.
//!
//! A [`Gpu`] holds a [`Scene`], which is posed and then drawn as a [`Shot`] says. [`clay`] draws
//! plain pictures with no adapter at all, for reports, and [`draft`], [`cloud`] and [`overlay`] need
//! none either.
//!
//! ```no_run
//! # use mimique_render::{Gpu, Scene, SceneOptions, Shot};
//! # fn still(rig: &mimique_rig::Rig) -> mimique_core::Result<Vec<u8>> {
//! let mut warnings = mimique_core::Warnings::new();
//! let mut scene = Scene::new(&Gpu::new()?, rig, &SceneOptions::default(), &mut warnings)?;
//! Ok(scene.render(&Shot::new(720, 720, scene.camera()))?.to_png())
//! # }
//! ```

mod camera;
pub mod clay;
pub mod cloud;
pub mod draft;
mod environment;
mod gpu;
mod lighting;
pub mod overlay;
mod picture;
mod scene;
mod shot;

pub use camera::{Camera, head_bounds};
pub use environment::Environment;
pub use gpu::Gpu;
pub use lighting::{Light, Lighting};
pub use picture::Picture;
pub use scene::{Scene, SceneOptions};
pub use shot::{Frame, Shot, SkinSpecular, ToneMapping, View, error_color};
pub use wgpu;

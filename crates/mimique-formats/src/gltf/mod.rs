//! glTF, GLB and VRM, as rigs and as clips.
//!
//! A [`Document`] keeps a file's JSON and buffers as they are. Reading goes in two
//! steps: first the model that any viewer sees, then what VRM or our own
//! `MIMIQUE_rig` extension adds to it. Writing edits a copy of the user's document,
//! or of a new one, and only ever appends data, so whatever we don't understand survives.

mod accessor;
mod animate;
mod append;
mod channels;
mod clip;
mod compression;
mod container;
mod controls;
mod document;
mod extension;
mod fingerprint;
mod fresh;
mod grooms;
mod hierarchy;
mod json;
mod material;
mod model;
mod morphs;
mod mtoon;
mod names;
mod nodes;
mod normals;
mod primitive;
pub(crate) mod read;
mod reskin;
mod scene;
mod set;
mod skin;
mod source_mesh;
mod stand_ins;
mod stored_clip;
mod surface;
mod targets;
mod texture;
mod vrm;
mod vrm_binds;
pub(crate) mod vrma;
mod write;

pub use clip::read_clip;
pub use controls::share_controls;
pub use document::Document;
pub use hierarchy::outline;
pub use read::read_rig;
pub use set::write_set;
pub use stand_ins::shown as with_stand_ins;
pub use write::{Source, write};

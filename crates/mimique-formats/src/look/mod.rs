//! Materials, maps and grooms: what their formats share, and a guess at what a file leaves unsaid.

pub(crate) mod beside;
mod eyes;
pub(crate) mod fields;
mod guess;
pub mod images;
mod lashes;
mod load;
mod parts;
mod store;
mod tint;

pub(crate) use guess::is_blank;
pub use guess::{dress, skin_material};
pub use images::{read_image, write_png};
pub(crate) use store::Store;

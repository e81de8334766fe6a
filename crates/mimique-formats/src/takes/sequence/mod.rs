//! A take as one OBJ or PLY file for each frame.

mod find;
mod read;
mod write;

pub(super) use find::{any_frame, frames};
pub(super) use read::open;
pub(super) use write::{Destination, is_folder};

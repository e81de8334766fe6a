//! Mimique's built-in heads.

mod color;
mod controls;
mod field;
mod half;
mod human;
mod macaque;

pub use human::human;
pub use macaque::{MACAQUE_DISPLAYS, macaque, macaque_display};

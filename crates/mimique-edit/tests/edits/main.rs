//! Edits of keys and poses.

mod keys;
mod poses;

//! Volumes and sculpts whose true forms are known.

mod detail;
mod volume;

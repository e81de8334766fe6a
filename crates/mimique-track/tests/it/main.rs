//! Tracking through synthetic clouds whose answer is known.

mod camera;
mod follower;
mod recovery;
mod scene;
mod tracking;

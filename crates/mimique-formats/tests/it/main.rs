//! Tests of `mimique-formats` through its public interface.
mod clips;
mod geometry;
mod gltf;
mod guides;
mod look;
mod scans;
mod setup;
mod speech;
mod stereo;

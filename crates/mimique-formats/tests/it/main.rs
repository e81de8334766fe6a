//! Tests of `mimique-formats` through its public interface.
mod clips;
mod geometry;
mod gltf;
mod guides;
mod limits;
mod look;
mod references;
mod scans;
mod setup;
mod speech;
mod stereo;

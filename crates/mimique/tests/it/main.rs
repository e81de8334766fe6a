//! The `mimique` binary, run as a user would run it.

mod bad_input;
mod bandage;
mod batches;
mod blend;
mod check;
mod clouds;
mod contract;
mod convert;
mod demo;
mod desk;
mod detail;
mod fetch;
mod fit;
mod gaze;
mod landmarks;
#[cfg(all(feature = "render", target_os = "linux"))]
mod live;
#[cfg(feature = "muscle")]
mod muscle;
#[cfg(feature = "render")]
mod pictures;
mod real_files;
mod references;
mod relax;
#[cfg(feature = "render")]
mod render;
mod retarget;
mod scans;
mod schemas;
mod speak;
mod speak_batches;
mod stereo;
#[cfg(feature = "render")]
mod stimuli;
mod transfer;
#[cfg(feature = "render")]
mod witness;
mod wrap;

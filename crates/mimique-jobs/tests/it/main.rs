//! Tests of `mimique-jobs` through its public interface.

mod anatomy;
mod heads;
mod placement;
#[cfg(feature = "render")]
mod report;
mod runner;
mod session;
mod speech;

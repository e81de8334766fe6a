//! What an editor or a script needs of the jobs, on data in memory. It is no promised interface.

pub mod carrying;
pub mod files;
pub mod fitting;
pub mod held;
pub mod live;
mod remainder;
pub mod rigging;
pub mod speech;

#[cfg(feature = "render")]
pub use crate::render::memory::{Pictures, draw};
pub use remainder::Remainder;

/// Runs `job`, in all of which files may refer into the runner's allowed folders.
pub fn allowing<T>(runner: &mut crate::Runner, job: impl FnOnce(&mut crate::Runner) -> T) -> T {
    runner.allowing(job)
}

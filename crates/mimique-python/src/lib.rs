//! The native half of the Python package, which is in `python/mimique`.
//!
//! It is no interface of its own: the package has the names, the defaults and the documentation,
//! and checks the shapes of arrays. `_mimique.pyi` there describes what is here.
//!
//! It allocates with the system's allocator, as a guest in someone else's process should.

mod arrays;
mod call;
mod clip;
mod jobs;
mod options;
mod render;
mod rig;
mod speak;
mod take;

use std::ffi::OsString;

use pyo3::prelude::*;

/// Runs the `mimique` command, and gives its exit status.
#[pyfunction]
#[pyo3(name = "main")]
fn command(py: Python, arguments: Vec<OsString>) -> u8 {
    py.detach(|| mimique::cli::main(arguments))
}

#[pymodule]
mod _mimique {
    #[pymodule_export]
    use super::{
        clip::Clip,
        command,
        jobs::{
            build_muscles, edit, fit, is_take, measure_strains, retarget_clip, retarget_take,
            transfer,
        },
        render::render,
        rig::Rig,
        speak::speak,
        take::Take,
    };

    #[pymodule_export]
    #[expect(non_upper_case_globals)]
    const __version__: &str = env!("CARGO_PKG_VERSION");
}

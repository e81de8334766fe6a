//! Runs the Python package's tests, its examples and the Blender add-on's tests.
//!
//! Each lays the package out as a wheel would, round the library that this cargo run built.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::process::Command;

use mimique_testkit::{
    blender, data, english, human_assets, program, python_with, repository, run, skip,
};
use tempfile::TempDir;

/// A folder that holds the package.
fn site() -> TempDir {
    let site = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let package = site.path().join("mimique");
    std::fs::create_dir(&package).unwrap();
    for entry in std::fs::read_dir(repository().join("python/mimique")).unwrap() {
        let entry = entry.unwrap();
        // A build in place leaves its own library there.
        if entry
            .path()
            .extension()
            .is_some_and(|own| ["py", "pyi", "typed"].iter().any(|e| own == *e))
        {
            std::fs::copy(entry.path(), package.join(entry.file_name())).unwrap();
        }
    }
    let library = format!("{DLL_PREFIX}_mimique{DLL_SUFFIX}");
    let library = std::env::current_exe().unwrap().with_file_name(library);
    let module = package.join(if cfg!(windows) { "_mimique.pyd" } else { "_mimique.abi3.so" });
    std::fs::hard_link(&library, &module)
        .or_else(|_| std::fs::copy(&library, &module).map(drop))
        .unwrap();
    site
}

/// Lets `python` find the assets and the test data, and nothing on the network.
fn with_data(python: &mut Command) -> Option<&mut Command> {
    let (assets, speech) = (english().and(human_assets())?, data("speech")?);
    Some(python.env("MIMIQUE_CACHE", assets.parent()?).env("MIMIQUE_DATA", speech.parent()?))
}

fn pytest(modules: &[&str], files: &[&str]) -> Option<()> {
    let mut python = python_with(&[&["numpy", "pytest"], modules].concat())?;
    let site = site();
    with_data(&mut python)?.current_dir(repository().join("python/tests"));
    python.args(["-m", "pytest", "-q", "-rs", "--tb=short", "-p", "no:cacheprovider"]).args(files);
    let printed = run(python.env("PYTHONPATH", site.path()));
    if printed.contains("no graphics adapter") { skip("a graphics adapter") } else { Some(()) }
}

#[test]
fn the_package_holds_data_and_runs_jobs() {
    pytest(&["PIL"], &["test_data.py", "test_jobs.py", "test_calls.py"]);
}

#[test]
fn every_example_runs() {
    let Some(_) = program("espeak-ng") else { return };
    pytest(&["PIL"], &["test_examples.py"]);
}

#[test]
fn shards_and_farms_write_what_one_process_does() {
    pytest(&["distributed"], &["test_farm.py"]);
}

#[test]
fn the_stubs_describe_the_module() {
    let Some(mut python) = python_with(&["numpy", "mypy"]) else { return };
    let site = site();
    python.args(["-m", "mypy.stubtest", "mimique._mimique"]).current_dir(site.path());
    run(python.env("PYTHONPATH", site.path()));
}

#[test]
fn the_add_on_installs_and_works_in_blender() {
    let Some(mut python) = blender() else { return };
    let Some(python) = with_data(&mut python) else { return };
    let site = site();
    println!(
        "{}",
        run(python.arg(repository().join("blender/tests/test_add_on.py")).arg(site.path()))
    );
}

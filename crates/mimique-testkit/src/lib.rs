//! Finds the third-party data and the outside tools that some tests need.
//!
//! Each function returns `None` when what it looks for is absent, after saying
//! that the test is skipped. Where `CI` is set it panics instead.
//!
//! | Variable | Default |
//! |---|---|
//! | `MIMIQUE_DATA` | `../shared/data`, beside the repository |
//! | `MIMIQUE_CACHE` | `target/test-data`, in the repository |
//! | `MIMIQUE_PYTHON` | `python3` |
//! | `MIMIQUE_BLENDER_PYTHON` | `python3` |
//! | `NODE_PATH` | Node's own search for `gltf-validator` |

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use proptest::test_runner::{Config, RngSeed};

/// The root of the repository.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate is in crates/")
}

/// Settings for a property test that runs the same `cases` every time.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Says that the test is skipped for want of `missing`, or panics where `CI` is set.
pub fn skip<T>(missing: &str) -> Option<T> {
    let in_ci = std::env::var("CI").is_ok_and(|value| !matches!(&*value, "" | "0" | "false"));
    assert!(!in_ci, "{missing} is missing, and nothing may be skipped in CI");
    let thread = std::thread::current();
    // The test harness would hide `eprintln!` from a test that passes.
    let line = format!("SKIPPED {}: {missing} is missing\n", thread.name().unwrap_or("test"));
    std::io::stderr().write_all(line.as_bytes()).expect("standard error is open");
    None
}

/// A file or folder of the third-party test data, such as `markers/JawMoCap.trc`.
pub fn data(relative: &str) -> Option<PathBuf> {
    let root = std::env::var_os("MIMIQUE_DATA");
    let path =
        root.map_or_else(|| repository().join("../shared/data"), PathBuf::from).join(relative);
    if path.exists() { Some(path) } else { skip(&format!("the test data {relative}")) }
}

/// The unpacked ICT FaceKit: `rig/`, `identities/` and `vertex_indices.json`. Don't write to it.
pub fn ict() -> Option<PathBuf> {
    static UNPACKING: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let archive = data("ict-facekit.tar.xz")?;
    let _alone = UNPACKING.lock();
    let cache = repository().join("target/test-data");
    let folder = cache.join("ict-facekit");
    if !folder.exists() {
        std::fs::create_dir_all(&cache).expect("the target folder is writable");
        let staging = tempfile::tempdir_in(&cache).expect("the target folder is writable");
        let tar =
            Command::new("tar").arg("-xf").arg(archive).arg("-C").arg(staging.path()).status();
        if !tar.is_ok_and(|status| status.success()) {
            return skip("tar with xz support");
        }
        // Another test process may have won the race, which is as good.
        let moved = std::fs::rename(staging.path().join("ict-facekit"), &folder);
        assert!(moved.is_ok() || folder.exists(), "can't unpack the ICT rig: {moved:?}");
    }
    Some(folder)
}

/// The folder of the `human` asset in the cache. Tests never fetch it: run `mimique fetch human`.
pub fn human_assets() -> Option<PathBuf> {
    asset("human", "0.6.2")
}

/// The folder of the `english` asset in the cache. Run `mimique fetch english` first.
pub fn english() -> Option<PathBuf> {
    asset("english", "5.1.1")
}

/// The name of `program`, such as `ffmpeg`, if it is on the path.
pub fn program(program: &str) -> Option<&str> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let file = format!("{program}{}", std::env::consts::EXE_SUFFIX);
    let found = std::env::split_paths(&path).any(|folder| folder.join(&file).is_file());
    if found { Some(program) } else { skip(program) }
}

fn asset(name: &str, version: &str) -> Option<PathBuf> {
    let cache = std::env::var_os("MIMIQUE_CACHE").filter(|cache| !cache.is_empty());
    let cache = cache.map_or_else(|| repository().join("target/test-data"), PathBuf::from);
    let folder = cache.join(format!("{name}-{version}"));
    if folder.is_dir() { Some(folder) } else { skip(&format!("the {name} asset in MIMIQUE_CACHE")) }
}

fn succeeds(command: &mut Command) -> bool {
    command.output().is_ok_and(|output| output.status.success())
}

/// Runs an outside tool, and returns what it printed.
///
/// # Panics
/// If it fails.
pub fn run(command: &mut Command) -> String {
    let output = command.output().expect("the tool ran a moment ago");
    let [out, err] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "the outside check failed:\n{out}{err}");
    out.into_owned()
}

/// Runs a Python `script` that imports `modules`, and returns what it printed.
///
/// # Panics
/// If the script fails.
pub fn python(modules: &[&str], script: &str, arguments: &[&Path]) -> Option<String> {
    Some(run(python_with(modules)?.args(["-c", script]).args(arguments)))
}

/// A command that starts a Python which has `modules`.
pub fn python_with(modules: &[&str]) -> Option<Command> {
    interpreter("MIMIQUE_PYTHON", modules)
}

/// A command that starts a Python which has Blender's `bpy`. It needs a NumPy of its own.
pub fn blender() -> Option<Command> {
    interpreter("MIMIQUE_BLENDER_PYTHON", &["bpy"])
}

fn interpreter(variable: &str, modules: &[&str]) -> Option<Command> {
    let program = std::env::var_os(variable).unwrap_or_else(|| "python3".into());
    let probe =
        "import sys, importlib.util as u; sys.exit(not all(map(u.find_spec, sys.argv[1:])))";
    if !succeeds(Command::new(&program).args(["-c", probe]).args(modules)) {
        return skip(&format!("Python with {}", modules.join(", ")));
    }
    let mut command = Command::new(program);
    command.arg("-B");
    Some(command)
}

/// Runs the Khronos glTF validator on `file`, and returns its JSON report.
///
/// # Panics
/// If the validator finds an error.
pub fn validate_gltf(file: &Path) -> Option<String> {
    if !succeeds(Command::new("node").args(["-e", "require('gltf-validator')"])) {
        return skip("Node with gltf-validator");
    }
    Some(run(Command::new("node").arg(repository().join("tools/validate-gltf.cjs")).arg(file)))
}

//! Designs, screens, matching and sets, without any drawing.

mod design;
mod matching;
mod response;
mod set;

use std::path::{Path, PathBuf};

use mimique_core::Result;
use mimique_stimuli::Design;

const SCREEN: &str = "[screen]\npixels = [1920, 1080]\nwidth_cm = 48\ndistance_cm = 57\n";

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

/// The design of [`SCREEN`] and then `text`, which starts on line 5, beside `gamma.csv`.
fn read(text: &str) -> Result<Design> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(fixture("gamma.csv"), folder.path().join("gamma.csv")).unwrap();
    std::fs::write(folder.path().join("design.toml"), format!("{SCREEN}{text}")).unwrap();
    Design::read(&folder.path().join("design.toml"))
}

//! Materials, maps and fur in material libraries, setup files, folders and GLBs.

mod guess;
mod library;
mod setup;

use std::fmt::Write;
use std::path::Path;

use mimique_core::Warnings;
use mimique_formats::space::SpaceHint;
use mimique_formats::{folder, look};
use mimique_mesh::{Bitmap, Texels};
use mimique_rig::{FileSpace, Rig, Units};
use tempfile::TempDir;

/// The texels of `corners.png`, in rows from the top.
pub const CORNERS: [[u8; 4]; 4] =
    [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [51, 51, 51, 255]];

pub fn corners_png() -> Vec<u8> {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("corners.png");
    look::write_png(&path, &Bitmap::new(2, 2, Texels::Rgba(CORNERS.into()))).unwrap();
    std::fs::read(path).unwrap()
}

/// A folder with `corners.png` and `head.obj`, a dome of 11 × 11 vertices in the material `skin`.
fn dome(library: &str) -> TempDir {
    let mut text = String::from("mtllib head.mtl\nusemtl skin\n");
    for vertex in 0..121 {
        let [u, v] = [vertex % 11, vertex / 11].map(|step| step as f32 / 10.0);
        writeln!(
            text,
            "v {} {} {}\nvt {u} {v}",
            20.0 * u,
            20.0 * v,
            40.0 * u * (1.0 - u) * v * (1.0 - v)
        )
        .unwrap();
    }
    for corner in (0..110).filter(|corner| corner % 11 < 10) {
        let [a, b, c, d] = [1, 2, 13, 12].map(|step| corner + step);
        writeln!(text, "f {a}/{a} {b}/{b} {c}/{c} {d}/{d}").unwrap();
    }
    let folder = TempDir::new().unwrap();
    for (name, bytes) in
        [("head.obj", text.into()), ("head.mtl", library.into()), ("corners.png", corners_png())]
    {
        std::fs::write(folder.path().join(name), bytes).unwrap();
    }
    folder
}

/// The rig at `path` in centimetres, with its setup.
fn open(path: &Path) -> mimique_core::Result<(Rig, Warnings)> {
    let (hint, mut warnings) =
        (SpaceHint::from(FileSpace::new(Units::Centimeters, Default::default())), Warnings::new());
    let mut rig = folder::read_rig(path, &hint, &mut warnings)?;
    if let Some(file) = mimique_formats::setup::find(path) {
        mimique_formats::setup::apply(&file, &mut rig, &mut warnings)?;
    }
    Ok((rig, warnings))
}

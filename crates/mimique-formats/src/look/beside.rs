//! Maps that lie beside a scan whose material library is lost, told apart by their names.

use std::path::{Path, PathBuf};

use mimique_mesh::{Material, Texture};

use super::parts::words;
use super::read_image;
use crate::folder::names::{file_name, mesh_files, parent, stem};

const COLOR: &[&str] = &["col", "color", "colour", "basecolor", "albedo", "diffuse", "diff"];
const NORMAL: &[&str] = &["normal", "normals", "nrm", "norm", "tangent"];
const HEIGHT: &[&str] = &["disp", "displacement", "height", "bump"];

fn is_one_of(kinds: &[&str], file: &Path) -> bool {
    words(&stem(file)).iter().any(|word| kinds.contains(&&**word))
}

/// Whether the name of a bump map says that it holds heights, and not normals.
pub(crate) fn names_heights(file: &Path) -> bool {
    is_one_of(HEIGHT, file) && !is_one_of(NORMAL, file)
}

/// Gives `material` each kind of map of which one alone lies beside `source`, and names them.
pub(crate) fn add_maps(source: &Path, material: &mut Material) -> Vec<String> {
    let folder = parent(source);
    // Among several meshes, a map is this one's only if it bears its name.
    let alone = mesh_files(folder).is_ok_and(|files| files.len() == 1);
    let is_map = |file: &PathBuf| {
        let extension = file.extension().unwrap_or_default().to_ascii_lowercase();
        ["png", "jpg", "jpeg", "webp"].iter().any(|known| extension == *known)
            && (alone || stem(file).starts_with(&*stem(source)))
            && crate::references::follow(source, &file_name(file)).is_ok()
    };
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let files: Vec<PathBuf> = entries.map(|entry| entry.path()).filter(is_map).collect();
    let mut taken = Vec::new();
    let mut take = |kinds: &[&str]| {
        let fitting: Vec<_> = files.iter().filter(|file| is_one_of(kinds, file)).collect();
        let [file] = fitting[..] else { return None };
        taken.push(file_name(file));
        Some(Texture::new(read_image(file)))
    };
    let maps = &mut material.maps;
    (maps.color, maps.normal) = (take(COLOR), take(NORMAL));
    // Nothing says how high a height is, so normals are the better guess.
    if maps.normal.is_none() {
        maps.displacement = take(HEIGHT);
    }
    if maps.color.is_some() {
        material.base_color = [1.0; 4];
    }
    taken
}

//! Tells a sequence of clouds or scans from one mesh in motion.
//!
//! A mesh take with one bad frame must still be refused, so a single odd count decides nothing.

use std::path::{Path, PathBuf};

use mimique_rig::Rig;

use crate::folder::mesh_file::read_start;
use crate::folder::names::parent;
use crate::ply::{self, points::Outline};
use crate::stereo::Capture;
use crate::text::{decode, read_bytes};

/// The number of frames that are looked at.
const SAMPLES: usize = 5;
/// A constant set of fewer points than this is more likely markers than a surface.
const FEWEST_POINTS: usize = 1000;

/// The outline of an OBJ or PLY file, and whether it is a PLY.
fn outline(file: &Path) -> Option<(Outline, bool)> {
    let start = read_start(file, 1 << 16).ok()?;
    if ply::is_ply(&start) {
        return ply::points::outline(&start).ok().map(|outline| (outline, true));
    }
    let bytes = read_bytes(file).ok()?;
    let text = decode(&bytes);
    let words = || text.lines().filter_map(|line| line.split_ascii_whitespace().next());
    let points = words().filter(|&word| word == "v").count();
    Some((Outline { points, has_faces: words().any(|word| word == "f") }, false))
}

/// Whether `files`, the frames at `path`, share no points.
pub(in crate::takes) fn are_clouds(path: &Path, files: &[PathBuf], rig: Option<&Rig>) -> bool {
    let Some((first, is_ply)) = outline(&files[0]) else { return false };
    let folder = if path.is_dir() { path } else { parent(path) };
    if is_ply && !first.has_faces && (first.points == 0 || folder.join(Capture::FILE).is_file()) {
        return true;
    }
    if rig.is_some_and(|rig| rig.mesh.points.len() == first.points) {
        return false;
    }
    let mut indices: Vec<_> = (0..SAMPLES).map(|i| i * (files.len() - 1) / (SAMPLES - 1)).collect();
    indices.dedup();
    let others = indices[1..].iter().filter_map(|&index| Some(outline(&files[index])?.0));
    let (has_faces, points) = (first.has_faces, first.points);
    let outlines: Vec<_> = std::iter::once(first).chain(others).collect();
    let mut counts: Vec<_> = outlines.iter().map(|outline| outline.points).collect();
    counts.sort_unstable();
    if is_ply && !has_faces {
        return counts[0] != counts[counts.len() - 1] || rig.is_some() && points >= FEWEST_POINTS;
    }
    let filled = || outlines.iter().filter(|outline| outline.points > 0);
    counts.retain(|&count| count > 0);
    counts.dedup();
    counts.len() >= filled().count().clamp(2, 3)
        && counts[0] >= FEWEST_POINTS
        && filled().map(|outline| outline.has_faces).is_sorted_by(|a, b| a == b)
}

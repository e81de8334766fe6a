//! Meshes, rig folders, takes, masks and marker maps, and the small inputs that their tests share.

mod bare;
mod c3d;
mod caches;
mod clouds;
mod damage;
mod folders;
mod masks;
mod meshes;
mod records;
mod sequences;
mod spaces;
mod trc;

use std::fmt::Debug;
use std::path::{Path, PathBuf};

use glam::Vec3;
use mimique_core::{Progress, Result, Warnings};
use mimique_formats::folder::read_rig;
use mimique_formats::space::SpaceHint;
use mimique_formats::takes::{self, OpenTake, TakeOptions};
use mimique_mesh::Mesh;
use mimique_rig::{Axes, FileSpace, Frame, MemoryTake, Rig, Shape, Take, TakeKind, Units};

struct Scratch(tempfile::TempDir);

impl Scratch {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn root(&self) -> &Path {
        self.0.path()
    }

    fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    fn file(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    /// Writes `take` under `name`, in metres.
    fn take(&self, name: &str, take: &dyn Take) -> PathBuf {
        save(&self.path(name), take, FileSpace::default()).unwrap();
        self.path(name)
    }
}

fn save(path: &Path, take: &dyn Take, space: FileSpace) -> Result<Warnings> {
    let mut warnings = Warnings::new();
    takes::write(path, take, space, None, &Progress::default(), &mut warnings).map(|()| warnings)
}

fn listing(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|e| e.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// Takes coordinates as they are written.
fn as_written() -> SpaceHint {
    FileSpace::default().into()
}

fn in_units(units: Units) -> FileSpace {
    FileSpace::new(units, Axes::YUp)
}

fn rig_at(path: &Path, hint: SpaceHint) -> Result<(Rig, Warnings)> {
    let mut warnings = Warnings::new();
    read_rig(path, &hint, &mut warnings).map(|rig| (rig, warnings))
}

fn open_with(path: &Path, options: TakeOptions, rig: Option<&Rig>) -> Result<(OpenTake, Warnings)> {
    let mut warnings = Warnings::new();
    takes::open(path, &options, rig, &mut warnings).map(|take| (take, warnings))
}

fn raw_options() -> TakeOptions {
    let mut options = TakeOptions::default();
    options.space = as_written();
    options
}

/// Opens a take with its coordinates as they are written.
fn open_raw(path: &Path) -> Result<(Box<dyn Take>, Warnings)> {
    open_with(path, raw_options(), None).map(|(opened, warnings)| (opened.take, warnings))
}

/// Every frame, with NaN for gaps.
fn frames(take: &dyn Take) -> Result<Vec<Vec<Vec3>>> {
    let mut frame = Frame::default();
    let read = |index| {
        take.read(index, &mut frame)?;
        let seen = |(at, &point)| if frame.is_valid(at) { point } else { Vec3::NAN };
        Ok(frame.points.iter().enumerate().map(seen).collect())
    };
    (0..take.info().frame_count).map(read).collect()
}

fn raw_frames(path: &Path) -> Result<Vec<Vec<Vec3>>> {
    frames(&*open_raw(path)?.0)
}

#[track_caller]
fn assert_near(found: &[Vec3], expected: &[Vec3], tolerance: f32) {
    assert_eq!(found.len(), expected.len());
    for (at, (a, b)) in found.iter().zip(expected).enumerate() {
        let agree = a.abs_diff_eq(*b, tolerance) || (a.is_nan() && b.is_nan());
        assert!(agree, "point {at} is {a}, not {b}");
    }
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, words: &[&str]) {
    let Err(error) = result else { panic!("it was accepted") };
    assert!(error.file().is_some(), "no file is named: {error}");
    words.iter().for_each(|word| assert!(error.to_string().contains(word), "no {word}: {error}"));
}

#[track_caller]
fn assert_warned(warnings: &Warnings, words: &str) {
    assert!(warnings.iter().any(|w| w.message.contains(words)), "no {words}: {warnings:?}");
}

#[track_caller]
fn assert_none(items: &[impl Debug]) {
    assert!(items.is_empty(), "{items:?}");
}

/// A lopsided dome of 7 × 7 vertices and the size of a face, looking along +Z.
fn dome() -> Mesh {
    let point = |index: u32| {
        let (x, y) = ((index % 7) as f32 / 3.0 - 1.0, (index / 7) as f32 / 3.0 - 1.0);
        Vec3::new(0.08 * x, 0.1 * y, 0.1 - 0.04 * x * x - 0.02 * y * y + 0.005 * x)
    };
    let quads = (0..42).filter(|corner| corner % 7 != 6).map(|a| [a, a + 1, a + 8, a + 7]);
    Mesh::new((0..49).map(point).collect(), quads.collect())
}

/// The dome, with a shape of each name. The first moves the lowest row, the next the one above.
fn dome_rig(names: &[&str]) -> Rig {
    let shape = |(index, name): (usize, &&str)| {
        let moves = |vertex: usize| vertex / 7 == index % 7 || (index == 0 && vertex == 48);
        let offset = |vertex| Vec3::new(0.001, -0.004, 0.002) * f32::from(moves(vertex));
        Shape::from_offsets(*name, (0..49).map(offset))
    };
    Rig::new(dome(), names.iter().enumerate().map(shape).collect()).unwrap()
}

/// Frames in which every coordinate is a different whole number.
fn counting(frames: usize, points: usize) -> Vec<Vec<Vec3>> {
    let point = |index: usize| Vec3::new(1.0, 2.0, 3.0) + (3 * index) as f32;
    (0..frames).map(|frame| (0..points).map(|at| point(frame * points + at)).collect()).collect()
}

fn mesh_take(frames: Vec<Vec<Vec3>>) -> MemoryTake {
    MemoryTake::new(TakeKind::Mesh, frames)
}

fn obj_text(points: &[Vec3], faces: impl IntoIterator<Item = Vec<u32>>) -> String {
    let vertices = points.iter().map(|p| format!("v {} {} {}\n", p.x, p.y, p.z));
    let corners = |face: Vec<u32>| face.iter().map(|v| format!(" {}", v + 1)).collect::<String>();
    vertices.chain(faces.into_iter().map(|face| format!("f{}\n", corners(face)))).collect()
}

fn faces_of(mesh: &Mesh) -> Vec<Vec<u32>> {
    mesh.polygons.iter().map(<[u32]>::to_vec).collect()
}

/// The same surface with vertices `a` and `b` numbered the other way round.
fn swapped_text(mesh: &Mesh, a: u32, b: u32) -> String {
    let mut points = mesh.points.clone();
    points.swap(a as usize, b as usize);
    let swap = |&v: &u32| {
        if v == a {
            b
        } else if v == b {
            a
        } else {
            v
        }
    };
    obj_text(&points, mesh.polygons.iter().map(|face| face.iter().map(swap).collect()))
}

fn utf16(text: &str, encode: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(encode).collect()
}

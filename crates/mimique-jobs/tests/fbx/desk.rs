//! A folder to work in, and the ways to see what a file shows.

use std::path::{Path, PathBuf};

use glam::{DQuat, DVec3, Vec3};
use mimique_jobs::Runner;
use mimique_mesh::Pose;
use mimique_rig::{Clip, Curve, Frame, HeadKey, Rate};
use tempfile::TempDir;

/// Frames of points, in metres with Y up.
pub type Frames = Vec<Vec<Vec3>>;

/// A hundredth of a millimetre.
pub const TOLERANCE: f32 = 1e-5;

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

pub fn awkward() -> PathBuf {
    fixture("awkward.fbx")
}

pub struct Desk {
    folder: TempDir,
    pub runner: Runner,
}

impl Desk {
    pub fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), runner: Runner::default() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn put(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    /// The warnings since the last call.
    pub fn warnings(&mut self) -> String {
        let warnings = std::mem::take(&mut self.runner.warnings);
        warnings.iter().map(|warning| format!("{warning}\n")).collect()
    }

    pub fn convert(&mut self, input: &Path, name: &str) -> PathBuf {
        self.runner.convert(input, None, self.path(name)).unwrap();
        self.path(name)
    }

    pub fn bake(&mut self, rig: &Path, clip: &Path, name: &str) -> PathBuf {
        self.runner.bake(rig, clip, self.path(name)).unwrap();
        self.path(name)
    }

    pub fn save_clip(&mut self, clip: &Clip) -> PathBuf {
        Runner::default().save_clip(clip, self.path("clip.json")).unwrap();
        self.path("clip.json")
    }

    /// What `bake` makes of `clip` on `rig`.
    pub fn played(&mut self, rig: &Path, clip: &Path) -> Frames {
        let cache = self.bake(rig, clip, "played.npy");
        let (mut reader, space) =
            (Runner::default(), Runner::default().open_rig(rig).unwrap().space);
        (reader.settings.units, reader.settings.axes) = (Some(space.units), Some(space.axes));
        frames(&mut reader, &cache)
    }
}

pub fn frames(runner: &mut Runner, take: &Path) -> Frames {
    let (take, mut frame) = (runner.open_take(take, None).unwrap(), Frame::default());
    let read = |index| {
        take.read(index, &mut frame).unwrap();
        frame.points.clone()
    };
    (0..take.info().frame_count).map(read).collect()
}

pub fn farthest(a: &[Vec<Vec3>], b: &[Vec<Vec3>]) -> f32 {
    assert_eq!((a.len(), a[0].len()), (b.len(), b[0].len()));
    let distances = a.iter().flatten().zip(b.iter().flatten()).map(|(a, b)| a.distance(*b));
    distances.max_by(f32::total_cmp).unwrap()
}

/// Four frames at 30 a second, in which these curves run between two values and the head moves.
pub fn performance(curves: &[(&str, f64, f64)]) -> Clip {
    let mut clip = Clip::default();
    let curve =
        |&(name, from, to): &(&str, f64, f64)| Curve::from_samples(name, [(0.0, from), (0.1, to)]);
    (clip.curves, clip.rate) = (curves.iter().map(curve).collect(), Rate::new(30, 1));
    let rotation = DQuat::from_scaled_axis(DVec3::new(0.2, 0.4, 0.1));
    let moved = Pose { rotation, translation: DVec3::new(0.01, 0.02, -0.01) };
    clip.head = vec![HeadKey::new(0.0, Pose::IDENTITY), HeadKey::new(0.1, moved)];
    clip
}

/// The file as `ufbx` loads it, in metres with Y up.
pub fn scene(path: &Path) -> ufbx::SceneRoot {
    let target_axes = ufbx::CoordinateAxes::right_handed_y_up();
    let options = ufbx::LoadOpts { target_axes, target_unit_meters: 1.0, ..Default::default() };
    ufbx::load_file(path.to_str().unwrap(), options).unwrap()
}

/// The visible meshes on each frame of the first take, as `ufbx` deforms them with no help from us.
pub fn evaluated(path: &Path) -> Frames {
    let scene = scene(path);
    let (take, fps) = (&scene.anim_stacks[0], scene.settings.frames_per_second);
    let frame = |frame: usize| {
        let options = ufbx::EvaluateOpts { evaluate_skinning: true, ..Default::default() };
        let time = take.time_begin + frame as f64 / fps;
        let posed = ufbx::evaluate_scene(&scene, &take.anim, time, options).unwrap();
        let mut nodes: Vec<_> =
            posed.nodes.iter().filter(|n| n.visible && n.mesh.is_some()).collect();
        nodes.sort_by_key(|node| node.element.element_id);
        let mut points = Vec::new();
        for (node, mesh) in nodes.iter().map(|node| (node, node.mesh.as_ref().unwrap())) {
            for &point in mesh.skinned_position.values.iter() {
                let placed = ufbx::transform_position(&node.geometry_to_world, point);
                let ufbx::Vec3 { x, y, z } = if mesh.skinned_is_local { placed } else { point };
                points.push(DVec3::new(x, y, z).as_vec3());
            }
        }
        points
    };
    (0..=((take.time_end - take.time_begin) * fps).round() as usize).map(frame).collect()
}

//! Alembic and USD through the jobs, judged by Blender and by Pixar's `usd-core`.

mod bad_input;
mod blender;
mod pixar;
mod round_trips;
mod takes;

use std::path::{Path, PathBuf};
use std::process::Command;

use glam::{DQuat, DVec3, Vec2, Vec3};
use mimique_jobs::Runner;
use mimique_mesh::{Bounds, Mesh, Pose};
use mimique_rig::{
    Clip, Curve, Drive, FaceGraph, Frame, HeadKey, Joint, Rate, Rig, Shape, Start, Units,
};

/// How far, in metres, another program's vertex may lie from ours.
const TOLERANCE: f32 = 1e-5;

type Frames = Vec<Vec<Vec3>>;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/usd").join(name)
}

/// A folder for one test's files.
struct Desk(tempfile::TempDir);

impl Desk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn at(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        std::fs::create_dir_all(self.at(name).parent().unwrap()).unwrap();
        std::fs::write(self.at(name), content).unwrap();
        self.at(name)
    }

    /// Saves the rig and the clip as `rig.glb` and `clip.json`.
    fn save(&self, rig: &Rig, clip: &Clip) -> [PathBuf; 2] {
        Runner::default().save_rig(rig, self.at("rig.glb")).unwrap();
        Runner::default().save_clip(clip, self.at("clip.json")).unwrap();
        ["rig.glb", "clip.json"].map(|name| self.at(name))
    }

    /// Runs the `steps` of a script in `tools/` here, and returns its results.
    fn judge(&self, mut python: Command, script: &str, steps: &str) -> Vec<String> {
        python.arg(mimique_testkit::repository().join("tools").join(script));
        let printed =
            mimique_testkit::run(python.args(steps.split_whitespace()).current_dir(self.0.path()));
        printed.lines().filter_map(|line| line.strip_prefix("RESULT ")).map(Into::into).collect()
    }
}

fn frames_with(runner: &mut Runner, path: &Path) -> Frames {
    let take = runner.open_take(path, None).unwrap();
    let read = |index| {
        let mut frame = Frame::default();
        take.read(index, &mut frame).map(|()| frame.points).unwrap()
    };
    (0..take.info().frame_count).map(read).collect()
}

/// The frames of a take in metres. A NumPy file is taken to be in metres, with Y up.
fn frames(path: &Path) -> Frames {
    let mut runner = Runner::default();
    runner.settings.units = path.extension().is_some_and(|e| e == "npy").then_some(Units::Meters);
    frames_with(&mut runner, path)
}

/// What `bake` would write, in metres with Y up.
fn played(rig: &Path, clip: &Path) -> Frames {
    let desk = Desk::new();
    Runner::default().bake(rig, clip, desk.at("baked.abc")).unwrap();
    frames(&desk.at("baked.abc"))
}

#[track_caller]
fn assert_close(ours: &Frames, theirs: &Frames, what: &str) {
    let sizes = |frames: &Frames| frames.iter().map(Vec::len).collect::<Vec<_>>();
    assert_eq!(sizes(ours), sizes(theirs), "{what}");
    let pairs = ours.iter().flatten().zip(theirs.iter().flatten());
    let worst = pairs.map(|(a, b)| a.distance(*b)).fold(0.0, f32::max);
    assert!(worst < TOLERANCE, "{what}: {} mm apart", worst * 1000.0);
}

fn warned(runner: &Runner, words: &str) -> bool {
    runner.warnings.iter().any(|warning| warning.message.contains(words))
}

/// A sheet of 36 vertices in centimetres, with UVs and a shape for each of `names`.
fn sheet(names: &[&str]) -> Rig {
    let place = |v: u32| Vec2::new((v % 6) as f32, (v / 6) as f32) / 5.0;
    let points = (0..36).map(|v| (place(v) * 0.2).extend(0.1 * (place(v) - 0.5).length_squared()));
    let faces = (0..30).filter(|v| v % 6 < 5).map(|v| [v, v + 1, v + 7, v + 6]);
    let mut mesh = Mesh::new(points.collect(), faces.collect());
    (mesh.uvs, mesh.corner_uvs) = ((0..36).map(place).collect(), mesh.polygons.corners().into());
    let shape = |(name, seed): (&&str, u32)| {
        let offset =
            |v: u32| Vec3::from_array([1, 2, 3].map(|k| ((v * k * seed) as f32).sin() * 0.004));
        Shape::from_offsets(*name, (0..36).map(offset))
    };
    let mut rig = Rig::new(mesh, names.iter().zip(1..).map(shape).collect()).unwrap();
    rig.space.units = Units::Centimeters;
    rig
}

/// `count` frames at 30 a second, in which many controls and the head move.
fn performance(rig: &Rig, count: usize, start: Option<f64>) -> Clip {
    let rate = Rate::new(30, 1).unwrap();
    let mut clip = Clip::default();
    for (node, seed) in rig.graph.controls().zip(1..).step_by(rig.graph.controls().len() / 20 + 1) {
        let value =
            |frame: usize| node.max * (0.3 + 0.3 * (frame as f64 * 0.9 + f64::from(seed)).sin());
        clip.curves
            .push(Curve::from_samples(&node.name, (0..count).map(|f| (rate.time(f), value(f)))));
    }
    let pose = |step: f64| Pose {
        rotation: DQuat::from_scaled_axis(DVec3::new(0.02, 0.05, -0.01) * step),
        translation: DVec3::new(0.003, -0.001, 0.002) * step,
    };
    clip.head =
        (0..count).map(|frame| HeadKey::new(rate.time(frame), pose(frame as f64))).collect();
    (clip.rate, clip.start) = (Some(rate), start.map(Start::Frame));
    clip
}

/// The built-in macaque with joints added and moving, as `rig.glb` and `clip.json`.
fn macaque(desk: &Desk, count: usize) -> [PathBuf; 2] {
    let mut rig = Runner::default().open_rig("builtin:macaque").unwrap();
    rig.grooms.clear();
    // Painting its maps would take most of the test's time.
    rig.mesh.materials.iter_mut().for_each(|m| *m = mimique_mesh::Material::new(&m.name));
    // It has no joints of its own. A neck, a head and a muzzle share its vertices by height and depth.
    let mut nodes = rig.graph.nodes().to_vec();
    let (open, smile) = (rig.graph.find("jawOpen").unwrap(), rig.graph.find("AU12").unwrap());
    nodes[smile] = nodes[smile].clone().with_limits(-1.0, 2.0);
    rig.graph = FaceGraph::new(nodes).unwrap();
    let bounds = Bounds::of(rig.mesh.points.iter().copied()).unwrap();
    let center = bounds.center().as_dvec3();
    let mut muzzle = Joint::new("muzzle", Some(1), center + DVec3::new(0.0, 0.01, 0.02));
    muzzle.drives.push(Drive::new(open, DVec3::new(0.2, 0.05, 0.0), DVec3::new(0.0, 0.0, 0.004)));
    let neck = Joint::new("neck", None, center - DVec3::Y * 0.06);
    rig.skeleton.joints = vec![neck, Joint::new("head", Some(0), center), muzzle];
    for point in &rig.mesh.points {
        let share = (*point - bounds.min) / bounds.size();
        let (head, muzzle) = ((share.y * 4.0).min(1.0), (share.z * 4.0 - 3.0).max(0.0));
        rig.skeleton.skin.push([(0, 1.0 - head), (1, head * (1.0 - muzzle)), (2, head * muzzle)]);
    }
    assert_eq!(rig.neck().map(|neck| neck.joint), Some(1));
    let mut clip = performance(&rig, count, None);
    for (name, from, to) in [("jawOpen", 0.1, 0.9), ("AU12", -0.5, 1.5)] {
        clip.curves.retain(|curve| curve.name != name);
        clip.curves.push(Curve::from_samples(name, [(0.0, from), (clip.duration(), to)]));
    }
    desk.save(&rig, &clip)
}

//! What the fuzz targets share: a scratch file, a small rig, and checks of what was read.

mod mutate;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use glam::{Vec2, Vec3};
use mimique_formats::gltf;
use mimique_formats::outline::Outline;
use mimique_formats::takes::MovingMesh;
use mimique_mesh::{Group, Material, Mesh};
use mimique_rig::{Axes, Clip, FileSpace, Frame, Rig, Shape, Take, Units};

pub use mutate::mutate;

/// Beyond this many vertices or keys, using what was read would only slow the search.
pub const SMALL: usize = 20_000;

static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    // libFuzzer's hook would also abort on the panics of other people's decoders, which our
    // readers catch. One that isn't caught still ends the run.
    drop(std::panic::take_hook());
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    let folder = std::env::temp_dir().join(format!("mimique-fuzz-{}", std::process::id()));
    std::fs::create_dir_all(&folder).unwrap();
    folder
});

/// The path of `name` in this process's scratch folder.
pub fn scratch(name: &str) -> PathBuf {
    FOLDER.join(name)
}

/// A scratch file called `name` that holds `bytes`.
pub fn file(name: &str, bytes: &[u8]) -> PathBuf {
    let path = scratch(name);
    std::fs::create_dir_all(path.parent().unwrap_or(Path::new("."))).unwrap();
    std::fs::write(&path, bytes).unwrap();
    path
}

/// A dome of 12 × 12 vertices, with the names that the setup fixtures use.
pub static RIG: LazyLock<Rig> = LazyLock::new(|| {
    const SHAPES: &str = "jawOpen,jawHalf,jawLeft,jawRight,mouthSmile_L,smileFix,browInnerUp_L,\
                          browInnerUp_R,eyeBlink_L,spare ü";
    let uvs: Vec<_> =
        (0..144_u8).map(|v| Vec2::new((v % 12).into(), (v / 12).into()) / 11.0).collect();
    let points = uvs.iter().map(|uv| 0.2 * uv.extend(-(uv - 0.5).length_squared()));
    let quads = (0..131).filter(|v| v % 12 != 11).map(|v| [v, v + 1, v + 13, v + 12]);
    let mut mesh = Mesh::new(points.collect(), quads.collect());
    (mesh.uvs, mesh.corner_uvs) = (uvs, mesh.polygons.corners().to_vec());
    mesh.groups.push(Group::new("chin", vec![0, 1, 2]));
    mesh.materials = vec![Material::new("skin")];
    mesh.polygon_materials = vec![0; mesh.polygons.len()];
    let lift = |name| Shape::from_offsets(name, [Vec3::ZERO, Vec3::Z * 0.01]);
    let mut rig = Rig::new(mesh, SHAPES.split(',').map(lift).collect()).unwrap();
    rig.space = FileSpace::new(Units::Centimeters, Axes::YUp);
    rig
});

/// Poses a rig that a reader has accepted.
pub fn use_rig(rig: &Rig) {
    let is_quick = rig.relaxations.iter().all(|each| each.options.iterations < 100);
    if rig.validate().is_ok() && rig.mesh.points.len() < SMALL && is_quick {
        let posed = rig.pose(&vec![0.5; rig.graph.controls().len()]);
        assert_eq!(posed.len(), rig.mesh.points.len());
    }
}

/// Writes a small rig in each scene format, with the hierarchy that it came from.
pub fn convert(rig: &Rig, outline: &Outline) {
    if rig.mesh.points.len() > SMALL / 10 || rig.shapes.len() > 50 || !rig.relaxations.is_empty() {
        return;
    }
    let (warnings, nodes) = (&mut Default::default(), mimique_fbx::Source::Outline(outline));
    _ = gltf::write(&scratch("new.glb"), rig, gltf::Source::Outline(outline), None, warnings);
    _ = mimique_usd::write_rig(&scratch("new.usdz"), (rig, Some(outline)), None, warnings);
    _ = mimique_fbx::write(&scratch("new.fbx"), (rig, nodes), None, Default::default(), warnings);
}

/// Samples a clip that a reader has accepted.
pub fn use_clip(clip: &Clip) {
    if clip.validate().is_ok() {
        let time = clip.duration() / 2.0;
        std::hint::black_box(clip.head_at(time));
        std::hint::black_box(clip.curves.iter().map(|curve| curve.value_at(time)).sum::<f64>());
    }
}

/// Reads the first and last frames of a take that has opened. No point may be NaN.
pub fn use_take(take: &dyn Take) {
    let (info, mut frame) = (take.info(), Frame::default());
    std::hint::black_box(info.duration());
    for index in [0, info.frame_count.saturating_sub(1)] {
        if take.read(index, &mut frame).is_ok() {
            assert!(frame.points.iter().all(|point| !point.is_nan()));
        }
    }
}

/// As [`use_take`], for the cache in the file at `path`.
pub fn use_moving(moving: MovingMesh, path: &Path) {
    if let Ok(opened) = moving.into_take(path, &Default::default(), None, &mut Default::default()) {
        use_take(&*opened.take);
    }
}

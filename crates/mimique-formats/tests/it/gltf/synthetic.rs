//! A synthetic rig and clip that use every feature, and the check that a file plays them.

use glam::{DQuat, DVec3, Vec2, Vec3};
use mimique_core::Warnings;
use mimique_mesh::{Group, Material, Mesh, Pose};
use mimique_rig::{
    Alias, Axes, Clip, Curve, Drive, FileSpace, HeadKey, Interval, Joint, Key, Owner, Rig, Shape,
    Start, Units, conventions,
};

use super::sketch::Sketch;
use super::{Opened, rate};

/// Two quads with a UV and material seam between them, a triangle, and a vertex in no polygon.
pub fn mesh() -> Mesh {
    let grid =
        (0..8).map(|i| Vec3::new((i % 3) as f32, (i / 3) as f32, (i % 2) as f32 / 4.0) / 10.0);
    let polygons: [&[u32]; 3] = [&[1, 2, 5, 4], &[0, 1, 4, 3], &[3, 4, 6]];
    let mut mesh = Mesh::new(grid.collect(), polygons.into_iter().collect());
    mesh.uvs = (0..11).map(|i| Vec2::new(i as f32 / 11.0, 0.1 * (i % 4) as f32)).collect();
    mesh.corner_uvs = (0..11).rev().collect();
    mesh.colors = (0..8).map(|i| [i as f32 / 8.0, 0.5, 0.25, 1.0]).collect();
    mesh.materials = ["skin", "unused", "lips"].map(Material::new).into();
    mesh.materials[2].base_color = [0.6, 0.1, 0.1, 0.5];
    mesh.materials[2].alpha = mimique_mesh::Alpha::Blend;
    mesh.polygon_materials = vec![2, 0, 0];
    mesh.groups = vec![Group::new("mouth", vec![2, 0]), Group::new("empty", Vec::new())];
    mesh
}

/// Shapes with a corrective and an in-between, and a chain of joints, from a file in centimetres.
pub fn rig() -> Rig {
    let names = [
        "jawOpen",
        "mouthPucker",
        "jawOpen-mouthPucker",
        "jawOpen@0.5",
        "eyeLookUpLeft",
        "vrc.v_sil",
    ];
    let shape = |(index, name): (usize, &str)| {
        let moves = |v: usize| index < 5 && (index == 0 || (v + index).is_multiple_of(3));
        let offset = |v: usize| Vec3::new(v as f32, index as f32 - 2.5, 3.0) / 500.0;
        Shape::from_offsets(name, (0..8).map(|v| if moves(v) { offset(v) } else { Vec3::ZERO }))
    };
    let mut rig = Rig::new(mesh(), names.into_iter().enumerate().map(shape).collect()).unwrap();
    conventions::apply(&mut rig, &mut Warnings::new());
    for index in 0..6 {
        let pivot = DVec3::new(0.02 * index as f64, 0.125, -0.0625);
        let parent = [None, Some(0), Some(1), None, Some(0), Some(3)][index];
        let mut joint = Joint::new(format!("bone {index}"), parent, pivot);
        let (turn, slide) =
            (DVec3::new(0.4, 0.1 * index as f64, -0.2), DVec3::new(0.0, -0.01, 0.004));
        if index != 1 {
            joint.drives =
                vec![Drive::new(0, turn, slide), Drive::new(4, DVec3::Y * 0.3, DVec3::ZERO)];
        }
        rig.skeleton.joints.push(joint);
    }
    let many = [(0, 0.25), (1, 0.25), (2, 0.125), (3, 0.125), (4, 0.125), (5, 0.125)];
    let skins: [&[(u32, f32)]; 8] =
        [&[(2, 1.0)], &[(1, 0.5)], &[], &many, &[(3, 0.75), (0, 0.25)], &[(5, 1.0)], &[], &[]];
    skins.into_iter().for_each(|influences| rig.skeleton.skin.push(influences.iter().copied()));
    rig.space = FileSpace::new(Units::Centimeters, Axes::ZUp);
    rig.aliases = vec![Alias::new("kiss", "mouthPucker", 1.0)];
    rig.anatomy.jaw = vec![0, 1];
    rig.validate().unwrap();
    rig
}

/// Half a second in which every control of `rig` and the head move.
pub fn clip(rig: &Rig) -> Clip {
    let mut clip = Clip::default();
    for (index, node) in rig.graph.controls().enumerate() {
        let wave =
            |frame| (rate().time(frame), 0.5 + 0.5 * (0.4 * frame as f64 + index as f64).sin());
        clip.curves.push(Curve::from_samples(&node.name, (0..16).map(wave)));
    }
    if let Some(curve) = clip.curves.get_mut(1) {
        curve.keys = vec![Key::new(0.0, 0.1, 0.0, 2.0), Key::new(0.4, 0.9, 0.0, 0.0)];
        curve.owner = Owner::Artist;
    }
    let pose = |t: f64| Pose {
        rotation: DQuat::from_scaled_axis(DVec3::new(0.3, 8.0 * t, -0.2)),
        translation: DVec3::new(0.05, -t / 10.0, 0.02),
    };
    clip.head = [0.0, 0.2, 0.5].map(|time| HeadKey::new(time, pose(time))).into();
    (clip.rate, clip.start) = (Some(rate()), Some(Start::Frame(1001.0)));
    clip.words = vec![Interval::new(0.1, 0.4, "hello")];
    clip
}

/// Checks that a plain viewer shows the corners that `rig` has under `clip`, at rest and in each frame.
///
/// The file's own coordinates are in `space`.
#[track_caller]
pub fn assert_plays(file: &Opened, rig: &Rig, clip: &Clip, space: FileSpace) {
    let (sketch, triangles) = (Sketch::load(&file.path), rig.mesh.polygons.triangles());
    for key in (0..rate().frame_count(clip.duration())).map(Some).chain([None]) {
        let time = key.map(|key| rate().time(key));
        let curves = rig.graph.controls().map(|node| clip.curve(&node.name).unwrap());
        let values = time.map_or(rig.graph.defaults(), |t| curves.map(|c| c.value_at(t)).collect());
        let (mut points, head) = (Vec::new(), time.map_or(Pose::IDENTITY, |t| clip.head_at(t)));
        rig.pose_moved(&mimique_rig::Relaxers::new(rig), &values, (rig.neck(), head), &mut points);
        let mut shown: Vec<Vec3> = sketch.play(key).into_iter().map(|p| space.import(p)).collect();
        assert_eq!(shown.len(), triangles.len() * 3);
        for &vertex in triangles.as_flattened() {
            let expected = points[vertex as usize];
            let found = shown.iter().position(|point| point.distance(expected) < 2e-6);
            shown.swap_remove(found.unwrap_or_else(|| panic!("key {key:?} lacks vertex {vertex}")));
        }
    }
}

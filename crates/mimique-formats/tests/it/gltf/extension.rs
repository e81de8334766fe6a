//! New files, and the `MIMIQUE_rig` extension.

use glam::{Vec2, Vec3};
use mimique_core::Warnings;
use mimique_formats::gltf;
use mimique_formats::space::SpaceHint;
use mimique_mesh::Mesh;
use mimique_rig::{Rig, Shape, Units};
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::json;

use super::sketch::Sketch;
use super::{Opened, assert_near, synthetic};

#[test]
fn a_rig_comes_back_exactly_from_either_container() {
    let rig = synthetic::rig();
    for name in ["out.glb", "out.GLTF"] {
        let file = Opened::written(name, &rig, None, None);
        file.assert_quiet();
        assert_eq!(file.rig, rig);
    }
}

/// The fixture was written from the synthetic rig and clip by the first version of the extension.
#[test]
fn the_first_version_still_opens() {
    let (file, rig) = (Opened::fixture("version_1.glb"), synthetic::rig());
    file.assert_quiet();
    assert_eq!(file.rig, rig);
    let (clip, expected) = (file.clip(), synthetic::clip(&rig));
    assert_eq!(
        (&clip.curves[1], &clip.words, clip.start),
        (&expected.curves[1], &expected.words, expected.start)
    );
    assert!((clip.curves[0].value_at(0.3) - expected.curves[0].value_at(0.3)).abs() < 1e-12);
    assert!(clip.head_at(0.2).rotation.abs_diff_eq(expected.head_at(0.2).rotation, 1e-12));
}

#[test]
fn both_copies_of_a_seam_vertex_rise_and_shade_together() {
    let lift =
        Shape::from_offsets("lift", (0..8).map(|vertex| Vec3::Z * f32::from(vertex == 1) / 10.0));
    let rig = Rig::new(synthetic::mesh(), vec![lift]).unwrap();
    let mut sketch = Sketch::load(&Opened::written("out.glb", &rig, None, None).path);
    let mut turned = Vec::new();
    for primitive in sketch.json["meshes"][0]["primitives"].as_array().unwrap() {
        let [points, normals, turns] = [
            &primitive["attributes"]["POSITION"],
            &primitive["attributes"]["NORMAL"],
            &primitive["targets"][0]["NORMAL"],
        ]
        .map(|accessor| bytemuck::cast_slice::<f32, Vec3>(&sketch.numbers(accessor)).to_vec());
        let copy = points.iter().position(|&point| point == rig.mesh.points[1]).unwrap();
        turned.push(normals[copy] + turns[copy]);
    }
    let posed =
        mimique_mesh::vertex_normals(&rig.pose(&[1.0]), &rig.mesh.polygons.triangles(), None);
    assert_near(&turned, &[posed[1]; 2], 1e-6);

    sketch.json["extensions"] = json!({});
    let plain = sketch.open();
    let lifted: Vec<Vec3> =
        plain.rig.shapes[0].iter().map(|(v, offset)| plain.rig.mesh.points[v] + offset).collect();
    assert_near(&lifted, &[rig.pose(&[1.0])[1]; 2], 0.0);
}

#[test]
fn normals_turn_with_a_neutral_that_has_moved() {
    let synthetic = synthetic::mesh();
    // The last point is on no polygon, so it has no normal to turn.
    let mesh = Mesh::new(synthetic.points[..7].to_vec(), synthetic.polygons);
    let source = Opened::written("in.glb", &Rig::new(mesh, vec![]).unwrap(), None, None);
    let normals = |file: &Opened| {
        let sketch = Sketch::load(&file.path);
        let accessor = &sketch.json["meshes"][0]["primitives"][0]["attributes"]["NORMAL"];
        bytemuck::cast_slice::<f32, Vec3>(&sketch.numbers(accessor)).to_vec()
    };
    let (mut rig, turn) = (source.rig.clone(), glam::Quat::from_rotation_x(0.5));
    rig.mesh.points.iter_mut().for_each(|point| *point = turn * *point);
    let expected: Vec<Vec3> = normals(&source).iter().map(|&normal| turn * normal).collect();
    assert_near(&normals(&Opened::written("out.glb", &rig, Some(&source), None)), &expected, 1e-5);
}

#[test]
fn a_large_mesh_gets_wide_indices_and_sparse_targets() {
    let points = (0..70_000).map(|i| Vec3::new((i / 2) as f32 * 1e-5, (i % 2) as f32 * 0.1, 0.0));
    let mesh =
        Mesh::new(points.collect(), (0..34_999).map(|i| [0, 2, 3, 1].map(|c| 2 * i + c)).collect());
    let shape =
        Shape::from_offsets("tip", (0..70_000).map(|i| Vec3::Z * f32::from(i == 69_999) / 100.0));
    let rig = Rig::new(mesh, vec![shape]).unwrap();
    let file = Opened::written("out.glb", &rig, None, None);
    assert!(file.rig == rig);
    let json = Sketch::load(&file.path).json;
    let target = json["meshes"][0]["primitives"][0]["targets"][0]["POSITION"].as_u64().unwrap();
    assert_eq!(json["accessors"][target as usize]["sparse"]["count"], 1);
}

#[test]
fn a_change_by_another_tool_makes_the_extension_stale() {
    let rig = synthetic::rig();
    let original = Sketch::load(&Opened::unchecked("out.glb", &rig, None, None).path);
    let edits: [fn(&mut Sketch); 6] = [
        |sketch| sketch.bytes[0] ^= 1,
        |sketch| sketch.json["nodes"][1]["scale"] = json!([2, 2, 2]),
        |sketch| sketch.json["meshes"][0]["extras"]["targetNames"][1] = "kiss".into(),
        |sketch| sketch.json["meshes"][0]["weights"][1] = 1.into(),
        |sketch| sketch.json["extensions"]["MIMIQUE_rig"]["sourceMesh"]["corners"] = 0.into(),
        |sketch| sketch.json["extensions"]["MIMIQUE_rig"]["sourceMesh"]["corners"] = 999.into(),
    ];
    for edit in edits {
        let mut sketch = original.clone();
        edit(&mut sketch);
        let file = sketch.open();
        file.assert_warns("stale");
        assert_eq!((file.rig.mesh.polygons.len(), file.rig.space.units), (5, Units::Meters));
    }
    let mut harmless = original;
    harmless.json["materials"][0]["emissiveFactor"] = json!([1, 0, 0]);
    harmless.push("nodes", json!({ "name": "lamp" }));
    let mut glowing = rig;
    glowing.mesh.materials[0].emissive = [1.0, 0.0, 0.0];
    assert_eq!(harmless.open().rig, glowing);
}

#[test]
fn a_hint_names_the_units_of_a_converted_rigs_caches_and_leaves_its_size() {
    let rig = synthetic::rig();
    let file = Opened::unchecked("out.glb", &rig, None, None);
    let hint = SpaceHint::new(Some(Units::Millimeters), None);
    let hinted = gltf::read_rig(&file.document, &hint, &mut Warnings::new()).unwrap();
    assert_eq!((hinted.space.units, &hinted.mesh), (Units::Millimeters, &rig.mesh));
}

#[test]
fn a_hint_rescales_the_joints_of_a_rig_that_was_never_converted() {
    let mut rig = synthetic::rig();
    rig.space = Default::default();
    let space = synthetic::rig().space;
    let file = Opened::unchecked("out.glb", &rig, None, None);
    let hinted = gltf::read_rig(&file.document, &space.into(), &mut Warnings::new()).unwrap();
    let expected: Vec<Vec3> = rig.pose(&[0.7; 4]).into_iter().map(|p| space.import(p)).collect();
    assert_near(&hinted.pose(&[0.7; 4]), &expected, 1e-8);
}

fn any_rig() -> impl Strategy<Value = Rig> {
    let vector =
        || prop_oneof![Just(Vec3::ZERO), [-1f32..1.0, -1f32..1.0, -1f32..1.0].prop_map(Vec3::from)];
    (1u32..10).prop_flat_map(move |count| {
        let field = move || vec(vector(), count as usize);
        let polygons = vec((vec((0..count, 0u32..3), 3..6), 0u32..3), 0..6);
        (field(), vec(field(), 0..3), polygons).prop_map(|(points, shapes, polygons)| {
            let loops =
                polygons.iter().map(|p| p.0.iter().map(|corner| corner.0).collect::<Vec<_>>());
            let mut mesh = Mesh::new(points, loops.collect());
            mesh.uvs = vec![Vec2::ZERO, Vec2::new(0.3, 0.1), Vec2::ONE];
            mesh.corner_uvs = polygons.iter().flat_map(|p| &p.0).map(|corner| corner.1).collect();
            mesh.materials = synthetic::mesh().materials;
            mesh.polygon_materials = polygons.iter().map(|polygon| polygon.1).collect();
            let shape = |(offsets, name)| Shape::from_offsets(name, offsets);
            Rig::new(mesh, shapes.into_iter().zip(["a", "\"b\" <ü>"]).map(shape).collect()).unwrap()
        })
    })
}

proptest! {
    #![proptest_config(mimique_testkit::seeded(64))]

    #[test]
    fn any_rig_survives_a_new_file_and_a_write_back(rig in any_rig()) {
        let first = Opened::unchecked("out.glb", &rig, None, None);
        prop_assert_eq!(&first.rig, &rig);
        let second = Opened::unchecked("out.glb", &rig, Some(&first), None);
        prop_assert_eq!(std::fs::read(&first.path).unwrap(), std::fs::read(&second.path).unwrap());
    }
}

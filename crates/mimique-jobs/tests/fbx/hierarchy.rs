//! Meshes, names and nesting go from each scene format to each other.

use std::path::Path;

use glam::{DAffine3, DMat3, DQuat, DVec3, Vec2, Vec3};
use mimique_core::Warnings;
use mimique_formats::gltf;
use mimique_formats::layout::STILL_JOINT;
use mimique_formats::outline::{Outline, OutlineNode};
use mimique_mesh::{Material, Mesh};
use mimique_rig::{Drive, Joint, Rig, Shape, Units};
use mimique_testkit::{data, python_with, repository, run, validate_gltf};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::desk::{Desk, awkward, farthest, fixture, performance};

fn outline(desk: &mut Desk, path: &Path) -> Outline {
    let rig = desk.runner.open_rig(path).unwrap();
    match path.extension().unwrap().to_str().unwrap() {
        "glb" => gltf::outline(&gltf::Document::open(path).unwrap(), rig.space).map(Option::unwrap),
        "fbx" => mimique_fbx::outline(&mimique_fbx::Document::open(path).unwrap(), rig.space),
        _ => mimique_usd::Document::open(path).unwrap().outline(&[], &rig),
    }
    .unwrap()
    .without(STILL_JOINT)
}

/// Each mesh's vertex count and its path, without joints or the nodes that a writer may add.
fn meshes(outline: &Outline) -> Vec<(usize, String)> {
    let path = |node: usize| {
        let lineage = std::iter::successors(Some(node), |&node| outline.nodes[node].parent);
        let kept = lineage.map(|node| &outline.nodes[node]).filter(|node| !node.is_joint);
        let mut names: Vec<_> = kept.map(|node| node.name.as_str()).collect();
        names.retain(|name| !["Character", "MIMIQUE_head"].contains(name));
        names.dedup();
        names.into_iter().rev().collect::<Vec<_>>().join("/")
    };
    outline.parts.iter().map(|&(node, count)| (count, path(node))).collect()
}

/// Each joint's name, with that of the node above it.
fn joints(outline: &Outline) -> Vec<(&str, Option<&str>)> {
    let name = |node: usize| outline.nodes[node].name.as_str();
    let joints = outline.nodes.iter().filter(|node| node.is_joint);
    let above = |node: &OutlineNode| node.parent.filter(|&own| outline.nodes[own].is_joint);
    let mut all: Vec<_> = joints.map(|node| (&*node.name, above(node).map(name))).collect();
    all.sort_unstable();
    all
}

#[track_caller]
fn assert_same(old: &Rig, new: &Rig, what: &str) {
    let names = |rig: &Rig| rig.shapes.iter().map(|own| own.name.clone()).collect::<Vec<_>>();
    let uvs = |mesh: &Mesh| -> Vec<_> {
        mesh.corner_uvs.iter().map(|&uv| mesh.uvs[uv as usize]).collect()
    };
    let paints = |mesh: &Mesh| -> Vec<_> {
        mesh.polygon_materials.iter().map(|&m| mesh.materials[m as usize].name.clone()).collect()
    };
    assert!(old.mesh.polygons == new.mesh.polygons && old.graph == new.graph, "{what}");
    assert!(uvs(&old.mesh) == uvs(&new.mesh) && paints(&old.mesh) == paints(&new.mesh), "{what}");
    assert!(what.ends_with("fbx") || names(old) == names(new), "{what}");
    for value in [0.0, 0.7] {
        let pose = |rig: &Rig| [rig.pose(&vec![value; rig.graph.controls().len()])];
        let distance = farthest(&pose(old), &pose(new));
        assert!(distance < 2e-6, "{what} is {distance} off at {value}");
    }
}

#[test]
fn a_character_keeps_its_meshes_and_joints_in_every_format() {
    let Some((mut pixar, avatar)) = python_with(&["pxr"]).zip(data("avatar/Asian_F_1_Casual.glb"))
    else {
        return;
    };
    let mut desk = Desk::new();
    pixar.arg(repository().join("tools/usd_judge.py"));
    let sources =
        [(awkward(), "smile"), (fixture("usd/character.usda"), "smile"), (avatar, "AE_AA_h")];
    for (number, (source, control)) in sources.iter().enumerate() {
        let (before, clip) = (outline(&mut desk, source), performance(&[(control, 0.2, 1.0)]));
        assert!(before.parts.len() > 1 && !joints(&before).is_empty());
        let clip = desk.save_clip(&clip);
        let expected = desk.played(source, &clip);
        // Each file is made from the last, so that ours are sources too.
        let mut last = source.clone();
        for ending in ["usdz", "glb", "fbx", "glb", "usda", "fbx"] {
            let name = format!("{number}-{}.{ending}", desk.path("").read_dir().unwrap().count());
            desk.warnings();
            last = desk.bake(&last, &clip, &name);
            let warnings = desk.warnings();
            assert!(!warnings.contains("one mesh") && !warnings.contains("stale"), "{warnings}");
            let after = outline(&mut desk, &last);
            assert_eq!(meshes(&after), meshes(&before), "{name}");
            assert!(joints(&before).iter().all(|joint| joints(&after).contains(joint)), "{name}");
            let distance = farthest(&desk.played(&last, &last), &expected);
            assert!(distance < 5e-6, "{name} is {distance} off");
            match ending {
                "glb" => drop(validate_gltf(&last)),
                "usdz" => drop(pixar.arg("validate").arg(&last)),
                _ => {}
            }
        }
    }
    let printed = run(&mut pixar);
    assert_eq!(printed.matches("\"faults\": []").count(), sources.len(), "{printed}");
}

#[test]
fn the_meshes_that_were_chosen_are_those_that_are_written() {
    let mut desk = Desk::new();
    let whole = desk.convert(&awkward(), "whole.usda");
    let before = meshes(&outline(&mut desk, &whole));
    desk.runner.settings.objects = vec![before[1].1.clone()];
    desk.warnings();
    let one = desk.convert(&whole, "one.glb");
    let warnings = desk.warnings();
    assert!(warnings.contains("all its meshes together") && !warnings.contains("stale"));
    desk.runner.open_rig(awkward()).unwrap();
    assert!(desk.warnings().contains("--object doesn't apply"));
    assert_eq!(meshes(&outline(&mut desk, &one)), before[1..2]);
}

#[test]
fn a_lone_mesh_called_face_keeps_its_groups_and_units_move_nodes_with_points() {
    let first = prop::sample::Index::arbitrary().new_tree(&mut TestRunner::deterministic());
    let (rig, mut source) = scene(&[(first.unwrap().current(), false, true)], false);
    let place = DAffine3::from_translation(DVec3::new(0.1, 0.2, 0.0));
    source.nodes.push(OutlineNode::new("face", Some(0), place, DMat3::IDENTITY));
    source.parts = vec![(1, 4)];
    let mut desk = Desk::new();
    let glb = desk.path("a.glb");
    gltf::write(&glb, &rig, gltf::Source::Outline(&source), None, &mut Warnings::new()).unwrap();
    let fbx = desk.convert(&glb, "a.fbx");
    assert_eq!(meshes(&outline(&mut desk, &fbx)), [(4, "Skeleton/face".into())]);

    for source in [awkward(), fixture("usd/character.usda")] {
        let places = [Units::Centimeters, Units::Millimeters].map(|units| {
            desk.runner.settings.units = Some(units);
            let glb = desk.convert(&source, "b.glb");
            desk.runner.settings.units = None;
            let groups = outline(&mut desk, &glb).nodes.into_iter().filter(|node| !node.is_joint);
            groups.map(|node| node.world.translation.length()).sum::<f64>()
        });
        assert!(places[1] > 0.0 && (places[0] / places[1] - 10.0).abs() < 1e-6, "{places:?}");
    }
}

/// A quad on each node that `has_mesh`, in the reverse of the nodes' order.
///
/// A node is its parent, whether it is a joint, and whether it has a mesh.
fn scene(nodes: &[(prop::sample::Index, bool, bool)], is_skinned: bool) -> (Rig, Outline) {
    let (mut outline, mut mesh, mut joints) = (Outline::default(), Mesh::default(), Vec::new());
    let mut carriers: Vec<Option<usize>> = Vec::new();
    for (at, &(parent, is_joint, _)) in nodes.iter().enumerate() {
        let (parent, step) = (parent.index(at + 1).checked_sub(1), at as f64);
        let turn = DQuat::from_scaled_axis(DVec3::new(0.3, -0.2, 0.5) * step);
        let (size, place) = (DVec3::new(1.0, 2.0, -1.0), DVec3::new(0.02, 0.03, 0.01) * step);
        let world = DAffine3::from_scale_rotation_translation(size, turn, place);
        let name = ["Skeleton", "a b", "a_b", "口", "9", "Materials"][at];
        let node = OutlineNode::new(name, parent, world, DMat3::IDENTITY);
        outline.nodes.push(OutlineNode { is_joint, ..node });
        let above = parent.and_then(|parent| carriers[parent]);
        carriers.push(if is_joint { Some(joints.len()) } else { above });
        joints.extend(is_joint.then(|| Joint::new(name, above, place)));
    }
    let shown: Vec<_> = (0..nodes.len()).rev().filter(|&at| at == 0 || nodes[at].2).collect();
    for (first, &node) in (0..).step_by(4).zip(&shown) {
        let corners = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y];
        mesh.points.extend(corners.map(|own| (own * 0.2).extend(0.01 * node as f32)));
        mesh.polygons.push(&[first, first + 1, first + 2, first + 3]);
        mesh.uvs.extend(corners.map(|own| own / (1.0 + node as f32)));
        mesh.polygon_materials.push(node as u32 % 2);
        outline.parts.push((node, 4));
    }
    mesh.corner_uvs = mesh.polygons.corners().into();
    mesh.materials = ["even", "odd"].map(Material::new).into();
    let count = mesh.points.len();
    let shape = |name, moves: &dyn Fn(usize) -> bool| {
        Shape::from_offsets(name, (0..count).map(|v| Vec3::Z * 0.01 * f32::from(moves(v))))
    };
    let shapes = vec![
        shape("last", &|v| v + 1 == count),
        shape("none", &|_| false),
        shape("all", &|v| v % 4 == 1),
    ];
    let mut rig = Rig::new(mesh, shapes).unwrap();
    for vertex in (0..count).filter(|_| !joints.is_empty()) {
        match is_skinned && vertex < 4 {
            true => rig.skeleton.skin.push([(joints.len() as u32 - 1, 0.25 * vertex as f32)]),
            false => rig.skeleton.skin.push(carriers[shown[vertex / 4]].map(|j| (j as u32, 1.0))),
        }
    }
    joints.iter_mut().for_each(|own| own.drives.push(Drive::new(0, DVec3::X * 0.2, DVec3::ZERO)));
    rig.skeleton.joints = joints;
    (rig, outline)
}

proptest! {
    #![proptest_config(mimique_testkit::seeded(48))]

    #[test]
    fn any_tree_gives_back_the_rig_in_its_own_order(
        nodes in prop::collection::vec(any::<(prop::sample::Index, bool, bool)>(), 1..7),
        is_skinned: bool,
    ) {
        let ((rig, source), mut desk) = (scene(&nodes, is_skinned), Desk::new());
        let (paths, heard) = (["a.glb", "a.usda", "a.fbx"].map(|n| desk.path(n)), &mut Warnings::new());
        gltf::write(&paths[0], &rig, gltf::Source::Outline(&source), None, heard).unwrap();
        mimique_usd::write_rig(&paths[1], (&rig, Some(&source)), None, heard).unwrap();
        let whole = (&rig, mimique_fbx::Source::Outline(&source));
        mimique_fbx::write(&paths[2], whole, None, Default::default(), heard).unwrap();
        prop_assert_eq!(&heard[..], []);
        for path in paths {
            assert_same(&rig, &desk.runner.open_rig(&path).unwrap(), &path.to_string_lossy());
            prop_assert_eq!(desk.warnings(), "");
            let after = outline(&mut desk, &path);
            prop_assert_eq!(after.parts.len(), source.parts.len());
            for (old, new) in source.parts.iter().zip(&after.parts) {
                prop_assert!(after.nodes[new.0].name.starts_with(&source.nodes[old.0].name));
            }
        }
    }
}

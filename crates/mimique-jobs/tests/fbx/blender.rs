//! Blender plays our GLB, FBX and USD as `bake` does, and we play its exports as it does.

use std::path::{Path, PathBuf};

use glam::{DVec3, Vec3};
use mimique_core::Warnings;
use mimique_rig::{Drive, FaceGraph, Joint, Rig, Shape, conventions};
use mimique_testkit::{blender, data, repository, run, validate_gltf};

use crate::desk::{Desk, Frames, TOLERANCE, awkward, evaluated, farthest, fixture, performance};

/// The macaque with an in-between beside its correctives, and its lower face on a joint.
fn macaque() -> Rig {
    let mut rig = mimique_heads::macaque();
    // Its fur and maps take seconds to make, and move no vertex.
    (rig.grooms, rig.mesh.materials, rig.mesh.polygon_materials) = Default::default();
    let (mut nodes, base) = (rig.graph.nodes().to_vec(), rig.graph.find("tongueOut").unwrap());
    let full = rig.shapes.iter().find(|shape| shape.name == "tongueOut").unwrap();
    let arched =
        full.dense(rig.mesh.points.len()).into_iter().map(|o| 0.5 * o + 0.2 * o.cross(Vec3::X));
    let mut half = Shape::from_offsets("tongueOut@0.5", arched);
    half.node = nodes.len();
    nodes.push(mimique_rig::Node::control(&half.name));
    let step = [(half.node, 0.5)];
    rig.shapes.push(half);
    conventions::add_inbetweens(&mut nodes, &mut rig.shapes, base, &step);
    rig.graph = FaceGraph::new(nodes).unwrap();
    conventions::apply(&mut rig, &mut Warnings::new());
    let middle = rig.head_bounds().unwrap().center();
    let mut chin = Joint::new("chin", None, middle.as_dvec3());
    let opener = rig.graph.find("jawOpen").unwrap();
    chin.drives.push(Drive::new(opener, DVec3::new(0.3, 0.05, 0.0), DVec3::Z * 0.002));
    rig.skeleton.joints.push(chin);
    for point in &rig.mesh.points {
        rig.skeleton.skin.push([(0, ((middle.y - point.y) * 320.0).round().clamp(0.0, 8.0) / 8.0)]);
    }
    rig
}

fn save_frames(path: &Path, frames: &Frames) {
    let shape = (frames.len(), frames[0].len());
    let header = format!(
        "{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {}, 3)}}",
        shape.0, shape.1
    );
    let mut bytes = [b"\x93NUMPY\x01\x00\x76\x00", format!("{header:117}\n").as_bytes()].concat();
    bytes.extend(frames.iter().flatten().flat_map(Vec3::to_array).flat_map(f32::to_le_bytes));
    std::fs::write(path, bytes).unwrap();
}

/// Runs the judge's `steps` in the desk's folder, and gives what they print.
fn judge(desk: &Desk, steps: &str) -> Vec<String> {
    let (mut python, script) = (blender().unwrap(), repository().join("tools/blender_judge.py"));
    let printed = run(python.arg(script).args(steps.split_whitespace()).current_dir(desk.path("")));
    printed.lines().filter_map(|line| line.strip_prefix("RESULT ")).map(String::from).collect()
}

#[test]
fn blender_and_bake_agree_both_ways() {
    let Some((_, avatar)) = blender().zip(data("avatar/Asian_F_1_Casual.glb")) else { return };
    let mut desk = Desk::new();
    desk.runner.save_rig(&macaque(), desk.path("macaque rig.glb")).unwrap();
    let face = [
        ("jawOpen", 0.3, 1.0),
        ("tongueOut", 0.0, 1.0),
        ("eyeBlinkLeft", 1.0, 0.2),
        ("eyeLookDownLeft", 0.5, 1.0),
    ];
    let cases: [(&str, PathBuf, &[_], &[&str]); 4] = [
        ("macaque", desk.path("macaque rig.glb"), &face, &["fbx", "glb"]),
        (
            "awkward",
            awkward(),
            &[("jawOpen", 0.3, 1.0), ("smile", 0.0, 1.0)],
            &["fbx", "glb", "usda"],
        ),
        ("stage", fixture("usd/character.usda"), &[("smile", 0.0, 1.0)], &["fbx", "glb", "usda"]),
        ("avatar", avatar, &[("AE_AA_h", 0.1, 1.0), ("eyeLookInLeft", 0.5, 1.0)], &["usda", "fbx"]),
    ];
    let (mut steps, mut files) = (String::new(), Vec::new());
    for (name, rig, curves, formats) in cases {
        let clip = desk.save_clip(&performance(curves));
        let baked = desk.played(&rig, &clip);
        assert!(farthest(&baked[..1], &baked[3..]) > 0.01);
        save_frames(&desk.path(&format!("{name}.npy")), &baked);
        for file in formats.iter().map(|format| format!("{name}.{format}")) {
            let written = desk.bake(&rig, &clip, &file);
            if file.ends_with("glb") {
                validate_gltf(&written);
            }
            steps += &format!(
                " open {file} 30 play 0 4 seen.npy compare seen.npy {name}.npy export 0 4 its_{file}"
            );
            files.push((name, file));
        }
    }
    let mut results = judge(&desk, &(steps + " describe"));
    let scene: serde_json::Value = serde_json::from_str(&results.pop().unwrap()).unwrap();
    assert_eq!(scene["bones"].as_array().unwrap().len(), 114);
    assert_eq!(
        (&scene["materials"][0], &scene["shapes"][0]),
        (&"_Body".into(), &"h_expressions.AE_AA_h".into())
    );
    assert!(scene["images"][0][0].as_u64() > Some(0));

    let mut steps = String::new();
    for (name, file) in &files {
        let export = desk.path(&format!("its_{file}"));
        desk.runner.settings.rate = mimique_rig::Rate::new(30, 1);
        save_frames(&desk.path(&format!("{file}.npy")), &desk.played(&export, &export));
        steps += &format!(" compare {file}.npy {name}.npy");
    }
    // Blender's files have scaled nodes, under which new keys must land as well.
    let (theirs, clip) = (desk.path("its_awkward.fbx"), performance(&[("jawOpen", 0.0, 1.0)]));
    let clip = desk.save_clip(&clip);
    let keyed = desk.bake(&theirs, &clip, "keyed.fbx");
    assert!(farthest(&evaluated(&keyed), &desk.played(&theirs, &clip)) < TOLERANCE);
    results.extend(judge(&desk, &steps));
    let millimeters: Vec<f32> = results.iter().map(|result| result.parse().unwrap()).collect();
    println!("{files:?}, in Blender and then from it: {millimeters:?} mm");
    assert_eq!(millimeters.len(), 2 * files.len());
    assert!(millimeters.iter().all(|&distance| distance < 1000.0 * TOLERANCE));
}

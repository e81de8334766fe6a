//! Writing animations that plain viewers play, and reading clips.

use glam::{DVec3, Quat};
use mimique_core::Warnings;
use mimique_formats::gltf;
use mimique_rig::{Clip, Curve, Drive, FileSpace, Rate, Rig};
use serde_json::json;

use super::geometry::jointed_head;
use super::sketch::Sketch;
use super::synthetic::{self, assert_plays};
use super::{Opened, assert_warns};

#[test]
fn a_new_file_plays_correctives_in_betweens_joints_and_head_pose() {
    let rig = synthetic::rig();
    let clip = synthetic::clip(&rig);
    let file = Opened::written("out.glb", &rig, None, Some(&clip));
    file.assert_quiet();
    assert_plays(&file, &rig, &clip, FileSpace::default());
    assert_eq!((file.clip(), &file.rig), (clip, &rig));
}

#[test]
fn a_users_skeleton_plays_once_its_joints_are_linked() {
    // As made, mirrored, and exported in centimetres.
    for scale in [[1.0, 1.0, 1.0], [-1.0, 1.0, 1.0], [100.0, 100.0, 100.0]] {
        let mut sketch = jointed_head();
        let root = sketch.push("nodes", json!({ "scale": scale, "children": [4] }));
        sketch.json["cameras"] =
            json!([{ "type": "perspective", "perspective": { "yfov": 1, "znear": 1 } }]);
        let camera = sketch.push("nodes", json!({ "camera": 0 }));
        sketch.json["scenes"] = json!([{ "nodes": [0, camera, root] }, { "nodes": [root] }]);
        let file = sketch.open();
        let mut rig = file.rig.clone();
        rig.skeleton.joints[1].drives.push(Drive::new(0, DVec3::X * 0.4, DVec3::Z * 0.01));
        rig.skeleton.joints[2].drives.push(Drive::new(1, DVec3::X * -0.5, DVec3::ZERO));
        let clip = synthetic::clip(&rig);
        let out = Opened::written("out.glb", &rig, Some(&file), Some(&clip));
        out.assert_quiet();
        assert_plays(&out, &rig, &clip, rig.space);
        assert_eq!(
            Sketch::load(&out.path).json["scenes"][0]["nodes"],
            json!([0, camera, camera + 1])
        );
    }
}

#[test]
fn a_clip_in_another_spelling_plays_and_the_rigs_spelling_is_kept() {
    let file = Sketch::face(&["BS_node.eyeBlinkLeft"]).open();
    let mut clip = Clip::default();
    clip.curves.push(Curve::from_samples("eyeBlink_L", [(0.0, 0.0), (1.0, 1.0)]));
    let out = Opened::written("out.glb", &file.rig, None, Some(&clip));
    assert_eq!(out.controls(), ["BS_node.eyeBlinkLeft"]);
    assert_eq!(Sketch::load(&out.path).play(Some(15))[0].z, 0.005);
}

#[test]
fn a_clip_with_nothing_in_it_still_makes_a_valid_file() {
    let rig = Rig::new(synthetic::mesh(), Vec::new()).unwrap();
    assert!(
        Opened::written("out.glb", &rig, None, Some(&Clip::default())).clip().curves.is_empty()
    );
}

#[test]
fn animating_our_own_output_replaces_its_animation_and_leaves_no_waste() {
    let rig = synthetic::rig();
    let (clip, mut longer) = (synthetic::clip(&rig), synthetic::clip(&rig));
    longer.words[0].span.end = 3.0;
    let first = Opened::unchecked("out.glb", &rig, None, Some(&longer));
    let second = Opened::written("out.glb", &first.rig, Some(&first), Some(&clip));
    let direct = Opened::unchecked("out.glb", &rig, None, Some(&clip));
    let [second, direct] = [second, direct].map(|file| Sketch::load(&file.path));
    assert_eq!((second.json, second.bytes), (direct.json, direct.bytes));
}

#[test]
fn an_edited_animation_is_read_from_its_channels() {
    let rig = synthetic::rig();
    let clip = synthetic::clip(&rig);
    let mut sketch = Sketch::load(&Opened::unchecked("out.glb", &rig, None, Some(&clip)).path);
    sketch.json["animations"][0]["samplers"][1]["interpolation"] = "STEP".into();
    let mut warnings = Warnings::new();
    let read = gltf::read_clip(&sketch.open().document, None, &mut warnings).unwrap();
    assert_warns(&warnings, "stale");
    let keyed = mimique_formats::joint_curves::rig_for(&rig, &read).unwrap().unwrap();
    let motions = |rig: &mimique_rig::Rig, clip: &Clip| {
        let binding = mimique_rig::Binding::new(rig, clip, &Default::default()).unwrap();
        let mut controls = Vec::new();
        binding.sample(clip, 0.2, &mut controls);
        rig.skeleton.motions(&rig.graph.evaluate(&controls))
    };
    for (read, stated) in motions(&keyed, &read).into_iter().zip(motions(&rig, &clip)) {
        assert!(read.apply(glam::DVec3::ONE).distance(stated.apply(glam::DVec3::ONE)) < 1e-5);
    }
    assert_eq!((read.rate, read.duration()), (clip.rate, 0.5));
    let value = |clip: &Clip, name| clip.curve(name).unwrap().value_at(0.2);
    let product = value(&clip, "jawOpen") * value(&clip, "mouthPucker");
    assert!((value(&read, "jawOpen-mouthPucker") - product).abs() < 1e-6);
    assert!(read.head_at(0.3).rotation.angle_between(clip.head_at(0.3).rotation) < 1e-3);
    assert!(read.head_at(0.3).translation.distance(clip.head_at(0.3).translation) < 1e-6);
}

fn second_curve(how: &str, times: &[f32], values: &[f32]) -> (Curve, Option<Rate>) {
    let mut sketch = Sketch::face(&["a", "b"]);
    let interleaved: Vec<f32> = values.iter().flat_map(|&value| [9.0, value]).collect();
    let output = sketch.accessor(&interleaved, 5126, "SCALAR");
    sketch.animate(0, "weights", how, times, output);
    let clip = sketch.open().clip();
    (clip.curve("b").unwrap().clone(), clip.rate)
}

#[test]
fn each_interpolation_gives_the_specified_values() {
    let (linear, rate) = second_curve("LINEAR", &[1.0, 3.0], &[0.0, 1.0]);
    assert_eq!(([0.0, 1.5, 4.0].map(|t| linear.value_at(t)), rate), ([0.0, 0.25, 1.0], None));
    let (step, _) = second_curve("STEP", &[0.0, 1.0, 2.0], &[0.25, 1.0, 0.5]);
    assert_eq!([0.99, 1.0, 1.99, 2.0].map(|t| step.value_at(t)), [0.25, 1.0, 1.0, 0.5]);
    // Half way: the mean of the values, plus an eighth of the span times the slopes' difference.
    let (cubic, _) = second_curve("CUBICSPLINE", &[0.0, 2.0], &[7.0, 0.0, 1.0, -0.5, 1.0, 7.0]);
    assert_eq!(cubic.value_at(1.0), 0.5 + 2.0 * 1.5 / 8.0);
}

#[test]
fn evenly_spaced_keys_give_their_exact_rate() {
    let rate = Rate::new(30000, 1001).unwrap();
    let times: Vec<f32> = (0..4000).map(|frame| rate.time(frame) as f32).collect();
    let (curve, found) = second_curve("LINEAR", &times, &times);
    assert_eq!((found, curve.keys[3999].time), (Some(rate), rate.time(3999)));
}

#[test]
fn a_head_joints_motion_becomes_head_pose_about_the_origin() {
    let mut sketch = jointed_head();
    sketch.json["nodes"][4] =
        json!({ "name": "Head", "translation": [0, 0.3, 0], "children": [2, 3] });
    let output = sketch.accessor(&[Quat::IDENTITY, Quat::from_rotation_x(1.0)], 5126, "VEC4");
    sketch.animate(4, "rotation", "LINEAR", &[0.0, 1.0], output);
    let (head, pivot) = (sketch.open().clip().head_at(0.31), DVec3::Y * 0.3);
    assert!((head.rotation.to_scaled_axis() - DVec3::X * 0.31).length() < 1e-6);
    assert!(head.apply(pivot).distance(pivot) < 1e-4);
}

#[test]
fn animations_are_chosen_by_name_or_number() {
    let mut sketch = Sketch::face(&["a"]);
    for value in [51u8, 255] {
        let output = sketch.accessor(&[value], 5121, "SCALAR");
        sketch.json["accessors"][output]["normalized"] = true.into();
        sketch.animate(0, "weights", "LINEAR", &[0.0], output);
    }
    sketch.json["animations"][1]["name"] = "shout".into();
    let (document, mut warnings) = (sketch.open().document, Warnings::new());
    assert_eq!(document.animation_names(), ["0", "shout"]);
    let mut read = |name| {
        gltf::read_clip(&document, name, &mut warnings).map(|c| c.curves[0].keys[0].value as f32)
    };
    assert_eq!([None, Some("shout"), Some("1")].map(|name| read(name).unwrap()), [0.2, 1.0, 1.0]);
    assert!(read(Some("sing")).unwrap_err().advice().contains("\"shout\""));
    assert_warns(&warnings, "of which \"0\" was read");
}

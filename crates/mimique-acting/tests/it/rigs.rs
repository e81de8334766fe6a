//! Each family of rigs, unaided or with a setup file.

use std::path::Path;

use glam::{DVec3, Vec3};
use mimique_acting::{Actor, drive_joints};
use mimique_core::Warnings;
use mimique_formats::{gltf, setup};
use mimique_mesh::SurfacePoint;
use mimique_rig::vocabulary::{ExpressionSet, VISEMES, add_expressions};
use mimique_rig::{
    BakedTake, BindOptions, Binding, Clip, ClosureKind, Frame, Joint, Rig, Shape, Take,
};
use serde_json::{Value, json};

use crate::support::*;

const AVATAR: &str = "avatar/Asian_F_1_Casual.glb";

fn open(path: &Path) -> (gltf::Document, Rig) {
    let document = gltf::Document::open(path).unwrap();
    let rig = gltf::read_rig(&document, &Default::default(), &mut Warnings::new()).unwrap();
    (document, rig)
}

fn clips(actor: &Actor, emotion: &str) -> Vec<Clip> {
    let lines = arctic().unwrap_or_else(|| vec![sentence()]);
    lines.iter().take(10).map(|each| perform(actor, &line(each, emotion), &at(30))).collect()
}

/// `rig` with only these shapes, each a sum of its own.
fn frozen(rig: &Rig, shapes: &[(&str, Vec<(&str, f32)>)]) -> Rig {
    let shape = |(name, parts): &(&str, Vec<(&str, f32)>)| {
        let mut offsets = vec![Vec3::ZERO; rig.mesh.points.len()];
        for (part, weight) in parts {
            let is_part =
                |s: &&Shape| s.name.trim_end_matches("_L").trim_end_matches("_R") == *part;
            rig.shapes.iter().filter(is_part).for_each(|shape| shape.add_to(&mut offsets, *weight));
        }
        Shape::from_offsets(*name, offsets)
    };
    Rig::new(rig.mesh.clone(), shapes.iter().map(shape).collect()).unwrap()
}

/// The points over the edge of each lip at its middle three stations, since lips may roll.
fn lip_sections(rig: &Rig) -> Vec<[Vec<SurfacePoint>; 2]> {
    let anatomy = rig.find_anatomy();
    let stations = &anatomy.closure(ClosureKind::Lips).unwrap().stations;
    let middle = &stations[stations.len() / 2 - 1..][..3];
    middle.iter().map(|station| [station.upper.clone(), station.lower.clone()]).collect()
}

#[test]
fn oculus_vrchat_and_the_direct_set_are_driven_unaided() {
    let Some(mut rig) = ict().cloned() else { return };
    add_expressions(&mut rig, &[ExpressionSet::Visemes], &mut Warnings::new()).unwrap();
    let oculus = "sil PP FF TH DD kk CH SS nn RR aa E ih oh ou";
    let vrchat =
        oculus.split(' ').map(|name| format!("vrc.v_{} ", name.to_lowercase())).collect::<String>();
    let direct = "V_None B_M_P F_V TH T_L_D_N K_G_H_NG Ch_J S_Z AE R Ah EE IH Oh W_OO";
    for names in [oculus, &vrchat, direct] {
        let shapes: Vec<_> =
            names.split(' ').zip(VISEMES).map(|(name, v)| (name, vec![(v, 1.0)])).collect();
        let (only, mut warnings) = (frozen(&rig, &shapes), Warnings::new());
        let clips = clips(&Actor::new(Some(&only), None, &mut warnings).unwrap(), "neutral");
        assert_eq!(warnings, Warnings::new());
        for (name, _) in shapes[1..].iter().filter(|shape| shape.0 != "AE") {
            assert!(clips.iter().any(|clip| peak(clip, name) > 0.4), "{name}");
        }
        Score::of(&only, &LIPS, clips).check(shapes[1].0, 0.5, 0.0);
    }
    let both = clips(&actor(Some(&rig)), "disgusted");
    assert!(peak(&both[0], "viseme_aa") > 0.3 && peak(&both[0], "noseSneer_L") > 0.3);
    Score::of(&rig, &LIPS, both).check("visemes and ARKit", 0.5, 0.0);
}

#[test]
fn character_creator_is_driven_unaided_with_its_jaw_on_a_joint() {
    let Some(ict) = ict() else { return };
    let mut rig = frozen(
        ict,
        &[
            ("V_Open", vec![("mouthLowerDown", 0.1)]),
            ("V_Explosive", vec![("mouthPress", 0.5), ("mouthRollLower", 0.2)]),
            ("V_Dental_Lip", vec![("mouthRollLower", 0.5), ("mouthUpperUp", 0.3)]),
            ("V_Tight_O", vec![("mouthPucker", 0.7), ("mouthFunnel", 0.3)]),
            ("V_Tight", vec![("mouthPucker", 0.7)]),
            ("V_Wide", vec![("mouthStretch", 0.4), ("mouthSmile", 0.3)]),
            ("V_Affricate", vec![("mouthFunnel", 0.5), ("mouthUpperUp", 0.25)]),
            ("V_Lip_Open", vec![("mouthLowerDown", 0.6), ("mouthUpperUp", 0.3)]),
            ("Mouth_Smile_L", vec![("mouthSmile", 0.5)]),
            ("Eye_Blink", vec![("eyeBlink", 1.0)]),
        ],
    );
    let jaw = ict.shapes.iter().find(|shape| shape.name == "jawOpen").unwrap();
    rig.skeleton.joints.push(Joint::new("CC_Base_JawRoot", None, DVec3::new(0.0, 0.0, 0.02)));
    for vertex in 0..rig.mesh.points.len() {
        rig.skeleton.skin.push([(0, (-jaw.offset(vertex).y / 0.035).clamp(0.0, 1.0))]);
    }
    let mut warnings = Warnings::new();
    drive_joints(&mut rig, &mut warnings).unwrap();
    assert!(warnings[0].message.contains("CC_Base_JawRoot"));
    let clips = clips(&actor(Some(&rig)), "happy");
    assert!(peak(&clips[0], "V_Open") > 0.3 && peak(&clips[0], "Mouth_Smile_L") > 0.4);
    Score::of(&rig, &LIPS, clips).check("creator", 0.5, 0.0);
}

#[test]
fn the_human_shuts_its_lips() {
    let Some(folder) = mimique_testkit::human_assets() else { return };
    let rig = mimique_heads::human(folder).unwrap();
    let actor = actor(Some(&rig));
    for emotion in ["neutral", "happy", "sad", "disgusted", "afraid"] {
        Score::across(&rig, &lip_sections(&rig), clips(&actor, emotion)).check(emotion, 0.5, 0.5);
    }
}

#[test]
fn the_avatar_speaks_through_its_setup_and_turns_only_its_head() {
    let Some(path) = mimique_testkit::data(AVATAR) else { return };
    let (mut rig, mut warnings) = (open(&path).1, Warnings::new());
    let unaided = Actor::new(Some(&rig), None, &mut warnings).unwrap();
    assert!(warnings[0].message.contains("is its jaw; list its mouth shapes under [phonemes]"));
    Score::across(&rig, &lip_sections(&rig), clips(&unaided, "neutral")).check("unaided", 0.5, 0.5);

    let file = mimique_testkit::repository().join("docs/valid-avatar.toml");
    setup::apply(&file, &mut rig, &mut warnings).unwrap();
    drive_joints(&mut rig, &mut warnings).unwrap();
    let once = rig.clone();
    drive_joints(&mut rig, &mut warnings).unwrap();
    assert!(rig == once);
    let clips = clips(&actor(Some(&rig)), "flirting");
    Score::across(&rig, &lip_sections(&rig), clips.clone()).check("avatar", 0.5, 0.5);

    let (clip, neck) = (&clips[0], rig.neck().unwrap());
    assert_eq!(rig.skeleton.joints[neck.joint].name, "Head");
    let binding = Binding::new(&rig, clip, &BindOptions::default()).unwrap();
    let mut frame = Frame::default();
    BakedTake::new(&rig, clip, &binding, clip.rate.unwrap()).unwrap().read(45, &mut frame).unwrap();
    let moved = |heights: std::ops::Range<f64>| {
        let pairs = frame.points.iter().zip(&rig.mesh.points);
        let pairs = pairs.filter(|pair| heights.contains(&(f64::from(pair.1.y) - neck.pivot.y)));
        pairs.map(|(now, rest)| now.distance(*rest)).fold(0.0, f32::max)
    };
    assert!(moved(-9.0..-0.25) < 3e-4 && moved(0.1..9.0) > 0.01);
    let eye = rig.skeleton.joints.iter().find(|joint| joint.name == "LeftEye").unwrap();
    assert!(eye.drives.iter().any(|drive| peak(clip, &rig.graph.nodes()[drive.node].name) > 0.1));
}

fn glb_json(bytes: &[u8]) -> (Value, &[u8]) {
    let length = u32::from_le_bytes(bytes[12..16].try_into().unwrap()) as usize;
    (serde_json::from_slice(&bytes[20..20 + length]).unwrap(), &bytes[20 + length..])
}

/// Writes the avatar as a VRM 1.0 with five vowels, two emotions, a blink and eye bones.
fn write_vrm(avatar: &Path, path: &Path) {
    let bytes = std::fs::read(avatar).unwrap();
    let (mut json, rest) = glb_json(&bytes);
    let find = |list: &Value, is_it: &dyn Fn(&Value) -> bool| {
        list.as_array().unwrap().iter().position(is_it).unwrap()
    };
    let bone = |name: &str| json!({ "node": find(&json["nodes"], &|node| node["name"] == name) });
    let binds = |targets: &[&str]| {
        let bind = |target| {
            let name = format!("h_expressions.{target}_h");
            let index = find(&json["meshes"][0]["extras"]["targetNames"], &|each| *each == name);
            json!({ "node": find(&json["nodes"], &|node| node["mesh"] == 0), "index": index, "weight": 1 })
        };
        json!({ "morphTargetBinds": targets.iter().map(bind).collect::<Vec<_>>() })
    };
    let mut presets = json!({
        "aa": binds(&["AE_AA"]), "ih": binds(&["TD_I"]), "ou": binds(&["UW_U"]), "ee": binds(&["Ax_E"]),
        "oh": binds(&["AO_a"]), "blink": binds(&["LeyeClose", "ReyeClose"]),
        "relaxed": binds(&["LsmileClose", "RsmileClose"]), "happy": binds(&["LsmileOpen", "RsmileOpen"]),
    });
    presets["happy"]["overrideMouth"] = "block".into();
    json["extensions"]["VRMC_vrm"] = json!({
        "specVersion": "1.0",
        "humanoid": { "humanBones": { "head": bone("Head"), "leftEye": bone("LeftEye"), "rightEye": bone("RightEye") } },
        "lookAt": { "type": "bone" },
        "expressions": { "preset": presets },
    });
    json["extensionsUsed"].as_array_mut().unwrap().push("VRMC_vrm".into());
    let mut text = json.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let [total, length] =
        [20 + text.len() + rest.len(), text.len()].map(|n| (n as u32).to_le_bytes());
    std::fs::write(path, [&bytes[..8], &total, &length, b"JSON", &text, rest].concat()).unwrap();
}

#[test]
fn a_five_vowel_vrm_speaks_and_moves_its_own_head_and_eye_bones() {
    let Some(avatar) = mimique_testkit::data(AVATAR) else { return };
    let folder = tempfile::tempdir().unwrap();
    let [source, output] = ["source.vrm", "talking.vrm"].map(|name| folder.path().join(name));
    write_vrm(&avatar, &source);
    let ((document, mut rig), mut warnings) = (open(&source), Warnings::new());
    drive_joints(&mut rig, &mut warnings).unwrap();
    let clips = clips(&Actor::new(Some(&rig), None, &mut warnings).unwrap(), "happy");
    assert!(
        matches!(&warnings[..], [only] if only.message.contains("leave out happy")),
        "{warnings:?}"
    );
    for name in ["aa", "ih", "ou", "ee", "oh", "blink", "relaxed"] {
        assert!(
            clips.iter().any(|clip| clip.curve(name).is_some() && peak(clip, name) > 0.4),
            "{name}"
        );
    }
    assert!(clips[0].curve("happy").is_none());
    Score::across(&rig, &lip_sections(&rig), clips.clone()).check("VRM", 0.5, 0.5);

    gltf::write(&output, &rig, Some(&document), Some((&clips[0], at(30).rate)), &mut warnings)
        .unwrap();
    mimique_testkit::validate_gltf(&output);
    let json = glb_json(&std::fs::read(&output).unwrap()).0;
    let channels =
        json["animations"].as_array().unwrap().last().unwrap()["channels"].as_array().unwrap();
    let turns = channels.iter().filter(|channel| channel["target"]["path"] == "rotation");
    let mut turned: Vec<_> = turns
        .map(|c| {
            json["nodes"][c["target"]["node"].as_u64().unwrap() as usize]["name"].as_str().unwrap()
        })
        .collect();
    turned.sort_unstable();
    assert_eq!(turned, ["Head", "LeftEye", "RightEye"]);
}

#[test]
fn a_rig_with_no_mouth_is_an_error() {
    let Some(ict) = ict() else { return };
    let rig = frozen(ict, &[("raise", vec![("browInnerUp", 1.0)])]);
    let error = Actor::new(Some(&rig), None, &mut Warnings::new()).err().unwrap();
    assert!(error.advice().contains("[phonemes]"));
}

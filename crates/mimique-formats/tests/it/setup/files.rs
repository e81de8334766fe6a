//! Finding, writing and storing what a setup says.

use glam::{DVec3, Vec3};
use mimique_core::Warnings;
use mimique_formats::description::Description;
use mimique_formats::setup;
use mimique_rig::{Axes, FaceGraph, FileSpace, Joint, Node, Rig, Shape, Units, conventions};
use proptest::prelude::*;
use serde_json::Value;

use super::{apply, bare, complete, fixture};

/// `rig` as a folder of meshes would give it back, with its written setup applied.
fn through_a_file(rig: &Rig) -> Rig {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("setup.toml");
    setup::write(&path, rig).unwrap();
    let mut read = rig.clone();
    read.graph = FaceGraph::new(vec![Node::control("other")]).unwrap();
    read.shapes.iter_mut().for_each(|shape| shape.node = 0);
    (read.skeleton, read.anatomy, read.aliases) = Default::default();
    let mut warnings = Warnings::new();
    setup::apply(&path, &mut read, &mut warnings).unwrap();
    assert_eq!(warnings, Warnings::new());
    read
}

/// Equal but for the last bits of numbers, which a change of units may round.
fn assert_alike(a: &Value, b: &Value) {
    match (a, b) {
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            a.iter().zip(b).for_each(|(a, b)| assert_alike(a, b));
        }
        (Value::Object(a), Value::Object(b)) if a.keys().eq(b.keys()) => {
            a.values().zip(b.values()).for_each(|(a, b)| assert_alike(a, b));
        }
        (Value::Number(a), Value::Number(b)) => {
            assert!((a.as_f64().unwrap() - b.as_f64().unwrap()).abs() < 1e-15, "{a} and {b}");
        }
        _ => assert_eq!(a, b),
    }
}

fn stored(rig: &Rig) -> Value {
    serde_json::to_value(Description::of(rig)).unwrap()
}

#[test]
fn a_rig_that_holds_a_setup_already_is_unchanged_by_it() {
    let (mut rig, mut warnings) = (complete(), Warnings::new());
    setup::apply(&fixture("v1.toml"), &mut rig, &mut warnings).unwrap();
    assert_eq!((rig, warnings), (complete(), Warnings::new()));
}

#[test]
fn a_written_setup_gives_the_rig_back_in_any_space() {
    for &units in Units::ALL {
        for axes in [Axes::YUp, Axes::ZUp, Axes::YUpFacingBack] {
            let mut rig = complete();
            rig.space = FileSpace::new(units, axes);
            let read = through_a_file(&rig);
            assert_alike(&stored(&read), &stored(&rig));
            assert_eq!(read.skeleton.skin, rig.skeleton.skin);
        }
    }
}

#[test]
fn a_written_setup_has_the_numbers_that_were_typed_and_is_toml_to_python() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("setup.toml");
    setup::write(&path, &complete()).unwrap();
    let script = "import sys, tomllib; s = tomllib.load(open(sys.argv[1], 'rb')); j = s['joints']['jaw']\n\
                  print(j['pivot'], j['drives'][0]['rotate'], s['anatomy']['right_eye']['radius'])";
    if let Some(printed) = mimique_testkit::python(&["tomllib"], script, &[&path]) {
        assert_eq!(printed.trim(), "[0, 2, 0] [30, 0, 0] 1.2");
    }
}

#[test]
fn a_description_of_version_1_still_opens() {
    let text = std::fs::read_to_string(fixture("description-v1.json")).unwrap();
    let description: Description = serde_json::from_str(&text).unwrap();
    let (mut rig, mut warnings) = (bare(), Warnings::new());
    rig.skeleton.joints =
        vec![Joint::new("jaw", None, DVec3::ZERO), Joint::new("tongue", Some(0), DVec3::ZERO)];
    description.apply(&mut rig, &mut warnings).unwrap();
    assert_alike(&stored(&rig), &stored(&complete()));
    assert_eq!(warnings, Warnings::new());
}

#[test]
fn the_muscles_of_version_1_still_open_and_damaged_ones_are_refused() {
    let text = std::fs::read_to_string(fixture("muscles-v1.json")).unwrap();
    let opened = |text: &str| {
        let (description, mut rig) = (serde_json::from_str::<Description>(text).unwrap(), bare());
        description.apply(&mut rig, &mut Warnings::new()).map(|()| rig)
    };
    let rig = opened(&text).unwrap();
    let muscles = rig.muscles.as_ref().unwrap();
    assert_eq!((&*muscles.actor, muscles.seed), ("0badcafe", u64::MAX));
    assert_eq!(muscles.curves[0].path[0].weights, [0.5, 0.25, 0.25]);
    assert_eq!(
        (muscles.poses[0].weight, &muscles.poses[0].values[..2]),
        (0.75, &[-0.125, 0.5][..])
    );
    assert_eq!(muscles.poses[1].kind, mimique_rig::PoseKind::Barred);
    let again = opened(&serde_json::to_string(&Description::of(&rig)).unwrap()).unwrap();
    assert_eq!(again.muscles, rig.muscles);
    assert!(opened(&text.replace("[0, 1, 2]", "[0, 1, 2000]")).is_err());
    assert!(opened(&text.replace("\"poses\": \"", "\"poses\": \"AAAA")).is_err());
}

#[test]
fn a_description_outlives_added_removed_and_reordered_shapes() {
    let mut shapes = bare().shapes;
    shapes[1] = Shape::from_offsets("new", [Vec3::X]);
    shapes.reverse();
    let (mut rig, mut warnings) = (Rig::new(bare().mesh, shapes).unwrap(), Warnings::new());
    Description::of(&complete()).apply(&mut rig, &mut warnings).unwrap();
    let node = |shape: usize| &rig.graph.nodes()[rig.shapes[shape].node];
    assert_eq!((&*node(0).name, node(8)), ("everything", &Node::control("new")));
    assert!(warnings[0].message.contains("shape \"jawHalf\", joint \"jaw\""), "{warnings:?}");
}

#[test]
fn a_setup_is_needed_only_for_what_names_do_not_say() {
    let mut shapes = bare().shapes;
    shapes[5].name = "jawOpen-jawLeft".into();
    let mut rig = Rig::new(bare().mesh, shapes).unwrap();
    assert!(setup::is_needed(&rig), "read again, the shape would become a corrective");
    conventions::apply(&mut rig, &mut Warnings::new());
    assert!(!setup::is_needed(&rig) && !setup::is_needed(&bare()) && setup::is_needed(&complete()));
}

#[test]
fn the_most_specific_file_is_found_and_the_others_are_mentioned() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    std::fs::create_dir(at("head.v2")).unwrap();
    assert_eq!(setup::find(&at("head.v2.glb")), None);
    for name in ["head.v2.toml", "head.v2.mimique.toml", "head.v2/setup.toml"] {
        std::fs::write(at(name), "[controls]").unwrap();
        assert_eq!(setup::find(&at("head.v2/")), Some(at(name)));
    }
    assert_eq!(setup::find(&at("head.v2.glb")), Some(at("head.v2.mimique.toml")));
    let mut warnings = Warnings::new();
    setup::apply(&at("head.v2/setup.toml"), &mut bare(), &mut warnings).unwrap();
    let ignored: Vec<_> = warnings.iter().map(|warning| warning.file.clone().unwrap()).collect();
    assert_eq!(ignored, [at("head.v2.mimique.toml"), at("head.v2.toml")]);
}

#[test]
fn a_file_saved_on_windows_means_the_same() {
    let text = std::fs::read_to_string(fixture("v1.toml")).unwrap().replace('\n', "\r\n");
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [format!("\u{feff}{text}").into_bytes(), utf16] {
        let mut rig = bare();
        apply(bytes, &mut rig).unwrap();
        assert_eq!(rig, complete());
    }
}

#[test]
fn a_mask_file_is_found_beside_the_setup() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("head.toml");
    std::fs::write(folder.path().join("jaw.json"), r#"{"2": 0.25}"#).unwrap();
    std::fs::write(&path, "joints.jaw = { pivot = [0, 0, 0], skin = 'jaw.json' }").unwrap();
    let mut rig = bare();
    setup::apply(&path, &mut rig, &mut Warnings::new()).unwrap();
    assert_eq!([1, 2].map(|vertex| rig.skeleton.skin.of(vertex)), [&[][..], &[(0, 0.25)]]);
}

proptest! {
    #![proptest_config(mimique_testkit::seeded(60))]

    #[test]
    fn any_names_and_numbers_come_back(
        names in prop::collection::vec("[\\x00-\\x7fé漢]{0,4}", 14),
        twins in any::<bool>(),
        pivot in prop::array::uniform3(-1.0..1.0f64),
        turn in prop::array::uniform3(-0.5..0.5f64),
        max in 1.0..1e30f64,
    ) {
        let mut rig = complete();
        let mut nodes = rig.graph.nodes().to_vec();
        nodes[0].max = max;
        for (index, (node, name)) in nodes.iter_mut().zip(&names).enumerate() {
            node.name = format!("{name}{index:02}");
        }
        rig.aliases.clear();
        rig.graph = FaceGraph::new(nodes).unwrap();
        let name = |index: usize| names[if twins { index / 2 } else { index }].clone();
        rig.shapes.iter_mut().enumerate().for_each(|(index, shape)| shape.name = name(index));
        for (index, joint) in rig.skeleton.joints.iter_mut().enumerate() {
            (joint.name, joint.pivot) = (name(index), pivot.into());
            joint.drives[0].rotation = turn.into();
        }
        assert_alike(&stored(&through_a_file(&rig)), &stored(&rig));

        let description: Description = serde_json::from_str(&stored(&rig).to_string()).unwrap();
        let mut read = rig.clone();
        read.graph = bare().graph;
        description.apply(&mut read, &mut Warnings::new()).unwrap();
        prop_assert_eq!(read, rig);
    }
}

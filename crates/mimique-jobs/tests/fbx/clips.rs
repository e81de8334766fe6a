//! The `.anim` of Maya and of Unity, VRM Animation, and Live Link Face's CSV as Unreal gets it.

use std::path::{Path, PathBuf};
use std::process::Command;

use mimique_core::ErrorKind;
use mimique_jobs::Format;
use mimique_rig::{Clip, Curve, Key, Rate, Start};
use mimique_testkit::{data, python, repository, run, skip, validate_gltf};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::desk::{Desk, awkward, performance};

fn save(desk: &mut Desk, clip: &Clip, rig: Option<&Path>, format: Format) -> PathBuf {
    let (input, output) = (desk.save_clip(clip), desk.path(&format!("out.{}", format.extension())));
    desk.runner.settings.format = Some(format);
    desk.runner.convert(input, rig, &output).unwrap();
    desk.runner.settings.format = None;
    output
}

#[test]
fn an_anim_needs_its_format_named() {
    let mut desk = Desk::new();
    let error = desk.runner.save_clip(&Clip::default(), desk.path("a.anim")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Usage);
    assert_eq!(error.advice(), "choose with --format maya or --format unity");
}

#[test]
fn unity_gets_the_weights_of_shapes_on_each_of_their_meshes() {
    const READ: &str = "import sys, json, yaml
yaml.SafeLoader.add_multi_constructor('tag:unity3d.com', lambda l, _, n: l.construct_mapping(n, True))
clip = yaml.safe_load(open(sys.argv[1]))['AnimationClip']
print(json.dumps([[c['path'], c['attribute'], [round(k['value']) for k in c['curve']['m_Curve']]]
    for c in clip['m_FloatCurves'] if c['classID'] == 137] + [clip['m_SampleRate']]))";
    let mut desk = Desk::new();
    let seen = |file: &Path| serde_json::from_str::<Value>(&python(&["yaml"], READ, &[file])?).ok();
    let clip = performance(&[("smile", 0.1, 1.0), ("jawOpen", 0.0, 1.0)]);
    let Some(curves) = seen(&save(&mut desk, &clip, Some(&awkward()), Format::UnityAnim)) else {
        return;
    };
    let (full, half, teeth) = ([0, 0, 50, 100], [25, 100, 50, 0], "root/head/jaw/teeth");
    let expected = json!([
        ["face", "blendShape.smile", full],
        [teeth, "blendShape.smile", full],
        ["face", "blendShape.blink", [0, 0]],
        ["face", "blendShape.smile@0.4", half],
        [teeth, "blendShape.smile@0.4", half],
        30
    ]);
    assert_eq!(curves, expected);
    let warnings = desk.warnings();
    assert!(warnings.contains("not \"jaw\" or other joints") && warnings.contains("head pose"));

    let name = "a: \"b\"\n- 笑\u{1f600} #\\";
    desk.runner.settings.export.node = Some("Body: [0]".into());
    let file = save(&mut desk, &performance(&[(name, 0.0, 1.0)]), None, Format::UnityAnim);
    assert_eq!(
        seen(&file).unwrap()[0],
        json!(["Body: [0]", format!("blendShape.{name}"), [0, 100]])
    );
    assert_eq!(desk.runner.open_clip(file).unwrap().curves[0].name, name);
}

#[test]
fn mayas_tangents_units_and_start_are_read() {
    let text = "animVersion 1.1;\r\nmayaVersion 2022;\r\ntimeUnit pal;\r\nangularUnit deg;\r\n\
        startTime 100;\r\nendTime 125;\r\n// a remark\r\nanim jawOpen jawOpen shapes 0 0 0;\r\n\
        animData {\r\n input time; output unitless; weighted 0;\r\n keys {\r\n\
        100 0 linear step 1 1 0;\r\n 105 1 flat fixed 1 0 0 -5.710593 1;\r\n\
        115 0 linear linear 1 1 0;\r\n }\r\n}\r\nanim translate.translateY translateY brow 1 0 0;\r\n\
        animData { input time; keys { 100 0 spline spline 1 1 0; 110 1 spline spline 1 1 0;\r\n\
        120 2 spline spline 1 1 0; } }\r\n";
    let mut desk = Desk::new();
    let clip = desk.runner.open_clip(desk.put("a.anim", text)).unwrap();
    assert_eq!((clip.rate, clip.start), (Rate::new(25, 1), Some(Start::Frame(100.0))));
    let at = |name, frame: f64| clip.curve(name).unwrap().value_at(frame / 25.0);
    // The fixed tangent falls a tenth in each frame, as the line to the next key does.
    let found =
        [at("jawOpen", 4.9), at("jawOpen", 5.0), at("jawOpen", 7.0), at("brow.translateY", 3.0)];
    assert!(found.iter().zip([0.0, 1.0, 0.8, 0.3]).all(|(a, b)| (a - b).abs() < 1e-6), "{found:?}");
    assert_eq!(desk.warnings(), "");
    for (wrong, place) in
        [(text.replace("105 1", "105 x"), Some("line 13")), (text[..text.len() - 5].into(), None)]
    {
        assert_eq!(desk.runner.open_clip(desk.put("b.anim", wrong)).unwrap_err().place(), place);
    }
}

#[test]
fn maya_gets_legal_names_under_their_nodes() {
    let mut desk = Desk::new();
    let clip = performance(&[("Squish.TopH", 0.0, 0.75), ("a b;\n", 1.0, 1.0)]);
    let text = std::fs::read_to_string(save(&mut desk, &clip, None, Format::MayaAnim)).unwrap();
    for line in [
        "timeUnit ntsc;",
        "anim TopH TopH Squish 0 0 0;",
        "    2 0.5 linear linear 1 1 0;",
        "anim a_b__ a_b__ blendShape1 1 0 0;",
    ] {
        assert!(text.lines().any(|own| own == line), "{line} is not in {text}");
    }
    assert!(desk.warnings().contains("is a_b__"));
}

#[test]
fn three_vrm_and_the_validator_read_a_vrm_animation() {
    let mut desk = Desk::new();
    let clip = performance(&[("A", 0.0, 0.75), ("jawOpen", 1.0, 1.0), ("lookLeft", 0.0, 0.5)]);
    let file = save(&mut desk, &clip, None, Format::Vrma);
    let back = desk.runner.open_clip(&file).unwrap();
    for (name, value) in [("aa", 0.75), ("jawOpen", 1.0), ("lookLeft", 0.5), ("lookRight", 0.0)] {
        assert!((back.curve(name).unwrap().value_at(0.1) - value).abs() < 1e-6, "{name}");
    }
    assert!(back.head_at(0.1).rotation.abs_diff_eq(clip.head_at(0.1).rotation, 1e-6));

    let Some(_) = validate_gltf(&file) else { return };
    let probe =
        Command::new("node").args(["-e", "require.resolve('@pixiv/three-vrm-animation')"]).output();
    if !probe.is_ok_and(|output| output.status.success()) {
        return skip("Node with @pixiv/three-vrm-animation").unwrap_or(());
    }
    let printed = run(Command::new("node").arg(repository().join("tools/read-vrma.cjs")).arg(file));
    let seen: Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(
        (&seen["preset"], &seen["custom"]),
        (&json!({ "aa": [0, 0.25, 0.5, 0.75] }), &json!({ "jawOpen": [1, 1, 1, 1] }))
    );
    // Half of the full gaze is 45° about Y.
    assert!((seen["lookAt"][13].as_f64().unwrap() - 22.5f64.to_radians().sin()).abs() < 1e-6);
    assert!(
        (seen["bones"]["head"][13].as_f64().unwrap() - clip.head_at(0.1).rotation.y).abs() < 1e-6
    );
}

#[test]
fn live_link_rows_are_laid_out_as_the_apps_own_on_sixty_frame_timecode() {
    let Some(recorded) = data("live-link/alex_rom_3.csv") else { return };
    let (mut desk, mut clip) = (Desk::new(), Clip::default());
    clip.curves = vec![Curve::from_samples("jawOpen", [(0.0, 0.0), (2.0, 1.0)])];
    clip.rate = Rate::new(30, 1);
    let [theirs, ours] = [recorded, save(&mut desk, &clip, None, Format::LiveLink)]
        .map(|file| std::fs::read_to_string(file).unwrap());
    assert_eq!(ours.lines().next(), theirs.lines().next());
    assert!(ours.lines().all(|row| row.split(',').count() == 63));
    // Unreal's importer squeezes a second of 30 fps timecode into half of one.
    assert!(ours.lines().nth(30).unwrap().starts_with("00:00:00:58.000,61,"));
}

proptest! {
    #![proptest_config(mimique_testkit::seeded(24))]

    #[test]
    fn both_anims_give_back_every_frame(
        values in prop::collection::vec((prop::sample::select(&[0.0, 0.0, 0.3, 1.0, -0.5][..]), -9.0..9.0), 2..12),
        fps in prop::sample::select(&[24.0, 29.97, 60.0, 90.0][..]),
    ) {
        let (mut desk, mut clip, rate) = (Desk::new(), Clip::default(), Rate::from_fps(fps).unwrap());
        let key = |(at, &(value, slope)): (usize, &(f64, f64))| Key::new(rate.time(3 * at), value, slope, -slope);
        clip.curves = vec![Curve::new("jawOpen", values.iter().enumerate().map(key).collect())];
        clip.rate = Some(rate);
        for format in [Format::MayaAnim, Format::UnityAnim] {
            let file = save(&mut desk, &clip, None, format);
            let back = desk.runner.open_clip(file).unwrap();
            for time in (0..3 * values.len()).map(|frame| rate.time(frame)) {
                prop_assert!((back.curves[0].value_at(time) - clip.curves[0].value_at(time)).abs() < 1e-4);
            }
        }
    }
}

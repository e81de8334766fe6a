//! Rigs and clips through USD.

use glam::{Affine2, DVec3, Vec2, Vec3};
use mimique_jobs::Runner;
use mimique_mesh::{Alpha, Bitmap, Group, Image, Material, Texels, Texture, Wrap};
use mimique_rig::{Axes, Drive, Joint, Rig, Start, Units};
use proptest::prelude::*;

use crate::{Desk, assert_close, fixture, frames, performance, played, sheet, warned};

const NAMES: [&str; 6] =
    ["smile.L", "smile_L", "2 \"eyes\"\n} def X \\", "it's 100%41", "口角上げ", "<a>@b@"];

/// A Z-up rig with hard names, a joint that carries a part of some vertices, groups and textures.
pub fn dressed() -> Rig {
    let mut rig = sheet(&NAMES);
    rig.space.axes = Axes::ZUp;
    let mut jaw = Joint::new("lower jaw/é", None, DVec3::new(0.1, 0.1, -0.05));
    jaw.drives.push(Drive::new(0, DVec3::new(0.3, 0.1, 0.0), DVec3::new(0.0, 0.0, 0.01)));
    rig.skeleton.joints.push(jaw);
    (0..36).for_each(|vertex| rig.skeleton.skin.push([(0, [1.0, 0.5, 0.0][vertex / 12])]));
    let image = |name: &str, texel| {
        Texture::new(Image::new(name, Bitmap::new(2, 2, Texels::Rgba(vec![texel; 4]))))
    };
    let mut skin = Material::new("skin \"tone\"");
    let mut color = image("../tone@.png", [200, 150, 100, 128]);
    (color.wrap, color.transform) = (
        [Wrap::Clamp, Wrap::Mirror],
        Affine2::from_scale_angle_translation(Vec2::new(2.0, 4.0), 0.0, Vec2::Y),
    );
    (skin.maps.color, skin.alpha) = (Some(color), Alpha::Mask(0.25));
    skin.maps.normal = Some(image("bumps", [128, 128, 255, 255]));
    skin.maps.metallic_roughness = Some(image("finish", [0, 90, 30, 255]));
    rig.mesh.materials = vec![skin, Material::new("teeth")];
    rig.mesh.polygon_materials = (0..25).map(|face| face / 20).collect();
    rig.mesh.groups = vec![Group::new("upper lip", vec![3, 4])];
    rig
}

#[test]
fn a_rig_and_its_clip_come_back_whole() {
    let (desk, original) = (Desk::new(), dressed());
    let clip = performance(&original, 5, Some(1001.0));
    let [rig, clip_path] = desk.save(&original, &clip);
    for name in ["out.usda", "out.usdz", "out.usd"] {
        Runner::default().bake(&rig, &clip_path, desk.at(name)).unwrap();
        let mut runner = Runner::default();
        let back = runner.open_rig(desk.at(name)).unwrap();
        assert_eq!(runner.open_clip(desk.at(name)).unwrap(), clip);
        assert_eq!(runner.warnings[..], []);
        assert_eq!(
            (&back.graph, &back.skeleton, back.space),
            (&original.graph, &original.skeleton, original.space)
        );
        assert_eq!(
            (&back.mesh.polygons, &back.mesh.groups),
            (&original.mesh.polygons, &original.mesh.groups)
        );
        assert_eq!(back.mesh.polygon_materials, original.mesh.polygon_materials);
        assert_eq!(back.mesh.materials, original.mesh.materials);
        assert_close(&played(&desk.at(name), &clip_path), &played(&rig, &clip_path), name);
        assert_close(&frames(&desk.at(name)), &played(&rig, &clip_path), name);
    }
}

#[test]
fn a_package_is_stored_and_aligned() {
    let desk = Desk::new();
    Runner::default().save_rig(&dressed(), desk.at("rig.usdz")).unwrap();
    let mut package =
        zip::ZipArchive::new(std::fs::File::open(desk.at("rig.usdz")).unwrap()).unwrap();
    assert_eq!(package.len(), 4);
    for index in 0..4 {
        let entry = package.by_index(index).unwrap();
        assert_eq!(
            (entry.compression(), entry.data_start().unwrap() % 64),
            (zip::CompressionMethod::Stored, 0)
        );
        assert!(!entry.name().contains(".."));
    }
}

#[test]
fn an_edited_file_is_read_as_viewers_show_it() {
    let (desk, original) = (Desk::new(), dressed());
    let [rig, clip] = desk.save(&original, &performance(&original, 3, None));
    Runner::default().bake(&rig, &clip, desk.at("out.usda")).unwrap();
    let text = std::fs::read_to_string(desk.at("out.usda")).unwrap();
    for (old, new) in [("points = [(0, ", "points = [(1, "), ("  1: [0.", "  1: [0.0")] {
        assert!(text.contains(old));
        let edited = desk.write("edited.usda", text.replacen(old, new, 1));
        let mut runner = Runner::default();
        assert_eq!(runner.open_rig(&edited).unwrap().shapes[2].name, NAMES[2]);
        assert!(warned(&runner, "stale"));
        assert_close(&played(&edited, &edited), &frames(&edited), new);
    }
    let later = desk.write("later.usda", text.replace("'{\"version\":1,", "'{\"version\":2,"));
    assert_eq!(Runner::default().open_rig(later).unwrap_err().advice(), "use a newer Mimique");
}

#[test]
fn version_one_stays_readable() {
    let (mut runner, path) = (Runner::default(), fixture("records-v1.usda"));
    let (rig, clip) = (runner.open_rig(&path).unwrap(), runner.open_clip(&path).unwrap());
    assert_eq!(runner.warnings[..], []);
    assert_eq!((rig.shapes.len(), clip.start), (4, Some(Start::Frame(11.0))));
    assert!(clip.curve("jaw.rx").is_some() && clip.curve("smile@0.5").is_none());
    assert_close(&played(&path, &path), &frames(&path), "version 1");
}

#[test]
fn a_foreign_character_has_its_parts_in_betweens_and_head_pose() {
    let (mut runner, path) = (Runner::default(), fixture("character.usda"));
    let (rig, clip) = (runner.open_rig(&path).unwrap(), runner.open_clip(&path).unwrap());
    assert_eq!((rig.space.units, rig.space.axes), (Units::Centimeters, Axes::ZUp));
    let shapes: Vec<_> = rig.shapes.iter().map(|shape| &*shape.name).collect();
    assert_eq!(shapes, ["blink", "smile", "smile@0.3", "smile@0.5"]);
    let groups: Vec<_> = rig.mesh.groups.iter().map(|group| &*group.name).collect();
    assert_eq!(groups, ["Face", "Brow", "Teeth", "Collar"]);
    assert_eq!(rig.mesh.polygons.get(2), [6, 7, 5], "left-handed faces are turned round");
    assert_eq!(rig.mesh.uvs[rig.mesh.corner_uvs[6] as usize], Vec2::new(0.5, 1.0));
    let skin = &rig.mesh.materials[0];
    assert_eq!((skin.base_color, skin.roughness), ([0.7, 0.5, 0.4, 1.0], 0.25));
    assert_eq!(
        (clip.start, clip.rate, clip.head.len()),
        (Some(Start::Frame(11.0)), "25".parse().ok(), 9)
    );
    assert!(clip.curve("jaw.rx").is_some() && clip.curve("head.rx").is_none());

    let desk = Desk::new();
    for name in ["again.usdz", "again.glb"] {
        runner.convert(&path, None, desk.at(name)).unwrap();
        assert_close(&played(&desk.at(name), &desk.at(name)), &frames(&path), name);
    }
    runner.settings.objects = vec!["Te*".into()];
    assert_eq!(runner.open_rig(&path).unwrap().mesh.points.len(), 3);
}

#[test]
fn an_animation_with_no_mesh_is_a_clip() {
    let text = "#usda 1.0\n(timeCodesPerSecond = 10)\ndef SkelAnimation \"A\" {
        uniform token[] blendShapes = [\"jawOpen\"]
        float[] blendShapeWeights.timeSamples = { 0: [0], 10: [1] }\n}\n";
    let clip = Runner::default().open_clip(Desk::new().write("clip.usda", text)).unwrap();
    assert!((clip.curve("jawOpen").unwrap().value_at(0.25) - 0.25).abs() < 1e-9);
}

#[test]
fn text_is_read_however_an_editor_saved_it() {
    let desk = Desk::new();
    Runner::default().save_rig(&sheet(&NAMES), desk.at("rig.usda")).unwrap();
    let text = std::fs::read_to_string(desk.at("rig.usda")).unwrap();
    let wide = |text: &str| {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()
    };
    let clean = Runner::default().open_rig(desk.at("rig.usda")).unwrap();
    for bytes in [
        format!("\u{feff}{text}").into_bytes(),
        text.replace('\n', "\r\n").into_bytes(),
        text.replace("), (", "), # it's a note\n (")
            .replace("\n{", " // so's [this\n{")
            .into_bytes(),
        text.replace('\n', " \t\n").replace("def Mesh", "/* it's [here */ def Mesh").into_bytes(),
        wide(&text),
    ] {
        assert!(Runner::default().open_rig(desk.write("saved.txt", bytes)).unwrap() == clean);
    }
}

proptest! {
    #![proptest_config(mimique_testkit::seeded(12))]

    #[test]
    fn any_name_comes_back_as_it_was_spelt(letters in prop::collection::vec(any::<char>(), 1..12)) {
        let name: String = letters.into_iter().collect();
        let (desk, mut rig) = (Desk::new(), sheet(&[&name, &format!("{name}_")]));
        rig.mesh.groups = vec![Group::new(&name, vec![0])];
        rig.mesh.points[0] = Vec3::splat(1e-30);
        Runner::default().save_rig(&rig, desk.at("rig.usda")).unwrap();
        let back = Runner::default().open_rig(desk.at("rig.usda")).unwrap();
        prop_assert_eq!((&back.shapes[0].name, &back.graph, &back.mesh.groups), (&name, &rig.graph, &rig.mesh.groups));
    }
}

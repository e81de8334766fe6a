//! What is written, as `ufbx` sees it, and the jobs that take and give FBX.

use std::path::Path;

use glam::Vec3;
use mimique_core::ErrorKind;
use mimique_jobs::{FitSettings, Format, Runner, SpeakSettings, TransferSettings};
use mimique_mesh::{Bitmap, Image, Material, Mesh, Texels, Texture};
use mimique_rig::{FileSpace, Owner, Rig, Shape, Units};
use mimique_testkit::{data, english};

use crate::desk::{Desk, TOLERANCE, awkward, evaluated, farthest, performance, scene};

/// Each node with its parent and its transform, then each material and bind matrix.
fn make_up(path: &Path) -> Vec<String> {
    let scene = scene(path);
    let node = |node: &ufbx::Node| {
        let parent = node.parent.as_ref().map(|parent| parent.element.name.to_string());
        format!("{} under {parent:?} at {:.6?}", node.element.name, node.node_to_world)
    };
    let mut all: Vec<String> = scene.nodes.iter().map(|own| node(own)).collect();
    all.extend(scene.materials.iter().map(|own| own.element.name.to_string()));
    all.extend(scene.skin_clusters.iter().map(|own| format!("{:.6?}", own.geometry_to_bone)));
    all
}

fn poses_in_channels(path: &Path) -> Vec<usize> {
    scene(path).blend_channels.iter().map(|channel| channel.keyframes.len()).collect()
}

#[test]
fn a_clip_plays_in_the_users_own_file_which_keeps_all_else() {
    let mut desk = Desk::new();
    let mut clip = performance(&[("smile", 0.0, 1.0), ("jawOpen", 0.2, 1.0)]);
    clip.curves[0].owner = Owner::Artist;
    let clip = desk.save_clip(&clip);
    let expected = desk.played(&awkward(), &clip);
    // First from text, then from the binary that that gave, with in-betweens nested again.
    let plain = desk.bake(&awkward(), &clip, "plain.fbx");
    assert!(desk.warnings().contains("takes the place of the rig's take \"talk\""));
    desk.runner.settings.export.inbetweens = true;
    let nested = desk.bake(&plain, &clip, "nested.fbx");
    assert_eq!(
        (poses_in_channels(&plain), poses_in_channels(&nested)),
        (vec![1; 5], vec![2, 1, 2])
    );
    for file in [plain, nested] {
        assert!(farthest(&evaluated(&file), &expected) < 1e-6);
        assert!(farthest(&desk.played(&file, &file), &expected) < 1e-6);
        assert_eq!(make_up(&file), make_up(&awkward()));
        let scene = scene(&file);
        let lens = scene.find_node("camera").unwrap().element.props.find_prop("lens").unwrap();
        assert_eq!((&*lens.value_str, scene.anim_stacks.len()), ("50 mm", 1));
        assert_eq!(desk.runner.open_clip(&file).unwrap().curves[0].owner, Owner::Artist);
    }
}

#[test]
fn other_peoples_files_play_as_before_once_they_are_written_again() {
    let Some(folder) = data("fbx") else { return };
    let mut desk = Desk::new();
    let names = [
        "maya_blend_inbetween_7500_ascii",
        "maya_blend_inbetween_7500_binary",
        "maya_blend_shape_cube_7100_ascii",
        "maya_blend_shape_cube_7700_binary",
        "blender440_shape_weight_anim_7400_binary",
        "maya_blend_shape_cube_6100_ascii",
    ];
    for file in names.map(|name| folder.join(format!("{name}.fbx"))).into_iter().chain([awkward()])
    {
        for nests in [false, true] {
            desk.runner.settings.export.inbetweens = nests;
            let copy = desk.convert(&file, "copy.fbx");
            let distance = farthest(&evaluated(&copy), &evaluated(&file));
            assert!(distance < 1e-6, "{} is {distance} off", file.display());
            assert_eq!(
                poses_in_channels(&copy).iter().all(|&n| n == 1),
                !nests || poses_in_channels(&file).iter().all(|&n| n == 1)
            );
            let [old, new] = [&file, &copy].map(|own| desk.runner.open_rig(own).unwrap());
            assert_eq!(
                (&old.graph, &old.mesh.uvs, &old.mesh.materials),
                (&new.graph, &new.mesh.uvs, &new.mesh.materials)
            );
        }
    }
}

#[test]
fn a_gltf_character_keeps_its_hierarchy_and_can_be_written_as_animation_alone() {
    let Some(avatar) = data("avatar/Asian_F_1_Casual.glb") else { return };
    let mut desk = Desk::new();
    let clip = desk.save_clip(&performance(&[("AE_AA_h", 0.1, 1.0), ("eyeLookInLeft", 0.0, 1.0)]));
    desk.runner.settings.export.animation_only = true;
    let light = desk.bake(&avatar, &clip, "light.fbx");
    let seen = scene(&light);
    let parent =
        |name| seen.find_node(name).unwrap().parent.as_ref().unwrap().element.name.to_string();
    assert_eq!([parent("LeftEye"), parent("Head")], ["Head", "Neck"]);
    assert_eq!((seen.bones.len(), seen.meshes.len(), seen.materials.len()), (114, 7, 0));
    assert!(seen.meshes.iter().all(|mesh| mesh.num_vertices == 3));
    assert!(light.metadata().unwrap().len() < 400_000);
    assert!(desk.runner.info(&light).unwrap().rig.is_none());
    assert!(farthest(&desk.played(&avatar, &light), &desk.played(&avatar, &clip)) < 1e-6);
    let error = desk.runner.convert(&avatar, None, desk.path("none.fbx")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Usage);
}

/// Two quads with a seam between them, a map, a shape that lifts the seam and one that is empty.
fn seamed() -> Rig {
    let points = (0..6).map(|v| Vec3::new((v % 3) as f32, (v / 3) as f32, 0.0) * 0.1).collect();
    let mut mesh = Mesh::new(points, [[0, 1, 4, 3], [1, 2, 5, 4]].into_iter().collect());
    mesh.uvs = (0..8).map(|uv| glam::Vec2::new(uv as f32 / 8.0, 0.5)).collect();
    (mesh.corner_uvs, mesh.polygon_materials) = ((0..8).collect(), vec![0, 1]);
    mesh.materials = vec![Material::new("skin \"é\""), Material::new("lips")];
    let red = Bitmap::new(1, 1, Texels::Rgba(vec![[255, 0, 0, 255]]));
    mesh.materials[1].maps.color = Some(Texture::new(Image::new("../red", red)));
    let lift = Shape::from_offsets("口::lift", (0..6).map(|v| Vec3::Z * 0.01 * f32::from(v == 1)));
    let mut rig = Rig::new(mesh, vec![lift, Shape::from_offsets("vrc.v_sil", [])]).unwrap();
    rig.space = FileSpace::new(Units::Millimeters, mimique_rig::Axes::ZUp);
    rig
}

#[test]
fn a_rig_from_elsewhere_comes_back_with_its_order_units_names_and_maps() {
    let (mut desk, rig) = (Desk::new(), seamed());
    desk.runner.save_rig(&rig, desk.path("a.fbx")).unwrap();
    let back = desk.runner.open_rig(desk.path("a.fbx")).unwrap();
    assert_eq!((&back.shapes, &back.graph, back.space), (&rig.shapes, &rig.graph, rig.space));
    let [old, new] =
        [&rig.mesh, &back.mesh].map(|m| (&m.points, &m.polygons, &m.uvs, &m.corner_uvs));
    assert_eq!(old, new);
    assert_eq!(back.mesh.materials[0].name, "skin \"é\"");
    assert!((back.mesh.materials[0].roughness - 0.7).abs() < 1e-5);
    let map = back.mesh.materials[1].maps.color.as_ref().unwrap();
    assert_eq!((map.image.name(), map.sample(glam::Vec2::ZERO).unwrap().x), ("_0.png", 1.0));
    desk.runner.save_rig(&rig, desk.path("b.fbx")).unwrap();
    assert_eq!(
        std::fs::read(desk.path("a.fbx")).unwrap(),
        std::fs::read(desk.path("b.fbx")).unwrap()
    );
}

#[test]
fn keys_that_another_program_has_changed_outrank_the_stored_clip() {
    let mut desk = Desk::new();
    let clip = desk.save_clip(&performance(&[("blink", 0.0, 0.75)]));
    let mut bytes = std::fs::read(desk.bake(&awkward(), &clip, "ours.fbx")).unwrap();
    let keys = [50f32, 75.0].map(f32::to_le_bytes).concat();
    let place = bytes.windows(8).position(|own| own == keys).unwrap() + 4;
    bytes[place..place + 4].copy_from_slice(&10f32.to_le_bytes());
    let clip = desk.runner.open_clip(desk.put("theirs.fbx", bytes)).unwrap();
    assert!((clip.curve("blink").unwrap().value_at(0.1) - 0.1).abs() < 1e-9);
    assert!(desk.warnings().contains("stale control curves"));
}

#[test]
fn each_named_frame_becomes_a_control_that_shows_it() {
    let (mut desk, shown) = (Desk::new(), evaluated(&awkward()));
    let lists = [
        ("half 15\nrest 12\n# last\nopen wide 20\n", [("half", 5), ("open wide", 10)], 2),
        (
            "\u{feff}Poses\r\nframe;name;remark\r\n15,0;half;nice\r\n\r\n20;\"open wide\"\r\n",
            [("half", 5), ("open wide", 10)],
            99,
        ),
        ("Default\nslight\nmore\n", [("slight", 1), ("more", 2)], 0),
    ];
    for ((list, poses, rest), output) in lists.into_iter().zip(["a.fbx", "b.glb", "c.fbx"]) {
        desk.runner.settings.pose_list = Some(desk.put("poses.txt", list));
        let rig = desk.convert(&awkward(), output);
        let rig = Runner::default().open_rig(rig).unwrap();
        if let Some(rest) = shown.get(rest) {
            assert!(
                farthest(&[rig.pose(&rig.graph.defaults())], std::slice::from_ref(rest)) < 1e-6
            );
        }
        for (name, frame) in poses {
            let mut values = rig.graph.defaults();
            values[rig.graph.controls().position(|node| node.name == name).unwrap()] = 1.0;
            assert!(farthest(&[rig.pose(&values)], &shown[frame..=frame]) < 1e-6, "{name}");
        }
    }
    for (list, problem) in [
        ("a 10\nb 21", "has 10 to 20"),
        ("a 10\nb", "no frame"),
        ("a,10\n,11", "no name"),
        ("a\na", "twice"),
    ] {
        let list = desk.put("poses.txt", list);
        desk.runner.settings.pose_list = Some(list.clone());
        let error = desk.runner.convert(awkward(), None, desk.path("d.fbx")).unwrap_err();
        assert!(error.problem().contains(problem), "{error}");
        assert_eq!((error.file(), error.place()), (Some(&*list), Some("line 2")));
    }
}

#[test]
fn a_fit_and_a_transfer_take_and_give_fbx() {
    let Some(cube) = data("fbx/maya_blend_shape_cube_7700_ascii.fbx") else { return };
    let mut desk = Desk::new();
    let take = desk.bake(&cube, &cube, "take.pc2");
    desk.runner.settings.rate = mimique_rig::Rate::new(24, 1);
    let outcomes =
        desk.runner.fit(&cube, &[take], desk.path("fit.fbx"), &FitSettings::default(), |_, _| ());
    outcomes.unwrap()[0].result.as_ref().unwrap();
    assert!(farthest(&evaluated(&desk.path("fit.fbx")), &evaluated(&cube)) < 2e-4);

    let mut desk = Desk::new();
    let mut head = desk.runner.open_rig(&cube).unwrap().mesh;
    head.points.iter_mut().for_each(|point| *point *= 2.0);
    desk.runner.save_rig(&Rig::new(head, Vec::new()).unwrap(), desk.path("head.fbx")).unwrap();
    desk.runner
        .transfer(
            &cube,
            desk.path("head.fbx"),
            desk.path("rigged.fbx"),
            &TransferSettings::default(),
        )
        .unwrap();
    let [old, new] = [cube, desk.path("rigged.fbx")].map(|own| desk.runner.open_rig(own).unwrap());
    let doubled = old.pose(&[1.0, 0.5]).iter().map(|point| point * 2.0).collect();
    assert!(farthest(&[new.pose(&[1.0, 0.5])], &[doubled]) < 20.0 * TOLERANCE);
}

#[test]
fn a_batch_of_lines_is_redone_when_it_is_to_be_written_otherwise() {
    let Some(_) = english() else { return };
    let mut desk = Desk::new();
    let script = [desk.put("script.csv", "id,text\nhello,Ah ha\n")];
    let mut settings = SpeakSettings::default();
    settings.rig = Some(awkward());
    (desk.runner.settings.format, desk.runner.settings.offline) = (Some(Format::Fbx), true);
    for (is_bare, vertices) in [(false, 7), (true, 3)] {
        desk.runner.settings.export.animation_only = is_bare;
        desk.runner.speak(&script, desk.path("out/"), &settings).unwrap();
        assert_eq!(scene(&desk.path("out/hello.fbx")).meshes[0].num_vertices, vertices);
        let clip = desk.runner.open_clip(desk.path("out/hello.fbx")).unwrap();
        assert!(clip.curve("jawOpen").unwrap().keys.iter().any(|key| key.value > 0.1));
    }
}

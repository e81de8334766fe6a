//! `[materials]` and `[fur]`, and what becomes of them in a GLB and in a folder.

use glam::{Vec2, Vec3};
use mimique_core::{Result, Warnings};
use mimique_formats::folder::{self, MeshFormat};
use mimique_formats::gltf::{self, Document};
use mimique_mesh::{Alpha, Shading, linear_from_srgb};
use mimique_rig::Rig;
use tempfile::TempDir;

use super::{dome, open};

const FIXTURE: &str = include_str!("../../fixtures/look/v1.toml");

fn set_up(text: &str) -> Result<(Rig, Warnings)> {
    let folder = dome("newmtl skin\n");
    std::fs::write(folder.path().join("head.toml"), text).unwrap();
    std::fs::write(
        folder.path().join("hair.obj"),
        "v 4 4 1\nv 4 4 3\nv 6 6 1.8\nv 6 6 4\nl 1 2\nl 3 4\n",
    )
    .unwrap();
    open(&folder.path().join("head.obj"))
}

/// Turning a map, and lengths in another unit, may change the last bit.
#[track_caller]
fn assert_alike(read: &Rig, rig: &Rig) {
    let mut read = read.clone();
    for (own, other) in read.mesh.materials.iter_mut().zip(&rig.mesh.materials) {
        if let Some((own, other)) = own.maps.normal.as_mut().zip(other.maps.normal.as_ref()) {
            assert!(own.transform.abs_diff_eq(other.transform, 1e-5));
            own.transform = other.transform;
        }
    }
    let by_name = |rig: &Rig| {
        let mut materials = rig.mesh.materials.clone();
        materials.sort_by(|a, b| a.name.cmp(&b.name));
        materials
    };
    assert_eq!(by_name(&read), by_name(rig));
    for (own, other) in read.grooms[0].guides.iter_mut().zip(&rig.grooms[0].guides) {
        assert!(own.points.iter().zip(&other.points).all(|(a, b)| a.distance(*b) < 1e-6));
        assert!(own.root.position(&rig.mesh.points).distance(other.points[0]) < 1e-6);
        own.clone_from(other);
    }
    assert_eq!(read.grooms, rig.grooms);
}

#[test]
fn the_fixture_means_what_the_manual_says() {
    let (rig, warnings) = set_up(FIXTURE).unwrap();
    assert!(warnings.is_empty(), "{warnings:?}");
    let ([skin, patch], [coat]) = (&rig.mesh.materials[..], &rig.grooms[..]) else {
        panic!("{rig:?}")
    };
    assert_eq!(
        (skin.base_color, skin.alpha, skin.maps.displacement_range),
        ([1.0; 4], Alpha::Mask(0.3), 0.002)
    );
    assert!(
        matches!(&skin.shading, Shading::Skin(look) if look.scattering == 0.8 && look.wrinkle_map.is_some())
    );
    let turned = skin.maps.normal.as_ref().unwrap().transform.transform_point2(Vec2::X);
    assert!(turned.abs_diff_eq(Vec2::new(0.5, 2.0), 1e-6));
    assert_eq!((patch.base_color[1], &patch.maps.color), (linear_from_srgb(128.0 / 255.0), &None));
    assert!(
        matches!(patch.shading, Shading::Eye(eye) if eye.iris == 0.6 && eye.forward == Vec3::Z)
    );
    assert_eq!(rig.mesh.polygon_materials[9..11], [1, 0]);
    assert_eq!(
        (coat.guides.len(), coat.strands, coat.seed, coat.physics.stiffness),
        (40, 3000, 7, 0.6)
    );
    assert_eq!((coat.growth[59], coat.growth[60], coat.style.root_width), (0.0, 1.0, 0.0003));
    for points in coat.guides.iter().map(|guide| &guide.points) {
        let length: f32 = points.windows(2).map(|pair| pair[0].distance(pair[1])).sum();
        assert!((length - 0.02).abs() < 1e-4 && points[points.len() - 1].y < points[0].y);
    }
}

#[test]
fn a_glb_and_a_folder_keep_it_all() {
    let (rig, place, mut warnings) =
        (set_up(FIXTURE).unwrap().0, TempDir::new().unwrap(), Warnings::new());
    let [first, second, meshes] = ["a.glb", "b.glb", "rig"].map(|name| place.path().join(name));
    gltf::write(&first, &rig, None, None, &mut warnings).unwrap();
    if let Some(report) = mimique_testkit::validate_gltf(&first) {
        assert!(report.contains("\"numWarnings\": 0"), "{report}");
    }
    let document = Document::open(&first).unwrap();
    let read = gltf::read_rig(&document, &Default::default(), &mut warnings).unwrap();
    assert_alike(&read, &rig);
    gltf::write(&second, &read, Some(&document), None, &mut warnings).unwrap();
    assert_eq!(std::fs::read(first).unwrap(), std::fs::read(second).unwrap());
    // The second time, the folder of maps is there already.
    for _ in 0..2 {
        folder::write_rig(&meshes, &rig, MeshFormat::Obj, &mut warnings).unwrap();
        let (read, said) = open(&meshes).unwrap();
        assert_alike(&read, &rig);
        assert!(warnings.is_empty() && said.is_empty(), "{warnings:?} {said:?}");
    }
    assert_eq!(std::fs::read(meshes.join("maps/skin_color.png")).unwrap(), super::corners_png());
}

#[test]
fn fur_comes_from_a_file_and_can_be_restyled_regrown_or_removed() {
    let rig = set_up("[fur.hair]\nguides = \"hair.obj\"\n").unwrap().0;
    assert_eq!((&*rig.grooms[0].name, rig.grooms[0].guides.len()), ("hair", 2));
    let again = |text: &str| {
        let (mut rig, place) = (rig.clone(), TempDir::new().unwrap());
        std::fs::write(place.path().join("x.toml"), text).unwrap();
        mimique_formats::setup::apply(&place.path().join("x.toml"), &mut rig, &mut Warnings::new())
            .unwrap();
        rig.grooms.pop()
    };
    let restyled = again("fur.hair.frizz = 0.5").unwrap();
    assert_eq!((&restyled.guides, restyled.style.frizz), (&rig.grooms[0].guides, 0.5));
    let regrown = again("fur.hair.guides = 9").unwrap();
    assert_eq!((regrown.guides.len(), &regrown.growth), (9, &rig.grooms[0].growth));
    assert_eq!(again("fur.hair = false"), None);
}

#[test]
fn mistakes_are_named_with_their_line() {
    for (text, words) in [
        (
            "[materials.skin]\nroughnes = 1",
            "line 2: there is no key \"roughnes\"; did you mean \"roughness\"",
        ),
        ("[materials.skni]", "did you mean \"skin\""),
        ("[materials.skin]\nroughness = 45", "from 0 to 1"),
        ("[materials.skin]\ncolor = [255, 128, 0]", "from 0 to 1"),
        ("[materials.skin]\ncolor = \"#12345\"", "#rrggbb"),
        ("[materials.skin]\npores = 1", "add shading = \"skin\""),
        ("[materials.skin]\nshading = \"tune\"", "no shading \"tune\""),
        ("[materials.new]\non = 3", "no whole polygon"),
        ("[fur.coat]\nfrizz = 0.1", "no fur \"coat\" yet"),
        ("[fur.coat]\nmsk = \"skin\"", "did you mean \"mask\""),
        ("[fur.coat]\nmask = \"skin\"\nlength = \"3 ells\"", "line 3"),
        ("[fur.coat]\nmask = \"skin\"\nguides = 0", "guides"),
        ("[fur.coat]\nguides = \"hair.obj\"\nlift = 1", "in a file"),
        ("[fur.coat]\nguides = \"gone.tfx\"", "gone.tfx"),
    ] {
        let error = set_up(text).unwrap_err().to_string();
        assert!(error.contains(words), "{text}: {error}");
    }
    assert!(
        set_up("materials.skin.roughness = 0.2").unwrap().1[0]
            .message
            .contains("give it a shading")
    );
}

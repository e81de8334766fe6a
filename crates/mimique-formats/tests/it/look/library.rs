//! Maps in `.mtl` files.

use glam::{Vec2, Vec4};
use mimique_formats::look;
use mimique_mesh::{Alpha, Material, Wrap};

use super::{corners_png, dome, open};

fn material(statements: &str) -> Material {
    let folder = dome(&format!("newmtl other\nKd 1 0 0\nnewmtl skin\n{statements}"));
    std::fs::create_dir(folder.path().join("my maps")).unwrap();
    for name in ["my maps/a 1.png", "bump.png"] {
        std::fs::write(folder.path().join(name), corners_png()).unwrap();
    }
    open(&folder.path().join("head.obj")).unwrap().0.mesh.materials.remove(0)
}

#[test]
fn a_map_is_found_past_its_options_and_another_machines_folders() {
    for name in ["my maps/a 1.png", "C:\\Users\\x\\my maps\\a 1.png", "\"/home/x/corners.png\""] {
        let read =
            material(&format!("Kd 0 0 0\nmap_Kd -blendu on -s 2 2 -clamp on -o 0.5 0 0 {name}\n"));
        let map = read.maps.color.unwrap();
        assert_eq!((read.base_color, map.wrap), ([1.0; 4], [Wrap::Clamp; 2]));
        assert_eq!(
            map.sample(Vec2::new(0.125, 0.375)),
            Some(Vec4::new(0.0, 1.0, 0.0, 1.0)),
            "{name}"
        );
    }
}

#[test]
fn each_kind_of_map_goes_to_its_place() {
    let read =
        material("map_d corners.png\nmap_Pr corners.png\nmap_Bump -bm 0.5 corners.png\nKe 1 2 3\n");
    let at = Vec2::new(0.75, 0.25);
    assert_eq!(read.maps.color.unwrap().sample(at), Some(Vec4::new(1.0, 1.0, 1.0, 0.2)));
    assert_eq!(read.maps.metallic_roughness.unwrap().sample(at).unwrap().y, 0.2);
    assert_eq!(
        (read.alpha, read.roughness, read.metallic, read.emissive),
        (Alpha::Blend, 1.0, 0.0, [1.0, 2.0, 3.0])
    );
    assert!(read.maps.normal.is_some() && read.maps.normal_scale == 0.5);
    let maps = material("bump bump.png\n").maps;
    assert!(maps.normal.is_none() && maps.displacement.is_some());
}

#[test]
fn a_missing_map_is_named_when_it_is_drawn() {
    let folder = dome("newmtl skin\nmap_Kd gone.jpg\n");
    let (mut rig, mut warnings) = open(&folder.path().join("head.obj")).unwrap();
    assert!(warnings.is_empty());
    look::dress(&mut rig, None, &mut warnings);
    assert!(warnings[0].message.contains("\"gone.jpg\" can't be read (the file is missing)"));
    assert_eq!(rig.mesh.materials[0].maps.color, None);
}

//! The guess at skin and eyes, on real heads.

use mimique_core::Warnings;
use mimique_formats::gltf::{self, Document};
use mimique_formats::{folder, look};
use mimique_mesh::{Material, Shading};
use mimique_rig::Rig;
use mimique_testkit::{data, ict};

fn material_of(rig: &Rig, is_wanted: impl Fn(usize) -> bool) -> &Material {
    let polygon = (0..rig.mesh.polygons.len()).find(|&polygon| is_wanted(polygon)).unwrap();
    &rig.mesh.materials[rig.mesh.polygon_materials[polygon] as usize]
}

#[test]
fn a_scan_whose_library_is_lost_finds_its_maps() {
    let Some(path) = data("lee-perry-smith/LeePerrySmith.obj") else { return };
    let mut warnings = Warnings::new();
    let mut rig = folder::read_rig(&path, &Default::default(), &mut warnings).unwrap();
    assert!(warnings[0].message.contains("Map-COL.jpg and Infinite-Level_02_Tangent_SmoothUV.jpg"));
    look::dress(&mut rig, Some(&path), &mut warnings);
    let skin = material_of(&rig, |_| true);
    assert!(
        matches!(skin.shading, Shading::Skin(_))
            && skin.maps.color.is_some()
            && skin.maps.normal.is_some()
    );
}

#[test]
fn one_material_for_a_whole_avatar_is_split_into_skin_eyes_and_teeth() {
    let Some(path) = data("avatar/Asian_F_1_Casual.glb") else { return };
    let warnings = &mut Warnings::new();
    let mut rig =
        gltf::read_rig(&Document::open(&path).unwrap(), &Default::default(), warnings).unwrap();
    look::dress(&mut rig, Some(&path), warnings);
    let of = |name: &str| {
        let group = rig.mesh.groups.iter().find(|group| group.name == name).unwrap();
        material_of(&rig, |polygon| group.polygons[0] as usize == polygon)
    };
    assert!(matches!(of("H_DDS_HighRes").shading, Shading::Skin(_)));
    assert!(matches!(of("h_L_eye").shading, Shading::Eye(_)));
    assert_eq!((&*of("h_TeethUp").name, &of("h_TeethUp").shading), ("teeth", &Shading::Standard));
    assert!(rig.mesh.materials.iter().all(|material| material.maps.color.is_some()));
}

#[test]
fn a_grey_rig_gets_skin_irises_and_clear_films() {
    let Some(path) = ict().map(|folder| folder.join("rig")) else { return };
    let warnings = &mut Warnings::new();
    let mut rig = folder::read_rig(&path, &Default::default(), warnings).unwrap();
    look::dress(&mut rig, Some(&path), warnings);
    rig.validate().unwrap();
    let at =
        |vertex: u32| material_of(&rig, |polygon| rig.mesh.polygons.get(polygon).contains(&vertex));
    assert!(
        matches!(at(0).shading, Shading::Skin(_))
            && at(0).base_color[0] > 1.5 * at(0).base_color[2]
    );
    assert!(matches!(at(21500).shading, Shading::Eye(_)) && at(21500).maps.color.is_some());
    assert_eq!(at(24600).base_color[3], 0.0);
}

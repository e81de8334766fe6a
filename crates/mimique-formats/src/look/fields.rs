//! The settings of materials and grooms by name, so that every format calls them the same.

use std::ops::RangeInclusive;

use glam::{Affine2, Vec2, Vec3};
use mimique_mesh::{Material, Shading, Texture};
use mimique_rig::{Groom, HairPhysics, HairStyle};

/// One setting, to be read or changed.
#[derive(PartialEq)]
pub(crate) enum Field<'a> {
    Number(&'a mut f32, RangeInclusive<f32>),
    Whole(&'a mut i32),
    /// Metres, and not negative.
    Length(&'a mut f32),
    /// Linear RGB, perhaps with opacity.
    Color(&'a mut [f32]),
    Direction(&'a mut Vec3),
    Map(&'a mut Option<Texture>),
}

pub(crate) type Fields<'a> = Vec<(&'static str, Field<'a>)>;

fn share(value: &mut f32) -> Field<'_> {
    Field::Number(value, 0.0..=1.0)
}

fn factor(value: &mut f32) -> Field<'_> {
    Field::Number(value, 0.0..=100.0)
}

/// Each kind of shading by its name, with its usual settings.
pub(crate) fn shadings() -> [(&'static str, Shading); 5] {
    [
        ("standard", Shading::Standard),
        ("skin", Shading::Skin(Box::default())),
        ("eye", Shading::Eye(Default::default())),
        ("unlit", Shading::Unlit),
        ("toon", Shading::Toon(Box::new(usual_toon()))),
    ]
}

/// MToon's settings where a file gives none.
pub(crate) fn usual_toon() -> mimique_mesh::Toon {
    let mut toon = mimique_mesh::Toon::default();
    (toon.toony, toon.rim_power, toon.matcap_color) = (0.9, 5.0, [1.0; 3]);
    toon
}

pub(crate) fn shading_name(shading: &Shading) -> &'static str {
    let same =
        |kind: &(_, Shading)| std::mem::discriminant(&kind.1) == std::mem::discriminant(shading);
    shadings().into_iter().find(same).map_or("standard", |kind| kind.0)
}

/// A material's numbers, colours and maps, with those of its shading.
pub(crate) fn of_material(material: &mut Material) -> Fields<'_> {
    let maps = &mut material.maps;
    let mut fields = vec![
        ("color", Field::Color(&mut material.base_color)),
        ("roughness", share(&mut material.roughness)),
        ("metallic", share(&mut material.metallic)),
        ("emissive", Field::Color(&mut material.emissive)),
        ("color_map", Field::Map(&mut maps.color)),
        ("metallic_roughness_map", Field::Map(&mut maps.metallic_roughness)),
        ("normal_map", Field::Map(&mut maps.normal)),
        ("normal_scale", Field::Number(&mut maps.normal_scale, -100.0..=100.0)),
        ("occlusion_map", Field::Map(&mut maps.occlusion)),
        ("emissive_map", Field::Map(&mut maps.emissive)),
        ("displacement_map", Field::Map(&mut maps.displacement)),
        ("displacement_range", Field::Length(&mut maps.displacement_range)),
    ];
    fields.extend(of_shading(&mut material.shading));
    fields
}

pub(crate) fn of_shading(shading: &mut Shading) -> Fields<'_> {
    match shading {
        Shading::Skin(skin) => vec![
            ("scattering", factor(&mut skin.scattering)),
            ("translucency", factor(&mut skin.translucency)),
            ("specular", factor(&mut skin.specular)),
            ("wrinkles", factor(&mut skin.wrinkles)),
            ("wrinkle_map", Field::Map(&mut skin.wrinkle_map)),
            ("pores", factor(&mut skin.pores)),
        ],
        Shading::Eye(eye) => vec![
            ("iris", Field::Number(&mut eye.iris, 0.01..=1.0)),
            ("refraction", Field::Number(&mut eye.refraction, 1.0..=3.0)),
            ("forward", Field::Direction(&mut eye.forward)),
        ],
        Shading::Toon(toon) => vec![
            ("shade_color", Field::Color(&mut toon.shade_color)),
            ("shade_map", Field::Map(&mut toon.shade_map)),
            ("shift", Field::Number(&mut toon.shift, -1.0..=1.0)),
            ("toony", share(&mut toon.toony)),
            ("rim_color", Field::Color(&mut toon.rim_color)),
            ("rim_power", factor(&mut toon.rim_power)),
            ("rim_lift", Field::Number(&mut toon.rim_lift, -100.0..=100.0)),
            ("matcap", Field::Map(&mut toon.matcap)),
            ("matcap_color", Field::Color(&mut toon.matcap_color)),
            ("outline_width", Field::Length(&mut toon.outline_width)),
            ("outline_width_map", Field::Map(&mut toon.outline_width_map)),
            ("outline_color", Field::Color(&mut toon.outline_color)),
            ("order", Field::Whole(&mut toon.order)),
        ],
        _ => Vec::new(),
    }
}

/// A groom's style and physics.
pub(crate) fn of_groom(groom: &mut Groom) -> Fields<'_> {
    let (style, physics): (&mut HairStyle, &mut HairPhysics) =
        (&mut groom.style, &mut groom.physics);
    vec![
        ("root_width", Field::Length(&mut style.root_width)),
        ("tip_width", Field::Length(&mut style.tip_width)),
        ("root_color", Field::Color(&mut style.root_color)),
        ("tip_color", Field::Color(&mut style.tip_color)),
        ("color_variation", share(&mut style.color_variation)),
        ("banding", share(&mut style.banding)),
        ("length_variation", share(&mut style.length_variation)),
        ("clumping", share(&mut style.clumping)),
        ("clump_size", Field::Length(&mut style.clump_size)),
        ("frizz", share(&mut style.frizz)),
        ("roughness", share(&mut style.roughness)),
        ("specular", factor(&mut style.specular)),
        ("density_map", Field::Map(&mut style.density_map)),
        ("length_map", Field::Map(&mut style.length_map)),
        ("color_map", Field::Map(&mut style.color_map)),
        ("stiffness", share(&mut physics.stiffness)),
        ("bend_stiffness", share(&mut physics.bend_stiffness)),
        ("damping", share(&mut physics.damping)),
        ("gravity", share(&mut physics.gravity)),
        ("self_collision", share(&mut physics.self_collision)),
    ]
}

/// The scale and then the turn that make up `transform`, even where a scale is zero.
pub(crate) fn scale_and_angle(transform: Affine2) -> (Vec2, f32) {
    let (across, up) = (transform.matrix2.x_axis, transform.matrix2.y_axis);
    if across.y == 0.0 && up.x == 0.0 {
        return (Vec2::new(across.x, up.y), 0.0);
    }
    let along = across.try_normalize().unwrap_or_else(|| -up.normalize().perp());
    (Vec2::new(across.length(), up.dot(along.perp())), along.to_angle())
}

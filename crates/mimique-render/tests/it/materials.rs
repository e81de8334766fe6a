//! Materials, light and views against known answers.

use glam::{Affine2, Vec2, Vec3, vec2, vec3};
use mimique_core::{WarningKind, Warnings};
use mimique_mesh::{Alpha, Image, Material, Mesh, Shading, Texture, Toon};
use mimique_render::{Environment, Lighting, Scene, ToneMapping, View, error_color};
use mimique_rig::Rig;

use crate::props::*;

const RED: [u8; 4] = [200, 30, 10, 255];
const BLUE: [u8; 4] = [5, 90, 180, 255];

fn chalk() -> Material {
    let mut chalk = material("chalk", [0.5, 0.5, 0.5, 1.0], Shading::Standard);
    chalk.roughness = 1.0;
    chalk
}

#[test]
fn an_unlit_texture_comes_out_upright_in_its_own_colours_and_follows_its_transform() {
    let Some(gpu) = gpu() else { return };
    let mut pattern = texture(16, |uv| if uv.x < 0.5 && uv.y > 0.5 { RED } else { BLUE });
    for (transform, red) in [
        (Affine2::IDENTITY, 0),
        (Affine2::from_translation(vec2(0.5, 0.5)), 3),
        (Affine2::from_angle(Vec2::Y.to_angle()), 1),
    ] {
        pattern.transform = transform;
        let mut unlit = material("unlit", [1.0; 4], Shading::Unlit);
        unlit.maps.color = Some(pattern.clone());
        let pixels =
            still(gpu, square(unlit, 0.1)).render(&shot(16, 0.1, furnace(0.0))).unwrap().to_srgb8();
        let quarters = [(4, 4), (12, 4), (4, 12), (12, 12)].map(|(x, y)| pixels[16 * y + x]);
        assert_eq!(quarters, [0, 1, 2, 3].map(|at| if at == red { RED } else { BLUE }));
    }
}

#[test]
fn a_missing_texture_gives_a_warning_and_a_plain_material() {
    let Some(gpu) = gpu() else { return };
    let mut unlit = material("unlit", [0.25, 0.5, 0.75, 1.0], Shading::Unlit);
    unlit.maps.color =
        Some(Texture::new(Image::lazy("face.png", None, || Err("no such file".into()))));
    let (rig, mut warnings) = (Rig::new(square(unlit, 0.1), Vec::new()).unwrap(), Warnings::new());
    let mut scene = Scene::new(gpu, &rig, &Default::default(), &mut warnings).unwrap();
    assert!(warnings[0].kind == WarningKind::Missing && warnings[0].message.contains("face.png"));
    assert_eq!(middle(&scene.render(&shot(8, 0.1, furnace(0.0))).unwrap()), [0.25, 0.5, 0.75, 1.0]);
}

#[test]
fn masks_cut_blends_mix_from_the_back_and_one_sided_faces_vanish_from_behind() {
    let Some(gpu) = gpu() else { return };
    let mut mesh = Mesh::default();
    for (color, z) in [([1.0, 0.0, 0.0, 0.5], 0.02), ([0.0, 1.0, 0.0, 0.5], 0.01)] {
        let mut veil = material("veil", color, Shading::Unlit);
        veil.alpha = Alpha::Blend;
        add_square(&mut mesh, veil, z * Vec3::Z, 0.2);
    }
    let mut card = material("card", [0.0, 0.0, 1.0, 1.0], Shading::Unlit);
    (card.alpha, card.double_sided) = (Alpha::Mask(0.5), false);
    card.maps.color = Some(texture(16, |uv| [255, 255, 255, if uv.x < 0.5 { 160 } else { 100 }]));
    add_square(&mut mesh, card, Vec3::ZERO, 0.1);
    let (mut scene, mut shot) = (still(gpu, mesh), shot(16, 0.1, furnace(0.0)));
    let front = scene.render(&shot).unwrap();
    assert_near(at(&front, 4, 8), [0.5, 0.25, 0.25, 1.0], 2e-3);
    assert_near(at(&front, 12, 8), [2.0 / 3.0, 1.0 / 3.0, 0.0, 0.75], 2e-3);
    shot.camera.yaw = std::f32::consts::PI;
    assert_near(at(&scene.render(&shot).unwrap(), 12, 8), [1.0 / 3.0, 2.0 / 3.0, 0.0, 0.75], 2e-3);
}

#[test]
fn matt_surfaces_follow_the_cosine_and_metals_mirror_the_panorama() {
    let Some(gpu) = gpu() else { return };
    let mut scene = still(gpu, square(chalk(), 0.1));
    let mut grey = |lighting| middle(&scene.render(&shot(8, 0.05, lighting)).unwrap())[1];
    assert_near(
        [grey(furnace(1.0)), grey(lamp(0.0, 0.0, 0.0)), grey(lamp(1.0, 0.0, 0.0))],
        [0.5, 0.5, 0.27],
        0.015,
    );
    // Light from the subject's left alone, which is the left half of a panorama.
    let pixels: Vec<_> = (0..64 * 32).map(|at| [f32::from(at % 64 < 32); 3]).collect();
    let half =
        Lighting::new(Vec::new(), Environment::from_equirectangular(64, 32, &pixels).unwrap());
    let quarter = std::f32::consts::FRAC_PI_2;
    assert_near(
        [0.0, -quarter, quarter].map(|yaw| grey(half.clone().turned(yaw))),
        [0.25, 0.5, 0.0],
        0.02,
    );

    let mut gold = material("gold", [1.0, 0.7, 0.3, 1.0], Shading::Standard);
    (gold.metallic, gold.roughness) = (1.0, 0.0);
    let (mut scene, mut shot) = (still(gpu, square(gold, 0.1)), shot(8, 0.05, half));
    for (yaw, color) in [(-0.5, [1.0, 0.7, 0.3, 1.0]), (0.5, [0.0, 0.0, 0.0, 1.0])] {
        shot.camera.yaw = yaw;
        assert_near(middle(&scene.render(&shot).unwrap()), color, 0.02);
    }
}

#[test]
fn a_shadow_falls_where_it_should_and_is_softer_under_a_larger_lamp() {
    let Some(gpu) = gpu() else { return };
    let mut mesh = square(chalk(), 0.2);
    add_square(&mut mesh, chalk(), vec3(0.1, 0.0, 0.04), 0.12);
    let mut scene = still(gpu, mesh);
    // The edge at X = 0.04 is 0.04 above the ground, and the lamp at 45°.
    let [hard, soft] = [0.01, 0.2].map(|size| {
        let frame =
            scene.render(&shot(64, 0.06, lamp(std::f32::consts::FRAC_PI_4, 0.0, size))).unwrap();
        let mean = |x| (16..48).map(|y| at(&frame, x, y)[1]).sum::<f32>() / 32.0;
        let row: Vec<_> = (0..64).map(|x| mean(x) / mean(0)).collect();
        assert_near([row.iter().sum()], [32.0], 3.0);
        row.iter().filter(|share| (0.1..0.9).contains(*share)).count()
    });
    assert!(hard <= 3 && soft >= 12, "the edges are {hard} and {soft} pixels wide");
}

#[test]
fn toon_has_two_flat_colours() {
    let Some(gpu) = gpu() else { return };
    let mut toon = Toon::default();
    (toon.shade_color, toon.toony) = ([0.1, 0.0, 0.2], 0.9);
    let mut scene =
        still(gpu, square(material("toon", [0.6, 0.5, 0.4, 1.0], Shading::Toon(toon.into())), 0.1));
    let colors = [0.0, 1.2, 2.0]
        .map(|yaw| middle(&scene.render(&shot(8, 0.05, lamp(yaw, 0.0, 0.1))).unwrap()));
    assert_near(colors[0], [0.6, 0.5, 0.4, 1.0], 2e-3);
    assert_near(colors[1], colors[0], 2e-3);
    assert_near(colors[2], [0.1, 0.0, 0.2, 1.0], 2e-3);
}

#[test]
fn edges_are_smooth_and_tone_mapping_eases_only_bright_light() {
    let Some(gpu) = gpu() else { return };
    let mut mesh = Mesh::default();
    let grey = material("grey", [0.25, 0.25, 0.25, 1.0], Shading::Unlit);
    add_sheet(&mut mesh, grey, 1, |uv| Vec2::from_angle(0.3).rotate(0.05 * (uv - 0.5)).extend(0.0));
    let (mut scene, mut shot) = (still(gpu, mesh), shot(32, 0.1, furnace(0.0)));
    for supersampling in [1, 3] {
        shot.supersampling = supersampling;
        let pixels = scene.render(&shot).unwrap().pixels;
        assert_near([pixels.iter().map(|pixel| pixel[3]).sum()], [256.0], 1.5);
        assert!(pixels.iter().filter(|pixel| pixel[3].fract() > 0.0).count() > 40);
        assert!(pixels.iter().all(|pixel| pixel[3] == 0.0 || (pixel[0] - 0.25).abs() < 1e-3));
    }
    (shot.tone_mapping, shot.background) = (ToneMapping::Neutral, Some([0.1, 0.2, 0.3]));
    let [dim, bright, glaring] = [1.0, 2.0, 8.0].map(|stops| {
        shot.exposure = stops;
        let frame = scene.render(&shot).unwrap();
        assert_eq!(frame.pixels[0], [0.1, 0.2, 0.3, 1.0]);
        middle(&frame)[0]
    });
    assert!((dim - 0.5).abs() < 1e-3 && 0.8 < bright && bright < glaring && glaring <= 1.0);
}

#[test]
fn clay_hides_materials_a_wireframe_draws_edges_and_errors_match_their_legend() {
    let Some(gpu) = gpu() else { return };
    let mut mesh = Mesh::default();
    add_sheet(&mut mesh, material("green", [0.0, 1.0, 0.0, 1.0], Shading::Unlit), 2, |uv| {
        (0.1 * (uv - 0.5)).extend(0.0)
    });
    let (mut scene, mut shot) = (still(gpu, mesh), shot(33, 0.08, furnace(1.0)));
    let error = View::Error { values: [0.5; 9].into(), top: 2.0 };
    let [clay, wires, errors] = [View::Clay, View::Wireframe, error].map(|view| {
        shot.view = view;
        scene.render(&shot).unwrap()
    });
    assert_near(middle(&clay), [0.46, 0.41, 0.37, 1.0], 0.03);
    assert!(at(&wires, 16, 8)[0] < 0.3 && at(&wires, 8, 16)[0] < 0.3);
    assert_eq!(
        [at(&wires, 8, 8), at(&wires, 8, 24)],
        [at(&clay, 8, 8), at(&clay, 8, 24)],
        "no diagonals"
    );
    assert_near(Vec3::from_slice(&middle(&errors)).into(), error_color(0.25), 2e-3);
}

#[test]
fn a_toon_outline_has_its_width_in_metres() {
    let Some(gpu) = gpu() else { return };
    let mut toon = Toon::default();
    (toon.outline_color, toon.outline_width) = ([0.0, 0.0, 1.0], 0.005);
    let mut mesh = Mesh::default();
    let red = material("toon", [1.0, 0.0, 0.0, 1.0], Shading::Toon(toon.into()));
    add_sheet(&mut mesh, red, 48, |uv| 0.03 * on_sphere(uv));
    let frame = still(gpu, mesh).render(&shot(100, 0.1, furnace(1.0))).unwrap();
    let radius = |channel: usize| {
        let area: f32 = frame.pixels.iter().map(|pixel| pixel[channel] * pixel[3]).sum();
        (area / std::f32::consts::PI).sqrt()
    };
    assert_near([radius(0), radius(3), at(&frame, 82, 50)[2]], [30.0, 35.0, 1.0], 0.2);
}

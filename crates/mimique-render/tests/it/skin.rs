//! Skin and eyes against their physics.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, vec2, vec3};
use mimique_mesh::{Bitmap, EyeLook, Image, Mesh, Pose, Shading, Texels, Texture};
use mimique_render::{Frame, SkinSpecular};
use mimique_rig::{Rig, Shape};

use crate::props::*;

/// Variances in mm², with their weights, as d'Eon and Luebke (2007) give them.
const GAUSSIANS: [(f32, [f32; 3]); 6] = [
    (0.0064, [0.233, 0.455, 0.649]),
    (0.0484, [0.1, 0.336, 0.344]),
    (0.187, [0.118, 0.198, 0.0]),
    (0.567, [0.113, 0.007, 0.007]),
    (1.99, [0.358, 0.004, 0.0]),
    (7.41, [0.078, 0.0, 0.0]),
];

fn profile(millimetres: f32) -> Vec3 {
    let term = |(variance, weights): (f32, [f32; 3])| {
        Vec3::from(weights) * (-millimetres.powi(2) / (2.0 * variance)).exp() / (TAU * variance)
    };
    GAUSSIANS.map(term).into_iter().sum()
}

#[test]
fn a_point_of_light_on_flat_skin_spreads_as_the_six_gaussians() {
    let Some(gpu) = gpu() else { return };
    const SIDE: u32 = 321;
    // An occlusion map with a texel for each pixel lets light in at the middle one alone.
    let mut material = skin(|skin| skin.specular = 0.0);
    let is_open = |uv: Vec2| (uv - 0.5).length() < 0.5 / SIDE as f32;
    material.maps.occlusion = Some(texture(SIDE, |uv| [255 * u8::from(is_open(uv)); 4]));
    for pixel in [0.05, 0.08] {
        let metres = SIDE as f32 * pixel / 1000.0;
        let mut shot = shot(SIDE, metres, furnace(25_000.0));
        shot.camera.distance = 0.1;
        shot.camera.field_of_view = 2.0 * (metres / 0.2).atan();
        let frame = still(gpu, square(material.clone(), metres)).render(&shot).unwrap();
        let (mut worst, mut total) = (Vec3::ZERO, Vec3::ZERO);
        for (index, light) in (0..).zip(&frame.pixels) {
            let offset = vec2((index % SIDE) as f32, (index / SIDE) as f32) - (SIDE / 2) as f32;
            let found = Vec3::from_slice(light) / 25_000.0;
            let expected = profile(offset.length() * pixel);
            // Out to where a channel has fallen to 1/50,000 of its peak: 7 mm in red.
            let counts = expected.cmpgt(profile(0.0) / 50_000.0);
            let error = (found / (pixel * pixel) / expected - 1.0).abs();
            worst = worst.max(Vec3::select(counts, error, Vec3::ZERO));
            total += found;
        }
        println!("pixels of {pixel} mm: the worst error is {worst}, and the total {total}");
        assert!(worst.max_element() < 0.05, "{worst} with pixels of {pixel} mm");
        assert_near(total.into(), [1.0; 3], 0.02);
    }
}

#[test]
fn evenly_lit_skin_keeps_its_colour_at_any_scale() {
    let Some(gpu) = gpu() else { return };
    let mut material = skin(|skin| skin.specular = 0.0);
    material.base_color = [0.5, 0.3, 0.2, 1.0];
    let mut scene = still(gpu, square(material, 1.0));
    for metres in [0.004, 0.04, 0.4] {
        let frame = scene.render(&shot(32, metres, furnace(1.0))).unwrap();
        assert_near(middle(&frame), [0.5, 0.3, 0.2, 1.0], 0.01);
    }
}

#[test]
fn thin_flesh_glows_red_against_the_light_and_most_when_seen_along_it() {
    let Some(gpu) = gpu() else { return };
    let mut mesh = Mesh::default();
    for (x, thickness) in [(-0.03, 0.003), (0.03, 0.04)] {
        for z in [0.0, -thickness] {
            add_square(&mut mesh, skin(|skin| skin.specular = 0.0), vec3(x, 0.0, z), 0.05);
        }
    }
    let (mut scene, mut shot) = (still(gpu, mesh), shot(64, 0.12, lamp(PI, 0.0, 0.05)));
    let frame = scene.render(&shot).unwrap();
    let (thin, thick) = (at(&frame, 16, 32), at(&frame, 48, 32));
    assert!(thin[0] > 0.2 && thin[0] > 5.0 * thin[1] && thick[0] < 1e-3, "{thin:?}, {thick:?}");
    shot.camera.pitch = 1.0;
    let aslant = at(&scene.render(&shot).unwrap(), 16, 32);
    assert!(aslant[0] > 0.05 && aslant[0] < 0.8 * thin[0], "{aslant:?}, {thin:?}");
}

#[test]
fn highlights_have_the_height_that_each_model_predicts_and_grow_at_grazing_angles() {
    let Some(gpu) = gpu() else { return };
    let mut material = skin(|_| {});
    (material.base_color, material.roughness) = ([0.0, 0.0, 0.0, 1.0], 0.5);
    let mut scene = still(gpu, square(material, 0.2));
    let mut peak = |model, angle: f32| {
        let mut shot = shot(16, 0.01, lamp(-angle, 0.0, 0.0));
        (shot.specular, shot.camera.yaw) = (model, angle);
        middle(&scene.render(&shot).unwrap())[1]
    };
    // Face on, a lobe of slope m reflects F₀ / 4m², in units of a white matt surface.
    let lobe = |roughness: f32| 0.028 / (4.0 * roughness.powi(4));
    let two_lobes = 0.75 * lobe(0.55) + 0.25 * lobe(0.35);
    for (model, expected) in
        [(SkinSpecular::Microfacet, two_lobes), (SkinSpecular::HeTorrance, lobe(0.5))]
    {
        assert_near([peak(model, 0.0) / expected], [1.0], 0.05);
        // Aslant it grows by Fresnel's term over the cosine, less what the facets mask.
        let cosine = 1.1f32.cos();
        let unmasked = expected * (1.0 + 0.3 * 0.972 / 0.028 * (1.0 - cosine).powi(5)) / cosine;
        let share = peak(model, 1.1) / unmasked;
        if model == SkinSpecular::Microfacet {
            assert!((0.8..1.0).contains(&share), "{share}");
        } else {
            // Waves of 550 nm on heights of 350 nm exceed geometric optics by 1/g + 2/g².
            let g = (TAU * 350.0 / 550.0 * 2.0 * cosine).powi(2);
            assert_near([share], [1.0 + 1.0 / g + 2.0 / (g * g)], 0.01);
        }
    }
}

#[test]
fn normal_and_height_maps_tilt_the_surface_by_their_slopes() {
    let Some(gpu) = gpu() else { return };
    let tilted = vec3(-0.3, 0.4, 1.0).normalize();
    let (mut by_normals, mut by_heights) = (skin(|s| s.specular = 0.0), skin(|s| s.specular = 0.0));
    let texel = (128.0 + 127.0 * tilted).extend(255.0).round().to_array().map(|value| value as u8);
    by_normals.maps.normal = Some(texture(4, |_| texel));
    let height = |at: usize| 0.5 + (0.3 * (at % 64) as f32 + 0.4 * (at / 64) as f32 - 22.0) / 64.0;
    let heights = Bitmap::new(64, 64, Texels::Grey((0..64 * 64).map(height).collect()));
    by_heights.maps.displacement = Some(Texture::new(Image::new("ramp", heights)));
    by_heights.maps.displacement_range = 0.1;
    for material in [by_normals, by_heights] {
        let mut scene = still(gpu, square(material, 0.1));
        for lighting in [lamp(0.7, 0.0, 0.0), lamp(0.0, 0.7, 0.0)] {
            let expected = tilted.dot(lighting.lights[0].direction);
            assert_near(
                [middle(&scene.render(&shot(32, 0.05, lighting)).unwrap())[1]],
                [expected],
                0.02,
            );
        }
    }
}

/// The mean change of green between neighbours across and down the middle of `frame`.
fn unevenness(frame: &Frame) -> Vec2 {
    let green = |x, y| at(frame, x, y)[1];
    let changes = (16..48)
        .flat_map(|y| (16..48).map(move |x| (x, y)))
        .map(|(x, y)| (vec2(green(x + 1, y), green(x, y + 1)) - green(x, y)).abs());
    changes.sum::<Vec2>() / 1024.0
}

#[test]
fn wrinkles_run_across_the_compression_and_stretching_raises_none() {
    let Some(gpu) = gpu() else { return };
    let mut mesh = Mesh::default();
    add_sheet(&mut mesh, skin(|_| {}), 4, |uv| (0.08 * (uv - 0.5)).extend(0.0));
    let scaling =
        |name, by: Vec3| Shape::from_offsets(name, mesh.points.iter().map(|&point| point * by));
    let shapes = vec![
        scaling("narrow", -0.3 * Vec3::X),
        scaling("low", -0.3 * Vec3::Y),
        scaling("wide", 0.3 * Vec3::X),
    ];
    let mut scene = scene_of(gpu, &Rig::new(mesh, shapes).unwrap());
    let [rest, narrow, low, wide] = [3, 0, 1, 2].map(|control| {
        scene.pose(&[0, 1, 2].map(|own| f64::from(own == control)), Pose::IDENTITY, 0.0).unwrap();
        unevenness(&scene.render(&shot(64, 0.04, lamp(0.7, 0.6, 0.1))).unwrap())
    });
    assert!(rest.max(wide).max_element() < 1e-3, "{rest}, {wide}");
    assert!(narrow.x > 0.01 && narrow.x > 3.0 * narrow.y, "{narrow}");
    assert!(low.y > 0.01 && low.y > 3.0 * low.x, "{low}");
}

/// A ball of 12 mm radius, with a black pupil of 2 mm in grey.
fn eyeball(refraction: f32) -> Mesh {
    let place = |uv| 0.012 * on_sphere(uv);
    let mut look = EyeLook::default();
    look.refraction = refraction;
    let mut material = material("eye", [0.5, 0.5, 0.5, 1.0], Shading::Eye(look));
    material.maps.color =
        Some(texture(512, |uv| [255 * u8::from(place(uv).distance(0.012 * Vec3::Z) > 0.002); 4]));
    let mut mesh = Mesh::default();
    add_sheet(&mut mesh, material, 48, place);
    mesh
}

#[test]
fn the_cornea_mirrors_the_lamp_and_bends_the_view_of_the_pupil() {
    let Some(gpu) = gpu() else { return };
    let [mut wet, mut dry] = [1.376, 1.0].map(|refraction| still(gpu, eyeball(refraction)));
    // The count of the pupil's pixels, and their mean column.
    let pupil = |frame: Frame| {
        let dark = (0..).zip(&frame.pixels).filter(|(_, pixel)| pixel[3] == 1.0 && pixel[1] < 0.2);
        let columns: Vec<_> = dark.map(|(index, _)| (index % frame.width) as f32).collect();
        (columns.len() as f32, columns.iter().sum::<f32>() / columns.len() as f32)
    };
    let mut even = shot(160, 0.026, furnace(1.0));
    let [through_wet, through_dry] =
        [&mut wet, &mut dry].map(|eye| pupil(eye.render(&even).unwrap()));
    // A pupil at depth d behind a surface of radius r looks 1 / (1 − d(n − 1) / nr) as wide.
    assert_near(
        [(through_wet.0 / through_dry.0).sqrt()],
        [1.0 / (1.0 - 0.31 * 0.376 / 1.376)],
        0.03,
    );
    even.camera.yaw = -0.6;
    let [through_wet, through_dry] =
        [&mut wet, &mut dry].map(|eye| pupil(eye.render(&even).unwrap()));
    assert!(
        through_wet.1 > through_dry.1 + 1.5,
        "it seems nearer the surface: {through_wet:?}, {through_dry:?}"
    );

    // The same from a head that has turned, in place of the camera.
    let turned = Pose { rotation: glam::DQuat::from_rotation_y(0.6), ..Pose::IDENTITY };
    wet.pose(&[], turned, 0.0).unwrap();
    even.camera.yaw = 0.0;
    assert_near([pupil(wet.render(&even).unwrap()).1], [through_wet.1], 0.3);
    wet.pose(&[], Pose::IDENTITY, 0.0).unwrap();
    assert!(middle(&wet.render(&shot(160, 0.026, lamp(0.0, 0.0, 0.1))).unwrap())[1] > 1.0);
}

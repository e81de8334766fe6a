//! Posing, framing, maps, adapters and refusals.

use glam::{DQuat, DVec3, Vec3, dvec3, vec3};
use mimique_core::Warnings;
use mimique_formats::{folder, gltf, look};
use mimique_mesh::{Alpha, Mesh, Pose, Shading};
use mimique_render::{Frame, Gpu, Light, Scene, SceneOptions, Shot, View, wgpu};
use mimique_rig::{Drive, Joint, Relaxers, Rig, Shape};
use proptest::prelude::*;

use crate::props::*;

/// A sheet with two shapes, whose lower half follows a driven jaw below a head joint.
fn jointed() -> Rig {
    let mut mesh = Mesh::default();
    add_sheet(&mut mesh, material("sheet", [1.0; 4], Shading::Unlit), 8, |uv| {
        (0.1 * (uv - 0.5)).extend(0.0)
    });
    let bulge = |name, way: Vec3| {
        Shape::from_offsets(name, mesh.points.iter().map(|p| Vec3::Z * p.dot(way).max(0.0)))
    };
    let shapes = vec![bulge("left", 0.3 * Vec3::X), bulge("up", 0.3 * Vec3::Y)];
    let mut rig = Rig::new(mesh, shapes).unwrap();
    let mut jaw = Joint::new("jaw", Some(0), dvec3(0.0, 0.0, -0.02));
    jaw.drives.push(Drive::new(0, 0.4 * DVec3::X, dvec3(0.0, 0.0, 0.01)));
    rig.skeleton.joints = vec![Joint::new("head", None, dvec3(0.0, -0.05, -0.03)), jaw];
    for point in &rig.mesh.points {
        let lower = (-point.y / 0.05).max(0.0);
        rig.skeleton.skin.push([(0, 1.0 - lower), (1, 0.5 * lower)]);
    }
    rig
}

#[test]
fn the_device_poses_a_rig_as_the_processor_does() {
    let Some(gpu) = gpu() else { return };
    let rig = jointed();
    assert!(rig.neck().is_some());
    let scene = std::cell::RefCell::new(scene_of(gpu, &rig));
    let mut shot = shot(24, 0.16, furnace(1.0));
    shot.maps = true;
    let poses = ([0.0..1.0, 0.0..1.0], [-0.4..0.4, -0.4..0.4, -0.4..0.4]);
    proptest!(mimique_testkit::seeded(12), |((controls, turn) in poses)| {
        let (mut scene, mut points, turn) = (scene.borrow_mut(), Vec::new(), DVec3::from(turn));
        let head = Pose { rotation: DQuat::from_scaled_axis(turn), translation: turn / 40.0 };
        scene.pose(&controls, head, 0.0).unwrap();
        let found = scene.render(&shot).unwrap().depth;
        rig.pose_moved(&Relaxers::new(&rig), &controls, (rig.neck(), head), &mut points);
        scene.pose_points(&points, Pose::IDENTITY, 0.0).unwrap();
        let expected = scene.render(&shot).unwrap().depth;
        prop_assert!(found.iter().filter(|depth| depth.is_finite()).count() > 100);
        prop_assert!(found.iter().zip(expected).all(|(&a, b)| a == b || (a - b).abs() < 1e-5));
    });
}

#[test]
fn maps_give_each_pixel_its_material_and_its_depth_in_metres() {
    let Some(gpu) = gpu() else { return };
    let mut mesh = square(material("face", [1.0; 4], Shading::Unlit), 0.06);
    add_square(&mut mesh, material("nose", [1.0; 4], Shading::Unlit), vec3(0.0, 0.0, 0.025), 0.02);
    let (mut scene, mut shot) = (still(gpu, mesh), shot(20, 0.1, furnace(1.0)));
    (shot.maps, shot.supersampling, shot.width) = (true, 2, 30);
    let Frame { labels, depth, .. } = scene.render(&shot).unwrap();
    let places = [2, 10, 15].map(|x| 10 * 30 + x);
    assert_eq!(
        places.map(|at| &*scene.labels()[usize::from(labels[at])]),
        ["background", "face", "nose"]
    );
    assert_eq!(depth[places[0]], f32::INFINITY);
    assert_near([depth[places[1]], depth[places[2]]], [1.0, 0.975], 1e-6);
}

/// The scan, behind a card that is half cut away.
fn scan() -> Option<Rig> {
    let path = mimique_testkit::data("lee-perry-smith/LeePerrySmith.obj")?;
    let mut rig = folder::read_rig(&path, &Default::default(), &mut Warnings::new()).unwrap();
    look::dress(&mut rig, None, &mut Warnings::new());
    let mut card = material("card", [0.8, 0.6, 0.1, 1.0], Shading::Standard);
    card.alpha = Alpha::Mask(0.5);
    card.maps.color = Some(texture(16, |uv| [255, 255, 255, 255 * u8::from(uv.x < 0.5)]));
    let middle = mimique_render::head_bounds(&rig).center();
    add_square(&mut rig.mesh, card, middle + 0.15 * Vec3::Z, 0.04);
    Some(rig)
}

#[test]
fn a_shot_has_the_same_pixels_whatever_was_drawn_before_and_much_the_same_on_gl() {
    let (Some(gpu), Some(rig)) = (gpu(), scan()) else { return };
    let mut scene = scene_of(gpu, &rig);
    let mut shot = Shot::new(96, 80, scene.camera());
    shot.maps = true;
    let first = scene.render(&shot).unwrap();
    let mut other = shot.clone();
    (other.camera.yaw, other.lighting) = (1.0, mimique_render::Lighting::back_lit());
    scene.pose(&[], Pose { translation: DVec3::splat(0.01), ..Pose::IDENTITY }, 1.0).unwrap();
    assert!(scene.render(&other).unwrap() != first);
    scene.pose(&[], Pose::IDENTITY, 0.0).unwrap();
    assert!(scene.render(&shot).unwrap() == first);

    let gl = Gpu::on(wgpu::Backends::GL).ok().or_else(|| mimique_testkit::skip("an OpenGL driver"));
    let Some(gl) = gl else { return };
    let on_gl = scene_of(&gl, &rig).render(&shot).unwrap();
    let unlike = first.labels.iter().zip(&on_gl.labels).filter(|(a, b)| a != b).count();
    assert!(unlike < 8 && first.labels.contains(&3), "{unlike} labels differ");
    let on_gl = on_gl.to_srgb8().into_flattened();
    let gaps = first
        .to_srgb8()
        .into_flattened()
        .into_iter()
        .zip(on_gl)
        .map(|(a, b)| f32::from(a.abs_diff(b)));
    let mean = gaps.sum::<f32>() / (4.0 * 96.0 * 80.0);
    assert!(mean < 0.5, "the adapters differ by {mean} of 255");
}

#[test]
fn a_standing_avatar_is_framed_on_its_face() {
    let (Some(gpu), Some(path)) = (gpu(), mimique_testkit::data("avatar/Asian_F_1_Casual.glb"))
    else {
        return;
    };
    let mut warnings = Warnings::new();
    let mut rig =
        gltf::read_rig(&gltf::Document::open(&path).unwrap(), &Default::default(), &mut warnings)
            .unwrap();
    rig.mesh.materials.iter_mut().for_each(|material| material.maps = Default::default());
    let head = scene_of(gpu, &rig).framing();
    let (face, top) =
        (rig.head_bounds().unwrap(), rig.mesh.points.iter().fold(0f32, |top, p| top.max(p.y)));
    assert!(
        (0.2..0.36).contains(&head.size().y) && head.size().x < 0.3 && head.max.y == top,
        "{head:?}"
    );
    assert_eq!(face.center().clamp(head.min, head.max), face.center());
}

#[test]
fn it_draws_on_a_callers_texture_and_device() {
    // A second device on the shared adapter would share its GL context, and spoil it when dropped.
    let Some(gpu) = gpu().map(|_| Gpu::new().unwrap()) else { return };
    let (device, queue) =
        pollster::block_on(gpu.adapter().request_device(&Default::default())).unwrap();
    let own = Gpu::from_device(gpu.adapter().clone(), device.clone(), queue.clone()).unwrap();
    let mut scene =
        still(&own, square(material("card", [0.2, 0.4, 0.6, 1.0], Shading::Unlit), 0.2));
    for format in [wgpu::TextureFormat::Rgba8Unorm, wgpu::TextureFormat::Rgba8UnormSrgb] {
        let texture = device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: 1, height: 1, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
        });
        scene
            .draw(&shot(1, 0.1, furnace(1.0)), &texture.create_view(&Default::default()), format)
            .unwrap();
        let usage = wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ;
        let buffer = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 4,
            usage,
            mapped_at_creation: false,
        });
        let mut encoder = device.create_command_encoder(&Default::default());
        let into = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout: Default::default() };
        encoder.copy_texture_to_buffer(texture.as_image_copy(), into, texture.size());
        queue.submit([encoder.finish()]);
        buffer.map_async(wgpu::MapMode::Read, .., Result::unwrap);
        device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        let bytes = buffer.get_mapped_range(..).unwrap();
        assert_near([0, 1, 2, 3].map(|at| f32::from(bytes[at])), [123.6, 169.6, 203.4, 255.0], 1.0);
    }
}

#[test]
fn with_no_adapter_it_says_what_to_install() {
    let error = Gpu::on(wgpu::Backends::empty()).unwrap_err();
    assert!(error.advice().contains("mesa-vulkan-drivers"), "{error}");
}

#[test]
fn what_cannot_be_drawn_is_named_first() {
    let Some(gpu) = gpu() else { return };
    let empty = Scene::new(gpu, &Rig::default(), &SceneOptions::default(), &mut Warnings::new());
    assert!(empty.is_err_and(|error| error.problem().contains("no polygons")));
    let mut scene = scene_of(gpu, &jointed());
    type Change = fn(&mut Shot);
    let changes: [(Change, &str); 8] = [
        (|shot| shot.width = 0, "no pixels"),
        (|shot| (shot.width, shot.supersampling) = (u32::MAX, 4), "4294967295×8"),
        (
            |shot| (shot.width, shot.height, shot.supersampling) = (4000, 4000, 4),
            "supersampling of 4",
        ),
        (|shot| shot.supersampling = 0, "supersampling"),
        (|shot| shot.camera.distance = f32::NAN, "camera"),
        (|shot| shot.lighting.lights = vec![Light::new(0.0, 0.0, [1.0; 3]); 4], "4 lights"),
        (|shot| shot.lighting.lights = vec![Light::new(0.0, 0.0, [-1.0; 3])], "light 1"),
        (|shot| shot.view = View::Error { values: [0.0].into(), top: 1.0 }, "81 vertices"),
    ];
    for (change, words) in changes {
        let mut shot = shot(8, 0.1, furnace(1.0));
        change(&mut shot);
        let error = scene.render(&shot).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    let lost = Pose { translation: DVec3::NAN, ..Pose::IDENTITY };
    assert!(scene.pose(&[0.0], Pose::IDENTITY, 0.0).is_err());
    assert!(scene.pose(&[0.0, f64::NAN], Pose::IDENTITY, 0.0).is_err());
    assert!(scene.pose(&[0.0, 0.0], lost, 0.0).is_err());
    assert!(scene.pose_points(&[Vec3::ZERO], Pose::IDENTITY, 0.0).is_err());
}

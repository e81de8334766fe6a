//! Fur in pictures.

use glam::{Vec2, Vec3, vec3};
use mimique_core::Warnings;
use mimique_mesh::{Pose, Shading, SurfacePoint};
use mimique_render::{Frame, Gpu, Lighting, Scene, SceneOptions, Shot};
use mimique_rig::{Groom, Guide, Rig};

use crate::props::{add_square, at, furnace, gpu, lamp, material, scene_of, shot, skin, square};

/// Adds a straight hair of even width, on a speck of skin of its own.
fn add_hair(rig: &mut Rig, [root, tip]: [Vec3; 2], width: f32, color: [f32; 3]) {
    let first = rig.mesh.points.len() as u32;
    let clear = material("speck", [0.0, 0.0, 0.0, 1.0], Shading::Unlit);
    add_square(&mut rig.mesh, clear, root, 1e-5);
    let place = SurfacePoint::on_triangle([first, first + 1, first + 3], 0.5, 0.0);
    let mut groom = Groom::new("hair", vec![Guide::new(place, vec![root, tip])], Vec::new());
    let style = &mut groom.style;
    (style.root_width, style.tip_width, style.root_color, style.tip_color) =
        (width, width, color, color);
    (style.frizz, style.length_variation, style.color_variation, style.specular) =
        (0.0, 0.0, 0.0, 0.0);
    groom.strands = 1;
    rig.grooms.push(groom);
    let count = rig.mesh.points.len();
    rig.grooms.iter_mut().for_each(|groom| groom.growth = vec![0.0; count]);
}

#[test]
fn a_thin_strand_covers_its_own_area_evenly_at_any_angle_and_size() {
    let Some(gpu) = gpu() else { return };
    let mut rig = Rig::default();
    // It rises a little, to keep clear of its skin.
    add_hair(&mut rig, [Vec3::ZERO, vec3(0.04, 0.0, 0.002)], 0.0003, [0.5; 3]);
    let coat = mimique_fur::Coat::new(&rig, None, &mut Warnings::new()).unwrap();
    let area = coat.strands()[0].width(0.5) * 0.04;
    let mut scene = scene_of(gpu, &rig);
    // The last is drawn in two bands, and the strand crosses from one to the other.
    for (angle, size) in
        [(0.0, [64; 2]), (0.2, [64; 2]), (0.8, [96; 2]), (4.0, [512; 2]), (4.7, [2048, 1100])]
    {
        let rotation = glam::DQuat::from_rotation_z(angle);
        scene.pose(&[], Pose { rotation, ..Pose::IDENTITY }, 0.0).unwrap();
        let mut shot = shot(size[1], 0.085, furnace(1.0));
        shot.width = size[0];
        let frame = scene.render(&shot).unwrap();
        let pixel = 0.085 / size[1] as f32;
        let covered = frame.pixels.iter().map(|pixel| pixel[3]).sum::<f32>() * pixel * pixel;
        assert!((covered / area - 1.0).abs() < 0.04, "{angle}: {covered} of {area}");
        if angle == 0.2 {
            let columns: Vec<f32> =
                (34..55).map(|x| (0..64).map(|y| at(&frame, x, y)[3]).sum()).collect();
            assert!(columns.iter().all(|sum| (sum / columns[0] - 1.0).abs() < 0.03), "{columns:?}");
        }
    }
}

#[test]
fn the_nearer_strand_hides_the_other_and_skin_hides_both() {
    let Some(gpu) = gpu() else { return };
    let mut rig = Rig::default();
    add_square(&mut rig.mesh, skin(|_| ()), vec3(0.015, 0.0, 0.01), 0.01);
    add_hair(&mut rig, [vec3(-0.03, 0.0, 0.0), vec3(0.03, 0.0, 0.004)], 0.006, [0.6, 0.0, 0.0]);
    for (x, z) in [(-0.02, 0.002), (0.0, -0.002)] {
        add_hair(
            &mut rig,
            [vec3(x, -0.03, z - 0.002), vec3(x, 0.03, z + 0.002)],
            0.006,
            [0.0, 0.6, 0.0],
        );
    }
    let mut shot = shot(100, 0.1, furnace(1.0));
    shot.maps = true;
    let frame = scene_of(gpu, &rig).render(&shot).unwrap();
    let ([red, green, ..], behind) = (at(&frame, 50, 50), at(&frame, 30, 50));
    assert!(red > 30.0 * green && behind[1] > 30.0 * behind[0], "{red}, {green}, {behind:?}");
    let label = |x: usize| frame.labels[50 * 100 + x];
    assert_eq!([5, 50, 65, 75].map(label), [0, 1, 2, 1]);
    assert!((frame.depth[50 * 100 + 50] - 0.998).abs() < 2e-4);
}

/// A square of skin with a tuft of upright fur, 2 cm wide and high, in its middle.
fn tuft() -> Rig {
    let mut rig = Rig::default();
    rig.mesh = square(skin(|_| ()), 0.1);
    add_square(&mut rig.mesh, skin(|_| ()), Vec3::Z * 1e-4, 0.02);
    let guide = |vertex: u32| {
        let root = rig.mesh.points[vertex as usize];
        Guide::new(SurfacePoint::vertex(vertex), vec![root, root + vec3(0.0, 0.01, 0.02)])
    };
    let mut groom = Groom::new("tuft", (4..8).map(guide).collect(), [[0.0; 4], [1.0; 4]].concat());
    (groom.strands, groom.style.clumping) = (1500, 0.0);
    rig.grooms.push(groom);
    rig
}

/// The mean green of 5×5 pixels round a place in millimetres.
fn light_at(frame: &Frame, place: [f32; 2]) -> f32 {
    let corner = (Vec2::from(place) * Vec2::new(1.0, -1.0) + 48.0).as_uvec2();
    (0..25).map(|index| at(frame, corner.x + index % 5, corner.y + index / 5)[1]).sum::<f32>()
        / 25.0
}

#[test]
fn fur_shadows_itself_and_the_skin() {
    let Some(gpu) = gpu() else { return };
    let mut scene = scene_of(gpu, &tuft());
    let mut shot = shot(100, 0.1, lamp(-1.0, 0.0, 0.05));
    let furred = scene.render(&shot).unwrap();
    shot.fur = false;
    let bare = scene.render(&shot).unwrap();
    let left = |place| light_at(&furred, place) / light_at(&bare, place);
    assert!(left([20.0, 2.0]) < 0.25 && left([-25.0, 2.0]) > 0.99, "{}", left([20.0, 2.0]));
    let [near, far] = [-7.0, 7.0].map(|x| light_at(&furred, [x, -3.0]));
    assert!(near > 1.5 * far, "{near}, {far}");
}

fn blown(scene: &mut Scene, shot: &Shot) -> Frame {
    scene.reset();
    scene.set_wind(Vec3::X * 8.0);
    (0..4).for_each(|frame| scene.pose(&[], Pose::IDENTITY, f64::from(frame) / 20.0).unwrap());
    scene.render(shot).unwrap()
}

#[test]
fn a_trial_in_the_wind_repeats_exactly_and_is_much_the_same_on_gl() {
    let Some(gpu) = gpu() else { return };
    let (rig, shot) = (tuft(), shot(64, 0.05, Lighting::back_lit()));
    let mut scene = scene_of(gpu, &rig);
    let (still, first) = (scene.render(&shot).unwrap(), blown(&mut scene, &shot));
    assert!(first == blown(&mut scene, &shot));
    let gap = |other: &Frame| {
        let [ours, theirs] = [&first, other].map(|frame| frame.to_srgb8().into_flattened());
        ours.iter().zip(&theirs).map(|(a, b)| f32::from(a.abs_diff(*b))).sum::<f32>()
            / ours.len() as f32
    };
    assert!(gap(&still) > 2.0, "{}", gap(&still));
    let gl = Gpu::on(wgpu::Backends::GL).ok().or_else(|| mimique_testkit::skip("an OpenGL driver"));
    let Some(gl) = gl else { return };
    let gap = gap(&blown(&mut scene_of(&gl, &rig), &shot));
    assert!(gap < 0.5, "the adapters differ by {gap} of 255");
}

#[test]
fn too_many_strands_are_refused_with_the_limit() {
    let Some(gpu) = gpu() else { return };
    let mut options = SceneOptions::default();
    options.strands = Some(u32::MAX);
    let error = Scene::new(gpu, &tuft(), &options, &mut Warnings::new()).err().unwrap();
    assert!(error.problem().contains("4294967295 strands") && error.advice().contains("at most"));
}

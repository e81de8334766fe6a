//! Draws a rig: `portrait RIG OUT.png [NAME=VALUE ...]`.
//!
//! RIG is `macaque`, a glTF file, a mesh or a folder of shapes. The names are `size`, `yaw` (several
//! make a strip), `pitch`, `zoom`, `aim`, `lights`, `view`, `specular`, `strands`, `supersampling`
//! and the rig's controls.

#![allow(warnings, clippy::all)]
// Scratch: not to be committed.
use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;

use glam::Vec3;
use image::{RgbaImage, imageops};
use mimique_core::Warnings;
use mimique_formats::{folder, gltf, look};
use mimique_mesh::Pose;
use mimique_render::{Gpu, Lighting, Scene, SceneOptions, Shot, SkinSpecular, View};
use mimique_rig::Rig;

fn open(path: &Path, warnings: &mut Warnings) -> mimique_core::Result<Rig> {
    let hint = Default::default();
    let mut rig = match path.extension().and_then(|extension| extension.to_str()) {
        _ if path == Path::new("macaque") => mimique_heads::macaque(),
        _ if path.ends_with("human") => mimique_heads::human(path)?,
        Some("glb" | "gltf" | "vrm") => {
            gltf::read_rig(&gltf::Document::open(path)?, &hint, warnings)?
        }
        _ => folder::read_rig(path, &hint, warnings)?,
    };
    look::dress(&mut rig, Some(path), warnings);
    Ok(rig)
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [path, out, rest @ ..] = &arguments[..] else {
        return Err("give RIG OUT.png [NAME=VALUE ...]".into());
    };
    let words: BTreeMap<_, _> = rest.iter().filter_map(|word| word.split_once('=')).collect();
    let numbers = |name: &str, usual: &'static str| -> Result<Vec<f32>, _> {
        words.get(name).unwrap_or(&usual).split(',').map(str::parse).collect()
    };
    let number = |name: &str, usual| numbers(name, usual).map(|all| all[0]);

    let mut warnings = Warnings::new();
    let mut rig = open(Path::new(path), &mut warnings)?;
    if rig.grooms.is_empty() {
        let b = mimique_mesh::Bounds::of(rig.mesh.points.iter().copied()).unwrap();
        let z = |p: &Vec3| (p.z - b.min.z) / b.size().z;
        let piece = mimique_mesh::pieces(rig.mesh.points.len(), &rig.mesh.polygons, None);
        let top = (0..piece.len()).find(|&i| rig.mesh.points[i].y == b.max.y).unwrap();
        let edge = number("edge", "0.68")?;
        let g: Vec<f32> = rig.mesh.points.iter().zip(&piece).map(|(p, &k)| if k == piece[top] { 1.0 - mimique_mesh::ramp(edge - 0.05, edge, z(p)) } else { 0.0 }).collect();
        let mut o = mimique_fur::tg::GrowOptions::default();
        o.length = rig.mesh.points.iter().map(|p| 0.02 - 0.016 * mimique_mesh::ramp(edge - 0.2, edge, z(p))).collect::<Vec<f32>>().into();
        let mut groom = mimique_fur::tg::grow(&rig.mesh, &g, &o)?;
        let s = &mut groom.style;
        (s.root_color, s.tip_color, s.banding) = ([0.17, 0.135, 0.11], [0.36, 0.25, 0.14], 0.5);
        rig.grooms.push(groom);
    }
    let s = &mut rig.grooms[0].style;
    for (k, v) in [("rw", &mut s.root_width), ("tw", &mut s.tip_width), ("cv", &mut s.color_variation), ("band", &mut s.banding), ("lv", &mut s.length_variation), ("clump", &mut s.clumping), ("cs", &mut s.clump_size), ("frizz", &mut s.frizz), ("rough", &mut s.roughness), ("spec", &mut s.specular)] {
        if words.contains_key(k) { *v = number(k, "0")? }
    }
    let cpu = || { let t = std::fs::read_to_string("/proc/self/stat").unwrap(); t.split(' ').skip(13).take(2).map(|w| w.parse::<f64>().unwrap()).sum::<f64>() / 100.0 };
    eprintln!("rig {}", cpu());
    let mut options = SceneOptions::default();
    options.strands = words.get("strands").map(|count| count.parse()).transpose()?;
    let gpu = Gpu::new()?; let mut scene = Scene::new(&gpu, &rig, &options, &mut warnings)?;
    warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    let mut controls = rig.graph.defaults();
    for (value, control) in controls.iter_mut().zip(rig.graph.controls()) {
        *value = words.get(&*control.name).map_or(Ok(*value), |word| word.parse())?;
    }

    let size = number("size", "512")? as u32;
    let mut shot = Shot::new(size, size, scene.camera());
    shot.camera.pitch = number("pitch", "0")?.to_radians();
    shot.camera.field_of_view /= number("zoom", "1")?;
    let aim: [f32; 2] = numbers("aim", "0,0")?.try_into().or(Err("aim takes two numbers"))?;
    shot.camera.target += Vec3::new(aim[0], aim[1], 0.0) * scene.framing().size().y;
    shot.supersampling = number("supersampling", "1")? as u32;
    shot.lighting =
        Lighting::preset(words.get("lights").unwrap_or(&"studio")).ok_or("no such lights")?;
    if words.get("specular") == Some(&"he-torrance") {
        shot.specular = SkinSpecular::HeTorrance;
    }
    shot.view = match words.get("view") {
        Some(&"clay") => View::Clay,
        Some(&"wireframe") => View::Wireframe,
        _ => View::Shaded,
    };

    let yaws = numbers("yaw", "0")?;
    let mut strip = RgbaImage::new(size * yaws.len() as u32, size);
    for (yaw, index) in yaws.into_iter().zip(0..) {
        shot.camera.yaw = yaw.to_radians();
        scene.pose(&controls, Pose::IDENTITY, 0.0)?;
        let pixels = scene.render(&shot)?.to_srgb8().into_flattened();
        let picture = RgbaImage::from_raw(size, size, pixels).ok_or("the frame is short")?;
        imageops::replace(&mut strip, &picture, index * i64::from(size), 0);
    }
    eprintln!("first {}", cpu());
    let frames = number("frames", "0")? as u32;
    let w = numbers("wind", "0,0,0")?; scene.set_wind(Vec3::from_slice(&w));
    let (mut a, mut b) = (0.0, 0.0);
    let gpu_wait = || gpu.device().poll(mimique_render::wgpu::PollType::wait_indefinitely()).unwrap();
    for f in 1..=frames {
        let t = f as f64 / 30.0; let c0 = cpu();
        let mut head = Pose::IDENTITY; head.rotation = glam::DQuat::from_rotation_y(number("shake", "0")? as f64 * (t * 15.7).sin());
        scene.pose(&controls, head, t)?; gpu_wait(); let c1 = cpu();
        let px = scene.render(&shot)?; a += c1 - c0; b += cpu() - c1;
        if words.contains_key("save") { std::fs::write(format!("{out}.{f}.png"), px.to_png())?; }
    }
    if frames > 0 { eprintln!("cpu s a frame: pose {} draw {}", a / frames as f64, b / frames as f64); }
    Ok(strip.save(out)?)
}

//! Draws a rig: `portrait RIG OUT.png [NAME=VALUE ...]`.
//!
//! RIG is `macaque`, a glTF file, a mesh or a folder of shapes. The names are `size`, `yaw` (several
//! make a strip), `pitch`, `zoom`, `aim`, `lights`, `view`, `specular`, `strands`, `supersampling`
//! and the rig's controls.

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
    let rig = open(Path::new(path), &mut warnings)?;
    let mut options = SceneOptions::default();
    options.strands = words.get("strands").map(|count| count.parse()).transpose()?;
    let mut scene = Scene::new(&Gpu::new()?, &rig, &options, &mut warnings)?;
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
    Ok(strip.save(out)?)
}

//! Draws a built-in head, with its visemes and VRM expressions.
//!
//! HEAD is `macaque`, or the folder of the `human` asset.
//! `draw HEAD OUT.png` makes four views, as in the human's page of the docs, without fur.
//! `draw HEAD OUT.png SIZE PANEL...` makes a sheet of your own.
//! A panel is a list such as `jawOpen=0.5,mouthSmile,yaw=40`, in which a
//! name sets every control that starts with it, and `yaw`, `pitch`, `zoom`, and `height`
//! and `side` (metres) move the camera. The panel `each,...` stands for one panel for each ARKit
//! control.

use std::error::Error;

use glam::Vec3;
use mimique_core::Warnings;
use mimique_mesh::Bounds;
use mimique_render::Picture;
use mimique_render::clay::{self, ClayOptions, View};
use mimique_rig::Rig;
use mimique_rig::vocabulary::{ARKIT, ExpressionSet, add_expressions};

const MACAQUE_VIEWS: [&str; 4] = [
    "yaw=0",
    "yaw=30,mouthSmile=0.6,browInnerUp=0.5,browOuterUp=0.5,eyeLookOutLeft=0.9,eyeLookInRight=0.9",
    "yaw=-25,jawOpen,mouthUpperUp=0.8,mouthLowerDown=0.5,browDown=0.6",
    "yaw=-70",
];
const HUMAN_VIEWS: [&str; 4] = [
    "zoom=1.1",
    "zoom=1.1,yaw=25,happy=0.8,mouthUpperUp=0.3,mouthLowerDown=0.6,eyeBlinkLeft",
    "zoom=1.1,yaw=-20,surprised,jawOpen=0.4",
    "zoom=1.1,yaw=-70",
];

fn panel(rig: &Rig, size: u32, settings: &str) -> Result<Picture, Box<dyn Error>> {
    let mut controls = rig.graph.defaults();
    let (mut yaw, mut pitch, mut zoom, mut height) = (0.0f32, 0.0f32, 1.0, 0.0);
    let mut side = 0.0;
    for setting in settings.split(',') {
        let (name, value) = setting.split_once('=').unwrap_or((setting, "1"));
        let value: f32 = value.parse()?;
        match name {
            "yaw" => yaw = value,
            "pitch" => pitch = value,
            "zoom" => zoom = value,
            "height" => height = value,
            "side" => side = value,
            _ if rig.graph.controls().any(|control| control.name.starts_with(name)) => {
                let all = rig.graph.controls().zip(&mut controls);
                all.filter(|pair| pair.0.name.starts_with(name))
                    .for_each(|pair| *pair.1 = value.into());
            }
            _ => return Err(format!("no control starts with \"{name}\"").into()),
        }
    }
    let whole = Bounds::of(rig.mesh.points.iter().copied()).ok_or("the mesh is empty")?;
    // Zooming closes in on the face, not on the middle of the skull.
    let center =
        whole.center() + Vec3::new(side, height, 0.38 * whole.size().z * (1.0 - 1.0 / zoom));
    let reach = Vec3::splat(whole.size().max_element() / (2.0 * zoom));
    let mut options = ClayOptions::new(size, size).painted_like(&rig.mesh);
    let bounds = Bounds { min: center - reach, max: center + reach };
    options.view = View::new(bounds, yaw.to_radians(), pitch.to_radians());
    Ok(clay::draw(&rig.pose(&controls), &rig.mesh.polygons.triangles(), &options))
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let usage = "usage: draw HEAD OUT.png [SIZE PANEL...]";
    let (head, path) = arguments.next().zip(arguments.next()).ok_or(usage)?;
    let size = arguments.next().map_or(Ok(216), |size| size.parse())?;
    let mut rig =
        if head == "macaque" { mimique_heads::macaque() } else { mimique_heads::human(&head)? };
    let sets = [ExpressionSet::Visemes, ExpressionSet::Vrm];
    add_expressions(&mut rig, &sets, &mut Warnings::new())?;
    let expand = |settings: String| match settings.strip_prefix("each") {
        Some(rest) => ARKIT.map(|name| format!("{name}{rest}")).into(),
        None => vec![settings],
    };
    let mut panels: Vec<_> = arguments.flat_map(expand).collect();
    if panels.is_empty() {
        panels
            .extend(if head == "macaque" { MACAQUE_VIEWS } else { HUMAN_VIEWS }.map(String::from));
    }
    let pictures: Result<Vec<_>, _> =
        panels.iter().map(|settings| panel(&rig, size, settings)).collect();
    let sheet = Picture::sheet(&pictures?, (1920 / size.max(1)) as usize)
        .ok_or("the sheet is too large")?;
    Ok(std::fs::write(path, sheet.to_png())?)
}

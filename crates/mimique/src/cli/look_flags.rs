//! The flags of `mimique render` that set the camera, the light and the fur.

use std::path::PathBuf;

use crate::jobs::{RenderSettings, RenderView};
use clap::ValueEnum;

#[derive(clap::Args)]
pub struct Look {
    #[command(flatten)]
    camera: Camera,
    #[command(flatten)]
    light: Light,
    #[command(flatten)]
    surface: Surface,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Camera")]
struct Camera {
    /// How far the camera stands round to the subject's left
    #[arg(long, value_name = "DEGREES", default_value_t = 0.0, allow_hyphen_values = true)]
    yaw: f32,
    /// How far it stands above
    #[arg(long, value_name = "DEGREES", default_value_t = 0.0, allow_hyphen_values = true)]
    pitch: f32,
    /// The magnification, where 1 frames the head
    #[arg(long, value_name = "N", default_value_t = 1.0)]
    zoom: f32,
    /// How far it aims right and up, in heights of the head
    #[arg(long, value_name = "X,Y", value_parser = numbers::<2>, allow_hyphen_values = true)]
    aim: Option<[f32; 2]>,
    /// The lens's angle across the picture's height; the head stays framed
    #[arg(long, value_name = "DEGREES")]
    fov: Option<f32>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Light")]
struct Light {
    /// studio, flat, back-lit or none [default: studio, or none with --environment]
    #[arg(long, value_name = "NAME")]
    light: Option<String>,
    /// Turn the lights and the environment to the subject's left
    #[arg(long, value_name = "DEGREES", default_value_t = 0.0, allow_hyphen_values = true)]
    light_yaw: f32,
    /// An equirectangular picture of the surrounding light: EXR, HDR, PNG or JPEG
    #[arg(long, value_name = "FILE")]
    environment: Option<PathBuf>,
    /// A factor on the surrounding light
    #[arg(long, value_name = "N", default_value_t = 1.0)]
    environment_strength: f32,
    /// Stops of brightness to add
    #[arg(long, value_name = "STOPS", default_value_t = 0.0, allow_hyphen_values = true)]
    exposure: f32,
    /// black, grey, white, a colour such as 2e3136, or none for transparency [default: dark grey]
    #[arg(long, value_name = "COLOUR", value_parser = background)]
    background: Option<Background>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Skin and fur")]
struct Surface {
    /// How surfaces are shown
    #[arg(long, value_name = "NAME", default_value = "shaded")]
    view: View,
    /// The model of the skin's highlights
    #[arg(long, value_name = "MODEL", default_value = "microfacet")]
    specular: Specular,
    /// Samples across each pixel, from 1 to 4 [default: 2 for a still, otherwise 1]
    #[arg(long, value_name = "N")]
    supersampling: Option<u32>,
    /// Draw no fur
    #[arg(long, conflicts_with_all = ["strands", "wind"])]
    no_fur: bool,
    /// The number of strands [default: the rig's own]
    #[arg(long, value_name = "N")]
    strands: Option<u32>,
    /// The wind in metres a second: to the subject's left, up, and forwards
    #[arg(long, value_name = "X,Y,Z", value_parser = numbers::<3>, allow_hyphen_values = true)]
    wind: Option<[f32; 3]>,
}

#[derive(Clone, Copy, ValueEnum)]
enum View {
    /// The rig's own materials and fur
    Shaded,
    /// Grey clay
    Clay,
    /// Clay with its edges
    Wireframe,
    /// Only the distance from --reference
    Error,
    /// A muscle rig's curves, coloured by strain
    Muscles,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Specular {
    Microfacet,
    HeTorrance,
}

#[derive(Clone, Copy)]
struct Background(Option<[u8; 3]>);

fn background(text: &str) -> Result<Background, String> {
    let digits = match &*text.to_lowercase() {
        "none" | "transparent" => return Ok(Background(None)),
        "black" => "000000",
        "grey" | "gray" => "808080",
        "white" => "ffffff",
        _ => text.strip_prefix('#').unwrap_or(text),
    };
    let is_colour = digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit());
    match u32::from_str_radix(digits, 16).map(u32::to_be_bytes) {
        Ok([_, red, green, blue]) if is_colour => Ok(Background(Some([red, green, blue]))),
        _ => Err("give black, grey, white, none, or six hex digits such as 2e3136".into()),
    }
}

fn numbers<const N: usize>(text: &str) -> Result<[f32; N], String> {
    let numbers: Option<Vec<f32>> = text.split(',').map(|part| part.trim().parse().ok()).collect();
    let numbers = numbers.and_then(|numbers| numbers.try_into().ok());
    numbers.ok_or_else(|| format!("give {N} numbers with commas between them"))
}

impl Look {
    pub fn apply(self, settings: &mut RenderSettings) {
        let Self { camera, light, surface } = self;
        (settings.yaw, settings.pitch, settings.zoom) = (camera.yaw, camera.pitch, camera.zoom);
        (settings.aim, settings.field_of_view) = (camera.aim.unwrap_or_default(), camera.fov);

        (settings.lights, settings.light_yaw) = (light.light, light.light_yaw);
        settings.environment = light.environment;
        settings.environment_strength = light.environment_strength;
        settings.exposure = light.exposure;
        settings.background = light.background.map_or(settings.background, |colour| colour.0);

        settings.view = match surface.view {
            View::Shaded => RenderView::Shaded,
            View::Clay => RenderView::Clay,
            View::Wireframe => RenderView::Wireframe,
            View::Error => RenderView::Error,
            View::Muscles => RenderView::Muscles,
        };
        settings.he_torrance = surface.specular == Specular::HeTorrance;
        settings.supersampling = surface.supersampling;
        (settings.fur, settings.strands) = (!surface.no_fur, surface.strands);
        settings.wind = surface.wind.unwrap_or_default();
    }
}

//! What to draw, and the picture that results.

use std::sync::{Arc, LazyLock};

use glam::Vec3;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder};
use mimique_core::{Error, Result};
use mimique_mesh::{linear_from_srgb, srgb_from_linear};
use rayon::prelude::*;

use crate::{Camera, Lighting};

/// How surfaces are shown. Fur is drawn only when shaded.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum View {
    /// With their own materials.
    #[default]
    Shaded,
    /// As grey clay.
    Clay,
    /// As clay, with the edges of their polygons.
    Wireframe,
    /// Coloured by [`error_color`].
    Error {
        /// One for each vertex of the rig. One that isn't finite shows as grey.
        values: Arc<[f32]>,
        /// The value at the top of the scale.
        top: f32,
    },
}

/// The linear colour of an error that is `share` of the scale's top: blue, green, yellow, red.
pub fn error_color(share: f32) -> [f32; 3] {
    const STOPS: [[f32; 3]; 5] = [
        [0.03, 0.08, 0.42],
        [0.02, 0.4, 0.55],
        [0.15, 0.6, 0.12],
        [0.85, 0.62, 0.03],
        [0.72, 0.03, 0.02],
    ];
    if !share.is_finite() {
        return [0.3; 3];
    }
    let place = share.clamp(0.0, 1.0) * 4.0;
    let first = (place as usize).min(3);
    Vec3::from(STOPS[first]).lerp(STOPS[first + 1].into(), place - first as f32).into()
}

/// How light brighter than white is shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ToneMapping {
    /// Light below 0.7 stays as it is. Above that it eases towards white, keeping its hue.
    #[default]
    Neutral,
    /// Light stays linear, and 8-bit pictures clip it.
    None,
}

/// The model of reflection at the skin's surface.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum SkinSpecular {
    /// Two GGX lobes.
    #[default]
    Microfacet,
    /// The wave optics of He, Torrance, Sillion and Greenberg (1991), from a table.
    HeTorrance,
}

/// How to draw a [`Scene`](crate::Scene). Any of it may change from frame to frame.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Shot {
    /// Pixels across.
    pub width: u32,
    /// Pixels down.
    pub height: u32,
    /// The camera.
    pub camera: Camera,
    /// The light.
    pub lighting: Lighting,
    /// How surfaces are shown.
    pub view: View,
    /// The linear colour behind the head, which exposure leaves alone, or `None` for transparent.
    pub background: Option<[f32; 3]>,
    /// Stops: each doubles the light.
    pub exposure: f32,
    /// How light brighter than white is shown.
    pub tone_mapping: ToneMapping,
    /// The model of reflection on skin.
    pub specular: SkinSpecular,
    /// Whether the scene's fur is drawn.
    pub fur: bool,
    /// From 1 to 4: the picture is drawn this many times as wide and high, then reduced.
    pub supersampling: u32,
    /// Whether a [`Frame`] has labels and depths.
    pub maps: bool,
}

impl Default for Shot {
    fn default() -> Self {
        Self::new(512, 512, Camera::default())
    }
}

impl Shot {
    /// A shaded picture in the studio, against dark grey.
    pub fn new(width: u32, height: u32, camera: Camera) -> Self {
        Self {
            width,
            height,
            camera,
            lighting: Lighting::default(),
            view: View::Shaded,
            background: Some([0.022, 0.025, 0.031]),
            exposure: 0.0,
            tone_mapping: ToneMapping::default(),
            specular: SkinSpecular::default(),
            fur: true,
            supersampling: 1,
            maps: false,
        }
    }

    /// Refuses settings that no adapter could draw, on a mesh of `vertex_count` vertices.
    pub(crate) fn validate(&self, vertex_count: usize) -> Result<()> {
        let Self { camera, lighting, .. } = self;
        let is_light = |color: &[f32; 3]| color.iter().all(|c| (0.0..f32::INFINITY).contains(c));
        let (problem, advice) = if !(1..=4).contains(&self.supersampling) {
            (format!("the supersampling is {}", self.supersampling), "choose from 1 to 4")
        } else if !(camera.eye().is_finite() && camera.distance > 0.0) {
            ("the camera has no place".into(), "give finite angles and a distance above 0")
        } else if !(1e-4..3.0).contains(&camera.field_of_view) {
            let degrees = camera.field_of_view.to_degrees();
            (format!("the field of view is {degrees}°"), "choose from 0.01° to 170°")
        } else if lighting.lights.len() > Lighting::MOST_LIGHTS {
            (format!("there are {} lights", lighting.lights.len()), "use at most 3")
        } else if let Some(index) = lighting.lights.iter().position(|light| {
            let aimed = light.direction.try_normalize().is_some();
            !(aimed && is_light(&light.color) && (0.0..=1.0).contains(&light.size))
        }) {
            let advice = "give it a direction, no negative colour and a size from 0 to 1 radian";
            (format!("light {} is unusable", index + 1), advice)
        } else if !is_light(&[lighting.environment_strength; 3])
            || !lighting.environment_yaw.is_finite()
        {
            ("the environment is unusable".into(), "give a finite yaw and a strength of 0 or more")
        } else if !(-30.0..=30.0).contains(&self.exposure) {
            (format!("the exposure is {} stops", self.exposure), "choose from -30 to 30")
        } else if !self.background.as_ref().is_none_or(is_light) {
            ("the background is no colour".into(), "give three numbers of 0 or more")
        } else if let View::Error { values, top } = &self.view
            && !(values.len() == vertex_count && *top > 0.0)
        {
            let problem =
                format!("{} errors up to {top} lie on {vertex_count} vertices", values.len());
            (problem, "give one for each vertex, and a top above 0")
        } else {
            return Ok(());
        };
        Err(Error::usage(problem, advice))
    }
}

/// A picture that was read back. Its lists run in rows from the top left.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Frame {
    /// Pixels across.
    pub width: u32,
    /// Pixels down.
    pub height: u32,
    /// Linear light after exposure and tone mapping, with straight alpha.
    pub pixels: Vec<[f32; 4]>,
    /// With [`Shot::maps`], what each pixel's centre shows: an index into
    /// [`Scene::labels`](crate::Scene::labels).
    pub labels: Vec<u16>,
    /// With [`Shot::maps`], its metres from the camera along the view's axis, or infinity.
    pub depth: Vec<f32>,
}

/// The nearest 8-bit sRGB value to `light`.
pub(crate) fn encode_srgb(light: f32) -> u8 {
    const STEPS: usize = 4096;
    // A step is narrower than any value's range, so it holds at most one change of value.
    static TABLE: LazyLock<Vec<(u8, f32)>> = LazyLock::new(|| {
        let step = |index: usize| {
            let value = (srgb_from_linear(index as f32 / STEPS as f32) * 255.0).round();
            (value as u8, linear_from_srgb((value + 0.5) / 255.0))
        };
        (0..=STEPS).map(step).collect()
    });
    let (value, next) = TABLE[((light * STEPS as f32) as usize).min(STEPS)];
    value.saturating_add(u8::from(light >= next))
}

impl Frame {
    /// The pixels as 8-bit sRGB with straight alpha.
    pub fn to_srgb8(&self) -> Vec<[u8; 4]> {
        let encode = |&[red, green, blue, alpha]: &[f32; 4]| {
            [encode_srgb(red), encode_srgb(green), encode_srgb(blue), (alpha * 255.0 + 0.5) as u8]
        };
        self.pixels.par_iter().with_min_len(1 << 14).map(encode).collect()
    }

    /// The bytes of a PNG file.
    pub fn to_png(&self) -> Vec<u8> {
        let (mut bytes, pixels) = (Vec::new(), self.to_srgb8());
        PngEncoder::new_with_quality(&mut bytes, CompressionType::Fast, FilterType::Adaptive)
            .write_image(pixels.as_flattened(), self.width, self.height, ExtendedColorType::Rgba8)
            .expect("a frame has pixels, and memory accepts any write");
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_gives_the_nearest_srgb_value() {
        for code in 0..=255u8 {
            for off in [-0.49, 0.0, 0.49] {
                assert_eq!(encode_srgb(linear_from_srgb((f32::from(code) + off) / 255.0)), code);
            }
        }
        assert_eq!([-1.0, 2.0, f32::INFINITY].map(encode_srgb), [0, 255, 255]);
    }
}

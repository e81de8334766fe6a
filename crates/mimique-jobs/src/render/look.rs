//! From settings to the camera and the lights.

use std::path::Path;

use glam::Vec3;
use mimique_core::{Error, Result, suggest};
use mimique_formats::pictures::read_light;
use mimique_mesh::{Bounds, linear_from_srgb};
use mimique_render::{
    Camera, Environment, Lighting, SceneOptions, Shot, SkinSpecular, ToneMapping, View,
};

use super::{RenderSettings, RenderView};

/// The preset of this name, or the usual surroundings with no lights for `none`.
pub(crate) fn preset(name: &str) -> Result<Lighting> {
    let mut lighting = Lighting::studio();
    if name == "none" {
        lighting.lights.clear();
        return Ok(lighting);
    }
    Lighting::preset(name).ok_or_else(|| {
        let advice = suggest(name, Lighting::PRESETS.into_iter().chain(["none"]));
        Error::usage(format!("there is no lighting \"{name}\""), advice)
    })
}

pub(crate) fn environment(path: &Path) -> Result<Environment> {
    let light = read_light(path)?;
    Environment::from_equirectangular(light.width(), light.height(), light.as_chunks().0)
        .map_err(|error| error.in_file(path))
}

impl RenderSettings {
    pub(crate) fn lighting(&self) -> Result<Lighting> {
        let usual = if self.environment.is_some() { "none" } else { "studio" };
        let mut lighting = preset(self.lights.as_deref().unwrap_or(usual))?;
        if let Some(path) = &self.environment {
            (lighting.environment, lighting.environment_strength) = (environment(path)?, 1.0);
        }
        lighting.environment_strength *= self.environment_strength;
        Ok(lighting.turned(self.light_yaw.to_radians()))
    }

    pub(super) fn scene_options(&self) -> SceneOptions {
        let mut options = SceneOptions::default();
        options.fur = self.fur && self.view == RenderView::Shaded;
        options.strands = self.strands;
        options
    }

    pub(super) fn linear_background(&self) -> Option<[f32; 3]> {
        self.background.map(|color| color.map(|code| linear_from_srgb(f32::from(code) / 255.0)))
    }

    /// The shot that frames `head`. A linear one keeps light beyond white.
    pub(super) fn shot(&self, head: Bounds, size: [u32; 2], is_linear: bool) -> Result<Shot> {
        let [width, height] = size;
        let mut camera = Camera::framing(head);
        let half_height = |angle: f32| (angle / 2.0).tan();
        if let Some(angle) = self.field_of_view.map(f32::to_radians) {
            camera.distance *= half_height(camera.field_of_view) / half_height(angle);
            camera.field_of_view = angle;
        }
        let mut camera = camera.fitted(width as f32 / height as f32);
        // A longer lens magnifies without putting the camera inside the head.
        camera.field_of_view = 2.0 * (half_height(camera.field_of_view) / self.zoom).atan();
        camera.target += Vec3::new(self.aim[0], self.aim[1], 0.0) * head.size().y;
        (camera.yaw, camera.pitch) = (self.yaw.to_radians(), self.pitch.to_radians());

        let mut shot = Shot::new(width, height, camera);
        shot.lighting = self.lighting()?;
        shot.view = match self.view {
            RenderView::Shaded => View::Shaded,
            RenderView::Clay | RenderView::Error | RenderView::Muscles => View::Clay,
            RenderView::Wireframe => View::Wireframe,
        };
        shot.background = self.linear_background();
        shot.exposure = self.exposure;
        if is_linear {
            shot.tone_mapping = ToneMapping::None;
        }
        if self.he_torrance {
            shot.specular = SkinSpecular::HeTorrance;
        }
        Ok(shot)
    }
}

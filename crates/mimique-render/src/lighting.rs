//! Lamps, and sets of them.

use glam::{Quat, Vec3};

use crate::Environment;
use crate::camera::towards;

/// A distant, round lamp.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Light {
    /// Towards the lamp, in the world.
    pub direction: Vec3,
    /// The linear colour that a white, matt surface shows when it faces the lamp.
    pub color: [f32; 3],
    /// Its radius in radians. The larger, the softer its shadows and highlights.
    pub size: f32,
    /// Whether it casts shadows. Only then does it shine through thin skin.
    pub shadows: bool,
}

impl Light {
    /// A soft lamp at `yaw` radians towards the subject's left and `pitch` above the horizon.
    pub fn new(yaw: f32, pitch: f32, color: [f32; 3]) -> Self {
        Self { direction: towards(yaw, pitch), color, size: 0.2, shadows: true }
    }
}

/// All the light in a picture.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lighting {
    /// At most [`Lighting::MOST_LIGHTS`]. Toon materials follow the first.
    pub lights: Vec<Light>,
    /// The light from all round.
    pub environment: Environment,
    /// A factor on it.
    pub environment_strength: f32,
    /// Radians by which it is turned towards the subject's left.
    pub environment_yaw: f32,
}

impl Default for Lighting {
    fn default() -> Self {
        Self::studio()
    }
}

impl Lighting {
    /// How many lamps there can be.
    pub const MOST_LIGHTS: usize = 3;

    /// The names that [`Lighting::preset`] knows.
    pub const PRESETS: [&'static str; 3] = ["studio", "flat", "back-lit"];

    /// These lamps in this environment.
    pub fn new(lights: Vec<Light>, environment: Environment) -> Self {
        Self { lights, environment, environment_strength: 1.0, environment_yaw: 0.0 }
    }

    /// A warm key light and a cool rim light, in a studio that fills the shadows.
    pub fn studio() -> Self {
        let key = Light::new(-0.62, 0.42, [0.95, 0.93, 0.89]);
        let rim = Light::new(2.45, 0.35, [0.7, 0.78, 0.92]);
        Self::new(vec![key, rim], Environment::studio())
    }

    /// Even white light, the same on the left and the right.
    pub fn flat() -> Self {
        let front = Light { size: 0.3, ..Light::new(0.0, 0.15, [0.4; 3]) };
        Self::new(vec![front], Environment::uniform([0.7; 3]))
    }

    /// Strong light from behind, which shines through ears and fur.
    pub fn back_lit() -> Self {
        let back = |yaw| Light { size: 0.08, ..Light::new(yaw, 0.2, [3.0, 2.8, 2.5]) };
        let front = Light::new(-0.5, 0.35, [0.2, 0.22, 0.26]);
        let lights = vec![front, back(2.7), back(-2.7)];
        Self { environment_strength: 0.45, ..Self::new(lights, Environment::studio()) }
    }

    /// One of [`Lighting::PRESETS`].
    pub fn preset(name: &str) -> Option<Self> {
        let index = Self::PRESETS.iter().position(|&preset| preset == name)?;
        Some([Self::studio, Self::flat, Self::back_lit][index]())
    }

    /// The same light, turned by `yaw` radians towards the subject's left.
    #[must_use]
    pub fn turned(mut self, yaw: f32) -> Self {
        let turn = Quat::from_rotation_y(yaw);
        self.lights.iter_mut().for_each(|light| light.direction = turn * light.direction);
        self.environment_yaw += yaw;
        self
    }
}

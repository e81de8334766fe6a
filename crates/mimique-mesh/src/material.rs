//! What a surface is made of.

use glam::Vec3;

use crate::Texture;

/// A material in glTF's terms, with a choice of shading. Colours are linear.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Material {
    /// The name in the source file.
    pub name: String,
    /// Linear RGB and opacity.
    pub base_color: [f32; 4],
    /// From 0 (a mirror) to 1 (chalk).
    pub roughness: f32,
    /// From 0 (an insulator) to 1 (a metal).
    pub metallic: f32,
    /// The light that it gives off.
    pub emissive: [f32; 3],
    /// What its opacity means.
    pub alpha: Alpha,
    /// Whether its back is drawn too.
    pub double_sided: bool,
    /// Textures that vary it.
    pub maps: Maps,
    /// How it answers light.
    pub shading: Shading,
    /// Whether its maker chose even [`Shading::Standard`], so that no guess may replace it.
    pub chosen: bool,
}

impl Material {
    /// A matt, light grey material.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            base_color: [0.8, 0.8, 0.8, 1.0],
            roughness: 0.7,
            metallic: 0.0,
            emissive: [0.0; 3],
            alpha: Alpha::Opaque,
            double_sided: true,
            maps: Maps::default(),
            shading: Shading::Standard,
            chosen: false,
        }
    }
}

/// What a material's opacity means.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Alpha {
    /// Nothing.
    Opaque,
    /// The surface is absent where opacity is below this.
    Mask(f32),
    /// What lies behind shows through.
    Blend,
}

/// A material's textures.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Maps {
    /// An sRGB factor on the base colour, with opacity.
    pub color: Option<Texture>,
    /// Factors on roughness (green) and metal (blue).
    pub metallic_roughness: Option<Texture>,
    /// Normals in tangent space, with green up the image.
    pub normal: Option<Texture>,
    /// A factor on the normal map's slopes.
    pub normal_scale: f32,
    /// The share of ambient light that arrives (red).
    pub occlusion: Option<Texture>,
    /// An sRGB factor on the emissive colour.
    pub emissive: Option<Texture>,
    /// Heights (red), of which 0.5 is the surface itself.
    pub displacement: Option<Texture>,
    /// Metres between the heights 0 and 1.
    pub displacement_range: f32,
}

impl Default for Maps {
    fn default() -> Self {
        Self {
            color: None,
            metallic_roughness: None,
            normal: None,
            normal_scale: 1.0,
            occlusion: None,
            emissive: None,
            displacement: None,
            displacement_range: 0.001,
        }
    }
}

/// How a material answers light.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Shading {
    /// glTF's metal and roughness model.
    Standard,
    /// Its own colour, whatever the light.
    Unlit,
    /// VRM's MToon.
    Toon(Box<Toon>),
    /// Skin, or other flesh that light spreads in.
    Skin(Box<SkinLook>),
    /// An eyeball, whose colours are those of the iris behind a cornea.
    Eye(EyeLook),
}

/// The settings of MToon, as VRM 1.0 states them.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Toon {
    /// The colour in shade.
    pub shade_color: [f32; 3],
    /// An sRGB factor on it.
    pub shade_map: Option<Texture>,
    /// Moves the edge of the shade, from −1 to 1.
    pub shift: f32,
    /// The sharpness of that edge, from 0 to 1.
    pub toony: f32,
    /// The colour of the light along outlines.
    pub rim_color: [f32; 3],
    /// The larger, the narrower that light.
    pub rim_power: f32,
    /// Added to the rim light's term.
    pub rim_lift: f32,
    /// An sRGB image of light on a sphere, added by the normal in view.
    pub matcap: Option<Texture>,
    /// A factor on it.
    pub matcap_color: [f32; 3],
    /// The width of the drawn outline in metres, or zero for none.
    pub outline_width: f32,
    /// A factor on it (green).
    pub outline_width_map: Option<Texture>,
    /// The outline's colour.
    pub outline_color: [f32; 3],
    /// Among blended materials, lower numbers are drawn first.
    pub order: i32,
}

/// The settings of skin.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SkinLook {
    /// A factor on how far light spreads. 1 is measured human skin.
    pub scattering: f32,
    /// A factor on the light that passes through thin parts.
    pub translucency: f32,
    /// A factor on reflection at the surface.
    pub specular: f32,
    /// A factor on the wrinkles that compression raises.
    pub wrinkles: f32,
    /// Normals of the fully wrinkled skin. Without them, wrinkles run across the compression.
    pub wrinkle_map: Option<Texture>,
    /// A factor on generated pores, for skin whose maps have none.
    pub pores: f32,
}

impl Default for SkinLook {
    fn default() -> Self {
        Self {
            scattering: 1.0,
            translucency: 1.0,
            specular: 1.0,
            wrinkles: 1.0,
            wrinkle_map: None,
            pores: 0.0,
        }
    }
}

/// The settings of eyeballs. Each one's centre and radius are found from its mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct EyeLook {
    /// The iris's radius as a share of the eyeball's.
    pub iris: f32,
    /// The cornea's refractive index.
    pub refraction: f32,
    /// Where the eyes look at rest.
    pub forward: Vec3,
}

impl Default for EyeLook {
    fn default() -> Self {
        Self { iris: 0.48, refraction: 1.376, forward: Vec3::Z }
    }
}

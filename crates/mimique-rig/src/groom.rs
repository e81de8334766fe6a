//! Fur and hair: guide curves on the skin, and how strands are made from them.

use glam::Vec3;
use mimique_mesh::{SurfacePoint, Texture};

/// A coat or a head of hair. Lengths are metres.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Groom {
    /// Its name, such as `coat` or `whiskers`.
    pub name: String,
    /// The curves that are simulated. Strands are interpolated from those near them.
    pub guides: Vec<Guide>,
    /// For each vertex of the rig, how densely strands grow there, from 0 to 1.
    ///
    /// The triangles with a corner above zero are the growth mesh.
    pub growth: Vec<f32>,
    /// How many strands are drawn.
    pub strands: u32,
    /// Chooses where they stand, and how they differ.
    pub seed: u64,
    /// How they look.
    pub style: HairStyle,
    /// How the guides move.
    pub physics: HairPhysics,
}

/// A curve that grows from the skin.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Guide {
    /// The place on a triangle of the rig that carries it.
    pub root: SurfacePoint,
    /// At least two points from root to tip, where they lie beside the rig's neutral mesh.
    pub points: Vec<Vec3>,
}

impl Guide {
    /// A guide through `points` that follows `root`.
    pub fn new(root: SurfacePoint, points: Vec<Vec3>) -> Self {
        Self { root, points }
    }
}

/// How strands look. Colours are linear, and maps lie on the skin by the rig's UVs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct HairStyle {
    /// A strand's width at its root.
    pub root_width: f32,
    /// Its width at its tip.
    pub tip_width: f32,
    /// Its colour at the root.
    pub root_color: [f32; 3],
    /// Its colour at the tip.
    pub tip_color: [f32; 3],
    /// How much strands differ in brightness, from 0 to 1.
    pub color_variation: f32,
    /// How dark the bands along a strand are, from 0 to 1, as in an agouti coat.
    pub banding: f32,
    /// How much shorter than its guides a strand may be, from 0 to 1.
    pub length_variation: f32,
    /// How far tips gather into tufts, from 0 to 1.
    pub clumping: f32,
    /// The distance between tufts.
    pub clump_size: f32,
    /// How far tips stray, as a share of the strand's length.
    pub frizz: f32,
    /// The width of highlights, from 0 to 1.
    pub roughness: f32,
    /// A factor on the white highlight.
    pub specular: f32,
    /// A factor on the growth (red).
    pub density_map: Option<Texture>,
    /// A factor on the length (red).
    pub length_map: Option<Texture>,
    /// An sRGB factor on both colours.
    pub color_map: Option<Texture>,
}

impl Default for HairStyle {
    fn default() -> Self {
        Self {
            root_width: 0.000_2,
            tip_width: 0.000_05,
            root_color: [0.1, 0.06, 0.035],
            tip_color: [0.2, 0.13, 0.07],
            color_variation: 0.2,
            banding: 0.0,
            length_variation: 0.3,
            clumping: 0.3,
            clump_size: 0.005,
            frizz: 0.05,
            roughness: 0.4,
            specular: 1.0,
            density_map: None,
            length_map: None,
            color_map: None,
        }
    }
}

/// How guides move. Each share is from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct HairPhysics {
    /// The pull back to the groomed place on the head.
    pub stiffness: f32,
    /// The resistance to bending away from the groomed shape.
    pub bend_stiffness: f32,
    /// How soon motion dies away.
    pub damping: f32,
    /// The share of gravity that the groomed shape doesn't hold already.
    pub gravity: f32,
    /// How firmly hairs keep out of each other's way.
    pub self_collision: f32,
}

impl Default for HairPhysics {
    fn default() -> Self {
        Self {
            stiffness: 0.3,
            bend_stiffness: 0.7,
            damping: 0.1,
            gravity: 0.0,
            self_collision: 0.3,
        }
    }
}

impl Groom {
    /// A groom of 50,000 brown strands.
    pub fn new(name: impl Into<String>, guides: Vec<Guide>, growth: Vec<f32>) -> Self {
        let (style, physics) = Default::default();
        Self { name: name.into(), guides, growth, strands: 50_000, seed: 0, style, physics }
    }

    /// What makes it unusable on a mesh of `vertex_count` vertices.
    pub(crate) fn flaw(&self, vertex_count: usize) -> Option<String> {
        let sound = |guide: &Guide| {
            guide.points.len() >= 2
                && guide.points.iter().all(|point| point.is_finite())
                && guide.root.weights.iter().all(|weight| weight.is_finite())
                && guide.root.vertices.iter().all(|&vertex| (vertex as usize) < vertex_count)
        };
        if self.growth.len() != vertex_count || !self.growth.iter().all(|g| (0.0..=1.0).contains(g))
        {
            return Some(format!(
                "it needs a growth from 0 to 1 for each of {vertex_count} vertices"
            ));
        }
        let guide = self.guides.iter().position(|guide| !sound(guide))?;
        Some(format!("guide {guide} needs a root on the mesh and at least two finite points"))
    }
}

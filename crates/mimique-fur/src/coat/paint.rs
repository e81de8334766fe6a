//! A groom's maps, read at places on the skin.

use glam::{Vec2, Vec3, Vec4};
use mimique_core::{WarningKind, Warnings};
use mimique_mesh::{Mesh, SurfacePoint, Texture, linear_from_srgb};
use mimique_rig::Groom;

pub(super) struct Paint<'a> {
    /// For each triangle.
    uvs: Vec<[Vec2; 3]>,
    growth: &'a [f32],
    density: Option<&'a Texture>,
    length: Option<&'a Texture>,
    color: Option<&'a Texture>,
}

impl<'a> Paint<'a> {
    /// Warns of the maps that can't be used, and does without them.
    pub fn new(mesh: &Mesh, groom: &'a Groom, warnings: &mut Warnings) -> Self {
        let mut usable = |what: &str, map: &'a Option<Texture>| {
            let map = map.as_ref()?;
            let flaw = match map.image.bitmap() {
                Ok(_) if !mesh.corner_uvs.is_empty() => return Some(map),
                Ok(_) => "the mesh has no UVs",
                Err(flaw) => flaw,
            };
            let message =
                format!("groom \"{}\" is drawn without its {what} map: {flaw}", groom.name);
            warnings.push(WarningKind::Missing, message);
            None
        };
        let fan = |polygon: usize| {
            let corners = mesh.corner_uvs.get(mesh.polygons.corner_range(polygon));
            let corners = corners.unwrap_or_default();
            (2..corners.len()).map(|at| [0, at - 1, at].map(|c| mesh.uvs[corners[c] as usize]))
        };
        Self {
            uvs: (0..mesh.polygons.len()).flat_map(fan).collect(),
            growth: &groom.growth,
            density: usable("density", &groom.style.density_map),
            length: usable("length", &groom.style.length_map),
            color: usable("colour", &groom.style.color_map),
        }
    }

    fn read(&self, map: Option<&Texture>, triangle: usize, place: &SurfacePoint) -> Vec4 {
        let sample = |(map, uvs): (&Texture, &[Vec2; 3])| {
            map.sample(uvs.iter().zip(place.weights).map(|(uv, weight)| uv * weight).sum())
        };
        map.zip(self.uvs.get(triangle)).and_then(sample).unwrap_or(Vec4::ONE).max(Vec4::ZERO)
    }

    pub fn density(&self, triangle: usize, place: &SurfacePoint) -> f32 {
        let growth: f32 = place.terms().map(|(at, weight)| self.growth[at] * weight).sum();
        growth * self.read(self.density, triangle, place).x
    }

    pub fn length(&self, triangle: usize, place: &SurfacePoint) -> f32 {
        self.read(self.length, triangle, place).x
    }

    pub fn color(&self, triangle: usize, place: &SurfacePoint) -> Vec3 {
        self.read(self.color, triangle, place).truncate().map(linear_from_srgb)
    }
}

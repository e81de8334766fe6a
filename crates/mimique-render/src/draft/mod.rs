//! Quick pictures through a [`Camera`], on the processor, for a viewport that must keep up with a hand.
//!
//! It draws any number of meshes, edges and points, in clay or in colours of the caller's. The
//! z-buffer and the lights are those of [`clay`](crate::clay).

mod lens;
mod marks;

use glam::{Vec3, vec2, vec3};
use mimique_mesh::{Adjacency, Alpha, Mesh, SurfacePoint, vertex_normals};
use rayon::prelude::*;

pub use self::lens::{Depths, Lens};
use self::marks::Canvas;
use crate::Camera;
use crate::clay::light::{self, Studio};
use crate::clay::raster::{Raster, corner_weights};
use crate::clay::{CLAY, CLAY_ROUGHNESS, ClayOptions};

/// What doesn't change as a mesh moves.
#[derive(Clone, Debug)]
pub struct Surface {
    /// Those of its polygons' fans that light doesn't pass through, as it does a lash or a tear film.
    solid: Vec<[u32; 3]>,
    edges: Vec<[u32; 2]>,
    weld: Vec<u32>,
    /// Each vertex's linear colour and roughness, from its materials.
    colors: Vec<[f32; 3]>,
    roughness: Vec<f32>,
}

impl Surface {
    /// The surface of a valid `mesh`, whose seams `weld` joins.
    pub fn new(mesh: &Mesh, weld: Vec<u32>) -> Self {
        let is_solid = |&polygon: &usize| {
            let material =
                mesh.polygon_materials.get(polygon).map(|&m| &mesh.materials[m as usize]);
            material.is_none_or(|own| own.alpha == Alpha::Opaque || is_mostly_solid(mesh, polygon))
        };
        let solid = (0..mesh.polygons.len()).filter(is_solid).map(|index| mesh.polygons.get(index));
        let solid: mimique_mesh::Polygons = solid.collect();
        let adjacency = Adjacency::new(mesh.points.len(), &solid, Some(&weld));
        let edges = (0..mesh.points.len() as u32).flat_map(|a| {
            adjacency.of(a as usize).iter().filter(move |&&b| a < b).map(move |&b| [a, b])
        });
        let painted = ClayOptions::default().painted_like(mesh);
        Self {
            edges: edges.collect(),
            solid: solid.triangles(),
            weld,
            colors: painted.colors.unwrap_or_default(),
            roughness: painted.roughness.unwrap_or_default(),
        }
    }
}

fn is_mostly_solid(mesh: &Mesh, polygon: usize) -> bool {
    let material = &mesh.materials[mesh.polygon_materials[polygon] as usize];
    let corners = mesh.corner_uvs.get(mesh.polygons.corner_range(polygon)).unwrap_or_default();
    let middle = corners.iter().map(|&at| mesh.uvs[at as usize] / corners.len() as f32).sum();
    let texel = material.maps.color.as_ref().and_then(|map| map.sample(middle));
    material.base_color[3] * texel.map_or(1.0, |texel| texel.w) > 0.6
}

/// How a [`Figure`] is drawn.
#[derive(Clone, Copy, Debug)]
pub enum Style<'a> {
    /// In the colours of its materials.
    Painted(&'a Surface),
    /// In clay.
    Clay(&'a Surface),
    /// In clay, with its edges.
    Edged(&'a Surface),
    /// Its edges alone.
    Wire(&'a Surface),
    /// As dots of this many pixels across.
    Dots(f32),
}

/// One thing to draw.
#[derive(Clone, Copy, Debug)]
pub struct Figure<'a> {
    /// Its points. Those that aren't finite are left out.
    pub points: &'a [Vec3],
    /// How it is drawn.
    pub style: Style<'a>,
    /// A linear colour for each point, in place of its style's.
    pub colors: Option<&'a [[f32; 3]]>,
}

impl Figure<'_> {
    fn color(&self, index: usize, otherwise: Vec3) -> Vec3 {
        self.colors.and_then(|colors| colors.get(index)).map_or(otherwise, |&color| color.into())
    }
}

/// A finished picture.
#[derive(Clone, Debug)]
pub struct Draft {
    /// sRGB and opacity, row by row from the top left. The colours are multiplied by the opacity.
    pub pixels: Vec<[u8; 4]>,
    /// How far away its surfaces are.
    pub depths: Depths,
}

/// All the solid figures as one mesh, in samples, with Z towards the camera.
#[derive(Default)]
struct Solids {
    points: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
    normals: Vec<Vec3>,
    /// Each vertex's colour and roughness.
    paints: Vec<(Vec3, f32)>,
}

impl Solids {
    fn add(&mut self, figure: &Figure, lens: &Lens) {
        let (Style::Painted(surface) | Style::Clay(surface) | Style::Edged(surface)) = figure.style
        else {
            return;
        };
        if figure.points.len() != surface.weld.len() {
            return;
        }
        let first = self.points.len() as u32;
        self.points.extend(figure.points.iter().map(|&point| lens.sample(point)));
        let is_seen = |t: &[u32; 3]| t.iter().all(|&v| self.points[v as usize].is_finite());
        let moved = surface.solid.iter().map(|triangle| triangle.map(|vertex| first + vertex));
        self.triangles.extend(moved.filter(is_seen));
        let normals = vertex_normals(figure.points, &surface.solid, Some(&surface.weld));
        self.normals.extend(normals.into_iter().map(|normal| lens.turn(normal)));
        let is_painted = matches!(figure.style, Style::Painted(_)) && figure.colors.is_none();
        self.paints.extend((0..figure.points.len()).map(|vertex| match is_painted {
            true => (surface.colors[vertex].into(), surface.roughness[vertex]),
            false => (figure.color(vertex, CLAY), CLAY_ROUGHNESS),
        }));
    }
}

/// Draws `figures` at `size`, which is at least a pixel each way.
///
/// A fine picture has four samples a pixel, and shadows. It takes about ten times as long.
pub fn draw(figures: &[Figure], camera: &Camera, size: [usize; 2], is_fine: bool) -> Draft {
    let samples = if is_fine { 2 } else { 1 };
    let [width, height] = size.map(|side| side * samples);
    let lens = Lens::new(camera, vec2(width as f32, height as f32));
    let mut solids = Solids::default();
    figures.iter().for_each(|figure| solids.add(figure, &lens));
    let Solids { points, triangles, normals, paints } = &solids;
    let raster = Raster::new(width, height, points, triangles);
    let (middle, reach) = (vec3(width as f32, height as f32, 0.0) / 2.0, width.max(height) as f32);
    let studio = is_fine.then(|| Studio::new(&raster, points, triangles, middle, 0.7 * reach));

    let mut canvas = Canvas::new([width, height], &raster);
    canvas.colors.par_chunks_mut(width).enumerate().for_each(|(y, row)| {
        for (x, sample) in row.iter_mut().enumerate() {
            let Some(index) = raster.triangle(x, y) else { continue };
            let triangle = triangles[index].map(|vertex| vertex as usize);
            let corners @ [a, b, c] = triangle.map(|vertex| points[vertex]);
            let weights = corner_weights(corners, glam::dvec2(x as f64, y as f64) + 0.5);
            let blend = |[a, b, c]: [Vec3; 3]| a * weights.x + b * weights.y + c * weights.z;
            let side = -(b - a).cross(c - a).z.signum();
            let normal = (blend(triangle.map(|v| normals[v])) * side).normalize_or(Vec3::Z);
            let (color, roughness) = (blend(triangle.map(|v| paints[v].0)), paints[triangle[0]].1);
            let lit = match &studio {
                Some(studio) => studio.shade(blend(corners), normal, color, roughness),
                None => light::shade((0.9, 0.7), normal, color, roughness),
            };
            *sample = lit.extend(1.0);
        }
    });
    figures.iter().for_each(|figure| canvas.mark(figure, &lens, samples));
    Draft { pixels: canvas.reduce(samples), depths: Depths::of_samples(lens, width, canvas.depths) }
}

/// The nearest of `triangles` that a ray from an origin along a direction meets, and where.
pub fn pick(
    points: &[Vec3],
    triangles: &[[u32; 3]],
    (origin, direction): (Vec3, Vec3),
) -> Option<(usize, SurfacePoint)> {
    let (right, up) = direction.any_orthonormal_pair();
    let along = |&point: &Vec3| {
        let way = point - origin;
        vec3(way.dot(right), way.dot(up), way.dot(direction))
    };
    let seen: Vec<_> = points.iter().map(along).collect();
    let meet = |(index, &vertices): (usize, &[u32; 3])| {
        let [a, b, c] = vertices.map(|vertex| seen.get(vertex as usize).copied());
        let corners @ [a, b, c] = [a?, b?, c?];
        let (low, high) = (a.min(b).min(c), a.max(b).max(c));
        if low.x > 0.0 || low.y > 0.0 || high.x < 0.0 || high.y < 0.0 {
            return None;
        }
        let weights = corner_weights(corners, glam::DVec2::ZERO);
        let distance = weights.dot(vec3(a.z, b.z, c.z));
        let point = SurfacePoint { vertices, weights: weights.into() };
        (weights.cmpge(Vec3::ZERO).all() && distance > 0.0).then_some((distance, index, point))
    };
    let nearest = triangles.iter().enumerate().filter_map(meet).min_by(|a, b| a.0.total_cmp(&b.0));
    nearest.map(|(_, index, point)| (index, point))
}

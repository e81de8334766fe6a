//! A small rasteriser for reports and for looking at results, which needs no GPU.
//!
//! The view is orthographic. A z-buffer finds the nearest triangle at four samples
//! a pixel, and each sample is then lit once, from whichever side it is seen.
//!
//! ```
//! use glam::Vec3;
//! use mimique_render::clay::{self, ClayOptions};
//!
//! let picture = clay::draw(&[Vec3::ZERO, Vec3::X, Vec3::Y], &[[0, 1, 2]], &ClayOptions::new(64, 48));
//! assert!(picture.to_png().starts_with(b"\x89PNG"));
//! ```

pub(crate) mod light;
pub(crate) mod raster;

use glam::{BVec3, Quat, Vec2, Vec3, vec3};
use mimique_mesh::{Bounds, Mesh, linear_from_srgb, vertex_normals};
use rayon::prelude::*;

pub use crate::Picture;
use light::Studio;
use raster::{Raster, corner_weights};

/// Samples along each side of a pixel.
const SAMPLES: usize = 2;
const LARGEST_SIDE: u32 = 4096;
pub(crate) const CLAY: Vec3 = vec3(0.58, 0.52, 0.47);
pub(crate) const CLAY_ROUGHNESS: f32 = 0.6;

/// Where the camera stands and what it frames.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct View {
    /// The box to frame, or `None` for that of the points. Give one to compare poses.
    pub bounds: Option<Bounds>,
    /// Radians from the front towards the subject's left (+X).
    pub yaw: f32,
    /// Radians above the horizon.
    pub pitch: f32,
}

impl View {
    /// A view of `bounds`.
    pub fn new(bounds: Bounds, yaw: f32, pitch: f32) -> Self {
        Self { bounds: Some(bounds), yaw, pitch }
    }
}

/// A disc that marks a point, such as a marker. The mesh hides it if it lies well behind.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Dot {
    /// In the space of the mesh.
    pub position: Vec3,
    /// Linear RGB.
    pub color: [f32; 3],
    /// Pixels.
    pub radius: f32,
}

impl Dot {
    /// A dot three pixels in radius.
    pub fn new(position: Vec3, color: [f32; 3]) -> Self {
        Self { position, color, radius: 3.0 }
    }
}

/// How to [`draw`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClayOptions {
    /// Pixels across, held between 1 and 4096.
    pub width: u32,
    /// Pixels down, held between 1 and 4096.
    pub height: u32,
    /// The camera.
    pub view: View,
    /// Linear RGB for each vertex. Vertices without one are the colour of clay.
    pub colors: Option<Vec<[f32; 3]>>,
    /// For each vertex, from 0 (wet) to 1 (chalk). Vertices without one are as rough as clay.
    pub roughness: Option<Vec<f32>>,
    /// Points to mark.
    pub dots: Vec<Dot>,
    /// Linear RGB behind the mesh.
    pub background: [f32; 3],
}

impl Default for ClayOptions {
    fn default() -> Self {
        Self::new(512, 512)
    }
}

impl ClayOptions {
    /// Plain clay from the front, at this size.
    pub fn new(width: u32, height: u32) -> Self {
        let (view, background) = (View::default(), [0.022, 0.025, 0.031]);
        Self { width, height, view, colors: None, roughness: None, dots: Vec::new(), background }
    }

    /// Takes colours and roughness from the materials and vertex colours of a valid `mesh`.
    ///
    /// The colours multiply, as in glTF. A colour map is read at the vertices alone.
    #[must_use]
    pub fn painted_like(mut self, mesh: &Mesh) -> Self {
        let plain = if mesh.colors.is_empty() { CLAY } else { Vec3::ONE };
        let mut colors = vec![plain.to_array(); mesh.points.len()];
        let mut roughness = vec![CLAY_ROUGHNESS; mesh.points.len()];
        for (polygon, &material) in mesh.polygon_materials.iter().enumerate() {
            let material = &mesh.materials[material as usize];
            for corner in mesh.polygons.corner_range(polygon) {
                let uv = mesh.corner_uvs.get(corner).map(|&at| mesh.uvs[at as usize]);
                let texel = uv.and_then(|uv| material.maps.color.as_ref()?.sample(uv));
                let tint = texel.map_or(Vec3::ONE, |texel| texel.truncate().map(linear_from_srgb));
                let vertex = mesh.polygons.corners()[corner] as usize;
                colors[vertex] = (Vec3::from_slice(&material.base_color) * tint).into();
                roughness[vertex] = material.roughness;
            }
        }
        for (color, tint) in colors.iter_mut().zip(&mesh.colors) {
            *color = std::array::from_fn(|channel| color[channel] * tint[channel]);
        }
        (self.colors, self.roughness) = (Some(colors), Some(roughness));
        self
    }
}

/// From the space of the mesh to samples: X right, Y down, Z towards the camera.
struct Camera {
    view_from_mesh: Quat,
    target: Vec3,
    scale: f32,
    center: Vec3,
    /// The longest side of the framed box, in samples.
    size: f32,
}

impl Camera {
    fn new(view: &View, points: &[Vec3], frame: Vec2) -> Self {
        let angle = |radians: f32| if radians.is_finite() { radians } else { 0.0 };
        let view_from_mesh =
            Quat::from_rotation_x(angle(view.pitch)) * Quat::from_rotation_y(-angle(view.yaw));
        let usable =
            |bounds: &Bounds| bounds.size().is_finite() && bounds.size().max_element() > 0.0;
        let bounds = (view.bounds.filter(usable))
            .or_else(|| Bounds::of(points.iter().copied().filter(|p| p.is_finite())).filter(usable))
            .unwrap_or(Bounds { min: Vec3::NEG_ONE, max: Vec3::ONE });
        // A head doesn't fill the corners of its box, so a turned box is framed by the
        // ellipsoid inside it. The scale then changes little as the camera goes round.
        let extent = |axis: Vec3| {
            let along = view_from_mesh.conjugate() * axis * bounds.size();
            along.as_dvec3().length() as f32
        };
        let scale = 0.88 * (frame / Vec2::new(extent(Vec3::X), extent(Vec3::Y))).min_element();
        let size = (scale * bounds.size().max_element()).min(2.0 * frame.max_element());
        Self {
            view_from_mesh,
            target: bounds.center(),
            scale,
            center: frame.extend(0.0) / 2.0,
            size,
        }
    }

    fn project(&self, point: Vec3) -> Vec3 {
        let turned = self.view_from_mesh * (point - self.target) * self.scale;
        self.center + Vec3::select(BVec3::new(false, true, false), -turned, turned)
    }
}

/// Draws a mesh. The same input gives the same pixels on any number of threads.
///
/// Triangles with a missing or non-finite vertex are left out.
pub fn draw(points: &[Vec3], triangles: &[[u32; 3]], options: &ClayOptions) -> Picture {
    let [width, height] = [options.width, options.height].map(|side| side.clamp(1, LARGEST_SIDE));
    let [columns, rows] = [width, height].map(|side| side as usize * SAMPLES);
    let camera = Camera::new(&options.view, points, Vec2::new(columns as f32, rows as f32));
    let points: Vec<_> = points.iter().map(|&point| camera.project(point)).collect();
    let drawable = |vertex: &u32| points.get(*vertex as usize).is_some_and(|p| p.is_finite());
    let triangles: Vec<_> = triangles.iter().copied().filter(|t| t.iter().all(drawable)).collect();
    let normals = vertex_normals(&points, &triangles, None);
    let raster = Raster::new(columns, rows, &points, &triangles);
    let studio = Studio::new(&raster, &points, &triangles, camera.center, camera.size);
    let colors = options.colors.as_deref().unwrap_or_default();
    let roughness = options.roughness.as_deref().unwrap_or_default();

    let surface = |x: usize, y: usize| {
        let triangle = triangles[raster.triangle(x, y)?].map(|vertex| vertex as usize);
        let corners @ [a, b, c] = triangle.map(|vertex| points[vertex]);
        let weights = corner_weights(corners, glam::dvec2(x as f64, y as f64) + 0.5);
        let blend = |[a, b, c]: [Vec3; 3]| a * weights.x + b * weights.y + c * weights.z;
        let side = (b - a).cross(c - a).z.signum();
        let normal = blend(triangle.map(|vertex| normals[vertex])) * vec3(side, -side, side);
        let color = blend(triangle.map(|v| colors.get(v).map_or(CLAY, |&color| color.into())));
        let rough = triangle.map(|v| roughness.get(v).copied().unwrap_or(CLAY_ROUGHNESS));
        let rough = weights.dot(rough.into()).clamp(0.0, 1.0);
        let point = vec3(x as f32 + 0.5, y as f32 + 0.5, blend(corners).z);
        Some(studio.shade(point, normal.normalize_or(Vec3::Z), color, rough))
    };
    let in_sight = |dot: &Dot| {
        let at = camera.project(dot.position);
        let seen = at.z + 0.03 * camera.size >= raster.depth(at.truncate());
        seen.then_some((at.truncate(), dot.radius * SAMPLES as f32, Vec3::from(dot.color)))
    };
    let dots: Vec<_> = options.dots.iter().filter_map(in_sight).collect();

    let mut pixels = vec![[0; 3]; width as usize * height as usize];
    pixels.par_chunks_mut(width as usize).enumerate().for_each(|(row, pixels)| {
        let mut sums = vec![Vec3::ZERO; pixels.len()];
        for y in row * SAMPLES..(row + 1) * SAMPLES {
            let shade = |x| surface(x, y).unwrap_or(options.background.into());
            let mut line: Vec<_> = (0..raster.width).map(shade).collect();
            dots.iter().for_each(|&dot| stamp(&mut line, y, dot));
            for (x, color) in line.into_iter().enumerate() {
                sums[x / SAMPLES] += color / (SAMPLES * SAMPLES) as f32;
            }
        }
        pixels.iter_mut().zip(sums).for_each(|(pixel, sum)| *pixel = light::encode(sum));
    });
    Picture::new(width, height, pixels)
}

/// Paints the part of a dot that crosses line `y`. A dark rim shows it against any colour.
fn stamp(line: &mut [Vec3], y: usize, (center, radius, color): (Vec2, f32, Vec3)) {
    if (y as f32 + 0.5 - center.y).abs() > radius {
        return;
    }
    let (first, last) = ((center.x - radius) as usize, (center.x + radius + 1.0) as usize);
    for (x, sample) in line.iter_mut().enumerate().take(last).skip(first) {
        let distance = center.distance(Vec2::new(x as f32, y as f32) + 0.5);
        if distance <= radius {
            *sample = if distance < 0.75 * radius { color } else { color * 0.15 };
        }
    }
}

//! Turns functions of a place on the head into maps.

use std::sync::Arc;

use glam::{Mat2, Vec2, Vec3, vec2};
use mimique_mesh::{Bitmap, Image, Polygons, Texels, Texture, Wrap, srgb_from_linear};
use rayon::prelude::*;

use crate::half::{Part, Whole};

/// The rows that one thread paints at a time.
const BAND: usize = 32;
/// Texels that each island is widened by, so that filtering finds no gaps at its edge.
const MARGIN: u8 = 6;

/// The place under a texel.
pub struct Spot {
    /// In millimetres.
    pub at: Vec3,
    pub part: Part,
    /// The colour that the feature gave its vertices.
    pub tint: Vec3,
}

struct Triangle {
    /// In the unit square, with Y down.
    uvs: [Vec2; 3],
    points: [Vec3; 3],
    tints: [Vec3; 3],
    part: Part,
}

impl Triangle {
    /// The slopes along the tangent and bitangent, from those along U and V.
    fn slopes(&self, by_uv: Vec2) -> Vec2 {
        let ([a, b, c], [p, q, r]) = (self.uvs, self.points);
        let weights = Mat2::from_cols(b - a, c - a).inverse();
        let along = |axis: Vec2| (q - p) * axis.x + (r - p) * axis.y;
        let (right, up) = (along(weights.x_axis), -along(weights.y_axis));
        let tangent = right.normalize_or_zero();
        let first = by_uv.x / right.length();
        let second = (by_uv.y - first * up.dot(tangent)) / up.cross(tangent).length();
        Some(vec2(first, second)).filter(|slopes| slopes.is_finite()).unwrap_or_default()
    }
}

/// The head as it lies in the UV map.
pub struct Atlas(Vec<Triangle>);

fn bytes(value: Vec3) -> [u8; 4] {
    let [red, green, blue] = (value * 255.0 + 0.5).to_array().map(|level| level as u8);
    [red, green, blue, u8::MAX]
}

/// Copies painted texels outwards along rows and columns. The rest become `blank`.
fn widen(texels: &mut [[u8; 4]], size: usize, blank: [u8; 4]) {
    // Opacity counts down the steps from a painted texel.
    for step in [1, size] {
        for at in step..texels.len() {
            let back = texels.len() - 1 - at;
            for [from, to] in [[at - step, at], [back + step, back]] {
                if texels[to][3] == 0 && texels[from][3] > u8::MAX - MARGIN {
                    texels[to] = texels[from];
                    texels[to][3] -= 1;
                }
            }
        }
    }
    for texel in texels {
        *texel = if texel[3] == 0 { blank } else { [texel[0], texel[1], texel[2], u8::MAX] };
    }
}

impl Atlas {
    pub fn new(whole: &Whole) -> Arc<Self> {
        let mesh = &whole.mesh;
        let ranges = (0..mesh.polygons.len()).map(|polygon| mesh.polygons.corner_range(polygon));
        let corners: Polygons =
            ranges.map(|range| range.map(|at| at as u32).collect::<Vec<_>>()).collect();
        let triangle = |corners: [u32; 3]| {
            let vertices =
                corners.map(|at| &whole.vertices[mesh.polygons.corners()[at as usize] as usize]);
            let uvs = corners.map(|at| mesh.uvs[mesh.corner_uvs[at as usize] as usize]);
            let parts = vertices.iter().map(|vertex| vertex.part);
            Triangle {
                uvs: uvs.map(|uv| vec2(uv.x, 1.0 - uv.y)),
                points: vertices.map(|vertex| vertex.at),
                tints: vertices.map(|vertex| vertex.color),
                part: parts.max_by_key(|&part| part as u8).unwrap_or_default(),
            }
        };
        Arc::new(Self(corners.triangles().into_iter().map(triangle).collect()))
    }

    /// What `paint` gives for each texel, from the number of its triangle and its place.
    fn raster<T: Copy + Send + Default>(
        &self,
        size: usize,
        paint: impl Fn(usize, &Spot) -> T + Sync,
    ) -> Vec<T> {
        let mut texels = vec![T::default(); size * size];
        texels.par_chunks_mut(BAND * size).enumerate().for_each(|(band, texels)| {
            let (top, bottom) = (band * BAND, band * BAND + texels.len() / size);
            for (index, triangle) in self.0.iter().enumerate() {
                let [a, b, c] = triangle.uvs.map(|uv| uv * size as f32 - 0.5);
                let (low, high) = (a.min(b).min(c) + 0.99, a.max(b).max(c) + 1.01);
                let rows = (low.y as usize).max(top)..(high.y as usize).min(bottom);
                if rows.is_empty() {
                    continue;
                }
                let weights = Mat2::from_cols(b - a, c - a).inverse();
                for row in rows {
                    for column in low.x as usize..(high.x as usize).min(size) {
                        let Vec2 { x: u, y: v } = weights * (vec2(column as f32, row as f32) - a);
                        if u > -1e-4 && v > -1e-4 && u + v < 1.0001 {
                            let blend = |[a, b, c]: [Vec3; 3]| a + (b - a) * u + (c - a) * v;
                            let (at, tint) = (blend(triangle.points), blend(triangle.tints));
                            let spot = Spot { at, part: triangle.part, tint };
                            texels[(row - top) * size + column] = paint(index, &spot);
                        }
                    }
                }
            }
        });
        texels
    }

    /// A map whose texels `make` gives when they are first read.
    fn map(
        self: &Arc<Self>,
        name: &str,
        size: usize,
        blank: Vec3,
        make: impl FnOnce(&Self) -> Vec<[u8; 4]> + Send + 'static,
    ) -> Texture {
        let atlas = Arc::clone(self);
        let mut texture = Texture::new(Image::lazy(name, None, move || {
            let mut texels = make(&atlas);
            widen(&mut texels, size, bytes(blank));
            Ok(Bitmap::new(size as u32, size as u32, Texels::Rgba(texels)))
        }));
        texture.wrap = [Wrap::Clamp; 2];
        texture
    }

    /// A map of numbers from 0 to 1.
    pub fn values(self: &Arc<Self>, name: &str, size: usize, value: fn(&Spot) -> Vec3) -> Texture {
        let make = move |atlas: &Self| atlas.raster(size, |_, spot| bytes(value(spot)));
        self.map(name, size, Vec3::splat(0.5), make)
    }

    /// An sRGB map of linear colours.
    pub fn colors(self: &Arc<Self>, name: &str, size: usize, color: fn(&Spot) -> Vec3) -> Texture {
        self.map(name, size, Vec3::splat(0.4), move |atlas| {
            // Looking up by the square root keeps the dark levels apart.
            let level = |root: u16| srgb_from_linear((f32::from(root) / 1023.0).powi(2));
            let levels: Vec<f32> = (0..1024).map(level).collect();
            let encode = |light: f32| levels[((light.sqrt() * 1023.0 + 0.5) as usize).min(1023)];
            atlas.raster(size, |_, spot| bytes(color(spot).map(encode)))
        })
    }

    /// A map of the normals of a relief whose heights are millimetres.
    pub fn normals(self: &Arc<Self>, name: &str, size: usize, height: fn(&Spot) -> f32) -> Texture {
        self.map(name, size, Vec3::new(0.5, 0.5, 1.0), move |atlas| {
            let heights = atlas.raster(size, |index, spot| Some((index as u32, height(spot))));
            let normal = |at: usize| {
                let Some((triangle, own)) = heights[at] else { return [0; 4] };
                let beside =
                    |at: usize| heights.get(at).copied().flatten().map_or(own, |(_, it)| it);
                let across = beside(at + 1) - beside(at.wrapping_sub(1));
                let up = beside(at.wrapping_sub(size)) - beside(at + size);
                let by_uv = vec2(across, up) * size as f32 / 2.0;
                if by_uv == Vec2::ZERO {
                    return bytes(Vec3::new(0.5, 0.5, 1.0));
                }
                let slopes = atlas.0[triangle as usize].slopes(by_uv).clamp_length_max(1.5);
                bytes((-slopes).extend(1.0).normalize() * 0.5 + 0.5)
            };
            (0..size * size).into_par_iter().with_min_len(size).map(normal).collect()
        })
    }
}

//! The skin: a grid cast onto the sculpt, with ports for the loops round each feature.
//!
//! Each row of the grid is a fan of rays from a point inside the head. A port is a
//! rectangle left out of the grid and filled with concentric rings, the inner ones
//! placed by the feature. The rest relax over the sculpt until the two flow together.

use std::ops::Range;

use glam::{Vec2, Vec3, Vec4, vec2, vec3, vec4};
use mimique_mesh::{Adjacency, ramp};
use rayon::prelude::*;

use super::proportions::{BROW, EYE, MOUTH, NECK_BASE, head};
use crate::field::{cast, mix, slope};
use crate::half::{Half, Part, Ring, Vertex};

const LAST_ROW: usize = 80;
const LAST_COLUMN: usize = 50;

/// At some rows from the crown down: the Y and Z of the fan's origin, and its elevation
/// in degrees at the front and at the back.
const FANS: [(usize, Vec4); 10] = [
    (0, vec4(15.0, -2.0, 90.0, 90.0)),
    (7, vec4(18.0, 0.0, 30.0, 48.0)),
    (10, vec4(19.0, 3.0, 19.0, 35.0)),
    (16, vec4(BROW[1].y - 5.0, 5.0, 5.5, 22.0)),
    (32, vec4(EYE.y - 12.0, 10.0, 0.0, 15.0)),
    (52, vec4(MOUTH.y + 18.3, 15.0, -11.0, 10.0)),
    (64, vec4(MOUTH.y + 0.5, 12.0, -14.5, 6.0)),
    (72, vec4(MOUTH.y - 9.0, 0.0, -25.0, -4.0)),
    (77, vec4(NECK_BASE.y + 14.0, -12.0, -9.0, 0.0)),
    (LAST_ROW, vec4(NECK_BASE.y, NECK_BASE.z, 0.0, 0.0)),
];

/// Degrees from the front at some columns. They crowd where the face has detail.
const AZIMUTHS: [(usize, f32); 7] =
    [(0, 0.0), (1, 0.9), (7, 12.5), (21, 46.0), (37, 96.0), (44, 130.0), (LAST_COLUMN, 180.0)];

/// How far from the middle of the UV map some columns lie. The bare face and the ears get the most texels.
const UV_COLUMNS: [(usize, f32); 5] =
    [(0, 0.0), (24, 0.28), (38, 0.37), (44, 0.465), (LAST_COLUMN, 0.495)];

/// The skin takes the UV map above this line.
pub const SKIN_UV_FLOOR: f32 = 0.22;

/// The cells that a feature replaces. Each has an even number of rows.
pub struct Port {
    rows: Range<usize>,
    columns: Range<usize>,
}

pub const EYE_PORT: Port = Port { rows: 16..32, columns: 2..21 };
pub const NOSTRIL_PORT: Port = Port { rows: 41..49, columns: 1..7 };
pub const MOUTH_PORT: Port = Port { rows: 53..63, columns: 0..19 };
pub const EAR_PORT: Port = Port { rows: 19..47, columns: 38..44 };
const PORTS: [Port; 4] = [EYE_PORT, NOSTRIL_PORT, MOUTH_PORT, EAR_PORT];

impl Port {
    /// How many cells a grid point lies outside it. Points inside give less than zero.
    fn clearance(&self, row: usize, column: usize) -> i32 {
        let beyond = |range: &Range<usize>, at: usize| {
            (range.start as i32 - at as i32).max(at as i32 - range.end as i32)
        };
        // A port on the midline goes on into the other half.
        let column = if self.columns.start == 0 { column.max(1) } else { column };
        beyond(&self.rows, row).max(beyond(&self.columns, column))
    }

    /// Its edge, anticlockwise: from the middle of the far side, or from the midline to the midline.
    fn edge(&self) -> Vec<(usize, usize)> {
        let (rows, columns) = (&self.rows, &self.columns);
        let mut edge: Vec<_> = columns.clone().map(|column| (rows.end, column)).collect();
        edge.extend(rows.clone().rev().map(|row| (row + 1, columns.end)));
        edge.extend((columns.start..=columns.end).rev().map(|column| (rows.start, column)));
        if columns.start > 0 {
            edge.extend(rows.clone().skip(1).map(|row| (row, columns.start)));
            edge.rotate_left(columns.len() + rows.len() / 2);
        }
        edge
    }
}

fn between<T: Copy>(keys: &[(usize, T)], at: usize, blend: impl Fn(T, T, f32) -> T) -> T {
    let next = keys.partition_point(|key| key.0 < at).max(1);
    let (a, b) = (keys[next - 1], keys[next]);
    blend(a.1, b.1, (at - a.0) as f32 / (b.0 - a.0) as f32)
}

fn grid_vertex(row: usize, column: usize) -> Vertex {
    let fan = between(&FANS, row, Vec4::lerp);
    let (across, ahead) = between(&AZIMUTHS, column, mix).to_radians().sin_cos();
    let (up, level) = mix(fan.w, fan.z, 0.5 + 0.5 * ahead).to_radians().sin_cos();
    let at = cast(head, vec3(0.0, fan.x, fan.y), vec3(across * level, up, ahead * level));
    let down = row as f32 / (LAST_ROW + 1) as f32;
    let uv = vec2(0.5 + between(&UV_COLUMNS, column, mix), mix(0.995, SKIN_UV_FLOOR, down));
    Vertex { uv, ..Vertex::new(at, Part::Coat) }
}

/// The skin while its features are added.
pub struct Skin {
    half: Half,
    /// By row and column. The crown's row and the insides of ports have no vertices.
    grid: Vec<Vec<u32>>,
    /// The vertices that relax, and how freely.
    loose: Vec<(u32, f32)>,
}

impl Skin {
    pub fn new() -> Self {
        let mut skin = Self { half: Half::default(), grid: vec![Vec::new()], loose: Vec::new() };
        let clearance = |row, column| PORTS.iter().map(|port| port.clearance(row, column)).min();
        let cast_row = |row| (0..=LAST_COLUMN).map(|column| grid_vertex(row, column)).collect();
        let rows: Vec<Vec<_>> = (1..=LAST_ROW).into_par_iter().map(cast_row).collect();
        for (row, vertices) in (1..).zip(rows) {
            let place = |(column, vertex)| match clearance(row, column) {
                Some(..0) => u32::MAX,
                Some(cells @ ..4) => {
                    let index = skin.half.add(vertex);
                    skin.loose.push((index, 0.6 * ramp(4.0, -1.0, cells as f32).powi(2)));
                    index
                }
                _ => skin.half.add(vertex),
            };
            let indices = vertices.into_iter().enumerate().map(place).collect();
            skin.grid.push(indices);
        }
        for (row, column) in (1..LAST_ROW).flat_map(|row| (0..LAST_COLUMN).map(move |c| (row, c))) {
            if !PORTS.iter().any(|port| port.rows.contains(&row) && port.columns.contains(&column))
            {
                let cell = column..=column + 1;
                skin.half.bridge(&skin.grid[row + 1][cell.clone()], &skin.grid[row][cell]);
            }
        }
        skin.half.cap(&skin.grid[1], grid_vertex(0, LAST_COLUMN / 2));

        // A second ring at the cut keeps its edge crisp under smooth shading.
        let cut: Ring = skin.grid[LAST_ROW].iter().rev().copied().collect();
        let inset = |&index: &u32| {
            let Vertex { at, uv, .. } = skin.half.vertices[index as usize];
            let at = at.lerp(NECK_BASE, 0.04) - Vec3::Y;
            Vertex { uv: uv - vec2(0.0, 0.003), ..Vertex::new(at, Part::Coat) }
        };
        let inset: Vec<_> = cut.iter().map(inset).collect();
        let inset = skin.half.add_ring(inset, false);
        skin.half.bridge(&cut, &inset);
        let middle = Vertex::new(NECK_BASE - Vec3::Y, Part::Coat);
        skin.half.cap(&inset, Vertex { uv: vec2(0.79, SKIN_UV_FLOOR), ..middle });
        skin
    }

    /// Fills `port` with `loose` rings that relax, then the `placed` rings, then a fan to any `tip`.
    ///
    /// `place` gives the vertex of a placed ring at a share of the way round it, and the
    /// placed rings are returned.
    pub fn fill(
        &mut self,
        port: &Port,
        [loose, placed]: [usize; 2],
        place: impl Fn(usize, f32) -> Vertex,
        tip: Option<Vertex>,
    ) -> Vec<Ring> {
        let closed = port.columns.start > 0;
        let mut outer: Ring =
            port.edge().iter().map(|&(row, column)| self.grid[row][column]).collect();
        let edge: Vec<_> = outer.iter().map(|&index| self.half.vertices[index as usize]).collect();
        outer.extend(closed.then_some(outer[0]));
        let steps = (outer.len() - 1) as f32;
        let middle = edge.iter().map(|vertex| vertex.uv).sum::<Vec2>() / edge.len() as f32;
        let middle = if closed { middle } else { middle.with_x(0.5) };

        let mut rings = Vec::new();
        for ring in 0..loose + placed {
            let inward = (ring + 1) as f32 / (loose + placed + 1) as f32;
            let vertex = |(step, from): (usize, &Vertex)| {
                let mut vertex = place(ring.saturating_sub(loose), step as f32 / steps);
                if ring < loose {
                    let share = (ring + 1) as f32 / (loose + 1) as f32;
                    let (lid, lid_angle) = (vertex.lid * share * share, vertex.lid_angle);
                    let at = from.at.lerp(vertex.at, share);
                    vertex = Vertex { lid, lid_angle, ..Vertex::new(at, Part::Coat) };
                }
                let shrunk = vec2(1.0 - 0.6 * inward, 1.0 - inward);
                Vertex { uv: middle + (from.uv - middle) * shrunk, ..vertex }
            };
            let inner = self.half.add_ring(edge.iter().enumerate().map(vertex), closed);
            self.half.bridge(&outer, &inner);
            if ring < loose {
                self.loose.extend(inner[..edge.len()].iter().map(|&index| (index, 0.7)));
            } else {
                rings.push(inner.clone());
            }
            outer = inner;
        }
        if let Some(tip) = tip {
            self.half.cap(&outer, Vertex { uv: middle, ..tip });
        }
        rings
    }

    /// Evens out the loose vertices, keeping them on the sculpt.
    pub fn relaxed(self) -> Half {
        let Self { mut half, loose, .. } = self;
        let adjacency = Adjacency::new(half.vertices.len(), &half.polygons.iter().collect(), None);
        for _ in 0..14 {
            let relax = |&(index, freedom): &(u32, f32)| {
                let at = half.vertices[index as usize].at;
                let (mut pull, mut total) = (Vec3::ZERO, 0.0);
                for &other in adjacency.of(index as usize) {
                    let other = half.vertices[other as usize].at;
                    // On the midline, a neighbour stands for its mirror image too.
                    let weight = if at.x == 0.0 && other.x != 0.0 { 2.0 } else { 1.0 };
                    (pull, total) = (pull + (other - at) * weight, total + weight);
                }
                let keep = vec3(f32::from(at.x != 0.0), 1.0, 1.0);
                let moved = at + pull * keep * (freedom / total);
                let (height, normal) = slope(head, moved);
                moved - normal * keep * height
            };
            let points: Vec<_> = loose.par_iter().with_min_len(256).map(relax).collect();
            for (&(index, _), at) in loose.iter().zip(points) {
                let vertex = &mut half.vertices[index as usize];
                (vertex.at, vertex.anchor) = (at, at);
            }
        }
        half
    }
}

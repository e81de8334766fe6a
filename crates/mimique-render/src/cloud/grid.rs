//! Points gathered into the cubes of a grid.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use glam::{IVec3, Vec3};

/// The keys are packed coordinates, which one multiplication mixes well enough.
#[derive(Default)]
struct Mixer(u64);

impl Hasher for Mixer {
    fn finish(&self) -> u64 {
        self.0.rotate_left(32)
    }

    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    fn write_u64(&mut self, word: u64) {
        self.0 = (self.0 ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
}

/// A cube that holds points.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub place: IVec3,
    /// The mean of its points.
    pub center: Vec3,
    /// The mean of their brightness.
    pub light: f32,
    pub points: f32,
    /// How many cubes of the finest grid they fill.
    pub leaves: f32,
}

/// The cubes that hold points, in the order in which they got their first.
pub(super) struct Grid {
    pub side: f32,
    pub cells: Vec<Cell>,
    indices: HashMap<u64, u32, BuildHasherDefault<Mixer>>,
}

fn key(place: IVec3) -> u64 {
    place.to_array().into_iter().fold(0, |key, step| key << 21 | step as u64 & 0x1f_ffff)
}

fn place(point: Vec3, side: f32) -> IVec3 {
    (point / side).floor().clamp(Vec3::splat(-1e9), Vec3::splat(1e9)).as_ivec3()
}

impl Grid {
    /// Gathers points, each with its brightness.
    pub fn new(points: impl Iterator<Item = (Vec3, f32)>, side: f32) -> Self {
        let cell = |(center, light): (Vec3, f32)| Cell {
            place: place(center, side),
            center,
            light,
            points: 1.0,
            leaves: 0.0,
        };
        let mut grid = Self::merging(points.map(cell), side);
        grid.cells.iter_mut().for_each(|cell| cell.leaves = 1.0);
        grid
    }

    /// The grid of cubes twice as wide.
    pub fn coarser(&self) -> Self {
        let parents = self.cells.iter().map(|cell| Cell { place: cell.place >> 1, ..*cell });
        Self::merging(parents, 2.0 * self.side)
    }

    fn merging(parts: impl Iterator<Item = Cell>, side: f32) -> Self {
        let mut grid = Self { side, cells: Vec::new(), indices: HashMap::default() };
        for part in parts {
            let next = grid.cells.len() as u32;
            let index = *grid.indices.entry(key(part.place)).or_insert(next);
            let Some(cell) = grid.cells.get_mut(index as usize) else {
                grid.cells.push(part);
                continue;
            };
            cell.points += part.points;
            cell.leaves += part.leaves;
            let share = part.points / cell.points;
            cell.center += (part.center - cell.center) * share;
            cell.light += (part.light - cell.light) * share;
        }
        grid
    }

    /// The place of the cube that `point` lies in.
    pub fn place(&self, point: Vec3) -> IVec3 {
        place(point, self.side)
    }

    /// The index of the cube at `place`.
    pub fn find(&self, place: IVec3) -> Option<usize> {
        self.indices.get(&key(place)).map(|&index| index as usize)
    }

    /// The indices of the cube at `place` and of those that touch it.
    pub fn around(&self, place: IVec3) -> impl Iterator<Item = usize> {
        (0..27).filter_map(move |at| self.find(place + IVec3::new(at % 3, at / 3 % 3, at / 9) - 1))
    }
}

//! Thinning points, and finding those near a place.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use glam::{IVec3, Vec3};

/// Hashes a cube's numbers several times faster than the default does.
#[derive(Default)]
struct Mixer(u64);

impl Hasher for Mixer {
    fn finish(&self) -> u64 {
        self.0.rotate_left(26)
    }

    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_i32(byte.into()));
    }

    fn write_i32(&mut self, number: i32) {
        self.0 = self.0.wrapping_add(number as u64).wrapping_mul(0xF135_7AEA_2E62_A9C5);
    }
}

type Cubes<T> = HashMap<IVec3, T, BuildHasherDefault<Mixer>>;

fn cell_of(point: Vec3, size: f32) -> IVec3 {
    (point / size).floor().as_ivec3()
}

/// The mean and the number of the `points` in each cube of this `size`, in order of appearance.
pub fn thinned(points: impl Iterator<Item = Vec3>, size: f32) -> Vec<(Vec3, f32)> {
    let (mut places, mut cubes) = (Cubes::default(), Vec::<(Vec3, f32)>::new());
    for point in points {
        let at = *places.entry(cell_of(point, size)).or_insert(cubes.len());
        cubes.resize(cubes.len().max(at + 1), (point, 0.0));
        let (mean, count) = &mut cubes[at];
        *count += 1.0;
        *mean += (point - *mean) / *count;
    }
    cubes
}

/// The `cubes` that have this `share` of the points of the fullest within about `reach` of them.
pub fn without_strays(cubes: &[(Vec3, f32)], reach: f32, share: f32) -> Vec<Vec3> {
    let mut fullest = Cubes::<f32>::default();
    for &(point, count) in cubes {
        let most = fullest.entry(cell_of(point, reach)).or_default();
        *most = most.max(count);
    }
    let is_kept = |&&(point, count): &&(Vec3, f32)| {
        let steps = (0..27).map(|at| IVec3::new(at % 3, at / 3 % 3, at / 9) - 1);
        let mut round =
            steps.filter_map(|step| fullest.get(&cell_of(point, reach).saturating_add(step)));
        round.all(|most| count >= share * most)
    };
    cubes.iter().filter(is_kept).map(|cube| cube.0).collect()
}

/// Points in cubes, for searches up to one distance.
pub struct Grid {
    cubes: Cubes<Vec<Vec3>>,
    size: f32,
}

impl Grid {
    pub fn new(points: &[Vec3], size: f32) -> Self {
        let mut cubes = Cubes::<Vec<_>>::default();
        points.iter().for_each(|&point| cubes.entry(cell_of(point, size)).or_default().push(point));
        Self { cubes, size }
    }

    /// Calls `visit` with the offset from `center` of each point within `radius` of it.
    #[inline]
    pub fn near(&self, center: Vec3, radius: f32, mut visit: impl FnMut(Vec3)) {
        let [low, high] = [center - radius, center + radius].map(|p| cell_of(p, self.size));
        for (x, y) in (low.x..=high.x).flat_map(|x| (low.y..=high.y).map(move |y| (x, y))) {
            for cube in (low.z..=high.z).filter_map(|z| self.cubes.get(&IVec3::new(x, y, z))) {
                let offsets = cube.iter().map(|&point| point - center);
                offsets
                    .filter(|offset| offset.length_squared() < radius * radius)
                    .for_each(&mut visit);
            }
        }
    }
}

//! Sums the samples' pulls into one quadratic in shape weights and rigid motions.
//!
//! Neighbouring samples share a tile, which stores only the shapes and joints that move it.
//! Tiles are squared in `f32`, and added in order in `f64`.

use glam::{DMat3, Mat3, Vec3};
use mimique_fit::follow::{Follower, Model};
use mimique_rig::Rig;
use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

use crate::face::{Face, Sample};
use crate::matching::{Match, Pull};

/// The samples in a tile.
pub const TILE: usize = 128;
/// Rows are padded to a multiple of this, the widest vector of `f32`.
const LANES: usize = 16;
/// The rows of a square that are summed together.
const BLOCK: usize = 8;
/// A shape that moves no sample of a tile by this many millimetres is left out of it.
const NEGLIGIBLE: f32 = 0.01;

struct Tile {
    /// The model's unknown for each column: shapes, six for each joint, and six for the head.
    unknowns: Vec<usize>,
    shape_count: usize,
    /// For each sample and axis, its offset in each shape.
    offsets: Vec<f32>,
    /// Each joint's place among the model's, and its weight on each sample.
    joints: Vec<(usize, Vec<f32>)>,
}

pub struct Slopes {
    tiles: Vec<Tile>,
    size: usize,
    center: Vec3,
    unit: f64,
}

impl Slopes {
    pub fn new(rig: &Rig, face: &Face, follower: &Follower) -> Self {
        let (movers, joints) = (rig.skeleton.movers(), follower.joints());
        let size = rig.shapes.len() + 6 * joints.len() + 6;
        let tile = |samples: &[Sample]| {
            let (mut unknowns, mut moving) = (Vec::new(), Vec::new());
            for (index, shape) in rig.shapes.iter().enumerate() {
                let offset = |s: &Sample| s.terms().map(|(v, share)| shape.offset(v) * share).sum();
                let offsets: Vec<Vec3> = samples.iter().map(offset).collect();
                if offsets.iter().any(|offset| offset.length() > NEGLIGIBLE * face.ball.mm()) {
                    unknowns.push(index);
                    moving.push(offsets);
                }
            }
            let offsets = (0..3 * samples.len())
                .flat_map(|at| moving.iter().map(move |offsets| offsets[at / 3][at % 3]));
            let weight = |sample: &Sample, joint: usize| {
                let skins = sample.terms().flat_map(|(vertex, share)| {
                    let skin = rig.skeleton.skin.of(vertex).iter();
                    skin.filter(|skin| movers[skin.0 as usize] == Some(joint))
                        .map(move |s| s.1 * share)
                });
                skins.sum::<f32>()
            };
            let weights = joints.iter().map(|&j| samples.iter().map(|s| weight(s, j)).collect());
            let mut joints: Vec<(usize, Vec<f32>)> = weights.enumerate().collect();
            joints.retain(|joint| joint.1.iter().any(|&weight| weight != 0.0));
            let firsts =
                joints.iter().map(|joint| rig.shapes.len() + 6 * joint.0).chain([size - 6]);
            unknowns.extend(firsts.flat_map(|first| first..first + 6));
            Tile { unknowns, shape_count: moving.len(), offsets: offsets.collect(), joints }
        };
        let tiles = face.samples.par_chunks(TILE).map(tile).collect();
        Self { tiles, size, center: follower.center().as_vec3(), unit: follower.unit() }
    }

    /// The mean square of the pulls of `matches`, in a pose whose joints have these `rotations`.
    pub fn model(&self, matches: &[Match], rotations: &[DMat3]) -> Model {
        let back: Vec<_> = rotations.iter().map(|turn| turn.as_mat3().transpose()).collect();
        let tiles = self.tiles.par_iter().zip(matches.par_chunks(TILE));
        let squares: Vec<_> = tiles
            .map(|(tile, matches)| {
                Arch::new().dispatch(Square { tile, matches, back: &back, center: self.center })
            })
            .collect();
        let size = self.size;
        let mut model =
            Model { energy: 0.0, gradient: vec![0.0; size], hessian: vec![0.0; size * size] };
        let total: f64 = matches.iter().map(|found| f64::from(found.surface.weight)).sum();
        let scale = (total.max(1.0) * self.unit * self.unit).recip();
        for (tile, square) in self.tiles.iter().zip(&squares).filter(|pair| !pair.1.is_empty()) {
            let (last, width) = (tile.unknowns.len(), tile.width());
            for (at, &row) in tile.unknowns.iter().enumerate() {
                let (from, to) = (&square[at * width..], &mut model.hessian[row * size..]);
                for (&column, &value) in tile.unknowns[at..].iter().zip(&from[at..]) {
                    to[column] += scale * f64::from(value);
                }
                model.gradient[row] += scale * f64::from(from[last]);
            }
            model.energy += scale * f64::from(square[last * width + last]);
        }
        for (row, column) in (0..size).flat_map(|row| (0..row).map(move |column| (row, column))) {
            model.hessian[row * size + column] = model.hessian[column * size + row];
        }
        model
    }
}

impl Tile {
    /// Room for its unknowns and then the miss.
    fn width(&self) -> usize {
        (self.unknowns.len() + 1).next_multiple_of(LANES)
    }

    /// Fills `row` for a pull on its sample `at`, which lies at `arm` from the head's centre.
    #[inline(always)]
    fn fill(&self, row: &mut [f32], (at, arm): (usize, Vec3), pull: Pull, back: &[Mat3]) {
        let (scale, count) = (pull.weight.sqrt(), self.shape_count);
        let outer = pull.direction * scale;
        // The direction as the shapes see it, before skinning turns them.
        let mut inner = outer;
        let (shapes, rest) = row.split_at_mut(count);
        let (sixes, miss) = rest.split_at_mut(6 * self.joints.len() + 6);
        let weights = self.joints.iter().map(|(joint, weights)| {
            inner += (back[*joint] * outer - outer) * weights[at];
            weights[at]
        });
        for (six, weight) in sixes.chunks_exact_mut(6).zip(weights.chain([1.0])) {
            (arm.cross(outer) * weight).write_to_slice(six);
            (outer * weight).write_to_slice(&mut six[3..]);
        }
        miss[0] = pull.miss * scale;
        let [x, y, z] = [0, 1, 2].map(|axis| &self.offsets[(3 * at + axis) * count..][..count]);
        for (((to, x), y), z) in shapes.iter_mut().zip(x).zip(y).zip(z) {
            *to = inner.x * x + inner.y * y + inner.z * z;
        }
    }
}

/// Gives the upper triangle of a tile's rows times themselves, or nothing if it has no rows.
struct Square<'a> {
    tile: &'a Tile,
    matches: &'a [Match],
    back: &'a [Mat3],
    center: Vec3,
}

impl WithSimd for Square<'_> {
    type Output = Vec<f32>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<f32> {
        let width = self.tile.width();
        let mut rows = Vec::with_capacity(2 * TILE * width);
        for (at, found) in self.matches.iter().enumerate() {
            for pull in [found.surface, found.slide] {
                if pull.weight > 0.0 {
                    let first = rows.len();
                    rows.resize(first + width, 0.0);
                    self.tile.fill(
                        &mut rows[first..],
                        (at, found.position - self.center),
                        pull,
                        self.back,
                    );
                }
            }
        }
        if rows.is_empty() {
            return rows;
        }
        let mut square = vec![0.0; width * width];
        for top in (0..=self.tile.unknowns.len()).step_by(BLOCK) {
            for part in top / S::F32_LANES..width / S::F32_LANES {
                let mut sums = [simd.splat_f32s(0.0); BLOCK];
                for row in rows.chunks_exact(width) {
                    let values = S::as_simd_f32s(row).0[part];
                    for (sum, &factor) in sums.iter_mut().zip(&row[top..top + BLOCK]) {
                        *sum = simd.mul_add_e_f32s(simd.splat_f32s(factor), values, *sum);
                    }
                }
                for (row, sum) in square.chunks_exact_mut(width).skip(top).zip(sums) {
                    S::as_mut_simd_f32s(row).0[part] = sum;
                }
            }
        }
        square
    }
}

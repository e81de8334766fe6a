//! The walls round the known poses.
//!
//! Poses are one-sided: lips part, and never pass through each other. So their hull has faces that
//! lie close to their mean, where a bell curve would go on. Each wall is such a face, found by
//! gradient descent from a random direction on the softened distance to the furthest pose.

use mimique_sparse::Dense;
use rand::RngExt;
use rand_pcg::Pcg64;

/// How many axes of the code the walls see, and how many directions are tried.
const SEEN: usize = 28;
const TRIES: usize = 64;
const STEPS: usize = 120;
/// A wall stands this many deviations beyond the furthest pose. Further out than that, it is idle.
const MARGIN: f64 = 0.35;
const FURTHEST: f64 = 2.2;
/// Two walls whose cosine is above this would push twice.
const ALIKE: f64 = 0.45;
/// A barred pose is let through to this share of itself.
const BARRED: f64 = 0.25;

/// Where `normal · (code, jaw)` is above `bound`, the excess times `push` is taken from the code.
pub struct Wall {
    pub normal: Vec<f64>,
    pub bound: f64,
    pub push: Vec<f64>,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn normalize(direction: &mut [f64]) {
    let length = dot(direction, direction).sqrt().max(1e-12);
    direction.iter_mut().for_each(|part| *part /= length);
}

/// The slope, by each row of `directions`, of the log-sum-exp of how far `poses` lie along it.
fn slopes(poses: &Dense, directions: &Dense, sharpness: f64) -> Dense {
    let mut shares = directions.times_transposed(poses);
    for row in 0..shares.rows() {
        let row = shares.row_mut(row);
        let furthest = row.iter().copied().fold(f64::MIN, f64::max);
        row.iter_mut()
            .for_each(|along| *along = (sharpness * (*along - furthest)).max(-40.0).exp());
        let total: f64 = row.iter().sum();
        row.iter_mut().for_each(|share| *share /= total);
    }
    shares.times(poses)
}

/// Walls round poses with these `codes` and `motions` of the jaw. They push only the code.
pub fn round(codes: &Dense, motions: &Dense, random: &mut Pcg64) -> Vec<Wall> {
    let (count, depth, seen) = (codes.rows(), codes.columns(), SEEN.min(codes.columns()));
    let value = |i: usize, j: usize| if j < seen { codes[(i, j)] } else { motions[(i, j - seen)] };
    let (poses, even) = (Dense::from_fn(count, seen + motions.columns(), value), vec![1.0; count]);
    let (centered, mean) = poses.centered(&even);
    let spread = centered.moments(&even);
    let (variances, axes) = spread.eigen();
    let kept =
        variances.iter().filter(|&&variance| variance > 1e-7 * variances[0].max(1e-9)).count();
    let whitening =
        Dense::from_fn(kept, poses.columns(), |i, j| axes[(i, j)] / variances[i].sqrt());
    let white = centered.times_transposed(&whitening);

    let mut directions = Dense::from_fn(TRIES, kept, |_, _| random.random_range(-1.0..1.0));
    for step in 0..=STEPS {
        (0..TRIES).for_each(|row| normalize(directions.row_mut(row)));
        let sharpness = 1.0 + 7.0 * (step as f64 / STEPS as f64).powi(2);
        let (slopes, rate) = (
            slopes(&white, &directions, sharpness),
            if step < STEPS { 0.15 / sharpness } else { 0.0 },
        );
        for row in 0..TRIES {
            let along = dot(directions.row(row), slopes.row(row));
            let pairs = directions.row_mut(row).iter_mut().zip(slopes.row(row));
            pairs.for_each(|(part, slope)| *part -= rate * (slope - along * *part));
        }
    }
    let normals = directions.times(&whitening);
    let distance = |row: usize| {
        let neutral = -dot(normals.row(row), &mean);
        white.apply(directions.row(row)).into_iter().fold(neutral, f64::max) + MARGIN
    };
    let mut order: Vec<_> = (0..TRIES).map(|row| (distance(row), row)).collect();
    order.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut walls, mut chosen) = (Vec::new(), Vec::<usize>::new());
    for (distance, row) in order.into_iter().filter(|pair| pair.0 < FURTHEST) {
        let normal = normals.row(row);
        let mut push: Vec<_> =
            (0..seen).map(|axis| dot(&spread.row(axis)[..seen], normal)).collect();
        let grip = dot(&push, normal);
        if grip > 0.3
            && chosen.iter().all(|&other| dot(directions.row(other), directions.row(row)) < ALIKE)
        {
            push.iter_mut().for_each(|part| *part /= grip);
            push.resize(depth, 0.0);
            let whole = [&normal[..seen], &vec![0.0; depth - seen], &normal[seen..]].concat();
            walls.push(Wall { normal: whole, bound: distance + dot(normal, &mean), push });
            chosen.push(row);
        }
    }
    walls
}

/// The wall that keeps out `barred`, unless that hardly moves this half of the face.
pub fn before(barred: &[f64], variances: &[f64]) -> Option<Wall> {
    let sharpened = barred.iter().zip(variances).map(|(code, variance)| code / (variance + 0.01));
    let mut normal: Vec<_> = sharpened.collect();
    let length = dot(&normal, barred);
    normal.iter_mut().for_each(|part| *part /= length);
    let is_here = dot(barred, barred) > 0.15 * variances.iter().sum::<f64>();
    is_here.then(|| Wall { normal, bound: BARRED, push: barred.into() })
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn the_slopes_match_finite_differences() {
        let mut random = Pcg64::seed_from_u64(1);
        let mut noise = |rows| Dense::from_fn(rows, 5, |_, _| random.random_range(-1.0..1.0));
        let (poses, directions) = (noise(40), noise(1));
        let found = slopes(&poses, &directions, 3.0);
        for axis in 0..5 {
            let [ahead, behind] = [1e-6, -1e-6].map(|step| {
                let mut moved = directions.row(0).to_vec();
                moved[axis] += step;
                poses.apply(&moved).iter().map(|along| (3.0 * along).exp()).sum::<f64>().ln() / 3.0
            });
            assert!(((ahead - behind) / 2e-6 - found[(0, axis)]).abs() < 1e-7);
        }
    }

    #[test]
    fn walls_find_the_sides_that_poses_never_cross() {
        let mut random = Pcg64::seed_from_u64(2);
        let codes = Dense::from_fn(600, 4, |_, _| random.random::<f64>().powi(4));
        let walls = round(&codes, &Dense::zeros(600, 0), &mut random);
        let beyond = |code: &[f64]| walls.iter().any(|wall| dot(&wall.normal, code) > wall.bound);
        assert!(!(0..600).any(|pose| beyond(codes.row(pose))));
        for axis in 0..4 {
            let mut code = [0.2; 4];
            code[axis] = -0.3;
            assert!(beyond(&code), "nothing stops axis {axis}");
        }
    }
}

//! The least change to a few controls that brings the lips' measures within their bands.
//!
//! It is a small bounded least-squares problem, solved by projected Newton steps. There are
//! fewer measures out of their bands than controls, so each step is solved for the measures.

use super::gauge::{ROWS, Reading};

/// The cost of a measure that is 1 mm outside its band, beside that of [`Lever::ease`].
///
/// With much more, weak controls swing widely to mend what nobody could see.
const STIFFNESS: f32 = 2.0;

/// A control that may change.
pub struct Lever {
    pub control: usize,
    /// What one unit of it adds to each measure.
    pub effect: Reading,
    /// A change costs its square over this.
    pub ease: f32,
    pub low: f32,
    pub high: f32,
    pub change: f32,
}

/// Where each measure should lie.
pub struct Bands {
    pub low: Reading,
    pub high: Reading,
    /// How much it matters that each is too low, and too high.
    pub weights: [Reading; 2],
}

impl Bands {
    fn stiffness(&self, row: usize, shortfall: &Reading) -> f32 {
        STIFFNESS * self.weights[usize::from(shortfall[row] < 0.0)][row]
    }

    /// How far each measure has to move.
    pub fn shortfall(&self, reading: &Reading) -> Reading {
        std::array::from_fn(|row| {
            reading[row].max(self.low[row]).min(self.high[row]) - reading[row]
        })
    }
}

pub fn add(reading: &mut Reading, effect: &Reading, factor: f32) {
    reading.iter_mut().zip(effect).for_each(|(sum, effect)| *sum += factor * effect);
}

fn dot(a: &Reading, b: &Reading) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Improves the `levers`' changes, given the `reading` with those changes made.
pub fn solve(levers: &mut [Lever], bands: &Bands, mut reading: Reading) {
    let forces = |short: &Reading| std::array::from_fn(|r| bands.stiffness(r, short) * short[r]);
    let mut steps = vec![0.0; levers.len()];
    let mut best = f32::INFINITY;
    for _ in 0..12 {
        let short = bands.shortfall(&reading);
        let force = forces(&short);
        let spent = |lever: &Lever, change: f32| change * change / lever.ease;
        let cost = dot(&force, &short) + levers.iter().map(|l| spent(l, l.change)).sum::<f32>();
        if cost > 0.995 * best {
            return;
        }
        best = cost;

        let (mut rows, mut count) = ([0; ROWS], 0);
        for row in (0..ROWS).filter(|&row| short[row] != 0.0) {
            (rows[count], count) = (row, count + 1);
        }
        let rows = &rows[..count];
        let (mut matrix, mut wanted) = ([[0.0; ROWS]; ROWS], short);
        for (lever, is_free) in levers.iter().zip(&mut steps) {
            let pull = dot(&lever.effect, &force) - lever.change / lever.ease;
            let has_room =
                if pull > 0.0 { lever.change < lever.high } else { lever.change > lever.low };
            *is_free = f32::from(u8::from(has_room));
            if has_room {
                add(&mut wanted, &lever.effect, lever.change);
                for &row in rows {
                    add(&mut matrix[row], &lever.effect, lever.ease * lever.effect[row]);
                }
            }
        }
        rows.iter().for_each(|&row| matrix[row][row] += 1.0 / bands.stiffness(row, &short));
        let pulls = eliminate(matrix, wanted, rows);
        for (lever, step) in levers.iter().zip(&mut steps) {
            *step *= lever.ease * dot(&lever.effect, &pulls) - lever.change;
        }

        let moved = |lever: &Lever, step: f32| (lever.change + step).clamp(lever.low, lever.high);
        let attempt = |share: f32| {
            let (mut reading, mut cost) = (reading, 0.0);
            for (lever, step) in levers.iter().zip(&steps) {
                let change = moved(lever, share * step);
                add(&mut reading, &lever.effect, change - lever.change);
                cost += spent(lever, change);
            }
            let short = bands.shortfall(&reading);
            (cost + dot(&forces(&short), &short) < best).then_some((share, reading))
        };
        let Some((share, next)) = [1.0, 0.5, 0.2, 0.05].into_iter().find_map(attempt) else {
            return;
        };
        reading = next;
        levers.iter_mut().zip(&steps).for_each(|(l, step)| l.change = moved(l, share * step));
    }
}

/// Solves the positive definite system that `rows` pick out. Other unknowns are zero.
fn eliminate(mut matrix: [Reading; ROWS], mut right: Reading, rows: &[usize]) -> Reading {
    for (index, &pivot) in rows.iter().enumerate() {
        let source = matrix[pivot];
        for &row in &rows[index + 1..] {
            let factor = -matrix[row][pivot] / source[pivot];
            add(&mut matrix[row], &source, factor);
            right[row] += factor * right[pivot];
        }
    }
    let mut unknowns = [0.0; ROWS];
    for &row in rows.iter().rev() {
        unknowns[row] = (right[row] - dot(&matrix[row], &unknowns)) / matrix[row][row];
    }
    unknowns
}

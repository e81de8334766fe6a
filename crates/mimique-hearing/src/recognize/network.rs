//! Any phone after any other, with the chance of each in every frame.
//!
//! A phone's first state depends on the phone before it, and its last on the phone after. Senones
//! of one phone share their Gaussians, so averaging their weights over the far neighbour gives such
//! a state exactly. The states then form dense tables, and need no search.

use std::collections::{BTreeMap, HashMap};

use mimique_speech::Phone;

use crate::Model;
use crate::features::Feature;
use crate::model::{Mixture, NOISE_COST, PHONES, Position, Senone, plain};
use crate::simd::{max, widely};

/// Neighbouring frames overlap and share their slopes, so each is worth less than it claims.
const WORTH: f32 = 0.22;

/// A value for each phone.
pub type Row = [f32; PHONES];

/// A value for each state. The tables are by earlier phone and then by later phone.
#[derive(Clone, Copy)]
struct States<T> {
    /// The last state of the earlier phone.
    last: [[T; PHONES]; PHONES],
    /// The first state of the later phone.
    first: [[T; PHONES]; PHONES],
    middle: [T; PHONES],
}

impl<T: Copy> States<T> {
    fn filled(value: T) -> Self {
        let middle = [value; PHONES];
        Self { last: [middle; PHONES], first: [middle; PHONES], middle }
    }

    #[inline(always)]
    fn parts(&self) -> [&[T]; 3] {
        [self.last.as_flattened(), self.first.as_flattened(), &self.middle]
    }

    #[inline(always)]
    fn parts_mut(&mut self) -> [&mut [T]; 3] {
        [self.last.as_flattened_mut(), self.first.as_flattened_mut(), &mut self.middle]
    }
}

pub struct Network {
    /// Each with its codebook.
    mixtures: Vec<(usize, Box<Mixture>)>,
    /// Indices into `mixtures`.
    columns: States<u16>,
    /// The chance of each phone after each.
    follows: [Row; PHONES],
    /// By state and phone.
    stays: [Row; 3],
}

impl Network {
    pub fn new(model: &Model) -> Self {
        // Other languages have other pairs, so every pair gets a share.
        let even = 0.1 / (PHONES * PHONES) as f32;
        let pairs = model.pairs.map(|row| row.map(|share| share + even));
        let follows = pairs.map(|row| row.map(|share| share / row.iter().sum::<f32>()));
        let (mut mixtures, mut known) = (Vec::new(), HashMap::new());
        let mut column =
            |phone: Phone, state: usize, contexts: &mut dyn Iterator<Item = [Phone; 2]>| {
                let blend = blend(model, &pairs, phone, state, contexts);
                *known.entry(blend).or_insert_with_key(|blend| {
                    mixtures.push((model.triphones.bases[phone as usize], mix(model, blend)));
                    mixtures.len() as u16 - 1
                })
            };
        let mut columns = States::filled(0);
        let all = || Phone::ALL.into_iter();
        for a in all() {
            let mut contexts = all().flat_map(|left| all().map(move |right| [left, right]));
            columns.middle[a as usize] = column(a, 1, &mut contexts);
            for b in all() {
                columns.last[a as usize][b as usize] =
                    column(a, 2, &mut all().map(|left| [left, b]));
                columns.first[a as usize][b as usize] =
                    column(b, 0, &mut all().map(|right| [a, right]));
            }
        }
        let stays = [0, 1, 2].map(|state| model.stays.map(|stays| stays[state]));
        Self { mixtures, columns, follows, stays }
    }

    /// The chance of each phone in each frame, given all the frames.
    pub fn chances(&self, model: &Model, features: &[Feature]) -> Vec<Row> {
        let senones =
            self.mixtures.iter().map(|(codebook, mixture)| Senone { codebook: *codebook, mixture });
        let senones: Vec<_> = senones.chain(model.plain_senones(model.triphones.noise)).collect();
        let mut scores = model.score(features, &senones);
        let silence = usize::from(self.columns.middle[Phone::SIL as usize]);
        for row in scores.rows_mut() {
            let noise = row[self.mixtures.len()..].iter().copied().fold(f32::MIN, max);
            row[silence] = max(row[silence], noise - NOISE_COST);
            let best = row.iter().copied().fold(f32::MIN, max);
            row.iter_mut().for_each(|score| *score = max(WORTH * (*score - best), -12.0).exp());
        }
        widely(
            #[inline(always)]
            || {
                let mut forward = Vec::with_capacity(features.len());
                let mut states = States::filled(1e-3);
                states.middle.fill(1.0);
                for row in scores.rows() {
                    self.advance(&mut states);
                    self.observe(&mut states, row);
                    forward.push(states);
                }
                let mut chances = vec![[0.0; PHONES]; features.len()];
                let mut rest = States::filled(1.0);
                for ((row, so_far), chances) in scores.rows().zip(&forward).zip(&mut chances).rev()
                {
                    *chances = by_phone(so_far, &rest);
                    self.observe(&mut rest, row);
                    self.retreat(&mut rest);
                }
                chances
            },
        )
    }

    /// Multiplies by a frame's likelihoods and rescales. The floor keeps numbers from being denormal.
    #[inline(always)]
    fn observe(&self, states: &mut States<f32>, row: &[f32]) {
        let mut sums = [0.0; 8];
        for (values, columns) in states.parts_mut().into_iter().zip(self.columns.parts()) {
            values.iter_mut().zip(columns).for_each(|(value, &at)| *value *= row[usize::from(at)]);
            for values in values.as_chunks::<8>().0 {
                sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
            }
        }
        let scale = sums.iter().sum::<f32>().recip();
        for values in states.parts_mut() {
            values.iter_mut().for_each(|value| *value = *value * scale + 1e-15);
        }
    }

    #[inline(always)]
    fn advance(&self, States { last, first, middle }: &mut States<f32>) {
        let [in_first, in_middle, in_last] = &self.stays;
        let mut arriving = [0.0; PHONES];
        for a in 0..PHONES {
            let leaving = middle[a] * (1.0 - in_middle[a]);
            for b in 0..PHONES {
                arriving[b] += first[a][b];
                first[a][b] = first[a][b] * in_first[b] + last[a][b] * (1.0 - in_last[a]);
                last[a][b] = last[a][b] * in_last[a] + leaving * self.follows[a][b];
            }
        }
        for b in 0..PHONES {
            middle[b] = middle[b] * in_middle[b] + arriving[b] * (1.0 - in_first[b]);
        }
    }

    /// The transpose of [`Self::advance`].
    #[inline(always)]
    fn retreat(&self, States { last, first, middle }: &mut States<f32>) {
        let [in_first, in_middle, in_last] = &self.stays;
        let later = *middle;
        for a in 0..PHONES {
            let onward = dot(&self.follows[a], &last[a]);
            middle[a] = later[a] * in_middle[a] + onward * (1.0 - in_middle[a]);
            for b in 0..PHONES {
                last[a][b] = last[a][b] * in_last[a] + first[a][b] * (1.0 - in_last[a]);
                first[a][b] = first[a][b] * in_first[b] + later[b] * (1.0 - in_first[b]);
            }
        }
    }
}

#[inline(always)]
fn dot(a: &Row, b: &Row) -> f32 {
    let mut sums = [0.0; 8];
    for (a, b) in a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0) {
        sums.iter_mut().zip(a).zip(b).for_each(|((sum, a), b)| *sum += a * b);
    }
    sums.iter().sum()
}

#[inline(always)]
fn by_phone(so_far: &States<f32>, rest: &States<f32>) -> Row {
    let mut chances = [0.0; PHONES];
    for a in 0..PHONES {
        chances[a] += so_far.middle[a] * rest.middle[a] + dot(&so_far.last[a], &rest.last[a]);
        let firsts = so_far.first[a].iter().zip(&rest.first[a]);
        chances.iter_mut().zip(firsts).for_each(|(chance, (a, b))| *chance += a * b);
    }
    let sum: f32 = chances.iter().sum();
    chances.map(|chance| chance / sum)
}

/// The senones of a state over these neighbours, with rounded shares so that like states merge.
fn blend(
    model: &Model,
    pairs: &[Row; PHONES],
    phone: Phone,
    state: usize,
    contexts: &mut dyn Iterator<Item = [Phone; 2]>,
) -> Vec<(u16, u8)> {
    const POSITIONS: [(Position, f32); 4] = [
        (Position::Inside, 4.0),
        (Position::First, 2.0),
        (Position::Last, 2.0),
        (Position::Alone, 0.3),
    ];
    let mut shares = BTreeMap::new();
    for [left, right] in contexts {
        let share = pairs[left as usize][phone as usize] * pairs[phone as usize][right as usize];
        for (position, weight) in POSITIONS {
            if let Some(senones) = model.triphones.exact(position, [left, phone, right]) {
                *shares.entry(senones[state]).or_insert(0.0) += share * weight;
            }
        }
    }
    let unit = shares.values().sum::<f32>() / if state == 1 { 200.0 } else { 8.0 };
    let rounded = shares.into_iter().map(|(senone, share)| (senone, (share / unit).round() as u8));
    let blend: Vec<_> = rounded.filter(|&(_, parts)| parts > 0).collect();
    if blend.is_empty() {
        vec![(plain(model.triphones.bases[phone as usize])[state], 1)]
    } else {
        blend
    }
}

fn mix(model: &Model, blend: &[(u16, u8)]) -> Box<Mixture> {
    let total: f32 = blend.iter().map(|&(_, parts)| f32::from(parts)).sum();
    let mut mixture: Box<Mixture> = Box::new([[0.0; _]; _]);
    for &(senone, parts) in blend {
        let (weights, share) = (model.mixture(senone).as_flattened(), f32::from(parts) / total);
        mixture
            .as_flattened_mut()
            .iter_mut()
            .zip(weights)
            .for_each(|(sum, weight)| *sum += share * weight);
    }
    mixture
}

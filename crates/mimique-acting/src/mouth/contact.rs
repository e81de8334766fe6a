//! Makes the lips meet where they should, and nowhere pass through each other.
//!
//! This comes last, on the sum of speech, emotion and the artist's curves. Lengths are the gauge's.

use mimique_core::{WarningKind, Warnings};
use mimique_rig::vocabulary::ARKIT;
use mimique_speech::Phone;

use super::gauge::{BITE_DEPTH, BITE_HEIGHT, Gauge, ROWS, Reading};
use super::holds::{Hold, Touch};
use super::shapes::Shapes;
use super::solve::{Bands, Lever, add, solve};
use crate::controls::Controls;
use crate::stage::Stage;

/// Lips that rest no further apart than this are shut.
const RESTING: f32 = 1.0;
/// The gap at which lips that rest further apart are shut.
const TOUCHING: f32 = 0.3;
/// How much nearer than shut the lips may ever be.
const GIVE: f32 = 0.05;
/// How much further apart they may be on a P.
const CHINK: f32 = 0.25;
/// How far keys may take the lips from a contact, on a frame and between frames.
const SLACK: [f32; 2] = [0.2, 0.5];
/// Controls that change no measure by this much are left as they are.
const WEAKEST: f32 = 0.8;
/// Lips that are this far apart by a linear estimate needn't be measured.
const CLEAR: f32 = 3.0;
/// The gap that stands for lip on teeth where there are no teeth.
const BITE_GAP: f32 = 2.5;
/// Lips that this much of a gap is left between didn't shut.
const AJAR: f32 = 1.0;

/// A rig's lips, and what moves them.
pub struct Lips {
    gauge: Gauge,
    rest: Reading,
    /// What one unit of each control adds to each measure.
    effects: Vec<Reading>,
    /// The most that one unit of each control changes a gap.
    pub sway: Vec<f32>,
    /// Whether each control belongs to the mouth, and so is the same for any seed.
    pub is_mouth: Vec<bool>,
    /// The control that opens the mouth most in speech.
    opener: Option<usize>,
    /// What shuts the lips over an open jaw, and what else can raise the lower lip.
    closers: [Vec<usize>; 2],
    /// The gap at each station when the lips are shut.
    shut: Reading,
}

impl Lips {
    pub fn new(controls: &Controls, shapes: &Shapes) -> Self {
        let (defaults, open_shape) = (controls.rig.graph.defaults(), shapes.of(Phone::AA).0);
        let mut open = defaults.clone();
        open_shape.iter().for_each(|&(control, amount)| open[control] += f64::from(amount));
        let gauge = Gauge::new(controls, &open);
        let rest = gauge.read(&defaults);
        let effect = |number: usize| {
            let (control, mut values) = (&controls.all[number], defaults.clone());
            let step = 0.55 * if control.high > 0.0 { control.high } else { control.low };
            values[number] += f64::from(step);
            let moved = gauge.read(&values);
            std::array::from_fn(
                |row| if step == 0.0 { 0.0 } else { (moved[row] - rest[row]) / step },
            )
        };
        let effects: Vec<Reading> = (0..defaults.len()).map(effect).collect();
        let sway: Vec<f32> = effects.iter().map(|effect| largest(&effect[gauge.gaps()])).collect();

        let mut is_mouth: Vec<bool> = sway.iter().map(|&sway| sway > 0.1).collect();
        let starts = ["jaw", "mouth", "tongue", "nose", "cheekPuff"];
        let by_name = ARKIT.into_iter().filter(|name| starts.iter().any(|s| name.starts_with(s)));
        by_name.for_each(|name| controls.named(name).iter().for_each(|d| is_mouth[d.0] = true));
        shapes.used.iter().for_each(|&control| is_mouth[control] = true);

        let middle = gauge.gaps().len() / 2;
        let opens = |part: &&(usize, f32)| effects[part.0][middle] * part.1;
        let opener = open_shape.iter().max_by(|a, b| opens(a).total_cmp(&opens(b)));
        let is_ajar = gauge.gaps().any(|row| rest[row] > RESTING);
        Self {
            shut: if is_ajar { rest.map(|gap| gap.min(TOUCHING)) } else { rest },
            opener: opener.map(|part| part.0),
            closers: ["mouthClose", "mouthShrugLower"]
                .map(|name| controls.named(name).iter().map(|drive| drive.0).collect()),
            gauge,
            rest,
            effects,
            sway,
            is_mouth,
        }
    }

    pub fn is_measured(&self) -> bool {
        self.gauge.is_measured
    }

    /// How far one unit of `control` parts the middle of the lips.
    pub fn parting(&self, control: usize) -> f32 {
        self.effects[control][self.gauge.gaps().len() / 2]
    }

    /// The control that best stands in for a jaw: it parts the middle of the lips furthest.
    pub fn widest_opener(&self) -> Option<(usize, f32)> {
        let gaps = (0..self.effects.len()).map(|control| self.parting(control));
        gaps.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).filter(|best| best.1 > CLEAR)
    }

    fn bands(&self, touch: Option<Touch>) -> Bands {
        let mut bands =
            Bands { low: [f32::MIN; ROWS], high: [f32::MAX; ROWS], weights: [[1.0; ROWS]; 2] };
        for row in self.gauge.gaps() {
            // Where both can't be had, a chink is better than a crossing.
            (bands.low[row], bands.weights[0][row]) = (self.shut[row] - GIVE, 5.0);
            match touch {
                Some(Touch::Lips) => bands.high[row] = self.shut[row] + CHINK,
                Some(_) if self.gauge.teeth.is_none() => {
                    bands.high[row] = self.shut[row] + BITE_GAP
                }
                _ => {}
            }
        }
        if touch == Some(Touch::LipOnTeeth) && self.gauge.teeth.is_some() {
            // The teeth meet the inside of the lip, a little below its top.
            (bands.low[BITE_HEIGHT], bands.high[BITE_HEIGHT]) = (0.0, 1.6);
            // Not every rig can draw its lip back, so this is only a wish.
            (bands.low[BITE_DEPTH], bands.high[BITE_DEPTH]) = (-2.0, 2.0);
            bands.weights.iter_mut().for_each(|weights| weights[BITE_DEPTH] = 0.02);
        }
        bands
    }

    /// Corrects the `stage`, but for its `fixed` controls.
    ///
    /// It returns how far keys may let the lips stray at each sample.
    pub fn enforce(
        &self,
        (controls, shapes): (&Controls, &Shapes),
        holds: &[Hold],
        fixed: &[bool],
        stage: &mut Stage,
        warnings: &mut Warnings,
    ) -> Vec<f32> {
        let grid = stage.grid;
        let mouth = (0..fixed.len()).filter(|&control| self.is_mouth[control]).collect();
        let values = controls.rig.graph.defaults();
        let mut pass = Pass { lips: self, controls, fixed, mouth, values, levers: Vec::new() };
        let mut room = vec![f32::NAN; grid.count];
        let mut is_ajar = false;
        for hold in holds.iter().filter(|hold| hold.touch != Touch::TongueOnTeeth) {
            let (bands, shape) = (self.bands(Some(hold.touch)), shapes.of(hold.phone).0);
            let reach = hold.reach(grid);
            room[hold.first..=hold.last].fill(0.0);
            for sample in hold.first..=hold.last {
                let reading = pass.correct(stage, sample, &bands, Some(shape));
                is_ajar |= hold.touch == Touch::Lips && largest(&bands.shortfall(&reading)) > AJAR;

                // The changes at each end of the hold fade out beyond it.
                let from = if sample == hold.first { reach.start } else { sample };
                let to = if sample == hold.last { reach.end } else { sample + 1 };
                (from..to).for_each(|near| pass.apply(stage, near, hold.pull(near)));
            }
        }
        if is_ajar && self.gauge.is_measured {
            let message = "the lips don't quite shut on some P, B or M; give the rig a shape that \
                           shuts them, or disown the curves that hold them open";
            warnings.push(WarningKind::Missing, message);
        }

        let bands = self.bands(None);
        let clearance = |reading: &Reading| {
            self.gauge.gaps().map(|row| reading[row] - bands.low[row]).fold(f32::MAX, f32::min)
        };
        for (sample, room) in room.iter_mut().enumerate() {
            if room.is_nan() {
                let (mut estimate, mut is_still) = (self.rest, true);
                for &control in &pass.mouth {
                    let value = stage.value(control, sample);
                    if value != 0.0 {
                        is_still = false;
                        add(&mut estimate, &self.effects[control], value);
                    }
                }
                *room = clearance(&estimate);
                if *room > CLEAR {
                    *room -= CLEAR / 2.0;
                } else if !is_still {
                    *room = clearance(&pass.correct(stage, sample, &bands, None)).max(0.0);
                    pass.apply(stage, sample, 1.0);
                }
            }
            *room += SLACK[usize::from(sample % grid.stride != 0)];
        }
        room
    }
}

fn largest(lengths: &[f32]) -> f32 {
    lengths.iter().fold(0.0, |most, length| length.abs().max(most))
}

/// What correcting one line's samples needs.
struct Pass<'a> {
    lips: &'a Lips,
    controls: &'a Controls,
    fixed: &'a [bool],
    mouth: Vec<usize>,
    values: Vec<f64>,
    levers: Vec<Lever>,
}

impl Pass<'_> {
    /// Finds the changes that bring one sample within `bands`, and measures the result.
    ///
    /// Any control may go back towards its rest. Only those of a held `shape` and the closers
    /// may go further, or without a shape, only the opener.
    fn correct(
        &mut self,
        stage: &Stage,
        sample: usize,
        bands: &Bands,
        shape: Option<&[(usize, f32)]>,
    ) -> Reading {
        let (lips, all) = (self.lips, &self.controls.all);
        let value_of = |control: usize| stage.value(control, sample);
        self.mouth.iter().for_each(|&c| self.values[c] = all[c].default + f64::from(value_of(c)));
        let mut reading = lips.gauge.read(&self.values);
        self.levers.clear();
        if largest(&bands.shortfall(&reading)) == 0.0 {
            return reading;
        }
        let can_close = lips.closers[0].iter().any(|&control| !self.fixed[control]);
        for &control in self.mouth.iter().filter(|&&control| !self.fixed[control]) {
            let (value, sway) = (value_of(control), lips.sway[control]);
            let (mut low, mut high) = (value.min(0.0), value.max(0.0));
            let is_opener = lips.opener == Some(control);
            match shape {
                // mouthClose undoes jawOpen, and looks broken beyond it.
                Some(_) if lips.closers[0].contains(&control) => {
                    high = high.max(lips.opener.map_or(0.0, value_of));
                }
                Some(_) if is_opener => {
                    (low, high) = (if can_close { value } else { low }, all[control].high);
                }
                Some(_) if lips.closers[1].contains(&control) => high = high.max(0.4),
                Some(shape) if shape.iter().any(|part| part.0 == control && part.1 > 0.0) => {
                    high = all[control].high;
                }
                None if is_opener => high = all[control].high,
                _ => {}
            }
            if sway > WEAKEST && low < high {
                // Strong controls take most of the work, so that the expression survives.
                let (effect, ease) = (lips.effects[control], 1.0 / sway.sqrt());
                let (low, high) = (low - value, (high.min(all[control].high) - value).max(0.0));
                self.levers.push(Lever { control, effect, ease, low, high, change: 0.0 });
            }
        }
        // The effects were measured at rest, so each round corrects for what has changed since.
        for _ in 0..4 {
            let mut expected = reading;
            self.levers.iter().for_each(|lever| add(&mut expected, &lever.effect, -lever.change));
            solve(&mut self.levers, bands, reading);
            for &Lever { control, change, ref effect, .. } in &self.levers {
                add(&mut expected, effect, change);
                self.values[control] = all[control].default + f64::from(value_of(control) + change);
            }
            reading = lips.gauge.read(&self.values);
            let (mut surprise, short) = (bands.shortfall(&expected), bands.shortfall(&reading));
            add(&mut surprise, &short, -1.0);
            if largest(&surprise) < 0.03 {
                break;
            }
        }
        reading
    }

    /// Makes a `share` of the last changes at `sample`.
    fn apply(&self, stage: &mut Stage, sample: usize, share: f32) {
        for lever in self.levers.iter().filter(|lever| lever.change != 0.0) {
            let (value, limits) = (&mut stage.track(lever.control)[sample], &self.controls.all);
            let limits = &limits[lever.control];
            *value = (*value + share * lever.change).clamp(limits.low, limits.high);
        }
    }
}

//! Co-articulation: each part of the mouth is a weighted mean of the sounds near it in time.
//!
//! The weights are the dominance of *Modeling Coarticulation in Synthetic Visual Speech* (Cohen
//! and Massaro, 1993). Jaw and lips have efforts of their own, as in *JALI* (Edwards et al., 2016).

use mimique_speech::Phone::{self, *};

use super::holds::{Hold, Touch};
use super::shapes::{Part, Shapes};
use crate::Options;
use crate::delivery::{Delivery, Sound};
use crate::stage::{Grid, Stage, blur, ease};

/// Controls blend in groups: one for each [`Part`], or this one if each is a whole mouth.
const WHOLE: usize = 4;
/// For each group, the seconds over which a sound is felt before and after it.
const REACH: [[f64; 2]; 5] = [[0.12, 0.11], [0.2, 0.15], [0.07, 0.07], [0.11, 0.1], [0.11, 0.1]];
/// For each group, the seconds over which its mass blurs its motion.
const INERTIA: [f64; 5] = [0.02, 0.024, 0.01, 0.016, 0.016];

/// The shortest pause in which the mouth comes wholly to rest.
const PAUSE: f64 = 0.5;

/// How firmly `phone` claims the jaw, the corners, the tongue, the lips and a whole mouth.
fn dominance(phone: Phone) -> [f32; 5] {
    match phone {
        P | B | M => [2.2, 0.25, 0.5, 2.5, 2.0],
        F | V => [2.0, 0.7, 0.5, 2.5, 2.0],
        S | Z => [3.0, 0.4, 1.0, 1.0, 1.5],
        SH | ZH | CH | JH => [3.0, 2.0, 1.0, 2.5, 2.2],
        TH | DH => [1.2, 0.3, 2.0, 1.0, 1.5],
        T | D | N => [0.9, 0.1, 2.0, 0.3, 0.6],
        L => [0.5, 0.1, 2.0, 0.3, 0.5],
        K | G | NG => [0.35, 0.1, 1.0, 0.2, 0.3],
        HH => [0.03; 5],
        R | ER => [0.9, 1.3, 1.0, 1.2, 1.1],
        W => [1.8, 4.0, 0.7, 2.5, 2.5],
        UW | OW | OY | AO | UH => [1.0, 2.2, 0.7, 1.4, 1.4],
        _ => [1.0, 1.0, 0.7, 1.0, 1.0],
    }
}

/// How round the lips are at the start and the end of `phone`.
fn rounding(phone: Phone) -> [f32; 2] {
    match phone {
        W | UW => [1.0; 2],
        OW => [0.7, 1.0],
        AO | UH => [0.6; 2],
        R | ER | SH | ZH | CH | JH => [0.4; 2],
        AW => [0.0, 0.7],
        OY => [0.7, 0.0],
        _ => [0.0; 2],
    }
}

/// The factor on a control of `part` for `sound`.
fn effort(sound: &Sound, part: Part, whole: bool, options: &Options) -> f32 {
    let part = match sound.phone {
        _ if !whole || part == Part::Tongue => part,
        T | D | N | L | K | G | NG | TH | DH => Part::Tongue,
        phone if phone.is_vowel() && phone != UW => Part::Jaw,
        _ => Part::Lips,
    };
    match part {
        Part::Jaw => (options.strength * options.jaw) as f32 * sound.jaw,
        Part::Tongue => (options.strength * options.tongue) as f32,
        Part::Lips | Part::Corners => (options.strength * options.lips) as f32 * sound.lips,
    }
}

/// The seconds that the mouth takes to come to rest in a pause, and to leave it.
fn leisure(sound: &Sound, grid: Grid) -> [f64; 2] {
    let share = if sound.phone == SIL { ((sound.end - sound.start) / PAUSE).min(1.0) } else { 0.0 };
    let [closing, opening] = [0.64, 0.36].map(|part| part * share * PAUSE);
    [closing.min((grid.end() - sound.start).max(0.0)), opening.min(sound.end.max(0.0))]
}

/// The seconds during which `sound` has its full say, and how much that is.
fn core(sound: &Sound, grid: Grid) -> (f64, f64, f32) {
    let (start, end) = (sound.start, sound.end);
    let length = end - start;
    if sound.phone == SIL {
        // The mouth lingers after a word and sets itself before the next, so it ignores a short gap.
        let ([closing, opening], share) = (leisure(sound, grid), (length / PAUSE).min(1.0));
        return (start + closing, end - opening, share.powf(1.5) as f32);
    }
    let say = if sound.stressed == Some(false) { 0.75 } else { 1.0 };
    // The mouth has left for the next sound while this one is still heard.
    (start + (0.1 * length).min(0.015), end - (0.4 * length).min(0.05), say)
}

/// The mouth's tracks, and how round the lips are at each sample.
pub fn articulate(
    shapes: &Shapes,
    delivery: &Delivery,
    holds: &[Hold],
    (grid, options): (Grid, &Options),
) -> (Stage, Vec<f32>) {
    let group = |control: usize| if shapes.whole { WHOLE } else { shapes.parts[control] as usize };
    let corners = Part::Corners as usize;
    let groups: &[usize] = if shapes.whole { &[corners, WHOLE] } else { &[0, 1, 2, 3] };
    let mut stage = Stage::new(grid, shapes.parts.len());
    // The sums of the weights have a stage of their own, whose last track is the rounding.
    let (mut sums, round) = (Stage::new(grid, 1), WHOLE + 1);
    let mut weights = Vec::new();
    for (index, sound) in delivery.sounds.iter().enumerate() {
        let near =
            |index: usize| delivery.sounds.get(index).map_or([0.0; 2], |near| leisure(near, grid));
        let slow = match sound.phone {
            SIL => leisure(sound, grid),
            _ => [near(index.wrapping_sub(1))[1], near(index + 1)[0]],
        };
        let (start, end, say) = core(sound, grid);
        let (shape, glide) = shapes.of(sound.phone);
        let moving = (0.5 * (end - start)).min(0.07);
        let targets = match glide {
            None => [Some((shape, start, end)), None],
            Some(glide) => {
                [Some((shape, start, end - moving)), Some((&glide[..], end + 0.01, end + 0.02))]
            }
        };
        for ((shape, start, end), rounding) in
            targets.into_iter().flatten().zip(rounding(sound.phone))
        {
            for &each in groups {
                let slow = if each == Part::Tongue as usize && sound.phone != SIL {
                    [0.0; 2]
                } else {
                    slow
                };
                let [before, after] = [0, 1].map(|side| REACH[each][side].max(slow[side]));
                let peak = say * dominance(sound.phone)[each];
                let samples = grid.between(start - before, end + after);
                let weight = |sample: usize| {
                    let time = grid.time(sample);
                    let away = ((start - time) / before).max((time - end) / after).max(0.0);
                    peak * ((1.0 - away).max(0.0) as f32).powi(3)
                };
                weights.clear();
                weights.extend(samples.clone().map(weight));
                sums.add(each, samples.start, &weights, 1.0);
                if each == corners {
                    sums.add(round, samples.start, &weights, rounding);
                }
                for &(control, amount) in shape.iter().filter(|part| group(part.0) == each) {
                    let effort = effort(sound, shapes.parts[control], shapes.whole, options);
                    stage.add(control, samples.start, &weights, amount * effort);
                }
            }
        }
    }

    // A clip begins and ends at rest, however closely its sound was trimmed.
    let opening = |sample| ease(grid.time(sample) / 0.04);
    let closing = |sample| ease((grid.end() - grid.time(sample)) / 0.07);
    let window: Vec<f32> =
        (0..grid.count).map(|sample| opening(sample) * closing(sample)).collect();
    let mut round = std::mem::take(&mut sums.tracks[round]);
    let tracks = stage.tracks.iter_mut().take(shapes.parts.len()).enumerate();
    let tracks = tracks.map(|(control, track)| (group(control), track));
    for (each, track) in tracks.chain([(corners, &mut round)]) {
        track.iter_mut().zip(&sums.tracks[each]).for_each(|(value, sum)| *value /= sum.max(1e-4));
        blur(track, INERTIA[each] * grid.rate);
        track.iter_mut().zip(&window).for_each(|(value, window)| *value *= window);
    }
    holds.iter().for_each(|hold| show(hold, shapes, options, &mut stage));
    (stage, round)
}

/// Draws the parts that make `hold`'s sound into its exact shape.
fn show(hold: &Hold, shapes: &Shapes, options: &Options, stage: &mut Stage) {
    let sound = Sound::plain(hold.phone, 0.0, 0.0);
    let (shape, reach) = (shapes.of(hold.phone).0, hold.reach(stage.grid));
    for &control in &shapes.used {
        let part = shapes.parts[control];
        let amount = shape.iter().find(|each| each.0 == control).map_or(0.0, |each| each.1);
        let makes_it = shapes.whole
            || part == Part::Tongue
            || part == Part::Lips && hold.touch != Touch::TongueOnTeeth;
        if makes_it && (amount != 0.0 || !stage.tracks[control].is_empty()) {
            // Trying harder can't take a lip further than what it meets.
            let target = amount * effort(&sound, part, shapes.whole, options).min(1.2);
            let track = stage.track(control);
            reach.clone().for_each(|at| track[at] += (target - track[at]) * hold.pull(at));
        }
    }
}

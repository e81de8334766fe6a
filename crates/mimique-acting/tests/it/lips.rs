//! The lips on the ICT rig, measured at its own landmarks.

use mimique_acting::Line;
use mimique_core::Warnings;
use mimique_rig::{Curve, Owner};
use mimique_speech::{Phone, TimedPhone, Timing};
use proptest::prelude::*;

use crate::support::*;

/// The landmarks rest this many millimetres apart.
const RESTING_GAP: f32 = 0.76;
/// The edge of an upper incisor.
const INCISOR: usize = 18074;

#[test]
fn lips_shut_open_and_never_cross_under_any_emotion() {
    let Some((rig, lines)) = ict().zip(arctic()) else { return };
    let actor = actor(Some(rig));
    for emotion in EMOTIONS.names() {
        let count = if emotion.contains('.') { 6 } else { lines.len() };
        let clips =
            lines[..count].iter().map(|each| perform(&actor, &line(each, &emotion), &at(30)));
        Score::of(rig, &LIPS, clips).check(&emotion, 0.5, 0.0);
    }
}

#[test]
fn closures_hold_at_any_rate_tolerance_and_size_of_head() {
    let Some((rig, lines)) = ict().zip(arctic()) else { return };
    let mut giant = rig.clone();
    let offsets = giant.shapes.iter_mut().flat_map(|shape| &mut shape.offsets);
    giant.mesh.points.iter_mut().chain(offsets).for_each(|point| *point *= 30.0);
    let actor = actor(Some(&giant));
    for (fps, tolerance) in [(15, 0.01), (24, 0.2), (60, 0.05), (144, 0.01)] {
        let mut options = at(fps);
        options.tolerance = tolerance;
        let clips = lines[..8].iter().map(|each| perform(&actor, &line(each, "afraid"), &options));
        Score::of(rig, &LIPS, clips).check(&format!("{fps} fps"), 0.5, 0.0);
    }
}

#[test]
fn closures_are_measured_on_a_rig_whose_shapes_have_other_sizes() {
    let Some((rig, lines)) = ict().zip(arctic()) else { return };
    let mut other = rig.clone();
    for shape in &mut other.shapes {
        let factor = match &*shape.name {
            "mouthClose" => 0.45,
            "jawOpen" | "noseSneer_L" => 1.3,
            "mouthPress_L" | "mouthPress_R" => 3.0,
            _ => 1.0,
        };
        shape.offsets.iter_mut().for_each(|offset| *offset *= factor);
    }
    let clips = |rig| {
        let actor = actor(Some(rig));
        lines[..10].iter().map(move |each| perform(&actor, &line(each, "surprised"), &at(30)))
    };
    Score::of(&other, &LIPS, clips(&other)).check("other sizes", 0.5, 0.0);
    let unmeasured = Score::of(&other, &LIPS, clips(rig)).closures;
    let missed = unmeasured.iter().filter(|&&gap| gap > 0.5).count();
    assert!(2 * missed > unmeasured.len(), "another rig's curves would have served");
}

#[test]
fn f_and_v_bring_the_lower_lip_to_the_upper_teeth() {
    let Some((rig, lines)) = ict().zip(arctic()) else { return };
    let (actor, probe) = (actor(Some(rig)), Probe::new(rig, &[LIPS[1][1], INCISOR]));
    for emotion in ["neutral", "happy", "surprised.shocked", "angry.furious"] {
        for timing in &lines[..12] {
            let frames = probe.play(&perform(&actor, &line(timing, emotion), &at(30)));
            for phone in timing.phones.iter().filter(|phone| phone.phone.is_labiodental()) {
                let [first, last] = [phone.start, phone.end].map(|t| (t * 30.0).round() as usize);
                let aways: Vec<_> = frames[first..=last].iter().map(|f| f[0] - f[1]).collect();
                // The landmark is on top of the lip, which is some millimetres thick.
                let touches =
                    aways.iter().any(|away| (-0.5..2.0).contains(&away.y) && away.z.abs() < 3.0);
                assert!(touches, "{emotion}: {aways:?}");
            }
        }
    }
}

#[test]
fn the_lips_part_between_two_quick_closures() {
    let Some(rig) = ict() else { return };
    let (actor, probe) = (actor(Some(rig)), Probe::new(rig, &LIPS[1]));
    for lead in 0..10 {
        let text =
            format!("SIL {}, AA M 0.07 AH 0.045 B 0.07 AA, SIL", 0.3 + 0.0034 * f64::from(lead));
        let frames = probe.play(&perform(&actor, &Line::new("line", &timing(&text)), &at(30)));
        let is_shut: Vec<bool> =
            frames.iter().map(|f| f[0].y - f[1].y < RESTING_GAP + 1.0).collect();
        // For the M, for the B, and at the end.
        assert_eq!(is_shut.windows(2).filter(|pair| pair == &[false, true]).count(), 3, "{text}");
    }
}

#[test]
fn the_lips_shut_over_the_artists_open_jaw_or_say_that_they_cannot() {
    let Some(rig) = ict() else { return };
    let (actor, timing) = (actor(Some(rig)), sentence());
    let mut previous = mimique_rig::Clip::default();
    for (name, shuts) in [("jawOpen", true), ("mouthClose", false)] {
        let held = if shuts { 0.3 } else { 0.0 };
        previous.curves.push(Curve::from_samples(name, [(0.0, 0.0), (0.2, held)]));
        previous.curves.iter_mut().for_each(|curve| curve.owner = Owner::Artist);
        let (mut line, mut warnings) = (Line::new("line", &timing), Warnings::new());
        line.previous = Some(&previous);
        let clip = actor.perform(&line, &EMOTIONS, &at(30), &mut warnings).unwrap();
        let closures = Score::of(rig, &LIPS, [clip]).closures;
        assert_eq!(closures.iter().all(|&gap| gap < 1.0), shuts, "{closures:?}");
        assert_eq!(warnings.is_empty(), shuts, "{warnings:?}");
    }
}

#[test]
fn any_run_of_phones_shuts_the_lips_and_never_crosses_them() {
    let Some(rig) = ict() else { return };
    let (actor, names) = (actor(Some(rig)), EMOTIONS.names());
    let phones = prop::collection::vec(
        (prop_oneof![0..40usize, Just(Phone::B as usize)], 0.03..0.15),
        1..16,
    );
    proptest!(mimique_testkit::seeded(120), |(phones in phones, emotion in 0..24usize, strength in 0.3..1.6, intensity in 0.0..1.5)| {
        let mut timing: Timing = timing("SIL 0.2");
        for (phone, length) in phones.into_iter().chain([(Phone::SIL as usize, 0.2)]) {
            let now = timing.duration();
            timing.phones.push(TimedPhone::new(Phone::ALL[phone], now, now + length));
        }
        let (mut line, mut options) = (line(&timing, &names[emotion]), at(30));
        (options.strength, line.intensity) = (strength, intensity);
        let score = Score::of(rig, &LIPS, [perform(&actor, &line, &options)]);
        prop_assert!(score.least >= 0.0 && score.closures.iter().all(|&gap| gap < 0.7), "{score:?}");
    });
}

//! Edits of a finished performance's phones.

use mimique_acting::{Actor, Options};
use mimique_rig::{Clip, Curve, Interval, Owner};

use crate::support::*;

fn retime(actor: &Actor, clip: &mut Clip, before: &[Interval], options: &Options) {
    let curves: Vec<_> = clip.curves.iter().collect();
    for new in actor.retime(&curves, [before, &clip.phones], options).unwrap() {
        let index = clip.curves.iter().position(|curve| curve.name == new.name).unwrap();
        clip.curves[index] = new;
    }
}

#[test]
fn a_retimed_line_shuts_its_lips_anew_and_is_as_it_was_elsewhere() {
    let Some((rig, lines)) = ict().zip(arctic()) else { return };
    let (actor, options) = (actor(Some(rig)), at(30));
    for emotion in ["neutral", "happy", "afraid"] {
        let edited = |timing| {
            let before = perform(&actor, &line(timing, emotion), &options);
            let mut clip = before.clone();
            // A vowel becomes an M, which takes a little of the next phone too.
            let vowels = timing.phones.iter().enumerate().filter(|p| p.1.phone.is_vowel());
            let index = vowels.map(|vowel| vowel.0).nth(2).unwrap();
            let (start, end) = (clip.phones[index].span.start, clip.phones[index].span.end + 0.02);
            clip.phones[index].label = "M".into();
            (clip.phones[index].span.end, clip.phones[index + 1].span.start) = (end, end);
            retime(&actor, &mut clip, &before.phones, &options);
            clip.validate().unwrap();

            let far = start - 0.61..before.phones[index + 1].span.end + 0.61;
            for time in frames(&before).filter(|time| !far.contains(time)) {
                for Curve { name, .. } in &before.curves {
                    let change = value(&clip, name, time) - value(&before, name, time);
                    assert!(change.abs() < 1e-4, "{name} moved by {change} at {time} s");
                }
            }
            assert_eq!(clip.curve("eyeBlink_L").unwrap(), before.curve("eyeBlink_L").unwrap());
            clip
        };
        Score::of(rig, &LIPS, lines[..12].iter().map(edited)).check(emotion, 0.5, 0.0);
    }
}

#[test]
fn retiming_comes_near_a_new_performance_and_leaves_the_artists_curves() {
    let (before, options) = (sentence(), at(60));
    let mut after = before.clone();
    (after.phones[1].end, after.phones[2].start) = (0.56, 0.56);
    let [old, new] = [&before, &after].map(|it| perform(&ARKIT, &line(it, "sad"), &options));
    let apart = |clip: &Clip| {
        let error = |time| (value(clip, "jawOpen", time) - value(&new, "jawOpen", time)).abs();
        frames(&new).map(error).fold(0.0, f64::max)
    };
    let mut clip = old.clone();
    clip.phones.clone_from(&new.phones);
    let mut owned = clip.clone();
    retime(&ARKIT, &mut clip, &old.phones, &options);
    assert!(apart(&clip) < 0.3 * apart(&old), "{} of {}", apart(&clip), apart(&old));

    owned.curves.iter_mut().for_each(|curve| curve.owner = Owner::Artist);
    let curves = owned.curves.clone();
    retime(&ARKIT, &mut owned, &old.phones, &options);
    assert_eq!(owned.curves, curves);
}

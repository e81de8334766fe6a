//! An artist's edits of a clip's phones. Each makes the phones that it touches the artist's.
//!
//! They leave the curves alone: [`Rehearsal::perform`](super::Rehearsal::perform) or
//! [`Speaker::retime`](super::Speaker::retime) then moves the lips.

use mimique_rig::{Clip, Interval, Owner};
use mimique_speech::Phone;

pub use crate::speak::edits::owns_phones as are_edited;

/// The seconds of the shortest phone that an edit leaves.
pub const SHORTEST: f64 = 0.01;
/// Boundaries this many seconds apart are one.
const TOGETHER: f64 = 1e-4;

fn to_milliseconds(time: f64) -> f64 {
    (time * 1e3).round() / 1e3
}

/// Moves the edges of words that lie at `from`.
fn move_words(words: &mut [Interval], from: f64, to: f64) {
    for span in words.iter_mut().map(|word| &mut word.span) {
        if (span.start - from).abs() < TOGETHER {
            (span.start, span.end) = (to, span.end.max(to));
        } else if (span.end - from).abs() < TOGETHER {
            (span.start, span.end) = (span.start.min(to), to);
        }
    }
}

/// Moves the start of the phone `index` towards `time`, as far as it and the phone before allow.
pub fn move_boundary(clip: &mut Clip, index: usize, time: f64) {
    let Some([before, after]) = clip.phones.get_mut(index.saturating_sub(1)..=index) else {
        return;
    };
    let from = after.span.start;
    let earliest = (before.span.start + SHORTEST).min(from);
    let to = to_milliseconds(time).clamp(earliest, (after.span.end - SHORTEST).max(from));
    if (to - from).abs() >= TOGETHER {
        (before.span.end, after.span.start) = (to, to);
        (before.owner, after.owner) = (Owner::Artist, Owner::Artist);
        move_words(&mut clip.words, from, to);
    }
}

/// Makes the phone `index` another.
pub fn change(clip: &mut Clip, index: usize, phone: Phone) {
    if let Some(old) = clip.phones.get_mut(index).filter(|old| old.label != phone.name()) {
        (old.label, old.owner) = (phone.name().into(), Owner::Artist);
    }
}

/// Cuts the phone `index` in two near `time`, if it is long enough.
pub fn split(clip: &mut Clip, index: usize, time: f64) {
    let Some(first) = clip.phones.get_mut(index) else { return };
    let (earliest, latest) = (first.span.start + SHORTEST, first.span.end - SHORTEST);
    if earliest <= latest {
        first.owner = Owner::Artist;
        let (mut second, cut) = (first.clone(), to_milliseconds(time).clamp(earliest, latest));
        (first.span.end, second.span.start) = (cut, cut);
        clip.phones.insert(index + 1, second);
    }
}

/// Removes the phone `index`, and gives its time to a neighbour, in its own word if it can.
pub fn remove(clip: &mut Clip, index: usize) {
    if index >= clip.phones.len() || clip.phones.len() == 1 {
        return;
    }
    let span = clip.phones.remove(index).span;
    let starts_word = clip.words.iter().any(|word| {
        (word.span.start - span.start).abs() < TOGETHER && word.span.end > span.end + TOGETHER
    });
    let is_next = index == 0 || starts_word && index < clip.phones.len();
    let heir = &mut clip.phones[index - usize::from(!is_next)];
    (heir.span.start, heir.span.end) =
        (heir.span.start.min(span.start), heir.span.end.max(span.end));
    heir.owner = Owner::Artist;
}

/// Leaves the phones to the analysis again, which replaces them when the line is next performed.
pub fn give_back(clip: &mut Clip) {
    clip.phones.iter_mut().for_each(|phone| phone.owner = Owner::Analysis);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn clip() -> Clip {
        let mut clip = Clip::default();
        let ends = [0.0, 0.2, 0.3, 0.5, 0.505, 0.7, 1.0];
        let labels = ["SIL", "M", "AA", "P", "AH", "SIL"].into_iter().zip(ends.windows(2));
        clip.phones = labels.map(|(label, ends)| Interval::new(ends[0], ends[1], label)).collect();
        clip.words = vec![Interval::new(0.2, 0.5, "ma"), Interval::new(0.5, 0.7, "pa")];
        clip
    }

    #[test]
    fn words_follow_a_boundary_which_stops_short_of_the_next() {
        let mut clip = clip();
        move_boundary(&mut clip, 3, 0.5);
        assert!(!are_edited(&clip));
        move_boundary(&mut clip, 3, -4.0);
        let edges = [&clip.phones[2], &clip.words[0]].map(|interval| interval.span.end);
        assert_eq!((edges, clip.words[1].span.start), ([0.31; 2], 0.31));
        assert!(are_edited(&clip));
    }

    proptest! {
        #![proptest_config(mimique_testkit::seeded(300))]
        #[test]
        fn any_edits_leave_the_phones_end_to_end(
            edits in prop::collection::vec((0..4, 0..9usize, -0.5..1.5), 0..20),
        ) {
            let mut clip = clip();
            for (kind, index, time) in edits {
                match kind {
                    0 => move_boundary(&mut clip, index, time),
                    1 => change(&mut clip, index, Phone::B),
                    2 => split(&mut clip, index, time),
                    _ => remove(&mut clip, index),
                }
            }
            prop_assert!(clip.validate().is_ok());
            prop_assert!(clip.phones.windows(2).all(|pair| pair[0].span.end == pair[1].span.start));
            prop_assert!(clip.words.is_sorted_by_key(|word| word.span.start));
            let ends = (clip.phones[0].span.start, clip.phones[clip.phones.len() - 1].span.end);
            prop_assert_eq!(ends, (0.0, 1.0));
        }
    }
}

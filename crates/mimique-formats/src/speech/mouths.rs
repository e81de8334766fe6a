//! Chooses a drawn mouth for every hundredth of a second.
//!
//! Each phone asks for a mouth, some more firmly than others. Dynamic programming finds the run
//! of mouths that disappoints them least while holding each one long enough to be seen.

use mimique_speech::{Phone, TimedPhone, Timing};

/// The letters, in the order of the tables here.
const LETTERS: [u8; 9] = *b"ABCDEFGHX";
/// The shortest hold, in hundredths of a second. It outlasts a frame at 15 fps.
const HOLD: usize = 7;
/// A shorter pause inside speech, in seconds, doesn't bring the mouth to rest.
const REST_AFTER: f64 = 0.15;
/// What a change of mouth costs, so that it must be worth making.
const CHANGE: u64 = 8;

/// A mouth, shown from `start` until `end` in hundredths of a second.
pub(super) struct Mouth {
    pub letter: char,
    pub start: usize,
    pub end: usize,
}

/// The mouths of a phone's first three fifths and of the rest, and how much they matter.
fn wishes(phone: &TimedPhone, is_inside: bool) -> (u8, u8, u8) {
    use Phone::*;
    let length = phone.end - phone.start;
    match phone.phone {
        P | B | M => (b'A', b'A', 2),
        F | V => (b'G', b'G', 2),
        W => (b'F', b'F', 4),
        UW => (b'F', b'F', 3),
        OW => (b'E', b'F', 3),
        AO | ER | UH => (b'E', b'E', 2),
        OY => (b'E', b'B', 3),
        AA => (b'D', b'D', 3),
        AY if length > 0.16 => (b'D', b'B', 3),
        AY => (b'C', b'C', 3),
        AW => (b'D', b'E', 3),
        AE if length > 0.16 => (b'D', b'D', 3),
        AE | EH => (b'C', b'C', 3),
        AH => (b'C', b'C', 2),
        EY => (b'C', b'B', 2),
        IY | IH | S | Z | SH | ZH | CH | JH | TH | DH => (b'B', b'B', 2),
        L => (b'H', b'H', if length > 0.07 { 2 } else { 1 }),
        R => (b'E', b'E', 1),
        T | D | N | K | G | NG | Y => (b'B', b'B', 1),
        HH => (b'C', b'C', 1),
        SIL if is_inside && length < REST_AFTER => (b'B', b'B', 0),
        SIL => (b'X', b'X', 3),
    }
}

/// The letter itself if it is basic or among `extended`, or else the basic one most like it.
pub(super) fn available(letter: u8, extended: &str) -> u8 {
    match letter {
        _ if extended.bytes().any(|own| own.eq_ignore_ascii_case(&letter)) => letter,
        b'G' => b'B',
        b'H' => b'C',
        b'X' => b'A',
        basic => basic,
    }
}

fn unlikeness(wanted: u8, shown: u8) -> u64 {
    match &[wanted.min(shown), wanted.max(shown)] {
        _ if wanted == shown => 0,
        b"CD" | b"EF" | b"CH" | b"CE" => 2,
        b"BC" | b"DH" | b"BH" | b"BE" => 3,
        // Lips that shut on a sound that doesn't shut them are the most noticeable mistake.
        _ if matches!(shown, b'A' | b'G' | b'X') => 5,
        _ => 4,
    }
}

/// Mouths from zero to the end of `timing`. There is at least one.
pub(super) fn choose(timing: &Timing, extended: &str) -> Vec<Mouth> {
    let tick = |seconds: f64| (seconds * 100.0 + 1e-6) as usize;
    let (length, rest) = (tick(timing.duration()), available(b'X', extended));
    let mut wanted = vec![(rest, 0_u8); length];
    for (index, phone) in timing.phones.iter().enumerate() {
        let (first, second, weight) = wishes(phone, index > 0 && index + 1 < timing.phones.len());
        let (start, end) = (tick(phone.start), tick(phone.end).min(length));
        for (at, slot) in wanted.iter_mut().enumerate().take(end).skip(start) {
            let letter = if 5 * (at - start) < 3 * (end - start) { first } else { second };
            *slot = (available(letter, extended), weight);
        }
    }
    // The middle of a closure must be seen, however short it is.
    for phone in timing.phones.iter().filter(|p| p.phone.is_bilabial() || p.phone.is_labiodental())
    {
        if let Some(middle) = wanted.get_mut(tick((phone.start + phone.end) / 2.0)) {
            let weight = if phone.phone.is_bilabial() { 255 } else { 60 };
            *middle = (available(wishes(phone, true).0, extended), weight);
        }
    }
    let letters: Vec<u8> = LETTERS.into_iter().filter(|&l| available(l, extended) == l).collect();
    let mouths = cheapest(&wanted, &letters);
    if mouths.is_empty() { vec![Mouth { letter: rest.into(), start: 0, end: 0 }] } else { mouths }
}

fn cheapest(wanted: &[(u8, u8)], letters: &[u8]) -> Vec<Mouth> {
    let hold = HOLD.min(wanted.len());
    let cost = |at: usize, shown| u64::from(wanted[at].1) * unlikeness(wanted[at].0, shown);
    // For each end: the least cost of any run of mouths, and its last mouth's letter and start.
    let mut best = vec![(u64::MAX / 2, 0, 0); wanted.len() + 1];
    best[0].0 = 0;
    let mut showing = vec![(u64::MAX / 2, 0); letters.len()];
    for end in hold.max(1)..=wanted.len() {
        for (&letter, (total, start)) in letters.iter().zip(&mut showing) {
            let held: u64 = (end - hold..end).map(|at| cost(at, letter)).sum();
            let fresh = best[end - hold].0 + CHANGE + held;
            *total += cost(end - 1, letter);
            if fresh < *total {
                (*total, *start) = (fresh, end - hold);
            }
            best[end] = best[end].min((*total, letter, *start));
        }
    }
    let (mut mouths, mut end) = (Vec::new(), wanted.len());
    while end > 0 {
        let (_, letter, start) = best[end];
        mouths.push(Mouth { letter: letter.into(), start, end });
        end = start;
    }
    mouths.reverse();
    mouths
}

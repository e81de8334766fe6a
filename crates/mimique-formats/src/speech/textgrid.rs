//! Praat's TextGrids, as timed words and phones.

use std::fmt::Write;
use std::path::Path;

use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_speech::{Notation, Phone, Sound, TimedPhone, TimedWord, Timing};

use super::praat::{self, Interval, Tier};
use crate::{output, text};

/// Whether a file that starts with these bytes is a TextGrid, in text or binary form.
pub fn is_textgrid(start: &[u8]) -> bool {
    let text = text::decode(&start[..start.len().min(256)]);
    (text.contains("ooTextFile") || text.starts_with("ooBinaryFile")) && text.contains("TextGrid")
}

/// Reads the long or short text form, with phones in ARPAbet, TIMIT's labels, the IPA or SAMPA.
///
/// Gaps and empty intervals are pauses.
pub fn read(path: &Path, warnings: &mut Warnings) -> Result<Timing> {
    let mut own = Warnings::new();
    let timing = parse(&text::read_text(path)?, &mut own).map_err(|error| error.in_file(path))?;
    warnings.absorb(own, Some(path));
    Ok(timing)
}

fn parse(text: &str, warnings: &mut Warnings) -> Result<Timing> {
    let (end, tiers) = praat::parse(text)?;
    let is_phones = |name: &str| {
        let names = ["phon", "phons", "phone", "phones", "phoneme", "phonemes", "phonetic", "phn"];
        names.contains(&name) || matches!(name, "mau" | "segment" | "segments")
    };
    let is_words = |name: &str| matches!(name, "word" | "words" | "wrd" | "ort");
    let named = |wanted: &dyn Fn(&str) -> bool| -> Vec<&Tier> {
        // Aligners put the speaker first, as in `Ann - phones`. WebMAUS has `ORT-MAU` and `MAU`.
        let fits = |tier: &&Tier| {
            let name = tier.name.to_lowercase().replace("-mau", "");
            name.split(|c: char| !c.is_alphabetic()).any(wanted)
        };
        tiers.iter().filter(fits).collect()
    };
    let (mut phone_tiers, word_tiers) = (named(&is_phones), named(&is_words));
    if phone_tiers.is_empty() && word_tiers.is_empty() && tiers.len() == 1 {
        phone_tiers.push(&tiers[0]);
    }
    let Some(tier) = phone_tiers.first() else {
        let names: Vec<_> = tiers.iter().map(|tier| &tier.name).collect();
        let problem = format!("none of the interval tiers {names:?} is named for phones");
        return Err(Error::input(problem, "name the tier that holds the phones \"phones\""));
    };
    if let Some(other) = phone_tiers.get(1) {
        let (used, other) = (&tier.name, &other.name);
        let message = format!("read the tier {used:?} and not {other:?}; keep one speaker a file");
        warnings.push(WarningKind::Dropped, message);
    }
    let spoken = word_tiers.iter().take(1).flat_map(|tier| &tier.intervals);
    let words: Vec<_> = spoken
        .filter(|word| !is_pause(&word.text) && word.end > 0.0)
        .map(|word| TimedWord {
            text: word.text.clone(),
            start: word.start.max(0.0),
            end: word.end,
        })
        .collect();
    let end = words.last().map_or(end, |word| word.end.max(end));
    Ok(Timing { phones: phones(tier, end, warnings)?, words })
}

fn is_pause(label: &str) -> bool {
    const PAUSES: [&str; 12] =
        ["", "sil", "sp", "pau", "epi", "h#", "#", "_", "<p:>", "<p>", "<sil>", "<eps>"];
    PAUSES.iter().any(|pause| pause.eq_ignore_ascii_case(label))
}

/// The sounds of each interval, in the alphabet that explains the most labels.
fn sounds(tier: &Tier, warnings: &mut Warnings) -> Result<Vec<Vec<Sound>>> {
    let read = |notation: Notation, Interval { text, .. }: &Interval| match text.as_str() {
        pause if is_pause(pause) => Some(vec![Phone::SIL.into()]),
        // An aligner's label for a word that it couldn't pronounce.
        "spn" | "SPN" | "<unk>" => None,
        label => notation.sounds(label).ok().filter(|sounds| !sounds.is_empty()),
    };
    let labels = || tier.intervals.iter();
    let notation = [Notation::Arpabet, Notation::Ipa, Notation::Sampa]
        .into_iter()
        .min_by_key(|&notation| labels().filter(|label| read(notation, label).is_none()).count())
        .unwrap_or(Notation::Arpabet);
    let all: Vec<_> = labels().map(|label| read(notation, label)).collect();
    let unknown: Vec<_> = labels().zip(&all).filter(|pair| pair.1.is_none()).collect();
    let spoken = labels().filter(|label| !is_pause(&label.text)).count();
    let is_long = |sounds: &&Vec<Sound>| sounds.len() > 3;
    if 2 * (unknown.len() + all.iter().flatten().filter(is_long).count()) > spoken {
        let problem = format!("most labels of the tier {:?} are not phones", tier.name);
        return Err(Error::input(problem, "give one phone an interval, in ARPAbet or the IPA"));
    }
    if let Some((Interval { text, line, .. }, _)) = unknown.first() {
        let message = format!(
            "labels that are not phones were read as AH: {}, the first {text:?} on line {line}",
            unknown.len()
        );
        warnings.push(WarningKind::Guessed, message);
    }
    Ok(all.into_iter().map(|sounds| sounds.unwrap_or_else(|| vec![Phone::AH.into()])).collect())
}

fn phones(tier: &Tier, end: f64, warnings: &mut Warnings) -> Result<Vec<TimedPhone>> {
    let mut phones: Vec<TimedPhone> = Vec::new();
    // Runs `sound` from the last phone to `end`. TIMIT labels a stop's closure and burst apart.
    let mut extend = |sound: Sound, end: f64, after_closure: bool| {
        let Sound { phone, stressed } = sound;
        let start = phones.last().map_or(0.0, |last| last.end);
        let joins = |last: Phone| match (last, phone) {
            (Phone::SIL, Phone::SIL) => true,
            (Phone::T, Phone::CH) | (Phone::D, Phone::JH) => after_closure,
            _ => after_closure && last == phone,
        };
        match phones.last_mut() {
            _ if end <= start + if phone == Phone::SIL { 1e-6 } else { 0.0 } => {}
            Some(last) if joins(last.phone) => (last.phone, last.end) = (phone, end),
            _ => phones.push(TimedPhone { phone, stressed, start, end }),
        }
    };
    let mut after_closure = false;
    for (interval, sounds) in tier.intervals.iter().zip(sounds(tier, warnings)?) {
        extend(Phone::SIL.into(), interval.start, false);
        let share = (interval.end - interval.start) / sounds.len() as f64;
        for (later, &sound) in (0..sounds.len()).rev().zip(&sounds) {
            extend(sound, interval.end - share * later as f64, after_closure);
        }
        after_closure = interval.text.to_lowercase().ends_with("cl");
    }
    extend(Phone::SIL.into(), end, false);
    Ok(phones)
}

/// Writes the long text form in UTF-8, with the tiers `words` and `phones`.
///
/// Phones are ARPAbet without stress digits. Pauses are `SIL` among the phones, and empty among
/// the words. Times are rounded to microseconds.
pub fn write(path: &Path, timing: &Timing) -> Result<()> {
    let round = |seconds: f64| (seconds * 1e6).round() / 1e6;
    // Praat refuses a grid of no length.
    let end = round(timing.duration()).max(1e-3);
    let mut text = format!(
        "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n\n\
         xmin = 0\nxmax = {end}\ntiers? <exists>\nsize = 2\nitem []:\n"
    );
    let words = timing.words.iter().map(|word| (word.start, word.end, word.text.as_str()));
    let phones = timing.phones.iter().map(|phone| (phone.start, phone.end, phone.phone.name()));
    let tiers: [(&str, &str, Vec<_>); 2] =
        [("words", "", words.collect()), ("phones", "SIL", phones.collect())];
    for (number, (name, pause, labels)) in (1..).zip(tiers) {
        let (mut intervals, mut now) = (Vec::new(), 0.0);
        let with_gaps = labels.iter().flat_map(|&(from, to, label)| [(from, pause), (to, label)]);
        for (until, label) in with_gaps.chain([(end, pause)]) {
            let until = round(until).min(end);
            if until > now {
                intervals.push((std::mem::replace(&mut now, until), until, label));
            }
        }
        let _ = write!(
            text,
            "    item [{number}]:\n        class = \"IntervalTier\"\n        name = \"{name}\"\n        \
             xmin = 0\n        xmax = {end}\n        intervals: size = {}\n",
            intervals.len()
        );
        for (number, (start, end, label)) in (1..).zip(intervals) {
            let _ = write!(
                text,
                "        intervals [{number}]:\n            xmin = {start}\n            \
                 xmax = {end}\n            text = \"{}\"\n",
                label.replace('"', "\"\"")
            );
        }
    }
    output::write_file(path, |file| file.put(text))
}

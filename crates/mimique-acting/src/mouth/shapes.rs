//! The phoneme maps, resolved to the controls of one rig.

use std::collections::BTreeMap;

use mimique_core::{Error, Result, WarningKind, Warnings, suggest};
use mimique_rig::vocabulary::{is_known, wildcard_match};
use mimique_speech::Phone;

use super::gauge::JAW_GAP;
use crate::controls::Controls;
use crate::map::{PhonemeMap, Set};
use crate::reading::Weights;

/// A phone that no map states takes the shape of the first in its row that one does, or
/// else some of an open vowel's.
const ALIKE: [&str; 12] = [
    "P B M",
    "F V",
    "W UW UH OW AO",
    "OW AO OY UH UW",
    "IY Y IH EY EH AE",
    "EH EY AE IH AH AA",
    "AA AH AE AY AW AO EH",
    "ER R UH UW",
    "SH CH ZH JH S Z",
    "S Z T D",
    "T D N L TH DH S IH",
    "K G NG HH T IH",
];

/// A part of the mouth that moves at its own pace.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Jaw,
    /// What rounds or spreads the lips.
    Corners,
    Tongue,
    /// What parts or shuts the lips.
    Lips,
}

/// Control numbers, each with a weight.
pub type Shape = Vec<(usize, f32)>;

/// The shape of each phone on one rig.
pub struct Shapes {
    /// By the phone's number: none, one, or the two ends of a glide.
    phones: Vec<Vec<Shape>>,
    /// The part of each control.
    pub parts: Vec<Part>,
    /// The controls that any shape has, in order.
    pub used: Vec<usize>,
    /// Whether each control is a whole mouth.
    pub whole: bool,
}

impl Shapes {
    /// Later `maps` go on top of earlier ones.
    pub fn new(controls: &Controls, maps: &[&PhonemeMap], warnings: &mut Warnings) -> Result<Self> {
        let set = chosen_set(controls, maps)?;
        let mut stated: BTreeMap<Phone, Vec<Shape>> = BTreeMap::new();
        for (&phone, shapes) in &set.phones {
            let is_slip = |name: &&String| !is_known(name) && !controls.has(name);
            for name in shapes.iter().flatten().map(|part| &part.0).filter(is_slip) {
                let advice = controls.suggest(name);
                let message = format!("the phoneme map's \"{name}\" drives nothing; {advice}");
                warnings.push(WarningKind::Unmatched, message);
            }
            stated.insert(phone, shapes.iter().map(|shape| resolve(controls, shape)).collect());
        }
        let mut whole = set.whole.unwrap_or(set.phones.is_empty());
        for map in maps {
            whole = map.own.whole.unwrap_or(whole);
            for (&phone, shapes) in &map.own.phones {
                if let Some((name, _)) = shapes.iter().flatten().find(|p| !controls.has(&p.0)) {
                    let problem = format!("{phone} drives \"{name}\", which the rig lacks");
                    return Err(map.blame(Error::input(problem, controls.suggest(name))));
                }
                stated.insert(phone, shapes.iter().map(|shape| resolve(controls, shape)).collect());
            }
        }
        let shapes_of = |phone: Phone| {
            let rows = ALIKE.iter().map(|row| row.split(' ').filter_map(Phone::named));
            let alike = rows.filter(|row| row.clone().any(|other| other == phone)).flatten();
            [phone].into_iter().chain(alike).find_map(|p| stated.get(&p)).cloned().or_else(|| {
                let open = [Phone::AH, Phone::AA, Phone::AE].iter().find_map(|p| stated.get(p))?;
                let is_shut = phone.is_bilabial() || phone.is_labiodental() || phone == Phone::SIL;
                let share = if phone.is_vowel() { 0.6 } else { 0.25 };
                (!is_shut).then(|| vec![open[0].iter().map(|p| (p.0, p.1 * share)).collect()])
            })
        };
        let phones = Phone::ALL.map(|phone| shapes_of(phone).unwrap_or_default()).to_vec();
        let mut used: Vec<_> = phones.iter().flatten().flatten().map(|part| part.0).collect();
        used.sort_unstable();
        used.dedup();
        Ok(Self { phones, parts: parts(controls, maps), used, whole })
    }

    /// The `jaw` set of `map` on the control `opener`, which parts the lips by `gap` at 1.
    pub fn puppet(controls: &Controls, map: &PhonemeMap, opener: usize, gap: f32) -> Self {
        let scale = (JAW_GAP / gap).min(2.0);
        let shape = |weights: &Weights| weights.iter().map(|w| (opener, w.1 * scale)).collect();
        let shapes_of = |phone| map.sets["jaw"].phones.get(&phone).into_iter().flatten().map(shape);
        let phones = Phone::ALL.map(|phone| shapes_of(phone).collect()).to_vec();
        Self {
            phones,
            parts: vec![Part::Jaw; controls.all.len()],
            used: vec![opener],
            whole: false,
        }
    }

    /// The shape with which `phone` starts, and the one that it glides to, if any.
    pub fn of(&self, phone: Phone) -> (&[(usize, f32)], Option<&Shape>) {
        let shapes = &self.phones[phone as usize];
        (shapes.first().map_or(&[], |shape| shape), shapes.get(1))
    }
}

fn resolve(controls: &Controls, weights: &Weights) -> Shape {
    let mut shape = BTreeMap::new();
    for (name, weight) in weights {
        // Character Creator's direct set has no N of its own.
        let is_viseme = name.starts_with("viseme_");
        let drives = if is_viseme { controls.standing_for(name) } else { controls.named(name) };
        drives.iter().for_each(|&(control, by)| *shape.entry(control).or_default() += by * weight);
    }
    shape.into_iter().collect()
}

/// The first preferred set that the rig can use, or an empty one.
fn chosen_set(controls: &Controls, maps: &[&PhonemeMap]) -> Result<Set> {
    let (mut sets, mut order) = (BTreeMap::<&str, Set>::new(), Vec::new());
    for map in maps {
        let new: Vec<_> = map.sets.keys().filter(|name| !sets.contains_key(&***name)).collect();
        for (name, set) in &map.sets {
            let merged = sets.entry(name).or_default();
            if !set.needs.is_empty() {
                merged.needs.clone_from(&set.needs);
            }
            merged.whole = set.whole.or(merged.whole);
            merged.phones.extend(set.phones.clone());
        }
        if let Some(name) = map.prefer.iter().find(|name| !sets.contains_key(&***name)) {
            let advice = suggest(name, sets.keys().copied());
            return Err(map.blame(Error::input(format!("there is no set \"{name}\""), advice)));
        }
        let unranked = new.into_iter().filter(|name| !map.prefer.contains(name));
        order.splice(..0, unranked.chain(&map.prefer));
    }
    let usable = |set: &&Set| set.needs.iter().all(|name| controls.has(name));
    Ok(order.into_iter().map(|name| &sets[&**name]).find(usable).cloned().unwrap_or_default())
}

fn parts(controls: &Controls, maps: &[&PhonemeMap]) -> Vec<Part> {
    let mut parts = vec![Part::Lips; controls.all.len()];
    for map in maps {
        for (patterns, part) in map.parts.iter().zip([Part::Jaw, Part::Corners, Part::Tongue]) {
            for pattern in patterns {
                controls.named(pattern).iter().for_each(|drive| parts[drive.0] = part);
                for (number, control) in controls.all.iter().enumerate() {
                    if wildcard_match(&pattern.to_lowercase(), &control.name.to_lowercase()) {
                        parts[number] = part;
                    }
                }
            }
        }
    }
    parts
}

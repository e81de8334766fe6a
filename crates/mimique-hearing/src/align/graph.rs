//! The ways in which a run of words may be said, as a graph of three-state phone models.
//!
//! A junction lies before each word and after the last. From it a path may pause, pass through
//! speech that the transcript lacks, or leave words out.

use std::collections::HashMap;
use std::ops::Range;

use mimique_speech::{Phone, Sound, Word};

use crate::Model;
use crate::features::Feature;
use crate::model::{NOISE_COST, Position, Scores, Senone};
use crate::simd::max;

/// Pronunciations beyond these are ignored, since their contexts multiply.
const MOST_VARIANTS: usize = 12;
/// With the transcript's own phones, these are enough to stand for any speech.
const ANCHORS: [Phone; 12] = {
    use Phone::*;
    [AA, AE, ER, F, IH, IY, K, L, N, S, SH, T]
};

/// Two for skipping words, a pause, unwritten speech, and the junction itself.
const JUNCTION_NODES: usize = 5;
/// The columns of a pause, and the one for unwritten speech, which takes over one of noise.
const PAUSE: [u32; 3] = [0, 1, 2];
const FILLER: [u32; 3] = [3; 3];

/// Natural logarithms of the odds against each choice.
mod cost {
    /// A pronunciation other than the first.
    pub const VARIANT: f32 = 1.0;
    /// Starting a word afresh, unshaped by the last.
    pub const BREAK: f32 = 4.0;
    /// A pause where there is no punctuation. Any less, and closures become pauses.
    pub const PAUSE: f32 = 8.0;
    /// Speech that the transcript lacks, and each frame of it. Any less, and it takes the place
    /// of words in an odd voice.
    pub const UNWRITTEN: f32 = 60.0;
    pub const UNWRITTEN_FRAME: f32 = 4.5;
    /// Leaving out words, and each of their phones: for a few, and for a whole passage.
    pub const SKIPS: [(f32, f32); 2] = [(70.0, 10.0), (300.0, 0.7)];
    /// The most that one frame can count against a phone.
    pub const WORST_FRAME: f32 = 25.0;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Takes no time.
    Junction,
    Pause,
    /// Speech that the transcript lacks.
    Unwritten,
    /// The word at this index, which has no pronunciation.
    Unknown(usize),
    Phone(usize, Sound),
}

impl Kind {
    pub fn phone(self) -> Phone {
        if let Self::Phone(_, sound) = self { sound.phone } else { Phone::SIL }
    }

    pub fn word(self) -> Option<usize> {
        match self {
            Self::Unknown(word) | Self::Phone(word, _) => Some(word),
            _ => None,
        }
    }
}

pub struct Node {
    pub kind: Kind,
    /// Each state's column of scores.
    pub columns: [u32; 3],
    /// Logarithms of the chances of staying in each state, and of leaving it.
    pub stay: [f32; 3],
    pub leave: [f32; 3],
    /// Indices into the graph's arcs.
    pub arcs: Range<usize>,
}

/// A node that leads here, and the cost of the step. One that leads to a junction precedes it.
pub type Arc = (usize, f32);

pub struct Graph<'a> {
    model: &'a Model,
    pub nodes: Vec<Node>,
    pub arcs: Vec<Arc>,
    /// The first junction. The last is the last node.
    pub start: usize,
    senones: Vec<Senone<'a>>,
    /// How many of the first senones have no context.
    plain: usize,
    columns: HashMap<u16, u32>,
}

/// A node that ends a word in `phone`, shaped by the phone after it.
struct End {
    node: usize,
    phone: Phone,
    next: Phone,
}

/// A word's phones, as it is usually said.
pub fn length(word: &Word) -> usize {
    variants(word).next().map_or(4, <[_]>::len)
}

fn variants(word: &Word) -> impl Iterator<Item = &[Sound]> {
    word.pronunciations
        .iter()
        .filter(|sounds| !sounds.is_empty())
        .take(MOST_VARIANTS)
        .map(|sounds| &sounds[..])
}

/// The phones that a neighbouring word may offer at its edge, and a pause.
fn contexts(word: Option<&Word>, edge: fn(&[Sound]) -> Option<&Sound>) -> Vec<Phone> {
    let edges = word.into_iter().flat_map(variants).filter_map(edge).map(|sound| sound.phone);
    let mut phones: Vec<_> = edges.chain([Phone::SIL]).collect();
    phones.sort();
    phones.dedup();
    phones
}

impl<'a> Graph<'a> {
    pub fn new(model: &'a Model, words: &[Word], run: Range<usize>) -> Self {
        let mut graph = Self::without_words(model, &words[run.clone()]);
        let (mut ends, mut skips) = (Vec::<End>::new(), [Vec::new(), Vec::new()]);
        for index in run.start..=run.end {
            let before = (index > run.start).then(|| &words[index - 1]);
            let expected = before.is_none_or(|word| word.pause_after) || index == run.end;
            let junction = graph.junction(&ends, &skips, expected);
            if index == run.start {
                graph.start = junction;
            }
            if index < run.end {
                let phones = length(&words[index]) as f32;
                skips = [0, 1].map(|kind| {
                    let (opening, each) = cost::SKIPS[kind];
                    let skipped = graph.nodes.len() - JUNCTION_NODES + kind;
                    vec![(junction, opening + each * phones), (skipped, each * phones)]
                });
                let lefts = contexts(before, <[_]>::last);
                let rights = contexts(words[..run.end].get(index + 1), <[_]>::first);
                ends = graph.word(index, &words[index], junction, &ends, [&lefts, &rights]);
            }
        }
        graph
    }

    fn without_words(model: &'a Model, words: &[Word]) -> Self {
        let bases = &model.triphones.bases;
        let written = words.iter().flat_map(variants).flatten().map(|sound| sound.phone);
        let mut used = [false; Phone::ALL.len()];
        written.chain(ANCHORS).for_each(|phone| used[phone as usize] = phone != Phone::SIL);
        let used = bases.iter().zip(used).filter(|pair| pair.1).map(|pair| *pair.0);
        let codebooks = [bases[Phone::SIL as usize], model.triphones.noise].into_iter().chain(used);
        let senones: Vec<_> = codebooks.flat_map(|base| model.plain_senones(base)).collect();
        let (nodes, arcs, plain) = (Vec::new(), Vec::new(), senones.len());
        Self { model, nodes, arcs, start: 0, senones, plain, columns: HashMap::new() }
    }

    /// `skips` are the arcs of paths that leave out the last word, in a short run or a passage.
    fn junction(&mut self, ends: &[End], skips: &[Vec<Arc>; 2], pause_expected: bool) -> usize {
        let junction = self.nodes.len() + JUNCTION_NODES - 1;
        let [short, long] = skips.clone().map(|arcs| self.add(Kind::Junction, PAUSE, arcs));
        let cost = if pause_expected { 0.0 } else { cost::PAUSE };
        let pause = self.add(Kind::Pause, PAUSE, [(junction, cost)]);
        let unwritten = self.add(Kind::Unwritten, FILLER, [(junction, cost::UNWRITTEN)]);
        let ends = ends.iter().filter(|end| end.next == Phone::SIL).map(|end| end.node);
        self.add(
            Kind::Junction,
            PAUSE,
            ends.chain([pause, unwritten, short, long]).map(|from| (from, 0.0)),
        );
        junction
    }

    fn word(
        &mut self,
        index: usize,
        word: &Word,
        junction: usize,
        before: &[End],
        [lefts, rights]: [&[Phone]; 2],
    ) -> Vec<End> {
        let mut ends = Vec::new();
        for (rank, sounds) in variants(word).enumerate() {
            let cost = if rank == 0 { 0.0 } else { cost::VARIANT };
            let mut previous = 0..0;
            for (at, &sound) in sounds.iter().enumerate() {
                let (first, last) = (at == 0, at + 1 == sounds.len());
                let position = match (first, last) {
                    (true, true) => Position::Alone,
                    (true, false) => Position::First,
                    (false, true) => Position::Last,
                    (false, false) => Position::Inside,
                };
                let lefts = if first { lefts } else { std::slice::from_ref(&sounds[at - 1].phone) };
                let rights =
                    if last { rights } else { std::slice::from_ref(&sounds[at + 1].phone) };
                let start = self.nodes.len();
                for (&left, &right) in lefts.iter().flat_map(|a| rights.iter().map(move |b| (a, b)))
                {
                    let arcs: Vec<_> = if !first {
                        previous.clone().map(|from| (from, 0.0)).collect()
                    } else if left == Phone::SIL {
                        vec![(junction, cost + cost::BREAK)]
                    } else {
                        let fits = |end: &&End| (end.phone, end.next) == (left, sound.phone);
                        before.iter().filter(fits).map(|end| (end.node, cost)).collect()
                    };
                    let columns = self.triphone(position, [left, sound.phone, right]);
                    let node = self.add(Kind::Phone(index, sound), columns, arcs);
                    if last {
                        ends.push(End { node, phone: sound.phone, next: right });
                    }
                }
                previous = start..self.nodes.len();
            }
        }
        if ends.is_empty() {
            let node = self.add(Kind::Unknown(index), FILLER, [(junction, 0.0)]);
            ends.push(End { node, phone: Phone::SIL, next: Phone::SIL });
        }
        ends
    }

    fn triphone(&mut self, position: Position, phones: [Phone; 3]) -> [u32; 3] {
        let model = self.model;
        let codebook = model.triphones.bases[phones[1] as usize];
        model.triphones.nearest(position, phones).map(|senone| {
            *self.columns.entry(senone).or_insert_with(|| {
                self.senones.push(Senone { codebook, mixture: model.mixture(senone) });
                self.senones.len() as u32 - 1
            })
        })
    }

    fn add(&mut self, kind: Kind, columns: [u32; 3], arcs: impl IntoIterator<Item = Arc>) -> usize {
        let stays = self.model.stays[kind.phone() as usize];
        let (stay, leave) = (stays.map(f32::ln), stays.map(|stay| (1.0 - stay).ln()));
        let start = self.arcs.len();
        self.arcs.extend(arcs);
        self.nodes.push(Node { kind, columns, stay, leave, arcs: start..self.arcs.len() });
        self.nodes.len() - 1
    }

    /// Each column's log likelihood, less that of the best phone without context.
    pub fn score(&self, features: &[Feature]) -> Scores {
        let mut scores = self.model.score(features, &self.senones);
        let most = |scores: &[f32]| scores.iter().copied().fold(f32::MIN, max);
        for row in scores.rows_mut() {
            let best = most(&row[..self.plain]);
            row.iter_mut().for_each(|score| *score = max(*score - best, -cost::WORST_FRAME));
            // A pause may hold breaths and clicks.
            row[1] = max(most(&row[..3]), most(&row[3..6]) - NOISE_COST);
            row[FILLER[0] as usize] = -cost::UNWRITTEN_FRAME;
        }
        scores
    }
}

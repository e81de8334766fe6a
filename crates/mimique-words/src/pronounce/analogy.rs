//! Pronounces a new word by analogy with the dictionary's.
//!
//! For each letter, the dictionary words that share the most letters round it vote on what it
//! says. A vote counts for more where that word also agrees with the sounds chosen so far, and a
//! beam search finds the best run. Only the voters are paired with their phones, so nothing has to
//! be trained or shipped.

use std::collections::HashMap;
use std::sync::Mutex;

use mimique_speech::Sound;

use super::dictionary::{line_at, phones};
use super::pairing::Pairing;

/// The start or end of a word.
const EDGE: u8 = b'`';
/// The edge and the letters.
const SYMBOLS: usize = 27;
const BEAM: usize = 6;
/// The most words that vote on a letter.
const VOTERS: usize = 48;
/// What is left of a vote whose word reads an earlier letter otherwise, from the nearest letter on.
const CLASHES: [f32; 4] = [0.005, 0.04, 0.15, 0.3];
/// The weight of the likeliest share, which wins only where no word has these letters.
const PRIOR: f32 = 0.01;
/// A longer word is read in pieces.
const LONGEST: usize = 40;

pub(super) struct Analogy {
    /// Every plain word, with an edge between them.
    letters: Vec<u8>,
    /// Where each word's leading edge is in `letters`, and where its entry is in the file.
    words: Vec<(u32, u32)>,
    /// The places in `letters` of every run of three, grouped by run.
    places: Vec<u32>,
    /// Where each run's group starts.
    groups: Vec<u32>,
    pairing: Pairing,
    guessed: Mutex<HashMap<String, Vec<Vec<Sound>>>>,
}

/// A stretch of the new word that a dictionary word has too.
#[derive(Clone, Copy)]
struct Match {
    start: usize,
    end: usize,
    /// Where it starts in `letters`.
    place: usize,
}

/// A dictionary word's opinion of one letter.
struct Vote {
    weight: f32,
    share: u8,
    /// The shares of the letters before it, nearest first, as far as the spellings agree.
    before: Vec<u8>,
}

fn run(letters: &[u8]) -> usize {
    letters[..3].iter().fold(0, |run, &letter| run * SYMBOLS + usize::from(letter - EDGE))
}

impl Analogy {
    pub fn new(text: &[u8]) -> Self {
        let (mut letters, mut words, mut start) = (vec![EDGE], Vec::new(), 0);
        for line in text.split(|&byte| byte == b'\n') {
            let length = line.iter().take_while(|byte| byte.is_ascii_lowercase()).count();
            if line.get(length) == Some(&b' ') && (2..=LONGEST).contains(&length) {
                words.push((letters.len() as u32 - 1, start as u32));
                letters.extend_from_slice(&line[..length]);
                letters.push(EDGE);
            }
            start += line.len() + 1;
        }
        let mut groups = vec![0_u32; SYMBOLS.pow(3) + 1];
        letters.windows(3).for_each(|three| groups[run(three)] += 1);
        (1..groups.len()).for_each(|group| groups[group] += groups[group - 1]);
        let mut places = vec![0; letters.len().saturating_sub(2)];
        for (place, three) in letters.windows(3).enumerate() {
            groups[run(three)] -= 1;
            places[groups[run(three)] as usize] = place as u32;
        }
        Self { letters, words, places, groups, pairing: Pairing::new(), guessed: Mutex::default() }
    }

    /// The likeliest way to say `word`, and the next if it comes close.
    pub fn guess(&self, text: &[u8], word: &str) -> Vec<Vec<Sound>> {
        let known = || self.guessed.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        if let Some(ways) = known().get(word) {
            return ways.clone();
        }
        let mut pieces = word.as_bytes().chunks(LONGEST).map(|piece| self.ways(text, piece));
        let ways = match word.len() {
            0..=LONGEST => pieces.next().unwrap_or_default(),
            _ => vec![pieces.filter_map(|ways| ways.into_iter().next()).flatten().collect()],
        };
        known().insert(word.into(), ways.clone());
        ways
    }

    fn matches(&self, word: &[u8]) -> Vec<Match> {
        let mut matches = Vec::new();
        for start in 0..word.len() - 2 {
            let group = run(&word[start..]);
            for &place in &self.places[self.groups[group] as usize..self.groups[group + 1] as usize]
            {
                let place = place as usize;
                // One that reaches further back has been found already.
                if start == 0 || self.letters[place - 1] != word[start - 1] {
                    let pairs = word[start..].iter().zip(&self.letters[place..]);
                    let end = start + pairs.take_while(|(a, b)| a == b).count();
                    matches.push(Match { start, end, place });
                }
            }
        }
        matches
    }

    /// The votes on each letter of a word that has its edges.
    fn votes(&self, text: &[u8], word: &[u8]) -> Vec<Vec<Vote>> {
        // Each letter that agrees adds less than the one before it.
        let reach = |letters: usize| 4.0 * (1.0 - 0.75_f32.powi(letters as i32));
        let reach: Vec<f32> = (0..word.len()).map(reach).collect();
        let matches = self.matches(word);
        let mut paired = HashMap::new();
        let votes_on = |at: usize| {
            let over = matches.iter().filter(|found| (found.start..found.end).contains(&at));
            let mut ranked: Vec<_> = over
                .map(|found| {
                    let (left, right) = (at - found.start, found.end - 1 - at);
                    let score = 2.0 * (reach[left] + reach[right]) + 1.3 * reach[left.min(right)];
                    // Ties are shuffled, or all the voters would come from one end of the alphabet.
                    let lot = (found.place as u32).wrapping_mul(0x9e37_79b9);
                    ((u64::from(!score.to_bits()) << 32) | u64::from(lot), score, found)
                })
                .collect();
            if ranked.len() > VOTERS {
                ranked.select_nth_unstable_by_key(VOTERS, |entry| entry.0);
                ranked.truncate(VOTERS);
            }
            ranked.sort_unstable_by_key(|entry| entry.0);
            let vote = |(_, score, found): (u64, f32, &Match)| {
                let place = found.place + at - found.start;
                let index = self.words.partition_point(|word| (word.0 as usize) < place) - 1;
                let shares =
                    paired.entry(index).or_insert_with(|| self.pair(text, index)).as_ref()?;
                let own = place - self.words[index].0 as usize - 1;
                let before = shares[..own].iter().rev().take((at - found.start).min(CLASHES.len()));
                Some(Vote {
                    weight: score.exp(),
                    share: shares[own],
                    before: before.copied().collect(),
                })
            };
            ranked.into_iter().filter_map(vote).collect()
        };
        (1..word.len() - 1).map(votes_on).collect()
    }

    fn pair(&self, text: &[u8], word: usize) -> Option<Vec<u8>> {
        let line = line_at(text, self.words[word].1 as usize);
        self.pairing.pair(line.split(|&byte| byte == b' ').next()?, &phones(line)?)
    }

    fn ways(&self, text: &[u8], word: &[u8]) -> Vec<Vec<Sound>> {
        let votes = self.votes(text, &[&[EDGE], word, &[EDGE]].concat());
        let mut beam = vec![(1.0_f64, Vec::<u8>::new())];
        for (&letter, votes) in word.iter().zip(&votes) {
            let mut next = Vec::new();
            let all: f32 = votes.iter().map(|vote| vote.weight).sum::<f32>() + PRIOR;
            for (chance, chosen) in &beam {
                let mut tally = vec![0.0; self.pairing.shares(letter).len()];
                tally[0] = PRIOR;
                for vote in votes {
                    let pairs = vote.before.iter().zip(chosen.iter().rev()).zip(CLASHES);
                    let against = pairs.filter(|((theirs, ours), _)| theirs != ours);
                    tally[usize::from(vote.share)] +=
                        vote.weight * against.map(|pair| pair.1).product::<f32>();
                }
                // A run that most voters clash with loses by it, though not in full.
                let total = (tally.iter().sum::<f32>() * all).sqrt();
                for (share, &count) in (0..).zip(&tally).filter(|pair| *pair.1 > 0.0) {
                    next.push((chance * f64::from(count / total), [chosen, &[share][..]].concat()));
                }
            }
            next.sort_by(|a, b| b.0.total_cmp(&a.0));
            next.truncate(BEAM);
            beam = next;
        }
        let mut ways: Vec<Vec<Sound>> = Vec::new();
        for (_, chosen) in beam.iter().filter(|way| way.0 * 8.0 >= beam[0].0) {
            let shares =
                word.iter().zip(chosen).map(|(&l, &n)| self.pairing.shares(l)[usize::from(n)]);
            let mut sounds: Vec<Sound> = shares.flatten().flatten().map(Sound::from).collect();
            sounds.dedup();
            if ways.len() < 2 && !sounds.is_empty() && !ways.contains(&sounds) {
                ways.push(sounds);
            }
        }
        ways
    }
}

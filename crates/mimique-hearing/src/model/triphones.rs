//! `mdef`: which tied states, or senones, make each phone between each pair of neighbours.

use std::path::Path;

use mimique_core::Result;
use mimique_speech::Phone;

use super::files::Reader;
use super::{CODEBOOKS, PHONES};

/// Where a phone stands in its word, numbered as in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    Inside,
    First,
    Last,
    Alone,
}

const UNSEEN: u16 = u16::MAX;

#[derive(Debug)]
pub struct Triphones {
    /// The model's number for each phone, which is also that of its codebook.
    pub bases: [usize; PHONES],
    /// The same for noise.
    pub noise: usize,
    pub senone_count: usize,
    /// Indices into `sequences`, by position, phone, left and right neighbour.
    table: Vec<u16>,
    sequences: Vec<[u16; 3]>,
}

impl Triphones {
    pub fn read(folder: &Path) -> Result<Self> {
        let mut file = Reader::open(folder, "mdef")?;
        file.expect(&[u32::from_le_bytes(*b"BMDF") as usize, 1])?;
        let description = file.number()?;
        file.take(description)?;
        file.expect(&[CODEBOOKS])?;
        let count = file.number()?;
        file.expect(&[3, 3 * CODEBOOKS])?;
        let senone_count = file.number()?;
        file.expect(&[CODEBOOKS])?;
        let sequence_count = file.number()?;
        file.expect(&[3])?;
        let (tree, _silence) = (file.number()?, file.number()?);
        let names = (0..CODEBOOKS).map(|_| file.name()).collect::<Result<Vec<_>>>()?;
        let base = |name| names.iter().position(|known| known == name).ok_or_else(|| file.error());
        let (mut bases, noise) = ([0; PHONES], base("+NSN+")?);
        for phone in Phone::ALL {
            bases[phone as usize] = base(phone.name())?;
        }
        file.at = file.at.next_multiple_of(4);
        file.take(8 * tree + 12 * CODEBOOKS)?;

        let mut table = vec![UNSEEN; 4 * CODEBOOKS.pow(3)];
        let mut sound = sequence_count < usize::from(UNSEEN) && senone_count >= 3 * CODEBOOKS;
        for entry in file.take(12 * count.saturating_sub(CODEBOOKS))?.as_chunks::<12>().0 {
            let sequence = u16::from_le_bytes([entry[0], entry[1]]);
            let index = entry[8..].iter().fold(0, |index, &at| index * CODEBOOKS + usize::from(at));
            match table.get_mut(index) {
                Some(slot) if usize::from(sequence) < sequence_count => *slot = sequence,
                _ => sound = false,
            }
        }
        file.expect(&[3 * sequence_count])?;
        let sequences = file.take(6 * sequence_count)?.as_chunks::<6>().0.iter();
        let sequences: Vec<_> = sequences
            .map(|bytes| [0, 2, 4].map(|at| u16::from_le_bytes([bytes[at], bytes[at + 1]])))
            .collect();
        let known = |&senone: &u16| usize::from(senone) < senone_count;
        file.require(sound && sequences.as_flattened().iter().all(known))?;
        Ok(Self { bases, noise, senone_count, table, sequences })
    }

    /// The senones of `phone` in this context, if the model has it.
    pub fn exact(&self, position: Position, [left, phone, right]: [Phone; 3]) -> Option<[u16; 3]> {
        let phones = [phone, left, right].map(|phone| self.bases[phone as usize]);
        let index = phones.iter().fold(position as usize, |index, at| index * CODEBOOKS + at);
        self.sequences.get(usize::from(self.table[index])).copied()
    }

    /// The same, from another position in the word or without context where it must.
    pub fn nearest(&self, position: Position, phones: [Phone; 3]) -> [u16; 3] {
        [position, Position::Inside, Position::First, Position::Last, Position::Alone]
            .into_iter()
            .find_map(|position| self.exact(position, phones))
            .unwrap_or(plain(self.bases[phones[1] as usize]))
    }
}

/// The senones of a base phone in any context.
pub fn plain(base: usize) -> [u16; 3] {
    [0, 1, 2].map(|state| (3 * base + state) as u16)
}

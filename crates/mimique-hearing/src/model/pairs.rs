//! How often each phone follows each other, from the model's phone trigrams.
//!
//! The file is a trie that leads from a phone back to those before it. Its entries are packed
//! into bits, and their probabilities are indices into tables of logarithms to base 1.0001.

use std::path::Path;

use mimique_core::Result;
use mimique_speech::Phone;

use super::PHONES;
use super::files::Reader;

const TABLE: usize = 4 << 16;

/// The share of all pairs that each makes, by first and second phone.
pub fn read(folder: &Path) -> Result<[[f32; PHONES]; PHONES]> {
    let mut file = Reader::open(folder, "en-us-phone.lm.bin")?;
    let known = file.take(20)? == b"Trie Language Model\x03";
    let [singles, pairs, triples] = [file.number()?, file.number()?, file.number()?];
    file.require(known && singles < 256 && pairs < 1 << 16 && triples < 1 << 24)?;
    file.expect(&[1])?;
    let table = file.take(3 * TABLE)?[..TABLE].to_vec();
    let chance = |bytes: [u8; 4]| (f32::from_le_bytes(bytes) * 1.0001f32.ln()).exp();
    let unigrams = file.take(12 * (singles + 1))?.as_chunks::<4>().0.to_vec();
    let bits = |count: usize| (usize::BITS - count.leading_zeros()) as usize;
    let width = bits(singles) + 32 + bits(triples);
    let bigrams = file.take(((pairs + 1) * width).div_ceil(8) + 8)?.to_vec();
    file.take(((triples + 1) * (bits(singles) + 16)).div_ceil(8) + 8 + 4)?;
    let phones = (0..singles).map(|_| Ok(Phone::named(&file.name()?)));
    let phones = phones.collect::<Result<Vec<_>>>()?;

    let field = |bit: usize, length: usize| {
        let word = u64::from_le_bytes(bigrams[bit / 8..].as_chunks().0[0]);
        (word >> (bit % 8)) as usize & ((1 << length) - 1)
    };
    let mut shares = [[0.0; PHONES]; PHONES];
    for (index, second) in phones.iter().enumerate() {
        let Some(second) = *second else { continue };
        let [start, end] = [2, 5].map(|at| u32::from_le_bytes(unigrams[3 * index + at]) as usize);
        for entry in start..end.min(pairs) {
            let before = field(entry * width, bits(singles));
            if let Some(&Some(first)) = phones.get(before) {
                let level = field(entry * width + bits(singles) + 16, 16);
                shares[first as usize][second as usize] =
                    chance(unigrams[3 * before]) * chance(table.as_chunks().0[level]);
            }
        }
    }
    file.require((0.5..1.01).contains(&shares.as_flattened().iter().sum::<f32>()))?;
    Ok(shares)
}

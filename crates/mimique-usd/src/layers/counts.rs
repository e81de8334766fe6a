//! Checks the counts in a USDC file, for which `openusd` sets memory aside unseen.

use mimique_core::{Result, limits};

use super::bulk::Blob;
use crate::damaged;

/// A value's reference has its type and three flags above 48 bits of payload.
pub const PAYLOAD: u64 = (1 << 48) - 1;
const IS_ARRAY: u64 = 1 << 63;
const IS_INLINE: u64 = 1 << 62;
const IS_PACKED: u64 = 1 << 61;

const DICTIONARY: u64 = 31;
const REFERENCES: u64 = 35;
pub const TIME_SAMPLES: u64 = 46;
const DOUBLES: u64 = 48;
const PAYLOADS: u64 = 55;

/// The minor version of the file's format.
pub fn version(blob: &Blob) -> Result<u64> {
    blob.number(9, 1)
}

/// The number at `place`, if the bytes after it could hold so many things.
fn count(blob: &Blob, place: u64, is_packed: bool) -> Result<u64> {
    bounded(blob, (place, 8), is_packed)
}

/// As [`count`], for a number of `width` bytes.
fn bounded(blob: &Blob, (place, width): (u64, u64), is_packed: bool) -> Result<u64> {
    // LZ4 packs at most 255 bytes into one, and the coding before it four numbers.
    let room = blob.length.saturating_sub(place).saturating_mul(if is_packed { 1024 } else { 1 });
    match blob.number(place, width)? {
        count if count <= room.min(limits::BYTES.most() as u64) => Ok(count),
        count => Err(damaged(format!("it claims {count} items, which it can't hold"))),
    }
}

/// Checks the tables. Each has some counts, and then packed blocks that begin with their sizes.
pub fn check_tables(blob: &Blob) -> Result<()> {
    const ENTRY: u64 = 32;
    let contents = blob.number(16, 8)?;
    for entry in (0..count(blob, contents, false)?).map(|index| contents + 8 + ENTRY * index) {
        let table = blob.slice(blob.number(entry + 16, 8)?, blob.number(entry + 24, 8)?)?;
        let name = blob.slice(entry, 16)?.to_bytes()?;
        let (counts, blocks) = match name.split(|&byte| byte == 0).next().unwrap_or_default() {
            _ if version(blob)? < 4 => (1, 0),
            b"TOKENS" => (2, 1),
            b"STRINGS" => (1, 0),
            b"FIELDS" => (1, 2),
            b"FIELDSETS" => (1, 1),
            b"PATHS" => (2, 3),
            b"SPECS" => (1, 3),
            _ => (0, 0),
        };
        (0..counts).try_for_each(|index| count(&table, 8 * index, true).map(drop))?;
        (0..blocks).try_fold(8 * counts, |place, _| {
            Result::Ok(place + 8 + count(&table, place, false)?)
        })?;
    }
    Ok(())
}

/// Checks every count in the value that `reference` leads to, and that it doesn't contain itself.
pub fn check_value(blob: &Blob, reference: u64) -> Result<()> {
    Walk { blob, version: version(blob)?, allowance: blob.length, depth: 0 }.value(reference)
}

/// Goes through a value as `openusd` will.
struct Walk<'a> {
    blob: &'a Blob,
    version: u64,
    /// How many more values may be visited. No sound value has more of them than its file has bytes.
    allowance: u64,
    depth: usize,
}

impl Walk<'_> {
    fn value(&mut self, reference: u64) -> Result<()> {
        let spent = self.allowance.checked_sub(1);
        self.allowance = spent.ok_or_else(|| damaged("its values contain one another"))?;
        self.depth = limits::NESTING.check(self.depth + 1)?;
        let checked = self.content(reference);
        self.depth -= 1;
        let place = || format!("byte {}", reference & PAYLOAD);
        checked.map_err(|error| if error.place().is_none() { error.at(place()) } else { error })
    }

    fn content(&mut self, reference: u64) -> Result<()> {
        let (blob, place, kind) = (self.blob, reference & PAYLOAD, reference >> 48 & 0xff);
        let is_array = reference & IS_ARRAY != 0;
        match kind {
            _ if place == 0 => Ok(()),
            DICTIONARY if reference & IS_INLINE != 0 => Ok(()),
            DICTIONARY => self.dictionary(place).map(drop),
            TIME_SAMPLES => {
                let (times, values) = samples(blob, reference)?;
                values.into_iter().chain([times]).try_for_each(|reference| self.value(reference))
            }
            32..=39 | 54 | PAYLOADS => self.lists(place, kind),
            // Vectors, maps, and arrays of strings, asset paths and path expressions.
            40 | 41 | 45 | 49 | 50 | 58 => count(blob, place, false).map(drop),
            10 | 12 | 57 if is_array => count(blob, place, false).map(drop),
            _ if is_array || kind == DOUBLES => self.array(reference, kind),
            _ => Ok(()),
        }
    }

    fn array(&self, reference: u64, kind: u64) -> Result<()> {
        let (blob, width) = (self.blob, if self.version < 7 { 4 } else { 8 });
        let place = (reference & PAYLOAD) + if self.version < 5 { 4 } else { 0 };
        let (is_whole, is_real) = (matches!(kind, 3..=6), matches!(kind, 7..=9 | DOUBLES | 56));
        let can_pack = is_whole && self.version >= 5 || is_real && self.version >= 6;
        let is_packed = reference & IS_PACKED != 0 && can_pack;
        if bounded(blob, (place, width), is_packed)? < 4 || !is_packed {
            return Ok(());
        }
        // Real numbers are packed as whole ones, or as indices into a table.
        let mut block = place + width + u64::from(is_real);
        if is_real && blob.number(block - 1, 1)? == u64::from(b't') {
            let size = if kind == 7 {
                2
            } else if kind == 8 {
                4
            } else {
                8
            };
            block += 4 + size * bounded(blob, (block, 4), false)?;
        }
        count(blob, block, false).map(drop)
    }

    /// Checks the dictionary at `place`, and returns where it ends.
    fn dictionary(&mut self, place: u64) -> Result<u64> {
        (0..count(self.blob, place, false)?).try_fold(place + 8, |entry, _| {
            let value = (entry + 4).wrapping_add(self.blob.number(entry + 4, 8)?);
            self.value(self.blob.number(value, 8)?).map(|()| value + 8)
        })
    }

    /// Checks a list operation, whose first byte has a bit for each list that follows.
    fn lists(&mut self, start: u64, kind: u64) -> Result<()> {
        let mut place = start + 1;
        for _ in 0..(self.blob.number(start, 1)? & 0x7e).count_ones() {
            let (items, first) = (count(self.blob, place, false)?, place + 8);
            place = match kind {
                // Each has a file, a path and a time offset, and then a dictionary.
                REFERENCES => (0..items).try_fold(first, |item, _| self.dictionary(item + 24))?,
                PAYLOADS => first + items * if self.version < 8 { 8 } else { 24 },
                37 | 39 => first + items * 8,
                _ => first + items * 4,
            };
        }
        Ok(())
    }
}

/// The reference to the times of the samples that `reference` leads to, and one to each value.
pub fn samples(blob: &Blob, reference: u64) -> Result<(u64, Vec<u64>)> {
    let jump = |from: u64| blob.number(from, 8).map(|offset| from.wrapping_add(offset));
    let place = jump(reference & PAYLOAD)?;
    let times = blob.number(place, 8)?;
    let place = jump(place + 8)?;
    let count = limits::FRAMES.check(blob.number(place, 8)?)?;
    let references = blob.slice(place + 8, 8 * count as u64)?.to_bytes()?;
    Ok((times, references.as_chunks().0.iter().map(|&bits| u64::from_le_bytes(bits)).collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is wrong with the value of this `kind` and flags, made of `parts` from byte 16 on.
    fn fault(version: u8, kind: u64, parts: &[&[u8]]) -> Option<String> {
        let bytes = [&b"PXR-USDC\0"[..], &[version; 7], &parts.concat(), &[0; 64]].concat();
        check_value(&Blob::of_bytes(bytes), kind << 48 | 16).err().map(|error| error.to_string())
    }

    #[test]
    fn a_false_count_is_found_wherever_it_lies_in_a_value() {
        let [one, four, eight] = [1, 4, 8].map(u64::to_le_bytes);
        let tokens_at_44 = (41 << 48 | 44_u64).to_le_bytes();
        for (count, is_sound) in [(0_u64, true), (0x7fff_fff0, false)] {
            let count = count.to_le_bytes();
            for found in [
                fault(8, 0x8000 | 24, &[&count]),
                fault(6, 0x8000 | 24, &[&count[..4]]),
                fault(8, 0xa000 | 3, &[&four, &count]),
                fault(8, 0xa000 | 8, &[&four, b"i", &count]),
                fault(8, 0xa000 | 8, &[&four, b"t", &count[..4]]),
                fault(8, 32, &[&[0x60], &one, &[0; 4], &count]),
                fault(8, REFERENCES, &[&[0x20], &one, &[0; 24], &count]),
                fault(8, DICTIONARY, &[&one, &[0; 4], &eight, &tokens_at_44, &count]),
            ] {
                assert_eq!(found.is_none(), is_sound, "{found:?}");
                assert!(found.is_none_or(|error| error.contains("which it can't hold")));
            }
        }
    }

    #[test]
    fn a_dictionary_that_holds_itself_is_refused() {
        let [one, eight, itself] = [1, 8, DICTIONARY << 48 | 16].map(u64::to_le_bytes);
        let found = fault(8, DICTIONARY, &[&one, &[0; 4], &eight, &itself]);
        assert!(found.unwrap().contains("contain one another"));
    }
}

//! Checks the counts in a USDC file, for which `openusd` sets memory aside unseen.

use mimique_core::{Result, limits};

use super::bulk::Blob;
use crate::damaged;

/// A value's reference has its type and three flags above 48 bits of payload.
pub const PAYLOAD: u64 = (1 << 48) - 1;
const IS_ARRAY: u64 = 1 << 63;
const IS_INLINE: u64 = 1 << 62;
const IS_PACKED: u64 = 1 << 61;
pub const TIME_SAMPLES: u64 = 46;

/// The minor version of the file's format.
pub fn version(blob: &Blob) -> Result<u64> {
    blob.number(9, 1)
}

/// The number at `place`, if the bytes after it could hold so many things.
fn count(blob: &Blob, place: u64, is_packed: bool) -> Result<u64> {
    // LZ4 packs at most 255 bytes into one, and the coding before it four numbers.
    let room = blob.length.saturating_sub(place).saturating_mul(if is_packed { 1024 } else { 1 });
    match blob.number(place, 8)? {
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

/// Checks the first count of the value that `reference` leads to, and of any samples in it.
pub fn check_value(blob: &Blob, reference: u64) -> Result<()> {
    if reference >> 48 != TIME_SAMPLES {
        return check_plain(blob, reference);
    }
    let (times, values) = samples(blob, reference)?;
    values.into_iter().chain([times]).try_for_each(|reference| check_plain(blob, reference))
}

fn check_plain(blob: &Blob, reference: u64) -> Result<()> {
    let (place, is_packed) = (reference & PAYLOAD, reference & IS_PACKED != 0);
    let checked = match reference >> 48 & 0xff {
        _ if reference & IS_INLINE != 0 || place == 0 => Ok(0),
        // Older files count an array in 32 bits.
        _ if reference & IS_ARRAY != 0 && version(blob)? < 7 => Ok(0),
        // Sixteen or more whole numbers are one packed block.
        3..=6 if is_packed && count(blob, place, true)? >= 16 => count(blob, place + 8, false),
        _ if reference & IS_ARRAY != 0 => count(blob, place, is_packed),
        // Dictionaries and vectors.
        31 | 40 | 41 | 45 | 48..=50 => count(blob, place, false),
        // List operations, whose first byte says whether any list follows.
        32..=39 | 55 if blob.number(place, 1)? > 1 => count(blob, place + 1, false),
        TIME_SAMPLES => Err(damaged("its samples contain samples")),
        _ => Ok(0),
    };
    checked.map(drop).map_err(|error| error.at(format!("byte {place}")))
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

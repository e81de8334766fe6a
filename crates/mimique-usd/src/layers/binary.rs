//! A USDC layer with stubs for the samples of its points.

use std::io::{BufReader, Cursor};

use mimique_core::{Result, limits};
use openusd::sdf::{self, AbstractData};
use openusd::usdc::{CrateData, CrateFile, CrateWriter};

use super::bulk::{Blob, Bulk, MOST_STUBS, STUB};
use crate::damaged;

pub const SIGNATURE: &[u8] = openusd::usdc::MAGIC;

/// A value's reference has its type and three flags above 48 bits of payload.
const PAYLOAD: u64 = (1 << 48) - 1;
const TIME_SAMPLES: u64 = 46;
const PLAIN_ARRAY_OF_POINTS: u64 = 0x8000 | 24;

fn broken(cause: impl std::fmt::Display) -> mimique_core::Error {
    damaged(format!("its binary data are damaged ({cause})"))
}

/// The bytes of the layer in `blob`, whose moving points are added to `arrays`.
///
/// Normals and other primvars that move with them keep only their first sample.
pub fn lighten(blob: Blob, arrays: &mut Vec<Bulk>) -> Result<Vec<u8>> {
    check_tables(&blob)?;
    let mut file = CrateFile::open(BufReader::new(blob.clone())).map_err(broken)?;
    file.validate().map_err(broken)?;
    let mut sampled = Vec::new();
    for spec in &file.specs {
        let indices = file.fieldsets.iter().skip(spec.fieldset_index).map_while(|&index| index);
        let mut references = indices.filter_map(|index| Some(file.fields.get(index)?.value_rep));
        let samples = references.find(|reference| reference.0 >> 48 == TIME_SAMPLES);
        sampled.extend(file.paths.get(spec.path_index).cloned().zip(samples));
    }
    if !sampled.iter().any(|(path, _)| path.as_str().ends_with(".points")) {
        return blob.to_bytes();
    }
    let count_width = if blob.number(9, 1)? < 7 { 4 } else { 8 };
    let skipped = if blob.number(9, 1)? < 5 { 4 } else { 0 };
    let mut layer = CrateData::open(BufReader::new(blob.clone()), false).map_err(broken)?;
    for (path, samples) in sampled {
        let name = path.as_str().rsplit('.').next().unwrap_or_default();
        let is_spare = name.starts_with("primvars:") || super::compose::UNUSED.contains(&name);
        if name != "points" && !is_spare {
            continue;
        }
        let mut decode = |bits: u64| {
            let mut reference = samples;
            reference.0 = bits;
            file.value(reference).map_err(broken)
        };
        let (times, references) = table(&blob, samples.0 & PAYLOAD)?;
        let sdf::Value::DoubleVec(times) = decode(times)? else { return Err(broken("its times")) };
        let mut stub = |bits: u64| {
            let place = bits & PAYLOAD;
            if is_spare
                || bits >> 48 != PLAIN_ARRAY_OF_POINTS
                || place == 0
                || arrays.len() == MOST_STUBS
            {
                return decode(bits);
            }
            let count = limits::VERTICES.check(blob.number(place + skipped, count_width)?)?;
            arrays
                .push(Bulk::Floats(blob.slice(place + skipped + count_width, 12 * count as u64)?));
            Ok(sdf::Value::Vec3fVec(vec![[STUB as f32, (arrays.len() - 1) as f32, 0.0].into()]))
        };
        let kept = times.into_iter().zip(references).take(if is_spare { 1 } else { usize::MAX });
        let kept = kept.map(|(time, bits)| Ok((time, stub(bits)?))).collect::<Result<_>>()?;
        layer.set_field(&path, "timeSamples", sdf::Value::TimeSamples(kept));
    }
    let mut bytes = Cursor::new(Vec::new());
    CrateWriter::write(&layer, &mut bytes).map_err(broken)?;
    Ok(bytes.into_inner())
}

/// The reference to the times of the samples at `place`, and one to each value.
fn table(blob: &Blob, place: u64) -> Result<(u64, Vec<u64>)> {
    let jump = |from: u64| blob.number(from, 8).map(|offset| from.wrapping_add(offset));
    let place = jump(place)?;
    let times = blob.number(place, 8)?;
    let place = jump(place + 8)?;
    let count = limits::FRAMES.check(blob.number(place, 8)?)?;
    let references = blob.slice(place + 8, 8 * count as u64)?.to_bytes()?;
    Ok((times, references.as_chunks().0.iter().map(|&bits| u64::from_le_bytes(bits)).collect()))
}

/// Checks the counts that open the file's sections, for which `openusd` sets memory aside unseen.
fn check_tables(blob: &Blob) -> Result<()> {
    const SECTION: u64 = 32;
    let contents = blob.number(16, 8)?;
    let count = blob.number(contents, 8)?;
    blob.slice(contents + 8, count.saturating_mul(SECTION))?;
    for entry in (0..count).map(|index| contents + 8 + SECTION * index) {
        let section = blob.slice(blob.number(entry + 16, 8)?, blob.number(entry + 24, 8)?)?;
        // Tokens state their unpacked and packed sizes too, and paths their count twice.
        let name = blob.slice(entry, 6)?.to_bytes()?;
        let numbers = match &name[..] {
            b"TOKENS" => 3,
            b"PATHS\0" => 2,
            _ => 1,
        };
        for place in (0..numbers).map(|index| 8 * index).filter(|place| place + 8 <= section.length)
        {
            // LZ4 packs at most 255 bytes into one, and the coding before it four numbers.
            if section.number(place, 8)? > (1024 * section.length).min(limits::BYTES.most() as u64)
            {
                return Err(broken("a table claims more than the file can hold"));
            }
        }
    }
    Ok(())
}

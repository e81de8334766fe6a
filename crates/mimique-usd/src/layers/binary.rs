//! A USDC layer with stubs for the samples of its points.

use std::io::{BufReader, Cursor};

use mimique_core::{Result, limits};
use openusd::sdf::{self, AbstractData};
use openusd::usdc::{CrateData, CrateFile, CrateWriter};

use super::bulk::{Blob, Bulk, MOST_STUBS, STUB};
use super::counts::{self, PAYLOAD, TIME_SAMPLES};
use crate::damaged;

pub const SIGNATURE: &[u8] = openusd::usdc::MAGIC;

/// The flags and the type in the reference to such an array.
const PLAIN_ARRAY_OF_POINTS: u64 = 0x8000 | 24;

fn broken(cause: impl std::fmt::Display) -> mimique_core::Error {
    damaged(format!("its binary data are damaged ({cause})"))
}

/// The bytes of the layer in `blob`, whose moving points are added to `arrays`.
///
/// Normals and other primvars that move with them keep only their first sample.
pub fn lighten(blob: Blob, arrays: &mut Vec<Bulk>) -> Result<Vec<u8>> {
    counts::check_tables(&blob)?;
    let mut file = CrateFile::open(BufReader::new(blob.clone())).map_err(broken)?;
    file.validate().map_err(broken)?;
    file.fields.iter().try_for_each(|field| counts::check_value(&blob, field.value_rep.0))?;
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
    let count_width = if counts::version(&blob)? < 7 { 4 } else { 8 };
    let skipped = if counts::version(&blob)? < 5 { 4 } else { 0 };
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
        let (times, references) = counts::samples(&blob, samples.0)?;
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

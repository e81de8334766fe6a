//! NumPy's `.npy`: a Python dictionary that describes an array, then its numbers.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError};

use glam::Vec3;
use mimique_core::{Error, Result, limits};
use mimique_rig::{Rig, TakeInfo, TakeKind};

use super::source::{PackedFloats, SharedFile, Source, Stored, damaged};
use super::write::{Layout, put_floats};

pub(super) const SIGNATURE: &[u8] = b"\x93NUMPY";

/// More points than this are a mesh: the densest marker sets have a few hundred.
const MOST_MARKERS: usize = 1000;

pub(super) fn open(file: SharedFile, rig: Option<&Rig>) -> Result<Stored> {
    let (dictionary, start) = read_header(&file)?;
    let value = |key: &str, end: char| {
        let rest = dictionary.split_once(&format!("'{key}':")).map(|pair| pair.1);
        let value = rest.and_then(|rest| rest.split([end, '}']).next());
        value.ok_or_else(|| damaged(format!("its header lacks \"{key}\"")))
    };
    let number = Number::described(value("descr", ',')?.trim_matches('\''))?;
    let sizes = value("shape", ')')?.trim_start_matches('(').split_terminator(',');
    let shape: Option<Vec<u64>> =
        sizes.map(|size| size.trim_end_matches('L').parse().ok()).collect();
    let shape = shape.ok_or_else(|| damaged("its header's shape is not a list of sizes"))?;
    let (frames, points, flat) = match shape[..] {
        [frames, points, 3] | [1, frames, points, 3] => (frames, points, false),
        [points, 3] => (1, points, false),
        [frames, values] | [1, frames, values] if values % 3 == 0 => (frames, values / 3, true),
        _ => {
            let advice = "save one of frames × points × 3";
            return Err(Error::input(format!("its array has the shape {shape:?}"), advice));
        }
    };
    file.check_length(start, points.saturating_mul(3 * number.size as u64), frames)?;
    let (frames, points) = (frames as usize, points as usize);
    // A count just short of the rig's is a mesh that has lost some vertices.
    let sparse = rig.is_none_or(|rig| 10 * points < 9 * rig.mesh.points.len());
    let kind = if sparse && points <= MOST_MARKERS { TakeKind::Markers } else { TakeKind::Mesh };
    let info = TakeInfo::new(kind, frames, points);
    Ok(match value("fortran_order", ',')? {
        "True" => {
            let rows = Rows { file, start, number };
            Stored::new(info, Columns { rows, frames, flat, blocks: Mutex::default() })
        }
        "False" if number.size == 4 => {
            Stored::new(info, PackedFloats { file, start, big_endian: number.big_endian })
        }
        "False" => Stored::new(info, Rows { file, start, number }),
        _ => return Err(damaged("its header's order is neither True nor False")),
    })
}

/// The dictionary without spaces, and where the numbers start.
fn read_header(file: &SharedFile) -> Result<(String, u64)> {
    let (start, length) = match file.header_bytes(0, 12)?.strip_prefix(SIGNATURE) {
        Some(&[1, _, a, b, ..]) => (10, u32::from_le_bytes([a, b, 0, 0])),
        Some(&[2 | 3, _, a, b, c, d]) => (12, u32::from_le_bytes([a, b, c, d])),
        _ => return Err(damaged("it is not a NumPy array of format version 1, 2 or 3")),
    };
    limits::LINE.check(length)?;
    let text = String::from_utf8_lossy(&file.header_bytes(start, length.into())?).replace('"', "'");
    Ok((text.split_whitespace().collect(), start + u64::from(length)))
}

/// A type of floating-point number.
#[derive(Clone, Copy)]
struct Number {
    size: usize,
    big_endian: bool,
}

impl Number {
    fn described(description: &str) -> Result<Self> {
        match *description.as_bytes() {
            [order @ (b'<' | b'>' | b'='), b'f', size @ (b'2' | b'4' | b'8')] => {
                Ok(Self { size: usize::from(size - b'0'), big_endian: order == b'>' })
            }
            _ => Err(Error::input(
                format!("its numbers are of type \"{}\"", description.escape_debug()),
                "save an array of float32 or float64",
            )),
        }
    }

    /// Decodes `bytes` into each of `values`.
    fn decode<'a>(self, bytes: &[u8], values: impl Iterator<Item = &'a mut f32>) {
        fn each<'a, const N: usize>(
            bytes: &[u8],
            big_endian: bool,
            values: impl Iterator<Item = &'a mut f32>,
            from_little_endian: impl Fn([u8; N]) -> f32,
        ) {
            for (value, mut bytes) in values.zip(bytes.as_chunks().0.iter().copied()) {
                if big_endian {
                    <[u8]>::reverse(&mut bytes);
                }
                *value = from_little_endian(bytes);
            }
        }
        match self.size {
            2 => each(bytes, self.big_endian, values, |b| from_half(u16::from_le_bytes(b))),
            4 => each(bytes, self.big_endian, values, f32::from_le_bytes),
            _ => each(bytes, self.big_endian, values, |b| f64::from_le_bytes(b) as f32),
        }
    }
}

fn from_half(bits: u16) -> f32 {
    let magnitude = match bits & 0x7fff {
        0x7c00.. => f32::NAN,
        // The same bits in an `f32` differ only by the exponent's bias.
        finite => f32::from_bits(u32::from(finite) << 13) * 2f32.powi(112),
    };
    if bits >> 15 == 0 { magnitude } else { -magnitude }
}

/// An array in C order, in which each frame is one run of bytes.
struct Rows {
    file: SharedFile,
    start: u64,
    number: Number,
}

impl Source for Rows {
    fn fill(&self, index: usize, points: &mut [Vec3]) -> Result<()> {
        let mut bytes = vec![0; 3 * points.len() * self.number.size];
        self.file.read_at(self.start + index as u64 * bytes.len() as u64, &mut bytes)?;
        self.number.decode(&bytes, bytemuck::cast_slice_mut(points).iter_mut());
        Ok(())
    }
}

/// An array in Fortran order. Each frame is strewn over the whole file, so
/// frames are gathered in blocks, and the last few blocks are kept.
struct Columns {
    rows: Rows,
    frames: usize,
    /// Whether it is frames × 3N, and not frames × N × 3.
    flat: bool,
    /// Each block's first frame and its frames.
    blocks: Mutex<VecDeque<(usize, Arc<[f32]>)>>,
}

impl Columns {
    const BLOCK_VALUES: usize = 4 << 20;
    const MOST_BLOCKS: usize = 12;

    fn gather(&self, first: usize, frames: usize, points: usize) -> Result<Arc<[f32]>> {
        let Rows { file, start, number } = &self.rows;
        let (mut block, mut bytes) =
            (vec![0.0; frames * points * 3], vec![0; frames * number.size]);
        for value in 0..3 * points {
            let column = if self.flat { value } else { value % 3 * points + value / 3 };
            file.read_at(
                start + ((column * self.frames + first) * number.size) as u64,
                &mut bytes,
            )?;
            number.decode(&bytes, block[value..].iter_mut().step_by(3 * points));
        }
        Ok(block.into())
    }
}

impl Source for Columns {
    fn fill(&self, index: usize, points: &mut [Vec3]) -> Result<()> {
        let length = 3 * points.len();
        let block_frames = Self::BLOCK_VALUES.div_ceil(length);
        let first = index - index % block_frames;
        let blocks = || self.blocks.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = blocks().iter().find(|block| block.0 == first).map(|block| block.1.clone());
        let block = match kept {
            Some(block) => block,
            None => {
                let block =
                    self.gather(first, block_frames.min(self.frames - first), points.len())?;
                let mut blocks = blocks();
                blocks.push_front((first, block.clone()));
                blocks.truncate(Self::MOST_BLOCKS);
                block
            }
        };
        points.copy_from_slice(bytemuck::cast_slice(&block[(index - first) * length..][..length]));
        Ok(())
    }
}

pub(super) fn layout(info: &TakeInfo) -> Layout<'static> {
    let shape = format!("({}, {}, 3)", info.frame_count, info.point_count);
    let dictionary = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}, }}");
    // The numbers start at a multiple of 64 bytes.
    let dictionary = format!("{dictionary:117}\n");
    let header = [SIGNATURE, &[1, 0, 118, 0], dictionary.as_bytes()].concat();
    Layout::new(header, |_, points, bytes| put_floats(points, false, bytes))
}

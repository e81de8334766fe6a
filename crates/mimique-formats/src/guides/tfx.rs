//! TressFX 4's binary `.tfx`.
//!
//! The header is a version as a float, then the number of strands, the points in each and the
//! offset of the points, all little-endian. A point is four floats, of which the last says whether
//! it may move. The arrays of UVs, thicknesses and colours aren't read.

use glam::Vec3;
use mimique_core::{Error, Result};

const HEADER: usize = 160;
const POINT: usize = 16;

pub(super) fn parse(bytes: &[u8]) -> Result<Vec<Vec<Vec3>>> {
    let damaged = |byte: usize, problem: String| {
        Error::input(problem, "export it again as a binary TressFX 4 file")
            .at(format!("byte {byte}"))
    };
    if bytes.len() < HEADER {
        return Err(damaged(bytes.len(), format!("it ends inside its header of {HEADER} bytes")));
    }
    let word = |at: usize| u32::from_le_bytes(std::array::from_fn(|byte| bytes[at + byte]));
    let float = |at: usize| f32::from_bits(word(at));
    if !(4.0..5.0).contains(&float(0)) {
        return Err(damaged(0, "it doesn't begin with version 4".into()));
    }
    let [strands, points, start] = [4, 8, 12].map(|at| word(at) as usize);
    if points < 2 {
        return Err(damaged(8, format!("its strands have {points} points, and need at least 2")));
    }
    if start < HEADER {
        return Err(damaged(12, format!("its points start at byte {start}, inside the header")));
    }
    let end = start as u128 + strands as u128 * points as u128 * POINT as u128;
    if end > bytes.len() as u128 {
        let problem =
            format!("it ends here, but {strands} strands of {points} points need {end} bytes");
        return Err(damaged(bytes.len(), problem));
    }
    let point = |strand: usize, index: usize| {
        let at = start + (strand * points + index) * POINT;
        let point = Vec3::new(float(at), float(at + 4), float(at + 8));
        let flaw =
            || damaged(at, format!("a point of strand {} is not a finite number", strand + 1));
        if point.is_finite() { Ok(point) } else { Err(flaw()) }
    };
    (0..strands).map(|strand| (0..points).map(|index| point(strand, index)).collect()).collect()
}

//! The key of a sample: Appleby's MurmurHash3, in its 128-bit form for x64, with a seed of zero.
//!
//! Other programs share samples between objects and files by their keys, so these must be real.

use crate::archive::KEY;

const FACTORS: [u64; 2] = [0x87c3_7b91_1142_53d5, 0x4cf5_ad43_2745_937f];

pub fn digest(bytes: &[u8]) -> [u8; KEY] {
    let scramble = |block: [u8; KEY]| {
        let (block, [a, b]) = (u128::from_le_bytes(block), FACTORS);
        let low = (block as u64).wrapping_mul(a).rotate_left(31).wrapping_mul(b);
        (low, ((block >> 64) as u64).wrapping_mul(b).rotate_left(33).wrapping_mul(a))
    };
    let stir = |own: u64, other: u64, turn: u32, add: u64| {
        own.rotate_left(turn).wrapping_add(other).wrapping_mul(5).wrapping_add(add)
    };
    let (blocks, tail) = bytes.as_chunks();
    let (mut low, mut high) = (0, 0);
    for (a, b) in blocks.iter().copied().map(scramble) {
        low = stir(low ^ a, high, 27, 0x52dc_e729);
        high = stir(high ^ b, low, 31, 0x3849_5ab5);
    }
    let (a, b) = scramble(std::array::from_fn(|index| tail.get(index).copied().unwrap_or(0)));
    let cross =
        |low: u64, high: u64| (low.wrapping_add(high), low.wrapping_add(high).wrapping_add(high));
    let avalanche = |word: u64| {
        let word = (word ^ word >> 33).wrapping_mul(0xff51_afd7_ed55_8ccd);
        let word = (word ^ word >> 33).wrapping_mul(0xc4ce_b9fe_1a85_ec53);
        word ^ word >> 33
    };
    let (low, high) = cross(low ^ a ^ bytes.len() as u64, high ^ b ^ bytes.len() as u64);
    let (low, high) = cross(avalanche(low), avalanche(high));
    (u128::from(high) << 64 | u128::from(low)).to_le_bytes()
}

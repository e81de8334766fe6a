//! Vector arithmetic, with the instruction set chosen at run time.

use pulp::Simd;

/// The widest vector of `f32`. Slices given to [`Vectors`] are multiples of it.
pub const LANES: usize = 16;

/// Approximate logarithms and powers, and sums over slices.
pub trait Vectors: Simd {
    /// 2ˣ for x up to 127, within 6%, and at least 2⁻⁶⁰. The fraction of x becomes the mantissa.
    #[inline(always)]
    fn rough_exp2(self, x: Self::f32s) -> Self::f32s {
        let fixed = self.max_f32s(self.add_f32s(x, self.splat_f32s(639.0)), self.splat_f32s(579.0));
        let bits = self.wrapping_dyn_shl_u32s(self.transmute_u32s_f32s(fixed), self.splat_u32s(9));
        self.transmute_f32s_u32s(bits)
    }

    /// The inverse of [`Self::rough_exp2`].
    #[inline(always)]
    fn rough_log2(self, x: Self::f32s) -> Self::f32s {
        let bits = self.wrapping_dyn_shr_u32s(self.transmute_u32s_f32s(x), self.splat_u32s(9));
        let fixed = self.or_u32s(bits, self.splat_u32s(512f32.to_bits()));
        self.sub_f32s(self.transmute_f32s_u32s(fixed), self.splat_f32s(639.0))
    }

    /// The dot product.
    #[inline(always)]
    fn dot(self, a: &[f32], b: &[f32]) -> f32 {
        let mut sum = self.splat_f32s(0.0);
        for (&a, &b) in Self::as_simd_f32s(a).0.iter().zip(Self::as_simd_f32s(b).0) {
            sum = self.mul_add_e_f32s(a, b, sum);
        }
        self.reduce_sum_f32s(sum)
    }
}

impl<S: Simd> Vectors for S {}

/// Runs `body` where the compiler may use the processor's widest vectors.
#[inline(always)]
pub fn widely<R>(body: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(body)
}

/// The natural logarithm of a positive number, within 10⁻⁴. Loops over it are vectorised.
#[inline(always)]
pub fn ln(x: f32) -> f32 {
    let exponent = (x.to_bits() as i32 - 0x3f35_04f3) >> 23;
    let mantissa = f32::from_bits((x.to_bits() as i32 - (exponent << 23)) as u32);
    let ratio = (mantissa - 1.0) / (mantissa + 1.0);
    exponent as f32 * std::f32::consts::LN_2 + ratio * (2.0 + 0.675 * ratio * ratio)
}

/// The greater of two numbers. `f32::max` costs more, for its care over NaN.
#[inline(always)]
pub fn max(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

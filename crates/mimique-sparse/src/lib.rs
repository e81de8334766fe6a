//! Sparse symmetric positive definite solves, and dense matrices.
//!
//! [`Cholesky`] orders and factorises with faer, on one thread so that the bits never vary.
//! No faer type leaves this crate, so its generic code is compiled once.

mod cholesky;
mod dense;
mod factor;
mod pattern;

pub use cholesky::Cholesky;
pub use dense::Dense;

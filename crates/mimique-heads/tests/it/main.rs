//! Tests of `mimique-heads` through its public interface.

mod build;
mod eyes;
mod looks;
mod mouth;
mod shapes;
mod support;
mod units;

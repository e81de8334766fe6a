//! Whole jobs in the studio, driven by labels.

mod curves;
mod driver;
mod habits;
mod posing;

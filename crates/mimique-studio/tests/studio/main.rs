//! Whole jobs in the studio, driven by labels.

mod curves;
mod dialogue;
mod driver;
mod fitting;
mod habits;
mod live;
mod posing;
mod rigging;

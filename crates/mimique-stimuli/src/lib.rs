//! Designs, matches and presents visual stimuli.
//!
//! A [`Design`] lists the conditions, and its caller draws them. A [`Finisher`] turns their light
//! into the screen's values, a [`Set`] stores them, and [`present`] shows them.

pub mod design;
mod finish;
mod live;
mod photodiode;
mod response;
mod screen;
mod set;
mod table;

pub use design::Design;
pub use finish::{Finisher, Goal, Measures, ToneCurve};
pub use live::{LiveSettings, Presented, present};
pub use photodiode::Photodiode;
pub use response::Response;
pub use screen::Screen;
pub use set::{FrameRow, Layers, Record, Set};

//! Grows guide curves and roots them on skin.
//!
//! | To | Call |
//! |---|---|
//! | Make a coat from a mask | [`grow`] |
//! | Use curves from another program | [`attach`] |
//! | Move a groom to a reshaped head | [`carry`] |

mod attach;
mod carry;
mod curve;
mod grow;
mod nearby;
mod skin;

pub use attach::attach;
pub use carry::carry;
pub use curve::{curve_length, resample};
pub use grow::{Field, GrowOptions, grow};
pub use nearby::Nearby;
pub use skin::{RootFrame, Skin};

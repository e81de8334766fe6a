//! What every Mimique crate shares: one error type, typed warnings, the handle through which
//! a long call reports progress and is cancelled, limits on what is read, and medians.

mod error;
pub mod limits;
mod progress;
mod spelling;
mod statistics;
mod warning;

pub use error::{Error, ErrorKind, Result};
pub use progress::Progress;
pub use spelling::{closest, suggest};
pub use statistics::{lower_quantile, median, quantile, quantiles};
pub use warning::{Warning, WarningKind, Warnings};

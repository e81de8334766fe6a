//! What every Mimique crate shares: one error type, typed warnings, and the
//! handle through which a long call reports progress and is cancelled.

mod error;
mod progress;
mod spelling;
mod warning;

pub use error::{Error, ErrorKind, Result};
pub use progress::Progress;
pub use spelling::{closest, suggest};
pub use warning::{Warning, WarningKind, Warnings};

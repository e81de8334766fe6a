//! Speech in memory, by the same steps as [`Runner::speak`](crate::Runner::speak).
//!
//! A [`Speaker`] performs lines on one rig. A [`Script`] is a CSV script and its clips while they
//! are edited: a value that is cheap to clone, so that an editor can keep one for each undo step.

mod line;
mod performance;
pub mod phones;
mod recovery;
mod script;
mod sound;
mod speaker;

pub use line::{Column, ScriptLine};
pub use mimique_hearing::Sight;
pub(super) use performance::lasting;
pub use performance::{Performance, Rehearsal};
pub use script::{Script, is_script};
pub use sound::{Sound, is_sound};
pub use speaker::{Recording, Speaker, SpokenLine};

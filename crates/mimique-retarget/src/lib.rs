//! Carries a performance from one head to another.
//!
//! Muscle rigs of one actor share their strains, so nothing is solved. Between any other heads,
//! a few telling frames are transferred as shapes. Each frame is remade from those on the other
//! head, with its lips and lids shut as the performer's are, and the rig is fitted to that.

mod basis;
mod carried;
mod head;
mod perform;
mod regions;
mod seam;
mod splice;
mod steady;

pub use carried::{Carried, Resting};
pub use head::{Head, carry};
pub use perform::{retarget_clip, retarget_take};
pub use regions::shares;
pub use seam::{Seam, Seams};
pub use splice::{SpliceOptions, splice};
pub use steady::Steady;

//! Works on scans: dense, noisy surfaces and the volumes that they come from.
//!
//! | To | Call |
//! |---|---|
//! | Find the skin in an MRI or CT volume | [`extract_skin`] |
//! | Rid a scanned surface of noise and specks | [`denoise`] |
//! | Put a sculpt's detail in maps for a light mesh | [`bake`] |

mod denoise;
mod detail;
mod volume;

pub use denoise::denoise;
pub use detail::{Detail, DetailOptions, bake};
pub use volume::extract_skin;

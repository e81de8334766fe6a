//! Finds where eyes look in calibrated images.
//!
//! An eye is a limbus on a ball that turns, and a pupil that is seen through a refracting cornea.
//! In each frame a coarse search finds the iris, and the model is then turned until both outlines
//! match their edges in both views. The eye's pivot and proportions are first learnt from a sample
//! of the take's frames, because a pivot that is 0.3 mm out turns every gaze by 1.5°.
//!
//! Frames are read independently, so nothing is smoothed and no error is carried on.

mod curves;
mod edges;
mod eye;
mod learn;
mod reader;
mod search;
mod solve;
mod take;
mod view;

pub use take::{Gaze, SeenEye, check_eyeballs, gaze};

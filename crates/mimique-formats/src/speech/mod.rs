//! Files of timed phones and mouth shapes.

mod mouths;
mod praat;
pub mod rhubarb;
pub mod textgrid;

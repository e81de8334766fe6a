//! Wraps between real heads, and between heads made from them whose answers are known.

mod faces;
mod known_answers;
mod messy;
mod options;
mod parts;
mod real_heads;
mod scans;

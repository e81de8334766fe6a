//! Gaze from ray-traced eyes of known rotation.

mod reading;
mod studio;
mod tracer;

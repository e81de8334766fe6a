//! Tests of reading audio and finding its phones.

mod align;
mod audio;
mod recognize;
mod signal;
mod support;
mod voice;

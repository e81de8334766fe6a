//! Reads audio and finds its phones.

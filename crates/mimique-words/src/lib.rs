//! Turns written lines into words and pronunciations.

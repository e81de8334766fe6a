//! Reads and writes USD rigs and animation.

//! Reads and writes FBX rigs and animation.

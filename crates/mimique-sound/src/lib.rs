//! Plays and records sound on the system's devices.

//! Mimique's Python module.

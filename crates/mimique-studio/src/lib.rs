//! Mimique's desktop editor.

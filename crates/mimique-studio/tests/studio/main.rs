//! Whole jobs in the studio, driven by labels.

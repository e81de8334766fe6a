//! Designs, matches and presents visual stimuli.

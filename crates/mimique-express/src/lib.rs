//! Learns spaces of expressions from example clips.

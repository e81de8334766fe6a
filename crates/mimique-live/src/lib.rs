//! Receives, filters and sends live facial capture.

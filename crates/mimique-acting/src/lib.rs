//! Turns timed phones into a facial performance.

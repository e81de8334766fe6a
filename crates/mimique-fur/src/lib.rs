//! Simulates and draws fur on the GPU.

//! A flat screen with square pixels, seen from in front of its middle.

use crate::Response;

/// A screen and its viewer.
#[derive(Clone, Debug, PartialEq)]
pub struct Screen {
    /// Pixels across and down.
    pub pixels: [u32; 2],
    /// The width of those pixels.
    pub width_cm: f64,
    /// From the eye to the screen.
    pub distance_cm: f64,
    /// Refreshes a second.
    pub refresh_hz: f64,
    /// The light that it gives for each value.
    pub response: Response,
}

impl Screen {
    /// The viewing distance in pixels.
    fn focal_length(&self) -> f64 {
        self.distance_cm / self.width_cm * f64::from(self.pixels[0])
    }

    /// The pixels that a centred span of this visual angle covers.
    pub fn pixels_of(&self, degrees: f64) -> f64 {
        2.0 * self.focal_length() * (degrees.to_radians() / 2.0).tan()
    }

    /// The visual angle of a centred span of pixels.
    pub fn degrees_of(&self, pixels: f64) -> f64 {
        2.0 * (pixels / 2.0 / self.focal_length()).atan().to_degrees()
    }
}

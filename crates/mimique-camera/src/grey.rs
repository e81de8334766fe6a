//! A monochrome image.

/// Levels from 0 to 1 as the camera encoded them, in rows from the top.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grey {
    /// The pixels in a row.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
    /// One level for each pixel.
    pub levels: Vec<f32>,
}

impl Grey {
    /// An image whose pixels are `level(x, y)`.
    pub fn from_fn(
        width: usize,
        height: usize,
        mut level: impl FnMut(usize, usize) -> f32,
    ) -> Self {
        let levels = (0..width * height).map(|at| level(at % width, at / width)).collect();
        Self { width, height, levels }
    }

    /// Row `y`.
    pub fn row(&self, y: usize) -> &[f32] {
        &self.levels[y * self.width..][..self.width]
    }

    /// The level between pixels, interpolated bilinearly, if the place is in the image.
    #[inline]
    pub fn sample(&self, x: f32, y: f32) -> Option<f32> {
        let inside =
            |value: f32, size: usize| size > 1 && (0.0..=(size - 1) as f32).contains(&value);
        if !inside(x, self.width) || !inside(y, self.height) {
            return None;
        }
        let (column, row) = ((x as usize).min(self.width - 2), (y as usize).min(self.height - 2));
        let across = |at: usize| {
            self.levels[at] + (x - column as f32) * (self.levels[at + 1] - self.levels[at])
        };
        let at = row * self.width + column;
        let (upper, lower) = (across(at), across(at + self.width));
        Some(upper + (y - row as f32) * (lower - upper))
    }
}

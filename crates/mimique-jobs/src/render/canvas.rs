//! Frames as the writers take them, tiled and captioned.

use image::{ImageBuffer, Rgba, imageops};
use mimique_formats::pictures::Pixels;
use mimique_mesh::srgb_from_linear;
use mimique_render::{Frame, error_color};

use crate::sheet::{LETTER_PIXELS, lettering};

/// `frame` in sRGB, or else in linear light with its alpha multiplied in.
pub(super) fn pixels(frame: &Frame, is_linear: bool) -> Pixels {
    let (width, height) = (frame.width, frame.height);
    let pixels = if is_linear {
        let multiplied = frame.pixels.iter().flat_map(|&[r, g, b, a]| [r * a, g * a, b * a, a]);
        ImageBuffer::from_raw(width, height, multiplied.collect()).map(Pixels::Linear)
    } else {
        ImageBuffer::from_raw(width, height, frame.to_srgb8().into_flattened()).map(Pixels::Srgb)
    };
    pixels.expect("a frame has a pixel for each place")
}

fn to_srgb(color: [f32; 4]) -> Rgba<u8> {
    Rgba(color.map(|light| (srgb_from_linear(light) * 255.0).round() as u8))
}

/// A grid of equal cells.
pub(super) struct Canvas {
    pub pixels: Pixels,
    cell: [u32; 2],
    columns: u32,
}

impl Canvas {
    /// An empty grid of `count` cells, whose background is linear.
    pub fn new(
        cell: [u32; 2],
        [columns, count]: [u32; 2],
        background: Option<[f32; 3]>,
        is_linear: bool,
    ) -> Self {
        let (width, height) = (cell[0] * columns, cell[1] * count.div_ceil(columns));
        let color = background.map_or([0.0; 4], |[r, g, b]| [r, g, b, 1.0]);
        let pixels = match is_linear {
            true => Pixels::Linear(ImageBuffer::from_pixel(width, height, Rgba(color))),
            false => Pixels::Srgb(ImageBuffer::from_pixel(width, height, to_srgb(color))),
        };
        Self { pixels, cell, columns }
    }

    fn corner(&self, cell: u32) -> [u32; 2] {
        [cell % self.columns * self.cell[0], cell / self.columns * self.cell[1]]
    }

    /// The pixels across each dot of a letter.
    fn dot(&self) -> u32 {
        (self.cell[0].min(self.cell[1]) / 300).max(1)
    }

    /// Puts `frame` in `cell`, under its `caption`.
    pub fn place(&mut self, cell: u32, frame: &Frame, caption: &str) {
        let [left, top] = self.corner(cell).map(i64::from);
        let tile = pixels(frame, matches!(self.pixels, Pixels::Linear(_)));
        match (&mut self.pixels, tile) {
            (Pixels::Srgb(whole), Pixels::Srgb(tile)) => imageops::replace(whole, &tile, left, top),
            (Pixels::Linear(whole), Pixels::Linear(tile)) => {
                imageops::replace(whole, &tile, left, top);
            }
            _ => unreachable!("the tile was made like the whole"),
        }
        self.write(cell, [4, 4], caption);
    }

    /// Fills the dot at `x`, `y` of `cell`, if the cell has one there.
    fn fill(&mut self, cell: u32, [x, y]: [u32; 2], [r, g, b]: [f32; 3]) {
        let ([left, top], dot) = (self.corner(cell), self.dot());
        for y in y * dot..self.cell[1].min((y + 1) * dot) {
            for x in x * dot..self.cell[0].min((x + 1) * dot) {
                match &mut self.pixels {
                    Pixels::Srgb(image) => image[(left + x, top + y)] = to_srgb([r, g, b, 1.0]),
                    Pixels::Linear(image) => image[(left + x, top + y)] = Rgba([r, g, b, 1.0]),
                }
            }
        }
    }

    fn write(&mut self, cell: u32, [left, top]: [u32; 2], text: &str) {
        for (x, y, is_ink) in lettering(text, self.cell[0] / self.dot()) {
            self.fill(cell, [left + x, top + y], [f32::from(is_ink); 3]);
        }
    }

    /// Draws a scale of distances up to `top` metres along the foot of `cell`.
    pub fn distances(&mut self, cell: u32, top: f32) {
        self.legend(cell, ["0", &format!("{} mm", (f64::from(top) * 1e7).round() / 1e4)]);
    }

    /// Draws the scale of colours along the foot of `cell`, between the names of its ends.
    pub fn legend(&mut self, cell: u32, [least, label]: [&str; 2]) {
        let [width, height] = self.cell.map(|side| side / self.dot());
        let (start, line) =
            (8 + LETTER_PIXELS * least.len() as u32, height.saturating_sub(4 + LETTER_PIXELS));
        let end = width.saturating_sub(8 + LETTER_PIXELS * label.len() as u32).max(start);
        self.write(cell, [4, line], least);
        for x in start..end {
            let color = error_color((x - start) as f32 / (end - start) as f32);
            (line..line + LETTER_PIXELS).for_each(|y| self.fill(cell, [x, y], color));
        }
        self.write(cell, [end + 4, line], label);
    }
}

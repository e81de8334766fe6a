//! The square that a photodiode watches.

/// Whether a corner is at the right, and whether at the bottom.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Corner([bool; 2]);

impl Corner {
    pub(crate) const ALL: [(&str, Self); 4] = [
        ("top-left", Self([false, false])),
        ("top-right", Self([true, false])),
        ("bottom-left", Self([false, true])),
        ("bottom-right", Self([true, true])),
    ];
}

/// When the patch is white. It is black at all other times.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// Throughout a trial.
    Steady,
    /// In a trial's first frame.
    Onset,
    /// In every other frame, from the first, so that a lost frame shows.
    Alternating,
}

impl Signal {
    pub(crate) const ALL: [(&str, Self); 3] =
        [("steady", Self::Steady), ("onset", Self::Onset), ("alternating", Self::Alternating)];
}

/// A square in a corner, which no matching or gamma table changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Photodiode {
    pub(crate) corner: Corner,
    pub(crate) pixels: u32,
    pub(crate) signal: Signal,
}

impl Photodiode {
    /// Its left, top, right and bottom edges in a picture of this `size`.
    pub(crate) fn edges(&self, size: [u32; 2]) -> [u32; 4] {
        let start = |axis: usize| {
            if self.corner.0[axis] { size[axis].saturating_sub(self.pixels) } else { 0 }
        };
        let end = |axis: usize| size[axis].min(start(axis) + self.pixels);
        [start(0), start(1), end(0), end(1)]
    }

    /// The indices of its pixels in a picture of this `size`.
    pub(crate) fn indices(&self, size: [u32; 2]) -> impl Iterator<Item = usize> + use<> {
        let [left, top, right, bottom] = self.edges(size).map(|edge| edge as usize);
        (top..bottom).flat_map(move |y| (left..right).map(move |x| y * size[0] as usize + x))
    }

    /// Its value in a trial's `frame`.
    pub(crate) fn level(&self, frame: usize) -> u8 {
        let is_white = match self.signal {
            Signal::Steady => true,
            Signal::Onset => frame == 0,
            Signal::Alternating => frame.is_multiple_of(2),
        };
        u8::from(is_white) * u8::MAX
    }
}

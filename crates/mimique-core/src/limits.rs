//! The most that Mimique reads from a file. Each limit lies well above real use, and a reader
//! checks a count against it before setting memory aside. `docs/limits.md` lists them for users.

use std::fmt::Display;

use crate::{Error, Result};

/// A bound on a size, a count or a depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit {
    most: u32,
    what: &'static str,
    advice: &'static str,
}

const fn limit(most: u32, what: &'static str, advice: &'static str) -> Limit {
    Limit { most, what, advice }
}

const SMALLER_MESH: &str = "export the head alone, or decimate it";

/// Vertices of a mesh or a scene, or points of a cloud or a groom.
pub const VERTICES: Limit = limit(1 << 26, "vertices", SMALLER_MESH);
/// Corners of all the faces of a mesh or a scene, and so its faces too.
pub const CORNERS: Limit = limit(1 << 29, "corners of faces", SMALLER_MESH);
/// Shapes or controls of a rig, or curves of a clip.
pub const SHAPES: Limit = limit(100_000, "shapes or curves", "export only those of the face");
/// Nodes, joints or other objects of a scene.
pub const OBJECTS: Limit = limit(1 << 20, "objects", "export the head alone");
/// Markers of a take.
pub const MARKERS: Limit = limit(65_535, "markers", "export only the markers of the face");
/// Frames of a take or a clip: a day at 60 a second.
pub const FRAMES: Limit = limit(86_400 * 60, "frames", "check its times and rate, or split it");
/// Keys that sampling a clip makes, about two gigabytes: five hours of 53 curves at 60 a second.
pub const KEYS: Limit = limit(60_000_000, "keys", "use a lower rate or a shorter clip");
/// Pixels of a picture: 16,384 × 16,384.
pub const PIXELS: Limit = limit(1 << 28, "pixels", "scale the picture down");
/// Voxels of a volume.
pub const VOXELS: Limit = limit(1 << 30, "voxels", "crop the volume to the head");
/// Bytes of a file that is read whole, or of one block of data once it is unpacked.
pub const BYTES: Limit = limit(u32::MAX, "bytes", "check that it is the right file, or split it");
/// Bytes of a name, or of a line or a header that is read apart from the rest of its file.
pub const LINE: Limit = limit(1 << 24, "bytes in one line", "check that it is the right file");
/// Levels of brackets, elements or objects within one another, where a reader follows them down.
pub const NESTING: Limit = limit(128, "levels of nesting", "flatten the hierarchy");

impl Limit {
    /// The highest count that passes.
    pub const fn most(self) -> usize {
        self.most as usize
    }

    /// `count`, if it is neither negative nor beyond the limit. Work a product out with
    /// `saturating_mul`, and name the file and the place in the error.
    ///
    /// ```
    /// # use mimique_core::limits;
    /// assert_eq!(limits::MARKERS.check(80_i32), Ok(80));
    /// assert_eq!(
    ///     limits::MARKERS.check(70_000_u64).unwrap_err().to_string(),
    ///     "70000 markers are beyond the limit of 65535; export only the markers of the face"
    /// );
    /// ```
    pub fn check(self, count: impl TryInto<i128> + Display + Copy) -> Result<usize> {
        let Self { most, what, advice } = self;
        match count.try_into().unwrap_or(i128::MAX) {
            ..0 => Err(Error::input(
                format!("it claims {count} {what}"),
                "the file is damaged, so export it again",
            )),
            fit if fit <= i128::from(most) => Ok(fit as usize),
            _ => {
                Err(Error::input(format!("{count} {what} are beyond the limit of {most}"), advice))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_passes_up_to_its_bound_and_nothing_negative() {
        assert_eq!(NESTING.check(NESTING.most()), Ok(NESTING.most()));
        assert!(NESTING.check(NESTING.most() + 1).is_err());
        assert!(BYTES.check(u128::MAX).is_err());
        assert_eq!(VERTICES.check(-3_i64).unwrap_err().problem(), "it claims -3 vertices");
    }
}

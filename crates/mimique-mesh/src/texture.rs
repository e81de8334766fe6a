//! Images, and how they lie on a mesh.

use std::fmt;
use std::ops::Deref;
use std::sync::{Arc, LazyLock};

use glam::{Affine2, Vec2, Vec4};

/// The texels of a [`Bitmap`], in rows from the top.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Texels {
    /// Red, green, blue and opacity. Colour maps are sRGB, and all others linear.
    Rgba(Vec<[u8; 4]>),
    /// One linear number each, for heights, which band in eight bits.
    Grey(Vec<f32>),
}

/// A decoded image.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Bitmap {
    /// Texels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// `width × height` of them.
    pub texels: Texels,
}

impl Bitmap {
    /// A bitmap of `texels`.
    ///
    /// # Panics
    ///
    /// If there are none, or not `width × height`.
    pub fn new(width: u32, height: u32, texels: Texels) -> Self {
        let count = match &texels {
            Texels::Rgba(texels) => texels.len(),
            Texels::Grey(texels) => texels.len(),
        };
        assert!(count > 0 && count == width as usize * height as usize, "the size must match");
        Self { width, height, texels }
    }

    /// The stored value at a column and row, from 0 to 1 and with no change of colour space.
    pub fn texel(&self, column: u32, row: u32) -> Vec4 {
        let at = row as usize * self.width as usize + column as usize;
        match &self.texels {
            Texels::Rgba(texels) => Vec4::from_array(texels[at].map(f32::from)) / 255.0,
            Texels::Grey(texels) => Vec4::splat(texels[at]).with_w(1.0),
        }
    }

    /// The value between texels at `uv`, with V running up the image.
    pub fn sample(&self, uv: Vec2, wrap: [Wrap; 2]) -> Vec4 {
        let place = Vec2::new(uv.x * self.width as f32, (1.0 - uv.y) * self.height as f32) - 0.5;
        let (first, share) = (place.floor(), place - place.floor());
        let at = |right: i64, down: i64| {
            let column = wrap[0].index((first.x as i64).saturating_add(right), self.width);
            self.texel(column, wrap[1].index((first.y as i64).saturating_add(down), self.height))
        };
        at(0, 0).lerp(at(1, 0), share.x).lerp(at(0, 1).lerp(at(1, 1), share.x), share.y)
    }
}

/// What lies beyond an image's edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wrap {
    /// The image again.
    #[default]
    Repeat,
    /// Its outermost texels.
    Clamp,
    /// Its mirror image.
    Mirror,
}

impl Wrap {
    fn index(self, index: i64, count: u32) -> u32 {
        let count = i64::from(count);
        let folded = index.rem_euclid(2 * count);
        (match self {
            Self::Repeat => index.rem_euclid(count),
            Self::Clamp => index.clamp(0, count - 1),
            Self::Mirror => folded.min(2 * count - 1 - folded),
        }) as u32
    }
}

type Made = Result<Bitmap, String>;

struct Source {
    name: String,
    file: Option<Arc<[u8]>>,
    bitmap: LazyLock<Made, Box<dyn FnOnce() -> Made + Send>>,
}

/// An image that is decoded or generated on first use, so that only drawing pays for it.
///
/// Clones share their texels.
#[derive(Clone)]
pub struct Image(Arc<Source>);

impl Image {
    /// An image that is at hand.
    pub fn new(name: impl Into<String>, bitmap: Bitmap) -> Self {
        Self::lazy(name, None, move || Ok(bitmap))
    }

    /// An image that `make` gives when it is first needed, or says what is wrong with.
    ///
    /// `file` holds the PNG, JPEG or WebP that it comes from, which writers copy unchanged.
    #[doc(hidden)]
    pub fn lazy(
        name: impl Into<String>,
        file: Option<Arc<[u8]>>,
        make: impl FnOnce() -> Made + Send + 'static,
    ) -> Self {
        Self(Arc::new(Source { name: name.into(), file, bitmap: LazyLock::new(Box::new(make)) }))
    }

    /// Its file's name, or what it shows.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The encoded file that it came from, if any.
    #[doc(hidden)]
    pub fn file(&self) -> Option<&[u8]> {
        self.0.file.as_deref()
    }

    /// The texels, or why they are missing.
    ///
    /// Call it outside parallel loops: other callers wait while the first one makes the texels.
    pub fn bitmap(&self) -> Result<&Bitmap, &str> {
        self.0.bitmap.deref().as_ref().map_err(String::as_str)
    }

    /// A number that clones share, and no other living image has.
    #[doc(hidden)]
    pub fn id(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

impl PartialEq for Image {
    fn eq(&self, other: &Self) -> bool {
        // Two files are compared as they are, so that writing a rig back decodes nothing.
        let files = self.file().zip(other.file());
        self.id() == other.id()
            || files.map_or_else(|| self.bitmap() == other.bitmap(), |(own, other)| own == other)
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Image").field(&self.name()).finish()
    }
}

/// An image laid on a mesh by its UVs.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Texture {
    /// The image.
    pub image: Image,
    /// From the mesh's UVs to the image's, both with V running up.
    pub transform: Affine2,
    /// What lies beyond its edges in U and V.
    pub wrap: [Wrap; 2],
}

impl Texture {
    /// `image` over the unit square, repeating.
    pub fn new(image: Image) -> Self {
        Self { image, transform: Affine2::IDENTITY, wrap: [Wrap::Repeat; 2] }
    }

    /// The stored value at the mesh's `uv`, or `None` if the image is missing.
    pub fn sample(&self, uv: Vec2) -> Option<Vec4> {
        Some(self.image.bitmap().ok()?.sample(self.transform.transform_point2(uv), self.wrap))
    }
}

/// The light that an sRGB value stands for, both from 0 to 1.
pub fn linear_from_srgb(value: f32) -> f32 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

/// The sRGB value of a linear `light`, both from 0 to 1.
pub fn srgb_from_linear(light: f32) -> f32 {
    if light <= 0.003_130_8 { light * 12.92 } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sampling_has_v_up_and_follows_the_wrap() {
        let bitmap = Bitmap::new(2, 2, Texels::Grey(vec![1.0, 2.0, 3.0, 4.0]));
        let at = |u, v, wrap| bitmap.sample(Vec2::new(u, v), [wrap; 2]).x;
        assert_eq!(at(0.25, 0.75, Wrap::Clamp), 1.0);
        assert_eq!(at(0.5, 0.25, Wrap::Clamp), 3.5);
        assert_eq!(at(1.75, 0.75, Wrap::Clamp), 2.0);
        assert_eq!(at(1.25, 0.75, Wrap::Repeat), 1.0);
        assert_eq!(at(1.25, 0.75, Wrap::Mirror), 2.0);
    }
}

//! Image files as maps: decoded when they are first drawn, and copied unchanged when written.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use glam::{Vec2, Vec4};
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder, ImageFormat};
use mimique_core::Result;
use mimique_mesh::{Bitmap, Image, Texels, Wrap};

use crate::output::write_file;

/// The PNG, JPEG or WebP at `path`. Whatever is wrong with it is told when it is first drawn.
pub fn read_image(path: &Path) -> Image {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if !path.is_file() {
        return missing(name, "the file is missing");
    }
    match crate::text::read_bytes(path) {
        Ok(bytes) => of_bytes(name, bytes.into()),
        Err(error) => missing(name, error.problem()),
    }
}

/// An image that can't be had, for this `reason`.
pub fn missing(name: impl Into<String>, reason: impl Into<String>) -> Image {
    let reason = reason.into();
    Image::lazy(name, None, move || Err(reason))
}

/// The image in the content of a file.
pub fn of_bytes(name: impl Into<String>, bytes: Arc<[u8]>) -> Image {
    match image::guess_format(&bytes) {
        Ok(ImageFormat::Png | ImageFormat::Jpeg | ImageFormat::WebP) => {
            Image::lazy(name, Some(bytes.clone()), move || decode(&bytes))
        }
        _ => missing(name, "it is not PNG, JPEG or WebP"),
    }
}

fn decode(bytes: &[u8]) -> std::result::Result<Bitmap, String> {
    let decoded = image::load_from_memory(bytes).map_err(|cause| cause.to_string())?;
    let (width, height, kind) = (decoded.width(), decoded.height(), decoded.color());
    if width == 0 || height == 0 {
        return Err("it has no pixels".into());
    }
    let channels = usize::from(kind.channel_count());
    let is_grey = |pixel: &[u16]| match *pixel {
        [r, g, b] | [r, g, b, u16::MAX] => r == g && g == b,
        [_] | [_, u16::MAX] => true,
        _ => false,
    };
    let deep = decoded.as_flat_samples_u16().map(|flat| flat.samples.chunks_exact(channels));
    let texels = match deep.filter(|pixels| pixels.clone().all(is_grey)) {
        Some(pixels) => Texels::Grey(pixels.map(|pixel| f32::from(pixel[0]) / 65535.0).collect()),
        None => Texels::Rgba(decoded.into_rgba8().as_chunks().0.to_vec()),
    };
    Ok(Bitmap::new(width, height, texels))
}

/// An image of `width` by `height` whose texels `texel` gives by column and row.
pub(crate) fn painted(width: u32, height: u32, texel: impl Fn(u32, u32) -> Vec4) -> Bitmap {
    let places = (0..height).flat_map(|row| (0..width).map(move |column| (column, row)));
    let levels = |(column, row)| (texel(column, row) * 255.0 + 0.5).as_u8vec4().to_array();
    Bitmap::new(width, height, Texels::Rgba(places.map(levels).collect()))
}

/// An image that `mix` makes, when it is first drawn, from the texels of two others.
///
/// White stands for one that is absent.
pub fn mixed(parts: [Option<Image>; 2], mix: fn(Vec4, Vec4) -> Vec4) -> Image {
    let names: Vec<&str> = parts.iter().flatten().map(Image::name).collect();
    Image::lazy(names.join(" with "), None, move || {
        let [first, second] = parts.each_ref().map(|part| part.as_ref().map(Image::bitmap));
        let bitmaps = [first.transpose()?, second.transpose()?];
        let sizes = bitmaps.iter().flatten().map(|bitmap| (bitmap.width, bitmap.height));
        let (width, height) = sizes.max().unwrap_or((1, 1));
        Ok(painted(width, height, |column, row| {
            let (u, v) = ((column as f32 + 0.5) / width as f32, (row as f32 + 0.5) / height as f32);
            let at = |bitmap: &Bitmap| bitmap.sample(Vec2::new(u, 1.0 - v), [Wrap::Clamp; 2]);
            let [first, second] = bitmaps.map(|bitmap| bitmap.map_or(Vec4::ONE, at));
            mix(first, second)
        }))
    })
}

/// Whether `image` is written as the JPEG that it came from. All others are written as PNG.
pub fn is_jpeg(image: &Image) -> bool {
    image.file().is_some_and(|file| matches!(image::guess_format(file), Ok(ImageFormat::Jpeg)))
}

/// `image` as a PNG or JPEG file, or why it can't be had.
pub fn encoded(image: &Image) -> std::result::Result<Cow<'_, [u8]>, &str> {
    match image.file().filter(|file| is_jpeg(image) || file.starts_with(b"\x89PNG")) {
        Some(file) => Ok(file.into()),
        None => Ok(png(image.bitmap()?).into()),
    }
}

/// Writes `bitmap` as a PNG, which has 16 bits if it is grey.
pub fn write_png(path: &Path, bitmap: &Bitmap) -> Result<()> {
    write_file(path, |output| output.put(png(bitmap)))
}

fn png(bitmap: &Bitmap) -> Vec<u8> {
    let (samples, kind): (Vec<u8>, _) = match &bitmap.texels {
        Texels::Rgba(texels) if texels.iter().all(|texel| texel[3] == u8::MAX) => {
            (texels.iter().flat_map(|&[r, g, b, _]| [r, g, b]).collect(), ExtendedColorType::Rgb8)
        }
        Texels::Rgba(texels) => (texels.as_flattened().into(), ExtendedColorType::Rgba8),
        _ => {
            let level = |column, row| (bitmap.texel(column, row).x * 65535.0 + 0.5) as u16;
            let row = |row| (0..bitmap.width).flat_map(move |c| level(c, row).to_ne_bytes());
            ((0..bitmap.height).flat_map(row).collect(), ExtendedColorType::L16)
        }
    };
    let mut bytes = Vec::new();
    PngEncoder::new_with_quality(&mut bytes, CompressionType::Fast, FilterType::Adaptive)
        .write_image(&samples, bitmap.width, bitmap.height, kind)
        .expect("a bitmap has as many texels as its size says");
    bytes
}

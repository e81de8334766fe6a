//! Single pictures.

use std::io::Cursor;
use std::path::Path;

use exr::prelude::{self as openexr, ReadChannels, ReadLayers, WritableImage, f16};
use image::{ImageFormat, Rgb, Rgb32FImage, Rgba32FImage, RgbaImage};
use mimique_core::{Error, Result};
use mimique_mesh::linear_from_srgb;

use crate::output::write_file;
use crate::text::read_bytes;

/// The most pixels in a picture of light: 16,384 × 8,192.
const MOST_LIGHT_PIXELS: usize = 1 << 27;

/// How a PNG is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PngStyle {
    /// Whether it keeps its alpha channel.
    pub alpha: bool,
    /// Whether it says that it is sRGB. Values meant for one measured screen are not.
    pub srgb: bool,
    /// Whether speed matters more than size.
    pub quick: bool,
}

impl PngStyle {
    pub(super) fn encoder<W: std::io::Write>(
        self,
        output: W,
        (width, height): (u32, u32),
    ) -> png::Encoder<'static, W> {
        let mut encoder = png::Encoder::new(output, width, height);
        encoder.set_color(if self.alpha { png::ColorType::Rgba } else { png::ColorType::Rgb });
        let effort = if self.quick { png::Compression::Fast } else { png::Compression::Balanced };
        encoder.set_compression(effort);
        if self.srgb {
            encoder.set_source_srgb(png::SrgbRenderingIntent::Perceptual);
        }
        encoder
    }

    pub(super) fn samples(self, image: &RgbaImage) -> std::borrow::Cow<'_, [u8]> {
        if self.alpha {
            return image.as_raw().into();
        }
        let pixels = image.as_chunks::<4>().0.iter().map(|&[r, g, b, _]| [r, g, b]);
        pixels.collect::<Vec<_>>().into_flattened().into()
    }
}

pub(super) fn png_failure(path: &Path, cause: png::EncodingError) -> Error {
    Error::io(
        path,
        &match cause {
            png::EncodingError::IoError(cause) => cause,
            other => std::io::Error::other(other),
        },
    )
}

fn put_png<W: std::io::Write>(path: &Path, encoder: png::Encoder<W>, data: &[u8]) -> Result<()> {
    let written = encoder.write_header().and_then(|mut writer| {
        writer.write_image_data(data)?;
        writer.finish()
    });
    written.map_err(|cause| png_failure(path, cause))
}

/// Writes an 8-bit colour PNG. Its alpha is straight, not multiplied in.
pub fn write_png(path: &Path, image: &RgbaImage, style: PngStyle) -> Result<()> {
    write_file(path, |output| {
        put_png(path, style.encoder(output, image.dimensions()), &style.samples(image))
    })
}

/// Writes a map of whole numbers as a grey PNG, of 8 bits for `u8` and of 16 for `u16`.
pub fn write_grey<T: Copy + Into<u16>>(path: &Path, size: [u32; 2], values: &[T]) -> Result<()> {
    let bytes = size_of::<T>();
    let sample = |&value: &T| value.into().to_be_bytes().into_iter().skip(2 - bytes);
    let data: Vec<u8> = values.iter().flat_map(sample).collect();
    write_file(path, |output| {
        let mut encoder = png::Encoder::new(output, size[0], size[1]);
        encoder.set_color(png::ColorType::Grayscale);
        encoder.set_depth(if bytes == 1 { png::BitDepth::Eight } else { png::BitDepth::Sixteen });
        encoder.set_compression(png::Compression::Fast);
        put_png(path, encoder, &data)
    })
}

/// Reads a PNG as 8-bit RGBA, with no change of colour.
pub fn read_png(path: &Path) -> Result<RgbaImage> {
    let image = image::load_from_memory_with_format(&read_bytes(path)?, ImageFormat::Png);
    image.map(image::DynamicImage::into_rgba8).map_err(|cause| damaged(path, cause))
}

/// Writes linear light as an OpenEXR file of half floats. Its alpha is multiplied in.
pub fn write_exr(path: &Path, image: &Rgba32FImage) -> Result<()> {
    let channels = openexr::SpecificChannels::rgba(|openexr::Vec2(x, y)| {
        let most = f16::MAX.to_f32();
        let [r, g, b, a] = image[(x as u32, y as u32)].0.map(|v| f16::from_f32(v.min(most)));
        (r, g, b, a)
    });
    let size = (image.width() as usize, image.height() as usize);
    let file =
        openexr::Image::from_encoded_channels(size, openexr::Encoding::SMALL_LOSSLESS, channels);
    let mut bytes = Cursor::new(Vec::new());
    let written = file.write().non_parallel().to_buffered(&mut bytes);
    written.map_err(|cause| Error::io(path, &std::io::Error::other(cause.to_string())))?;
    write_file(path, |output| output.put(bytes.get_ref()))
}

fn damaged(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::input(format!("the picture can't be read ({cause})"), "export or copy it again")
        .in_file(path)
}

/// Reads an OpenEXR, Radiance HDR, PNG, JPEG or WebP picture as linear light.
///
/// Negative values, which lossy files hold, become zero. So do those that aren't numbers.
pub fn read_light(path: &Path) -> Result<Rgb32FImage> {
    let bytes = read_bytes(path)?;
    let mut light = match image::guess_format(&bytes) {
        Ok(ImageFormat::OpenExr) => read_exr(&bytes).map_err(|cause| damaged(path, cause))?,
        Ok(format) => {
            let image = image::load_from_memory_with_format(&bytes, format);
            let mut light = image.map_err(|cause| damaged(path, cause))?.into_rgb32f();
            if format != ImageFormat::Hdr {
                light.iter_mut().for_each(|value| *value = linear_from_srgb(*value));
            }
            light
        }
        Err(_) => {
            let advice = "give an OpenEXR, Radiance HDR, PNG, JPEG or WebP file";
            return Err(Error::input("this is not a picture", advice).in_file(path));
        }
    };
    if light.is_empty() {
        return Err(damaged(path, "it has no pixels"));
    }
    let most = f16::MAX.to_f32();
    light.iter_mut().for_each(|value| *value = if *value > 0.0 { value.min(most) } else { 0.0 });
    Ok(light)
}

fn read_exr(bytes: &[u8]) -> openexr::Result<Rgb32FImage> {
    let meta = openexr::MetaData::read_from_buffered(bytes, false)?;
    if meta.headers.iter().any(|header| header.layer_size.area() > MOST_LIGHT_PIXELS) {
        return Err(openexr::Error::NotSupported("more than 16,384 × 8,192 pixels".into()));
    }
    let blank = |size: openexr::Vec2<usize>, _: &_| Rgb32FImage::new(size.0 as u32, size.1 as u32);
    let set = |image: &mut Rgb32FImage, at: openexr::Vec2<usize>, (r, g, b): (f32, f32, f32)| {
        image.put_pixel(at.0 as u32, at.1 as u32, Rgb([r, g, b]));
    };
    let reader = openexr::read().no_deep_data().largest_resolution_level().rgb_channels(blank, set);
    let file = reader.first_valid_layer().all_attributes().from_buffered(Cursor::new(bytes))?;
    Ok(file.layer_data.channel_data.pixels)
}

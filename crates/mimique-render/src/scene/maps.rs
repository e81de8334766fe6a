//! Materials' images on the device, each with its chain of smaller copies.

use std::collections::HashMap;
use std::sync::LazyLock;

use glam::Vec4;
use half::f16;
use mimique_core::{WarningKind, Warnings};
use mimique_mesh::{Bitmap, Texels, Texture, Wrap, linear_from_srgb};
use rayon::prelude::*;
use wgpu::{AddressMode, FilterMode, Sampler, TextureFormat, TextureView};

use super::kit;
use crate::Gpu;
use crate::shot::encode_srgb;

/// What an image's numbers mean.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Encoding {
    Srgb,
    Linear,
    /// Red alone, which is kept in half floats about the surface's 0.5.
    Height,
}

/// Uploads each image once.
pub(super) struct Uploads<'a> {
    gpu: &'a Gpu,
    views: HashMap<(usize, Encoding), TextureView>,
    samplers: HashMap<[Wrap; 2], Sampler>,
    /// Stands in for an absent map, and is never read.
    pub blank: TextureView,
}

impl<'a> Uploads<'a> {
    pub fn new(gpu: &'a Gpu) -> Self {
        let blank = kit::upload(gpu, [1, 1], (TextureFormat::Rgba8Unorm, 1), &[255u8; 4]);
        Self { gpu, views: HashMap::new(), samplers: HashMap::new(), blank }
    }

    /// The image of `texture`, or a warning and `None` if it is missing.
    pub fn view(
        &mut self,
        texture: &Texture,
        encoding: Encoding,
        warnings: &mut Warnings,
    ) -> Option<TextureView> {
        let (image, name) = (&texture.image, texture.image.name());
        let bitmap = image.bitmap().inspect_err(|problem| {
            let message =
                format!("the texture \"{name}\" is left out, as it can't be read: {problem}");
            warnings.push(WarningKind::Missing, message);
        });
        let (bitmap, side) = (bitmap.ok()?, self.gpu.device().limits().max_texture_dimension_2d);
        if bitmap.width.max(bitmap.height) > side {
            let message =
                format!("the texture \"{name}\" is reduced to the adapter's {side} pixels");
            warnings.push(WarningKind::Dropped, message);
        }
        let view = self.views.entry((image.id(), encoding));
        Some(view.or_insert_with(|| upload(self.gpu, bitmap, encoding)).clone())
    }

    pub fn sampler(&mut self, wrap: [Wrap; 2]) -> Sampler {
        self.samplers.entry(wrap).or_insert_with(|| sampler(self.gpu, wrap, true)).clone()
    }
}

/// A trilinear sampler. Only a real GPU can afford to make it `anisotropic`.
pub(super) fn sampler(gpu: &Gpu, wrap: [Wrap; 2], anisotropic: bool) -> Sampler {
    let [address_mode_u, address_mode_v] = wrap.map(|wrap| match wrap {
        Wrap::Clamp => AddressMode::ClampToEdge,
        Wrap::Mirror => AddressMode::MirrorRepeat,
        _ => AddressMode::Repeat,
    });
    gpu.device().create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter: FilterMode::Linear,
        min_filter: FilterMode::Linear,
        mipmap_filter: wgpu::MipmapFilterMode::Linear,
        anisotropy_clamp: if anisotropic && !gpu.is_software() { 8 } else { 1 },
        ..Default::default()
    })
}

pub(super) fn upload(gpu: &Gpu, bitmap: &Bitmap, encoding: Encoding) -> TextureView {
    static LINEAR: LazyLock<[f32; 256]> =
        LazyLock::new(|| std::array::from_fn(|code| linear_from_srgb(code as f32 / 255.0)));
    let size = [bitmap.width, bitmap.height];
    let every = || {
        (0..bitmap.height).flat_map(|row| (0..bitmap.width).map(move |at| bitmap.texel(at, row)))
    };
    if encoding == Encoding::Height {
        let texels = every().map(|texel| f16::from_f32(texel.x - 0.5)).collect();
        let mean =
            |four: [f16; 4]| f16::from_f32(four.into_iter().map(f32::from).sum::<f32>() / 4.0);
        return with_levels(gpu, size, TextureFormat::R16Float, texels, mean);
    }
    let bytes = |texel: Vec4| texel.to_array().map(|value| (value * 255.0 + 0.5) as u8);
    let texels = match &bitmap.texels {
        Texels::Rgba(texels) => texels.clone(),
        _ => every().map(bytes).collect(),
    };
    let plain = |[a, b, c, d]: [[u8; 4]; 4], at: usize| {
        ((u16::from(a[at]) + u16::from(b[at]) + u16::from(c[at]) + u16::from(d[at]) + 2) / 4) as u8
    };
    if encoding == Encoding::Linear {
        let mean = |four| [plain(four, 0), plain(four, 1), plain(four, 2), plain(four, 3)];
        return with_levels(gpu, size, TextureFormat::Rgba8Unorm, texels, mean);
    }
    let linear = &*LINEAR;
    let light = |[a, b, c, d]: [[u8; 4]; 4], at: usize| {
        let of = |texel: [u8; 4]| linear[usize::from(texel[at])];
        encode_srgb((of(a) + of(b) + of(c) + of(d)) / 4.0)
    };
    let mean = |four| [light(four, 0), light(four, 1), light(four, 2), plain(four, 3)];
    with_levels(gpu, size, TextureFormat::Rgba8UnormSrgb, texels, mean)
}

/// Halves `texels` again and again, and uploads the levels that the adapter has room for.
fn with_levels<T: bytemuck::Pod + Send + Sync>(
    gpu: &Gpu,
    mut size: [u32; 2],
    format: TextureFormat,
    mut texels: Vec<T>,
    mean: impl Fn([T; 4]) -> T + Sync,
) -> TextureView {
    let side = gpu.device().limits().max_texture_dimension_2d;
    let mut levels = vec![(size, 0)];
    while size != [1, 1] {
        let [width, height] = size.map(|side| side as usize);
        size = size.map(|side| (side / 2).max(1));
        let [columns, rows] = size.map(|side| side as usize);
        let start = texels.len();
        texels.resize(start + columns * rows, T::zeroed());
        let (above, level) = texels[start - width * height..].split_at_mut(width * height);
        // An odd side has its spare texel in the middle, so that the image doesn't drift.
        let pair = |at: usize, of: usize| {
            let first = (2 * at + usize::from(of % 2 == 1 && 4 * at >= of)).min(of - 1);
            [first, (first + 1).min(of - 1)]
        };
        level.par_chunks_mut(columns).enumerate().for_each(|(y, row)| {
            let [upper, lower] = pair(y, height).map(|y| &above[y * width..][..width]);
            for (x, texel) in row.iter_mut().enumerate() {
                let [left, right] = pair(x, width);
                *texel = mean([upper[left], upper[right], lower[left], lower[right]]);
            }
        });
        levels.push((size, start));
    }
    levels.retain(|([width, height], _)| *width.max(height) <= side);
    kit::upload(gpu, levels[0].0, (format, levels.len()), &texels[levels[0].1..])
}

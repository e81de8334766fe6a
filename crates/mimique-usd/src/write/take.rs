//! A take as a mesh whose points have a sample for each frame.

use std::path::Path;

use glam::Vec3;
use mimique_core::{Progress, Result, Warnings};
use mimique_formats::scenes::{read_exported, surface_of};
use mimique_formats::takes::in_blocks;
use mimique_mesh::{Bounds, Mesh};
use mimique_rig::{FileSpace, Frame, Rate, Take};

use super::material::Looks;
use super::{ROOT, Text, extent, file_space, mesh, package, vectors};
use crate::names::Identifiers;

/// Writes `take` in `space`, with the faces, UVs and materials of `surface`. `.usdz` gives a package.
///
/// A take with no faces becomes bare points.
pub fn write_take(
    path: &Path,
    take: &dyn Take,
    space: FileSpace,
    surface: Option<&Mesh>,
    progress: &Progress,
    warnings: &mut Warnings,
) -> Result<()> {
    let (info, space) = (take.info(), file_space(space));
    let (polygons, surface) = surface_of(info, surface, warnings)?;
    let bare =
        polygons.filter(|_| surface.is_none()).map(|faces| Mesh::new(Vec::new(), faces.clone()));
    let surface = surface.or(bare.as_ref());
    let looks = surface.map(|surface| Looks::of(surface, ROOT, warnings)).unwrap_or_default();
    let rate = info.rate.unwrap_or(Rate::DEFAULT);
    let code = |index: usize| {
        info.start_frame.unwrap_or(0.0)
            + info
                .times
                .get(index)
                .map_or(index as f64, |time| (time * rate.fps() * 1e6).round() / 1e6)
    };
    let encode = |frame: &mut Frame, index: usize, (line, corners): &mut (String, Vec<Vec3>)| {
        read_exported(take, index, space, frame)?;
        *line =
            format!("            {}: {},\n", code(index), vectors(frame.points.iter().copied()));
        *corners =
            Bounds::of(frame.points.iter().copied()).iter().flat_map(|b| [b.min, b.max]).collect();
        Ok(())
    };
    progress.begin("Writing frames", info.frame_count as u64);
    let written = package::write(path, &looks.textures, |put| {
        let mut text =
            Text::layer(ROOT, space, Some((rate, [code(0), code(info.frame_count - 1)])));
        text.open("Xform", &ROOT[1..], &[]);
        match surface {
            Some(surface) => mesh::open(&mut text, (surface, mesh::NAME), &looks, &[]),
            None => text.open("Points", mesh::NAME, &[]),
        }
        text.block("point3f[] points.timeSamples = ");
        put(&text.drain())?;
        let mut reach = Vec::new();
        in_blocks(info, progress, encode, |(line, corners): &(String, Vec<Vec3>)| {
            reach = Bounds::of(reach.iter().chain(corners).copied())
                .iter()
                .flat_map(|b| [b.min, b.max])
                .collect();
            put(line)
        })?;
        text.close();
        text.line(format_args!("float3[] extent = {}", extent(reach)));
        match surface {
            Some(surface) => mesh::close(&mut text, surface, &looks, Identifiers::default()),
            None => {
                let millimeter = 0.001 / space.units.meters();
                text.line(format_args!(
                    "float[] widths = [{}] (interpolation = \"constant\")",
                    millimeter as f32
                ));
                text.close();
            }
        }
        text.text += &looks.text;
        text.close();
        put(&text.drain())
    });
    written.map_err(|error| error.in_file(path))
}

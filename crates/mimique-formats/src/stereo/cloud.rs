//! The PLY files of a folder of clouds.

use std::ops::Range;
use std::path::Path;

use glam::Vec3;
use mimique_core::{Error, Result};
use mimique_rig::{FileSpace, Units};

use crate::folder::names::file_name;
use crate::output::write_file;
use crate::space::record;

/// The name of the file of the frame with this `number`.
pub fn cloud_name(number: u64) -> String {
    format!("frame_{number:06}.ply")
}

/// Writes `points`, which are in metres, in `units`. Brightness is a grey, which any viewer shows.
pub fn write_cloud(path: &Path, points: &[Vec3], brightness: &[f32], units: Units) -> Result<()> {
    let mut header = String::from("ply\nformat binary_little_endian 1.0\n");
    let comment = record::text(FileSpace::new(units, Default::default()));
    header += &format!("comment {comment}\nelement vertex {}\n", points.len());
    header.extend(["x", "y", "z"].map(|axis| format!("property float {axis}\n")));
    header.extend(["red", "green", "blue"].map(|name| format!("property uchar {name}\n")));
    let scale = units.meters().recip() as f32;
    let row = |(point, level): (&Vec3, &f32)| {
        let mut row = [(level * 255.0 + 0.5) as u8; 15];
        row[..12].copy_from_slice((point * scale).to_array().map(f32::to_le_bytes).as_flattened());
        row
    };
    let rows: Vec<_> = points.iter().zip(brightness).map(row).collect();
    write_file(path, |output| {
        output.put(header + "end_header\n")?;
        output.put(rows.as_flattened())
    })
}

/// Removes the clouds that an earlier take left in `folder`: all but those with these `numbers`.
pub fn remove_clouds_but(folder: &Path, numbers: Range<u64>) -> Result<()> {
    let failed = |cause: std::io::Error| Error::io(folder, &cause);
    for entry in std::fs::read_dir(folder).map_err(failed)? {
        let file = entry.map_err(failed)?.path();
        let name = file_name(&file);
        let number = name.trim_matches(|letter: char| !letter.is_ascii_digit()).parse();
        if number.is_ok_and(|number| !numbers.contains(&number) && cloud_name(number) == name) {
            std::fs::remove_file(&file).map_err(|cause| Error::io(&file, &cause))?;
        }
    }
    Ok(())
}

//! Puts a layer and its textures on disk.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use mimique_core::{Error, Result};
use mimique_formats::output::write_file;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

/// Takes the next piece of a layer.
pub type Sink<'a> = dyn FnMut(&str) -> Result<()> + Send + 'a;

/// Image files, by their paths from the layer.
pub type Textures = BTreeMap<String, Vec<u8>>;

/// USDZ has no 64-bit sizes, so a package ends before 4 GiB.
const MOST_BYTES: usize = u32::MAX as usize - (1 << 24);

/// Writes the text that `layer` gives: for `.usdz` in a package, and else with `textures` beside it.
pub fn write(
    path: &Path,
    textures: &Textures,
    layer: impl FnOnce(&mut Sink) -> Result<()>,
) -> Result<()> {
    let failed = |cause: std::io::Error| Error::io(path, &cause);
    if !path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("usdz")) {
        return write_file(path, |output| {
            layer(&mut |text| output.put(text))?;
            let beside = |(name, bytes): (&String, &Vec<u8>)| {
                write_file(&path.with_file_name(name), |file| file.put(bytes))
            };
            textures.iter().try_for_each(beside)
        });
    }
    write_file(path, |output| {
        // Readers map a package's files in place, so they are stored, and aligned.
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Stored)
            .with_alignment(64);
        let mut package = ZipWriter::new(output);
        let mut size: usize = textures.values().map(Vec::len).sum();
        package.start_file("scene.usda", options).map_err(|cause| failed(cause.into()))?;
        layer(&mut |text| {
            size += text.len();
            if size > MOST_BYTES {
                return Err(Error::input(
                    "it is more than the 4 GiB that USDZ can hold",
                    "write .usda or .abc instead",
                ));
            }
            package.write_all(text.as_bytes()).map_err(failed)
        })?;
        for (name, bytes) in textures {
            package.start_file(name, options).map_err(|cause| failed(cause.into()))?;
            package.write_all(bytes).map_err(failed)?;
        }
        package.finish().map(drop).map_err(|cause| failed(cause.into()))
    })
}

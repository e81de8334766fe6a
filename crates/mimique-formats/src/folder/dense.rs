//! The bare surface of a mesh of millions of polygons, read with little memory.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use mimique_core::{Error, Progress, Result, limits};
use mimique_mesh::Mesh;

use super::MeshFormat;
use super::mesh_file::{MeshFile, read_start};
use crate::obj::Surface;

/// About how many bytes of an OBJ are held at a time.
const BLOCK: u64 = 1 << 20;

/// The points and polygons of an OBJ, PLY or STL file, in its own coordinates.
pub fn read_surface(path: &Path, progress: &Progress) -> Result<Mesh> {
    let start = read_start(path, 1 << 12)?;
    // UTF-16, and lines that end in a bare CR, have to be decoded whole.
    let is_plain = !start.contains(&0) && start.contains(&b'\n');
    if !is_plain || MeshFormat::of_content(path) != Some(MeshFormat::Obj) {
        let Mesh { points, polygons, .. } = MeshFile::read(path, &mut Default::default())?.mesh;
        return Ok(Mesh::new(points, polygons));
    }
    let failed = |cause| Error::io(path, &cause);
    let file = File::open(path).map_err(failed)?;
    progress.begin("Reading", file.metadata().map_err(failed)?.len());
    let (mut input, mut block, mut surface) =
        (BufReader::new(file), Vec::new(), Surface::default());
    loop {
        block.clear();
        (&mut input).take(BLOCK).read_to_end(&mut block).map_err(failed)?;
        let mut line = (&mut input).take(limits::LINE.most() as u64 + 1);
        let length = line.read_until(b'\n', &mut block).map_err(failed)?;
        limits::LINE.check(length).map_err(|error| error.in_file(path))?;
        if block.is_empty() {
            return surface.finish().map_err(|error| error.in_file(path));
        }
        let text =
            str::from_utf8(&block).map_or_else(|_| String::from_utf8_lossy(&block), Into::into);
        surface.add(text.trim_start_matches('\u{feff}')).map_err(|error| error.in_file(path))?;
        progress.advance(block.len() as u64)?;
    }
}

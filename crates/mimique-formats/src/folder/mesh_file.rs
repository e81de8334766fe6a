//! One mesh file, OBJ, PLY or STL, told apart by content.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use glam::Vec3;
use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_mesh::{Mesh, Polygons};
use mimique_rig::FileSpace;

use crate::look::Store;
use crate::obj::{self, Detail};
use crate::output::write_file;
use crate::ply::{self, Encoding};
use crate::space::{export_as_read, export_tidily, record};
use crate::stl;
use crate::text::{decode, read_bytes};

/// A format for writing meshes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum MeshFormat {
    /// Wavefront OBJ, with a material library.
    #[default]
    Obj,
    /// Binary PLY, little-endian.
    Ply,
    /// Binary PLY, big-endian.
    PlyBigEndian,
    /// PLY as text.
    PlyAscii,
}

impl MeshFormat {
    /// The format that the extension of `path` names.
    pub fn of_extension(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        [Self::Obj, Self::Ply].into_iter().find(|f| extension.eq_ignore_ascii_case(f.extension()))
    }

    pub(crate) fn extension(self) -> &'static str {
        if self == Self::Obj { "obj" } else { "ply" }
    }

    /// The format that the file at `path` begins in.
    pub(crate) fn of_content(path: &Path) -> Option<Self> {
        let start = read_start(path, 1 << 16).ok()?;
        let text = decode(&start);
        if ply::is_ply(&start) || ply::is_ply(text.as_bytes()) {
            return Some(Self::Ply);
        }
        obj::is_obj(&text).then_some(Self::Obj)
    }
}

/// Whether `path` is a file for the STL reader.
pub fn is_stl(path: &Path) -> bool {
    stl::is_stl(path) && MeshFormat::of_content(path).is_none()
}

/// At most the first `length` bytes of a file.
pub(crate) fn read_start(path: &Path, length: u64) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(length).read_to_end(&mut start));
    read.map(|_| start).map_err(|cause| Error::io(path, &cause))
}

/// A whole mesh in its file's coordinates.
pub(crate) struct MeshFile {
    pub mesh: Mesh,
    /// Its units and axes, if it records them.
    pub space: Option<FileSpace>,
    /// An OBJ's text from its first face on, which its siblings usually repeat.
    face_text: Option<String>,
}

/// Another pose of a [`MeshFile`].
pub(crate) struct Sibling {
    pub points: Vec<Vec3>,
    /// Its polygons, unless they are the same.
    pub other_polygons: Option<Polygons>,
}

impl MeshFile {
    pub fn read(path: &Path, warnings: &mut Warnings) -> Result<Self> {
        if is_stl(path) {
            let mesh = stl::parse(&read_bytes(path)?).map_err(|error| error.in_file(path))?;
            if mesh.points.is_empty() {
                return Err(Error::input("it holds no facets", "export it again").in_file(path));
            }
            return Ok(Self { mesh, space: None, face_text: None });
        }
        let (mut file, face_text) = parse(path, Detail::Everything)?;
        obj::read_libraries(path, &file.libraries, &mut file.mesh, warnings);
        if file.has_curves {
            let message = "its lines and curves were left out; only polygons are read";
            warnings.push_for(path, WarningKind::Dropped, message);
        }
        let space = record::find(&decode(&read_start(path, record::REACH)?));
        Ok(Self { mesh: file.mesh, space, face_text })
    }

    /// Reads the points and polygons of a file that should hold the same mesh.
    pub fn read_sibling(&self, path: &Path) -> Result<Sibling> {
        let (file, _) = parse(path, Detail::Geometry { known_faces: self.face_text.as_deref() })?;
        let same = file.has_known_faces || file.mesh.polygons == self.mesh.polygons;
        Ok(Sibling {
            points: file.mesh.points,
            other_polygons: (!same).then_some(file.mesh.polygons),
        })
    }
}

fn parse(path: &Path, detail: Detail) -> Result<(obj::Obj, Option<String>)> {
    let bytes = read_bytes(path)?;
    let from_ply =
        |bytes| ply::parse(bytes).map(|mesh| (obj::Obj { mesh, ..Default::default() }, None));
    // A PLY that an editor has saved must be decoded first, and a binary one must not be.
    let binary = ply::is_ply(&bytes) && bytes.windows(13).take(4096).any(|w| w == b"format binary");
    let text = if binary { "".into() } else { decode(&bytes) };
    let parsed = if binary {
        from_ply(&bytes)
    } else if ply::is_ply(text.as_bytes()) {
        from_ply(text.as_bytes())
    } else {
        obj::parse(&text, detail).and_then(|file| {
            // With no faces after it, a last number that lost digits would go unnoticed.
            let faceless = file.mesh.polygons.is_empty() && !file.has_known_faces;
            if faceless
                && matches!(detail, Detail::Geometry { known_faces: Some(_) })
                && text.ends_with(|c: char| !c.is_whitespace())
                && !file.mesh.points.is_empty()
            {
                let problem = "it ends in the middle of a line, before any face";
                return Err(Error::input(
                    problem,
                    "the file is cut short, so export or copy it again",
                ));
            }
            let start = file.faces_start.filter(|_| matches!(detail, Detail::Everything));
            Ok((file, start.map(|start| text[start..].to_owned())))
        })
    };
    let parsed = parsed.map_err(|error| error.in_file(path))?;
    if parsed.0.mesh.points.is_empty() {
        return Err(Error::input("it holds no vertices", "give an OBJ or PLY mesh").in_file(path));
    }
    Ok(parsed)
}

/// Encodes poses of one mesh.
pub(crate) struct Encoder<'a> {
    mesh: &'a Mesh,
    syntax: Syntax<'a>,
}

enum Syntax<'a> {
    Obj(obj::Writer<'a>),
    Ply(Encoding),
}

impl<'a> Encoder<'a> {
    /// An encoder for `mesh`. Any materials of an OBJ are written to `library` at once.
    pub fn new(
        mesh: &'a Mesh,
        format: MeshFormat,
        library: &Path,
        maps: &mut Store,
    ) -> Result<Self> {
        let syntax = match format {
            MeshFormat::Obj if mesh.polygon_materials.is_empty() => {
                Syntax::Obj(obj::Writer::new(mesh, None))
            }
            MeshFormat::Obj => {
                write_file(library, |output| output.put(obj::library(&mesh.materials, maps)))?;
                let name = library.file_name().unwrap_or_default().to_string_lossy();
                Syntax::Obj(obj::Writer::new(mesh, Some(&name)))
            }
            MeshFormat::Ply => Syntax::Ply(Encoding::LittleEndian),
            MeshFormat::PlyBigEndian => Syntax::Ply(Encoding::BigEndian),
            MeshFormat::PlyAscii => Syntax::Ply(Encoding::Ascii),
        };
        Ok(Self { mesh, syntax })
    }

    /// The file for the mesh with these `points`, in `space`.
    pub fn encode(&self, points: &[Vec3], space: FileSpace) -> Vec<u8> {
        let export =
            |(vertex, &point): (usize, &Vec3)| match self.mesh.points.get(vertex) == Some(&point) {
                true => export_as_read(space, point),
                false => export_tidily(space, point),
            };
        let points: Vec<Vec3> = points.iter().enumerate().map(export).collect();
        let comment = record::text(space);
        match &self.syntax {
            Syntax::Obj(writer) => writer.encode(&points, &comment),
            Syntax::Ply(encoding) => ply::encode(self.mesh, &points, &comment, *encoding),
        }
    }
}

//! What scene formats share: choosing objects, making one mesh of them, and writing a take.

use glam::Vec2;
use mimique_core::{Error, Result, WarningKind, Warnings, limits, suggest};
use mimique_mesh::{Group, Mesh, Polygons};
use mimique_rig::{FileSpace, Frame, Rig, Take, TakeInfo, TakeKind, Units, vocabulary};

use crate::folder::names::some_of;
pub use crate::gltf::read::{memory_from, reinterpret};
use crate::space::{SpaceHint, import_rig, record};
use crate::takes::read_whole;

/// Which of a file's meshes to read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Choice<'a> {
    /// Names or paths, with `*` and `?`. Naming an object chooses all below it.
    pub objects: &'a [String],
    /// The vertex count of the rig that they are to match, which decides if no object is named.
    pub vertices: Option<usize>,
}

impl Choice<'_> {
    /// The chosen ones of `meshes`, given as paths such as `/body/head` and vertex counts.
    pub fn among(&self, meshes: &[(&str, usize)], warnings: &mut Warnings) -> Result<Vec<usize>> {
        if meshes.is_empty() {
            return Err(Error::input("it holds no visible mesh", "export the head's polygons"));
        }
        let mut chosen = Vec::new();
        for pattern in self.objects {
            let found: Vec<_> =
                (0..meshes.len()).filter(|&mesh| is_named(meshes[mesh].0, pattern)).collect();
            if found.is_empty() {
                let names = meshes.iter().filter_map(|mesh| mesh.0.rsplit('/').next());
                let advice = match pattern.contains(['/', '|']) {
                    true => suggest(pattern, meshes.iter().map(|mesh| mesh.0)),
                    false => suggest(pattern, names),
                };
                return Err(Error::input(format!("no mesh matches \"{pattern}\""), advice));
            }
            let new: Vec<_> = found.into_iter().filter(|mesh| !chosen.contains(mesh)).collect();
            chosen.extend(new);
        }
        if chosen.is_empty() {
            chosen = self.unaided(meshes, warnings);
        }
        limits::VERTICES.check(chosen.iter().map(|&mesh| meshes[mesh].1 as u64).sum::<u64>())?;
        Ok(chosen)
    }

    fn unaided(&self, meshes: &[(&str, usize)], warnings: &mut Warnings) -> Vec<usize> {
        let all: Vec<_> = (0..meshes.len()).collect();
        let total = meshes.iter().map(|mesh| mesh.1).sum();
        if meshes.len() == 1 || self.vertices == Some(total) {
            return all;
        }
        let fits = |&mesh: &usize| Some(meshes[mesh].1) == self.vertices;
        let fitting: Vec<_> = all.iter().copied().filter(fits).collect();
        if let [only] = fitting[..] {
            let message = format!(
                "of its {} meshes only {} has the rig's vertices, so that was read; --object \
                 chooses others",
                meshes.len(),
                meshes[only].0
            );
            warnings.push(WarningKind::Guessed, message);
            return fitting;
        }
        let names = meshes.iter().map(|(path, count)| format!("{path} ({count} vertices)"));
        let message = format!(
            "its meshes were joined in this order: {}; --object chooses among them",
            some_of(names)
        );
        warnings.push(WarningKind::Guessed, message);
        all
    }
}

/// Whether `pattern` names the object at `path`, or one above it. Maya's `|` serves as `/`.
fn is_named(path: &str, pattern: &str) -> bool {
    let pattern = pattern.replace('|', "/");
    let steps: Vec<_> = path.split('/').filter(|step| !step.is_empty()).collect();
    let wanted: Vec<_> = pattern.split('/').filter(|step| !step.is_empty()).collect();
    let agree = |(step, wanted): (&&str, &&str)| {
        // A namespace may be left out.
        let spellings = [*step, step.rsplit(':').next().unwrap_or(step)];
        spellings.iter().any(|spelling| vocabulary::wildcard_match(wanted, spelling))
    };
    let starts = if pattern.starts_with('/') { 1 } else { steps.len() };
    !wanted.is_empty()
        && steps.windows(wanted.len()).take(starts).any(|run| run.iter().zip(&wanted).all(agree))
}

/// Faces as Alembic and USD store them.
#[derive(Clone, Copy, Debug)]
pub struct Faces<'a> {
    /// The number of corners of each.
    pub counts: &'a [i32],
    /// The vertex at every corner.
    pub corners: &'a [i32],
    /// Whether they run clockwise seen from outside, and so must be reversed.
    pub is_clockwise: bool,
}

impl Faces<'_> {
    /// The polygons of a mesh with `vertex_count` vertices.
    pub fn polygons(&self, vertex_count: usize) -> Result<Polygons> {
        let fail = |problem: String| Err(Error::input(problem, "export the mesh again"));
        limits::CORNERS.check(self.corners.len())?;
        if let Some(face) = self.counts.iter().position(|&count| count < 3) {
            return fail(format!("face {face} has {} corners", self.counts[face]));
        }
        let needed: u64 = self.counts.iter().map(|&count| count as u64).sum();
        if needed != self.corners.len() as u64 {
            let count = self.corners.len();
            return fail(format!("its faces need {needed} corners, but it has {count}"));
        }
        if let Some(vertex) = self.corners.iter().find(|&&v| v as u32 as usize >= vertex_count) {
            return fail(format!("a face uses vertex {vertex}, but there are {vertex_count}"));
        }
        let corners = self.in_order(self.corners.iter().map(|&vertex| vertex as u32).collect());
        let mut rest = &corners[..];
        Ok(self.counts.iter().filter_map(|&count| rest.split_off(..count as usize)).collect())
    }

    /// Puts values for each of the file's corners in the order of the polygons' corners.
    fn in_order(&self, mut values: Vec<u32>) -> Vec<u32> {
        let mut rest = &mut values[..];
        for &count in self.counts.iter().filter(|_| self.is_clockwise) {
            if let Some(face) = rest.split_off_mut(..count as usize) {
                face.reverse();
            }
        }
        values
    }

    /// Gives `mesh`, which has these faces, UVs for each corner or else for each vertex.
    ///
    /// It returns `false`, and changes nothing, if they don't fit it.
    pub fn paint(
        &self,
        mesh: &mut Mesh,
        (uvs, indices): (Vec<Vec2>, Option<&[i32]>),
        is_per_vertex: bool,
    ) -> bool {
        let indices: Vec<u32> = match indices {
            Some(indices) => indices.iter().map(|&index| index as u32).collect(),
            None => (0..uvs.len() as u32).collect(),
        };
        let needed = if is_per_vertex { mesh.points.len() } else { self.corners.len() };
        let fit = indices.len() == needed
            && indices.iter().all(|&index| (index as usize) < uvs.len())
            && uvs.iter().all(|uv| uv.is_finite());
        if fit {
            mesh.corner_uvs = match is_per_vertex {
                true => mesh.polygons.corners().iter().map(|&v| indices[v as usize]).collect(),
                false => self.in_order(indices),
            };
            mesh.uvs = uvs;
        }
        fit
    }
}

/// One mesh of `parts`. If there are several, each becomes a group of its name.
///
/// Materials of one name become one. Either all parts have materials or none does.
pub fn join(mut parts: Vec<(String, Mesh)>) -> Mesh {
    if parts.len() == 1 {
        return parts.swap_remove(0).1;
    }
    let has_uvs = parts.iter().any(|part| !part.1.corner_uvs.is_empty());
    let has_colors = parts.iter().any(|part| !part.1.colors.is_empty());
    let mut whole = Mesh::default();
    for (name, part) in parts {
        let (vertices, faces) = (whole.points.len() as u32, whole.polygons.len() as u32);
        for polygon in part.polygons.iter() {
            whole.polygons.push(&polygon.iter().map(|v| v + vertices).collect::<Vec<_>>());
        }
        whole.points.extend(part.points);
        if has_uvs {
            let first = whole.uvs.len() as u32;
            whole.corner_uvs.extend(part.corner_uvs.iter().map(|uv| uv + first));
            whole.corner_uvs.resize(whole.polygons.corners().len(), first);
            whole.uvs.extend(if part.uvs.is_empty() { vec![Vec2::ZERO] } else { part.uvs });
        }
        if has_colors {
            whole.colors.extend(part.colors);
            whole.colors.resize(whole.points.len(), [1.0; 4]);
        }
        let mut places = Vec::new();
        for material in part.materials {
            let known = whole.materials.iter().position(|other| other.name == material.name);
            places.push(known.unwrap_or(whole.materials.len()) as u32);
            whole.materials.extend(known.is_none().then_some(material));
        }
        whole.polygon_materials.extend(part.polygon_materials.iter().map(|&m| places[m as usize]));
        let own = Group::new(name, (0..part.polygons.len() as u32).collect());
        for mut group in [own].into_iter().chain(part.groups) {
            group.polygons.iter_mut().for_each(|polygon| *polygon += faces);
            match whole.groups.iter_mut().find(|other| other.name == group.name) {
                Some(other) => {
                    other.polygons.extend(group.polygons);
                    other.polygons.sort_unstable();
                    other.polygons.dedup();
                }
                None => whole.groups.push(group),
            }
        }
    }
    whole
}

/// A rig with no shapes, from a mesh in its file's coordinates. Units that nobody states are guessed.
pub fn bare_rig(mesh: Mesh, hint: &SpaceHint, warnings: &mut Warnings) -> Result<Rig> {
    let mut rig = Rig::new(mesh, Vec::new())?;
    import_rig(&mut rig, hint, None, warnings);
    Ok(rig)
}

/// The units of a rig that is still in its file's coordinates, with a warning that they are a guess.
pub fn guess_units(rig: &Rig, warnings: &mut Warnings) -> Units {
    crate::space::guess_rig_units(rig, warnings)
}

/// The note in which a file that we write records `space`.
pub fn space_note(space: FileSpace) -> String {
    record::text(space)
}

/// The space in a [`space_note`].
pub fn noted_space(note: &str) -> Option<FileSpace> {
    record::find(note)
}

/// The faces with which a take is written, and `mesh` if it is the take's. Both may be absent.
pub fn surface_of<'a>(
    info: &'a TakeInfo,
    mesh: Option<&'a Mesh>,
    warnings: &mut Warnings,
) -> Result<(Option<&'a Polygons>, Option<&'a Mesh>)> {
    if limits::FRAMES.check(info.frame_count)? == 0 {
        return Err(info.blame(Error::input("the take is empty", "give one with frames")));
    }
    if !info.marker_names.is_empty() {
        let message = "the format can't hold the markers' names; write .trc or .c3d to keep them";
        warnings.push(WarningKind::Dropped, message);
    }
    if info.kind != TakeKind::Mesh {
        return Ok((None, None));
    }
    let mesh = mesh.filter(|m| m.points.len() == info.point_count && !m.polygons.is_empty());
    let polygons = mesh.map(|mesh| &mesh.polygons).or(info.polygons.as_ref());
    let polygons = polygons.filter(|polygons| !polygons.is_empty());
    if polygons.is_none() {
        let message = "the take has no faces, so it was written as points; --rig gives it faces";
        warnings.push(WarningKind::Missing, message);
    }
    Ok((polygons, mesh))
}

/// Reads frame `index` into `space`, for a format that can't mark a gap.
pub fn read_exported(
    take: &dyn Take,
    index: usize,
    space: FileSpace,
    frame: &mut Frame,
) -> Result<()> {
    let info = take.info();
    read_whole(take, index, frame)?;
    if info.kind != TakeKind::Cloud && frame.points.len() != info.point_count {
        let problem = format!("frame {index} lacks the take's {} points", info.point_count);
        return Err(info.blame(Error::input(problem, "correct the take")));
    }
    frame.points.iter_mut().for_each(|point| *point = space.export(*point));
    Ok(())
}

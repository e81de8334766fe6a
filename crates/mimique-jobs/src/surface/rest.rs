//! Reads a rest mesh and checks that it belongs to the input.

use std::path::Path;

use mimique_core::{Error, Result, WarningKind};
use mimique_mesh::{Adjacency, Bounds, Mesh};
use mimique_rig::Rig;

use crate::content::Content;
use crate::{Runner, Settings};

/// No pose is this many times larger or smaller than its rest mesh, but other units are.
const OTHER_UNITS: f32 = 5.0;
/// Few poses are this many times larger or smaller.
const OTHER_SIZE: f32 = 1.3;

impl Runner {
    /// The mesh, or the rig's neutral, at `path`. If it states no units it has those of `input`.
    pub(super) fn rest_of(&mut self, input: &Rig, path: &Path) -> Result<Mesh> {
        let shared =
            Some(input.space).filter(|_| !Content::of(path).is_ok_and(Content::states_units));
        let own = Settings {
            rig_units: shared.map(|space| space.units),
            rig_axes: shared.map(|space| space.axes),
            offline: self.settings.offline,
            allowed_folders: self.settings.allowed_folders.clone(),
            ..Settings::default()
        };
        let settings = std::mem::replace(&mut self.settings, own);
        let rest = self.open_rig(path);
        self.settings = settings;
        let rest = rest?.mesh;
        let times = check(&input.mesh, &rest).map_err(|error| error.in_file(path))?;
        if times.is_normal() && times.max(times.recip()) > OTHER_SIZE {
            let message = format!(
                "the rest mesh is {times:.2} times the input's size, and so is the detail that it \
                 gives; check that both are in the same units"
            );
            self.warnings.push_for(path, WarningKind::Guessed, message);
        }
        Ok(rest)
    }
}

/// Fails unless `rest` has `count` vertices.
pub(super) fn check_count(count: usize, rest: &Mesh) -> Result<()> {
    if rest.points.len() == count {
        return Ok(());
    }
    let problem =
        format!("the rest mesh has {} vertices, but the input has {count}", rest.points.len());
    Err(Error::input(problem, "give the mesh that the input is a pose of, exported the same way"))
}

/// Fails unless `mesh` can be a pose of `rest`. Returns how many times larger `rest` is.
fn check(mesh: &Mesh, rest: &Mesh) -> Result<f32> {
    let count = mesh.points.len();
    check_count(count, rest)?;
    let [own, other] = [mesh, rest].map(|mesh| Adjacency::new(count, &mesh.polygons, None));
    // One may be the other in triangles, which only adds edges.
    let agrees = |vertex: &usize| {
        let within = |a: &[u32], b: &[u32]| a.iter().all(|neighbor| b.contains(neighbor));
        let (own, other) = (own.of(*vertex), other.of(*vertex));
        own.iter().filter(|neighbor| other.contains(neighbor)).count() >= 2
            || within(own, other)
            || within(other, own)
    };
    if let Some(vertex) = (0..count).find(|vertex| !agrees(vertex)) {
        let problem =
            format!("the rest mesh has another vertex order: vertex {vertex} has other neighbours");
        return Err(Error::input(problem, "export both with the vertex order kept"));
    }
    let times = size(rest) / size(mesh);
    if times.is_normal() && times.max(times.recip()) > OTHER_UNITS {
        let problem = format!("the rest mesh is {times:.3} times the input's size");
        return Err(Error::input(problem, "export both in the same units"));
    }
    Ok(times)
}

/// The median distance from the mean point, which a stray vertex doesn't change.
fn size(mesh: &Mesh) -> f32 {
    let center = mesh.points.iter().map(|point| point.as_dvec3()).sum::<glam::DVec3>();
    let center = (center / mesh.points.len() as f64).as_vec3();
    let mut distances: Vec<f32> = mesh.points.iter().map(|point| point.distance(center)).collect();
    distances.sort_unstable_by(f32::total_cmp);
    distances.get(distances.len() / 2).copied().unwrap_or_default()
}

/// Whether two meshes of one vertex count have the same points, but for rounding.
pub(super) fn coincide(a: &Mesh, b: &Mesh) -> bool {
    let size = Bounds::of(a.points.iter().copied()).map_or(0.0, |bounds| bounds.size().length());
    a.points.iter().zip(&b.points).all(|(a, &b)| a.distance(b) <= 1e-6 * size)
}

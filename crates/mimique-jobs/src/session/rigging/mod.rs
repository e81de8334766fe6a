//! Rigs heads in memory: landmarks, transfer, bandage and relax, check and repair.

mod brush;

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub use mimique_check::{check_rig, repair_rig};
use mimique_core::{Error, Result};
use mimique_formats::landmarks as file;
pub use mimique_formats::landmarks::{LandmarkFile, Section};
use mimique_mesh::Mesh;
use mimique_rig::Rig;
pub use mimique_rigging::RiggingOptions;
use mimique_rigging::Twin;

pub use self::brush::{Brush, Dab, Sculptor, Stroke, shape_pose};
use super::Remainder;
use crate::format::has_extension;
use crate::landmarks::named;
use crate::surface::LEAST_TURN_DEGREES;
pub use crate::surface::tool::Tool;
use crate::surface::tool::{Region, part};
use crate::transfer::{Extras, check_template};
use crate::{ExpressionSet, Finding, Runner};

/// A head, with the name that messages should call it by.
pub type Head<'a> = (&'a Path, &'a Rig);

/// What is found of a face.
#[derive(Clone, Debug, PartialEq)]
pub struct Found {
    /// Its landmarks, as `mimique landmarks` writes them.
    pub landmarks: Section,
    /// The point between its eyes.
    pub origin: glam::Vec3,
    /// About its height from chin to crown.
    pub size: f32,
}

/// Reads a head or a template as `mimique transfer` does, with its own setup file and no other.
///
/// A head whose file is animated needs [`RiggingOptions::bake_joints`].
pub fn open_head(runner: &mut Runner, path: &Path) -> Result<(Rig, Remainder)> {
    let mut reader = runner.for_head();
    let file = reader.rig_file(path);
    runner.warnings.absorb(reader.warnings, None);
    file.map(Remainder::of)
}

/// Finds the landmarks of `head`. Those that are `given` override them.
pub fn find_landmarks(runner: &mut Runner, (name, rig): Head, given: &Section) -> Result<Found> {
    let survey = runner.survey(name, rig, None, &named(given.clone())?)?;
    let landmarks = survey.landmarks.iter().map(|mark| (mark.name.clone(), mark.point)).collect();
    Ok(Found { landmarks, origin: survey.frame.origin, size: survey.frame.size })
}

/// Whether the file at `path` says near its start that it holds landmarks.
pub fn is_landmark_file(path: &Path) -> bool {
    let mut start = Vec::new();
    has_extension(path, "json")
        && path.is_file()
        && File::open(path).and_then(|file| file.take(256).read_to_end(&mut start)).is_ok()
        && mimique_formats::text::decode(&start).contains("\"mimique-landmarks\"")
}

/// Reads a landmark file, and gives each known landmark its usual name.
pub fn read_landmarks(
    runner: &mut Runner,
    path: &Path,
    template: &Rig,
    head: &Rig,
) -> Result<LandmarkFile> {
    let read = runner.read_landmarks(Some(path), head, Some(template))?;
    let mut pairs = LandmarkFile::default();
    [pairs.target, pairs.source] =
        read.map(|own| own.iter().map(|mark| (mark.name.clone(), mark.point)).collect());
    Ok(pairs)
}

/// Writes the file that `mimique transfer --landmarks` takes.
pub fn write_landmarks(
    path: &Path,
    template: &Rig,
    head: &Rig,
    pairs: &LandmarkFile,
) -> Result<()> {
    let source = (!pairs.source.is_empty()).then_some((&template.mesh, &pairs.source[..]));
    file::write(path, (&head.mesh, &pairs.target), source)
}

/// `head` with the controls of `template`, as `mimique transfer` makes it.
///
/// `pairs` override the landmarks that are found, and the sets in `add` are built afterwards.
pub fn transfer(
    runner: &mut Runner,
    template: Head,
    head: Head,
    pairs: &LandmarkFile,
    options: &RiggingOptions,
    add: &[ExpressionSet],
) -> Result<Rig> {
    for (name, rig) in [template, head] {
        rig.validate().map_err(|error| error.in_file(name))?;
    }
    check_template(template)?;
    runner.about(template.0, |_, _| options.check(template.1))?;
    let twin = Twin::of_heads(template.1, head.1);
    let given = [named(pairs.target.clone())?, named(pairs.source.clone())?];
    let surveys = twin.is_none().then(|| runner.survey_pair(template, head, None, given));
    let surveys = surveys.transpose()?;
    let extras = Extras { options, examples: &[], add };
    runner.rigged(template.1, head, (twin.as_ref(), surveys.as_ref()), extras)
}

/// Bandages or relaxes `points`, a pose of `rest`, as the commands do one mesh.
///
/// `mask` has a weight for each vertex. To bandage positions, `rest` may be the pose itself.
pub fn edit_points(rest: &Mesh, points: &mut [glam::Vec3], mask: &[f32], tool: Tool) -> Result<()> {
    tool.validate()?;
    let count = rest.points.len();
    for (what, length) in [("pose", points.len()), ("mask", mask.len())] {
        if length != count {
            let problem = format!("the {what} has {length} vertices, but the mesh has {count}");
            return Err(Error::input(problem, "give one value for each vertex of the mesh"));
        }
    }
    if let Some(vertex) = (0..count).find(|&v| !(points[v].is_finite() && mask[v] >= 0.0)) {
        let problem = format!("vertex {vertex} has an unusable position or weight");
        return Err(Error::input(problem, "give finite positions, and weights from 0 to 1"));
    }
    let mut weld = Rig::new(rest.clone(), Vec::new())?.weld_map();
    part(&mut weld, points);
    let least_turn = LEAST_TURN_DEGREES.to_radians();
    tool.prepare(Region { mesh: rest, weld, mask: mask.to_vec(), least_turn })?(points);
    Ok(())
}

/// The value of each control in the pose that shows `finding`.
pub fn pose_of(rig: &Rig, finding: &Finding) -> Vec<f64> {
    let mut controls = rig.graph.defaults();
    for (at, name) in finding.names.iter().enumerate() {
        let Some(node) = rig.graph.find(name) else { continue };
        let Some(control) = rig.graph.control_index(node) else { continue };
        let full = rig.graph.nodes()[node].max.min(1.0);
        controls[control] = finding.values.get(at).copied().unwrap_or(full);
    }
    controls
}

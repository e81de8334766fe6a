//! A stage's meshes as a take.

use std::sync::Arc;

use glam::Vec3;
use mimique_core::{Error, Result, Warnings};
use mimique_formats::scenes;
use mimique_formats::takes::{MovingMesh, Poses, Timing};
use mimique_mesh::Mesh;

use super::material::Materials;
use crate::FORMAT;
use crate::scene::{Model, Part, Stage};

/// How many samples are compared to tell whether a mesh keeps its topology.
const PROBES: usize = 8;

struct Moving {
    stage: Arc<Stage>,
    model: Model,
    codes: Vec<f64>,
    /// The first frame, which alone is given materials.
    first: Mesh,
}

pub fn read(stage: Arc<Stage>, model: Model, warnings: &mut Warnings) -> Result<MovingMesh> {
    let (mut keys, mut changes_topology) = (model.keys(&stage), false);
    for part in &model.parts {
        let prim = &stage.prims[part.prim];
        keys.extend(prim.attributes["points"].samples.iter().map(|sample| sample.0));
        changes_topology |= changes(&stage, part).map_err(|error| error.at(&prim.path))?;
    }
    let codes = stage.frames(keys, !changes_topology)?;
    let first = joined(
        &stage,
        &model,
        codes[0],
        (!changes_topology).then(|| Materials::new(&stage)),
        warnings,
    )?;
    Ok(MovingMesh {
        format: FORMAT,
        times: Timing::Seconds(codes.iter().map(|code| code / stage.codes_per_second).collect()),
        scene_rate: stage.rate(),
        stated: stage.space(),
        recorded: None,
        changes_topology,
        poses: Box::new(Moving { stage, model, codes, first }),
    })
}

/// Whether samples from across `part` differ in their vertex count or their faces.
fn changes(stage: &Stage, part: &Part) -> Result<bool> {
    let prim = &stage.prims[part.prim];
    for name in ["points", "faceVertexCounts", "faceVertexIndices"] {
        let mut keys: Vec<f64> =
            prim.get(name).iter().flat_map(|attribute| attribute.keys()).collect();
        if keys.len() > PROBES {
            keys = (0..PROBES).map(|probe| keys[probe * (keys.len() - 1) / (PROBES - 1)]).collect();
        }
        let mark = |&key: &f64| match name {
            "points" => stage.points(prim, name, Some(key)).map(|points| vec![points.len() as i32]),
            _ => stage.integers(prim, name, Some(key)),
        };
        let marks: Vec<_> = keys.iter().map(mark).collect::<Result<_>>()?;
        if marks.iter().any(|mark| *mark != marks[0]) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn joined(
    stage: &Stage,
    model: &Model,
    code: f64,
    mut materials: Option<Materials>,
    warnings: &mut Warnings,
) -> Result<Mesh> {
    let mesh = |(part, points): (&Part, Vec<Vec3>)| {
        let prim = &stage.prims[part.prim];
        let mesh = part.mesh(stage, Some(code), (points, model.rest(stage, part)?), warnings);
        let mut mesh = mesh.map_err(|error| error.at(&prim.path))?;
        if let Some(materials) = &mut materials {
            materials.paint(model, part, &mut mesh, warnings)?;
        }
        Ok((prim.name(), mesh))
    };
    let posed = model.parts.iter().zip(model.posed(stage, Some(code))?);
    posed.map(mesh).collect::<Result<_>>().map(scenes::join)
}

impl Poses for Moving {
    fn fill(&self, index: usize, points: &mut [Vec3]) -> Result<()> {
        let posed = self.model.posed(&self.stage, Some(self.codes[index]))?.concat();
        if posed.len() != points.len() {
            return Err(Error::input(
                format!("it has {} vertices here, but {} at first", posed.len(), points.len()),
                "choose frames with --range, or fit it with --clouds",
            ));
        }
        points.copy_from_slice(&posed);
        Ok(())
    }

    fn mesh(&self, index: usize) -> Result<Mesh> {
        match index {
            0 => Ok(self.first.clone()),
            _ => joined(&self.stage, &self.model, self.codes[index], None, &mut Warnings::new()),
        }
    }
}

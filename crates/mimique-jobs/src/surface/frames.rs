//! Applies a tool to every frame of a take, as the frames are written.

use std::path::Path;

use mimique_core::{Error, Progress, Result};
use mimique_mesh::Mesh;
use mimique_rig::{Frame, Rig, Take, TakeInfo, TakeKind};
use rayon::prelude::*;

use super::SurfaceSettings;
use super::rest::check_count;
use super::tool::{Edit, Region, Tool, part};
use crate::target::Target;
use crate::{Runner, Written};

struct Edited<'a> {
    take: &'a dyn Take,
    edit: Edit<'a>,
}

impl Take for Edited<'_> {
    fn info(&self) -> &TakeInfo {
        self.take.info()
    }

    fn read(&self, index: usize, frame: &mut Frame) -> Result<()> {
        self.take.read(index, frame).map(|()| (self.edit)(&mut frame.points))
    }
}

impl Runner {
    pub(super) fn edit_take(
        &mut self,
        input: &Path,
        target: &Target,
        settings: &SurfaceSettings,
        tool: Tool,
    ) -> Result<Written> {
        let rest = settings.rest.as_deref().map(|rest| self.rig_for_takes(rest)).transpose()?;
        let rest_states_units = rest.as_ref().is_none_or(|rest| rest.1);
        let rest = rest.map(|rest| rest.0.rig);
        let opened = self.take_file(input, rest.as_ref(), rest_states_units)?;
        let take = &*opened.take;
        let mesh = self.about(input, |_, _| surface(take, rest.as_ref().map(|rest| &rest.mesh)))?;
        let mut own = opened.mesh.filter(|own| !own.polygons.is_empty()).unwrap_or(mesh.clone());
        let mask = self.mask(settings, &[&own, &mesh])?;
        // The colours of one mesh need not be those of every frame.
        own.colors.clear();
        let edit = self.about(input, |progress, _| {
            let weld = weld(&mesh, take, progress)?;
            tool.prepare(Region { mesh: &mesh, weld, mask, least_turn: 0.0 })
        })?;
        self.write_retimed(target, (&Edited { take, edit }, input), opened.space, Some(&own))
    }
}

/// The `rest` mesh, or else the take's first frame, with the polygons of whichever has them.
fn surface(take: &dyn Take, rest: Option<&Mesh>) -> Result<Mesh> {
    let info = take.info();
    mimique_fit::refuse_clouds(info)?;
    if info.kind != TakeKind::Mesh {
        return Err(Error::input(
            "its points have no surface",
            "if they are a mesh's vertices, name it with --rest",
        ));
    }
    let mut mesh = rest.cloned().unwrap_or_default();
    if rest.is_none() {
        let mut first = Frame::default();
        take.read(0, &mut first)?;
        mesh.points = first.points;
    }
    check_count(info.point_count, &mesh)?;
    match &info.polygons {
        Some(polygons) if mesh.polygons.is_empty() => Ok(Mesh::new(mesh.points, polygons.clone())),
        _ => Ok(mesh),
    }
}

/// The seams of `mesh` that stay shut in every frame.
fn weld(mesh: &Mesh, take: &dyn Take, progress: &Progress) -> Result<Vec<u32>> {
    let mut weld = Rig::new(mesh.clone(), Vec::new())?.weld_map();
    if weld.iter().zip(0..).all(|(&first, vertex)| first == vertex) {
        return Ok(weld);
    }
    let count = take.info().frame_count;
    progress.begin("Finding seams", count as u64);
    let mut frames = vec![Frame::default(); rayon::current_num_threads()];
    for start in (0..count).step_by(frames.len()) {
        let block = frames.par_iter_mut().zip(start..count);
        let read: Vec<_> = block.map(|(frame, at)| take.read(at, frame).map(|()| frame)).collect();
        for frame in read {
            part(&mut weld, &frame?.points);
            progress.advance(1)?;
        }
    }
    Ok(weld)
}

//! Bandages and relaxes a mesh, some of a rig's shapes, or every frame of a take.

mod frames;
mod rest;
pub(crate) mod shapes;
pub(crate) mod tool;

use std::path::{Path, PathBuf};

use mimique_core::{Error, Result, WarningKind};
use mimique_formats::mask;
use mimique_mesh::Mesh;
pub use mimique_mesh::RelaxOptions;
use mimique_rig::Rig;
pub use mimique_sculpt::bandage::BandageOptions;

use self::tool::{Region, Tool, part};
use crate::content::Content;
use crate::save::{RIG, TAKE};
use crate::target::{Target, stem};
use crate::{Runner, Written};

/// A single pose that is turned less than this from rest keeps its plain offsets. Frames always
/// turn the rest mesh, since a threshold would show as a jump.
pub(crate) const LEAST_TURN_DEGREES: f64 = 10.0;

/// What [`Runner::bandage`] and [`Runner::relax`] work on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SurfaceSettings {
    /// A mask file, a group or material, or `colors`. Without one, every vertex has weight 1.
    pub mask: Option<String>,
    /// The mesh, or the rig whose neutral, the input is a pose of.
    pub rest: Option<PathBuf>,
    /// The shapes of a rig to work on, with `*` and `?`. The rest mesh is then its neutral.
    pub shapes: Vec<String>,
    /// Whether a bandage refills positions, and takes only polygons and weights from `rest`.
    pub positions: bool,
}

impl Runner {
    /// Refills the masked region of a mesh, of a rig's shapes or of a take from what is round it.
    ///
    /// With a rest mesh it refills the offsets from that, which keeps its detail.
    pub fn bandage(
        &mut self,
        input: impl AsRef<Path>,
        output: impl AsRef<Path>,
        settings: &SurfaceSettings,
        options: &BandageOptions,
    ) -> Result<Written> {
        options.validate()?;
        if settings.positions && !settings.shapes.is_empty() {
            return Err(Error::usage("shapes are offsets, not positions", "drop --positions"));
        }
        let has_rest = settings.rest.is_some() || !settings.shapes.is_empty();
        let tool = if has_rest && !settings.positions { Tool::Offsets } else { Tool::Positions };
        self.edit_surface(input.as_ref(), output.as_ref(), settings, tool(*options))
    }

    /// Relaxes a mesh, a rig's shapes or a take towards the edge flow and detail of a rest mesh.
    pub fn relax(
        &mut self,
        input: impl AsRef<Path>,
        output: impl AsRef<Path>,
        settings: &SurfaceSettings,
        options: &RelaxOptions,
    ) -> Result<Written> {
        options.validate()?;
        if settings.rest.is_none() && settings.shapes.is_empty() {
            let advice = "name it with --rest, or for a rig choose shapes, as in --shapes '*'";
            return Err(Error::usage("relaxing needs a rest mesh", advice));
        }
        self.edit_surface(input.as_ref(), output.as_ref(), settings, Tool::Relax(*options))
    }

    fn edit_surface(
        &mut self,
        input: &Path,
        output: &Path,
        settings: &SurfaceSettings,
        tool: Tool,
    ) -> Result<Written> {
        let content = self.allowing(|_| Content::of(input))?;
        let is_take = matches!(content, Content::Take(_));
        if matches!(content, Content::Clip(_)) || is_take && !settings.shapes.is_empty() {
            let wanted = if is_take { "a rig" } else { "a mesh, a rig or a take" };
            return Err(content.is_not(wanted, input));
        }
        if !is_take && self.settings.range.is_some() {
            return Err(Error::usage("--range doesn't apply to a file that is no take", "drop it"));
        }
        let choices = if is_take { TAKE } else { RIG };
        let target = choices.target(output, self.settings.format, &stem(input))?;
        let others =
            settings.rest.as_deref().into_iter().chain(settings.mask.iter().map(Path::new));
        self.guard(Some(input), others).claim(&target, input)?;
        match is_take {
            true => self.edit_take(input, &target, settings, tool),
            false => self.edit_mesh_or_shapes(input, &target, settings, tool),
        }
    }

    fn edit_mesh_or_shapes(
        &mut self,
        input: &Path,
        target: &Target,
        settings: &SurfaceSettings,
        tool: Tool,
    ) -> Result<Written> {
        let mut file = self.rig_file(input)?;
        target.check_suits(&file)?;
        let rig = &file.rig;
        let rest = settings.rest.as_deref().map(|rest| self.rest_of(rig, rest)).transpose()?;
        let chosen = self.chosen_shapes(input, rig, rest.as_ref(), settings)?;
        if !chosen.is_empty() {
            target.check_holds_shapes()?;
        }
        let rest = rest.as_ref().filter(|_| chosen.is_empty()).unwrap_or(&rig.mesh);
        let mask = self.mask(settings, &[&rig.mesh, rest])?;
        let mut mesh = if rig.mesh.polygons.is_empty() { rest } else { &rig.mesh }.clone();
        mesh.points.clone_from(&rest.points);
        let mut weld = rig.weld_map();
        part(&mut weld, &rest.points);
        let region =
            Region { mesh: &mesh, weld, mask, least_turn: LEAST_TURN_DEGREES.to_radians() };
        let rig = &mut file.rig;
        self.about(input, |progress, _| {
            let edit = tool.prepare(region)?;
            match chosen.is_empty() {
                true => edit(&mut rig.mesh.points),
                false => rig.shapes = shapes::edited(rig, &chosen, &edit, progress)?,
            }
            Ok(())
        })?;
        self.write_rig(target, &file)
    }

    /// The shapes to work on, or none if the work is on the neutral.
    fn chosen_shapes(
        &mut self,
        input: &Path,
        rig: &Rig,
        rest: Option<&Mesh>,
        settings: &SurfaceSettings,
    ) -> Result<Vec<usize>> {
        let rests_on_neutral = rest.map(|rest| rest::coincide(&rig.mesh, rest));
        self.about(input, |_, warnings| match (settings.shapes.is_empty(), rests_on_neutral) {
            (false, Some(false)) => {
                Err(Error::usage("the rest mesh of a rig's shapes is its neutral", "drop --rest"))
            }
            (false, _) => shapes::select(rig, &settings.shapes),
            _ if rig.shapes.is_empty() => Ok(Vec::new()),
            (true, Some(true)) if !settings.positions => {
                let message = "the rest mesh is its neutral, so all its shapes were taken; \
                               --shapes chooses some";
                warnings.push(WarningKind::Guessed, message);
                Ok((0..rig.shapes.len()).collect())
            }
            (true, _) => {
                let message = "only its neutral was taken, and the shapes keep their offsets; \
                               --shapes works on those instead";
                warnings.push(WarningKind::Guessed, message);
                Ok(Vec::new())
            }
        })
    }

    /// The weight of each vertex. A pose may lack the groups, UVs or colours that its rest mesh has.
    fn mask(&mut self, settings: &SurfaceSettings, [own, rest]: &[&Mesh; 2]) -> Result<Vec<f32>> {
        let Some(spec) = &settings.mask else { return Ok(vec![1.0; own.points.len()]) };
        let mut read = |mesh| mask::read(spec, mesh, &mut self.warnings);
        let weights = read(own).or_else(|error| read(rest).map_err(|_| error))?.weights().to_vec();
        if let Some(vertex) = weights.iter().position(|&weight| weight > 1.0) {
            let message = format!("weights above 1, such as vertex {vertex}'s, count as 1");
            self.warnings.push_for(Path::new(spec), WarningKind::Repaired, message);
        }
        Ok(weights)
    }
}

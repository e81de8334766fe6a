//! Registers one head to another, whatever their topologies.
//!
//! [`wrap`] warps the source roughly onto the target by the landmarks that their surveys share,
//! then draws its skin onto the target's with falling stiffness. Both skins are labelled as upper
//! or lower and inside or outside, and only like is matched with like. Eyeballs, teeth and lashes
//! follow, each in its own way. [`wrap_scan`] does without the target's survey.

mod correspond;
mod distance;
mod ears;
mod elastic;
mod finder;
mod folds;
mod guides;
mod head;
mod inside;
mod matcher;
mod mouth;
mod parts;
mod register;
mod riders;
mod rim;
mod scan;
mod sides;
mod skin;
mod warp;
mod weld;

use glam::Vec3;
use mimique_core::{Error, Progress, Result, WarningKind, Warnings};
use mimique_landmarks::Survey;
use mimique_mesh::{Mask, SurfacePoint};
use mimique_rig::Rig;
use rayon::prelude::*;

pub use crate::distance::Distance;
use crate::guides::{Guide, guidance};
use crate::head::Head;
use crate::inside::{Shell, outer_skin};
use crate::parts::Motion;
use crate::register::{FINE, Registration, STEPS};
pub use crate::scan::{ScanWrap, wrap_scan};
use crate::skin::Skin;

/// A wrap whose 95th percentile is further off than this many head sizes gets a warning.
const POOR_FIT: f32 = 0.03;

/// How to [`wrap`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WrapOptions {
    /// How firmly the source keeps its own detail. At 0.5 it takes on the target's creases and
    /// its noise too; at 10 it takes only the broad forms.
    pub stiffness: f64,
    /// For each source vertex, from 0 to 1, how far to keep it from being drawn onto the target.
    /// Such vertices are carried by their surroundings.
    pub free: Option<Mask>,
}

impl Default for WrapOptions {
    fn default() -> Self {
        Self { stiffness: 1.0, free: None }
    }
}

/// One mesh in the shape of another, and how their surfaces correspond.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Wrap {
    /// Every source vertex, placed on or inside the target.
    pub points: Vec<Vec3>,
    /// For each target vertex that is head skin, its place on the source's skin.
    pub on_source: Vec<Option<SurfacePoint>>,
    /// How far apart the two heads' outer skins end, where they overlap.
    pub distance: Distance,
}

impl WrapOptions {
    /// Fails if the options could suit no mesh.
    pub fn validate(&self) -> Result<()> {
        if (0.1..=50.0).contains(&self.stiffness) {
            return Ok(());
        }
        let problem = format!("a stiffness of {} is out of range", self.stiffness);
        Err(Error::usage(problem, "give one from 0.1 to 50"))
    }
}

/// Gives `source` the shape and place of `target`.
///
/// The two surveys must share at least three landmarks that aren't in a line.
pub fn wrap(
    source: &Rig,
    source_survey: &Survey,
    target: &Rig,
    target_survey: &Survey,
    options: &WrapOptions,
    progress: &Progress,
    warnings: &mut Warnings,
) -> Result<Wrap> {
    options.validate()?;
    progress.begin("Wrapping", STEPS + 1);
    let (source, target) = rayon::join(
        || Head::new(source, source_survey, "source"),
        || Head::new(target, target_survey, "target"),
    );
    let (source, mut target) = (source?, target?);
    let (warp, guides) = guidance(&source, &target)?;
    let mut skin = source.skin.clone();
    skin.move_to(skin.points.par_iter().map(|&point| warp.apply(point)).collect());
    if let Some(mask) = &options.free {
        set_free(&source, mask, &mut skin)?;
    }
    let mut light = target.skin.coarsened(FINE);
    if face_apart(&skin, &light, &guides) {
        light.turn_inside_out();
        target.skin.turn_inside_out();
    }
    let outer = outer_skin(&light);
    let shell = Shell::new(&outer);
    let stiffness = options.stiffness as f32;
    let registration =
        Registration { target: &light, shell: &shell, guides: &guides, stiffness, progress };
    skin.move_to(registration.run(&skin)?);

    let mut placed: Vec<_> =
        source.in_skin.iter().map(|at| Some(skin.points[(*at)? as usize])).collect();
    Motion { source: &source, wrapped: &skin, shell: &shell }.place_parts(&target, &mut placed);
    let frame = target_survey.frame;
    let points = riders::with_riders(&source, &warp, &placed)?;
    let points = points.into_iter().map(|point| frame.to_mesh(point)).collect();
    let on_source = correspond::on_source(&source, &skin, &target, &light)?;
    let distance = Distance::between(&skin, &light, frame.size);
    warn_if_poor(distance, frame.size, options, warnings);
    progress.advance(1)?;
    Ok(Wrap { points, on_source, distance })
}

fn warn_if_poor(
    distance: Distance,
    head_size: f32,
    options: &WrapOptions,
    warnings: &mut Warnings,
) {
    if distance.most > POOR_FIT * head_size && options.stiffness <= 1.0 {
        let message = format!(
            "the wrap fits poorly: a twentieth of the head is over {:.1} mm off; \
             add landmarks where the two heads differ most",
            distance.most * 1e3
        );
        warnings.push(WarningKind::Unmatched, message);
    }
}

/// Loosens the grip of the vertices that `mask` names.
fn set_free(source: &Head, mask: &Mask, skin: &mut Skin) -> Result<()> {
    let (given, needed) = (mask.weights().len(), source.points.len());
    if given != needed {
        let problem = format!("the mask has {given} vertices, but the source has {needed}");
        return Err(Error::input(problem, "make the mask on the mesh that is wrapped"));
    }
    for (at, weight) in source.in_skin.iter().zip(mask.weights()) {
        if let Some(at) = *at {
            let grip = &mut skin.grip[at as usize];
            *grip = grip.min(1.0 - weight.min(1.0));
        }
    }
    Ok(())
}

/// Whether the two skins face opposite ways at the guides, as two open sheets may.
fn face_apart(source: &Skin, target: &Skin, guides: &[Guide]) -> bool {
    let agreement = |guide: &Guide| {
        let distance =
            |vertex: &usize| target.points[*vertex].distance_squared(guide.goal).to_bits();
        let nearest = (0..target.len()).min_by_key(distance).unwrap_or_default();
        source.probe(&guide.spot).normal.dot(target.normals[nearest])
    };
    let landmarks = || guides.iter().filter(|guide| guide.axis_weight == 0.0);
    landmarks().map(agreement).sum::<f32>() < -0.5 * landmarks().count() as f32
}

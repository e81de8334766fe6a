//! Results for Maya, Unity and Unreal: FBX, and clips that key shapes directly.

use std::path::Path;

use mimique_core::{Result, WarningKind, Warnings, limits};
use mimique_fbx::Source;
use mimique_formats::clips::{self, ClipFormat};
use mimique_formats::description::shape_names;
use mimique_formats::layout::FACE;
use mimique_rig::{BindOptions, Binding, Clip, Curve, Rate, Rig, Shape, Start};

use crate::Format;
use crate::open::RigFile;
use crate::scene::{Scene, outline_of};

/// How results are written for other programs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExportOptions {
    /// Whether an FBX nests in-betweens under their control, which Blender refuses.
    pub inbetweens: bool,
    /// Whether an FBX holds only nodes and animation.
    pub animation_only: bool,
    /// What the curves of an `.anim` drive: Maya's blend shape node, or the path of Unity's mesh.
    pub node: Option<String>,
}

impl ExportOptions {
    /// Warns of each option that was given and that `format` has no use for.
    pub(crate) fn report_unused(&self, format: Format, warnings: &mut Warnings) {
        let unused = [
            ("--inbetweens", "FBX", self.inbetweens && format != Format::Fbx),
            ("--animation-only", "FBX", self.animation_only && format != Format::Fbx),
            ("--node", "an .anim", self.node.is_some() && !format.is_in(Format::ANIMS)),
        ];
        for (flag, owner, _) in unused.into_iter().filter(|own| own.2) {
            warnings.push(WarningKind::Dropped, format!("{flag} is for {owner}, and was ignored"));
        }
    }
}

pub(crate) fn write_fbx(
    path: &Path,
    (rig, scene): (&Rig, Option<&Scene>),
    animation: Option<(&Clip, Rate)>,
    options: &ExportOptions,
    warnings: &mut Warnings,
) -> Result<()> {
    let outline;
    let source = match scene {
        Some(Scene::Fbx(document)) => Source::Fbx(document),
        _ => {
            if animation.is_none() && scene.is_some_and(|own| !own.animation_names().is_empty()) {
                let message = "the rig's animations are left out; name one with --animation";
                warnings.push(WarningKind::Dropped, message);
            }
            outline = outline_of(rig, scene)?;
            outline.as_ref().map_or(Source::Bare, Source::Outline)
        }
    };
    let mut own = mimique_fbx::Options::default();
    (own.inbetweens, own.animation_only) = (options.inbetweens, options.animation_only);
    mimique_fbx::write(path, (rig, source), animation, own, warnings)
}

/// The weight of each of the rig's shapes on every frame of `clip`.
fn shape_weights(rig: &Rig, clip: &Clip, rate: Rate, warnings: &mut Warnings) -> Result<Clip> {
    let frames = rate.checked_frame_count(clip.duration())?;
    limits::KEYS.check(frames.saturating_mul(rig.shapes.len()))?;
    let binding = Binding::new(rig, clip, &BindOptions::default())?;
    let (mut columns, mut controls) = (vec![Vec::new(); rig.shapes.len()], Vec::new());
    let mut turned = None;
    for time in (0..frames).map(|frame| rate.time(frame)) {
        binding.sample(clip, time, &mut controls);
        let values = rig.graph.evaluate(&controls);
        for (column, shape) in columns.iter_mut().zip(&rig.shapes) {
            column.push((time, values[shape.node]));
        }
        let mut joints = rig.skeleton.joints.iter();
        turned = turned.or_else(|| joints.find(|j| j.drives.iter().any(|d| values[d.node] != 0.0)));
    }
    if let Some(joint) = turned {
        let message =
            format!("an .anim keys only shapes, not \"{}\" or other joints; FBX does", joint.name);
        warnings.push(WarningKind::Dropped, message);
    }
    let mut weights = clip.clone();
    let curves = shape_names(rig).into_iter().zip(columns);
    weights.curves = curves.map(|(name, samples)| Curve::from_samples(name, samples)).collect();
    if let Some(Start::Frame(frame)) = &mut weights.start {
        *frame *= rate.fps() / clip.rate.unwrap_or(rate).fps();
    }
    weights.rate = Some(rate);
    Ok(weights)
}

/// For each of the rig's shapes, the paths of the meshes that it moves.
fn renderers(file: &RigFile, rig: &Rig) -> Result<Vec<Vec<String>>> {
    let Some(outline) = outline_of(rig, file.document.as_ref())? else {
        return Ok(vec![vec![FACE.into()]; rig.shapes.len()]);
    };
    let paths = |shape: &Shape| {
        let mut end = 0;
        let moved = outline.parts.iter().filter(|(_, count)| {
            let first = shape.vertices.partition_point(|&vertex| (vertex as usize) < end);
            end += count;
            shape.vertices.get(first).is_some_and(|&vertex| (vertex as usize) < end)
        });
        moved.map(|part| outline.path(part.0)).collect()
    };
    Ok(rig.shapes.iter().map(paths).collect())
}

/// Writes an `.anim`. Neither program has a face graph, so with a rig it holds shapes' weights.
pub(crate) fn write_anim(
    (path, format): (&Path, ClipFormat),
    (clip, rate): (&Clip, Option<Rate>),
    file: Option<&RigFile>,
    options: &ExportOptions,
    warnings: &mut Warnings,
) -> Result<()> {
    let (mut weights, mut places) = (None, Vec::new());
    if let Some(file) = file {
        let rig = mimique_formats::gltf::with_stand_ins(&file.rig, &[], warnings)?;
        let rate = rate.or(clip.rate).unwrap_or(Rate::DEFAULT);
        weights = Some(shape_weights(&rig, clip, rate, warnings)?);
        if format == ClipFormat::Unity {
            places = renderers(file, &rig)?;
        }
    }
    let clip = weights.as_ref().unwrap_or(clip);
    if let Some(node) = &options.node {
        places = vec![vec![node.clone()]; clip.curves.len()];
    }
    clips::write_placed(path, (clip, &places), format, rate, warnings)
}

//! Alembic and USD, whose files hold objects to choose from, and may hold moving meshes.

use std::path::Path;

use mimique_core::{Progress, Result, WarningKind, Warnings};
use mimique_formats::scenes::{self, Choice};
use mimique_formats::space::SpaceHint;
use mimique_formats::takes::{self, MovingMesh, OpenTake, TakeOptions, Timing};
use mimique_mesh::Mesh;
use mimique_rig::{Axes, FileSpace, Rig, Take};
use mimique_usd::{Document, Selection};

use crate::content::Content;
use crate::format::has_extension;
use crate::scene::SceneKind;
use crate::{Format, Settings};

pub(crate) const ALEMBIC: Content = Content::Take(mimique_alembic::FORMAT);
pub(crate) const USD_TAKE: Content = Content::Take(mimique_usd::FORMAT);
pub(crate) const USD_RIG: Content = Content::Scene(SceneKind::Usd);

/// What `path` holds, if it is Alembic or USD.
pub(crate) fn content(path: &Path) -> Option<Content> {
    if mimique_alembic::is_alembic(path) {
        return Some(ALEMBIC);
    }
    // Whoever opens it next reports any damage.
    let is_take = || Document::open(path).is_ok_and(|document| document.is_take());
    mimique_usd::is_usd(path).then(|| if is_take() { USD_TAKE } else { USD_RIG })
}

/// What a file that begins as no format does was meant to hold, if it is named as Alembic or USD.
pub(crate) fn content_by_name(path: &Path) -> Option<Content> {
    let is_usd = ["usda", "usdc", "usdz"].iter().any(|ending| has_extension(path, ending));
    has_extension(path, "abc").then_some(ALEMBIC).or(is_usd.then_some(USD_RIG))
}

/// Whether [`open_take`] reads it. A USD rig is a take too: that of its own animation.
pub(crate) fn is_own(content: Content) -> bool {
    matches!(content, ALEMBIC | USD_TAKE | USD_RIG)
}

/// Whether `input` becomes a scene of `format` that is written anew, so that its animation must be played.
pub(crate) fn is_rewritten(input: &Path, format: Format) -> bool {
    let kind = SceneKind::of_format(format);
    kind == Some(SceneKind::Usd) || kind.is_some() && mimique_usd::is_usd(input)
}

pub(crate) fn selection(settings: &Settings) -> Selection<'_> {
    let choice = Choice { objects: &settings.objects, vertices: None };
    Selection { choice, animation: settings.animation.as_deref() }
}

fn moving_mesh(
    (path, content): (&Path, Content),
    selection: &Selection,
    warnings: &mut Warnings,
) -> Result<MovingMesh> {
    match content {
        ALEMBIC => mimique_alembic::open(path, &selection.choice, warnings),
        _ => Document::open(path)?.moving_mesh(selection, warnings),
    }
}

/// Opens the chosen meshes of an Alembic or USD file as a take.
pub(crate) fn open_take(
    file: (&Path, Content),
    (settings, options): (&Settings, &TakeOptions),
    rig: Option<&Rig>,
    warnings: &mut Warnings,
) -> Result<OpenTake> {
    let mut selection = selection(settings);
    selection.choice.vertices = rig.map(|rig| rig.mesh.points.len());
    moving_mesh(file, &selection, warnings)?.into_take(file.0, options, rig, warnings)
}

/// Cuts `opened` down to the frames that `settings` choose.
pub(crate) fn in_range(
    mut opened: OpenTake,
    settings: &Settings,
    warnings: &mut Warnings,
) -> Result<OpenTake> {
    if let Some(range) = settings.range {
        opened.take = takes::ranged(opened.take, range, warnings)?;
    }
    Ok(opened)
}

/// The first frame of an Alembic or USD cache, as a rig with no shapes.
pub(crate) fn first_frame(
    file: (&Path, Content),
    hint: SpaceHint,
    settings: &Settings,
    warnings: &mut Warnings,
) -> Result<Rig> {
    let moving = moving_mesh(file, &selection(settings), warnings)?;
    let count = match &moving.times {
        Timing::Seconds(times) => times.len(),
        Timing::Unstated(count) => *count,
    };
    if count > 1 {
        let message =
            format!("a mesh is needed here, so only the first of its {count} frames was read");
        warnings.push(WarningKind::Dropped, message);
    }
    let known = moving.recorded.map_or(moving.stated, SpaceHint::from);
    let axes = hint.axes.or(known.axes).unwrap_or(Axes::YUp);
    let hint = SpaceHint::new(hint.units.or(known.units), Some(axes));
    scenes::bare_rig(moving.poses.mesh(0)?, &hint, warnings)
}

/// Writes a take in a format of [`Format::SCENE_CACHES`].
pub(crate) fn write_take(
    (path, format): (&Path, Format),
    take: &dyn Take,
    (space, mesh): (FileSpace, Option<&Mesh>),
    progress: &Progress,
    warnings: &mut Warnings,
) -> Result<()> {
    match format {
        Format::Abc => mimique_alembic::write(path, take, space, mesh, progress, warnings),
        _ => mimique_usd::write_take(path, take, space, mesh, progress, warnings),
    }
}

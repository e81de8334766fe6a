//! The jobs that solve and sculpt: each reads its options, and calls `mimique-jobs`.

use std::path::PathBuf;

use mimique::Result;
use mimique::fit::{FitOptions, GazeSource, HeadMotion, Initial};
use mimique::jobs::{BandageOptions, ExpressionSet, Runner};
use mimique::muscle::{Atlas, BuildOptions};
use mimique::rig::RelaxOptions;
use mimique_formats::{marker_map, text};
use mimique_jobs::session::carrying;
use mimique_jobs::session::fitting::{self, Recipe};
use mimique_jobs::session::held::{Held, holds_frames};
use mimique_jobs::session::rigging::{self, LandmarkFile, RiggingOptions, Tool};
use numpy::{PyArray3, PyReadonlyArray1, PyReadonlyArray2, PyReadonlyArray3};
use pyo3::prelude::*;

use crate::arrays::{Faces, array, points, polygons, stack};
use crate::call::{Raising, is_in_memory, run};
use crate::clip::Clip;
use crate::options::{Options, Places, placed};
use crate::rig::Rig;
use crate::take::{Take, run_on};

/// The clip that the option `name` is, if it is one.
fn clip_in(options: &Options, name: &str) -> Option<Box<mimique::Clip>> {
    let clip = options.get::<Py<Clip>>(name).ok()??;
    Some(Box::new((*clip.get().clip).clone()))
}

fn fit_options(options: &Options) -> PyResult<FitOptions> {
    let mut own = FitOptions::default();
    for (name, field) in [
        ("vertex_weight", &mut own.vertex_weight),
        ("shape_weight", &mut own.shape_weight),
        ("shape_angle", &mut own.shape_angle_degrees),
        ("closure_weight", &mut own.closure_weight),
        ("closure_distance", &mut own.closure_distance_mm),
        ("smoothing", &mut own.smoothing),
        ("initial_weight", &mut own.initial_weight),
    ] {
        options.set(name, field)?;
    }
    options.set("exact", &mut own.exact)?;
    options.set("iterations", &mut own.iterations)?;
    options.set("include", &mut own.include)?;
    options.set("exclude", &mut own.exclude)?;
    options.set("sharp", &mut own.sharp)?;
    options.set("regularize", &mut own.regularization)?;
    (own.mask, own.markers.neutral_frame) = (options.mask("mask")?, options.get("neutral_frame")?);
    let heads = [("solve", HeadMotion::Solve), ("fixed", HeadMotion::Fixed)];
    own.head = options.choice("head", &heads)?.unwrap_or_default();
    let starts = [("zero", Initial::Zero), ("prefit", Initial::Prefit)];
    own.initial = match clip_in(options, "initial") {
        Some(clip) => Initial::Clip(clip),
        None => options.choice("initial", &starts)?.unwrap_or_default(),
    };
    let gazes =
        [("auto", GazeSource::Auto), ("fit", GazeSource::Fit), ("measure", GazeSource::Measure)];
    own.gaze.source = match clip_in(options, "gaze") {
        Some(clip) => GazeSource::Given(clip),
        None => options.choice("gaze", &gazes)?.unwrap_or_default(),
    };
    own.validate().raising(options.py())?;
    Ok(own)
}

#[pyfunction]
pub fn fit(rig: &Rig, take: &Take, options: Options) -> PyResult<Clip> {
    let mut recipe = Recipe { options: fit_options(&options)?, ..Recipe::default() };
    let (rig, markers) = (&*rig.0.played, options.get::<Places>("markers")?);
    run_on(&[take], &options, |runner, takes| {
        recipe.options.markers.map = match markers {
            Some(Places::File(path)) => Some(marker_map::read(&path, &rig.mesh)?),
            Some(Places::Listed(listed)) => Some(placed(listed, &rig.mesh)?),
            None => None,
        };
        Ok(fitting::fit(runner, (rig, None), takes[0], &recipe, false)?.fit.clip.into())
    })
}

/// The landmarks that were `given` for `target`, and in a file for `source` too.
fn landmarks(
    runner: &mut Runner,
    given: Option<Places>,
    (source, target): (&Held, &Held),
) -> Result<LandmarkFile> {
    let mut pairs = LandmarkFile::default();
    match given {
        Some(Places::File(path)) => {
            pairs = rigging::read_landmarks(runner, &path, &source.rig, &target.rig)?;
        }
        Some(Places::Listed(listed)) => pairs.target = placed(listed, &target.rig.mesh)?,
        None => {}
    }
    Ok(pairs)
}

#[pyfunction]
pub fn transfer(rig: &Rig, head: &Rig, options: Options) -> PyResult<Rig> {
    let (rig, head, mut own) = (&rig.0, &head.0, RiggingOptions::default());
    options.set("include", &mut own.include)?;
    options.set("exclude", &mut own.exclude)?;
    options.set("replace", &mut own.replace)?;
    own.mask = options.mask("mask")?;
    let (given, add) = (options.get("landmarks")?, options.get::<Vec<String>>("add")?);
    run(&options, |runner| {
        let add = add.iter().flatten().map(|name| name.parse::<ExpressionSet>());
        let add = add.collect::<Result<Vec<_>>>()?;
        // A skinned mesh no longer follows the animation of its node.
        own.bake_joints = head.is_animated();
        let pairs = landmarks(runner, given, (rig, head))?;
        let name = if is_in_memory(&head.name) { "the head".as_ref() } else { &*head.name };
        let (from, to) = ((&*rig.name, &*rig.rig), (name, &*head.rig));
        let rigged = rigging::transfer(runner, from, to, &pairs, &own, &add)?;
        head.changed(runner, rigged).map(Rig)
    })
}

fn tool(options: &Options, has_rest: bool) -> PyResult<Tool> {
    if options.get::<String>("tool")?.is_some_and(|tool| tool == "relax") {
        let mut own = RelaxOptions::default();
        options.set("iterations", &mut own.iterations)?;
        options.set("amount", &mut own.amount)?;
        options.set("rest_influence", &mut own.rest_influence)?;
        options.set("volume", &mut own.volume)?;
        return Ok(Tool::Relax(own));
    }
    let mut own = BandageOptions::default();
    options.set("order", &mut own.order)?;
    options.set("even", &mut own.even)?;
    Ok(if has_rest { Tool::Offsets(own) } else { Tool::Positions(own) })
}

/// Bandages or relaxes each of `poses`.
#[pyfunction]
pub fn edit<'py>(
    poses: PyReadonlyArray3<'py, f32>,
    faces: Faces<'py>,
    rest: Option<PyReadonlyArray2<'py, f32>>,
    mask: PyReadonlyArray1<'py, f32>,
    options: Options<'py>,
) -> PyResult<Bound<'py, PyArray3<f32>>> {
    let ((frames, count, _), all) = (poses.as_array().dim(), points(&poses)?);
    let (rest, mask) = (rest.as_ref().map(points).transpose()?, mask.as_slice()?);
    let (tool, faces) = (tool(&options, rest.is_some())?, polygons(&faces)?);
    let edited = run(&options, |runner| {
        let progress = &runner.progress;
        progress.begin("Mending", frames as u64);
        stack((frames, count), progress, |index, points| {
            points.copy_from_slice(&all[index * count..][..count]);
            let mesh = mimique::Mesh::new(rest.unwrap_or(points).to_vec(), faces.clone());
            rigging::edit_points(&mesh, points, mask, tool).and_then(|()| progress.advance(1))
        })
    })?;
    array(options.py(), edited, [frames, count, 3])
}

#[pyfunction]
pub fn is_take(path: PathBuf) -> bool {
    holds_frames(&path)
}

#[pyfunction]
pub fn retarget_clip(clip: &Clip, source: &Rig, target: &Rig, options: Options) -> PyResult<Clip> {
    let (given, rigs) = (options.get("landmarks")?, (&source.0, &target.0));
    run(&options, |runner| {
        let pairs = landmarks(runner, given, rigs)?;
        Ok(clip.changed(carrying::retarget_clip(runner, &clip.clip, rigs, &pairs)?))
    })
}

#[pyfunction]
pub fn retarget_take(
    take: &Take,
    source: Option<&Rig>,
    target: &Rig,
    options: Options,
) -> PyResult<Clip> {
    let (given, neutral_frame) = (options.get("landmarks")?, options.get("neutral_frame")?);
    let (from, to) = (source.map(|source| &source.0), &target.0);
    run_on(&[take], &options, |runner, takes| {
        let mut pairs = landmarks(runner, given, (from.unwrap_or(to), to))?;
        pairs.source.retain(|_| from.is_some());
        Ok(carrying::retarget_take(runner, (takes[0], neutral_frame), (from, to), &pairs)?.into())
    })
}

fn muscle_options(options: &Options) -> PyResult<BuildOptions> {
    let mut own = BuildOptions::default();
    options.set("tetrahedra", &mut own.tetrahedra)?;
    options.set("poses", &mut own.poses)?;
    options.set("frames", &mut own.frames)?;
    options.set("seed", &mut own.seed)?;
    options.set("keep", &mut own.keep)?;
    (own.jaw_mask, own.eye_mask) = (options.mask("jaw_mask")?, options.mask("eye_mask")?);
    if let Some(path) = options.get::<PathBuf>("atlas")? {
        let atlas = text::read_text(&path).and_then(|text| Atlas::parse(&text));
        own.atlas = Some(atlas.map_err(|error| error.in_file(path)).raising(options.py())?);
    }
    Ok(own)
}

#[pyfunction]
pub fn build_muscles(
    rig: &Rig,
    takes: Vec<Py<Take>>,
    actor: Option<&Rig>,
    options: Options,
) -> PyResult<Rig> {
    let (own, given) = (muscle_options(&options)?, options.get("landmarks")?);
    let (rig, actor) = (&rig.0, actor.map(|actor| &actor.0));
    run_on(&takes.iter().map(Py::get).collect::<Vec<_>>(), &options, |runner, takes| {
        let pairs = landmarks(runner, given, (actor.unwrap_or(rig), rig))?;
        carrying::build_muscles(runner, (rig, takes), actor, (&own, &pairs)).map(Rig)
    })
}

#[pyfunction]
pub fn measure_strains(rig: &Rig, take: &Take, options: Options) -> PyResult<Clip> {
    let (own, given, rig) = (muscle_options(&options)?, options.get("landmarks")?, &rig.0);
    run_on(&[take], &options, |runner, takes| {
        let pairs = landmarks(runner, given, (rig, rig))?;
        Ok(carrying::measure_strains(runner, (rig, takes[0]), (&own, &pairs))?.into())
    })
}

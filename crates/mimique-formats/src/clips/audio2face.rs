//! Audio2Face's blendshape export: a row of weights for each frame.

use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_rig::{Clip, Rate};
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

use super::columns::{self, Column};
use super::{ClipOptions, json, timing};
use crate::output::Output;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Document<Weights> {
    export_fps: Option<Number>,
    track_path: Option<String>,
    num_poses: Option<Number>,
    num_frames: Option<Number>,
    facs_names: Vec<String>,
    weight_mat: Weights,
    #[serde(default, skip_serializing)]
    rotations: Value,
    #[serde(default, skip_serializing)]
    translations: Value,
}

pub(super) fn read(text: &str, options: &ClipOptions, warnings: &mut Warnings) -> Result<Clip> {
    let document: Document<Vec<Vec<f64>>> = serde_json::from_str(text).map_err(json::error)?;
    let (names, rows) = (document.facs_names, document.weight_mat);
    super::check_size(rows.len(), names.len())?;
    let is = |stated: &Number, count: usize| stated.as_f64() == Some(count as f64);
    let fail = |problem: String| Error::input(problem, "export it again");
    if let Some(frame) = rows.iter().position(|row| row.len() != names.len()) {
        let problem = format!("it has {} weights for {} facsNames", rows[frame].len(), names.len());
        return Err(fail(problem).at(format!("weightMat, frame {frame}")));
    }
    if let Some(stated) = document.num_frames.filter(|stated| !is(stated, rows.len())) {
        return Err(fail(format!("numFrames is {stated}, but weightMat has {} rows", rows.len())));
    }
    if rows.is_empty() {
        return Err(fail("weightMat has no frames".into()));
    }
    if let Some(stated) = document.num_poses.filter(|stated| !is(stated, names.len())) {
        let message = format!("numPoses is {stated}, but all {} facsNames were read", names.len());
        warnings.push(WarningKind::Repaired, message);
    }
    let has_items = |value: &Value| value.as_array().is_some_and(|items| !items.is_empty());
    if has_items(&document.rotations) || has_items(&document.translations) {
        let message = "its joint rotations and translations were left out; only weights are read";
        warnings.push(WarningKind::Dropped, message);
    }
    let rate = match document.export_fps.filter(|_| options.override_rate.is_none()) {
        Some(fps) => fps.to_string().parse().map_err(|error: Error| error.at("exportFps"))?,
        None => timing::assumed_rate(options, warnings),
    };
    let times: Vec<_> = (0..rows.len()).map(|frame| rate.time(frame)).collect();
    let column =
        |(index, name)| Column { name, values: rows.iter().map(|row| row[index]).collect() };
    let columns = names.into_iter().enumerate().map(column).collect();
    let mut clip = Clip::default();
    clip.curves = columns::into_curves(columns, &times, options, warnings);
    clip.rate = Some(rate);
    clip.audio = document.track_path.filter(|path| !path.is_empty());
    Ok(clip)
}

pub(super) fn write(output: &mut Output, clip: &Clip, rate: Rate) -> Result<()> {
    let count = rate.checked_frame_count(clip.duration())?;
    let row = |frame| {
        let values = clip.curves.iter().map(|curve| curve.value_at(rate.time(frame)));
        values.map(|value| (value * 1e7).round() / 1e7 + 0.0).collect::<Vec<_>>()
    };
    let document = Document {
        // Some readers want an integer.
        export_fps: match rate.ratio() {
            (frames, 1) => Some(frames.into()),
            _ => Number::from_f64(rate.fps()),
        },
        track_path: Some(clip.audio.clone().unwrap_or_default()),
        num_poses: Some(clip.curves.len().into()),
        num_frames: Some(count.into()),
        facs_names: clip.curves.iter().map(|curve| curve.name.clone()).collect(),
        weight_mat: json::Lazy(|| (0..count).map(row)),
        rotations: Value::Null,
        translations: Value::Null,
    };
    json::write(output, &document, usize::MAX)
}

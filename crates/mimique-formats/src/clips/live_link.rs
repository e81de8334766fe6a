//! The CSV of the Live Link Face app: timecode, the ARKit 52, and head and eye angles.
//!
//! The file doesn't state its timecode's rate. It is the rate under which the step
//! from one second into the next is most like the steps within a second.

use std::f64::consts::TAU;
use std::io::Write;
use std::path::Path;

use glam::{DQuat, DVec3, EulerRot};
use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_mesh::Pose;
use mimique_rig::vocabulary::{self, ARKIT, EYE_ANGLES, HEAD_SIGNS};
use mimique_rig::{
    BindOptions, Binding, Clip, FaceGraph, HeadKey, Node, Rate, Rig, Span, Start, Timecode,
    TimecodeLabel,
};

use super::columns::{self, Column};
use super::table::{Role, Sheet, Table};
use super::{ClipOptions, folded, rows, timing};
use crate::output::Output;

const HEAD_ANGLES: [&str; 3] = ["HeadYaw", "HeadPitch", "HeadRoll"];

pub(super) fn read(
    path: &Path,
    table: &Table,
    options: &ClipOptions,
    warnings: &mut Warnings,
) -> Result<Clip> {
    let mut sheet = table.read(warnings)?;
    let (rate, how) = timecode_rate(&sheet.labels, options);
    let (start, order, mut times) = place_rows(&sheet, rate, warnings)?;
    let counts = sheet.column(Role::Count).map(|column| column.values.clone());
    let is_lost = |row: usize| counts.as_ref().is_some_and(|counts| counts[row] == 0.0);
    for Column { values, .. } in &mut sheet.controls {
        *values =
            order.iter().map(|&row| if is_lost(row) { f64::NAN } else { values[row] }).collect();
    }
    let mut columns = sheet.controls;
    if columns.iter().flat_map(|column| &column.values).all(|value| value.is_nan()) {
        return Err(Error::input("no row holds a tracked face", "record the take again"));
    }

    let mut clip = Clip::default();
    // Both ends of a span are rounded to a thousandth of a frame.
    let sample_rate = timing::recognize_rate(&mut times, 0.0011 / rate.fps()).unwrap_or(rate);
    (clip.rate, clip.start) = (Some(sample_rate), Some(Start::Timecode(start)));
    if let Some(how) = how {
        let [fps, samples] = [rate, sample_rate].map(|rate| (rate.fps() * 100.0).round() / 100.0);
        let message = format!(
            "read as {fps} fps timecode ({how}) with {samples} samples a second; \
            --input-fps sets the timecode's rate"
        );
        warnings.push(WarningKind::Guessed, message);
    }
    clip.gaps = columns::gaps(&columns, &times, warnings);
    columns::hold_to_end(&mut columns);
    convert_degrees(&mut columns, warnings);
    clip.head = take_head(&mut columns, &times, warnings);
    clip.curves = columns::into_curves(columns, &times, options, warnings);
    advise_on_calibration(path, warnings);
    Ok(clip)
}

/// The timecode's rate and, unless the user stated it, how it was found.
fn timecode_rate(labels: &[TimecodeLabel], options: &ClipOptions) -> (Rate, Option<&'static str>) {
    if let Some(rate) = options.override_rate {
        return (rate, None);
    }
    let drop_frame = labels.iter().any(|label| label.drop_frame);
    let highest = labels.iter().map(|label| label.frame).fold(0.0, f64::max);
    let bases: &[u32] =
        if drop_frame { &[30, 60, 120] } else { &[24, 25, 30, 48, 50, 60, 100, 120, 240] };
    let rate =
        |base: u32| Rate::new(base * 1000, 1000 + u32::from(drop_frame)).unwrap_or(Rate::DEFAULT);
    let steps = |seconds: u32| {
        let pairs =
            labels.windows(2).filter(move |p| (p[0].second + seconds) % 86_400 == p[1].second);
        pairs.map(|pair| pair[1].frame - pair[0].frame)
    };
    let mut within: Vec<_> = steps(0).collect();
    within.sort_by(f64::total_cmp);
    let usual_step = within.get(within.len() / 2).copied();
    let misfit = |base: u32| {
        let off = |step: f64| (step + f64::from(base) - usual_step.unwrap_or(0.0)).abs();
        // A fraction that was rounded up may reach the base, but a whole run of labels never does.
        let at_base = labels.iter().filter(|label| label.frame >= f64::from(base)).count();
        steps(1).map(off).sum::<f64>() + at_base as f64 / 2.0
    };
    let mut possible = bases.iter().copied().filter(|&base| f64::from(base) >= highest);
    if usual_step.is_some()
        && steps(1).next().is_some()
        && let Some(base) = possible.clone().min_by(|&a, &b| misfit(a).total_cmp(&misfit(b)))
    {
        return (rate(base), Some("inferred from its labels"));
    }
    let given = options.fallback_rate.filter(|rate| rate.fps().round() > highest);
    let usual = || rate(possible.find(|&base| base >= 60).unwrap_or(60));
    (given.unwrap_or_else(usual), Some("assumed, as its labels don't show the rate"))
}

/// The first timecode, the rows to keep in order of time, and their times.
fn place_rows(
    sheet: &Sheet,
    rate: Rate,
    warnings: &mut Warnings,
) -> Result<(Timecode, Vec<usize>, Vec<f64>)> {
    let drop_frame = sheet.labels.iter().any(|label| label.drop_frame);
    let day = Timecode::new(0.0, rate, drop_frame).frames_per_day();
    let mut frames: Vec<f64> = Vec::with_capacity(sheet.labels.len());
    for (row, mut label) in sheet.labels.iter().copied().enumerate() {
        label.drop_frame = drop_frame;
        let Timecode { frame, .. } = label.at(rate).ok_or_else(|| {
            let problem = format!("frame {} can't occur in {rate} fps timecode", label.frame);
            let advice = "give --input-fps the timecode's rate, which may be above the samples'";
            sheet.blame(row, Error::input(problem, advice))
        })?;
        let previous = frames.last().copied().unwrap_or(frame);
        let frame = frame + day * ((previous - frame) / day).round();
        if frame < previous - rate.fps() {
            let problem = "the timecode goes back by more than a second";
            return Err(sheet.blame(row, Error::input(problem, "keep one take in each file")));
        }
        frames.push(frame);
    }
    let mut order: Vec<_> = (0..frames.len()).collect();
    if let Some(row) = (1..frames.len()).find(|&row| frames[row] <= frames[row - 1]) {
        order.sort_by(|&a, &b| frames[a].total_cmp(&frames[b]));
        order.dedup_by_key(|row| frames[*row]);
        let message = format!(
            "the timecode repeats or goes back, first on line {}; rows were put in order, \
            and {} with a repeated time left out",
            sheet.lines[row],
            frames.len() - order.len()
        );
        warnings.push(WarningKind::Repaired, message);
    }
    let first = frames[order[0]];
    let times = order.iter().map(|&row| (frames[row] - first) / rate.fps()).collect();
    Ok((Timecode::new(first.rem_euclid(day), rate, drop_frame), order, times))
}

fn head_angle(name: &str) -> Option<usize> {
    HEAD_ANGLES.iter().position(|angle| folded(angle) == folded(name))
}

/// No head or eye turns a full circle, so angles that large are degrees.
fn convert_degrees(columns: &mut [Column], warnings: &mut Warnings) {
    let is_head = |name: &str| head_angle(name).is_some();
    let is_eye: fn(&str) -> bool = vocabulary::is_eye_angle;
    for (kind, is_angle) in [("eye", is_eye), ("head", is_head)] {
        let angles: Vec<_> = columns.iter_mut().filter(|column| is_angle(&column.name)).collect();
        if angles.iter().any(|column| column.peak() > TAU) {
            let values = angles.into_iter().flat_map(|column| &mut column.values);
            values.for_each(|value| *value = value.to_radians());
            let message =
                format!("its {kind} angles are too large for radians, so were read as degrees");
            warnings.push(WarningKind::Guessed, message);
        }
    }
}

/// Removes the head's columns, and gives its poses unless it never turns.
fn take_head(columns: &mut Vec<Column>, times: &[f64], warnings: &mut Warnings) -> Vec<HeadKey> {
    let mut angles = vec![DVec3::ZERO; times.len()];
    let mut turns = false;
    for column in columns.extract_if(.., |column| head_angle(&column.name).is_some()) {
        let Some(axis) = head_angle(&column.name).filter(|_| column.peak() > 0.0) else { continue };
        angles.iter_mut().zip(column.values).for_each(|(angles, value)| angles[axis] = value);
        turns = true;
    }
    if !turns {
        return Vec::new();
    }
    let message = "its head angles turn the rig about its origin";
    warnings.push(WarningKind::Guessed, message);
    let key = |(&time, angles): (&f64, DVec3)| {
        let [yaw, pitch, roll] = (angles * HEAD_SIGNS).to_array();
        let rotation = DQuat::from_euler(EulerRot::YXZ, yaw, pitch, roll);
        angles.is_finite().then(|| HeadKey::new(time, Pose { rotation, ..Pose::IDENTITY }))
    };
    times.iter().zip(angles).filter_map(key).collect()
}

/// The app saves a take as it was tracked, the same take calibrated, and the resting face.
fn advise_on_calibration(path: &Path, warnings: &mut Warnings) {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let message = if let Some(take) = name.strip_suffix("_neutral.csv") {
        format!("this is the resting face, not the performance; that is in {take}_cal.csv")
    } else if let Some(take) = name.strip_suffix("_raw.csv")
        && path.with_file_name(format!("{take}_cal.csv")).exists()
    {
        format!("this take is not calibrated; {take}_cal.csv allows for the resting face")
    } else {
        return;
    };
    warnings.push(WarningKind::Missing, message);
}

pub(super) fn write(
    output: &mut Output,
    clip: &Clip,
    rate: Rate,
    warnings: &mut Warnings,
) -> Result<()> {
    let count = rate.checked_frame_count(clip.duration())?;
    let mut columns = Rig::default();
    columns.graph =
        FaceGraph::new(ARKIT.into_iter().chain(EYE_ANGLES).map(Node::control).collect())?;
    let binding = Binding::new(&columns, clip, &BindOptions::default())?;
    binding.report(warnings);
    let start = match clip.start {
        Some(Start::Timecode(start)) => start,
        // The app's own rate, which a reader also assumes for a take too short to show one.
        _ => Timecode::new(0.0, Rate::DEFAULT, false),
    };
    if start.rate.fps().round() != 60.0 {
        let message = format!(
            "it keeps the clip's {} fps timecode, which Unreal's importer may take for 60; go \
             through a plain .csv to start at midnight on 60 fps timecode",
            start.rate
        );
        warnings.push(WarningKind::Guessed, message);
    }
    let weights = ARKIT.map(|name| name[..1].to_uppercase() + &name[1..]);
    let names = [weights.join(","), HEAD_ANGLES.join(","), EYE_ANGLES.join(",")].join(",");
    output.put(format!("Timecode,BlendShapeCount,{names}\n"))?;
    let slack = 0.25 / rate.fps();
    rows::write_blocks(output, count, |frames, text| {
        let mut values = Vec::new();
        for time in frames.map(|frame| rate.time(frame)) {
            let mut timecode = start;
            timecode.frame += time * start.rate.fps();
            write!(text, "{timecode}").expect("a vector takes any bytes");
            if clip
                .gaps
                .iter()
                .any(|&Span { start, end }| start + slack < time && time < end - slack)
            {
                rows::finish_row(text, [0.0]);
                continue;
            }
            binding.sample(clip, time, &mut values);
            let head =
                DVec3::from(clip.head_at(time).rotation.to_euler(EulerRot::YXZ)) * HEAD_SIGNS;
            values.splice(ARKIT.len()..ARKIT.len(), head.to_array());
            rows::finish_row(text, [values.len() as f64].into_iter().chain(values.iter().copied()));
        }
    })
}

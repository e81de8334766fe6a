//! `mimique.speak`

use std::path::PathBuf;

use mimique::speak::{Analysis, SpeakSettings};
use mimique_jobs::session::speech::{Recording, Speaker, SpokenLine};
use numpy::{PyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::call::run;
use crate::clip::Clip;
use crate::options::Options;
use crate::rig::Rig;

fn settings(options: &Options) -> PyResult<SpeakSettings> {
    let mut own = SpeakSettings::default();
    (own.language, own.lexicon) = (options.get("language")?, options.get("lexicon")?);
    (own.phones, own.whisper) = (options.get("phones")?, options.get("whisper")?);
    (own.emotion, own.intensity) = (options.get("emotion")?, options.get("intensity")?);
    (own.emotions, own.phoneme_map) = (options.get("emotions")?, options.get("phoneme_map")?);
    own.voice = options.get("voice")?;
    options.set("no_voice", &mut own.no_voice)?;
    options.set("seed", &mut own.seed)?;
    let analyses = [
        Analysis::Auto,
        Analysis::Align,
        Analysis::Recognize,
        Analysis::Signal,
        Analysis::TextGrid,
        Analysis::Text,
    ];
    own.analysis =
        options.choice("analysis", &analyses.map(|a| (a.name(), a)))?.unwrap_or_default();
    let dials = &mut own.acting;
    for (name, dial) in [
        ("strength", &mut dials.strength),
        ("jaw", &mut dials.jaw),
        ("lips", &mut dials.lips),
        ("tongue", &mut dials.tongue),
        ("offset", &mut dials.offset),
        ("gestures", &mut dials.gestures),
        ("tolerance", &mut dials.tolerance),
    ] {
        options.set(name, dial)?;
    }
    Ok(own)
}

/// The clip, and what the analysis made of the line.
#[pyfunction]
pub fn speak<'py>(
    rig: Option<&Rig>,
    id: &str,
    options: Options<'py>,
) -> PyResult<(Clip, Bound<'py, PyDict>)> {
    let (own, text) = (settings(&options)?, options.get::<String>("text")?);
    let file = options.get::<PathBuf>("file")?;
    let samples = options.get::<PyReadonlyArray2<f32>>("samples")?;
    let recording = match samples.as_ref().zip(options.get("sample_rate")?) {
        Some((all, rate)) => Some(Recording::Samples {
            samples: all.as_slice()?,
            rate,
            channels: all.as_array().ncols(),
        }),
        None => file.as_deref().map(Recording::File),
    };
    let SpokenLine { clip, heard, voice } = run(&options, |runner| {
        let speaker = Speaker::new(runner, rig.map(|rig| &*rig.0.rig), &own)?;
        speaker.speak(runner, id, recording, text.as_deref(), None)
    })?;
    let (py, facts) = (options.py(), PyDict::new(options.py()));
    facts.set_item("analysis", heard.analysis.name())?;
    facts.set_item("confidence", heard.confidence)?;
    facts.set_item("doubt", heard.doubt)?;
    facts.set_item("transcript", heard.transcript)?;
    facts.set_item("voice", voice.map(|own| (PyArray1::from_vec(py, own.samples), own.rate)))?;
    Ok((Clip { clip: clip.into(), sound: file.map(std::path::absolute).transpose()? }, facts))
}

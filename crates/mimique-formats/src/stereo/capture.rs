//! `stereo.json`: what a folder of clouds was made from.

use std::path::{Component, Path, PathBuf};

use mimique_camera::Calibration;
use mimique_core::{Error, Result, Warnings};
use mimique_rig::{Rate, Units};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::calibration::{CalibrationOptions, Entries, to_json};
use crate::folder::names::parent;
use crate::output::write_file;
use crate::references::{follow_recording, real};
use crate::text::read_text;

const VERSION: u64 = 1;

/// The cameras and footage behind a folder of clouds.
#[derive(Clone, Debug, PartialEq)]
pub struct Capture {
    /// The cameras, in metres, with the size of their images.
    pub calibration: Calibration,
    /// The units of the clouds' files.
    pub units: Units,
    /// The footage's rate, if it is known.
    pub rate: Option<Rate>,
    /// The left and the right footage, for [`Footage::open`](super::Footage::open).
    pub footage: [PathBuf; 2],
    /// What the levels of the footage were multiplied by.
    pub gain: f32,
    /// The number of clouds.
    pub frame_count: usize,
}

#[derive(Serialize, Deserialize)]
struct Record {
    version: u64,
    frames: usize,
    /// Frames, and the seconds that they take.
    rate: Option<(u32, u32)>,
    gain: Option<f32>,
    left: String,
    right: String,
    calibration: Map<String, Value>,
}

impl Capture {
    /// The name of its file.
    pub const FILE: &str = "stereo.json";

    /// That of the folder `clouds`, or of the folder that a frame or a pattern is in.
    pub fn of(clouds: &Path) -> Result<Option<Self>> {
        let folder = if clouds.is_dir() { clouds } else { parent(clouds) };
        let file = folder.join(Self::FILE);
        if !file.is_file() {
            return Ok(None);
        }
        Self::read(&file).map(Some).map_err(|error| error.in_file(file))
    }

    fn read(file: &Path) -> Result<Self> {
        let damaged = |cause: serde_json::Error| {
            Error::input(format!("it is damaged ({cause})"), "correct it, or run stereo again")
        };
        let text = read_text(file)?;
        let value: Value = serde_json::from_str(&text).map_err(damaged)?;
        if let Some(version) = value["version"].as_u64().filter(|&version| version > VERSION) {
            let problem = format!("it is of version {version}, and this build reads {VERSION}");
            return Err(Error::input(problem, "upgrade Mimique"));
        }
        let record: Record = serde_json::from_str(&text).map_err(damaged)?;
        let mut entries = Entries::default();
        entries.add(file, record.calibration);
        let read = entries.calibrated(&CalibrationOptions::default(), &mut Warnings::new())?;
        let rate = record.rate.map(|(frames, seconds)| {
            Rate::new(frames, seconds)
                .ok_or_else(|| Error::input("it has a zero", "correct it").at("rate"))
        });
        Ok(Self {
            calibration: read.calibration,
            units: read.units,
            rate: rate.transpose()?,
            footage: [
                follow_recording(file, &record.left)?,
                follow_recording(file, &record.right)?,
            ],
            gain: record.gain.unwrap_or(1.0),
            frame_count: record.frames,
        })
    }

    /// Writes it into `staging`, with the footage's paths as they will be from `folder`.
    pub fn write(&self, staging: &Path, folder: &Path) -> Result<()> {
        let [left, right] = self.footage.each_ref().map(|path| way(folder, path));
        let calibration = to_json(&self.calibration, self.units);
        let record = Record {
            version: VERSION,
            frames: self.frame_count,
            rate: self.rate.map(Rate::ratio),
            gain: Some(self.gain),
            left,
            right,
            calibration: calibration.as_object().cloned().unwrap_or_default(),
        };
        let text = serde_json::to_string_pretty(&record).unwrap_or_default();
        write_file(&staging.join(Self::FILE), |output| output.put(text + "\n"))
    }
}

/// The way from `folder` to `path`, so that the two can be moved together.
fn way(folder: &Path, path: &Path) -> String {
    let (folder, path) = (real(folder), real(path));
    let shared = folder.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    if !folder.components().take(shared).any(|part| matches!(part, Component::Normal(_))) {
        return path.to_string_lossy().into_owned();
    }
    let up = folder.components().skip(shared).map(|_| "..".into());
    let down = path.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
    up.chain(down).collect::<Vec<_>>().join("/")
}

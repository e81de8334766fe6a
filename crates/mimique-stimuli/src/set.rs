//! The folder of a stimulus set: its record, its frames and its manifest.
//!
//! A condition's table of frames is written last, so a condition that has one is complete.

use std::path::{Path, PathBuf};

use image::RgbaImage;
use mimique_core::{Error, Result};
use mimique_formats::output::write_file;
use mimique_formats::pictures::{PngStyle, write_grey, write_png};
use mimique_formats::text::read_text;
use serde::{Deserialize, Serialize};

use crate::design::Factors;
use crate::{Design, Goal, Measures};

/// The newest version of the folder's layout that this build reads, and the one that it writes.
const VERSION: u64 = 1;
const RECORD: &str = "set.json";
const MANIFEST: &str = "manifest.csv";
const PARTS: &str = "labels.csv";
const FRAMES: &str = "frames.csv";
/// The value of a depth map at the head's centre, and its steps in a metre.
const DEPTH_SCALE: [f32; 2] = [32_768.0, 100_000.0];
const COLUMNS: [&str; 16] = [
    "frames",
    "fps",
    "refreshes",
    "seconds",
    "first_frame",
    "frame_pattern",
    "labels_pattern",
    "depth_pattern",
    "picture_width_px",
    "picture_height_px",
    "picture_width_deg",
    "picture_height_deg",
    "outline_width_deg",
    "outline_height_deg",
    "mean_luminance",
    "rms_contrast",
];

/// What made a set, so that it is only ever continued in the same way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// A hash of the design and of the files that it names.
    pub fingerprint: String,
    /// Mimique's version.
    pub program: String,
    /// The graphics adapter.
    pub adapter: String,
    /// How many conditions it has when complete.
    pub conditions: usize,
    /// What its faces are matched to.
    pub goal: Goal,
}

/// A row of a condition's table of frames.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct FrameRow {
    pub frame: usize,
    pub face_pixels: usize,
    pub mean_luminance: f32,
    pub rms_contrast: f32,
    pub outline_width_deg: f32,
    pub outline_height_deg: f32,
    /// From the camera to the head's centre, in the rig's own space.
    pub camera_mm: f32,
}

impl FrameRow {
    /// The face's measures.
    pub fn measures(&self) -> Measures {
        let (luminance, contrast) = (self.mean_luminance.into(), self.rms_contrast.into());
        Measures { pixels: self.face_pixels, luminance, contrast }
    }
}

/// A finished frame and its maps.
#[derive(Clone, Debug)]
pub struct Layers {
    /// The screen's levels, and alpha.
    pub pixels: Vec<[u8; 4]>,
    /// The part in each pixel.
    pub labels: Vec<u16>,
    /// Metres behind the head's centre, or infinity.
    pub depth: Vec<f32>,
}

/// A design's folder, which need not exist yet.
#[derive(Clone, Copy, Debug)]
pub struct Set<'a> {
    /// The design.
    pub design: &'a Design,
    /// The folder.
    pub folder: &'a Path,
}

fn folder_name(condition: usize) -> String {
    format!("condition_{condition:04}")
}

fn write_csv(
    path: &Path,
    fill: impl FnOnce(&mut csv::Writer<Vec<u8>>) -> csv::Result<()>,
) -> Result<()> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    let filled = fill(&mut writer).map_err(std::io::Error::from).and_then(|()| writer.flush());
    filled.map_err(|cause| Error::io(path, &cause))?;
    write_file(path, |output| output.put(writer.get_ref()))
}

impl Set<'_> {
    /// The manifest's path.
    pub fn manifest(&self) -> PathBuf {
        self.folder.join(MANIFEST)
    }

    /// The files at the top of the folder that it writes.
    pub fn tables(&self) -> [PathBuf; 3] {
        [MANIFEST, PARTS, RECORD].map(|name| self.folder.join(name))
    }

    pub(crate) fn file(&self, condition: usize, layer: &str, frame: usize) -> PathBuf {
        self.folder.join(folder_name(condition)).join(format!("{layer}_{frame:04}.png"))
    }

    fn layers(&self) -> [Option<&'static str>; 3] {
        let picture = &self.design.picture;
        [Some("frame"), picture.labels.then_some("labels"), picture.depth.then_some("depth")]
    }

    /// The record of what is in the folder, if a set was begun there.
    pub fn record(&self) -> Result<Option<Record>> {
        let path = self.folder.join(RECORD);
        if !path.exists() {
            return Ok(None);
        }
        let damaged = |cause: serde_json::Error| {
            let problem = format!("this is not the record of a stimulus set ({cause})");
            Error::input(problem, "choose another folder, or draw it anew with --replace")
                .in_file(&path)
        };
        let value: serde_json::Value = serde_json::from_str(&read_text(&path)?).map_err(damaged)?;
        if let Some(version) = value["version"].as_u64().filter(|&version| version > VERSION) {
            let problem =
                format!("the set has version {version}, and this Mimique reads {VERSION}");
            return Err(Error::input(problem, "use a newer Mimique").in_file(&path));
        }
        serde_json::from_value(value).map(Some).map_err(damaged)
    }

    /// Starts the set afresh, removing the frames and tables of any that was there.
    ///
    /// `parts` names each label, and says whether it counts as the face.
    pub fn begin(&self, record: &Record, parts: &[(String, bool)]) -> Result<()> {
        // The record goes first, so that no interruption leaves it to vouch for other frames.
        self.tables().iter().rev().try_for_each(|table| remove(table))?;
        for entry in std::fs::read_dir(self.folder).into_iter().flatten().flatten() {
            let number =
                entry.file_name().to_string_lossy().strip_prefix("condition_").map(str::parse);
            if let Some(Ok(condition)) = number {
                self.clear(condition)?;
            }
        }
        let mut value = serde_json::json!({ "version": VERSION });
        if let (Some(all), serde_json::Value::Object(own)) =
            (value.as_object_mut(), serde_json::json!(record))
        {
            all.extend(own);
        }
        write_file(&self.folder.join(RECORD), |output| output.put(format!("{value:#}\n")))?;
        write_csv(&self.folder.join(PARTS), |table| {
            table.write_record(["label", "part", "in_face"])?;
            parts.iter().enumerate().try_for_each(|(label, (name, is_face))| {
                // A spreadsheet must not run a part's name as a formula.
                let guard = if name.starts_with(char::is_alphanumeric) { "" } else { "'" };
                let name = format!("{guard}{}", name.replace([';', '\t'], " "));
                table.serialize((label, name, u8::from(*is_face)))
            })
        })
    }

    /// Whether [`Set::begin`] got to its end.
    pub fn is_begun(&self) -> bool {
        self.folder.join(PARTS).is_file()
    }

    /// Removes what was written of `condition`, and its folder if that leaves it empty.
    pub fn clear(&self, condition: usize) -> Result<()> {
        let folder = self.folder.join(folder_name(condition));
        remove(&folder.join(FRAMES))?;
        for entry in std::fs::read_dir(&folder).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_layer = name
                .strip_suffix(".png")
                .and_then(|stem| stem.split_once('_'))
                .is_some_and(|(layer, frame)| {
                    ["frame", "labels", "depth"].contains(&layer) && frame.parse::<usize>().is_ok()
                });
            if is_layer || name.starts_with(".mimique-") {
                remove(&entry.path())?;
            }
        }
        // It fails if the user keeps files of their own there.
        let _ = std::fs::remove_dir(folder);
        Ok(())
    }

    /// The table of `condition`, if it is complete and all its files are there.
    pub fn finished(&self, condition: usize) -> Option<Vec<FrameRow>> {
        let path = self.folder.join(folder_name(condition)).join(FRAMES);
        let rows: csv::Result<Vec<FrameRow>> =
            csv::Reader::from_path(path).ok()?.deserialize().collect();
        let has = |layer, frame| ends_as_png(&self.file(condition, layer, frame)).unwrap_or(false);
        let is_whole = |frame| self.layers().into_iter().flatten().all(|layer| has(layer, frame));
        rows.ok().filter(|rows| !rows.is_empty() && (0..rows.len()).all(is_whole))
    }

    /// Writes one frame of `condition`, of a set that has this many `parts`.
    pub fn write_frame(
        &self,
        (condition, frame): (usize, usize),
        layers: Layers,
        parts: usize,
    ) -> Result<()> {
        let (picture, file) = (&self.design.picture, |layer| self.file(condition, layer, frame));
        let folder = self.folder.join(folder_name(condition));
        std::fs::create_dir_all(&folder).map_err(|cause| Error::io(&folder, &cause))?;
        let [width, height] = picture.pixels;
        let image = RgbaImage::from_raw(width, height, layers.pixels.into_flattened());
        let style = PngStyle { alpha: true, srgb: false, quick: true };
        write_png(&file("frame"), &image.expect("it has a pixel for each place"), style)?;
        if picture.labels && parts <= 256 {
            let labels: Vec<_> = layers.labels.iter().map(|&label| label as u8).collect();
            write_grey(&file("labels"), picture.pixels, &labels)?;
        } else if picture.labels {
            write_grey(&file("labels"), picture.pixels, &layers.labels)?;
        }
        if picture.depth {
            let [middle, steps] = DEPTH_SCALE;
            let value = |(depth, &label): (&f32, &u16)| match label != 0 && depth.is_finite() {
                true => ((middle + depth * steps).round() as u16).max(1),
                false => 0,
            };
            let values: Vec<_> = layers.depth.iter().zip(&layers.labels).map(value).collect();
            write_grey(&file("depth"), picture.pixels, &values)?;
        }
        Ok(())
    }

    /// Marks `condition` as complete.
    pub fn finish(&self, condition: usize, rows: &[FrameRow]) -> Result<()> {
        let path = self.folder.join(folder_name(condition)).join(FRAMES);
        write_csv(&path, |table| rows.iter().try_for_each(|row| table.serialize(row)))
    }

    /// Writes the manifest, given the table of every condition.
    pub fn write_manifest(&self, tables: &[Vec<FrameRow>]) -> Result<()> {
        let Design { screen, picture, factors, .. } = self.design;
        write_csv(&self.manifest(), |manifest| {
            manifest.write_record(["condition"].iter().chain(&Factors::NAMES).chain(&COLUMNS))?;
            factors.conditions().zip(tables).try_for_each(|(condition, rows)| {
                let (folder, refreshes) =
                    (folder_name(condition.number), self.design.refreshes(rows.len()));
                let pattern = |layer| format!("{folder}/{layer}_%04d.png");
                let face = Measures::pooled(rows.iter().map(FrameRow::measures));
                manifest.serialize((
                    condition.number,
                    condition.names(),
                    (rows.len(), self.design.fps() as f32, refreshes),
                    (refreshes as f64 / screen.refresh_hz) as f32,
                    format!("{folder}/frame_0000.png"),
                    self.layers().map(|layer| layer.map(pattern)),
                    picture.pixels,
                    picture.pixels.map(|side| screen.degrees_of(side.into()) as f32),
                    (rows[0].outline_width_deg, rows[0].outline_height_deg),
                    (face.luminance as f32, face.contrast as f32),
                ))
            })
        })
    }
}

fn remove(file: &Path) -> Result<()> {
    match std::fs::remove_file(file) {
        Err(cause) if file.exists() => Err(Error::io(file, &cause)),
        _ => Ok(()),
    }
}

/// Whether the file has a PNG's last chunk, which one that was cut short lacks.
fn ends_as_png(path: &Path) -> std::io::Result<bool> {
    use std::io::{Read, Seek, SeekFrom};
    let (mut file, mut chunk) = (std::fs::File::open(path)?, [0; 4]);
    file.seek(SeekFrom::End(-8))?;
    file.read_exact(&mut chunk).map(|()| &chunk == b"IEND")
}

//! A stereo calibration, under the names that OpenCV's samples and bindings give its parts.

use std::path::{Path, PathBuf};

use glam::{DMat3, DQuat, DVec2, DVec3};
use mimique_camera::{Calibration, Distortion, Lens};
use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_rig::Units;
use serde_json::{Map, Value, json};

use super::storage;
use crate::text::read_text;

const MATRICES: [&[&str]; 2] = [&["M1", "K1", "cameraMatrix1"], &["M2", "K2", "cameraMatrix2"]];
const COEFFICIENTS: [&[&str]; 2] = [&["D1", "distCoeffs1"], &["D2", "distCoeffs2"]];
/// The metres between a head camera's two lenses, more or less.
const USUAL_BASELINE: f64 = 0.07;

/// Which of OpenCV's distortion models a calibration uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LensModel {
    /// That of `cv::stereoCalibrate`.
    Pinhole,
    /// That of `cv::fisheye::stereoCalibrate`.
    Fisheye,
}

impl std::str::FromStr for LensModel {
    type Err = Error;

    /// Reads `pinhole` or `fisheye`, or one of ROS's names for them.
    fn from_str(text: &str) -> Result<Self> {
        match &*plain(text) {
            "pinhole" | "plumbbob" | "rationalpolynomial" | "radtan" => Ok(Self::Pinhole),
            "fisheye" | "equidistant" | "kannalabrandt" => Ok(Self::Fisheye),
            _ => Err(Error::input(
                format!("\"{text}\" is not a known lens model"),
                "use pinhole or fisheye",
            )),
        }
    }
}

/// What the user says about a calibration, whatever it says itself.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CalibrationOptions {
    /// The units of `T`.
    pub units: Option<Units>,
    /// The distortion model.
    pub lens: Option<LensModel>,
}

/// A calibration as read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Calibrated {
    /// The cameras, in metres.
    pub calibration: Calibration,
    /// The same with fisheye lenses, where four coefficients and no model leave that open.
    pub as_fisheye: Option<Calibration>,
    /// The units of its file.
    pub units: Units,
}

/// Reads a calibration whose entries are spread over `files`.
pub fn read_calibration(
    files: &[PathBuf],
    options: &CalibrationOptions,
    warnings: &mut Warnings,
) -> Result<Calibrated> {
    let mut entries = Entries::default();
    for file in files {
        entries.add(file, storage::parse(&read_text(file)?).map_err(|e| e.in_file(file))?);
    }
    let first = files.first().ok_or_else(|| Error::usage("no calibration", "give its file"))?;
    entries.calibrated(options, warnings).map_err(|error| error.in_file(first))
}

/// The entries that [`Entries::calibrated`] reads back.
pub(super) fn to_json(calibration: &Calibration, units: Units) -> Value {
    let rows = |matrix: DMat3| matrix.transpose().to_cols_array_2d();
    let [left, right] = calibration.cameras.map(|camera| {
        let Lens { focal, centre, skew, distortion } = camera.lens;
        let matrix = [[focal.x, skew, centre.x], [0.0, focal.y, centre.y], [0.0, 0.0, 1.0]];
        match distortion {
            Distortion::Pinhole(values) => (matrix, values.to_vec(), "pinhole"),
            Distortion::Fisheye(values) => (matrix, values.to_vec(), "fisheye"),
        }
    });
    let (rotation, translation) = calibration.rotation_and_translation();
    json!({
        "units": units.symbol(), "image_size": calibration.size, "distortion_model": left.2,
        "M1": left.0, "D1": left.1, "M2": right.0, "D2": right.1,
        "R": rows(rotation), "T": (translation / units.meters()).to_array(),
    })
}

/// `name` in lower case, without what separates its words.
fn plain(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

struct Entry {
    file: PathBuf,
    name: String,
    value: Value,
}

impl Entry {
    fn fault(&self, problem: impl Into<String>, advice: &str) -> Error {
        Error::input(problem, advice).at(&self.name).in_file(&self.file)
    }

    /// Its numbers in order, whether it is one number, nested lists or an OpenCV matrix.
    fn numbers(&self) -> Result<Vec<f64>> {
        let (mut numbers, mut pending) = (Vec::new(), vec![&self.value]);
        while let Some(value) = pending.pop() {
            let number = match value {
                Value::Array(items) => {
                    pending.extend(items.iter().rev());
                    continue;
                }
                Value::Object(members) if members.contains_key("data") => {
                    pending.push(&members["data"]);
                    continue;
                }
                Value::String(text) => text.trim().parse().ok(),
                _ => value.as_f64(),
            };
            let problem = || format!("{value} is not a finite number");
            let advice = "correct it, or save the calibration again without base64";
            let finite = number.filter(|number: &f64| number.is_finite());
            numbers.push(finite.ok_or_else(|| self.fault(problem(), advice))?);
        }
        Ok(numbers)
    }

    fn exactly<const N: usize>(&self) -> Result<[f64; N]> {
        self.numbers()?.try_into().map_err(|numbers: Vec<f64>| {
            self.fault(format!("it has {} numbers, not {N}", numbers.len()), "correct it")
        })
    }

    fn parsed<T: std::str::FromStr<Err = Error>>(&self) -> Result<T> {
        let parsed = self.value.as_str().unwrap_or_default().parse();
        parsed.map_err(|error: Error| error.at(&self.name).in_file(&self.file))
    }

    fn lens(&self, coefficients: &Self, model: LensModel) -> Result<Lens> {
        let [fx, skew, cx, a, fy, cy, b, c, one] = self.exactly()?;
        if fx <= 0.0 || fy <= 0.0 || [a, b, c, one - 1.0].iter().any(|zero| zero.abs() > 1e-6) {
            let advice = "write it by rows, as fx, 0, cx, 0, fy, cy, 0, 0, 1";
            return Err(self.fault("it is not a camera matrix", advice));
        }
        let values = coefficients.numbers()?;
        let at = |index: usize| values.get(index).copied().unwrap_or(0.0);
        let distortion = match (model, values.len()) {
            (LensModel::Fisheye, 4) => Distortion::Fisheye(std::array::from_fn(at)),
            (LensModel::Pinhole, 14) if at(12) != 0.0 || at(13) != 0.0 => {
                let advice = "calibrate again without CALIB_TILTED_MODEL";
                return Err(coefficients.fault("tilted sensors aren't supported", advice));
            }
            (LensModel::Pinhole, 0 | 4 | 5 | 8 | 12 | 14) => {
                Distortion::Pinhole(std::array::from_fn(at))
            }
            (_, count) => {
                let advice = "give 4 for a fisheye, and 4, 5, 8, 12 or 14 for a pinhole";
                return Err(coefficients.fault(format!("it has {count} coefficients"), advice));
            }
        };
        Ok(Lens { focal: DVec2::new(fx, fy), centre: DVec2::new(cx, cy), skew, distortion })
    }

    /// A matrix by rows, or a Rodrigues vector.
    fn rotation(&self) -> Result<DMat3> {
        if let Ok(vector) = self.exactly::<3>() {
            return Ok(DMat3::from_quat(DQuat::from_scaled_axis(vector.into())));
        }
        let matrix = DMat3::from_cols_array(&self.exactly()?).transpose();
        let is_rigid = (matrix * matrix.transpose()).abs_diff_eq(DMat3::IDENTITY, 0.01);
        if !is_rigid || matrix.determinant() < 0.0 {
            return Err(self.fault("it is not a rotation", "give the R of stereoCalibrate"));
        }
        Ok(DMat3::from_quat(DQuat::from_mat3(&matrix).normalize()))
    }
}

#[derive(Default)]
pub(super) struct Entries(Vec<Entry>);

impl Entries {
    pub fn add(&mut self, file: &Path, entries: Map<String, Value>) {
        let entry = |(name, value)| Entry { file: file.to_owned(), name, value };
        self.0.extend(entries.into_iter().map(entry));
    }

    fn find(&self, names: &[&str]) -> Result<Option<&Entry>> {
        let mut found = self.0.iter().filter(|e| names.iter().any(|n| plain(n) == plain(&e.name)));
        let Some(first) = found.next() else { return Ok(None) };
        match found.find(|other| other.value != first.value) {
            Some(other) => {
                let problem = format!("it differs from {} of {}", first.name, first.file.display());
                Err(other.fault(problem, "remove one of them"))
            }
            None => Ok(Some(first)),
        }
    }

    fn need(&self, names: &[&str]) -> Result<&Entry> {
        let advice = "it needs M1, D1, M2, D2, R and T, and --calibration may be given twice \
                      if they are in two files";
        self.find(names)?.ok_or_else(|| Error::input(format!("it has no {}", names[0]), advice))
    }

    fn size(&self) -> Result<Option<[usize; 2]>> {
        let sides =
            self.find(&["image_width", "width"])?.zip(self.find(&["image_height", "height"])?);
        let (entry, size) = match (self.find(&["image_size", "resolution", "size"])?, sides) {
            (Some(entry), _) => (entry, entry.exactly()?),
            (_, Some((width, height))) => {
                (width, [width.exactly::<1>()?[0], height.exactly::<1>()?[0]])
            }
            _ => return Ok(None),
        };
        match size.iter().all(|side| *side >= 1.0 && side.fract() == 0.0) {
            true => Ok(Some(size.map(|side| side as usize))),
            false => Err(entry.fault("it is no image size", "give whole numbers of pixels")),
        }
    }

    pub fn calibrated(
        &self,
        options: &CalibrationOptions,
        warnings: &mut Warnings,
    ) -> Result<Calibrated> {
        let matrices = [self.need(MATRICES[0])?, self.need(MATRICES[1])?];
        let coefficients = [self.need(COEFFICIENTS[0])?, self.need(COEFFICIENTS[1])?];
        let (rotation, offset) = (self.need(&["R"])?.rotation()?, self.need(&["T"])?);
        let translation = DVec3::from(offset.exactly()?);
        if !translation.length().is_normal() {
            let problem = "it puts the two cameras in one place";
            return Err(offset.fault(problem, "give the T of stereoCalibrate"));
        }
        let units = match (options.units, self.find(&["units"])?) {
            (Some(units), _) => units,
            (_, Some(entry)) => entry.parsed()?,
            _ => guess_units(translation.length(), &offset.file, warnings),
        };
        let model = match (options.lens, self.find(&["distortion_model", "lens_model"])?) {
            (None, Some(entry)) => Some(entry.parsed()?),
            (None, None) => match self.find(&["fisheye", "fisheye_model"])?.map(|e| &e.value) {
                Some(flag) if ["1", "true"].contains(&&*plain(&flag.to_string())) => {
                    Some(LensModel::Fisheye)
                }
                flag => flag.map(|_| LensModel::Pinhole),
            },
            (given, _) => given,
        };
        let with = |model: LensModel| {
            let [left, right] = [0, 1].map(|side| matrices[side].lens(coefficients[side], model));
            let cameras = Calibration::new([left?, right?], rotation, translation * units.meters());
            Ok(Calibration { size: self.size()?, ..cameras })
        };
        let calibration: Result<_> = with(model.unwrap_or(LensModel::Pinhole));
        let as_fisheye = with(LensModel::Fisheye).ok().filter(|_| model.is_none());
        Ok(Calibrated { calibration: calibration?, as_fisheye, units })
    }
}

/// The metric unit in which `baseline` is most like a head camera's.
fn guess_units(baseline: f64, file: &Path, warnings: &mut Warnings) -> Units {
    let oddity = |units: &Units| (baseline * units.meters() / USUAL_BASELINE).ln().abs();
    let metric = [Units::Millimeters, Units::Centimeters, Units::Meters];
    let units = metric.into_iter().min_by(|a, b| oddity(a).total_cmp(&oddity(b)));
    let units = units.unwrap_or_default();
    let message = format!(
        "it states no units, so T was read as {}, which puts the cameras {:.1} mm apart; \
         --units overrides that",
        units.symbol(),
        baseline * units.meters() * 1e3
    );
    warnings.push_for(file, WarningKind::Guessed, message);
    units
}

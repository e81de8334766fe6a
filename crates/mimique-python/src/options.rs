//! The dictionary in which the package passes all that is optional.

use std::path::PathBuf;
use std::str::FromStr;

use mimique::jobs::{FrameRange, Settings};
use mimique::mesh::{Mask, SurfacePoint};
use mimique::rig::{Axes, FileSpace};
use mimique::{Error, Mesh, Rate, Result};
use numpy::PyReadonlyArray1;
use pyo3::conversion::FromPyObjectOwned;
use pyo3::exceptions::{PyOverflowError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::call::{Raising, raise};

pub const UP: [(&str, Axes); 3] =
    [("y", Axes::YUp), ("z", Axes::ZUp), ("y-back", Axes::YUpFacingBack)];

/// Options by name. One that is absent or `None` has its default.
#[derive(FromPyObject)]
pub struct Options<'py>(Bound<'py, PyDict>);

/// Named places on a mesh.
#[derive(FromPyObject)]
pub enum Places {
    Listed(Vec<(String, Place)>),
    File(PathBuf),
}

#[derive(FromPyObject)]
pub enum Place {
    Vertex(i64),
    OnTriangle(i64, f32, f32),
}

/// Checks that each of `places` is on `mesh`.
pub fn placed(places: Vec<(String, Place)>, mesh: &Mesh) -> Result<Vec<(String, SurfacePoint)>> {
    let triangles = mesh.polygons.triangles();
    let within = |index: i64, count| usize::try_from(index).ok().filter(|&index| index < count);
    let point = |(name, place): (String, Place)| {
        let point = match place {
            Place::Vertex(vertex) => {
                within(vertex, mesh.points.len()).map(|vertex| SurfacePoint::vertex(vertex as u32))
            }
            Place::OnTriangle(triangle, u, v) => within(triangle, triangles.len())
                .filter(|_| [u, v, 1.0 - u - v].iter().all(|&weight| weight >= -1e-4))
                .map(|triangle| SurfacePoint::on_triangle(triangles[triangle], u, v)),
        };
        let advice = format!(
            "give a vertex below {}, or a triangle below {} with u and v inside it",
            mesh.points.len(),
            triangles.len()
        );
        let off = || Error::input(format!("\"{name}\" is not on the mesh"), advice);
        let point = point.ok_or_else(off)?;
        Ok((name, point))
    };
    places.into_iter().map(point).collect()
}

impl<'py> Options<'py> {
    pub fn py(&self) -> Python<'py> {
        self.0.py()
    }

    pub fn get<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<Option<T>> {
        let Some(value) = self.0.get_item(name)?.filter(|value| !value.is_none()) else {
            return Ok(None);
        };
        let py = self.py();
        value.extract().map(Some).map_err(|error| {
            let error: PyErr = Into::into(error);
            if error.is_instance_of::<PyOverflowError>(py) {
                let problem = format!("{name} can't be {value}");
                return raise(py, &Error::usage(problem, "give a whole number in its range"));
            }
            PyTypeError::new_err(format!("{name}: {}", error.value(py)))
        })
    }

    /// Replaces `field` if the option was given.
    pub fn set<T: FromPyObjectOwned<'py>>(&self, name: &str, field: &mut T) -> PyResult<()> {
        self.get(name).map(|value| value.into_iter().for_each(|value| *field = value))
    }

    /// The value that goes with the word that was given.
    pub fn choice<T: Clone>(&self, name: &str, words: &[(&str, T)]) -> PyResult<Option<T>> {
        let Some(word) = self.get::<String>(name)? else { return Ok(None) };
        let found = words.iter().find(|pair| pair.0.eq_ignore_ascii_case(&word));
        let refusal = || {
            let known: Vec<_> = words.iter().map(|pair| pair.0).collect();
            Error::usage(format!("{name} can't be \"{word}\""), format!("use {}", known.join(", ")))
        };
        found.map(|pair| Some(pair.1.clone())).ok_or_else(refusal).raising(self.py())
    }

    fn parsed<T: FromStr<Err = Error>>(&self, name: &str) -> PyResult<Option<T>> {
        self.get::<String>(name)?.map(|text| text.parse()).transpose().raising(self.py())
    }

    fn rate(&self, name: &str) -> PyResult<Option<Rate>> {
        let parse = |fps: f64| fps.to_string().parse();
        self.get(name)?.map(parse).transpose().raising(self.py())
    }

    pub fn mask(&self, name: &str) -> PyResult<Option<Mask>> {
        let weights = self.get::<PyReadonlyArray1<f32>>(name)?;
        weights.map(|weights| Ok(Mask::new(weights.as_slice()?.to_vec()))).transpose()
    }

    /// What the caller's arrays are in.
    pub fn space(&self) -> PyResult<FileSpace> {
        let (units, axes) = (self.parsed("units")?, self.choice("up", &UP)?);
        Ok(FileSpace::new(units.unwrap_or_default(), axes.unwrap_or_default()))
    }

    /// How files are read and written.
    pub fn settings(&self) -> PyResult<Settings> {
        let mut settings = Settings::default();
        (settings.units, settings.axes) = (self.parsed("units")?, self.choice("up", &UP)?);
        settings.take_units = self.parsed("take_units")?;
        settings.take_axes = self.choice("take_up", &UP)?;
        (settings.rate, settings.input_rate) = (self.rate("fps")?, self.rate("input_fps")?);
        (settings.setup, settings.name_map) = (self.get("setup")?, self.get("map")?);
        (settings.clouds, settings.percent) = (self.get("clouds")?, self.get("percent")?);
        (settings.animation, settings.format) = (self.get("animation")?, self.parsed("format")?);
        let range = self.get("range")?.map(|(first, last)| FrameRange::new(first, last));
        (settings.range, settings.export.node) = (range, self.get("node")?);
        self.set("inbetweens", &mut settings.export.inbetweens)?;
        self.set("animation_only", &mut settings.export.animation_only)?;
        self.set("objects", &mut settings.objects)?;
        self.set("mirror", &mut settings.mirror)?;
        self.set("offline", &mut settings.offline)?;
        self.set("allow_folders", &mut settings.allowed_folders)?;
        Ok(settings)
    }
}

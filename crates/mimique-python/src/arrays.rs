//! Between NumPy's arrays and Mimique's lists. The package has checked their shapes.

use mimique::glam::Vec3;
use mimique::mesh::Polygons;
use numpy::ndarray::{Dimension, IntoDimension};
use numpy::{Element, PyArray, PyArray1, PyArrayMethods, PyReadonlyArray, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use rayon::prelude::*;

/// The vertex at each corner, and the number of corners of each polygon.
pub type Faces<'py> = (PyReadonlyArray1<'py, u32>, PyReadonlyArray1<'py, u32>);

/// An array that takes over the memory of `values`.
pub fn array<T: Element, S: IntoDimension>(
    py: Python<'_>,
    values: Vec<T>,
    shape: S,
) -> PyResult<Bound<'_, PyArray<T, S::Dim>>> {
    PyArray1::from_vec(py, values).reshape(shape)
}

pub fn flat(points: &[Vec3]) -> Vec<f32> {
    bytemuck::cast_slice(points).to_vec()
}

/// The rows of an array whose last side is 3.
pub fn points<'a, D: Dimension>(array: &'a PyReadonlyArray<f32, D>) -> PyResult<&'a [Vec3]> {
    let rows = bytemuck::try_cast_slice(array.as_slice()?);
    rows.map_err(|_| PyValueError::new_err("a point has three coordinates"))
}

pub fn polygons((corners, sizes): &Faces) -> PyResult<Polygons> {
    let mut rest = corners.as_slice()?;
    let polygons = sizes.as_slice()?.iter().map(|&size| rest.split_off(..size as usize));
    polygons.collect::<Option<_>>().ok_or_else(|| PyValueError::new_err("corners are missing"))
}

/// Zeros for `frames` of `count` points, unless they don't fit in memory.
fn room(frames: usize, count: usize) -> mimique::Result<Vec<f32>> {
    let (length, mut values) = (frames.saturating_mul(3 * count), Vec::new());
    values.try_reserve_exact(length).map_err(|_| {
        let problem = format!("{frames} frames of {count} points don't fit in memory");
        mimique::Error::usage(problem, "take some of them at a time")
    })?;
    values.resize(length, 0.0);
    Ok(values)
}

/// `frames` of `count` points, each of which `fill` makes from its number.
pub fn stack(
    (frames, count): (usize, usize),
    progress: &mimique::Progress,
    fill: impl Fn(usize, &mut [Vec3]) -> mimique::Result<()> + Sync,
) -> mimique::Result<Vec<f32>> {
    let mut values = room(frames, count)?;
    let each = bytemuck::cast_slice_mut(&mut values).par_chunks_mut(count.max(1)).enumerate();
    let fill = |(index, points)| progress.check().and_then(|()| fill(index, points)).err();
    each.find_map_first(fill).map_or(Ok(()), Err)?;
    Ok(values)
}

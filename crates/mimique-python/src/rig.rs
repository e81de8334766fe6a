//! What `mimique.Rig` wraps.

use std::path::PathBuf;

use mimique::glam::Vec3;
use mimique::mesh::Group;
use mimique::rig::{FaceGraph, Node, Shape};
use mimique::{Error, Mesh, Result};
use mimique_formats::{mask, references};
use mimique_jobs::session::held::Held;
use mimique_rig::Relaxers;
use numpy::{PyArray1, PyArray2, PyArray3, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::{Faces, array, flat, points, polygons, stack};
use crate::call::{Raising, run};
use crate::clip::Clip;
use crate::options::{Options, UP};

/// Each shape's name and offsets.
type Shapes<'py> = Vec<(String, PyReadonlyArray2<'py, f32>)>;
type Indices<'py> = Bound<'py, PyArray1<u32>>;

#[pyclass(frozen, module = "mimique._mimique")]
pub struct Rig(pub Held);

fn shapes(given: &Shapes, import: impl Fn(Vec3) -> Vec3) -> PyResult<Vec<Shape>> {
    let shape = |(name, offsets): &(String, PyReadonlyArray2<f32>)| {
        Ok(Shape::from_offsets(name, points(offsets)?.iter().map(|&offset| import(offset))))
    };
    given.iter().map(shape).collect()
}

/// `rig` with the offsets of `shapes`, of which those with new names get controls.
fn with_shapes(mut rig: mimique::Rig, shapes: Vec<Shape>) -> Result<mimique::Rig> {
    let mut nodes = rig.graph.nodes().to_vec();
    for mut shape in shapes {
        if let Some(own) = rig.shapes.iter_mut().find(|own| own.name == shape.name) {
            (own.vertices, own.offsets) = (shape.vertices, shape.offsets);
        } else if rig.graph.find(&shape.name).is_some() {
            let problem = format!("\"{}\" is a control that has no shape of its own", shape.name);
            return Err(Error::input(problem, "give the shape another name"));
        } else {
            shape.node = nodes.len();
            nodes.push(Node::control(&shape.name));
            rig.shapes.push(shape);
        }
    }
    rig.graph = FaceGraph::new(nodes)?;
    Ok(rig)
}

/// The rows of `values`, which may have no columns.
fn rows<'a>(values: &'a PyReadonlyArray2<f64>) -> PyResult<Vec<&'a [f64]>> {
    let ((count, width), all) = (values.as_array().dim(), values.as_slice()?);
    Ok((0..count).map(|row| &all[row * width..][..width]).collect())
}

#[pymethods]
impl Rig {
    #[staticmethod]
    fn load(path: PathBuf, options: Options) -> PyResult<Self> {
        run(&options, |runner| Held::open(runner, &path)).map(Self)
    }

    #[staticmethod]
    fn make(
        neutral: PyReadonlyArray2<f32>,
        faces: Faces,
        offsets: Shapes,
        limits: Vec<(f64, f64)>,
        parts: Vec<(String, PyReadonlyArray1<u32>)>,
        options: Options,
    ) -> PyResult<Self> {
        let space = options.space()?;
        let neutral = points(&neutral)?.iter().map(|&point| space.import(point));
        let mut mesh = Mesh::new(neutral.collect(), polygons(&faces)?);
        for (name, faces) in parts {
            mesh.groups.push(Group::new(name, faces.as_slice()?.to_vec()));
        }
        let shapes = shapes(&offsets, |offset| space.import(offset))?;
        let held = run(&options, |runner| {
            let mut rig = mimique::Rig::new(mesh, shapes)?;
            let nodes = rig.graph.nodes().iter().zip(limits);
            let nodes = nodes.map(|(node, (min, max))| node.clone().with_limits(min, max));
            (rig.graph, rig.space) = (FaceGraph::new(nodes.collect())?, space);
            Held::new(runner, rig)
        });
        held.map(Self)
    }

    fn points<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let points = &self.0.rig.mesh.points;
        array(py, flat(points), [points.len(), 3])
    }

    fn polygons<'py>(&self, py: Python<'py>) -> (Indices<'py>, Indices<'py>) {
        let polygons = &self.0.rig.mesh.polygons;
        let sizes = polygons.iter().map(|polygon| polygon.len() as u32);
        (PyArray1::from_slice(py, polygons.corners()), PyArray1::from_iter(py, sizes))
    }

    fn triangles<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<u32>>> {
        let triangles = self.0.rig.mesh.polygons.triangles();
        let count = triangles.len();
        array(py, triangles.into_flattened(), [count, 3])
    }

    /// Each control's name, limits and default.
    fn controls(&self) -> Vec<(String, f64, f64, f64)> {
        let graph = &self.0.played.graph;
        let all = graph.controls().zip(graph.defaults());
        all.map(|(node, default)| (node.name.clone(), node.min, node.max, default)).collect()
    }

    fn shape_names(&self) -> Vec<String> {
        self.0.rig.shapes.iter().map(|shape| shape.name.clone()).collect()
    }

    fn shape<'py>(&self, py: Python<'py>, index: usize) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let count = self.0.rig.mesh.points.len();
        array(py, flat(&self.0.rig.shapes[index].dense(count)), [count, 3])
    }

    fn space(&self) -> (&'static str, &'static str) {
        let space = self.0.rig.space;
        let up = UP.iter().find(|pair| pair.1 == space.axes);
        (space.units.symbol(), up.map_or("y", |pair| pair.0))
    }

    fn with_shapes(&self, offsets: Shapes, options: Options) -> PyResult<Self> {
        let (held, shapes) = (&self.0, shapes(&offsets, |offset| offset)?);
        run(&options, |runner| held.changed(runner, with_shapes((*held.rig).clone(), shapes)?))
            .map(Self)
    }

    fn pose<'py>(
        &self,
        values: PyReadonlyArray2<'py, f64>,
        options: Options<'py>,
    ) -> PyResult<Bound<'py, PyArray3<f32>>> {
        let (rig, poses) = (&*self.0.played, rows(&values)?);
        let (py, count) = (options.py(), rig.mesh.points.len());
        // One pose takes less time than starting threads does.
        if let ([pose], true) = (&poses[..], rig.relaxations.is_empty()) {
            return array(py, py.detach(|| flat(&rig.pose(pose))), [1, count, 3]);
        }
        let posed = run(&options, |runner| {
            let relaxers = Relaxers::new(rig);
            stack((poses.len(), count), &runner.progress, |index, points| {
                let mut posed = Vec::new();
                rig.pose_with(&relaxers, poses[index], &mut posed);
                points.copy_from_slice(&posed);
                Ok(())
            })
        })?;
        array(py, posed, [poses.len(), count, 3])
    }

    fn mask<'py>(&self, spec: &str, options: Options<'py>) -> PyResult<Bound<'py, PyArray1<f32>>> {
        let mask = run(&options, |runner| {
            let read = || mask::read(spec, &self.0.rig.mesh, &mut runner.warnings);
            references::allowing(&runner.settings.allowed_folders, read)
        })?;
        Ok(PyArray1::from_slice(options.py(), mask.weights()))
    }

    fn muscles(&self, py: Python) -> PyResult<Vec<String>> {
        let (_, muscles) = self.0.played.muscle_parts().raising(py)?;
        Ok(muscles.curves.iter().map(|curve| curve.name.clone()).collect())
    }

    fn strains<'py>(
        &self,
        py: Python<'py>,
        values: PyReadonlyArray2<'py, f64>,
    ) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (rig, poses) = (&self.0.played, rows(&values)?);
        let (layer, muscles) = rig.muscle_parts().raising(py)?;
        let strains =
            py.detach(|| poses.iter().flat_map(|pose| layer.strains(&rig.graph, pose)).collect());
        array(py, strains, [poses.len(), muscles.curves.len()])
    }

    fn save(&self, path: PathBuf, clip: Option<&Clip>, options: Options) -> PyResult<()> {
        let clip = clip.map(|clip| clip.to_be_saved(&path));
        run(&options, |runner| self.0.save(runner, clip.as_deref(), &path))
    }
}

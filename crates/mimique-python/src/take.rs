//! What `mimique.Take` wraps.

use std::path::PathBuf;
use std::sync::Arc;

use mimique::glam::Vec3;
use mimique::jobs::Runner;
use mimique::rig::FileSpace;
use mimique::take::{Frame, TakeInfo, TakeKind};
use mimique::{Error, Rate, Result};
use mimique_jobs::session::held::{Held, save_take};
use mimique_rig::{BakedTake, Binding};
use numpy::{
    PyArray1, PyArray2, PyArray3, PyArrayMethods, PyReadonlyArray3, PyUntypedArrayMethods,
};
use pyo3::prelude::*;

use crate::arrays::{array, flat, points, stack};
use crate::call::{Raising, run};
use crate::clip::Clip;
use crate::options::Options;
use crate::rig::Rig;

const KINDS: [(&str, TakeKind); 3] =
    [("mesh", TakeKind::Mesh), ("markers", TakeKind::Markers), ("cloud", TakeKind::Cloud)];

enum Source {
    File(Arc<dyn mimique::Take>),
    /// The caller's own arrays, each of one or more frames, in this space.
    Arrays(Vec<Py<PyArray3<f32>>>, FileSpace),
    Baked(Box<(Held, Arc<mimique::Clip>, Binding, Rate)>),
}

#[pyclass(frozen, module = "mimique._mimique")]
pub struct Take {
    info: TakeInfo,
    source: Source,
}

/// Frames that stay in the caller's arrays.
struct Borrowed<'a> {
    info: &'a TakeInfo,
    frames: Vec<&'a [Vec3]>,
    space: FileSpace,
}

impl mimique::Take for Borrowed<'_> {
    fn info(&self) -> &TakeInfo {
        self.info
    }

    fn read(&self, index: usize, frame: &mut Frame) -> Result<()> {
        let fail = |problem: String| {
            self.info.blame(Error::input(problem, "correct the array").at(format!("frame {index}")))
        };
        let points = *self.frames.get(index).ok_or_else(|| fail("it doesn't exist".into()))?;
        frame.points.clear();
        frame.valid.clear();
        frame.brightness.clear();
        if self.space == FileSpace::default() {
            frame.points.extend_from_slice(points);
        } else {
            frame.points.extend(points.iter().map(|&point| self.space.import(point)));
        }
        // Looking at every number, with no early way out, lets the loop be vectorised.
        let numbers: &[f32] = bytemuck::cast_slice(&frame.points);
        if numbers.iter().fold(true, |all, number| all & number.is_finite()) {
            return Ok(());
        }
        match self.info.kind {
            TakeKind::Markers => frame.valid.extend(frame.points.iter().map(|p| p.is_finite())),
            TakeKind::Cloud => frame.points.retain(|point| point.is_finite()),
            _ => {
                let vertex = frame.points.iter().take_while(|point| point.is_finite()).count();
                return Err(fail(format!("vertex {vertex} is not a finite number")));
            }
        }
        Ok(())
    }
}

/// Runs a job on `takes`, whose arrays can't be borrowed for writing meanwhile.
pub fn run_on<T: Send>(
    takes: &[&Take],
    options: &Options,
    job: impl FnOnce(&mut Runner, &[&dyn mimique::Take]) -> Result<T> + Send,
) -> PyResult<T> {
    let py = options.py();
    let mut loans: Vec<Vec<PyReadonlyArray3<f32>>> = Vec::new();
    for take in takes {
        let arrays = if let Source::Arrays(arrays, _) = &take.source { &arrays[..] } else { &[] };
        let lent = arrays.iter().map(|array| Ok(array.bind(py).try_readonly()?));
        loans.push(lent.collect::<PyResult<_>>()?);
    }
    let mut all_frames = Vec::new();
    for loan in &loans {
        let mut frames = Vec::new();
        for array in loan {
            let (all, shape) = (points(array)?, array.shape());
            frames.extend((0..shape[0]).map(|frame| &all[frame * shape[1]..][..shape[1]]));
        }
        all_frames.push(frames);
    }
    run(options, |runner| {
        let open = takes.iter().zip(all_frames).map(|(take, frames)| take.open(frames));
        let open = open.collect::<Result<Vec<_>>>()?;
        job(runner, &open.iter().map(|take| &**take as &dyn mimique::Take).collect::<Vec<_>>())
    })
}

/// Frame `index` of `take`, with NaN for what wasn't seen.
fn read(take: &dyn mimique::Take, index: usize) -> Result<Vec<Vec3>> {
    let mut frame = Frame::default();
    take.read(index, &mut frame)?;
    let lost = frame.points.iter_mut().zip(&frame.valid).filter(|pair| !pair.1);
    lost.for_each(|(point, _)| *point = Vec3::NAN);
    Ok(frame.points)
}

impl Take {
    fn open<'a>(&'a self, frames: Vec<&'a [Vec3]>) -> Result<Arc<dyn mimique::Take + 'a>> {
        Ok(match &self.source {
            Source::File(take) => take.clone(),
            Source::Arrays(_, space) => {
                Arc::new(Borrowed { info: &self.info, frames, space: *space })
            }
            Source::Baked(parts) => {
                let (rig, clip, binding, rate) = &**parts;
                Arc::new(BakedTake::new(&rig.played, clip, binding, *rate)?)
            }
        })
    }
}

#[pymethods]
impl Take {
    #[staticmethod]
    fn load(path: PathBuf, rig: Option<&Rig>, options: Options) -> PyResult<Self> {
        let take = run(&options, |runner| runner.open_take(&path, rig.map(|rig| &*rig.0.rig)))?;
        Ok(Self { info: take.info().clone(), source: Source::File(take.into()) })
    }

    #[staticmethod]
    fn make(
        arrays: Vec<Bound<PyArray3<f32>>>,
        times: Option<Vec<f64>>,
        options: Options,
    ) -> PyResult<Self> {
        let frames = arrays.iter().map(|array| array.shape()[0]).sum();
        let count = arrays.iter().map(|array| array.shape()[1]).find(|&count| count > 0);
        let kind = options.choice("kind", &KINDS)?.unwrap_or_default();
        let mut info = TakeInfo::new(kind, frames, count.unwrap_or(0));
        (info.rate, info.source) = (options.settings()?.rate, Some("the take".into()));
        options.set("names", &mut info.marker_names)?;
        let times = times.unwrap_or_default();
        info.times = times.iter().map(|time| time - times[0]).collect();
        let names = info.marker_names.len();
        let (problem, advice) = if info.frame_count == 0 || info.point_count == 0 {
            ("the take has no points".into(), "give at least one frame that has some")
        } else if !info.times.is_sorted_by(|a, b| a < b) {
            ("the frames' times don't rise".into(), "give each a later time than the last")
        } else if names > 0 && names != info.point_count {
            let problem = format!("there are {names} names for {} markers", info.point_count);
            (problem, "give one for each")
        } else {
            let arrays = arrays.into_iter().map(Bound::unbind).collect();
            return Ok(Self { info, source: Source::Arrays(arrays, options.space()?) });
        };
        Err(Error::input(problem, advice)).raising(options.py())
    }

    #[staticmethod]
    fn baked(rig: &Rig, clip: &Clip, options: Options) -> PyResult<Self> {
        run(&options, |runner| {
            let (rig, clip) = (rig.0.following(&clip.clip)?, clip.clip.clone());
            let rate = runner.settings.rate.or(clip.rate).unwrap_or(Rate::DEFAULT);
            let binding = rig.bind(runner, &clip)?;
            let info =
                mimique::Take::info(&BakedTake::new(&rig.played, &clip, &binding, rate)?).clone();
            Ok(Self { info, source: Source::Baked(Box::new((rig, clip, binding, rate))) })
        })
    }

    fn kind(&self) -> &'static str {
        KINDS.iter().find(|pair| pair.1 == self.info.kind).map_or("mesh", |pair| pair.0)
    }

    /// The numbers of frames and of points.
    fn size(&self) -> (usize, usize) {
        (self.info.frame_count, self.info.point_count)
    }

    fn fps(&self) -> Option<f64> {
        self.info.rate.map(Rate::fps)
    }

    fn times<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_iter(py, (0..self.info.frame_count).map(|frame| self.info.time(frame)))
    }

    fn start_frame(&self) -> Option<f64> {
        self.info.start_frame
    }

    fn names(&self) -> Vec<String> {
        self.info.marker_names.clone()
    }

    fn frame<'py>(
        &self,
        index: usize,
        options: Options<'py>,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let points = run_on(&[self], &options, |_, takes| read(takes[0], index))?;
        array(options.py(), flat(&points), [points.len(), 3])
    }

    fn frames<'py>(
        &self,
        indices: Vec<usize>,
        options: Options<'py>,
    ) -> PyResult<Bound<'py, PyArray3<f32>>> {
        let (frames, count) = (indices.len(), self.info.point_count);
        let values = run_on(&[self], &options, |runner, takes| {
            stack((frames, count), &runner.progress, |at, points| {
                read(takes[0], indices[at]).map(|own| points.copy_from_slice(&own))
            })
        })?;
        array(options.py(), values, [frames, count, 3])
    }

    fn save(&self, path: PathBuf, rig: Option<&Rig>, options: Options) -> PyResult<()> {
        let (own, space) = match &self.source {
            Source::Baked(parts) => (Some(&parts.0), FileSpace::default()),
            Source::Arrays(_, space) => (None, *space),
            Source::File(_) => (None, FileSpace::default()),
        };
        let rig = rig.map(|rig| &rig.0).or(own).map(|held| &*held.rig);
        run_on(&[self], &options, |runner, takes| save_take(runner, takes[0], (rig, space), &path))
    }
}

//! What `mimique.Clip` wraps.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use mimique::Rate;
use mimique::clip::{Curve, HeadKey, Interval, Key, Pose};
use mimique::glam::{DQuat, DVec3};
use mimique_jobs::session::held::with_sound;
use numpy::{PyArray1, PyArray2, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::arrays::array;
use crate::call::{Raising, run};
use crate::options::Options;
use crate::rig::Rig;

type Table<'py> = Bound<'py, PyArray2<f64>>;

#[pyclass(frozen, module = "mimique._mimique")]
pub struct Clip {
    pub clip: Arc<mimique::Clip>,
    /// The recording that it was made from. A file names that from its own folder.
    pub sound: Option<PathBuf>,
}

impl From<mimique::Clip> for Clip {
    fn from(clip: mimique::Clip) -> Self {
        Self { clip: Arc::new(clip), sound: None }
    }
}

impl Clip {
    /// `clip`, which goes with the same sound as this one.
    pub fn changed(&self, clip: mimique::Clip) -> Self {
        Self { clip: Arc::new(clip), sound: self.sound.clone() }
    }

    pub fn to_be_saved(&self, output: &Path) -> Arc<mimique::Clip> {
        let voiced = self.sound.as_ref().map(|sound| with_sound(&self.clip, sound, output));
        voiced.map_or_else(|| self.clip.clone(), Arc::new)
    }

    fn rate(&self) -> Rate {
        self.clip.rate.unwrap_or(Rate::DEFAULT)
    }
}

fn intervals(all: &[Interval]) -> Vec<(f64, f64, String)> {
    all.iter().map(|own| (own.span.start, own.span.end, own.label.clone())).collect()
}

#[pymethods]
impl Clip {
    #[staticmethod]
    fn load(path: PathBuf, options: Options) -> PyResult<Self> {
        run(&options, |runner| runner.open_clip(&path)).map(Self::from)
    }

    #[staticmethod]
    fn make(
        curves: Vec<(String, PyReadonlyArray1<f64>)>,
        times: Option<Vec<f64>>,
        head: Option<PyReadonlyArray2<f64>>,
        options: Options,
    ) -> PyResult<Self> {
        let mut clip = mimique::Clip::default();
        clip.rate = options.settings()?.rate;
        let rate = clip.rate.unwrap_or(Rate::DEFAULT);
        let time = |frame: usize| times.as_ref().map_or(rate.time(frame), |times| times[frame]);
        for (name, values) in &curves {
            let samples = values.as_slice()?.iter().enumerate();
            clip.curves.push(Curve::from_samples(name, samples.map(|(at, &v)| (time(at), v))));
        }
        let poses = head.as_ref().map(|head| head.as_slice()).transpose()?.unwrap_or_default();
        for (frame, row) in poses.chunks_exact(7).enumerate() {
            let (translation, rotation) = (DVec3::from_slice(row), DQuat::from_slice(&row[3..]));
            clip.head.push(HeadKey::new(time(frame), Pose { rotation, translation }));
        }
        clip.validate().raising(options.py())?;
        Ok(clip.into())
    }

    fn names(&self) -> Vec<String> {
        self.clip.curves.iter().map(|curve| curve.name.clone()).collect()
    }

    fn duration(&self) -> f64 {
        self.clip.duration()
    }

    fn fps(&self) -> f64 {
        self.rate().fps()
    }

    fn times<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray1<f64>>> {
        let count = self.rate().checked_frame_count(self.clip.duration()).raising(py)?;
        Ok(PyArray1::from_iter(py, (0..count).map(|frame| self.rate().time(frame))))
    }

    fn has_head(&self) -> bool {
        !self.clip.head.is_empty()
    }

    fn words(&self) -> Vec<(f64, f64, String)> {
        intervals(&self.clip.words)
    }

    fn phones(&self) -> Vec<(f64, f64, String)> {
        intervals(&self.clip.phones)
    }

    fn sample<'py>(
        &self,
        py: Python<'py>,
        times: PyReadonlyArray1<'py, f64>,
        curves: Vec<usize>,
    ) -> PyResult<Table<'py>> {
        let times = times.as_slice()?;
        let values = py.detach(|| {
            let mut samplers: Vec<_> =
                curves.iter().map(|&index| self.clip.curves[index].sampler()).collect();
            let mut values = Vec::with_capacity(times.len() * curves.len());
            for &time in times {
                values.extend(samplers.iter_mut().map(|sample| sample(time)));
            }
            values
        });
        array(py, values, [times.len(), curves.len()])
    }

    fn sample_head<'py>(
        &self,
        py: Python<'py>,
        times: PyReadonlyArray1<'py, f64>,
    ) -> PyResult<Table<'py>> {
        let times = times.as_slice()?;
        let row = |&time: &f64| {
            let Pose { translation, rotation } = self.clip.head_at(time);
            translation.to_array().into_iter().chain(rotation.to_array())
        };
        array(py, times.iter().flat_map(row).collect(), [times.len(), 7])
    }

    fn keys<'py>(&self, py: Python<'py>, index: usize) -> PyResult<Table<'py>> {
        let keys = &self.clip.curves[index].keys;
        let row = |key: &Key| [key.time, key.value, key.slope_in, key.slope_out];
        array(py, keys.iter().flat_map(row).collect(), [keys.len(), 4])
    }

    fn on(&self, rig: &Rig, options: Options) -> PyResult<Self> {
        let clip = run(&options, |runner| Ok(rig.0.bind(runner, &self.clip)?.convert(&self.clip)));
        clip.map(|clip| self.changed(clip))
    }

    fn save(&self, path: PathBuf, options: Options) -> PyResult<()> {
        run(&options, |runner| runner.save_clip(&self.to_be_saved(&path), &path).map(drop))
    }
}

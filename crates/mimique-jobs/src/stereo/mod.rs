//! Turns a stereo camera's footage into a point cloud for each frame.

mod pair;

use std::path::{Path, PathBuf};

use mimique_core::{Error, Progress, Result, WarningKind};
use mimique_formats::output::write_folder;
use mimique_formats::stereo::{
    CalibrationOptions, Capture, LensModel, cloud_name, read_calibration, remove_clouds_but,
    write_cloud,
};
use mimique_rig::{Rate, Units};
use mimique_stereo::{Depth, Flaw, Matcher, steadied};

use self::pair::Pair;
use crate::format::has_extension;
use crate::target::{is_folder, parent};
use crate::{Runner, Written};

/// A frame with a lower score than this has nothing but chance matches.
const LEAST_SCORE: f32 = 0.002;

/// How [`Runner::stereo`] works.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct StereoSettings {
    /// The lenses' distortion model. By default the calibration, or else the footage, decides.
    pub lens: Option<LensModel>,
    /// The least depth in metres. By default it is found in each frame.
    pub near: Option<f64>,
    /// The greatest depth in metres, beyond which there are no points.
    pub far: Option<f64>,
    /// Every `step`th pixel of every `step`th row gets a point.
    pub step: usize,
    /// Whether each frame is steadied by those beside it.
    pub steady: bool,
}

impl Default for StereoSettings {
    fn default() -> Self {
        Self { lens: None, near: None, far: None, step: 1, steady: true }
    }
}

impl StereoSettings {
    fn validate(&self) -> Result<()> {
        let is_depth = |depth: f64| depth.is_finite() && depth > 0.0;
        if !self.near.into_iter().chain(self.far).all(is_depth) {
            return Err(Error::usage("a depth must be above zero", "correct --near or --far"));
        }
        if self.near.zip(self.far).is_some_and(|(near, far)| near >= far) {
            return Err(Error::usage("--near isn't less than --far", "swap them"));
        }
        if self.step == 0 {
            return Err(Error::usage("--step is zero", "give 1 for a point at every pixel"));
        }
        Ok(())
    }
}

/// What [`Runner::stereo`] made.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reconstructed {
    /// The folder, or the one file.
    pub written: Written,
    /// The frames, counted from zero, whose clouds are empty.
    pub gaps: Vec<usize>,
    /// The mean number of points in the other frames.
    pub points: usize,
    /// The units of the files.
    pub units: Units,
}

/// What became of a take's frames.
#[derive(Default)]
struct Tally {
    points: usize,
    /// Each gap, with the flaw and its camera if that is the reason.
    gaps: Vec<(usize, Option<(usize, Flaw)>)>,
}

impl Runner {
    /// Writes a PLY point cloud for each frame of `left` and `right` into the folder `output`.
    ///
    /// Footage is a folder of numbered images, a pattern, one image or a video. The entries of the
    /// `calibration` may be spread over several files. One frame may be written to a `.ply` file.
    pub fn stereo(
        &mut self,
        left: impl AsRef<Path>,
        right: impl AsRef<Path>,
        calibration: &[PathBuf],
        output: impl AsRef<Path>,
        settings: &StereoSettings,
    ) -> Result<Reconstructed> {
        let (paths, output) = ([left.as_ref(), right.as_ref()], output.as_ref());
        settings.validate()?;
        let is_file = !is_folder(output) && output.extension().is_some();
        let not_clouds = |problem: String| {
            Err(Error::usage(problem, "give -o a folder, ending in /").in_file(output))
        };
        if is_file && !has_extension(output, "ply") {
            return not_clouds("clouds are written as PLY files".into());
        }
        let mut guard = self.guard(None, calibration.iter().map(|file| &**file).chain(paths));
        guard.claim_extra(&if is_file { output.into() } else { output.join(Capture::FILE) })?;
        let options = CalibrationOptions { units: self.settings.units, lens: settings.lens };
        let read = read_calibration(calibration, &options, &mut self.warnings)?;
        let mut pair = Pair::open(paths, &mut self.warnings)?;
        let (count, first, units) = (pair.frame_count(), pair.first_number(), read.units);
        if is_file && count > 1 {
            return not_clouds(format!("one file can't hold the clouds of {count} frames"));
        }
        let rate = self.rate_of_clouds(pair.rate())?;
        let limits = [settings.near, settings.far];
        let (cameras, matcher) =
            pair.matcher(&read, &calibration[0], limits, &mut self.warnings)?;

        let (mut tally, gain) = (Tally::default(), pair.gain());
        let mut fill = |file: &(dyn Fn(usize) -> PathBuf + Sync)| {
            tally = reconstruct(&mut pair, &matcher, settings, units, file, &self.progress)?;
            if tally.gaps.len() < count {
                return Ok(());
            }
            let problem = format!("nothing in it matches {}", paths[1].display());
            let advice = "check that the images are lit and simultaneous, that the calibration \
                          is of these cameras, and any --near and --far";
            Err(Error::input(problem, advice).in_file(paths[0]))
        };
        if is_file {
            write_folder(parent(output), |staging| {
                fill(&|_| staging.join(output.file_name().unwrap_or_default()))
            })?;
        } else {
            let was_ours = output.join(Capture::FILE).is_file();
            let footage = paths.map(Path::to_owned);
            let capture =
                Capture { calibration: cameras, units, rate, footage, gain, frame_count: count };
            write_folder(output, |staging| {
                fill(&|index| staging.join(cloud_name(first + index as u64)))?;
                capture.write(staging, output)
            })?;
            if was_ours {
                remove_clouds_but(output, first..first + count as u64)?;
            }
        }
        self.warn_of_gaps(&tally, paths, first);
        let files = vec![output.to_owned()];
        let duration = rate.map(|rate| (count - 1) as f64 / rate.fps());
        let written = Written { files, frames: Some(count), rate, duration, ..Written::default() };
        let gaps: Vec<_> = tally.gaps.iter().map(|gap| gap.0).collect();
        Ok(Reconstructed { written, points: tally.points / (count - gaps.len()), gaps, units })
    }

    fn rate_of_clouds(&self, stated: Option<Rate>) -> Result<Option<Rate>> {
        match (self.settings.input_rate.or(stated), self.settings.rate) {
            (Some(own), Some(asked)) if (own.fps() / asked.fps() - 1.0).abs() > 1e-4 => {
                let problem = format!("the footage has {:.3} frames a second", own.fps());
                let advice = "give --fps to fit or render, or correct the rate with --input-fps";
                Err(Error::usage(problem + ", and each gets a cloud", advice))
            }
            (own, asked) => Ok(own.or(asked)),
        }
    }

    /// One warning for each reason and camera, with the frames as the files number them.
    fn warn_of_gaps(&mut self, tally: &Tally, paths: [&Path; 2], first: u64) {
        let flaws = [0, 1].map(|side| [Flaw::Black, Flaw::Blurred].map(|flaw| Some((side, flaw))));
        for reason in flaws.into_iter().flatten().chain([None]) {
            let own = tally.gaps.iter().filter(|gap| gap.1 == reason);
            let numbers: Vec<_> = own.map(|gap| first + gap.0 as u64).collect();
            let name = |run: &[u64]| match run {
                [from, .., to] => format!("{from} to {to}"),
                _ => run[0].to_string(),
            };
            let runs: Vec<_> = numbers.chunk_by(|a, b| a + 1 == *b).map(name).collect();
            let (side, what) = match reason {
                Some((side, Flaw::Black)) => (side, "black"),
                Some((side, Flaw::Blurred)) => (side, "blurred"),
                None => (0, "unlike the other camera's"),
            };
            let message = match numbers.len() {
                0 => continue,
                1 => format!("frame {} is {what}, so its cloud is empty: a gap", runs[0]),
                _ => format!(
                    "frames {} are {what}, so their clouds are empty: gaps",
                    runs.join(", ")
                ),
            };
            self.warnings.push_for(paths[side], WarningKind::Missing, message);
        }
    }
}

/// Writes each frame's cloud to its `file`. One frame is read as the one before it is matched.
fn reconstruct(
    pair: &mut Pair,
    matcher: &Matcher,
    settings: &StereoSettings,
    units: Units,
    file: &(dyn Fn(usize) -> PathBuf + Sync),
    progress: &Progress,
) -> Result<Tally> {
    let (count, gain) = (pair.frame_count(), pair.gain());
    let write = |index: usize, [before, own, after]: &[Option<Depth>; 3]| {
        let neighbours = [before, after].map(|depth| depth.as_ref().filter(|_| settings.steady));
        let cloud = |own| matcher.cloud(own, &steadied(own, neighbours), settings.step);
        let mut cloud = own.as_ref().map(cloud).unwrap_or_default();
        cloud.brightness.iter_mut().for_each(|level| *level *= gain);
        write_cloud(&file(index), &cloud.points, &cloud.brightness, units)?;
        progress.advance(1).map(|()| cloud.points.len())
    };
    progress.begin("Matching", count as u64);
    let (mut tally, mut images) = (Tally::default(), Some(pair.read(0)?));
    let (mut window, mut flaws) = ([None, None, None], [None; 2]);
    for index in 0..count + 2 {
        let sound = images.as_ref().and_then(|images| images.as_ref().ok());
        let ((depth, written), next) = rayon::join(
            || {
                rayon::join(
                    || sound.map(|images| matcher.depth(images.each_ref())),
                    || index.checked_sub(2).map(|index| write(index, &window)),
                )
            },
            || (index + 1 < count).then(|| pair.read(index + 1)),
        );
        match written.transpose()? {
            Some(0) => tally.gaps.push((index - 2, flaws[0])),
            points => tally.points += points.unwrap_or(0),
        }
        flaws = [flaws[1], images.and_then(|images| images.err())];
        window.rotate_left(1);
        window[2] = depth.filter(|depth| depth.score >= LEAST_SCORE);
        images = next.transpose()?;
    }
    Ok(tally)
}

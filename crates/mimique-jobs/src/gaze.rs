//! Reads the eyes' rotations from the footage behind a folder of clouds.

use std::path::{Path, PathBuf};

use mimique_core::{Error, ErrorKind, Result, WarningKind};
use mimique_fit::{Fit, FitOptions, Fitter, GazeSource};
use mimique_formats::stereo::{Capture, Footage};
use mimique_gaze::{Gaze, check_eyeballs};
use mimique_mesh::Pose;
use mimique_rig::{Anatomy, Clip, Rate, Span, Start, TakeInfo, TakeKind};
use mimique_track::{TrackOptions, Tracked};

use crate::save::CLIP;
use crate::target::stem;
use crate::{FitSettings, Runner, Written};

/// How gaze is read from images. Start from `default()`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct GazeSettings {
    /// A clip that was fitted to the clouds, for its head pose. By default the head is tracked.
    pub head_clip: Option<PathBuf>,
}

/// What [`Runner::gaze`] made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Gazed {
    /// The clip's file.
    pub written: Written,
    /// The rotations, and what was learnt of each eye.
    pub gaze: Gaze,
}

/// The cameras and the open footage behind a take of clouds.
pub(crate) struct Film {
    clouds: PathBuf,
    capture: Capture,
    footage: [Footage; 2],
    /// The footage's index of the first cloud.
    first: usize,
    rate: Rate,
    start: Option<Start>,
}

impl Runner {
    /// Writes the rotations of `rig`'s eyes, as the footage behind the folder `clouds` shows them.
    ///
    /// `output` is a clip, in the form that [`FitSettings::gaze_clip`] takes.
    pub fn gaze(
        &mut self,
        rig: impl AsRef<Path>,
        clouds: impl AsRef<Path>,
        output: impl AsRef<Path>,
        settings: &GazeSettings,
    ) -> Result<Gazed> {
        let (rig_path, clouds) = (rig.as_ref(), clouds.as_ref());
        let target = CLIP.target(output.as_ref(), self.settings.format, &stem(clouds))?;
        let inputs = settings.head_clip.as_deref().into_iter().chain([clouds]);
        self.guard(Some(rig_path), inputs).claim(&target, clouds)?;
        let mut rig = self.rig_file(rig_path)?.rig;
        rig.anatomy = rig.find_anatomy();
        check_eyeballs(&rig.anatomy).map_err(|error| error.in_file(rig_path))?;
        let take = self.open_take(clouds, Some(&rig))?;
        let mut film = self.film_of(clouds, take.info())?;
        let heads = match &settings.head_clip {
            Some(path) => {
                let clip = self.head_clip(path, take.info())?;
                film.rate = rate_of(take.info(), &clip);
                clip_heads(&clip, film.rate, take.info().frame_count)
            }
            None => self.about(clouds, |progress, warnings| {
                let fitter = Fitter::new(&rig, &FitOptions::default(), warnings)?;
                let options = TrackOptions::default();
                let tracked = Tracked::new(&fitter, &*take, &options, progress, warnings)?;
                Ok(tracked_heads(&tracked))
            })?,
        };
        let gaze = self.read_eyes(&mut film, &rig.anatomy, &heads)?;
        let written = self.write_clip(&target, &gaze.clip, None)?;
        Ok(Gazed { written, gaze })
    }

    /// The film that a fit reads its gaze from, if `settings` ask for one or leave it open.
    pub(crate) fn film_for_fit(
        &mut self,
        (take, info): (&Path, &TakeInfo),
        fitter: &Fitter,
        settings: &FitSettings,
    ) -> Result<Option<Film>> {
        let FitSettings { options, gaze_clip, gaze_from_images: required, .. } = settings;
        let is_open = info.kind == TakeKind::Cloud
            && (options.gaze.source == GazeSource::Auto && gaze_clip.is_none() && !options.exact)
            && self.capture_of(take)?.is_some()
            && check_eyeballs(fitter.anatomy()).is_ok();
        if !(*required || is_open) {
            return Ok(None);
        }
        let film = self.film_of(take, info);
        let film = film.and_then(|film| check_eyeballs(fitter.anatomy()).map(|()| film));
        self.unless_optional(film, take, *required)
    }

    /// Fits `tracked` with the gaze that `film` shows, and returns the options that say so too.
    pub(crate) fn fit_with_film(
        &mut self,
        film: Option<Film>,
        (fitter, tracked): (&Fitter, &Tracked),
        settings: &FitSettings,
    ) -> Result<Option<(Fit, FitOptions)>> {
        let Some(mut film) = film else { return Ok(None) };
        let (heads, mut options) = (tracked_heads(tracked), fitter.options().clone());
        let fit = self.read_eyes(&mut film, fitter.anatomy(), &heads).and_then(|gaze| {
            options.gaze.source = GazeSource::Given(Box::new(gaze.clip));
            self.about(&film.clouds, |progress, warnings| tracked.fit(&options, progress, warnings))
        });
        self.unless_optional(fit.map(|fit| (fit, options)), &film.clouds, settings.gaze_from_images)
    }

    /// Turns a failure to read the gaze into a warning, unless it is `required`.
    fn unless_optional<T>(
        &mut self,
        result: Result<T>,
        take: &Path,
        required: bool,
    ) -> Result<Option<T>> {
        match result {
            Err(error) if !required && error.kind() != ErrorKind::Cancelled => {
                let (problem, advice) = (error.problem(), error.advice());
                let message = format!("the gaze was fitted to the clouds, as {problem}; {advice}");
                self.warnings.push_for(error.file().unwrap_or(take), WarningKind::Missing, message);
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    /// Opens the footage that the take at `clouds` was made from, and checks that it still fits.
    fn film_of(&mut self, clouds: &Path, info: &TakeInfo) -> Result<Film> {
        let capture = self.capture_of(clouds)?.ok_or_else(|| {
            let problem = format!("it has no {} to lead to its footage", Capture::FILE);
            Error::input(problem, "give a folder that `mimique stereo` wrote").in_file(clouds)
        })?;
        let advice =
            format!("put the footage back, or correct its path in the clouds' {}", Capture::FILE);
        let mut open = |path: &Path| {
            let footage = Footage::open(path, &mut self.warnings).map_err(|cause| {
                let problem = format!("the clouds' footage can't be read ({})", cause.problem());
                Error::input(problem, &advice).in_file(path)
            })?;
            let size = capture.calibration.size.unwrap_or(footage.size());
            if (footage.frame_count(), footage.size()) != (capture.frame_count, size) {
                let [is, was] =
                    [(footage.frame_count(), footage.size()), (capture.frame_count, size)].map(
                        |(count, [width, height])| format!("{count} frames of {width}×{height}"),
                    );
                let problem = format!("it has {is}, but the clouds were made from {was}");
                return Err(Error::input(problem, &advice).in_file(path));
            }
            Ok(footage)
        };
        let footage = [open(&capture.footage[0])?, open(&capture.footage[1])?];
        // Clouds carry the numbers of their images, so some of a take's clouds serve too.
        let offset = footage[0].first_number().unwrap_or(0) as f64;
        let first = info.start_frame.map_or(0.0, |start| start - offset);
        if first < 0.0 || first as usize + info.frame_count > capture.frame_count {
            let problem = "its clouds have numbers that the footage lacks";
            return Err(
                Error::input(problem, "keep the names that they were given").in_file(clouds)
            );
        }
        Ok(Film {
            clouds: clouds.to_owned(),
            capture,
            footage,
            first: first as usize,
            rate: info.rate.unwrap_or(Rate::DEFAULT),
            start: info.start_frame.map(Start::Frame),
        })
    }

    /// The eyes' rotations under the head's pose in each of the film's frames.
    fn read_eyes(
        &mut self,
        film: &mut Film,
        anatomy: &Anatomy,
        heads: &[Option<Pose>],
    ) -> Result<Gaze> {
        let Film { clouds, capture, footage: [left, right], first, rate, start, .. } = film;
        let images = |frame: usize| {
            let index = *first + frame;
            let (left, right) = rayon::join(|| left.read(index), || right.read(index));
            Ok([left?, right?])
        };
        let cameras = &capture.calibration.cameras;
        let mut gaze = self.about(clouds, |progress, warnings| {
            mimique_gaze::gaze(anatomy, cameras, (heads, *rate), images, progress, warnings)
        })?;
        gaze.clip.start = *start;
        Ok(gaze)
    }

    /// Opens a clip, and checks that it has a head pose for the take of `info`.
    fn head_clip(&mut self, path: &Path, info: &TakeInfo) -> Result<Clip> {
        // The input's rate is the clouds'. This clip keeps its own timing.
        let input_rate = self.settings.input_rate.take();
        let clip = self.open_clip(path);
        self.settings.input_rate = input_rate;
        let clip = clip?;
        let rate = rate_of(info, &clip);
        let (has, needed) = (clip.duration(), rate.time(info.frame_count.saturating_sub(1)));
        let problem = if clip.head.is_empty() {
            "it has no head pose".into()
        } else if (has - needed).abs() > 1.01 / clip.rate.unwrap_or(rate).fps() {
            format!("it lasts {has:.2} s, but the clouds last {needed:.2} s")
        } else {
            return Ok(clip);
        };
        Err(Error::input(problem, "give the clip that `fit` made of these clouds").in_file(path))
    }
}

fn rate_of(info: &TakeInfo, tracked: &Clip) -> Rate {
    info.rate.or(tracked.rate).unwrap_or(Rate::DEFAULT)
}

/// The head's pose in each frame, less those in which `tracked` only bridges a gap.
fn clip_heads(tracked: &Clip, rate: Rate, count: usize) -> Vec<Option<Pose>> {
    let margin = 0.25 / rate.fps();
    let head = |frame: usize| {
        let time = rate.time(frame);
        let holds = |gap: &Span| gap.start + margin < time && time < gap.end - margin;
        (!tracked.gaps.iter().any(holds)).then(|| tracked.head_at(time))
    };
    (0..count).map(head).collect()
}

/// The head's pose in each frame, less those in which it was lost.
fn tracked_heads(tracked: &Tracked) -> Vec<Option<Pose>> {
    let distances = tracked.distances().iter().enumerate();
    distances.map(|(frame, distance)| tracked.head(frame).filter(|_| !distance.is_nan())).collect()
}

//! From a subject to its files: the moments, the layout and the sound.

use std::borrow::Cow;
use std::path::Path;

use glam::Vec3;
use mimique_core::{Error, Result, WarningKind};
use mimique_formats::pictures::{Film, FilmFormat, Pixels, Sound};
use mimique_render::{Gpu, Scene};
use mimique_rig::Clip;

use super::output::{Destination, Timeline};
use super::playback::Playback;
use super::reference::{Comparison, Performer, duration};
use super::stage::{Beside, Cell, Stage, sheet_columns};
use super::{HeadView, RenderSettings, RenderView, Rendered, Subject};
use crate::sheet::{FRAMES_SHOWN, control_poses, median};
use crate::{Runner, Written};

pub(super) const PICTURE_PIXELS: u32 = 720;
pub(super) const CELL_PIXELS: u32 = 256;
/// The most pixels on a sheet: a gigabyte of them.
const MOST_SHEET_PIXELS: u64 = 1 << 28;

impl Runner {
    pub(super) fn draw(
        &mut self,
        gpu: &Gpu,
        (subject, rig_path): (&Subject, &Path),
        destination: &Destination,
        settings: &RenderSettings,
    ) -> Result<Rendered> {
        let Subject { playback, source, reference, .. } = subject;
        let take = reference.as_ref().and_then(|other| other.take.as_ref());
        let duration = match (playback.clip.duration(), take) {
            (0.0, Some((take, rate))) if destination.holds_many() || settings.moment.is_some() => {
                duration(take.info(), *rate)
            }
            (duration, _) => duration,
        };
        let rates = [self.settings.rate, playback.clip.rate.or(take.map(|take| take.1))];
        let timeline = self
            .about(source, |_, _| Timeline::new(duration, rates, destination.format, settings))?;
        let cells = if settings.sheet { cells(subject, &timeline) } else { Vec::new() };
        let usual = if settings.sheet { CELL_PIXELS } else { PICTURE_PIXELS };
        let cell = settings.size.unwrap_or([usual; 2]);
        let grid = match (cells.len(), reference) {
            (0, Some(_)) if settings.view != RenderView::Error => [3, 1],
            (0, _) => [1, 1],
            (count, _) => [sheet_columns(count), (count as u32).div_ceil(sheet_columns(count))],
        };
        gpu.check_size(cell[0], cell[1])?;
        let film = self.plan_film(
            (&playback.clip, source),
            destination,
            &timeline,
            (cell, grid),
            settings,
        )?;

        let mut stage = self.stage(gpu, (subject, rig_path), &film, (cell, &timeline), settings)?;
        let progress = self.progress.clone();
        let mut written = if settings.sheet {
            progress.begin("Drawing", cells.len() as u64);
            self.record_film(&film, |_| stage.sheet(&cells, &progress))?
        } else {
            progress.begin("Drawing", film.frames as u64);
            stage.begin(playback, timeline.start)?;
            self.record_film(&film, |frame| {
                let pixels = stage.frame(playback, timeline.time(frame))?;
                progress.advance(1).map(|()| pixels)
            })?
        };
        let errors = &stage.squared_errors;
        written.rms_error =
            (!errors.is_empty()).then(|| (errors.iter().sum::<f64>() / errors.len() as f64).sqrt());
        let (adapter, strands) = (gpu.name(), stage.scene.strands());
        Ok(Rendered { written, adapter, size: film.size, strands, draw_seconds: stage.seconds })
    }

    /// The film of a `grid` of pictures, with the sound of a clip, if it can be written.
    pub(super) fn plan_film(
        &mut self,
        clip: (&Clip, &Path),
        destination: &Destination,
        timeline: &Timeline,
        (cell, grid): ([u32; 2], [u32; 2]),
        settings: &RenderSettings,
    ) -> Result<Film> {
        let film = Film {
            path: destination.path.clone(),
            first_number: destination.is_numbered.then(|| timeline.number(0)),
            format: destination.format,
            size: [0, 1].map(|axis| cell[axis].saturating_mul(grid[axis])),
            frames: if settings.sheet { 1 } else { timeline.frames },
            rate: timeline.rate,
            alpha: settings.background.is_none(),
            sound: self.sound(clip, destination, timeline, settings),
        };
        film.check()?;
        if u64::from(film.size[0]) * u64::from(film.size[1]) > MOST_SHEET_PIXELS {
            let problem =
                format!("{}×{} pixels are too many for one picture", film.size[0], film.size[1]);
            return Err(Error::usage(problem, "give each of its parts a smaller --size"));
        }
        Ok(film)
    }

    /// Writes `film`, whose frames `draw` gives.
    pub(super) fn record_film(
        &mut self,
        film: &Film,
        draw: impl FnMut(usize) -> Result<Pixels>,
    ) -> Result<Written> {
        // Ctrl-C stops `ffmpeg` too, whose failure is then not the cause.
        film.write(draw).or_else(|error| self.progress.check().and(Err(error)))?;
        if film.first_number.is_some() && film.file_of(film.frames).exists() {
            let message = "this frame and any after it are left from an earlier film; delete them";
            self.warnings.push_for(&film.file_of(film.frames), WarningKind::Unmatched, message);
        }

        let mut written =
            Written::file(if film.frames == 1 { film.file_of(0) } else { film.path.clone() });
        if film.frames > 1 {
            (written.frames, written.rate) = (Some(film.frames), Some(film.rate));
            written.duration = Some(film.rate.time(film.frames - 1));
        }
        Ok(written)
    }

    /// The sound that was asked for, or else the clip's own, which is found from the clip's folder.
    fn sound(
        &mut self,
        (clip, source): (&Clip, &Path),
        destination: &Destination,
        timeline: &Timeline,
        settings: &RenderSettings,
    ) -> Option<Sound> {
        if let Some(path) = settings.audio.clone() {
            return Some(Sound { path, start: timeline.start });
        }
        let own = clip.audio.as_ref().filter(|_| destination.format == FilmFormat::Mp4)?;
        let path = self.allowing(|_| mimique_formats::references::follow_recording(source, own));
        let refuse = |refusal: &Error| {
            let message = format!("the film is silent, since {refusal}");
            self.warnings.push_for(source, WarningKind::Dropped, message);
        };
        let path = path.inspect_err(refuse).ok()?;
        if !path.is_file() {
            let message = format!(
                "its sound {} is missing, so the film is silent; name it with --audio",
                path.display()
            );
            self.warnings.push_for(source, WarningKind::Missing, message);
            return None;
        }
        Some(Sound { path, start: timeline.start })
    }

    /// Puts the subject on the adapter, and checks that its shot can be drawn.
    pub(super) fn stage<'a>(
        &mut self,
        gpu: &Gpu,
        (subject, rig_path): (&'a Subject, &Path),
        film: &Film,
        (cell, timeline): ([u32; 2], &Timeline),
        settings: &RenderSettings,
    ) -> Result<Stage<'a>> {
        let Subject { rig, playback, reference, .. } = subject;
        let options = settings.scene_options();
        if options.strands.is_some() && rig.grooms.is_empty() {
            self.warnings.push_for(
                rig_path,
                WarningKind::Missing,
                "it has no fur for --strands to set",
            );
        }
        let scene = self.about(rig_path, |_, warnings| Scene::new(gpu, rig, &options, warnings))?;
        let is_linear = film.format == FilmFormat::Exr;
        let mut shot = settings.shot(scene.framing(), cell, is_linear)?;
        let is_fine = film.frames == 1 && !settings.sheet && cell[0].max(cell[1]) <= 2048;
        shot.supersampling = settings.supersampling.unwrap_or(if is_fine { 2 } else { 1 });
        scene.check(&shot)?;

        let mut beside = None;
        if let Some((reference, path)) = reference.as_ref().zip(settings.reference.as_ref()) {
            let comparison = Comparison::new(Performer::new(rig, playback), reference);
            let times = timeline.spread(12).map(|frame| timeline.time(frame));
            beside = Some(self.about(path, |_, warnings| {
                let top = settings.error_scale.map_or_else(|| comparison.scale(times), Ok)?;
                let is_shown = settings.view != RenderView::Error;
                let scene = is_shown.then(|| Scene::new(gpu, &reference.rig, &options, warnings));
                Ok(Beside { scene: scene.transpose()?, comparison, top })
            })?);
        }
        let mut stage = Stage {
            scene,
            rest_target: shot.camera.target,
            shot,
            is_linear,
            wind: Vec3::from(settings.wind),
            is_following: settings.head == HeadView::Followed || settings.sheet,
            beside,
            strains: subject.strains,
            seconds: Vec::new(),
            squared_errors: Vec::new(),
        };
        let places = timeline.spread(101).map(|frame| stage.target(playback, timeline.time(frame)));
        stage.shot.camera.target = median(places.collect());
        Ok(stage)
    }
}

/// The pictures of a sheet: frames of the clip, or else each control at each end of its range.
fn cells<'a>(subject: &'a Subject, timeline: &Timeline) -> Vec<Cell<'a>> {
    let Subject { rig, playback, .. } = subject;
    if timeline.frames > 1 {
        let cell = |frame| {
            let time = timeline.time(frame);
            let caption = format!("frame {}, {time:.2} s", timeline.number(frame));
            Cell { caption, playback: Cow::Borrowed(playback), time }
        };
        return timeline.spread(FRAMES_SHOWN).map(cell).collect();
    }
    let cell = |(caption, rest)| {
        let playback = Playback { clip: Clip::default(), rest, held: playback.held.clone() };
        Cell { caption, playback: Cow::Owned(playback), time: 0.0 }
    };
    control_poses(rig).into_iter().map(cell).collect()
}

//! The witness camera: clouds alone or with a rig, and the rig's marks in the footage.

mod cameras;
mod clouds;
mod distance;
mod eyes;
mod parts;
mod staging;
mod views;

use std::path::Path;
use std::time::Instant;

use mimique_core::{Error, Result};
use mimique_formats::pictures::{FilmFormat, Pixels};
use mimique_render::Frame;
use mimique_rig::Clip;

use super::canvas::Canvas;
use super::output::{Destination, Timeline};
use super::shoot::{CELL_PIXELS, PICTURE_PIXELS};
use super::stage::sheet_columns;
use super::{CloudLayout, HeadView, Moment, RenderSettings, RenderView, Rendered, Subject};
use crate::Runner;
use crate::sheet::FRAMES_SHOWN;
use cameras::Cameras;
use clouds::Clouds;
pub(super) use eyes::free_eyes;
use views::{Alone, WithRig};

/// One of the pictures that stand side by side in a frame.
struct Panel {
    frame: Frame,
    caption: String,
    /// The metres at the top of its scale of colours, if it has one.
    scale: Option<f32>,
}

impl Panel {
    fn new(frame: Frame, caption: impl Into<String>) -> Self {
        Self { frame, caption: caption.into(), scale: None }
    }
}

/// What draws the panels of a layout.
trait Witness {
    /// How many panels there are, and the size of each.
    fn layout(&self) -> (u32, [u32; 2]);

    /// Makes ready for a frame at `time` that follows no other.
    fn begin(&mut self, _time: f64) -> Result<()> {
        Ok(())
    }

    fn draw(&mut self, time: f64) -> Result<Vec<Panel>>;

    /// Adds what it knows to the job's result.
    fn report(&self, _rendered: &mut Rendered) {}
}

/// What all layouts are asked for.
struct Order<'a> {
    settings: &'a RenderSettings,
    destination: &'a Destination,
    timeline: Timeline,
}

impl Order<'_> {
    fn is_linear(&self) -> bool {
        self.destination.format == FilmFormat::Exr
    }

    fn size(&self) -> [u32; 2] {
        let usual = if self.settings.sheet { CELL_PIXELS } else { PICTURE_PIXELS };
        self.settings.size.unwrap_or([usual; 2])
    }

    fn supersampling(&self) -> u32 {
        let is_fine = self.timeline.frames == 1 && self.size().iter().all(|&side| side <= 2048);
        self.settings.supersampling.unwrap_or(if is_fine { 2 } else { 1 })
    }

    fn canvas(&self, cell: [u32; 2], grid: [u32; 2]) -> Canvas {
        Canvas::new(cell, grid, self.settings.linear_background(), self.is_linear())
    }
}

impl Runner {
    /// Draws `clouds` with no rig. Only the head pose of `clip` is used.
    pub(super) fn witness_alone(
        &mut self,
        mut clouds: Clouds,
        clip: Option<&Path>,
        destination: &Destination,
        settings: &RenderSettings,
    ) -> Result<Rendered> {
        let needs_rig = settings.layout.is_some()
            || settings.reference.is_some()
            || !settings.controls.is_empty()
            || !matches!(settings.view, RenderView::Shaded | RenderView::Clay);
        if needs_rig {
            let problem = "--layout, --reference, --set and views other than clay need a rig";
            return Err(Error::usage(problem, "give RIG CLIP --clouds CLOUDS, or drop the flag"));
        }
        let source = clip.unwrap_or(&clouds.path).to_owned();
        let clip = clip.map(|path| self.open_clip(path)).transpose()?.unwrap_or_default();
        if settings.head != HeadView::Moving && clip.head.is_empty() {
            let advice = "name the clip that fit solved after the clouds, or drop --head";
            return Err(Error::usage("nothing says how the head moves", advice));
        }
        let order = self.order(&mut clouds, &clip, destination, settings)?;
        let mut alone = Alone::new(&clouds, &clip, &order)?;
        self.show(&mut alone, (&clip, &source), &order)
    }

    /// Draws the clouds at `path` with a rig.
    pub(super) fn witness(
        &mut self,
        path: &Path,
        (subject, rig_path): (&Subject, &Path),
        destination: &Destination,
        settings: &RenderSettings,
    ) -> Result<Rendered> {
        let mut clouds = self.witnessed(path, Some(subject.rig), Some(true))?;
        let clip = &subject.playback.clip;
        let order = self.order(&mut clouds, clip, destination, settings)?;
        let mut witness = self.about(rig_path, |_, warnings| -> Result<Box<dyn Witness>> {
            Ok(match settings.layout {
                Some(CloudLayout::Cameras) => {
                    Box::new(Cameras::new(&clouds, subject, &order, warnings)?)
                }
                _ => Box::new(WithRig::new(&clouds, subject, &order, warnings)?),
            })
        })?;
        self.show(&mut *witness, (clip, subject.source), &order)
    }

    /// Times the clouds against `clip`, and chooses the moments to draw.
    fn order<'a>(
        &mut self,
        clouds: &mut Clouds,
        clip: &Clip,
        destination: &'a Destination,
        settings: &'a RenderSettings,
    ) -> Result<Order<'a>> {
        clouds.check_output(destination)?;
        let (asked, moving) = (self.settings.rate, Some(clip).filter(|clip| clip.duration() > 0.0));
        clouds.rate = self.take_rate(&clouds.path, clouds.info(), moving, asked);
        let mut own = settings.clone();
        if !destination.holds_many() && !own.sheet && own.start == 0.0 && own.end.is_none() {
            let named = clouds.named_frame().map(|frame| Moment::Time(clouds.time(frame)));
            own.moment = own.moment.or(named);
        }
        let (duration, rates) = (clouds.duration(), [asked, Some(clouds.rate)]);
        let timeline = self
            .about(&clouds.path, |_, _| Timeline::new(duration, rates, destination.format, &own))?;
        Ok(Order { settings, destination, timeline })
    }

    fn show(
        &mut self,
        witness: &mut dyn Witness,
        sound: (&Clip, &Path),
        order: &Order,
    ) -> Result<Rendered> {
        let Order { settings, destination, timeline } = order;
        let (panels, cell) = witness.layout();
        let shown: Vec<_> =
            timeline.spread(if settings.sheet { FRAMES_SHOWN } else { 1 }).collect();
        let count = panels * shown.len() as u32;
        let columns = sheet_columns(count as usize).div_ceil(panels) * panels;
        let grid = [columns, count.div_ceil(columns)];
        let film = self.plan_film(sound, destination, timeline, (cell, grid), settings)?;

        let (progress, mut draw_seconds) = (self.progress.clone(), Vec::new());
        let mut picture = |frames: &[usize]| -> Result<Pixels> {
            let mut canvas = order.canvas(cell, [columns, count]);
            for (first, &frame) in (0..).step_by(panels as usize).zip(frames) {
                let (started, time) = (Instant::now(), timeline.time(frame));
                if settings.sheet || frame == 0 {
                    witness.begin(time)?;
                }
                for (at, panel) in (first..).zip(witness.draw(time)?) {
                    let caption = match settings.sheet && at == first {
                        true => format!("{} {}", timeline.number(frame), panel.caption),
                        false => panel.caption,
                    };
                    canvas.place(at, &panel.frame, &caption);
                    panel.scale.into_iter().for_each(|top| canvas.distances(at, top));
                }
                draw_seconds.push(started.elapsed().as_secs_f64());
                progress.advance(1)?;
            }
            Ok(canvas.pixels)
        };
        progress.begin("Drawing", film.frames.max(shown.len()) as u64);
        let written = self.record_film(&film, |frame| match settings.sheet {
            true => picture(&shown),
            false => picture(&[frame]),
        })?;
        let adapter = "none".into();
        let mut rendered = Rendered { written, adapter, size: film.size, strands: 0, draw_seconds };
        witness.report(&mut rendered);
        Ok(rendered)
    }
}

/// Whether the curves of `clip` only bridge a gap at `time`.
fn is_lost(clip: &Clip, time: f64) -> bool {
    const SLACK: f64 = 1e-4;
    clip.gaps.iter().any(|gap| gap.start + SLACK < time && time < gap.end - SLACK)
}

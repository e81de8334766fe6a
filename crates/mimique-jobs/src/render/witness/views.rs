//! Clouds through a normal lens: alone, beside a rig, or over it.

use glam::Vec3;
use mimique_core::{Result, WarningKind, Warnings};
use mimique_render::{Frame, Gpu, Scene, Shot, View, head_bounds};
use mimique_rig::Clip;

use super::distance::{Gauge, Squares, median};
use super::parts::solid_triangles;
use super::staging::{Staged, Staging};
use super::{Clouds, Order, Panel, Witness};
use crate::render::playback::{Playback, SETTLING, lead_up};
use crate::render::reference::{Performer, round_above};
use crate::render::{CloudLayout, RenderView, Rendered, Subject};

/// The shot of `staged` clouds, given that of the stage.
fn cloud_shot(staged: &Staged, mut shot: Shot) -> Result<Shot> {
    if shot.view == View::Shaded {
        shot.exposure += staged.exposure()?;
    }
    Ok(shot)
}

fn gap_caption(clouds: &Clouds, index: usize) -> String {
    format!("gap: no points in frame {}", clouds.number(index))
}

pub(super) struct Alone<'a> {
    staged: Staged<'a>,
    shot: Shot,
}

impl<'a> Alone<'a> {
    pub fn new(clouds: &'a Clouds, clip: &Clip, order: &Order) -> Result<Self> {
        let staged = Staged::found(clouds, clip, order.settings.head)?;
        let mut shot = order.settings.shot(staged.face, order.size(), order.is_linear())?;
        shot.supersampling = order.supersampling();
        Ok(Self { shot: cloud_shot(&staged, shot)?, staged })
    }
}

impl Witness for Alone<'_> {
    fn layout(&self) -> (u32, [u32; 2]) {
        (1, [self.shot.width, self.shot.height])
    }

    fn draw(&mut self, time: f64) -> Result<Vec<Panel>> {
        let clouds = self.staged.clouds;
        let index = clouds.frame_at(time);
        let (cloud, is_gap) = self.staged.cloud(index)?;
        let caption = if is_gap { gap_caption(clouds, index) } else { String::new() };
        Ok(vec![Panel::new(cloud.draw(&self.shot, None)?, caption)])
    }
}

pub(super) struct WithRig<'a> {
    staged: Staged<'a>,
    /// The rig's own playback, and the same with the head's pose on the stage.
    performer: Performer<'a>,
    playback: Playback,
    scene: Scene,
    adapter: String,
    wind: Vec3,
    rig_shot: Shot,
    /// None if the clouds are only drawn over the rig.
    cloud_shot: Option<Shot>,
    gauge: Gauge,
    /// The distance at the top of the scale, in metres.
    top: f32,
    squares: Squares,
}

impl<'a> WithRig<'a> {
    pub fn new(
        clouds: &'a Clouds,
        subject: &'a Subject,
        order: &Order,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let (Subject { rig, playback: own, .. }, settings) = (subject, order.settings);
        let head = head_bounds(rig);
        let staged = match Staged::on_head(clouds, &own.clip, head, settings.head)? {
            Some(staged) => staged,
            None => {
                let message = "its head pose doesn't put the rig on the clouds, so their faces \
                               were only centred on each other, and distances mean little; \
                               `mimique fit RIG CLOUDS` makes a clip that does";
                warnings.push_for(subject.source, WarningKind::Unmatched, message);
                Staged::before_head(clouds, head)?
            }
        };
        let (staging, mut playback) =
            (Staging::of_head(&own.clip, head.center(), settings.head), own.clone());
        playback.clip.head.iter_mut().for_each(|key| key.pose = staging.at(key.time) * key.pose);

        let gpu = Gpu::new()?;
        let scene = Scene::new(&gpu, rig, &settings.scene_options(), warnings)?;
        let mut rig_shot = settings.shot(scene.framing(), order.size(), order.is_linear())?;
        (rig_shot.supersampling, rig_shot.maps) = (order.supersampling(), true);
        scene.check(&rig_shot)?;
        let is_beside =
            settings.layout != Some(CloudLayout::Over) && settings.view != RenderView::Error;
        let cloud_shot = is_beside.then(|| cloud_shot(&staged, rig_shot.clone())).transpose()?;
        let gauge =
            Gauge::new(solid_triangles(rig, &rig.find_anatomy()), head.size().max_element());
        let mut own = Self {
            staged,
            performer: Performer::new(rig, own),
            playback,
            scene,
            adapter: gpu.name(),
            wind: settings.wind.into(),
            rig_shot,
            cloud_shot,
            gauge,
            top: 0.0,
            squares: Squares::default(),
        };
        own.top = settings.error_scale.map_or_else(|| own.scale(), Ok)?;
        Ok(own)
    }

    fn distances(&self, points: &[Vec3], time: f64) -> Vec<f32> {
        self.gauge.distances(points, &self.performer.points_with(time, self.playback.head(time)))
    }

    /// A round number of metres that suits the face, however far off a neck or hair may be.
    fn scale(&self) -> Result<f32> {
        let mut all = Vec::new();
        for &index in &self.staged.samples {
            let some: Vec<_> =
                self.staged.cloud(index)?.0.centers().into_iter().step_by(16).collect();
            all.extend(self.distances(&some, self.staged.clouds.time(index)));
        }
        Ok(round_above((4.0 * median(&all)).max(1.5e-3)))
    }
}

/// Makes the rig a dim grey, so that every colour over it is a distance.
fn fade(frame: &mut Frame) {
    for (pixel, _) in frame.pixels.iter_mut().zip(&frame.labels).filter(|pair| *pair.1 > 0) {
        let grey = 0.02 + 0.3 * Vec3::from_slice(pixel).element_sum() / 3.0;
        pixel[..3].fill(grey);
    }
}

impl Witness for WithRig<'_> {
    fn layout(&self) -> (u32, [u32; 2]) {
        (if self.cloud_shot.is_some() { 3 } else { 1 }, [self.rig_shot.width, self.rig_shot.height])
    }

    fn begin(&mut self, time: f64) -> Result<()> {
        lead_up(&mut self.scene, (time, self.wind), |scene, time| self.playback.pose(scene, time))
    }

    fn draw(&mut self, film_time: f64) -> Result<Vec<Panel>> {
        // The rig is posed for the cloud's own moment, or a film at another rate would add error.
        let clouds = self.staged.clouds;
        let index = clouds.frame_at(film_time);
        let (time, (cloud, is_gap)) = (clouds.time(index), self.staged.cloud(index)?);
        let (controls, head) = (self.playback.controls(time), self.playback.head(time));
        self.scene.pose(&controls, head, film_time + SETTLING)?;
        let mut rig = self.scene.render(&self.rig_shot)?;

        let mut panels = Vec::new();
        if let Some(shot) = &self.cloud_shot {
            let caption = if is_gap { gap_caption(clouds, index) } else { "cloud".into() };
            panels.push(Panel::new(cloud.draw(shot, None)?, caption));
            let is_lost = super::is_lost(&self.playback.clip, time);
            panels
                .push(Panel::new(rig.clone(), if is_lost { "rig, bridging a gap" } else { "rig" }));
        }
        let distances = self.distances(&cloud.centers(), time);
        self.squares = self.squares.with(&distances);
        let caption = match Squares::default().with(&distances).rms() {
            Some(rms) => {
                format!("median {:.2}, RMS {:.2} mm", median(&distances) * 1e3, rms * 1e3)
            }
            None if is_gap => gap_caption(clouds, index),
            None => "no point is near the rig".into(),
        };
        let mut shot = self.rig_shot.clone();
        shot.view = View::Error { values: distances.into(), top: self.top };
        fade(&mut rig);
        panels.push(Panel {
            frame: cloud.draw(&shot, Some(&rig))?,
            caption,
            scale: Some(self.top),
        });
        Ok(panels)
    }

    fn report(&self, rendered: &mut Rendered) {
        (rendered.adapter, rendered.strands) = (self.adapter.clone(), self.scene.strands());
        rendered.written.rms_error = self.squares.rms();
    }
}

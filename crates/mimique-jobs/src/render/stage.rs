//! Draws the pictures of one job: alone, beside a reference, or on a sheet.

use std::time::Instant;

use glam::Vec3;
use mimique_core::{Progress, Result};
use mimique_formats::pictures::Pixels;
use mimique_render::{Scene, Shot, View};

use super::canvas::{self, Canvas};
use super::playback::{Playback, lead_up};
use super::reference::Comparison;
use super::strains::{self, Strains};

/// The reference's side of the stage.
pub(super) struct Beside<'a> {
    pub comparison: Comparison<'a>,
    /// None if only the error is shown.
    pub scene: Option<Scene>,
    /// The error at the top of the scale, in metres.
    pub top: f32,
}

pub(super) struct Stage<'a> {
    pub scene: Scene,
    pub shot: Shot,
    pub is_linear: bool,
    pub wind: Vec3,
    /// Where the camera aims when the head is at rest.
    pub rest_target: Vec3,
    pub is_following: bool,
    pub beside: Option<Beside<'a>>,
    pub strains: Option<&'a Strains>,
    /// The seconds that each frame took to pose and draw.
    pub seconds: Vec<f64>,
    /// The mean squared error of each frame.
    pub squared_errors: Vec<f64>,
}

impl Stage<'_> {
    /// Where the head has carried the camera's aim at `time`.
    pub fn target(&self, playback: &Playback, time: f64) -> Vec3 {
        playback.head(time).apply(self.rest_target.as_dvec3()).as_vec3()
    }

    /// How many pictures stand side by side in a frame.
    fn panels(&self) -> u32 {
        if self.beside.as_ref().is_some_and(|beside| beside.scene.is_some()) { 3 } else { 1 }
    }

    /// Makes ready for a first frame at `time`.
    pub fn begin(&mut self, playback: &Playback, time: f64) -> Result<()> {
        if let Some(Beside { comparison, scene: Some(scene), .. }) = &mut self.beside {
            lead_up(scene, (time, self.wind), |scene, time| comparison.pose(scene, time))?;
        }
        lead_up(&mut self.scene, (time, self.wind), |scene, time| playback.pose(scene, time))
    }

    fn draw(&mut self, playback: &Playback, time: f64) -> Result<mimique_render::Frame> {
        if self.is_following {
            self.shot.camera.target = self.target(playback, time);
        }
        if let Some(strains) = self.strains {
            self.shot.view = strains.view(&playback.controls(time));
        }
        playback.pose(&mut self.scene, time)?;
        self.scene.render(&self.shot)
    }

    fn canvas(&self, columns: u32, count: u32) -> Canvas {
        let cell = [self.shot.width, self.shot.height];
        Canvas::new(cell, [columns, count], self.shot.background, self.is_linear)
    }

    /// The frame at `time`, which is later than the last.
    pub fn frame(&mut self, playback: &Playback, time: f64) -> Result<Pixels> {
        let started = Instant::now();
        let pixels = match self.beside {
            None if self.strains.is_some() => {
                let mut canvas = self.canvas(1, 1);
                canvas.place(0, &self.draw(playback, time)?, "");
                canvas.legend(0, strains::ENDS);
                canvas.pixels
            }
            None => canvas::pixels(&self.draw(playback, time)?, self.is_linear),
            Some(_) => self.compared(playback, time)?,
        };
        self.seconds.push(started.elapsed().as_secs_f64());
        Ok(pixels)
    }

    fn compared(&mut self, playback: &Playback, time: f64) -> Result<Pixels> {
        let panels = self.panels();
        let mut canvas = self.canvas(panels, panels);
        if self.is_following {
            self.shot.camera.target = self.target(playback, time);
        }
        playback.pose(&mut self.scene, time)?;
        let Some(Beside { comparison, scene, top }) = &mut self.beside else {
            return Ok(canvas.pixels);
        };
        if let Some(scene) = scene {
            comparison.pose(scene, time)?;
            canvas.place(0, &scene.render(&self.shot)?, "reference");
            canvas.place(1, &self.scene.render(&self.shot)?, "result");
        }
        let errors = comparison.errors(time)?;
        let squared =
            errors.iter().map(|&e| f64::from(e).powi(2)).sum::<f64>() / errors.len() as f64;
        self.squared_errors.push(squared);
        let mut shot = self.shot.clone();
        (shot.view, shot.fur) = (View::Error { values: errors.into(), top: *top }, false);
        let caption = format!("error, RMS {:.2} mm", squared.sqrt() * 1e3);
        canvas.place(panels - 1, &self.scene.render(&shot)?, &caption);
        canvas.distances(panels - 1, *top);
        Ok(canvas.pixels)
    }

    /// A grid of captioned moments, each with its fur at rest.
    pub fn sheet(&mut self, cells: &[Cell], progress: &Progress) -> Result<Pixels> {
        let mut canvas = self.canvas(sheet_columns(cells.len()), cells.len() as u32);
        for (index, Cell { caption, playback, time }) in (0..).zip(cells) {
            let started = Instant::now();
            self.scene.reset();
            if self.wind != Vec3::ZERO {
                self.begin(playback, *time)?;
            }
            canvas.place(index, &self.draw(playback, *time)?, caption);
            self.seconds.push(started.elapsed().as_secs_f64());
            progress.advance(1)?;
        }
        Ok(canvas.pixels)
    }
}

/// One picture of a sheet.
pub(super) struct Cell<'a> {
    pub caption: String,
    pub playback: std::borrow::Cow<'a, Playback>,
    pub time: f64,
}

pub(super) fn sheet_columns(count: usize) -> u32 {
    ((count as f64 * 1.5).sqrt().round() as usize).clamp(1, count) as u32
}

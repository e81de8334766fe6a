//! Keeps what the rig did, to make a clip of it.

use mimique_core::{limits, median};
use mimique_rig::{Clip, Curve, HeadKey, Pose, Rate, Rig, Span, Start, Timecode};

/// Frames further apart than this many seconds have a gap between them.
const GAP: f64 = 0.25;

#[derive(Debug, Default)]
pub(crate) struct Recording {
    /// The clock's time and the sender's timecode at the first frame.
    start: (f64, Option<Timecode>),
    times: Vec<f64>,
    /// Each control's value in every frame, or nothing while no curve has driven it.
    columns: Vec<Vec<f32>>,
    head: Vec<HeadKey>,
    keys: usize,
}

impl Recording {
    /// Adds a frame, given the numbers of the controls that are driven.
    pub fn push(
        &mut self,
        (time, timecode): (f64, Option<Timecode>),
        (controls, driven): (&[f64], &[usize]),
        defaults: &[f64],
        head: Option<Pose>,
    ) {
        if self.is_full() {
            return;
        }
        if self.times.is_empty() {
            (self.start, self.columns) = ((time, timecode), vec![Vec::new(); controls.len()]);
        }
        for (control, column) in self.columns.iter_mut().enumerate() {
            if !column.is_empty() || driven.binary_search(&control).is_ok() {
                self.keys += self.times.len() + 1 - column.len();
                column.resize(self.times.len(), defaults[control] as f32);
                column.push(controls[control] as f32);
            }
        }
        self.times.push(time - self.start.0);
        self.head.extend(head.map(|pose| HeadKey::new(time - self.start.0, pose)));
    }

    /// Whether it holds as much as a clip may.
    pub fn is_full(&self) -> bool {
        self.keys >= limits::KEYS.most() || self.times.len() >= limits::FRAMES.most()
    }

    pub fn duration(&self) -> f64 {
        self.times.last().copied().unwrap_or(0.0)
    }

    /// `None` if no frame came.
    pub fn into_clip(self, rig: &Rig) -> Option<Clip> {
        let Self { start, times, columns, head, .. } = self;
        times.first()?;
        let mut clip = Clip::default();
        for (node, column) in rig.graph.controls().zip(columns).filter(|c| !c.1.is_empty()) {
            let samples = times.iter().copied().zip(column.into_iter().map(f64::from));
            clip.curves.push(Curve::from_samples(&node.name, samples));
        }
        if head.iter().any(|key| key.pose != Pose::IDENTITY) {
            clip.head = head;
        }
        let steps = || times.windows(2).map(|pair| Span { start: pair[0], end: pair[1] });
        clip.gaps = steps().filter(|step| step.end - step.start > GAP).collect();
        let fps = median(steps().map(|step| 1.0 / (step.end - step.start))).unwrap_or(0.0);
        let is_near = |usual: &u32| (fps / f64::from(*usual) - 1.0).abs() < 0.02;
        clip.rate = [24, 25, 30, 50, 60].into_iter().find(is_near).and_then(|n| Rate::new(n, 1));
        clip.start = start.1.map(|mut timecode| {
            timecode.frame %= timecode.frames_per_day();
            Start::Timecode(timecode)
        });
        Some(clip)
    }
}

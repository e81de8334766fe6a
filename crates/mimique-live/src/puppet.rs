//! A rig that follows frames: calibrated, filtered, bound by name, recorded and encoded.

use std::sync::Arc;

use glam::{DVec3, Vec3};
use mimique_core::{Error, Result, Warnings};
use mimique_rig::{BindOptions, Binding, Clip, Curve, HeadKey, Player, Pose, Rig};

use crate::recording::Recording;
use crate::vmc::Encoder;
use crate::{Filter, Frame, Neutral};

/// How frames move a rig.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PuppetOptions {
    /// How names are matched, as for a clip.
    pub binding: BindOptions,
    /// The filter's strength, from 0 to [`PuppetOptions::MOST_SMOOTHING`].
    pub smoothing: f64,
    /// Whether the rig's head follows the performer's.
    pub turns_head: bool,
}

impl PuppetOptions {
    /// Beyond this, speech mumbles.
    pub const MOST_SMOOTHING: f64 = 10.0;

    /// Fails if `strength` is out of range.
    pub fn check_smoothing(strength: f64) -> Result<()> {
        let most = Self::MOST_SMOOTHING;
        if !(0.0..=most).contains(&strength) {
            let problem = format!("{strength} is not a smoothing strength");
            return Err(Error::usage(problem, format!("use a number from 0 to {most}")));
        }
        Ok(())
    }
}

/// One rig, and the last pose that a performer gave it.
#[derive(Debug)]
pub struct Puppet {
    options: PuppetOptions,
    player: Player<Arc<Rig>>,
    pivot: Option<DVec3>,
    defaults: Vec<f64>,
    limits: Vec<(f64, f64)>,
    encoder: Encoder,
    /// The seconds that a calibration is to last, and its frames so far.
    calibration: Option<(f64, Vec<Frame>)>,
    neutral: Option<Neutral>,
    filter: Filter,
    /// The last frame as a clip of one key, with its names and their binding.
    clip: Clip,
    names: Arc<[String]>,
    binding: Binding,
    driven: Vec<usize>,
    sampled: Vec<f64>,
    time: f64,
    head: Option<Pose>,
    recording: Option<Recording>,
}

impl Puppet {
    /// The head turns about `pivot`, or without one stays still. It fails if the options don't
    /// suit the rig.
    pub fn new(rig: Arc<Rig>, pivot: Option<DVec3>, options: PuppetOptions) -> Result<Self> {
        let mut puppet = Self {
            defaults: rig.graph.defaults(),
            limits: rig.graph.controls().map(|node| (node.min, node.max)).collect(),
            encoder: Encoder::new(&rig),
            binding: Binding::new(&rig, &Clip::default(), &BindOptions::default())?,
            player: Player::new(rig),
            pivot,
            options: PuppetOptions::default(),
            calibration: None,
            neutral: None,
            filter: Filter::default(),
            clip: Clip::default(),
            names: Arc::default(),
            driven: Vec::new(),
            sampled: Vec::new(),
            time: 0.0,
            head: None,
            recording: None,
        };
        puppet.set_options(options).map(|()| puppet)
    }

    /// The options in force.
    pub fn options(&self) -> &PuppetOptions {
        &self.options
    }

    /// Changes the options from the next frame on. On an error, the old ones stay.
    pub fn set_options(&mut self, options: PuppetOptions) -> Result<()> {
        PuppetOptions::check_smoothing(options.smoothing)?;
        if options.binding != self.options.binding {
            self.bind(&options.binding)?;
        }
        self.options = options;
        Ok(())
    }

    fn bind(&mut self, options: &BindOptions) -> Result<()> {
        // Flat curves make no spelling yield to another, so the strongest wins in each frame.
        let flat = |name: &String| Curve::from_samples(name, [(0.0, 0.0)]);
        let mut clip = Clip::default();
        clip.curves = self.names.iter().map(flat).collect();
        clip.head = vec![HeadKey::new(0.0, Pose::IDENTITY)];
        self.binding = Binding::new(self.player.rig(), &clip, options)?;
        self.driven = (0..self.limits.len()).filter(|&c| self.binding.drives(c)).collect();
        self.clip = clip;
        Ok(())
    }

    /// Poses the rig by the next frame.
    pub fn push(&mut self, mut frame: Frame) {
        if let Some((seconds, frames)) = &mut self.calibration {
            frames.push(frame.clone());
            if frame.time - frames[0].time >= *seconds {
                self.neutral = Some(Neutral::of_frames(frames));
                (self.calibration, self.filter) = (None, Filter::default());
            }
        }
        self.neutral.iter_mut().for_each(|neutral| neutral.apply(&mut frame));
        self.filter.apply(&mut frame, self.options.smoothing);

        if !frame.keeps_names(&mut self.names) {
            let options = self.options.binding.clone();
            self.bind(&options).expect("whether options bind doesn't depend on the curves");
        }
        for (curve, &value) in self.clip.curves.iter_mut().zip(&frame.values) {
            curve.keys[0].value = value;
        }
        let pivot = self.pivot.filter(|_| self.options.turns_head);
        self.head = frame.head.zip(pivot).map(|(rotation, pivot)| {
            self.clip.head[0].pose.rotation = rotation;
            let rotation = self.binding.head_at(&self.clip, 0.0).rotation;
            Pose { rotation, translation: pivot - rotation * pivot }
        });
        self.binding.sample(&self.clip, 0.0, &mut self.sampled);
        for &control in &self.driven {
            let (min, max) = self.limits[control];
            self.sampled[control] = self.sampled[control].clamp(min, max);
        }
        let head = self.head.unwrap_or(Pose::IDENTITY);
        self.player.pose(head, |controls| controls.copy_from_slice(&self.sampled));
        self.time = frame.time;

        if let Some(recording) = self.recording.as_mut().filter(|_| self.calibration.is_none()) {
            let (when, what) = ((frame.time, frame.timecode), (&*self.sampled, &*self.driven));
            recording.push(when, what, &self.defaults, self.head);
        }
    }

    /// The value of each of the rig's controls.
    pub fn controls(&self) -> &[f64] {
        self.player.controls()
    }

    /// The head's pose, as a clip would hold it.
    pub fn head(&self) -> Pose {
        self.head.unwrap_or(Pose::IDENTITY)
    }

    /// The posed mesh, which is worked out on demand.
    pub fn points(&mut self) -> &[Vec3] {
        self.player.points()
    }

    /// The numbers of the controls that the performer's names reach.
    pub fn driven(&self) -> &[usize] {
        &self.driven
    }

    /// The performer's names that drive nothing.
    pub fn unmatched(&self) -> &[String] {
        self.binding.unmatched()
    }

    /// Lists the names that drive nothing or only a stand-in, once there are names.
    pub fn report(&self, warnings: &mut Warnings) {
        if !self.names.is_empty() {
            self.binding.report(warnings);
        }
    }

    /// The present pose as VMC datagrams: the driven controls, the head, and any eye joints.
    pub fn to_vmc(&self) -> Vec<Vec<u8>> {
        let weights = self.driven.iter().map(|&control| (control, self.controls()[control]));
        let head = self.head.map(|pose| pose.rotation);
        self.encoder.encode(self.time, weights, head, self.player.joint_motions())
    }

    /// Takes the next `seconds` of frames as the resting face. They aren't recorded.
    pub fn calibrate(&mut self, seconds: f64) {
        self.calibration = Some((seconds, Vec::new()));
    }

    /// How much of a calibration is done, from 0 to 1, while one is under way.
    pub fn calibrating(&self) -> Option<f64> {
        let (seconds, frames) = self.calibration.as_ref()?;
        Some(frames.first().map_or(0.0, |first| (self.time - first.time) / seconds))
    }

    /// The resting face that is being taken off.
    pub fn neutral(&self) -> Option<&Neutral> {
        self.neutral.as_ref()
    }

    /// Sets or forgets the resting face, and ends any calibration.
    pub fn set_neutral(&mut self, neutral: Option<Neutral>) {
        (self.neutral, self.calibration) = (neutral, None);
    }

    /// Starts a recording at the next frame.
    pub fn record(&mut self) {
        self.recording = Some(Recording::default());
    }

    /// The seconds recorded so far, while it records.
    pub fn recorded(&self) -> Option<f64> {
        self.recording.as_ref().map(Recording::duration)
    }

    /// Whether the recording holds as much as a clip may, and so takes no more frames.
    pub fn is_full(&self) -> bool {
        self.recording.as_ref().is_some_and(Recording::is_full)
    }

    /// Ends the recording. It has a curve for each driven control, or is `None` if no frame came.
    pub fn stop_recording(&mut self) -> Option<Clip> {
        self.recording.take()?.into_clip(self.player.rig())
    }
}

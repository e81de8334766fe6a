//! What to draw, and how.

use std::path::PathBuf;

use mimique_core::{Error, Result};

/// What [`Runner::render`](crate::Runner::render) draws. Angles are degrees.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct RenderSettings {
    /// The pixels across and down of each picture: by default 720 a side, or 256 on a sheet.
    pub size: Option<[u32; 2]>,
    /// The one moment to draw, in place of the whole clip.
    pub moment: Option<Moment>,
    /// The second of the clip at which a film starts.
    pub start: f64,
    /// The second at which it ends. By default the clip's end; beyond that, the last pose holds.
    pub end: Option<f64>,
    /// Controls, or patterns of them, that keep a value whatever the clip says.
    pub controls: Vec<(String, f64)>,
    /// A factor on the expression: 0 is rest, and above 1 is caricature.
    pub intensity: f64,
    /// What becomes of the clip's head pose.
    pub head: HeadView,
    /// Whether to draw a labelled sheet of every control, or of frames of the clip.
    pub sheet: bool,
    /// A take, mesh or rig to draw beside the result, along with the error between them.
    pub reference: Option<PathBuf>,
    /// Point clouds or raw scans to draw with the rig. If they are named in the rig's place too,
    /// they are drawn alone, whatever their files look like.
    pub clouds: Option<PathBuf>,
    /// How they are shown with it: by default, beside it.
    pub layout: Option<CloudLayout>,
    /// The error in metres at the top of the colour scale. By default the errors decide.
    pub error_scale: Option<f32>,
    /// The sound of an MP4, in place of the clip's own.
    pub audio: Option<PathBuf>,
    /// Whether a folder gets OpenEXR frames, in place of PNG.
    pub exr_frames: bool,
    /// How far the camera stands round to the subject's left.
    pub yaw: f32,
    /// How far it stands above.
    pub pitch: f32,
    /// The magnification, where 1 frames the head.
    pub zoom: f32,
    /// How far it aims to the subject's left and up, in heights of the head.
    pub aim: [f32; 2],
    /// The angle across the picture's height, at a zoom of 1. The camera moves to keep the framing.
    pub field_of_view: Option<f32>,
    /// The lights: `studio`, `flat`, `back-lit` or `none`. An environment brings none by default.
    pub lights: Option<String>,
    /// How far the lights and the environment are turned to the subject's left.
    pub light_yaw: f32,
    /// An equirectangular picture of the surrounding light.
    pub environment: Option<PathBuf>,
    /// A factor on the surrounding light.
    pub environment_strength: f32,
    /// The sRGB colour behind the head, or none for transparency.
    pub background: Option<[u8; 3]>,
    /// How surfaces are shown.
    pub view: RenderView,
    /// Whether skin's highlights follow He and Torrance, in place of two microfacet lobes.
    pub he_torrance: bool,
    /// Stops of brightness to add.
    pub exposure: f32,
    /// Samples across each pixel, from 1 to 4. By default 2 for a still and 1 otherwise.
    pub supersampling: Option<u32>,
    /// Whether fur is drawn.
    pub fur: bool,
    /// The number of strands, in place of the rig's own.
    pub strands: Option<u32>,
    /// The wind in metres a second, along X, Y and Z.
    pub wind: [f32; 3],
}

impl Default for RenderSettings {
    fn default() -> Self {
        Self {
            size: None,
            moment: None,
            start: 0.0,
            end: None,
            controls: Vec::new(),
            intensity: 1.0,
            head: HeadView::Moving,
            sheet: false,
            reference: None,
            clouds: None,
            layout: None,
            error_scale: None,
            audio: None,
            exr_frames: false,
            yaw: 0.0,
            pitch: 0.0,
            zoom: 1.0,
            aim: [0.0; 2],
            field_of_view: None,
            lights: None,
            light_yaw: 0.0,
            environment: None,
            environment_strength: 1.0,
            background: Some([46, 49, 54]),
            view: RenderView::Shaded,
            he_torrance: false,
            exposure: 0.0,
            supersampling: None,
            fur: true,
            strands: None,
            wind: [0.0; 3],
        }
    }
}

/// A moment of a clip.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Moment {
    /// Seconds from its start.
    Time(f64),
    /// A frame, counted from zero.
    Frame(usize),
}

/// What becomes of a clip's head pose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HeadView {
    /// The head moves before a fixed camera, which aims at its usual place.
    Moving,
    /// The camera travels with the head, which still turns.
    Followed,
    /// The head keeps still.
    Still,
}

/// How clouds are shown with a rig.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CloudLayout {
    /// The clouds, the rig, and the one over the other, side by side.
    Beside,
    /// The clouds over the rig, coloured by their distance from it.
    Over,
    /// Both cameras' images, with the rig's teeth and irises drawn in.
    Cameras,
}

/// How surfaces are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RenderView {
    /// In their own materials.
    Shaded,
    /// In grey clay.
    Clay,
    /// In clay, with their edges.
    Wireframe,
    /// Coloured by their distance from the reference.
    Error,
    /// In grey, under the curves of a muscle rig, which are coloured by their strains.
    Muscles,
}

impl RenderSettings {
    /// Fails if they contradict each other, or hold a number that means nothing.
    pub(super) fn check(&self) -> Result<()> {
        let time = if let Some(Moment::Time(time)) = self.moment { time } else { 0.0 };
        let week = 604_800.0;
        let mut ranges = vec![
            ("--time", time, 0.0, week),
            ("--start", self.start, 0.0, week),
            ("--end", self.end.unwrap_or(week), self.start, week),
            ("--intensity", self.intensity, 0.0, 4.0),
            ("--yaw", self.yaw.into(), -360.0, 360.0),
            ("--pitch", self.pitch.into(), -89.0, 89.0),
            ("--zoom", self.zoom.into(), 0.05, 100.0),
            ("--fov", self.field_of_view.unwrap_or(20.0).into(), 1.0, 120.0),
            ("--light-yaw", self.light_yaw.into(), -360.0, 360.0),
            ("--environment-strength", self.environment_strength.into(), 0.0, 1e4),
            ("--exposure", self.exposure.into(), -20.0, 20.0),
            ("--supersampling", self.supersampling.unwrap_or(1).into(), 1.0, 4.0),
            ("--error-scale", (self.error_scale.unwrap_or(1.0) * 1e3).into(), 1e-4, 1e4),
        ];
        ranges.extend(self.aim.map(|aim| ("--aim", aim.into(), -100.0, 100.0)));
        ranges.extend(self.wind.map(|speed| ("--wind", speed.into(), -50.0, 50.0)));
        for (flag, value, least, most) in ranges {
            if !(least..=most).contains(&value) {
                let problem = format!("{flag} can't be {}", value as f32);
                return Err(Error::usage(problem, format!("give a number from {least} to {most}")));
            }
        }
        let is_part = self.start > 0.0 || self.end.is_some();
        let has_clouds = self.clouds.is_some();
        let is_witness_set = [self.yaw, self.pitch] != [0.0; 2]
            || self.field_of_view.is_some()
            || (self.head, self.view) != (HeadView::Moving, RenderView::Shaded);
        let (problem, advice) = if self.size.is_some_and(|size| size.contains(&0)) {
            ("a picture needs at least one pixel", "give --size as 1280x720")
        } else if self.view == RenderView::Error && self.reference.is_none() && !has_clouds {
            ("an error map needs something to differ from", "name it with --reference or --clouds")
        } else if self.layout.is_some() && !has_clouds {
            ("a layout is of a rig and clouds", "give RIG CLIP --clouds CLOUDS")
        } else if self.error_scale.is_some() && self.reference.is_none() && !has_clouds {
            ("--error-scale needs something to differ from", "name it with --reference or --clouds")
        } else if has_clouds && (self.reference.is_some() || self.view == RenderView::Muscles) {
            ("clouds are shown with neither a reference nor muscles", "drop one of the two flags")
        } else if self.layout == Some(CloudLayout::Cameras) && is_witness_set {
            ("the real cameras can't be moved", "drop --yaw, --pitch, --fov, --head and --view")
        } else if self.view == RenderView::Muscles && self.reference.is_some() {
            ("the view of the muscles shows no reference", "drop --reference")
        } else if self.sheet && (self.reference.is_some() || self.moment.is_some()) {
            ("a sheet shows neither a reference nor one moment", "drop --sheet or the other flag")
        } else if self.moment.is_some() && is_part {
            (
                "one moment has no start or end",
                "give either --time or --frame, or --start and --end",
            )
        } else {
            return Ok(());
        };
        Err(Error::usage(problem, advice))
    }
}

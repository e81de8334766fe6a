//! `mimique render`

use std::path::PathBuf;

use crate::jobs::{CloudLayout, HeadView, Moment, RenderSettings, Runner};
use crate::{Rate, Result};
use clap::ValueEnum;
use serde_json::json;

use crate::cli::console::Console;
use crate::cli::flags::{Naming, Reading};
use crate::cli::look_flags::Look;

/// Draw a rig in skin and fur: a still, a film, a sheet, or beside a reference or clouds
///
/// OUT is a .png or a linear .exr, a .gif, an .apng, an .mp4 with the clip's sound (this needs
/// ffmpeg), or a folder ending in / for numbered frames.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mimique render builtin:macaque --yaw 25 --set jawOpen=0.4 -o macaque.png
  mimique render builtin:macaque builtin:lip-smack --size 512x512 -o smack.gif
  mimique render head.glb line.json -o line.mp4
  mimique render head.glb --sheet -o shapes.png
  mimique render head.glb fitted.csv --reference take.pc2 -o check.mp4
  mimique render clouds/ --yaw 40 -o take.mp4
  mimique render head.glb fitted.json --clouds clouds/ -o check.mp4
  mimique render head.glb fitted.json --clouds clouds/ --layout cameras -o teeth.mp4")]
pub struct Args {
    /// A glTF, VRM, FBX or USD file, an OBJ or PLY mesh or a folder of shapes, builtin:human or
    /// builtin:macaque; or a folder of point clouds, to draw alone
    #[arg(required_unless_present = "clouds")]
    rig: Option<PathBuf>,
    /// Curves to play, or builtin:lip-smack, fear-grin, threat, coo or yawn [default: the rig's
    /// own animation]
    clip: Option<PathBuf>,
    /// The file to write, whose extension tells the format, or a folder ending in /
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The pixels of each picture [default: 720x720, or 256x256 on a sheet]
    #[arg(long, value_name = "WxH", value_parser = size)]
    size: Option<[u32; 2]>,
    /// The film's frame rate [default: the clip's, or 60; at most 50 in a GIF]
    #[arg(long, value_name = "N")]
    fps: Option<Rate>,
    /// The format of the frames in a folder [default: png]
    #[arg(long, value_name = "NAME", ignore_case = true)]
    format: Option<Frames>,
    /// The sound of an MP4 [default: the clip's own]
    #[arg(long, value_name = "FILE")]
    audio: Option<PathBuf>,
    #[command(flatten)]
    subject: Subject,
    #[command(flatten)]
    look: Look,
    #[command(flatten)]
    naming: Naming,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Frames {
    Png,
    Exr,
}

#[derive(Clone, Copy, ValueEnum)]
enum Head {
    /// It moves before a fixed camera
    Moving,
    /// The camera travels with it
    Followed,
    /// Its pose is ignored
    Still,
}

#[derive(Clone, Copy, ValueEnum)]
enum Layout {
    /// The clouds, the rig and their distance, side by side
    Beside,
    /// The clouds over the rig, coloured by their distance from it
    Over,
    /// The cameras' own images, with the rig's teeth and irises drawn in
    Cameras,
}

#[derive(clap::Args)]
#[command(next_help_heading = "What to draw")]
struct Subject {
    /// Draw only this second of the clip
    #[arg(long, value_name = "SECONDS", conflicts_with = "frame")]
    time: Option<f64>,
    /// Draw only this frame, counted from 0
    #[arg(long, value_name = "N")]
    frame: Option<usize>,
    /// Start the film at this second
    #[arg(long, value_name = "SECONDS", default_value_t = 0.0)]
    start: f64,
    /// End it at this second [default: the clip's end]
    #[arg(long, value_name = "SECONDS")]
    end: Option<f64>,
    /// Hold controls at values, such as jawOpen=0.5,mouthSmile*=1
    #[arg(long, value_name = "CONTROL=VALUE", value_delimiter = ',', value_parser = assignment)]
    set: Vec<(String, f64)>,
    /// A factor on the clip's expression: 0 is rest, and above 1 is caricature
    #[arg(long, value_name = "N", default_value_t = 1.0)]
    intensity: f64,
    /// What becomes of the clip's head pose
    #[arg(long, value_name = "HOW", default_value = "moving")]
    head: Head,
    /// Draw a labelled sheet of every control, or of the clip's frames
    #[arg(long)]
    sheet: bool,
    /// A take, mesh or rig to draw beside the result, with a map of the error
    #[arg(long, value_name = "FILE")]
    reference: Option<PathBuf>,
    /// Point clouds or raw scans to draw with the rig, or alone if there is none
    #[arg(long, value_name = "CLOUDS")]
    clouds: Option<PathBuf>,
    /// How the clouds are shown with the rig [default: beside]
    #[arg(long, value_name = "NAME")]
    layout: Option<Layout>,
    /// The error at the top of the map's scale [default: from the errors]
    #[arg(long, value_name = "MM")]
    error_scale: Option<f32>,
}

fn size(text: &str) -> std::result::Result<[u32; 2], String> {
    let (width, height) = text.split_once(['x', 'X', '×']).unwrap_or((text, text));
    match [width, height].map(|side| side.trim().parse()) {
        [Ok(width), Ok(height)] => Ok([width, height]),
        _ => Err("give a width and a height in pixels, such as 1280x720".into()),
    }
}

fn assignment(text: &str) -> std::result::Result<(String, f64), String> {
    let parsed = text.rsplit_once('=').and_then(|(name, value)| {
        Some((name.trim().to_owned(), value.trim().parse().ok().filter(|v: &f64| v.is_finite())?))
    });
    parsed.ok_or_else(|| "give a control and a number, such as jawOpen=0.5".into())
}

impl Subject {
    fn apply(self, settings: &mut RenderSettings) {
        settings.moment = self.time.map(Moment::Time).or(self.frame.map(Moment::Frame));
        (settings.start, settings.end) = (self.start, self.end);
        (settings.controls, settings.intensity) = (self.set, self.intensity);
        settings.head = match self.head {
            Head::Moving => HeadView::Moving,
            Head::Followed => HeadView::Followed,
            Head::Still => HeadView::Still,
        };
        (settings.sheet, settings.reference) = (self.sheet, self.reference);
        settings.clouds = self.clouds;
        settings.layout = self.layout.map(|layout| match layout {
            Layout::Beside => CloudLayout::Beside,
            Layout::Over => CloudLayout::Over,
            Layout::Cameras => CloudLayout::Cameras,
        });
        settings.error_scale = self.error_scale.map(|millimetres| millimetres / 1e3);
    }
}

impl Args {
    pub fn run(self, runner: &mut Runner, console: &mut Console) -> Result<()> {
        self.naming.apply(&mut runner.settings);
        self.reading.apply(&mut runner.settings);
        runner.settings.rate = self.fps;
        let mut settings = RenderSettings::default();
        (settings.size, settings.audio) = (self.size, self.audio);
        settings.exr_frames = self.format == Some(Frames::Exr);
        self.subject.apply(&mut settings);
        self.look.apply(&mut settings);

        let rig = self.rig.or_else(|| settings.clouds.clone()).unwrap_or_default();
        let drawn = runner.render(&rig, self.clip.as_deref(), &self.output, &settings)?;
        let facts = json!({
            "adapter": drawn.adapter,
            "width": drawn.size[0],
            "height": drawn.size[1],
            "strands": drawn.strands,
            "first_frame_ms": drawn.draw_seconds.first().map(|seconds| seconds * 1e3),
            "frame_ms": mean_milliseconds(&drawn.draw_seconds),
        });
        let input = self.clip.as_ref().unwrap_or(&rig);
        console.done_with(input, &drawn.written, facts, &runner.warnings)
    }
}

/// The mean time of the frames after the first, which also prepares the adapter.
pub fn mean_milliseconds(seconds: &[f64]) -> Option<f64> {
    let later = &seconds[usize::from(seconds.len() > 1)..];
    (!later.is_empty()).then(|| later.iter().sum::<f64>() * 1e3 / later.len() as f64)
}

//! `mimique fit`

use std::path::PathBuf;

use crate::Result;
use crate::fit::{FitOptions, HeadMotion, Initial, Solver};
use crate::jobs::{Event, FitSettings, Runner};
use crate::rig::{Axes, Units};
use clap::ValueEnum;

use crate::cli::console::Console;
use crate::cli::flags::{Naming, Reading, Up, Writing, pattern};
use crate::cli::gaze_flags::GazeFlags;
use crate::cli::shard_flag::Sharding;
use crate::cli::typed::{Typed, replace_list};

#[derive(Clone, Copy, ValueEnum)]
enum Head {
    /// Solve it with the controls, and write it as head pose
    Solve,
    /// The take is already stabilised in the rig's space
    Fixed,
}

#[derive(Clone, Copy, ValueEnum)]
enum Method {
    /// The fastest path that suits the rig
    Auto,
    /// Gauss-Newton on every vertex: the same answer, far more slowly
    General,
}

/// Solve a rig's controls from a mesh sequence, markers, point clouds or raw scans
///
/// OUT is a clip (.json, .csv) or the rig with the animation added (.glb, .vrm, .fbx, .usdz). Several
/// takes need a folder, which gets a <stem>.json for each, or whatever --format says. Weights are
/// relative to the vertex term, so the same settings suit any rig in any units.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mimique fit head.glb take.pc2 --report take.html -o animated.glb
  mimique fit shapes/ takes/*.pc2 --format csv -o curves/
  mimique fit head.glb markers.c3d --write-markers map.json -o curves.json
  mimique fit head.glb clouds/ --write-mesh take.pc2 -o curves.csv")]
pub struct Args {
    // It must come first, since each later field takes its own flags out of the matches.
    #[command(flatten)]
    typed: Typed,
    /// A glTF, VRM, FBX or USD file, a folder of OBJ or PLY shapes, builtin:human or builtin:macaque
    rig: PathBuf,
    /// Caches (Alembic, USD, PC2, MDD, NumPy), folders of meshes or clouds, or markers (TRC, C3D)
    #[arg(value_name = "TAKE", required = true)]
    takes: Vec<PathBuf>,
    /// Start from a settings file, such as the studio saves. Flags override what it says
    #[arg(long, value_name = "FILE.toml")]
    settings: Option<PathBuf>,
    /// Plain bounded least squares on the vertices, with no other term and no smoothing
    #[arg(long)]
    exact: bool,
    /// The head's motion
    #[arg(long, value_name = "MOTION", default_value = "solve")]
    head: Head,
    /// Write a page of errors, gaps and curves, which says what is to blame in the worst frames
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    terms: Terms,
    #[command(flatten)]
    controls: Controls,
    #[command(flatten)]
    markers: Markers,
    #[command(flatten)]
    clouds: Clouds,
    #[command(flatten)]
    gaze: GazeFlags,
    #[command(flatten)]
    naming: Naming,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    stretch: crate::cli::flags::Stretch,
    #[command(flatten)]
    spaces: Spaces,
    #[command(flatten)]
    sharding: Sharding,
}

#[derive(clap::Args)]
#[command(next_help_heading = "What to match")]
struct Terms {
    /// How much each vertex counts: a JSON list or object of vertices, a group or material name,
    /// a mesh with vertex colours, or an image in UV space [default: less on lid folds and in the
    /// corners of eyes and lips]
    #[arg(long)]
    mask: Option<String>,
    /// Vertex positions. Too low, and the face drifts from the take; too high drowns the other terms
    #[arg(long, value_name = "W", default_value_t = FitOptions::default().vertex_weight)]
    vertex_weight: f64,
    /// Triangle shapes. Too low, and unrelated controls stand in for motion that the rig lacks;
    /// too high, and creases count for more than large movements
    #[arg(long, value_name = "W", default_value_t = FitOptions::default().shape_weight)]
    shape_weight: f64,
    /// The shape term skips triangles with a corner sharper than this. Too low, and slivers in
    /// lid folds and lip corners pull the fit about; too high, and the term sees little of the face
    #[arg(long, value_name = "DEGREES", default_value_t = FitOptions::default().shape_angle_degrees)]
    shape_angle: f64,
    /// Lip and lid gaps. Too low, and lips and lids stay ajar; too high, and the rest of the face
    /// distorts to shut them
    #[arg(long, value_name = "W", default_value_t = FitOptions::default().closure_weight)]
    closure_weight: f64,
    /// The gap, on a head of adult size, at which closure has faded to nothing. Too small, and
    /// lips snap shut; too large, and an open mouth follows the lips' edge alone
    #[arg(long, value_name = "MM", default_value_t = FitOptions::default().closure_distance_mm)]
    closure_distance: f64,
    /// Smoothing over time. Too low, and curves tremble; too high, and speech mumbles. 0 is off
    #[arg(long, value_name = "W", default_value_t = FitOptions::default().smoothing)]
    smoothing: f64,
    /// The most steps for one frame. Too few, and fast moves fall short; more only cost time
    #[arg(long, value_name = "N", default_value_t = FitOptions::default().iterations)]
    iterations: usize,
    /// How a mesh take is solved
    #[arg(long, default_value = "auto")]
    solver: Method,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Controls (NAMES are separated by commas, and may use * and ?)")]
struct Controls {
    /// Solve only these
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = pattern)]
    include: Vec<String>,
    /// Keep these at their initial values, even if included
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = pattern)]
    exclude: Vec<String>,
    /// Leave these unsmoothed, as blinks and gaze are
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = pattern)]
    sharp: Vec<String>,
    /// Pull a control towards zero. Too low, and one whose shape moves little still wanders; at
    /// 1, a typical control goes only half way to the take
    #[arg(long, alias = "regularise", value_name = "NAME=W", value_delimiter = ',')]
    #[arg(value_parser = weighted)]
    regularize: Vec<(String, f64)>,
    /// What excluded controls keep, and what --initial-weight pulls towards: zero, prefit or a clip
    #[arg(long, value_name = "zero|prefit|CLIP", default_value = "zero")]
    initial: PathBuf,
    /// The pull towards the initial values. Too low, and they are ignored; too high, and the take
    /// is. At 1, a typical control goes half way
    #[arg(long, value_name = "W", default_value_t = FitOptions::default().initial_weight)]
    initial_weight: f64,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Markers")]
struct Markers {
    /// Each marker's place on the rig. Their positions are then fitted as they are [default:
    /// place them by aligning a neutral frame, and fit their motion]
    #[arg(long, value_name = "MAP")]
    markers: Option<PathBuf>,
    /// The frame, counted from zero, in which the performer's face is at rest. Motion is then
    /// fitted even with a map, and clouds are fitted by their motion from that frame
    #[arg(long, value_name = "N")]
    neutral_frame: Option<usize>,
    /// Write the places that were used as a map, to correct and give to --markers. Several takes
    /// need a folder
    #[arg(long, value_name = "MAP.json")]
    write_markers: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Clouds and scans")]
struct Clouds {
    /// The frames share no points, even if each has as many [default: told by the files]
    #[arg(long, conflicts_with = "markers")]
    cloud: bool,
    /// Match the surface alone, as under a projected pattern or moving shadows
    #[arg(long)]
    no_brightness: bool,
    /// Write the take as one moving mesh in the rig's topology, with the detail that the rig
    /// lacks: a cache or a folder of frames. Several takes need a folder
    #[arg(long, value_name = "OUT")]
    write_mesh: Option<PathBuf>,
    /// The principal components of that detail to keep, up to 32. Too few, and wrinkles stand
    /// still; too many, and the skin boils [default: those above the noise]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(..=32))]
    components: Option<u8>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reading")]
struct Spaces {
    /// As --units, for the rig alone and whatever it states
    #[arg(long, value_name = "UNITS")]
    rig_units: Option<Units>,
    /// As --units, for the takes alone and whatever they state
    #[arg(long, value_name = "UNITS")]
    take_units: Option<Units>,
    /// As --up, for the rig alone
    #[arg(long, value_name = "AXIS", ignore_case = true, hide_possible_values = true)]
    rig_up: Option<Up>,
    /// As --up, for the takes alone
    #[arg(long, value_name = "AXIS", ignore_case = true, hide_possible_values = true)]
    take_up: Option<Up>,
}

fn weighted(text: &str) -> std::result::Result<(String, f64), String> {
    let pair = text.rsplit_once('=').and_then(|(name, w)| Some((name, w.trim().parse().ok()?)));
    let (name, weight) = pair.ok_or("write a name and a weight, such as mouthClose=0.1")?;
    Ok((pattern(name)?, weight))
}

impl Terms {
    fn apply(self, typed: &Typed, settings: &mut FitSettings) {
        settings.mask = self.mask;
        let options = &mut settings.options;
        typed.set("vertex_weight", &mut options.vertex_weight, self.vertex_weight);
        typed.set("shape_weight", &mut options.shape_weight, self.shape_weight);
        typed.set("shape_angle", &mut options.shape_angle_degrees, self.shape_angle);
        typed.set("closure_weight", &mut options.closure_weight, self.closure_weight);
        typed.set("closure_distance", &mut options.closure_distance_mm, self.closure_distance);
        typed.set("smoothing", &mut options.smoothing, self.smoothing);
        typed.set("iterations", &mut options.iterations, self.iterations);
        let solver = match self.solver {
            Method::Auto => Solver::Auto,
            Method::General => Solver::General,
        };
        typed.set("solver", &mut options.solver, solver);
    }
}

impl Controls {
    fn apply(self, typed: &Typed, settings: &mut FitSettings) {
        let options = &mut settings.options;
        replace_list(&mut options.include, self.include);
        replace_list(&mut options.exclude, self.exclude);
        replace_list(&mut options.sharp, self.sharp);
        // The last rule that matches a control wins.
        options.regularization.extend(self.regularize);
        typed.set("initial_weight", &mut options.initial_weight, self.initial_weight);
        match self.initial.to_str() {
            Some("zero") => typed.set("initial", &mut options.initial, Initial::Zero),
            Some("prefit") => options.initial = Initial::Prefit,
            _ => settings.initial_clip = Some(self.initial),
        }
    }
}

impl Args {
    pub fn run(self, runner: &mut Runner, console: &mut Console) -> Result<()> {
        let files = &mut runner.settings;
        let output = self.writing.apply(files);
        self.naming.apply(files);
        self.stretch.apply(files);
        self.reading.apply(files);
        self.sharding.apply(files);
        files.rig_units = self.spaces.rig_units;
        files.take_units = self.spaces.take_units;
        files.rig_axes = self.spaces.rig_up.map(Axes::from);
        files.take_axes = self.spaces.take_up.map(Axes::from);
        files.clouds = self.clouds.cloud.then_some(true);

        let typed = &self.typed;
        let mut settings = self.settings.map(FitSettings::read).transpose()?.unwrap_or_default();
        self.terms.apply(typed, &mut settings);
        self.controls.apply(typed, &mut settings);
        self.gaze.apply(typed, &mut settings);
        let (options, tracking) = (&mut settings.options, &mut settings.tracking);
        options.exact |= self.exact;
        let head = match self.head {
            Head::Solve => HeadMotion::Solve,
            Head::Fixed => HeadMotion::Fixed,
        };
        typed.set("head", &mut options.head, head);
        let neutral_frame = &mut options.markers.neutral_frame;
        *neutral_frame = self.markers.neutral_frame.or(*neutral_frame);
        tracking.brightness &= !self.clouds.no_brightness;
        tracking.components = self.clouds.components.map(usize::from).or(tracking.components);
        settings.marker_map = self.markers.markers;
        settings.write_markers = self.markers.write_markers;
        settings.write_mesh = self.clouds.write_mesh;
        settings.report = self.report;

        let follow = |event: Event, warnings: &_| console.follow(event, warnings);
        let outcomes = runner.fit(&self.rig, &self.takes, &output, &settings, follow)?;
        console.batch_done(&outcomes, &runner.warnings)
    }
}

//! `mimique muscle`

use std::path::{Path, PathBuf};

use crate::Result;
use crate::jobs::{MuscleSettings, Runner};
use crate::muscle::BuildOptions;
use serde_json::json;

use crate::cli::console::{Console, count};
use crate::cli::flags::{Geometry, Naming, Reading, RigReading, Writing, pattern};

/// Drive a face by the strains of muscle curves
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Build(Build),
    Measure(Measure),
    Learn(Learn),
    Atlas(Atlas),
}

/// Build a muscle rig from a blendshape rig, from takes, or as a character of an actor
///
/// OUT is a .glb or .gltf. It is an ordinary rig, and clips for RIG still play on it.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mimique muscle build builtin:macaque -o model.glb
  mimique muscle build neutral.obj expressions.pc2 speech.pc2 -o actor.glb
  mimique muscle build child.glb --actor actor.glb -o character.glb")]
struct Build {
    /// The head: a rig, or a mesh at rest if there are takes or an actor
    rig: PathBuf,
    /// Takes of that mesh, in its vertex order. The head may move
    takes: Vec<PathBuf>,
    /// The muscle rig to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Make a character that shares the strains and autoencoder of this muscle rig
    #[arg(long, value_name = "MODEL")]
    actor: Option<PathBuf>,
    /// Controls that keep their own shapes, besides ears and tongue, with * and ?
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = pattern)]
    keep: Vec<String>,
    /// How many expressions and visemes to pose the rig through
    #[arg(long, value_name = "N", default_value_t = BuildOptions::default().poses)]
    poses: usize,
    /// The most frames of the takes to learn from
    #[arg(long, value_name = "N", default_value_t = BuildOptions::default().frames)]
    frames: usize,
    /// Chooses the poses
    #[arg(long, value_name = "N", default_value_t = BuildOptions::default().seed)]
    seed: u64,
    #[command(flatten)]
    anatomy: Anatomy,
    /// How far each vertex goes with the jaw [default: as the poses show]
    #[arg(long, value_name = "MASK", help_heading = "Anatomy")]
    jaw_mask: Option<String>,
    /// How far each vertex travels round its eyeball [default: by its distance]
    #[arg(long, value_name = "MASK", help_heading = "Anatomy")]
    eye_mask: Option<String>,
    /// Also write the skull, the mandible and the curves
    #[arg(long, value_name = "FILE.obj", help_heading = "Anatomy")]
    write_anatomy: Option<PathBuf>,
    #[command(flatten)]
    reading: RigReading,
    #[command(flatten)]
    stretch: crate::cli::flags::Stretch,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Anatomy")]
struct Anatomy {
    /// The curves and tissue depths [default: what `mimique muscle atlas` writes]
    #[arg(long, value_name = "FILE")]
    atlas: Option<PathBuf>,
    /// The head's own skull, in its place and units [default: fitted by tissue depth]
    #[arg(long, value_name = "MESH")]
    skull: Option<PathBuf>,
    /// The head's own mandible
    #[arg(long, value_name = "MESH")]
    mandible: Option<PathBuf>,
    /// The head's landmarks, for a creature or to correct those that are found
    #[arg(long, value_name = "FILE")]
    landmarks: Option<PathBuf>,
    /// About how many tetrahedra the flesh has
    #[arg(long, value_name = "N", default_value_t = BuildOptions::default().tetrahedra)]
    tetrahedra: usize,
}

impl Anatomy {
    fn settings(self) -> MuscleSettings {
        let mut settings = MuscleSettings::default();
        (settings.atlas, settings.landmarks) = (self.atlas, self.landmarks);
        (settings.skull, settings.mandible) = (self.skull, self.mandible);
        settings.options.tetrahedra = self.tetrahedra;
        settings
    }
}

/// Solve the flesh in each frame of a mesh take, and write the strains of the curves
#[derive(clap::Args)]
struct Measure {
    /// The head at rest
    rig: PathBuf,
    /// A take of that mesh
    take: PathBuf,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    anatomy: Anatomy,
    #[command(flatten)]
    reading: Geometry,
}

/// Add poses to what a muscle rig takes to be on model, or remove some
#[derive(clap::Args)]
struct Learn {
    /// The muscle rig
    model: PathBuf,
    /// The muscle rig to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// A clip whose frames are on model. It may be repeated
    #[arg(long, value_name = "CLIP")]
    add: Vec<PathBuf>,
    /// A clip whose strongest frames are not. It may be repeated
    #[arg(long, value_name = "CLIP")]
    remove: Vec<PathBuf>,
    #[command(flatten)]
    naming: Naming,
    #[command(flatten)]
    reading: Reading,
}

/// Write the built-in atlas of curves, to edit
#[derive(clap::Args)]
struct Atlas {
    /// The .toml file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
}

impl Args {
    pub fn run(self, runner: &mut Runner, console: &mut Console) -> Result<()> {
        match self.command {
            Command::Build(args) => args.run(runner, console),
            Command::Measure(args) => {
                args.reading.apply(&mut runner.settings);
                let output = args.writing.apply(&mut runner.settings);
                let written = runner.muscle_measure(
                    &args.rig,
                    &args.take,
                    output,
                    &args.anatomy.settings(),
                )?;
                console.done(&args.take, &written, &runner.warnings)
            }
            Command::Learn(args) => {
                args.naming.apply(&mut runner.settings);
                args.reading.apply(&mut runner.settings);
                let written =
                    runner.muscle_learn(&args.model, &args.add, &args.remove, args.output)?;
                console.done(&args.model, &written, &runner.warnings)
            }
            Command::Atlas(args) => {
                let written = runner.muscle_atlas(args.output)?;
                console.done(Path::new("the built-in atlas"), &written, &runner.warnings)
            }
        }
    }
}

impl Build {
    fn run(self, runner: &mut Runner, console: &mut Console) -> Result<()> {
        self.stretch.apply(&mut runner.settings);
        self.reading.apply(&mut runner.settings);
        let mut settings = self.anatomy.settings();
        (settings.actor, settings.write_anatomy) = (self.actor, self.write_anatomy);
        (settings.jaw_mask, settings.eye_mask) = (self.jaw_mask, self.eye_mask);
        let options = &mut settings.options;
        (options.poses, options.frames) = (self.poses, self.frames);
        (options.seed, options.keep) = (self.seed, self.keep);
        let (written, report) =
            runner.muscle_build(&self.rig, &self.takes, &self.output, &settings)?;
        console.warn(&runner.warnings);
        console.inform(&format!(
            "{} learnt from {}; the error is on {} more that were left out",
            count(report.curves, "curve"),
            count(report.poses, "pose"),
            report.left_out,
        ));
        let facts = json!({
            "curves": report.curves,
            "tetrahedra": report.tetrahedra,
            "poses": report.poses,
            "left_out": report.left_out,
            "worst_error_mm": report.worst_error * 1e3,
            "kept": report.kept,
        });
        console.done_with(&self.rig, &written, facts, &runner.warnings)
    }
}

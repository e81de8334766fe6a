//! `mimique bandage`

use std::path::PathBuf;

use crate::Result;
use crate::jobs::{BandageOptions, Runner, SurfaceSettings};

use crate::cli::console::Console;
use crate::cli::flags::{Geometry, Output, pattern};

/// Refill a masked region from the surface round it, to mend dents, creases and tangles
///
/// MESH is one mesh, a rig, or a whole sequence or cache, and OUT is of the same kind.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mimique bandage scan.obj --mask dent.json -o mended.obj
  mimique bandage head.glb --shapes 'mouthSmile*' --mask crease.png -o smoother.glb
  mimique bandage take.pc2 --rest neutral.obj --mask chin -o mended.pc2")]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
    /// The region: a JSON file, an image in UV space, a painted copy of the mesh, groups or
    /// materials, or `colors`
    #[arg(long, value_name = "FILE")]
    mask: String,
    /// 1 stretches a film over the region, 2 also matches the slope round it, and 3 the curvature
    #[arg(long, value_name = "1|2|3", default_value_t = BandageOptions::default().order)]
    order: usize,
    /// Space the vertices evenly, whatever their places were. It suits spikes and bad tangles
    #[arg(long)]
    even: bool,
    /// Refill positions, and take only the polygons and weights from --rest
    #[arg(long)]
    positions: bool,
    #[command(flatten)]
    writing: Output,
    #[command(flatten)]
    reading: Geometry,
    #[command(flatten)]
    stretch: crate::cli::flags::Stretch,
}

/// What `bandage` and `relax` work on.
#[derive(clap::Args)]
pub struct Subject {
    /// A mesh, a rig, a folder of frames or a cache
    #[arg(value_name = "MESH")]
    pub input: PathBuf,
    /// The mesh that MESH is a pose of, whose detail is kept. A cache needs one for its polygons
    #[arg(long, value_name = "MESH")]
    rest: Option<PathBuf>,
    /// The shapes of a rig to work on, separated by commas and with * and ?. The rest mesh is then
    /// its neutral
    #[arg(long, value_name = "NAMES", value_delimiter = ',', value_parser = pattern)]
    shapes: Vec<String>,
}

impl Subject {
    pub fn settings(&self, mask: Option<String>) -> SurfaceSettings {
        let mut settings = SurfaceSettings::default();
        (settings.mask, settings.rest, settings.shapes) =
            (mask, self.rest.clone(), self.shapes.clone());
        settings
    }
}

impl Args {
    pub fn run(self, runner: &mut Runner, console: &mut Console) -> Result<()> {
        self.stretch.apply(&mut runner.settings);
        self.reading.apply(&mut runner.settings);
        let output = self.writing.apply(&mut runner.settings);
        let mut settings = self.subject.settings(Some(self.mask));
        settings.positions = self.positions;
        let mut options = BandageOptions::default();
        (options.order, options.even) = (self.order, self.even);
        let written = runner.bandage(&self.subject.input, &output, &settings, &options)?;
        console.done(&self.subject.input, &written, &runner.warnings)
    }
}

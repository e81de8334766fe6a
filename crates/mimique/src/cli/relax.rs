//! `mimique relax`

use crate::Result;
use crate::jobs::Runner;
use crate::rig::RelaxOptions;

use crate::cli::bandage::Subject;
use crate::cli::console::Console;
use crate::cli::flags::{Geometry, Output};

/// Smooth a pose towards the edge flow and detail of its rest mesh
///
/// MESH is one mesh, a rig, or a whole sequence or cache, and OUT is of the same kind. It needs
/// --rest, or for a rig --shapes.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mimique relax sculpt.obj --rest neutral.obj -o relaxed.obj
  mimique relax head.glb --shapes 'jaw*' --mask cheeks.png --iterations 50 -o softer.glb
  mimique relax scans/ --rest neutral.obj --volume 1 -o tidy.pc2")]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
    /// The region: a JSON file, an image in UV space, a painted copy of the mesh, groups or
    /// materials, or `colors` [default: everything]
    #[arg(long, value_name = "FILE")]
    mask: Option<String>,
    /// How far the effect spreads. Too few leave broad pinches, and too many melt the pose
    #[arg(long, value_name = "N", default_value_t = RelaxOptions::default().iterations)]
    iterations: usize,
    /// How much of the result to use, from 0 to 1
    #[arg(long, value_name = "N", default_value_t = RelaxOptions::default().amount)]
    amount: f64,
    /// At 1 the rest mesh's spacing and detail return. At 0 both are smoothed away
    #[arg(long, value_name = "N", default_value_t = RelaxOptions::default().rest_influence)]
    rest_influence: f64,
    /// At 1 vertices only slide along the surface. At 0 bumps and creases flatten too
    #[arg(long, value_name = "N", default_value_t = RelaxOptions::default().volume)]
    volume: f64,
    #[command(flatten)]
    writing: Output,
    #[command(flatten)]
    reading: Geometry,
    #[command(flatten)]
    stretch: crate::cli::flags::Stretch,
}

impl Args {
    pub fn run(self, runner: &mut Runner, console: &mut Console) -> Result<()> {
        self.stretch.apply(&mut runner.settings);
        self.reading.apply(&mut runner.settings);
        let output = self.writing.apply(&mut runner.settings);
        let mut options = RelaxOptions::default();
        (options.iterations, options.amount) = (self.iterations, self.amount);
        (options.rest_influence, options.volume) = (self.rest_influence, self.volume);
        let settings = self.subject.settings(self.mask);
        let written = runner.relax(&self.subject.input, &output, &settings, &options)?;
        console.done(&self.subject.input, &written, &runner.warnings)
    }
}

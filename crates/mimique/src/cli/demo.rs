//! `mimique demo`

use std::path::{Path, PathBuf};

use crate::Result;
use crate::jobs::Runner;

use crate::cli::console::Console;

/// Make a noisy synthetic take of the built-in macaque, fit it, and write the results and a film
#[derive(clap::Args)]
pub struct Args {
    /// The folder to write in
    #[arg(short, long, value_name = "DIR", default_value = "demo")]
    output: PathBuf,
    /// Varies the performance and the noise
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
}

impl Args {
    pub fn run(self, runner: &mut Runner, console: &mut Console) -> Result<()> {
        let written = runner.demo(&self.output, self.seed)?;
        console.done(Path::new("builtin:macaque"), &written, &runner.warnings)?;
        if console.json {
            return Ok(());
        }
        let file = |name| self.output.join(name).display().to_string();
        let mut next = format!(
            "Fitted the macaque to a noisy synthetic take.\n\n\
             Open {} in any glTF viewer, or import it into Blender.\n",
            file("animated.glb")
        );
        if written.files.contains(&self.output.join("film.gif")) {
            next += &format!("Open {} to watch it in skin and fur.\n", file("film.gif"));
        }
        if cfg!(feature = "render") {
            next +=
                &format!("Open {} in a browser to see how well it fits.\n", file("report.html"));
        }
        console.print(&format!(
            "{next}\nTo repeat the fit with settings of your own:\n  mimique fit {} {} -o {}",
            file("rig.glb"),
            file("take.pc2"),
            file("mine.glb")
        ))
    }
}

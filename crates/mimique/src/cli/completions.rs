//! `mimique completions`

use clap::CommandFactory;
use clap_complete::Shell;

use crate::Result;
use crate::cli::Cli;
use crate::cli::console::Console;

/// Print a script that lets a shell complete commands and flags
#[derive(clap::Args)]
#[command(after_help = "Example:
  mimique completions bash > ~/.local/share/bash-completion/completions/mimique")]
pub struct Args {
    /// The shell
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Args {
    pub fn run(self, console: &Console) -> Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "mimique", &mut script);
        console.print(String::from_utf8_lossy(&script).trim_end())
    }
}

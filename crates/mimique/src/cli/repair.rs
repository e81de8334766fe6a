//! `mimique repair`

use std::path::{Path, PathBuf};

use crate::Result;
use crate::check::RepairReport;
use crate::jobs::{Format, Runner, Settings, Written};
use serde_json::{Value, json};

use crate::cli::check::{Kinds, listing};
use crate::cli::console::{Console, count, printable};
use crate::cli::flags::RigReading;

/// Mend the faults that `check` finds, as far as they can be
///
/// It shuts lids and lips, lifts them off eyeballs and teeth, unfolds flipped faces, and makes
/// absent sides from their mirror images. The neutral and every sound shape stay as they are.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mimique repair head.glb -o mended.glb
  mimique repair head.glb --only lid_gap --gap 0.2 -o mended.glb")]
pub struct Args {
    #[command(flatten)]
    kinds: Kinds,
    #[command(flatten)]
    files: RigFiles,
}

/// The input and the output of a command that edits a rig.
#[derive(clap::Args)]
pub struct RigFiles {
    /// A glTF, VRM, FBX or USD file, a folder of OBJ or PLY shapes, or a built-in head
    rig: PathBuf,
    /// The glTF, VRM, FBX or USD file to write, or a folder ending in /
    #[arg(short, long, value_name = "OUT", help_heading = "Writing")]
    output: PathBuf,
    /// The format of the files in a folder, such as ply [default: obj]
    #[arg(long, value_name = "NAME", help_heading = "Writing")]
    format: Option<Format>,
    #[command(flatten)]
    nesting: crate::cli::flags::Nesting,
    #[command(flatten)]
    reading: RigReading,
}

impl RigFiles {
    /// Returns the paths of the rig and of the output.
    pub fn apply(self, settings: &mut Settings) -> (PathBuf, PathBuf) {
        self.nesting.apply(settings);
        self.reading.apply(settings);
        settings.format = self.format;
        (self.rig, self.output)
    }
}

/// Ends a command that edits a rig, by printing `text`, or with --json adding `facts` to the result.
pub fn finish(
    (input, written): (&Path, &Written),
    text: &str,
    facts: Value,
    runner: &Runner,
    console: &mut Console,
) -> Result<()> {
    if !console.json && !text.is_empty() {
        console.warn(&runner.warnings);
        console.print(&printable(text))?;
    }
    console.done_with(input, written, facts, &runner.warnings)
}

/// Ends a command that has made or changed the shapes of these `names`.
pub fn finish_with_names(
    files: (&Path, &Written),
    names: &[String],
    runner: &Runner,
    console: &mut Console,
) -> Result<()> {
    finish(files, &names.join("\n"), json!({ "changed": names }), runner, console)
}

impl Args {
    pub fn run(self, runner: &mut Runner, console: &mut Console) -> Result<()> {
        let (rig, output) = self.files.apply(&mut runner.settings);
        let (written, report) = runner.repair(&rig, &output, &self.kinds.options())?;
        finish((&rig, &written), &text(&report), json!(report), runner, console)
    }
}

fn text(report: &RepairReport) -> String {
    let mut text = String::new();
    let mut old = report.remaining.clone();
    old.retain(|finding| !report.introduced.contains(finding));
    let new = &report.introduced;
    for (title, findings) in
        [("Mended", &report.mended), ("Remaining", &old), ("Introduced by the repair", new)]
    {
        if !findings.is_empty() {
            text += &format!("{title}\n{}", listing(findings, true));
        }
    }
    if !report.changed.is_empty() {
        text += &format!("New or changed shapes\n  {}\n", report.changed.join(", "));
    }
    let mended = count(report.mended.len(), "fault");
    text += &format!("{mended} mended, {} remaining", report.remaining.len());
    if !new.is_empty() {
        text += &format!(", {} of them introduced by the repair", new.len());
    }
    text
}

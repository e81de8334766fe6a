//! `mimique check`

use std::fmt::Write;
use std::path::PathBuf;

use crate::check::{CheckOptions, CheckReport, Fault, Finding, Gap};
use crate::jobs::Runner;
use crate::{Error, Rate, Result};
use serde_json::json;

use crate::cli::console::{Console, count, printable};
use crate::cli::flags::{Naming, Reading};

/// The findings of one kind that are shown without --all.
const SHOWN: usize = 5;
/// The version of the JSON that it prints.
const JSON_VERSION: u32 = 1;

/// Look for faults in a rig, or in a clip as it plays on the rig
///
/// It measures lid and lip gaps, and reports lids inside eyeballs, teeth through lips, flipped
/// faces, broken symmetry, and empty, duplicate or missing ARKit shapes.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mimique check head.glb
  mimique check head.glb capture.csv --json")]
pub struct Args {
    /// A glTF, VRM, FBX or USD file, a folder of OBJ or PLY shapes, or a built-in head
    rig: PathBuf,
    /// Curves to play on it, in any format that `bake` reads
    clip: Option<PathBuf>,
    #[command(flatten)]
    kinds: Kinds,
    /// List every finding, not only the five worst of each kind
    #[arg(long)]
    all: bool,
    /// Exit with status 1 if there is any finding
    #[arg(long)]
    strict: bool,
    /// The rate at which the clip is measured [default: its own, or 60]
    #[arg(long, value_name = "N", requires = "clip")]
    fps: Option<Rate>,
    #[command(flatten)]
    naming: Naming,
    #[command(flatten)]
    reading: Reading,
}

#[derive(clap::Args)]
pub struct Kinds {
    /// These kinds alone, separated by commas: lid_gap, lip_gap, lids_cross, lid_in_eyeball,
    /// teeth_through_lips, flipped_faces, asymmetry, empty, duplicate or missing
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    only: Vec<Fault>,
    /// Every kind but these
    #[arg(long, value_name = "KINDS", value_delimiter = ',')]
    skip: Vec<Fault>,
    /// The widest gap that passes as shut [default: about 1 on an adult's head]
    #[arg(long, value_name = "MM", value_parser = metres)]
    gap: Option<f32>,
}

/// Parses a length in millimetres.
pub fn metres(text: &str) -> std::result::Result<f32, &'static str> {
    let mm = text.trim().parse::<f32>().ok().filter(|mm| mm.is_finite() && *mm >= 0.0);
    mm.map(|mm| mm / 1e3).ok_or("give a number of millimetres, 0 or more")
}

impl Kinds {
    pub fn options(self) -> CheckOptions {
        let mut options = CheckOptions::default();
        (options.only, options.skip, options.gap) = (self.only, self.skip, self.gap);
        options
    }
}

impl Args {
    pub fn run(self, runner: &mut Runner, console: &mut Console) -> Result<()> {
        self.naming.apply(&mut runner.settings);
        self.reading.apply(&mut runner.settings);
        runner.settings.rate = self.fps;
        let report = runner.check(&self.rig, self.clip.as_deref(), &self.kinds.options())?;
        console.warn(&runner.warnings);
        if console.json {
            let summary = json!({
                "version": JSON_VERSION,
                "passed": report.findings.is_empty(),
                "poses": report.poses,
                "findings": report.findings,
                "gaps": report.gaps,
                "not_found": report.not_found,
            });
            console.print_json(summary, &runner.warnings)?;
        } else {
            let noun = if self.clip.is_some() { "frame" } else { "pose" };
            console.print(&printable(&text(&report, noun, self.all)))?;
        }
        if self.strict && !report.findings.is_empty() {
            let problem = format!("the check has {}", count(report.findings.len(), "finding"));
            return Err(Error::input(problem, "`mimique repair` mends many").in_file(&self.rig));
        }
        Ok(())
    }
}

/// A line for each of `findings`, or for the first few of each kind.
pub fn listing(findings: &[Finding], all: bool) -> String {
    let mut text = String::new();
    for of_kind in findings.chunk_by(|a, b| a.kind == b.kind) {
        let shown = if all || of_kind.len() == SHOWN + 1 { of_kind.len() } else { SHOWN };
        for finding in of_kind.iter().take(shown) {
            let _ = writeln!(text, "  {:<19} {}", finding.kind, finding.message);
        }
        if of_kind.len() > shown {
            let _ = writeln!(text, "  {:<19} and {} more", "", of_kind.len() - shown);
        }
    }
    text
}

fn gap_line(gap: &Gap) -> String {
    let when = gap.time.map_or(String::new(), |time| format!(", at {time:.2} s"));
    format!("  {:<11}{:>6.2} mm  {}{when}\n", gap.part.replace('_', " "), gap.gap_mm, gap.pose)
}

fn text(report: &CheckReport, noun: &str, all: bool) -> String {
    let mut text = String::new();
    if !report.gaps.is_empty() {
        text += "Gaps\n";
        text.extend(report.gaps.iter().map(gap_line));
    }
    if !report.findings.is_empty() {
        text += &format!("Findings\n{}", listing(&report.findings, all));
    }
    if !report.not_found.is_empty() {
        let parts = report.not_found.join(", ").replace('_', " ");
        text += &format!("Not found, so not checked: {parts}\n");
    }
    let findings = match report.findings.len() {
        0 => "No findings".into(),
        number => count(number, "finding"),
    };
    text + &format!("{findings} in {}", count(report.poses, noun))
}

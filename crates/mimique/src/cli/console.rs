//! All that the command prints, and its exit status.
//!
//! Results go to standard output. Progress, warnings and errors go to standard error.

mod lines;

use std::io::{IsTerminal, Write};
use std::path::Path;
use std::time::Instant;

use crate::jobs::{Event, Outcome, Written};
use crate::{Error, ErrorKind, Progress, Result, Warnings};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};

const BAD_INPUT: u8 = 1;
const WRONG_USAGE: u8 = 2;
/// What shells report for Ctrl-C.
pub const INTERRUPTED: u8 = 130;

pub struct Console {
    /// Whether standard output is a JSON summary.
    pub json: bool,
    quiet: bool,
    bar: Option<ProgressBar>,
    warnings_shown: usize,
    /// When the current item began.
    started: Instant,
    status: u8,
}

impl Console {
    pub fn new(json: bool, quiet: bool) -> Self {
        let bar = (!quiet && std::io::stderr().is_terminal()).then(|| {
            let style = ProgressStyle::with_template("{msg} {wide_bar} {pos}/{len} {eta:>4}");
            ProgressBar::new(0).with_style(style.expect("the template is valid"))
        });
        Self { json, quiet, bar, warnings_shown: 0, started: Instant::now(), status: 0 }
    }

    /// A handle that moves the progress bar, if there is a terminal to show one.
    pub fn progress(&self) -> Progress {
        let Some(bar) = self.bar.clone() else { return Progress::default() };
        Progress::new(move |label, done, total| {
            if done == 0 {
                bar.set_length(total);
                bar.set_message(printable(label));
                bar.reset();
            }
            bar.set_position(done);
        })
    }

    fn note(&self, line: &str) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
        // With standard error closed there is nobody left to tell.
        let _ = std::io::stderr().write_all((printable(line) + "\n").as_bytes());
    }

    /// Says what a script may be waiting for, even when quiet.
    pub fn tell(&self, line: &str) {
        self.note(line);
    }

    /// Says something of a result, unless quiet.
    pub fn inform(&self, line: &str) {
        if !self.quiet {
            self.note(line);
        }
    }

    /// Shows the warnings that are new.
    pub fn warn(&mut self, warnings: &Warnings) {
        for warning in &warnings[self.warnings_shown..] {
            self.note(&format!("warning: {warning}"));
        }
        self.warnings_shown = warnings.len();
    }

    fn fail(&mut self, error: &Error, status: u8) {
        self.note(&format!("error: {error}"));
        self.status = if error.kind() == ErrorKind::Cancelled { INTERRUPTED } else { status };
    }

    /// Prints a result.
    pub fn print(&self, text: &str) -> Result<()> {
        let mut stdout = std::io::stdout().lock();
        match writeln!(stdout, "{text}").and_then(|()| stdout.flush()) {
            // The reader, such as `head`, has all that it wants.
            Err(cause) if cause.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
            result => result.map_err(|cause| Error::io("standard output", &cause)),
        }
    }

    /// Prints `summary`, an object, with the warnings added.
    pub fn print_json(&self, mut summary: Value, warnings: &Warnings) -> Result<()> {
        summary["warnings"] = warnings.iter().map(ToString::to_string).collect();
        self.print(&format!("{summary:#}"))
    }

    /// Follows a batch, with a line for each item.
    pub fn follow(&mut self, event: Event, warnings: &Warnings) {
        self.warn(warnings);
        match event {
            Event::Starting(_) => self.started = Instant::now(),
            Event::Finished(Outcome { input, result: Ok(written), .. }) => {
                self.wrote(input, written);
            }
            Event::Finished(Outcome { result: Err(error), .. }) => self.fail(error, BAD_INPUT),
            _ => {}
        }
    }

    fn wrote(&self, input: &Path, written: &Written) {
        if self.quiet {
            return;
        }
        let files: Vec<_> = written.files.iter().map(|file| file.to_string_lossy()).collect();
        let mut facts = Vec::new();
        facts.extend(written.frames.map(|frames| count(frames, "frame")));
        let doubt = if written.rate_assumed { " assumed; --fps sets it" } else { "" };
        facts.extend(written.rate.map(|rate| format!("{} a second{doubt}", decimal(rate.fps()))));
        facts.extend(written.rms_error.map(|error| format!("RMS error {:.2} mm", error * 1e3)));
        facts.push(format!("took {:.2} s", self.started.elapsed().as_secs_f64()));
        self.note(&format!("{} -> {} ({})", input.display(), files.join(", "), facts.join(", ")));
    }

    /// Ends a job that has one input.
    pub fn done(&mut self, input: &Path, written: &Written, warnings: &Warnings) -> Result<()> {
        self.done_with(input, written, Value::Null, warnings)
    }

    /// As [`Console::done`], with the members of `facts` added to the result in a JSON summary.
    pub fn done_with(
        &mut self,
        input: &Path,
        written: &Written,
        facts: Value,
        warnings: &Warnings,
    ) -> Result<()> {
        self.warn(warnings);
        self.wrote(input, written);
        let mut result = written_json(input, written);
        if let (Some(result), Value::Object(facts)) = (result.as_object_mut(), facts) {
            result.extend(facts);
        }
        self.summarize(vec![result], warnings)
    }

    /// Ends a batch that [`Console::follow`] has shown.
    pub fn batch_done(&mut self, outcomes: &[Outcome], warnings: &Warnings) -> Result<()> {
        let failed = outcomes.iter().filter(|outcome| outcome.result.is_err()).count();
        if failed > 0 && outcomes.len() > 1 {
            self.note(&format!("error: {failed} of {} inputs failed", outcomes.len()));
        }
        let item = |Outcome { input, result, .. }: &Outcome| match result {
            Ok(written) => written_json(input, written),
            Err(error) => {
                json!({ "input": input.to_string_lossy(), "ok": false, "error": error.to_string() })
            }
        };
        self.summarize(outcomes.iter().map(item).collect(), warnings)
    }

    fn summarize(&self, results: Vec<Value>, warnings: &Warnings) -> Result<()> {
        if !self.json {
            return Ok(());
        }
        self.print_json(json!({ "ok": self.status == 0, "results": results }), warnings)
    }

    /// Shows what remains, and gives the exit status.
    pub fn finish(mut self, result: Result<()>, warnings: &Warnings) -> u8 {
        self.warn(warnings);
        if let Err(error) = result {
            let is_usage = error.kind() == ErrorKind::Usage;
            self.fail(&error, if is_usage { WRONG_USAGE } else { BAD_INPUT });
        }
        self.bar.inspect(ProgressBar::finish_and_clear);
        self.status
    }
}

fn written_json(input: &Path, written: &Written) -> Value {
    let outputs: Vec<_> = written.files.iter().map(|file| file.to_string_lossy()).collect();
    without_nulls(json!({
        "input": input.to_string_lossy(),
        "ok": true,
        "outputs": outputs,
        "frames": written.frames,
        "fps": written.rate.map(crate::Rate::fps),
        "duration": written.duration,
        "rms_error_mm": written.rms_error.map(|error| error * 1e3),
    }))
}

/// Drops the members of `object` that don't apply.
pub fn without_nulls(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, value| !value.is_null());
    }
    object
}

/// `1 frame` or `2 frames`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `value` to three places at most.
pub fn decimal(value: f64) -> String {
    ((value * 1e3).round() / 1e3).to_string()
}

/// Escapes control characters, since names from a file must not steer the terminal.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && character != '\n' {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}

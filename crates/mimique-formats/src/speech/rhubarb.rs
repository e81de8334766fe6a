//! The four outputs of Rhubarb Lip Sync, which name a drawn mouth for each moment.

use std::fmt::Write;
use std::path::Path;

use mimique_core::{Error, Result};
use mimique_speech::Timing;

use super::mouths::{self, Mouth};
use crate::output;

/// One of Rhubarb's formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// A time and a letter on each line.
    Tsv,
    /// `metadata` and `mouthCues`.
    Json,
    /// The same, inside `rhubarbResult`.
    Xml,
    /// Switch data for Moho and OpenToonz, by frame.
    Dat,
}

/// How mouths are chosen and named.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// Which of the mouths G, H and X were drawn, beside A to F.
    pub extended_shapes: String,
    /// The frame rate of a DAT file, from 24 to 100.
    pub dat_frame_rate: f64,
    /// Whether a DAT file has Preston Blair's names in place of letters.
    pub dat_preston_blair: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { extended_shapes: "GHX".into(), dat_frame_rate: 24.0, dat_preston_blair: false }
    }
}

impl Options {
    /// Fails on an unknown shape, or a frame rate out of range.
    pub fn validate(&self) -> Result<()> {
        if let Some(shape) = self.extended_shapes.chars().find(|&c| !"GHXghx".contains(c)) {
            let problem = format!("{shape:?} is not an extended mouth shape");
            return Err(Error::usage(problem, "give any of G, H and X, as in GX"));
        }
        if !(24.0..=100.0).contains(&self.dat_frame_rate) {
            let problem = format!("a DAT file can't have {} frames a second", self.dat_frame_rate);
            return Err(Error::usage(problem, "give a rate from 24 to 100"));
        }
        Ok(())
    }
}

/// Writes the mouths of `timing`. JSON and XML record `sound_file`.
pub fn write(
    path: &Path,
    format: Format,
    timing: &Timing,
    sound_file: &str,
    options: &Options,
) -> Result<()> {
    options.validate()?;
    let mouths = mouths::choose(timing, &options.extended_shapes);
    let end = mouths.last().map_or(0, |mouth| mouth.end);
    let rest = mouths::available(b'X', &options.extended_shapes).into();
    let closing = Mouth { letter: rest, start: end, end };
    let text = match format {
        Format::Tsv => (mouths.iter().chain([&closing]))
            .map(|mouth| format!("{}\t{}\n", seconds(mouth.start), mouth.letter))
            .collect(),
        Format::Json => json(&mouths, sound_file, end),
        Format::Xml => xml(&mouths, sound_file, end),
        Format::Dat => dat(&mouths, &closing, options),
    };
    output::write_file(path, |file| file.put(text))
}

fn seconds(hundredths: usize) -> String {
    format!("{}.{:02}", hundredths / 100, hundredths % 100)
}

fn json(mouths: &[Mouth], sound_file: &str, end: usize) -> String {
    let cue = |&Mouth { letter, start, end }: &Mouth| {
        let (start, end) = (seconds(start), seconds(end));
        format!("    {{ \"start\": {start}, \"end\": {end}, \"value\": \"{letter}\" }}")
    };
    format!(
        "{{\n  \"metadata\": {{\n    \"soundFile\": {},\n    \"duration\": {}\n  }},\n  \
         \"mouthCues\": [\n{}\n  ]\n}}\n",
        serde_json::Value::from(sound_file),
        seconds(end),
        mouths.iter().map(cue).collect::<Vec<_>>().join(",\n")
    )
}

fn xml(mouths: &[Mouth], sound_file: &str, end: usize) -> String {
    let is_forbidden = |c: char| c < ' ' || matches!(c, '\u{fffe}' | '\u{ffff}');
    let name = sound_file.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let mut text = format!(
        "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n<rhubarbResult>\n  <metadata>\n    \
         <soundFile>{}</soundFile>\n    <duration>{}</duration>\n  </metadata>\n  <mouthCues>\n",
        name.replace(is_forbidden, "\u{fffd}"),
        seconds(end)
    );
    for &Mouth { letter, start, end } in mouths {
        let (start, end) = (seconds(start), seconds(end));
        let _ = writeln!(text, "    <mouthCue start=\"{start}\" end=\"{end}\">{letter}</mouthCue>");
    }
    text + "  </mouthCues>\n</rhubarbResult>\n"
}

fn dat(mouths: &[Mouth], closing: &Mouth, options: &Options) -> String {
    const PRESTON_BLAIR: [&str; 9] = ["MBP", "etc", "E", "AI", "O", "U", "FV", "L", "rest"];
    let (mut text, mut last) = (String::from("MohoSwitch1\n"), 0);
    for mouth in mouths.iter().chain([closing]) {
        // Mouths outlast a frame, so only the closing one of a tiny line has to be pushed on.
        let frame = 1 + (mouth.start as f64 * options.dat_frame_rate / 100.0) as usize;
        last = frame.max(last + 1);
        let _ = match "ABCDEFGHX".find(mouth.letter).filter(|_| options.dat_preston_blair) {
            Some(index) => writeln!(text, "{last} {}", PRESTON_BLAIR[index]),
            None => writeln!(text, "{last} {}", mouth.letter),
        };
    }
    text
}

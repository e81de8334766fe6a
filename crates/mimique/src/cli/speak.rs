//! `mimique speak`

use std::path::PathBuf;

use crate::Result;
use crate::jobs::Runner;
use crate::speak::{ActingOptions, Analysis, RhubarbOptions, SpeakSettings};
use clap::ValueEnum;

use crate::cli::console::Console;
use crate::cli::flags::{RigReading, Writing};
use crate::cli::shard_flag::Sharding;

#[derive(Clone, Copy, ValueEnum)]
enum Method {
    /// The best that the line and this machine allow
    Auto,
    /// Align the transcript to the audio
    Align,
    /// Recognise phones from the audio alone
    #[value(alias = "recognise")]
    Recognize,
    /// Judge by the signal alone, with no model
    Signal,
    /// Read the .TextGrid beside the audio
    Textgrid,
    /// Estimate from the text alone
    Text,
}

/// Turn dialogue into lip sync, gestures and emotion
///
/// OUT is a clip (.json, .csv), the rig with the animation added (.glb, .vrm, .fbx, .usdz), a .TextGrid,
/// or Rhubarb's mouth letters (.tsv, .xml, .dat, or .json with --format rhubarb-json). A batch needs
/// a folder, or a .glb for an animation set, and a rerun does only the lines that changed.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  mimique speak line.wav --text 'Get <emphasis>out</emphasis>!' --emotion angry -o line.json
  mimique speak --text 'Hello there.' --rig builtin:human -o hello.glb
  mimique speak script.csv --rig hero.glb -o clips/")]
pub struct Args {
    /// Recordings, each with any .txt or .lab beside it; folders of them; CSV scripts; or a
    /// transcript or TextGrid alone
    #[arg(value_name = "AUDIO|DIR|SCRIPT", required_unless_present_any = ["text", "defaults"])]
    inputs: Vec<PathBuf>,
    /// The rig to perform on [default: none, which gives ARKit curves]
    #[arg(long)]
    rig: Option<PathBuf>,
    /// The words of a single line, with any tags
    #[arg(long, allow_hyphen_values = true)]
    text: Option<String>,
    /// Keep the artist-owned curves of this clip, or of each <id>.json in this folder. Those in a
    /// result that is being replaced are always kept
    #[arg(long, value_name = "CLIP|DIR")]
    edits: Option<PathBuf>,
    /// Redo a batch's unchanged lines too. Locked lines stay
    #[arg(long)]
    force: bool,
    /// Write the built-in phoneme map, emotions and languages to the folder OUT, to edit
    #[arg(long, conflicts_with_all = ["inputs", "text"])]
    defaults: bool,
    #[command(flatten)]
    hearing: Hearing,
    #[command(flatten)]
    acting: Acting,
    #[command(flatten)]
    writing: Writing,
    #[command(flatten)]
    mouths: Mouths,
    #[command(flatten)]
    reading: RigReading,
    #[command(flatten)]
    sharding: Sharding,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Hearing")]
struct Hearing {
    /// A language's code, or a file of its text substitutions and lexicon [default: en]
    #[arg(long, value_name = "CODE|FILE")]
    language: Option<String>,
    /// Your own pronunciations, in ARPAbet or IPA
    #[arg(long, value_name = "FILE")]
    lexicon: Option<PathBuf>,
    /// Where the phones come from
    #[arg(long, value_name = "METHOD", default_value = "auto", ignore_case = true)]
    analysis: Method,
    /// Take the phones from this TextGrid, or from each <id>.TextGrid in this folder
    #[arg(long, value_name = "FILE|DIR")]
    phones: Option<PathBuf>,
    /// Transcribe lines that have no text. MODEL is a size such as tiny, a name on Hugging Face or
    /// a folder. With no MODEL, put the flag after the inputs [default: base]
    #[arg(long, value_name = "MODEL", num_args = 0..=1, default_missing_value = "base")]
    whisper: Option<String>,
    /// A Piper voice for lines that have no recording [default: eSpeak NG]
    #[arg(long, value_name = "MODEL.onnx")]
    voice: Option<PathBuf>,
    /// Leave such lines silent, with timing estimated from their text
    #[arg(long, conflicts_with = "voice")]
    no_voice: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Acting")]
struct Acting {
    /// neutral, happy, sad, angry, afraid, disgusted, surprised, flirting or one of your own, with
    /// any sub-emotion after a dot [default: neutral]
    #[arg(long, value_name = "NAME")]
    emotion: Option<String>,
    /// How strongly the emotion shows [default: 1]
    #[arg(long, value_name = "N")]
    intensity: Option<f64>,
    /// A folder of emotion files, which add to or replace the built-in ones
    #[arg(long, value_name = "DIR")]
    emotions: Option<PathBuf>,
    /// Another number rerolls the acting and leaves the lip sync alone
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Articulation: 0.5 mumbles and 1.5 declaims
    #[arg(long, value_name = "N", default_value_t = ActingOptions::default().strength)]
    strength: f64,
    /// The jaw's share of the effort
    #[arg(long, value_name = "N", default_value_t = ActingOptions::default().jaw)]
    jaw: f64,
    /// The lips' share
    #[arg(long, value_name = "N", default_value_t = ActingOptions::default().lips)]
    lips: f64,
    /// The tongue's share
    #[arg(long, value_name = "N", default_value_t = ActingOptions::default().tongue)]
    tongue: f64,
    /// Moves the face later than the sound, or if negative earlier
    #[arg(long, value_name = "SECONDS", allow_negative_numbers = true)]
    #[arg(default_value_t = ActingOptions::default().offset)]
    offset: f64,
    /// The size of brow raises, nods and glances. 0 turns them and blinks off
    #[arg(long, value_name = "N", default_value_t = ActingOptions::default().gestures)]
    gestures: f64,
    /// How far the sparse keys may stray from the full curves
    #[arg(long, value_name = "N", default_value_t = ActingOptions::default().tolerance)]
    tolerance: f64,
    /// Which controls each phone moves, on top of the rig's own map
    #[arg(long, value_name = "FILE")]
    phoneme_map: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Rhubarb's formats")]
struct Mouths {
    /// Which of the mouths G, H and X were drawn, beside A to F
    #[arg(long, value_name = "LETTERS", default_value_t = RhubarbOptions::default().extended_shapes)]
    extended_shapes: String,
    /// Give a .dat Preston Blair's names in place of letters. Its rate is --fps, or 24
    #[arg(long)]
    preston_blair: bool,
}

impl Hearing {
    fn apply(self, settings: &mut SpeakSettings) {
        (settings.language, settings.lexicon) = (self.language, self.lexicon);
        (settings.phones, settings.whisper) = (self.phones, self.whisper);
        (settings.voice, settings.no_voice) = (self.voice, self.no_voice);
        settings.analysis = match self.analysis {
            Method::Auto => Analysis::Auto,
            Method::Align => Analysis::Align,
            Method::Recognize => Analysis::Recognize,
            Method::Signal => Analysis::Signal,
            Method::Textgrid => Analysis::TextGrid,
            Method::Text => Analysis::Text,
        };
    }
}

impl Acting {
    fn apply(self, settings: &mut SpeakSettings) {
        (settings.emotion, settings.intensity) = (self.emotion, self.intensity);
        (settings.emotions, settings.seed) = (self.emotions, self.seed);
        settings.phoneme_map = self.phoneme_map;
        let dials = &mut settings.acting;
        (dials.strength, dials.offset) = (self.strength, self.offset);
        (dials.jaw, dials.lips, dials.tongue) = (self.jaw, self.lips, self.tongue);
        (dials.gestures, dials.tolerance) = (self.gestures, self.tolerance);
    }
}

impl Args {
    pub fn run(self, runner: &mut Runner, console: &mut Console) -> Result<()> {
        self.reading.apply(&mut runner.settings);
        self.sharding.apply(&mut runner.settings);
        let output = self.writing.apply(&mut runner.settings);
        if self.defaults {
            let written = runner.write_speak_defaults(&output)?;
            return console.done("defaults".as_ref(), &written, &runner.warnings);
        }
        let mut settings = SpeakSettings::default();
        (settings.rig, settings.text) = (self.rig, self.text);
        (settings.edits, settings.force) = (self.edits, self.force);
        self.hearing.apply(&mut settings);
        self.acting.apply(&mut settings);
        settings.rhubarb.extended_shapes = self.mouths.extended_shapes;
        settings.rhubarb.dat_preston_blair = self.mouths.preston_blair;
        let report = runner.speak(&self.inputs, &output, &settings)?;
        console.spoke(&report, &output, &runner.warnings)
    }
}

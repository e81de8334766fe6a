//! What a user can ask of [`Runner::speak`](crate::Runner::speak).

use std::path::PathBuf;

use mimique_acting::Emotions;
use mimique_core::Result;
use serde::{Deserialize, Serialize};

pub use mimique_acting::Options as ActingOptions;
pub use mimique_formats::speech::rhubarb::Options as RhubarbOptions;

/// Where a line's phones and their times come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Analysis {
    /// The best of the others that the line and the machine allow.
    #[default]
    Auto,
    /// The transcript, aligned to the audio.
    Align,
    /// The audio alone, by the acoustic model.
    Recognize,
    /// The audio alone, with no model.
    Signal,
    /// A TextGrid.
    TextGrid,
    /// The text alone, at a usual pace.
    Text,
}

impl Analysis {
    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Align => "align",
            Self::Recognize => "recognize",
            Self::Signal => "signal",
            Self::TextGrid => "textgrid",
            Self::Text => "text",
        }
    }
}

/// How lines are heard and performed. Start from `default()`. A script's cells override these.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SpeakSettings {
    /// The rig. Without one, the curves are ARKit's.
    pub rig: Option<PathBuf>,
    /// The words of a single line, in place of the transcript beside its audio.
    pub text: Option<String>,
    /// A language's code, or a language file. By default it is English.
    pub language: Option<String>,
    /// A file of pronunciations, which come before the dictionary's.
    pub lexicon: Option<PathBuf>,
    /// Where the phones come from.
    pub analysis: Analysis,
    /// A TextGrid that replaces the analysis, or a folder with one for each line.
    pub phones: Option<PathBuf>,
    /// A Whisper model's name or folder, to transcribe lines that have no text.
    pub whisper: Option<String>,
    /// A Piper voice for lines that have no recording. By default eSpeak NG speaks them.
    pub voice: Option<PathBuf>,
    /// Whether such lines stay silent, with timing estimated from their text.
    pub no_voice: bool,
    /// An emotion such as `angry` or `angry.stern`. By default it is neutral.
    pub emotion: Option<String>,
    /// How strongly it shows. By default it is 1.
    pub intensity: Option<f64>,
    /// A folder of emotion files, which add to or replace the built-in ones.
    pub emotions: Option<PathBuf>,
    /// With a line's id, this chooses its acting.
    pub seed: u64,
    /// A phoneme map, which goes on top of the rig's.
    pub phoneme_map: Option<PathBuf>,
    /// The dials of the performance. Its rate is taken from the runner's settings, if they have one.
    pub acting: ActingOptions,
    /// A native clip whose artist-owned curves are kept, or a folder with one for each line.
    pub edits: Option<PathBuf>,
    /// Whether lines whose inputs haven't changed are redone too. Locked lines never are.
    pub force: bool,
    /// The mouths of the Rhubarb formats.
    pub rhubarb: RhubarbOptions,
}

impl SpeakSettings {
    /// The emotions that lines can have. It fails if the settings' own isn't one of them.
    pub(crate) fn open_emotions(&self) -> Result<Emotions> {
        let folder = self.emotions.as_deref();
        let emotions = folder.map_or_else(|| Ok(Emotions::built_in()), Emotions::with_folder)?;
        self.emotion.as_deref().map(|name| emotions.check(name)).transpose()?;
        Ok(emotions)
    }
}

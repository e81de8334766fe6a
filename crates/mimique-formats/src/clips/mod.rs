//! Clip files: native JSON, CSV, Live Link Face CSV, Audio2Face JSON, the `.anim` of Maya and of
//! Unity, and VRM Animation, which is read as glTF.

mod audio2face;
mod columns;
mod cut;
mod json;
mod live_link;
mod maya;
mod name_map;
mod native;
mod plain_csv;
mod rows;
mod table;
mod timing;
mod unity;

use std::io::Read;
use std::path::Path;

use mimique_core::{Error, Result, WarningKind, Warnings, limits};
use mimique_rig::{Clip, Owner, Rate, Start};

use crate::output::write_file;
use crate::text::{decode, read_bytes};
pub use name_map::read_name_map;
pub use native::{from_json_value, to_json_value};
use table::Table;

/// A kind of clip file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClipFormat {
    /// Mimique's own JSON, which holds all of a clip.
    Native,
    /// A column for time, one for each control, and any head pose.
    Csv,
    /// The CSV of the Live Link Face app.
    LiveLink,
    /// Audio2Face's blendshape JSON.
    Audio2Face,
    /// Maya's `.anim`.
    Maya,
    /// Unity's `.anim`.
    Unity,
    /// A VRM Animation.
    Vrma,
}

impl ClipFormat {
    /// Every format.
    pub const ALL: &[Self] = &[
        Self::Native,
        Self::Csv,
        Self::LiveLink,
        Self::Audio2Face,
        Self::Maya,
        Self::Unity,
        Self::Vrma,
    ];

    /// The name by which users ask for it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Native => "json",
            Self::Csv => "csv",
            Self::LiveLink => "live-link",
            Self::Audio2Face => "audio2face",
            Self::Maya => "maya",
            Self::Unity => "unity",
            Self::Vrma => "vrma",
        }
    }

    /// Its files' extension, without the dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Native | Self::Audio2Face => "json",
            Self::Csv | Self::LiveLink => "csv",
            Self::Maya | Self::Unity => "anim",
            Self::Vrma => "vrma",
        }
    }

    /// The format that an output of this name gets unless another is asked for.
    pub fn for_output(path: &Path) -> Option<Self> {
        let extension = path.extension()?;
        Self::ALL.iter().copied().find(|format| extension.eq_ignore_ascii_case(format.extension()))
    }
}

impl std::str::FromStr for ClipFormat {
    type Err = Error;

    /// Reads a [`ClipFormat::name`], in any case and with or without its hyphen.
    fn from_str(text: &str) -> Result<Self> {
        let named = |format: &Self| folded(format.name()) == folded(text);
        Self::ALL.iter().copied().find(named).ok_or_else(|| {
            let advice = "use json, csv, live-link, audio2face, maya, unity or vrma";
            Error::usage(format!("\"{text}\" is not a clip format"), advice)
        })
    }
}

/// What the user knows that a clip file may not say.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ClipOptions {
    /// The rate of a file that has neither times nor a rate.
    pub fallback_rate: Option<Rate>,
    /// The rate to play the file's frames at, whatever it says. For Live Link Face, its timecode's.
    pub override_rate: Option<Rate>,
    /// Whether weights run from 0 to 100. By default the values decide. Native clips never do.
    pub percent: Option<bool>,
}

/// The format of the clip at `path`, told by its content, or `None` if it isn't a clip.
pub fn sniff(path: &Path) -> Option<ClipFormat> {
    let mut file = std::fs::File::open(path).ok()?;
    let mut bytes = Vec::new();
    file.by_ref().take(1 << 18).read_to_end(&mut bytes).ok()?;
    // An object's telling member may be its last.
    if json::is_object(&decode(&bytes)) && json::peek(&decode(&bytes)).kind.is_none() {
        bytes = read_bytes(path).ok()?;
    }
    let text = decode(&bytes);
    if json::is_object(&text) {
        return json::peek(&text).kind?;
    }
    if maya::is_anim(&text) {
        return Some(ClipFormat::Maya);
    } else if unity::is_anim(&text) {
        return Some(ClipFormat::Unity);
    }
    let table = Table::find(&text)?;
    Some(if table.has_timecode() { ClipFormat::LiveLink } else { ClipFormat::Csv })
}

/// Reads a clip in any of the formats.
pub fn read(path: &Path, options: &ClipOptions, warnings: &mut Warnings) -> Result<Clip> {
    let mut own = Warnings::new();
    let clip = parse(path, &decode(&read_bytes(path)?), options, &mut own)
        .and_then(|clip| clip.validate().map(|()| clip))
        .map_err(|error| error.in_file(path))?;
    warnings.absorb(own, Some(path));
    Ok(clip)
}

fn parse(path: &Path, text: &str, options: &ClipOptions, warnings: &mut Warnings) -> Result<Clip> {
    let unknown = || {
        let problem = if text.trim().is_empty() { "it is empty" } else { "it is not a clip" };
        let advice = "give a Mimique or Audio2Face JSON clip, or a CSV whose first row names \
            its columns, such as time,jawOpen";
        Error::input(problem, advice)
    };
    let mut clip = if json::is_object(text) {
        let peek = json::peek(text);
        match peek.kind.flatten() {
            Some(ClipFormat::Audio2Face) => audio2face::read(text, options, warnings)?,
            Some(_) => native::read(text)?,
            None => return Err(peek.error.filter(|_| peek.kind.is_none()).unwrap_or_else(unknown)),
        }
    } else if maya::is_anim(text) {
        maya::read(text, warnings)?
    } else if unity::is_anim(text) {
        unity::read(text, warnings)?
    } else {
        let table = Table::find(text).ok_or_else(unknown)?;
        if table.has_timecode() {
            return live_link::read(path, &table, options, warnings);
        }
        plain_csv::read(&table, options, warnings)?
    };
    if let Some(rate) = options.override_rate {
        timing::play_at(&mut clip, rate);
    }
    Ok(clip)
}

/// Writes `clip`, with a frame at each tick of `rate`, or else of its own rate, or else 60.
///
/// The native format keeps the clip's keys unless `rate` differs from the clip's.
pub fn write(
    path: &Path,
    clip: &Clip,
    format: ClipFormat,
    rate: Option<Rate>,
    warnings: &mut Warnings,
) -> Result<()> {
    write_placed(path, (clip, &[]), format, rate, warnings)
}

/// As [`write()`], given for each curve the `places` that play it: Maya's blend shape node, or the
/// paths of Unity's renderers.
pub fn write_placed(
    path: &Path,
    (clip, places): (&Clip, &[Vec<String>]),
    format: ClipFormat,
    rate: Option<Rate>,
    warnings: &mut Warnings,
) -> Result<()> {
    let mut own = Warnings::new();
    let frame_rate = rate.or(clip.rate).unwrap_or(Rate::DEFAULT);
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let as_text = |output: &mut crate::output::Output| {
        clip.validate()?;
        match format {
            ClipFormat::Native if rate.is_none() || rate == clip.rate => {
                native::write(output, clip)
            }
            ClipFormat::Native => native::write(output, &mimique_rig::resample(clip, frame_rate)?),
            ClipFormat::Csv => plain_csv::write(output, clip, frame_rate),
            ClipFormat::LiveLink => live_link::write(output, clip, frame_rate, &mut own),
            ClipFormat::Audio2Face => audio2face::write(output, clip, frame_rate),
            ClipFormat::Maya => maya::write(output, (clip, places), frame_rate, &mut own),
            _ if rate.is_none() => unity::write(output, &stem, (clip, places), frame_rate),
            _ => {
                let sampled = mimique_rig::resample(clip, frame_rate)?;
                unity::write(output, &stem, (&sampled, places), frame_rate)
            }
        }
    };
    let written = match format {
        ClipFormat::Vrma => crate::gltf::vrma::write(path, clip, frame_rate, &mut own),
        _ => write_file(path, as_text),
    };
    written.map_err(|error| error.in_file(path))?;
    let lost = losses(clip, format);
    if !lost.is_empty() {
        let (name, lost) = (format.name(), lost.join(", "));
        let message = format!("the {name} format can't hold the clip's {lost}; a native .json can");
        own.push(WarningKind::Dropped, message);
    }
    warnings.absorb(own, Some(path));
    Ok(())
}

/// The parts of `clip` that `format` has no place for.
fn losses(clip: &Clip, format: ClipFormat) -> Vec<&'static str> {
    use ClipFormat::{Audio2Face, LiveLink, Maya, Native, Unity, Vrma};
    if format == Native {
        return Vec::new();
    }
    let head_travels = clip.head.iter().any(|key| key.pose.translation.length() > 1e-6);
    let starts_late = matches!(clip.start, Some(Start::Frame(frame)) if frame != 0.0);
    let parts = [
        ("head pose", matches!(format, Audio2Face | Maya | Unity) && !clip.head.is_empty()),
        ("head position", matches!(format, LiveLink | Vrma) && head_travels),
        ("timecode", format != LiveLink && matches!(clip.start, Some(Start::Timecode(_)))),
        ("start frame", format != Maya && starts_late),
        ("tracking gaps", format != LiveLink && !clip.gaps.is_empty()),
        ("audio path", format != Audio2Face && clip.audio.is_some()),
        ("words", !clip.words.is_empty()),
        ("phones", !clip.phones.is_empty()),
        ("slopes", format != Unity && !clip.curves.iter().all(|curve| curve.is_linear())),
        ("record of edited curves", clip.curves.iter().any(|curve| curve.owner == Owner::Artist)),
    ];
    parts.into_iter().filter(|part| part.1).map(|part| part.0).collect()
}

/// Refuses a table of samples that is beyond the limits, as it will be held in memory.
pub(crate) fn check_size(frames: usize, curves: usize) -> Result<()> {
    let keys = limits::FRAMES.check(frames)?.saturating_mul(limits::SHAPES.check(curves)?);
    check_keys(keys)
}

/// Refuses more keys than [`limits::BYTES`] holds values for.
pub(crate) fn check_keys(keys: usize) -> Result<()> {
    limits::BYTES.check(keys.saturating_mul(size_of::<f64>())).map(drop)
}

/// Lower-case letters and digits alone.
fn folded(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

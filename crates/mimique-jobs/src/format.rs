//! The formats that jobs write.

use std::fmt;
use std::path::Path;

use mimique_core::{Error, Result};

/// A format that a job can write. An output's extension chooses the first one that has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Mimique's own clip.
    Json,
    /// A clip with a `time` column and a column per control.
    Csv,
    /// A Live Link Face CSV.
    LiveLink,
    /// An Audio2Face JSON.
    Audio2Face,
    /// Binary glTF.
    Glb,
    /// glTF as text.
    Gltf,
    /// A VRM avatar.
    Vrm,
    /// A Point Cache 2 file.
    Pc2,
    /// An MDD point cache.
    Mdd,
    /// A NumPy array of frames × points × 3.
    Npy,
    /// Markers as text.
    Trc,
    /// Markers in binary.
    C3d,
    /// One OBJ mesh, or a folder of them.
    Obj,
    /// One PLY mesh, or a folder of them.
    Ply,
    /// Words and phones for Praat.
    TextGrid,
    /// Mouth letters, as Rhubarb Lip Sync's tab-separated text.
    RhubarbTsv,
    /// Mouth letters, as its JSON.
    RhubarbJson,
    /// Mouth letters, as its XML.
    RhubarbXml,
    /// Mouth letters, as its switch data for Moho and OpenToonz.
    RhubarbDat,
    /// Many named clips in one GLB, without the rig's geometry.
    AnimationSet,
    /// A contact sheet in clay.
    Png,
}

impl Format {
    pub(crate) const CLIPS: &[Self] = &[Self::Json, Self::Csv, Self::LiveLink, Self::Audio2Face];
    pub(crate) const SCENES: &[Self] = &[Self::Glb, Self::Gltf, Self::Vrm];
    pub(crate) const CACHES: &[Self] = &[Self::Pc2, Self::Mdd, Self::Npy];
    pub(crate) const MARKERS: &[Self] = &[Self::Trc, Self::C3d];
    pub(crate) const MESHES: &[Self] = &[Self::Obj, Self::Ply];
    pub(crate) const PHONES: &[Self] =
        &[Self::TextGrid, Self::RhubarbTsv, Self::RhubarbJson, Self::RhubarbXml, Self::RhubarbDat];
    pub(crate) const SETS: &[Self] = &[Self::AnimationSet];
    pub(crate) const PICTURES: &[Self] = if cfg!(feature = "render") { &[Self::Png] } else { &[] };

    /// Every format that this build writes.
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::CLIPS, Self::SCENES, Self::CACHES, Self::MARKERS, Self::MESHES, Self::PICTURES]
            .into_iter()
            .chain([Self::PHONES, Self::SETS])
            .flatten()
            .copied()
    }

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::LiveLink => "live-link",
            Self::Audio2Face => "audio2face",
            Self::TextGrid => "textgrid",
            Self::RhubarbJson => "rhubarb-json",
            Self::AnimationSet => "animation-set",
            _ => self.extension(),
        }
    }

    /// The extension of its files, without the dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Json | Self::Audio2Face | Self::RhubarbJson => "json",
            Self::Csv | Self::LiveLink => "csv",
            Self::TextGrid => "TextGrid",
            Self::RhubarbTsv => "tsv",
            Self::RhubarbXml => "xml",
            Self::RhubarbDat => "dat",
            Self::Glb | Self::AnimationSet => "glb",
            Self::Gltf => "gltf",
            Self::Vrm => "vrm",
            Self::Pc2 => "pc2",
            Self::Mdd => "mdd",
            Self::Npy => "npy",
            Self::Trc => "trc",
            Self::C3d => "c3d",
            Self::Obj => "obj",
            Self::Ply => "ply",
            Self::Png => "png",
        }
    }

    pub(crate) fn is_in(self, family: &[Self]) -> bool {
        family.contains(&self)
    }
}

/// Whether `path` ends in `.extension`, in any case.
pub(crate) fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl std::str::FromStr for Format {
    type Err = Error;

    /// Reads a [name](Format::name), ignoring case and punctuation.
    fn from_str(text: &str) -> Result<Self> {
        let plain = |name: &str| name.to_lowercase().replace(['-', '_', '.', ' '], "");
        let is_named = |format: &Self| {
            let in_full = format.is_in(&Self::PHONES[1..]).then(|| format!("rhubarb{format}"));
            plain(format.name()) == plain(text) || in_full == Some(plain(text))
        };
        Self::all().find(is_named).ok_or_else(|| {
            let names: Vec<_> = Self::all().map(Self::name).collect();
            Error::usage(
                format!("\"{text}\" is not a known format"),
                format!("use one of {}", names.join(", ")),
            )
        })
    }
}

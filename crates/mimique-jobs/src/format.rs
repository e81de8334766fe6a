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
    /// Maya's `.anim`.
    MayaAnim,
    /// Unity's `.anim`.
    UnityAnim,
    /// A VRM Animation.
    Vrma,
    /// Binary glTF.
    Glb,
    /// glTF as text.
    Gltf,
    /// A VRM avatar.
    Vrm,
    /// Binary FBX.
    Fbx,
    /// A UsdSkel rig as text. The extension `.usd` serves too.
    Usda,
    /// The same in a package, with its textures.
    Usdz,
    /// An Alembic cache.
    Abc,
    /// A USD mesh whose points move, as text.
    UsdaCache,
    /// The same in a package.
    UsdzCache,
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
    pub(crate) const CLIPS: &[Self] = &[
        Self::Json,
        Self::Csv,
        Self::LiveLink,
        Self::Audio2Face,
        Self::MayaAnim,
        Self::UnityAnim,
        Self::Vrma,
    ];
    /// The clips that key a rig's shapes, and not its controls.
    pub(crate) const ANIMS: &[Self] = &[Self::MayaAnim, Self::UnityAnim];
    pub(crate) const SCENES: &[Self] =
        &[Self::Glb, Self::Gltf, Self::Vrm, Self::Fbx, Self::Usda, Self::Usdz];
    pub(crate) const CACHES: &[Self] =
        &[Self::Pc2, Self::Mdd, Self::Npy, Self::Abc, Self::UsdaCache, Self::UsdzCache];
    /// The caches that hold faces and any times too.
    pub(crate) const SCENE_CACHES: &[Self] = &[Self::Abc, Self::UsdaCache, Self::UsdzCache];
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
            Self::MayaAnim => "maya",
            Self::UnityAnim => "unity",
            Self::TextGrid => "textgrid",
            Self::RhubarbJson => "rhubarb-json",
            Self::AnimationSet => "animation-set",
            Self::UsdaCache => "usda-cache",
            Self::UsdzCache => "usdz-cache",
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
            Self::Vrma => "vrma",
            Self::Fbx => "fbx",
            Self::MayaAnim | Self::UnityAnim => "anim",
            Self::Usda | Self::UsdaCache => "usda",
            Self::Usdz | Self::UsdzCache => "usdz",
            Self::Abc => "abc",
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
    let is = |ending: &str| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending));
    is(extension) || extension == "usda" && is("usd")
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
            let in_full = in_full.or(format.is_in(Self::ANIMS).then(|| format!("{format}anim")));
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

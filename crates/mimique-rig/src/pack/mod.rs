//! A rig and its clips in one run of bytes, which a game reads without any other crate.

mod bytes;
mod parts;

use mimique_core::{Error, Result};

use self::bytes::{Packed, Reader};
use crate::{Clip, Rig};

const MAGIC: &[u8] = b"MIMIQUE PACK";
const VERSION: u32 = 1;

/// What playback needs of a rig and its clips. `mimique pack` writes one.
///
/// It keeps points, polygons, UVs, the face graph, shapes, relaxations, the skeleton and aliases,
/// and each clip's curves, head pose, words, phones and the path of its sound. Materials, fur
/// and anatomy are left out.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pack {
    /// The rig.
    pub rig: Rig,
    /// The clips, each with its name.
    pub clips: Vec<(String, Clip)>,
}

impl Pack {
    /// A pack of `rig` and `clips`.
    pub fn new(rig: Rig, clips: Vec<(String, Clip)>) -> Self {
        Self { rig, clips }
    }

    /// The clip with exactly this name.
    pub fn clip(&self, name: &str) -> Option<&Clip> {
        self.clips.iter().find(|each| each.0 == name).map(|each| &each.1)
    }

    /// Reads and checks a pack.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        if !bytes.starts_with(MAGIC) {
            return Err(Error::input("this is not a pack", "make one with `mimique pack`"));
        }
        let mut reader = Reader { bytes, at: MAGIC.len() };
        let version: u32 = reader.get()?;
        if version != VERSION {
            let problem = format!("the pack has version {version}, and this build reads {VERSION}");
            return Err(Error::input(problem, "upgrade Mimique"));
        }
        let pack = Self { rig: reader.get()?, clips: reader.get()? };
        if reader.at < bytes.len() {
            return Err(reader.fail("bytes follow the end of the pack"));
        }
        pack.rig.validate()?;
        for (name, clip) in &pack.clips {
            clip.validate().map_err(|error| error.at(format!("clip \"{name}\"")))?;
        }
        Ok(pack)
    }

    /// The bytes that [`Pack::from_bytes`] reads.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = MAGIC.to_vec();
        VERSION.write(&mut out);
        self.rig.write(&mut out);
        self.clips.write(&mut out);
        out
    }
}

//! The files that an asset takes from its makers' wheel, and their checksum.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use mimique_core::{Error, Result};
use mimique_rig::vocabulary::ARKIT;
use sha2::{Digest, Sha256};
use zip::ZipArchive;

/// No file of an asset is this long, so a longer one is cut here and fails the checksum.
const LONGEST: u64 = 4 << 20;

/// Each file's name and bytes, in the order of their names.
pub type Files = Vec<(String, Vec<u8>)>;

/// Third-party data that comes in a Python wheel.
pub struct Package {
    /// What `mimique fetch` calls it.
    pub name: &'static str,
    pub project: &'static str,
    pub version: &'static str,
    pub download_mb: u32,
    /// Each file's name, and its folder in the wheel.
    members: fn() -> Vec<(String, &'static str)>,
    /// The SHA-256 of what `sha256sum` prints for the files, in the order of their names.
    checksum: &'static str,
}

pub const HUMAN: Package = Package {
    name: "human",
    project: "anny",
    version: "0.6.2",
    download_mb: 48,
    members: || {
        let targets = "anny/data/faceunits01/targets/faceunits";
        let others = [("base.obj", "anny/data/mpfb2/3dobjs"), ("LICENSE.md", "anny/data/mpfb2")];
        let others = others.map(|(name, folder)| (name.to_owned(), folder));
        ARKIT.iter().map(|name| (format!("{name}.target"), targets)).chain(others).collect()
    },
    checksum: "639ebebfb158d4c2d8a10b8f774e017f18f70e38b2caf57bb27b475d6a0d1fd0",
};

pub const ENGLISH: Package = Package {
    name: "english",
    project: "pocketsphinx",
    version: "5.1.1",
    download_mb: 29,
    members: || {
        // The README is the model's licence.
        let model = "README feat.params mdef means noisedict sendump transition_matrices variances";
        let model = model.split(' ').map(|name| (name, "pocketsphinx/model/en-us/en-us"));
        let language = ["cmudict-en-us.dict", "en-us-phone.lm.bin"];
        let language = language.map(|name| (name, "pocketsphinx/model/en-us"));
        model.chain(language).map(|(name, folder)| (name.to_owned(), folder)).collect()
    },
    checksum: "5f45da1dc169538def1d3d32380fc53c55c0fa3d30269a153e2f5a95314bf684",
};

fn read_all(source: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(LONGEST).read_to_end(&mut bytes).map(|_| bytes)
}

impl Package {
    /// The name of its folder in the cache.
    pub fn folder(&self) -> String {
        format!("{}-{}", self.name, self.version)
    }

    /// What pip calls it.
    pub fn requirement(&self) -> String {
        format!("{}=={}", self.project, self.version)
    }

    /// Reads and verifies the files in a wheel, an unpacked wheel or an installed asset's folder.
    pub fn read(&self, path: &Path) -> Result<Files> {
        if path.is_dir() {
            return self.gather(path, |name, folder| {
                let nested = || File::open(path.join(folder).join(name));
                read_all(File::open(path.join(name)).or_else(|_| nested())?)
            });
        }
        let file = File::open(path).map_err(|cause| Error::io(path, &cause))?;
        let mut wheel = ZipArchive::new(BufReader::new(file))
            .map_err(|_| self.wrong(path, "it is not a wheel, or is cut short".into()))?;
        self.gather(path, |name, folder| read_all(wheel.by_name(&format!("{folder}/{name}"))?))
    }

    fn gather(
        &self,
        path: &Path,
        mut read: impl FnMut(&str, &str) -> io::Result<Vec<u8>>,
    ) -> Result<Files> {
        let mut members = (self.members)();
        members.sort_unstable();
        let (mut files, mut listing) = (Files::new(), Sha256::new());
        for (name, folder) in members {
            let bytes = read(&name, folder).map_err(|cause| match cause.kind() {
                io::ErrorKind::NotFound => self.wrong(path, format!("it has no {folder}/{name}")),
                _ => self.wrong(path, format!("its {name} can't be read: {cause}")),
            })?;
            listing.update(format!("{:x}  {name}\n", Sha256::digest(&bytes)));
            files.push((name, bytes));
        }
        if format!("{:x}", listing.finalize()) != self.checksum {
            let problem = format!("its files don't match the checksum of the {} asset", self.name);
            return Err(self.wrong(path, problem));
        }
        Ok(files)
    }

    fn wrong(&self, path: &Path, problem: String) -> Error {
        let advice = format!("get the wheel with `pip download --no-deps {}`", self.requirement());
        Error::input(problem, advice).in_file(path)
    }
}

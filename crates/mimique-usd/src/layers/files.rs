//! Where a stage's layers and textures are: in files below its folder, or in a USDZ package.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use mimique_core::{Error, Result, limits};
use mimique_formats::references::Scope;
use mimique_formats::takes::SharedFile;
use mimique_formats::text::decode;
use openusd::ar::{self, Asset, ResolvedPath, Resolver};
use zip::{CompressionMethod, ZipArchive};

use super::bulk::{Blob, Bulk};
use super::{binary, text};
use crate::damaged;

const ZIP_SIGNATURE: &[u8] = b"PK\x03\x04";
/// How the names begin by which `openusd` knows files. It never sees a real path.
const PREFIX: &str = "/mimique-file-";

/// Whether the file at `path` begins as USDA, USDC or USDZ does.
pub fn is_usd(path: &Path) -> bool {
    let Ok(start) = whole(path).and_then(|blob| blob.head(1024)) else { return false };
    start.starts_with(binary::SIGNATURE)
        || first_entry(&start).is_some_and(|name| is_layer_name(&name))
        || decode(&start).trim_start().starts_with("#usda")
}

fn is_layer_name(name: &str) -> bool {
    [".usd", ".usda", ".usdc"].iter().any(|ending| name.to_lowercase().ends_with(ending))
}

/// The name of the first file of the zip archive that begins with `start`.
fn first_entry(start: &[u8]) -> Option<String> {
    let length = start.strip_prefix(ZIP_SIGNATURE)?.get(22..24)?;
    let name = start.get(30..30 + usize::from(u16::from_le_bytes([length[0], length[1]])))?;
    Some(String::from_utf8_lossy(name).into_owned())
}

fn whole(path: &Path) -> Result<Blob> {
    if path.exists() && !path.is_file() {
        return Err(Error::input("it is not a file", "check the path").in_file(path));
    }
    SharedFile::open(path).map(Blob::of_file)
}

/// A file, or an entry of the package in that file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    file: PathBuf,
    entry: Option<String>,
}

impl Location {
    /// The file at `path`, or if that is a package its first layer.
    pub fn of(path: &Path) -> Self {
        let start = whole(path).and_then(|blob| blob.head(1024)).unwrap_or_default();
        Self { file: path.to_owned(), entry: first_entry(&start) }
    }

    /// Its name, without any folders.
    pub fn name(&self) -> String {
        let path = self.entry.as_ref().map_or(&*self.file, Path::new);
        path.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// What a layer here means by `name`.
    fn follow(&self, name: &str, scope: &Scope) -> Result<Self> {
        if let Some(entry) = &self.entry {
            let mut steps: Vec<_> = entry.split('/').collect();
            steps.pop();
            for step in name.split(['/', '\\']) {
                match step {
                    "" | "." => {}
                    ".." => drop(steps.pop()),
                    _ => steps.push(step),
                }
            }
            return Ok(Self { file: self.file.clone(), entry: Some(steps.join("/")) });
        }
        let folder = self.file.parent().unwrap_or(Path::new(""));
        let (name, entry) = match ar::split_package_relative_path_outer(name) {
            Some((package, entry)) => (package, Some(entry)),
            None => (name.to_owned(), None),
        };
        let file = scope.follow(folder, &name).map_err(|error| error.in_file(&self.file))?;
        // One spelling for each file lets a cycle of layers be seen.
        let found = Self::of(&file.canonicalize().unwrap_or(file));
        Ok(Self { entry: entry.or(found.entry), ..found })
    }

    fn blob(&self) -> Result<Blob> {
        let blob = whole(&self.file)?;
        let Some(name) = &self.entry else { return Ok(blob) };
        let broken =
            |cause: &dyn std::fmt::Display| damaged(format!("its package is damaged ({cause})"));
        let mut archive =
            ZipArchive::new(std::io::BufReader::new(blob.clone())).map_err(|c| broken(&c))?;
        let Some(index) = archive.index_for_name(name) else {
            return Err(Error::io(&self.file, &std::io::ErrorKind::NotFound.into()));
        };
        let entry = archive.by_index(index).map_err(|cause| broken(&cause))?;
        if let (CompressionMethod::Stored, Some(start)) = (entry.compression(), entry.data_start())
        {
            return blob.slice(start, entry.size());
        }
        let (size, mut bytes) = (limits::BYTES.check(entry.size())?, Vec::new());
        entry.take(size as u64).read_to_end(&mut bytes).map_err(|cause| broken(&cause))?;
        Ok(Blob::of_bytes(bytes))
    }

    /// Its content.
    pub fn bytes(&self) -> Result<Vec<u8>> {
        self.blob()?.to_bytes()
    }

    /// Makes `error` name it.
    pub fn blame(&self, error: Error) -> Error {
        self.entry.iter().fold(error, Error::at).in_file(&self.file)
    }
}

/// Everything that a stage has named so far.
#[derive(Default)]
pub struct Ledger {
    /// Each file, or why it is out of bounds.
    pub locations: Vec<Result<Location>>,
    numbers: HashMap<Location, usize>,
    /// The name that was given to what each layer refers to.
    answers: HashMap<(usize, String), String>,
    /// The lightened bytes of those that were opened as layers, or why they couldn't be.
    pub layers: HashMap<usize, Result<Vec<u8>>>,
    pub arrays: Vec<Bulk>,
}

impl Ledger {
    /// The name by which `openusd` is to know `location`.
    pub fn enter(&mut self, location: Result<Location>) -> String {
        let next = self.locations.len();
        let number =
            location.as_ref().map_or(next, |l| *self.numbers.entry(l.clone()).or_insert(next));
        self.locations.extend((number == next).then_some(location));
        format!("{PREFIX}{number}.usd")
    }

    pub fn number(&self, name: &str) -> Option<usize> {
        let number = name.strip_prefix(PREFIX)?.strip_suffix(".usd")?.parse().ok();
        number.filter(|&number| number < self.locations.len())
    }

    fn layer(&mut self, number: usize) -> Option<Vec<u8>> {
        let lighten = || {
            let location = self.locations[number].clone()?;
            limits::OBJECTS.check(number)?;
            let bytes = location.blob().and_then(|blob| match blob.head(8)? == binary::SIGNATURE {
                true => binary::lighten(blob, &mut self.arrays),
                false => text::lighten(blob, &mut self.arrays),
            });
            bytes.map_err(|error| location.blame(error))
        };
        self.layers.entry(number).or_insert_with(lighten).clone().ok()
    }
}

/// How `openusd` reaches files.
pub struct Files {
    pub ledger: Rc<RefCell<Ledger>>,
    pub scope: Scope,
}

impl Resolver for Files {
    fn create_identifier(&self, name: &str, anchor: Option<&ResolvedPath>) -> String {
        let mut ledger = self.ledger.borrow_mut();
        if name.is_empty() || ledger.number(name).is_some() {
            return name.to_owned();
        }
        let anchor = anchor.and_then(|anchor| ledger.number(&anchor.to_string())).unwrap_or(0);
        // Composing goes on until no new layer is named, so even a refusal must keep its name.
        let question = (anchor, name.to_owned());
        if let Some(answer) = ledger.answers.get(&question) {
            return answer.clone();
        }
        let location = ledger.locations[anchor].clone().and_then(|l| l.follow(name, &self.scope));
        let answer = ledger.enter(location);
        ledger.answers.insert(question, answer.clone());
        answer
    }

    fn resolve(&self, name: &str) -> Option<ResolvedPath> {
        self.ledger.borrow().number(name).map(|_| ResolvedPath::new(name))
    }

    fn resolve_for_new_asset(&self, _: &str) -> Option<ResolvedPath> {
        None
    }

    fn open_asset(&self, path: &ResolvedPath) -> std::io::Result<Box<dyn Asset>> {
        let mut ledger = self.ledger.borrow_mut();
        let bytes = ledger.number(&path.to_string()).and_then(|number| ledger.layer(number));
        Ok(Box::new(Cursor::new(bytes.ok_or(std::io::ErrorKind::InvalidData)?)))
    }
}

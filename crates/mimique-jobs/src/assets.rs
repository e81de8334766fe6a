//! Third-party assets: where they are kept, and how they get there.
//!
//! An asset is verified whenever it is used, since the code that reads it knows its vertices by
//! number. It appears in the cache whole or not at all.

mod package;
mod pip;

use std::path::{Path, PathBuf};

use mimique_core::{Error, Result, WarningKind};

pub(crate) use self::package::{ENGLISH, HUMAN};
use self::package::{Files, Package};
use crate::{Runner, Written};

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// `MIMIQUE_CACHE`, or our own folder in the place that the system sets aside for caches.
pub(crate) fn cache() -> Result<PathBuf> {
    let in_home = |folder: &str| std::env::home_dir().map(|home| home.join(folder));
    let of_system = || match std::env::consts::OS {
        "windows" => variable("LOCALAPPDATA"),
        "macos" => in_home("Library/Caches"),
        _ => variable("XDG_CACHE_HOME").filter(|path| path.is_absolute()).or(in_home(".cache")),
    };
    variable("MIMIQUE_CACHE").or_else(|| Some(of_system()?.join("mimique"))).ok_or_else(|| {
        Error::input("this user has no cache folder", "set MIMIQUE_CACHE to a folder for assets")
    })
}

/// Where a release archive carries `package`.
fn beside_binary(package: &Package) -> Option<PathBuf> {
    let binary = std::env::current_exe().and_then(std::fs::canonicalize).ok()?;
    Some(binary.parent()?.join("assets").join(package.folder()))
}

/// The way to get `package` without pip or a network.
fn by_hand(package: &Package) -> String {
    let (requirement, name) = (package.requirement(), package.name);
    format!(
        "run `pip download --no-deps {requirement}` on another machine and \
         `mimique fetch {name} --from WHEEL` on this one"
    )
}

fn unwritable(cache: &Path, cause: &std::io::Error) -> Error {
    let problem = format!("the cache folder can't be written: {cause}");
    Error::input(problem, "set MIMIQUE_CACHE to a folder that can").in_file(cache)
}

/// A folder in `cache` that goes when it is dropped.
fn scratch(cache: &Path) -> Result<tempfile::TempDir> {
    std::fs::create_dir_all(cache)
        .and_then(|()| tempfile::Builder::new().prefix(".fetching-").tempdir_in(cache))
        .map_err(|cause| unwritable(cache, &cause))
}

/// Puts verified `files` in `cache` with one rename, in place of any damaged copy.
fn install(package: &Package, files: &Files, cache: &Path) -> Result<()> {
    let (scratch, folder) = (scratch(cache)?, cache.join(package.folder()));
    let staged = scratch.path().join("new");
    let write = |(name, bytes): &(String, Vec<u8>)| std::fs::write(staged.join(name), bytes);
    let result = std::fs::create_dir(&staged).and_then(|()| {
        files.iter().try_for_each(write)?;
        if folder.exists() && package.read(&folder).is_err() {
            std::fs::rename(&folder, scratch.path().join("damaged"))?;
        }
        std::fs::rename(&staged, &folder)
    });
    match result {
        // Another process may have won the race, which is as good.
        Err(cause) if package.read(&folder).is_err() => Err(unwritable(cache, &cause)),
        _ => Ok(()),
    }
}

impl Runner {
    /// Puts the asset `human` or `english` in the cache, and gives its folder.
    ///
    /// It comes `from` a wheel or a folder, or else is downloaded with the user's pip, unless
    /// the cache has it already. The environment variable `MIMIQUE_CACHE` moves the cache.
    pub fn fetch(&mut self, asset: &str, from: Option<&Path>) -> Result<Written> {
        let Some(package) = [&HUMAN, &ENGLISH].into_iter().find(|known| known.name == asset) else {
            let problem = format!("there is no asset called {asset:?}");
            return Err(Error::usage(problem, "use human or english"));
        };
        let cache = cache()?;
        let folder = cache.join(package.folder());
        if let Some(from) = from {
            install(package, &package.read(from)?, &cache)?;
        } else if package.read(&folder).is_err() {
            self.download(package, &cache)?;
        }
        Ok(Written { files: vec![folder], ..Written::default() })
    }

    /// The verified folder of an asset, which is fetched if need be.
    pub(crate) fn asset(&mut self, package: &Package) -> Result<PathBuf> {
        if let Some(folder) = beside_binary(package).filter(|folder| package.read(folder).is_ok()) {
            return Ok(folder);
        }
        let cache = cache()?;
        let folder = cache.join(package.folder());
        if package.read(&folder).is_err() {
            let state = state(&folder);
            self.download(package, &cache)?;
            let (name, place) = (package.name, folder.display());
            let message = format!("the {name} asset was {state}, so it was downloaded to {place}");
            self.warnings.push(WarningKind::Missing, message);
        }
        Ok(folder)
    }

    fn download(&self, package: &Package, cache: &Path) -> Result<()> {
        let name = package.name;
        if self.settings.offline {
            let folder = cache.join(package.folder());
            let problem =
                format!("the {name} asset is {}, and --offline forbids a download", state(&folder));
            let advice = format!("run `mimique fetch {name}` online, or {}", by_hand(package));
            return Err(Error::input(problem, advice).in_file(folder));
        }
        let scratch = scratch(cache)?;
        let wheel = pip::download(package, scratch.path(), &self.progress)?;
        let files = package.read(&wheel).map_err(|error| {
            let requirement = package.requirement();
            let problem =
                format!("the wheel that pip got for {requirement} is wrong: {}", error.problem());
            Error::input(problem, "check the index in `pip config list`, and run `pip cache purge`")
        })?;
        install(package, &files, cache)
    }
}

/// What is wrong with a folder that didn't verify.
fn state(folder: &Path) -> &'static str {
    if folder.exists() { "damaged" } else { "missing" }
}

//! Following one file's references to others.
//!
//! A file may come from anywhere, and what it names may end up inside an output. So a reference
//! must lead to the file's own folder or below it, once `..` and symbolic links are resolved,
//! unless the user has allowed other folders.

use std::cell::RefCell;
use std::path::{Component, Path, PathBuf};

use mimique_core::{Error, Result};

use crate::folder::names::parent;

thread_local! {
    static ALLOWED: RefCell<Vec<PathBuf>> = const { RefCell::new(Vec::new()) };
}

/// What [`follow_recording`] takes for sound, pictures or video.
const RECORDINGS: &str = "wav wave flac mp3 ogg oga opus m4a aac aif aiff aifc sph png jpg jpeg \
    tif tiff bmp pgm ppm pnm webp gif mp4 m4v mov mkv avi webm mxf mts m2ts ts mpg mpeg wmv ogv y4m \
    mjpeg mjpg h264 h265 hevc nut cine";

/// Runs `call`, during which references may also lead into `folders`.
///
/// That holds on this thread only. To read on another, take a [`Scope`] there.
pub fn allowing<T>(folders: &[PathBuf], call: impl FnOnce() -> T) -> T {
    struct Restore(Vec<PathBuf>);
    impl Drop for Restore {
        fn drop(&mut self) {
            ALLOWED.set(std::mem::take(&mut self.0));
        }
    }
    let _before = Restore(ALLOWED.replace(folders.to_vec()));
    call()
}

/// The path of what `file` calls `name`, which need not exist. See [`Scope::follow`].
pub fn follow(file: &Path, name: &str) -> Result<PathBuf> {
    Scope::of(file).follow(parent(file), name)
}

/// As [`follow`], for the sound that a clip was made from or the footage behind clouds.
///
/// Mimique writes these references itself, from an output's folder back to an input's, so they
/// may lead anywhere, but only to sound, pictures or video.
pub fn follow_recording(file: &Path, name: &str) -> Result<PathBuf> {
    follow(file, name).or_else(|refusal| {
        let path = parent(file).join(name);
        let is_recording = || {
            let path = real(&path);
            let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
            // Footage may be a folder or a pattern, of which only the pictures are read.
            path.is_dir() || !path.exists() || RECORDINGS.split(' ').any(|known| extension == known)
        };
        if !is_remote(name) && is_recording() { Ok(path) } else { Err(refusal) }
    })
}

/// The folders that one file, and the files that it brings in, may refer into.
#[derive(Clone, Debug, Default)]
pub struct Scope(Vec<PathBuf>);

impl Scope {
    /// The folder of `file`, that of its original if it is a link, and those allowed just now.
    pub fn of(file: &Path) -> Self {
        let Self(mut folders) = Self::of_folder(parent(file));
        folders.extend(file.canonicalize().ok().as_deref().and_then(Path::parent).map(Into::into));
        Self(folders)
    }

    /// `folder`, and those allowed just now.
    pub(crate) fn of_folder(folder: &Path) -> Self {
        let mut folders = vec![real(&Path::new(".").join(folder))];
        ALLOWED.with_borrow(|allowed| folders.extend(allowed.iter().map(|folder| real(folder))));
        Self(folders)
    }

    /// The path of `name` from `folder`, which need not exist, or an error if it is out of scope.
    ///
    /// Backslashes count as slashes, since files written on Windows are read elsewhere.
    pub fn follow(&self, folder: &Path, name: &str) -> Result<PathBuf> {
        let folder = if folder == Path::new(".") { Path::new("") } else { folder };
        let path = folder.join(name.replace('\\', "/"));
        // Even looking for a file on another machine would tell that machine who is asking.
        let is_unknown_host = is_remote(name) && !self.0.iter().any(|own| shares_host(own, &path));
        let place = if is_unknown_host { path.clone() } else { real(&Path::new(".").join(&path)) };
        if !is_unknown_host && self.0.iter().any(|own| place.starts_with(own)) {
            return Ok(path);
        }
        let holder = if !is_unknown_host && place.is_dir() { &place } else { parent(&place) };
        Err(Error::input(
            format!("\"{name}\" leads out of this file's folder"),
            format!("move it in, or if you trust the file add --allow-folder {}", holder.display()),
        ))
    }
}

/// Whether Windows would take `name` for a place on another machine.
fn is_remote(name: &str) -> bool {
    cfg!(windows) && matches!(name.as_bytes(), [b'/' | b'\\', b'/' | b'\\' | b'?', ..])
}

fn shares_host(one: &Path, other: &Path) -> bool {
    use std::path::Prefix::{UNC, VerbatimUNC};
    let host = |path: &Path| match path.components().next()? {
        Component::Prefix(prefix) => match prefix.kind() {
            UNC(host, _) | VerbatimUNC(host, _) => Some(host.to_ascii_lowercase()),
            _ => None,
        },
        _ => None,
    };
    host(one).is_some() && host(one) == host(other)
}

/// `path` from the root, without `..` or links, whether or not all of it exists.
pub fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        let whole = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        let (mut place, mut missing) = (PathBuf::new(), 0_usize);
        for part in whole.components() {
            if part == Component::ParentDir {
                place.pop();
                missing = missing.saturating_sub(1);
                continue;
            }
            place.push(part);
            if matches!(part, Component::Normal(_)) {
                match (missing == 0).then(|| place.canonicalize()) {
                    Some(Ok(found)) => place = found,
                    _ => missing += 1,
                }
            }
        }
        place
    })
}

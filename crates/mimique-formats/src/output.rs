//! Writing files so that a failure leaves nothing behind and damages nothing.

use std::fs::File;
use std::io::{BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use mimique_core::{Error, Result};

/// A file that is being written under a temporary name.
pub struct Output<'a> {
    path: &'a Path,
    writer: BufWriter<&'a File>,
}

impl Output<'_> {
    /// The error for a failed write through [`Write`].
    pub fn failure(&self, cause: &std::io::Error) -> Error {
        Error::io(self.path, cause)
    }

    /// Appends `bytes`.
    pub fn put(&mut self, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.writer.write_all(bytes.as_ref()).map_err(|cause| Error::io(self.path, &cause))
    }
}

impl Write for Output<'_> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.writer.write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.writer.flush()
    }
}

impl Seek for Output<'_> {
    fn seek(&mut self, position: SeekFrom) -> std::io::Result<u64> {
        self.writer.seek(position)
    }
}

/// Runs `fill` on a temporary file beside `path`, and renames it if all went well.
///
/// Missing folders are made.
pub fn write_file(path: &Path, fill: impl FnOnce(&mut Output) -> Result<()>) -> Result<()> {
    let failed = |cause: std::io::Error| Error::io(path, &cause);
    let file = tempfile::Builder::new()
        .prefix(".mimique-")
        // Unlike the default, this gives the permissions of any other new file.
        .make_in(nearest_folder(path), |name| File::create_new(name))
        .map_err(failed)?;
    let mut output = Output { path, writer: BufWriter::with_capacity(1 << 18, file.as_file()) };
    fill(&mut output)?;
    output.flush().map_err(failed)?;
    drop(output);
    if let Some(parent) = path.parent() {
        std::fs::create_dir_all(parent).map_err(failed)?;
    }
    file.persist(path).map(drop).map_err(|refusal| failed(refusal.error))
}

/// Runs `fill` on a temporary folder, and moves its files into `folder` if all went well.
///
/// Files of other names in `folder` are left alone.
pub fn write_folder(folder: &Path, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let failed = |cause: std::io::Error| Error::io(folder, &cause);
    let beside = nearest_folder(&folder.join("file"));
    let staging =
        tempfile::Builder::new().prefix(".mimique-").tempdir_in(beside).map_err(failed)?;
    fill(staging.path())?;
    move_into(staging.path(), folder)
}

fn move_into(source: &Path, folder: &Path) -> Result<()> {
    let failed = |cause: std::io::Error| Error::io(folder, &cause);
    std::fs::create_dir_all(folder).map_err(failed)?;
    for entry in std::fs::read_dir(source).map_err(failed)? {
        let entry = entry.map_err(failed)?;
        let (from, target) = (entry.path(), folder.join(entry.file_name()));
        match from.is_dir() && target.is_dir() {
            true => move_into(&from, &target)?,
            false => std::fs::rename(from, &target).map_err(|cause| Error::io(&target, &cause))?,
        }
    }
    Ok(())
}

/// The closest folder above `path` that exists, so that a failure makes no folders either.
fn nearest_folder(path: &Path) -> PathBuf {
    let existing = path.ancestors().skip(1).find(|folder| folder.is_dir());
    existing.unwrap_or(Path::new(".")).to_owned()
}

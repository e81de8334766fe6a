//! A row for each picture that reached the screen.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use mimique_core::{Error, Result};

use super::clock::Flip;
use super::schedule::{Change, Showing};

pub(super) struct Log {
    path: PathBuf,
    writer: BufWriter<File>,
}

impl Log {
    /// The file that was `asked` for, or else the first free name in `folder`. It is never one
    /// that exists, since a session can't be run again.
    pub fn place(folder: &Path, asked: Option<&Path>) -> Result<PathBuf> {
        let mut free = (1..).map(|number| folder.join(format!("log_{number:04}.csv")));
        match asked {
            Some(path) if path.exists() => {
                Err(Error::usage("a log is never replaced", "give --log a new name").in_file(path))
            }
            Some(path) => Ok(path.into()),
            None => Ok(free.find(|path| !path.exists()).expect("the numbers don't end")),
        }
    }

    pub fn create(path: &Path) -> Result<Self> {
        let created = path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| {
            let mut writer = BufWriter::with_capacity(1 << 20, File::create_new(path)?);
            writeln!(writer, "refresh,time,unix_time,condition,frame,dropped,event")
                .map(|()| writer)
        });
        Ok(Self { path: path.into(), writer: created.map_err(|cause| Error::io(path, &cause))? })
    }

    /// Adds a row. It reaches the disk in the next blank, so that no trial waits for one.
    pub fn add(
        &mut self,
        flip: Flip,
        epoch: f64,
        showing: Option<Showing>,
        change: Option<Change>,
    ) -> Result<()> {
        let Flip { refresh, time, dropped } = flip;
        let shown = showing.map_or(",".into(), |own| format!("{},{}", own.condition, own.frame));
        let event = match change {
            Some(Change::Onset { .. }) => "onset",
            Some(Change::Offset { .. }) => "offset",
            None => "",
        };
        let written = writeln!(
            self.writer,
            "{refresh},{time:.6},{:.6},{shown},{dropped},{event}",
            epoch + time
        );
        let flushed =
            written.and_then(|()| if showing.is_none() { self.writer.flush() } else { Ok(()) });
        flushed.map_err(|cause| Error::io(&self.path, &cause))
    }
}

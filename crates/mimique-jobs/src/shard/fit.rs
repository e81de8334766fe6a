//! A shard of `fit`, whose report the last one out puts together.

use std::path::{Path, PathBuf};

use mimique_core::{Error, Result};

use super::Crew;
use crate::page::Page;
use crate::target::is_folder;
use crate::{FitSettings, Runner};

const PAGE: &str = "html";

impl Runner {
    /// Joins the shards that fit into `output`, if there are any.
    pub(crate) fn fit_crew(&self, output: &Path) -> Result<Option<Crew>> {
        match self.settings.shard {
            _ if is_folder(output) => self.crew("fit", output),
            None => Ok(None),
            Some(_) => {
                Err(Error::usage("shards write into a folder", "end -o in /").in_file(output))
            }
        }
    }
}

impl Crew {
    /// Hands in `page`, which has this shard's takes unless the shard was stopped, and leaves.
    #[cfg_attr(not(feature = "render"), expect(unused_variables))]
    pub fn end_fit(
        self,
        page: Option<&Page>,
        (rig_name, takes): (&str, &[PathBuf]),
        settings: &FitSettings,
    ) -> Result<()> {
        page.map(|page| page.write(&self.new_paper(PAGE), rig_name)).transpose()?;
        let folders = [&settings.write_markers, &settings.write_mesh].into_iter().flatten();
        let file_of = |path: &PathBuf| if is_folder(path) { path.join("*") } else { path.clone() };
        let outputs: Vec<_> = folders.chain(&settings.report).map(file_of).collect();
        let gathered = self.leave(outputs.iter().map(AsRef::as_ref), PAGE, |papers| {
            #[cfg(feature = "render")]
            if let Some(path) = settings.report.as_ref().filter(|_| !papers.is_empty()) {
                crate::report::merge(path, rig_name, takes, papers)?;
            }
            Ok(())
        });
        gathered.map(drop)
    }
}

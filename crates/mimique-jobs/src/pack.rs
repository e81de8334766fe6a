//! Packs a rig and its clips for a game.

use std::path::{Path, PathBuf};

use mimique_core::{Error, Result};
use mimique_formats::output::write_file;
use mimique_rig::Pack;

use crate::format::has_extension;
use crate::target::{file_in, is_folder, stem};
use crate::{Runner, Written};

const EXTENSION: &str = "mqpack";

impl Runner {
    /// Writes `rig` and `clips` as one `.mqpack` file, which the crate `mimique-rig` reads alone.
    ///
    /// Each clip is named after its file, and is stored in the rig's own controls.
    pub fn pack(
        &mut self,
        rig: impl AsRef<Path>,
        clips: &[PathBuf],
        output: impl AsRef<Path>,
    ) -> Result<Written> {
        let (rig, output) = (rig.as_ref(), output.as_ref());
        let path =
            if is_folder(output) { file_in(output, &stem(rig), EXTENSION) } else { output.into() };
        if !has_extension(&path, EXTENSION) {
            let advice = format!("end it in .{EXTENSION}, or in / for a folder");
            return Err(Error::usage("the name is not that of a pack", advice).in_file(path));
        }
        self.guard(Some(rig), clips.iter().map(PathBuf::as_path)).claim_extra(&path)?;

        let mut pack = Pack::new(self.rig_for_clips(rig)?.rig, Vec::new());
        for clip in clips {
            let name = stem(clip).to_string_lossy().into_owned();
            if pack.clip(&name).is_some() {
                let problem = format!("an earlier clip is called \"{name}\" too");
                return Err(Error::usage(problem, "rename one of them").in_file(clip));
            }
            let played = self.clip_on(&pack.rig, clip)?;
            pack.clips.push((name, played));
        }
        self.about(&path, |_, _| write_file(&path, |file| file.put(pack.to_bytes())))?;
        Ok(Written::file(path))
    }
}

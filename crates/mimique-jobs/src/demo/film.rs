//! The demo's film of the furred macaque.

use std::path::{Path, PathBuf};

use mimique_core::{ErrorKind, Result, WarningKind};
use mimique_formats::look::dress;
use mimique_render::Gpu;
use mimique_rig::{Clip, Rate, Rig};

use crate::{RenderSettings, Runner};

impl Runner {
    /// Writes `film.gif` of `clip`, or else warns of why this machine can't draw it.
    pub(super) fn demo_film(
        &mut self,
        folder: &Path,
        (mut rig, clip): (Rig, Clip),
    ) -> Result<Option<PathBuf>> {
        let path = folder.join("film.gif");
        let drawn = Gpu::new().and_then(|gpu| {
            dress(&mut rig, None, &mut self.warnings);
            let mut settings = RenderSettings { yaw: 18.0, ..RenderSettings::default() };
            let (side, fps) = if gpu.is_software() { (320, 15) } else { (640, 50) };
            if gpu.is_software() {
                // The grin alone keeps the wait short.
                (settings.start, settings.end) = (2.7, Some(4.1));
            }
            (settings.size, self.settings.rate) = (Some([side; 2]), Rate::new(fps, 1));
            self.film(&gpu, (&rig, clip), &path, &settings)
        });
        match drawn {
            Ok(_) => Ok(Some(path)),
            Err(error) if matches!(error.kind(), ErrorKind::Cancelled | ErrorKind::Io) => {
                Err(error)
            }
            Err(error) => {
                let message =
                    format!("there is no film, since {}; {}", error.problem(), error.advice());
                self.warnings.push(WarningKind::Missing, message);
                Ok(None)
            }
        }
    }
}

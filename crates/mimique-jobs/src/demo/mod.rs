//! The demo: a synthetic take of the built-in macaque, fitted and written out.

#[cfg(feature = "render")]
mod film;
mod jitter;
mod performance;

use std::path::Path;

use mimique_core::Result;
use mimique_fit::{FitOptions, Fitter};
use mimique_formats::output::write_folder;
use mimique_rig::{BakedTake, Rate};

use crate::open::RigFile;
use crate::page::Page;
use crate::target::{Target, check_writable};
use crate::{Format, Runner, Settings, Written};
use jitter::Jittered;

/// The noise on each coordinate, in metres: about that of a good optical capture.
const JITTER: f32 = 0.000_15;

impl Runner {
    /// Makes a noisy take of `builtin:macaque`, fits it, and writes all of it in `folder`.
    ///
    /// The files are `rig.glb`, `truth.csv`, `take.pc2`, `fitted.csv`, `animated.glb`,
    /// `report.html` and, where there is a graphics adapter, `film.gif`. The same `seed` gives the
    /// same files. The settings don't apply.
    pub fn demo(&mut self, folder: impl AsRef<Path>, seed: u64) -> Result<Written> {
        let folder = folder.as_ref();
        check_writable(folder, folder)?;
        let settings = Settings { rate: Some(Rate::DEFAULT), ..Settings::default() };
        let mut plain = Runner { settings, progress: self.progress.clone(), ..Runner::default() };
        let mut written = Written::default();
        let result = write_folder(folder, |staging| {
            written = plain.demo_into(staging, seed)?;
            Ok(())
        });
        self.warnings.absorb(plain.warnings, None);
        for file in &mut written.files {
            *file = folder.join(file.file_name().unwrap_or_default());
        }
        result.map(|()| written)
    }

    fn demo_into(&mut self, folder: &Path, seed: u64) -> Result<Written> {
        let target = |stem: &str, format| Target::file_in(folder, stem.as_ref(), format);
        let file = RigFile { rig: mimique_heads::macaque(), document: None };
        let rig = &file.rig;
        let rig_glb = self.write_rig(&target("rig", Format::Glb), &file)?;

        let truth = performance::perform(rig, Rate::DEFAULT, seed);
        let truth_target = target("truth", Format::Csv);
        let truth_csv = self.write_clip(&truth_target, &truth, None)?;
        let binding = self.bind(rig, &truth, &truth_target.path)?;
        let clean = BakedTake::new(rig, &truth, &binding, Rate::DEFAULT)?;
        let noisy = Jittered::new(&clean, rig, JITTER, seed);
        let take_target = target("take", Format::Pc2);
        let take_pc2 = self.write_take(&take_target, &noisy, rig.space, None)?;

        let take = self.open_take(&take_target.path, Some(rig))?;
        let options = FitOptions::default();
        let fitter = Fitter::new(rig, &options, &mut self.warnings)?;
        let fit = fitter.fit(&*take, &self.progress, &mut self.warnings)?;
        let fitted_csv = self.write_clip(&target("fitted", Format::Csv), &fit.clip, None)?;
        let mut written =
            self.write_clip(&target("animated", Format::Glb), &fit.clip, Some(&file))?;
        if cfg!(feature = "render") {
            let diagnosis = fitter.diagnose(&*take, &fit, &self.progress)?;
            let report = folder.join("report.html");
            let mut page = Page::default();
            written.rms_error =
                Some(page.add("take.pc2 (synthetic)", rig, &fit, (&diagnosis, None), &[]));
            page.write(&report, "builtin:macaque")?;
            written.files.push(report);
        }
        #[cfg(feature = "render")]
        {
            let played = self.bind(rig, &fit.clip, &take_target.path)?.convert(&fit.clip);
            written.files.extend(self.demo_film(folder, (rig.clone(), played))?);
        }
        written
            .files
            .extend([fitted_csv, rig_glb, take_pc2, truth_csv].into_iter().flat_map(|w| w.files));
        Ok(written)
    }
}

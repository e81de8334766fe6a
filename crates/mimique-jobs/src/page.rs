//! Gathers the report of a fit, in builds that can draw one.

use std::path::Path;

use mimique_core::{Result, Warning};
use mimique_fit::{Diagnosis, Fit};
use mimique_rig::Rig;

#[cfg(feature = "render")]
use crate::report::{self, Section};

/// A report with a section for each take so far.
#[derive(Default)]
pub(crate) struct Page {
    #[cfg(feature = "render")]
    sections: Vec<Section>,
}

#[cfg_attr(not(feature = "render"), expect(unused_variables))]
impl Page {
    /// Adds a take, and gives its root-mean-square error. `clouds` is each frame's distance from one.
    pub fn add(
        &mut self,
        name: &str,
        rig: &Rig,
        fit: &Fit,
        (diagnosis, clouds): (&Diagnosis, Option<&[f32]>),
        warnings: &[Warning],
    ) -> f64 {
        #[cfg(feature = "render")]
        self.sections.push({
            let section = Section::new(name, rig, fit, diagnosis).with_warnings(warnings);
            match clouds {
                Some(distances) => section.with_clouds(fit, diagnosis, distances),
                None => section,
            }
        });
        // A frame with no points has no error either, and mustn't dilute the rest.
        let seen = clouds.unwrap_or(&diagnosis.rms_error).iter().filter(|&&error| error > 0.0);
        let squares = seen.clone().map(|&error| f64::from(error).powi(2));
        (squares.fold(0.0, |sum, square| sum + square) / seen.count().max(1) as f64).sqrt()
    }

    pub fn write(&self, path: &Path, rig_name: &str) -> Result<()> {
        #[cfg(feature = "render")]
        report::write(path, rig_name, &self.sections)?;
        Ok(())
    }
}

//! Gathers a batch's clips into one animation set.

use std::path::{Path, PathBuf};

use glam::Vec3;
use mimique_core::{Error, Result, Warnings};
use mimique_formats::clips::{self, ClipOptions};
use mimique_formats::gltf;
use mimique_mesh::Mesh;
use mimique_rig::vocabulary::ARKIT;
use mimique_rig::{Rate, Rig, Shape};

use super::lines::Line;
use crate::Runner;
use crate::open::RigFile;
use crate::scene::as_gltf_source;

/// The folder of native clips that the set at `path` is made from, which is where edits go.
pub(crate) fn clips_folder(path: &Path) -> PathBuf {
    path.with_extension("clips")
}

/// Fails unless all of `lines` are for one rig.
pub(crate) fn check_one_rig(lines: &[Line]) -> Result<()> {
    let mut sound = lines.iter().filter(|line| line.flaw.is_none());
    let first = sound.next();
    sound.find(|line| first.is_some_and(|first| first.rig != line.rig)).map_or(Ok(()), |line| {
        let problem = "an animation set is for one rig, and this line has another";
        Err(line.blame(Error::input(problem, "write a script for each rig, or end -o in /")))
    })
}

/// A triangle with ARKit's names, for a set that has no rig.
fn nameplate() -> Result<Rig> {
    let points = vec![Vec3::ZERO, Vec3::X * 0.2, Vec3::Y * 0.2];
    let shapes = ARKIT.iter().map(|&name| Shape::from_offsets(name, [Vec3::Z * 0.01; 3]));
    Rig::new(Mesh::new(points, [[0, 1, 2]].into_iter().collect()), shapes.collect())
}

impl Runner {
    /// Writes the native `clips` to `path`, each under its id.
    pub(crate) fn write_set(
        &mut self,
        path: &Path,
        file: Option<&RigFile>,
        clips: Vec<(String, PathBuf)>,
    ) -> Result<()> {
        let own = RigFile { rig: nameplate()?, document: None };
        let RigFile { rig, document } = file.unwrap_or(&own);
        let asked = self.settings.rate;
        self.about(path, |progress, warnings| {
            progress.begin("Writing the set", clips.len() as u64);
            let clips = clips.into_iter().map(|(id, file)| {
                let options = ClipOptions::default();
                let clip = clips::read(&file, &options, &mut Warnings::new())?;
                let rate = asked.or(clip.rate).unwrap_or(Rate::DEFAULT);
                progress.advance(1).map(|()| (id, clip, rate))
            });
            as_gltf_source(rig, document.as_ref(), |own| {
                gltf::write_set(path, rig, own, clips, warnings)
            })
        })
    }
}

//! The rigs of a job, each made ready once for all its lines.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use mimique_acting::{Actor, PhonemeMap};
use mimique_core::{ErrorKind, Result};

use super::SpeakSettings;
use super::digest::Digest;
use super::lines::Line;
use crate::open::RigFile;
use crate::{Format, Runner};

pub(super) struct Role {
    pub actor: Actor,
    /// The rig itself, kept only where results hold it.
    pub file: Option<RigFile>,
    /// The fingerprint of the rig and the phoneme map.
    pub digest: String,
}

pub(super) struct Cast {
    /// By the rig's path. A rig that a script names and that can't be used fails only its own lines.
    roles: BTreeMap<Option<PathBuf>, Result<Role>>,
}

impl Cast {
    /// Opens the rigs of `lines`, whose results are to be in `format`.
    pub fn new(
        runner: &mut Runner,
        lines: &[Line],
        format: Format,
        settings: &SpeakSettings,
    ) -> Result<Self> {
        let map = settings.phoneme_map.as_deref().map(PhonemeMap::read).transpose()?;
        let mut digest = Digest::default();
        digest.add_file(settings.phoneme_map.as_deref())?;
        let mut roles = BTreeMap::new();
        for line in lines.iter().filter(|line| line.flaw.is_none()) {
            if roles.contains_key(&line.rig) {
                continue;
            }
            let role = Role::new(runner, line.rig.as_deref(), map.as_ref(), format, digest.clone());
            match role {
                Err(error) if line.rig == settings.rig || error.kind() == ErrorKind::Cancelled => {
                    return Err(error);
                }
                role => roles.insert(line.rig.clone(), role),
            };
        }
        Ok(Self { roles })
    }

    /// The role of a line that has no flaw.
    pub fn role(&self, line: &Line) -> Result<&Role> {
        self.roles[&line.rig].as_ref().map_err(Clone::clone)
    }
}

impl Role {
    fn new(
        runner: &mut Runner,
        path: Option<&Path>,
        map: Option<&PhonemeMap>,
        format: Format,
        mut digest: Digest,
    ) -> Result<Self> {
        let Some(path) = path else {
            let actor = Actor::new(None, map, &mut runner.warnings)?;
            return Ok(Self { actor, file: None, digest: digest.text() });
        };
        let file = runner.rig_for_clips(path)?;
        let actor = runner.about(path, |_, warnings| Actor::new(Some(&file.rig), map, warnings))?;
        digest.add_rig(&file.rig);
        if format.is_in(Format::SCENES) {
            digest.add_file(Some(path).filter(|path| path.is_file()))?;
            digest.add_file(runner.setup_of(path).as_deref())?;
        }
        let file = (format.is_in(Format::SCENES) || format.is_in(Format::SETS)).then_some(file);
        Ok(Self { actor, file, digest: digest.text() })
    }
}

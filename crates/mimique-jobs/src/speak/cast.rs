//! The rigs of a job, each made ready once for all its lines.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use mimique_acting::{Actor, PhonemeMap};
use mimique_core::{ErrorKind, Result, Warnings};
use mimique_rig::Rig;

use super::SpeakSettings;
use super::digest::Digest;
use super::lines::Line;
use crate::open::RigFile;
use crate::{Format, Runner};

pub(crate) struct Role {
    pub actor: Actor,
    /// The rig itself, kept only where results hold it.
    pub file: Option<RigFile>,
    /// The fingerprint of the rig and the phoneme map.
    pub digest: String,
    /// How its results are written.
    pub export: crate::ExportOptions,
}

#[derive(Clone, Default)]
pub(crate) struct Cast {
    /// By the rig's path. A rig that a script names and that can't be used fails only its own lines.
    roles: BTreeMap<Option<PathBuf>, Result<Arc<Role>>>,
}

/// The settings' phoneme map, and its fingerprint.
fn open_map(settings: &SpeakSettings) -> Result<(Option<PhonemeMap>, Digest)> {
    let (path, mut digest) = (settings.phoneme_map.as_deref(), Digest::default());
    let map = path.map(PhonemeMap::read).transpose()?;
    digest.add_file(path)?;
    Ok((map, digest))
}

impl Cast {
    /// Opens the rigs of `lines`, whose results are to be in `format`.
    pub fn new(
        runner: &mut Runner,
        lines: &[Line],
        format: Format,
        settings: &SpeakSettings,
    ) -> Result<Self> {
        let mut cast = Self::default();
        cast.add(runner, lines, format, settings).map(|()| cast)
    }

    /// A cast in which lines that name no rig play on `rig`, and their role.
    pub fn of(
        rig: Option<&Rig>,
        settings: &SpeakSettings,
        warnings: &mut Warnings,
    ) -> Result<(Self, Arc<Role>)> {
        let (map, mut digest) = open_map(settings)?;
        let actor = Actor::new(rig, map.as_ref(), warnings)?;
        if let Some(rig) = rig {
            digest.add_rig(rig);
        }
        let role =
            Arc::new(Role { actor, file: None, digest: digest.text(), export: Default::default() });
        Ok((Self { roles: [(None, Ok(role.clone()))].into() }, role))
    }

    /// Opens those rigs of `lines` that it lacks.
    pub fn add(
        &mut self,
        runner: &mut Runner,
        lines: &[Line],
        format: Format,
        settings: &SpeakSettings,
    ) -> Result<()> {
        let (map, digest) = open_map(settings)?;
        for line in lines.iter().filter(|line| line.flaw.is_none()) {
            if self.roles.contains_key(&line.rig) {
                continue;
            }
            let role = Role::new(runner, line.rig.as_deref(), map.as_ref(), format, digest.clone());
            match role {
                Err(error) if line.rig == settings.rig || error.kind() == ErrorKind::Cancelled => {
                    return Err(error);
                }
                role => self.roles.insert(line.rig.clone(), role.map(Arc::new)),
            };
        }
        Ok(())
    }

    /// The same cast, in which rigs that couldn't be used are tried again.
    pub fn without_failures(mut self) -> Self {
        self.roles.retain(|_, role| role.is_ok());
        self
    }

    /// The role of a line that has no flaw.
    pub fn role(&self, line: &Line) -> Result<&Arc<Role>> {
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
        let export = runner.settings.export.clone();
        if export != Default::default() {
            digest.add(&export);
        }
        let Some(path) = path else {
            let actor = Actor::new(None, map, &mut runner.warnings)?;
            return Ok(Self { actor, file: None, digest: digest.text(), export });
        };
        let file = runner.rig_for_clips(path)?;
        let actor = runner.about(path, |_, warnings| Actor::new(Some(&file.rig), map, warnings))?;
        digest.add_rig(&file.rig);
        let holds_rig = format.is_in(Format::SCENES) || format.is_in(Format::ANIMS);
        if holds_rig {
            digest.add_file(Some(path).filter(|path| path.is_file()))?;
            digest.add_file(runner.setup_of(path).as_deref())?;
        }
        let file = (holds_rig || format.is_in(Format::SETS)).then_some(file);
        Ok(Self { actor, file, digest: digest.text(), export })
    }
}

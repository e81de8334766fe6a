//! Puts the controls of a rig on another head, or one sculpt on another mesh.

mod examples;
mod inputs;

use std::path::{Path, PathBuf};

use mimique_core::{Error, Result, WarningKind};
use mimique_formats::mask;
use mimique_landmarks::Survey;
pub use mimique_rig::vocabulary::ExpressionSet;
use mimique_rig::vocabulary::add_expressions;
use mimique_rig::{Rig, Shape};
use mimique_rigging::{Pairing, RiggingOptions, Twin, rig_head};
use mimique_sculpt::examples::{Example, ExampleOptions, refine};

use crate::open::RigFile;
use crate::save::RIG;
use crate::target::{Choices, Target, stem};
use crate::{Format, Runner, Written};
pub use examples::ExampleFile;

const SCULPT: Choices = Choices {
    what: "a sculpt",
    families: &[Format::MESHES, Format::SCENES],
    in_folder: Format::Obj,
};

/// What [`Runner::transfer`] does besides its default of carrying every control.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TransferSettings {
    /// The head's landmarks, which override those that are found.
    pub landmarks: Option<PathBuf>,
    /// Where to write the head's landmarks, for the user to correct.
    pub write_landmarks: Option<PathBuf>,
    /// The part of the head that may move: a mask file, or the name of a group or material.
    pub mask: Option<String>,
    /// A pose of the rig's mesh to carry in place of its controls. The result is one mesh.
    pub sculpt: Option<PathBuf>,
    /// Patterns for the controls to carry. If there are none, all are.
    pub include: Vec<String>,
    /// Patterns for the controls to leave out.
    pub exclude: Vec<String>,
    /// Controls to build from the ARKit shapes afterwards.
    pub add: Vec<ExpressionSet>,
    /// Expressions of the head that the rig must reproduce.
    pub examples: Vec<ExampleFile>,
    /// Whether a transferred shape replaces the head's own of that name.
    pub replace: bool,
}

impl TransferSettings {
    /// Fails if a single sculpt comes with a setting that is about controls.
    fn check(&self) -> Result<()> {
        let about_controls = [
            ("--include", !self.include.is_empty()),
            ("--exclude", !self.exclude.is_empty()),
            ("--add", !self.add.is_empty()),
            ("--example", !self.examples.is_empty()),
            ("--replace", self.replace),
        ];
        match about_controls.iter().find(|flag| flag.1 && self.sculpt.is_some()) {
            Some((flag, _)) => {
                Err(Error::usage(format!("{flag} doesn't apply to a single sculpt"), "drop it"))
            }
            None => Ok(()),
        }
    }
}

/// What shapes a transfer besides its two heads.
pub(crate) struct Extras<'a> {
    pub options: &'a RiggingOptions,
    pub examples: &'a [Example],
    pub add: &'a [ExpressionSet],
}

/// Such a head can't be given joints: a skinned mesh no longer follows the animation of its node.
pub(crate) fn is_animated(head: &RigFile) -> bool {
    head.document.as_ref().is_some_and(|document| !document.animation_names().is_empty())
}

/// Fails if the template at `path` has nothing to give.
pub(crate) fn check_template((path, rig): (&Path, &Rig)) -> Result<()> {
    if rig.graph.controls().len() > 0 {
        return Ok(());
    }
    let advice = "name the rig first and the head second, or give a pose with --sculpt";
    Err(Error::input("it has no controls to transfer", advice).in_file(path))
}

impl Runner {
    /// Writes `head` with the controls of `rig`. All else in a glTF or VRM head is kept.
    ///
    /// The settings' units and axes are the head's, and also the rig's if it states none.
    pub fn transfer(
        &mut self,
        rig: impl AsRef<Path>,
        head: impl AsRef<Path>,
        output: impl AsRef<Path>,
        settings: &TransferSettings,
    ) -> Result<Written> {
        let (rig, head) = (rig.as_ref(), head.as_ref());
        settings.check()?;
        let target = self.transfer_target(rig, head, output.as_ref(), settings)?;
        let (template, mut file) = self.open_transfer(rig, head, settings.sculpt.as_deref())?;
        target.check_suits(&file)?;
        let options = self.rigging_options(&file, settings)?;
        self.about(rig, |_, _| options.check(&template))?;
        let examples = self.open_examples(&settings.examples, &template, &file.rig)?;

        let twin = Twin::of_heads(&template, &file.rig);
        let given = settings.landmarks.as_deref();
        let surveys = (twin.is_none() || settings.write_landmarks.is_some())
            .then(|| self.survey_both((rig, &template), (head, &file.rig), given))
            .transpose()?;
        if let Some(given) = given.filter(|_| surveys.is_none()) {
            let message = "the head has the rig's own topology, so landmarks aren't needed";
            self.warnings.push_for(given, WarningKind::Dropped, message);
        }
        let extras = Extras { options: &options, examples: &examples, add: &settings.add };
        let pairing = (twin.as_ref(), surveys.as_ref());
        let mut rigged = self.rigged(&template, (head, &file.rig), pairing, extras)?;
        if settings.sculpt.is_some() {
            rigged = sculpted(&rigged, &file.rig);
        }
        let bare = std::mem::replace(&mut file.rig, rigged);

        let mut written = self.write_rig(&target, &file)?;
        if let Some((path, [of_template, of_head])) = settings.write_landmarks.as_ref().zip(surveys)
        {
            self.write_landmarks(path, (&template, &of_template), (&bare, &of_head))?;
            written.files.push(path.clone());
        }
        Ok(written)
    }

    /// `head` with the controls of `template`, given their twinning or else their surveys.
    pub(crate) fn rigged(
        &mut self,
        template: &Rig,
        (path, head): (&Path, &Rig),
        pairing: (Option<&Twin>, Option<&[Survey; 2]>),
        Extras { options, examples, add }: Extras,
    ) -> Result<Rig> {
        let pairing = match pairing {
            (Some(twin), _) => Pairing::Same(twin),
            (None, Some([template, head])) => Pairing::Surveyed { template, head },
            (None, None) => unreachable!("heads that aren't twins are surveyed"),
        };
        self.about(path, |progress, warnings| {
            let mut rigged = rig_head(template, head, pairing, options, progress, warnings)?;
            if !examples.is_empty() {
                refine(&mut rigged, examples, &ExampleOptions::default(), progress, warnings)?;
            }
            if !add.is_empty() {
                add_expressions(&mut rigged, add, warnings)?;
            }
            Ok(rigged)
        })
    }

    fn transfer_target(
        &self,
        rig: &Path,
        head: &Path,
        output: &Path,
        settings: &TransferSettings,
    ) -> Result<Target> {
        let choices = if settings.sculpt.is_some() { SCULPT } else { RIG };
        let name = stem(settings.sculpt.as_deref().unwrap_or(head));
        let mut target = choices.target(output, self.settings.format, &name)?;
        if settings.sculpt.is_some() && target.is_folder {
            target = Target::file_in(output, &name, target.format);
        }
        let mut guard = self.guard(Some(rig), [head]);
        guard.protect(settings.landmarks.iter().chain(&settings.sculpt));
        guard.protect(&settings.mask);
        guard.protect(settings.examples.iter().map(|example| &example.path));
        guard.claim(&target, head)?;
        if let Some(path) = &settings.write_landmarks {
            self.claim_landmarks(&mut guard, path)?;
        }
        Ok(target)
    }

    fn rigging_options(
        &mut self,
        head: &RigFile,
        settings: &TransferSettings,
    ) -> Result<RiggingOptions> {
        let mut options = RiggingOptions::default();
        options.include.clone_from(&settings.include);
        options.include.extend(settings.sculpt.as_ref().map(|_| inputs::SCULPT_CONTROL.to_owned()));
        options.exclude.clone_from(&settings.exclude);
        options.replace = settings.replace;
        options.bake_joints = is_animated(head);
        if let Some(spec) = &settings.mask {
            options.mask = Some(mask::read(spec, &head.rig.mesh, &mut self.warnings)?);
        }
        Ok(options)
    }
}

/// `head` with the one shape that `rigged` has gained made part of its neutral.
fn sculpted(rigged: &Rig, head: &Rig) -> Rig {
    let mut posed = head.clone();
    for (vertex, offset) in rigged.shapes[head.shapes.len()..].iter().flat_map(Shape::iter) {
        posed.mesh.points[vertex] += offset;
    }
    posed
}

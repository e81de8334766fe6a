//! Finds the landmarks of heads on disk, and reads and writes the files that correct them.

#[cfg(feature = "render")]
mod picture;

use std::path::Path;

use mimique_core::{Error, Result, WarningKind};
use mimique_formats::landmarks::{self as file, LandmarkFile, Section};
use mimique_landmarks::{Landmark, Landmarks, Survey, canonical_name, survey};
use mimique_rig::{ClosureKind, Rig};

use crate::format::has_extension;
use crate::target::{Choices, Guard, is_folder, stem};
use crate::{Format, Runner, Written};

const LANDMARKS: Choices = Choices {
    what: "landmarks",
    families: &[&[Format::Json], Format::PICTURES],
    in_folder: Format::Json,
};

impl Runner {
    /// Finds the landmarks of `head`, and writes them as JSON or draws them in a PNG.
    ///
    /// Those in the landmark file `given` override the ones that are found.
    pub fn landmarks(
        &mut self,
        head: impl AsRef<Path>,
        given: Option<&Path>,
        output: impl AsRef<Path>,
    ) -> Result<Written> {
        let head = head.as_ref();
        let target = LANDMARKS.target(output.as_ref(), self.settings.format, &stem(head))?;
        self.guard(Some(head), given).claim(&target, head)?;
        let rig = self.open_rig(head)?;
        let [own, _] = self.read_landmarks(given, &rig, None)?;
        let survey = self.survey(head, &rig, given, &own)?;
        self.note_gaps(head, &survey);
        write(&target.path, (&rig, &survey), None)?;
        Ok(Written::file(target.path))
    }

    /// Warns of what the head in `path` lacks. A transfer says so in its own terms.
    fn note_gaps(&mut self, path: &Path, survey: &Survey) {
        let mut warn = |message: &str| self.warnings.push_for(path, WarningKind::Missing, message);
        if survey.opening(ClosureKind::Lips).is_some_and(|mouth| !mouth.is_real) {
            warn("it has no mouth opening, so both lips' landmarks lie on the line between them");
        }
        if survey.left_eye.is_none() || survey.right_eye.is_none() {
            warn("it has no separate eyeballs, so its eyes were placed by the skin alone");
        }
    }

    /// Surveys a source and a target, in that order, with any landmark file `given`.
    pub(crate) fn survey_both(
        &mut self,
        source: (&Path, &Rig),
        target: (&Path, &Rig),
        given: Option<&Path>,
    ) -> Result<[Survey; 2]> {
        let landmarks = self.read_landmarks(given, target.1, Some(source.1))?;
        self.survey_pair(source, target, given, landmarks)
    }

    /// As [`Runner::survey_both`], with the landmarks in hand. `given` is where they came from.
    pub(crate) fn survey_pair(
        &mut self,
        (source_path, source): (&Path, &Rig),
        (target_path, target): (&Path, &Rig),
        given: Option<&Path>,
        [on_target, on_source]: [Landmarks; 2],
    ) -> Result<[Survey; 2]> {
        let source = self.survey(source_path, source, given, &on_source)?;
        let target = self.survey(target_path, target, given, &on_target)?;
        // A known name that only one head has is no fault, as in a file of all 68 points.
        let alone = |own: &Landmarks, other: &Survey| -> Vec<String> {
            let names = own.iter().map(|landmark| landmark.name.clone());
            names
                .filter(|n| canonical_name(n).is_none() && other.landmarks.get(n).is_none())
                .collect()
        };
        let unpaired = [alone(&on_target, &source), alone(&on_source, &target)].concat();
        if !unpaired.is_empty() {
            let message = format!(
                "these landmarks are on one head only, and are not used: {}; check their \
                 spelling, or give each in both \"target\" and \"source\"",
                unpaired.join(", ")
            );
            self.warnings.push_for(given.unwrap_or(target_path), WarningKind::Unmatched, message);
        }
        Ok([source, target])
    }

    /// Checks, before the work, that `--write-landmarks` can write to `path`.
    pub(crate) fn claim_landmarks(&self, guard: &mut Guard, path: &Path) -> Result<()> {
        if is_folder(path) {
            let error = Error::usage("landmarks need a file", "give a name that ends in .json");
            return Err(error.in_file(path));
        }
        LANDMARKS.target(path, None, &stem(path))?;
        guard.claim_extra(path)
    }

    /// Writes the target's landmarks, with those of the source that were given, or a picture.
    pub(crate) fn write_landmarks(
        &self,
        path: &Path,
        source: (&Rig, &Survey),
        target: (&Rig, &Survey),
    ) -> Result<()> {
        write(path, target, Some(source))
    }

    /// The given landmarks of the target and of the source.
    pub(crate) fn read_landmarks(
        &mut self,
        given: Option<&Path>,
        target: &Rig,
        source: Option<&Rig>,
    ) -> Result<[Landmarks; 2]> {
        let Some(path) = given else { return Ok(Default::default()) };
        self.about(path, |_, warnings| {
            let LandmarkFile { target, source, .. } = file::read(path, target, source, warnings)?;
            Ok([named(target)?, named(source).map_err(|error| error.at("source"))?])
        })
    }

    /// Surveys the `rig` in `path`. An error about a given landmark is blamed on its file.
    pub(crate) fn survey(
        &mut self,
        path: &Path,
        rig: &Rig,
        given: Option<&Path>,
        landmarks: &Landmarks,
    ) -> Result<Survey> {
        let blame = |error: Error| match given {
            Some(file) if error.place().is_some() => error.in_file(file),
            _ => error,
        };
        self.about(path, |_, warnings| survey(rig, Some(landmarks), warnings).map_err(blame))
    }
}

/// The landmarks of a section, under their canonical names.
pub(crate) fn named(section: Section) -> Result<Landmarks> {
    let has = |name: &str| section.iter().any(|entry| entry.0 == name);
    if has("68") && has("67") && !has("0") {
        return Err(Error::input("the points are numbered from 1 to 68", "number them from 0"));
    }
    let mut landmarks = Landmarks::new();
    for (index, (name, point)) in section.iter().enumerate() {
        landmarks.insert(name, *point);
        if landmarks.len() == index {
            let problem = format!("it repeats \"{}\"", canonical_name(name).unwrap_or(name));
            let error = Error::input(problem, "remove one of the entries");
            return Err(error.at(format!("landmark \"{name}\"")));
        }
    }
    Ok(landmarks)
}

fn write(
    path: &Path,
    (rig, survey): (&Rig, &Survey),
    source: Option<(&Rig, &Survey)>,
) -> Result<()> {
    #[cfg(feature = "render")]
    if has_extension(path, Format::Png.extension()) {
        return picture::draw(path, rig, survey);
    }
    debug_assert!(has_extension(path, Format::Json.extension()));
    let entry = |landmark: &Landmark| (landmark.name.clone(), landmark.point);
    let on_target: Section = survey.landmarks.iter().map(entry).collect();
    // What was found on the source is left out, so that the file suits any template.
    let given = source.iter().flat_map(|(_, survey)| survey.landmarks.iter());
    let on_source: Section = given.filter(|l| l.confidence >= 1.0).map(entry).collect();
    let source = source.filter(|_| !on_source.is_empty()).map(|(rig, _)| (&rig.mesh, &*on_source));
    file::write(path, (&rig.mesh, &on_target), source)
}

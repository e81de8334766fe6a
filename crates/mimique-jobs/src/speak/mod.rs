//! Turns lines of dialogue into performances.

mod act;
pub(crate) mod cast;
mod defaults;
mod digest;
pub(crate) mod ears;
pub(crate) mod edits;
pub(crate) mod ledger;
pub(crate) mod lines;
pub(crate) mod perform;
pub(crate) mod places;
mod reading;
mod report;
pub(crate) mod rewrite;
pub(crate) mod script;
pub(crate) mod set;
mod settings;
mod shards;
mod spread;
mod transcribe;

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use mimique_core::{Error, ErrorKind, Result};
use rayon::prelude::*;

use self::cast::Cast;
use self::ears::Ears;
use self::ledger::Ledger;
use self::lines::{Line, Lines};
use self::perform::{Booth, contained};
pub use self::report::{Heard, LineOutcome, LineState, SpeakReport, Spoken};
pub use self::settings::{ActingOptions, Analysis, RhubarbOptions, SpeakSettings};
use crate::format::has_extension;
use crate::save::needs_rig;
use crate::target::{Choices, Target, is_folder, stem};
use crate::{Format, Runner};

const PERFORMANCE: Choices = Choices {
    what: "a performance",
    families: &[Format::CLIPS, Format::SCENES, Format::PHONES, Format::SETS],
    in_folder: Format::Json,
};

/// Where a job's results go.
struct Plan {
    /// The format that was asked for.
    format: Format,
    /// One for each line.
    targets: Vec<Target>,
    /// The folder of a batch's results.
    folder: Option<PathBuf>,
    /// The animation set that they are then gathered in.
    set: Option<PathBuf>,
}

impl Runner {
    /// Performs lines of dialogue: recordings, transcripts or TextGrids, folders of recordings and
    /// CSV scripts. With no inputs, it performs the settings' text.
    ///
    /// A single line fails as a job does. In a batch each line fails alone, and a line is redone
    /// only if its inputs have changed. A batch's `output` is a folder, or a `.glb` for an
    /// animation set.
    pub fn speak(
        &mut self,
        inputs: &[PathBuf],
        output: impl AsRef<Path>,
        settings: &SpeakSettings,
    ) -> Result<SpeakReport> {
        let output = output.as_ref();
        let acting = self.acting_options(settings)?;
        let Lines { mut lines, is_batch } =
            self.allowing(|runner| Lines::gather(inputs, output, settings, &mut runner.warnings))?;
        let name = inputs.first().map_or_else(|| lines[0].id.clone().into(), |input| stem(input));
        let plan = self.plan_lines(&mut lines, is_batch, (output, &name), settings)?;
        let mut mouths = settings.rhubarb.clone();
        if let (Format::RhubarbDat, Some(rate)) = (plan.format, self.settings.rate) {
            mouths.dat_frame_rate = rate.fps();
        }
        mouths.validate()?;
        let emotions = settings.open_emotions()?;
        let acts = !plan.format.is_in(Format::PHONES);
        let cast = acts.then(|| Cast::new(self, &lines, plan.format, settings)).transpose()?;
        let ears = Ears::new(self, &lines, acts, settings)?;
        let crew = self.speak_crew(&plan, is_batch)?;
        let ledger = plan.ledger(crew.as_ref())?;
        let cast = cast.as_ref();
        let booth = Booth {
            settings,
            acting: &acting,
            mouths: &mouths,
            emotions: &emotions,
            ears: &ears,
            cast,
            ledger: ledger.as_ref(),
        };
        let outcomes = self.speak_all(&booth, &lines, &plan.targets);
        ledger.map(Ledger::close).transpose()?;
        let is_alone = crew.is_none();
        let set = crew.map(|crew| self.end_speaking(crew, (&plan, &lines), cast)).transpose()?;
        let mut report = SpeakReport { lines: outcomes?, is_batch, set: set.flatten() };
        if let (false, [line]) = (is_batch, &*report.lines) {
            self.warnings.absorb(line.warnings.clone(), Some(&line.input));
            line.result.clone()?;
        } else {
            report::digest(&report.lines, &mut self.warnings);
        }
        if is_alone && report.lines.iter().any(|line| line.result.is_ok()) {
            report.set = self.gather_set((&plan, &lines), cast)?;
        }
        Ok(report)
    }

    /// The dials of `settings`, at the runner's rate.
    pub(crate) fn acting_options(&self, settings: &SpeakSettings) -> Result<ActingOptions> {
        let mut acting = settings.acting.clone();
        acting.rate = self.settings.rate.unwrap_or(acting.rate);
        acting.validate().map(|()| acting)
    }

    fn plan_lines(
        &self,
        lines: &mut [Line],
        is_batch: bool,
        (output, name): (&Path, &OsStr),
        settings: &SpeakSettings,
    ) -> Result<Plan> {
        let one_glb = is_batch && !is_folder(output) && has_extension(output, "glb");
        let asked = self.settings.format.or(one_glb.then_some(Format::AnimationSet));
        let target = PERFORMANCE.target(output, asked, name)?;
        let (format, is_set) = (target.format, target.format.is_in(Format::SETS));
        if is_batch && !is_set && !is_folder(output) {
            let problem = "one such file can't hold a batch of lines";
            let advice = "give -o a folder, ending in /, or a .glb for an animation set";
            return Err(Error::usage(problem, advice).in_file(output));
        }
        if format.is_in(Format::SCENES) && lines.iter().all(|line| line.rig.is_none()) {
            return Err(needs_rig(output));
        }
        let mut guard = self.guard(settings.rig.as_deref(), lines.iter().flat_map(Line::inputs));
        let rows = lines.iter().filter(|line| line.row.is_some());
        let shared = rows.flat_map(|line| line.rig.iter().chain([&line.source]));
        guard.protect(shared.collect::<BTreeSet<_>>());
        if !is_batch || is_set {
            guard.claim(&target, &lines[0].source)?;
        }
        if !is_batch && !is_set {
            return Ok(Plan { format, targets: vec![target], folder: None, set: None });
        }
        let (folder, each, set) = if is_set {
            set::check_one_rig(lines)?;
            (set::clips_folder(&target.path), Format::Json, Some(target.path))
        } else {
            (output.into(), format, None)
        };
        crate::target::check_writable(&folder, &folder)?;
        let targets = places::in_folder(lines, &folder, each, &mut guard)?;
        Ok(Plan { format, targets, folder: Some(folder), set })
    }

    /// Only cancellation stops the other lines.
    fn speak_all(&self, booth: &Booth, lines: &[Line], to: &[Target]) -> Result<Vec<LineOutcome>> {
        let is_alone = lines.len() == 1;
        let inner = if is_alone { self.progress.clone() } else { self.progress.muted() };
        let own: Vec<_> = self.share(lines.iter().zip(to)).collect();
        self.progress.begin("Speaking", own.len() as u64);
        let speak = |(line, target): (&Line, &Target)| {
            let mut warnings = line.warnings.clone();
            let result = match contained(|| booth.speak(line, target, &inner, &mut warnings)) {
                Err(error) if error.kind() == ErrorKind::Cancelled => return Err(error),
                result => result.map_err(|error| line.blame(error)),
            };
            self.progress.advance(u64::from(!is_alone))?;
            Ok(LineOutcome { id: line.id.clone(), input: line.source.clone(), result, warnings })
        };
        // Lines differ greatly in length, so threads take them one at a time.
        own.into_par_iter().with_max_len(1).map(speak).collect()
    }
}

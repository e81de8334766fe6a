//! Opens files of any kind, one after another. One that fails changes nothing.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use mimique_core::{Result, WarningKind};
use mimique_jobs::Runner;
use mimique_jobs::session::files::{self, Kind};
use mimique_jobs::session::speech;
use mimique_rig::Clip;

use crate::desk::Desk;
use crate::doc::Doc;
use crate::performance::Performance;
use crate::work::{Change, Head, Sound, Work, name_of};
use crate::workspace::Part;
use crate::{dialogue, fitting, posing, rigging};

pub(super) const OPENING: &str = "Opening";
const FIRST_RIG: &str = "builtin:macaque";
const FIRST_CLIP: &str = "builtin:lip-smack";

/// How far the start has come. Opening the first files can't be undone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Opening {
    Unstarted(Vec<PathBuf>),
    Starting,
    /// No rig among them would open, so the macaque has been asked for.
    FallingBack,
    Started,
}

impl Opening {
    pub fn new(files: Vec<PathBuf>) -> Self {
        Self::Unstarted(files)
    }

    pub fn tick(&mut self, desk: &mut Desk) {
        if let Self::Unstarted(files) = self {
            let given = std::mem::take(files);
            desk.open(if given.is_empty() {
                vec![FIRST_RIG.into(), FIRST_CLIP.into()]
            } else {
                given
            });
            *self = Self::Starting;
        }
        let is_asking = desk.question.is_some() || desk.browser.is_some();
        if is_asking || desk.is_running(OPENING) || desk.is_running(super::SAVING) {
            return;
        }
        let has_rig = !desk.rig().mesh.points.is_empty();
        if desk.to_open.is_empty() && *self == Self::Starting && !has_rig {
            desk.open([FIRST_RIG.into()]);
            *self = Self::FallingBack;
        } else if desk.to_open.is_empty() && has_rig && *self != Self::Started {
            desk.forget_history();
            *self = Self::Started;
        }
        if desk.to_open.is_empty() {
            return;
        }
        if !std::mem::replace(&mut desk.is_sorted, true) && (desk.to_open.len() > 1 || !has_rig) {
            // Clips, takes and lines are read for the rig, so rigs go first.
            let mut paths = Vec::from(std::mem::take(&mut desk.to_open));
            let sort = move |_: &mut Runner| {
                let is_rig = |path: &PathBuf| files::kind(path).is_ok_and(|kind| kind == Kind::Rig);
                let (mut sorted, rest): (Vec<_>, Vec<_>) = paths.drain(..).partition(is_rig);
                sorted.extend((sorted.is_empty() && !has_rig).then(|| FIRST_RIG.into()));
                Ok([sorted, rest].concat())
            };
            return desk.spawn(OPENING, sort, |desk, sorted| desk.to_open.extend(sorted));
        }
        let Some(path) = desk.to_open.pop_front() else { return };
        if path.exists() {
            desk.folder =
                std::path::absolute(&path).ok().and_then(|own| Some(own.parent()?.into()));
        }
        let (work, name) = (desk.work().clone(), name_of(&path));
        let label = format!("{OPENING} {name}");
        desk.spawn(
            label,
            move |runner| read(&path, &work, runner),
            move |desk, change| {
                desk.note(format!("Opened {name}"));
                desk.change(&format!("open {name}"), change);
            },
        );
    }
}

fn read(path: &Path, work: &Work, runner: &mut Runner) -> Result<Change> {
    let parts = [
        dialogue::Dialogue::open,
        posing::Posing::open,
        fitting::Fitting::open,
        rigging::Rigging::open,
    ];
    for open in parts {
        if let Some(change) = open(path, work, runner)? {
            return Ok(change);
        }
    }
    let Some((rig, remainder, clip)) = files::open_animated(runner, path)? else {
        let in_place = files::is_clip_saved_in_place(runner, path).then(|| path.to_owned());
        let (clip, following) = files::open_clip(runner, work.rig(), path)?;
        let (sound, clip) =
            (sound_of(&clip, path, runner), Performance::new(clip, Some(path.into())));
        return Ok(Change::new(|work| {
            (work.clip, work.sound) = (Doc::saved(clip, in_place), sound);
            if let Some(rig) = following {
                let head = work.head.with(rig);
                match work.head.is_unsaved() {
                    true => work.head.set(head),
                    // Opening the same two files gives the same rig, so there is nothing to save.
                    false => work.head = Doc::saved(head, work.head.path()),
                }
            }
        }));
    };
    let in_place = files::is_rig_saved_in_place(runner, path).then(|| path.to_owned());
    let head = Head { rig: Arc::new(rig), source: Some(path.into()), remainder };
    let head = Doc::saved(head, in_place);
    let animation = clip.map(|clip| {
        let sound = sound_of(&clip, path, runner);
        (Doc::saved(Performance::new(clip, Some(path.into())), None), sound)
    });
    Ok(Change::new(|work| {
        work.head = head;
        work.posing.pins.clear();
        if let Some(animation) = animation {
            (work.clip, work.sound) = animation;
        }
    }))
}

pub(crate) fn read_sound(path: PathBuf) -> Result<Arc<Sound>> {
    let speech::Sound { samples, rate, .. } = speech::Sound::read(&path)?;
    Ok(Arc::new(Sound { samples: samples.into(), rate, path: Some(path) }))
}

/// The sound that `clip` names. If it can't be read, the clip is silent and a warning says why.
fn sound_of(clip: &Clip, path: &Path, runner: &mut Runner) -> Option<Arc<Sound>> {
    let sound = files::sound_of(clip, path)?.and_then(read_sound);
    let warn = |error: mimique_core::Error| {
        runner.warnings.push_for(path, WarningKind::Missing, format!("it plays silently: {error}"));
    };
    sound.map_err(warn).ok()
}

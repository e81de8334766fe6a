//! Keeps the open clip, its sound and the script's lines in step, with work off the UI thread.

use std::path::PathBuf;
use std::sync::Arc;

use mimique_jobs::session::speech::{Column, Script, ScriptLine};

use super::{Open, Shown, booking, folded, line_on_show};
use crate::desk::Desk;
use crate::doc::Doc;
use crate::files::read_sound;
use crate::performance::Performance;
use crate::tasks::Task;
use crate::widgets::count;
use crate::work::{Change, Sound, Work};

/// How the labels of the jobs that regenerate lines start.
pub(super) const SPEAKING: &str = "Speaking";

/// Makes the line `index`, whose clip has been read if it can be, the open clip.
pub(super) fn show(work: &mut Work, index: usize) {
    let Some(open) = folded(work) else { return };
    (open.current, open.must_show) = (index, false);
    if open.line().performance().is_none() && open.line().error().is_none() {
        open.script.set(index, open.line().outdated());
    }
    let clip = open.line().performance().map(|made| made.clip().as_ref().clone());
    let source = open.script.clips().join(format!("{}.json", open.line().id()));
    let clip = Doc::saved(Performance::new(clip.unwrap_or_default(), Some(source)), None);
    open.shown = Some(Shown { first: clip.clone(), latest: clip.clone(), folded: clip.revision() });
    work.clip = clip;
    drop_other_sound(work);
}

fn drop_other_sound(work: &mut Work) {
    let audio = work.clip.tracks.audio.as_ref().map(PathBuf::from);
    work.sound.take_if(|sound| sound.path != audio);
}

/// Changes a cell of the current line, as one step. Its clip follows by itself.
pub(super) fn set_cell(desk: &mut Desk, label: &str, column: Column, value: &str) {
    let is_new = desk.work().dialogue.line().is_some_and(|line| line.cell(column) != value.trim());
    if let Some(open) = is_new.then(|| folded(desk.edit(label))).flatten() {
        open.script.set(open.current, open.line().with_cell(column, value));
        open.stamp.edit();
    }
}

/// Has the current line regenerated, as part of the last step.
pub(super) fn outdate(desk: &mut Desk) {
    if let Some(open) = folded(desk.amend()) {
        open.script.set(open.current, open.line().outdated());
    }
}

/// Puts `lines` in their places, but not where the line has changed since it was as in `before`.
fn land(work: &mut Work, before: &Script, lines: Vec<(usize, ScriptLine)>) {
    let Work { dialogue, clip, .. } = work;
    let Some(open) = dialogue.open.as_mut().map(|open| open.fold(clip)) else { return };
    for (index, line) in lines {
        let old = &before.lines()[index];
        if !open.script.lines().get(index).is_some_and(|now| Arc::ptr_eq(now, old)) {
            continue;
        }
        let is_new = !line.is_saved_as(old);
        let made = line.performance().filter(|_| index == open.current && open.shows(clip));
        if let Some((made, shown)) = made.filter(|_| is_new).zip(open.shown.as_mut()) {
            clip.edit().replace(made.clip().as_ref().clone());
            (shown.latest, shown.folded) = (clip.clone(), clip.revision());
        }
        if is_new {
            open.stamp.edit();
        }
        open.script.set(index, line);
    }
    if line_on_show(work).is_some() {
        drop_other_sound(work);
    }
}

/// Regenerates the lines at `indices`. With a `step` it was asked for, and is a step of its own.
pub(super) fn regenerate(desk: &mut Desk, indices: Vec<usize>, step: Option<&'static str>) {
    let booking = booking(desk.work());
    let Some(open) = folded(desk.amend()) else { return };
    let (before, stamp) = (open.script.clone(), open.stamp.clone());
    let label = match indices[..] {
        [only] => format!("{SPEAKING} {}", before.lines()[only].id()),
        _ => format!("{SPEAKING} {}", count(indices.len(), "line")),
    };
    let script = before.clone();
    let job = move |runner: &mut _| {
        if step.is_some() {
            booking.renew();
        }
        let lines = booking.speaker(runner)?.regenerate(runner, &script, &indices)?;
        Ok(indices.into_iter().zip(lines).collect::<Vec<_>>())
    };
    desk.spawn(label, job, move |desk, lines| {
        let open = desk.work().dialogue.open.as_ref();
        if !open.is_some_and(|open| open.stamp.is_same_document(&stamp)) {
            return;
        }
        let is_new =
            |(index, line): &&(usize, ScriptLine)| !line.is_saved_as(&before.lines()[*index]);
        let changed = lines.iter().filter(is_new).count();
        if step.is_some() {
            desk.note(summary(&lines, changed));
        }
        match step.filter(|_| changed > 0) {
            Some(step) => land(desk.edit(step), &before, lines),
            None => land(desk.amend(), &before, lines),
        }
    });
}

fn summary(lines: &[(usize, ScriptLine)], changed: usize) -> String {
    let failed = lines.iter().filter(|line| line.1.error().is_some()).count();
    let locked = lines.iter().filter(|line| line.1.is_locked() && line.1.error().is_none()).count();
    let same = lines.len().saturating_sub(changed + failed + locked);
    let others = [(same, "came out the same"), (locked, "locked"), (failed, "failed")];
    let others = others.iter().filter(|part| part.0 > 0).map(|(n, what)| format!(", {n} {what}"));
    format!("Made {} anew{}", count(changed, "line"), others.collect::<String>())
}

/// The tasks that the user didn't ask for by name.
#[derive(Default)]
pub(super) struct Flow {
    /// The line to show once its clip has been read, and the script that it is of.
    loading: Option<(usize, Doc<()>, Task<()>)>,
    /// The line that was last rehearsed, and while that goes on its task.
    rehearsing: Option<(Arc<ScriptLine>, Option<Task<()>>)>,
    /// The sound that was last asked for, and its task. One that failed is not asked for again.
    sounding: Option<(PathBuf, Option<Task<Arc<Sound>>>)>,
    /// The script in which stale lines were last looked for, so that a cancelled job stays so.
    checked: Option<Script>,
}

/// Shows the line `index`. Only displacing another file's clip is a step.
fn arrive(desk: &mut Desk, index: usize) {
    let work = desk.work();
    let is_ours =
        |open: &Open| open.owns(&work.clip) || open.shows(&work.clip) && !work.clip.is_unsaved();
    if work.dialogue.open.as_ref().is_some_and(is_ours) {
        show(desk.amend(), index);
        desk.transport.seek(0.0);
    } else {
        desk.change("show a line", Change::new(move |work| show(work, index)));
    }
}

impl Flow {
    /// The line that is on show, or soon will be.
    pub fn wanted(&self, open: &Open) -> usize {
        self.loading.as_ref().map_or(open.current, |loading| loading.0)
    }

    /// Shows the line `index`, once its clip has been read.
    pub fn go_to(&mut self, desk: &mut Desk, index: usize) {
        self.loading = None;
        let Some(open) = &desk.work().dialogue.open else { return };
        let (script, line) = (open.script.clone(), &open.script.lines()[index]);
        if index == open.current && open.owns(&desk.work().clip) {
            return;
        }
        if line.performance().is_some() || !line.has_clip() {
            return arrive(desk, index);
        }
        let task = desk.quietly(move |runner| script.load(index, &mut runner.warnings).map(drop));
        self.loading = Some((index, open.stamp.clone(), task));
    }

    pub fn tick(&mut self, desk: &mut Desk) {
        let Some(open) = &desk.work().dialogue.open else { return *self = Self::default() };
        if open.must_show {
            let index = open.current;
            show(desk.amend(), index);
        } else if open.new_home().is_some() {
            folded(desk.amend());
        } else if open.lags(&desk.work().clip) {
            let Work { dialogue, clip, .. } = desk.amend();
            dialogue.open.iter_mut().for_each(|open| open.follow(clip));
        }
        self.load(desk);
        self.sound(desk);
        // The rig that the lines are for may be among the files that are still opening.
        if desk.to_open.is_empty() && !desk.is_running("Open") && !desk.is_running(SPEAKING) {
            self.catch_up(desk);
            self.rehearse(desk);
        }
    }

    fn load(&mut self, desk: &mut Desk) {
        let Some((result, warnings)) = self.loading.as_ref().and_then(|l| l.2.poll()) else {
            return;
        };
        let Some((index, stamp, _)) = self.loading.take() else { return };
        let is_there = |open: &&mut Open| {
            open.stamp.is_same_document(&stamp) && index < open.script.lines().len()
        };
        let Some(open) = folded(desk.amend()).filter(is_there) else { return };
        if let Err(error) = result {
            open.script.set(index, open.script.lines()[index].failing(error));
        }
        desk.warn(&warnings);
        arrive(desk, index);
    }

    fn sound(&mut self, desk: &mut Desk) {
        let work = desk.work();
        let audio = line_on_show(work).and(work.clip.tracks.audio.as_deref()).map(PathBuf::from);
        let Some(path) = audio.filter(|_| work.sound.is_none()) else {
            return self.sounding = None;
        };
        self.sounding.take_if(|sounding| sounding.0 != path);
        let (_, task) = self.sounding.get_or_insert_with(|| {
            let file = path.clone();
            (path, Some(desk.quietly(move |_| read_sound(file))))
        });
        let Some((result, _)) = task.as_ref().and_then(Task::poll) else { return };
        *task = None;
        match result {
            Ok(sound) => desk.amend().sound = Some(sound),
            Err(error) => desk.note(format!("The line is silent: {error}")),
        }
    }

    /// Regenerates the lines whose cells have changed, once the user has let go of them.
    fn catch_up(&mut self, desk: &mut Desk) {
        let Some(script) = desk.work().dialogue.script() else { return };
        let is_checked = |old: &Script| std::ptr::eq(old.lines(), script.lines());
        let is_held = desk.context().input(|input| input.pointer.any_down())
            || desk.context().memory(|memory| memory.has_focus(super::text::id()));
        if is_held || self.checked.as_ref().is_some_and(is_checked) {
            return;
        }
        let lines = script.lines().iter().enumerate();
        let stale: Vec<_> = lines.filter(|line| line.1.is_stale()).map(|line| line.0).collect();
        if !stale.is_empty() {
            regenerate(desk, stale, None);
        }
        self.checked = desk.work().dialogue.script().cloned();
    }

    /// Hears the line that is on show, so that an edit of its phones can be acted at once.
    fn rehearse(&mut self, desk: &mut Desk) {
        let work = desk.work();
        let Some(open) = work.dialogue.open.as_ref().filter(|open| open.owns(&work.clip)) else {
            return self.rehearsing = None;
        };
        let (script, index) = (&open.script, open.current);
        let line = &script.lines()[index];
        self.rehearsing.take_if(|old| !Arc::ptr_eq(&old.0, line));
        if self.rehearsing.is_none() && line.performance().is_some_and(|made| !made.is_rehearsed())
        {
            let (booking, script) = (booking(work), script.clone());
            let task = desk
                .quietly(move |runner| booking.speaker(runner)?.rehearse(runner, &script, index));
            self.rehearsing = Some((line.clone(), Some(task)));
        }
        // A line that can't be heard says why when it is regenerated.
        if let Some((_, task)) = &mut self.rehearsing {
            task.take_if(|task| task.poll().is_some());
        }
    }
}

//! A script and its clips, from opening to saving.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_formats::output::write_file;
use mimique_formats::{references, text};
use mimique_words::without_sample_numbers;

use super::line::Cells;
use super::performance::absolute;
use super::{Column, Performance, ScriptLine};
use crate::speak::ledger::{Entry, Ledger};
use crate::speak::lines::{Line, Text, start_of};
use crate::speak::rewrite::{Change, rewrite};
use crate::speak::script::{self, COLUMNS};
use crate::speak::{places, set};
use crate::target::{Guard, file_in, parent, resolve, stem};
use crate::{Format, Runner, SpeakSettings};

/// What a new script starts as.
const HEADINGS: &str = "id,audio,text,emotion,seed,locked\n";
/// The folder beside a script that gets its clips, unless another has them.
const CLIPS: &str = "clips";

/// The lines of a script, and the folder of their native clips.
#[derive(Clone)]
pub struct Script {
    path: PathBuf,
    clips: PathBuf,
    /// The folders beyond its own that its rows may name.
    pub(super) allowed: Vec<PathBuf>,
    lines: Arc<Vec<Arc<ScriptLine>>>,
}

/// Whether the file at `path` has the headings of a script.
pub fn is_script(path: &Path) -> bool {
    start_of(path).is_ok_and(|start| script::is_script(&start))
}

fn file_of(id: &str) -> String {
    format!("{id}.{}", Format::Json.extension())
}

/// The folder, at most two below the script's, whose ledger knows most of `lines`.
fn find_clips(path: &Path, lines: &[Line]) -> PathBuf {
    const MOST_FOLDERS: usize = 200;
    let below = |folder: &Path| {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        let mut folders: Vec<_> = folders.map(|entry| entry.path()).collect();
        folders.sort();
        folders
    };
    let (home, usual) = (parent(path), parent(path).join(CLIPS));
    let children = below(home);
    let grandchildren = children.iter().take(MOST_FOLDERS).flat_map(|child| below(child));
    let nearest = [usual.clone(), set::clips_folder(path), home.into()];
    let folders = nearest.into_iter().chain(children.clone()).chain(grandchildren);
    let mut best = (0, usual);
    for folder in folders.take(10 * MOST_FOLDERS) {
        let Some(ledger) = Ledger::open(&folder).ok().filter(|l| !l.is_empty()) else { continue };
        let known = lines.iter().filter(|line| ledger.earlier(&file_of(&line.id)).is_some());
        best = Some((known.count(), folder)).filter(|found| found.0 > best.0).unwrap_or(best);
    }
    best.1
}

fn transcript_of(line: &Line) -> String {
    let mut line = Line { audio: line.audio.clone(), ..Line::default() };
    line.complete(&SpeakSettings::default());
    match line.text {
        Some(Text::File(path)) => {
            without_sample_numbers(&text::read_text(&path).unwrap_or_default()).trim().into()
        }
        _ => String::new(),
    }
}

impl Script {
    /// A script with no lines, which is to be saved at `path`.
    pub fn new(path: &Path) -> Self {
        let path = PathBuf::from(absolute(path));
        Self { clips: parent(&path).join(CLIPS), path, allowed: Vec::new(), lines: Arc::default() }
    }

    /// Reads the script at `path`, with what the ledger in `clips` knows of each line.
    ///
    /// Without `clips`, the folder is the one near the script that `speak` has written to.
    pub fn open(runner: &Runner, path: &Path, clips: Option<&Path>) -> Result<Self> {
        let allowed = runner.settings.allowed_folders.clone();
        let script = references::allowing(&allowed, || Self::read(path, clips))?;
        Ok(Self { allowed, ..script })
    }

    fn read(path: &Path, clips: Option<&Path>) -> Result<Self> {
        let (path, mut rows) = (PathBuf::from(absolute(path)), Vec::<(Cells, bool)>::new());
        let mut lines = script::parse(&path, &text::read_text(&path)?, |headings, row| {
            let cell = |name: &str| row.get(headings.iter().position(|heading| heading == name)?);
            let cells = COLUMNS.map(|name| cell(name).unwrap_or_default().trim().into());
            rows.push((cells, row.iter().skip(headings.len()).any(|cell| !cell.trim().is_empty())));
        })?;
        script::check_any(&lines, &path)?;
        let clips = clips.map_or_else(|| find_clips(&path, &lines), resolve);
        let mut failures = Vec::new();
        for (line, (_, has_strays)) in lines.iter_mut().zip(&rows) {
            let audio = line.audio.as_ref().filter(|_| line.flaw.is_none());
            let missing = audio.and_then(|file| Some(Error::io(file, &file.metadata().err()?)));
            failures.push(line.flaw.take_if(|_| !has_strays).or(missing));
        }
        let mut guard = Guard::default();
        guard.protect(lines.iter().flat_map(Line::inputs).chain([&*path]));
        let targets = places::in_folder(&mut lines, &clips, Format::Json, &mut guard)?;
        let ledger = Ledger::open(&clips)?;
        let all = lines.into_iter().zip(rows).zip(failures.into_iter().zip(targets));
        let all = all.map(|((line, (cells, _)), (failure, target))| {
            let had_clip = line.is_placed && target.path.is_file();
            let entry = ledger.earlier(&file_of(&line.id)).filter(|_| had_clip);
            let is_untold = line.text.is_none() && line.flaw.is_none() && failure.is_none();
            Arc::new(ScriptLine {
                transcript: if is_untold { transcript_of(&line) } else { String::new() },
                entry: entry.map(|entry| (entry.inputs.clone(), entry.heard.clone())),
                row: line.row.unwrap_or_default(),
                id: line.id,
                flaw: line.flaw,
                warnings: line.warnings,
                cells,
                had_clip,
                failure,
                ..ScriptLine::default()
            })
        });
        let lines = Arc::new(all.collect());
        Ok(Self { path, clips, lines, allowed: Vec::new() })
    }

    /// Its file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The folder of its clips, which is `speak`'s output.
    pub fn clips(&self) -> &Path {
        &self.clips
    }

    /// Its lines, in the script's order.
    pub fn lines(&self) -> &[Arc<ScriptLine>] {
        &self.lines
    }

    /// The same lines, which have never been saved, for a script at `path`.
    #[must_use]
    pub fn moved_to(&self, path: &Path) -> Self {
        Self { lines: self.lines.clone(), allowed: self.allowed.clone(), ..Self::new(path) }
    }

    /// The folders beyond its own that `speak` must be allowed for it.
    pub fn outside_folders(&self) -> BTreeSet<PathBuf> {
        let picked = self.lines.iter().filter_map(|line| line.picked_folder());
        let outside = picked.filter(|folder| !folder.starts_with(parent(&self.path)));
        outside.chain(self.allowed.iter().cloned()).collect()
    }

    /// The file that the line `index` has in `column`, if it may have it.
    pub fn file(&self, index: usize, column: Column) -> Option<PathBuf> {
        let line = self.lines[index].as_line(self, &SpeakSettings::default());
        match column {
            _ if line.flaw.is_some() => None,
            Column::Audio => line.audio,
            Column::Rig => line.rig,
            Column::Phones => line.phones,
            _ => None,
        }
    }

    /// The places of its lines: those that failed, then the doubtful, then by rising confidence.
    pub fn least_confident_first(&self) -> Vec<usize> {
        let rank = |index: &usize| {
            let (line, heard) = (&self.lines[*index], self.lines[*index].heard());
            let confidence = heard.filter(|h| !h.placeholder).and_then(|heard| heard.confidence);
            let is_sure = heard.is_none_or(|heard| heard.doubt.is_none());
            (line.error().is_none(), is_sure, (confidence.unwrap_or(2.0) * 1e3) as u32)
        };
        let mut order: Vec<_> = (0..self.lines.len()).collect();
        order.sort_by_cached_key(rank);
        order
    }

    /// Replaces the line `index`.
    pub fn set(&mut self, index: usize, line: ScriptLine) {
        Arc::make_mut(&mut self.lines)[index] = Arc::new(line);
    }

    /// Adds a line with no clip yet, named after its recording if it has one, and gives its place.
    pub fn add(&mut self, audio: Option<&Path>, text: &str) -> usize {
        let named = audio.map(|audio| stem(audio).to_string_lossy().replace('/', "_"));
        let named = named.filter(|name| places::flaw(name).is_none() && name.trim() == name);
        let numbered = (1..).map(|n| format!("{}_{n:03}", named.as_deref().unwrap_or("line")));
        let is_free = |id: &String| {
            self.lines.iter().all(|line| line.id.to_lowercase() != id.to_lowercase())
                && !file_in(&self.clips, id.as_ref(), "json").exists()
        };
        let id = named.clone().into_iter().chain(numbered).find(is_free).unwrap_or_default();
        let line = ScriptLine { is_picked: audio.is_some(), ..ScriptLine::default() };
        let line = line.with_cell(Column::Id, &id).with_cell(Column::Text, text);
        self.push(line.with_cell(Column::Audio, &audio.map(absolute).unwrap_or_default()))
    }

    /// Adds a line that has only its cells so far.
    pub(super) fn push(&mut self, mut line: ScriptLine) -> usize {
        line.row = self.lines.last().map_or(2, |last| last.row + 1);
        let read = line.as_line(self, &SpeakSettings::default());
        line.flaw = places::flaw(&read.id).map(|problem| Error::input(problem, "add it again"));
        line.transcript = if read.flaw.is_none() { transcript_of(&read) } else { String::new() };
        line.id = read.id;
        Arc::make_mut(&mut self.lines).push(Arc::new(line));
        self.lines.len() - 1
    }

    pub(super) fn read_clip(
        &self,
        line: &ScriptLine,
        warnings: &mut Warnings,
    ) -> Result<Option<Performance>> {
        let path = self.clips.join(file_of(&line.id));
        let read = || Performance::read(&path, line.entry.clone(), warnings);
        (line.had_clip && path.is_file()).then(read).transpose()
    }

    /// The performance of the line `index`, which is read from its file the first time.
    pub fn load(&self, index: usize, warnings: &mut Warnings) -> Result<Option<&Performance>> {
        let line = &self.lines[index];
        if line.performance().is_none()
            && let Some(read) = self.read_clip(line, warnings)?
        {
            line.stored.get_or_init(|| read);
        }
        Ok(line.performance())
    }

    /// The lines that differ from those of `saved`, each with the one that it replaces.
    pub(super) fn changes<'a>(
        &'a self,
        saved: &'a Self,
    ) -> impl Iterator<Item = (&'a ScriptLine, Option<&'a ScriptLine>)> {
        // Lines are only ever added at the end, so those in one place with one id are the same.
        let earlier = |(index, line): (usize, &'a Arc<ScriptLine>)| match saved
            .lines
            .get(index)
            .filter(|old| old.id == line.id)
        {
            Some(old) if Arc::ptr_eq(old, line) || old.is_saved_as(line) => None,
            old => Some((&**line, old.map(|old| &**old))),
        };
        self.lines.iter().enumerate().filter_map(earlier)
    }

    /// Whether it differs from `saved` in anything that saving writes.
    pub fn differs_from(&self, saved: &Self) -> bool {
        !Arc::ptr_eq(&self.lines, &saved.lines)
            && (self.lines.len() != saved.lines.len() || self.changes(saved).next().is_some())
    }

    /// Writes the cells, clips and ledger entries that differ from `saved`, or with none all of them.
    ///
    /// The cells go into the file as it now is, so whatever else has changed there stays.
    pub fn save(&self, saved: Option<&Self>, warnings: &mut Warnings) -> Result<()> {
        let nothing = Self::new(&self.path);
        let before = saved.unwrap_or(&nothing);
        let changes: Vec<_> = self.changes(before).filter(|pair| pair.0.is_editable()).collect();
        let original = match saved {
            Some(_) => text::read_bytes(&self.path)?,
            None => HEADINGS.into(),
        };
        let bytes = self.rewritten(&original, before, &changes, warnings)?;

        let is_new = |(line, old): &&(&ScriptLine, Option<&ScriptLine>)| {
            old.is_none_or(|old| !line.has_clip_of(old))
        };
        let clips = changes.iter().filter(is_new);
        let clips: Vec<_> = clips
            .filter_map(|(line, _)| Some((file_of(&line.id), line.performance()?, line.is_stale())))
            .collect();
        let ledger = Ledger::open(&self.clips)?;
        let taken = clips.iter().map(|clip| self.clips.join(&clip.0)).find(|path| path.exists());
        if let Some(path) = taken.filter(|_| saved.is_none()) {
            let advice = "save the new script in another folder";
            return Err(Error::input("another script's clip has this name", advice).in_file(path));
        }
        for (file, made, is_stale) in clips {
            ledger.forget(&file)?;
            made.write(&self.clips.join(&file), warnings)?;
            if let Some(heard) = made.heard.clone() {
                let inputs = if is_stale { String::new() } else { made.inputs.clone() };
                ledger.add(Entry { file, inputs, heard })?;
            }
        }
        ledger.close()?;
        for folder in self.outside_folders().iter().filter(|own| !self.allowed.contains(own)) {
            let message = format!(
                "it has a recording outside its folder; open or speak it with --allow-folder {}",
                folder.display()
            );
            warnings.push_for(&self.path, WarningKind::Missing, message);
        }
        if bytes == original && saved.is_some() {
            return Ok(());
        }
        write_file(&resolve(&self.path), |output| output.put(bytes))
    }

    fn rewritten(
        &self,
        original: &[u8],
        saved: &Self,
        changes: &[(&ScriptLine, Option<&ScriptLine>)],
        warnings: &mut Warnings,
    ) -> Result<Vec<u8>> {
        let on_disk = script::parse(&self.path, &text::decode(original), |_, _| {})?;
        let on_disk: HashSet<_> = on_disk.iter().map(|line| &*line.id).collect();
        let mut edits = Vec::new();
        for &(line, old) in changes {
            // A row that someone else has deleted comes back whole.
            let old = old.filter(|_| on_disk.contains(&*line.id));
            let is_new =
                |cell: &(usize, &String)| old.is_none_or(|old| old.cells[cell.0] != *cell.1);
            let written = |(column, cell): (usize, &String)| {
                let is_path = column == Column::Audio as usize && Path::new(cell).is_absolute();
                (
                    column,
                    if is_path {
                        places::relative(cell.as_ref(), &self.path)
                    } else {
                        cell.clone()
                    },
                )
            };
            let cells = line.cells.iter().enumerate().filter(is_new).map(written).collect();
            edits.push(Change { id: &line.id, cells: Some(cells) });
        }
        let is_gone =
            |old: &&Arc<ScriptLine>| self.lines.iter().rev().all(|line| line.id != old.id);
        let undone = saved.lines.iter().rev().take_while(is_gone);
        edits.extend(undone.map(|old| Change { id: &old.id, cells: None }));
        rewrite(&self.path, original, &edits, warnings)
    }
}

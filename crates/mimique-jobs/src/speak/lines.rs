//! Gathers the lines to perform from recordings, folders and scripts.

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_formats::speech::textgrid;
use mimique_hearing::Audio;

use super::{Analysis, SpeakSettings, script};
use crate::format::has_extension;
use crate::target::{file_in, resolve, stem};

/// The ending of the placeholder voices that we write, which are never lines themselves.
pub(crate) const PLACEHOLDER: &str = "placeholder.wav";

/// A file with one of these extensions is a line even if it is too damaged to be recognised.
const AUDIO: [&str; 10] =
    ["wav", "wave", "flac", "ogg", "oga", "opus", "mp3", "aif", "aiff", "m4a"];

/// Where a line's words are written.
#[derive(Clone, Debug)]
pub(crate) enum Text {
    Given(String),
    File(PathBuf),
}

/// One line of dialogue. What it leaves open comes from the settings.
#[derive(Clone, Debug, Default)]
pub(crate) struct Line {
    /// It names the result, and with the seed chooses the acting.
    pub id: String,
    /// The file that messages name.
    pub source: PathBuf,
    /// Its line of that file, if that is a script.
    pub row: Option<u64>,
    pub audio: Option<PathBuf>,
    /// A recording that is in no file.
    pub samples: Option<Arc<Audio>>,
    pub text: Option<Text>,
    pub phones: Option<PathBuf>,
    pub language: Option<String>,
    pub rig: Option<PathBuf>,
    pub emotion: Option<String>,
    pub intensity: Option<f64>,
    pub seed: Option<u64>,
    pub locked: bool,
    /// Why it can't be performed, if that is known already.
    pub flaw: Option<Error>,
    /// What is odd about it.
    pub warnings: Warnings,
    /// Whether its id gives it a file of its own in a batch's folder.
    pub is_placed: bool,
}

impl Line {
    pub fn is_recorded(&self) -> bool {
        self.audio.is_some() || self.samples.is_some()
    }

    pub fn emotion(&self) -> &str {
        self.emotion.as_deref().unwrap_or("neutral")
    }

    /// `error`, naming this line.
    pub fn blame(&self, error: Error) -> Error {
        let Some(row) = self.row else { return error.in_file(&self.source) };
        let place = format!("line {row} (\"{}\")", self.id);
        if error.file().is_none() {
            return error.at(place).in_file(&self.source);
        }
        let within = error.file().map(|file| file.display().to_string());
        let within = within.into_iter().chain(error.place().map(Into::into));
        let problem = within.chain([error.problem().into()]).collect::<Vec<_>>().join(": ");
        Error::input(problem, error.advice()).at(place).in_file(&self.source)
    }

    /// `error`, which concerns a place in its text.
    pub fn in_text(&self, error: Error) -> Error {
        match &self.text {
            Some(Text::File(path)) => error.in_file(path),
            _ if self.row.is_some() => error.at("its text"),
            _ if self.source.as_os_str().is_empty() => error.at("the text"),
            _ => error.in_file("--text"),
        }
    }

    /// The files that it reads.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        let text = self.text.iter().filter_map(|text| match text {
            Text::File(path) => Some(path),
            Text::Given(_) => None,
        });
        self.audio.iter().chain(&self.phones).chain(text).map(PathBuf::as_path)
    }

    /// Takes what it leaves open from the settings, or from beside its audio.
    pub fn complete(&mut self, settings: &SpeakSettings) {
        self.rig = self.rig.take().or_else(|| settings.rig.clone());
        self.language = self.language.take().or_else(|| settings.language.clone());
        self.emotion = self.emotion.take().or_else(|| settings.emotion.clone());
        self.intensity = self.intensity.or(settings.intensity);
        self.seed = self.seed.or(Some(settings.seed));
        let beside = |folder: Option<&Path>, extensions: &[&str]| {
            let audio = self.audio.as_deref()?;
            let (folder, stem) = (folder.or(audio.parent())?, audio.file_stem()?);
            let mut files = extensions.iter().map(|extension| file_in(folder, stem, extension));
            files.find(|file| file.is_file())
        };
        let grids = ["TextGrid", "textgrid"];
        let phones = match &settings.phones {
            Some(folder) if folder.is_dir() => {
                let by_id = file_in(folder, self.id.as_ref(), grids[0]);
                Some(by_id).filter(|file| file.is_file()).or_else(|| beside(Some(folder), &grids))
            }
            Some(file) => Some(file.clone()),
            None => beside(None, &grids).filter(|_| settings.analysis == Analysis::TextGrid),
        };
        let text = settings.text.clone().map(Text::Given);
        let text = text.or_else(|| beside(None, &["txt", "lab", "TXT", "LAB"]).map(Text::File));
        (self.text, self.phones) = (self.text.take().or(text), self.phones.take().or(phones));
        if self.phones.is_none() && settings.phones.is_some() && settings.analysis == Analysis::Auto
        {
            let message = "--phones has no TextGrid for it, so it was analysed";
            self.warnings.push(WarningKind::Missing, message);
        }
    }
}

/// The lines of a job.
pub(crate) struct Lines {
    pub lines: Vec<Line>,
    /// Whether they come from a folder, a script or several files.
    pub is_batch: bool,
}

pub(crate) fn start_of(path: &Path) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(4096).read_to_end(&mut start));
    read.map(|_| start).map_err(|cause| Error::io(path, &cause))
}

fn named_as_text(path: &Path) -> bool {
    ["txt", "lab"].iter().any(|extension| has_extension(path, extension))
}

pub(crate) fn named_as_audio(path: &Path) -> bool {
    AUDIO.iter().any(|extension| has_extension(path, extension))
}

/// Adds the recordings and transcripts in `folder` and below it, but not in `skipped`, with ids under `prefix`.
fn add_folder(lines: &mut Vec<Line>, folder: &Path, prefix: &str, skipped: &Path) -> Result<()> {
    let entries = std::fs::read_dir(folder).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
    let mut entries = entries.map_err(|cause| Error::io(folder, &cause))?;
    entries.sort_by_key(std::fs::DirEntry::file_name);
    for entry in entries {
        let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
        let id = format!("{prefix}{}", stem(&path).to_string_lossy());
        if name.starts_with('.') || name.ends_with(&format!(".{PLACEHOLDER}")) {
            continue;
        }
        // A link to a folder isn't followed, since it may lead round in a circle.
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            if resolve(&path) != skipped {
                add_folder(lines, &path, &format!("{prefix}{name}/"), skipped)?;
            }
        } else if named_as_text(&path) {
            let text = Some(Text::File(path.clone()));
            lines.push(Line { id, text, source: path, ..Line::default() });
        } else if path.is_file()
            && (named_as_audio(&path)
                || start_of(&path).is_ok_and(|start| mimique_hearing::is_audio(&start)))
        {
            lines.push(Line { id, audio: Some(path.clone()), source: path, ..Line::default() });
        }
    }
    Ok(())
}

/// The recordings in `folder`, or if it has none its transcripts.
fn of_folder(folder: &Path, output: &Path, warnings: &mut Warnings) -> Result<Vec<Line>> {
    let mut found = Vec::new();
    add_folder(&mut found, folder, "", &resolve(output))?;
    if found.is_empty() {
        let advice = "name a folder of WAV, FLAC, Ogg, Opus or MP3 files";
        return Err(Error::input("this folder holds no recording", advice).in_file(folder));
    }
    let (recorded, written): (Vec<_>, Vec<_>) = found.into_iter().partition(|l| l.audio.is_some());
    if recorded.is_empty() {
        return Ok(written);
    }
    // Beside recordings, a text of its own is as likely to be notes as a line.
    let ids: HashSet<_> = recorded.iter().map(|line| &line.id).collect();
    let mut alone = written.iter().filter(|line| !ids.contains(&line.id));
    if let Some(first) = alone.next() {
        let more = match alone.count() {
            0 => String::new(),
            count => format!(", like {count} more"),
        };
        let message =
            format!("it has no recording and was left out{more}; a script can give it a voice");
        warnings.push_for(&first.source, WarningKind::Dropped, message);
    }
    Ok(recorded)
}

impl Lines {
    /// The lines in `inputs`, or with none the settings' text. `output` is never searched.
    pub fn gather(
        inputs: &[PathBuf],
        output: &Path,
        settings: &SpeakSettings,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let mut all = Self { lines: Vec::new(), is_batch: inputs.len() > 1 };
        for input in inputs {
            all.add(input, output, warnings)?;
        }
        if inputs.is_empty() {
            if settings.text.is_none() {
                let advice = "give a recording, a folder or a script, or the words with --text";
                return Err(Error::usage("there is nothing to speak", advice));
            }
            all.lines.push(Line { id: "line".into(), source: "--text".into(), ..Line::default() });
        }
        let one_grid = settings.phones.as_ref().is_some_and(|phones| !phones.is_dir());
        if all.is_batch && (settings.text.is_some() || one_grid) {
            let advice = "put each line's .txt or .TextGrid beside its audio, or write a script";
            return Err(Error::usage("one text or TextGrid can't serve many lines", advice));
        }
        let edits = settings.edits.as_ref().filter(|edits| !edits.is_dir());
        if let Some(edits) = edits.filter(|_| all.is_batch) {
            let advice = "give --edits a folder with an <id>.json for each edited line";
            return Err(Error::usage("it is not a folder", advice).in_file(edits));
        }
        all.lines.iter_mut().for_each(|line| line.complete(settings));
        Ok(all)
    }

    fn add(&mut self, input: &Path, output: &Path, warnings: &mut Warnings) -> Result<()> {
        let mut line = Line { source: input.into(), ..Line::default() };
        line.id = stem(input).to_string_lossy().into();
        if input.is_dir() {
            self.is_batch = true;
            self.lines.extend(of_folder(input, output, warnings)?);
            return Ok(());
        }
        // A file that can't be opened is taken for a recording, which then fails alone.
        let start = if input.is_file() { start_of(input).unwrap_or_default() } else { Vec::new() };
        if start.is_empty() || mimique_hearing::is_audio(&start) || named_as_audio(input) {
            line.audio = Some(input.into());
        } else if textgrid::is_textgrid(&start) {
            line.phones = Some(input.into());
        } else if script::is_script(&start)
            || ["csv", "tsv"].iter().any(|e| has_extension(input, e))
        {
            self.is_batch = true;
            self.lines.extend(script::read(input)?);
            return Ok(());
        } else if named_as_text(input) {
            line.text = Some(Text::File(input.into()));
        } else {
            line.audio = Some(input.into());
        }
        self.lines.push(line);
        Ok(())
    }
}

//! Reads a CSV script: a row for each line of dialogue.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use csv::{ReaderBuilder, StringRecord};
use mimique_core::{Error, Result, WarningKind, closest};
use mimique_formats::{references, text};

use super::lines::{Line, Text};
use crate::content::builtin_name;
use crate::target::stem;

pub(crate) const COLUMNS: [&str; 10] =
    ["id", "audio", "text", "language", "rig", "emotion", "intensity", "seed", "locked", "phones"];

/// The row that names the columns.
#[derive(Default)]
pub(super) struct Header {
    pub delimiter: u8,
    /// How many rows, such as a title, come before it.
    pub skipped: usize,
    line: u64,
    pub headings: Vec<String>,
}

/// The earliest row near the top with the most known headings, under any delimiter.
pub(super) fn header(text: &str) -> Header {
    const MOST_TITLE_ROWS: usize = 20;
    let candidates = [b'\t', b';', b','].into_iter().flat_map(|delimiter| {
        let top = rows(text, delimiter).take(MOST_TITLE_ROWS).flatten().enumerate();
        top.map(move |(skipped, row)| Header {
            delimiter,
            skipped,
            line: row.position().map_or(1, csv::Position::line),
            headings: row.iter().map(|cell| cell.trim().to_lowercase()).collect(),
        })
    });
    let known = |cells: &[String]| cells.iter().filter(|c| COLUMNS.contains(&c.as_str())).count();
    candidates.max_by_key(|row| (known(&row.headings), Reverse(row.skipped))).unwrap_or_default()
}

pub(super) fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = csv::Result<StringRecord>> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true);
    builder.from_reader(text.as_bytes()).into_records()
}

/// Whether a file that starts so has a script's headings.
pub(crate) fn is_script(start: &[u8]) -> bool {
    let headings = header(&text::decode(start)).headings;
    let has = |name: &&str| headings.iter().any(|heading| heading == name);
    COLUMNS.iter().filter(|name| has(name)).count() > 1 && ["audio", "text"].iter().any(has)
}

/// The lines of the script at `path`. A row that is wrong gives a line with a flaw.
pub(crate) fn read(path: &Path) -> Result<Vec<Line>> {
    let lines = parse(path, &text::read_text(path)?, |_, _| {})?;
    check_any(&lines, path).map(|()| lines)
}

/// Fails if the script at `path` has no `lines`.
pub(crate) fn check_any(lines: &[Line], path: &Path) -> Result<()> {
    if lines.is_empty() {
        let advice = "add a row for each line under the headings";
        return Err(Error::input("the script has no lines", advice).in_file(path));
    }
    Ok(())
}

/// The lines in `text`, the content of `path`. It shows `each` the headings and each line's cells.
pub(crate) fn parse(
    path: &Path,
    text: &str,
    mut each: impl FnMut(&[String], &StringRecord),
) -> Result<Vec<Line>> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let Header { delimiter, skipped, line, headings } = header(&text);
    check_headings(&headings)
        .map_err(|error| error.at(format!("line {}", line.max(1))).in_file(path))?;
    let mut lines = Vec::new();
    let mut all = rows(&text, delimiter).skip(skipped + 1).peekable();
    // The reader counts from where the last row ended, before any blank lines.
    let start =
        |row: &StringRecord| row.position().map_or((0, 0), |at| (at.byte() as usize, at.line()));
    while let Some(row) = all.next() {
        let row = row.map_err(|cause| {
            Error::input(cause.to_string(), "save the script as CSV again").in_file(path)
        })?;
        let (first, number) = start(&row);
        let next = all.peek().and_then(|next| next.as_ref().ok());
        let written = &text[first..next.map_or(text.len(), |next| start(next).0)];
        let number = number + written.bytes().take_while(|&byte| byte == b'\n').count() as u64;
        if written.trim().contains('\n') && !quotes_close(written, delimiter) {
            let problem = "a quotation mark opens a cell and swallows the lines after it";
            let advice = "close it, and double any quotation marks inside the cell";
            return Err(Error::input(problem, advice).at(format!("line {number}")).in_file(path));
        }
        if row.iter().any(|cell| !cell.trim().is_empty()) {
            let mut line = Line { source: path.into(), row: Some(number), ..Line::default() };
            line.flaw = fill(&mut line, &headings, &row).err();
            each(&headings, &row);
            lines.push(line);
        }
    }
    Ok(lines)
}

/// Whether every cell of `row` that starts with a quotation mark also ends with one.
fn quotes_close(row: &str, delimiter: u8) -> bool {
    let (mut inside, mut previous) = (false, delimiter);
    let mut bytes = row.trim().bytes().peekable();
    while let Some(byte) = bytes.next() {
        if byte == b'"' && inside && bytes.next_if_eq(&b'"').is_none() {
            inside = false;
            if bytes.peek().is_some_and(|&next| next != delimiter) {
                return false;
            }
        } else if byte == b'"' && previous == delimiter {
            inside = true;
        }
        previous = byte;
    }
    !inside
}

/// Other columns, such as a speaker or notes, are welcome unless they look like a slip.
fn check_headings(headings: &[String]) -> Result<()> {
    let has = |name: &str| headings.iter().any(|heading| heading == name);
    for (index, heading) in headings.iter().enumerate() {
        let is_known = COLUMNS.contains(&heading.as_str());
        if is_known && headings[..index].contains(heading) {
            return Err(Error::input(
                format!("two columns are called \"{heading}\""),
                "remove one",
            ));
        }
        let absent = COLUMNS.into_iter().filter(|name| !has(name) && heading.len() > 3);
        if let Some(meant) = closest(heading, absent).filter(|_| !is_known) {
            let advice = format!("call it \"{meant}\", or something less like that to ignore it");
            return Err(Error::input(format!("there is no column \"{heading}\""), advice));
        }
    }
    if !["audio", "text", "phones"].into_iter().any(has) {
        let advice = format!("start it with a row of headings, from {}", COLUMNS.join(", "));
        return Err(Error::input("the script has neither an audio nor a text column", advice));
    }
    Ok(())
}

/// The number in the cell of `column`.
fn number<T: std::str::FromStr>(column: &str, cell: &str, advice: &str) -> Result<T> {
    let wrong = |_| Error::input(format!("the {column} can't be \"{cell}\""), advice);
    cell.replace(',', ".").parse().map_err(wrong)
}

pub(crate) fn fill(line: &mut Line, headings: &[String], row: &StringRecord) -> Result<()> {
    let cell = |name: &str| {
        let cell = row.get(headings.iter().position(|heading| heading == name)?)?;
        Some(cell.trim()).filter(|cell| !cell.is_empty())
    };
    let folder = line.source.parent().unwrap_or(Path::new("")).to_owned();
    let file = |cell: &str| match builtin_name(cell.as_ref()) {
        Some(_) => PathBuf::from(cell),
        // Scripts written on Windows are read elsewhere.
        None => folder.join(cell.replace('\\', "/")),
    };
    (line.audio, line.phones, line.rig) =
        (cell("audio").map(file), cell("phones").map(file), cell("rig").map(file));
    let by_file = line.audio.as_ref().or(line.phones.as_ref()).map(|path| stem(path));
    let id = cell("id").map(|id| id.replace('\\', "/"));
    line.id = id.or(by_file.map(|stem| stem.to_string_lossy().into())).unwrap_or_default();
    let is_file = |name: &&str| name.to_lowercase().ends_with(".toml");
    let named = [cell("audio"), cell("phones"), cell("rig"), cell("language").filter(is_file)];
    for name in named.into_iter().flatten() {
        references::follow(&line.source, name)?;
    }
    if row.iter().skip(headings.len()).any(|cell| !cell.trim().is_empty()) {
        let problem = format!("the row has {} cells under {} headings", row.len(), headings.len());
        return Err(Error::input(problem, "put quotation marks round a text that has commas"));
    }
    line.text = cell("text").map(|text| Text::Given(text.into()));
    let after = headings.iter().position(|heading| heading == "text").map(|column| column + 1);
    let is_spaced = |cell: &str| cell.starts_with(' ') && !cell.trim().is_empty();
    // Some writers put a space after every comma, but then the text has one too.
    if after
        .is_some_and(|after| row.get(after).is_some_and(is_spaced) && !is_spaced(&row[after - 1]))
    {
        let message = "its text may run on into the next cell; put quotation marks round a text that has commas";
        line.warnings.push(WarningKind::Guessed, message);
    }
    line.emotion = cell("emotion").map(Into::into);
    let language_file =
        cell("language").filter(is_file).map(|name| file(name).display().to_string());
    line.language = language_file.or(cell("language").map(Into::into));
    let intensity = |cell| number("intensity", cell, "use a number such as 0.5");
    line.intensity = cell("intensity").map(intensity).transpose()?;
    let seed = |cell| number("seed", cell, "use a whole number from 0, or leave it empty");
    // A table with gaps in a column of whole numbers is often saved with a point in each.
    line.seed =
        cell("seed").map(|cell| seed(cell.strip_suffix(".0").unwrap_or(cell))).transpose()?;
    let locked = cell("locked").unwrap_or_default();
    let wrong = || Error::input(format!("locked can't be \"{locked}\""), "use yes or no");
    line.locked = is_yes(locked).ok_or_else(wrong)?;
    Ok(())
}

/// Whether `cell` means yes, unless it means neither yes nor no.
pub(crate) fn is_yes(cell: &str) -> Option<bool> {
    match &*cell.to_lowercase() {
        "" | "0" | "false" | "no" | "n" => Some(false),
        "1" | "true" | "yes" | "y" | "x" | "locked" => Some(true),
        _ => None,
    }
}

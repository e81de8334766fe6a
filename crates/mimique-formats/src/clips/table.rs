//! Reads a table of numbers as programs and spreadsheets save it.
//!
//! The delimiter is the one under which the header has the most columns. The header is
//! the row that names a time column, or else the last row before the numbers begin.

use csv::StringRecord;
use mimique_core::{Error, Result, WarningKind, Warnings, limits};
use mimique_rig::{Clip, TimecodeLabel};

use super::columns::Column;
use super::cut::LastColumn;
use super::{check_size, folded};

/// What a column that isn't a control holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Seconds,
    Milliseconds,
    Frame,
    /// Live Link Face's count of values, which is 0 where tracking was lost.
    Count,
    /// One of [`Clip::HEAD_COLUMNS`].
    Head(usize),
}

impl Role {
    /// A leading apostrophe marks a control, whatever follows it.
    pub fn of(heading: &str) -> Option<Self> {
        let name = folded(heading);
        match &*name {
            _ if heading.starts_with('\'') => None,
            "time" | "times" | "timesec" | "timeseconds" | "seconds" | "timestamp" | "timecode" => {
                Some(Self::Seconds)
            }
            "timems" | "timestampms" | "milliseconds" => Some(Self::Milliseconds),
            "frame" | "frames" | "framenumber" | "frameindex" => Some(Self::Frame),
            "blendshapecount" => Some(Self::Count),
            _ => Clip::HEAD_COLUMNS.iter().position(|head| folded(head) == name).map(Self::Head),
        }
    }

    fn is_clock(heading: &str) -> bool {
        matches!(Self::of(heading), Some(Self::Seconds | Self::Milliseconds | Self::Frame))
    }
}

/// Whether a control's name needs an apostrophe, lest it be run as a formula or taken for time.
pub(super) fn needs_escape(name: &str) -> bool {
    let is_bare = name.trim() == name && !name.is_empty();
    !is_bare || name.starts_with(['=', '+', '-', '@', '\'']) || Role::of(name).is_some()
}

/// A number with a decimal point or comma, or with a percent sign.
pub(super) fn number(cell: &str) -> Option<f64> {
    fast_float2::parse(cell).ok().or_else(|| {
        let (digits, full) = cell.strip_suffix('%').map_or((cell, 1.0), |digits| (digits, 100.0));
        let plain = digits.trim().replace(',', ".").replace('−', "-");
        fast_float2::parse::<f64, _>(plain).ok().map(|number| number / full)
    })
}

/// The rows of `text` that aren't blank.
pub(super) fn records(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true);
    // Text in memory with rows of any length gives no errors.
    let records = builder.from_reader(text.as_bytes()).into_records().flatten();
    records.filter(|record| record.iter().any(|cell| !cell.trim().is_empty()))
}

/// The line of `text` on which `record` starts.
pub(super) fn line_of(text: &str, record: &StringRecord) -> u64 {
    // The parser's position is where the previous row ended, before any blank lines.
    record.position().map_or(0, |position| {
        let rest = text.as_bytes().iter().skip(position.byte() as usize);
        let breaks = rest.take_while(|byte| b"\r\n".contains(byte)).filter(|&&byte| byte == b'\n');
        position.line() + breaks.count() as u64
    })
}

fn starts_with_number(record: &StringRecord) -> bool {
    let first = record.iter().map(str::trim).find(|cell| !cell.is_empty());
    first.is_some_and(is_value)
}

fn is_value(cell: &str) -> bool {
    number(cell).is_some() || cell.parse::<TimecodeLabel>().is_ok()
}

/// Text in which a header was found.
pub(super) struct Table<'a> {
    text: &'a str,
    delimiter: u8,
    header: Vec<String>,
    /// The rows above the header, and those between it and the numbers.
    rows_above: usize,
    rows_below: usize,
    timecode: Option<usize>,
}

/// A table's contents.
#[derive(Default)]
pub(super) struct Sheet {
    /// The line of each row.
    pub lines: Vec<u64>,
    /// The timecode of each row, if the table has timecode.
    pub labels: Vec<TimecodeLabel>,
    pub controls: Vec<Column>,
    others: Vec<(Role, Column)>,
}

impl Sheet {
    pub fn column(&self, role: Role) -> Option<&Column> {
        self.others.iter().find(|other| other.0 == role).map(|other| &other.1)
    }

    pub fn blame(&self, row: usize, error: Error) -> Error {
        error.at(format!("line {}", self.lines[row]))
    }
}

impl<'a> Table<'a> {
    pub fn find(text: &'a str) -> Option<Self> {
        // A TRC marker file is a table with a time column too.
        if ["PathFileType", "ply\n", "ply\r", "["].iter().any(|start| text.starts_with(start))
            || text.bytes().take(4096).any(|byte| byte == 0)
        {
            return None;
        }
        // In a tie there is one column, so a comma is a decimal comma.
        let tables = [b',', b'\t', b';'].into_iter().filter_map(|d| Self::with_delimiter(text, d));
        tables.max_by_key(|table| {
            (table.header.iter().any(|h| Role::is_clock(h)), table.header.len())
        })
    }

    fn with_delimiter(text: &'a str, delimiter: u8) -> Option<Self> {
        let rows: Vec<_> = records(text, delimiter).take(50).collect();
        let numbers = rows.iter().skip(1).position(starts_with_number).map(|row| row + 1);
        let above = &rows[..numbers.unwrap_or(rows.len())];
        let names_time = |row: &StringRecord| row.iter().any(|cell| Role::is_clock(cell.trim()));
        let last_words = || Some(numbers? - 1).filter(|&row| !starts_with_number(&rows[row]));
        let rows_above = above.iter().rposition(names_time).or_else(last_words)?;
        let heading =
            |cell: &str| if cell.starts_with('\'') { cell } else { cell.trim() }.to_owned();
        let mut header: Vec<_> = rows[rows_above].iter().map(heading).collect();
        header.truncate(header.iter().rposition(|heading| !heading.is_empty())? + 1);

        let is_words = |row: &&StringRecord| !row.iter().any(|cell| is_value(cell.trim()));
        let rows_below = above[rows_above + 1..].iter().take_while(is_words).count();
        let is_timecode = |&column: &usize| {
            let mut cells = rows[rows_above + 1..].iter().filter_map(|row| row.get(column));
            Role::is_clock(&header[column]) && cells.any(|c| c.parse::<TimecodeLabel>().is_ok())
        };
        let timecode = (0..header.len()).find(is_timecode);
        Some(Self { text, delimiter, header, rows_above, rows_below, timecode })
    }

    /// Whether its times are `HH:MM:SS:FF` labels.
    pub fn has_timecode(&self) -> bool {
        self.timecode.is_some()
    }

    pub fn read(&self, warnings: &mut Warnings) -> Result<Sheet> {
        let width = limits::SHAPES.check(self.header.len())?;
        let mut sheet = Sheet::default();
        let mut columns = vec![Vec::new(); width];
        // The first cell in each column that isn't a number.
        let mut faults: Vec<Option<Error>> = vec![None; width];
        let (mut last_column, mut last_line) = (LastColumn::default(), 0);
        let rows = records(self.text, self.delimiter).skip(self.rows_above + 1 + self.rows_below);
        for row in rows.filter(|row| !row[0].starts_with(['#', '`']) || row.len() >= width.max(2)) {
            let line = line_of(self.text, &row);
            let at = |error: Error| error.at(format!("line {line}"));
            let used = row.iter().rev().skip_while(|cell| cell.trim().is_empty()).count();
            let is_lost = self.has_timecode() && used == 2 && row[1].trim() == "0" && width > 2;
            if !is_lost && (row.len() < width || used > width) {
                let problem = format!("it has {} cells, but the header has {width}", row.len());
                let advice = match row.len() < width {
                    true => "the file may be cut short, so export or copy it again",
                    false => "name every column, and write decimal points if commas part the cells",
                };
                return Err(at(Error::input(problem, advice)));
            }
            sheet.lines.push(line);
            check_size(sheet.lines.len(), width).map_err(at)?;
            if !is_lost && row.len() == width && self.may_be_cut() {
                last_column.push(row[width - 1].trim());
                last_line = line;
            }
            if let Some(column) = self.timecode {
                sheet.labels.push(row[if is_lost { 0 } else { column }].parse().map_err(at)?);
            }
            for (index, values) in columns.iter_mut().enumerate() {
                let cell =
                    if is_lost || Some(index) == self.timecode { "" } else { row[index].trim() };
                let value = if cell.is_empty() { Some(f64::NAN) } else { number(cell) };
                let is_sound = cell.is_empty() || value.is_some_and(f64::is_finite);
                values.push(value.unwrap_or(f64::NAN));
                if !is_sound && faults[index].is_none() {
                    let problem = format!("\"{cell}\" is not a finite number");
                    let error = Error::input(problem, "correct the cell, or leave it empty");
                    let error = at(error.at(format!("column \"{}\"", self.header[index])));
                    if value.is_some() {
                        return Err(error);
                    }
                    faults[index] = Some(error);
                }
            }
        }
        if sheet.lines.is_empty() {
            return Err(Error::input("it has a header but no rows of numbers", "export it again"));
        }
        self.warn_if_cut(&last_column, last_line, warnings);
        if self.rows_above + self.rows_below > 0 {
            let count = self.rows_above + self.rows_below;
            warnings.push(
                WarningKind::Dropped,
                format!("{count} row(s) of text by the header were skipped"),
            );
        }
        self.sort_columns(columns.into_iter().zip(faults), sheet, warnings)
    }

    fn may_be_cut(&self) -> bool {
        !self.text.ends_with(char::is_whitespace)
    }

    /// Warns if the text stops in a short last cell of `column`, which is on `line`.
    fn warn_if_cut(&self, column: &LastColumn, line: u64, warnings: &mut Warnings) {
        if let Some(cell) = column.short_end()
            && self.text.lines().count() as u64 == line
        {
            let message = format!(
                "line {line} has no line break and ends in \"{cell}\", which is shorter than the \
                 numbers above it; if the file is cut short, export or copy it again"
            );
            warnings.push(WarningKind::Repaired, message);
        }
    }

    /// Files each column as a control or by its role, and drops those that hold only notes.
    fn sort_columns(
        &self,
        columns: impl Iterator<Item = (Vec<f64>, Option<Error>)>,
        mut sheet: Sheet,
        warnings: &mut Warnings,
    ) -> Result<Sheet> {
        let mut first_fault = None;
        for (index, ((values, fault), heading)) in columns.zip(&self.header).enumerate() {
            let (is_blank, role) = (values.iter().all(|value| value.is_nan()), Role::of(heading));
            if let Some(fault) = fault {
                if !is_blank || role.is_some() || mimique_rig::vocabulary::is_known(heading) {
                    return Err(fault);
                }
                warnings.push(
                    WarningKind::Dropped,
                    format!("the text column \"{heading}\" was left out"),
                );
                first_fault.get_or_insert(fault);
                continue;
            }
            // Data frames number their rows in a first column without a name.
            let is_row_numbers =
                index == 0 && values.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
            if Some(index) == self.timecode || (heading.is_empty() && (is_blank || is_row_numbers))
            {
                continue;
            }
            let name =
                heading.strip_prefix('\'').filter(|name| needs_escape(name)).unwrap_or(heading);
            let column = Column { name: name.to_owned(), values };
            let fail = |problem| {
                let error = Error::input(problem, "give each column a name of its own");
                Err(error.at(format!("column {} (\"{heading}\")", index + 1)))
            };
            match role {
                _ if heading.is_empty() => return fail("it has numbers but no name"),
                Some(role) if sheet.column(role).is_some() => {
                    return fail("it repeats an earlier column");
                }
                Some(role) => sheet.others.push((role, column)),
                None => sheet.controls.push(column),
            }
        }
        first_fault.filter(|_| sheet.controls.is_empty()).map_or(Ok(sheet), Err)
    }
}

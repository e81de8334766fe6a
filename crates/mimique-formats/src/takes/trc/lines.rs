//! The lines and cells of a text file that is too large to hold.

use std::borrow::Cow;
use std::ops::Range;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use mimique_core::{Result, limits};

use crate::takes::source::SharedFile;
use crate::text::decode;

/// Where a line lies in its file.
pub(super) struct Line {
    /// Counted from one.
    pub number: usize,
    pub bytes: Range<u64>,
}

pub(super) struct TextFile {
    file: SharedFile,
    /// `None` for encodings with one byte for each ASCII character.
    utf16: Option<&'static Encoding>,
}

impl TextFile {
    pub fn new(file: SharedFile) -> Result<Self> {
        let utf16 = match file.header_bytes(0, 2)?[..] {
            [0xff, 0xfe] | [1..=255, 0] => Some(UTF_16LE),
            [0xfe, 0xff] | [0, 1..=255] => Some(UTF_16BE),
            _ => None,
        };
        Ok(Self { file, utf16 })
    }

    /// Every line that isn't empty, whether it ends in LF, CRLF or CR.
    pub fn lines(&self) -> Result<Vec<Line>> {
        const CHUNK: u64 = 1 << 16;
        let (width, low) = self.utf16.map_or((1, 0), |order| (2, usize::from(order == UTF_16BE)));
        let (mut lines, mut start, mut number, mut previous) = (Vec::new(), 0, 1, 0);
        for chunk in (0..self.file.length).step_by(CHUNK as usize) {
            let bytes = self.file.header_bytes(chunk, CHUNK.min(self.file.length - chunk))?;
            for (at, unit) in (chunk..).step_by(width).zip(bytes.chunks_exact(width)) {
                let ascii = if width == 1 || unit[1 - low] == 0 { unit[low] } else { b'?' };
                if ascii == b'\n' || ascii == b'\r' {
                    lines.extend((at > start).then_some(Line { number, bytes: start..at }));
                    number += usize::from((previous, ascii) != (b'\r', b'\n'));
                    start = at + width as u64;
                }
                previous = ascii;
            }
            // Not every line is a frame, so this is only a bound on memory.
            limits::FRAMES.check(lines.len() / 2)?;
        }
        let bytes = start..self.file.length;
        lines.extend((!bytes.is_empty()).then_some(Line { number, bytes }));
        Ok(lines)
    }

    /// Whether the file ends with no line break after `line`.
    pub fn ends_in(&self, line: &Line) -> bool {
        line.bytes.end == self.file.length
    }

    pub fn read(&self, line: &Line) -> Result<String> {
        let length = line.bytes.end - line.bytes.start;
        limits::LINE.check(length).map_err(|error| error.at(format!("line {}", line.number)))?;
        let bytes = self.file.header_bytes(line.bytes.start, length)?;
        let text = self.utf16.map_or_else(|| decode(&bytes), |order| order.decode(&bytes).0);
        Ok(text.into_owned())
    }
}

/// What separates the cells of a file whose `DataRate` line is `header`.
pub(super) fn delimiter(header: &str) -> char {
    ['\t', ';', ',', '|'].into_iter().find(|&mark| header.contains(mark)).unwrap_or('\t')
}

/// The cells of `line`, without spaces or a spreadsheet's quotes. With no `delimiter` in
/// it, they are its words.
pub(super) fn cells(line: &str, delimiter: char) -> Vec<Cow<'_, str>> {
    if !line.trim_end().contains(delimiter) {
        return line.split_whitespace().map(Cow::Borrowed).collect();
    }
    // The state is the last character that wasn't a space, and whether a quote is open.
    let (mut last, mut quoted, mut opened) = (delimiter, false, false);
    let ends_cell = |c: char| {
        opened = if last == delimiter && !quoted { c == '"' } else { opened };
        quoted ^= opened && c == '"';
        last = if c == ' ' { last } else { c };
        c == delimiter && !quoted
    };
    fn unquote(cell: &str) -> Cow<'_, str> {
        match cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')) {
            Some(inner) => inner.trim().replace("\"\"", "\"").into(),
            None => cell.into(),
        }
    }
    line.split(ends_cell).map(|cell| unquote(cell.trim())).collect()
}

/// A line of numbers.
pub(super) struct Row<'a> {
    pub cells: Vec<Cow<'a, str>>,
    /// Whether delimiters alone part the cells, so that an empty one has a place.
    pub has_columns: bool,
}

impl<'a> Row<'a> {
    pub fn of(line: &'a str, delimiter: char) -> Self {
        let cells = cells(line, delimiter);
        if delimiter == '\t' && cells.iter().any(|cell| cell.contains(' ')) {
            return Self {
                cells: line.split_whitespace().map(Cow::from).collect(),
                has_columns: false,
            };
        }
        Self { cells, has_columns: line.contains(delimiter) }
    }

    /// Whether its last number could have lost digits, for all that its neighbour shows.
    pub fn may_end_early(&self) -> bool {
        let [.., before, last] = &self.cells[..] else { return false };
        let decimals = |cell: &str| cell.split_once(['.', ',']).map(|parts| parts.1.len());
        !last.is_empty() && (decimals(last).is_none() || decimals(last) != decimals(before))
    }
}

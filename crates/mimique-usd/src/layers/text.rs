//! A USDA layer with stubs for its long arrays, made in one pass and with its lines kept.

use std::io::{BufRead, BufReader, Read};

use mimique_core::{Result, limits};
use mimique_formats::text::decode;

use super::bulk::{Blob, Bulk, MOST_STUBS, STUB};
use crate::damaged;

/// An array of fewer bytes stays where it is.
const SHORTEST: usize = 256;

struct Scanner<'a> {
    blob: Blob,
    input: BufReader<Blob>,
    place: u64,
    line: usize,
    kept: Vec<u8>,
    arrays: &'a mut Vec<Bulk>,
    /// How many numbers an element of the last array type has, and whether they are integers.
    element: Option<(usize, bool)>,
}

/// The text of the layer in `blob`, whose long arrays are added to `arrays`.
pub fn lighten(mut blob: Blob, arrays: &mut Vec<Bulk>) -> Result<Vec<u8>> {
    if blob.head(5)? != b"#usda" {
        // An editor may have saved it with a byte order mark, as UTF-16, or below an empty line.
        let text = decode(&blob.to_bytes()?).trim_start().to_owned();
        if !text.starts_with("#usda") {
            return Err(damaged("it doesn't begin as a USD file does"));
        }
        blob = Blob::of_bytes(text.into());
    }
    let input = BufReader::with_capacity(1 << 16, blob.clone());
    let mut scanner =
        Scanner { blob, input, place: 0, line: 1, kept: Vec::new(), arrays, element: None };
    scanner.scan().map_err(|error| error.at(format!("line {}", scanner.line)))?;
    Ok(match String::from_utf8(scanner.kept) {
        Ok(text) => text.into(),
        Err(legacy) => decode(legacy.as_bytes()).into_owned().into(),
    })
}

impl Scanner<'_> {
    fn peek(&mut self) -> Result<Option<u8>> {
        Ok(self.input.fill_buf().map_err(|cause| damaged(cause.to_string()))?.first().copied())
    }

    fn skip(&mut self) -> Result<Option<u8>> {
        let byte = self.peek()?;
        if byte.is_some() {
            self.input.consume(1);
            self.place += 1;
        }
        Ok(byte)
    }

    fn keep(&mut self) -> Result<Option<u8>> {
        let byte = self.skip()?;
        self.kept.extend(byte);
        self.line += usize::from(byte == Some(b'\n'));
        Ok(byte)
    }

    fn scan(&mut self) -> Result<()> {
        let mut depth = 0_usize;
        while let Some(byte) = self.keep()? {
            match byte {
                b'#' if self.place == 1 => self.first_line()?,
                b'#' => self.comment()?,
                b'/' if self.peek()? == Some(b'/') => self.comment()?,
                b'/' if self.peek()? == Some(b'*') => self.long_comment()?,
                b'"' | b'\'' | b'@' => self.quoted(byte)?,
                b'<' => while self.keep()?.is_some_and(|byte| !matches!(byte, b'>' | b'\n')) {},
                b'[' if self.array()? => {}
                b'(' | b'[' | b'{' => depth = limits::NESTING.check(depth + 1)?,
                b')' | b']' | b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            limits::BYTES.check(self.kept.len())?;
        }
        if depth > 0 { Err(damaged("the file is cut short")) } else { Ok(()) }
    }

    /// Keeps the mark and the version, since the parser takes no space or remark after them.
    fn first_line(&mut self) -> Result<()> {
        while self.peek()?.is_some_and(|byte| byte != b'\n') {
            limits::LINE.check(self.place)?;
            self.keep()?;
        }
        let words = self.kept.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        self.kept = words.take(2).collect::<Vec<_>>().join(&b' ');
        Ok(())
    }

    fn long_comment(&mut self) -> Result<()> {
        self.keep()?;
        while let Some(byte) = self.keep()? {
            if byte == b'*' && self.peek()? == Some(b'/') {
                return self.keep().map(drop);
            }
        }
        Err(damaged("the file ends inside a comment"))
    }

    fn comment(&mut self) -> Result<()> {
        self.kept.pop();
        while self.peek()?.is_some_and(|byte| byte != b'\n') {
            self.skip()?;
        }
        Ok(())
    }

    /// Copies a string or an asset path, after its first `mark`. Three marks open and close too.
    fn quoted(&mut self, mark: u8) -> Result<()> {
        let mut needed = 1;
        if self.peek()? == Some(mark) {
            self.keep()?;
            if self.peek()? != Some(mark) {
                return Ok(());
            }
            self.keep()?;
            needed = 3;
        }
        let mut run = 0;
        while run < needed {
            let byte = self.keep()?.ok_or_else(|| damaged("the file ends inside a string"))?;
            run = if byte == mark { run + 1 } else { 0 };
            if byte == b'\\' && mark != b'@' {
                self.keep()?;
            }
        }
        Ok(())
    }

    /// After a `[`, deals with all up to its `]` if that is an array of numbers, and says so.
    fn array(&mut self) -> Result<bool> {
        if self.peek()? == Some(b']') {
            let before = self.kept[..self.kept.len() - 1].trim_ascii_end();
            match before.rsplit(|byte| !byte.is_ascii_alphanumeric()).next().unwrap_or_default() {
                b"" => {}
                b"int" => self.element = Some((1, true)),
                b"float" => self.element = Some((1, false)),
                b"float2" | b"texCoord2f" => self.element = Some((2, false)),
                b"float3" | b"point3f" | b"vector3f" | b"normal3f" | b"color3f" => {
                    self.element = Some((3, false));
                }
                _ => self.element = None,
            }
        }
        while self.peek()?.is_some_and(|byte| byte.is_ascii_whitespace()) {
            self.keep()?;
        }
        let is_numeric = matches!(self.peek()?, Some(b'0'..=b'9' | b'-' | b'+' | b'.' | b'('));
        let Some((width, is_integer)) = self.element.filter(|_| is_numeric) else {
            return Ok(false);
        };
        let (start, first_line, end) = (self.place, self.line, self.kept.len());
        let mut bounded = (&mut self.input).take(limits::BYTES.most() as u64);
        let read = bounded.read_until(b']', &mut self.kept);
        let length = read.map_err(|cause| damaged(cause.to_string()))?;
        if self.kept.last() != Some(&b']') {
            return Err(damaged("the file ends inside an array"));
        }
        let text = &self.kept[end..];
        let lines = if text.contains(&b'\n') { text.split(|&b| b == b'\n').count() - 1 } else { 0 };
        if length >= SHORTEST && self.arrays.len() < MOST_STUBS {
            let number = self.arrays.len();
            self.kept.truncate(end);
            self.kept.resize(end + lines, b'\n');
            let stub = match width {
                1 => format!("{STUB}, {number}]"),
                2 => format!("({STUB}, {number})]"),
                _ => format!("({STUB}, {number}, 0)]"),
            };
            self.kept.extend(stub.bytes());
            let blob = self.blob.slice(start, length as u64 - 1)?;
            self.arrays.push(Bulk::Text { blob, line: first_line, width, is_integer });
        }
        (self.place, self.line) = (start + length as u64, first_line + lines);
        Ok(true)
    }
}

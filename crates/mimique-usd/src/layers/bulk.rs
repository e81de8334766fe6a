//! Arrays that stay in their file until they are needed.

use std::io::{Read, Seek, SeekFrom};
use std::sync::Arc;

use mimique_core::{Result, limits};
use mimique_formats::takes::SharedFile;

use crate::damaged;
use crate::scene::Value;

/// The first number of a stub, whose second is the number of its array.
pub const STUB: i32 = -16_777_213;
/// An `f32` can't number more stubs.
pub const MOST_STUBS: usize = 1 << 24;

#[derive(Clone, Debug)]
enum Store {
    File(Arc<SharedFile>),
    Memory(Arc<[u8]>),
}

/// A stretch of bytes. As a reader it has a position of its own.
#[derive(Clone, Debug)]
pub struct Blob {
    store: Store,
    start: u64,
    pub length: u64,
    position: u64,
}

impl Blob {
    pub fn of_file(file: SharedFile) -> Self {
        Self { length: file.length, store: Store::File(Arc::new(file)), start: 0, position: 0 }
    }

    pub fn of_bytes(bytes: Vec<u8>) -> Self {
        Self {
            length: bytes.len() as u64,
            store: Store::Memory(bytes.into()),
            start: 0,
            position: 0,
        }
    }

    pub fn slice(&self, start: u64, length: u64) -> Result<Self> {
        if start.saturating_add(length) > self.length {
            return Err(damaged("the file is cut short"));
        }
        Ok(Self { store: self.store.clone(), start: self.start + start, length, position: 0 })
    }

    fn fill(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let start = self.start + offset;
        match &self.store {
            Store::File(file) => file.read_at(start, buffer)?,
            Store::Memory(bytes) => {
                buffer.copy_from_slice(&bytes[start as usize..][..buffer.len()])
            }
        }
        Ok(())
    }

    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; limits::BYTES.check(self.length)?];
        self.fill(0, &mut bytes).map(|()| bytes)
    }

    /// At most its first `count` bytes.
    pub fn head(&self, count: u64) -> Result<Vec<u8>> {
        self.slice(0, count.min(self.length))?.to_bytes()
    }

    /// The little-endian number of `width` bytes at `offset`.
    pub fn number(&self, offset: u64, width: u64) -> Result<u64> {
        let bytes = self.slice(offset, width)?.to_bytes()?;
        Ok(bytes.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte)))
    }
}

impl Read for Blob {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let count = self.length.saturating_sub(self.position).min(buffer.len() as u64);
        if count > 0 {
            self.fill(self.position, &mut buffer[..count as usize])
                .map_err(std::io::Error::other)?;
        }
        self.position += count;
        Ok(count as usize)
    }
}

impl Seek for Blob {
    fn seek(&mut self, to: SeekFrom) -> std::io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.length.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(std::io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

/// An array in a file.
#[derive(Clone, Debug)]
pub enum Bulk {
    /// Little-endian `f32`.
    Floats(Blob),
    /// What stands between the brackets, from this line on. Tuples have `width` numbers.
    Text { blob: Blob, line: usize, width: usize, is_integer: bool },
}

impl Bulk {
    pub fn load(&self) -> Result<Value> {
        match self {
            Self::Floats(blob) => {
                let bytes = blob.to_bytes()?;
                Ok(Value::Floats(
                    bytes.as_chunks().0.iter().map(|&n| f32::from_le_bytes(n)).collect(),
                ))
            }
            Self::Text { blob, line, width, is_integer } => {
                let bytes = blob.to_bytes()?;
                let parsed = match is_integer {
                    true => parse(&bytes, *width).map(Value::Numbers),
                    false => parse(&bytes, *width).map(Value::Floats),
                };
                parsed.map_err(|at| {
                    let line = line + bytes[..at].iter().filter(|&&byte| byte == b'\n').count();
                    let near = String::from_utf8_lossy(&bytes[at..bytes.len().min(at + 12)]);
                    let problem =
                        format!("an array of numbers is damaged at \"{}\"", near.escape_debug());
                    damaged(problem).at(format!("line {line}"))
                })
            }
        }
    }
}

/// The numbers in `text`, or the place of a fault.
fn parse<T: fast_float2::FastFloat>(
    text: &[u8],
    width: usize,
) -> std::result::Result<Vec<T>, usize> {
    let (mut numbers, mut at, mut tuples) = (Vec::with_capacity(text.len() / 10), 0, 0);
    // Whether a number came last, so that only a comma or a bracket may follow.
    let mut is_after_number = false;
    while let Some(&byte) = text.get(at) {
        at += match byte {
            b' ' | b'\t' | b'\r' | b'\n' => 1,
            b',' | b'(' => {
                is_after_number = false;
                1
            }
            b')' if numbers.len() == (tuples + 1) * width => {
                tuples += 1;
                1
            }
            b'#' => text[at..].iter().take_while(|&&byte| byte != b'\n').count(),
            _ if is_after_number => return Err(at),
            _ => {
                let (number, length) = fast_float2::parse_partial(&text[at..]).map_err(|_| at)?;
                numbers.push(number);
                is_after_number = true;
                length
            }
        };
    }
    if width == 1 || numbers.len() == tuples * width { Ok(numbers) } else { Err(at) }
}

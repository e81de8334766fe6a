//! Ogawa, the container: a tree of groups whose leaves are blocks of data, linked by file offsets.

use std::io::{Seek, SeekFrom};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use mimique_core::{Error, Result, limits};
use mimique_formats::output::Output;
use mimique_formats::takes::SharedFile;

pub const SIGNATURE: &[u8] = b"Ogawa";
pub const HDF5_SIGNATURE: &[u8] = b"\x89HDF\r\n\x1a\n";
/// What follows the signature once the writer has finished: a mark, and version 1.
const FINISHED: [u8; 3] = [0xff, 0, 1];
const IS_DATA: u64 = 1 << 63;

/// The refusal of a file that contradicts itself.
pub fn damaged(problem: impl Into<String>) -> Error {
    Error::input(problem, "export or copy the cache again")
}

/// A child of a group: the place of a group or of data. Place zero is empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Link(u64);

impl Link {
    pub const NO_DATA: Self = Self(IS_DATA);
}

/// Bytes that lie within the file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub start: u64,
    pub length: u64,
}

pub struct Reader {
    pub file: SharedFile,
    pub root: Link,
    /// How much more of the tree may be read. No sound file has more tree than bytes, so this
    /// ends any cycle.
    allowance: AtomicU64,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        let file = SharedFile::open(path)?;
        let header = file.header_bytes(0, 16)?;
        if header.starts_with(HDF5_SIGNATURE) {
            return Err(Error::input(
                "it is in Alembic's old HDF5 form, and Mimique reads only Ogawa",
                "export it again as Ogawa, or run `abcconvert -toOgawa` on it",
            ));
        }
        let mut header = Bytes(&header);
        if header.take(SIGNATURE.len())? != SIGNATURE {
            return Err(damaged("it doesn't begin as an Alembic file does"));
        }
        match header.array()? {
            FINISHED => {}
            [0xff, ..] => return Err(damaged("it is in an unknown version of Ogawa")),
            _ => return Err(damaged("the program that wrote it never finished it")),
        }
        let root = Link(u64::from_le_bytes(header.array()?));
        Ok(Self { allowance: AtomicU64::new(2 * file.length), file, root })
    }

    /// What follows the count at `place`, at `width` bytes for each.
    fn counted(&self, place: u64, width: u64) -> Result<Span> {
        if place == 0 {
            return Ok(Span::default());
        }
        let cut = || damaged("the file is cut short or damaged").at(format!("byte {place}"));
        let room = self.file.length.checked_sub(place + 8).ok_or_else(cut)?;
        let mut count = [0; 8];
        self.file.read_at(place, &mut count)?;
        let length = u64::from_le_bytes(count).saturating_mul(width);
        if length > room { Err(cut()) } else { Ok(Span { start: place + 8, length }) }
    }

    /// Where the data of `link` lie.
    pub fn span(&self, link: Link) -> Result<Span> {
        match link.0.checked_sub(IS_DATA) {
            Some(place) => self.counted(place, 1),
            None => Err(damaged("a group stands where data should").at(format!("byte {}", link.0))),
        }
    }

    pub fn bytes(&self, span: Span) -> Result<Vec<u8>> {
        limits::BYTES.check(span.length)?;
        self.file.header_bytes(span.start, span.length)
    }

    fn tree(&self, span: Span) -> Result<Vec<u8>> {
        let spend = |left: u64| left.checked_sub(span.length);
        let spent = self.allowance.fetch_update(Relaxed, Relaxed, spend);
        spent.map_err(|_| damaged("its objects contain one another"))?;
        self.bytes(span)
    }

    /// Data that describe the tree, as against samples.
    pub fn description(&self, link: Link) -> Result<Vec<u8>> {
        self.tree(self.span(link)?)
    }

    pub fn children(&self, group: Link) -> Result<Vec<Link>> {
        if group.0 >= IS_DATA {
            let place = format!("byte {}", group.0 - IS_DATA);
            return Err(damaged("data stand where a group should").at(place));
        }
        let bytes = self.tree(self.counted(group.0, 8)?)?;
        Ok(bytes.as_chunks().0.iter().map(|&link| Link(u64::from_le_bytes(link))).collect())
    }
}

/// The unread part of a block.
pub struct Bytes<'a>(pub &'a [u8]);

impl<'a> Bytes<'a> {
    pub fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(|| damaged("a header is cut short"))
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.take(N).map(|bytes| std::array::from_fn(|index| bytes[index]))
    }

    /// An unsigned number of `width` bytes.
    pub fn number(&mut self, width: usize) -> Result<usize> {
        Ok(self.take(width)?.iter().rfold(0, |number, &byte| number << 8 | usize::from(byte)))
    }

    /// Text after its length, which has `width` bytes.
    pub fn text(&mut self, width: usize) -> Result<String> {
        let length = limits::LINE.check(self.number(width)?)?;
        Ok(String::from_utf8_lossy(self.take(length)?).into_owned())
    }
}

/// Writes children before their groups, and the root's place last.
pub struct Writer<'a, 'b> {
    output: &'a mut Output<'b>,
    place: u64,
}

impl<'a, 'b> Writer<'a, 'b> {
    pub fn new(output: &'a mut Output<'b>) -> Result<Self> {
        output.put([SIGNATURE, &FINISHED, &[0; 8]].concat())?;
        Ok(Self { output, place: 16 })
    }

    fn counted(&mut self, count: usize, parts: &[&[u8]]) -> Result<u64> {
        if count == 0 {
            return Ok(0);
        }
        let start = self.place;
        for part in [&(count as u64).to_le_bytes()[..]].iter().chain(parts) {
            self.output.put(part)?;
            self.place += part.len() as u64;
        }
        Ok(start)
    }

    pub fn data(&mut self, parts: &[&[u8]]) -> Result<Link> {
        let length = parts.iter().map(|part| part.len()).sum();
        self.counted(length, parts).map(|place| Link(place | IS_DATA))
    }

    pub fn group(&mut self, children: &[Link]) -> Result<Link> {
        let links: Vec<_> = children.iter().map(|link| link.0.to_le_bytes()).collect();
        self.counted(children.len(), &[links.as_flattened()]).map(Link)
    }

    pub fn finish(self, root: Link) -> Result<()> {
        self.output.seek(SeekFrom::Start(8)).map_err(|cause| self.output.failure(&cause))?;
        self.output.put(root.0.to_le_bytes())
    }
}

//! Text as editors and spreadsheets save it.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, SHIFT_JIS, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use mimique_core::{Error, Result, limits};

/// Reads a whole file, unless it is beyond [`limits::BYTES`].
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let failed = |cause| Error::io(path, &cause);
    let check = |length: u64| limits::BYTES.check(length).map_err(|error| error.in_file(path));
    let file = File::open(path).map_err(failed)?;
    let mut bytes = Vec::with_capacity(check(file.metadata().map_err(failed)?.len())?);
    // A pipe or a device states no length.
    let length = file.take(limits::BYTES.most() as u64 + 1).read_to_end(&mut bytes);
    check(length.map_err(failed)? as u64).map(|_| bytes)
}

/// Reads a whole text file. See [`decode`].
pub fn read_text(path: &Path) -> Result<String> {
    Ok(decode(&read_bytes(path)?).into_owned())
}

/// Decodes UTF-8 or UTF-16, with or without a byte-order mark, Shift-JIS, or else Windows-1252.
///
/// Lines may end in LF or CRLF. In a file with no LF at all, each CR becomes one.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let text = decode_as_written(bytes);
    if text.contains('\n') { text } else { text.replace('\r', "\n").into() }
}

/// As [`decode`], with the line ends left as they are.
pub fn decode_as_written(bytes: &[u8]) -> Cow<'_, str> {
    let (encoding, mark) = encoding_of(bytes);
    encoding.decode_without_bom_handling(&bytes[mark..]).0
}

/// `text` in the encoding of `original`, with any byte-order mark, if that would read back the same.
pub fn encode_like(text: &str, original: &[u8]) -> Option<Vec<u8>> {
    let (encoding, mark) = encoding_of(original);
    let mut bytes = original[..mark].to_vec();
    if encoding == UTF_16LE || encoding == UTF_16BE {
        let order = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        bytes.extend(text.encode_utf16().flat_map(order));
    } else {
        bytes.extend_from_slice(&encoding.encode(text).0);
    }
    (decode_as_written(&bytes) == text).then_some(bytes)
}

/// The encoding of `bytes`, and the length of their byte-order mark.
fn encoding_of(bytes: &[u8]) -> (&'static Encoding, usize) {
    let unmarked = || match unmarked_utf16(bytes) {
        Some(encoding) => encoding,
        None if std::str::from_utf8(bytes).is_ok() => UTF_8,
        None if is_shift_jis(bytes) => SHIFT_JIS,
        None => WINDOWS_1252,
    };
    Encoding::for_bom(bytes).unwrap_or_else(|| (unmarked(), 0))
}

/// The byte order in which the start reads as alphabetic or Japanese text.
fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let start = match bytes {
        [1..=127, 0, _, 0, ..] => return Some(UTF_16LE),
        [0, 1..=127, 0, ..] => return Some(UTF_16BE),
        _ => &bytes[..bytes.len().min(96)],
    };
    let units = start.as_chunks::<2>().0;
    let is_plain = |&byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    if units.len() < 2 || units.contains(&[0, 0]) || start.iter().all(is_plain) {
        return None;
    }
    let count = |read: fn([u8; 2]) -> u16| {
        let is_text = |unit| matches!(unit, 9..=0x6ff | 0x2013..=0x201d | 0x3041..=0x30ff);
        units.iter().filter(|&&unit| is_text(read(unit))).count()
    };
    let (little, big) = (count(u16::from_le_bytes), count(u16::from_be_bytes));
    let order = if little >= big { UTF_16LE } else { UTF_16BE };
    (little.max(big) >= units.len().div_ceil(3).max(2)).then_some(order)
}

fn is_shift_jis(bytes: &[u8]) -> bool {
    let mut sample = Vec::new();
    for line in bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| !line.is_ascii()) {
        sample.extend_from_slice(line);
        if sample.len() > 4096 {
            break;
        }
    }
    // The bytes may be only the start of a file, cut inside a character.
    let text = SHIFT_JIS.decode_without_bom_handling(&sample).0;
    let letters: Vec<char> = text.trim_end_matches(char::REPLACEMENT_CHARACTER).chars().collect();
    // Windows-1252's `it’s` is valid Shift-JIS, but gives one ideograph among Latin letters.
    let is_wide = |c: &char| matches!(c, '\u{3000}'..='\u{9fff}' | '\u{ff01}'..='\u{ff5e}');
    let is_kana = |c: &char| matches!(c, '\u{3041}'..='\u{30ff}');
    if letters.contains(&char::REPLACEMENT_CHARACTER) {
        return false;
    }
    // Shift-JIS punctuation starts with this byte, which Windows-1252 leaves unused.
    if sample.contains(&0x81) {
        return true;
    }
    if !letters.windows(2).any(|pair| pair.iter().all(is_wide)) {
        return false;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&sample[..sample.len().min(8192)], false);
    letters.iter().any(is_kana)
        || !letters.iter().any(char::is_ascii_alphabetic)
        || detector.guess(None, Utf8Detection::Deny) == SHIFT_JIS
}

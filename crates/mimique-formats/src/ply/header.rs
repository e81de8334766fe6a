//! The text that declares a PLY file's elements.

use mimique_core::{Error, Result, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    Ascii,
    LittleEndian,
    BigEndian,
}

impl Encoding {
    pub(super) fn keyword(self) -> &'static str {
        match self {
            Self::Ascii => "ascii",
            Self::LittleEndian => "binary_little_endian",
            Self::BigEndian => "binary_big_endian",
        }
    }
}

/// A type of number, with its size in bytes.
#[derive(Clone, Copy)]
pub(super) enum Scalar {
    Signed(usize),
    Unsigned(usize),
    Float(usize),
}

impl Scalar {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "char" | "int8" => Self::Signed(1),
            "short" | "int16" => Self::Signed(2),
            "int" | "int32" => Self::Signed(4),
            "int64" => Self::Signed(8),
            "uchar" | "uint8" => Self::Unsigned(1),
            "ushort" | "uint16" => Self::Unsigned(2),
            "uint" | "uint32" => Self::Unsigned(4),
            "uint64" => Self::Unsigned(8),
            "float" | "float32" => Self::Float(4),
            "double" | "float64" => Self::Float(8),
            _ => return None,
        })
    }
}

pub(super) struct Property {
    pub name: String,
    /// The type of its length, if it is a list.
    pub length: Option<Scalar>,
    pub scalar: Scalar,
}

pub(super) struct Element {
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
}

pub(super) struct Header {
    pub encoding: Encoding,
    pub elements: Vec<Element>,
}

/// Whether `start`, the first bytes of a file, are PLY's signature.
pub(crate) fn is_ply(start: &[u8]) -> bool {
    let word = start.trim_ascii_start().get(..4);
    word.is_some_and(|word| word.trim_ascii_end().eq_ignore_ascii_case(b"ply"))
}

impl Header {
    /// The header of `bytes`, and the data after it.
    pub fn split(bytes: &[u8]) -> Result<(Self, &[u8])> {
        let fail = |problem: String| Error::input(problem, "export the mesh again");
        let (mut encoding, mut elements, mut end) = (None, Vec::<Element>::new(), 0);
        for (index, line) in bytes.split_inclusive(|&byte| byte == b'\n').enumerate() {
            end += line.len();
            limits::LINE.check(line.len())?;
            let line = String::from_utf8_lossy(line);
            let lower = line.to_ascii_lowercase();
            let words: Vec<&str> = lower.split_whitespace().collect();
            let mut declare = |name: &str, length, scalar| {
                let property =
                    Property { name: name.into(), length, scalar: Scalar::named(scalar)? };
                elements.last_mut().map(|element| element.properties.push(property))
            };
            let understood = match words[..] {
                ["end_header"] => {
                    let encoding =
                        encoding.ok_or_else(|| fail("its header has no format".into()))?;
                    for element in elements.iter().filter(|element| element.name == "vertex") {
                        limits::VERTICES.check(element.count)?;
                    }
                    return Ok((Self { encoding, elements }, &bytes[end..]));
                }
                ["format", name, ..] => {
                    let all = [Encoding::Ascii, Encoding::LittleEndian, Encoding::BigEndian];
                    encoding = all.into_iter().find(|encoding| encoding.keyword() == name);
                    encoding.map(drop)
                }
                ["element", name, count] => count.parse().ok().map(|count| {
                    elements.push(Element { name: name.into(), count, properties: Vec::new() });
                }),
                ["property", "list", length, scalar, name] => {
                    Scalar::named(length).and_then(|length| declare(name, Some(length), scalar))
                }
                ["property", scalar, name] => declare(name, None, scalar),
                ["element" | "property", ..] => None,
                _ => Some(()),
            };
            understood.ok_or_else(|| {
                let problem =
                    format!("\"{}\" is not a PLY declaration", line.trim().escape_debug());
                fail(problem).at(format!("line {}", index + 1))
            })?;
        }
        Err(fail("it ends inside its header".into()))
    }
}

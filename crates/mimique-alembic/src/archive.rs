//! Alembic's objects, properties and samples, as Ogawa holds them.

use std::path::Path;

use mimique_core::{Result, limits};

use crate::ogawa::{Bytes, Link, Reader, Span, damaged};

/// The length of the digest before each sample.
pub const KEY: usize = 16;
/// The time per cycle that marks samples with no cycle.
pub const ACYCLIC: f64 = f64::MAX / 32.0;
/// The metadata index that says that the text follows in place.
pub const INLINE: usize = 0xff;

/// The bits of a property's header.
pub mod flags {
    pub const COMPOUND: usize = 0;
    pub const SCALAR: usize = 1;
    pub const ARRAY: usize = 2;
    pub const HAS_CLOCK: usize = 0x100;
    pub const HAS_CHANGES: usize = 0x200;
    pub const SAME_LENGTH: usize = 0x400;
    pub const CONSTANT: usize = 0x800;
}

/// The codes of the types of number.
pub mod pod {
    pub const BOOL: usize = 0;
    pub const U8: usize = 1;
    pub const I8: usize = 2;
    pub const U32: usize = 5;
    pub const I32: usize = 6;
    pub const U64: usize = 7;
    pub const F32: usize = 10;
    pub const F64: usize = 11;
}

/// The value of `key` in metadata, which is `key=value;key=value`.
pub fn lookup<'a>(metadata: &'a str, key: &str) -> Option<&'a str> {
    metadata.split(';').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='))
}

/// When samples lie: at `times`, and then again every `cycle`.
#[derive(Clone, Debug)]
pub struct Clock {
    cycle: f64,
    times: Vec<f64>,
}

impl Clock {
    pub fn time(&self, index: usize) -> f64 {
        let count = self.times.len();
        match self.cycle >= ACYCLIC {
            true => self.times[index.min(count - 1)],
            false => self.times[index % count] + self.cycle * (index / count) as f64,
        }
    }

    /// Of `count` samples, the one at or before `time`, and how far that is towards the next.
    pub fn locate(&self, count: usize, time: f64) -> (usize, f64) {
        let (mut before, mut after) = (0, count);
        while before + 1 < after {
            let middle = before.midpoint(after);
            *(if self.time(middle) <= time + SAME_TIME { &mut before } else { &mut after }) =
                middle;
        }
        let (start, end) = (self.time(before), self.time(before + 1));
        let is_between = before + 1 < count && time > start + SAME_TIME && end > time;
        (before, if is_between { (time - start) / (end - start) } else { 0.0 })
    }
}

/// Samples closer than this many seconds are at one time.
pub const SAME_TIME: f64 = 1e-6;

/// An object of the scene's tree.
pub struct Object {
    pub name: String,
    pub metadata: String,
    group: Link,
}

/// A property's header.
#[derive(Clone, Debug, Default)]
pub struct Property {
    pub name: String,
    pub metadata: String,
    pub pod: usize,
    /// How many numbers an element has.
    pub extent: usize,
    pub count: usize,
    pub clock: usize,
    kind: usize,
    /// The first and last samples that differ from the one before. Only those are stored.
    changes: [usize; 2],
    group: Link,
}

impl Property {
    pub fn is_compound(&self) -> bool {
        self.kind == flags::COMPOUND
    }
}

/// A property whose samples can be read.
#[derive(Debug)]
pub struct Samples {
    pub property: Property,
    stored: Vec<Link>,
}

impl Samples {
    /// Whether all its samples are the same.
    pub fn is_constant(&self) -> bool {
        self.stored.iter().all(|&link| link == self.stored[0])
    }

    fn link(&self, index: usize) -> Link {
        let [first, last] = self.property.changes;
        self.stored[if index < first || last == 0 { 0 } else { index.min(last) - first + 1 }]
    }
}

pub struct Archive {
    pub reader: Reader,
    pub metadata: String,
    pub clocks: Vec<Clock>,
    pub top: Object,
    shared_metadata: Vec<String>,
}

impl Archive {
    pub fn open(path: &Path) -> Result<Self> {
        let reader = Reader::open(path)?;
        let [_, _, top, metadata, clocks, shared, ..] = reader.children(reader.root)?[..] else {
            return Err(damaged("it is an Ogawa file, but no Alembic archive"));
        };
        let metadata = String::from_utf8_lossy(&reader.description(metadata)?).into_owned();
        let clocks = read_clocks(Bytes(&reader.description(clocks)?))?;
        let shared = reader.description(shared)?;
        let (mut shared, mut shared_metadata) = (Bytes(&shared), vec![String::new()]);
        while !shared.0.is_empty() && shared_metadata.len() < INLINE {
            shared_metadata.push(shared.text(1)?);
        }
        let top = Object { name: String::new(), metadata: String::new(), group: top };
        Ok(Self { reader, metadata, clocks, top, shared_metadata })
    }

    fn metadata(&self, index: usize, bytes: &mut Bytes, width: usize) -> Result<String> {
        match self.shared_metadata.get(index) {
            Some(metadata) => Ok(metadata.clone()),
            None if index == INLINE => bytes.text(width),
            None => Err(damaged("a header names metadata that doesn't exist")),
        }
    }

    /// The properties and the children of `object`.
    pub fn contents(&self, object: &Object) -> Result<(Vec<Property>, Vec<Object>)> {
        const HASHES: usize = 32;
        let links = self.reader.children(object.group)?;
        let [properties, ref groups @ .., headers] = links[..] else {
            return Ok(Default::default());
        };
        limits::OBJECTS.check(groups.len())?;
        let headers = self.reader.description(headers)?;
        let mut bytes = Bytes(&headers[..headers.len().saturating_sub(HASHES)]);
        let child = |&group: &Link| {
            let (name, index) = (bytes.text(4)?, bytes.number(1)?);
            Ok(Object { name, metadata: self.metadata(index, &mut bytes, 4)?, group })
        };
        let children = groups.iter().map(child).collect::<Result<_>>()?;
        Ok((self.properties(properties)?, children))
    }

    /// The properties within the compound one called `name`, or none if there is no such one.
    pub fn within(&self, properties: &[Property], name: &str) -> Result<Vec<Property>> {
        let compound = properties.iter().find(|p| p.name == name && p.is_compound());
        compound.map_or(Ok(Vec::new()), |compound| self.properties(compound.group))
    }

    fn properties(&self, compound: Link) -> Result<Vec<Property>> {
        let links = self.reader.children(compound)?;
        let Some((&headers, groups)) = links.split_last() else { return Ok(Vec::new()) };
        limits::OBJECTS.check(groups.len())?;
        let headers = self.reader.description(headers)?;
        let mut bytes = Bytes(&headers);
        groups.iter().map(|&group| self.property(&mut bytes, group)).collect()
    }

    fn property(&self, bytes: &mut Bytes, group: Link) -> Result<Property> {
        let info = bytes.number(4)?;
        let width = 1 << (info >> 2 & 3).min(2);
        let mut property = Property { kind: info & 3, group, ..Property::default() };
        if !property.is_compound() {
            (property.pod, property.extent) = (info >> 4 & 0xf, info >> 12 & 0xff);
            property.count = bytes.number(width)?;
            if info & flags::HAS_CHANGES != 0 {
                property.changes = [bytes.number(width)?, bytes.number(width)?];
            } else if info & flags::CONSTANT == 0 {
                property.changes = [1, property.count.saturating_sub(1)];
            }
            if info & flags::HAS_CLOCK != 0 {
                property.clock = bytes.number(width)?;
            }
        }
        property.name = bytes.text(width)?;
        property.metadata = self.metadata(info >> 20 & 0xff, bytes, width)?;
        Ok(property)
    }

    /// The samples of the property called `name`, if it has any.
    pub fn samples(&self, properties: &[Property], name: &str) -> Result<Option<Samples>> {
        let is_it = |p: &&Property| p.name == name && !p.is_compound() && p.count > 0;
        let Some(property) = properties.iter().find(is_it).cloned() else { return Ok(None) };
        limits::FRAMES.check(property.count)?;
        // An array's dimensions follow each of its samples, whose length says as much.
        let step = if property.kind == flags::SCALAR { 1 } else { 2 };
        let stored: Vec<_> =
            self.reader.children(property.group)?.into_iter().step_by(step).collect();
        let [first, last] = property.changes;
        let needed = if last == 0 { 1 } else { (last + 2).saturating_sub(first).max(2) };
        if stored.len() < needed || last != 0 && first > last || property.clock >= self.clocks.len()
        {
            return Err(damaged(format!("\"{name}\" lacks the samples that its header promises")));
        }
        Ok(Some(Samples { property, stored }))
    }

    /// The sample at or before `time`, and how far that is towards the next.
    pub fn locate(&self, samples: &Samples, time: f64) -> (usize, f64) {
        self.clocks[samples.property.clock].locate(samples.property.count, time)
    }

    /// Where the numbers of a sample lie.
    pub fn span(&self, samples: &Samples, index: usize) -> Result<Span> {
        let Span { start, length } = self.reader.span(samples.link(index))?;
        Ok(Span {
            start: start + length.min(KEY as u64),
            length: length.saturating_sub(KEY as u64),
        })
    }

    /// Whether two samples hold the same numbers.
    pub fn are_same(&self, samples: &Samples, [a, b]: [usize; 2]) -> Result<bool> {
        let bytes = |index| self.reader.bytes(self.span(samples, index)?);
        Ok(samples.link(a) == samples.link(b) || bytes(a)? == bytes(b)?)
    }

    /// The numbers of a sample, whatever their type.
    pub fn numbers(&self, samples: &Samples, index: usize) -> Result<Vec<f64>> {
        fn each<const N: usize, T: Into<f64>>(bytes: &[u8], read: fn([u8; N]) -> T) -> Vec<f64> {
            bytes.as_chunks().0.iter().map(|&number| read(number).into()).collect()
        }
        let bytes = self.reader.bytes(self.span(samples, index)?)?;
        Ok(match samples.property.pod {
            pod::BOOL | pod::U8 => each(&bytes, u8::from_le_bytes),
            pod::I8 => each(&bytes, i8::from_le_bytes),
            pod::U32 => each(&bytes, u32::from_le_bytes),
            pod::I32 => each(&bytes, i32::from_le_bytes),
            pod::F32 => each(&bytes, f32::from_le_bytes),
            pod::F64 => each(&bytes, f64::from_le_bytes),
            _ => return Err(damaged(format!("\"{}\" has the wrong type", samples.property.name))),
        })
    }

    /// The numbers that hold at `time`.
    pub fn held(&self, samples: &Samples, time: f64) -> Result<Vec<f64>> {
        self.numbers(samples, self.locate(samples, time).0)
    }

    /// The numbers at `time`, on straight lines between samples of one length.
    pub fn blended(&self, samples: &Samples, time: f64) -> Result<Vec<f64>> {
        let (index, share) = self.locate(samples, time);
        let mut numbers = self.numbers(samples, index)?;
        if share > 0.0 {
            let next = self.numbers(samples, index + 1)?;
            if next.len() == numbers.len() {
                numbers.iter_mut().zip(next).for_each(|(a, b)| *a += (b - *a) * share);
            }
        }
        Ok(numbers)
    }
}

fn read_clocks(mut bytes: Bytes) -> Result<Vec<Clock>> {
    let mut clocks = Vec::new();
    while !bytes.0.is_empty() {
        let (_most_samples, cycle) = (bytes.number(4)?, f64::from_le_bytes(bytes.array()?));
        let count = limits::FRAMES.check(bytes.number(4)?)?;
        let times = bytes.take(8 * count)?.as_chunks().0;
        let times: Vec<f64> = times.iter().map(|&time| f64::from_le_bytes(time)).collect();
        if times.is_empty() || !times.iter().all(|time| time.is_finite()) || cycle.is_nan() {
            return Err(damaged("its sample times are not numbers"));
        }
        clocks.push(Clock { cycle, times });
        limits::OBJECTS.check(clocks.len())?;
    }
    Ok(clocks)
}

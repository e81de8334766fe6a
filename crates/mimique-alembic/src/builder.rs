//! Writes an archive from its leaves up: samples, then properties, then objects.

use mimique_core::Result;
use mimique_formats::output::Output;

use crate::archive::{ACYCLIC, INLINE, KEY, flags};
use crate::digest::digest;
use crate::ogawa::{Link, Writer};

/// The oldest release of the library that reads all that we write: 1.5.8.
const LIBRARY_VERSION: i32 = 10508;

/// The bytes of a sample, and their key.
#[derive(Default)]
pub struct Sample {
    key: [u8; KEY],
    bytes: Vec<u8>,
}

impl Sample {
    /// A sample of `numbers`.
    pub fn of<T: bytemuck::Pod>(numbers: &[T]) -> Self {
        let mut sample = Self::default();
        sample.set(numbers);
        sample
    }

    /// Replaces its numbers.
    pub fn set<T: bytemuck::Pod>(&mut self, numbers: &[T]) {
        self.bytes.clear();
        self.bytes.extend_from_slice(bytemuck::cast_slice(numbers));
        if cfg!(target_endian = "big") {
            self.bytes.chunks_mut(size_of::<T>()).for_each(<[u8]>::reverse);
        }
        self.key = digest(&self.bytes);
    }
}

/// The samples of a property so far.
#[derive(Default)]
pub struct Track {
    links: Vec<Link>,
    /// The key and the length of the last sample.
    last: Option<([u8; KEY], usize)>,
    lengths_differ: bool,
    /// A digest of all the keys.
    hash: [u8; KEY],
}

/// What a property holds.
#[derive(Clone, Copy)]
pub struct Layout {
    /// Whether a sample is any number of elements, or just one.
    pub is_array: bool,
    /// The code of its type of number.
    pub pod: usize,
    /// How many numbers an element has.
    pub extent: u8,
    /// The number of its clock, from one. Zero only counts the samples.
    pub clock: u32,
}

/// A property or an object that has been written, for its parent to list.
pub struct Entry {
    header: Vec<u8>,
    group: Link,
    hash: [u8; KEY],
}

/// When samples lie.
pub struct Times {
    /// How many samples its longest property has.
    pub count: u32,
    /// The seconds after which `times` repeat, if they do.
    pub cycle: Option<f64>,
    /// The times of the first samples, in seconds.
    pub times: Vec<f64>,
}

/// An archive that is being written.
pub struct Builder<'a, 'b>(Writer<'a, 'b>);

fn counted(text: &str) -> Vec<u8> {
    [&(text.len() as u32).to_le_bytes(), text.as_bytes()].concat()
}

fn hash_of(entries: &[Entry]) -> [u8; KEY] {
    digest(
        &entries.iter().flat_map(|e| e.header.iter().chain(&e.hash)).copied().collect::<Vec<_>>(),
    )
}

/// A property's header, with every count in four bytes and its metadata in place.
fn header(info: usize, counts: &[usize], name: &str, metadata: &str) -> Vec<u8> {
    let numbers = [info | 2 << 2 | INLINE << 20].into_iter().chain(counts.iter().copied());
    let numbers = numbers.flat_map(|number| (number as u32).to_le_bytes());
    numbers.chain(counted(name)).chain(counted(metadata)).collect()
}

impl<'a, 'b> Builder<'a, 'b> {
    /// Starts an archive in `output`.
    pub fn new(output: &'a mut Output<'b>) -> Result<Self> {
        Writer::new(output).map(Self)
    }

    /// Appends `sample` to `track`. One that repeats the last takes no room.
    pub fn push(&mut self, track: &mut Track, sample: &Sample) -> Result<()> {
        let mark = (sample.key, sample.bytes.len());
        let link = match track.links.last() {
            Some(&link) if track.last == Some(mark) => link,
            _ => self.0.data(&[&sample.key, &sample.bytes])?,
        };
        track.lengths_differ |= track.last.replace(mark).is_some_and(|last| last.1 != mark.1);
        track.hash = digest([track.hash, sample.key].as_flattened());
        track.links.push(link);
        Ok(())
    }

    /// A property with the samples of `track`.
    pub fn property(
        &mut self,
        (name, metadata): (&str, &str),
        layout: Layout,
        track: &Track,
    ) -> Result<Entry> {
        let links = &track.links;
        let mut changes = (1..links.len()).filter(|&index| links[index] != links[index - 1]);
        let changes = changes.next().map(|first| (first, changes.next_back().unwrap_or(first)));
        let mut info = layout.pod << 4 | usize::from(layout.extent) << 12 | flags::HAS_CLOCK;
        info |= if layout.is_array { flags::ARRAY } else { flags::SCALAR };
        info |= if changes.is_some() { flags::HAS_CHANGES } else { flags::CONSTANT };
        info |= if track.lengths_differ { 0 } else { flags::SAME_LENGTH };
        let mut counts = vec![links.len()];
        counts.extend(
            changes.into_iter().flat_map(<[usize; 2]>::from).chain([layout.clock as usize]),
        );
        let changed = changes.map_or(&[][..], |(first, last)| &links[first..=last]);
        let dimensions = layout.is_array.then_some(Link::NO_DATA);
        let stored = links.first().into_iter().chain(changed);
        let children: Vec<_> =
            stored.flat_map(|&link| [link].into_iter().chain(dimensions)).collect();
        let group = self.0.group(&children)?;
        Ok(Entry { header: header(info, &counts, name, metadata), group, hash: track.hash })
    }

    /// A property with these samples.
    pub fn sampled(
        &mut self,
        names: (&str, &str),
        layout: Layout,
        samples: &[Sample],
    ) -> Result<Entry> {
        let mut track = Track::default();
        samples.iter().try_for_each(|sample| self.push(&mut track, sample))?;
        self.property(names, layout, &track)
    }

    /// The links to `entries`, then to their headers and a `trailer`.
    fn listed(&mut self, entries: &[Entry], trailer: &[u8]) -> Result<Vec<Link>> {
        let headers: Vec<_> = entries.iter().map(|e| &e.header[..]).chain([trailer]).collect();
        let headers = self.0.data(&headers)?;
        Ok(entries.iter().map(|entry| entry.group).chain([headers]).collect())
    }

    /// A property that holds others.
    pub fn compound(&mut self, (name, metadata): (&str, &str), parts: &[Entry]) -> Result<Entry> {
        let links = if parts.is_empty() { Vec::new() } else { self.listed(parts, &[])? };
        let header = header(flags::COMPOUND, &[], name, metadata);
        Ok(Entry { header, group: self.0.group(&links)?, hash: hash_of(parts) })
    }

    /// An object.
    pub fn object(
        &mut self,
        (name, metadata): (&str, &str),
        properties: &[Entry],
        children: &[Entry],
    ) -> Result<Entry> {
        let own = self.compound(("", ""), properties)?;
        let hashes = [own.hash, hash_of(children)];
        let links = [vec![own.group], self.listed(children, hashes.as_flattened())?].concat();
        let header = [counted(name), vec![INLINE as u8], counted(metadata)].concat();
        Ok(Entry { header, group: self.0.group(&links)?, hash: digest(hashes.as_flattened()) })
    }

    /// An object of a schema such as `Xform_v3`, whose `properties` are within the one called `slot`.
    pub fn typed(
        &mut self,
        name: &str,
        (schema, slot): (&str, &str),
        properties: &[Entry],
        children: &[Entry],
    ) -> Result<Entry> {
        let base = if slot == ".xform" { "" } else { ";schemaBaseType=AbcGeom_GeomBase_v1" };
        let metadata = format!("schema=AbcGeom_{schema}{base}");
        let compound = self.compound((slot, &metadata), properties)?;
        let metadata = format!("{metadata};schemaObjTitle=AbcGeom_{schema}:{slot}");
        self.object((name, &metadata), &[compound], children)
    }

    /// Ends the archive, whose top holds `properties` and `objects`.
    pub fn finish(
        mut self,
        metadata: &str,
        clocks: &[Times],
        properties: &[Entry],
        objects: &[Entry],
    ) -> Result<()> {
        let counting = Times { count: 1, cycle: Some(1.0), times: vec![0.0] };
        let mut table = Vec::new();
        for Times { count, cycle, times } in [&counting].into_iter().chain(clocks) {
            table.extend(count.to_le_bytes());
            table.extend(cycle.unwrap_or(ACYCLIC).to_le_bytes());
            table.extend((times.len() as u32).to_le_bytes());
            table.extend(times.iter().flat_map(|time| time.to_le_bytes()));
        }
        let root = [
            self.0.data(&[&0i32.to_le_bytes()])?,
            self.0.data(&[&LIBRARY_VERSION.to_le_bytes()])?,
            self.object(("", ""), properties, objects)?.group,
            self.0.data(&[metadata.as_bytes()])?,
            self.0.data(&[&table])?,
            Link::NO_DATA,
        ];
        let root = self.0.group(&root)?;
        self.0.finish(root)
    }
}

//! Numbers, texts and lists as little-endian bytes.

use glam::{DQuat, DVec3, Vec2, Vec3};
use mimique_core::{Error, Result};

/// A value that a pack can hold.
pub(super) trait Packed: Sized {
    fn write(&self, out: &mut Vec<u8>);
    fn read(reader: &mut Reader) -> Result<Self>;
}

/// The bytes of a pack, and how far they have been read.
pub(super) struct Reader<'a> {
    pub bytes: &'a [u8],
    pub at: usize,
}

impl<'a> Reader<'a> {
    pub fn get<T: Packed>(&mut self) -> Result<T> {
        T::read(self)
    }

    pub fn fail(&self, problem: &str) -> Error {
        Error::input(problem, "make it again with `mimique pack`").at(format!("byte {}", self.at))
    }

    fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        let taken = self.bytes[self.at..].get(..count);
        let taken = taken.ok_or_else(|| self.fail("the pack is cut short"))?;
        self.at += count;
        Ok(taken)
    }
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl Packed for $type {
            fn write(&self, out: &mut Vec<u8>) {
                out.extend(self.to_le_bytes());
            }
            fn read(reader: &mut Reader) -> Result<Self> {
                let mut bytes = [0; size_of::<Self>()];
                bytes.copy_from_slice(reader.take(size_of::<Self>())?);
                Ok(Self::from_le_bytes(bytes))
            }
        }
    )*};
}
numbers!(u8, u32, f32, f64);

/// Packs a type as another, given the ways there and back.
macro_rules! packed_as {
    ($($type:ty as $stored:ty: $there:expr, $back:expr;)*) => {$(
        impl Packed for $type {
            fn write(&self, out: &mut Vec<u8>) {
                let there: fn(&Self) -> $stored = $there;
                there(self).write(out);
            }
            fn read(reader: &mut Reader) -> Result<Self> {
                reader.get::<$stored>().map($back)
            }
        }
    )*};
}
packed_as! {
    usize as u32: |n| *n as u32, |n| n as usize;
    bool as u8: |b| u8::from(*b), |n| n != 0;
    Vec2 as [f32; 2]: Vec2::to_array, Vec2::from_array;
    Vec3 as [f32; 3]: Vec3::to_array, Vec3::from_array;
    DVec3 as [f64; 3]: DVec3::to_array, DVec3::from_array;
    DQuat as [f64; 4]: DQuat::to_array, DQuat::from_array;
}

impl<T: Packed + Copy + Default, const N: usize> Packed for [T; N] {
    fn write(&self, out: &mut Vec<u8>) {
        self.iter().for_each(|item| item.write(out));
    }
    fn read(reader: &mut Reader) -> Result<Self> {
        let mut items = [T::default(); N];
        for item in &mut items {
            *item = reader.get()?;
        }
        Ok(items)
    }
}

impl<A: Packed, B: Packed> Packed for (A, B) {
    fn write(&self, out: &mut Vec<u8>) {
        self.0.write(out);
        self.1.write(out);
    }
    fn read(reader: &mut Reader) -> Result<Self> {
        Ok((reader.get()?, reader.get()?))
    }
}

impl<T: Packed> Packed for Option<T> {
    fn write(&self, out: &mut Vec<u8>) {
        self.is_some().write(out);
        self.iter().for_each(|item| item.write(out));
    }
    fn read(reader: &mut Reader) -> Result<Self> {
        reader.get::<bool>()?.then(|| reader.get()).transpose()
    }
}

pub(super) fn write_list<T: Packed>(items: &[T], out: &mut Vec<u8>) {
    items.len().write(out);
    items.iter().for_each(|item| item.write(out));
}

impl<T: Packed> Packed for Vec<T> {
    fn write(&self, out: &mut Vec<u8>) {
        write_list(self, out);
    }
    fn read(reader: &mut Reader) -> Result<Self> {
        let count: usize = reader.get()?;
        // A false count sets aside no more memory than the bytes that are left.
        let room = (reader.bytes.len() - reader.at) / size_of::<T>();
        let mut items = Vec::with_capacity(count.min(room));
        for _ in 0..count {
            items.push(reader.get()?);
        }
        Ok(items)
    }
}

impl Packed for String {
    fn write(&self, out: &mut Vec<u8>) {
        write_list(self.as_bytes(), out);
    }
    fn read(reader: &mut Reader) -> Result<Self> {
        Self::from_utf8(reader.get()?).map_err(|_| reader.fail("a name is not UTF-8"))
    }
}

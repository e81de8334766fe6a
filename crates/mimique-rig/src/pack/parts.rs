//! What a pack keeps of each part of a rig and a clip, in the order of its bytes.

use mimique_core::Result;
use mimique_mesh::{Mesh, Polygons, Pose, RelaxOptions};

use super::bytes::{Packed, Reader, write_list};
use crate::{
    Alias, Clip, Control, Curve, Drive, FaceGraph, HeadKey, Interval, Joint, Key, Link,
    LinkFunction, Node, Op, Owner, Relaxation, Rig, Shape, Skeleton, Skin, Span,
};

/// Packs the fields that are named. Those after `..` come back as that value's.
macro_rules! fields {
    ($($type:ident { $($field:ident),* $(; ..$rest:expr)? })*) => {$(
        impl Packed for $type {
            fn write(&self, out: &mut Vec<u8>) {
                $(self.$field.write(out);)*
            }
            fn read(reader: &mut Reader) -> Result<Self> {
                $(let $field = reader.get()?;)*
                Ok(Self { $($field,)* $(..$rest)? })
            }
        }
    )*};
}
fields! {
    Rig { mesh, graph, shapes, relaxations, skeleton, aliases; ..Self::default() }
    Node { name, op, links, min, max, control }
    Link { from, function }
    Control { default, solved }
    Shape { name, node, vertices, offsets }
    Drive { node, rotation, translation }
    Joint { name, parent, pivot, drives }
    Skeleton { joints, skin }
    Relaxation { name, node, vertices, weights, options }
    Alias { name, control, weight }
    Clip { curves, head, audio, words, phones; ..Self::default() }
    HeadKey { time, pose }
    Pose { rotation, translation }
    Interval { span, label; ..Self::new(0.0, 0.0, "") }
    Span { start, end }
    Key { time, value, slope_in, slope_out }
}

impl Packed for Mesh {
    fn write(&self, out: &mut Vec<u8>) {
        self.points.write(out);
        self.polygons.len().write(out);
        self.polygons.iter().for_each(|polygon| write_list(polygon, out));
        self.uvs.write(out);
        self.corner_uvs.write(out);
    }
    fn read(reader: &mut Reader) -> Result<Self> {
        let points = reader.get()?;
        let mut mesh = Self::new(points, Polygons::from_iter(reader.get::<Vec<Vec<u32>>>()?));
        (mesh.uvs, mesh.corner_uvs) = reader.get()?;
        Ok(mesh)
    }
}

impl Packed for FaceGraph {
    fn write(&self, out: &mut Vec<u8>) {
        write_list(self.nodes(), out);
    }
    fn read(reader: &mut Reader) -> Result<Self> {
        Self::new(reader.get()?)
    }
}

impl Packed for Skin {
    fn write(&self, out: &mut Vec<u8>) {
        self.vertex_count().write(out);
        (0..self.vertex_count()).for_each(|vertex| write_list(self.of(vertex), out));
    }
    fn read(reader: &mut Reader) -> Result<Self> {
        let mut skin = Self::default();
        for _ in 0..reader.get::<usize>()? {
            skin.push(reader.get::<Vec<(u32, f32)>>()?);
        }
        Ok(skin)
    }
}

impl Packed for RelaxOptions {
    fn write(&self, out: &mut Vec<u8>) {
        (self.iterations, [self.amount, self.rest_influence, self.volume]).write(out);
    }
    fn read(reader: &mut Reader) -> Result<Self> {
        let mut options = Self::default();
        options.iterations = reader.get()?;
        [options.amount, options.rest_influence, options.volume] = reader.get::<[f64; 3]>()?;
        Ok(options)
    }
}

impl Packed for Op {
    fn write(&self, out: &mut Vec<u8>) {
        out.push(match self {
            Self::Sum => 0,
            Self::Product => 1,
            Self::Min => 2,
            Self::Max => 3,
        });
    }
    fn read(reader: &mut Reader) -> Result<Self> {
        let code = usize::from(reader.get::<u8>()?);
        let op = [Self::Sum, Self::Product, Self::Min, Self::Max].get(code).copied();
        op.ok_or_else(|| reader.fail("a node has an unknown operation"))
    }
}

impl Packed for LinkFunction {
    fn write(&self, out: &mut Vec<u8>) {
        match *self {
            Self::Linear { slope, offset } => (0u8, [slope, offset]).write(out),
            Self::ClampedLinear { slope, offset, min, max } => {
                (1u8, [slope, offset, min, max]).write(out);
            }
            Self::PiecewiseLinear(ref points) => (2u8, points.clone()).write(out),
            Self::Quadratic(scale) => (3u8, scale).write(out),
            Self::Cubic(scale) => (4u8, scale).write(out),
            Self::SquareRoot(scale) => (5u8, scale).write(out),
            Self::Negate => out.push(6),
            Self::Inverse => out.push(7),
            Self::Constant(value) => (8u8, value).write(out),
            Self::Corrective(factor) => (9u8, factor).write(out),
        }
    }
    fn read(reader: &mut Reader) -> Result<Self> {
        Ok(match reader.get::<u8>()? {
            0 => Self::Linear { slope: reader.get()?, offset: reader.get()? },
            1 => {
                let [slope, offset, min, max] = reader.get::<[f64; 4]>()?;
                Self::ClampedLinear { slope, offset, min, max }
            }
            2 => Self::PiecewiseLinear(reader.get()?),
            3 => Self::Quadratic(reader.get()?),
            4 => Self::Cubic(reader.get()?),
            5 => Self::SquareRoot(reader.get()?),
            6 => Self::Negate,
            7 => Self::Inverse,
            8 => Self::Constant(reader.get()?),
            9 => Self::Corrective(reader.get()?),
            _ => return Err(reader.fail("a link has an unknown function")),
        })
    }
}

/// A curve of straight lines, as capture is, needs no slopes and so half the bytes.
impl Packed for Curve {
    fn write(&self, out: &mut Vec<u8>) {
        self.name.write(out);
        (self.owner == Owner::Artist, self.is_linear()).write(out);
        if self.is_linear() {
            self.keys.iter().map(|key| (key.time, key.value)).collect::<Vec<_>>().write(out);
        } else {
            self.keys.write(out);
        }
    }
    fn read(reader: &mut Reader) -> Result<Self> {
        let name: String = reader.get()?;
        let (is_edited, is_linear) = reader.get::<(bool, bool)>()?;
        let curve = if is_linear {
            Self::from_samples(name, reader.get::<Vec<(f64, f64)>>()?)
        } else {
            Self::new(name, reader.get()?)
        };
        Ok(Self { owner: if is_edited { Owner::Artist } else { Owner::Analysis }, ..curve })
    }
}

//! Transforms: a stack of operations, whose numbers are sampled together.

use glam::{DAffine3, DMat4, DQuat, DVec3};
use mimique_core::Result;

use crate::archive::{Archive, Property, Samples};
use crate::ogawa::damaged;

pub struct Xform {
    /// The transform above it, which comes earlier in the list.
    pub parent: Option<usize>,
    operations: Vec<u8>,
    pub values: Option<Samples>,
    inherits: Option<Samples>,
}

impl Xform {
    pub fn read(archive: &Archive, schema: &[Property], parent: Option<usize>) -> Result<Self> {
        let operations = archive.samples(schema, ".ops")?;
        let operations = operations.map(|samples| archive.numbers(&samples, 0)).transpose()?;
        Ok(Self {
            parent,
            // The lower half of a code only says which of an application's channels it was.
            operations: operations.into_iter().flatten().map(|code| code as u8 >> 4).collect(),
            values: archive.samples(schema, ".vals")?,
            inherits: archive.samples(schema, ".inherits")?,
        })
    }

    pub fn is_constant(&self) -> bool {
        self.values.iter().chain(&self.inherits).all(Samples::is_constant)
    }

    fn local(&self, archive: &Archive, time: f64) -> Result<DAffine3> {
        let values =
            self.values.as_ref().map(|values| archive.blended(values, time)).transpose()?;
        compose(&self.operations, &values.unwrap_or_default())
    }
}

/// The world's coordinates from those below transform `index`, at `time`.
pub fn world(
    archive: &Archive,
    all: &[Xform],
    index: Option<usize>,
    time: f64,
) -> Result<DAffine3> {
    let mut world = DAffine3::IDENTITY;
    for xform in lineage(all, index) {
        world = xform.local(archive, time)? * world;
        let inherits = xform.inherits.as_ref().map(|flag| archive.held(flag, time)).transpose()?;
        if inherits.is_some_and(|flag| flag == [0.0]) {
            break;
        }
    }
    Ok(world)
}

/// Transform `index` and those above it.
pub fn lineage(all: &[Xform], index: Option<usize>) -> impl Iterator<Item = &Xform> {
    std::iter::successors(index, |&index| all[index].parent).map(|index| &all[index])
}

/// The last of `operations` acts on a point first. Angles are degrees.
fn compose(operations: &[u8], mut values: &[f64]) -> Result<DAffine3> {
    let mut whole = DAffine3::IDENTITY;
    for &operation in operations {
        let mut take = |count: usize| {
            values
                .split_off(..count)
                .ok_or_else(|| damaged("a transform lacks some of its numbers"))
        };
        let turn = |axis: DVec3, degrees: f64| match axis.try_normalize() {
            Some(axis) => DAffine3::from_quat(DQuat::from_axis_angle(axis, degrees.to_radians())),
            None => DAffine3::IDENTITY,
        };
        whole *= match operation {
            0 => DAffine3::from_scale(DVec3::from_slice(take(3)?)),
            1 => DAffine3::from_translation(DVec3::from_slice(take(3)?)),
            2 => take(4).map(|numbers| turn(DVec3::from_slice(numbers), numbers[3]))?,
            3 => DAffine3::from_mat4(DMat4::from_cols_slice(take(16)?)),
            4..=6 => turn(DVec3::AXES[usize::from(operation - 4)], take(1)?[0]),
            _ => return Err(damaged(format!("a transform has the unknown operation {operation}"))),
        };
    }
    Ok(whole)
}

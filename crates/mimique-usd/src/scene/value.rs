//! Attributes' values, at any time.

use std::borrow::Cow;

use glam::{DAffine3, DMat4, DQuat, DVec3, Vec3};
use mimique_core::Result;

use super::{Prim, Stage};
use crate::damaged;

/// A time code, or `None` for the rest pose: an attribute's default, or else its first sample.
pub type Time = Option<f64>;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    None,
    Floats(Vec<f32>),
    Numbers(Vec<f64>),
    Texts(Vec<String>),
    /// One of the stage's files.
    File(usize),
    /// One of the stage's arrays, which is still in its file.
    Stub(usize),
}

impl Value {
    pub fn text(&self) -> Option<&str> {
        if let Self::Texts(texts) = self { texts.first().map(String::as_str) } else { None }
    }

    pub fn number(&self) -> Option<f64> {
        self.numbers().first().copied()
    }

    pub fn numbers(&self) -> Vec<f64> {
        match self {
            Self::Floats(numbers) => numbers.iter().map(|&number| number.into()).collect(),
            Self::Numbers(numbers) => numbers.clone(),
            _ => Vec::new(),
        }
    }
}

#[derive(Debug, Default)]
pub struct Attribute {
    pub default: Value,
    /// In order of their time codes.
    pub samples: Vec<(f64, Value)>,
    /// The paths that it is connected to, or that a relationship leads to.
    pub targets: Vec<String>,
    /// A primvar's type, interpolation and element size.
    pub kind: String,
    pub interpolation: String,
    pub element_size: Option<f64>,
    /// The weight at which an in-between is reached.
    pub weight: Option<f64>,
}

impl Attribute {
    pub fn at_rest(&self) -> &Value {
        match (&self.default, self.samples.first()) {
            (Value::None, Some((_, first))) => first,
            (default, _) => default,
        }
    }

    /// Its keys, if it has several.
    pub fn keys(&self) -> impl Iterator<Item = f64> {
        self.samples.iter().map(|sample| sample.0).filter(|_| self.samples.len() > 1)
    }

    /// The value that holds at `time`, and any next one with how far `time` is towards it.
    fn around(&self, time: Time) -> (&Value, Option<(&Value, f64)>) {
        let Some(time) = time.filter(|_| !self.samples.is_empty()) else {
            return (self.at_rest(), None);
        };
        let after = self.samples.partition_point(|sample| sample.0 <= time + 1e-6);
        let (start, held) = &self.samples[after.saturating_sub(1)];
        let next = self.samples.get(after).filter(|_| time > start + 1e-6);
        (held, next.map(|(end, next)| (next, (time - start) / (end - start))))
    }
}

impl Stage {
    pub fn load<'a>(&self, value: &'a Value) -> Result<Cow<'a, Value>> {
        match value {
            Value::Stub(number) => {
                let array =
                    self.arrays.get(*number).ok_or_else(|| damaged("an array is damaged"))?;
                array.load().map(Cow::Owned)
            }
            _ => Ok(Cow::Borrowed(value)),
        }
    }

    /// The value of the attribute `name` at `time`. `blend` moves numbers towards the next sample's.
    fn value<'a>(
        &self,
        (prim, name): (&'a Prim, &str),
        time: Time,
        blend: impl Fn(&mut [f64], &[f64], f64),
    ) -> Result<Cow<'a, Value>> {
        let Some(attribute) = prim.attributes.get(name) else { return Ok(Cow::Owned(Value::None)) };
        let (held, next) = attribute.around(time);
        let held = self.load(held).map_err(|error| error.at(name))?;
        let Some((next, share)) = next else { return Ok(held) };
        let next = self.load(next).map_err(|error| error.at(name))?.numbers();
        let mut numbers = held.numbers();
        if numbers.len() == next.len() {
            blend(&mut numbers, &next, share);
        }
        Ok(Cow::Owned(Value::Numbers(numbers)))
    }

    /// The numbers of an attribute, on straight lines between its samples. A missing one has none.
    pub fn numbers(&self, prim: &Prim, name: &str, time: Time) -> Result<Vec<f64>> {
        Ok(self.value((prim, name), time, lerp)?.numbers())
    }

    pub fn integers(&self, prim: &Prim, name: &str, time: Time) -> Result<Vec<i32>> {
        let held = self.value((prim, name), time, |_, _, _| {})?;
        Ok(held.numbers().into_iter().map(|number| number as i32).collect())
    }

    pub fn points(&self, prim: &Prim, name: &str, time: Time) -> Result<Vec<Vec3>> {
        let point = |&numbers: &[f64; 3]| DVec3::from_array(numbers).as_vec3();
        Ok(match &*self.value((prim, name), time, lerp)? {
            Value::Floats(numbers) => bytemuck::cast_slice(numbers.as_chunks::<3>().0).to_vec(),
            other => other.numbers().as_chunks().0.iter().map(point).collect(),
        })
    }

    pub fn matrices(&self, prim: &Prim, name: &str, time: Time) -> Result<Vec<DAffine3>> {
        let numbers = self.numbers(prim, name, time)?;
        let matrix = |numbers| DAffine3::from_mat4(DMat4::from_cols_array(numbers));
        Ok(numbers.as_chunks().0.iter().map(matrix).collect())
    }

    pub fn rotations(&self, prim: &Prim, name: &str, time: Time) -> Result<Vec<DQuat>> {
        let unit = |numbers: &[f64; 4]| {
            DQuat::from_vec4(glam::DVec4::from_array(*numbers).normalize_or(glam::DVec4::W))
        };
        let slerp = |from: &mut [f64], to: &[f64], share: f64| {
            for (from, to) in from.as_chunks_mut().0.iter_mut().zip(to.as_chunks().0) {
                *from = unit(from).slerp(unit(to), share).to_array();
            }
        };
        let numbers = self.value((prim, name), time, slerp)?.numbers();
        Ok(numbers.as_chunks().0.iter().map(unit).collect())
    }
}

fn lerp(from: &mut [f64], to: &[f64], share: f64) {
    from.iter_mut().zip(to).for_each(|(from, to)| *from += (to - *from) * share);
}

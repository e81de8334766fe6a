//! The transforms of prims.

use glam::{DAffine3, DVec3};
use mimique_core::Result;

use super::{Prim, Stage, Time};
use crate::damaged;

const ORDER: &str = "xformOpOrder";
const RESET: &str = "!resetXformStack!";
const INVERT: &str = "!invert!";

impl Stage {
    /// The operations that place prim `index`, from the one that acts first, with their prims.
    fn operations(&self, index: usize) -> impl Iterator<Item = (&Prim, &str)> {
        let all = self.lineage(index).flat_map(|prim| {
            prim.texts(ORDER).iter().rev().map(move |operation| (prim, operation.as_str()))
        });
        all.take_while(|(_, operation)| *operation != RESET)
    }

    /// The world's coordinates from those of prim `index`, in the stage's [units](Self::units).
    pub fn world(&self, index: usize, time: Time) -> Result<DAffine3> {
        let world =
            self.operations(index).try_fold(DAffine3::IDENTITY, |below, (prim, operation)| {
                let name = operation.trim_start_matches(INVERT);
                let own = self.operation(prim, name, time).map_err(|error| error.at(&prim.path))?;
                Result::Ok(if name == operation { own } else { own.inverse() } * below)
            })?;
        Ok(DAffine3::from_scale(DVec3::splat(self.units().1)) * world)
    }

    /// The keys of all that moves prim `index`.
    pub fn world_keys(&self, index: usize) -> Vec<f64> {
        let attributes =
            self.operations(index).filter_map(|(p, o)| p.get(o.trim_start_matches(INVERT)));
        let moving = attributes.filter(|a| a.samples.iter().any(|s| s.1 != a.samples[0].1));
        moving.flat_map(|attribute| attribute.keys()).collect()
    }

    fn operation(&self, prim: &Prim, name: &str, time: Time) -> Result<DAffine3> {
        let kind = name.split(':').nth(1).unwrap_or_default();
        let (verb, letters) = kind.split_at(kind.find(['X', 'Y', 'Z']).unwrap_or(kind.len()));
        let axes: Option<Vec<usize>> = letters.chars().map(|letter| "XYZ".find(letter)).collect();
        let numbers = self.numbers(prim, name, time)?;
        let vector = |blank: f64| match (axes.as_deref()?, &numbers[..]) {
            (&[axis], &[value]) => {
                Some(DVec3::from_array([0, 1, 2].map(|a| if a == axis { value } else { blank })))
            }
            (_, &[x, y, z]) => Some(DVec3::new(x, y, z)),
            _ => None,
        };
        let turn = |degrees: DVec3| {
            let about = |&axis: &usize| {
                DAffine3::from_axis_angle(DVec3::AXES[axis], degrees[axis].to_radians())
            };
            axes.iter()
                .flatten()
                .map(about)
                .fold(DAffine3::IDENTITY, |earlier, turn| turn * earlier)
        };
        let transform = match verb {
            _ if numbers.is_empty() => Some(DAffine3::IDENTITY),
            "translate" => vector(0.0).map(DAffine3::from_translation),
            "scale" => vector(1.0).map(DAffine3::from_scale),
            "rotate" => vector(0.0).map(turn),
            "orient" => self.rotations(prim, name, time)?.pop().map(DAffine3::from_quat),
            "transform" => self.matrices(prim, name, time)?.pop(),
            _ => None,
        };
        transform.ok_or_else(|| damaged(format!("\"{name}\" is not a transform that USD knows")))
    }
}

//! UsdSkel skeletons, and the animations that pose them and weigh their blend shapes.

use std::collections::HashMap;

use glam::DAffine3;
use mimique_core::{Result, limits};

use super::{Stage, Time};
use crate::damaged;
use crate::names::unescape;

/// The attributes of an animation that have samples.
pub const ANIMATED: [&str; 4] = ["blendShapeWeights", "translations", "rotations", "scales"];

pub struct Skeleton {
    pub prim: usize,
    pub animation: Option<usize>,
    pub names: Vec<String>,
    pub parents: Vec<Option<usize>>,
    /// The world's coordinates from each joint's, when the skin was bound.
    pub binds: Vec<DAffine3>,
    /// Each joint's transform within its parent, where no animation says otherwise.
    rests: Vec<DAffine3>,
    /// The joint of each of the animation's.
    animated: Vec<Option<usize>>,
}

/// Where each of `names` is among `known`.
pub fn places(names: &[String], known: &[String]) -> Vec<Option<usize>> {
    let known: HashMap<_, _> = known.iter().zip(0..).collect();
    names.iter().map(|name| known.get(name).copied()).collect()
}

impl Skeleton {
    pub fn read(stage: &Stage, index: usize, animation: Option<usize>) -> Result<Self> {
        let prim = &stage.prims[index];
        let paths = prim.texts("joints");
        let count = limits::OBJECTS.check(paths.len())?;
        let mut earlier: HashMap<&str, usize> = HashMap::new();
        let mut parents = Vec::with_capacity(count);
        for (joint, path) in paths.iter().enumerate() {
            let mut above = path.rmatch_indices('/').map(|(end, _)| &path[..end]);
            parents.push(above.find_map(|path| earlier.get(path).copied()));
            earlier.insert(path, joint);
        }
        let mut binds = stage.matrices(prim, "bindTransforms", None)?;
        let mut rests = stage.matrices(prim, "restTransforms", None)?;
        if binds.is_empty() && rests.len() == count {
            binds = chained(&parents, &rests);
        }
        let is_usable = |bind: &DAffine3| bind.inverse().is_finite();
        if binds.len() != count || !binds.iter().all(is_usable) {
            return Err(damaged(format!(
                "it lacks a usable bind transform for each of its {count} joints"
            )));
        }
        if rests.len() != count {
            let local = |joint: usize| {
                parents[joint].map_or(binds[joint], |p| binds[p].inverse() * binds[joint])
            };
            rests = (0..count).map(local).collect();
        }
        let spellings = prim.texts("mimique:names");
        let name = |(joint, path): (usize, &String)| match spellings.get(joint) {
            Some(spelling) if spellings.len() == count => unescape(spelling),
            _ => path.rsplit('/').next().unwrap_or_default().to_owned(),
        };
        let animation =
            animation.or(stage.bound(index, &["skel:animationSource"], "SkelAnimation"));
        let animated =
            animation.map(|animation| places(stage.prims[animation].texts("joints"), paths));
        Ok(Self {
            prim: index,
            animation,
            names: paths.iter().enumerate().map(name).collect(),
            parents,
            binds,
            rests,
            animated: animated.unwrap_or_default(),
        })
    }

    /// For each joint, where in the world it takes points from where they were bound.
    pub fn palette(&self, stage: &Stage, time: Time) -> Result<Vec<DAffine3>> {
        let mut locals = self.rests.clone();
        if let Some(prim) =
            self.animation.filter(|_| time.is_some()).map(|index| &stage.prims[index])
        {
            let shifts = stage.points(prim, "translations", time)?;
            let turns = stage.rotations(prim, "rotations", time)?;
            let scales = stage.points(prim, "scales", time)?;
            for (index, ((joint, shift), turn)) in
                self.animated.iter().zip(shifts).zip(turns).enumerate()
            {
                let scale = scales.get(index).map_or(glam::DVec3::ONE, |scale| scale.as_dvec3());
                if let Some(joint) = *joint {
                    locals[joint] =
                        DAffine3::from_scale_rotation_translation(scale, turn, shift.as_dvec3());
                }
            }
        }
        let world = stage.world(self.prim, time)?;
        let posed = chained(&self.parents, &locals).into_iter().zip(&self.binds);
        Ok(posed.map(|(posed, bind)| world * posed * bind.inverse()).collect())
    }

    /// The weight of each of its animation's blend shapes.
    pub fn weights(&self, stage: &Stage, time: Time) -> Result<Vec<f64>> {
        let Some(animation) = self.animation else { return Ok(Vec::new()) };
        stage.numbers(&stage.prims[animation], ANIMATED[0], time)
    }

    /// The keys of all that poses it.
    pub fn keys(&self, stage: &Stage) -> Vec<f64> {
        let own = self.animation.into_iter().flat_map(|animation| stage.animation_keys(animation));
        own.chain(stage.world_keys(self.prim)).collect()
    }
}

impl Stage {
    /// The times of the samples of the animation `index`.
    pub fn animation_keys(&self, index: usize) -> Vec<f64> {
        let attributes = ANIMATED.iter().filter_map(|name| self.prims[index].attributes.get(*name));
        attributes.flat_map(|attribute| &attribute.samples).map(|sample| sample.0).collect()
    }
}

fn chained(parents: &[Option<usize>], locals: &[DAffine3]) -> Vec<DAffine3> {
    let mut wholes: Vec<DAffine3> = Vec::with_capacity(locals.len());
    for (parent, &local) in parents.iter().zip(locals) {
        wholes.push(parent.map_or(local, |parent| wholes[parent] * local));
    }
    wholes
}

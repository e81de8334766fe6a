//! The chosen meshes of a stage, with the skeletons that they are bound to.

use glam::{DAffine3, Vec3};
use mimique_core::{Error, Result, Warnings, suggest};
use mimique_formats::scenes::Choice;

use super::skeleton::Skeleton;
use super::{Part, Prim, Stage, Time};
use crate::record::ORDER;

pub struct Model {
    pub parts: Vec<Part>,
    pub skeletons: Vec<Skeleton>,
}

impl Stage {
    /// The meshes, or if there are none the bare points. Those that aren't drawn count if `is_any`.
    pub fn surfaces(&self, is_any: bool) -> Vec<usize> {
        let is_hidden = |prim: &Prim| {
            let is_invisible = prim.text("visibility") == Some("invisible")
                && prim.attributes["visibility"].keys().next().is_none();
            is_invisible
                || matches!(prim.text("purpose"), Some("guide" | "proxy"))
                || prim.kind == "PointInstancer"
        };
        let found = |kind: &str, is_any: bool| -> Vec<usize> {
            let filled =
                self.of_kind(kind).filter(|&prim| self.prims[prim].get("points").is_some());
            filled.filter(|&prim| is_any || !self.lineage(prim).any(is_hidden)).collect()
        };
        let ways = [("Mesh", is_any), ("Mesh", true), ("Points", true)].into_iter();
        ways.map(|(kind, is_any)| found(kind, is_any))
            .find(|all| !all.is_empty())
            .unwrap_or_default()
    }

    /// The animation called `name`, which may be its path.
    pub fn animation(&self, name: &str) -> Result<usize> {
        let is_named =
            |&prim: &usize| self.prims[prim].path == name || self.prims[prim].name() == name;
        self.of_kind("SkelAnimation").find(is_named).ok_or_else(|| {
            let paths = self.of_kind("SkelAnimation").map(|prim| self.prims[prim].path.as_str());
            Error::input(format!("it has no animation \"{name}\""), suggest(name, paths))
        })
    }
}

impl Model {
    /// Reads the meshes of `choice`. An `animation` replaces those that the skeletons name.
    pub fn read(
        stage: &Stage,
        choice: &Choice,
        animation: Option<usize>,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let mut prims = stage.surfaces(!choice.objects.is_empty());
        let place = |&prim: &usize| {
            Some(*stage.prims[prim].get(ORDER)?.at_rest().numbers().first()? as usize)
        };
        let is_ordered = prims.iter().all(|prim| place(prim).is_some());
        if is_ordered {
            prims.sort_by_key(place);
        }
        let size = |&prim: &usize| {
            let prim = &stage.prims[prim];
            let points =
                stage.points(prim, "points", None).map_err(|error| error.at(&prim.path))?;
            Ok((prim.path.as_str(), points.len()))
        };
        let sizes: Vec<_> = prims.iter().map(size).collect::<Result<_>>()?;
        // Meshes that we parted go together again without remark.
        let total = is_ordered.then(|| sizes.iter().map(|size| size.1).sum());
        let choice = Choice { vertices: choice.vertices.or(total), ..*choice };
        let mut model = Self { parts: Vec::new(), skeletons: Vec::new() };
        for chosen in choice.among(&sizes, warnings)? {
            let (prim, (path, count)) = (prims[chosen], sizes[chosen]);
            let bound = stage.bound(prim, &["skel:skeleton"], "Skeleton");
            let skeleton =
                bound.map(|skeleton| model.skeleton(stage, skeleton, animation)).transpose()?;
            let skeleton = skeleton.map(|number| (number, &model.skeletons[number]));
            let part = Part::read(stage, (prim, count), skeleton, warnings);
            model.parts.push(part.map_err(|error| error.at(path))?);
        }
        Ok(model)
    }

    /// The number of the skeleton in prim `index`, which is read if it is new.
    fn skeleton(&mut self, stage: &Stage, index: usize, animation: Option<usize>) -> Result<usize> {
        if let Some(known) = self.skeletons.iter().position(|skeleton| skeleton.prim == index) {
            return Ok(known);
        }
        let skeleton = Skeleton::read(stage, index, animation);
        self.skeletons.push(skeleton.map_err(|error| error.at(&stage.prims[index].path))?);
        Ok(self.skeletons.len() - 1)
    }

    /// The keys of the skeletons, and of the transforms of meshes that have no skin.
    pub fn keys(&self, stage: &Stage) -> Vec<f64> {
        let loose = self.parts.iter().filter(|part| part.skin.is_none());
        let own = loose.flat_map(|part| stage.world_keys(part.prim));
        self.skeletons.iter().flat_map(|skeleton| skeleton.keys(stage)).chain(own).collect()
    }

    /// The world's coordinates from those of `part`, at rest.
    ///
    /// A skin rests in its bind pose, placed where the first joint's rest pose takes it.
    pub fn rest(&self, stage: &Stage, part: &Part) -> Result<DAffine3> {
        match part.skeleton.zip(part.skin.as_ref()) {
            Some((skeleton, (_, bind))) => {
                Ok(self.skeletons[skeleton].palette(stage, None)?[0] * *bind)
            }
            None => stage.world(part.prim, None),
        }
    }

    /// The points of each part at `time`.
    pub fn posed(&self, stage: &Stage, time: Time) -> Result<Vec<Vec<Vec3>>> {
        let pose = |skeleton: &Skeleton| {
            Ok((skeleton.weights(stage, time)?, skeleton.palette(stage, time)?))
        };
        let poses: Vec<_> = self.skeletons.iter().map(pose).collect::<Result<_>>()?;
        let posed = |part: &Part| {
            let pose =
                part.skeleton.map(|skeleton| (&poses[skeleton].0[..], &poses[skeleton].1[..]));
            let points = part.posed(stage, time, pose.unwrap_or_default());
            points.map_err(|error| error.at(&stage.prims[part.prim].path))
        };
        self.parts.iter().map(posed).collect()
    }
}

//! A composed stage as plain data, and its meshes at any time.

mod model;
mod part;
mod skeleton;
mod value;
mod xform;

use std::collections::{BTreeMap, HashMap};

use mimique_core::{Result, Warnings, limits};
use mimique_formats::space::SpaceHint;
use mimique_rig::{Axes, Rate, Units};

pub use model::Model;
pub use part::{Channel, Part, transform};
pub use skeleton::ANIMATED;
pub use value::{Attribute, Time, Value};

use crate::layers::{Bulk, Location};
use crate::names::unescape;

#[derive(Debug, Default)]
pub struct Prim {
    pub path: String,
    /// The name of its type.
    pub kind: String,
    pub parent: Option<usize>,
    pub children: Vec<usize>,
    /// Its attributes, and the relationships that we read.
    pub attributes: BTreeMap<String, Attribute>,
}

impl Prim {
    pub fn new(path: &str, kind: String) -> Self {
        Self { path: path.into(), kind, ..Self::default() }
    }

    /// Its name as its user spelt it, which an identifier may not be able to hold.
    pub fn name(&self) -> String {
        self.spelling().unwrap_or_else(|| self.path.rsplit('/').next().unwrap_or_default().into())
    }

    /// The name that we noted when we wrote it.
    pub fn spelling(&self) -> Option<String> {
        self.text("mimique:name").map(unescape)
    }

    /// The attribute `name`, if it has a value.
    pub fn get(&self, name: &str) -> Option<&Attribute> {
        self.attributes.get(name).filter(|attribute| *attribute.at_rest() != Value::None)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.at_rest().text()
    }

    pub fn texts(&self, name: &str) -> &[String] {
        match self.get(name).map(Attribute::at_rest) {
            Some(Value::Texts(texts)) => texts,
            _ => &[],
        }
    }

    /// What the relationship or the connection `name` leads to.
    pub fn targets(&self, name: &str) -> &[String] {
        self.attributes.get(name).map_or(&[], |attribute| &attribute.targets)
    }
}

#[derive(Debug, Default)]
pub struct Stage {
    /// Parents before their children.
    pub prims: Vec<Prim>,
    by_path: HashMap<String, usize>,
    pub arrays: Vec<Bulk>,
    /// The files that it names, or why they are out of bounds.
    pub files: Vec<Result<Location>>,
    /// What was wrong with its layers.
    pub warnings: Warnings,
    pub meters_per_unit: Option<f64>,
    pub is_z_up: bool,
    pub codes_per_second: f64,
    pub frames_per_second: Option<f64>,
    /// Its first and last time codes.
    pub range: Option<(f64, f64)>,
}

impl Stage {
    /// Appends `prim`, whose parent is there already.
    pub fn add(&mut self, mut prim: Prim) -> Result<()> {
        limits::NESTING.check(prim.path.matches('/').count())?;
        let index = self.prims.len();
        prim.parent = prim.path.rsplit_once('/').and_then(|(parent, _)| self.find(parent));
        if let Some(parent) = prim.parent {
            self.prims[parent].children.push(index);
        }
        self.by_path.insert(prim.path.clone(), index);
        self.prims.push(prim);
        Ok(())
    }

    pub fn find(&self, path: &str) -> Option<usize> {
        self.by_path.get(path).copied()
    }

    /// The numbers of the prims of this type.
    pub fn of_kind<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = usize> + 'a {
        (0..self.prims.len()).filter(move |&prim| self.prims[prim].kind == kind)
    }

    /// Prim `index`, and those above it.
    pub fn lineage(&self, index: usize) -> impl Iterator<Item = &Prim> {
        std::iter::successors(Some(&self.prims[index]), |prim| Some(&self.prims[prim.parent?]))
    }

    /// The prim of type `kind` that one of `relationships` leads to, from `index` or the nearest above.
    pub fn bound(&self, index: usize, relationships: &[&str], kind: &str) -> Option<usize> {
        let mut lineage = self.lineage(index);
        let target =
            lineage.find_map(|prim| relationships.iter().find_map(|r| prim.targets(r).first()));
        self.find(target?).filter(|&prim| self.prims[prim].kind == kind)
    }

    /// Its units if it states any, and the factor that turns those that we lack, such as feet, into metres.
    fn units(&self) -> (Option<Units>, f64) {
        let Some(meters) = self.meters_per_unit else { return (None, 1.0) };
        match Units::ALL.iter().find(|units| (units.meters() / meters - 1.0).abs() < 1e-6) {
            Some(&units) => (Some(units), 1.0),
            None => (Some(Units::Meters), meters),
        }
    }

    /// The units and axes of its world.
    pub fn space(&self) -> SpaceHint {
        SpaceHint::new(self.units().0, Some(if self.is_z_up { Axes::ZUp } else { Axes::YUp }))
    }

    /// The rate at which its scene is played.
    pub fn rate(&self) -> Option<Rate> {
        // A thousand codes a second are ticks, not frames.
        let own = Some(self.codes_per_second).filter(|&codes| codes < 1000.0);
        Rate::from_fps(self.frames_per_second.or(own)?)
    }

    /// The time codes at which to sample an animation with these `keys`.
    ///
    /// If `may_fill` and all lie on frames, that is every frame of the stage's range.
    pub fn frames(&self, mut keys: Vec<f64>, may_fill: bool) -> Result<Vec<f64>> {
        keys.sort_by(f64::total_cmp);
        keys.dedup_by(|later, earlier| *later - *earlier < 1e-6);
        let [first, .., last] = keys[..] else {
            return Ok(vec![keys.first().copied().unwrap_or(0.0)]);
        };
        let overlaps =
            |&(start, end): &(f64, f64)| keys.iter().any(|key| (start..=end).contains(key));
        let (first, last) = self.range.filter(overlaps).unwrap_or((first, last));
        let step = self.frames_per_second.map_or(1.0, |fps| self.codes_per_second / fps);
        let is_on_frame =
            |key: &f64| ((key - first) / step - ((key - first) / step).round()).abs() < 1e-3;
        if may_fill && self.rate().is_some() && keys.iter().all(is_on_frame) {
            let count = limits::FRAMES.check(((last - first) / step + 1.001) as u64)?;
            return Ok((0..count).map(|frame| first + frame as f64 * step).collect());
        }
        keys.retain(|key| (first..=last).contains(key));
        limits::FRAMES.check(keys.len()).map(|_| keys)
    }
}

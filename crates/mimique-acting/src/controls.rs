//! The controls that a performance can drive, by any of their names.

use std::collections::HashMap;
use std::sync::{Arc, PoisonError, RwLock};

use mimique_core::{Result, suggest};
use mimique_rig::vocabulary::ARKIT;
use mimique_rig::{FaceGraph, Names, Node, Rig};

/// Control numbers, each with a factor.
pub type Drives = Arc<[(usize, f32)]>;

/// One control. Tracks hold offsets from its default, and so do its limits.
pub struct Control {
    pub name: String,
    pub default: f64,
    pub low: f32,
    pub high: f32,
}

/// A rig's controls, or the ARKit 52.
pub struct Controls {
    pub rig: Rig,
    pub all: Vec<Control>,
    /// Names found so far, without and with stand-ins. Finding one may pose the whole rig.
    found: [RwLock<HashMap<String, Drives>>; 2],
}

impl Controls {
    pub fn new(source: Option<&Rig>) -> Result<Self> {
        let mut rig = source.cloned().unwrap_or_default();
        match source {
            Some(_) => rig.validate()?,
            None => rig.graph = FaceGraph::new(ARKIT.map(Node::control).into())?,
        }
        Names::new(&rig)?;
        let control = |(node, default): (&Node, f64)| Control {
            name: node.name.clone(),
            default,
            low: ((node.min - default) as f32).min(0.0),
            high: ((node.max - default) as f32).max(0.0),
        };
        let all = rig.graph.controls().zip(rig.graph.defaults()).map(control).collect();
        Ok(Self { rig, all, found: Default::default() })
    }

    /// The controls that are `name` in any spelling, or its halves.
    pub fn named(&self, name: &str) -> Drives {
        self.find(name, false)
    }

    /// As [`Controls::named`], or else other controls that move alike.
    pub fn standing_for(&self, name: &str) -> Drives {
        self.find(name, true)
    }

    pub fn has(&self, name: &str) -> bool {
        !self.named(name).is_empty()
    }

    /// The next step after a `name` that drives nothing.
    pub fn suggest(&self, name: &str) -> String {
        let own = self.all.iter().map(|control| &*control.name);
        let arkit = ARKIT.into_iter().flat_map(|name| [Some(name), name.strip_suffix("Left")]);
        let spellings = own.clone().chain(arkit.flatten().filter(|name| self.has(name)));
        match mimique_core::closest(name, spellings) {
            Some(meant) => suggest(name, [meant]),
            None => suggest(name, own),
        }
    }

    fn find(&self, name: &str, stand_ins: bool) -> Drives {
        let found = &self.found[usize::from(stand_ins)];
        if let Some(drives) = found.read().unwrap_or_else(PoisonError::into_inner).get(name) {
            return drives.clone();
        }
        let drives = Names::new(&self.rig).map(|names| names.drives(name, stand_ins));
        let drives: Drives = drives.iter().flatten().map(|&(c, by)| (c, by as f32)).collect();
        found.write().unwrap_or_else(PoisonError::into_inner).insert(name.into(), drives.clone());
        drives
    }
}

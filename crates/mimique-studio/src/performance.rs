//! A clip whose curves are shared between undo steps.

use std::path::PathBuf;
use std::sync::Arc;

use mimique_core::Result;
use mimique_rig::{BindOptions, Binding, Clip, Curve, Key, Owner, Rate, Rig};

/// A [`Clip`] in pieces, so that an edit copies only the curve that it changes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Performance {
    /// Its curves, in the clip's own spelling.
    pub curves: Vec<Arc<Curve>>,
    /// All else: the head pose, words, phones, rate and so on. It has no curves.
    pub tracks: Arc<Clip>,
    /// What it was read from.
    pub source: Option<PathBuf>,
    /// The analysis's own curves, where the artist has taken them over.
    analysed: Vec<Arc<Curve>>,
}

impl Performance {
    /// `clip`, which came from `source`.
    pub fn new(mut clip: Clip, source: Option<PathBuf>) -> Self {
        let curves = std::mem::take(&mut clip.curves).into_iter().map(Arc::new).collect();
        Self { curves, tracks: Arc::new(clip), source, analysed: Vec::new() }
    }

    /// A copy in one piece.
    pub fn to_clip(&self) -> Clip {
        let mut clip = Clip::clone(&self.tracks);
        clip.curves = self.curves.iter().map(|curve| Curve::clone(curve)).collect();
        clip
    }

    /// Becomes `clip`, and goes on sharing the curves that are the same.
    pub fn replace(&mut self, mut clip: Clip) {
        let kept = |new: Curve| match self.curves.iter().find(|old| ***old == new) {
            Some(old) => old.clone(),
            None => Arc::new(new),
        };
        self.curves = std::mem::take(&mut clip.curves).into_iter().map(kept).collect();
        self.tracks = Arc::new(clip);
    }

    /// The time of the last key, word or phone.
    pub fn duration(&self) -> f64 {
        let ends = self.curves.iter().filter_map(|curve| curve.keys.last().map(|key| key.time));
        let tracks = &self.tracks;
        let speech = [&tracks.words, &tracks.phones].map(|all| all.last().map(|i| i.span.end));
        let head = tracks.head.last().map(|key| key.time);
        ends.chain(speech.into_iter().flatten()).chain(head).fold(0.0, f64::max)
    }

    /// The rate at which it steps.
    pub fn rate(&self) -> Rate {
        self.tracks.rate.unwrap_or(Rate::DEFAULT)
    }

    /// The index of the curve with exactly this name.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.curves.iter().position(|curve| curve.name == name)
    }

    /// The curve with exactly this name.
    pub fn curve(&self, name: &str) -> Option<&Curve> {
        self.find(name).map(|index| &*self.curves[index])
    }

    /// A curve for the artist to change, which takes it from the analysis.
    pub fn take(&mut self, index: usize) -> &mut Curve {
        let curve = &mut self.curves[index];
        if curve.owner == Owner::Analysis {
            self.analysed.retain(|old| old.name != curve.name);
            self.analysed.push(curve.clone());
        }
        let curve = Arc::make_mut(curve);
        curve.owner = Owner::Artist;
        curve
    }

    /// Gives a curve back to the analysis, with the keys that it had then if they are known.
    /// Tells whether they were.
    pub fn give_back(&mut self, index: usize) -> bool {
        let curve = &mut self.curves[index];
        let known = self.analysed.iter().position(|old| old.name == curve.name);
        match known {
            Some(known) => *curve = self.analysed.remove(known),
            None => Arc::make_mut(curve).owner = Owner::Analysis,
        }
        known.is_some()
    }

    /// Adds a level curve of the artist's, and gives its index.
    pub fn add(&mut self, name: &str, value: f64) -> usize {
        let mut curve = Curve::new(name, vec![Key::new(0.0, value, 0.0, 0.0)]);
        curve.owner = Owner::Artist;
        self.curves.push(Arc::new(curve));
        self.curves.len() - 1
    }

    /// A clip with the same names, each curve of which holds the one `value` given for it.
    pub(crate) fn held(&self, value: impl Fn(&Curve) -> f64) -> Clip {
        let level = |curve: &Arc<Curve>| {
            Curve::new(&curve.name, vec![Key::new(0.0, value(curve), 0.0, 0.0)])
        };
        let mut clip = Clip::default();
        clip.curves = self.curves.iter().map(level).collect();
        clip
    }

    /// All that a binding depends on: each curve's name, and whether it ever leaves zero.
    pub(crate) fn outline(&self) -> Vec<(String, bool)> {
        self.curves.iter().map(|curve| (curve.name.clone(), !curve.is_idle())).collect()
    }

    /// How its curves drive `rig`. The binding samples what [`Performance::held`] gives.
    pub(crate) fn bind(&self, rig: &Rig) -> Result<Binding> {
        Binding::new(rig, &self.held(|curve| f64::from(!curve.is_idle())), &BindOptions::default())
    }

    /// Respells its curves as the controls of `rig` that they drive, so that each control can be
    /// keyed by its own name. Curves that drive nothing stay.
    pub fn adopt(&mut self, rig: &Rig) -> Result<()> {
        let is_own = |curve: &Curve| {
            rig.graph.find(&curve.name).and_then(|node| rig.graph.control_index(node)).is_some()
        };
        if self.curves.iter().all(|curve| is_own(curve)) {
            return Ok(());
        }
        let binding = Binding::new(rig, &self.held(|_| 1.0), &BindOptions::default())?;
        let is_loose = |curve: &Curve| binding.unmatched().contains(&curve.name);
        if self.curves.iter().all(|curve| is_own(curve) || is_loose(curve)) {
            return Ok(());
        }
        let exact = self.bind(rig)?;
        let converted = exact.convert(&self.to_clip()).curves.into_iter().enumerate();
        let driven = converted.filter(|pair| exact.drives(pair.0)).map(|pair| Arc::new(pair.1));
        let loose = self.curves.iter().filter(|curve| is_loose(curve)).cloned();
        self.curves = driven.chain(loose).collect();
        self.analysed.clear();
        Ok(())
    }
}

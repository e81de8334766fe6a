//! Masked relaxations that the face graph drives, after the shapes and before the skin.

mod correctives;

use glam::Vec3;
use mimique_mesh::{RelaxOptions, RelaxScratch, Relaxer};

use crate::Rig;

/// A region that relaxes towards the neutral's edge flow and detail as a node rises.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Relaxation {
    /// Unique among the rig's relaxations.
    pub name: String,
    /// The index of the graph node whose value, held between 0 and 1, multiplies the amount.
    pub node: usize,
    /// The masked vertices, in ascending order.
    pub vertices: Vec<u32>,
    /// The mask's weight for each of those, up to 1.
    pub weights: Vec<f32>,
    /// How the region is relaxed when the node is at 1.
    pub options: RelaxOptions,
}

impl Relaxation {
    /// A relaxation with default options, from one weight for every vertex. Zeros aren't stored.
    pub fn new(name: impl Into<String>, node: usize, mask: impl IntoIterator<Item = f32>) -> Self {
        let (vertices, weights) = (0u32..).zip(mask).filter(|pair| pair.1 != 0.0).unzip();
        Self { name: name.into(), node, vertices, weights, options: RelaxOptions::default() }
    }

    /// The weight of each of `vertex_count` vertices.
    #[doc(hidden)]
    pub fn mask(&self, vertex_count: usize) -> Vec<f32> {
        let mut mask = vec![0.0; vertex_count];
        self.vertices.iter().zip(&self.weights).for_each(|(&v, &weight)| mask[v as usize] = weight);
        mask
    }

    /// What is wrong with it, if anything.
    pub(crate) fn flaw(&self, vertex_count: usize, node_count: usize) -> Option<String> {
        if self.node >= node_count {
            return Some("its node doesn't exist".into());
        }
        let sound = self.vertices.len() == self.weights.len()
            && self.vertices.is_sorted_by(|a, b| a < b)
            && self.vertices.last().is_none_or(|&last| (last as usize) < vertex_count)
            && self.weights.iter().all(|weight| (0.0..=1.0).contains(weight));
        if !sound {
            let vertices = format!("ascending vertices below {vertex_count}");
            return Some(format!("it needs one weight from 0 to 1 each for {vertices}"));
        }
        self.options.validate().err().map(|error| error.problem().into())
    }
}

/// A rig's relaxations, prepared once for any number of frames and threads.
#[derive(Clone, Debug, Default)]
pub struct Relaxers(Vec<(usize, Relaxer)>);

impl Relaxers {
    /// Prepares all of the rig's relaxations. It costs nothing if there are none.
    pub fn new(rig: &Rig) -> Self {
        Self::of(rig, rig.relaxations.iter())
    }

    /// Prepares only those that act, given the value of every node.
    pub(crate) fn acting(rig: &Rig, values: &[f64]) -> Self {
        Self::of(rig, rig.relaxations.iter().filter(|relaxation| values[relaxation.node] > 0.0))
    }

    fn of<'a>(rig: &Rig, chosen: impl Iterator<Item = &'a Relaxation>) -> Self {
        let weld = std::cell::LazyCell::new(|| rig.weld_map());
        let prepare = |each: &Relaxation| {
            (each.node, Relaxer::new(&rig.mesh, &weld, &each.mask(weld.len()), each.options))
        };
        Self(chosen.map(prepare).collect())
    }

    /// Whether the rig has no relaxations.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The vertices that they may move, in ascending order.
    pub fn vertices(&self) -> Vec<usize> {
        let mut vertices: Vec<usize> = self.0.iter().flat_map(|each| each.1.vertices()).collect();
        vertices.sort_unstable();
        vertices.dedup();
        vertices
    }

    /// Applies each in turn to `points`, which hold the shapes but not the skin.
    pub fn apply(&self, values: &[f64], points: &mut [Vec3]) {
        self.apply_in(&mut RelaxScratch::default(), values, points);
    }

    /// Enough working memory for any of them.
    pub(crate) fn scratch(&self) -> RelaxScratch {
        let mut scratch = RelaxScratch::default();
        self.0.iter().for_each(|each| each.1.reserve(&mut scratch));
        scratch
    }

    pub(crate) fn apply_in(&self, scratch: &mut RelaxScratch, values: &[f64], points: &mut [Vec3]) {
        for (node, relaxer) in &self.0 {
            relaxer.relax_in(scratch, values[*node].clamp(0.0, 1.0), points);
        }
    }
}

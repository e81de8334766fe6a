//! What a muscle rig knows beyond its graph, shapes and joints, which alone pose it.
//!
//! Its *vector* is the strain of each curve, then the jaw's three controls, then the gaze's four.

use mimique_core::{Error, Result};
use mimique_mesh::SurfacePoint;

use crate::{FaceGraph, Rig};

/// One muscle curve. Its strain is the control of the same name.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Muscle {
    /// Its name.
    pub name: String,
    /// `upper` or `lower`, then the other groups that it is in.
    pub groups: Vec<String>,
    /// The skin above it. It is empty if the mesh ends short of the curve.
    pub path: Vec<SurfacePoint>,
}

impl Muscle {
    /// A curve under `path`.
    pub fn new(name: impl Into<String>, groups: Vec<String>, path: Vec<SurfacePoint>) -> Self {
        Self { name: name.into(), groups, path }
    }
}

/// Where a known pose came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PoseKind {
    /// The source rig was posed so.
    Posed,
    /// A take showed it.
    Recorded,
    /// The user added it.
    Added,
    /// The user ruled it off model.
    Barred,
}

/// A pose that the autoencoder learns from.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct KnownPose {
    /// Where it came from.
    pub kind: PoseKind,
    /// How much it counts.
    pub weight: f32,
    /// Its vector.
    pub values: Vec<f32>,
}

impl KnownPose {
    /// A pose with this vector.
    pub fn new(kind: PoseKind, weight: f32, values: Vec<f32>) -> Self {
        Self { kind, weight, values }
    }
}

/// The curves of a muscle rig, and the poses that it knows.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Muscles {
    /// The same for an actor's model and each character that is built from it.
    pub actor: String,
    /// Its curves.
    pub curves: Vec<Muscle>,
    /// The TOML of the atlas that laid them out.
    #[doc(hidden)]
    pub atlas: String,
    /// What the autoencoder has learnt from.
    #[doc(hidden)]
    pub poses: Vec<KnownPose>,
    /// The seed of its training.
    #[doc(hidden)]
    pub seed: u64,
}

impl Muscles {
    /// The controls that open the jaw, sway it to the left and push it forward.
    pub const JAW: [&str; 3] = ["mandibleOpen", "mandibleSway", "mandibleForward"];
    /// The controls that turn each eye outwards and up, by 45° at 1.
    pub const GAZE: [&str; 4] = ["gazeOut_L", "gazeUp_L", "gazeOut_R", "gazeUp_R"];
    /// The control that fades the autoencoder out, from 0 to 1.
    pub const OFF_MODEL: &str = "offModel";
    /// How the names of the autoencoder's nodes begin.
    #[doc(hidden)]
    pub const AUTOENCODER: &str = "muscle:model:";

    /// These curves, with no actor and no poses yet.
    #[doc(hidden)]
    pub fn new(curves: Vec<Muscle>, atlas: impl Into<String>) -> Self {
        Self { curves, atlas: atlas.into(), ..Self::default() }
    }

    /// The name of the node that has a curve's strain after the autoencoder.
    #[doc(hidden)]
    pub fn shown(curve: &str) -> String {
        format!("muscle:strain:{curve}")
    }

    /// The names of the strains, then of the jaw's controls and the gaze's.
    pub fn controls(&self) -> impl Iterator<Item = &str> {
        self.curves.iter().map(|curve| &*curve.name).chain(Self::JAW).chain(Self::GAZE)
    }

    /// The names of all groups, in alphabetical order.
    pub fn groups(&self) -> Vec<&str> {
        let mut groups: Vec<_> = self.curves.iter().flat_map(|c| &c.groups).map(|g| &**g).collect();
        groups.sort_unstable();
        groups.dedup();
        groups
    }

    /// The weighted mean of the products of each two numbers of the known poses, by rows.
    ///
    /// Each number has a little freedom of its own, and the gaze more, so it can be inverted.
    #[doc(hidden)]
    pub fn moments(&self) -> Vec<f64> {
        let width = self.controls().count();
        let total: f64 = self.poses.iter().map(|pose| f64::from(pose.weight)).sum();
        let mut moments = vec![0.0; width * width];
        for pose in self.poses.iter().filter(|pose| pose.weight > 0.0) {
            let values: Vec<f64> = pose.values.iter().map(|&value| value.into()).collect();
            for (row, value) in moments.chunks_mut(width).zip(&values) {
                let factor = value * f64::from(pose.weight) / total;
                row.iter_mut().zip(&values).for_each(|(sum, other)| *sum += factor * other);
            }
        }
        for (at, own) in moments.iter_mut().step_by(width + 1).enumerate() {
            *own += 1e-4 * *own + if at + Self::GAZE.len() < width { 1e-9 } else { 2e-3 };
        }
        moments
    }

    pub(crate) fn flaw(&self, vertex_count: usize) -> Option<&'static str> {
        let width = self.controls().count();
        let is_off = |point: &SurfacePoint| {
            point.vertices.iter().any(|&vertex| vertex as usize >= vertex_count)
                || !point.weights.iter().all(|weight| weight.is_finite())
        };
        let is_sound = |pose: &KnownPose| {
            pose.values.len() == width
                && (0.0..1e6).contains(&pose.weight)
                && pose.values.iter().all(|value| value.abs() < 1e6)
        };
        if self.curves.iter().flat_map(|curve| &curve.path).any(is_off) {
            Some("a muscle curve isn't on the mesh")
        } else if !self.poses.iter().all(is_sound) {
            Some("a known pose lacks a finite value for each strain")
        } else {
            let counts = |pose: &KnownPose| pose.weight > 0.0 && pose.kind != PoseKind::Barred;
            (!self.poses.iter().any(counts)).then_some("the muscles have no known pose")
        }
    }
}

/// Where a muscle rig's vector is in its graph.
#[derive(Clone, Debug)]
pub struct StrainLayer {
    /// The control of each number of a vector.
    pub controls: Vec<usize>,
    /// The node that has each after the autoencoder.
    pub shown: Vec<usize>,
    /// The control [`Muscles::OFF_MODEL`].
    pub off_model: usize,
    /// The named controls that drive them.
    pub drivers: Vec<usize>,
}

impl StrainLayer {
    /// The vector that the face shows at `controls`.
    pub fn vector(&self, graph: &FaceGraph, controls: &[f64]) -> Vec<f64> {
        let values = graph.evaluate(controls);
        self.shown.iter().map(|&node| values[node]).collect()
    }

    /// The strains of [`StrainLayer::vector`].
    pub fn strains(&self, graph: &FaceGraph, controls: &[f64]) -> Vec<f64> {
        let mut vector = self.vector(graph, controls);
        vector.truncate(vector.len() - Muscles::JAW.len() - Muscles::GAZE.len());
        vector
    }

    /// Puts the drivers at rest, and gives what they did to the controls that they drove.
    pub fn fold(&self, graph: &FaceGraph, controls: &mut [f64]) {
        let (before, defaults) = (graph.evaluate(controls), graph.defaults());
        if self.drivers.iter().all(|&control| controls[control] == defaults[control]) {
            return;
        }
        self.drivers.iter().for_each(|&control| controls[control] = defaults[control]);
        let after = graph.evaluate(controls);
        for (control, &node) in graph.control_nodes().iter().enumerate() {
            if !self.drivers.contains(&control) {
                controls[control] += before[node] - after[node];
            }
        }
    }
}

impl FaceGraph {
    /// The same graph, in which the nodes whose names begin with `prefix` have no links or limits.
    #[doc(hidden)]
    pub fn without(&self, prefix: &str) -> Self {
        let emptied = |node: &crate::Node| match node.name.starts_with(prefix) {
            true => crate::Node {
                links: Vec::new(),
                name: node.name.clone(),
                min: node.min.min(0.0),
                max: node.max.max(0.0),
                ..*node
            },
            false => node.clone(),
        };
        Self::new(self.nodes().iter().map(emptied).collect()).expect("fewer links make no cycle")
    }
}

impl Rig {
    /// Where its strains are. It fails unless this is a whole muscle rig.
    #[doc(hidden)]
    pub fn strain_layer(&self) -> Result<StrainLayer> {
        self.muscle_parts().map(|parts| parts.0)
    }

    /// As [`Rig::strain_layer`], with its muscles.
    #[doc(hidden)]
    pub fn muscle_parts(&self) -> Result<(StrainLayer, &Muscles)> {
        let advice = "give one that `mimique muscle build` wrote";
        let muscles = self.muscles.as_ref();
        let muscles = muscles.ok_or_else(|| Error::input("it is not a muscle rig", advice))?;
        let (graph, count) = (&self.graph, muscles.curves.len());
        let lost =
            |name: &str| Error::input(format!("the muscle rig has lost its \"{name}\""), advice);
        let node = |name: &str| graph.find(name).ok_or_else(|| lost(name));
        let control = |name: &str| graph.control_index(node(name)?).ok_or_else(|| lost(name));
        let controls: Vec<_> = muscles.controls().map(control).collect::<Result<_>>()?;
        let shown = |(at, name): (usize, &str)| {
            if at < count { node(&Muscles::shown(name)) } else { node(name) }
        };
        let mut is_upstream = vec![false; graph.nodes().len()];
        let mut waiting: Vec<_> = controls.iter().map(|&c| graph.control_nodes()[c]).collect();
        while let Some(node) = waiting.pop() {
            let sources = graph.nodes()[node].links.iter().map(|link| link.from);
            waiting
                .extend(sources.filter(|&from| !std::mem::replace(&mut is_upstream[from], true)));
        }
        let drives = |c: &usize| is_upstream[graph.control_nodes()[*c]] && !controls.contains(c);
        let layer = StrainLayer {
            shown: muscles.controls().enumerate().map(shown).collect::<Result<_>>()?,
            off_model: control(Muscles::OFF_MODEL)?,
            drivers: (0..graph.control_nodes().len()).filter(drives).collect(),
            controls,
        };
        Ok((layer, muscles))
    }
}

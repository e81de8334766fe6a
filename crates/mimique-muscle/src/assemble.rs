//! Puts what a build has learnt into a rig.

use mimique_core::{Error, Result};
use mimique_rig::{Alias, Joint, Link, LinkFunction, Muscles, Node, Op, Rig, Shape, Skin};

use crate::face::Face;
use crate::nodes::{Nodes, linear, open, scaled};
use crate::source::Source;
use crate::terms::Term;
use crate::{eyes, jaw};

/// The nodes that weight the jaw's four motions.
pub const JAW_MOTIONS: [&str; 4] =
    [Muscles::JAW[0], "muscle:jaw:square", "muscle:jaw:sway", "muscle:jaw:forward"];

/// The name of the node by which the autoencoder changes a strain.
pub fn pull(curve: &str) -> String {
    format!("{}pull:{curve}", Muscles::AUTOENCODER)
}

/// The parts of a model.
pub struct Parts<'a> {
    pub terms: &'a [Term],
    /// Each term's shape, and the term's value at a weight of 1.
    pub shapes: Vec<(Shape, f64)>,
    /// What drives each number of a vector.
    pub drivers: Vec<Vec<Link>>,
    pub jaw: Joint,
    pub skin: &'a [f32],
    pub muscles: Muscles,
}

/// Fails if `rig` has a node with a name that the model needs.
pub fn check_names<'a>(rig: &Rig, curves: impl Iterator<Item = &'a str>) -> Result<()> {
    if rig.muscles.is_some() {
        let advice = "build from the head that it was made from; only an actor may be a muscle rig";
        return Err(Error::input("it is a muscle rig already", advice));
    }
    let mut names = curves.chain(Muscles::JAW).chain(Muscles::GAZE).chain([Muscles::OFF_MODEL]);
    let reserved =
        rig.graph.nodes().iter().map(|node| &*node.name).find(|n| n.starts_with("muscle:"));
    match names.find(|name| rig.graph.find(name).is_some()).or(reserved) {
        Some(name) => {
            let problem = format!("it has a control \"{name}\", and a muscle rig needs that name");
            Err(Error::input(problem, "rename the control, or the atlas's curve"))
        }
        None => Ok(()),
    }
}

/// The model, with an autoencoder that does nothing yet. `nodes` starts as the source's graph.
pub fn assemble(face: &Face, source: &Source, mut nodes: Nodes, mut parts: Parts) -> Result<Rig> {
    for &control in &source.controls {
        let node = &mut nodes.all_mut()[source.trained.graph.control_nodes()[control]];
        node.control.iter_mut().for_each(|control| control.solved = false);
    }
    let count = parts.muscles.curves.len();
    let limits = std::iter::repeat_n([-1.0, 1.0], count).chain(jaw::LIMITS).chain([[-1.0, 1.0]; 4]);
    let mut factors = Vec::new();
    for ((name, links), [min, max]) in parts.muscles.controls().zip(parts.drivers).zip(limits) {
        let mut node = Node::control(name).with_limits(min, max);
        node.links = links;
        factors.push(nodes.put(node));
    }
    let mut off_model = Node::control(Muscles::OFF_MODEL);
    off_model.control.iter_mut().for_each(|control| control.solved = false);
    nodes.put(off_model);

    let opening = factors[count];
    let square = nodes.put(open(
        JAW_MOTIONS[1],
        Op::Sum,
        vec![Link::new(opening, LinkFunction::Quadratic(1.0))],
    ));
    for axis in 1..3 {
        let links = vec![scaled(factors[count + axis], 1.0), linear(square, -jaw::NARROWING, 1.0)];
        factors[count + axis] = nodes.put(open(JAW_MOTIONS[axis + 1], Op::Product, links));
    }
    let motions = [opening, square, factors[count + 1], factors[count + 2]];
    parts.jaw.drives.iter_mut().for_each(|drive| drive.node = motions[drive.node]);
    for (curve, factor) in parts.muscles.curves.iter().zip(&mut factors) {
        let pull = nodes.put(open(pull(&curve.name), Op::Sum, Vec::new()));
        let links = vec![scaled(*factor, 1.0), scaled(pull, 1.0)];
        *factor = nodes.put(open(Muscles::shown(&curve.name), Op::Sum, links));
    }

    let mut rig = face.rig.clone();
    rig.mesh.points = source.trained.pose(&source.trained.graph.defaults());
    rig.shapes.retain(|shape| source.is_kept[shape.node]);
    rig.relaxations.clear();
    rig.anatomy = face.anatomy.clone();
    for (term, (mut shape, peak)) in parts.terms.iter().zip(parts.shapes) {
        let mut links: Vec<_> = term.factors.iter().map(|&f| scaled(factors[f], 1.0)).collect();
        links[0].function = LinkFunction::scale(peak.recip());
        shape.node = nodes.put(open(format!("muscle:shape:{}", term.name), Op::Product, links));
        rig.shapes.push(shape);
    }
    rig.skeleton
        .joints
        .iter_mut()
        .for_each(|joint| joint.drives.retain(|d| source.is_kept[d.node]));
    let eye = |side: usize| {
        eyes::joint(side, &face.eyes[side], [3, 4].map(|at| factors[count + at + 2 * side]))
    };
    add_joints(&mut rig, face, [parts.jaw, eye(0), eye(1)], parts.skin);
    // These let a mirrored clip sway the other way.
    rig.aliases.push(Alias::new("mandibleLeft", Muscles::JAW[1], 1.0));
    rig.aliases.push(Alias::new("mandibleRight", Muscles::JAW[1], -1.0));
    (rig.graph, rig.muscles) = (nodes.finish()?, Some(parts.muscles));
    Ok(rig)
}

/// Adds the jaw and the eyes under the joint that carries the nose, and gives them their skin.
fn add_joints(rig: &mut Rig, face: &Face, joints: [Joint; 3], on_jaw: &[f32]) {
    let old = std::mem::take::<Skin>(&mut rig.skeleton.skin);
    let away = |&v: &usize| face.local(face.rest[v]).distance(glam::DVec3::Z * 15.0).to_bits();
    let nose = (0..face.rest.len()).filter(|&vertex| face.survey.skin[vertex]).min_by_key(away);
    let carrier = nose.and_then(|nose| old.of(nose).iter().max_by(|a, b| a.1.total_cmp(&b.1)));
    let (parent, first) = (carrier.map(|joint| joint.0 as usize), rig.skeleton.joints.len() as u32);
    for mut joint in joints {
        joint.parent = parent;
        rig.skeleton.joints.push(joint);
    }
    for (vertex, eye) in face.eye_of_vertices().into_iter().enumerate() {
        let new = eye.map_or((first, on_jaw[vertex]), |side| (first + 1 + side as u32, 1.0));
        let others = old.of(vertex).iter().map(|&(joint, weight)| (joint, weight * (1.0 - new.1)));
        rig.skeleton.skin.push(others.chain([new]));
    }
}

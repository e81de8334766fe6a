//! The autoencoder that keeps strains on model. The upper and the lower face have one each.
//!
//! | Layer | What it does |
//! |---|---|
//! | Jaw | Takes out of the lower strains whatever a jaw would have put in |
//! | Encoder | Projects on the principal axes of the poses, about half as many as the strains |
//! | Gate | Shrinks each axis as a Wiener filter would, for the noise that the projection left behind |
//! | Walls | Rectified units that push a pose back inside the hull of the known ones |
//! | Decoder | Returns to strains, adds those of the jaw as it is, and holds each within its range |
//!
//! It has no bias, so neutral maps to neutral. A pose like the known ones wakes neither gate nor
//! walls, and passes through unharmed.

mod region;
mod walls;

use mimique_core::{Error, Progress, Result};
use mimique_rig::{Link, LinkFunction, Muscles, Op, PoseKind, Rig};
use rand::SeedableRng;
use rand_pcg::Pcg64;

use self::region::{FELT, Region};
use crate::assemble::{JAW_MOTIONS, pull};
use crate::atlas::REGIONS;
use crate::nodes::{Nodes, linear, open, scaled, weighted};

/// A strain's control goes this many times as far as any known pose takes it, and that much more.
const CONTROL_ROOM: [f64; 2] = [1.5, 0.02];

/// The gate takes the noise on an axis to be the first of these times what is left over on each
/// unused one, plus the second times its square. So a slip is forgiven, and nonsense is not.
const CAUTION: [f64; 2] = [2.0, 10.0];

fn lost(name: &str) -> Error {
    let problem = format!("its node \"{name}\" is gone, so it is no longer a whole muscle rig");
    Error::input(problem, "use the file that `mimique muscle build` wrote")
}

/// Learns the autoencoder from the rig's known poses, in place of any that it has.
pub fn install(rig: &mut Rig, progress: &Progress) -> Result<()> {
    let (_, muscles) = rig.muscle_parts()?;
    let mut nodes = Nodes::of(&rig.graph.without(Muscles::AUTOENCODER));
    let mut random = Pcg64::seed_from_u64(muscles.seed);
    progress.begin("Learning the autoencoder", REGIONS.len() as u64);
    for name in REGIONS {
        let is_member =
            |&curve: &usize| muscles.curves[curve].groups.first().is_some_and(|own| own == name);
        let members: Vec<_> = (0..muscles.curves.len()).filter(is_member).collect();
        if !members.is_empty() {
            let region = Region::learn(&muscles.poses, &members, name == REGIONS[1], &mut random);
            let curves: Vec<_> =
                members.iter().map(|&curve| &*muscles.curves[curve].name).collect();
            write(&region, name, &curves, &mut nodes)?;
        }
        progress.advance(1)?;
    }
    for (index, curve) in muscles.curves.iter().enumerate() {
        let known = muscles.poses.iter().filter(|pose| pose.kind != PoseKind::Barred);
        let [low, high] =
            region::range(known.map(|pose| pose.values[index].into()), CONTROL_ROOM[0]);
        let node = nodes.find(&curve.name).ok_or_else(|| lost(&curve.name))?;
        let rounded = |limit: f64| (limit * 1e3).round() / 1e3;
        let node = &mut nodes.all_mut()[node];
        (node.min, node.max) = (rounded(low - CONTROL_ROOM[1]), rounded(high + CONTROL_ROOM[1]));
    }
    rig.graph = nodes.finish()?;
    Ok(())
}

fn write(region: &Region, name: &str, curves: &[&str], nodes: &mut Nodes) -> Result<()> {
    let find = |name: &str| nodes.find(name).ok_or_else(|| lost(name));
    let strains: Vec<_> = curves.iter().map(|curve| find(curve)).collect::<Result<_>>()?;
    let jaw = FELT[..region.passive.rows()].iter().map(|&motion| find(JAW_MOTIONS[motion]));
    let (jaw, off_model) = (jaw.collect::<Result<Vec<_>>>()?, find(Muscles::OFF_MODEL)?);
    let mut layer =
        |layer: &str, count: usize, op, unit: &dyn Fn(usize) -> (Vec<Link>, Option<[f64; 2]>)| {
            let node = |index: usize| {
                let (links, limits) = unit(index);
                let node =
                    open(format!("{}{name}:{layer}:{index}", Muscles::AUTOENCODER), op, links);
                let [min, max] = limits.unwrap_or([node.min, node.max]);
                nodes.put(node.with_limits(min, max))
            };
            (0..count).map(node).collect::<Vec<_>>()
        };
    let Region { scales, passive, reader, axes, variances, walls, .. } = region;
    let (width, depth, above_zero) = (strains.len(), axes.rows(), Some([0.0, f64::INFINITY]));

    let implied = layer("jaw", jaw.len(), Op::Sum, &|motion| {
        (weighted(&strains, (0..width).map(|i| reader[(motion, i)] / scales[i])), None)
    });
    let inputs = layer("input", width, Op::Sum, &|i| {
        let mut links = weighted(&implied, (0..jaw.len()).map(|motion| -passive[(motion, i)]));
        links.push(scaled(strains[i], scales[i].recip()));
        (links, None)
    });
    let coded = layer("code", depth, Op::Sum, &|axis| {
        (weighted(&inputs, axes.row(axis).iter().copied()), None)
    });
    let noise = layer("noise", 1, Op::Sum, &|_| {
        let square =
            |sign: f64| move |&from: &usize| Link::new(from, LinkFunction::Quadratic(sign));
        let tolerance = Link::new(inputs[0], LinkFunction::Constant(-region.tolerance));
        (
            inputs
                .iter()
                .map(square(1.0))
                .chain(coded.iter().map(square(-1.0)))
                .chain([tolerance])
                .collect(),
            above_zero,
        )
    })[0];
    let alarm = layer("alarm", 1, Op::Sum, &|_| {
        let steep = LinkFunction::Quadratic(CAUTION[1] / region.unused.powi(2));
        (vec![linear(noise, CAUTION[0] / region.unused, 0.0), Link::new(noise, steep)], None)
    })[0];
    let doubts = layer("doubt", depth, Op::Sum, &|axis| {
        (vec![linear(alarm, variances[axis].recip(), 1.0)], None)
    });
    let gated = layer("gate", depth, Op::Product, &|axis| {
        (
            vec![scaled(coded[axis], 1.0), Link::new(doubts[axis], LinkFunction::Inverse)],
            Some(region.ranges[axis]),
        )
    });
    let seen = [&gated[..], &jaw].concat();
    let beyond = layer("wall", walls.len(), Op::Sum, &|wall| {
        let mut links = weighted(&seen, walls[wall].normal.iter().copied());
        links.push(Link::new(seen[0], LinkFunction::Constant(-walls[wall].bound)));
        (links, above_zero)
    });
    let held = layer("held", depth, Op::Sum, &|axis| {
        let mut links = weighted(&beyond, walls.iter().map(|wall| -wall.push[axis]));
        links.push(scaled(gated[axis], 1.0));
        (links, None)
    });
    let outputs = layer("output", width, Op::Sum, &|i| {
        let mut links = weighted(&held, (0..depth).map(|axis| axes[(axis, i)] * scales[i]));
        links.extend(weighted(&jaw, (0..jaw.len()).map(|motion| passive[(motion, i)] * scales[i])));
        (links, Some(region.limits[i]))
    });
    for ((curve, strain), output) in curves.iter().zip(strains).zip(outputs) {
        let fade = Link::new(off_model, LinkFunction::Corrective(1.0));
        nodes.put(open(
            pull(curve),
            Op::Sum,
            vec![scaled(output, 1.0), scaled(strain, -1.0), fade],
        ));
    }
    Ok(())
}

/// Gives `rig` the autoencoder, the known poses and the strains' limits of `actor`.
pub fn share(rig: &mut Rig, actor: &Rig) -> Result<()> {
    let (_, theirs) = actor.muscle_parts()?;
    let (mut nodes, all) = (Nodes::of(&rig.graph), actor.graph.nodes());
    let shared = || all.iter().filter(|node| node.name.starts_with(Muscles::AUTOENCODER));
    shared().for_each(|node| _ = nodes.put(open(&node.name, node.op, Vec::new())));
    for node in shared() {
        let mut own = node.clone();
        for link in &mut own.links {
            link.from =
                nodes.find(&all[link.from].name).ok_or_else(|| lost(&all[link.from].name))?;
        }
        nodes.put(own);
    }
    for name in theirs.curves.iter().map(|curve| &curve.name) {
        let (own, other) =
            nodes.find(name).zip(actor.graph.find(name)).ok_or_else(|| lost(name))?;
        let own = &mut nodes.all_mut()[own];
        (own.min, own.max) = (all[other].min, all[other].max);
    }
    rig.graph = nodes.finish()?;
    if let Some(own) = &mut rig.muscles {
        (own.actor, own.poses, own.seed) =
            (theirs.actor.clone(), theirs.poses.clone(), theirs.seed);
    }
    Ok(())
}

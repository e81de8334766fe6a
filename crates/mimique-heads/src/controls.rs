//! From sculpted offsets to a head's shapes and the graph that weights them.
//!
//! Only left and central shapes are sculpted; right ones are their mirror images.

use glam::Vec3;
use mimique_core::Result;
use mimique_rig::{FaceGraph, Link, LinkFunction, Node, Op, Shape};

use crate::half::{METERS_PER_MM, MIRROR};

/// Offsets below this many millimetres are dropped, which keeps the shapes sparse.
const STILL: f32 = 0.002;

/// What weights a shape.
pub enum Driver {
    Control,
    /// A control that fits leave alone, from this value up to 1.
    Unsolved(f64),
    HalfWay(String),
    Product([String; 2]),
}

impl Driver {
    fn mirrored(&self) -> Self {
        match self {
            Self::Control => Self::Control,
            Self::Unsolved(least) => Self::Unsolved(*least),
            Self::HalfWay(name) => Self::HalfWay(on_the_right(name)),
            Self::Product(names) => Self::Product(names.each_ref().map(|name| on_the_right(name))),
        }
    }
}

fn on_the_right(name: &str) -> String {
    name.replace("Left", "Right")
}

/// The shape of these offsets in millimetres, and its right partner if it is a left one.
pub fn both_sides(
    name: String,
    driver: Driver,
    offsets: impl Iterator<Item = Vec3>,
    twins: &[u32],
) -> impl Iterator<Item = (Shape, Driver)> {
    let in_meters = |offset: Vec3| {
        if offset.length_squared() < STILL * STILL { Vec3::ZERO } else { offset * METERS_PER_MM }
    };
    let offsets: Vec<_> = offsets.map(in_meters).collect();
    let partner = name.contains("Left").then(|| {
        let mirrored = twins.iter().map(|&twin| offsets[twin as usize] * MIRROR);
        (Shape::from_offsets(on_the_right(&name), mirrored), driver.mirrored())
    });
    [(Shape::from_offsets(name, offsets), driver)].into_iter().chain(partner)
}

/// The shapes, and a graph that has a node for each in the same order.
pub fn wire(driven: Vec<(Shape, Driver)>) -> Result<(Vec<Shape>, FaceGraph)> {
    let (mut shapes, drivers): (Vec<_>, Vec<_>) = driven.into_iter().unzip();
    shapes.iter_mut().enumerate().for_each(|(index, shape)| shape.node = index);

    let link = |name: &str, function| {
        Link::new(shapes.iter().take_while(|shape| shape.name != name).count(), function)
    };
    let node = |(shape, driver): (&Shape, Driver)| match driver {
        Driver::Control => Node::control(&shape.name),
        Driver::Unsolved(least) => {
            let mut node = Node::control(&shape.name).with_limits(least, 1.0);
            node.control.iter_mut().for_each(|control| control.solved = false);
            node
        }
        Driver::HalfWay(name) => {
            let peak = LinkFunction::PiecewiseLinear(vec![[0.0, 0.0], [0.5, 1.0], [1.0, 0.0]]);
            Node::derived(&shape.name, Op::Sum, vec![link(&name, peak)])
        }
        Driver::Product(names) => {
            let links = names.map(|name| link(&name, LinkFunction::IDENTITY));
            Node::derived(&shape.name, Op::Product, links.into())
        }
    };
    let graph = FaceGraph::new(shapes.iter().zip(drivers).map(node).collect())?;
    Ok((shapes, graph))
}

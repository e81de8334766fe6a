//! A tree of boxes over millions of polygons, split along a Morton curve (Lauterbach et al., 2009).
//!
//! It refers to the mesh and has several polygons in a leaf, so it takes about 13 bytes for each.

use glam::{Vec3, Vec3A};
use mimique_mesh::{Bounds, Mesh};
use rayon::prelude::*;

const LEAF: usize = 10;
/// Rays this far outside a triangle, as a share of it, still hit, so none slips between two.
const SLACK: f32 = 1e-3;

#[derive(Clone, Copy)]
struct Node {
    min: Vec3,
    max: Vec3,
    /// A leaf's first place in the order, or how far on a branch's second child is.
    link: u32,
    /// Zero for a branch, whose first child comes next.
    count: u32,
}

pub struct Tree<'a> {
    mesh: &'a Mesh,
    nodes: Vec<Node>,
    order: Vec<u32>,
}

/// Where a line meets a triangle.
#[derive(Clone, Copy)]
pub struct Hit {
    pub vertices: [u32; 3],
    pub weights: [f32; 3],
    /// From the line's origin, and negative behind it.
    pub distance: f32,
    /// Whether the triangle faces the way that the line runs.
    pub agrees: bool,
}

/// The lowest ten bits of `value`, with two zeros after each.
fn spread(value: u32) -> u64 {
    let steps = [(16, 0x0300_00ff), (8, 0x0300_f00f), (4, 0x030c_30c3), (2, 0x0924_9249)];
    steps.into_iter().fold(value, |bits, (shift, mask)| (bits | bits << shift) & mask).into()
}

impl<'a> Tree<'a> {
    /// A tree over the polygons of `mesh` that reach into `region`, if any does.
    pub fn new(mesh: &'a Mesh, region: Bounds) -> Option<Self> {
        let cells = 1023.0 / region.size().max_element();
        let key = |polygon: usize| {
            let own =
                Bounds::of(mesh.polygons.get(polygon).iter().map(|&v| mesh.points[v as usize]));
            let own =
                own.filter(|b| b.min.cmple(region.max).all() && b.max.cmpge(region.min).all());
            own.map_or(u64::MAX, |own| {
                let cell =
                    ((own.center() - region.min) * cells).min(Vec3::splat(1023.0)).as_uvec3();
                (spread(cell.x) << 2 | spread(cell.y) << 1 | spread(cell.z)) << 32 | polygon as u64
            })
        };
        let mut keys: Vec<u64> = (0..mesh.polygons.len()).into_par_iter().map(key).collect();
        keys.retain(|&key| key != u64::MAX);
        keys.par_sort_unstable();
        let mut tree = Self { mesh, nodes: Vec::with_capacity(keys.len() / 3), order: Vec::new() };
        (!keys.is_empty()).then(|| tree.split(&keys, 0))?;
        tree.order = keys.iter().map(|&key| key as u32).collect();
        Some(tree)
    }

    /// Appends the nodes over `keys`, which start at place `first` in the order.
    fn split(&mut self, keys: &[u64], first: usize) -> Node {
        let (index, mesh) = (self.nodes.len(), self.mesh);
        let (link, count) = (first as u32, keys.len() as u32);
        let mut node = Node { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY, link, count };
        self.nodes.push(node);
        if keys.len() <= LEAF {
            for &vertex in keys.iter().flat_map(|&key| mesh.polygons.get(key as u32 as usize)) {
                let point = mesh.points[vertex as usize];
                (node.min, node.max) = (node.min.min(point), node.max.max(point));
            }
            let slack = SLACK * (node.max - node.min).max_element();
            (node.min, node.max) = (node.min - slack, node.max + slack);
        } else {
            let bit = (keys[0] ^ keys[keys.len() - 1]).ilog2();
            let middle = keys.partition_point(|key| key >> bit & 1 == 0);
            let low = self.split(&keys[..middle], first);
            let link = (self.nodes.len() - index) as u32;
            let high = self.split(&keys[middle..], first + middle);
            node = Node { min: low.min.min(high.min), max: low.max.max(high.max), link, count: 0 };
        }
        self.nodes[index] = node;
        node
    }

    /// The hit nearest to `origin`, either way along `direction` and within `reach`.
    ///
    /// With a `facing`, only hits that agree with it count.
    pub fn nearest(
        &self,
        origin: Vec3,
        direction: Vec3,
        mut reach: f32,
        facing: Option<bool>,
    ) -> Option<Hit> {
        let (origin, direction) = (Vec3A::from(origin), Vec3A::from(direction));
        let inverse =
            Vec3A::select(direction.cmpeq(Vec3A::ZERO), Vec3A::splat(1e30), direction.recip());
        // How near to the origin the line is while inside a node.
        let gap = |index: usize| {
            let node = &self.nodes[index];
            let [a, b] =
                [node.min, node.max].map(|corner| (Vec3A::from(corner) - origin) * inverse);
            let (enter, leave) = (a.min(b).max_element(), a.max(b).min_element());
            (index, if enter <= leave { enter.max(-leave) } else { f32::INFINITY })
        };
        // Each level splits on a lower one of the keys' 62 bits.
        let (mut stack, mut depth, mut best) = ([(0, 0.0); 64], 1, None);
        while depth > 0 {
            depth -= 1;
            let (mut index, mut away) = stack[depth];
            while away <= reach && self.nodes[index].count == 0 {
                let (a, b) = (gap(index + 1), gap(index + self.nodes[index].link as usize));
                let (near, far) = if a.1 <= b.1 { (a, b) } else { (b, a) };
                stack[depth] = far;
                depth += usize::from(far.1 <= reach);
                (index, away) = near;
            }
            if away > reach {
                continue;
            }
            let Node { link, count, .. } = self.nodes[index];
            for &polygon in &self.order[link as usize..][..count as usize] {
                let polygon = self.mesh.polygons.get(polygon as usize);
                for last in 2..polygon.len() {
                    let hit = self.meet(
                        [polygon[0], polygon[last - 1], polygon[last]],
                        origin,
                        direction,
                    );
                    if let Some(hit) = hit
                        && hit.distance.abs() <= reach
                        && facing.is_none_or(|facing| facing == hit.agrees)
                    {
                        (reach, best) = (hit.distance.abs(), Some(hit));
                    }
                }
            }
        }
        best
    }

    /// After Möller and Trumbore (1997).
    #[inline]
    fn meet(&self, vertices: [u32; 3], origin: Vec3A, direction: Vec3A) -> Option<Hit> {
        let point = |corner: usize| Vec3A::from(self.mesh.points[vertices[corner] as usize]);
        let (first, second, offset) = (point(1) - point(0), point(2) - point(0), origin - point(0));
        let across = direction.cross(second);
        let scale = 1.0 / first.dot(across);
        let u = offset.dot(across) * scale;
        if !(-SLACK..=1.0 + SLACK).contains(&u) {
            return None;
        }
        let turned = offset.cross(first);
        let v = direction.dot(turned) * scale;
        (v >= -SLACK && u + v <= 1.0 + SLACK).then(|| {
            let distance = second.dot(turned) * scale;
            Hit { vertices, weights: [1.0 - u - v, u, v], distance, agrees: scale < 0.0 }
        })
    }
}

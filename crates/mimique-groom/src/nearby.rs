//! The nearest few of a cloud of points, by a k-d tree.

use glam::Vec3;
use mimique_mesh::Bounds;

/// A search tree over points.
pub struct Nearby {
    /// The middle of each range is the node that splits it.
    nodes: Vec<Node>,
}

struct Node {
    point: Vec3,
    index: u32,
    axis: u8,
}

impl Nearby {
    /// Indexes `points`.
    pub fn new(points: impl IntoIterator<Item = Vec3>) -> Self {
        fn split(nodes: &mut [Node]) {
            let Some(bounds) = Bounds::of(nodes.iter().map(|node| node.point)) else { return };
            let axis = bounds.size().max_position();
            let order = |a: &Node, b: &Node| a.point[axis].total_cmp(&b.point[axis]);
            let (low, middle, high) = nodes.select_nth_unstable_by(nodes.len() / 2, order);
            middle.axis = axis as u8;
            split(low);
            split(high);
        }
        let node = |(index, point)| Node { point, index, axis: 0 };
        let mut nodes: Vec<Node> = (0..).zip(points).map(node).collect();
        split(&mut nodes);
        Self { nodes }
    }

    /// The index and distance of the `N` points nearest to `point`, nearest first.
    ///
    /// If there are fewer, the rest are point 0 at an infinite distance.
    pub fn nearest<const N: usize>(&self, point: Vec3) -> [(usize, f32); N] {
        fn search(mut nodes: &[Node], point: Vec3, best: &mut [(usize, f32)]) {
            let last = best.len() - 1;
            while let Some(node) = nodes.get(nodes.len() / 2) {
                let squared = node.point.distance_squared(point);
                if squared < best[last].1 {
                    let mut at = last;
                    while at > 0 && best[at - 1].1 > squared {
                        best[at] = best[at - 1];
                        at -= 1;
                    }
                    best[at] = (node.index as usize, squared);
                }
                let beyond = point[node.axis as usize] - node.point[node.axis as usize];
                let (low, high) = (&nodes[..nodes.len() / 2], &nodes[nodes.len() / 2 + 1..]);
                let (near, far) = if beyond < 0.0 { (low, high) } else { (high, low) };
                search(near, point, best);
                nodes = if beyond * beyond < best[last].1 { far } else { &[] };
            }
        }
        let mut best = [(0, f32::INFINITY); N];
        search(&self.nodes, point, &mut best);
        best.map(|(index, squared)| (index, squared.sqrt()))
    }
}

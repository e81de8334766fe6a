//! The layer by which a source rig's named controls drive the strains, the jaw and the gaze.
//!
//! Each is a sparse regression on the weights of the source's shapes, their squares, and the
//! products of those that move the same skin.

use mimique_rig::{Link, Op};
use mimique_sparse::Dense;
use rayon::prelude::*;

use crate::examples::{Example, Origin};
use crate::nodes::{Nodes, linear, open, scaled};
use crate::source::Source;

/// A link that never moves its strain by this share of the strain's range is dropped.
const NEGLIGIBLE: f64 = 0.004;
/// The most products for each shape, and the fewest poses for each feature.
const PRODUCTS: usize = 3;
const POSES: usize = 3;

/// Adds the nodes that the layer needs, and returns the links of each number of a vector.
pub fn links(
    source: &Source,
    examples: &[Example],
    vectors: &[Vec<f64>],
    nodes: &mut Nodes,
) -> Vec<Vec<Link>> {
    let (graph, acting, width) = (&source.trained.graph, source.acting(), vectors[0].len());
    let rest = graph.evaluate(&graph.defaults());
    let mut rows = Vec::new();
    for (example, vector) in examples.iter().zip(vectors).filter(|pair| !pair.0.is_left_out) {
        if let Origin::Posed { controls, glance: None } = &example.origin {
            rows.push((graph.evaluate(controls), vector, example.weight * example.emphasis));
        }
    }
    if rows.is_empty() {
        return vec![Vec::new(); width];
    }
    let mut features: Vec<_> = acting.iter().map(|&node| vec![node]).collect();
    let room = (rows.len() / POSES).saturating_sub(acting.len()).min((1 + PRODUCTS) * acting.len());
    features.extend(products(source, &acting).into_iter().take(room).map(Vec::from));
    let value = |i: usize, j: usize| features[j].iter().map(|&n| rows[i].0[n] - rest[n]).product();
    let inputs = Dense::from_fn(rows.len(), features.len(), value);
    let total: f64 = rows.iter().map(|row| row.2).sum();
    let weighted =
        Dense::from_fn(rows.len(), features.len(), |i, j| inputs[(i, j)] * rows[i].2 / total);
    let outputs = Dense::from_fn(rows.len(), width, |i, j| rows[i].1[j]);
    let (mut products, right) =
        (weighted.transposed_times(&inputs), weighted.transposed_times(&outputs));
    products.add_to_diagonal(|feature| if feature < acting.len() { 1e-7 } else { 3e-6 });

    let peak =
        |of: &Dense, j: usize| (0..of.rows()).fold(0.0, |most: f64, i| most.max(of[(i, j)].abs()));
    let peaks: Vec<_> = (0..features.len()).map(|feature| peak(&inputs, feature)).collect();
    let fit = |output: usize| {
        let mut used: Vec<(usize, f64)> =
            (0..features.len()).map(|feature| (feature, 0.0)).collect();
        for round in 1..=4 {
            let count = used.len();
            let system = Dense::from_fn(count, count, |i, j| products[(used[i].0, used[j].0)]);
            let Some(solved) =
                system.solve(&Dense::from_fn(count, 1, |i, _| right[(used[i].0, output)]))
            else {
                return Vec::new();
            };
            used.iter_mut().enumerate().for_each(|(i, used)| used.1 = solved[(i, 0)]);
            let least = NEGLIGIBLE * peak(&outputs, output) + 1e-6;
            used.retain(|&(feature, weight)| round == 4 || weight.abs() * peaks[feature] > least);
        }
        used
    };
    let fitted: Vec<_> = (0..width).into_par_iter().map(fit).collect();
    let mut link = |(feature, weight): (usize, f64)| match features[feature][..] {
        [node] if rest[node] == 0.0 => scaled(node, weight),
        ref factors => {
            let links = factors.iter().map(|&node| linear(node, 1.0, 0.0 - rest[node])).collect();
            scaled(nodes.put(open(format!("muscle:drive:{feature}"), Op::Product, links)), weight)
        }
    };
    fitted.into_iter().map(|used| used.into_iter().map(&mut link).collect()).collect()
}

/// Pairs of the `acting` nodes: each with itself, then others by how much skin both move.
fn products(source: &Source, acting: &[usize]) -> Vec<[usize; 2]> {
    let rig = &source.trained;
    let motion = |&node: &usize| {
        let (mut values, mut points) = (vec![0.0; rig.graph.nodes().len()], Vec::new());
        values[node] = 1.0;
        rig.shape_into(&values, &mut points);
        rig.skeleton.deform(&values, &mut points);
        let sizes =
            points.iter().zip(&rig.mesh.points).step_by(5).map(|(a, b)| f64::from(a.distance(*b)));
        sizes.collect::<Vec<_>>()
    };
    let motions = Dense::from_rows(&acting.par_iter().map(motion).collect::<Vec<_>>());
    let shared = motions.times_transposed(&motions);
    // Between the overlap itself, which favours the jaw, and its cosine, which favours the slight.
    let overlap = |&[a, b]: &[usize; 2]| match a == b {
        true => f64::INFINITY,
        false => shared[(a, b)] / (shared[(a, a)] * shared[(b, b)] + 1e-40).powf(0.4),
    };
    let mut pairs: Vec<_> = (0..acting.len()).flat_map(|a| (0..=a).map(move |b| [a, b])).collect();
    pairs.sort_by(|a, b| overlap(b).total_cmp(&overlap(a)));
    pairs.into_iter().map(|pair| pair.map(|place| acting[place])).collect()
}

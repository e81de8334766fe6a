//! Pairs the points of two skins, both ways, so that a large nose or ear draws skin to itself.

use mimique_mesh::SurfacePoint;
use rayon::prelude::*;

use crate::elastic::Pull;
use crate::finder::{Finder, Hit, Taste};
use crate::skin::{Probe, Skin, blend};

/// The weight of a match along the surface, where that across it is one.
const SLIDE: f32 = 0.03;
/// The weight of a match from the target to the source.
const BACK: f32 = 0.5;
/// Within a shorter reach, in head sizes, matches from the target add nothing.
const LEAST_BACK_REACH: f32 = 0.025;
/// The share of the reach that a normal at right angles is worth.
const TURN: f32 = 0.3;
/// The cosine down to which normals count as the same.
const ALIGNED: f32 = 0.9;
/// Trust rises from none to full between these cosines of the two normals.
const FACING: (f32, f32) = (0.2, 0.7);
/// Trust has fallen to a quarter at this share of the reach.
const FAR: f32 = 0.5;
/// Labels in this much conflict aren't matched at all.
const UNLIKE: f32 = 0.1;

pub struct Matcher<'a> {
    target: Finder<'a>,
    target_areas: Vec<f32>,
}

impl<'a> Matcher<'a> {
    pub fn new(target: &'a Skin) -> Self {
        Self { target: Finder::new(target), target_areas: target.areas() }
    }

    /// Pulls that draw `skin`, whose vertices have these `areas`, to what is within `reach`.
    pub fn pulls(&self, skin: &Skin, areas: &[f32], reach: f32) -> Vec<Pull> {
        let pull = |spot, goal: &Probe, weight: f32| Pull {
            spot,
            goal: goal.point,
            weight: SLIDE * weight,
            axis: goal.normal,
            axis_weight: weight,
        };
        let mut pulls = Vec::new();
        for (vertex, hit, trust) in matches(skin, &self.target, reach) {
            pulls.push(pull(
                SurfacePoint::vertex(vertex as u32),
                &hit.probe,
                trust * areas[vertex],
            ));
        }
        if reach > LEAST_BACK_REACH {
            let target = self.target.skin;
            for (vertex, hit, trust) in matches(target, &Finder::new(skin), reach) {
                let weight = BACK * trust * self.target_areas[vertex];
                pulls.push(pull(hit.spot, &target.vertex_probe(vertex), weight));
            }
        }
        pulls
    }
}

/// Each vertex of `skin` that has its like on the `other`, with how far to trust the match.
pub fn matches(skin: &Skin, other: &Finder, reach: f32) -> Vec<(usize, Hit, f32)> {
    let taste = Taste { reach, turn: TURN * reach, aligned: ALIGNED };
    let find = |vertex: usize| {
        let own = skin.vertex_probe(vertex);
        let hit = other.find(&own, taste).filter(|hit| !other.skin.is_border(&hit.spot))?;
        let far = own.point.distance(hit.probe.point) / (FAR * reach);
        let cosine = own.normal.dot(hit.probe.normal);
        let agreement = ((cosine - FACING.0) / (FACING.1 - FACING.0)).clamp(0.0, 1.0);
        let likeness = (1.0 - own.label.conflict(hit.probe.label) / UNLIKE).max(0.0);
        let grip = skin.grip[vertex] * blend(&hit.spot, |corner| other.skin.grip[corner]);
        let trust = grip * agreement * likeness / (1.0 + far * far).powi(2);
        (trust > 0.0).then_some((vertex, hit, trust))
    };
    (0..skin.len()).into_par_iter().filter(|&v| skin.grip[v] > 0.0).filter_map(find).collect()
}

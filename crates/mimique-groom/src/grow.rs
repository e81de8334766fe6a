//! Guides from a mask.
//!
//! Roots are the best spread of many random candidates. Each guide then walks from its root along
//! the comb, at an angle to the skin beneath it, so that it follows the head's curves.

use std::f32::consts::FRAC_PI_2;
use std::ops::Mul;

use glam::{Quat, Vec3};
use mimique_core::{Error, Result};
use mimique_mesh::{Mesh, SurfaceIndex, SurfacePoint};
use mimique_rig::{Groom, Guide};
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;
use rayon::prelude::*;

use crate::{Nearby, Skin};

/// A value all over a mesh.
#[derive(Clone, Debug, PartialEq)]
pub enum Field<T> {
    /// The same everywhere.
    Constant(T),
    /// One for each vertex, blended between them.
    PerVertex(Vec<T>),
}

impl<T> From<T> for Field<T> {
    fn from(value: T) -> Self {
        Self::Constant(value)
    }
}

impl<T> From<Vec<T>> for Field<T> {
    fn from(values: Vec<T>) -> Self {
        Self::PerVertex(values)
    }
}

impl<T: Copy + Mul<f32, Output = T> + std::iter::Sum> Field<T> {
    fn at(&self, place: &SurfacePoint) -> T {
        match self {
            Self::Constant(value) => *value,
            Self::PerVertex(values) => place.terms().map(|(at, weight)| values[at] * weight).sum(),
        }
    }

    fn check(&self, what: &str, vertices: usize, range: &str, sound: fn(T) -> bool) -> Result<()> {
        match self {
            Self::Constant(value) if sound(*value) => Ok(()),
            Self::Constant(_) => Err(unusable(format!("the {what} must be {range}"))),
            Self::PerVertex(values) => check_each(values, what, vertices, range, sound),
        }
    }
}

fn unusable(problem: String) -> Error {
    Error::input(problem, "correct the groom's settings")
}

fn check_each<T: Copy>(
    values: &[T],
    what: &str,
    vertices: usize,
    range: &str,
    sound: fn(T) -> bool,
) -> Result<()> {
    if values.len() != vertices {
        let count = values.len();
        return Err(unusable(format!("the {what} has {count} values for {vertices} vertices")));
    }
    match values.iter().position(|&value| !sound(value)) {
        Some(at) => Err(unusable(format!("the {what} must be {range}")).at(format!("vertex {at}"))),
        None => Ok(()),
    }
}

/// How [`grow`] shapes guides.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GrowOptions {
    /// How many guides there are. Too few blur the fields below; more take longer to simulate.
    pub guides: usize,
    /// How many points each has.
    pub points: usize,
    /// Their length in metres.
    pub length: Field<f32>,
    /// How they leave the skin: 0 is flat along the comb, and 1 along the normal.
    pub lift: Field<f32>,
    /// The way that they lie. Only its direction along the skin counts.
    pub comb: Field<Vec3>,
    /// The share of the lift that is lost by the tip. Below zero, tips curl away from the skin.
    pub bend: Field<f32>,
    /// The most that a guide turns from the comb and the lift at random, in radians.
    pub scatter: f32,
    /// Chooses the roots and those turns.
    pub seed: u64,
}

impl Default for GrowOptions {
    fn default() -> Self {
        Self {
            guides: 3000,
            points: 6,
            length: 0.015.into(),
            lift: 0.45.into(),
            comb: Vec3::new(0.0, -0.5, -1.0).into(),
            bend: 0.5.into(),
            scatter: 0.15,
            seed: 0,
        }
    }
}

const MOST_GUIDES: usize = 200_000;
const MOST_POINTS: usize = 64;

/// Random places tried for each root.
const CANDIDATES: usize = 5;

/// The least angle to the skin, in radians, which keeps flat guides out of it.
const LEAST_RISE: f32 = 0.05;

/// Grows a groom named `coat` where `growth`, from 0 to 1 for each vertex, is above zero.
pub fn grow(mesh: &Mesh, growth: &[f32], options: &GrowOptions) -> Result<Groom> {
    mesh.validate()?;
    let count = mesh.points.len();
    let share = |value: f32| (0.0..=1.0).contains(&value);
    check_each(growth, "growth", count, "from 0 to 1", share)?;
    options.length.check("length", count, "from 0 to 10 metres", |l| (0.0..=10.0).contains(&l))?;
    options.lift.check("lift", count, "from 0 to 1", share)?;
    options.bend.check("bend", count, "from -1 to 1", |bend| bend.abs() <= 1.0)?;
    options.comb.check("comb", count, "three finite numbers", Vec3::is_finite)?;
    Field::from(options.scatter)
        .check("scatter", 0, "from 0 to 3", |s: f32| (0.0..=3.0).contains(&s))?;
    if !(1..=MOST_GUIDES).contains(&options.guides) || !(2..=MOST_POINTS).contains(&options.points)
    {
        let problem = format!("it needs 1 to {MOST_GUIDES} guides of 2 to {MOST_POINTS} points");
        return Err(unusable(problem));
    }

    let skin = Skin::new(mesh);
    let mut random = Pcg64::seed_from_u64(options.seed);
    let roots = spread_roots(&skin, growth, options.guides, &mut random);
    let Some(index) = skin.index().filter(|_| !roots.is_empty()) else {
        let advice = "give a mask that is above zero where hair should grow";
        return Err(Error::input("the growth mask covers no part of the mesh", advice));
    };
    let mut turn = || options.scatter * (random.random::<f32>() - random.random::<f32>());
    let roots: Vec<_> = roots.into_iter().map(|root| (root, [turn(), turn()])).collect();
    let guides =
        roots.into_par_iter().map(|(root, turns)| walk(&skin, &index, options, root, turns));
    let mut groom = Groom::new("coat", guides.collect(), growth.to_vec());
    groom.seed = options.seed;
    Ok(groom)
}

/// Drops the candidates that crowd others, at ever greater distances, until `count` are left.
fn spread_roots(
    skin: &Skin,
    growth: &[f32],
    count: usize,
    random: &mut Pcg64,
) -> Vec<SurfacePoint> {
    let grows = |_, place: &SurfacePoint| f32::from(place.terms().any(|(at, _)| growth[at] > 0.0));
    let (mut places, _) = skin.scatter(growth, grows, count * CANDIDATES, random);
    places.shuffle(random);
    while places.len() > count {
        let points: Vec<Vec3> =
            places.iter().map(|(_, place)| place.position(skin.points)).collect();
        let nearby = Nearby::new(points.iter().copied());
        let neighbor = |at: usize| {
            let [first, second] = nearby.nearest(points[at]);
            let (other, distance) = if first.0 == at { second } else { first };
            (distance, at, other)
        };
        let mut pairs: Vec<_> = (0..points.len()).map(neighbor).collect();
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut dropped = vec![false; points.len()];
        let mut quota = (points.len() - count).min(points.len().div_ceil(5));
        for (_, at, other) in pairs {
            if quota > 0 && !dropped[other] {
                dropped[at] = true;
                quota -= 1;
            }
        }
        places =
            places.into_iter().zip(dropped).filter(|pair| !pair.1).map(|pair| pair.0).collect();
    }
    // Neighbours in memory then do like work on the GPU.
    places.sort_by_key(|&(triangle, _)| triangle);
    places.into_iter().map(|(_, place)| place).collect()
}

fn walk(
    skin: &Skin,
    index: &SurfaceIndex,
    options: &GrowOptions,
    root: SurfacePoint,
    [yaw, pitch]: [f32; 2],
) -> Guide {
    let segments = options.points - 1;
    let step = options.length.at(&root) / segments as f32;
    let (lift, bend) = (options.lift.at(&root) * FRAC_PI_2 + pitch / 2.0, options.bend.at(&root));
    let mut normal = skin.normal(&root);
    let comb = options.comb.at(&root).reject_from_normalized(normal);
    let mut lie =
        Quat::from_axis_angle(normal, yaw) * comb.normalize_or(normal.any_orthonormal_vector());
    let mut points = vec![root.position(skin.points)];
    for segment in 0..segments {
        let last = points[segment];
        if segment > 0 {
            let beneath = skin.normal(&index.closest(last));
            // A surface that faces the hair, such as an ear's back, is no guide to its way.
            if beneath.dot(normal) > 0.3 {
                let turn = Quat::from_rotation_arc(normal, (normal + beneath * 2.0).normalize());
                (normal, lie) = ((turn * normal).normalize(), (turn * lie).normalize());
            }
        }
        let along = segment as f32 / (segments - 1).max(1) as f32;
        let (rise, run) = (lift * (1.0 - bend * along)).max(LEAST_RISE).sin_cos();
        let way =
            glance(skin, index, last + normal * (0.02 * step), lie * run + normal * rise, step);
        lie = way.reject_from_normalized(normal).lerp(lie, 0.1).normalize_or(lie);
        points.push(last + way * step);
    }
    Guide::new(root, points)
}

/// Turns `way` until a `step` from `from` has room, as hair parts round an ear.
fn glance(skin: &Skin, index: &SurfaceIndex, from: Vec3, mut way: Vec3, step: f32) -> Vec3 {
    for _ in 0..4 {
        let Some((place, _)) = index.cast(from, way).filter(|hit| hit.1 < 1.5 * step) else {
            break;
        };
        let wall = skin.normal(&place);
        if wall.dot(way) > 0.0 {
            break;
        }
        way = (way.reject_from_normalized(wall) + wall * 0.15).normalize();
    }
    way
}

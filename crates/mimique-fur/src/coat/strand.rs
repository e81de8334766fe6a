//! Strands: blends of guides, gathered into locks and tufts, no two alike.

use std::collections::HashMap;
use std::f32::consts::TAU;

use glam::Vec3;
use mimique_groom::{Nearby, RootFrame, Skin, curve_length};
use mimique_mesh::{SurfacePoint, ramp};
use mimique_rig::{Groom, HairStyle};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;
use rayon::prelude::*;

use super::blend::{Blend, Guides, stretch};
use super::paint::Paint;

/// The share of strands that are guard hairs: longer, wilder and in no tuft.
const GUARDS: f32 = 0.03;

/// Strands shorter than this, in metres, are also thinner.
const DOWN: f32 = 0.008;

/// How many tufts wide a lock is.
const LOCK: f32 = 2.6;

/// A hair that is drawn.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Strand {
    /// From root to tip, beside the neutral mesh.
    pub points: Vec<Vec3>,
    /// Metres across at the root and the tip.
    pub(crate) widths: [f32; 2],
    /// The linear colour at the root and the tip.
    pub(crate) colors: [Vec3; 2],
    pub(crate) frame: RootFrame,
    /// The coat's guides whose sway it shares, and how far along them its tip is.
    pub(crate) guides: Blend,
    pub(crate) extent: f32,
    /// The depth of its bands, the first one's phase, and how many it has.
    pub(crate) bands: [f32; 3],
    /// How far the three fibres that it is drawn as stray from it. At zero it is one hair.
    pub(crate) spread: f32,
    pub(crate) roughness: f32,
    pub(crate) specular: f32,
    /// For each point, the share of the surroundings that other strands leave open.
    pub(crate) open: Vec<f32>,
}

impl Strand {
    /// Its width at a `share` of its length. Hair keeps most of its width until near the tip.
    pub fn width(&self, share: f32) -> f32 {
        self.widths[0] + (self.widths[1] - self.widths[0]) * share * share
    }

    /// Its linear colour there, without its bands.
    pub fn color(&self, share: f32) -> Vec3 {
        self.colors[0].lerp(self.colors[1], ramp(0.1, 0.9, share))
    }
}

/// Strands that lean together.
struct Tuft {
    root: Vec3,
    normal: Vec3,
    stray: Vec3,
    tightness: f32,
    /// From -1 to 1.
    length: f32,
    brightness: f32,
}

struct Tufts {
    all: Vec<Tuft>,
    roots: Nearby,
    size: f32,
}

impl Tufts {
    fn new(
        skin: &Skin,
        groom: &Groom,
        area: f32,
        size: f32,
        most: u32,
        random: &mut Pcg32,
    ) -> Self {
        let count = (area / (size * size)).clamp(1.0, most as f32) as usize;
        let (places, _) = skin.scatter(&groom.growth, |_, _| 1.0, count, random);
        let tuft = |(_, place): (usize, SurfacePoint)| Tuft {
            root: place.position(skin.points),
            normal: skin.normal(&place),
            stray: bell3(random),
            tightness: random.random_range(0.55..1.3),
            length: bell(random),
            brightness: bell(random),
        };
        let all: Vec<Tuft> = places.into_iter().map(tuft).collect();
        Self { roots: Nearby::new(all.iter().map(|tuft| tuft.root)), all, size }
    }

    /// The tuft of a strand that lies along `way`. Tufts are longer than wide, with ragged edges.
    fn of(&self, root: Vec3, normal: Vec3, way: Vec3, random: &mut Pcg32) -> Option<&Tuft> {
        let blurred = root + (bell3(random) * 0.15 + way * bell(random) * 0.3) * self.size;
        let near = self.roots.nearest::<2>(blurred).into_iter().filter(|at| at.1 < 2.0 * self.size);
        near.map(|(at, _)| &self.all[at]).find(|tuft| tuft.normal.dot(normal) > 0.3)
    }
}

/// From -1 to 1, and most often near 0.
fn bell(random: &mut Pcg32) -> f32 {
    random.random::<f32>() - random.random::<f32>()
}

fn bell3(random: &mut Pcg32) -> Vec3 {
    Vec3::new(bell(random), bell(random), bell(random))
}

/// Where a strand stands: its triangle, its place, and its own guide if it has one.
type Root = (usize, SurfacePoint, Option<usize>);

/// One root for each of the first `count` guides.
fn on_guides(skin: &Skin, guides: &Guides, count: u32) -> Vec<Root> {
    let triangles: HashMap<[u32; 3], usize> = skin.triangles.iter().copied().zip(0..).collect();
    let root = |(at, guide): (usize, &super::RestGuide)| {
        let root = guide.frame.root;
        (triangles.get(&root.vertices).copied().unwrap_or(usize::MAX), root, Some(at))
    };
    guides.all.iter().enumerate().take(count as usize).map(root).collect()
}

pub(super) fn grow(
    skin: &Skin,
    groom: &Groom,
    guides: &Guides,
    paint: &Paint,
    count: u32,
) -> Vec<Strand> {
    let mut random = Pcg32::seed_from_u64(groom.seed);
    let (mut roots, mut tufts) = (Vec::new(), Vec::new());
    let is_guided = groom.strands as usize == guides.all.len() && count <= groom.strands;
    if is_guided || groom.growth.iter().all(|&growth| growth == 0.0) {
        roots = on_guides(skin, guides, count);
    } else {
        // Tufts come first, so that they are the same for any number of strands.
        let (_, area) = skin.scatter(&groom.growth, |_, _| 1.0, 1, &mut random);
        for size in [1.0, LOCK].map(|scale| scale * groom.style.clump_size.max(1e-5)) {
            tufts.push(Tufts::new(skin, groom, area, size, 200_000, &mut random));
        }
        let density = |triangle, place: &SurfacePoint| paint.density(triangle, place);
        let (places, _) = skin.scatter(&groom.growth, density, count as usize, &mut random);
        roots.extend(places.into_iter().map(|(triangle, place)| (triangle, place, None)));
    }
    // More strands are thinner, so that the coat covers as much.
    let girth = (groom.strands as f32 / count as f32).clamp(0.1, 4.0);
    let maker = Maker { skin, style: &groom.style, guides, paint, tufts, girth };
    let seed: u64 = random.random();
    let strand = |(at, root)| maker.strand(root, &mut Pcg32::seed_from_u64(seed ^ at as u64));
    roots.into_par_iter().enumerate().map(strand).collect()
}

struct Maker<'a> {
    skin: &'a Skin<'a>,
    style: &'a HairStyle,
    guides: &'a Guides<'a>,
    paint: &'a Paint<'a>,
    /// Tufts, then locks.
    tufts: Vec<Tufts>,
    girth: f32,
}

impl Maker<'_> {
    fn strand(&self, (triangle, place, own): Root, random: &mut Pcg32) -> Strand {
        let style = self.style;
        let (root, normal) = (place.position(self.skin.points), self.skin.normal(&place));
        let alone = |guide| [(guide, 1.0), (guide, 0.0), (guide, 0.0)];
        let blend = own.map_or_else(|| self.guides.near(root, normal), alone);
        let guide = self.guides.curve(&blend, normal);
        let last = guide.len() - 1;
        let way = guide[last].normalize_or(normal);
        let full = curve_length(&guide) * self.paint.length(triangle, &place);

        let is_guard = own.is_none() && random.random::<f32>() < GUARDS;
        let (mut pull, mut lean, mut tuft_length, mut brightness) =
            (Vec3::ZERO, Vec3::ZERO, 0.0, 0.0);
        for (tufts, strength) in self.tufts.iter().zip([1.7, 0.6]).filter(|_| !is_guard) {
            let Some(tuft) = tufts.of(root, normal, way, random) else { continue };
            // Short hair can't reach its tuft, and some of the rest keeps loose.
            let hold = (full / (2.0 * tufts.size)).min(1.0) * random.random::<f32>().powf(0.15);
            let towards = tuft.root - root - pull;
            let towards = towards - way * (0.4 * towards.dot(way));
            pull += towards * (style.clumping * strength * tuft.tightness * hold).min(1.0);
            lean += tuft.stray * (0.2 * style.clumping + 0.4 * style.frizz);
            tuft_length += 0.25 * tuft.length;
            brightness += 0.7 * tuft.brightness;
        }
        let shortfall = (random.random::<f32>() + tuft_length).clamp(0.0, 1.0);
        let longer = 1.0 + style.length_variation * random.random::<f32>();
        let share = if is_guard { longer } else { 1.0 - style.length_variation * shortfall };
        let length = full * share;
        let extent = (share * self.paint.length(triangle, &place)).min(1.0);

        let frizz =
            style.frizz * if is_guard { 1.3 } else { 0.4 + 1.2 * random.random::<f32>().powi(4) };
        lean += bell3(random) * (1.5 * frizz) + normal * (f32::from(is_guard) * frizz);
        let (curl, wave) = (bell3(random) * (1.5 * frizz), bell3(random) * (0.35 * frizz));
        let (phase, turns) = (random.random::<f32>(), random.random_range(0.8..1.6));
        let point = |index: usize| {
            let along = index as f32 / last as f32;
            let at = along * extent * last as f32;
            let before = (at as usize).min(last - 1);
            let combed = guide[before].lerp(guide[before + 1], at - before as f32);
            let waved = wave * (TAU * (phase + turns * along)).sin();
            let astray = (lean + curl * (along * along - 0.3) + waved) * length * along;
            let moved = astray + pull * along * (1.5 - 0.5 * along);
            let sunk = moved.dot(normal) + 0.6 * combed.dot(normal).abs();
            combed + moved - normal * sunk.min(0.0)
        };
        let mut points: Vec<Vec3> = (0..=last).map(point).collect();
        stretch(&mut points, length);
        points.iter_mut().for_each(|point| *point += root);

        let girth = self.girth * (length / DOWN).min(1.0).sqrt() * (1.0 + 0.3 * bell(random));
        let (girth, is_single) =
            (girth * if is_guard { 0.4 } else { 1.0 }, is_guard || own.is_some());
        let light = 1.2 * (bell(random) + brightness) * style.color_variation;
        let warmth = 0.3 * style.color_variation * bell(random);
        let tint = self.paint.color(triangle, &place) * light.exp2();
        let tint = tint * Vec3::new(1.0 + warmth, 1.0, 1.0 - 1.5 * warmth);
        let band_depth = style.banding * (length / DOWN).min(1.0) * random.random_range(0.5..1.0);
        Strand {
            points,
            widths: [style.root_width, style.tip_width].map(|width| width * girth),
            colors: [style.root_color, style.tip_color]
                .map(|c| (Vec3::from(c) * tint).min(Vec3::ONE)),
            frame: self.skin.frame(place, guide[last / 2]),
            guides: blend.map(|(guide, weight)| (self.guides.first + guide, weight)),
            extent,
            bands: [band_depth, random.random(), random.random_range(2.2..3.4)],
            spread: if is_single { 0.0 } else { 2.6 * style.root_width * self.girth },
            roughness: (style.roughness * (1.0 + 0.25 * bell(random))).min(1.0),
            specular: style.specular * (1.0 + 0.7 * bell(random)),
            open: Vec::new(),
        }
    }
}

//! Normal and displacement maps, from a dense sculpt onto a light mesh.
//!
//! From each texel's point a line runs both ways along the smooth normal. The nearest surface of
//! the sculpt that faces the same way gives the height and the normal.

mod chart;
mod tree;

use glam::{Vec3, Vec3A};
use mimique_core::{Error, Progress, Result, WarningKind, Warnings};
use mimique_mesh::{Bitmap, Bounds, Mesh, Texels};
use rayon::prelude::*;

use chart::Facet;
use tree::Tree;

/// The usual reach, as a share of the longest side of what is baked.
const REACH: f32 = 0.03;
/// The rows that a thread takes at a time.
const BAND: usize = 16;
/// A flaw in a smaller share of the texels than this isn't worth a warning.
const NOTICEABLE: f32 = 0.01;

/// How to [`bake`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DetailOptions {
    /// The side of each map in texels.
    pub size: u32,
    /// How many metres from the light mesh the sculpt is looked for. By default 3% of its size.
    pub reach: Option<f32>,
}

impl Default for DetailOptions {
    fn default() -> Self {
        Self { size: 2048, reach: None }
    }
}

impl DetailOptions {
    /// Fails if the options could suit no mesh.
    pub fn validate(&self) -> Result<()> {
        if !(16..=16384).contains(&self.size) {
            let problem = format!("a size of {} is out of range", self.size);
            return Err(Error::usage(problem, "give one from 16 to 16384"));
        } else if self.reach.is_some_and(|reach| !(reach > 0.0 && reach.is_finite())) {
            return Err(Error::usage("the reach is no length", "give one above zero"));
        }
        Ok(())
    }
}

/// What a sculpt has that a light mesh lacks.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Detail {
    /// The sculpt's normals in the frames of [`mimique_mesh::corner_tangents`].
    pub normal: Bitmap,
    /// Its heights above the light mesh, of which 0.5 is none.
    pub displacement: Bitmap,
    /// The metres between the heights 0 and 1.
    pub range: f32,
    /// The root-mean-square height in metres.
    pub rms_height: f32,
}

#[derive(Clone, Copy, Default)]
struct Texel {
    /// Its opacity is zero until the texel is filled.
    normal: [u8; 4],
    height: f32,
}

/// Counts of texels, and the sum of their squared heights.
#[derive(Clone, Copy, Default)]
struct Tally {
    filled: usize,
    missed: usize,
    shared: usize,
    squares: f64,
}

struct Baker<'a> {
    tree: Tree<'a>,
    normals: Vec<Vec3>,
    reach: f32,
    /// False if the sculpt is inside out.
    facing: bool,
    size: usize,
}

/// Bakes `sculpt` onto the `chosen` polygons of `light`, whose vertices have these `normals`.
pub fn bake(
    (light, normals): (&Mesh, &[Vec3]),
    chosen: &[usize],
    sculpt: &Mesh,
    options: &DetailOptions,
    progress: &Progress,
    warnings: &mut Warnings,
) -> Result<Detail> {
    options.validate()?;
    light.validate().and_then(|()| sculpt.validate())?;
    let no_uvs = || Error::input("the light mesh has no UVs to lay maps on", "unwrap it first");
    if light.corner_uvs.is_empty() {
        return Err(no_uvs());
    }
    let size = options.size as usize;
    progress.begin("Baking", size.div_ceil(BAND) as u64);
    let (facets, outside) = chart::facets(light, normals, chosen, options.size);
    let bounds = Bounds::of(facets.iter().flat_map(|facet| facet.points)).ok_or_else(no_uvs)?;
    let reach = options.reach.unwrap_or(REACH * bounds.size().max_element());
    let apart = || {
        let problem =
            format!("little of the sculpt is within {:.1} mm of the light mesh", reach * 1e3);
        Error::input(
            problem,
            "export both from one scene, wrap one onto the other, or raise --reach",
        )
    };
    let region = Bounds { min: bounds.min - reach, max: bounds.max + reach };
    let (tree, normals) = rayon::join(|| Tree::new(sculpt, region), || smooth_normals(sculpt));
    let tree = tree.ok_or_else(apart)?;
    let facing = faces_alike(&tree, &facets, reach);
    let baker = Baker { tree, normals, reach, facing, size };

    let mut bands = vec![Vec::new(); size.div_ceil(BAND)];
    for facet in &facets {
        let rows = facet.span(1);
        bands
            .iter_mut()
            .take(rows.end.div_ceil(BAND))
            .skip(rows.start / BAND)
            .for_each(|b| b.push(facet));
    }
    let mut texels = vec![Texel::default(); size * size];
    let tallies = texels.par_chunks_mut(BAND * size).zip(bands).enumerate().map(
        |(band, (texels, facets))| {
            let tally = baker.fill(band * BAND, texels, &facets);
            progress.advance(1).map(|()| tally)
        },
    );
    let tallies: Vec<Tally> = tallies.collect::<Result<_>>()?;
    drop(baker);
    let count = |part: fn(&Tally) -> usize| tallies.iter().map(part).sum::<usize>() as f32;
    let (filled, missed, shared) = (count(|t| t.filled), count(|t| t.missed), count(|t| t.shared));
    if filled == 0.0 {
        return Err(no_uvs());
    } else if missed > 0.9 * filled {
        return Err(apart());
    }
    if missed > NOTICEABLE * filled {
        let message = format!(
            "{:.0}% of the surface has no sculpt within {:.1} mm, and stays flat; --reach looks further",
            100.0 * missed / filled,
            reach * 1e3
        );
        warnings.push(WarningKind::Missing, message);
    }
    if shared > NOTICEABLE * filled || outside > 0 {
        let message = format!(
            "{:.0}% of the texels lie under several triangles, and {outside} triangles lie on other \
             UV tiles; they show another place's detail unless the UVs are laid out apart",
            100.0 * (shared / filled).min(1.0)
        );
        warnings.push(WarningKind::Dropped, message);
    }
    chart::pad(&mut texels, size, |texel| texel.normal[3] != 0);
    // Whole hundredths of a millimetre can be typed into another program.
    let range = (texels.iter().map(|t| 2e5 * t.height.abs()).fold(1.0, f32::max)).ceil() / 1e5;
    let map = |texels| Bitmap::new(options.size, options.size, texels);
    let squares: f64 = tallies.iter().map(|tally| tally.squares).sum();
    Ok(Detail {
        normal: map(Texels::Rgba(texels.iter().map(|texel| texel.normal).collect())),
        displacement: map(Texels::Grey(texels.iter().map(|t| 0.5 + t.height / range).collect())),
        range,
        rms_height: (squares as f32 / (filled - missed)).sqrt(),
    })
}

/// As `vertex_normals`, without a list of all the triangles.
fn smooth_normals(mesh: &Mesh) -> Vec<Vec3> {
    let mut sums = vec![Vec3::ZERO; mesh.points.len()];
    for polygon in mesh.polygons.iter() {
        let point = |corner: usize| Vec3A::from(mesh.points[polygon[corner] as usize]);
        let fan = (2..polygon.len())
            .map(|last| (point(last - 1) - point(0)).cross(point(last) - point(0)));
        let area = Vec3::from(fan.sum::<Vec3A>());
        polygon.iter().for_each(|&vertex| sums[vertex as usize] += area);
    }
    sums.iter_mut().for_each(|sum| *sum = sum.normalize_or_zero());
    sums
}

/// Whether the sculpt mostly faces the same way as the light mesh.
fn faces_alike(tree: &Tree, facets: &[Facet], reach: f32) -> bool {
    let vote = |facet: &Facet| {
        let (point, frame) = facet.at(Vec3::splat(1.0 / 3.0));
        Some(if tree.nearest(point, frame.z_axis, reach, None)?.agrees { 1 } else { -1 })
    };
    facets.iter().step_by(facets.len() / 1000 + 1).filter_map(vote).sum::<i32>() >= 0
}

impl Baker<'_> {
    /// Fills in `texels`, which are whole rows from `first` on.
    fn fill(&self, first: usize, texels: &mut [Texel], facets: &[&Facet]) -> Tally {
        let (mut tally, end) = (Tally::default(), first + texels.len() / self.size);
        for facet in facets {
            let [columns, rows] = [0, 1].map(|axis| facet.span(axis));
            let rows = rows.start.max(first)..rows.end.min(end);
            for (column, row) in
                rows.flat_map(|r| (columns.start..columns.end.min(self.size)).map(move |c| (c, r)))
            {
                let Some(weights) = facet.weights(column, row) else { continue };
                let texel = &mut texels[(row - first) * self.size + column];
                if texel.normal[3] != 0 {
                    // A centre on an edge belongs to both of its triangles.
                    tally.shared += usize::from(weights.min_element() > 1e-3);
                    continue;
                }
                let found = self.look(facet, weights);
                let (normal, height) = found.unwrap_or((Vec3::Z, 0.0));
                *texel = Texel {
                    normal: (normal * 127.5 + 128.0).extend(255.0).as_u8vec4().into(),
                    height,
                };
                tally.filled += 1;
                tally.missed += usize::from(found.is_none());
                tally.squares += f64::from(height * height);
            }
        }
        tally
    }

    /// The sculpt's normal, in the light mesh's frame, and its height.
    fn look(&self, facet: &Facet, weights: Vec3) -> Option<(Vec3, f32)> {
        let (point, frame) = facet.at(weights);
        let hit = self.tree.nearest(point, frame.z_axis, self.reach, Some(self.facing))?;
        let normal: Vec3 =
            (0..3).map(|i| self.normals[hit.vertices[i] as usize] * hit.weights[i]).sum();
        let normal = frame.transpose() * if self.facing { normal } else { -normal };
        Some((normal.with_z(normal.z.max(0.0)).normalize_or(Vec3::Z), hit.distance))
    }
}

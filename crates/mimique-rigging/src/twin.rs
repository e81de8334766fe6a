//! Recognises two meshes as one topology, even after an export has triangulated one of them,
//! split it at seams or renumbered it.
//!
//! Each way in which exporters keep some order gives a guess at the vertices' pairing. A guess is
//! believed only if it covers the original and takes every edge to an edge or a polygon's diagonal.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use glam::{DMat3, DVec3, IVec2, Vec2, Vec3};
use mimique_mesh::{Adjacency, Bounds, Mesh, fit_similarity};

/// UVs this close are one, which allows for twelve-bit quantisation.
const UV_TOLERANCE: f32 = 3e-4;
/// Seam copies this close, as a share of the mesh's size, are one vertex.
const SEAM_TOLERANCE: f32 = 2e-4;
/// With more vertices than this at one UV, the UVs are a palette and tell nothing.
const MOST_STACKED: usize = 256;

type Pairing = Vec<Option<u32>>;

/// How the vertices of a copy pair with those of its original.
#[derive(Clone, Debug)]
pub struct Twin {
    /// For each of the copy's vertices, the original's. Only a loose vertex may have none.
    originals: Pairing,
    /// For each of the original's vertices, one of the copy's.
    copies: Pairing,
}

impl Twin {
    /// As [`Twin::find`], for two heads. A mirrored face is no twin: each vertex's copy is on the
    /// other side, and so would its shapes be.
    pub fn of_heads(template: &mimique_rig::Rig, head: &mimique_rig::Rig) -> Option<Self> {
        Self::find(&template.mesh, &head.mesh).filter(|twin| {
            !twin.is_mirrored(&template.mesh.points, &head.mesh.points)
                || template.find_anatomy().closures.is_empty()
        })
    }

    /// The pairing, if `copy` has the topology of `original`. Loose vertices and faces that have
    /// no three corners don't count.
    pub fn find(original: &Mesh, copy: &Mesh) -> Option<Self> {
        let (original, copy) =
            (&*without_degenerate_faces(original), &*without_degenerate_faces(copy));
        let same_count = original.points.len() == copy.points.len();
        let in_order = || same_count.then(|| (0..copy.points.len() as u32).map(Some).collect());
        if same_count && original.polygons == copy.polygons && !copy.polygons.is_empty() {
            return in_order().map(|all: Pairing| Self { originals: all.clone(), copies: all });
        }
        // Every triangulation of the same polygons has as many triangles.
        let triangles = |mesh: &Mesh| -> usize {
            mesh.polygons.iter().map(|polygon| polygon.len().saturating_sub(2)).sum()
        };
        if triangles(original) != triangles(copy) || copy.polygons.is_empty() {
            return None;
        }
        let judge = Judge::new(original, copy);
        let guesses: [&dyn Fn() -> Option<Pairing>; 5] = [
            &in_order,
            &|| Some(by_triangles(original.polygons.triangles(), copy)),
            &|| Some(by_triangles(triangles_by_material(original), copy)),
            &|| by_first_copies(&judge.weld, copy),
            &|| by_uvs(original, copy),
        ];
        guesses.into_iter().find_map(|guess| judge.accept(guess()?))
    }

    /// Whether every vertex has the same number in both meshes.
    pub fn is_identity(&self) -> bool {
        self.originals.len() == self.copies.len()
            && (0..).zip(&self.originals).all(|(vertex, &original)| original == Some(vertex))
    }

    /// Whether the copy's points are a mirror image of the original's, more than they are alike.
    pub fn is_mirrored(&self, original: &[Vec3], copy: &[Vec3]) -> bool {
        let copy = self.gather(original, copy);
        let [from, to] = [original, &copy]
            .map(|all| all.iter().map(|point| point.as_dvec3()).sum::<DVec3>() / all.len() as f64);
        let product = |(a, b): (&Vec3, &Vec3)| {
            let (a, b) = (a.as_dvec3() - from, b.as_dvec3() - to);
            DMat3::from_cols(b * a.x, b * a.y, b * a.z)
        };
        original.iter().zip(&copy).map(product).sum::<DMat3>().determinant() < 0.0
    }

    /// For each of the copy's vertices, the original's.
    pub fn originals(&self) -> &[Option<u32>] {
        &self.originals
    }

    /// For each of the original's vertices, one of the copy's.
    pub fn copies(&self) -> &[Option<u32>] {
        &self.copies
    }

    /// The copy's points in the original's order. Loose vertices that it lacks go with the rest.
    pub fn gather(&self, original: &[Vec3], copy: &[Vec3]) -> Vec<Vec3> {
        let known = || original.iter().zip(&self.copies);
        let pairs = known().filter_map(|(from, to)| {
            Some((from.as_dvec3(), copy[(*to)? as usize].as_dvec3(), 1.0))
        });
        let overall = self.copies.contains(&None).then(|| fit_similarity(pairs));
        let place = |(&point, to): (&Vec3, &Option<u32>)| match (to, overall) {
            (Some(to), _) => copy[*to as usize],
            (None, Some(overall)) => overall.apply(point.as_dvec3()).as_vec3(),
            (None, None) => point,
        };
        known().map(place).collect()
    }
}

fn without_degenerate_faces(mesh: &Mesh) -> Cow<'_, Mesh> {
    let is_sound = |polygon: &[u32]| {
        let mut others = polygon.iter().filter(|&&vertex| vertex != polygon[0]);
        others.next().is_some_and(|second| others.any(|third| third != second))
    };
    if mesh.polygons.iter().all(is_sound) {
        return Cow::Borrowed(mesh);
    }
    let mut kept = Mesh::new(mesh.points.clone(), Default::default());
    kept.uvs.clone_from(&mesh.uvs);
    for (index, polygon) in mesh.polygons.iter().enumerate().filter(|own| is_sound(own.1)) {
        kept.polygons.push(polygon);
        kept.corner_uvs
            .extend(mesh.corner_uvs.get(mesh.polygons.corner_range(index)).unwrap_or_default());
        kept.polygon_materials.extend(mesh.polygon_materials.get(index));
    }
    Cow::Owned(kept)
}

/// For each vertex, the first at the same place.
fn weld_by_place(points: &[Vec3]) -> Vec<u32> {
    let mut firsts = HashMap::with_capacity(points.len());
    let bits = |point: Vec3| (point + Vec3::ZERO).to_array().map(f32::to_bits);
    (0..).zip(points).map(|(vertex, &point)| *firsts.entry(bits(point)).or_insert(vertex)).collect()
}

/// Tests guesses against the original's edges.
struct Judge<'a> {
    original: &'a Mesh,
    copy: &'a Mesh,
    weld: Vec<u32>,
    edges: Adjacency,
    /// Those of polygons so large that their ends may have no neighbour in common.
    long_diagonals: HashSet<[u32; 2]>,
}

impl<'a> Judge<'a> {
    fn new(original: &'a Mesh, copy: &'a Mesh) -> Self {
        let weld = weld_by_place(&original.points);
        let edges = Adjacency::new(weld.len(), &original.polygons, Some(&weld));
        let mut long_diagonals = HashSet::new();
        for polygon in original.polygons.iter().filter(|p| (6..=MOST_STACKED).contains(&p.len())) {
            let welded = || polygon.iter().map(|&vertex| weld[vertex as usize]);
            long_diagonals.extend(welded().flat_map(|a| welded().map(move |b| [a, b])));
        }
        Self { original, copy, weld, edges, long_diagonals }
    }

    fn accept(&self, originals: Pairing) -> Option<Twin> {
        let joins = |a: u32, b: u32| a == b || self.edges.of(a as usize).binary_search(&b).is_ok();
        let mut true_edges = 0;
        for polygon in self.copy.polygons.iter() {
            for (&a, &b) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
                let welded = |vertex: u32| Some(self.weld[originals[vertex as usize]? as usize]);
                let (a, b) = (welded(a)?, welded(b)?);
                if joins(a, b) {
                    true_edges += 1;
                } else if !self.edges.of(a as usize).iter().any(|&between| joins(between, b))
                    && !self.long_diagonals.contains(&[a, b])
                {
                    return None;
                }
            }
        }
        let copies = self.copies(&originals)?;
        (2 * true_edges >= self.copy.polygons.corners().len()).then_some(Twin { originals, copies })
    }

    /// Turns a pairing round, unless copies of one vertex lie apart or some vertex has none.
    fn copies(&self, originals: &Pairing) -> Option<Pairing> {
        let points = &self.copy.points;
        let tolerance = SEAM_TOLERANCE * Bounds::of(points.iter().copied())?.size().length();
        let (mut own, mut at_place) = (vec![None; self.weld.len()], vec![None; self.weld.len()]);
        for (vertex, original) in (0u32..).zip(originals) {
            let Some(original) = original.map(|original| original as usize) else { continue };
            let first = *own[original].get_or_insert(vertex);
            at_place[self.weld[original] as usize].get_or_insert(vertex);
            if points[first as usize].distance(points[vertex as usize]) > tolerance {
                return None;
            }
        }
        let copies: Pairing =
            own.iter().zip(&self.weld).map(|(own, &at)| own.or(at_place[at as usize])).collect();
        let mut used = self.original.polygons.corners().iter();
        used.all(|&vertex| copies[vertex as usize].is_some()).then_some(copies)
    }
}

/// The triangles as a glTF file lists them, with one primitive for each material.
fn triangles_by_material(mesh: &Mesh) -> Vec<[u32; 3]> {
    let mut order: Vec<usize> = (0..mesh.polygons.len()).collect();
    order.sort_by_key(|&polygon| mesh.polygon_materials.get(polygon));
    let sorted: mimique_mesh::Polygons = order.iter().map(|&at| mesh.polygons.get(at)).collect();
    sorted.triangles()
}

/// For exporters that keep the order of faces and corners.
fn by_triangles(original: Vec<[u32; 3]>, copy: &Mesh) -> Pairing {
    let mut pairing = vec![None; copy.points.len()];
    for (&to, &from) in copy.polygons.triangles().as_flattened().iter().zip(original.as_flattened())
    {
        pairing[to as usize].get_or_insert(from);
    }
    pairing
}

/// For exporters that keep the order of vertices, and put seam copies beside or after them.
fn by_first_copies(original_weld: &[u32], copy: &Mesh) -> Option<Pairing> {
    let firsts = |weld: &[u32]| -> Vec<u32> {
        (0..).zip(weld).filter(|pair| pair.0 == *pair.1).map(|pair| pair.0).collect()
    };
    let weld = weld_by_place(&copy.points);
    let (from, to) = (firsts(original_weld), firsts(&weld));
    let original = |first: &u32| to.binary_search(first).ok().map(|rank| from[rank]);
    (from.len() == to.len()).then(|| weld.iter().map(original).collect())
}

/// Each vertex with each of its UVs.
fn uv_corners(mesh: &Mesh) -> Vec<(u32, Vec2)> {
    let mut pairs: Vec<_> = mesh.polygons.corners().iter().zip(&mesh.corner_uvs).collect();
    pairs.sort_unstable();
    pairs.dedup();
    pairs.into_iter().map(|(&vertex, &uv)| (vertex, mesh.uvs[uv as usize])).collect()
}

/// For exporters that keep no order. Where UVs are stacked, as on mirrored halves, place decides.
fn by_uvs(original: &Mesh, copy: &Mesh) -> Option<Pairing> {
    let cell = |uv: Vec2| (uv / UV_TOLERANCE).floor().as_ivec2();
    let mut cells: HashMap<IVec2, Vec<(u32, Vec2)>> = HashMap::new();
    for (vertex, uv) in uv_corners(original) {
        cells.entry(cell(uv)).or_default().push((vertex, uv));
    }
    if cells.is_empty() || cells.values().any(|stack| stack.len() > MOST_STACKED) {
        return None;
    }
    let [from, to] = [original, copy].map(|mesh| Bounds::of(mesh.points.iter().copied()));
    let (from, to) = (from?, to?);
    let within = |bounds: Bounds, point: Vec3| (point - bounds.center()) / bounds.size().length();
    let mut pairing = vec![None; copy.points.len()];
    for (vertex, uv) in uv_corners(copy) {
        let around = (0..9).map(|at| cell(uv).saturating_add(IVec2::new(at % 3 - 1, at / 3 - 1)));
        let place = within(to, copy.points[vertex as usize]);
        // The weight on UVs is such that only rounding leaves the choice to place.
        let cost = |&&(other, other_uv): &&(u32, Vec2)| {
            uv.distance(other_uv) / UV_TOLERANCE
                + place.distance(within(from, original.points[other as usize]))
        };
        let near = around.filter_map(|cell| cells.get(&cell)).flatten();
        pairing[vertex as usize].get_or_insert(near.min_by(|a, b| cost(a).total_cmp(&cost(b)))?.0);
    }
    Some(pairing)
}

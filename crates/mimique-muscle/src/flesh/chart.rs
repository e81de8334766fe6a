//! A grid over the face whose rows follow the lips and lids, and part between them.
//!
//! Each node is where a ray from the head's axis leaves the skin. The rays fan up over the brow,
//! run level between eyes and mouth, fan down under the chin and then slide down the neck. No two
//! cross, so cells that are built along them can't turn inside out.

use glam::{DVec3, Vec3};
use mimique_core::{Error, Result};
use mimique_landmarks::Opening;
use mimique_mesh::{SurfaceIndex, SurfacePoint, area_normal};

use crate::atlas::{ACROSS, UP};
use crate::face::Face;

/// A ray's *level* changes by this much for each radian of pitch.
const ARM: f64 = 80.0;
const STEEPEST: f64 = 0.87;
/// The azimuth just before the ear.
const SIDE: f64 = 1.25;
/// The levels of rows 4 to 6 above the eyes, and of rows −3 to −5 below the chin.
const FOREHEAD: [f64; 3] = [17.0, 34.0, 52.0];
const NECK: [f64; 3] = [16.0, 36.0, 58.0];
/// The rows that part.
const LIPS: i32 = 0;
const LIDS: i32 = 3;

/// A place on the skin, and the ray through it.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    /// It lies a `share` of the way from the first to the second.
    skin: [SurfacePoint; 2],
    share: f32,
    pub across: f64,
    pub up: f64,
    /// Whether it is on the lower lip's or lid's edge.
    pub is_below: bool,
    pub origin: DVec3,
    pub outward: DVec3,
    /// The skin's distance along the ray.
    pub radius: f64,
}

impl Node {
    pub fn on_skin(&self, points: &[Vec3]) -> Vec3 {
        self.skin[0].position(points).lerp(self.skin[1].position(points), self.share)
    }

    pub fn at(&self, radius: f64) -> DVec3 {
        self.origin + self.outward * radius
    }
}

pub struct Chart {
    pub nodes: Vec<Node>,
    /// Cells in one unit across and up.
    pub steps: [i32; 2],
    /// For each crossing, its node as seen from below and from above.
    crossings: Vec<[Option<u32>; 2]>,
    /// The head's skin, in local coordinates.
    pub skin: SurfaceIndex,
}

/// The family of rays, each named by its azimuth and its level.
struct Rays {
    axis: f64,
    mouth: f64,
}

impl Rays {
    fn ray(&self, [azimuth, level]: [f64; 2]) -> (DVec3, DVec3) {
        let below = self.mouth - level;
        let (height, pitch) = match below > 0.0 {
            true => (self.mouth - (below - ARM * STEEPEST).max(0.0), -(below / ARM).min(STEEPEST)),
            false => (level.min(0.0), level.max(0.0) / ARM),
        };
        let outward = DVec3::new(azimuth.sin(), pitch.tan(), azimuth.cos()).normalize();
        (DVec3::new(0.0, height, self.axis), outward)
    }

    fn through(&self, point: DVec3) -> [f64; 2] {
        let (reach, below) = (point.x.hypot(point.z - self.axis), self.mouth - point.y);
        let level = if point.y > 0.0 {
            ARM * point.y.atan2(reach)
        } else if below < 0.0 {
            point.y
        } else {
            let beyond = (below - reach * STEEPEST.tan()).max(0.0);
            self.mouth - ARM * below.atan2(reach).min(STEEPEST) - beyond
        };
        [point.x.atan2(point.z - self.axis), level]
    }
}

/// Straight lines through `keys`, which rise in their first number.
fn through(keys: &[(f64, f64)], x: f64) -> f64 {
    let after = keys.partition_point(|key| key.0 < x).clamp(1, keys.len() - 1);
    let (a, b) = (keys[after - 1], keys[after]);
    a.1 + (b.1 - a.1) * ((x - a.0) / (b.0 - a.0)).clamp(0.0, 1.0)
}

struct Layout<'a> {
    face: &'a Face<'a>,
    rays: Rays,
    points: Vec<Vec3>,
}

impl Layout<'_> {
    /// The point of a margin that is `across`, in a row that parts, if the opening reaches there.
    fn margin(&self, row: i32, across: f64, above: bool) -> Option<([SurfacePoint; 2], f32)> {
        let (opening, start, width) = match row {
            LIPS => (0, -2.0, 4.0),
            _ if across > 0.0 => (1, 1.0, 2.0),
            _ => (2, -3.0, 2.0),
        };
        let share = Some((across - start) / width).filter(|share| (0.0..=1.0).contains(share))?;
        let opening = self.face.openings[opening];
        let margin = if above { &opening.upper } else { &opening.lower };
        let place = share * (Opening::POINTS - 1) as f64;
        let first = (place as usize).min(Opening::POINTS - 2);
        Some(([margin[first], margin[first + 1]], (place - first as f64) as f32))
    }

    fn position(&self, (skin, share): ([SurfacePoint; 2], f32)) -> DVec3 {
        skin[0].position(&self.points).lerp(skin[1].position(&self.points), share).as_dvec3()
    }

    /// The azimuth and level of a row that parts. Beyond its corners it keeps their level.
    fn parting(&self, row: i32, across: f64, above: bool) -> [f64; 2] {
        let at = |across| Some(self.rays.through(self.position(self.margin(row, across, above)?)));
        at(across).unwrap_or_else(|| {
            let corner = |across: f64| at(across).expect("an opening has corners");
            let (outer, sign) = (if row == LIPS { 2.0 } else { 3.0 }, across.signum());
            if across.abs() < 1.0 {
                let [right, left] = [-1.0, 1.0].map(corner);
                return [0, 1].map(|i| through(&[(-1.0, right[i]), (1.0, left[i])], across));
            }
            let [azimuth, level] = corner(sign * outer);
            let side = SIDE.max(azimuth.abs() + 0.35);
            [sign * through(&[(outer, sign * azimuth), (ACROSS.into(), side)], across.abs()), level]
        })
    }

    fn aim(&self, across: f64, up: f64) -> [f64; 2] {
        let lips = self.parting(LIPS, across, up > 0.0);
        let lids = self.parting(LIDS, across, up > LIDS.into());
        let level = |point| self.rays.through(point)[1];
        let nose = level(self.face.nose_base).max(lips[1] + 4.0).min(lips[1].midpoint(lids[1]));
        let chin = (level(self.face.chin) + 3.0).min(lips[1] - 10.0);
        let brow = FOREHEAD[0].max(lids[1] + 8.0) - FOREHEAD[0];
        let levels = [
            (-5.0, chin - NECK[2]),
            (-4.0, chin - NECK[1]),
            (-3.0, chin - NECK[0]),
            (-2.0, chin),
            (0.0, lips[1]),
            (1.0, nose),
            (2.0, 0.37 * nose + 0.63 * lids[1]),
            (3.0, lids[1]),
            (4.0, brow + FOREHEAD[0]),
            (5.0, brow + FOREHEAD[1]),
            (6.0, brow + FOREHEAD[2]),
        ];
        [through(&[(0.0, lips[0]), (3.0, lids[0])], up), through(&levels, up)]
    }

    /// Where a ray last leaves the skin, short of any shoulder.
    fn exit(&self, skin: &SurfaceIndex, (origin, outward): (DVec3, DVec3)) -> Option<SurfacePoint> {
        let limit = 1.5 * (self.face.mouth.z - self.face.axis).max(-self.face.axis) as f32;
        let (origin, outward) = (origin.as_vec3(), outward.as_vec3());
        let (mut travelled, mut last) = (0.0, None);
        while let Some((hit, length)) = skin.cast(origin + outward * travelled, outward) {
            travelled += length + 0.01;
            if travelled > limit {
                break;
            }
            last = (area_normal(&self.points, hit.vertices).dot(outward) > 0.0)
                .then_some(hit)
                .or(last);
        }
        last
    }

    fn node(&self, skin: &SurfaceIndex, [across, up]: [f64; 2], above: bool) -> Option<Node> {
        let row = [LIPS, LIDS].into_iter().find(|&row| up == f64::from(row));
        let place = match row.and_then(|row| self.margin(row, across, above)) {
            Some(place) => place,
            None => ([self.exit(skin, self.rays.ray(self.aim(across, up)))?; 2], 0.0),
        };
        let point = self.position(place);
        let (origin, outward) = self.rays.ray(self.rays.through(point));
        let (radius, (skin, share)) = (origin.distance(point), place);
        Some(Node { skin, share, across, up, is_below: !above, origin, outward, radius })
    }
}

impl Chart {
    pub fn new(face: &Face, steps: [i32; 2]) -> Result<Self> {
        let points: Vec<_> = face.rest.iter().map(|&point| face.local(point).as_vec3()).collect();
        let mut triangles = face.rig.mesh.polygons.triangles();
        triangles.retain(|corners| corners.iter().all(|&vertex| face.survey.skin[vertex as usize]));
        let skinless = || {
            let advice = "give a head whose faces point outwards, looking along +Z with Y up";
            Error::input("no skin lies where the face should be", advice)
        };
        let skin = SurfaceIndex::new(&points, &triangles).ok_or_else(skinless)?;
        let rays = Rays { axis: face.axis, mouth: face.mouth.y.min(-10.0) };
        let layout = Layout { face, rays, points };
        let (mut nodes, mut crossings) = (Vec::new(), Vec::new());
        for row in UP[0] * steps[1]..=UP[1] * steps[1] {
            for column in -ACROSS * steps[0]..=ACROSS * steps[0] {
                let place = [0, 1].map(|i| f64::from([column, row][i]) / f64::from(steps[i]));
                let mut add = |above| {
                    nodes.push(layout.node(&skin, place, above)?);
                    Some(nodes.len() as u32 - 1)
                };
                let (above, out) = (add(true), place[0].abs());
                let parts = row == LIPS * steps[1] && out < 2.0
                    || row == LIDS * steps[1] && out > 1.0 && out < 3.0;
                crossings.push([if parts { add(false) } else { above }, above]);
            }
        }
        if 4 * nodes.len() < crossings.len() {
            return Err(skinless());
        }
        Ok(Self { nodes, steps, crossings, skin })
    }

    fn crossing(&self, column: i32, row: i32) -> [Option<u32>; 2] {
        let half = ACROSS * self.steps[0];
        self.crossings[((row - UP[0] * self.steps[1]) * (2 * half + 1) + column + half) as usize]
    }

    /// The cell `out` columns from the midline on the side of `sign`, if it is whole: its inner
    /// and outer node below, then those above.
    fn cell(&self, sign: i32, out: i32, row: i32) -> Option<[u32; 4]> {
        let node = |out: i32, up: i32| self.crossing(sign * out, row + up)[1 - up as usize];
        Some([node(out, 0)?, node(out + 1, 0)?, node(out, 1)?, node(out + 1, 1)?])
    }

    /// Every whole cell, and whether it is on the left.
    pub fn cells(&self) -> impl Iterator<Item = ([u32; 4], bool)> {
        let rows = UP[0] * self.steps[1]..UP[1] * self.steps[1];
        let columns = || (0..ACROSS * self.steps[0]).flat_map(|out| [(1, out), (-1, out)]);
        let places = rows.flat_map(move |row| columns().map(move |(sign, out)| (sign, out, row)));
        places.filter_map(|(sign, out, row)| Some((self.cell(sign, out, row)?, sign > 0)))
    }

    /// The cell that holds a place, and how far out and up in it the place is.
    pub fn locate(&self, across: f64, up: f64) -> Option<([u32; 4], [f64; 2])> {
        let place = [across.abs() * f64::from(self.steps[0]), up * f64::from(self.steps[1])];
        let out = (place[0] as i32).min(ACROSS * self.steps[0] - 1);
        let row = (place[1].floor() as i32).min(UP[1] * self.steps[1] - 1);
        let cell = self.cell(if across < 0.0 { -1 } else { 1 }, out, row)?;
        Some((cell, [place[0] - f64::from(out), place[1] - f64::from(row)]))
    }

    /// The nodes that face each other across the mouth: upper, then lower.
    pub fn lips(&self) -> impl Iterator<Item = [u32; 2]> {
        let columns = 1 - 2 * self.steps[0]..2 * self.steps[0];
        columns.map(|column| self.crossing(column, LIPS)).filter_map(|c| Some([c[1]?, c[0]?]))
    }
}

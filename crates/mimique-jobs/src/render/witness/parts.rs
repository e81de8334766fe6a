//! The parts of a rig that a camera can check: its solid surface, its teeth and its irises.

use std::collections::HashSet;
use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use mimique_mesh::{Alpha, EyeLook, Mesh, Shading, fit_pose, pieces};
use mimique_rig::{Anatomy, ClosureKind, Eyeball, Rig};

/// The number of lines round an iris.
const SIDES: usize = 48;

/// The triangles of the polygons that are `wanted`.
fn triangles(mesh: &Mesh, wanted: impl Fn(usize, &[u32]) -> bool) -> Vec<[u32; 3]> {
    let polygons = mesh.polygons.iter().enumerate().filter(|pair| wanted(pair.0, pair.1));
    polygons.flat_map(|(_, p)| (2..p.len()).map(move |last| [p[0], p[last - 1], p[last]])).collect()
}

/// For each vertex, the connected piece that it is in and whether that has lips or lids.
fn skin(rig: &Rig, anatomy: &Anatomy) -> (Vec<u32>, Vec<bool>) {
    let piece_of = pieces(rig.mesh.points.len(), &rig.mesh.polygons, Some(&rig.weld_map()));
    let stations = anatomy.closures.iter().flat_map(|closure| &closure.stations);
    let contacts = stations.flat_map(|station| station.contact_points());
    let soft: HashSet<_> = contacts.map(|point| piece_of[point.vertices[0] as usize]).collect();
    let is_skin = piece_of.iter().map(|piece| soft.contains(piece)).collect();
    (piece_of, is_skin)
}

fn is_opaque(mesh: &Mesh, polygon: usize) -> bool {
    let material = mesh.polygon_materials.get(polygon);
    material.is_none_or(|&index| mesh.materials[index as usize].alpha == Alpha::Opaque)
}

/// The skin and all that is opaque, which leaves out cards of lashes and films over the eyes.
pub(super) fn solid_triangles(rig: &Rig, anatomy: &Anatomy) -> Vec<[u32; 3]> {
    let (mesh, is_skin) = (&rig.mesh, skin(rig, anatomy).1);
    let solid = triangles(mesh, |index, own| is_opaque(mesh, index) || is_skin[own[0] as usize]);
    if solid.is_empty() { mesh.polygons.triangles() } else { solid }
}

/// The teeth, and what may hide them.
pub(super) struct Teeth {
    /// Those of the teeth, then of the rest of the mouth, then of the skin.
    pub triangles: Vec<[u32; 3]>,
    /// How many come before the skin's.
    pub inner: usize,
    /// The tooth of each of the first triangles.
    pub teeth: Vec<u32>,
    /// Whether each tooth is in the lower jaw.
    pub is_lower: Vec<bool>,
}

impl Teeth {
    /// What is named as teeth, or else the rigid pieces behind the lips.
    pub fn find(rig: &Rig, anatomy: &Anatomy) -> Self {
        let (mesh, (piece_of, is_skin)) = (&rig.mesh, skin(rig, anatomy));
        let mut is_tooth = named_teeth(mesh);
        if !is_tooth.contains(&true) {
            let behind = behind_lips(mesh, anatomy);
            is_tooth = mesh.polygons.iter().map(|polygon| behind.contains(&polygon[0])).collect();
        }
        let mut all = triangles(mesh, |index, _| is_tooth[index]);
        let mut known: Vec<_> = all.iter().map(|t| piece_of[t[0] as usize]).collect();
        known.sort_unstable();
        known.dedup();
        // One piece may hold both rows, so each piece has a part for either jaw.
        let jaw: HashSet<_> = anatomy.jaw.iter().collect();
        let height = |triangle: &[u32; 3]| mesh.points[triangle[0] as usize].y;
        let bite = all.iter().map(height).sum::<f32>() / all.len().max(1) as f32;
        let is_known = all.iter().any(|triangle| jaw.contains(&triangle[0]));
        let tooth = |triangle: &[u32; 3]| {
            let is_lower = match is_known {
                true => triangle.iter().any(|vertex| jaw.contains(vertex)),
                false => height(triangle) < bite,
            };
            let piece = known.partition_point(|&piece| piece < piece_of[triangle[0] as usize]);
            2 * piece as u32 + u32::from(is_lower)
        };
        let teeth = all.iter().map(tooth).collect();
        let on_skin = |polygon: &[u32]| is_skin[polygon[0] as usize];
        all.extend(triangles(mesh, |at, own| {
            !is_tooth[at] && !on_skin(own) && is_opaque(mesh, at)
        }));
        let inner = all.len();
        all.extend(triangles(mesh, |at, own| !is_tooth[at] && on_skin(own)));
        Self { triangles: all, inner, teeth, is_lower: [false, true].repeat(known.len()) }
    }
}

/// Whether each polygon's material or group is named for teeth.
fn named_teeth(mesh: &Mesh) -> Vec<bool> {
    let is_named = |name: &str| ["teeth", "tooth"].iter().any(|w| name.to_lowercase().contains(w));
    let materials: Vec<_> = mesh.materials.iter().map(|own| is_named(&own.name)).collect();
    let mut named: Vec<_> = mesh.polygon_materials.iter().map(|&m| materials[m as usize]).collect();
    named.resize(mesh.polygons.len(), false);
    if !named.contains(&true) {
        let groups = mesh.groups.iter().filter(|group| is_named(&group.name));
        groups.flat_map(|group| &group.polygons).for_each(|&at| named[at as usize] = true);
    }
    named
}

/// The vertices of the rigid pieces that lie within a mouth's width of the lips.
fn behind_lips(mesh: &Mesh, anatomy: &Anatomy) -> HashSet<u32> {
    let lips = anatomy.closure(ClosureKind::Lips).and_then(|lips| lips.bounds(&mesh.points));
    let is_behind = |piece: &&Vec<u32>| {
        let sum: Vec3 = piece.iter().map(|&vertex| mesh.points[vertex as usize]).sum();
        lips.is_some_and(|lips| {
            let offset = (sum / piece.len() as f32 - lips.center()) / lips.size().x;
            offset.x.abs() < 0.8 && offset.y.abs() < 0.5 && (-1.5..0.0).contains(&offset.z)
        })
    };
    anatomy.rigid_pieces.iter().filter(is_behind).flatten().copied().collect()
}

/// The rig's irises, and what may hide them.
pub(super) struct Irises {
    eyes: Vec<Iris>,
    pub lids: Vec<[u32; 3]>,
}

struct Iris {
    /// Vertices of the eyeball, with their places at rest.
    ball: Vec<(usize, Vec3)>,
    /// The ring round it and a cross at its middle, at rest.
    lines: Vec<[Vec3; 2]>,
}

impl Iris {
    fn new(mesh: &Mesh, eye: &Eyeball, look: EyeLook) -> Self {
        let forward = look.forward.normalize_or(Vec3::Z);
        let across = Vec3::Y.cross(forward).normalize_or(Vec3::X);
        let middle = eye.center + forward * eye.radius * (1.0 - look.iris.powi(2)).max(0.0).sqrt();
        let place = |at: Vec2| {
            middle + (across * at.x + forward.cross(across) * at.y) * (look.iris * eye.radius)
        };
        let rim = |side: usize| place(Vec2::from_angle(TAU * side as f32 / SIDES as f32));
        let cross = Vec2::AXES.map(|axis| [place(-0.2 * axis), place(0.2 * axis)]);
        Self {
            ball: eye.vertices.iter().map(|&v| (v as usize, mesh.points[v as usize])).collect(),
            lines: (0..SIDES).map(|side| [rim(side), rim(side + 1)]).chain(cross).collect(),
        }
    }
}

impl Irises {
    pub fn find(rig: &Rig, anatomy: &Anatomy) -> Self {
        let stated = rig.mesh.materials.iter().find_map(|material| match material.shading {
            Shading::Eye(look) => Some(look),
            _ => None,
        });
        let balls = || anatomy.left_eye.iter().chain(&anatomy.right_eye);
        let on_ball: HashSet<_> = balls().flat_map(|eye| &eye.vertices).collect();
        let mut lids = solid_triangles(rig, anatomy);
        lids.retain(|triangle| !on_ball.contains(&triangle[0]));
        let eyes = balls().map(|eye| Iris::new(&rig.mesh, eye, stated.unwrap_or_default()));
        Self { eyes: eyes.collect(), lids }
    }

    pub fn is_empty(&self) -> bool {
        self.eyes.is_empty()
    }

    /// The lines of each iris when the rig has these `vertices`.
    pub fn lines(&self, vertices: &[Vec3]) -> impl Iterator<Item = Vec<[Vec3; 2]>> {
        self.eyes.iter().map(|eye| {
            let pair =
                |&(at, rest): &(usize, Vec3)| (rest.as_dvec3(), vertices[at].as_dvec3(), 1.0);
            let pose = fit_pose(eye.ball.iter().map(pair));
            let moved = |point: Vec3| pose.apply(point.as_dvec3()).as_vec3();
            eye.lines.iter().map(|line| line.map(moved)).collect()
        })
    }
}

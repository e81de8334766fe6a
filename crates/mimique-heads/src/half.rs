//! The left half of a head as it is built, ring by ring, and its mirroring into a mesh.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, vec3};
use mimique_mesh::{Group, Material, Mesh};
use mimique_rig::{Anatomy, Eyeball};

pub const METERS_PER_MM: f32 = 0.001;
pub const MIRROR: Vec3 = vec3(-1.0, 1.0, 1.0);

/// What a vertex or polygon belongs to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Part {
    #[default]
    Coat,
    Face,
    Ear,
    Lining,
    Eyeball,
    UpperGum,
    UpperTeeth,
    /// An upper canine that can move in its gum.
    Canine,
    LowerGum,
    LowerTeeth,
    Tongue,
}

/// The names of the materials, which each head defines.
const MATERIALS: [&str; 7] = ["coat", "skin", "mouth", "eye", "gums", "teeth", "tongue"];

/// Materials from their names, linear colours and roughness.
pub fn materials(table: &[(&str, [f32; 3], f32)]) -> Vec<Material> {
    let material = |&(name, color, roughness): &(&str, [f32; 3], f32)| {
        let mut material = Material::new(name);
        material.base_color = Vec3::from(color).extend(1.0).to_array();
        material.roughness = roughness;
        material
    };
    table.iter().map(material).collect()
}

impl Part {
    /// Its group on the left and on the right, and its material.
    fn names(self) -> ([&'static str; 2], u32) {
        match self {
            Self::Coat => (["coat"; 2], 0),
            Self::Face => (["face"; 2], 1),
            Self::Ear => (["ear_left", "ear_right"], 1),
            Self::Lining => (["mouth_lining"; 2], 2),
            Self::Eyeball => (["eyeball_left", "eyeball_right"], 3),
            Self::UpperGum => (["gums_upper"; 2], 4),
            Self::LowerGum => (["gums_lower"; 2], 4),
            Self::UpperTeeth | Self::Canine => (["teeth_upper"; 2], 5),
            Self::LowerTeeth => (["teeth_lower"; 2], 5),
            Self::Tongue => (["tongue"; 2], 6),
        }
    }
}

/// A vertex, with what the shapes need to know about it. Lengths are millimetres.
#[derive(Clone, Copy, Debug)]
pub struct Vertex {
    pub at: Vec3,
    /// The point of the sculpt whose motion it copies, so that a lip moves as one thickness.
    pub anchor: Vec3,
    /// How much of that motion it takes, other than the jaw's.
    pub follow: f32,
    /// How much of the turn of an eyelid's edge it takes.
    pub lid: f32,
    /// Its ring's angle round the eye, anticlockwise from the outer corner.
    pub lid_angle: f32,
    pub part: Part,
    /// Linear RGB. The macaque's paint is multiplied by this.
    pub color: Vec3,
    pub uv: Vec2,
}

impl Vertex {
    pub fn new(at: Vec3, part: Part) -> Self {
        let (color, uv) = (Vec3::ONE, Vec2::ZERO);
        Self { at, anchor: at, follow: 1.0, lid: 0.0, lid_angle: 0.0, part, color, uv }
    }

    pub fn tinted(self, color: Vec3) -> Self {
        Self { color, ..self }
    }
}

/// Vertices in order, anticlockwise seen from outside. A closed ring repeats its first.
pub type Ring = Vec<u32>;

/// The left half. Vertices whose X is zero are shared with the right.
#[derive(Default)]
pub struct Half {
    pub vertices: Vec<Vertex>,
    pub polygons: Vec<Vec<u32>>,
}

/// Both halves: the left's vertices keep their indices.
pub struct Whole {
    pub vertices: Vec<Vertex>,
    /// For each vertex, its mirror image.
    pub twins: Vec<u32>,
    pub mesh: Mesh,
}

impl Whole {
    /// The eyeballs, jaw and rows of teeth, in a mesh whose vertex `first` is the first here.
    pub fn anatomy(&self, first: u32, left_eye: Vec3, eye_radius: f32) -> Anatomy {
        let select = |parts: &[Part], side: f32| -> Vec<u32> {
            let chosen = (first..)
                .zip(&self.vertices)
                .filter(|(_, v)| parts.contains(&v.part) && v.at.x * side >= 0.0);
            chosen.map(|(index, _)| index).collect()
        };
        let eyeball = |flip: Vec3| {
            let vertices = select(&[Part::Eyeball], flip.x);
            Eyeball::new(vertices, left_eye * flip * METERS_PER_MM, eye_radius * METERS_PER_MM)
        };
        let mut anatomy = Anatomy::default();
        anatomy.left_eye = Some(eyeball(Vec3::ONE));
        anatomy.right_eye = Some(eyeball(MIRROR));
        anatomy.jaw = select(&[Part::LowerTeeth, Part::LowerGum], 0.0);
        anatomy.rigid_pieces =
            vec![select(&[Part::UpperTeeth, Part::UpperGum], 0.0), anatomy.jaw.clone()];
        anatomy
    }
}

impl Half {
    pub fn add(&mut self, mut vertex: Vertex) -> u32 {
        for x in [&mut vertex.at.x, &mut vertex.anchor.x] {
            *x = if x.abs() < 1e-3 { 0.0 } else { *x };
        }
        self.vertices.push(vertex);
        self.vertices.len() as u32 - 1
    }

    pub fn add_ring(&mut self, vertices: impl IntoIterator<Item = Vertex>, closed: bool) -> Ring {
        let mut ring: Ring = vertices.into_iter().map(|vertex| self.add(vertex)).collect();
        ring.extend(closed.then_some(ring[0]));
        ring
    }

    /// Joins a ring to the next one inside it.
    pub fn bridge(&mut self, outer: &[u32], inner: &[u32]) {
        let quads = outer.windows(2).zip(inner.windows(2));
        self.polygons.extend(quads.map(|(a, b)| vec![a[0], a[1], b[1], b[0]]));
    }

    /// Fills a ring with quads, and perhaps one triangle, that meet at `tip`.
    pub fn cap(&mut self, ring: &[u32], tip: Vertex) {
        let tip = self.add(tip);
        let edges =
            (0..ring.len() - 1).step_by(2).map(|from| &ring[from..ring.len().min(from + 3)]);
        self.polygons.extend(edges.map(|edges| [&[tip], edges].concat()));
    }

    /// Adds a separate piece, whose rings close in on `tip`, as a disc or half a disc of the UV map.
    pub fn add_piece(
        &mut self,
        rings: &[Vec<Vertex>],
        tip: Vertex,
        closed: bool,
        disc: (Vec2, f32),
    ) {
        let mut outer = Ring::new();
        for (index, ring) in rings.iter().enumerate() {
            let radius = disc.1 * (1.0 - index as f32 / rings.len() as f32);
            let step = if closed { 2.0 / ring.len() as f32 } else { 1.0 / (ring.len() - 1) as f32 };
            let mapped = ring.iter().enumerate().map(|(place, &vertex)| {
                let angle = PI * (place as f32 * step - 0.5);
                Vertex { uv: disc.0 + Vec2::from_angle(angle) * radius, ..vertex }
            });
            let inner = self.add_ring(mapped, closed);
            self.bridge(&outer, &inner);
            outer = inner;
        }
        self.cap(&outer, Vertex { uv: disc.0, ..tip });
    }

    /// Adds an eyeball with a ring for each band: its degrees from the front, and its colour.
    pub fn add_globe(
        &mut self,
        center: Vec3,
        sides: usize,
        bands: &[(f32, Vec3)],
        radius: impl Fn(f32) -> f32,
    ) {
        let vertex = |degrees: f32, color: Vec3, side: usize| {
            let (out, ahead) = degrees.to_radians().sin_cos();
            let round = Vec2::from_angle(TAU * (side as f32 / sides as f32 - 0.25));
            let direction = (round * out).extend(ahead);
            Vertex::new(center + direction * radius(degrees), Part::Eyeball).tinted(color)
        };
        let ring = |&(degrees, color): &_| (0..sides).map(|s| vertex(degrees, color, s)).collect();
        let rings: Vec<Vec<_>> = bands.iter().map(ring).collect();
        let pupil = vertex(0.0, bands[bands.len() - 1].1, 0);
        self.add_piece(&rings, pupil, true, (Vec2::new(0.89, 0.108), 0.1));
    }

    pub fn mirrored(self) -> Whole {
        let (count, mut vertices) = (self.vertices.len() as u32, self.vertices);
        let mut mesh = Mesh::default();
        mesh.uvs = vertices.iter().map(|vertex| vertex.uv).collect();
        let mut twins: Vec<u32> = (0..count).collect();
        let mut twin_uvs = twins.clone();
        for index in 0..count {
            let left = vertices[index as usize];
            if left.at.x != 0.0 {
                twins[index as usize] = vertices.len() as u32;
                twins.push(index);
                vertices.push(Vertex {
                    at: left.at * MIRROR,
                    anchor: left.anchor * MIRROR,
                    ..left
                });
            }
            if left.at.x != 0.0 || (left.uv.x - 0.5).abs() > 1e-5 {
                twin_uvs[index as usize] = mesh.uvs.len() as u32;
                mesh.uvs.push(left.uv.with_x(1.0 - left.uv.x));
            }
        }
        mesh.points = vertices.iter().map(|vertex| vertex.at * METERS_PER_MM).collect();
        mesh.colors = vertices.iter().map(|vertex| vertex.color.extend(1.0).to_array()).collect();
        mesh.materials = MATERIALS.map(Material::new).into();

        // A polygon belongs to the innermost part that it touches. Sorting keeps each part in one run.
        let part_of = |polygon: &[u32]| {
            let parts = polygon.iter().map(|&vertex| vertices[vertex as usize].part);
            parts.max_by_key(|&part| part as u8).unwrap_or_default()
        };
        let sides = |polygon| [0, 1].map(|side| (part_of(polygon), side, polygon));
        let mut polygons: Vec<_> = self.polygons.iter().flat_map(|p| sides(p.as_slice())).collect();
        polygons.sort_by_key(|&(part, side, _)| (part as u8, side));
        for (index, (part, side, polygon)) in (0..).zip(polygons) {
            let mut corners = polygon.to_vec();
            if side == 1 {
                // The first corner stays first, so that quads split along mirrored diagonals.
                corners[1..].reverse();
                mesh.corner_uvs.extend(corners.iter().map(|&vertex| twin_uvs[vertex as usize]));
                corners.iter_mut().for_each(|vertex| *vertex = twins[*vertex as usize]);
            } else {
                mesh.corner_uvs.extend(polygon);
            }
            mesh.polygons.push(&corners);
            let (groups, material) = part.names();
            mesh.polygon_materials.push(material);
            match mesh.groups.last_mut().filter(|group| group.name == groups[side]) {
                Some(group) => group.polygons.push(index),
                None => mesh.groups.push(Group::new(groups[side], vec![index])),
            }
        }
        Whole { vertices, twins, mesh }
    }
}

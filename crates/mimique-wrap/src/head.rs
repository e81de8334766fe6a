//! One of the two heads, in its own frame, with its skin welded and labelled.

use glam::Vec3;
use mimique_core::{Error, Result};
use mimique_landmarks::Survey;
use mimique_mesh::{Adjacency, Mesh, SurfacePoint, area_normal};
use mimique_rig::{ClosureKind, Eyeball, Rig};

use crate::rim::Rim;
use crate::sides::label;
use crate::skin::Skin;
use crate::weld::{close_seams, drop_repeats};

/// Skin that continues the neck counts as well, if it is this many head sizes below the eyes.
const BELOW_CHIN: f32 = 0.45;
/// It counts to this many head sizes from the eyes: the shoulders, but no arms in another pose.
const BUST: f32 = 1.4;

/// The eyes, in the order of [`Head::eyeballs`].
pub const LIDS: [ClosureKind; 2] = [ClosureKind::LeftLids, ClosureKind::RightLids];

pub struct Head<'a> {
    pub mesh: &'a Mesh,
    pub survey: &'a Survey,
    /// Every vertex of the mesh, in the head's frame.
    pub points: Vec<Vec3>,
    /// The rig's weld map.
    pub copies: Vec<u32>,
    pub skin: Skin,
    /// For each vertex of the mesh, its vertex of the skin.
    pub in_skin: Vec<Option<u32>>,
    /// The survey's openings, in its order.
    pub rims: Vec<Rim>,
}

impl<'a> Head<'a> {
    /// `role` says which head it is, for messages.
    pub fn new(rig: &'a Rig, survey: &'a Survey, role: &str) -> Result<Self> {
        let mesh = &rig.mesh;
        mesh.validate().map_err(|error| error.at(format!("the {role}")))?;
        if !describes(survey, mesh.points.len()) {
            let problem = format!("the {role}'s survey is of another mesh");
            return Err(Error::usage(problem, "survey the mesh that is wrapped"));
        }
        let points: Vec<_> = mesh.points.iter().map(|&point| survey.frame.to_head(point)).collect();
        let rims: Vec<_> =
            survey.openings.iter().map(|opening| Rim::new(opening, &points)).collect();
        let copies = rig.weld_map();
        let is_skin = with_shoulders(mesh, &points, &copies, &survey.skin);
        let mut triangles = mesh.polygons.triangles();
        triangles.retain(|triangle| triangle.iter().all(|&vertex| is_skin[vertex as usize]));
        // A repeated face would hide a seam, whose edges are known by having only one.
        drop_repeats(&mut triangles, &copies);
        let is_clear = |point| !rims.iter().any(|rim| rim.is_near(point));
        let joined = close_seams(&points, &triangles, &copies, is_clear);
        triangles.as_flattened_mut().iter_mut().for_each(|v| *v = joined[*v as usize]);
        drop_repeats(&mut triangles, &joined);
        if triangles.iter().all(|&triangle| area_normal(&points, triangle) == Vec3::ZERO) {
            let problem = format!("the {role} has no faces that could be its skin");
            return Err(Error::input(problem, "give a mesh, not a point cloud"));
        }
        let mut skin = Skin::new(&points, triangles);
        if is_inside_out(&skin) {
            skin.turn_inside_out();
        }
        let mut numbers = vec![None; points.len()];
        (0..).zip(&skin.vertices).for_each(|(at, &vertex)| numbers[vertex as usize] = Some(at));
        let mut of_copy = vec![None; points.len()];
        for (&first, &vertex) in copies.iter().zip(&joined) {
            of_copy[first as usize] = of_copy[first as usize].or(numbers[vertex as usize]);
        }
        let number = |v: usize| numbers[joined[v] as usize].or(of_copy[copies[v] as usize]);
        let in_skin = (0..points.len()).map(number).collect();
        let mut head = Self { mesh, survey, points, copies, skin, in_skin, rims };
        head.skin.labels = label(&head);
        head.skin.grip = head.skin.labels.iter().map(|label| label.exposure()).collect();
        Ok(head)
    }

    pub fn rim(&self, kind: ClosureKind) -> Option<&Rim> {
        self.rims.iter().find(|rim| rim.kind == kind)
    }

    /// The left and the right eyeball.
    pub fn eyeballs(&self) -> [Option<&'a Eyeball>; 2] {
        [self.survey.left_eye.as_ref(), self.survey.right_eye.as_ref()]
    }

    /// A point of the mesh as a point of the skin, if it is one.
    pub fn on_skin(&self, spot: &SurfacePoint) -> Option<SurfacePoint> {
        let [a, b, c] = spot.vertices.map(|vertex| self.in_skin[vertex as usize]);
        Some(SurfacePoint { vertices: [a?, b?, c?], weights: spot.weights })
    }
}

fn describes(survey: &Survey, vertex_count: usize) -> bool {
    let margins =
        survey.openings.iter().flat_map(|opening| opening.upper.iter().chain(&opening.lower));
    let spots = margins.chain(survey.landmarks.iter().map(|landmark| &landmark.point));
    let eyes = survey.left_eye.iter().chain(&survey.right_eye).flat_map(|eye| &eye.vertices);
    survey.skin.len() == vertex_count
        && survey.openings.iter().all(|o| o.upper.len() >= 3 && o.upper.len() == o.lower.len())
        && spots.flat_map(|spot| &spot.vertices).chain(eyes).all(|&v| (v as usize) < vertex_count)
}

/// `skin`, and what is joined to it below the chin in the same materials.
fn with_shoulders(mesh: &Mesh, points: &[Vec3], copies: &[u32], skin: &[bool]) -> Vec<bool> {
    let is_bust = |vertex: u32| {
        let point = points[vertex as usize];
        !skin[vertex as usize] && point.y < -BELOW_CHIN && point.length() < BUST
    };
    let material = |face: usize| mesh.polygon_materials.get(face).map_or(0, |&m| m as usize);
    let mut is_skin_material = vec![false; mesh.materials.len().max(1)];
    for (face, polygon) in mesh.polygons.iter().enumerate() {
        is_skin_material[material(face)] |= polygon.iter().all(|&vertex| skin[vertex as usize]);
    }
    let faces = mesh.polygons.iter().enumerate().filter(|&(face, polygon)| {
        is_skin_material[material(face)] && polygon.iter().any(|&vertex| is_bust(vertex))
    });
    let rings = Adjacency::new(points.len(), &faces.map(|face| face.1).collect(), Some(copies));
    let mut reached = skin.to_vec();
    let mut front: Vec<_> = (0..points.len()).filter(|&vertex| skin[vertex]).collect();
    while let Some(vertex) = front.pop() {
        for &next in rings.of(vertex) {
            if is_bust(next) && !std::mem::replace(&mut reached[next as usize], true) {
                front.push(next as usize);
            }
        }
    }
    (0..points.len()).map(|vertex| skin[vertex] || reached[copies[vertex] as usize]).collect()
}

/// Whether the skin faces its own middle, as after a mirroring export.
pub fn is_inside_out(skin: &Skin) -> bool {
    let (areas, middle) = (skin.areas(), skin.middle());
    let outwards = |v: usize| skin.normals[v].dot(skin.points[v] - middle) * areas[v];
    (0..skin.len()).map(outwards).sum::<f32>() < 0.0
}

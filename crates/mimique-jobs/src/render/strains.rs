//! The view of a muscle rig's curves: tubes on its skin, coloured by strain.

use glam::Vec3;
use mimique_core::Result;
use mimique_mesh::{Mesh, SurfacePoint, TUBE_SIDES, tube, vertex_normals};
use mimique_render::View;
use mimique_rig::{Rig, Skin, StrainLayer};
use rayon::prelude::*;

/// The strain at each end of the colour scale.
const SCALE: f64 = 0.25;
/// The legend's words, from stretched to contracted.
pub const ENDS: [&str; 2] = ["+25%", "-25%"];
/// A tube's radius, in head sizes.
const RADIUS: f32 = 0.0021;

pub struct Strains {
    /// The head in clay, with the tubes after its own vertices.
    pub rig: Rig,
    layer: StrainLayer,
    /// The curve of each of the tubes' vertices.
    curves: Vec<usize>,
}

impl Strains {
    pub fn new(source: &Rig) -> Result<Self> {
        let (layer, muscles) = source.muscle_parts()?;
        let (points, radius) = (&source.mesh.points, RADIUS * source.head_size());
        let normals =
            vertex_normals(points, &source.mesh.polygons.triangles(), Some(&source.weld_map()));
        let mut rig = source.clone();
        rig.mesh = Mesh::new(points.clone(), source.mesh.polygons.clone());
        rig.grooms.clear();
        let (mut anchors, mut curves) = (Vec::<SurfacePoint>::new(), Vec::new());
        for (index, curve) in muscles.curves.iter().enumerate() {
            let lifted =
                |point: &SurfacePoint| point.position(points) + point.position(&normals) * radius;
            let (ring_points, quads) =
                tube(&curve.path.iter().map(lifted).collect::<Vec<_>>(), radius);
            let first = rig.mesh.points.len() as u32;
            quads
                .iter()
                .for_each(|quad| rig.mesh.polygons.push(&quad.map(|corner| first + corner)));
            curves.extend(ring_points.iter().map(|_| index));
            rig.mesh.points.extend(ring_points);
            anchors.extend(curve.path.iter().flat_map(|&point| [point; TUBE_SIDES]));
        }
        rig.shapes.par_iter_mut().for_each(|shape| {
            let dense = shape.dense(points.len());
            let offsets = (points.len() as u32..).zip(anchors.iter().map(|a| a.position(&dense)));
            let (vertices, offsets): (Vec<_>, Vec<_>) =
                offsets.filter(|pair| pair.1 != Vec3::ZERO).unzip();
            shape.vertices.extend(vertices);
            shape.offsets.extend(offsets);
        });
        let (old, mut skin) = (&source.skeleton.skin, Skin::default());
        (0..points.len()).for_each(|vertex| skin.push(old.of(vertex).iter().copied()));
        for anchor in anchors {
            skin.push(
                anchor
                    .terms()
                    .flat_map(|(v, share)| old.of(v).iter().map(move |&(j, w)| (j, w * share))),
            );
        }
        rig.skeleton.skin = skin;
        Ok(Self { rig, layer, curves })
    }

    /// The colours at `controls`.
    pub fn view(&self, controls: &[f64]) -> View {
        let strains = self.layer.strains(&self.rig.graph, controls);
        let skin = std::iter::repeat_n(f32::NAN, self.rig.mesh.points.len() - self.curves.len());
        let tubes = self.curves.iter().map(|&curve| (0.5 - 0.5 * strains[curve] / SCALE) as f32);
        View::Error { values: skin.chain(tubes).collect(), top: 1.0 }
    }
}

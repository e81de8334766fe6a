//! The rig's surface, as parts that are each drawn with one material.

use std::ops::Range;

use glam::Vec3;
use mimique_core::{Error, Result, Warnings};
use mimique_mesh::{Alpha, Material, Shading};
use mimique_rig::Rig;
use wgpu::{BindGroup, Buffer, BufferUsages};

use super::corners::{self, Corner, is_visible};
use super::eyeball;
use super::features::Features;
use super::kit::{self, Layout};
use super::look::Look;
use super::maps::{self, Encoding, Uploads};
use crate::Gpu;

/// The label of all fur. The background's is 0.
pub(super) const FUR_LABEL: usize = 1;

pub(super) struct Part {
    pub indices: Range<u32>,
    pub group: BindGroup,
    pub features: Features,
    pub alpha: Alpha,
    pub is_skin: bool,
    pub has_outline: bool,
    /// Blended parts are drawn by ascending order, and then from the furthest middle.
    pub order: i32,
    pub middle: Vec3,
}

pub(super) struct Parts {
    pub list: Vec<Part>,
    pub corners: Buffer,
    pub indices: Buffer,
    pub labels: Vec<String>,
    /// The largest factor on scattering among the skins.
    pub scattering: f32,
}

impl Parts {
    /// The parts, and the triangles of vertices that no light passes through.
    pub fn new(
        gpu: &Gpu,
        rig: &Rig,
        weld: &[u32],
        layout: &Layout,
        warnings: &mut Warnings,
    ) -> Result<(Self, Vec<[u32; 3]>)> {
        let (corners, batches) = corners::batches(&rig.mesh);
        let triangle_count: usize = batches.iter().map(Vec::len).sum();
        if size_of_val(&corners[..]).max(12 * triangle_count) as u64
            > gpu.device().limits().max_buffer_size
        {
            let problem = format!("{} can't hold {triangle_count} triangles", gpu.name());
            return Err(Error::usage(problem, "draw a lighter mesh"));
        }
        let mut labels = vec![String::from("background"), String::from("fur")];
        let (mut list, mut indices, mut solid) = (Vec::new(), Vec::new(), Vec::new());
        let (plain, mut uploads, mut scattering) =
            (Material::new("default"), Uploads::new(gpu), 0f32);
        for (material, triangles) in rig.mesh.materials.iter().chain([&plain]).zip(batches) {
            if triangles.is_empty() || !is_visible(material) {
                continue;
            }
            let label = labels
                .iter()
                .skip(1)
                .position(|label| *label == material.name)
                .map_or(labels.len(), |at| at + 1);
            if label == labels.len() {
                labels.push(material.name.clone());
            }
            if material.alpha == Alpha::Opaque {
                solid.extend(
                    triangles.iter().map(|t| t.map(|corner| corners[corner as usize].vertex)),
                );
            }
            let mut look = Look::new(material, label, &mut uploads, warnings);
            look.features =
                look.features | Features::WRINKLES.when(look.wrinkles && is_mobile(rig));
            let mut add = |look: &Look, uploads: &mut Uploads<'_>, triangles: &[[u32; 3]]| {
                let start = indices.len() as u32;
                indices.extend_from_slice(triangles.as_flattened());
                list.push(look.part(
                    gpu,
                    layout,
                    uploads,
                    start..indices.len() as u32,
                    middle(&corners, triangles),
                ));
            };
            match &material.shading {
                Shading::Eye(eye) => {
                    for ball in eyeball::balls(rig, weld, &corners, &triangles, *eye) {
                        let iris = ball.iris(&corners, material, look.own[0].x);
                        look.maps[6] = Some((maps::upload(gpu, &iris, Encoding::Srgb), None));
                        look.ball_from_rest = ball.ball_from_rest;
                        add(&look, &mut uploads, &ball.triangles);
                    }
                }
                _ => add(&look, &mut uploads, &triangles),
            }
            if look.is_skin() {
                scattering = scattering.max(look.own[0].x);
            }
        }
        let corners = kit::filled(gpu.device(), &corners, BufferUsages::VERTEX);
        let indices = kit::filled(gpu.device(), &indices, BufferUsages::INDEX);
        Ok((Self { list, corners, indices, labels, scattering }, solid))
    }
}

/// Whether its own controls can compress its skin.
fn is_mobile(rig: &Rig) -> bool {
    !rig.shapes.is_empty() || !rig.skeleton.joints.is_empty()
}

fn middle(corners: &[Corner], triangles: &[[u32; 3]]) -> Vec3 {
    let firsts = triangles.iter().map(|triangle| Vec3::from(corners[triangle[0] as usize].rest));
    firsts.sum::<Vec3>() / triangles.len() as f32
}

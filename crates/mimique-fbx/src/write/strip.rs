//! Leaves a file its nodes and its animation alone.
//!
//! Keys on blend shapes need a mesh to hang on, so each becomes one small triangle.

use glam::DVec3;
use mimique_rig::Rig;

use super::file::{File, id_of};
use super::tree::Property::Bool;
use super::tree::node;
use crate::bones::index;
use crate::model::Model;
use crate::note::{ANIMATION_ONLY, RIG};

pub(super) fn strip(file: &mut File, model: &Model, rig: &Rig) {
    file.remove_all(&[
        "Material",
        "Texture",
        "LayeredTexture",
        "Video",
        "Implementation",
        "BindingTable",
    ]);
    let millimeter = 1e-3 / model.memory_from_file.matrix3.x_axis.length();
    let points =
        |all: &[DVec3]| all.iter().flat_map(|v| (v * millimeter).to_array()).collect::<Vec<_>>();
    for object in &mut file.objects {
        match (&*object.name, object.text(2)) {
            ("Geometry", "Mesh") => {
                object.children = vec![
                    node!("GeometryVersion", 124),
                    node!("Vertices", points(&DVec3::AXES)),
                    node!("PolygonVertexIndex", vec![0, 1, !2]),
                ];
            }
            ("Geometry", "Shape") => {
                let offsets = node!("Vertices", points(&[DVec3::X]));
                object.children = vec![node!("Version", 100), node!("Indexes", vec![0]), offsets];
            }
            ("Deformer", "Skin" | "Cluster") => {
                object
                    .children
                    .retain(|own| !["Indexes", "Weights", "BlendWeights"].contains(&&*own.name));
            }
            _ => {}
        }
    }
    // A triangle follows the head's joint, or else the highest, by which a reader tells the head.
    let neck = rig.neck().map(|neck| &*rig.skeleton.joints[neck.joint].name);
    for skin in &model.scene.skin_deformers {
        let rank = |cluster: &&ufbx::SkinCluster| {
            let bone = cluster.bone_node.as_deref();
            bone.map_or((true, usize::MAX), |bone| (Some(&*bone.element.name) != neck, index(bone)))
        };
        let cluster = (&skin.clusters).into_iter().min_by_key(rank);
        if let Some(cluster) = cluster.and_then(|cluster| file.object(id_of(&cluster.element))) {
            cluster.put(node!("Indexes", vec![0, 1, 2]));
            cluster.put(node!("Weights", vec![1.0_f64; 3]));
        }
    }
    file.scene_info().unset(RIG);
    file.scene_info().set(ANIMATION_ONLY, Bool(true));
}

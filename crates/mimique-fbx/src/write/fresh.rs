//! A new file for a rig's nodes, neutral mesh, materials and skin. Shapes are added later.

use std::collections::BTreeMap;

use glam::{DAffine3, DVec3, Vec3};
use mimique_core::Warnings;
use mimique_formats::layout::{Layout, Piece, renumbered, shortfall};
use mimique_formats::outline::OutlineNode;
use mimique_mesh::{Mesh, vertex_normals};
use mimique_rig::Rig;

use super::file::File;
use super::look;
use super::tree::Property::{Double, Enum, Int, Local};
use super::tree::{Node, node, numbers};
use crate::math::{angles, inverse, turn};

/// The file's units in a metre.
const CENTIMETERS: f64 = 100.0;

/// A node's place in the file. Its scale is applied, since Blender's bones can't hold one.
fn world(node: &OutlineNode) -> DAffine3 {
    DAffine3::from_rotation_translation(turn(node.world), node.world.translation * CENTIMETERS)
}

/// The smooth normal at each of the rig's vertices.
pub(super) fn normals(rig: &Rig) -> Vec<Vec3> {
    vertex_normals(&rig.mesh.points, &rig.mesh.polygons.triangles(), Some(&rig.weld_map()))
}

fn element(name: &str, label: &str, [mapping, reference]: [&str; 2]) -> Node {
    node!(name, 0).with([
        node!("Version", 101),
        node!("Name", label),
        node!("MappingInformationType", mapping),
        node!("ReferenceInformationType", reference),
    ])
}

/// The points and normals of a mesh, given memory from stored for each of its vertices.
pub(super) fn placed(
    points: &[Vec3],
    normals: &[Vec3],
    place: impl Fn(usize) -> DAffine3,
) -> [Node; 2] {
    let (mut stored, mut turned) = (Vec::<f64>::new(), Vec::<f64>::new());
    for (vertex, (point, normal)) in points.iter().zip(normals).enumerate() {
        let place = place(vertex);
        stored.extend(inverse(place).transform_point3(point.as_dvec3()).to_array());
        turned.extend(
            (place.matrix3.transpose() * normal.as_dvec3()).normalize_or(DVec3::Z).to_array(),
        );
    }
    let layer = element("LayerElementNormal", "", ["ByVertice", "Direct"]);
    [node!("Vertices", stored), layer.with([node!("Normals", turned)])]
}

/// As `renumbered`, in the file's type of index.
fn indexed(values: &[u32]) -> (Vec<u32>, Vec<i32>) {
    let (used, places) = renumbered(values);
    (used, places.into_iter().map(|place| place as i32).collect())
}

/// A piece's geometry, and the mesh's number for each of its materials.
fn geometry(mesh: &Mesh, normals: &[Vec3], piece: &Piece, place: DAffine3) -> (Node, Vec<u32>) {
    let (mut corners, mut indices) = (Vec::new(), Vec::<i32>::new());
    let vertex =
        |corner: &usize| mesh.polygons.corners()[*corner] as i32 - piece.vertices.start as i32;
    for polygon in piece.polygons.clone() {
        let first = corners.len();
        corners.extend(mesh.polygons.corner_range(polygon));
        indices.extend(corners[first..].iter().map(vertex));
        indices[first..].last_mut().into_iter().for_each(|last| *last = !*last);
    }
    let own = piece.vertices.clone();
    let [vertices, normals] = placed(&mesh.points[own.clone()], &normals[own.clone()], |_| place);
    let (mut elements, by_corner) = (vec![normals], ["ByPolygonVertex", "IndexToDirect"]);
    if !mesh.corner_uvs.is_empty() {
        let (used, places) =
            indexed(&corners.iter().map(|&c| mesh.corner_uvs[c]).collect::<Vec<_>>());
        let uvs: Vec<f64> =
            used.iter().flat_map(|&uv| mesh.uvs[uv as usize].as_dvec2().to_array()).collect();
        let layer = element("LayerElementUV", "map1", by_corner);
        elements.push(layer.with([node!("UV", uvs), node!("UVIndex", places)]));
    }
    if !mesh.colors.is_empty() {
        let colors: Vec<f64> = mesh.colors[own].as_flattened().iter().map(|&c| c.into()).collect();
        let places: Vec<i32> = corners.iter().map(vertex).collect();
        let layer = element("LayerElementColor", "colors", by_corner);
        elements.push(layer.with([node!("Colors", colors), node!("ColorIndex", places)]));
    }
    let (materials, places) =
        indexed(mesh.polygon_materials.get(piece.polygons.clone()).unwrap_or_default());
    if !materials.is_empty() {
        let layer = element("LayerElementMaterial", "", ["ByPolygon", "IndexToDirect"]);
        elements.push(layer.with([node!("Materials", places)]));
    }
    let listed = |own: &Node| {
        node!("LayerElement").with([node!("Type", &*own.name), node!("TypedIndex", 0)])
    };
    let layer = node!("Layer", 0).with([node!("Version", 100)]).with(elements.iter().map(listed));
    let outline = [node!("GeometryVersion", 124), vertices, node!("PolygonVertexIndex", indices)];
    (node!("Geometry").with(outline).with(elements).with([layer]), materials)
}

/// Adds the skin of `piece`, given each node's identifier and world transform.
fn add_skin(
    file: &mut File,
    (rig, layout): (&Rig, &Layout),
    piece: &Piece,
    nodes: &[(i64, DAffine3)],
) -> i64 {
    let mut clusters: BTreeMap<usize, (Vec<i32>, Vec<f64>)> = BTreeMap::new();
    for (place, vertex) in (0..).zip(piece.vertices.clone()) {
        let skin = rig.skeleton.skin.of(vertex).iter();
        let skin = skin.map(|&(joint, weight)| (layout.joints[joint as usize], f64::from(weight)));
        for (node, weight) in skin.chain(layout.still.zip(Some(shortfall(rig, vertex)))) {
            let (vertices, weights) = clusters.entry(node).or_default();
            match weights.last_mut().filter(|_| vertices.last() == Some(&place)) {
                Some(last) => *last += weight,
                None if weight != 0.0 => {
                    vertices.push(place);
                    weights.push(weight);
                }
                None => {}
            }
        }
    }
    let skin = node!("Deformer").with([node!("Version", 101), node!("Link_DeformAcuracy", 50.0)]);
    let skin = file.add(skin, [&layout.nodes[piece.node].name, "Deformer", "Skin"]);
    for (node, (vertices, weights)) in clusters.into_iter().filter(|own| !own.1.0.is_empty()) {
        let (bone, world) = nodes[node];
        let cluster = node!("Deformer").with([
            node!("Version", 100),
            node!("UserData", "", ""),
            node!("Indexes", vertices),
            node!("Weights", weights),
            node!("Transform", numbers(inverse(world) * nodes[piece.node].1)),
            node!("TransformLink", numbers(world)),
        ]);
        // Without this, Blender takes the armature's place within its parent for that in the world.
        let holder = layout.lineage(node).find(|&own| !layout.nodes[own].is_joint);
        let cluster =
            cluster.with(holder.map(|own| node!("TransformAssociateModel", numbers(nodes[own].1))));
        let cluster = file.add(cluster, [&layout.nodes[node].name, "SubDeformer", "Cluster"]);
        file.connect(cluster, skin);
        file.connect(bone, cluster);
    }
    skin
}

/// Adds every node, and gives each one's identifier and world transform.
fn add_nodes(file: &mut File, layout: &Layout) -> Vec<(i64, DAffine3)> {
    let mut ids = vec![0; layout.nodes.len()];
    // Meshes come first, in the order of the rig's vertices, which is how they are read.
    let meshes = layout.pieces.iter().map(|piece| (piece.node, true));
    for (node, is_mesh) in meshes.chain((0..ids.len()).map(|node| (node, false))) {
        if ids[node] != 0 {
            continue;
        }
        let own = &layout.nodes[node];
        let above = own.parent.map_or(DAffine3::IDENTITY, |parent| world(&layout.nodes[parent]));
        let local = above.inverse() * world(own);
        let degrees = angles(turn(local), ufbx::RotationOrder::Xyz).map(f64::to_degrees);
        let model = node!("Model").with([node!("Version", 232)]).with_properties([
            ("InheritType", Enum(1)),
            ("DefaultAttributeIndex", Int(0)),
            ("Lcl Translation", Local(local.translation)),
            ("Lcl Rotation", Local(degrees)),
            ("Lcl Scaling", Local(DVec3::ONE)),
        ]);
        let model = model.with([node!("Shading", true), node!("Culling", "CullingOff")]);
        let (kind, flags) = if own.is_joint { ("LimbNode", "Skeleton") } else { ("Null", "Null") };
        ids[node] = file.add(model, [&own.name, "Model", if is_mesh { "Mesh" } else { kind }]);
        if !is_mesh {
            let attribute = node!("NodeAttribute").with_properties([("Size", Double(33.0))]);
            let attribute = attribute.with([node!("TypeFlags", flags)]);
            let attribute = file.add(attribute, [&own.name, "NodeAttribute", kind]);
            file.connect(attribute, ids[node]);
        }
    }
    for (node, &id) in layout.nodes.iter().zip(&ids) {
        file.connect(id, node.parent.map_or(0, |parent| ids[parent]));
    }
    ids.into_iter().zip(layout.nodes.iter().map(world)).collect()
}

pub(super) fn build(rig: &Rig, layout: &Layout, warnings: &mut Warnings) -> File {
    let (mut file, normals) = (File::empty(), normals(rig));
    let nodes = add_nodes(&mut file, layout);
    let materials = look::add_all(&mut file, &rig.mesh, warnings);
    for piece in &layout.pieces {
        let (model, world) = nodes[piece.node];
        let place = DAffine3::from_scale(DVec3::splat(CENTIMETERS.recip())) * world;
        let (geometry, used) = geometry(&rig.mesh, &normals, piece, place);
        let geometry = file.add(geometry, [&layout.nodes[piece.node].name, "Geometry", "Mesh"]);
        file.connect(geometry, model);
        used.iter().for_each(|material| file.connect(materials[material], model));
        if piece.is_skinned {
            let skin = add_skin(&mut file, (rig, layout), piece, &nodes);
            file.connect(skin, geometry);
        }
    }
    if layout.pieces.iter().any(|piece| piece.is_skinned) {
        let posed = |&(id, world): &(i64, DAffine3)| {
            node!("PoseNode").with([node!("Node", id), node!("Matrix", numbers(world))])
        };
        let count = node!("NbPoseNodes", nodes.len() as i32);
        let pose = node!("Pose").with([node!("Type", "BindPose"), node!("Version", 100), count]);
        file.add(pose.with(nodes.iter().map(posed)), ["BindPose", "Pose", "BindPose"]);
    }
    file
}

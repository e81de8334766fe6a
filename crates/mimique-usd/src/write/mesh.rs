//! What a mesh has besides its points: faces, UVs, colours and subsets.

use super::material::Looks;
use super::{Text, Tuple, list};
use crate::names::Identifiers;
use mimique_formats::layout::renumbered;
use mimique_mesh::Mesh;

/// The name of the one mesh of a take, or of a rig that came with no hierarchy.
pub const NAME: &str = "Head";
const BINDING: &str = "MaterialBindingAPI";

/// Starts the mesh, which has the `schemas` besides any that its material needs.
pub fn open(text: &mut Text, (mesh, name): (&Mesh, &str), looks: &Looks, schemas: &[&str]) {
    let used = renumbered(&mesh.polygon_materials).0;
    let binding = (used.len() == 1).then_some(BINDING);
    text.open("Mesh", name, &schemas.iter().copied().chain(binding).collect::<Vec<_>>());
    text.line("uniform token subdivisionScheme = \"none\"");
    if used.iter().any(|&material| mesh.materials[material as usize].double_sided) {
        text.line("uniform bool doubleSided = 1");
    }
    text.line(format_args!(
        "int[] faceVertexCounts = {}",
        list(mesh.polygons.iter().map(<[u32]>::len))
    ));
    text.line(format_args!("int[] faceVertexIndices = {}", list(mesh.polygons.corners())));
    if !mesh.corner_uvs.is_empty() {
        let uvs = list(mesh.uvs.iter().map(|uv| Tuple(uv.to_array())));
        text.line(format_args!(
            "texCoord2f[] primvars:st = {uvs} (interpolation = \"faceVarying\")"
        ));
        text.line(format_args!("int[] primvars:st:indices = {}", list(&mesh.corner_uvs)));
    }
    if !mesh.colors.is_empty() {
        let colors =
            list(mesh.colors.iter().map(|&[red, green, blue, _]| Tuple([red, green, blue])));
        text.line(format_args!(
            "color3f[] primvars:displayColor = {colors} (interpolation = \"vertex\")"
        ));
    }
    if mesh.colors.iter().any(|color| color[3] != 1.0) {
        let alphas = list(mesh.colors.iter().map(|color| color[3]));
        text.line(format_args!(
            "float[] primvars:displayOpacity = {alphas} (interpolation = \"vertex\")"
        ));
    }
    match used[..] {
        [] => {}
        [only] => text.line(looks.binding(only as usize)),
        _ => text.line("uniform token subsetFamily:materialBind:familyType = \"nonOverlapping\""),
    }
}

/// Ends the mesh with its subsets. `identifiers` are those of its other children.
pub fn close(text: &mut Text, mesh: &Mesh, looks: &Looks, mut identifiers: Identifiers) {
    let mut subset =
        |text: &mut Text, (name, family): (&str, &str), schemas: &[&str], faces: &[u32]| {
            let identifier = identifiers.claim(name);
            text.open("GeomSubset", &identifier, schemas);
            text.spelling(name, &identifier);
            text.line("uniform token elementType = \"face\"");
            text.line(format_args!("uniform token familyName = \"{family}\""));
            text.line(format_args!("int[] indices = {}", list(faces)));
        };
    for group in mesh.groups.iter().filter(|group| !group.polygons.is_empty()) {
        subset(text, (&group.name, "group"), &[], &group.polygons);
        text.close();
    }
    let mut members = vec![Vec::new(); looks.names.len()];
    if mesh.polygon_materials.iter().any(|&own| own != mesh.polygon_materials[0]) {
        (0..)
            .zip(&mesh.polygon_materials)
            .for_each(|(face, &material)| members[material as usize].push(face));
    }
    for (index, faces) in members.iter().enumerate().filter(|pair| !pair.1.is_empty()) {
        subset(text, (&format!("{}_faces", looks.names[index]), "materialBind"), &[BINDING], faces);
        text.line(looks.binding(index));
        text.close();
    }
    text.close();
}

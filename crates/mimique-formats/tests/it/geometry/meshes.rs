//! Single OBJ and PLY files.

use glam::Vec2;
use mimique_formats::folder::{MeshFormat, write_mesh, write_rig};
use mimique_mesh::{Group, Material};

use super::*;

fn mesh_of(content: impl AsRef<[u8]>) -> Result<Mesh> {
    rig_at(&Scratch::new().file("mesh.obj", content), as_written()).map(|(rig, _)| rig.mesh)
}

const TRIANGLE: &str = "v 0 0 0\nv 1.5 0 0\nv 0 2 0\nf 1 2 3\n";

#[test]
fn negative_indices_count_back_from_the_vertices_so_far() {
    let text = "v 0 0 0\nv 1 0 0\nv 1 1 0\nf -3 -2 -1\n# C:\\scans\\\nv 0 \\\n 1 0\nv 0 2 0 1\n\
                f 1//1 -4//1 \\\r\n -3 \\\n -2 -1 # a pentagon\n";
    let mesh = mesh_of(text).unwrap();
    assert_eq!(faces_of(&mesh), [vec![0, 1, 2], vec![0, 1, 2, 3, 4]]);
    assert_eq!(mesh.points[3..], [Vec3::Y, 2.0 * Vec3::Y]);
}

#[test]
fn any_encoding_line_end_or_decimal_mark_gives_the_same_mesh() {
    let expected = mesh_of(TRIANGLE).unwrap();
    assert_eq!(expected.points[1].x, 1.5);
    for bytes in [
        TRIANGLE.replace('\n', "\r").into_bytes(),
        TRIANGLE.replace('.', ",").replace(' ', "\t ").into_bytes(),
        format!("\u{feff}{TRIANGLE}").into_bytes(),
        [b"# caf\xe9\n", TRIANGLE.trim_end().as_bytes()].concat(),
        utf16(&format!("\u{feff}{TRIANGLE}"), u16::to_le_bytes),
        utf16(TRIANGLE, u16::to_be_bytes),
    ] {
        assert_eq!(mesh_of(bytes).unwrap(), expected);
    }
}

#[test]
fn a_bad_obj_line_is_named() {
    for (line, words) in [
        ("v 1 2", "3 coordinates"),
        ("v 1 nan 2", "vertex 3 is not a finite number"),
        ("v 1 two 3", "\"two\" is not a number"),
        ("f 1 2 9", "vertex 9, but there are only 3"),
        ("f 1 2 -4", "\"-4\""),
        ("f 0 1 2", "\"0\""),
        ("f 1 2", "3 corners"),
        ("v\u{a0}1 2 3", "not a statement"),
    ] {
        assert_refused(mesh_of(format!("{TRIANGLE}{line}\n")), &["mesh.obj: line 5", words]);
    }
    assert_refused(mesh_of("hello"), &["no vertices"]);
}

#[test]
fn groups_materials_and_colors_are_read() {
    let scratch = Scratch::new();
    scratch.file("my skin.mtl", "newmtl soft skin\nKd 0.5 0.25 1\nd 0.75\nNs 250\n");
    let text = "mtllib C:\\art\\my skin.mtl\nv 0 0 0 255 0 51\nv 1 0 0 0 0 0\nv 0 1 0 0 0 0\nvt 0.5 1\n\
                f 1 2 3\no head\ng lips face\nusemtl soft skin\nf 1/1 3/1 2/1\ng face\nf 2 1 3\n";
    let (rig, warnings) = rig_at(&scratch.file("a.obj", text), as_written()).unwrap();
    assert_none(&warnings);
    let mesh = rig.mesh;
    let groups = [("head", vec![1, 2]), ("lips", vec![1]), ("face", vec![1, 2])];
    assert_eq!(mesh.groups, groups.map(|(name, faces)| Group::new(name, faces)));
    assert_eq!(mesh.polygon_materials, [1, 0, 0]);
    let skin = &mesh.materials[0];
    assert_eq!((skin.base_color, skin.roughness), ([0.5, 0.25, 1.0, 0.75], 0.5));
    assert_eq!(mesh.colors[0], [1.0, 0.0, 0.2, 1.0]);
    assert_eq!(mesh.uvs[mesh.corner_uvs[3] as usize], Vec2::new(0.5, 1.0));

    let lost = scratch.file("b.obj", text.replace("my skin", "gone"));
    assert_warned(&rig_at(&lost, as_written()).unwrap().1, "gone.mtl");
    let painted = mesh_of(format!("{TRIANGLE}#MRGB ffff0000ff00ff00\n#MRGB ff0000ff\n")).unwrap();
    assert_eq!(painted.colors[1], [0.0, 1.0, 0.0, 1.0]);
}

pub fn painted_dome() -> Mesh {
    let mut mesh = dome();
    mesh.uvs = (0..49).map(|v| Vec2::new((v % 7) as f32, (v / 7) as f32) / 6.0).collect();
    mesh.corner_uvs = mesh.polygons.corners().to_vec();
    mesh.colors = (0..49).map(|v| [v as f32 / 255.0, 1.0, 0.0, 1.0]).collect();
    mesh.materials = vec![Material::new("chin skin"), Material::new("brow")];
    mesh.materials[1].base_color = [0.1, 0.2, 0.3, 0.5];
    mesh.materials[1].alpha = mimique_mesh::Alpha::Blend;
    mesh.polygon_materials = (0..36).map(|face| u32::from(face >= 6)).collect();
    mesh.groups = vec![Group::new("corner", vec![0]), Group::new("patch", vec![0, 1, 35])];
    mesh
}

#[test]
fn obj_keeps_everything_in_a_mesh() {
    let path = Scratch::new();
    write_mesh(&path.path("new/frühe.obj"), &painted_dome(), FileSpace::default()).unwrap();
    assert_eq!(listing(&path.path("new")), ["frühe.mtl", "frühe.obj"]);
    assert_eq!(rig_at(&path.path("new/frühe.obj"), as_written()).unwrap().0.mesh, painted_dome());
}

#[test]
fn every_ply_encoding_keeps_points_polygons_uvs_and_colors() {
    let rig = Rig::new(painted_dome(), Vec::new()).unwrap();
    let uvs = |m: &Mesh| m.corner_uvs.iter().map(|&uv| m.uvs[uv as usize]).collect::<Vec<_>>();
    for format in [MeshFormat::Ply, MeshFormat::PlyBigEndian, MeshFormat::PlyAscii] {
        let (scratch, mut warnings) = (Scratch::new(), Warnings::new());
        write_rig(scratch.root(), &rig, format, &mut warnings).unwrap();
        assert_warned(&warnings, "materials and groups");
        let mesh = rig_at(scratch.root(), as_written()).unwrap().0.mesh;
        assert_eq!((&mesh.points, &mesh.polygons), (&rig.mesh.points, &rig.mesh.polygons));
        assert_eq!((uvs(&mesh), &mesh.colors), (uvs(&rig.mesh), &rig.mesh.colors));
    }
}

#[test]
fn ply_steps_over_what_it_doesnt_use() {
    let header = "ply\r\nformat binary_big_endian 1.0\r\ncomment made by hand\r\nelement vertex 3\r\n\
        property short z\r\nproperty list uchar ushort tags\r\nproperty double x\r\nproperty char y\r\n\
        element edge 1\r\nproperty int a\r\nelement face 1\r\n\
        property list ushort uchar vertex_index\r\nend_header\r\n";
    let mut bytes = header.as_bytes().to_vec();
    for index in 0..3 {
        bytes.extend((-300i16).to_be_bytes().into_iter().chain([1, 9, 9]));
        bytes.extend(f64::from(index).to_be_bytes().into_iter().chain([0xfe]));
    }
    bytes.extend([0, 0, 0, 7, 0, 3, 2, 0, 1]);
    // The name ends in .obj: the content decides.
    let mesh = mesh_of(&bytes).unwrap();
    assert_eq!(
        (mesh.points[2], faces_of(&mesh)),
        (Vec3::new(2.0, -2.0, -300.0), vec![vec![2, 0, 1]])
    );
    assert_refused(mesh_of(&bytes[..bytes.len() - 1]), &["face 0", "cut short"]);
    *bytes.last_mut().unwrap() = 3;
    assert_refused(mesh_of(&bytes), &["face 0", "vertex 3"]);
    let endless = "ply\nformat ascii 1.0\nelement vertex 60000000\n\
                   property float x\nproperty float y\nproperty float z\nend_header\n1 2 3\n";
    assert_refused(mesh_of(endless), &["vertex 1", "cut short"]);
}

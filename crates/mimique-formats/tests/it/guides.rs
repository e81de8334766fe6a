//! Guide curves from `.tfx` and OBJ.

use glam::{Vec3, vec3};
use mimique_core::{Result, Warnings};
use mimique_formats::guides;
use mimique_mesh::Mesh;
use mimique_rig::{FileSpace, Units};
use proptest::prelude::*;

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Result<Vec<Vec<Vec3>>> {
    let (folder, mut space) = (tempfile::tempdir().unwrap(), FileSpace::default());
    std::fs::write(folder.path().join(name), bytes).unwrap();
    space.units = Units::Meters;
    guides::read(&folder.path().join(name), space, &mut Warnings::new())
}

#[test]
fn the_tressfx_mohawk_stands_on_its_own_body() {
    let Some(folder) = mimique_testkit::data("groom") else { return };
    let curves = read("a.tfx", std::fs::read(folder.join("Ratboy_mohawk.tfx")).unwrap()).unwrap();
    assert_eq!((curves.len(), curves[0].len()), (2228, 32));

    let text = std::fs::read_to_string(folder.join("Ratboy_body.tfxmesh")).unwrap();
    let numbers = |line: &str| line.split_whitespace().map(|word| word.parse().ok()).collect();
    let mut body = Mesh::default();
    for row in text.lines().filter_map::<Vec<f32>, _>(numbers) {
        match row[..] {
            [_, a, b, c] => body.polygons.push(&[a, b, c].map(|vertex| vertex as u32)),
            [_, x, y, z, ..] => body.points.push(vec3(x, y, z)),
            _ => {}
        }
    }
    let groom = mimique_groom::attach(&body, &curves, &mut Warnings::new()).unwrap();
    assert_eq!(groom.guides.len(), 2228);
    let moved =
        groom.guides.iter().zip(&curves).map(|(guide, curve)| guide.points[0].distance(curve[0]));
    let mean = moved.sum::<f32>() / 2228.0;
    assert!(mean < 0.002, "{mean}");
}

#[test]
fn polylines_are_read_whole_or_edge_by_edge() {
    let points = "v 0 0 0\r\nv 0 1 0\r\nv 0 2 1 # the tip\r\nv 5 0 0\r\nv 5 1 0\r\n";
    let whole = read("a.obj", format!("{points}l 1/1 2/2 \\\r\n 3/3\r\nl -2 -1")).unwrap();
    assert_eq!(
        whole,
        [vec![Vec3::ZERO, Vec3::Y, vec3(0.0, 2.0, 1.0)], vec![Vec3::X * 5.0, vec3(5.0, 1.0, 0.0)]]
    );
    assert_eq!(read("A.OBJ", format!("{points}l 1 2\nl 2 3\nl 4 5\n")).unwrap(), whole);
}

const ARC: &str = "v 1 0 0\nv 1 1 0 0.70710678\nv 0 1 0\ncstype rat bspline\ndeg 2\n\
    curv 0 1 1 2 3\nparm u 0 0 0 1 1 1\nend\n";

#[test]
fn splines_are_evaluated() {
    let arc = &read("a.obj", ARC).unwrap()[0];
    assert_eq!((arc[0], arc[8]), (Vec3::X, Vec3::Y));
    assert!(arc.iter().all(|point| (point.length() - 1.0).abs() < 1e-6));
    let bezier = ARC.replace("rat bspline", "bezier").replace("0 0 0 1 1 1", "0 1");
    assert_eq!(read("a.obj", bezier).unwrap()[0][4], vec3(0.75, 0.75, 0.0));
}

#[test]
fn damage_is_named_with_its_place() {
    let mut tfx = [4f32.to_bits(), 3, 8, 160].map(u32::to_le_bytes).concat();
    tfx.resize(200, 0);
    for (name, bytes, expected) in [
        ("a.tfx", &tfx[..], "3 strands of 8 points need 544 bytes"),
        ("a.tfx", &tfx[..20], "byte 20"),
        ("a.obj", b"v 0 0 0\nl 1 2", "line 2"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3", "no curves"),
        ("a.obj", &ARC.as_bytes()[..ARC.len() - 4], "middle of a curve"),
        ("a.abc", b"", "not a known kind"),
    ] {
        let message = read(name, bytes).unwrap_err().to_string();
        assert!(message.contains(expected) && message.contains(name), "{message}");
    }
}

proptest! {
    #![proptest_config(mimique_testkit::seeded(300))]

    #[test]
    fn a_mistyped_spline_is_refused_or_finite(at in 0..ARC.len(), text in "[0-9 .e-]{0,3}") {
        let curves = read("a.obj", format!("{}{text}{}", &ARC[..at], &ARC[at + 1..]));
        prop_assert!(curves.iter().flatten().flatten().all(|point| point.is_finite()));
    }
}

//! Maps of a rippled globe on a coarse one.

use glam::{Vec2, Vec3};
use mimique_core::{Progress, Warnings};
use mimique_mesh::{Mesh, Wrap, vertex_normals};
use mimique_scan::{Detail, DetailOptions, bake};
use proptest::prelude::*;

const RADIUS: f32 = 0.1;
const RIPPLE: f32 = 0.001;

/// A point of a patch of the globe, whose longitude and latitude span a radian each.
fn place(at: Vec2, ripple: f32) -> Vec3 {
    let (east, north) = (at.x - 0.5, at.y - 0.5);
    let out = Vec3::new(east.sin() * north.cos(), north.sin(), east.cos() * north.cos());
    out * (RADIUS + ripple * (25.0 * at.x).sin() * (18.0 * at.y).cos())
}

fn globe(side: u32, ripple: f32, layout: impl Fn(Vec2) -> Vec2) -> Mesh {
    let places = (0..side * side)
        .map(|i| Vec2::new((i % side) as f32, (i / side) as f32) / (side - 1) as f32);
    let corners = (0..side * (side - 1)).filter(|corner| corner % side < side - 1);
    let quads = corners.map(|corner| [0, 1, side + 1, side].map(|step| corner + step));
    let mut mesh = Mesh::new(places.clone().map(|at| place(at, ripple)).collect(), quads.collect());
    (mesh.uvs, mesh.corner_uvs) = (places.map(layout).collect(), mesh.polygons.corners().into());
    mesh
}

fn baked(light: &Mesh, sculpt: &Mesh) -> (Detail, Warnings) {
    let normals = vertex_normals(&light.points, &light.polygons.triangles(), None);
    let (mut options, mut warnings) = (DetailOptions::default(), Warnings::new());
    options.size = 400;
    let all: Vec<usize> = (0..light.polygons.len()).collect();
    (
        bake((light, &normals), &all, sculpt, &options, &Progress::default(), &mut warnings)
            .unwrap(),
        warnings,
    )
}

proptest! {
    #![proptest_config(mimique_testkit::seeded(6))]

    #[test]
    fn heights_and_normals_are_the_formulas_however_the_uvs_lie(
        angle in 0.0f32..6.0,
        is_mirrored: bool,
        is_inside_out: bool,
        tile in -1i8..3,
    ) {
        let (turn, mirror) = (Vec2::from_angle(angle), Vec2::new(if is_mirrored { -1.0 } else { 1.0 }, 1.0));
        let layout = |at: Vec2| turn.rotate((at - 0.5) * mirror) * 0.7 + 0.5 + Vec2::X * f32::from(tile);
        let mut sculpt = globe(250, RIPPLE, |at| at);
        if is_inside_out {
            sculpt.polygons = sculpt.polygons.iter().map(|q| [q[3], q[2], q[1], q[0]]).collect();
        }
        let (detail, warnings) = baked(&globe(40, 0.0, layout), &sculpt);
        prop_assert!(warnings.iter().all(|w| w.message.starts_with("1%")), "{warnings:?}");
        let mut worst = [0.0f32; 2];
        for at in (0..400).map(|i| 0.1 + Vec2::new((i % 20) as f32, (i / 20) as f32) * 0.041) {
            let along = |way: Vec2, ripple| (place(at + way * 1e-3, ripple) - place(at - way * 1e-3, ripple)).normalize();
            let [u, v] = [Vec2::X, Vec2::Y].map(|way| along(Vec2::from_angle(-angle).rotate(way) * mirror, 0.0));
            let out = place(at, 0.0).normalize();
            let stored = detail.normal.sample(layout(at), [Wrap::Repeat; 2]) * 2.0 - 1.0;
            let up = v.reject_from(u).normalize();
            let normal = u * stored.x + up * stored.y + out * stored.z;
            let height = (detail.displacement.sample(layout(at), [Wrap::Repeat; 2]).x - 0.5) * detail.range;
            worst[0] = worst[0].max(normal.angle_between(along(Vec2::X, RIPPLE).cross(along(Vec2::Y, RIPPLE))).to_degrees());
            worst[1] = worst[1].max((RADIUS + height - place(at, RIPPLE).length()).abs() * 1e3);
        }
        println!("{worst:?}");
        // The coarse globe's facets lie up to 0.016 mm under the sphere.
        prop_assert!(worst[0] < 0.5 && worst[1] < 0.03, "{worst:?}");
    }
}

#[test]
fn seams_are_padded_and_holes_stay_flat() {
    let light = globe(20, 0.0, |at| 0.25 + at / 2.0);
    let mut sculpt = globe(100, 0.0, |at| at);
    sculpt.points.iter_mut().for_each(|point| *point *= 1.01);
    let is_kept = |quad: &&[u32]| sculpt.points[quad[0] as usize].truncate().length() > 0.02;
    sculpt.polygons = sculpt.polygons.iter().filter(is_kept).collect();
    sculpt.corner_uvs.clear();
    let (detail, warnings) = baked(&light, &sculpt);
    let height =
        |column, row| (detail.displacement.texel(column, row).x - 0.5) * detail.range * 1e3;
    assert!((height(110, 200) - 1.0).abs() < 0.08 && height(200, 200) == 0.0);
    assert_eq!([height(98, 200), height(0, 200)], [height(100, 200); 2]);
    assert!((height(100, 200) - 1.0).abs() < 0.08);
    assert!(warnings[0].message.contains("stays flat"), "{warnings:?}");
}

#[test]
fn uvs_that_overlap_are_warned_of() {
    let folded = globe(21, 0.0, |at| Vec2::new((2.0 * at.x - 1.0).abs(), at.y));
    let warnings = baked(&folded, &globe(50, RIPPLE, |at| at)).1;
    assert!(warnings.iter().any(|w| w.message.contains("several triangles")), "{warnings:?}");
}

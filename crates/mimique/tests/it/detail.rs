//! `mimique detail`

use std::fmt::Write;

use mimique::glam::{Vec2, Vec3};
use mimique::jobs::Runner;

use crate::desk::Desk;

/// An OBJ of a square 20 cm across in `units` a centimetre, with ripples of this `height` along X.
fn sheet(side: usize, height: f32, units: f32) -> String {
    let mut text = String::new();
    for vertex in 0..side * side {
        let [u, v] = [vertex % side, vertex / side].map(|step| step as f32 / (side - 1) as f32);
        let Vec3 { x, y, z } = Vec3::new(20.0 * u, 20.0 * v, height * (20.0 * u).sin()) * units;
        writeln!(text, "v {x} {y} {z}\nvt {u} {v}").unwrap();
    }
    for corner in (0..side * (side - 1)).filter(|corner| corner % side < side - 1) {
        let [a, b, c, d] = [1, 2, side + 2, side + 1].map(|step| corner + step);
        writeln!(text, "f {a}/{a} {b}/{b} {c}/{c} {d}/{d}").unwrap();
    }
    text
}

fn sheets() -> Desk {
    let desk = Desk::empty();
    desk.write("light.obj", sheet(4, 0.0, 1.0));
    // It is in other units, and longer than the blocks that it is read in.
    desk.write("sculpt.obj", sheet(150, 0.2, 10.0));
    desk
}

#[test]
fn ripples_end_up_in_the_maps_of_a_glb_and_of_a_folder() {
    let desk = sheets();
    for output in ["out.glb", "out/"] {
        let summary = desk.json(&format!("detail light.obj sculpt.obj --size 128 -o {output}"));
        assert!(summary["warnings"].to_string().contains("read as mm"), "{summary}");
        let rig = Runner::default().open_rig(desk.path(output)).unwrap();
        let maps = &rig.mesh.materials[0].maps;
        let stated = summary["results"][0]["displacement_range_mm"].as_f64().unwrap();
        assert!(
            (stated - 4.0).abs() < 0.02
                && (f64::from(maps.displacement_range) * 1e3 - stated).abs() < 1e-3
        );
        for u in [0.1, 0.37, 0.8] {
            let [normal, height] = [&maps.normal, &maps.displacement]
                .map(|map| map.as_ref().unwrap().sample(Vec2::new(u, 0.4)).unwrap());
            let slope = Vec3::new(-0.2 * (20.0 * u).cos(), 0.0, 1.0);
            assert!(
                (normal.truncate() * 2.0 - 1.0).angle_between(slope) < 0.01,
                "{output} {normal}"
            );
            assert!(
                ((height.x - 0.5) * maps.displacement_range - 0.002 * (20.0 * u).sin()).abs()
                    < 2e-5
            );
        }
    }
    mimique_testkit::validate_gltf(&desk.path("out.glb"));
}

#[test]
fn the_maps_alone_are_the_same_for_any_number_of_threads() {
    let desk = sheets();
    desk.run("detail light.obj sculpt.obj --size 64 --threads 1 -o a_normal.png");
    desk.run("detail light.obj sculpt.obj --size 64 --threads 3 -o b.png");
    assert_eq!(desk.read("a_normal.png"), desk.read("b.png"));
    assert_eq!(desk.read("a_displacement.png"), desk.read("b_displacement.png"));
}

#[test]
fn mistakes_are_named() {
    let desk = sheets();
    desk.write("bare.obj", "v 0 0 0\nv 20 0 0\nv 0 20 0\nf 1 2 3\n");
    desk.write("far.obj", "v 0 0 9\nv 20 0 9\nv 0 20 9\nf 1 2 3\n");
    desk.write("cut.obj", desk.text("sculpt.obj") + "f 1 2");
    desk.refuses(1, "detail bare.obj sculpt.obj -o x.png", &["bare.obj", "no UVs"]);
    desk.refuses(1, "detail light.obj far.obj -o x.png", &["far.obj", "--reach"]);
    desk.refuses(1, "detail light.obj cut.obj -o x.png", &["cut.obj", "line 67202"]);
    desk.refuses(
        1,
        "detail light.obj sculpt.obj --material skin -o x.png",
        &["no material \"skin\""],
    );
    desk.refuses(2, "detail light.obj sculpt.obj --size 0 -o x.png", &["size"]);
    desk.refuses(2, "detail light.obj sculpt.obj -o x.obj", &["one OBJ"]);
}

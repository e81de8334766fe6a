//! `mimique fit`, `info` and `convert` on clouds.

use glam::Vec3;

use crate::desk::{Desk, farthest};

const CONTROLS: [&str; 6] =
    ["jawOpen", "browInnerUp", "mouthSmileLeft", "mouthSmileRight", "eyeBlinkLeft", "cheekPuff"];

/// The value of one of those in a frame.
fn planted(control: usize, frame: usize) -> f32 {
    0.3 - 0.25 * (frame as f32 * (0.4 + 0.2 * control as f32)).cos()
}

/// `truth.pc2`, and `scans/` with most of its points in millimetres and on their side. One is empty.
fn desk(frames: usize) -> Desk {
    let desk = Desk::empty();
    let row = |at| {
        let values: String =
            (0..CONTROLS.len()).map(|control| format!(",{}", planted(control, at))).collect();
        format!("{at}{values}\n")
    };
    let rows: String = (0..frames).map(row).collect();
    desk.write("jaw.csv", format!("time,{}\n{rows}", CONTROLS.join(",")));
    desk.run("bake builtin:macaque jaw.csv --fps 1 -o truth.pc2");
    std::fs::create_dir(desk.path("scans")).unwrap();
    for (frame, points) in desk.frames("truth.pc2").iter().enumerate() {
        let kept = points.iter().rev().skip(if frame == 1 { points.len() } else { 7 + 7 * frame });
        let lines: Vec<_> =
            kept.map(|&point| placed(point).map(|v| (v * 1e3).to_string()).join(" ")).collect();
        let axes = "property float x\nproperty float y\nproperty float z";
        let header =
            format!("ply\nformat ascii 1.0\nelement vertex {}\n{axes}\nend_header", lines.len());
        desk.write(&format!("scans/{frame}.ply"), format!("{header}\n{}\n", lines.join("\n")));
    }
    desk
}

fn placed([x, y, z]: [f32; 3]) -> [f32; 3] {
    [0.1 - y, x, z - 0.4]
}

#[test]
fn scans_give_curves_and_a_mesh_that_other_commands_take() {
    let desk = desk(24);
    let report = if cfg!(feature = "render") { "--report fit.html" } else { "" };
    let line =
        format!("fit builtin:macaque scans --fps 1 --write-mesh mesh.pc2 {report} -o curves.csv");
    let (_, messages) = desk.expect(0, &line);
    assert!(messages.contains("read as mm") && messages.contains("1 of 24 frames"), "{messages}");
    let jaw = desk.table("curves.csv").column("jawOpen");
    assert!(farthest(jaw.clone(), (0..24).map(|frame| planted(0, frame))) < 0.1, "{jaw:?}");
    let truth: Vec<_> = desk.frames("truth.pc2").remove(7).into_iter().map(placed).collect();
    let error = |file: &str| {
        let points = desk.frames(file).remove(7);
        let squares =
            points.iter().zip(&truth).map(|(&a, &b)| Vec3::from(a).distance_squared(b.into()));
        (squares.sum::<f32>() / truth.len() as f32).sqrt()
    };
    assert!(error("mesh.pc2") < 0.0007, "{}", error("mesh.pc2"));
    #[cfg(feature = "render")]
    assert!(desk.text("fit.html").contains("Distance from the clouds"));

    #[cfg(feature = "muscle")]
    {
        let build = |take: &str| {
            format!(
                "muscle build builtin:macaque {take} --tetrahedra 5000 --poses 400 -o model.glb"
            )
        };
        desk.refuses(1, &build("scans"), &["scans", "--write-mesh"]);
        desk.run(&build("mesh.pc2"));
        desk.run("fit model.glb scans --fps 1 -o strains.csv");
        desk.run("bake model.glb strains.csv --fps 1 -o strained.pc2");
        assert!(error("strained.pc2") < 0.001, "{}", error("strained.pc2"));
    }
}

#[test]
fn clouds_are_described_copied_and_kept_from_harm() {
    let desk = desk(4);
    let info = desk.json("info scans");
    assert!(info["kind"] == "take" && info["clouds"] == true && info["frames"] == 4, "{info}");
    desk.run("convert scans --format ply -o copy/");
    let copy = desk.json("info copy");
    assert!(
        ["clouds", "frames", "vertices", "units"].iter().all(|&key| copy[key] == info[key]),
        "{copy}"
    );
    desk.refuses(1, "convert scans -o take.pc2", &["scans", "--write-mesh"]);
    desk.refuses(2, "fit builtin:macaque scans --write-mesh scans/ -o x.csv", &["damage"]);
    desk.refuses(2, "fit builtin:macaque scans copy --write-mesh m.pc2 -o out/", &["--write-mesh"]);
    let (_, messages) = desk.expect(0, "fit builtin:macaque truth.pc2 --write-mesh m.pc2 -o x.csv");
    assert!(messages.contains("no clouds") && !desk.path("m.pc2").exists(), "{messages}");

    let cut = desk.read("scans/2.ply");
    desk.write("scans/2.ply", &cut[..cut.len() / 2]);
    desk.refuses(1, "fit builtin:macaque scans -o cut.csv", &["2.ply", "frame 2"]);
    assert!(!desk.path("cut.csv").exists());
}

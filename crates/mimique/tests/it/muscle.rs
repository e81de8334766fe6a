//! `mimique muscle`, and the other commands on what it builds.

use crate::desk::{Desk, coordinates, farthest};

const SMALL: &str = "--tetrahedra 5000 --poses 400";

fn apart(desk: &Desk, a: &str, b: &str) -> f32 {
    farthest(coordinates(desk.frames(a)), coordinates(desk.frames(b)))
}

#[test]
fn a_model_is_an_ordinary_rig_for_every_command() {
    let desk = Desk::empty();
    let summary = desk.json(&format!(
        "muscle build builtin:macaque {SMALL} --write-anatomy bones.obj -o model.glb"
    ));
    let result = &summary["results"][0];
    assert!(result["curves"] == 178 && result["rms_error_mm"].as_f64().unwrap() < 0.3, "{result}");
    assert!(desk.text("bones.obj").contains("mandible"));
    mimique_testkit::validate_gltf(&desk.path("model.glb"));
    assert_eq!(desk.json("info model.glb")["controls"].as_array().unwrap().len(), 75 + 178 + 8);

    desk.write(
        "grin.csv",
        "time,AU1and2,AU10,AU12,AU26\n0,0,0,0,0\n1,0.7,0.8,0.9,0.2\n2,0.7,0.8,0.9,0.2\n",
    );
    // A clip for the source plays, and is solved back to strains that give the same mesh.
    desk.run("bake model.glb grin.csv --fps 2 -o grin.pc2");
    desk.run("fit model.glb grin.pc2 --fps 2 -o solved.csv");
    desk.run("bake model.glb solved.csv --fps 2 -o again.pc2");
    assert!(apart(&desk, "grin.pc2", "again.pc2") < 5e-4);
    desk.run("muscle measure model.glb grin.pc2 --tetrahedra 5000 --fps 2 -o flesh.csv");
    let [solved, flesh] =
        ["solved.csv", "flesh.csv"].map(|file| desk.table(file).column("levatorLabii1_L"));
    assert!(flesh[2] < -0.05 && farthest(solved, flesh) < 0.02);

    desk.run("retarget grin.csv --from model.glb --to model.glb --fps 2 -o strains.csv");
    assert!(desk.table("strains.csv").column("AU12").iter().all(|&value| value == 0.0));
    desk.run("bake model.glb strains.csv --fps 2 -o copied.pc2");
    assert!(apart(&desk, "grin.pc2", "copied.pc2") < 2e-5);
    desk.run("splice model.glb builtin:yawn strains.csv --region upper --fps 2 -o spliced.csv");
    desk.run("retarget builtin:yawn --from model.glb --to model.glb --fps 2 -o yawn.csv");
    let at = |file: &str, name: &str| desk.table(file).column(name)[3];
    for (name, from) in [("levatorLabii1_L", "yawn.csv"), ("levatorPalpebrae2_L", "strains.csv")] {
        assert!(
            at(from, name).abs() > 0.01 && (at("spliced.csv", name) - at(from, name)).abs() < 1e-4
        );
    }
    desk.run("splice model.glb builtin:yawn grin.csv --region AU12 --fps 2 -o named.csv");
    assert!(at("named.csv", "AU12") > 0.8 && at("named.csv", "AU27") > 0.3);

    desk.write("open.csv", "time,jawOpen\n0,0.8\n");
    desk.refuses(1, "muscle learn model.glb --remove open.csv -o calmer.glb", &["jaw", "setup"]);
    desk.run("muscle learn model.glb --remove grin.csv -o calmer.glb");
    desk.run("bake calmer.glb grin.csv --fps 2 -o calmer.pc2");
    assert!(apart(&desk, "grin.pc2", "calmer.pc2") > 1e-3);

    if mimique_testkit::english().is_some() {
        desk.run("speak --text Bob --rig model.glb -o line.csv");
        assert!(desk.table("line.csv").column("jawOpen").iter().any(|&value| value > 0.1));
    }
    #[cfg(feature = "render")]
    if crate::desk::adapter().is_some() {
        desk.run("render model.glb --view muscles --size 96x96 -o rest.png");
        desk.run("render model.glb --view muscles --size 96x96 --set AU12=1 -o grin.png");
        assert_ne!(desk.read("rest.png"), desk.read("grin.png"));
        desk.refuses(1, "render builtin:macaque --view muscles -o x.png", &["not a muscle rig"]);
    }
}

#[test]
fn the_built_in_human_gets_muscles() {
    let Some(_) = mimique_testkit::human_assets() else { return };
    let summary = Desk::empty().json(&format!("muscle build builtin:human {SMALL} -o model.glb"));
    assert!(summary["results"][0]["rms_error_mm"].as_f64().unwrap() < 0.4, "{summary}");
}

#[test]
fn a_build_that_fails_says_why_and_leaves_the_earlier_model() {
    let desk = Desk::new();
    desk.write("model.glb", "an earlier model");
    desk.run("muscle atlas -o atlas.toml");
    desk.write("bad.toml", desk.text("atlas.toml").replace("[0, 2.7, 1]", "[9, 2.7, 1]"));
    let build = |status, rest: &str, words: &[&str]| {
        desk.refuses(status, &format!("muscle build {rest} -o model.glb"), words);
    };
    build(1, "rig", &["rig", "landmark file"]);
    build(1, "builtin:macaque take.pc2", &["take.pc2", "81"]);
    build(1, "builtin:macaque --atlas bad.toml", &["bad.toml", "line ", "procerus"]);
    build(1, "builtin:macaque --actor rig", &["rig", "not a muscle rig"]);
    build(1, "builtin:macaque --skull rig/neutral.obj", &["neutral.obj", "inside the head"]);
    build(2, "builtin:macaque take.pc2 --actor model.glb", &["--actor"]);
    build(2, "builtin:macaque --tetrahedra 10", &["--tetrahedra"]);
    desk.refuses(2, "muscle build builtin:macaque -o model.obj", &[".glb"]);
    desk.refuses(1, "muscle learn rig --add clip.csv -o model.glb", &["not a muscle rig"]);
}

#[test]
fn a_skinned_avatars_teeth_and_tongue_keep_their_controls_whatever_their_names() {
    let desk = Desk::empty();
    let Some(()) = desk.borrow("avatar/Asian_F_1_Casual.glb", "avatar.glb") else { return };
    let summary = desk.json(&format!("muscle build avatar.glb {SMALL} -o model.glb"));
    let result = &summary["results"][0];
    assert!(result["kept"].to_string().contains("t_MouthOpen_h"), "{result}");
    assert!(result["rms_error_mm"].as_f64().unwrap() < 0.25, "{result}");
}

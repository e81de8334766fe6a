//! `mimique retarget` and `mimique splice`.

use crate::desk::{Desk, farthest};

#[test]
fn a_real_recording_goes_to_another_topology_from_its_clip_or_from_its_mesh_alone() {
    let (desk, Some(_), Some(_)) =
        (Desk::empty(), mimique_testkit::ict(), mimique_testkit::human_assets())
    else {
        return;
    };
    let Some(()) = desk.borrow("live-link/S07-001.csv", "take.csv") else { return };
    desk.run("convert $ICT -o ict.glb");
    desk.run("convert take.csv --rig ict.glb --fps 1 -o clip.csv");
    desk.run("bake ict.glb clip.csv --fps 1 -o take.pc2");
    desk.run("convert ict.glb -o neutral.obj");
    desk.run("retarget clip.csv --from ict.glb --to builtin:human --fps 1 -o of_clip.csv");
    desk.run("retarget take.pc2 --from neutral.obj --to builtin:human --fps 1 -o of_take.csv");
    for result in ["of_clip.csv", "of_take.csv"] {
        for (from, to) in [
            ("jawOpen", "jawOpen"),
            ("eyeBlink_L", "eyeBlinkLeft"),
            ("mouthSmile_R", "mouthSmileRight"),
        ] {
            let [a, b] = [desk.table("clip.csv").column(from), desk.table(result).column(to)].map(
                |values| {
                    let mean = values.iter().sum::<f32>() / values.len() as f32;
                    values.into_iter().map(|value| value - mean).collect::<Vec<_>>()
                },
            );
            let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
            let r = dot(&a, &b) / (dot(&a, &a) * dot(&b, &b)).sqrt();
            assert!(r > 0.85, "{result}: {to} has r = {r}");
        }
    }
}

#[test]
fn a_splice_takes_its_region_and_span_from_the_second_clip() {
    let desk = Desk::new();
    desk.write("retake.csv", "time,jawOpen,browInnerUp\n0,0.9,0\n1,0.9,0\n");
    desk.run(
        "splice rig clip.csv retake.csv --region jaw* --start 0.3 --end 0.5 --fade 0.1 -o out.csv",
    );
    let (out, base) = (desk.table("out.csv"), desk.table("clip.csv"));
    let jaw = out.column("jawOpen");
    assert!(
        farthest([jaw[3], jaw[12], jaw[27]], [0.1, 0.9, 0.9]) < 1e-4
            && (jaw[21] - 0.7).abs() < 1e-4
    );
    assert!(farthest(out.column("browInnerUp"), base.column("BrowInnerUp")) < 1e-4);
}

#[test]
fn mistakes_are_named() {
    let desk = Desk::new();
    desk.refuses(2, "retarget clip.csv --to builtin:macaque -o out.csv", &["--from"]);
    desk.refuses(1, "retarget take.pc2 --to builtin:macaque -o out.csv", &["take.pc2", "--from"]);
    desk.refuses(1, "retarget take.pc2 --from rig --neutral-frame 99 --to rig -o out.csv", &["99"]);
    desk.refuses(
        1,
        "retarget clip.csv --from rig --to builtin:macaque -o out.csv",
        &["landmark file"],
    );
    desk.refuses(
        1,
        "retarget clip.csv --from rig --to rig/neutral.obj -o out.csv",
        &["no controls"],
    );
    desk.refuses(1, "splice rig clip.csv clip.csv --region nose -o out.csv", &["rig", "\"nose\""]);
    desk.refuses(1, "splice rig clip.csv clip.csv --offset 5 -o out.csv", &["empty"]);
    desk.refuses(2, "splice rig clip.csv clip.csv --start 2 --end 1 -o out.csv", &["--end"]);
}

//! `mimique wrap` onto a synthetic MRI and its STL, whose true form is known.

use mimique::Rig;
use mimique::glam::{Vec3, vec3};
use mimique::jobs::Runner;
use mimique_testkit::{python, repository, validate_gltf};
use serde_json::json;

use crate::desk::Desk;

/// The middle of the eyes, and the distance between them.
fn eyes(rig: &Rig) -> (Vec3, f32) {
    let [left, right] =
        [&rig.anatomy.left_eye, &rig.anatomy.right_eye].map(|e| e.as_ref().unwrap().center);
    (left.midpoint(right), left.distance(right))
}

/// Another animal: larger, broader below, with a longer muzzle and a lower crown.
fn reshaped(rig: &Rig, points: &[Vec3]) -> Vec<Vec3> {
    let (middle, gap) = eyes(rig);
    let point = |point: &Vec3| {
        let at = (point - middle) / gap;
        let bump = |center: Vec3, reach: f32| (-(at.distance(center) / reach).powi(2)).exp();
        let muzzle = vec3(0.0, -0.06, 0.25) * bump(vec3(0.0, -1.1, 1.2), 1.1);
        let crown = vec3(0.0, -0.2, 0.0) * bump(vec3(0.0, 1.3, -1.0), 1.2);
        let cheeks = Vec3::X * 0.15 * at.x * bump(vec3(0.0, -1.0, -0.5), 2.0);
        middle + (at + muzzle + crown + cheeks) * gap * vec3(1.06, 1.15, 1.12)
    };
    points.iter().map(point).collect()
}

#[test]
fn a_noisy_cut_off_head_with_shut_eyes_gets_the_macaques_rig_and_coat() {
    let (desk, macaque) = (Desk::empty(), Runner::default().open_rig("builtin:macaque").unwrap());
    let blinks = macaque.graph.controls().map(|c| f64::from(c.name.starts_with("eyeBlink")));
    let blink: Vec<f64> = blinks.collect();
    let asleep: Vec<Vec3> =
        reshaped(&macaque, &macaque.pose(&blink)).iter().map(|p| p * 1e3).collect();
    let head = json!({ "points": asleep, "triangles": macaque.mesh.polygons.triangles() });
    desk.write("head.json", head.to_string());
    let script = std::fs::read_to_string(repository().join("tools/synthetic_scan.py")).unwrap();
    let arguments = [desk.path("head.json"), desk.path("")];
    if python(&["nibabel", "scipy"], &script, &[&arguments[0], &arguments[1]]).is_none() {
        return;
    }
    let truth = reshaped(&macaque, &macaque.mesh.points);
    let group = macaque.mesh.groups.iter().find(|group| group.name == "face").unwrap();
    let mut face: Vec<u32> = group
        .polygons
        .iter()
        .flat_map(|&p| macaque.mesh.polygons.get(p as usize))
        .copied()
        .collect();
    face.sort_unstable();
    face.dedup();
    // The root-mean-square millimetres from the face's true places, but for a shift of them all.
    let error = |points: &[Vec3]| {
        let offsets =
            || face.iter().map(|&vertex| points[vertex as usize] - truth[vertex as usize]);
        let mean = offsets().sum::<Vec3>() / face.len() as f32;
        (offsets().map(|offset| offset.distance_squared(mean)).sum::<f32>() / face.len() as f32)
            .sqrt()
            * 1e3
    };
    for scan in ["head.nii.gz", "head.stl"] {
        let summary = desk.json(&format!("wrap builtin:macaque {scan} -o lab.glb"));
        let lab = Runner::default().open_rig(desk.path("lab.glb")).unwrap();
        let off = summary["results"][0]["rms_error_mm"].as_f64().unwrap();
        let [before, after] = [&macaque, &lab].map(|rig| error(&rig.mesh.points));
        println!(
            "{scan}: {off:.2} mm from the scan; the face goes from {before:.2} to {after:.2} mm"
        );
        assert!(
            off < 0.4 && after < 1.5 && after < 0.4 * before,
            "{scan}: {off}, {before}, {after}"
        );
        assert!(!summary["warnings"].to_string().contains("poorly"), "{summary}");
        assert_eq!(lab.mesh.polygons, macaque.mesh.polygons);
        assert_eq!(lab.graph.controls().len(), macaque.graph.controls().len());
        assert_eq!(lab.mesh.materials.len(), macaque.mesh.materials.len());
        assert_eq!(lab.grooms.len(), macaque.grooms.len());
        for guide in lab.grooms.iter().flat_map(|groom| &groom.guides) {
            assert!(guide.root.position(&lab.mesh.points).distance(guide.points[0]) < 1e-4);
        }
        // The eyes are as open as they were, and as round.
        let [was, is] = [&macaque, &lab].map(|rig| {
            let eye = rig.anatomy.left_eye.as_ref().unwrap();
            let moves =
                rig.pose(&blink).into_iter().zip(&rig.mesh.points).map(|(a, b)| a.distance(*b));
            let radii =
                eye.vertices.iter().map(|&v| rig.mesh.points[v as usize].distance(eye.center));
            [moves.fold(0.0, f32::max), radii.fold(0.0, f32::max)].map(|length| length / eye.radius)
        });
        assert!(
            (is[0] / was[0] - 1.0).abs() < 0.15 && (is[1] / was[1] - 1.0).abs() < 0.01,
            "{was:?} {is:?}"
        );
    }
    validate_gltf(&desk.path("lab.glb"));
    desk.refuses(2, "convert head.stl --threshold 5 -o x.obj", &["NIfTI"]);
    desk.refuses(
        1,
        "wrap builtin:macaque head.nii.gz --threshold 5000 -o x.glb",
        &["head.nii.gz", "--threshold"],
    );
    desk.refuses(2, "wrap builtin:macaque head.stl --threshold 5 -o x.glb", &["NIfTI"]);
}

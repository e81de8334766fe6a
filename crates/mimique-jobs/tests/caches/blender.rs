//! Blender plays what we write, and we play what it writes.

use mimique_jobs::{Format, Runner};

use crate::{Desk, assert_close, frames, macaque, played};

#[test]
fn blender_and_we_agree_on_each_others_files() {
    let Some(blender) = mimique_testkit::blender() else { return };
    let Some(maya) = mimique_testkit::data("alembic/Bone_Anim.abc") else { return };
    let desk = Desk::new();
    desk.write("maya.abc", std::fs::read(&maya).unwrap());
    let [rig, clip] = macaque(&desk, 4);
    let mut runner = Runner::default();
    for name in ["ours.abc", "ours.usdz"] {
        runner.bake(&rig, &clip, desk.at(name)).unwrap();
    }
    runner.settings.format = Some(Format::UsdaCache);
    runner.bake(&rig, &clip, desk.at("cache.usda")).unwrap();
    let steps = "open maya.abc 24 play 1 30 maya.npy
                 open ours.abc 30 play 0 4 abc.npy export 0 4 theirs.abc
                 open cache.usda 30 play 0 4 cache.npy export 0 4 theirs-cache.usdc
                 open ours.usdz 30 play 0 4 rig.npy describe export 0 4 theirs.usdc";
    let described = desk.judge(blender, "blender_judge.py", steps);
    assert!(
        ["\"jawOpen\"", "\"muzzle\"", "\"gums\""].iter().all(|name| described[0].contains(name))
    );

    let truth = played(&rig, &clip);
    for name in ["abc.npy", "cache.npy", "rig.npy", "theirs-cache.usdc", "theirs.usdc"] {
        assert_close(&truth, &frames(&desk.at(name)), name);
    }
    let theirs = desk.at("theirs.usdc");
    assert_close(&truth, &played(&theirs, &theirs), "Blender's rig and clip");

    // Alembic's faces run the other way, and both programs must know it.
    let (ours, mut runner) = (Runner::default().open_rig(&rig).unwrap(), Runner::default());
    runner.settings.units = Some(mimique_rig::Units::Meters);
    assert_close(&truth, &crate::frames_with(&mut runner, &desk.at("theirs.abc")), "theirs.abc");
    let from_maya = crate::frames_with(&mut runner, &maya)[..30].to_vec();
    assert_close(&from_maya, &frames(&desk.at("maya.npy")), "Maya's cache");
    for name in ["theirs.abc", "theirs.usdc"] {
        let mesh = runner.open_rig(desk.at(name)).unwrap().mesh;
        assert_eq!(mesh.polygons, ours.mesh.polygons, "{name}");
        let uvs = |m: &mimique_mesh::Mesh| {
            m.corner_uvs.iter().map(|&uv| m.uvs[uv as usize]).collect::<Vec<_>>()
        };
        assert_eq!(uvs(&mesh), uvs(&ours.mesh), "{name}");
    }
}

//! A new user's first command.

use crate::desk::{Desk, farthest};

#[test]
fn the_demo_writes_valid_files_whatever_the_thread_count() {
    let [desk, other] = [Desk::empty(), Desk::empty()];
    let (advice, messages) = desk.expect(0, "demo --threads 4");
    assert!(advice.contains("animated.glb"), "{advice}");
    assert!(!messages.contains("warning"), "{messages}");
    // No machine has this back end, so this run has no adapter.
    let unfilmed =
        other.command("demo --threads 1").env("WGPU_BACKEND", "webgpu").output().unwrap();
    assert!(unfilmed.status.success());
    #[cfg(feature = "render")]
    {
        let warning = String::from_utf8(unfilmed.stderr).unwrap();
        assert!(
            warning.contains("warning: there is no film") && advice.contains("film.gif"),
            "{warning}"
        );
        if mimique_testkit::program("ffmpeg").is_some() {
            let film = crate::pictures::rgba(&desk, "demo/film.gif");
            let is_flesh = |pixel: &&[u8; 4]| pixel[0] > pixel[2].saturating_add(10);
            assert!(
                film.len() > 20 * 320 * 320
                    && film.iter().filter(is_flesh).count() > film.len() / 10
            );
        }
        std::fs::remove_file(desk.path("demo/film.gif")).unwrap();
    }
    assert!(desk.contents() == other.contents());

    let (truth, fitted) = (desk.table("demo/truth.csv"), desk.table("demo/fitted.csv"));
    for control in ["jawOpen", "eyeBlinkLeft", "mouthSmileRight", "mouthPucker", "eyeLookOutLeft"] {
        assert!(truth.column(control).iter().any(|&value| value > 0.4), "{control} is unused");
        let error = farthest(truth.column(control), fitted.column(control));
        assert!(error < 0.1, "{control} is {error} out");
    }
    if cfg!(feature = "render") {
        assert!(desk.text("demo/report.html").contains("jawOpen"));
    }
    for name in ["demo/rig.glb", "demo/animated.glb"] {
        mimique_testkit::validate_gltf(&desk.path(name));
    }

    let suggested = advice.lines().last().unwrap().trim().strip_prefix("mimique").unwrap();
    desk.run(suggested);
    assert_eq!(desk.json("info demo/mine.glb")["duration"], 7.0);
    if cfg!(feature = "render") {
        take_the_readme_tour(&desk);
    }
}

fn take_the_readme_tour(desk: &Desk) {
    let readme = std::fs::read_to_string(mimique_testkit::repository().join("README.md")).unwrap();
    let tour = readme.lines().filter_map(|line| line.strip_prefix("mimique "));
    let tour: Vec<_> =
        tour.filter(|line| line.contains("demo/") || line.contains("calm.csv")).collect();
    assert!(tour.len() > 5);
    for line in tour {
        desk.run(&line.replace('\'', ""));
    }
}

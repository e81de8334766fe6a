//! The ICT rig as an actor, and the characters that follow it.

use std::sync::LazyLock;

use mimique_core::{Progress, Warnings};
use mimique_muscle::{Library, Poser, build_character};
use mimique_retarget::Head;
use mimique_rig::{ClosureKind, Rig};

use crate::support::*;

fn actor() -> Option<&'static Rig> {
    static ACTOR: LazyLock<Rig> =
        LazyLock::new(|| alone(|| built(&ict().unwrap(), &[], &small()).unwrap().rig));
    mimique_testkit::ict().map(|_| &*ACTOR)
}

#[test]
fn lids_travel_round_the_eyeball_and_the_cornea_lifts_them() {
    let Some(rig) = actor() else { return };
    let center = rig.anatomy.left_eye.as_ref().unwrap().center;
    let frames = [0.0, 0.5, 1.0].map(|blink| posed(rig, &[("eyeBlinkLeft", blink)]));
    let lid: Vec<_> = (0..9409).filter(|&v| frames[0][v].y - frames[2][v].y > 0.003).collect();
    assert!(lid.len() > 50);
    for &vertex in &lid {
        let [open, half, shut] = frames.each_ref().map(|points| points[vertex].distance(center));
        assert!(open.min(shut) - half < 0.15e-3, "vertex {vertex}: {open} {half} {shut}");
    }
    // A glance outwards takes the cornea from under the inner lid to under the outer.
    let glancing = posed(rig, &[("gazeOut_L", 0.5)]);
    let rise = |outer: bool| {
        let part = lid.iter().filter(|&&v| (frames[0][v].x > center.x) == outer);
        part.clone()
            .map(|&v| glancing[v].distance(center) - frames[0][v].distance(center))
            .sum::<f32>()
            / part.count() as f32
    };
    assert!(rise(true) > 2e-5 && rise(false) < -2e-5, "{} {}", rise(true), rise(false));
}

#[test]
fn another_identity_and_the_macaque_follow_the_actors_strains() {
    let Some(actor) = actor() else { return };
    let file = std::fs::read_dir(mimique_testkit::ict().unwrap().join("identities")).unwrap();
    let file = file.map(|entry| entry.unwrap().path()).min().unwrap();
    let identity =
        mimique_formats::folder::read_rig(&file, &Default::default(), &mut Warnings::new())
            .unwrap();
    let poser = Poser::new(actor).unwrap();
    let mut library = Library::new(&poser);
    let face = controls(actor, &[("eyeBlinkLeft", 1.0), ("jawOpen", 0.4), ("mouthClose", 0.4)]);
    library.add_pose(&poser, "chewing", &face).unwrap();
    for head in [&identity, &MACAQUE] {
        let (heads, progress) = ([head, actor].map(Head::new), Progress::default());
        let built =
            build_character(&heads[0], &heads[1], &small(), &progress, &mut Warnings::new())
                .unwrap();
        let rig = &built.rig;
        assert!(built.report.rms_error < 0.35e-3, "{:?}", built.report);
        assert!(rms_mm(&rig.pose(&rig.graph.defaults()), &head.mesh.points) == 0.0);
        let odd = [("zygomaticMajor1_L", -0.1), ("frontalis2_R", 0.03)];
        let [ours, theirs] =
            [rig, actor].map(|rig| Poser::new(rig).unwrap().strains(&controls(rig, &odd)));
        assert_eq!(ours, theirs);

        let mut pose = rig.graph.defaults();
        library.apply(&Poser::new(rig).unwrap(), &mut pose, ("chewing", 0.0), &[], 1.0).unwrap();
        let points = rig.pose(&pose);
        let slits = [&points, &rig.pose(&controls(rig, &[("eyeBlinkLeft", 1.0)]))]
            .map(|points| gap_mm(rig, ClosureKind::LeftLids, points));
        assert!(slits[0].max(slits[1]) < 0.5, "{slits:?}");
        assert!(gap_mm(rig, ClosureKind::RightLids, &points) > 4.0);
        let ajar = gap_mm(rig, ClosureKind::Lips, &points)
            - gap_mm(actor, ClosureKind::Lips, &actor.pose(&face)).max(0.0);
        assert!(ajar < 0.5, "{ajar}");
    }
}

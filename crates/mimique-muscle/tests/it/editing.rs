//! The poser and the library.

use glam::Vec3;
use mimique_mesh::SurfacePoint;
use mimique_muscle::{Library, Poser};
use mimique_rig::{ClosureKind, Rig};

use crate::support::*;

/// The right and the left end of the upper lip.
fn corners(rig: &Rig) -> [SurfacePoint; 2] {
    let stations = &rig.anatomy.closure(ClosureKind::Lips).unwrap().stations;
    let mut ends = [0, stations.len() - 1].map(|at| stations[at].contact_points()[0]);
    ends.sort_by(|a, b| a.position(&rig.mesh.points).x.total_cmp(&b.position(&rig.mesh.points).x));
    ends
}

fn shift_mm(point: SurfacePoint, pose: &[f64]) -> Vec3 {
    1e3 * (point.position(&MODEL.pose(pose)) - point.position(&MODEL.mesh.points))
}

#[test]
fn contracting_a_curve_or_a_group_lifts_its_corner_of_the_mouth() {
    let (poser, [right, left]) = (Poser::new(*MODEL).unwrap(), corners(*MODEL));
    let mut pose = MODEL.graph.defaults();
    poser.set_strain(&mut pose, "zygomaticMajor1_L", -0.08).unwrap();
    assert!((strain(*MODEL, &pose, "zygomaticMajor1_L") + 0.08).abs() < 0.005);
    assert!(shift_mm(left, &pose).length() > 3.0 * shift_mm(right, &pose).length());
    assert!(shift_mm(left, &pose).y > 0.5);

    poser.set_strain(&mut pose, "zygomatic_R", -0.06).unwrap();
    let members = ["zygomaticMinor_R", "zygomaticMajor1_R", "zygomaticMajor2_R"];
    let mean = members.map(|name| strain(*MODEL, &pose, name)).iter().sum::<f64>() / 3.0;
    assert!((mean + 0.06).abs() < 0.005 && shift_mm(right, &pose).y > 0.5, "{mean}");
    let error = poser.set_strain(&mut pose, "zygomatik", 0.1).unwrap_err();
    assert!(error.advice().contains("zygomatic"));
    assert!(poser.set_strain(&mut pose, "lips", f64::NAN).is_err());
    assert!(poser.set_strain(&mut pose[1..], "lips", 0.0).is_err());
}

#[test]
fn a_stroke_contracts_the_curves_that_run_along_it() {
    let (poser, mut pose) = (Poser::new(*MODEL).unwrap(), MODEL.graph.defaults());
    let curves = &MODEL.muscles.as_ref().unwrap().curves;
    let path = &curves.iter().find(|curve| curve.name == "frontalis2_L").unwrap().path;
    let stroke: Vec<_> = path.iter().map(|point| point.position(&MODEL.mesh.points)).collect();
    poser.stroke(&mut pose, &stroke, 0.004, 1.0).unwrap();
    let strains =
        ["frontalis2_L", "frontalis3_R", "mentalis1_L"].map(|name| strain(*MODEL, &pose, name));
    assert!(
        strains[0] < -0.01 && strains[0] < 1.5 * strains[1] && strains[2].abs() < 0.01,
        "{strains:?}"
    );
    assert!(shift_mm(*path.last().unwrap(), &pose).y > 0.5);
}

#[test]
fn a_drag_reaches_its_goal_leaves_pins_alone_and_goes_off_model_only_when_asked() {
    let (poser, [right, left]) = (Poser::new(*MODEL).unwrap(), corners(*MODEL));
    let (start, mut pose) = (left.position(&MODEL.mesh.points), MODEL.graph.defaults());
    let goal = start + Vec3::new(0.001, 0.002, -0.002);
    let miss = poser.drag(&mut pose, &[(left, goal)], &[right]).unwrap();
    assert!((left.position(&MODEL.pose(&pose)).distance(goal) - miss).abs() < 1e-6 && miss < 1e-4);
    assert!(shift_mm(right, &pose).length() < 0.1);

    let misses = [0.0, 1.0].map(|amount| {
        let mut pose = controls(*MODEL, &[("offModel", amount)]);
        let lip = &MODEL.anatomy.closure(ClosureKind::Lips).unwrap().stations;
        let [dragged, pins @ ..] = [0, 1, 2].map(|at| lip[[4, 3, 5][at]].contact_points()[0]);
        poser
            .drag(
                &mut pose,
                &[(dragged, dragged.position(&MODEL.mesh.points) + Vec3::Z * 0.004)],
                &pins,
            )
            .unwrap()
    });
    assert!(misses[1] < misses[0], "{misses:?}");
    assert!(poser.drag(&mut pose, &[(SurfacePoint::vertex(1 << 30), goal)], &[]).is_err());
}

#[test]
fn a_library_blends_poses_and_motions_by_region() {
    let poser = Poser::new(*MODEL).unwrap();
    let (rest, both) =
        (MODEL.graph.defaults(), controls(*MODEL, &[("mouthSmile", 0.8), ("browInnerUp", 0.8)]));
    let mut library = Library::new(&poser);
    library.add_pose(&poser, "glad \"}{\"time\":", &both).unwrap();
    library.add_motion(&poser, "onset", &[(0.0, rest.clone()), (2.0, both.clone())]).unwrap();
    let library = Library::from_json(&library.to_json()).unwrap();
    assert_eq!(library.names().collect::<Vec<_>>(), ["glad \"}{\"time\":", "onset"]);
    let shares = |time, regions: &[String]| {
        let mut pose = rest.clone();
        library.apply(&poser, &mut pose, ("onset", time), regions, 1.0).unwrap();
        ["zygomaticMajor1_L", "zygomaticMajor1_R", "frontalis1_L"]
            .map(|name| strain(*MODEL, &pose, name) / strain(*MODEL, &both, name))
    };
    for (time, region, wanted) in [
        (9.0, None, [1.0, 1.0, 1.0]),
        (1.0, None, [0.5, 0.5, 0.5]),
        (2.0, Some("lower"), [1.0, 1.0, 0.0]),
        (2.0, Some("left"), [1.0, 0.0, 1.0]),
    ] {
        let found = shares(time, &Vec::from_iter(region.map(String::from)));
        assert!(
            found.iter().zip(wanted).all(|(a, b)| (a - b).abs() < 0.15),
            "{region:?}: {found:?}"
        );
    }
    assert!(
        library
            .apply(&poser, &mut rest.clone(), ("onsett", 0.0), &[], 1.0)
            .unwrap_err()
            .advice()
            .contains("onset")
    );
}

#[test]
fn a_library_of_version_1_opens_and_suits_only_its_own_actor() {
    let text = include_str!("../fixtures/library-v1.json");
    let library = Library::from_json(text).unwrap();
    assert_eq!((library.to_json().as_str(), library.duration("nod")), (text, Some(0.5)));
    let error = library.apply(
        &Poser::new(*MODEL).unwrap(),
        &mut MODEL.graph.defaults(),
        ("nod", 0.0),
        &[],
        1.0,
    );
    assert!(error.unwrap_err().problem().contains("another actor"));
    for (from, to, word) in [
        ("\"version\":1", "\"version\":2", "newer"),
        ("0.5,", "-1.0,", "nod"),
        ("[0.1,", "[", "nod"),
    ] {
        assert!(
            Library::from_json(&text.replace(from, to)).unwrap_err().to_string().contains(word)
        );
    }
    assert!(Poser::new(&MACAQUE).is_err());
}

//! The atlas's text form.

use mimique_muscle::Atlas;

use crate::support::*;

const VERSION_1: &str = include_str!("../fixtures/atlas-v1.toml");

#[test]
fn an_atlas_of_version_1_gives_its_own_curves_in_mirrored_pairs() {
    let mut options = small();
    (options.atlas, options.poses) = (Some(Atlas::parse(VERSION_1).unwrap()), 200);
    let built = built(&MACAQUE, &[], &options).unwrap();
    let (curves, points) = (&built.rig.muscles.as_ref().unwrap().curves, &MACAQUE.mesh.points);
    assert_eq!((curves.len(), &*curves[0].name), (20, "frontalis2_L"));
    assert_eq!(curves[0].groups, ["upper", "left", "brows", "frontalis", "brows_L", "frontalis_L"]);
    for (left, right) in curves[0].path.iter().zip(&curves[1].path) {
        let [left, right] = [left, right].map(|point| point.position(points));
        assert!(left.x > 0.0 && left.distance(right.with_x(-right.x)) < 3e-4);
    }
}

#[test]
fn mistakes_name_their_lines() {
    for (from, to, words) in [
        ("[0, 2.7, 1]", "[0, 7.7, 1]", "\"procerus\" has a point that is off the face"),
        ("[0, 2.7, 1]", "[0, 2.7]", "\"procerus\" has a point"),
        ("[[0, 1, 1], [0, 0.02, 0.1]]", "[[0, 1, 1]]", "\"philtrum\" has no length"),
        ("philtrum =", "masseter1_L =", "has the name of another"),
        ("round = true", "rund = true", "rund"),
        ("from = \"jaw\"", "from = \"chin\"", "chin"),
        ("[5, 5, 5, 5, 7, 8],", "", "depths"),
    ] {
        let error = Atlas::parse(&VERSION_1.replace(from, to)).unwrap_err();
        assert!(
            error.problem().contains(words) && error.place().unwrap().starts_with("line "),
            "{error}"
        );
    }
    let later = Atlas::parse(&VERSION_1.replace("version = 1", "version = 2\nnew = 1"));
    assert!(later.unwrap_err().advice().contains("newer"));
}

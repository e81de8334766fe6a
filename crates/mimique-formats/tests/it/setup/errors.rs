//! Slips in a typed file, and damage to a stored description.

use mimique_core::Warnings;
use mimique_formats::description::Description;
use proptest::prelude::*;
use serde_json::json;

use super::{apply, bare, complete, fixture};

#[test]
fn a_slip_is_an_error_with_its_line_and_a_way_out() {
    for (text, line, expected) in [
        ("[contorls]", 1, "did you mean \"controls\"?"),
        ("[synchronised]", 1, "did you mean \"synchronized\"?"),
        ("[controls]\njawOpne = { max = 2 }", 2, "did you mean \"jawOpen\"?"),
        ("[controls.jawOpen]\n\nmaxx = 2", 3, "did you mean \"max\"?"),
        ("[controls]\n'ear*' = { max = 2 }", 2, "no control or node \"ear*\""),
        ("[controls]\njawOpen = { max = '2' }", 2, "give a number"),
        ("[controls]\njawOpen = { max = nan }", 2, "give a number"),
        ("[controls]\njawOpen = { min = 2 }", 2, "can't run from 2 to 1"),
        ("[controls]\njawOpen = { default = 50 }", 2, "outside its limits"),
        ("[controls]\njawOpen = { max = 1,5 }", 2, "not valid TOML"),
        ("[names]\nA = “jawOpen”", 2, "straight quotation marks"),
        ("[names]\nA = 'jawOpen'\nA = 'jawLeft'", 3, "state it once"),
        ("[names]\nA\u{a0}= 'jawOpen'", 2, "no-break"),
        ("correctives.smileFix = ['jawOpen']", 1, "two names or more"),
        ("correctives.smileFix = [\n'jawOpen',\n'smile']", 3, "no control or node \"smile\""),
        ("inbetweens.jawOpen.jawHalf = 50", 1, "give a value from 0 to 1"),
        ("inbetweens.jawOpen = { jawHalf = 0.5, jawLeft = 0.5 }", 1, "used twice"),
        ("two_sided.jawOpen = ['jawLeft', 'jawRight']", 1, "a new name"),
        ("two_sided.side = ['jawLeft', 'jawLeft']", 1, "each in one place"),
        ("nodes.n = { op = 'prodcut' }", 1, "did you mean \"product\"?"),
        (
            "nodes.n.links = { from = 'jawOpen', function = 'cubic', slope = 2 }",
            1,
            "no key \"slope\"",
        ),
        ("nodes.n.links = { from = 'jawOpen', points = [[1, 0], [0, 1]] }", 1, "rising order"),
        ("[nodes]\na.links = 'b'\nb.links = 'a'", 3, "cycle: a → b → a"),
        ("nodes.n.links = 'jawOpen'\nnames.N = 'n'", 2, "\"n\" is not a control"),
        ("shapes.smilefx = 'jawOpen'", 1, "did you mean \"smileFix\"?"),
        ("joints.jaw.drives = []", 1, "a new joint needs a pivot"),
        ("joints.jaw.pivot = [0, 1]", 1, "give [x, y, z]"),
        ("joints.jaw = { pivot = [0, 0, 0], parent = 'jaw' }", 1, "form a cycle: jaw"),
        ("[joints.jaw]\npivot = [0, 0, 0]\nparent = 'head'", 3, "no joint \"head\""),
        ("[joints.jaw]\npivot = [0, 0, 0]\nskin = { 3 = 50 }", 3, "weights from 0 to 1"),
        ("[joints.jaw]\npivot = [0, 0, 0]\nskin = 'chn'", 3, "chin"),
        ("anatomy.jaw = ['0-4000000000']", 1, "the rig has 22"),
        ("anatomy.lips.pairs = [[1, -1]]", 1, "a whole number"),
        ("anatomy.lips.pairs = [[1, [18, 0, 0]]]", 1, "no triangle 18"),
        ("anatomy.lips.pairs = [[1, [0, 0.7, 0.7]]]", 1, "outside its triangle"),
        ("anatomy.left_eye = 'chin'", 1, "no sphere fits"),
        ("version = 2\n[controls]\n[wrinkles]", 1, "use a newer Mimique"),
    ] {
        let mut rig = bare();
        let error = apply(text, &mut rig).expect_err(text);
        assert!(error.file().unwrap().ends_with("head.toml"), "{error}");
        assert_eq!(error.place(), Some(&*format!("line {line}")), "{error}");
        assert!(error.to_string().contains(expected), "{text}: {error}");
        assert_eq!(rig, bare(), "{text}");
    }
}

#[test]
fn what_has_no_effect_gets_a_warning() {
    for (text, expected) in [
        ("nodes.jawOpne.links = 'jawLeft'", "drives nothing; did you mean \"jawOpen\"?"),
        ("version = '1.4'\n[package]\nname = 'head'", "no section of a rig setup"),
        ("version = 3\n[camera]\nlens = 50", "no section of a rig setup"),
    ] {
        let warnings = apply(text, &mut bare()).unwrap();
        assert!(matches!(&warnings[..], [only] if only.contains(expected)), "{warnings:?}");
    }
}

#[test]
fn a_damaged_description_is_refused_and_changes_nothing() {
    let stored = serde_json::to_value(Description::of(&complete())).unwrap();
    for (pointer, value, expected) in [
        ("/version", json!(2), "newer Mimique"),
        ("/nodes/1/links/0/from", json!("lost"), "no node \"lost\""),
        ("/nodes/1/links/0/from", json!("jawHalf"), "cycle"),
        ("/anatomy/jaw/0", json!(99), "vertex 99"),
        ("/anatomy/closures/0/kind", json!("ears"), "\"ears\" is no closure"),
    ] {
        let (mut damaged, mut rig) = (stored.clone(), bare());
        *damaged.pointer_mut(pointer).unwrap() = value;
        let error = match serde_json::from_value::<Description>(damaged) {
            Ok(read) => read.apply(&mut rig, &mut Warnings::new()).unwrap_err().to_string(),
            Err(error) => error.to_string(),
        };
        assert!(error.contains(expected), "{error}");
        assert_eq!(rig, bare());
    }
}

proptest! {
    #![proptest_config(mimique_testkit::seeded(400))]

    #[test]
    fn a_file_with_words_swapped_is_refused_or_applies_twice_alike(
        swaps in prop::collection::vec(any::<[prop::sample::Index; 2]>(), 1..3),
    ) {
        let text = std::fs::read_to_string(fixture("v1.toml")).unwrap();
        let is_word = |c: &u8| c.is_ascii_alphanumeric() || *c == b'_' || *c > 127;
        let mut parts: Vec<_> = text.as_bytes().chunk_by(|a, b| is_word(a) == is_word(b)).collect();
        for [to, from] in swaps {
            // Like for like, or hardly any file would be accepted.
            let to = 1 + 2 * to.index(parts.len() / 2);
            let kind = |i: usize| (parts[i][0].is_ascii_digit(), parts[i - 1].ends_with(b"\""));
            let alike: Vec<_> = (1..parts.len()).step_by(2).filter(|&i| kind(i) == kind(to)).collect();
            parts[to] = parts[*from.get(&alike)];
        }
        let mut rig = bare();
        if apply(parts.concat(), &mut rig).is_ok() {
            prop_assert!(rig.pose(&rig.graph.defaults()).iter().all(|point| point.is_finite()));
            let once = rig.clone();
            prop_assert_eq!(apply(parts.concat(), &mut rig).err(), None);
            prop_assert_eq!(rig, once);
        }
    }
}

//! Tags in the text.

use std::ops::Range;

use mimique_speech::CueKind::{self, Curve, Emotion, Emphasis, Gesture};
use mimique_words::Language;

use crate::{bare, read, words};

fn cues(text: &str) -> Vec<(Range<usize>, CueKind, f64)> {
    read(text).script.cues.into_iter().map(|cue| (cue.words, cue.kind, cue.amount)).collect()
}

#[test]
fn tags_cover_the_words_that_are_spoken_inside_them() {
    let text = "Pay <emotion name=\"angry.stern\" intensity='0,5'>me <emphasis>$25</emphasis></emotion> \
        <gesture name=nod/>now<Curve name=“brow Up” value=\"-0.25\">, please</curve>.";
    let expected = [
        (1..5, Emotion("angry.stern".into()), 0.5),
        (2..5, Emphasis, 1.0),
        (5..5, Gesture("nod".into()), 1.0),
        (6..7, Curve("brow Up".into()), -0.25),
    ];
    assert_eq!(cues(text), expected);
    assert_eq!(read(text).plain, "Pay me twenty five dollars now, please.");
}

#[test]
fn shorthand_and_self_closing_tags() {
    let sad = || Emotion("sad".into());
    assert_eq!(cues("Oh <Sad intensity=80%>no</sad>"), [(1..2, sad(), 0.8)]);
    assert_eq!(cues("Oh < sad >no</>"), [(1..2, sad(), 1.0)]);
    assert_eq!(
        cues("un<em>believ</em>able, I *do*"),
        [(0..1, Emphasis, 1.0), (2..3, Emphasis, 1.0)]
    );
    let expected =
        [(1..3, sad(), 1.0), (2..3, Emphasis, 1.0), (3..5, Emotion("happy".into()), 1.0)];
    assert_eq!(cues("a <sad/>b <emphasis/>c <happy />d e"), expected);
}

#[test]
fn formatting_comments_and_comparisons_are_not_cues() {
    let reading =
        read("<color=#f00><b>Red</b></color><br>alert<!-- a > b --> if a < b, <3 &lt;c&gt; <<d>>");
    assert_eq!(words(&reading), "red alert if a b three c d");
    assert_eq!(reading.script.cues, []);
}

#[test]
fn a_malformed_tag_is_named_by_its_place() {
    for (text, place, problem) in [
        ("Hi\r\né <angry>there", "line 2, column 3", "<angry> is not closed"),
        ("<sad>a <em>b</sad></em>", "line 1, column 8", "<em> is not closed before"),
        ("<angry>a</agnry>", "line 1, column 9", "did you mean </angry>?"),
        ("a</sad>", "line 1, column 2", "closes no tag"),
        ("<sad a b</sad>", "line 1, column 1", "has no >"),
        ("<emotion>a</emotion>", "line 1, column 1", "has no name"),
        ("<emotion angry/>", "line 1, column 1", "in place of an attribute"),
        ("<curve name=\"a/>", "line 1, column 1", "no closing quotation mark"),
        ("<sad intensty=1/>", "line 1, column 1", "did you mean \"intensity\"?"),
        ("<sad intensity=NaN/>", "line 1, column 1", "not a number"),
        ("<sad value=1 intensity=1/>", "line 1, column 1", "twice"),
    ] {
        let error = bare(&Language::default()).read(text).unwrap_err();
        assert_eq!(error.place(), Some(place), "{text}");
        assert!(error.to_string().contains(problem), "{error}");
    }
}

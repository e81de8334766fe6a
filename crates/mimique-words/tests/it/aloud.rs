//! Numbers, abbreviations, directions and sentences.

use mimique_speech::SentenceKind::{Exclamation, Question, Statement};
use mimique_words::{Language, Reader, estimate_timing};
use proptest::prelude::*;

use crate::{bare, dictionary, read, words};

/// Checks rows of `written => spoken`, and reports all that are wrong.
fn check(rows: &str) {
    let rows = rows.lines().filter_map(|row| row.trim().split_once(" =>"));
    let results = rows.map(|(written, spoken)| (written, words(&read(written)), spoken.trim()));
    let wrong: Vec<_> = results.filter(|row| row.1 != row.2).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn numbers() {
    check(
        "0, 13, 40 and 101 => zero thirteen forty and one hundred one
        1,234,567 => one million two hundred thirty four thousand five hundred sixty seven
        3.14 or .5 => three point one four or point five
        -7°C => minus seven degrees celsius
        Agent 007 => agent zero zero seven
        1st, 22nd, 30th, 112TH => first twenty second thirtieth one hundred twelfth
        10-20 men => ten to twenty men
        2 1/2 or 3/4, 24/7 => two and a half or three quarters twenty four seven
        Call 555-0123 => call five five five zero one two three
        50% of 1 kg, 5km/h => fifty percent of one kilogram five kilometers per hour
        v1.2.3 of AK-47 => v one point two point three of ak forty seven
        No. 5 and #2 => number five and number two
        1,2,3 => one two three
        Area 51's gate => area fifty one's gate
        ２５ => twenty five",
    );
}

#[test]
fn money() {
    check(
        "$1, $2.00, $0.01 => one dollar two dollars one cent
        $1,200.50 => one thousand two hundred dollars and fifty cents
        £3.5 million, $40k => three point five million pounds forty thousand dollars
        -€5 or 5 € => minus five euros or five euros
        $1999 => one thousand nine hundred ninety nine dollars",
    );
}

#[test]
fn dates_and_times() {
    check(
        "1984, 1900, 1905 => nineteen eighty four nineteen hundred nineteen oh five
        2000, 2007, 2077 => two thousand two thousand seven twenty seventy seven
        the 1990s, the '80s => the nineteen nineties the eighties
        July 4, 1776 => july fourth seventeen seventy six
        Dec. 25th or 3 Sept. 1939 => december twenty fifth or the third of september nineteen thirty nine
        2024-03-05 => march fifth twenty twenty four
        3/5/24 or 25/12/2001 => march fifth twenty four or december twenty fifth two thousand one
        7:05, 12:00, 18:00 => seven oh five twelve o'clock eighteen hundred
        5pm or 6:30 A.M. => five pm or six thirty am
        5 amps => five amps",
    );
    let british = Language::named("en-GB").unwrap();
    assert_eq!(words(&bare(&british).read("3/5/24").unwrap()), "the third of may twenty four");
}

#[test]
fn abbreviations() {
    check(
        "Mr. and MRS. Smith => mister and missus smith
        Ask Dr. Who of Elm Dr. => ask doctor who of elm drive
        St. Paul is on 5th St. => saint paul is on fifth street
        Henry VIII's Act IV => henry the eighth's act four
        World War II, the part I like => world war two the part i like
        you & me vs. them, etc. => you and me versus them et cetera
        the U.S.A. => the usa",
    );
}

#[test]
fn quotes_and_stage_directions() {
    check(
        "“Don’t,” she said. ‘Go.’ => don't she said go
        (sighs) Fine. [door slams] {beat} Go. => fine go
        Well (looks (twice) at 3 men) no => well no
        He (the king) is dead => he the king is dead
        *coughs* sorry. *Walks off* => sorry
        I *cough* *do* care => i do care
        Sad :( but \\(spoken) => sad but spoken
        （笑）Yes <laugh> ♪ => yes
        0 54682 She had => she had
        Tom &amp; Jerry&#8217;s\\nshow => tom and jerry's show
        [only a direction] =>",
    );
}

#[test]
fn sentences_end_at_their_marks_and_not_at_abbreviations() {
    let reading =
        read("Mr. J. Smith left at 5 p.m. Did he... run?! “Stop!” Bring rope, etc. Then go");
    let sentences = reading.script.sentences.iter().map(|one| (one.words.end, one.kind));
    let expected =
        [(7, Statement), (10, Question), (11, Exclamation), (15, Statement), (17, Statement)];
    assert_eq!(sentences.collect::<Vec<_>>(), expected);
    let plain =
        "mister J Smith left at five P-M. Did he, run? Stop! Bring rope, et cetera. Then go";
    assert_eq!(reading.plain, plain);
}

#[test]
fn dashes_and_directions_are_pauses_but_hyphens_and_wrapped_lines_are_not() {
    let script = read("half-baked\r\nplan - wait—no (beat) yes").script;
    let pauses: Vec<_> = script.words.iter().map(|word| word.pause_after).collect();
    assert_eq!(pauses, [false, false, true, true, true, false]);
}

#[test]
fn an_hour_of_text_and_runs_of_one_character_are_read() {
    assert_eq!(read(&"Pay <b>$25</b> now. ".repeat(3000)).script.words.len(), 15_000);
    for run in ["(", "9", "a.", "a'", "*", "1-", "ab", "b-"] {
        let reading = read(&run.repeat(2000));
        assert_eq!(reading.unpronounceable, None, "{run}");
    }
}

fn scraps() -> impl Strategy<Value = String> {
    let scrap = prop_oneof![
        "[a-zA-Zé]{1,6}|[0-9]{1,4}|[0-9]{21}| | | ",
        r#"[-$£€%.,:/'"()\[\]*&;#<>=\\!?\n…’–°½]"#,
        "<sad>|</sad>|<emphasis/>|<happy/>|May |St\\.|pm|th|'s|IV|km|No\\. ",
        r"\PC",
    ];
    prop::collection::vec(scrap, 0..12).prop_map(|scraps| scraps.concat())
}

proptest! {
    #![proptest_config(mimique_testkit::seeded(4000))]

    #[test]
    fn any_text_gives_a_sound_script_or_a_placed_error(text in scraps(), language in 0..12_usize) {
        let language = Language::named(["de", "fr", "ru", "ja"].get(language).unwrap_or(&"en")).unwrap();
        let dictionary = if text.len() % 8 == 0 { dictionary() } else { None };
        let reading = match (Reader { dictionary, ..bare(&language) }).read(&text) {
            Ok(reading) => reading,
            Err(error) => {
                prop_assert!(text.contains('<') && error.place().is_some());
                return Ok(());
            }
        };
        let script = &reading.script;
        prop_assert!(script.sentences.iter().flat_map(|one| one.words.clone()).eq(0..script.words.len()));
        prop_assert!(script.cues.iter().all(|cue| script.words.get(cue.words.clone()).is_some()));
        for word in &script.words {
            prop_assert!(!word.pronunciations.is_empty() || reading.unpronounceable.is_some());
            prop_assert!(!word.text.is_empty() && word.pronunciations.iter().all(|way| !way.is_empty()));
        }
        let timing = estimate_timing(script);
        prop_assert_eq!(timing.words.len(), script.words.len());
        prop_assert!(timing.words.iter().all(|word| word.start < word.end));
    }

    #[test]
    fn a_number_read_aloud_adds_up(number in 0..1_000_000_000_u64) {
        const SMALL: &str = "zero one two three four five six seven eight nine ten eleven twelve \
            thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty \
            sixty seventy eighty ninety";
        let (mut total, mut group) = (0, 0);
        for word in words(&read(&format!("{number} kg"))).split(' ') {
            match (word, (0..).zip(SMALL.split(' ')).find(|pair| pair.1 == word)) {
                (_, Some((index, _))) => group += if index < 20 { index } else { (index - 18) * 10 },
                ("hundred", _) => group *= 100,
                ("thousand", _) => total += 1000 * std::mem::take(&mut group),
                ("million", _) => total += 1_000_000 * std::mem::take(&mut group),
                _ => prop_assert!(word.starts_with("kilogram")),
            }
        }
        prop_assert_eq!(total + group, number);
    }
}

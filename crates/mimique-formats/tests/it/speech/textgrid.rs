use mimique_core::{Result, Warnings};
use mimique_formats::speech::textgrid::{is_textgrid, read, write};
use mimique_speech::{Phone, TimedWord, Timing};
use mimique_testkit::{data, python};
use proptest::prelude::*;

use super::timing;

fn names(timing: &Timing) -> String {
    timing.phones.iter().map(|phone| phone.phone.name()).collect::<Vec<_>>().join(" ")
}

fn parse(bytes: impl AsRef<[u8]>) -> Result<(Timing, Warnings)> {
    let (file, mut warnings) = (tempfile::NamedTempFile::new().unwrap(), Warnings::new());
    std::fs::write(&file, bytes).unwrap();
    read(file.path(), &mut warnings).map(|timing| (timing, warnings))
}

/// The short form, with a tier of these labels, a second each.
fn grid(tier: &str, labels: &str) -> String {
    let count = labels.split(' ').count();
    let rows =
        labels.split(' ').enumerate().map(|(n, label)| format!("{n}\n{}\n\"{label}\"\n", n + 1));
    format!(
        "File type = \"ooTextFile\"\nObject class = \"TextGrid\"\n\n0\n{count}\n<exists>\n1\n\
         \"IntervalTier\"\n\"{tier}\"\n0\n{count}\n{count}\n{}",
        rows.collect::<String>()
    )
}

#[test]
fn praat_files_in_arpabet_sampa_and_the_ipa_are_read() {
    for (file, phones, words) in [
        ("bobby_phones", "SIL B AA B IY R IH P T DH AH L EH JH ER SIL", 0),
        ("damon_set_test", "SIL D EY M AH N F R AY D DH AH AA M L AH T SIL", 4),
        ("mary", "SIL M AH R IY R OW L D TH AH B AO R L SIL", 4),
    ] {
        let Some(path) = data(&format!("speech/praat/{file}.TextGrid")) else { return };
        let bytes = std::fs::read(path).unwrap();
        let (timing, warnings) = parse(&bytes).unwrap();
        assert!(is_textgrid(&bytes) && warnings.is_empty());
        assert_eq!((&*names(&timing), timing.words.len()), (phones, words));
        let utf16 = format!("\u{feff}{}", String::from_utf8(bytes).unwrap());
        let utf16: Vec<u8> = utf16.encode_utf16().flat_map(u16::to_be_bytes).collect();
        assert_eq!(parse(utf16).unwrap().0, timing);
    }
}

#[test]
fn closures_join_their_stops_and_unknown_labels_are_reported() {
    let (timing, warnings) =
        parse(grid("Ann - phones", "h# pau bcl b ax-h dcl jh spn epi")).unwrap();
    assert_eq!(names(&timing), "SIL B AH JH AH SIL");
    assert_eq!((timing.phones[1].start, timing.phones[1].end), (2.0, 4.0));
    assert!(warnings[0].message.contains("\"spn\" on line 36"), "{warnings:?}");
}

#[test]
fn what_holds_no_phones_or_is_damaged_is_refused() {
    let good = grid("phones", "B AA1");
    for (text, problem) in [
        (grid("words", "hello there"), "is named for phones"),
        (grid("notes", "hello there"), "not phones"),
        (good.replace("\n1\n2\n\"AA1\"\n", ""), "cut short"),
        (good.replace("\n1\n2\n\"AA1", "\n0.5\n2\n\"AA1"), "line 18: this interval starts before"),
        (good.replace("\n1\n2\n\"AA1", "\n1,0\n2\n\"AA1"), "line 16: \"1,0\" should be a number"),
        ("ooBinaryFile\u{8}TextGrid".into(), "Save as text file"),
    ] {
        let error = parse(text).unwrap_err();
        assert!(error.to_string().contains(problem) && error.file().is_some(), "{error}");
    }
}

#[test]
fn praatio_reads_ours_and_we_read_its_short_form() {
    let mut ours =
        timing([(Phone::SIL, 250), (Phone::HH, 60), (Phone::AY, 190), (Phone::SIL, 500)]);
    ours.words.push(TimedWord { text: "h\"ï".into(), start: 0.25, end: 0.5 });
    let folder = tempfile::tempdir().unwrap();
    let [long, short] = ["long", "short"].map(|name| folder.path().join(name));
    write(&long, &ours).unwrap();
    let script = "import sys\nfrom praatio import textgrid\n\
        grid = textgrid.openTextgrid(sys.argv[1], False, reportingMode='error')\n\
        grid.validate('error')\ngrid.save(sys.argv[2], 'short_textgrid', True)\n\
        print(ascii([tuple(grid.getTier(name).entries[n]) for name, n in [('words', 0), ('phones', 2)]]))";
    let Some(seen) = python(&["praatio"], script, &[&long, &short]) else { return };
    assert_eq!(seen.trim(), r#"[(0.25, 0.5, 'h"\xef'), (0.31, 0.5, 'AY')]"#);
    assert_eq!(read(&short, &mut Warnings::new()).unwrap(), ours);
}

proptest! {
    #![proptest_config(mimique_testkit::seeded(100))]

    #[test]
    fn phones_survive_a_round_trip(phones in prop::collection::vec((0..39_usize, 1..400_u32), 1..20)) {
        let ours = timing(phones.into_iter().map(|(phone, length)| (Phone::ALL[phone], length)));
        let folder = tempfile::tempdir().unwrap();
        write(&folder.path().join("a"), &ours).unwrap();
        prop_assert_eq!(read(&folder.path().join("a"), &mut Warnings::new()).unwrap(), ours);
    }

    #[test]
    fn damage_gives_an_error_or_phones_end_to_end(at in 0..125_usize, byte in "[-0-9\"e.!\\[ ]") {
        let mut text = grid("phones", "B AA1 B IY0");
        text.replace_range(at..=at, &byte);
        if let Ok((timing, _)) = parse(text) {
            prop_assert!(timing.phones.windows(2).all(|p| p[0].end == p[1].start && p[1].start < p[1].end));
        }
    }
}

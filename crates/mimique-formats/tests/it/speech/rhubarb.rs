use mimique_formats::speech::rhubarb::{Format, Options, write};
use mimique_speech::Phone::{self, AA, B, F, L, SIL, UW};
use mimique_speech::Timing;
use proptest::prelude::*;

use super::timing;

fn fable() -> Timing {
    timing([(SIL, 300), (F, 100), (AA, 200), (B, 100), (L, 100), (UW, 200), (SIL, 250)])
}

fn text(format: Format, timing: &Timing, options: &Options) -> String {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("der-frühe-vogel");
    write(&path, format, timing, "a\\\"<&>ü.wav", options).unwrap();
    std::fs::read_to_string(path).unwrap()
}

#[test]
fn tsv_has_the_letters_that_were_drawn() {
    let mut options = Options::default();
    let all = "0.00\tX\n0.30\tG\n0.40\tD\n0.60\tA\n0.70\tH\n0.80\tF\n1.00\tX\n1.25\tX\n";
    assert_eq!(text(Format::Tsv, &fable(), &options), all);
    options.extended_shapes.clear();
    let basic = all.replace('X', "A").replace('G', "B").replace('H', "C");
    assert_eq!(text(Format::Tsv, &fable(), &options), basic);
    assert_eq!(
        text(Format::Tsv, &timing([(SIL, 2000)]), &Options::default()),
        "0.00\tX\n2.00\tX\n"
    );
}

#[test]
fn dat_counts_frames_from_one() {
    let mut options = Options::default();
    options.dat_preston_blair = true;
    let expected = "MohoSwitch1\n1 rest\n8 FV\n10 AI\n15 MBP\n17 L\n20 U\n25 rest\n31 rest\n";
    assert_eq!(text(Format::Dat, &fable(), &options), expected);
    options.dat_frame_rate = 12.0;
    assert!(options.validate().is_err());
}

#[test]
fn json_and_xml_hold_the_same_cues() {
    let json = text(Format::Json, &fable(), &Options::default());
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(
        json["metadata"],
        serde_json::json!({"soundFile": "a\\\"<&>ü.wav", "duration": 1.25})
    );
    assert_eq!(json["mouthCues"][1], serde_json::json!({"start": 0.3, "end": 0.4, "value": "G"}));
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text(Format::Xml, &fable(), &Options::default())).unwrap();
    let script = "import json, sys, xml.etree.ElementTree as tree\nroot = tree.parse(sys.argv[1]).getroot()\n\
        assert root.tag == 'rhubarbResult'\n\
        about = {'soundFile': root.findtext('metadata/soundFile'), 'duration': float(root.findtext('metadata/duration'))}\n\
        cues = [{'start': float(c.get('start')), 'end': float(c.get('end')), 'value': c.text} for c in root.findall('mouthCues/mouthCue')]\n\
        print(json.dumps({'metadata': about, 'mouthCues': cues}))";
    let Some(xml) = mimique_testkit::python(&[], script, &[file.path()]) else { return };
    assert_eq!(serde_json::from_str::<serde_json::Value>(&xml).unwrap(), json);
}

proptest! {
    #![proptest_config(mimique_testkit::seeded(200))]
    #[test]
    fn every_mouth_is_held_and_every_closure_shown(
        phones in prop::collection::vec((0..40_usize, 20..200_u32), 4..30),
    ) {
        let timing = timing(phones.into_iter().map(|(phone, length)| (Phone::ALL[phone], length)));
        let tsv = text(Format::Tsv, &timing, &Options::default());
        let cues: Vec<(f64, &str)> = tsv.lines().map(|row| (row[..4].parse().unwrap(), &row[5..])).collect();
        prop_assert!(cues[0].0 == 0.0 && cues.windows(2).all(|pair| pair[1].0 - pair[0].0 > 0.069));
        for phone in timing.phones.iter().filter(|phone| phone.phone.is_bilabial()) {
            let shown = cues.iter().rfind(|cue| cue.0 <= (phone.start + phone.end) / 2.0 + 1e-9);
            prop_assert_eq!(shown.unwrap().1, "A");
        }
    }
}

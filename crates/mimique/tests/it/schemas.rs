//! The schemas in `schemas/` agree with the readers and writers, by Python's `jsonschema`.

use std::path::PathBuf;

use mimique_testkit::{python_with, repository};

use crate::desk::Desk;

/// The checker's line for each pair of a schema and a file.
fn verdicts(files: &[(&str, PathBuf)]) -> Option<Vec<String>> {
    let mut command = python_with(&["jsonschema"])?;
    command.arg(repository().join("tools/check_schemas.py"));
    for (schema, file) in files {
        command.arg(schema).arg(file);
    }
    let output = command.output().unwrap();
    let lines: Vec<_> = String::from_utf8_lossy(&output.stdout).lines().map(String::from).collect();
    assert_eq!(lines.len(), files.len(), "{}", String::from_utf8_lossy(&output.stderr));
    Some(lines)
}

#[test]
fn every_fixture_and_what_we_write_passes() {
    let fixtures = [
        ("clip", "formats", "clip-v1.json"),
        ("mapping", "formats", "name-map-v1.json"),
        ("setup", "formats", "setup/v1.toml"),
        ("setup", "formats", "look/v1.toml"),
        ("landmarks", "landmarks", "landmarks-v1.json"),
        ("pose-library", "muscle", "library-v1.json"),
        ("stimuli", "stimuli", "design-1.toml"),
        ("fit", "jobs", "fit-v1.toml"),
        ("phonemes", "acting", "phonemes-1.toml"),
        ("emotion", "acting", "emotions-1/smug.toml"),
        ("language", "words", "language-v1.toml"),
    ];
    let mut files = Vec::from(fixtures.map(|(schema, owner, name)| {
        (schema, repository().join(format!("crates/mimique-{owner}/tests/fixtures/{name}")))
    }));
    let desk = Desk::new();
    desk.run("fit rig take.pc2 -o fit.json");
    desk.run("speak --text Hello --no-voice -o line.json");
    desk.run("speak --defaults -o defaults/");
    desk.run("convert builtin:macaque -o macaque/");
    desk.run("landmarks macaque -o landmarks.json");
    let written = [
        ("clip", "fit.json"),
        ("clip", "line.json"),
        ("phonemes", "defaults/phonemes.toml"),
        ("setup", "macaque/setup.toml"),
        ("landmarks", "landmarks.json"),
    ];
    files.extend(written.map(|(schema, name)| (schema, desk.path(name))));
    for (schema, folder) in [("emotion", "defaults/emotions"), ("language", "defaults/languages")] {
        let entries = std::fs::read_dir(desk.path(folder)).unwrap();
        files.extend(entries.map(|entry| (schema, entry.unwrap().path())));
    }
    for verdict in verdicts(&files).unwrap_or_default() {
        assert!(verdict.starts_with("ok "), "{verdict}");
    }
}

/// A sound file that names its schema, and mistakes to make in it.
struct Case {
    schema: &'static str,
    file: &'static str,
    /// A command that reads the file.
    line: &'static str,
    text: &'static str,
    mistakes: &'static [(&'static str, &'static str)],
}

const CASES: &[Case] = &[
    Case {
        schema: "clip",
        file: "a.json",
        line: "info a.json",
        text: r#"{"$schema": "s", "format": "mimique-clip", "version": 1, "rate": 30,
            "curves": [{"name": "a", "owner": "artist", "values": [0, 1]}]}"#,
        mistakes: &[
            ("\"version\": 1", "\"version\": 2"),
            ("30", "\"fast\""),
            ("artist", "me"),
            ("values", "value"),
            ("[0, 1]", "[0, 1], \"keys\": []"),
        ],
    },
    Case {
        schema: "mapping",
        file: "map.json",
        line: "convert clip.csv --rig rig --map map.json -o out.csv",
        text: r#"{"$schema": "s", "version": 1, "JawOpen": {"jawOpen": 0.5}, "other": false}"#,
        mistakes: &[("false", "true"), ("0.5", "[1]"), (": 1,", ": 7,")],
    },
    Case {
        schema: "setup",
        file: "s.toml",
        line: "info rig --setup s.toml",
        text: "\"$schema\" = \"s\"\nunits = \"cm\"\n[controls]\njawOpen = { max = 2 }\n\
               [joints.jaw]\npivot = [0, 1, 2]\n[materials.skin]\nroughness = 0.5\n",
        mistakes: &[("cm", "feet"), ("max", "most"), ("1, 2]", "1]"), ("0.5", "5")],
    },
    Case {
        schema: "mask",
        file: "mask.json",
        line: "relax rig/jawOpen.obj --rest rig/neutral.obj --mask mask.json -o out.obj",
        text: r#"{"$schema": "s", "40": 0.5}"#,
        mistakes: &[("40", "nose"), ("0.5", "-1")],
    },
    Case {
        schema: "marker-map",
        file: "markers.json",
        line: "fit rig take.trc --markers markers.json -o out.csv",
        text: r#"{"$schema": "s", "a": 0, "b": 8, "c": 80, "d": [72, 0, 0]}"#,
        mistakes: &[(": 8,", ": -8,"), ("0, 0]", "0]"), ("0, 0]", "2, 0]")],
    },
    Case {
        schema: "landmarks",
        file: "l.json",
        line: "wrap rig/neutral.obj rig/jawOpen.obj --landmarks l.json -o out.obj",
        text: r#"{"$schema": "s", "format": "mimique-landmarks", "version": 1,
            "target": {"a": 0, "b": 8, "c": 80, "d": 40},
            "source": {"a": 0, "b": 8, "c": 80, "d": 40}}"#,
        mistakes: &[("source", "sorce"), ("40", "[1, 2]"), ("mimique-", "other-")],
    },
    Case {
        schema: "fit",
        file: "fit.toml",
        line: "fit rig take.pc2 --settings fit.toml -o out.csv",
        text: "\"$schema\" = \"s\"\nhead = \"fixed\"\nsmoothing = 0.5\n",
        mistakes: &[("fixed", "still"), ("0.5", "-1"), ("smoothing", "smooth")],
    },
    Case {
        schema: "phonemes",
        file: "p.toml",
        line: "speak --text Hi --no-voice --phoneme-map p.toml -o out.json",
        text: "\"$schema\" = \"s\"\n\"AA HH\" = { jawOpen = 0.5 }\n",
        mistakes: &[("HH", "HX"), ("0.5", "50")],
    },
    Case {
        schema: "emotion",
        file: "emotions/calm.toml",
        line: "speak --text Hi --no-voice --emotions emotions --emotion calm -o out.json",
        text: "\"$schema\" = \"s\"\n[pose]\nheadDown = 20\n[manner]\nblinks = 0.5\n",
        mistakes: &[("20", "90"), ("blinks", "winks"), ("[pose]", "[poses]")],
    },
    Case {
        schema: "language",
        file: "de.toml",
        line: "speak --text Hi --no-voice --language de.toml -o out.json",
        text: "\"$schema\" = \"s\"\nversion = 1\ncode = \"de\"\n[numbers]\n2 = \"zwo\"\n",
        mistakes: &[("version = 1\n", ""), ("\"zwo\"", "2"), ("numbers", "number")],
    },
    #[cfg(feature = "render")]
    Case {
        schema: "stimuli",
        file: "d.toml",
        line: "stimuli d.toml -o set/",
        text: "\"$schema\" = \"s\"\nrig = \"rig\"\n[screen]\npixels = 32\nwidth_cm = 48\n\
               distance_cm = 57\n[timing]\nstill = true\n[factors]\nhead_yaw = [10]\n",
        mistakes: &[("width_cm = 48\n", ""), ("[10]", "[]"), ("[10]", "200"), ("still", "stil")],
    },
];

#[test]
fn a_file_may_name_its_schema_which_refuses_what_the_reader_refuses() {
    let desk = Desk::new();
    let points = crate::desk::posed([0.0; 4]);
    let row = [0, 8, 80, 40].map(|at| points[at].map(|value| value.to_string()).join("\t"));
    let header = "DataRate\tNumMarkers\tUnits\n30\t4\tcm\nFrame#\tTime\ta\tb\tc\td";
    desk.write("take.trc", format!("{header}\n1\t0\t{}\n", row.join("\t")));
    let (mut files, mut expected) = (Vec::new(), Vec::new());
    for Case { schema, file, line, text, mistakes } in CASES {
        #[cfg(feature = "render")]
        if *schema == "stimuli" && crate::desk::adapter().is_none() {
            continue;
        }
        let wrong = mistakes.iter().map(|(from, to)| (text.replace(from, to), false));
        for (text, is_sound) in wrong.chain([(text.to_string(), true)]) {
            let copy = format!("copies/{}/{file}", files.len());
            [*file, &copy].into_iter().for_each(|name| desk.write(name, &text));
            let messages = desk.expect((!is_sound).into(), line).1;
            assert!(is_sound || messages.contains(file), "{text}\n{messages}");
            files.push((*schema, desk.path(&copy)));
            expected.push((text, is_sound));
        }
    }
    for (verdict, (text, is_sound)) in verdicts(&files).into_iter().flatten().zip(expected) {
        assert_eq!(verdict.starts_with("ok "), is_sound, "{text}\n{verdict}");
    }
}

#[cfg(feature = "muscle")]
#[test]
fn a_pose_library_may_name_its_schema_which_refuses_what_the_reader_refuses() {
    let desk = Desk::empty();
    let sound = r#"{"$schema": "s", "version": 1, "actor": "a", "controls": ["c"],
        "entries": {"nod": [{"time": 0, "values": [1]}]}}"#;
    let read = |text: &str| mimique::muscle::Library::from_json(text);
    let written = read(sound).unwrap().to_json();
    let texts = [sound.into(), written, sound.replace("time", "at"), sound.replace("[1]", "1")];
    let file = |(index, text): (usize, &String)| {
        desk.write(&format!("{index}.json"), text);
        ("pose-library", desk.path(&format!("{index}.json")))
    };
    let files: Vec<_> = texts.iter().enumerate().map(file).collect();
    for (index, verdict) in verdicts(&files).into_iter().flatten().enumerate() {
        assert_eq!([verdict.starts_with("ok "), read(&texts[index]).is_ok()], [index < 2; 2]);
    }
}

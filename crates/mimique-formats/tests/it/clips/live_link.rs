use glam::DVec3;
use mimique_rig::{SmoothOptions, Span, Start, smooth};

use super::*;

fn take(rows: &str) -> String {
    format!("Timecode,BlendshapeCount,JawOpen\n{}\n", rows.replace(' ', "\n"))
}

/// The time of each key, in frames at `fps`.
fn frames(clip: &Clip, fps: f64) -> Vec<f64> {
    clip.curves[0].keys.iter().map(|key| (key.time * fps * 1e6).round() / 1e6).collect()
}

#[test]
fn a_ramp_on_any_timecode_becomes_an_even_ramp_at_60() {
    for (base, step) in [(30, 1), (24, 1), (25, 1), (50, 2), (60, 1), (60, 2)] {
        let row = |f: u32| {
            format!(
                "10:00:{:02}:{:02}.250,61,{} ",
                f / base,
                f % base,
                f64::from(f) / f64::from(2 * base)
            )
        };
        let (clip, warnings) =
            read(&take(&(0..=2 * base).step_by(step as usize).map(row).collect::<String>()));
        assert_eq!(clip.rate, Rate::new(base, step));
        assert!(warnings.contains(&format!("{base} fps timecode (inferred")), "{warnings}");
        let ramp = samples(&read(&written(&clip, ClipFormat::Csv, rate("60")).0).0, "JawOpen");
        assert_eq!(ramp.len(), 121);
        assert!(ramp.iter().all(|(time, value)| (value - time / 2.0).abs() < 1e-7));
    }
}

#[test]
fn lost_tracking_is_a_gap_and_never_a_neutral_face() {
    let rows = "1:00:00:54,0 1:00:00:56,61,0.5 1:00:00:58,0 1:00:01:00,0, 1:00:01:02,61,0.8 1:00:01:04,0,0";
    let (clip, warnings) = read(&take(rows));
    assert!(warnings.contains("lost in 4 of 6 rows"), "{warnings}");
    assert_eq!(
        samples(&clip, "JawOpen"),
        [(1.0 / 30.0, 0.5), (4.0 / 30.0, 0.8), (5.0 / 30.0, 0.8)]
    );
    let gaps =
        [(0.0, 1.0), (1.0, 4.0), (4.0, 5.0)].map(|(a, b)| Span { start: a / 30.0, end: b / 30.0 });
    assert_eq!(clip.gaps, gaps);
    let (text, _) = written(&clip, ClipFormat::LiveLink, None);
    assert!(text.contains("\n01:00:00:58.000,0\n01:00:01:00.000,0\n01:00:01:02.000,61,"), "{text}");
    assert_refused(&take("1:00:00:00,0 1:00:00:02,0"), "no row holds a tracked face");
}

#[test]
fn rows_are_placed_by_timestamp_through_midnight() {
    let rows = "23:59:59:52.5,61,0 23:59:59:54.5,61,0 23:59:59:56.5,61,0 23:59:59:58.75,61,0 00:00:00:02.5,61,0";
    assert_eq!(frames(&read(&take(rows)).0, 60.0), [0.0, 2.0, 4.0, 6.25, 10.0]);
    let (clip, warnings) = read(&take("0:0:0:0,61,0 0:0:0:4,61,1 0:0:0:2,61,0.5 0:0:0:4,61,0"));
    assert!(frames(&clip, 60.0) == [0.0, 2.0, 4.0] && warnings.contains("first on line 4"));
    assert_refused(&take("0:0:9:0,61,0 0:0:1:0,61,0"), "line 3: the timecode goes back");
    assert_refused(&take("0:0:0:0,61,0 0:0:0:2,61"), "line 3: it has 2 cells");
    assert_refused(&take("0:0:0:0,61,0 0:0:x:2,61,0"), "line 3: \"0:0:x:2\" is not a timecode");
}

#[test]
fn drop_frame_timecode_leaves_no_hole() {
    let (clip, _) =
        read(&take("01:00:59;28,61,0 01:00:59;29,61,0 01:01:00;02,61,0 01:01:00;03,61,0"));
    assert_eq!((clip.rate, frames(&clip, 30.0 / 1.001)), (rate("29.97"), vec![0.0, 1.0, 2.0, 3.0]));
    assert!(
        matches!(clip.start, Some(Start::Timecode(start)) if start.frame == 107_892.0 + 1798.0)
    );
    assert!(written(&clip, ClipFormat::LiveLink, None).0.contains("\n01:01:00;02.000,61,"));
}

#[test]
fn the_user_may_state_the_timecodes_rate() {
    let mut options = ClipOptions::default();
    options.override_rate = rate("25");
    let open = |rows| with_file(take(rows), |path| open(path, &options));
    assert_eq!(open("0:0:0:0,61,0 0:0:0:1,61,0").unwrap().0.duration(), 0.04);
    assert!(open("0:0:0:40,61,0").unwrap_err().problem().contains("can't occur in 25 fps"));
}

#[test]
fn head_roll_rotates_and_mouth_roll_does_not() {
    let text = "HeadRoll;Timecode;MouthRollLower;LeftEyeYaw\n0,1;00:00:00:00,000;0,5;0,2\n";
    let (clip, _) = read(text);
    assert_eq!(
        [samples(&clip, "MouthRollLower"), samples(&clip, "LeftEyeYaw")],
        [[(0.0, 0.5)], [(0.0, 0.2)]]
    );
    assert!(
        clip.curves.len() == 2
            && clip.head[0].pose.rotation.to_scaled_axis().distance(-0.1 * DVec3::Z) < 1e-9
    );
    assert_eq!(read(&text.replace("0,1;", "0;")).0.head, []);

    let (clip, _) = read("Timecode,HeadYaw,HeadPitch,HeadRoll\n0:0:0:0,30,20,10\n");
    let nose = clip.head[0].pose.apply(DVec3::Z);
    assert!(nose.x > 0.4 && (nose.y - 20f64.to_radians().sin()).abs() < 1e-9);
    assert!(
        written(&clip, ClipFormat::LiveLink, None).0.contains(",0.5235988,0.3490659,0.1745329,")
    );
}

#[test]
fn of_the_apps_three_files_only_the_calibrated_one_needs_no_comment() {
    let folder = tempfile::tempdir().unwrap();
    for (suffix, expected) in [("cal", ""), ("raw", "not calibrated"), ("neutral", "resting face")]
    {
        let path = folder.path().join(format!("take_{suffix}.csv"));
        std::fs::write(&path, take("0:0:0:0,61,0.5")).unwrap();
        let (clip, warnings) = open(&path, &ClipOptions::default()).unwrap();
        assert_eq!(samples(&clip, "JawOpen"), [(0.0, 0.5)]);
        assert!(warnings.contains(expected) && warnings.contains("_cal") != expected.is_empty());
    }
}

#[test]
fn any_rate_comes_back_from_what_we_write() {
    for fps in ["23.976", "24", "25", "29.97", "30", "60", "120"] {
        let clip = clip_of("cheekPuff_L", [(0.0, 0.0), (3.0, 1.0)]);
        let (back, _) = read(&written(&clip, ClipFormat::LiveLink, rate(fps)).0);
        assert_eq!(back.rate, rate(fps));
        assert!((back.curve("CheekPuff").unwrap().value_at(1.5) - 0.25).abs() < 1e-6);
    }
}

const TAKES: [(&str, usize, f64); 2] =
    [("live-link/alex_rom_3.csv", 4030, 8062.909), ("live-link/S07-001.csv", 2028, 4057.445)];

#[test]
fn the_real_takes_are_30_samples_a_second_on_60_fps_timecode() {
    for (name, rows, span) in TAKES {
        let Some(path) = mimique_testkit::data(name) else { return };
        let (clip, warnings) = open(&path, &ClipOptions::default()).unwrap();
        assert!(
            warnings.lines().count() == 1 && warnings.contains("60 fps timecode"),
            "{warnings}"
        );
        assert_eq!((clip.rate, clip.curves.len(), clip.head.len()), (rate("30"), 58, 0));
        assert!(clip.curves[0].keys.len() == rows && (clip.duration() - span / 60.0).abs() < 1e-6);

        let original = std::fs::read_to_string(&path).unwrap();
        let (text, warnings) = written(&clip, ClipFormat::LiveLink, None);
        assert_eq!((text.lines().next(), &*warnings), (original.lines().next(), ""));
        let [ours, theirs] = [&text, &original].map(|text| text.lines().nth(1).unwrap().split(','));
        let agree = |(a, b): (&str, &str)| {
            a == b || (a.parse::<f64>().unwrap() - b.parse::<f64>().unwrap()).abs() < 1e-7
        };
        assert!(ours.zip(theirs).all(agree));
        assert_eq!(read(&written(&clip, ClipFormat::Native, None).0).0, clip);
    }
}

#[test]
fn smoothing_a_real_take_calms_the_mouth_and_keeps_the_blinks() {
    let Some(path) = mimique_testkit::data(TAKES[0].0) else { return };
    let (clip, _) = open(&path, &ClipOptions::default()).unwrap();
    let calm = smooth(&clip, &SmoothOptions::default(), &mut Warnings::new()).unwrap();
    let roughness = |clip: &Clip| {
        let mouth = clip.curves.iter().filter(|curve| curve.name.starts_with("Mouth"));
        let keys = mouth.flat_map(|curve| curve.keys.windows(3));
        keys.map(|k| (k[0].value - 2.0 * k[1].value + k[2].value).powi(2)).sum::<f64>().sqrt()
    };
    assert!(roughness(&calm) < 0.7 * roughness(&clip), "{} {}", roughness(&calm), roughness(&clip));
    let [before, after] = [&clip, &calm].map(|clip| samples(clip, "EyeBlinkLeft"));
    let change = before.iter().zip(after).map(|(a, b)| (a.1 - b.1).abs()).fold(0.0, f64::max);
    assert!(change > 0.0 && change <= 0.02, "{change}");
}

#[test]
fn a_short_take_on_a_drifting_clock_is_still_30_samples_a_second() {
    // The drift of the real takes.
    let row = |row: u32| {
        let frame = 7.169 + 1.999_74 * f64::from(row);
        format!("1:00:{:02}:{:06.3},61,0 ", (frame / 60.0) as u32, frame % 60.0)
    };
    for rows in 2..120 {
        let (clip, _) = read(&take(&(0..rows).map(row).collect::<String>()));
        assert_eq!(clip.rate, rate("30"), "{rows} rows");
        assert_eq!(clip.rate.unwrap().frame_count(clip.duration()), rows as usize);
    }
}

#[test]
fn the_start_of_a_real_take_has_its_rate_and_a_cut_in_it_is_reported() {
    for (name, ..) in TAKES {
        let Some(path) = mimique_testkit::data(name) else { return };
        let text = std::fs::read_to_string(path).unwrap();
        for lines in [3, 4, 5, 8, 12, 30, 100] {
            let start = text.lines().take(lines).collect::<Vec<_>>().join("\n");
            let (clip, warnings) = read(&start);
            assert!(clip.rate == rate("30") && !warnings.contains("cut"), "{lines}: {warnings}");
            assert_eq!(read(&start[..start.len() - 3]).1.contains("cut short"), lines > 4);
        }
    }
}

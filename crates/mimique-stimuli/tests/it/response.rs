//! Gamma tables.

use glam::Vec3;
use mimique_stimuli::Response;

use crate::fixture;

const GREY: &str = "level,luminance\n0,0.5\n64,5.25\n128,22.5\n192,54\n255,100.5\n";

#[test]
fn sparse_readings_give_the_curve_that_made_them() {
    let table = std::fs::read_to_string(fixture("gamma.csv")).unwrap();
    let response = Response::measured(&table).unwrap();
    for level in 0..=255 {
        let levels = [level, 255 - level, level / 2];
        let light = |(&level, (range, gamma)): (&u8, (f64, f64))| {
            range * (f64::from(level) / 255.0).powf(gamma)
        };
        let truth = 0.4
            + levels.iter().zip([(26.0, 2.4), (83.0, 2.3), (10.6, 2.0)]).map(light).sum::<f64>();
        assert!((response.luminance(levels) / truth - 1.0).abs() < 1e-3, "{levels:?}");
    }
}

#[test]
fn light_gets_the_nearest_level() {
    assert_eq!(Response::srgb(0.0, 1.0).levels(Vec3::new(-1.0, 0.2159, 2.0)), [0, 128, 255]);
    assert_eq!(Response::power(1.0, 0.0, 1.0).levels(Vec3::new(0.2, 0.4, 0.001)), [51, 102, 0]);
}

#[test]
fn a_table_may_be_saved_in_many_ways() {
    let plain = Response::measured(GREY).unwrap();
    assert!((plain.luminance([128; 3]) - 22.5).abs() < 1e-4);
    let variants = [
        GREY.replace(',', ";").replace('.', ","),
        GREY.replace(',', "\t").replace('\n', "\r\n"),
        GREY.replace(',', "   "),
        format!("Monitor 2, measured in March\n\n{GREY}\n,\n"),
        "255,100.5\n192,54\n128,22\n128,23\n64,5.25\n0,0.5".into(),
        "0,\"0,5\"\n64,\"5,25\"\n128,\"22,5\"\n192,54\n255,\"100,5\"".into(),
    ];
    for text in variants {
        assert_eq!(Response::measured(&text).unwrap(), plain, "{text}");
    }
    let ordered = Response::measured("level,R,G,B\n0,0,0,0\n255,20,70,10").unwrap();
    assert_eq!(Response::measured("level,blue,green,red\n0,0,0,0\n1,10,70,20").unwrap(), ordered);
}

#[test]
fn a_bad_table_is_refused_at_its_line() {
    let cases = [
        (GREY.replace("54", "12"), "line 5: 12 is darker"),
        (GREY.replace("54", "n/a"), "line 5: \"n/a\" is not a number"),
        (GREY.replace("54", "54,1"), "line 5: the row has 3 numbers"),
        (GREY.replace("255,", "250,"), "the levels run from 0 to 250"),
        ("0,3\n255,3".into(), "line 2: the top level is no brighter"),
        ("level,luminance".into(), "the gamma table has no readings"),
    ];
    for (text, start) in cases {
        let error = Response::measured(&text).unwrap_err().to_string();
        assert!(error.starts_with(start), "{error}");
    }
}

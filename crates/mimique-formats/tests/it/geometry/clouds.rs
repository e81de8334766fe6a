//! Point clouds and raw scans as takes.

use glam::Vec3;
use mimique_rig::{Frame, TakeKind};

use super::{Scratch, open_raw, open_with, raw_options};

fn ply(format: &str, count: usize, properties: &[&str], body: &[u8]) -> Vec<u8> {
    let lines: String = properties.iter().map(|line| format!("property {line}\n")).collect();
    let header = format!("ply\nformat {format} 1.0\nelement vertex {count}\n{lines}end_header\n");
    [header.as_bytes(), body].concat()
}

#[test]
fn every_spelling_of_a_cloud_gives_its_measured_points_and_their_brightness() {
    let scratch = Scratch::new();
    let rgb = ["float x", "float y", "float z", "uchar red", "uchar green", "uchar blue"];
    let row = |point: [f32; 3], grey: u8| {
        [point.map(f32::to_le_bytes).as_flattened(), &[grey; 3]].concat()
    };
    let rows = [row([f32::NAN; 3], 9), row([1.0, 2.0, 3.0], 51), row([0.0; 3], 9)].concat();
    scratch.file("take/0.ply", ply("binary_little_endian", 3, &rgb, &rows));
    let wide = ["ushort intensity", "double x", "double y", "double z"];
    let row =
        [&13107u16.to_be_bytes(), [1.0f64, 2.0, 3.0].map(f64::to_be_bytes).as_flattened()].concat();
    scratch.file("take/1.ply", ply("binary_big_endian", 1, &wide, &row));
    let plain = ["float x", "float y", "float z", "float intensity"];
    scratch.file("take/2.ply", ply("ascii", 1, &plain, b"1 2 3 51\n"));
    scratch.file("take/3.ply", ply("ascii", 0, &plain, b""));

    let (take, mut frame) = (open_raw(&scratch.path("take")).unwrap().0, Frame::default());
    assert_eq!(take.info().kind, TakeKind::Cloud);
    for index in 0..3 {
        take.read(index, &mut frame).unwrap();
        assert_eq!(frame.points, [Vec3::new(1.0, 2.0, 3.0)], "frame {index}");
        assert!(frame.brightness.len() == 1 && (frame.brightness[0] - 0.2).abs() < 1e-5);
    }
    take.read(3, &mut frame).unwrap();
    assert!(frame.points.is_empty() && frame.brightness.is_empty());

    scratch.file("take/1.ply", ply("binary_little_endian", 3, &rgb, &rows[..20]));
    let message = take.read(1, &mut frame).unwrap_err().to_string();
    assert!(message.contains("1.ply"), "{message}");
}

#[test]
fn a_scan_is_filled_with_a_point_for_each_square_millimetre() {
    let scratch = Scratch::new();
    for name in ["take/0.obj", "take/1.obj"] {
        scratch.file(name, "v 0 0 1\nv 0.04 0 1\nv 0.04 0.02 1\nv 0 0.02 1\nf 1 2 3 4\n");
    }
    assert_eq!(open_raw(&scratch.path("take")).unwrap().0.info().kind, TakeKind::Mesh);
    let (mut options, mut frame) = (raw_options(), Frame::default());
    options.clouds = Some(true);
    open_with(&scratch.path("take"), options, None).unwrap().0.take.read(0, &mut frame).unwrap();
    assert!(frame.points.iter().all(|point| (point.z - 1.0).abs() < 1e-6));
    for quarter in 0..4 {
        let count =
            frame.points.iter().filter(|point| (point.x * 100.0) as usize == quarter).count();
        assert!((180..220).contains(&count), "{count}");
    }
}

#[test]
fn a_wild_vertex_doesnt_fill_a_scan_without_end() {
    let scratch = Scratch::new();
    let text = "v 0 0 1\nv 1e30 1e30 1\nv 1e30 2e30 1\nv 900 0 1\nv 0 900 1\nf 1 2 3\nf 1 4 5\n";
    let (mut options, mut frame) = (raw_options(), Frame::default());
    options.clouds = Some(true);
    scratch.file("take/0.obj", text);
    open_with(&scratch.path("take"), options, None).unwrap().0.take.read(0, &mut frame).unwrap();
    assert!((300_000..500_000).contains(&frame.points.len()), "{}", frame.points.len());
}

#[test]
fn one_hot_point_leaves_the_others_their_brightness() {
    let scratch = Scratch::new();
    let body = "1 2 3 0.5\n".repeat(299) + "1 2 3 600\n";
    let plain = ["float x", "float y", "float z", "float intensity"];
    scratch.file("take/0.ply", ply("ascii", 300, &plain, body.as_bytes()));
    scratch.file("take/1.ply", ply("ascii", 0, &plain, b""));
    let mut frame = Frame::default();
    open_raw(&scratch.path("take")).unwrap().0.read(0, &mut frame).unwrap();
    assert_eq!((frame.brightness[0], frame.brightness[299]), (0.5, 1.0));
}

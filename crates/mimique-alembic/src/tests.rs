//! Synthetic archives with what real exporters may write, against answers worked by hand.

use std::path::Path;

use glam::Vec3;
use mimique_core::{Result, Warnings};
use mimique_formats::output::write_file;
use mimique_formats::scenes::Choice;
use mimique_formats::takes::{MovingMesh, Timing};

use crate::archive::{Archive, KEY, pod};
use crate::builder::{Builder, Entry, Layout, Sample, Times};
use crate::digest::digest;
use crate::scene::Scene;

const TRIANGLE: [f32; 9] = [1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0];

fn layout(is_array: bool, pod: usize, extent: usize, clock: u32) -> Layout {
    Layout { is_array, pod, extent: extent as u8, clock }
}

fn even(start: f64, fps: f64) -> Times {
    Times { count: 0, cycle: Some(fps.recip()), times: vec![start / fps] }
}

/// A triangle with a sample at each of `sizes`. Those beyond nine have a spare vertex too.
fn mesh(builder: &mut Builder, name: &str, sizes: &[f32], clock: u32) -> Result<Entry> {
    let sample = |&size: &f32| {
        let spare = if size > 9.0 { &[size; 3][..] } else { &[] };
        Sample::of(&[&TRIANGLE.map(|number| number * size), spare].concat())
    };
    let (points, integers) =
        (sizes.iter().map(sample).collect::<Vec<_>>(), layout(true, pod::I32, 1, 0));
    let properties = [
        builder.sampled(("P", ""), layout(true, pod::F32, 3, clock), &points)?,
        builder.sampled((".faceCounts", ""), integers, &[Sample::of(&[3])])?,
        builder.sampled((".faceIndices", ""), integers, &[Sample::of(&[0, 1, 2])])?,
    ];
    builder.typed(name, ("PolyMesh_v1", ".geom"), &properties, &[])
}

/// A transform of these operations, with samples on clock 1.
fn xform(
    builder: &mut Builder,
    (name, inherits): (&str, bool),
    (codes, values): (&[u8], &[&[f64]]),
    children: &[Entry],
) -> Result<Entry> {
    let codes: Vec<_> = codes.iter().map(|code| code << 4 | 1).collect();
    let samples: Vec<_> = values.iter().map(|sample| Sample::of(sample)).collect();
    let properties = [
        builder.sampled(
            (".inherits", ""),
            layout(false, pod::BOOL, 1, 1),
            &[Sample::of(&[u8::from(inherits)])],
        )?,
        builder.sampled(
            (".ops", ""),
            layout(false, pod::U8, codes.len(), 0),
            &[Sample::of(&codes)],
        )?,
        builder.sampled((".vals", ""), layout(false, pod::F64, values[0].len(), 1), &samples)?,
    ];
    builder.typed(name, ("Xform_v3", ".xform"), &properties, children)
}

fn archive(
    clocks: &[Times],
    objects: impl FnOnce(&mut Builder) -> Result<Vec<Entry>>,
) -> tempfile::TempPath {
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    let written = write_file(&path, |output| {
        let mut builder = Builder::new(output)?;
        let objects = objects(&mut builder)?;
        builder.finish("", clocks, &[], &objects)
    });
    written.map(|()| path).unwrap()
}

fn open(path: &Path, objects: &[&str], vertices: Option<usize>) -> Result<MovingMesh> {
    let objects: Vec<_> = objects.iter().map(ToString::to_string).collect();
    crate::open(path, &Choice { objects: &objects, vertices }, &mut Warnings::new())
}

#[track_caller]
fn assert_first_point(cache: &MovingMesh, frame: usize, expected: [f32; 3]) {
    let whole = cache.poses.mesh(frame).unwrap().points;
    assert!(whole[0].abs_diff_eq(expected.into(), 1e-5), "{}", whole[0]);
    let mut points = vec![Vec3::ZERO; whole.len()];
    cache.poses.fill(frame, &mut points).unwrap();
    assert_eq!(points, whole);
}

#[test]
fn every_operation_acts_in_order() {
    let matrix = [0., 1., 0., 0., -1., 0., 0., 0., 0., 0., 1., 0., 5., 6., 7., 1.];
    let cases: [(&[u8], &[f64], _); 7] = [
        (&[1, 0], &[1., 2., 3., 2., 2., 2.], [3., 2., 3.]),
        (&[0, 1], &[2., 2., 2., 1., 2., 3.], [4., 4., 6.]),
        (&[2], &[2., 2., 2., 120.], [0., 1., 0.]),
        (&[3], &matrix, [5., 7., 7.]),
        (&[4, 6], &[90., 90.], [0., 0., 1.]),
        (&[5], &[90.], [0., 0., -1.]),
        (&[0], &[-1., 1., 1.], [-1., 0., 0.]),
    ];
    for (codes, values, expected) in cases {
        let path = archive(&[even(1.0, 24.0)], |builder| {
            let shape = mesh(builder, "shape", &[1.0], 1)?;
            Ok(vec![xform(builder, ("head", true), (codes, &[values]), &[shape])?])
        });
        let cache = open(&path, &[], None).unwrap();
        assert_first_point(&cache, 0, expected);
        let corners = if expected[0] < 0.0 { [0, 1, 2] } else { [2, 1, 0] };
        assert_eq!(cache.poses.mesh(0).unwrap().polygons.get(0), corners);
    }
}

/// A moving body that carries a head, and a prop that doesn't inherit.
fn character() -> tempfile::TempPath {
    archive(&[even(10.0, 20.0), even(5.0, 10.0)], |builder| {
        let shapes = [
            mesh(builder, "ns:headShape", &[1.0, 3.0], 2)?,
            mesh(builder, "propShape", &[10.0], 0)?,
        ];
        let [head, prop] = shapes;
        let children = [
            xform(builder, ("head", true), (&[6], &[&[90.0]]), &[head])?,
            xform(builder, ("prop", false), (&[1], &[&[0.0, 0.0, 4.0]]), &[prop])?,
        ];
        let steps: [&[f64]; 3] = [&[0.0; 3], &[1.0, 0.0, 0.0], &[2.0, 0.0, 0.0]];
        Ok(vec![xform(builder, ("body", true), (&[1], &steps), &children)?])
    })
}

#[test]
fn transforms_move_and_are_inherited_and_slower_samples_are_blended() {
    let path = character();
    let head = open(&path, &["head"], None).unwrap();
    assert_eq!(head.times, Timing::Seconds(vec![0.5, 0.55, 0.6]));
    assert_first_point(&head, 1, [1.0, 2.0, 0.0]);
    assert_first_point(&head, 2, [2.0, 3.0, 0.0]);
    assert_first_point(&open(&path, &["prop"], None).unwrap(), 2, [10.0, 0.0, 4.0]);
}

#[test]
fn objects_are_chosen_by_name_or_by_the_rig() {
    let path = character();
    let size = |objects: &[&str], vertices| {
        open(&path, objects, vertices).map(|c| c.poses.mesh(0).unwrap().points.len())
    };
    for name in ["headShape", "|body|head", "/body/h*", "head/ns:head?hape"] {
        assert_eq!(size(&[name], None), Ok(3), "{name}");
    }
    assert_eq!([None, Some(4), Some(7)].map(|rig| size(&[], rig).unwrap()), [7, 4, 7]);
    assert_first_point(&open(&path, &["prop", "body"], None).unwrap(), 0, [10.0, 0.0, 4.0]);
    assert!(size(&["/head"], None).is_err());
    assert_eq!(size(&["propShap"], None).unwrap_err().advice(), "did you mean \"propShape\"?");
}

#[test]
fn repeated_samples_and_every_kind_of_clock_are_read() {
    let sizes = [1.0, 1.0, 2.0, 2.0, 3.0, 3.0];
    let times = vec![0.0, 0.25, 1.0, 1.25, 2.0, 2.25];
    let clocks = [
        Times { count: 6, cycle: Some(1.0), times: times[..2].into() },
        Times { count: 6, cycle: None, times: times.clone() },
    ];
    for (clock, expected) in
        [(0, Timing::Unstated(6)), (1, Timing::Seconds(times.clone())), (2, Timing::Seconds(times))]
    {
        let path = archive(&clocks, |builder| Ok(vec![mesh(builder, "shape", &sizes, clock)?]));
        let cache = open(&path, &[], None).unwrap();
        assert_eq!((&cache.times, cache.changes_topology), (&expected, false));
        (0..6).for_each(|frame| assert_first_point(&cache, frame, [sizes[frame], 0.0, 0.0]));
    }
}

#[test]
fn a_mesh_whose_vertices_change_says_so() {
    let path = archive(&[], |builder| Ok(vec![mesh(builder, "scan", &[1.0, 10.0, 1.0], 0)?]));
    let cache = open(&path, &[], None).unwrap();
    assert!(cache.changes_topology);
    assert_eq!(cache.poses.mesh(1).unwrap().points.len(), 4);
    assert_eq!(cache.poses.fill(1, &mut [Vec3::ZERO; 3]).unwrap_err().place(), Some("/scan"));
}

#[test]
fn our_keys_are_those_that_maya_wrote() {
    let Some(path) = mimique_testkit::data("alembic/Bone_Anim.abc") else { return };
    let archive = Archive::open(&path).unwrap();
    let points = &Scene::read(&archive, &mut Warnings::new()).unwrap().shapes[0].points;
    let span = archive.span(points, 5).unwrap();
    let key = archive.reader.file.header_bytes(span.start - KEY as u64, KEY as u64).unwrap();
    assert_eq!(digest(&archive.reader.bytes(span).unwrap())[..], key);
}

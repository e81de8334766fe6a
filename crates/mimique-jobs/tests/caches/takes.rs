//! Alembic and USD caches, wherever a take goes.

use glam::Vec3;
use mimique_core::{Progress, Warnings};
use mimique_jobs::{
    BandageOptions, FitSettings, Format, FrameRange, RelaxOptions, Runner, SurfaceSettings,
};
use mimique_rig::{Axes, Frame, Start, Take, TakeInfo, TakeKind, Units};

use crate::{Desk, assert_close, frames, frames_with, performance, played, sheet, warned};

fn ranged(range: &str) -> Runner {
    let mut runner = Runner::default();
    runner.settings.range = Some(range.parse().unwrap());
    runner
}

#[test]
fn the_start_frame_and_a_range_pass_through_fit_and_bake() {
    let (desk, mut original) = (Desk::new(), sheet(&["a", "b"]));
    original.space.axes = Axes::ZUp;
    let [rig, clip] = desk.save(&original, &performance(&original, 8, Some(1001.0)));
    let truth = played(&rig, &clip);
    for (name, format) in
        [("t.abc", Format::Abc), ("t.usda", Format::UsdaCache), ("t.pc2", Format::Pc2)]
    {
        let mut runner = Runner::default();
        runner.settings.format = Some(format);
        runner.bake(&rig, &clip, desk.at(name)).unwrap();
        let (mut runner, mut settings) = (ranged("1003:1006"), FitSettings::default());
        runner.settings.rate = "30".parse().ok();
        settings.options.exact = true;
        let outcomes =
            runner.fit(&rig, &[desk.at(name)], desk.at("fit.json"), &settings, |_, _| ()).unwrap();
        assert_eq!(outcomes[0].result.as_ref().unwrap().frames, Some(4), "{name}");
        assert_eq!(runner.warnings[..], [], "{name}");
        assert_eq!(
            runner.open_clip(desk.at("fit.json")).unwrap().start,
            Some(Start::Frame(1003.0))
        );
        Runner::default().bake(&rig, desk.at("fit.json"), desk.at("again.abc")).unwrap();
        let info = Runner::default().info(desk.at("again.abc")).unwrap().take.unwrap();
        assert_eq!((info.start_frame, info.rate), (Some(1003.0), "30".parse().ok()));
        assert_close(&frames(&desk.at("again.abc")), &truth[2..6].to_vec(), name);
    }
    let error = ranged("0:10").open_take(desk.at("t.abc"), None).err().unwrap();
    assert!(error.problem().contains("from 1001 to 1008"), "{error}");
    let mut runner = ranged("1007:2000");
    assert_eq!(frames_with(&mut runner, &desk.at("t.usda")).len(), 2);
    assert!(warned(&runner, "beyond the take"));
    assert!(
        runner.convert(&rig, None, desk.at("rig.usda")).unwrap_err().problem().contains("--range")
    );
}

#[test]
fn a_range_is_read_as_people_type_it() {
    let ends = |text: &str| text.parse::<FrameRange>().ok().map(|range| (range.first, range.last));
    for text in ["1:5", "1-5", " 1 .. 5 ", "1–5"] {
        assert_eq!(ends(text), Some((Some(1), Some(5))), "{text}");
    }
    assert_eq!(
        [ends("-5--2"), ends("-5:"), ends(":7"), ends("3")].map(Option::unwrap),
        [(Some(-5), Some(-2)), (Some(-5), None), (None, Some(7)), (Some(3), Some(3))]
    );
    assert_eq!(["", "5:1", "a:b", "1:2:3"].map(ends), [None; 4]);
}

#[test]
fn the_surface_tools_give_the_same_as_on_a_pc2() {
    let (desk, original) = (Desk::new(), sheet(&["a", "b"]));
    let [rig, clip] = desk.save(&original, &performance(&original, 3, None));
    let mut settings = SurfaceSettings::default();
    settings.rest = Some(rig.clone());
    settings.mask = Some(desk.write("mask.json", "[14, 15]").display().to_string());
    let results = ["pc2", "abc", "usdz"].map(|ending| {
        let [take, relaxed, mended] =
            ["take", "relaxed", "mended"].map(|name| desk.at(&format!("{name}.{ending}")));
        let mut runner = Runner::default();
        runner.bake(&rig, &clip, desk.at("baked.abc")).unwrap();
        runner.convert(desk.at("baked.abc"), None, &take).unwrap();
        runner.relax(&take, &relaxed, &settings, &RelaxOptions::default()).unwrap();
        runner.bandage(&relaxed, &mended, &settings, &BandageOptions::default()).unwrap();
        runner.settings.units = Some(Units::Centimeters);
        frames_with(&mut runner, &mended)
    });
    assert!(results[0][1][14].distance(played(&rig, &clip)[1][14]) > 1e-4);
    results[1..].iter().for_each(|result| assert_close(result, &results[0], "mended"));
}

/// Frames with these numbers of points, at uneven times.
struct Irregular(TakeInfo, Vec<usize>);

impl Take for Irregular {
    fn info(&self) -> &TakeInfo {
        &self.0
    }

    fn read(&self, index: usize, frame: &mut Frame) -> mimique_core::Result<()> {
        frame.points = (1..=self.1[index])
            .map(|point| Vec3::new(point as f32, index as f32, 1.0) * 0.01)
            .collect();
        Ok(())
    }
}

#[test]
fn frames_that_differ_in_size_are_clouds_at_their_own_times() {
    let (desk, counts) = (Desk::new(), vec![40, 55, 0, 47]);
    let mut info = TakeInfo::new(TakeKind::Cloud, 4, 40);
    (info.rate, info.start_frame) = ("25".parse().ok(), Some(-10.0));
    info.times = vec![0.0, 0.04, 0.08, 0.2];
    let (take, progress, warnings) =
        (Irregular(info, counts), Progress::default(), &mut Warnings::new());
    mimique_alembic::write(&desk.at("c.abc"), &take, Default::default(), None, &progress, warnings)
        .unwrap();
    mimique_usd::write_take(
        &desk.at("c.usda"),
        &take,
        Default::default(),
        None,
        &progress,
        warnings,
    )
    .unwrap();
    for name in ["c.abc", "c.usda"] {
        let info = Runner::default().info(desk.at(name)).unwrap().take.unwrap();
        assert_eq!(
            (info.kind, info.rate, info.start_frame),
            (TakeKind::Cloud, take.0.rate, Some(-10.0))
        );
        assert!((info.time(3) - 0.2).abs() < 1e-9);
        let read = frames(&desk.at(name));
        assert_eq!(read.iter().map(Vec::len).collect::<Vec<_>>(), take.1);
        assert_eq!(frames_with(&mut ranged("-7:"), &desk.at(name)), read[3..]);
    }
}

#[test]
fn mayas_cache_is_a_take_and_a_mesh() {
    let Some(path) = mimique_testkit::data("alembic/Bone_Anim.abc") else { return };
    let (desk, mut runner) = (Desk::new(), Runner::default());
    let info = runner.info(&path).unwrap().take.unwrap();
    assert_eq!(
        (info.frame_count, info.point_count, info.start_frame, info.rate),
        (400, 754, Some(1.0), "24".parse().ok())
    );
    let mesh = runner.open_rig(&path).unwrap().mesh;
    assert!(warned(&runner, "only the first of its"));
    let corners = |triangle: &[u32; 3]| triangle.map(|vertex| mesh.points[vertex as usize]);
    let volume: f32 =
        mesh.polygons.triangles().iter().map(corners).map(|[a, b, c]| a.dot(b.cross(c))).sum();
    assert!(volume > 0.0, "its faces look outwards");
    runner.convert(&path, None, desk.at("first.glb")).unwrap();
    assert_eq!(runner.open_rig(desk.at("first.glb")).unwrap().mesh.polygons, mesh.polygons);
    runner.convert(&path, None, desk.at("copy.abc")).unwrap();
    runner.settings.format = Some(Format::Usdz);
    assert_eq!(runner.convert(&path, None, desk.at("folder/")).unwrap().frames, Some(400));
    assert_close(&frames(&desk.at("copy.abc")), &frames(&path), "the copy");
}

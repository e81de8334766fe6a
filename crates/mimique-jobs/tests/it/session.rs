//! Fitting and rigging in memory, on a synthetic sheet of skin and on the macaque.

use std::path::Path;

use glam::{Vec3, vec3};
use mimique_core::{ErrorKind, Progress, Warnings};
use mimique_jobs::session::fitting::{
    self, FitOptions, GazeSource, HeadMotion, Initial, Preview, Recipe, Role, Splines,
};
use mimique_jobs::session::rigging::{self, Brush, Dab, Sculptor, Stroke, Tool};
use mimique_jobs::{BandageOptions, RelaxOptions, Runner};
use mimique_mesh::{Mask, Mesh, SurfacePoint};
use mimique_rig::{ClosureKind, MemoryTake, Rate, Rig, Shape, TakeKind, Units};
use proptest::prelude::*;

const NAMES: [&str; 4] = ["jawOpen", "mouthSmile", "mouthSmileLeft", "mouthSmileRight"];

/// A flat grid of quads, 20 cm across.
fn grid(across: u32, down: u32) -> Mesh {
    let mut mesh = Mesh::default();
    let share = |at: u32, count: u32| 0.2 * at as f32 / (count - 1) as f32 - 0.1;
    for vertex in 0..across * down {
        mesh.points.push(vec3(share(vertex % across, across), share(vertex / across, down), 0.0));
        if vertex % across + 1 < across && vertex / across + 1 < down {
            mesh.polygons.push(&[0, 1, across + 1, across].map(|step| vertex + step));
        }
    }
    mesh
}

/// The grid, with a bump for each of `NAMES`. The last two mirror each other.
fn sheet() -> Rig {
    let mesh = grid(21, 21);
    let centers = [(0.0, -0.05), (0.0, 0.05), (0.05, 0.0), (-0.05, 0.0)];
    let bump = |(name, (x, y)): (&str, (f32, f32))| {
        let height = |point: &Vec3| (1.0 - point.distance(vec3(x, y, 0.0)) / 0.045).max(0.0);
        Shape::from_offsets(name, mesh.points.iter().map(|point| Vec3::Z * 0.01 * height(point)))
    };
    Rig::new(mesh.clone(), NAMES.into_iter().zip(centers).map(bump).collect()).unwrap()
}

fn fixture() -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/fit-v1.toml")
}

fn parse(text: &str, rig: &Rig) -> mimique_core::Result<Recipe> {
    Recipe::parse(text, Path::new(""), Some(rig), &mut Warnings::new())
}

#[test]
fn the_first_version_of_fit_settings_reads_and_writes_back_the_same() {
    let rig = Rig::new(grid(4, 3), Vec::new()).unwrap();
    let recipe = Recipe::read(&fixture(), Some(&rig), &mut Warnings::new()).unwrap();
    let options = &recipe.options;
    assert_eq!((options.head, &options.initial), (HeadMotion::Fixed, &Initial::Prefit));
    assert_eq!((options.closure_weight, options.closure_distance_mm), (3.0, 6.0));
    assert_eq!(options.gaze.source, GazeSource::Fit);
    assert_eq!(options.gaze.left.max_degrees, [Some(35.0), None, None, Some(20.0)]);
    assert_eq!(options.regularization, [("mouth*".into(), 0.05), ("mouthClose".into(), 0.0)]);
    assert_eq!(options.mask.as_ref().unwrap().weights()[7..], [1.0, 0.0, 0.5, 0.0, 0.0]);
    assert_eq!(options.markers.map.as_ref().unwrap()[0], ("chin".into(), SurfacePoint::vertex(1)));
    assert_eq!((recipe.splines[0].kind, recipe.splines[0].samples), (ClosureKind::Lips, 5));
    assert_eq!(recipe.take_rate, Rate::new(30000, 1001));
    assert_eq!(
        (recipe.take_units, recipe.tracking.components),
        (Some(Units::Centimeters), Some(4))
    );
    assert_eq!(recipe.text(&rig).unwrap(), std::fs::read_to_string(fixture()).unwrap());
    assert!(Recipe::is_file(&fixture()));
    assert_eq!(parse("version = 1", &rig).unwrap(), Recipe::default());
}

#[test]
fn bad_fit_settings_name_the_line_and_the_way_out() {
    let rig = sheet();
    for (text, words) in [
        ("\n", "it holds no settings"),
        ("version = 2", "line 1: it has version 2"),
        ("\nsmothing = 2", "line 2: there is no key \"smothing\"; did you mean \"smoothing\"?"),
        ("shape_weight = -1", "the shape weight is -1"),
        ("head = 'still'", "use one of solve, fixed"),
        ("vertices = 12", "a mesh of 12 vertices, and this has 441"),
        ("[mask]\n441 = 1", "line 2: there is no vertex 441"),
        ("[mask]\n4 = -1", "weights of zero or more"),
        ("input_fps = 0", "line 1"),
        ("[closures.nose]", "use one of lips, left_lids, right_lids"),
        ("[closures.lips]\nupper = [1, 2]\nlower = [3, 4]\nsamples = 0", "1 to 1000"),
    ] {
        let error = parse(text, &rig).unwrap_err();
        assert!(error.to_string().contains(words), "{text}: {error}");
        assert_eq!(error.kind(), ErrorKind::Input, "{text}");
    }
}

proptest! {
    #![proptest_config(mimique_testkit::seeded(48))]

    #[test]
    fn fit_settings_survive_their_file(
        weights in prop::collection::vec(prop_oneof![Just(0.0f32), Just(1.0), 0.0f32..1.0], 12),
        name in "[!-~é\u{7f}\u{3042}]{1,8}",
        (weight, u) in (0.0..1e6, 0.0f32..0.5),
    ) {
        let (rig, mut recipe) = (Rig::new(grid(4, 3), Vec::new()).unwrap(), Recipe::default());
        let (options, point) = (&mut recipe.options, SurfacePoint::on_triangle([0, 1, 5], u, 0.3));
        (options.mask, options.smoothing) = (Some(Mask::new(weights)), weight);
        (options.exclude, options.regularization) = (vec![name.clone()], vec![(name.clone(), weight)]);
        options.markers.map = Some(vec![(name, point)]);
        recipe.splines.push(Splines { upper: vec![point], ..Splines::new(ClosureKind::LeftLids) });
        prop_assert_eq!(parse(&recipe.text(&rig).unwrap(), &rig).unwrap(), recipe);
    }

    #[test]
    fn a_role_goes_to_one_control_whatever_the_patterns(
        changes in prop::collection::vec((0..4usize, 0..3usize), 1..8),
        lists in prop::array::uniform3(prop::sample::subsequence(
            vec!["mouth*", "*Left", "jaw_open", "mouthSmile"], 0..3)),
    ) {
        let (graph, mut options) = (sheet().graph, FitOptions::default());
        let [include, exclude, pulled] = lists.map(|list| list.into_iter().map(String::from));
        (options.include, options.exclude) = (include.collect(), exclude.collect());
        options.regularization = pulled.map(|pattern| (pattern, 0.5)).collect();
        let mut expected = fitting::roles(&graph, &options);
        for (control, role) in changes {
            expected[control] = [Role::Fitted, Role::Excluded, Role::Regularized][role];
            fitting::set_role(&graph, &mut options, control, expected[control]);
            prop_assert_eq!(&fitting::roles(&graph, &options), &expected);
        }
    }
}

#[test]
fn one_frame_is_solved_and_its_error_lies_where_the_take_strays() {
    let (rig, planted) = (sheet(), [0.3, 0.0, 0.8, 0.5]);
    let mut strayed = rig.pose(&planted);
    strayed[0].z += 0.003;
    let take = MemoryTake::new(TakeKind::Mesh, vec![rig.pose(&[0.0; 4]), strayed]);
    let (mut recipe, warnings) = (Recipe::default(), &mut Warnings::new());
    (recipe.options.head, recipe.options.exact) = (HeadMotion::Fixed, true);
    let fitter = recipe.fitter(&rig, None, warnings).unwrap();
    let preview = Preview::new((&rig, &fitter), &take, warnings).unwrap();
    let frame = preview.solve(1, &recipe.tracking, &Progress::default()).unwrap();
    assert!(frame.controls.iter().zip(planted).all(|(found, own)| (found - own).abs() < 1e-4));
    assert!((frame.vertex_error[0] - 0.003).abs() < 1e-6);
    assert!(frame.vertex_error[1..].iter().all(|&error| error < 1e-6));
    assert!(preview.solve(2, &recipe.tracking, &Progress::default()).is_err());

    let whole = fitting::fit(&mut Runner::default(), (&rig, None), &take, &recipe, true).unwrap();
    let [usual, most] = frame.errors().unwrap();
    let diagnosis = whole.diagnosis.unwrap();
    assert!((diagnosis.rms_error[1] - usual).abs() + (diagnosis.max_error[1] - most).abs() < 1e-6);
}

#[test]
fn a_cloud_s_error_is_its_distance_from_the_skin() {
    let rig = sheet();
    let half = grid(60, 60).points.into_iter().filter(|point| point.x < 0.0);
    let take = MemoryTake::new(TakeKind::Cloud, vec![half.map(|p| p + Vec3::Z * 0.002).collect()]);
    let fitter = Recipe::default().fitter(&rig, None, &mut Warnings::new()).unwrap();
    let preview = Preview::new((&rig, &fitter), &take, &mut Warnings::new()).unwrap();
    let errors = preview.measure(0, vec![0.0; 4], Default::default()).unwrap().vertex_error;
    for (point, error) in rig.mesh.points.iter().zip(errors).filter(|pair| pair.0.x.abs() > 0.009) {
        assert!(
            if point.x < 0.0 { (error - 0.002).abs() < 1e-6 } else { error.is_nan() },
            "{point}"
        );
    }
}

#[test]
fn skin_that_lies_under_other_skin_has_no_error_from_a_cloud() {
    let mut mesh = grid(21, 21);
    mesh.points.extend([0.0, 0.0005, 0.001].map(|x| vec3(x, x * x * 1e3, -0.003)));
    mesh.polygons.push(&[441, 442, 443]);
    let lift = Shape::from_offsets("lift", mesh.points.iter().map(|_| Vec3::Z * 0.01));
    let rig = Rig::new(mesh, vec![lift]).unwrap();
    let take = MemoryTake::new(TakeKind::Cloud, vec![grid(61, 61).points]);
    let fitter = Recipe::default().fitter(&rig, None, &mut Warnings::new()).unwrap();
    let preview = Preview::new((&rig, &fitter), &take, &mut Warnings::new()).unwrap();
    let frame = preview.measure(0, vec![0.0], Default::default()).unwrap();
    assert!(frame.vertex_error[441..].iter().all(|error| error.is_nan()));
    assert_eq!(frame.errors(), Some([0.0; 2]));
}

#[test]
fn a_glance_is_fitted_on_an_avatar_whose_file_leaves_its_eye_joints_undriven() {
    let Some(avatar) = mimique_testkit::data("avatar/Asian_F_1_Casual.glb") else { return };
    let (folder, mut runner) = (tempfile::tempdir().unwrap(), Runner::default());
    let [clip, take, fitted] = ["a.csv", "a.pc2", "b.json"].map(|name| folder.path().join(name));
    std::fs::write(&clip, "time,eyeLookOutLeft\n0,0\n0.05,0.6\n").unwrap();
    runner.bake(&avatar, &clip, &take).unwrap();
    runner.fit(&avatar, &[take], &fitted, &Default::default(), |_, _| ()).unwrap();
    let glance = runner.open_clip(fitted).unwrap().curve("eyeLookOutLeft").unwrap().value_at(0.05);
    assert!((glance - 0.6).abs() < 0.02, "{glance}");
}

#[test]
fn drawn_splines_replace_the_closure_of_their_kind_alone() {
    let (rig, mut recipe) = (mimique_heads::macaque(), Recipe::default());
    let found = rig.find_anatomy();
    let stations = &found.closure(ClosureKind::Lips).unwrap().stations;
    let [upper, lower] =
        [0, 1].map(|side| stations.iter().map(|s| s.contact_points()[side]).collect());
    recipe.splines = vec![
        Splines { kind: ClosureKind::Lips, upper, lower, samples: 4 },
        Splines::new(ClosureKind::LeftLids),
    ];
    let mut warnings = Warnings::new();
    let fitter = recipe.fitter(&rig, Some(&found), &mut warnings).unwrap();
    assert_eq!(fitter.anatomy().closure(ClosureKind::Lips).unwrap().stations.len(), 4);
    assert_eq!(
        fitter.anatomy().closure(ClosureKind::LeftLids),
        found.closure(ClosureKind::LeftLids)
    );
    assert!(warnings[0].message.contains("left lids aren't used"));
}

#[test]
fn points_are_bandaged_and_relaxed_under_their_mask_alone() {
    let rest = grid(9, 9);
    let mask: Vec<f32> = (0..81).map(|vertex| f32::from(vertex == 40)).collect();
    let tools = [Tool::Offsets(BandageOptions::default()), Tool::Relax(RelaxOptions::default())];
    for tool in tools {
        let mut points = rest.points.clone();
        points[40] += vec3(0.004, 0.0, 0.01);
        points[0].z = 0.01;
        rigging::edit_points(&rest, &mut points, &mask, tool).unwrap();
        assert!(points[40].distance(rest.points[40]) < 1e-5 && points[0].z == 0.01, "{tool:?}");
        assert!(rigging::edit_points(&rest, &mut points, &mask[1..], tool).is_err());
    }
}

#[test]
fn a_symmetric_stroke_on_one_side_s_shape_mends_the_other_s_too() {
    let (mut rig, [left, right]) = (sheet(), [10 * 21 + 15, 10 * 21 + 5]);
    for (shape, vertex) in [(2, left), (3, right)] {
        let mut offsets = rig.shapes[shape].dense(441);
        offsets[vertex].z += 0.02;
        rig.shapes[shape].set_offsets(offsets);
    }
    let (sculptor, before) = (Sculptor::new(&rig), rig.clone());
    let (mut shown, mut mask) = (rig.pose(&rigging::shape_pose(&rig, Some(2))), vec![0.0; 441]);
    let at = SurfacePoint::vertex(left as u32);
    sculptor.dab(&shown, Dab { at, radius: 0.03, goes_through: false }, &mut mask);
    let brush = Brush::Bandage(BandageOptions::default());
    let stroke = Stroke { brush, shape: Some(2), mask, symmetric: true };
    sculptor.preview(&rig, &stroke, &mut shown).unwrap();
    sculptor.apply(&mut rig, &stroke).unwrap();

    assert!(rig.shapes[2].offset(left).z < 0.011);
    assert!(rig.shapes[2].offset(left).distance(rig.shapes[3].offset(right)) < 1e-6);
    assert!(rig.shapes[..2] == before.shapes[..2] && rig.mesh == before.mesh);
    let posed = rig.pose(&[0.0, 0.0, 1.0, 0.0]);
    assert!(posed.iter().zip(shown).all(|(made, shown)| made.distance(shown) < 1e-6));
}

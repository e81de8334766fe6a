//! Builds from takes and from real heads, and builds that must fail.

use std::sync::LazyLock;

use glam::{DQuat, DVec3, Vec3};
use mimique_core::{ErrorKind, Progress, Warnings};
use mimique_mesh::{Mesh, Pose};
use mimique_muscle::{Built, build};
use mimique_retarget::Head;
use mimique_rig::{MemoryTake, Rig, TakeKind};

use crate::support::*;

fn bare() -> Rig {
    Rig::new(Mesh::new(MACAQUE.mesh.points.clone(), MACAQUE.mesh.polygons.clone()), Vec::new())
        .unwrap()
}

fn take(poses: &[Vec<f64>]) -> MemoryTake {
    let frame = |(index, pose): (usize, &Vec<f64>)| {
        let time = index as f64;
        let rotation =
            DQuat::from_scaled_axis(0.2 * DVec3::new(time.sin(), (2.0 * time).cos(), 0.3));
        let head = Pose { rotation, translation: DVec3::X * 0.02 * (3.0 * time).sin() };
        MACAQUE.pose(pose).iter().map(|point| head.apply(point.as_dvec3()).as_vec3()).collect()
    };
    MemoryTake::new(TakeKind::Mesh, poses.iter().enumerate().map(frame).collect())
}

/// The macaque with no controls, which states its anatomy since no face is found in a muzzle.
fn performer() -> Rig {
    let mut rig = bare();
    rig.anatomy = MACAQUE.anatomy.clone();
    rig
}

fn learnt_from_a_take(threads: usize) -> Built {
    let (head, take) = (performer(), take(&performance(&MACAQUE, 200, 1)));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    pool.install(|| built(&head, &[&take], &small()).unwrap())
}

pub static ACTOR: LazyLock<Built> = LazyLock::new(|| learnt_from_a_take(2));

#[test]
fn a_bare_head_learns_from_a_moving_take_and_repeats_on_any_number_of_threads() {
    let (one, two) = (learnt_from_a_take(1), &ACTOR);
    assert!(one.rig == two.rig);
    assert_eq!((one.report.poses, one.report.left_out), (182, 18));
    assert!(one.report.rms_error < 0.15e-3, "{:?}", one.report);
}

#[test]
fn what_is_missing_is_named() {
    let refusal = |rig: &Rig, take: Option<MemoryTake>| {
        let takes: Vec<_> = take.iter().map(|take| take as _).collect();
        built(rig, &takes, &small()).unwrap_err().to_string()
    };
    let (head, opening) =
        (performer(), |step| controls(&MACAQUE, &[("jawOpen", f64::from(step) / 30.0)]));
    assert!(refusal(&head, None).contains("supply takes"));
    assert!(refusal(&head, Some(take(&performance(&MACAQUE, 5, 1)))).contains("only 5 poses"));
    assert!(
        refusal(&head, Some(take(&(0..30).map(opening).collect::<Vec<_>>())))
            .contains("too much alike")
    );
    assert!(refusal(&head, Some(take(&vec![opening(0); 30]))).contains("jaw never opens"));
    let other = MemoryTake::new(TakeKind::Mesh, vec![vec![Vec3::ZERO; 7]; 30]);
    assert!(refusal(&head, Some(other)).contains("7 "));
    let markers = MemoryTake::new(TakeKind::Markers, vec![vec![Vec3::ZERO; 7]; 30]);
    assert!(refusal(&head, Some(markers)).contains("markers"));
    let sheet = Mesh::new(vec![Vec3::ZERO, Vec3::X, Vec3::Y], [[0, 1, 2]].into_iter().collect());
    assert!(refusal(&Rig::new(sheet, Vec::new()).unwrap(), None).contains("landmark file"));
    assert!(refusal(*MODEL, None).contains("muscle rig already"));

    let progress = Progress::default();
    progress.cancel();
    let cancelled = build(&Head::new(&MACAQUE), &[], &small(), &progress, &mut Warnings::new());
    assert_eq!(cancelled.unwrap_err().kind(), ErrorKind::Cancelled);
}

#[test]
fn bones_lie_under_the_skin_and_a_users_own_take_their_place() {
    let part = |mesh: &Mesh, name: &str| {
        let group = mesh.groups.iter().find(|group| group.name == name).unwrap();
        Mesh::new(
            mesh.points.clone(),
            group.polygons.iter().map(|&p| mesh.polygons.get(p as usize)).collect(),
        )
    };
    let skin =
        mimique_mesh::SurfaceIndex::new(&MACAQUE.mesh.points, &MACAQUE.mesh.polygons.triangles())
            .unwrap();
    let eye = MACAQUE.anatomy.left_eye.as_ref().unwrap();
    let forehead_depth = |anatomy: &Mesh| {
        let skull = part(anatomy, "skull");
        let bone =
            mimique_mesh::SurfaceIndex::new(&skull.points, &skull.polygons.triangles()).unwrap();
        let from = eye.center + Vec3::new(0.0, 1.6 * eye.radius, 0.2);
        bone.cast(from, -Vec3::Z).unwrap().1 - skin.cast(from, -Vec3::Z).unwrap().1
    };
    let usual = forehead_depth(&BUILT.anatomy);
    assert!((0.001..0.01).contains(&usual), "{usual}");
    assert_eq!(BUILT.anatomy.groups.len(), 180);

    let (mut options, mut skull) = (small(), part(&BUILT.anatomy, "skull"));
    skull.points.iter_mut().for_each(|point| point.z -= 0.003);
    options.skull = Some(skull);
    let own = built(&performer(), &[&take(&performance(&MACAQUE, 25, 1))], &options).unwrap();
    assert!((forehead_depth(&own.anatomy) - usual - 0.003).abs() < 1e-3);
}

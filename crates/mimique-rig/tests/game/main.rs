//! What a game does with this crate alone: it reads a pack, and plays it without allocating.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::Arc;

use mimique_rig::glam::{DQuat, DVec3, Vec3, vec2, vec3};
use mimique_rig::{
    Alias, BakedTake, BindOptions, Binding, Clip, Curve, Drive, FaceGraph, Frame, HeadKey,
    Interval, Joint, Key, Link, LinkFunction, Mesh, Node, Op, Owner, Pack, Player, Pose, Rate,
    Relaxation, Rig, Shape, Take,
};
use proptest::prelude::*;

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call goes to the system's allocator unchanged. `realloc` calls `alloc`.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// A sheet with every kind of link, a relaxation, and a jaw on a head on a body.
fn rig() -> Rig {
    let points: Vec<Vec3> =
        (0..25).map(|v| vec3((v % 5) as f32, (v / 5) as f32, 0.0) / 16.0).collect();
    let quads = (0..20u32).filter(|v| v % 5 < 4).map(|v| [v, v + 1, v + 6, v + 5]).collect();
    let mut mesh = Mesh::new(points, quads);
    (mesh.uvs, mesh.corner_uvs) = (vec![vec2(0.25, 0.5)], vec![0; 64]);
    let bump = |name, at, by| Shape::from_offsets(name, (0..25).map(|v| by * f32::from(v == at)));
    let shapes = vec![
        bump("jawOpen", 12, Vec3::NEG_Y / 32.0),
        bump("mouthSmileLeft", 13, Vec3::X / 32.0),
        bump("both", 17, Vec3::Z / 64.0),
    ];
    let mut rig = Rig::new(mesh, shapes).unwrap();
    let functions = [
        LinkFunction::Linear { slope: 0.5, offset: 0.125 },
        LinkFunction::ClampedLinear { slope: 2.0, offset: 0.25, min: 0.0, max: 0.5 },
        LinkFunction::PiecewiseLinear(vec![[0.0, 0.0], [0.5, 1.0], [1.0, 0.0]]),
        LinkFunction::Quadratic(0.5),
        LinkFunction::Cubic(0.25),
        LinkFunction::SquareRoot(0.75),
        LinkFunction::Negate,
        LinkFunction::Inverse,
        LinkFunction::Constant(0.125),
        LinkFunction::Corrective(0.5),
    ];
    let pair = || [0, 1].map(|from| Link::new(from, LinkFunction::IDENTITY)).to_vec();
    rig.graph = FaceGraph::new(vec![
        Node::control("jawOpen"),
        Node::control("mouthSmileLeft"),
        Node::derived("both", Op::Product, pair()),
        Node::derived("either", Op::Max, pair()),
        Node::derived("all", Op::Min, functions.map(|f| Link::new(0, f)).to_vec()),
    ])
    .unwrap();
    rig.relaxations.push(Relaxation::new("cheek", 3, [0.5; 25]));
    let mut jaw = Joint::new("jaw", Some(0), DVec3::new(0.125, 0.125, -0.0625));
    jaw.drives.push(Drive::new(0, DVec3::X / 4.0, DVec3::Z / 128.0));
    rig.skeleton.joints = vec![Joint::new("head", None, DVec3::Y / 16.0), jaw];
    for vertex in 0..25 {
        rig.skeleton.skin.push((vertex >= 5).then_some((u32::from(vertex < 15), 1.0)));
    }
    rig.aliases.push(Alias::new("grin", "mouthSmileLeft", 0.5));
    rig.validate().map(|()| rig).unwrap()
}

fn pack() -> Pack {
    let mut clip = Clip::default();
    let mut grin =
        Curve::new("grin", vec![Key::new(0.0, 0.0, 0.0, 0.0), Key::new(1.0, 1.0, 0.5, 0.0)]);
    grin.owner = Owner::Artist;
    clip.curves = vec![Curve::from_samples("JawOpen", [(0.0, 0.0), (0.5, 1.0), (1.0, 0.25)]), grin];
    let turned = Pose { rotation: DQuat::from_xyzw(0.0, 0.6, 0.0, 0.8), translation: DVec3::X };
    clip.head = vec![HeadKey::new(0.0, Pose::IDENTITY), HeadKey::new(1.0, turned)];
    clip.words = vec![Interval::new(0.0, 1.0, "ah")];
    clip.phones = vec![Interval::new(0.0, 1.0, "AA")];
    clip.audio = Some("ah.wav".into());
    Pack::new(rig(), vec![("hello".into(), clip)])
}

#[test]
fn no_frame_allocates_and_each_is_what_bake_gives() {
    let Pack { rig, clips, .. } = Pack::from_bytes(&pack().to_bytes()).unwrap();
    let (rig, clip) = (Arc::new(rig), &clips[0].1);
    assert!(rig.neck().is_some());
    let binding = Binding::new(&rig, clip, &BindOptions::default()).unwrap();
    let baked = BakedTake::new(&rig, clip, &binding, Rate::DEFAULT).unwrap();
    let (mut player, mut frame) = (Player::new(rig.clone()), Frame::default());
    for index in (0..=60).chain([45, 3]) {
        let start = ALLOCATIONS.get();
        baked.read(index, &mut frame).unwrap();
        let before = ALLOCATIONS.get();
        assert!(before > start, "the count sees the way that allocates");

        player.play(clip, &binding, Rate::DEFAULT.time(index));
        let is_same = player.points() == frame.points;
        let (controls, corrective) = (player.controls(), player.shape_weights().last());
        let is_product = corrective == Some((controls[0] * controls[1]) as f32);
        assert_eq!(ALLOCATIONS.get(), before, "frame {index}");
        assert!(is_same && is_product, "frame {index}");
    }
}

#[test]
fn weights_and_motions_alone_give_the_same_mesh() {
    let mut rig = rig();
    rig.relaxations.clear();
    let mut player = Player::new(&rig);
    let head = Pose { rotation: DQuat::from_rotation_y(0.3), translation: DVec3::Y };
    player.pose(head, |controls| controls.fill(0.5));
    for (vertex, posed) in player.points().to_vec().into_iter().enumerate() {
        let shapes = rig.shapes.iter().zip(player.shape_weights());
        let offset: Vec3 = shapes.map(|(shape, weight)| shape.offset(vertex) * weight).sum();
        let shaped = (rig.mesh.points[vertex] + offset).as_dvec3();
        let joint = rig.skeleton.skin.of(vertex).first();
        let skinned = joint.map_or(shaped, |j| player.joint_motions()[j.0 as usize].apply(shaped));
        assert!(player.root_motion().apply(skinned).distance(posed.as_dvec3()) < 1e-6);
    }
}

const FIXTURE: &[u8] = include_bytes!("../fixtures/pack-1.mqpack");

#[test]
fn version_1_opens_and_a_later_one_asks_for_an_upgrade() {
    assert_eq!(Pack::from_bytes(FIXTURE).unwrap(), pack());
    let mut later = FIXTURE.to_vec();
    later[12] = 2;
    assert_eq!(Pack::from_bytes(&later).unwrap_err().advice(), "upgrade Mimique");
    assert!((0..FIXTURE.len()).all(|length| Pack::from_bytes(&FIXTURE[..length]).is_err()));
}

proptest! {
    #![proptest_config(mimique_testkit::seeded(3000))]

    #[test]
    fn a_damaged_pack_is_refused_or_plays(at in 0..FIXTURE.len(), byte: u8) {
        let mut bytes = FIXTURE.to_vec();
        bytes[at] = byte;
        if let Ok(Pack { rig, clips, .. }) = Pack::from_bytes(&bytes)
            && let Ok(binding) = Binding::new(&rig, &clips[0].1, &BindOptions::default())
        {
            let mut player = Player::new(&rig);
            player.play(&clips[0].1, &binding, 0.4);
            prop_assert_eq!(player.points().len(), 25);
        }
    }
}

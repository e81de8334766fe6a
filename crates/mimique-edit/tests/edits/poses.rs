use std::sync::LazyLock;

use glam::Vec3;
use mimique_edit::{Dragger, Jaw, JawPlane};
use mimique_mesh::SurfacePoint;
use mimique_rig::{FaceGraph, Link, LinkFunction, Rig};

static RIG: LazyLock<Rig> = LazyLock::new(mimique_heads::macaque);

fn control(name: &str) -> usize {
    RIG.graph.control_index(RIG.graph.find(name).unwrap()).unwrap()
}

/// The point that `name` moves most, and where `value` takes it.
fn pulled(name: &str, value: f64) -> (SurfacePoint, Vec3) {
    let mut pose = RIG.graph.defaults();
    let rest = RIG.pose(&pose);
    pose[control(name)] = value;
    let posed = RIG.pose(&pose);
    let vertex = (0..rest.len()).max_by_key(|&v| rest[v].distance(posed[v]).to_bits()).unwrap();
    (SurfacePoint::vertex(vertex as u32), posed[vertex])
}

#[test]
fn skin_that_is_pulled_as_a_control_moves_it_finds_that_control() {
    let dragger = Dragger::new(&RIG);
    for name in ["mouthSmileLeft", "browOuterUpRight", "jawOpen", "eyeBlinkLeft", "cheekPuff"] {
        let (drag, rest) = (pulled(name, 0.7), RIG.graph.defaults());
        let travel = drag.0.position(&RIG.pose(&rest)).distance(drag.1);
        let moved = [0.0, 1.0].map(|firmness| {
            let mut pose = rest.clone();
            let short = dragger.drag(&RIG, &mut pose, &[drag], &[], firmness);
            let real = drag.0.position(&RIG.pose(&pose)).distance(drag.1);
            assert!((short - real).abs() < 1e-5, "{name}: {short} for {real}");
            assert!(real < travel * if firmness == 0.0 { 0.02 } else { 0.25 }, "{name}: {real}");
            assert!(pose[control(name)] > 0.2, "{name}: {}", pose[control(name)]);
            assert!(RIG.graph.controls().zip(&pose).all(|(n, v)| (n.min..=n.max).contains(v)));
            pose.iter().zip(&rest).filter(|(new, old)| new != old).count()
        });
        assert!(moved[1] <= moved[0].min(8), "{name}: {moved:?}");
    }
}

#[test]
fn a_pin_holds_while_the_skin_near_it_is_pulled() {
    let (dragger, rest) = (Dragger::new(&RIG), RIG.graph.defaults());
    let (drag, pin) = (pulled("mouthLowerDownLeft", 0.8), pulled("mouthLowerDownRight", 1.0).0);
    let [free, held] = [&[][..], &[pin]].map(|pins| {
        let mut pose = rest.clone();
        dragger.drag(&RIG, &mut pose, &[drag], pins, 0.3);
        pin.position(&RIG.pose(&pose)).distance(pin.position(&RIG.pose(&rest)))
    });
    assert!(held < 0.1 * free && held < 1e-4, "{held} against {free}");
}

#[test]
fn a_jaw_that_another_control_opens_is_known_to_be_open() {
    let (mut rig, mut nodes) = (RIG.clone(), RIG.graph.nodes().to_vec());
    let [open, puff] = ["jawOpen", "cheekPuff"].map(|name| RIG.graph.find(name).unwrap());
    nodes[open].links.push(Link::new(puff, LinkFunction::scale(0.25)));
    rig.graph = FaceGraph::new(nodes).unwrap();
    let (jaw, mut pose) = (Jaw::new(&rig).unwrap(), rig.graph.defaults());
    pose[control("cheekPuff")] = 1.0;
    assert_eq!(jaw.get(&pose), [0.25, 0.0, 0.0]);
    jaw.set(&mut pose, [0.75, 0.0, 0.0]);
    assert_eq!((jaw.get(&pose)[0], pose[control("jawOpen")]), (0.75, 0.5));
}

#[test]
fn the_chin_goes_where_it_is_sent_and_no_further_than_the_envelope() {
    let jaw = Jaw::new(&RIG).unwrap();
    for (plane, numbers) in [(JawPlane::Front, [0.4, -0.6, 0.0]), (JawPlane::Side, [0.7, 0.0, 0.5])]
    {
        let mut pose = RIG.graph.defaults();
        jaw.set(&mut pose, numbers);
        let chin = jaw.chin().position(&RIG.pose(&pose));
        assert!(jaw.place(plane, numbers).distance(chin) < 2e-4);
        for found in [jaw.get(&pose), jaw.reach(plane, [0.0; 3], chin)] {
            assert!(found.iter().zip(numbers).all(|(a, b)| (a - b).abs() < 0.05), "{found:?}");
        }
    }
    let mut pose = RIG.graph.defaults();
    jaw.set(&mut pose, [2.0, 5.0, 0.0]);
    assert_eq!([pose[control("jawOpen")], pose[control("jawLeft")]], [1.0, 0.25]);
    assert!(Jaw::new(&Rig::new(RIG.mesh.clone(), Vec::new()).unwrap()).is_none());
}

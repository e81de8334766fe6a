//! Live capture from datagrams to poses, without sockets or clocks.

mod conditioning;
mod live_link;
mod vmc;

use std::io::Read;
use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;

use glam::{DVec3, Vec3};
use mimique_live::{Addresses, Frame, Puppet, PuppetOptions, Receiver};
use mimique_rig::{Mesh, Rig, Shape};
use proptest::prelude::*;

const HERE: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);
const PIVOT: DVec3 = DVec3::new(0.1, 1.5, 0.0);

/// The packets of a real Live Link Face session. The file counts them, and gives each its length.
fn recording() -> Option<Vec<Vec<u8>>> {
    let file = std::fs::File::open(mimique_testkit::data("live-link/dao.gesichter")?).unwrap();
    let mut bytes = Vec::new();
    flate2::read::GzDecoder::new(file).read_to_end(&mut bytes).unwrap();
    let mut rest = &bytes[5..];
    let packet = || {
        let length = u32::from_be_bytes(rest.split_off(..4)?.try_into().unwrap());
        rest.split_off(..length as usize).map(<[u8]>::to_vec)
    };
    Some(std::iter::from_fn(packet).collect())
}

/// A Live Link packet at a frame of 60 a second, with some of its 61 numbers set.
fn packet(subject: &str, frame: i32, numbers: &[(usize, f32)]) -> Vec<u8> {
    let mut bytes = vec![6];
    for text in ["phone", subject] {
        bytes.extend((text.len() as u32).to_be_bytes().into_iter().chain(text.bytes()));
    }
    bytes.extend([frame, 0, 60, 1].into_iter().flat_map(i32::to_be_bytes).chain([61]));
    let number = |place| numbers.iter().find(|each| each.0 == place).map_or(0.0, |each| each.1);
    bytes.extend((0..61).map(number).flat_map(f32::to_be_bytes));
    bytes
}

fn value(frame: &Frame, name: &str) -> f64 {
    frame.values[frame.names.iter().position(|own| own == name).expect(name)]
}

/// A rig in which each control lifts a vertex of its own by a metre.
fn rig(controls: &[&str]) -> Rig {
    let count = controls.len();
    let lift = |(own, name): (usize, &&str)| {
        Shape::from_offsets(*name, (0..count).map(|vertex| Vec3::Y * f32::from(vertex == own)))
    };
    let mesh = Mesh::new(vec![Vec3::ZERO; count], Default::default());
    Rig::new(mesh, controls.iter().enumerate().map(lift).collect()).unwrap()
}

/// A puppet that doesn't filter.
fn puppet(rig: Rig) -> Puppet {
    let mut options = PuppetOptions::default();
    options.turns_head = true;
    Puppet::new(Arc::new(rig), Some(PIVOT), options).unwrap()
}

#[test]
fn it_listens_on_loopback_unless_told_otherwise() {
    let parse = |listen: &[&str], send: &[&str]| {
        let [listen, send] =
            [listen, send].map(|l| l.iter().map(|&t| t.into()).collect::<Vec<_>>());
        let addresses = Addresses::parse(&listen, &send).ok()?;
        Some(addresses.listen().map(|each| each.to_string()).collect::<Vec<_>>().join(" "))
    };
    assert_eq!(parse(&[], &[]).unwrap(), "127.0.0.1:11111 127.0.0.1:39539");
    assert_eq!(parse(&["5000", "localhost:5001"], &[]).unwrap(), "127.0.0.1:5000 127.0.0.1:5001");
    assert_eq!(parse(&["0.0.0.0"], &[]).unwrap(), "0.0.0.0:11111 0.0.0.0:39539");
    assert_eq!(parse(&["[::1]:7"], &[]).unwrap(), "[::1]:7");
    // It never hears its own output.
    assert_eq!(parse(&["0.0.0.0"], &["39539"]).unwrap(), "0.0.0.0:11111");
    assert_eq!(parse(&["5000"], &["127.0.0.1:5000"]), None);
    assert_eq!([parse(&["70000"], &[]), parse(&[""], &[]), parse(&[], &["0"])], [None, None, None]);
}

proptest! {
    #![proptest_config(mimique_testkit::seeded(500))]

    #[test]
    fn no_damage_gives_a_pose_that_is_not_sound(
        is_vmc: bool,
        damage in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 1..6),
        cut in prop::option::of(any::<prop::sample::Index>()),
    ) {
        let (mut puppet, mut receiver) = (puppet(rig(&["jawOpen", "blink"])), Receiver::new(None));
        let sound = packet("me", 1, &[(17, 0.5), (52, 0.2)]);
        puppet.push(Receiver::new(None).push(&sound, HERE, 0.0).remove(0));
        let mut bytes = if is_vmc { puppet.to_vmc().remove(0) } else { sound };
        damage.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = *byte);
        bytes.truncate(cut.map_or(usize::MAX, |cut| cut.index(bytes.len())));
        puppet.record();
        receiver.push(&bytes, HERE, 0.0).into_iter().for_each(|frame| puppet.push(frame));
        prop_assert!(puppet.controls().iter().all(|value| (0.0..=1.0).contains(value)));
        prop_assert!(puppet.points().iter().all(|point| point.is_finite()));
        prop_assert!(puppet.stop_recording().is_none_or(|clip| clip.validate().is_ok()));
    }
}

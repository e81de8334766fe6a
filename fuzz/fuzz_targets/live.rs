//! What arrives while a face plays: Live Link and VMC packets, and a game's packs.
#![no_main]

use std::net::Ipv4Addr;
use std::sync::{Arc, LazyLock};

use mimique_fuzz::{RIG, use_clip, use_rig};
use mimique_live::{Puppet, Receiver};
use mimique_rig::{Pack, Rig};

static SHARED: LazyLock<Arc<Rig>> = LazyLock::new(|| Arc::new(RIG.clone()));

mimique_fuzz::target!(|bytes: &[u8]| {
    if let Ok(pack) = Pack::from_bytes(bytes) {
        use_rig(&pack.rig);
        pack.clips.iter().for_each(|(_, clip)| use_clip(clip));
    }
    // The whole, and then its halves, as three datagrams. No socket is opened.
    let (mut receiver, (first, second)) = (Receiver::new(None), bytes.split_at(bytes.len() / 2));
    let push = |(datagram, time)| receiver.push(datagram, Ipv4Addr::LOCALHOST.into(), time);
    let frames: Vec<_> =
        [bytes, first, second].into_iter().zip([0.0, 0.1, 0.2]).flat_map(push).collect();
    if !frames.is_empty() {
        let mut puppet = Puppet::new(SHARED.clone(), None, Default::default()).unwrap();
        puppet.record();
        frames.into_iter().for_each(|frame| puppet.push(frame));
        assert!(puppet.points().iter().all(|point| !point.is_nan()));
        puppet.stop_recording().iter().for_each(use_clip);
    }
});

//! A performer on loopback: connecting, calibrating, recording and sending on.

use std::net::UdpSocket;
use std::time::Duration;

use egui_kittest::kittest::{NodeT, Queryable};
use mimique_jobs::Runner;
use mimique_studio::live::Start;
use mimique_studio::workspace::Tab;

use crate::driver::{Driver, options};

/// Sends Live Link packets, and knows by the VMC that comes back that each has been played.
struct Phone {
    socket: UdpSocket,
    studio: String,
    frame: i32,
}

impl Phone {
    fn new() -> Self {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        Self { socket, studio: String::new(), frame: 0 }
    }

    fn port(&self) -> String {
        self.socket.local_addr().unwrap().port().to_string()
    }

    /// Aims at the address that the panel shows.
    fn aim(&mut self, driver: &Driver) {
        let shown = driver.harness.get_by_label_contains("127.0.0.1:").accesskit_node().value();
        self.studio = shown.unwrap();
    }

    /// Holds the jaw and the left lid at these weights.
    fn hold(&mut self, driver: &mut Driver, frames: usize, [jaw, lid]: [f32; 2]) {
        let mut numbers = [0.0; 61];
        (numbers[17], numbers[0]) = (jaw, lid);
        for _ in 0..frames {
            self.frame += 1;
            let mut packet = b"\x06\0\0\0\x01p\0\0\0\x03Ada".to_vec();
            packet.extend([self.frame, 0, 60, 1].into_iter().flat_map(i32::to_be_bytes));
            packet.extend([61].into_iter().chain(numbers.into_iter().flat_map(f32::to_be_bytes)));
            self.socket.send_to(&packet, &self.studio).unwrap();
            let mut answer = [0; 1500];
            while !answer.windows(5).any(|word| word == b"Apply") {
                self.socket.recv(&mut answer).unwrap();
            }
        }
        driver.settle();
    }
}

fn shown(driver: &mut Driver, control: &str) -> f64 {
    let place = driver.desk().rig().graph.controls().position(|node| node.name == control);
    driver.desk().pose().0[place.unwrap()]
}

#[test]
fn a_performer_is_calibrated_mirrored_and_recorded_as_the_clip() {
    let (mut driver, mut phone) = (Driver::open(&["builtin:macaque"]), Phone::new());
    driver.tab(Tab::Live);
    driver.type_in("Listen on", "70000");
    driver.click("Connect");
    assert!(driver.shows("has no port"));
    driver.click("Dismiss");
    driver.type_in("Listen on", "0");
    driver.type_in("Send VMC to", &phone.port());
    driver.slide("Smoothing", 0.0);
    driver.click("Connect");
    assert!(driver.shows("Waiting"));
    phone.aim(&driver);

    phone.socket.send_to(b"nonsense", &phone.studio).unwrap();
    phone.hold(&mut driver, 1, [0.5, 0.0]);
    assert_eq!(shown(&mut driver, "jawOpen"), 0.5);
    assert!(driver.shows("\"Ada\"") && driver.shows("1 packet") && driver.shows("eyeBlinkLeft"));

    driver.click("Calibrate");
    phone.hold(&mut driver, 92, [0.5, 0.0]);
    assert_eq!(shown(&mut driver, "jawOpen"), 0.0);
    driver.click("Mirror");
    driver.click("Record");
    phone.hold(&mut driver, 31, [0.75, 1.0]);
    driver.click("Stop recording");
    let clip = driver.desk().work().clip.clone();
    let at_start = |name| clip.curve(name).unwrap().value_at(0.0);
    assert_eq!(["jawOpen", "eyeBlinkLeft", "eyeBlinkRight"].map(at_start), [0.5, 0.0, 1.0]);
    assert!(clip.is_unsaved() && (clip.duration() - 0.5).abs() < 1e-9);

    driver.tab(Tab::Animate);
    assert!(driver.desk().driven.is_none(), "the clip moves the rig in the other tabs");
    driver.tab(Tab::Live);
    driver.click("Disconnect");
    assert!(UdpSocket::bind(&phone.studio).is_ok(), "the port is free again");
    assert_eq!(driver.undo_all(), 1);
    driver.click("Take 1");
    assert_eq!(shown(&mut driver, "eyeBlinkRight"), 1.0);
}

#[test]
fn the_command_starts_at_once_and_closing_the_window_writes_its_recording() {
    let (folder, mut phone) = (tempfile::tempdir().unwrap(), Phone::new());
    let output = folder.path().join("take.csv");
    let mut start = Start { output: Some(output.clone()), ..Start::default() };
    (start.settings.listen, start.settings.send) = (vec!["0".into()], vec![phone.port()]);
    let mut options = options(&["builtin:macaque"]);
    options.live = Some(start);
    let mut driver = Driver::start(options);
    phone.aim(&driver);
    phone.hold(&mut driver, 7, [0.25, 0.0]);

    let window = driver.harness.input_mut().viewports.entry(egui::ViewportId::ROOT).or_default();
    window.events.push(egui::ViewportEvent::Close);
    driver.harness.step();
    assert!(driver.harness.state().is_leaving());
    let clip = Runner::default().open_clip(output).unwrap();
    let jaw = clip.curve("jawOpen").unwrap();
    assert_eq!((jaw.keys.len(), jaw.value_at(0.05)), (7, 0.25));
    assert_eq!(driver.desk().work().clip.path(), None, "Save can't write a table");
}

#[test]
fn quitting_asks_about_a_recording_in_progress_and_the_takes_before_it() {
    let (folder, mut phone) = (tempfile::tempdir().unwrap(), Phone::new());
    let mut start = Start::default();
    (start.settings.listen, start.settings.send) = (vec!["0".into()], vec![phone.port()]);
    let mut options = options(&["builtin:macaque"]);
    options.live = Some(start);
    let mut driver = Driver::start(options);
    phone.aim(&driver);
    for (frames, answer) in [(3, "Cancel"), (5, "Save changes")] {
        driver.click("Record");
        phone.hold(&mut driver, frames, [0.25, 0.0]);
        driver.press(egui::Modifiers::COMMAND, egui::Key::Q);
        driver.click(answer);
    }
    for (name, frames) in [("first.json", 3), ("second.json", 5)] {
        assert!(!driver.harness.state().is_leaving());
        driver.choose(folder.path().join(name));
        let clip = Runner::default().open_clip(folder.path().join(name)).unwrap();
        assert_eq!(clip.curve("jawOpen").unwrap().keys.len(), frames);
    }
    assert!(driver.harness.state().is_leaving());
}

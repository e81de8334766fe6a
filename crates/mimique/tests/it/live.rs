//! `mimique stimuli --live`, on an X server of the test's own.

use std::io::{BufRead, BufReader};
use std::net::{SocketAddr, UdpSocket};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use mimique_testkit::program;
use serde_json::Value;

use crate::desk::{Desk, adapter};
use crate::pictures::rgba;
use crate::stimuli::{SCREEN, rows};

/// A process that ends with the test.
struct Owned(Child);

impl Drop for Owned {
    fn drop(&mut self) {
        // Unlike a kill, this lets the X server remove its socket.
        if self.0.try_wait().is_ok_and(|status| status.is_none()) {
            let _ = Command::new("sh").arg("-c").arg(format!("kill {}", self.0.id())).status();
        }
        let _ = self.0.wait();
    }
}

/// A server whose screen is the file `Xvfb_screen0`, and its name.
fn server(desk: &Desk) -> (Owned, String) {
    let mut xvfb = Command::new("Xvfb");
    xvfb.args("-displayfd 1 -nolisten tcp -noreset -screen 0 96x80x24 -fbdir".split(' '))
        .arg(desk.path(""));
    let mut child = Owned(xvfb.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let number = BufReader::new(child.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    (child, format!(":{number}"))
}

/// The red, green and blue of each pixel of that screen.
fn screen(desk: &Desk) -> Vec<[u8; 3]> {
    let bytes = desk.read("Xvfb_screen0");
    bytes[bytes.len() - 96 * 80 * 4..].as_chunks().0.iter().map(|&[b, g, r, _]| [r, g, b]).collect()
}

fn live(desk: &Desk, display: &str, flags: &str) -> Command {
    let mut command =
        desk.command(&format!("stimuli design.toml -o set --live --listen 0 {flags}"));
    command.env("DISPLAY", display).env_remove("WAYLAND_DISPLAY");
    command
}

fn socket() -> UdpSocket {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    socket
}

/// The next event of this `name`.
fn event(socket: &UdpSocket, name: &str) -> Value {
    let mut buffer = [0; 512];
    loop {
        let length = socket.recv(&mut buffer).unwrap_or_else(|cause| panic!("no {name}: {cause}"));
        let event: Value = serde_json::from_slice(&buffer[..length]).unwrap();
        if event["event"] == name {
            return event;
        }
    }
}

#[test]
fn commands_put_the_sets_own_pixels_on_the_screen() {
    let Some(()) = adapter() else { return };
    let (Some(_), Some(_)) = (program("Xvfb"), program("ffmpeg")) else { return };
    let desk = Desk::new();
    let rest = "[picture]\npixels = 48\ntransparent = false\n[photodiode]\npixels = 4\n\
                [timing]\nstill = true\nrefreshes = 30000\n[factors]\nhead_yaw = [0, 30]";
    desk.write("design.toml", format!("rig = \"rig\"\n{SCREEN}{rest}"));
    let ((_server, display), socket) = (server(&desk), socket());
    let mut child =
        Owned(live(&desk, &display, "--remote").stderr(Stdio::piped()).spawn().unwrap());
    let mut messages = BufReader::new(child.0.stderr.take().unwrap()).lines().map(Result::unwrap);
    let listening = messages.find_map(|line| line.strip_prefix("listening on ")?.parse().ok());
    let address: SocketAddr = listening.expect("it says where it listens");
    assert!(address.ip().is_loopback());
    let ask = |command: &str, answer| {
        socket.send_to(command.as_bytes(), address).unwrap();
        event(&socket, answer)
    };
    // The server may show a frame a little after it was handed over.
    let shows = |wanted: &[[u8; 3]]| {
        (0..3000).any(|_| !ask("ping", "pong").is_null() && screen(&desk) == wanted)
    };

    assert!(ask("play 3", "error")["message"].as_str().unwrap().contains("1 to 2"));
    assert_eq!(ask("load 2\n", "loaded")["condition"], 2);
    let frame = rgba(&desk, "set/condition_0002/frame_0000.png");
    let color = |[r, g, b, _]: [u8; 4]| [r, g, b];
    let mut blank = vec![color(frame[47]); 96 * 80];
    let mut trial = blank.clone();
    for (x, y) in (0..48 * 48).map(|at| (at % 48, at / 48)) {
        match x < 4 && y < 4 {
            true => (blank[y * 96 + x], trial[y * 96 + x]) = ([0; 3], [255; 3]),
            false => trial[(y + 16) * 96 + x + 24] = color(frame[y * 48 + x]),
        }
    }
    let onset = ask("PLAY 2", "onset");
    assert!(onset["condition"] == 2 && shows(&trial));
    assert!(ask("stop", "offset")["condition"] == 2 && shows(&blank));
    assert_eq!(ask("quit", "end")["trials"], 1);
    assert!(child.0.wait().unwrap().success());
    let log = rows(&desk, "set/log_0001.csv");
    assert_eq!(
        log.iter().find(|row| row["event"] == "onset").unwrap()["refresh"],
        onset["refresh"].to_string()
    );
}

#[test]
fn a_set_plays_by_itself_and_the_log_accounts_for_every_refresh() {
    let Some(()) = adapter() else { return };
    let Some(_) = program("Xvfb") else { return };
    let desk = Desk::new();
    let rest =
        "[timing]\nfps = 30\nrefreshes = 8\ngap_refreshes = 3\n[factors]\nhead_yaw = [0, 30]";
    desk.write("design.toml", format!("rig = \"rig\"\n{SCREEN}{rest}"));
    let ((_server, display), socket) = (server(&desk), socket());
    let flags = format!(
        "--repeats 2 --shuffle 1 --log a.csv --json --send {}",
        socket.local_addr().unwrap()
    );
    let output = live(&desk, &display, &flags).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let summary: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(summary["results"][0]["live"]["trials"], 4);

    let (mut last, mut onset, mut order) = (0, 0, Vec::new());
    for row in rows(&desk, "a.csv") {
        let number = |name: &str| row[name].parse::<u64>().unwrap();
        // The picture was chosen for the refresh after the last, whenever it arrived.
        let (meant, refresh) = (last + 1, number("refresh"));
        assert_eq!(refresh, meant + number("dropped"));
        match &*row["event"] {
            "onset" => {
                assert_eq!(
                    (number("frame"), &event(&socket, "onset")["refresh"]),
                    (0, &refresh.into())
                );
                onset = refresh;
                order.push(number("condition"));
            }
            "offset" => assert!(meant >= onset + 8),
            _ if row["frame"].is_empty() => {}
            _ => assert!(meant < onset + 8 && number("frame") == (meant - onset) / 2),
        }
        last = refresh;
    }
    assert!(order.chunks(2).map(|round| round[0] + round[1]).eq([3, 3]), "{order:?}");

    let refusal = |display, flags| {
        String::from_utf8(live(&desk, display, flags).output().unwrap().stderr).unwrap()
    };
    assert!(refusal(&display, "--log a.csv").contains("never replaced"));
    assert!(refusal(&display, "--monitor 9").contains("no monitor 9"));
    assert!(refusal("", "").contains("no window"));
    desk.write("design.toml", desk.text("design.toml").replace("96, 80", "100, 80"));
    assert!(refusal(&display, "--replace").contains("the monitor shows 96×80"));
}

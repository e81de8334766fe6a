//! `mimique live` on loopback ports of the system's choosing, and what a game or a shell is given.

use std::io::{BufRead, BufReader, Read};
use std::net::UdpSocket;
use std::path::Path;
use std::process::{Child, ChildStderr, Command, Output, Stdio};
use std::time::Duration;

use mimique::glam::vec3;
use mimique::jobs::Runner;
use mimique::play::{BindOptions, Binding, Pack, Player};
use mimique::rig::Shape;
use mimique::{Clip, Mesh, Rig};
use serde_json::Value;
use tempfile::TempDir;

const PROGRAM: &str = env!("CARGO_BIN_EXE_mimique");

/// A folder with `rig.glb`: a triangle with a jaw and two lids.
fn folder() -> TempDir {
    let points = vec![vec3(0.0, -0.1, 0.0), vec3(0.1, 0.1, 0.0), vec3(-0.1, 0.1, 0.0)];
    let drop = |(own, name)| {
        Shape::from_offsets(name, (0..3).map(|v| vec3(0.0, -0.02, 0.0) * f32::from(v == own)))
    };
    let shapes = ["jawOpen", "eyeBlinkLeft", "eyeBlinkRight"].into_iter().enumerate().map(drop);
    let rig = Rig::new(Mesh::new(points, [[0, 1, 2]].into_iter().collect()), shapes.collect());
    let folder = tempfile::tempdir().unwrap();
    Runner::default().save_rig(&rig.unwrap(), folder.path().join("rig.glb")).unwrap();
    folder
}

fn command(folder: &Path, line: &str) -> Command {
    let mut command = Command::new(PROGRAM);
    if cfg!(target_os = "linux") {
        // Tests that a shell started in the background would pass on its deafness to Ctrl-C.
        command = Command::new("env");
        command.args(["--default-signal=INT", PROGRAM]);
    }
    command.args(line.split(' ')).current_dir(folder).stdout(Stdio::piped()).stderr(Stdio::piped());
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
    command
}

fn run(folder: &Path, line: &str) -> (Option<i32>, String) {
    let Output { status, stdout, stderr } = command(folder, line).output().unwrap();
    (status.code(), String::from_utf8([stdout, stderr].concat()).unwrap())
}

fn clip(folder: &Path, name: &str) -> Clip {
    Runner::default().open_clip(folder.join(name)).unwrap()
}

/// The packets of a real Live Link Face session, which are all 320 bytes long.
fn recording() -> Option<Vec<Vec<u8>>> {
    let script = "import gzip, sys; print(*gzip.open(sys.argv[1]).read()[5:])";
    let file = mimique_testkit::data("live-link/dao.gesichter")?;
    let numbers = mimique_testkit::python(&[], script, &[&file])?;
    let bytes: Vec<u8> = numbers.split_whitespace().map(|byte| byte.parse().unwrap()).collect();
    Some(bytes.chunks(324).map(|chunk| chunk[4..].to_vec()).collect())
}

/// A running `mimique live`, which sends each frame back to us.
struct Live {
    child: Child,
    said: BufReader<ChildStderr>,
    socket: UdpSocket,
    address: String,
}

impl Live {
    fn start(folder: &Path, flags: &str) -> Self {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        let port = socket.local_addr().unwrap().port();
        let line = format!("live rig.glb --listen 0 --send {port} {flags}");
        let mut child = command(folder, &line).spawn().unwrap();
        let mut said = BufReader::new(child.stderr.take().unwrap());
        let mut lines = said.by_ref().lines().map(Result::unwrap);
        let address = lines.find_map(|line| Some(line.strip_prefix("listening on ")?.to_owned()));
        assert!(address.as_ref().unwrap().starts_with("127.0.0.1:"));
        Self { child, said, socket, address: address.unwrap() }
    }

    /// Sends each packet after a damaged copy, and waits until it has been played.
    fn perform(&self, packets: &[Vec<u8>]) {
        for packet in packets {
            self.socket.send_to(&packet[..100], &self.address).unwrap();
            self.socket.send_to(packet, &self.address).unwrap();
            self.socket.recv(&mut [0; 1500]).unwrap();
        }
    }

    /// Its standard output and error, once it has succeeded.
    fn finish(mut self) -> (String, String) {
        let said = std::io::read_to_string(&mut self.said).unwrap();
        let printed = std::io::read_to_string(self.child.stdout.take().unwrap()).unwrap();
        assert!(self.child.wait().unwrap().success(), "{said}");
        (printed, said)
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[test]
fn a_real_session_is_recorded_as_an_animation_with_its_blinks() {
    let Some(packets) = recording() else { return };
    let folder = folder();
    let live = Live::start(folder.path(), "--idle 2 --mirror --latency --json -o take.glb");
    live.perform(&packets);
    let (summary, said) = live.finish();
    let result = &serde_json::from_str::<Value>(&summary).unwrap()["results"][0];
    assert_eq!(["received", "packets", "malformed"].map(|key| &result[key]), [180, 360, 180]);
    assert!(result["latency_ms"]["median"].as_f64().unwrap() > 0.0);
    assert!(said.contains("unmatched") && said.contains("180 malformed"), "{said}");

    let clip = clip(folder.path(), "take.glb");
    assert!((clip.duration() - 3.1).abs() < 0.02 && !clip.head.is_empty());
    // The packets' first number is the left lid, which the mirror makes the right, and only once.
    let sent = |packet: &Vec<u8>| f64::from(f32::from_be_bytes(packet[76..80].try_into().unwrap()));
    let lid = clip.curve("eyeBlinkRight").unwrap();
    assert!((lid.keys[0].value - sent(&packets[0])).abs() < 1e-7);
    let peak = lid.keys.iter().map(|key| key.value).fold(0.0, f64::max);
    assert!((packets.iter().map(sent).fold(0.0, f64::max) - peak).abs() < 0.01);
    mimique_testkit::validate_gltf(&folder.path().join("take.glb"));
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_display_it_runs_until_ctrl_c_and_keeps_the_recording() {
    let Some(packets) = recording() else { return };
    let folder = folder();
    let live = Live::start(folder.path(), "--calibrate 0.5 --no-head -o take.csv");
    live.perform(&packets[..61]);
    mimique_testkit::run(
        Command::new("sh").arg("-c").arg(format!("kill -INT {}", live.child.id())),
    );
    live.finish();
    let clip = clip(folder.path(), "take.csv");
    // Those packets span 67 frames, as seven were lost, and the first 30 calibrate.
    assert!((clip.duration() - 37.0 / 60.0).abs() < 0.002 && clip.head.is_empty());
}

#[test]
fn python_osc_agrees_on_vmc_in_both_directions() {
    let Some(mut python) = mimique_testkit::python_with(&["pythonosc"]) else { return };
    let folder = folder();
    python.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/performer/vmc.py"));
    mimique_testkit::run(python.args([PROGRAM, "rig.glb", "take.json"]).current_dir(&folder));
    let clip = clip(folder.path(), "take.json");
    assert!((clip.curve("jawOpen").unwrap().value_at(0.1) - 0.25).abs() < 1e-5);
    // Unity's turn about Y is to the character's right, which is our −X.
    assert!((clip.head[9].pose.rotation * mimique::glam::DVec3::Z).x < -0.19);
}

#[cfg(target_os = "linux")]
#[test]
fn a_microphone_moves_the_jaw() {
    let Some(espeak) = mimique_testkit::program("espeak-ng") else { return };
    let Some(ffmpeg) = mimique_testkit::program("ffmpeg") else { return };
    let folder = folder();
    let step = |program, line: &str| {
        mimique_testkit::run(Command::new(program).args(line.split(' ')).current_dir(&folder))
    };
    step(espeak, "-w line.wav father");
    step(ffmpeg, "-i line.wav -af adelay=500,apad=pad_dur=10 -ar 48000 -f s16le line.raw");
    let devices =
        r#"pcm.!default { type file slave.pcm { type null } file "heard.raw" infile "line.raw" }"#;
    std::fs::write(folder.path().join("asound.conf"), devices).unwrap();
    let mut live = command(folder.path(), "live rig.glb --microphone --duration 2 -o take.json");
    mimique_testkit::run(live.env("ALSA_CONFIG_PATH", folder.path().join("asound.conf")));
    let clip = clip(folder.path(), "take.json");
    let jaw = clip.curve("jawOpen").unwrap();
    let widest = jaw.keys.iter().max_by(|a, b| a.value.total_cmp(&b.value)).unwrap();
    assert!(widest.value > 0.3 && (0.5..1.1).contains(&widest.time), "{widest:?}");
    assert!(jaw.value_at(0.3) < 0.01);
}

#[test]
fn what_cannot_work_is_refused_with_advice() {
    let (folder, taken) = (folder(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let port = taken.local_addr().unwrap().port();
    for (flags, status, advice) in [
        (format!("--listen {port}"), 1, "close the program that has that port"),
        (format!("--listen {port} --send {port}"), 2, "send to another"),
        ("--listen 0 --smoothing 11".into(), 2, "from 0 to 10"),
        ("--listen 0 --calibrate 0".into(), 2, "a positive number"),
        ("--listen 0 -o take.doc".into(), 2, "end it in one of"),
        ("--listen 0 -o take.json".into(), 1, "no packet arrived"),
    ] {
        let (code, said) = run(folder.path(), &format!("live rig.glb --duration 0.1 {flags}"));
        assert!(code == Some(status) && said.contains(advice), "{flags}: {said}");
    }
    assert!(!folder.path().join("take.json").exists());
}

#[test]
fn a_pack_plays_its_clips_by_name() {
    let folder = folder();
    std::fs::write(folder.path().join("hello.csv"), "time,Jaw_Open\n0,0\n1,1\n").unwrap();
    assert_eq!(run(folder.path(), "pack rig.glb hello.csv -o game/").0, Some(0));
    let pack = Pack::from_bytes(&std::fs::read(folder.path().join("game/rig.mqpack")).unwrap());
    let pack = pack.unwrap();
    let (hello, mut player) = (pack.clip("hello").unwrap(), Player::new(&pack.rig));
    player.play(hello, &Binding::new(&pack.rig, hello, &BindOptions::default()).unwrap(), 0.5);
    assert!(player.points()[0].distance(vec3(0.0, -0.11, 0.0)) < 1e-6);
    assert_eq!(run(folder.path(), "pack rig.glb hello.csv hello.csv -o a.mqpack").0, Some(2));
    assert_eq!(run(folder.path(), "pack rig.glb -o rig.glb").0, Some(2));
}

#[cfg(unix)]
#[test]
fn bash_completes_commands_and_flags_and_other_shells_get_a_script() {
    let script = r#"eval "$("$0" completions bash)"
        try() { COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _mimique mimique "${!#}" "${@: -2:1}"; echo "${COMPREPLY[@]}"; }
        try mimique ret; try mimique live --calib"#;
    let said = mimique_testkit::run(Command::new("bash").args(["-c", script, PROGRAM]));
    assert_eq!(said, "retarget\n--calibrate\n");
    for shell in ["zsh", "fish", "powershell", "elvish"] {
        assert!(run(Path::new("."), &format!("completions {shell}")).1.contains("calibrate"));
    }
}

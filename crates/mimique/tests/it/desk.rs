//! A scratch folder to run commands in, and a small rig whose answers are known.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

/// The small rig is a dome of this many vertices a side, 20 cm across.
const SIDE: usize = 9;
pub const VERTICES: usize = SIDE * SIDE;

/// Each shape pushes the skin round a centre `(x, y)` by an offset, all in centimetres.
const SHAPES: [(&str, [f32; 2], [f32; 3]); 4] = [
    ("jawOpen", [0.0, -8.0], [0.0, -2.0, -0.5]),
    ("mouthSmile_L", [6.0, -3.0], [1.0, 0.7, 0.0]),
    ("mouthSmile_R", [-6.0, -3.0], [-1.0, 0.7, 0.0]),
    ("browInnerUp", [0.0, 7.0], [0.0, 1.0, 0.3]),
];

/// One second at 30 frames a second.
pub const FRAMES: usize = 31;

/// The small rig's vertices in centimetres, given each shape's weight.
pub fn posed(weights: [f32; 4]) -> Vec<[f32; 3]> {
    let vertex = |index: usize| {
        let [x, y] = [index % SIDE, index / SIDE].map(|step| step as f32 * 2.5 - 10.0);
        let mut point = [x, y, 8.0 - (x * x + y * y) / 30.0];
        for ((_, center, offset), weight) in SHAPES.iter().zip(weights) {
            let reach = (1.0 - (x - center[0]).hypot(y - center[1]) / 6.0).max(0.0);
            point = [0, 1, 2].map(|axis| point[axis] + offset[axis] * reach * weight);
        }
        point
    };
    (0..VERTICES).map(vertex).collect()
}

/// The weights that `clip.csv` and `take.pc2` hold in a frame.
pub fn planted(frame: usize) -> [f32; 4] {
    let time = frame as f32 / 30.0;
    [time, 0.5 + 0.4 * (5.0 * time).sin(), 0.25, 1.0 - time * time]
}

/// An OBJ of the small rig's quads on `points`, with each index passed through `renumber`.
pub fn obj(points: &[[f32; 3]], renumber: impl Fn(usize) -> usize) -> String {
    let mut text = String::new();
    for [x, y, z] in points {
        writeln!(text, "v {x} {y} {z}").unwrap();
    }
    for corner in (0..VERTICES - SIDE).filter(|corner| corner % SIDE < SIDE - 1) {
        let [a, b, c, d] = [0, 1, SIDE + 1, SIDE].map(|step| renumber(corner + step) + 1);
        writeln!(text, "f {a} {b} {c} {d}").unwrap();
    }
    text
}

/// The bytes of a PC2 file.
pub fn pc2(frames: &[Vec<[f32; 3]>]) -> Vec<u8> {
    let header = [1, frames[0].len() as u32, 0, 1f32.to_bits(), frames.len() as u32];
    let words = header.into_iter().chain(frames.iter().flatten().flatten().map(|v| v.to_bits()));
    b"POINTCACHE2\0".iter().copied().chain(words.flat_map(u32::to_le_bytes)).collect()
}

pub fn planted_frames() -> Vec<Vec<[f32; 3]>> {
    (0..FRAMES).map(|frame| posed(planted(frame))).collect()
}

/// The greatest difference between two lists, which must be equally long and not empty.
pub fn farthest(a: impl IntoIterator<Item = f32>, b: impl IntoIterator<Item = f32>) -> f32 {
    let (a, b): (Vec<_>, Vec<_>) = (a.into_iter().collect(), b.into_iter().collect());
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap()
}

pub fn coordinates(frames: Vec<Vec<[f32; 3]>>) -> impl Iterator<Item = f32> {
    frames.into_iter().flatten().flatten()
}

/// A CSV of numbers.
pub struct Table {
    pub names: Vec<String>,
    pub rows: Vec<Vec<f32>>,
}

impl Table {
    pub fn column(&self, name: &str) -> Vec<f32> {
        let index = self.names.iter().position(|own| own == name);
        let index = index.unwrap_or_else(|| panic!("no {name} in {:?}", self.names));
        self.rows.iter().map(|row| row[index]).collect()
    }

    /// The greatest difference from the planted weights.
    pub fn planted_error(&self) -> f32 {
        let found = SHAPES.iter().flat_map(|shape| self.column(shape.0));
        farthest(found, (0..4).flat_map(|shape| (0..FRAMES).map(move |at| planted(at)[shape])))
    }
}

/// Whether there is a graphics adapter. If not, it says that the test is skipped.
#[cfg(feature = "render")]
pub fn adapter() -> Option<()> {
    static IS_MISSING: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| {
        let output = Desk::new().command("render rig --size 8 -o a.png").output().unwrap();
        String::from_utf8_lossy(&output.stderr).contains("mesa-vulkan-drivers")
    });
    if *IS_MISSING { mimique_testkit::skip("a graphics adapter") } else { Some(()) }
}

pub struct Desk(tempfile::TempDir);

impl Desk {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder with `rig/`, `clip.csv` in another spelling, and `take.pc2`.
    pub fn new() -> Self {
        let desk = Self::empty();
        desk.write("rig/neutral.obj", obj(&posed([0.0; 4]), |index| index));
        for (index, (name, ..)) in SHAPES.iter().enumerate() {
            let weights = [0, 1, 2, 3].map(|shape| f32::from(shape == index));
            desk.write(&format!("rig/{name}.obj"), obj(&posed(weights), |index| index));
        }
        let mut clip = String::from("time,JawOpen,mouthSmileLeft,mouthSmileRight,BrowInnerUp\n");
        for frame in 0..FRAMES {
            let [a, b, c, d] = planted(frame);
            writeln!(clip, "{},{a},{b},{c},{d}", frame as f64 / 30.0).unwrap();
        }
        desk.write("clip.csv", clip);
        desk.write("take.pc2", pc2(&planted_frames()));
        desk
    }

    /// Copies a file of the third-party data here, or says that the test is skipped.
    pub fn borrow(&self, data: &str, name: &str) -> Option<()> {
        self.write(name, std::fs::read(mimique_testkit::data(data)?).unwrap());
        Some(())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap_or_else(|cause| panic!("{name}: {cause}"))
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn table(&self, name: &str) -> Table {
        let text = self.text(name);
        let mut lines = text.lines().map(|line| line.split(','));
        let names = lines.next().unwrap().map(String::from).collect();
        let rows = lines.map(|cells| cells.map(|cell| cell.parse().unwrap()).collect()).collect();
        Table { names, rows }
    }

    /// The frames of a PC2 file, read without the product's help.
    pub fn frames(&self, name: &str) -> Vec<Vec<[f32; 3]>> {
        let bytes = self.read(name);
        let words = bytes[12..].as_chunks::<4>().0;
        let [points, frames] = [1, 4].map(|word| u32::from_le_bytes(words[word]) as usize);
        let all: Vec<_> =
            words[5..].as_chunks().0.iter().map(|p| p.map(f32::from_le_bytes)).collect();
        assert_eq!(all.len(), points * frames);
        all.chunks(points).map(<[_]>::to_vec).collect()
    }

    /// Everything here, with the bytes of each file.
    pub fn contents(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        fn add(root: &Path, folder: &Path, found: &mut BTreeMap<PathBuf, Vec<u8>>) {
            for entry in std::fs::read_dir(folder).unwrap() {
                let path = entry.unwrap().path();
                let bytes = std::fs::read(&path).unwrap_or_default();
                found.insert(path.strip_prefix(root).unwrap().into(), bytes);
                if path.is_dir() {
                    add(root, &path, found);
                }
            }
        }
        let mut found = BTreeMap::new();
        add(self.0.path(), self.0.path(), &mut found);
        found
    }

    /// `line`, split at spaces, where `$ICT` stands for the ICT rig's folder.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mimique"));
        for word in line.split_whitespace() {
            match word {
                "$ICT" => command.arg(mimique_testkit::ict().unwrap().join("rig")),
                _ => command.arg(word),
            };
        }
        if std::env::var_os("MIMIQUE_CACHE").is_none_or(|cache| cache.is_empty()) {
            command.env("MIMIQUE_CACHE", mimique_testkit::repository().join("target/test-data"));
        }
        command.current_dir(self.0.path());
        command
    }

    /// Runs `line`, checks its exit status, and returns standard output and standard error.
    #[track_caller]
    pub fn expect(&self, status: i32, line: &str) -> (String, String) {
        let Output { status: actual, stdout, stderr } = self.command(line).output().unwrap();
        let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(actual.code(), Some(status), "mimique {line}\n{stdout}{stderr}");
        (stdout, stderr)
    }

    /// Runs `line`, which must succeed, and returns standard error.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        self.expect(0, line).1
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.expect(0, &format!("{line} --json")).0).unwrap()
    }

    /// Checks that `line` fails with `status`, changes no file, and that its error has `words`.
    #[track_caller]
    pub fn refuses(&self, status: i32, line: &str, words: &[&str]) {
        let before = self.contents();
        let (stdout, stderr) = self.expect(status, line);
        assert_eq!(stdout, "");
        let error = &stderr[stderr.find("error: ").expect("there is an error")..];
        for word in words {
            assert!(error.contains(word), "mimique {line}\nno {word:?} in: {error}");
        }
        assert!(self.contents() == before, "mimique {line} changed the files");
    }
}

//! The heads, and the measurements that several topics share.

use std::sync::{LazyLock, OnceLock};

use glam::Vec3;
use mimique_mesh::Mask;
use mimique_rig::vocabulary::ARKIT;
use mimique_rig::{ClosureKind, Rig};

pub const MM: f32 = 0.001;

pub struct Head {
    pub name: &'static str,
    pub rig: Rig,
    /// The groups of the outer skin.
    pub skin: &'static [&'static str],
    /// Whether it has in-betweens that keep its jaw, lids and tongue on their arcs.
    pub has_in_betweens: bool,
    /// The least sine of the angle between a shape and all mixtures of the others.
    pub distinctness: f64,
    /// The square millimetres of skin that may turn over, inside the corners of the lids and lips.
    pub turned_area: f32,
}

pub static MACAQUE: LazyLock<Head> = LazyLock::new(|| Head {
    name: "macaque",
    rig: mimique_heads::macaque(),
    skin: &["face", "coat"],
    has_in_betweens: true,
    distinctness: 0.15,
    turned_area: 0.0,
});

/// The human, unless its asset is missing.
pub fn human() -> Option<&'static Head> {
    static HUMAN: OnceLock<Head> = OnceLock::new();
    let folder = mimique_testkit::human_assets()?;
    let rig = || mimique_heads::human(&folder).unwrap();
    Some(HUMAN.get_or_init(|| Head {
        name: "human",
        rig: rig(),
        skin: &["face"],
        has_in_betweens: false,
        distinctness: 0.1,
        turned_area: 1.5,
    }))
}

/// Makes a test for each head of each function named, which takes a [`Head`].
macro_rules! on_each_head {
    ($($check:ident),+ $(,)?) => {
        mod macaque {
            $(#[test] fn $check() { super::$check(&crate::support::MACAQUE) })+
        }
        mod human {
            $(#[test] fn $check() { crate::support::human().into_iter().for_each(super::$check) })+
        }
    };
}
pub(crate) use on_each_head;

/// Each control at half and full weight, and what faces often do. `mouthClose` comes with its jaw.
fn expressions() -> Vec<String> {
    let alone = ARKIT.into_iter().filter(|name| *name != "mouthClose");
    let combined = [
        "",
        "tongueOut=0.25",
        "tongueOut=0.75",
        "jawOpen,mouthClose",
        "jawOpen=0.5,mouthClose=0.5",
        "jawOpen=0.6,mouthClose=0.3,mouthPucker=0.6",
        "mouthSmile,cheekSquint,eyeSquint=0.6",
        "mouthSmile=0.7,jawOpen=0.4,mouthUpperUp=0.5,mouthLowerDown=0.5",
        "mouthStretch,mouthUpperUp,mouthLowerDown,jawOpen=0.15",
        "jawOpen,mouthUpperUp,mouthLowerDown=0.5,eyeBlink",
        "jawOpen=0.4,mouthFunnel=0.7,mouthPucker=0.5",
        "jawOpen=0.5,jawLeft=0.7,mouthLeft=0.5",
        "mouthRoll,mouthPress=0.5",
        "mouthFrown,mouthShrugLower,browInnerUp",
        "browDown,noseSneer,mouthUpperUp=0.6,eyeSquint",
        "browInnerUp,browOuterUp,eyeWide,jawOpen=0.7",
        "eyeBlink,eyeSquint,cheekSquint,browDown=0.6",
        "cheekPuff,mouthPucker=0.5",
    ];
    let alone = alone.flat_map(|name| [format!("{name}=0.5"), name.into()]);
    alone.chain(combined.map(String::from)).collect()
}

/// The settings of one of the macaque's displays at a time.
pub fn display_at(name: &str, time: f64) -> String {
    let curves = mimique_heads::macaque_display(name).unwrap().curves;
    curves.iter().map(|curve| format!("{}={:.3},", curve.name, curve.value_at(time))).collect()
}

/// Each of the macaque's own controls at its limits, and its displays as they rise and at their peaks.
pub fn macaque_expressions() -> Vec<String> {
    let names = MACAQUE.rig.graph.controls().skip(ARKIT.len()).map(|control| control.name.clone());
    let mut all: Vec<_> = names.collect();
    let traits = all.iter().filter(|name| name.starts_with("identity"));
    all.extend(traits.map(|name| format!("{name}=-1")).collect::<Vec<_>>());
    all.extend(["identity", "identity=-1", "AU27=0.25", "AU27=0.5", "AU27=0.75"].map(String::from));
    let times = [[0.7, 0.8], [0.25, 1.0], [0.2, 0.8], [0.25, 0.5], [1.4, 2.2]];
    for (name, times) in mimique_heads::MACAQUE_DISPLAYS.into_iter().zip(times) {
        all.extend(times.map(|time| display_at(name, time)));
    }
    all
}

impl Head {
    /// [`expressions`], and on the macaque [`macaque_expressions`] too.
    pub fn expressions(&self) -> Vec<String> {
        [expressions(), if self.name == "macaque" { macaque_expressions() } else { Vec::new() }]
            .concat()
    }

    /// The head posed by a list such as `jawOpen=0.5,mouthSmile`. A name that no control has
    /// sets all that start with it.
    pub fn pose(&self, settings: &str) -> Vec<Vec3> {
        let graph = &self.rig.graph;
        let mut values = graph.defaults();
        for setting in settings.split_terminator(',') {
            let (name, value) = setting.split_once('=').unwrap_or((setting, "1"));
            let is_whole = graph.controls().any(|control| control.name == name);
            let fits = |own: &str| if is_whole { own == name } else { own.starts_with(name) };
            let chosen = graph.controls().enumerate().filter(|(_, control)| fits(&control.name));
            let set = chosen.map(|(index, _)| values[index] = value.parse().unwrap()).count();
            assert!(set > 0, "no control starts with {name}");
        }
        self.rig.pose(&values)
    }

    /// The vertices of a group or material.
    pub fn vertices(&self, part: &str) -> Vec<usize> {
        let mask = Mask::of_part(&self.rig.mesh, part).unwrap();
        (0..mask.weights().len()).filter(|&vertex| mask.weights()[vertex] > 0.0).collect()
    }

    /// The triangles of some groups.
    pub fn triangles(&self, groups: &[&str]) -> Vec<[u32; 3]> {
        let mesh = &self.rig.mesh;
        let chosen = mesh.groups.iter().filter(|group| groups.contains(&group.name.as_str()));
        let polygons = chosen.flat_map(|group| &group.polygons);
        let polygons = polygons.map(|&polygon| mesh.polygons.get(polygon as usize));
        polygons.collect::<mimique_mesh::Polygons>().triangles()
    }

    /// From the lower contact point to the upper, at each station of a closure.
    pub fn gaps(&self, kind: ClosureKind, points: &[Vec3]) -> Vec<Vec3> {
        let closure = self.rig.anatomy.closure(kind).unwrap();
        assert!(closure.stations.len() >= 5);
        let gap = |station: &mimique_rig::Station| {
            station.upper[station.contact[0]].position(points)
                - station.lower[station.contact[1]].position(points)
        };
        closure.stations.iter().map(gap).collect()
    }
}

pub fn longest(vectors: impl IntoIterator<Item = Vec3>) -> f32 {
    vectors.into_iter().map(Vec3::length).fold(0.0, f32::max)
}

/// Fails with the whole list, since one change to the sculpt can upset many shapes.
#[track_caller]
pub fn assert_none(faults: impl IntoIterator<Item = String>) {
    let faults: Vec<_> = faults.into_iter().collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

//! The atlas: where curves lie on any face, and how deep its bone is.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use glam::DVec3;
use mimique_core::{Error, Result};
use serde::Deserialize;
use toml::Spanned;

const VERSION: i64 = 1;
/// The chart's extent to each side, and its lowest and highest row.
pub const ACROSS: i32 = 5;
pub const UP: [i32; 2] = [-5, 6];
/// The two halves of the face, which have an autoencoder each.
pub const REGIONS: [&str; 2] = ["upper", "lower"];
const MOST_CURVES: usize = 600;

/// Muscle curves and tissue depths, in coordinates that suit any face.
#[derive(Clone, Debug, PartialEq)]
pub struct Atlas {
    pub(crate) text: String,
    pub(crate) keep: Vec<String>,
    pub(crate) curves: Vec<Course>,
    depths: Vec<Vec<f64>>,
}

/// What the end of a curve can be fixed to.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Bone {
    Skull,
    Jaw,
}

/// One curve.
#[derive(Clone, Debug, PartialEq)]
pub struct Course {
    pub name: String,
    /// Its region first.
    pub groups: Vec<String>,
    /// Across, up and depth.
    pub path: Vec<DVec3>,
    pub ends: [Option<Bone>; 2],
    pub is_round: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: i64,
    #[serde(default)]
    keep: Vec<String>,
    depths: Spanned<Vec<Vec<f64>>>,
    upper: BTreeMap<String, Spanned<Entry>>,
    lower: BTreeMap<String, Spanned<Entry>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    #[serde(default)]
    groups: String,
    paired: Option<bool>,
    from: Option<Bone>,
    to: Option<Bone>,
    #[serde(default)]
    round: bool,
    path: Vec<Vec<f64>>,
}

impl Default for Atlas {
    /// The built-in atlas of 178 curves.
    fn default() -> Self {
        Self::parse(include_str!("atlas.toml")).expect("the built-in atlas is sound")
    }
}

impl Atlas {
    /// Reads the TOML form.
    pub fn parse(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: i64,
        }
        let fail = |span: Range<usize>, problem: &str, advice: &str| {
            let line = 1 + text.as_bytes()[..span.start].iter().filter(|&&b| b == b'\n').count();
            Error::input(problem, advice).at(format!("line {line}"))
        };
        let unreadable = |cause: toml::de::Error| {
            let advice = "compare it with what `mimique muscle atlas` writes";
            fail(cause.span().unwrap_or_default(), cause.message().trim_end(), advice)
        };
        let Versioned { version } = toml::from_str(text).map_err(unreadable)?;
        if !(1..=VERSION).contains(&version) {
            let problem =
                format!("the atlas has version {version}, and this Mimique reads {VERSION}");
            return Err(Error::input(problem, "use a newer Mimique"));
        }
        let file: File = toml::from_str(text).map_err(unreadable)?;
        let depths = file.depths.get_ref();
        let is_row = |row: &Vec<f64>| {
            row.len() == ACROSS as usize + 1 && row.iter().all(|depth| (1.0..=60.0).contains(depth))
        };
        if depths.len() != (UP[1] - UP[0] + 1) as usize || !depths.iter().all(is_row) {
            let advice = "give 12 rows of 6 depths, each from 1 to 60";
            return Err(fail(file.depths.span(), "the depths are unusable", advice));
        }
        let (mut curves, mut names) = (Vec::new(), HashSet::new());
        for (region, entries) in REGIONS.into_iter().zip([&file.upper, &file.lower]) {
            if entries.len() < 4 {
                let problem = format!("[{region}] has only {} curves", entries.len());
                return Err(Error::input(problem, "give it at least 4"));
            }
            let mut entries: Vec<_> = entries.iter().collect();
            entries.sort_by_key(|entry| entry.1.span().start);
            for (name, entry) in entries {
                let here = |problem: &str, advice: &str| {
                    fail(entry.span(), &format!("curve \"{name}\" {problem}"), advice)
                };
                for curve in entry.get_ref().courses(name, region).map_err(|e| here(e[0], e[1]))? {
                    if !names.insert(curve.name.clone()) {
                        return Err(here("has the name of another", "rename it"));
                    }
                    curves.push(curve);
                }
            }
        }
        if curves.len() > MOST_CURVES {
            let problem = format!("the atlas has {} curves", curves.len());
            return Err(Error::input(problem, format!("use at most {MOST_CURVES}")));
        }
        Ok(Self { text: text.into(), keep: file.keep, curves, depths: file.depths.into_inner() })
    }

    /// The TOML that it was read from.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Millimetres from skin to bone on an adult.
    pub(crate) fn depth(&self, across: f64, up: f64) -> f64 {
        let split = |place: f64, count: usize| {
            let first = (place.max(0.0) as usize).min(count - 2);
            (first, place - first as f64)
        };
        let (row, down) = split(f64::from(UP[1]) - up, self.depths.len());
        let (column, out) = split(across.abs(), self.depths[0].len());
        let along = |row: &[f64]| row[column] + out * (row[column + 1] - row[column]);
        (1.0 - down) * along(&self.depths[row]) + down * along(&self.depths[row + 1])
    }
}

impl Entry {
    /// The curve and its mirror image, or else a problem and the next step.
    fn courses(
        &self,
        name: &str,
        region: &str,
    ) -> std::result::Result<Vec<Course>, [&'static str; 2]> {
        let on_chart = |point: &Vec<f64>| {
            let &[across, up, depth] = &point[..] else { return None };
            let is_inside = across.abs() <= f64::from(ACROSS)
                && (f64::from(UP[0])..=f64::from(UP[1])).contains(&up)
                && (0.0..=1.0).contains(&depth);
            is_inside.then_some(DVec3::new(across, up, depth))
        };
        let path: Vec<_> = self.path.iter().map(on_chart).collect::<Option<_>>().ok_or([
            "has a point that is off the face",
            "give three numbers: across from -5 to 5, up from -5 to 6, and depth from 0 to 1",
        ])?;
        if path.len() < 2 || path.windows(2).any(|pair| pair[0] == pair[1]) {
            return Err(["has no length", "give two or more points, each apart from the last"]);
        }
        if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || c == '_') {
            return Err(["has an unusable name", "use letters, digits and underscores"]);
        }
        let course = |suffix: &str, side: Option<&str>, sign: f64| {
            let own = || self.groups.split_whitespace();
            let sided = own().filter(|_| side.is_some()).map(|group| format!("{group}{suffix}"));
            let plain = [region].into_iter().chain(side).chain(own()).map(String::from);
            Course {
                name: format!("{name}{suffix}"),
                groups: plain.chain(sided).collect(),
                path: path.iter().map(|point| point.with_x(sign * point.x)).collect(),
                ends: [self.from, self.to],
                is_round: self.round,
            }
        };
        Ok(match self.paired.unwrap_or(true) {
            true => vec![course("_L", Some("left"), 1.0), course("_R", Some("right"), -1.0)],
            false => vec![course("", None, 1.0)],
        })
    }
}

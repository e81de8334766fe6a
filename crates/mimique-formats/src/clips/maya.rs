//! Maya's `.anim`: statements that end in semicolons, with a block of keys for each attribute.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use mimique_core::{Error, Result, WarningKind, Warnings, limits};
use mimique_rig::{Clip, Curve, Key, Rate, Start};

use super::unity::thinned;
use crate::output::Output;

const RATES: [(&str, u32); 7] = [
    ("game", 15),
    ("film", 24),
    ("pal", 25),
    ("ntsc", 30),
    ("show", 48),
    ("palf", 50),
    ("ntscf", 60),
];
const CLOCKS: [(&str, f64); 4] =
    [("hour", 3600.0), ("min", 60.0), ("sec", 1.0), ("millisec", 1e-3)];

/// What Maya calls the first blend shape node of a scene.
const USUAL_NODE: &str = "blendShape1";

/// The words of each statement, with the line that it ends on. Braces end statements too.
fn statements(text: &str) -> impl Iterator<Item = (usize, Vec<&str>)> {
    text.lines().zip(1..).flat_map(|(line, number)| {
        let code = line.split("//").next().unwrap_or_default();
        let code = if code.trim_start().starts_with('#') { "" } else { code };
        let words = code.split([';', '{', '}']).map(|part| part.split_whitespace().collect());
        words.filter(|words: &Vec<&str>| !words.is_empty()).map(move |words| (number, words))
    })
}

pub(super) fn is_anim(text: &str) -> bool {
    statements(text).take(8).any(|(_, words)| words[0].eq_ignore_ascii_case("animVersion"))
}

fn damaged(problem: String) -> Error {
    Error::input(problem, "export the animation from Maya again")
}

fn number(word: Option<&&str>) -> Result<f64> {
    let word = word.copied().unwrap_or_default();
    let value = word.replace(',', ".").parse().ok().filter(|value: &f64| value.is_finite());
    value.ok_or_else(|| damaged(format!("\"{word}\" is not a number")))
}

/// The seconds in one unit of time, and the rate if that unit is a frame.
fn time_unit(name: &str) -> Result<(f64, Option<Rate>)> {
    let named = RATES.iter().find(|rate| rate.0 == name).map(|rate| f64::from(rate.1));
    let stated = || name.strip_suffix("fps").or(name.strip_suffix("df"))?.parse().ok();
    let rate = named.or_else(stated).and_then(Rate::from_fps);
    let clock = CLOCKS.iter().find(|clock| clock.0 == name).map(|clock| clock.1);
    let seconds = rate.map(|rate| rate.time(1)).or(clock);
    Ok((seconds.ok_or_else(|| damaged(format!("\"{name}\" is not a unit of time")))?, rate))
}

/// How a curve meets a key, on one side.
#[derive(Clone, Copy, PartialEq)]
enum Tangent {
    Linear,
    Step,
    StepNext,
    /// A rise for each unit of time.
    Fixed(f64),
    Spline,
    /// A spline that doesn't overshoot.
    Auto,
}

struct Stated {
    time: f64,
    value: f64,
    tangents: [Tangent; 2],
}

#[derive(Default)]
struct Track<'a> {
    node: &'a str,
    attribute: &'a str,
    /// Whether it is an attribute that every object has, and so needs its node's name.
    is_common: bool,
    is_driven: bool,
    keys: Vec<Stated>,
}

fn key(words: &[&str], to_radians: f64) -> Result<Stated> {
    let kinds = [2, 3].map(|at| words.get(at).copied().unwrap_or_default().to_ascii_lowercase());
    // The versions differ in their flags, but angles and weights always come last.
    let fixed = kinds.iter().filter(|kind| *kind == "fixed").count();
    let mut angles = words.iter().skip(words.len().saturating_sub(2 * fixed).max(6)).step_by(2);
    let mut tangent = |kind: &str| match kind {
        "linear" => Ok(Tangent::Linear),
        "step" => Ok(Tangent::Step),
        "stepnext" => Ok(Tangent::StepNext),
        "flat" => Ok(Tangent::Fixed(0.0)),
        "fixed" => number(angles.next()).map(|angle| Tangent::Fixed((angle * to_radians).tan())),
        "spline" | "smooth" => Ok(Tangent::Spline),
        "clamped" | "plateau" | "slow" | "fast" => Ok(Tangent::Auto),
        auto if auto.starts_with("auto") => Ok(Tangent::Auto),
        other => Err(damaged(format!("\"{other}\" is not a kind of tangent"))),
    };
    let (time, value) = (number(words.first())?, number(words.get(1))?);
    Ok(Stated { time, value, tangents: [tangent(&kinds[0])?, tangent(&kinds[1])?] })
}

/// The keys in seconds from `start`, given the `seconds` in a unit of time.
fn keys(stated: &[Stated], start: f64, seconds: f64) -> Vec<Key> {
    let rise = |a: &Stated, b: &Stated| (b.value - a.value) / (b.time - a.time).max(1e-9);
    let mut keys: Vec<Key> = Vec::with_capacity(stated.len());
    for (index, own) in stated.iter().enumerate() {
        let (before, after) =
            (&stated[index.saturating_sub(1)], stated.get(index + 1).unwrap_or(own));
        let (sides, across) = ([rise(before, own), rise(own, after)], rise(before, after));
        let steepest = 3.0 * sides[0].abs().min(sides[1].abs());
        let [mut arrives, leaves] = [0, 1].map(|side| match own.tangents[side] {
            Tangent::Linear => sides[side],
            Tangent::Fixed(slope) => slope,
            Tangent::Spline => across,
            Tangent::Auto if sides[0] * sides[1] > 0.0 => across.clamp(-steepest, steepest),
            _ => 0.0,
        });
        let time = (own.time - start) * seconds;
        match (keys.last().map(|last| last.time), before.tangents[1]) {
            (Some(_), Tangent::Step) => keys.push(Key::new(time, before.value, 0.0, 0.0)),
            (Some(last), Tangent::StepNext) => {
                keys.push(Key::new(last + 1e-6 * (time - last), own.value, 0.0, 0.0));
                arrives = 0.0;
            }
            _ => {}
        }
        keys.push(Key::new(time, own.value, arrives / seconds, leaves / seconds));
    }
    keys
}

pub(super) fn read(text: &str, warnings: &mut Warnings) -> Result<Clip> {
    let (mut tracks, mut unit, mut start) = (Vec::<Track>::new(), None, None);
    let (mut to_radians, mut is_rough) = (1f64.to_radians(), false);
    for (line, words) in statements(text) {
        let argument = words.get(1).copied().unwrap_or_default().to_ascii_lowercase();
        let mut step = || {
            let is_key = words[0].starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c));
            match (&*words[0].to_ascii_lowercase(), tracks.last_mut()) {
                ("timeunit", _) => unit = Some(time_unit(&argument)?),
                ("starttime", _) => start = Some(number(words.get(1))?),
                ("angularunit" | "tangentangleunit", _) => {
                    to_radians = if argument == "rad" { 1.0 } else { 1f64.to_radians() }
                }
                ("anim", _) => {
                    // Three numbers follow the names, of which there may be one or three.
                    let (attribute, node) = match words[1..] {
                        [_, leaf, node, _, _, _] => (leaf, node),
                        _ => (words.get(1).copied().unwrap_or_default(), ""),
                    };
                    let is_common = attribute == "visibility"
                        || ["translate", "rotate", "scale"].iter().any(|stem| {
                            attribute.strip_prefix(stem).is_some_and(|axis| axis.len() == 1)
                        });
                    tracks.push(Track { node, attribute, is_common, ..Track::default() });
                    limits::SHAPES.check(tracks.len())?;
                }
                ("input", Some(track)) => track.is_driven = argument != "time",
                ("weighted", _) => is_rough |= argument != "0",
                ("preinfinity" | "postinfinity", _) => is_rough |= argument != "constant",
                (_, Some(track)) if is_key => {
                    let key = key(&words, to_radians)?;
                    is_rough |= key.tangents.contains(&Tangent::Auto);
                    if track.keys.last().is_some_and(|last| last.time >= key.time) {
                        return Err(damaged("its keys' times don't rise".into()));
                    }
                    track.keys.push(key);
                }
                (_, None) if is_key => return Err(damaged("a key belongs to no curve".into())),
                _ => {}
            }
            Ok(())
        };
        step().map_err(|error| error.at(format!("line {line}")))?;
    }
    if text.matches('{').count() > text.matches('}').count() {
        return Err(damaged("the file is cut short inside a block of keys".into()));
    }
    let (seconds, rate) = unit.ok_or_else(|| damaged("it states no timeUnit".into()))?;
    if tracks.iter().any(|track| track.is_driven) {
        warnings.push(WarningKind::Dropped, "its driven keys aren't over time, and were not read");
    }
    tracks.retain(|track| !track.is_driven && !track.keys.is_empty());
    let first = tracks.iter().map(|track| track.keys[0].time).reduce(f64::min);
    let first = first.ok_or_else(|| damaged("it has no keys".into()))?;
    let start = start.unwrap_or(first).min(first);
    if is_rough {
        let message = "it has automatic or weighted tangents, or cycles, so curves may differ \
            from Maya's away from their keys; bake them before exporting";
        warnings.push(WarningKind::Repaired, message);
    }
    let mut uses: HashMap<&str, usize> = HashMap::new();
    tracks.iter().for_each(|track| *uses.entry(track.attribute).or_default() += 1);
    let curve = |Track { node, attribute, is_common, keys: stated, .. }: &Track| {
        let name = match !node.is_empty() && (*is_common || uses[attribute] > 1) {
            true => format!("{node}.{attribute}"),
            false => attribute.to_string(),
        };
        let is_straight = stated.iter().all(|key| key.tangents == [Tangent::Linear; 2]);
        let keys = keys(stated, start, seconds);
        match is_straight {
            true => Curve::from_samples(name, keys.iter().map(|key| (key.time, key.value))),
            false => Curve::new(name, keys),
        }
    };
    let mut clip = Clip::default();
    (clip.curves, clip.rate) = (tracks.iter().map(curve).collect(), rate);
    clip.start = rate.filter(|_| start != 0.0).map(|_| Start::Frame(start));
    Ok(clip)
}

/// `name` with what Maya allows in a name, and otherwise underscores.
fn legal(name: &str, also: &str) -> String {
    let letter = |c: char| if c.is_ascii_alphanumeric() || also.contains(c) { c } else { '_' };
    let lead = if name.starts_with(|c: char| !c.is_ascii_digit()) { "" } else { "_" };
    lead.chars().chain(name.chars().map(letter)).collect()
}

/// Writes a linear key on every frame. A curve `node.attribute` goes to that node, unless its
/// entry in `places` names another.
pub(super) fn write(
    output: &mut Output,
    (clip, places): (&Clip, &[Vec<String>]),
    rate: Rate,
    warnings: &mut Warnings,
) -> Result<()> {
    let clip = mimique_rig::resample(clip, rate)?;
    let named = RATES.iter().find(|own| rate.ratio() == (own.1, 1));
    let (unit, per_second) = named.map_or(("sec", 1.0), |own| (own.0, rate.fps()));
    let start = if let Some(Start::Frame(frame)) = clip.start { frame / rate.fps() } else { 0.0 };
    let time = |seconds: f64| ((start + seconds) * per_second * 1e7).round() / 1e7 + 0.0;
    output.put(format!(
        "animVersion 1.1;\nmayaVersion 2020;\ntimeUnit {unit};\nlinearUnit cm;\nangularUnit deg;\n\
         startTime {};\nendTime {};\n",
        time(0.0),
        time(clip.duration())
    ))?;
    let (mut nodes, mut renamed) = (Vec::<(String, Vec<&Curve>)>::new(), Vec::new());
    fn split(name: &str) -> (&str, &str) {
        // What follows the dot in `smile.L` or `Key.001` is no name of its own.
        let is_name = |parts: &(&str, &str)| parts.1.len() > 3 || parts.0.starts_with("blendShape");
        name.split_once('.').filter(is_name).unwrap_or((USUAL_NODE, name))
    }
    for (index, curve) in clip.curves.iter().enumerate() {
        let given = places.get(index).and_then(|places| places.first());
        let node = legal(given.map_or(split(&curve.name).0, |node| node), ":|");
        match nodes.iter_mut().find(|own| own.0 == node) {
            Some(own) => own.1.push(curve),
            None => nodes.push((node, vec![curve])),
        }
    }
    for (row, (node, curves)) in nodes.iter().enumerate() {
        let mut taken = HashSet::new();
        for (index, curve) in curves.iter().enumerate() {
            let mut name = legal(split(&curve.name).1, "");
            while !taken.insert(name.clone()) {
                name.push('_');
            }
            if name != split(&curve.name).1 {
                renamed.push(format!("\"{}\" is {name}", curve.name));
            }
            let mut text = format!(
                "anim {name} {name} {node} {row} 0 {index};\nanimData {{\n  input time;\n  \
                 output unitless;\n  weighted 0;\n  preInfinity constant;\n  \
                 postInfinity constant;\n  keys {{\n"
            );
            for key in thinned(&curve.keys) {
                let (time, value) = (time(key.time), key.value as f32);
                writeln!(text, "    {time} {value} linear linear 1 1 0;").expect("text can grow");
            }
            output.put(text + "  }\n}\n")?;
        }
    }
    if !renamed.is_empty() {
        let message = format!("Maya allows fewer characters in names, so {}", renamed.join(", "));
        warnings.push(WarningKind::Repaired, message);
    }
    Ok(())
}

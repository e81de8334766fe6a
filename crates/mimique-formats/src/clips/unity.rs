//! Unity's `.anim`: an `AnimationClip` in YAML, whose float curves drive blend shapes from 0 to 100.
//!
//! Unity writes one member to a line, so the reader goes by lines and is no parser of YAML at large.

use std::fmt::Write;

use mimique_core::{Error, Result, WarningKind, Warnings, limits};
use mimique_rig::{Clip, Curve, Key, Rate};

use crate::output::Output;

const PREFIX: &str = "blendShape.";

/// Unity has no two keys at one time, so a step takes this many seconds.
const STEP: f64 = 1e-4;

/// The lists of curves that aren't floats.
const TRANSFORMS: [&str; 4] =
    ["m_RotationCurves", "m_EulerCurves", "m_PositionCurves", "m_ScaleCurves"];

pub(super) fn is_anim(text: &str) -> bool {
    text.lines().take(12).any(|line| line.trim() == "AnimationClip:")
}

/// `keys` without those inside a level stretch.
pub(super) fn thinned(keys: &[Key]) -> impl Iterator<Item = &Key> {
    let is_level = |a: &Key, b: &Key| a.value == b.value && a.slope_out == 0.0 && b.slope_in == 0.0;
    let is_spare = move |at: usize| {
        at > 0
            && at + 1 < keys.len()
            && is_level(&keys[at - 1], &keys[at])
            && is_level(&keys[at], &keys[at + 1])
    };
    keys.iter().enumerate().filter(move |key| !is_spare(key.0)).map(|key| key.1)
}

fn quoted(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        ' '..='~' => c.into(),
        '\0'..='\u{ffff}' => format!("\\u{:04X}", c as u32),
        _ => format!("\\U{:08X}", c as u32),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

fn unquoted(text: &str) -> Option<String> {
    if let Some(inner) = text.strip_prefix('\'') {
        return Some(inner.strip_suffix('\'')?.replace("''", "'"));
    }
    let Some(inner) = text.strip_prefix('"') else { return Some(text.into()) };
    let (mut rest, mut plain) = (inner.strip_suffix('"')?, String::new());
    while let Some((before, after)) = rest.split_once('\\') {
        plain += before;
        let kind = after.chars().next()?;
        let digits = [('x', 2), ('u', 4), ('U', 8)].iter().find(|d| d.0 == kind).map_or(0, |d| d.1);
        plain.push(match kind {
            'n' => '\n',
            't' => '\t',
            _ if digits == 0 => kind,
            _ => char::from_u32(u32::from_str_radix(after.get(1..=digits)?, 16).ok()?)?,
        });
        rest = &after[kind.len_utf8() + digits..];
    }
    Some(plain + rest)
}

/// Turns the infinite slopes that hold a value into steps.
fn with_steps(stated: Vec<Key>) -> Vec<Key> {
    let mut keys: Vec<Key> = Vec::with_capacity(stated.len());
    for key in stated {
        let holds = |last: &&mut Key| last.slope_out.is_infinite() || key.slope_in.is_infinite();
        if let Some(last) = keys.last_mut().filter(holds) {
            last.slope_out = 0.0;
            let held = Key::new(key.time, last.value, 0.0, 0.0);
            keys.push(held);
        }
        keys.push(key);
    }
    for slope in keys.iter_mut().flat_map(|key| [&mut key.slope_in, &mut key.slope_out]) {
        *slope = if slope.is_infinite() { 0.0 } else { *slope };
    }
    keys
}

pub(super) fn read(text: &str, warnings: &mut Warnings) -> Result<Clip> {
    let damaged = |problem: String| Error::input(problem, "save the clip from Unity again");
    let (mut clip, mut keys) = (Clip::default(), Vec::<Key>::new());
    let (mut section, mut others, mut is_weighted) = ("", 0, false);
    for (line, number) in text.lines().zip(1..) {
        let member = line.trim().trim_start_matches("- ");
        let Some((name, value)) = member.split_once(':') else { continue };
        let (value, place) = (value.trim(), || format!("line {number}"));
        let parse = || {
            let parsed = value.parse().ok().filter(|value: &f64| !value.is_nan());
            parsed.ok_or_else(|| damaged(format!("\"{value}\" is not a number")).at(place()))
        };
        if name.starts_with("m_") && name.ends_with("Curves") {
            section = name;
        } else if name == "m_SampleRate" {
            (clip.rate, section) = (Rate::from_fps(parse()?), "");
        } else if name == "path" && TRANSFORMS.contains(&section) {
            others += 1;
        }
        match (name, keys.last_mut()) {
            _ if section != "m_FloatCurves" => {}
            ("time", _) => keys.push(Key::new(parse()?, 0.0, 0.0, 0.0)),
            ("value", Some(key)) => key.value = parse()? / 100.0,
            ("inSlope", Some(key)) => key.slope_in = parse()? / 100.0,
            ("outSlope", Some(key)) => key.slope_out = parse()? / 100.0,
            ("weightedMode", _) => is_weighted |= value != "0",
            ("attribute", _) => {
                let unclosed = || damaged(format!("{value} is not a whole name")).at(place());
                let attribute = unquoted(value).ok_or_else(unclosed)?;
                let keys = with_steps(std::mem::take(&mut keys));
                let Some(shape) = attribute.strip_prefix(PREFIX) else {
                    others += 1;
                    continue;
                };
                match clip.curve(shape) {
                    None => clip.curves.push(Curve::new(shape, keys)),
                    Some(first) if first.keys == keys => {}
                    Some(_) => warnings.push(
                        WarningKind::Dropped,
                        format!("meshes animate \"{shape}\" differently; the first one's was read"),
                    ),
                }
                limits::SHAPES.check(clip.curves.len())?;
            }
            _ => {}
        }
    }
    if !keys.is_empty() {
        return Err(damaged("the file is cut short inside a curve".into()));
    }
    if clip.curves.is_empty() {
        let advice = "give a clip with blendShape curves, saved as text and not compressed";
        return Err(Error::input("it animates no blend shape", advice));
    }
    if others > 0 {
        let message = format!("{others} of its curves move no blend shape, and were not read");
        warnings.push(WarningKind::Dropped, message);
    }
    if is_weighted {
        let message = "its tangents' weights are ignored, so curves may differ between keys";
        warnings.push(WarningKind::Repaired, message);
    }
    // Times have seven digits, and the last must not fall short of its frame.
    let rate = clip.rate.unwrap_or(Rate::DEFAULT).fps();
    for key in clip.curves.iter_mut().flat_map(|curve| &mut curve.keys) {
        let frame = (key.time * rate).round() / rate;
        if (frame - key.time).abs() <= 2e-7 * frame {
            key.time = frame;
        }
    }
    Ok(clip)
}

/// The text of one curve's keys, whose tangents are free and may be broken.
fn keys_text(curve: &Curve) -> String {
    let (mut text, mut keys) = (String::new(), thinned(&curve.keys).peekable());
    let mut last = f32::NEG_INFINITY;
    while let Some(key) = keys.next() {
        let steps = keys.peek().is_some_and(|next| next.time == key.time);
        let time = (key.time - if steps && key.time > STEP { STEP } else { 0.0 }) as f32;
        if time <= last || steps && key.time <= STEP {
            continue;
        }
        last = time;
        let [value, arrives, leaves] =
            [key.value, key.slope_in, key.slope_out].map(|number| (number * 100.0) as f32);
        write!(
            text,
            "      - serializedVersion: 3\n        time: {time}\n        value: {value}\n        \
             inSlope: {arrives}\n        outSlope: {leaves}\n        tangentMode: 1\n        \
             weightedMode: 0\n        inWeight: 0.33333334\n        outWeight: 0.33333334\n"
        )
        .expect("text can grow");
    }
    text
}

/// Writes each curve for the renderers at its `places`, or else for the animated object's own.
pub(super) fn write(
    output: &mut Output,
    name: &str,
    (clip, places): (&Clip, &[Vec<String>]),
    rate: Rate,
) -> Result<()> {
    rate.checked_frame_count(clip.duration())?;
    let curves = || clip.curves.iter().enumerate().filter(|curve| !curve.1.keys.is_empty());
    output.put(format!(
        "%YAML 1.1\n%TAG !u! tag:unity3d.com,2011:\n--- !u!74 &7400000\nAnimationClip:\n  \
         m_ObjectHideFlags: 0\n  m_Name: {}\n  serializedVersion: 6\n  m_Legacy: 0\n  \
         m_Compressed: 0\n  m_UseHighQualityCurve: 1\n  m_RotationCurves: []\n  \
         m_CompressedRotationCurves: []\n  m_EulerCurves: []\n  m_PositionCurves: []\n  \
         m_ScaleCurves: []\n  m_FloatCurves:{}\n",
        quoted(name),
        if curves().next().is_none() { " []" } else { "" }
    ))?;
    let own = [String::new()];
    for (index, curve) in curves() {
        let (keys, attribute) = (keys_text(curve), quoted(&format!("{PREFIX}{}", curve.name)));
        for path in places.get(index).map_or(&own[..], |places| places) {
            output.put(format!(
                "  - curve:\n      serializedVersion: 2\n      m_Curve:\n{keys}      \
                 m_PreInfinity: 2\n      m_PostInfinity: 2\n      m_RotationOrder: 4\n    \
                 attribute: {attribute}\n    path: {}\n    classID: 137\n    \
                 script: {{fileID: 0}}\n",
                quoted(path)
            ))?;
        }
    }
    output.put(format!(
        "  m_PPtrCurves: []\n  m_SampleRate: {}\n  m_WrapMode: 0\n  m_AnimationClipSettings:\n    \
         serializedVersion: 2\n    m_StartTime: 0\n    m_StopTime: {}\n    m_LoopTime: 0\n  \
         m_EditorCurves: []\n  m_EulerEditorCurves: []\n  m_Events: []\n",
        rate.fps() as f32,
        clip.duration() as f32
    ))
}

//! One XML-style tag.

use mimique_core::{Error, Result, suggest};
use mimique_speech::CueKind;

use super::leading;

/// Games' rich text and subtitles have these, which say nothing of the acting.
const FORMATTING: [&str; 16] = [
    "b", "i", "u", "s", "p", "br", "span", "font", "color", "size", "speak", "sub", "sup", "nobr",
    "link", "sprite",
];

pub(super) enum Tag {
    Open {
        name: String,
        kind: CueKind,
        amount: f64,
        closes_itself: bool,
    },
    /// With no name, it closes whichever is open.
    Close(String),
    Pause,
    Space,
    Nothing,
}

fn is_name(c: char) -> bool {
    c.is_alphanumeric() || "_.-".contains(c)
}

/// The tag at the start of `text` and its length, or `None` for a mere less-than sign.
pub(super) fn parse(text: &str) -> Result<Option<(Tag, usize)>> {
    for (open, close) in [("<!--", "-->"), ("<?xml", "?>")] {
        if text.starts_with(open) {
            let unended =
                || Error::input("a comment is never ended", format!("end it with {close}"));
            return Ok(Some((Tag::Space, text.find(close).ok_or_else(unended)? + close.len())));
        }
    }
    let inside = leading(&text[1..], |c| !matches!(c, '<' | '>'));
    let is_ended = text[1 + inside.len()..].starts_with('>');
    let (is_close, body) = (inside.trim_start().starts_with('/'), inside.trim_matches([' ', '/']));
    let written = leading(body, is_name);
    let is_named = written.starts_with(char::is_alphabetic);
    // `a < b` is a comparison, but `< angry >` is meant as a tag.
    let is_spaced =
        inside.starts_with(' ') && !(is_ended && (written == body || body.contains('=')));
    if is_spaced || !(is_named || is_close) {
        return Ok(None);
    }
    if !is_ended {
        let problem = format!("the tag <{}{written} has no >", if is_close { "/" } else { "" });
        return Err(Error::input(problem, "end it with >, or write &lt; for a less-than sign"));
    }
    let (name, attributes) = (written.to_lowercase(), &body[written.len()..]);
    let tag = match name.as_str() {
        "br" | "p" | "sprite" => Tag::Space,
        "break" | "pause" if attributes.trim().is_empty() => Tag::Pause,
        "break" | "pause" => {
            let problem =
                format!("<{name}> takes no attributes: a pause lasts as long as it is heard");
            return Err(Error::input(problem, format!("write <{name}/>")));
        }
        name if FORMATTING.contains(&name) => Tag::Nothing,
        _ if is_close && attributes.trim().is_empty() => Tag::Close(name),
        _ if is_close => {
            let problem = format!("the closing tag </{written}> has more in it than its name");
            return Err(Error::input(problem, "put attributes in the opening tag"));
        }
        _ => open(name, attributes, inside.trim_end().ends_with('/'))?,
    };
    Ok(Some((tag, inside.len() + 2)))
}

fn open(name: String, mut rest: &str, closes_itself: bool) -> Result<Tag> {
    let takes_name = matches!(&*name, "emotion" | "curve" | "gesture");
    let (mut target, mut amount) = (None, None);
    while !rest.trim().is_empty() {
        let (key, value) = attribute(&name, &mut rest)?;
        let slot = match key.to_lowercase().as_str() {
            "name" if takes_name => &mut target,
            "intensity" | "value" => &mut amount,
            _ => {
                let known =
                    ["intensity", "value", "name"].into_iter().take(2 + usize::from(takes_name));
                let problem = format!("<{name}> has no attribute \"{key}\"");
                return Err(Error::input(problem, suggest(key, known)));
            }
        };
        if slot.replace(value.trim()).is_some() {
            return Err(Error::input(format!("<{name}> gives its {key} twice"), "remove one"));
        }
    }
    let target = |example: &str| {
        let advice = format!("write it as in <{name} name=\"{example}\">");
        let target = target.filter(|target| !target.is_empty()).map(String::from);
        target.ok_or_else(|| Error::input(format!("<{name}> has no name"), advice))
    };
    let kind = match name.as_str() {
        "emotion" => CueKind::Emotion(target("angry")?),
        "curve" => CueKind::Curve(target("browInnerUp")?),
        "gesture" => CueKind::Gesture(target("nod")?),
        "emphasis" | "em" | "strong" => CueKind::Emphasis,
        emotion => CueKind::Emotion(emotion.into()),
    };
    let amount = amount.map_or(Ok(1.0), number)?;
    Ok(Tag::Open { name, kind, amount, closes_itself })
}

/// Takes `key=value` off `rest`. The value may be in quotation marks of either kind.
fn attribute<'t>(tag: &str, rest: &mut &'t str) -> Result<(&'t str, &'t str)> {
    let text = rest.trim_start();
    let key = leading(text, is_name);
    let Some(value) = text[key.len()..].trim_start().strip_prefix('=').filter(|_| !key.is_empty())
    else {
        let problem = format!("<{tag}> has \"{}\" in place of an attribute", text.trim_end());
        return Err(Error::input(problem, "write attributes as in intensity=\"0.5\""));
    };
    let value = value.trim_start();
    let (value, after) = match value.chars().next().filter(|c| matches!(c, '"' | '\'')) {
        Some(quote) => value[1..].split_once(quote).ok_or_else(|| {
            Error::input(format!("the {key} of <{tag}> has no closing quotation mark"), "add one")
        })?,
        None => value.split_once(char::is_whitespace).unwrap_or((value, "")),
    };
    *rest = after;
    Ok((key, value))
}

fn number(written: &str) -> Result<f64> {
    let (digits, whole) =
        written.strip_suffix('%').map_or((written, 1.0), |digits| (digits, 100.0));
    let number = digits.trim().replace(',', ".").parse().ok().filter(|n: &f64| n.is_finite());
    number.map(|number| number / whole).ok_or_else(|| {
        Error::input(format!("\"{written}\" is not a number"), "give one such as 0.5 or 50%")
    })
}

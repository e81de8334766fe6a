//! OpenCV's `FileStorage` in its three forms, each read as a JSON object.

use mimique_core::{Error, Result};
use serde_json::{Map, Value};
use yaml_rust2::parser::{Event, Parser};

/// No calibration nests as deeply as this.
const DEEPEST: usize = 16;

fn damaged(form: &str, cause: impl std::fmt::Display, line: usize) -> Error {
    let advice = "correct it, or save the calibration again with OpenCV's FileStorage";
    Error::input(format!("it is not valid {form} ({cause})"), advice).at(format!("line {line}"))
}

/// The entries at the top of the file. YAML's and XML's scalars are left as text.
pub(super) fn parse(text: &str) -> Result<Map<String, Value>> {
    let is_content = |line: &&str| !line.is_empty() && !line.starts_with("//");
    let root = match text.lines().map(str::trim).find(is_content).and_then(|l| l.chars().next()) {
        Some('<') => xml(text)?,
        Some('{') => json(text)?,
        _ => yaml(text)?,
    };
    match root {
        Value::Object(entries) => Ok(entries),
        _ => Err(Error::input(
            "it is not a calibration",
            "give the YAML, XML or JSON file that OpenCV's FileStorage wrote",
        )),
    }
}

/// `text` with the lines that `is_dropped` emptied, so that the others keep their numbers.
fn without(text: &str, is_dropped: impl Fn(&str) -> bool) -> String {
    let kept = text.lines().map(|line| if is_dropped(line.trim_start()) { "" } else { line });
    kept.collect::<Vec<_>>().join("\n")
}

fn json(text: &str) -> Result<Value> {
    serde_json::from_str(&without(text, |line| line.starts_with("//"))).map_err(|cause| {
        let said = cause.to_string();
        damaged("JSON", said.split(" at line").next().unwrap_or_default(), cause.line())
    })
}

fn add(entries: &mut Map<String, Value>, name: &str, value: Value) -> Result<()> {
    match entries.insert(name.to_owned(), value) {
        Some(_) => Err(Error::input(format!("it has {name} twice"), "remove one of them")),
        None => Ok(()),
    }
}

fn xml(text: &str) -> Result<Value> {
    fn value(node: roxmltree::Node, depth: usize) -> Result<Value> {
        let children = || node.children().filter(|child| child.is_element() && depth < DEEPEST);
        if children().next().is_none() {
            let texts = node.children().filter(|child| child.is_text()).filter_map(|c| c.text());
            let words = texts.flat_map(str::split_whitespace).map(|word| word.trim_matches('"'));
            return Ok(match &words.collect::<Vec<_>>()[..] {
                [word] => (*word).into(),
                words => words.into(),
            });
        }
        if children().all(|child| child.has_tag_name("_")) {
            return children().map(|child| value(child, depth + 1)).collect();
        }
        let mut entries = Map::new();
        for child in children() {
            add(&mut entries, child.tag_name().name(), value(child, depth + 1)?)?;
        }
        Ok(entries.into())
    }
    let document = roxmltree::Document::parse(text.trim_start())
        .map_err(|cause| damaged("XML", &cause, cause.pos().row as usize))?;
    value(document.root_element(), 0)
}

fn yaml(text: &str) -> Result<Value> {
    // OpenCV's first line isn't YAML, and appending to a file starts another document.
    let is_marker = |line: &str| line.starts_with('%') || matches!(line.trim_end(), "---" | "...");
    let text = without(text, is_marker).replace('\t', "    ");
    let mut parser = Parser::new_from_str(&text);
    let mut open: Vec<Vec<Value>> = vec![Vec::new()];
    loop {
        let (event, place) = parser
            .next_token()
            .map_err(|cause| damaged("YAML", cause.info(), cause.marker().line()))?;
        let value = match event {
            Event::StreamEnd => return Ok(open.concat().pop().unwrap_or_default()),
            Event::SequenceStart(..) | Event::MappingStart(..) if open.len() > DEEPEST => {
                return Err(damaged("YAML", "it nests too deeply", place.line()));
            }
            Event::SequenceStart(..) | Event::MappingStart(..) => {
                open.push(Vec::new());
                continue;
            }
            Event::Scalar(text, ..) => text.into(),
            Event::Alias(_) => Value::Null,
            Event::SequenceEnd => open.pop().unwrap_or_default().into(),
            Event::MappingEnd => {
                let mut entries = Map::new();
                for [name, value] in open.pop().unwrap_or_default().as_chunks().0 {
                    add(&mut entries, name.as_str().unwrap_or("an entry"), value.clone())?;
                }
                entries.into()
            }
            _ => continue,
        };
        open.last_mut().into_iter().for_each(|values| values.push(value.clone()));
    }
}

//! Putting a sequence's files in order.
//!
//! A frame's number is the one run of digits that differs between the names, so
//! `take2_0001_v3.obj` works as well as `1.obj`.

use std::path::PathBuf;

use mimique_core::{Error, Result};

use crate::folder::names::{file_name, stem};

/// A file's name, cut at its runs of digits.
pub struct Name {
    pub path: PathBuf,
    /// The text before each number, the text after the last, and the extension.
    pub texts: Vec<String>,
    pub numbers: Vec<String>,
}

impl Name {
    pub fn of(path: PathBuf) -> Self {
        let (mut texts, mut numbers) = (vec![String::new()], Vec::<String>::new());
        let mut in_number = false;
        for c in stem(&path).chars() {
            if c.is_ascii_digit() && !in_number {
                numbers.push(String::new());
                texts.push(String::new());
            }
            in_number = c.is_ascii_digit();
            let parts = if in_number { &mut numbers } else { &mut texts };
            parts.last_mut().into_iter().for_each(|part| part.push(c));
        }
        texts.push(path.extension().unwrap_or_default().to_string_lossy().to_lowercase());
        Self { path, texts, numbers }
    }

    /// The places at which its numbers differ from those of `other`.
    pub fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = usize> + 'a {
        (0..self.numbers.len()).filter(|&at| Some(&self.numbers[at]) != other.numbers.get(at))
    }
}

/// Whether `name` fits `pattern`, in which `*` is any text and a run of `#` is any number.
pub fn fits(pattern: &str, name: &str) -> bool {
    let name = name.as_bytes();
    // Whether the pattern so far can end before each byte of the name.
    let mut ends: Vec<bool> = (0..=name.len()).map(|end| end == 0).collect();
    for run in pattern.as_bytes().chunk_by(|a, b| a == b && *a == b'#') {
        let mut next = vec![run[0] == b'*' && ends[0]];
        for (at, &byte) in name.iter().enumerate() {
            next.push(match run[0] {
                b'*' => ends[at + 1] || next[at],
                b'#' => byte.is_ascii_digit() && (ends[at] || next[at]),
                literal => ends[at] && byte == literal,
            });
        }
        ends = next;
    }
    ends[name.len()]
}

pub fn several(one: &Name, other: &Name) -> Error {
    let extension = one.texts.last().map_or("", String::as_str);
    let [one, other] = [one, other].map(|name| file_name(&name.path));
    Error::input(
        format!("{one} and {other} belong to different sequences"),
        format!("name the one that you want with a pattern such as frame_####.{extension}"),
    )
}

/// Sorts `names`, which have the same texts and at least one number.
pub fn in_order(names: Vec<Name>) -> Result<(Option<u64>, Vec<PathBuf>)> {
    let first = &names[0];
    let place = names.iter().flat_map(|name| name.differences(first)).max();
    let place = place.unwrap_or(first.numbers.len() - 1);
    if let Some(other) = names.iter().find(|name| name.differences(first).any(|at| at != place)) {
        return Err(several(first, other));
    }
    let numbered = names.into_iter().map(|name| match name.numbers[place].parse::<u64>() {
        Ok(number) => Ok((number, name.path)),
        Err(_) => {
            Err(Error::input("its number is too large", "renumber the frames").in_file(name.path))
        }
    });
    let mut frames = numbered.collect::<Result<Vec<_>>>()?;
    frames.sort();
    for [(number, file), (next, next_file)] in frames.array_windows() {
        let between = || format!("{} and {}", file_name(file), file_name(next_file));
        let (frame, problem, advice) = match next - number {
            1 => continue,
            0 => (*number, format!("it appears twice, as {}", between()), "remove one of them"),
            step => {
                let what =
                    if step == 2 { "it is".into() } else { format!("{} frames are", step - 1) };
                let advice = "export what is missing, or renumber the files";
                (number + 1, format!("{what} missing between {}", between()), advice)
            }
        };
        return Err(Error::input(problem, advice).at(format!("frame {frame}")));
    }
    Ok((Some(frames[0].0), frames.into_iter().map(|(_, file)| file).collect()))
}

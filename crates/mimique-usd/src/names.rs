//! Users' names as identifiers and as strings.

use std::collections::HashSet;
use std::fmt::Write;

/// Gives out identifiers that differ, even in a file system that ignores case.
#[derive(Clone, Default)]
pub struct Identifiers(HashSet<String>);

impl Identifiers {
    /// Identifiers other than `taken`.
    pub fn besides(taken: &[&str]) -> Self {
        Self(taken.iter().map(|name| name.to_lowercase()).collect())
    }

    /// The nearest to `name` that is free. It keeps to ASCII, as older readers need.
    pub fn claim(&mut self, name: &str) -> String {
        let plain = |letter: char| if letter.is_ascii_alphanumeric() { letter } else { '_' };
        let mut stem: String = name.chars().map(plain).take(120).collect();
        if !stem.starts_with(|first: char| !first.is_ascii_digit()) {
            stem.insert(0, '_');
        }
        let mut identifier = stem.clone();
        // Counting from the number given out so far keeps many equal names from taking long.
        let mut number = self.0.len();
        while !self.0.insert(identifier.to_lowercase()) {
            number += 1;
            identifier = format!("{stem}_{number}");
        }
        identifier
    }
}

/// `text` in single quotes. What would need a backslash is written as `%5C`, since readers differ there.
pub fn quoted(text: &str) -> String {
    let mut quoted = String::from('\'');
    for letter in text.chars() {
        match letter {
            '%' | '\'' | '\\' | '\0'..='\x1f' | '\x7f' => {
                _ = write!(quoted, "%{:02X}", u32::from(letter))
            }
            _ => quoted.push(letter),
        }
    }
    quoted + "'"
}

/// The text that was [`quoted`].
pub fn unescape(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(code) => plain.extend([char::from(code)].into_iter().chain(piece[2..].chars())),
            None => plain.extend(["%", piece]),
        }
    }
    plain
}

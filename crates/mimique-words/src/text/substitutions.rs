//! Text that is read as other text.

use std::collections::BTreeMap;

use mimique_core::{Error, Result};

/// Pairs of written and spoken text by their first letter, the longest first.
#[derive(Clone, Debug, Default)]
pub(crate) struct Substitutions(BTreeMap<char, Vec<(String, String)>>);

fn lower(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

/// Whether a word that ends with `last` runs on into `after`. Chinese and Japanese have no spaces.
pub(super) fn runs_on(last: char, after: &str) -> bool {
    let is_spaced = |c: char| c.is_alphanumeric() && !matches!(c, '\u{3040}'..='\u{9fff}');
    is_spaced(last) && after.starts_with(is_spaced)
}

impl Substitutions {
    pub fn add(&mut self, written: &str, spoken: &str) -> Result<()> {
        let Some(first) = written.trim().chars().next() else {
            return Err(Error::input("a substitution replaces nothing", "give it a key"));
        };
        let pairs = self.0.entry(lower(first)).or_default();
        pairs.retain(|pair| pair.0 != written.trim());
        pairs.insert(0, (written.trim().into(), spoken.into()));
        pairs.sort_by_key(|pair| std::cmp::Reverse(pair.0.len()));
        Ok(())
    }

    /// The length of what is replaced at the start of `text`, and its replacement.
    ///
    /// A key in lower case matches any case, and one with capitals only itself.
    pub fn find(&self, text: &str) -> Option<(usize, &str)> {
        self.0.get(&lower(text.chars().next()?))?.iter().find_map(|(written, spoken)| {
            let start = text.get(..written.len())?;
            let is_same = start == written || start.chars().map(lower).eq(written.chars());
            let is_whole = !runs_on(start.chars().last()?, &text[start.len()..]);
            (is_same && is_whole).then_some((start.len(), spoken.as_str()))
        })
    }
}

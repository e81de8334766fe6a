//! What became of each line.

use std::collections::HashMap;
use std::path::PathBuf;

use mimique_core::{Result, WarningKind, Warnings};
use serde::{Deserialize, Serialize};

use super::Analysis;
use crate::Written;

/// What the analysis made of a line.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Heard {
    /// The analysis that gave its phones.
    pub analysis: Analysis,
    /// How well its transcript fits its audio, from 0 to 1, if they were aligned.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    /// Why someone should listen to it, if they should.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub doubt: Option<String>,
    /// The words that Whisper heard.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub transcript: Option<String>,
    /// Whether its sound is a synthetic voice.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub placeholder: bool,
}

/// Whether a line's result is new.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LineState {
    /// It was made in this run.
    Made,
    /// It was kept, since its inputs are as they were.
    Unchanged,
    /// It was kept, since the script locks it.
    Locked,
}

/// A line that has a result.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Spoken {
    /// Whether the result is new.
    pub state: LineState,
    /// Its files. Only a new result has its frames and duration.
    pub written: Written,
    /// What the analysis made of it. For a locked line, that may no longer be known.
    pub heard: Option<Heard>,
}

/// How one line ended.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LineOutcome {
    /// Its id.
    pub id: String,
    /// The recording, text or script that it came from.
    pub input: PathBuf,
    /// What was made of it, or why nothing was.
    pub result: Result<Spoken>,
    /// Its own warnings. The runner gets a digest of all lines' warnings.
    pub warnings: Warnings,
}

/// What [`Runner::speak`](crate::Runner::speak) did.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SpeakReport {
    /// Every line, in the order given.
    pub lines: Vec<LineOutcome>,
    /// Whether they came from a folder, a script or several files.
    pub is_batch: bool,
    /// The animation set that holds them, if one was written.
    pub set: Option<PathBuf>,
}

/// Adds the lines' warnings to `warnings`: each text once, with the lines that gave it.
pub(super) fn digest(lines: &[LineOutcome], warnings: &mut Warnings) {
    const MOST_TEXTS: usize = 50;
    const MOST_IDS: usize = 3;
    let (mut groups, mut places) = (Vec::<(WarningKind, &str, Vec<&str>)>::new(), HashMap::new());
    for line in lines {
        for warning in line.warnings.iter() {
            let place = *places.entry(warning.message.as_str()).or_insert_with(|| {
                groups.push((warning.kind, &warning.message, Vec::new()));
                groups.len() - 1
            });
            groups[place].2.push(&line.id);
        }
    }
    groups.sort_by_key(|group| std::cmp::Reverse(group.2.len()));
    for (kind, message, ids) in groups.iter().take(MOST_TEXTS) {
        let named = ids[..ids.len().min(MOST_IDS)].join(", ");
        let more = ids.len().saturating_sub(MOST_IDS);
        let more = if more > 0 { format!(" and {more} more") } else { String::new() };
        warnings.push(*kind, format!("{named}{more}: {message}"));
    }
    if let Some((kind, ..)) = groups.get(MOST_TEXTS) {
        let more = groups.len() - MOST_TEXTS;
        warnings.push(*kind, format!("there are {more} more warnings; --json lists each line's"));
    }
}

//! Makes one page of those that shards wrote.
//!
//! The page so far is one of the sources, so a shard that runs again needs nothing from the others.

use std::path::{Path, PathBuf};

use mimique_core::{Error, Result};

use super::html::escape;
use super::{FIGURES, Section, write};
use crate::shard::Paper;

/// Each section of `page`: its escaped name, and all that follows the heading.
fn sections(page: &str) -> std::collections::HashMap<&str, &str> {
    let parts = page.split("<section id=\"take-").skip(1);
    parts.filter_map(|part| part.split_once("<h2>")?.1.split_once("</h2>")).collect()
}

/// The section that was written as `html`, after its heading.
fn restored(name: &str, html: &str) -> Option<Section> {
    let (figures, body) = html.rsplit_once("</section>")?.0.split_once("</dl>\n")?;
    let value = |part: &str| Some(part.split_once("</dd>")?.0.to_owned());
    let values: Option<Vec<_>> = figures.split("<dd>").skip(1).map(value).collect();
    let figures = FIGURES.into_iter().zip(values?).collect::<Vec<_>>().try_into().ok()?;
    Some(Section { name: name.into(), figures, warnings: Vec::new(), body: body.into() })
}

/// Replaces, in the page at `path`, the share of `takes` that each of `papers` stands for.
pub(crate) fn merge(
    path: &Path,
    rig_name: &str,
    takes: &[PathBuf],
    papers: &[Paper],
) -> Result<()> {
    let names: Vec<_> = takes.iter().map(|take| take.to_string_lossy()).collect();
    let mut merged: Vec<Option<Section>> = vec![None; takes.len()];
    let mut adopt = |page: &str, shard: crate::Shard| {
        let found = sections(page);
        for (index, name) in names.iter().enumerate().filter(|pair| shard.has(pair.0)) {
            merged[index] = found.get(&*escape(name)).and_then(|html| restored(name, html));
        }
    };
    adopt(&std::fs::read_to_string(path).unwrap_or_default(), crate::Shard::WHOLE);
    for Paper { path, shard, .. } in papers {
        adopt(&std::fs::read_to_string(path).map_err(|cause| Error::io(path, &cause))?, *shard);
    }
    let merged: Vec<_> = merged.into_iter().flatten().collect();
    if merged.is_empty() { Ok(()) } else { write(path, rig_name, &merged) }
}

//! The summary of `mimique speak`.

use std::path::Path;

use crate::speak::{Heard, LineOutcome, LineState, SpeakReport};
use crate::{Result, Warnings};
use serde_json::{Value, json};

use super::{BAD_INPUT, Console, count, without_nulls, written_json};

fn heard(line: &LineOutcome) -> Option<&Heard> {
    line.result.as_ref().ok()?.heard.as_ref()
}

fn state_name(state: LineState) -> &'static str {
    match state {
        LineState::Unchanged => "unchanged",
        LineState::Locked => "locked",
        _ => "made",
    }
}

fn line_json(line: &LineOutcome) -> Value {
    let mut item = match &line.result {
        Ok(spoken) => written_json(&line.input, &spoken.written),
        Err(error) => {
            json!({ "input": line.input.to_string_lossy(), "ok": false, "error": error.to_string() })
        }
    };
    item["id"] = json!(line.id);
    item["state"] = json!(line.result.as_ref().ok().map(|spoken| state_name(spoken.state)));
    if let Some(heard) = heard(line) {
        item["analysis"] = json!(heard.analysis.name());
        item["confidence"] = json!(heard.confidence);
        item["doubt"] = json!(heard.doubt);
        item["transcript"] = json!(heard.transcript);
        item["placeholder"] = json!(heard.placeholder.then_some(true));
    }
    if !line.warnings.is_empty() {
        item["warnings"] = line.warnings.iter().map(ToString::to_string).collect();
    }
    without_nulls(item)
}

/// Such as `3 made, 1 locked`: how often each of `labels` occurs, in order of first appearance.
fn tally(labels: impl Iterator<Item = &'static str>) -> String {
    let mut counts: Vec<(&str, usize)> = Vec::new();
    for label in labels {
        match counts.iter_mut().find(|pair| pair.0 == label) {
            Some(pair) => pair.1 += 1,
            None => counts.push((label, 1)),
        }
    }
    let parts: Vec<_> = counts.iter().map(|(label, number)| format!("{number} {label}")).collect();
    parts.join(", ")
}

impl Console {
    /// Lists the lines that are in doubt, least confident first, then those that failed.
    pub fn spoke(
        &mut self,
        report: &SpeakReport,
        output: &Path,
        warnings: &Warnings,
    ) -> Result<()> {
        self.warn(warnings);
        let lines = &report.lines;
        let doubts = lines.iter().filter_map(|line| {
            let heard = heard(line)?;
            Some((heard.confidence.unwrap_or(0.0), &line.id, heard.doubt.as_ref()?))
        });
        let mut doubts: Vec<_> = doubts.collect();
        doubts.sort_by(|a, b| a.0.total_cmp(&b.0));
        for (confidence, id, doubt) in &doubts {
            self.note(&format!("warning: {id}: {doubt} (confidence {confidence:.2})"));
        }
        for error in lines.iter().filter_map(|line| line.result.as_ref().err()) {
            self.fail(error, BAD_INPUT);
        }
        if !self.quiet {
            self.note(&self.closing(report, output, doubts.len()));
        }
        if !self.json {
            return Ok(());
        }
        let set = report.set.as_ref().map(|set| set.to_string_lossy());
        let results: Value = lines.iter().map(line_json).collect();
        let summary = json!({ "ok": self.status == 0, "results": results, "set": set });
        self.print_json(without_nulls(summary), warnings)
    }

    fn closing(&self, report: &SpeakReport, output: &Path, doubts: usize) -> String {
        let (lines, took) = (&report.lines, self.started.elapsed().as_secs_f64());
        if let (None, false, [line @ LineOutcome { result: Ok(spoken), .. }]) =
            (&report.set, report.is_batch, &**lines)
        {
            let files: Vec<_> = spoken.written.files.iter().map(|f| f.to_string_lossy()).collect();
            let mut facts = Vec::from_iter(spoken.written.duration.map(|d| format!("{d:.2} s")));
            if let Some(heard) = &spoken.heard {
                facts.push(format!("{} analysis", heard.analysis.name()));
                facts.extend(heard.confidence.map(|value| format!("confidence {value:.2}")));
                facts.extend(heard.transcript.as_ref().map(|text| format!("heard \"{text}\"")));
                facts.extend(heard.placeholder.then(|| "synthetic voice".into()));
            }
            let (input, files, facts) = (line.input.display(), files.join(", "), facts.join(", "));
            return format!("{input} -> {files} ({facts}, took {took:.2} s)");
        }
        let states = lines.iter().map(|line| line.result.as_ref().map(|spoken| spoken.state));
        let states = tally(states.map(|state| state.map_or("failed", state_name)));
        let mut facts = vec![if states.is_empty() { "none in this shard".into() } else { states }];
        facts.extend((doubts > 0).then(|| format!("{doubts} mismatched or of low confidence")));
        let analyses = tally(lines.iter().filter_map(heard).map(|heard| heard.analysis.name()));
        facts.extend((!analyses.is_empty()).then(|| format!("analysis: {analyses}")));
        let (lines, place) = (count(lines.len(), "line"), report.set.as_deref().unwrap_or(output));
        format!("{lines} -> {} ({}; took {took:.2} s)", place.display(), facts.join("; "))
    }
}

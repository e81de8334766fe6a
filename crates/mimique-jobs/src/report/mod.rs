//! The report of a fit: one HTML page that needs no other file, no script and no network.
//!
//! Make a [`Section`] as each take is fitted, so that only its text stays in
//! memory, and then [`write`] them all.

mod chart;
mod curves;
mod face;
mod html;
mod merge;
mod worst;

use std::path::Path;

use mimique_core::{Result, Warning};
use mimique_fit::{Diagnosis, Fit, GapTrack};
use mimique_formats::output::write_file;
use mimique_rig::{ClosureKind, Rig};

use chart::Timeline;
use face::Face;
use html::{count, escape, mm, percentile};
pub(crate) use merge::merge;

/// A gap below this many metres counts as closed, on a head of [`ADULT_HEAD`].
const CLOSED: f32 = 0.002;
const ADULT_HEAD: f32 = 0.2;
const FIGURES: [&str; 5] = ["Frames", "Length", "RMS error", "Worst frame, RMS", "Worst point"];

/// One take's part of the page.
#[derive(Clone, Debug)]
pub struct Section {
    name: String,
    /// A label and a value for the summary, the same labels for every take.
    figures: [(&'static str, String); 5],
    warnings: Vec<String>,
    body: String,
}

impl Section {
    /// Draws the charts and pictures of the take called `name`, fitted with `rig`.
    pub fn new(name: &str, rig: &Rig, fit: &Fit, diagnosis: &Diagnosis) -> Self {
        let timeline = Timeline::new(&diagnosis.times, &fit.clip.gaps);
        let face = Face::new(rig, fit);
        let [rms, max] = [&diagnosis.rms_error, &diagnosis.max_error].map(|e| timeline.tracked(e));
        let seen = rms.iter().filter(|error| error.is_finite());
        let mean_square =
            seen.clone().map(|&e| f64::from(e * e)).sum::<f64>() / seen.count() as f64;
        let figures = [
            (FIGURES[0], count(diagnosis.times.len())),
            (FIGURES[1], format!("{:.1} s", timeline.duration())),
            (FIGURES[2], mm(mean_square.sqrt() as f32)),
            (FIGURES[3], mm(percentile(&rms, 1.0))),
            (FIGURES[4], mm(percentile(&max, 1.0))),
        ];
        let body = [
            errors(&timeline, &rms, &max, diagnosis),
            face.error_map(&diagnosis.point_error),
            closures(&timeline, &diagnosis.gaps, rig),
            worst::frames(diagnosis, &face, rig.head_size()),
            curves::all(rig, fit, &timeline),
        ];
        Self { name: name.to_owned(), figures, warnings: Vec::new(), body: body.concat() }
    }

    /// Lists `warnings` under the take's summary.
    #[must_use]
    pub fn with_warnings(mut self, warnings: &[Warning]) -> Self {
        self.warnings.extend(warnings.iter().map(ToString::to_string));
        self
    }

    /// Opens the section with each frame's distance from the cloud that it was tracked in.
    #[must_use]
    pub fn with_clouds(mut self, fit: &Fit, diagnosis: &Diagnosis, distances: &[f32]) -> Self {
        let timeline = Timeline::new(&diagnosis.times, &fit.clip.gaps);
        let caption = format!(
            "RMS over the visible face <span>usually {}</span>",
            mm(percentile(distances, 0.5))
        );
        let chart = chart::distances(&caption, &[("fitted", distances)], &timeline, &[]);
        self.body = format!(
            "<h3>Distance from the clouds</h3>\n<p>How near the tracked rig came. Everywhere else \
             on this page, the take is the moving mesh that tracking made.</p>\n\
             <div class=\"card\">{chart}</div>\n{}",
            self.body
        );
        self
    }

    fn html(&self, number: usize) -> String {
        let figure =
            |(label, value): &(_, _)| format!("<div><dt>{label}</dt><dd>{value}</dd></div>");
        let figures: String = self.figures.iter().map(figure).collect();
        let mut warnings: String =
            self.warnings.iter().map(|text| format!("<li>{}</li>", escape(text))).collect();
        if !warnings.is_empty() {
            warnings = format!("<ul class=\"warnings\" aria-label=\"Warnings\">{warnings}</ul>\n");
        }
        format!(
            "<section id=\"take-{number}\">\n<h2>{}</h2>\n<dl class=\"figures\">{figures}</dl>\n\
             {warnings}{}</section>\n",
            escape(&self.name),
            self.body
        )
    }
}

/// Writes the page for `sections`, all fitted with the rig called `rig_name`.
pub fn write(path: &Path, rig_name: &str, sections: &[Section]) -> Result<()> {
    let rig = escape(rig_name);
    write_file(path, |page| {
        page.put(format!(
            "<!doctype html>\n<html lang=\"en-GB\">\n<head>\n<meta charset=\"utf-8\">\n\
             <meta http-equiv=\"Content-Security-Policy\" \
             content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">\n\
             <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
             <title>Fit report: {rig}</title>\n<style>\n{}</style>\n</head>\n<body>\n\
             <header><p>Mimique {} fit report</p><h1>{rig}</h1></header>\n<main>\n",
            include_str!("style.css"),
            env!("CARGO_PKG_VERSION"),
        ))?;
        page.put(overview(sections))?;
        for (number, section) in (1..).zip(sections) {
            page.put(section.html(number))?;
        }
        page.put("</main>\n</body>\n</html>\n")
    })
}

/// A table of the takes, if there are several.
fn overview(sections: &[Section]) -> String {
    let [first, _, ..] = sections else { return String::new() };
    let labels: String = first.figures.iter().map(|f| format!("<th>{}</th>", f.0)).collect();
    let row = |(number, section): (usize, &Section)| {
        let cells: String = section.figures.iter().map(|f| format!("<td>{}</td>", f.1)).collect();
        format!(
            "<tr><th><a href=\"#take-{number}\">{}</a></th>{cells}</tr>\n",
            escape(&section.name)
        )
    };
    let rows: String = (1..).zip(sections).map(row).collect();
    format!("<nav class=\"card\"><table><tr><th>Take</th>{labels}</tr>\n{rows}</table></nav>\n")
}

fn errors(timeline: &Timeline, rms: &[f32], max: &[f32], diagnosis: &Diagnosis) -> String {
    let marks: Vec<_> = diagnosis.worst.iter().map(|worst| worst.frame).collect();
    let rms = chart::distances("RMS of all points", &[("fitted", rms)], timeline, &marks);
    let max = chart::distances("Farthest point", &[("target", max)], timeline, &[]);
    let lost = if timeline.has_gaps() { " Shaded bands are where tracking was lost." } else { "" };
    format!(
        "<h3>Error over time</h3>\n<p>The distance from the fitted rig to the take. \
         Numbers mark the worst frames.{lost}</p>\n<div class=\"card\">{rms}{max}</div>\n"
    )
}

fn closures(timeline: &Timeline, tracks: &[GapTrack], rig: &Rig) -> String {
    let closed = CLOSED * (rig.head_size() / ADULT_HEAD).min(1.0);
    let chart = |track: &GapTrack| {
        let name = match track.kind {
            ClosureKind::Lips => "Lips",
            ClosureKind::LeftLids => "Left eyelids",
            ClosureKind::RightLids => "Right eyelids",
            other => other.name(),
        };
        let near = track.target.iter().zip(&track.fitted).filter(|pair| *pair.0 < closed);
        let misses: Vec<_> = near.map(|(target, fitted)| (fitted - target).abs()).collect();
        let note = match misses.len() {
            0 => format!("never under {} in the take", mm(closed)),
            frames => format!(
                "under {} in {} of the frames; in 95% of those the fit is within {}",
                mm(closed),
                count(frames),
                mm(percentile(&misses, 0.95))
            ),
        };
        let series = [("target", &track.target[..]), ("fitted", &track.fitted[..])];
        chart::distances(&format!("{name} <span>{note}</span>"), &series, timeline, &[])
    };
    let content = if tracks.is_empty() {
        "<p>No lip or eyelid gap could be measured in this take.</p>".to_owned()
    } else {
        format!(
            "<p>The widest gap of each opening, <b class=\"key target\">in the take</b> and \
             <b class=\"key fitted\">as fitted</b>.</p>\n<div class=\"card\">{}</div>",
            tracks.iter().map(chart).collect::<String>()
        )
    };
    format!("<h3>Closure gaps</h3>\n{content}\n")
}

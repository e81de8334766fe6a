//! Reading TRC. Opening checks every row and notes where it lies.

use std::borrow::Cow;

use glam::Vec3;
use mimique_core::{Error, Result, WarningKind, Warnings, limits};
use mimique_rig::{Rate, TakeInfo, TakeKind};

use super::lines::{Line, Row, TextFile, cells, delimiter};
use crate::obj::number;
use crate::takes::source::{SharedFile, Source, Stored, damaged};
use crate::takes::timing::{are_even, are_rising, set_times};
use crate::text::decode;

/// Whether `start`, the first bytes of a file, hold a TRC header.
pub(in crate::takes) fn is_trc(start: &[u8]) -> bool {
    let text = decode(start).to_lowercase();
    text.trim_start().starts_with("pathfiletype") || text.lines().take(8).any(is_keys)
}

fn is_keys(lowercase: &str) -> bool {
    lowercase.contains("datarate") && lowercase.contains("nummarkers")
}

fn at_line(line: &Line) -> impl Fn(Error) -> Error + use<> {
    let number = line.number;
    move |error| error.at(format!("line {number}"))
}

struct Header {
    delimiter: char,
    rate: Option<Rate>,
    frames: Option<usize>,
    units: String,
    names: Vec<String>,
}

impl Header {
    /// Takes the header from the front of `lines`.
    fn read(file: &TextFile, lines: &mut impl Iterator<Item = Line>) -> Result<Self> {
        let mut next = || loop {
            let line = lines.next().ok_or_else(|| {
                damaged("it lacks a TRC header: lines for DataRate, its values and Frame#")
            })?;
            let text = file.read(&line)?;
            if text.contains(char::is_alphanumeric) {
                return Ok::<_, Error>((line, text));
            }
        };
        let keys = loop {
            let text = next()?.1.to_lowercase();
            if is_keys(&text) {
                break text;
            }
        };
        let delimiter = delimiter(&keys);
        let ((values_line, values), (names_line, names)) = (next()?, next()?);
        let (keys, values) = (cells(&keys, delimiter), cells(&values, delimiter));
        let value = |key| keys.iter().zip(&values).find(|pair| pair.0 == key).map_or("", |p| p.1);
        let count = |key| number::<f64>(value(key)).filter(|n| *n >= 1.0 && n.fract() == 0.0);
        let markers = count("nummarkers").ok_or_else(|| {
            at_line(&values_line)(damaged("NumMarkers is not a number of markers"))
        })?;
        let markers = limits::MARKERS.check(markers as u64).map_err(at_line(&values_line))?;
        let names = marker_names(&cells(&names, delimiter), markers);
        Ok(Self {
            delimiter,
            rate: number(value("datarate")).and_then(Rate::from_fps),
            frames: count("numframes").map(|frames| frames as usize),
            units: value("units").to_owned(),
            names: names.map_err(at_line(&names_line))?,
        })
    }
}

fn marker_names(cells: &[Cow<str>], count: usize) -> Result<Vec<String>> {
    let start = cells.iter().position(|cell| !cell.is_empty());
    if start != Some(0) || !cells[0].to_lowercase().starts_with("frame") {
        return Err(damaged("this should be the line of names, which starts with Frame#"));
    }
    let cells = cells.get(2..).unwrap_or_default();
    let mut names: Vec<_> = cells.iter().filter(|cell| !cell.is_empty()).collect();
    if names.len() < count && cells.len() + 2 >= 3 * count {
        // Some markers are unnamed, so only the columns tell which.
        names = cells.iter().step_by(3).take(count).collect();
    }
    if names.len() != count && !names.is_empty() {
        return Err(damaged(format!(
            "it names {} markers, but NumMarkers is {count}",
            names.len()
        )));
    }
    Ok((0..count)
        .map(|index| names.get(index).map_or_else(String::new, |n| n.to_string()))
        .collect())
}

struct Rows {
    file: TextFile,
    delimiter: char,
    lines: Vec<Line>,
}

impl Rows {
    /// Fills `points` from a `row`, whose first two cells are its frame and time.
    fn parse(&self, line: &Line, row: &Row, points: &mut [Vec3]) -> Result<()> {
        let values = row.cells.get(2..).unwrap_or_default();
        let (found, needed) = (values.len(), 3 * points.len());
        // Writers may leave off the empty cells of the last markers, but words can't mark a gap.
        let may_be_short = row.has_columns && !self.file.ends_in(line);
        if found < needed && !may_be_short {
            return Err(damaged(format!(
                "it is cut short: it has {found} of {needed} coordinates"
            )));
        }
        if values.iter().skip(needed).any(|cell| !cell.is_empty()) {
            return Err(damaged(format!(
                "it has more than the {needed} coordinates of its markers"
            )));
        }
        let coordinate = |at: usize| match values.get(at).map_or("", |cell| cell) {
            "" | "-" | "NA" | "N/A" | "#N/A" | "n/a" | "null" | "NULL" | "None" => Ok(f32::NAN),
            word => number(&word.replace('−', "-")).ok_or_else(|| {
                let problem = format!("\"{}\" is not a number", word.escape_debug());
                Error::input(problem, "correct it, or leave it empty for a gap")
                    .at(format!("column {}", at + 3))
            }),
        };
        for (marker, point) in points.iter_mut().enumerate() {
            let [x, y, z] = [0, 1, 2].map(|axis| coordinate(3 * marker + axis));
            *point = Vec3::new(x?, y?, z?);
            if point.is_nan() && !point.is_nan_mask().all() {
                let problem = format!("marker {marker} has only some of its 3 coordinates");
                let error = Error::input(problem, "fill them in, or empty all three for a gap");
                return Err(error.at(format!("column {}", 3 * marker + 3)));
            }
        }
        Ok(())
    }
}

impl Source for Rows {
    fn fill(&self, index: usize, points: &mut [Vec3]) -> Result<()> {
        let line = &self.lines[index];
        let text = self.file.read(line)?;
        self.parse(line, &Row::of(&text, self.delimiter), points).map_err(at_line(line))
    }
}

pub(in crate::takes) fn open(file: SharedFile, warnings: &mut Warnings) -> Result<Stored> {
    let file = TextFile::new(file)?;
    let mut lines = file.lines()?.into_iter();
    let header = Header::read(&file, &mut lines)?;
    let mut rows = Rows { file, delimiter: header.delimiter, lines: Vec::new() };
    let (mut numbers, mut times) = (Vec::new(), Vec::new());
    let mut points = vec![Vec3::ZERO; header.names.len()];
    for line in lines {
        let text = rows.file.read(&line)?;
        let row = Row::of(&text, rows.delimiter);
        let cells = &row.cells;
        let Some(first) = cells.iter().find(|cell| !cell.is_empty()) else { continue };
        if (rows.lines.is_empty() && first.starts_with(['X', 'x'])) || first == "\x1a" {
            continue;
        }
        let frame = number::<f64>(&cells[0]).filter(|frame| frame.is_finite());
        let problem = match (frame, numbers.last()) {
            (None, _) => Some(format!("\"{}\" is not a frame number", cells[0].escape_debug())),
            (Some(frame), Some(&last)) if frame <= last => {
                Some(format!("frame {frame} follows {last}"))
            }
            _ => None,
        };
        if let Some(problem) = problem {
            return Err(at_line(&line)(Error::input(problem, "correct or remove the line")));
        }
        rows.parse(&line, &row, &mut points).map_err(at_line(&line))?;
        if rows.file.ends_in(&line) && row.may_end_early() {
            let message = "its last line has no line break, so its last number may be cut short";
            warnings.push(WarningKind::Repaired, message);
        }
        numbers.extend(frame);
        times.push(cells.get(1).and_then(|cell| number(cell)).unwrap_or(f64::NAN));
        rows.lines.push(line);
        limits::FRAMES.check(rows.lines.len())?;
    }
    check_count(&numbers, header.frames, warnings)?;
    let mut info = TakeInfo::new(TakeKind::Markers, numbers.len(), points.len());
    (info.marker_names, info.rate, info.start_frame) =
        (header.names, header.rate, Some(numbers[0]));
    settle_times(&mut info, &numbers, times, warnings);
    Ok(Stored { units: header.units.parse().ok(), ..Stored::new(info, rows) })
}

/// The first frame that the rising `numbers` skip.
fn first_missing(numbers: &[f64]) -> Option<f64> {
    numbers.array_windows().find(|[a, b]| b - a > 1.0).map(|[before, _]| before + 1.0)
}

fn check_count(numbers: &[f64], promised: Option<usize>, warnings: &mut Warnings) -> Result<()> {
    let (found, Some(last)) = (numbers.len(), numbers.last()) else {
        return Err(damaged("it has no frames"));
    };
    let promised = promised.unwrap_or(found);
    let counts = format!("its header promises {promised} frames, but it holds {found}");
    if found < promised {
        let missing = first_missing(numbers).unwrap_or(last + 1.0);
        let problem = format!("it is missing, or the file is cut short: {counts}");
        let advice = "export the take again, or correct NumFrames if you trimmed it";
        return Err(Error::input(problem, advice).at(format!("frame {missing}")));
    }
    if found > promised {
        warnings.push(WarningKind::Repaired, format!("{counts}; all were read"));
    }
    Ok(())
}

/// Prefers the header's rate, which is exact, for as long as the rows agree with it.
fn settle_times(
    info: &mut TakeInfo,
    numbers: &[f64],
    mut times: Vec<f64>,
    warnings: &mut Warnings,
) {
    /// Times written with two decimals are out by up to this share of a frame at 60 a second.
    const ROUNDING: f64 = 0.61;
    let stated = info.rate;
    if !are_rising(&times) {
        let Some(rate) = stated else { return };
        times = numbers.iter().map(|number| number / rate.fps()).collect();
    }
    if stated.is_some_and(|rate| are_even(&times, rate, ROUNDING)) {
        return;
    }
    set_times(info, &times, 0.1);
    let message = match (first_missing(numbers), stated.zip(info.rate)) {
        (_, Some((stated, found))) if stated != found => format!(
            "its DataRate is {stated}, but its times run at {found} frames a second and were \
             believed; --input-fps overrides this"
        ),
        (Some(frame), _) => format!("frame {frame} is missing; rows were placed by their times"),
        _ if info.times.is_empty() => return,
        _ => "its rows are unevenly spaced, and were placed by their times".into(),
    };
    warnings.push(WarningKind::Repaired, message);
}

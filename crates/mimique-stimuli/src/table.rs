//! A photometer's readings, as people type them and spreadsheets save them.

use mimique_core::{Error, Result};

const LAYOUT: &str = "give rows of level,luminance or of level,red,green,blue";

/// The readings at one level.
pub(crate) struct Reading {
    pub line: usize,
    /// From 0 to 255.
    pub level: f64,
    /// Grey; or red, green and blue.
    pub values: Vec<f64>,
}

/// The cells of a line. Where commas don't part them, one may be a decimal point.
fn cells(line: &str) -> Vec<String> {
    let delimiter = [';', '\t', '|', ','].into_iter().find(|&own| line.contains(own));
    let mut is_quoted = false;
    let parts = |letter: char| {
        is_quoted ^= letter == '"';
        !is_quoted && delimiter.map_or(letter.is_whitespace(), |own| own == letter)
    };
    let plain = |cell: &str| cell.trim().trim_matches('"').trim().replace(',', ".");
    let mut cells: Vec<_> = line.split(parts).map(plain).skip_while(String::is_empty).collect();
    cells.retain(|cell| delimiter.is_some() || !cell.is_empty());
    cells.truncate(cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1));
    cells
}

/// For each of red, green and blue, its place among the `headings` that follow the level's.
fn channel_order(headings: &[String]) -> Option<[usize; 3]> {
    let find = |name: &str| {
        let is_word = |word: &str| word == name || word == &name[..1];
        let names = |heading: &String| {
            heading.to_lowercase().split(|c: char| !c.is_alphabetic()).any(is_word)
        };
        headings.get(1..4)?.iter().position(names)
    };
    Some([find("red")?, find("green")?, find("blue")?])
}

/// At least two rows in rising order, from level 0 to 255. Repeats of a level are averaged.
pub(crate) fn readings(text: &str) -> Result<Vec<Reading>> {
    let (mut rows, mut order, mut has_headings) = (Vec::<Reading>::new(), None, false);
    for (line, cells) in (1..).zip(text.lines().map(cells)) {
        let fail =
            |problem: String, advice| Err(Error::input(problem, advice).at(format!("line {line}")));
        let number = |cell: &String| cell.parse().ok().filter(|n: &f64| n.is_finite() && *n >= 0.0);
        let Some(first) = cells.first().filter(|first| !first.starts_with('#')) else { continue };
        if rows.is_empty() && first.parse::<f64>().is_err() {
            (order, has_headings) = (channel_order(&cells), true);
            continue;
        }
        if let Some(cell) = cells.iter().find(|cell| number(cell).is_none()) {
            return fail(format!("\"{cell}\" is not a number of zero or more"), LAYOUT);
        }
        let numbers: Vec<f64> = cells.iter().filter_map(number).collect();
        let is_like_first = rows.first().is_none_or(|row| row.values.len() + 1 == numbers.len());
        let values = match (&numbers[1..], order) {
            (values @ [_, _, _], Some(order)) if is_like_first => order.map(|at| values[at]).into(),
            ([_, _, _], None) if has_headings && is_like_first => {
                let advice = "head them red, green and blue; give repeated grey readings as rows";
                return fail("the headings don't say what the three columns are".into(), advice);
            }
            (values @ ([_] | [_, _, _]), _) if is_like_first => values.to_vec(),
            _ => return fail(format!("the row has {} numbers", numbers.len()), LAYOUT),
        };
        rows.push(Reading { line, level: numbers[0], values });
    }
    rows.sort_by(|a, b| a.level.total_cmp(&b.level));
    let (Some(low), Some(top)) = (rows.first().map(|r| r.level), rows.last().map(|r| r.level))
    else {
        return Err(Error::input("the gamma table has no readings", LAYOUT));
    };
    if low != 0.0 || ![1.0, 255.0].contains(&top) {
        let problem = format!("the levels run from {low} to {top}");
        return Err(Error::input(problem, "measure from 0 to 255, or from 0 to 1"));
    }
    let mean = |same: &[Reading]| {
        let of = |column| same.iter().map(|r| r.values[column]).sum::<f64>() / same.len() as f64;
        let values = (0..same[0].values.len()).map(|column: usize| of(column)).collect();
        Reading { line: same[0].line, level: same[0].level * 255.0 / top, values }
    };
    Ok(rows.chunk_by(|a, b| a.level == b.level).map(mean).collect())
}

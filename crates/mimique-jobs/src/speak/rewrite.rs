//! Writes changed cells back into a script, and leaves every other byte of it as it was.

use std::collections::HashMap;
use std::path::Path;

use csv::StringRecord;
use mimique_core::{Error, Result, WarningKind, Warnings};
use mimique_formats::text;

use super::lines::Line;
use super::script::{self, COLUMNS, Header};

/// What becomes of the row with an id. One that the script lacks is added at its end.
pub(crate) struct Change<'a> {
    pub id: &'a str,
    /// New cells, by their places in [`COLUMNS`]. With none, the row is removed.
    pub cells: Option<Vec<(usize, String)>>,
}

/// A row as it is written.
#[derive(Default)]
struct Row {
    cells: Vec<String>,
    /// Its line end, and any blank lines after it.
    end: String,
}

/// The rows of `text`, split where the `csv` crate splits them. Blank lines may come first.
fn split(text: &str, delimiter: char) -> (&str, Vec<Row>) {
    let is_end = |c: char| c == '\r' || c == '\n';
    let mut rest = text.trim_start_matches(is_end);
    let (blank, mut rows, mut row) = (&text[..text.len() - rest.len()], Vec::new(), Row::default());
    while !rest.is_empty() || !row.cells.is_empty() {
        let mut quoted = 0;
        while rest[quoted..].starts_with('"') {
            quoted = rest[quoted + 1..].find('"').map_or(rest.len(), |at| quoted + at + 2);
        }
        let length = rest[quoted..].find(|c| c == delimiter || is_end(c));
        let (cell, after) = rest.split_at(length.map_or(rest.len(), |length| quoted + length));
        row.cells.push(cell.into());
        rest = after.strip_prefix(delimiter).unwrap_or_else(|| {
            let next = after.trim_start_matches(is_end);
            row.end = after[..after.len() - next.len()].into();
            rows.push(std::mem::take(&mut row));
            next
        });
    }
    (blank, rows)
}

/// `value` as a cell in place of `old`.
fn cell(value: &str, old: &str, delimiter: char) -> String {
    // A space keeps a spreadsheet from taking text for a formula, and isn't read back.
    let is_formula = value.starts_with(['=', '+', '-', '@']);
    let guard = if is_formula || old.starts_with(' ') { " " } else { "" };
    if old.starts_with('"') || value.contains([delimiter, '"', '\r', '\n']) {
        format!("\"{guard}{}\"", value.replace('"', "\"\""))
    } else {
        format!("{guard}{value}")
    }
}

/// The id of `row`, unless it is blank.
fn id_of(row: &Row, headings: &[String], delimiter: char) -> Option<String> {
    let record: StringRecord =
        script::rows(&row.cells.join(&delimiter.to_string()), delimiter as u8).next()?.ok()?;
    let mut line = Line::default();
    // A row that is wrong in other ways still has its id.
    let _ = script::fill(&mut line, headings, &record);
    Some(line.id).filter(|id| !id.is_empty())
}

fn changed(text: &str, changes: &[Change]) -> String {
    let Header { delimiter, skipped, mut headings, .. } = script::header(text);
    let delimiter = char::from(delimiter);
    let (blank, mut rows) = split(text, delimiter);
    let newline = ["\r\n", "\r"].into_iter().find(|end| rows[skipped].end.starts_with(end));
    let newline = newline.unwrap_or("\n");
    let mut places = HashMap::new();
    for (place, row) in rows.iter().enumerate().skip(skipped + 1).rev() {
        places.extend(id_of(row, &headings, delimiter).map(|id| (id, place)));
    }
    for Change { id, cells } in changes {
        let Some(cells) = cells else {
            places.remove(*id).into_iter().for_each(|place| rows[place] = Row::default());
            continue;
        };
        let place = places.get(*id).copied().unwrap_or_else(|| {
            let unended = rows.iter_mut().filter(|row| row.end.is_empty() && !row.cells.is_empty());
            unended.for_each(|row| row.end = newline.into());
            rows.push(Row { cells: vec![String::new(); headings.len()], end: newline.into() });
            rows.len() - 1
        });
        for (column, value) in cells {
            let name = COLUMNS[*column];
            let index = match headings.iter().position(|heading| heading == name) {
                Some(index) => index,
                None if value.is_empty() => continue,
                None => {
                    // Cells that stray beyond the headings must stay beyond them.
                    let index = headings.len();
                    let whole = rows[skipped..].iter_mut().filter(|row| row.cells.len() >= index);
                    whole.for_each(|row| row.cells.insert(index, String::new()));
                    rows[skipped].cells[index] = name.into();
                    headings.push(name.into());
                    index
                }
            };
            let row = &mut rows[place].cells;
            row.resize(row.len().max(index + 1), String::new());
            row[index] = cell(&value.replace('\n', newline), &row[index], delimiter);
        }
    }
    let written = rows.iter().map(|row| row.cells.join(&delimiter.to_string()) + &row.end);
    [blank.to_owned()].into_iter().chain(written).collect()
}

/// The bytes of the script at `path`, which are now `original`, after `changes`.
pub(crate) fn rewrite(
    path: &Path,
    original: &[u8],
    changes: &[Change],
    warnings: &mut Warnings,
) -> Result<Vec<u8>> {
    let before = text::decode_as_written(original);
    script::parse(path, &before, |_, _| {})?;
    if text::encode_like(&before, original).is_none() {
        let problem = "it has bytes that are not text, which saving would change";
        return Err(Error::input(problem, "save it as UTF-8 from an editor first").in_file(path));
    }
    let after = changed(&before, changes);
    Ok(text::encode_like(&after, original).unwrap_or_else(|| {
        let message = "its encoding can't hold the new text, so it is now UTF-8";
        warnings.push_for(path, WarningKind::Repaired, message);
        format!("\u{feff}{after}").into_bytes()
    }))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn set<'a>(id: &'a str, column: &str, value: &str) -> Change<'a> {
        let column = COLUMNS.iter().position(|name| *name == column).unwrap();
        Change { id, cells: Some(vec![(0, id.into()), (column, value.into())]) }
    }

    #[test]
    fn only_the_changed_cells_differ() {
        let before =
            "\r\nAct 1\r\nID; Text ;Notes\r\na;\"One\";\"x;\r\ny\"\r\n\r\nb;Two\r\nc;3;n;stray";
        let changes = [
            set("a", "text", "Un"),
            set("b", "seed", "7"),
            set("d", "text", "=Say \"d\"; go"),
            Change { id: "missing", cells: None },
        ];
        assert_eq!(
            changed(before, &changes),
            "\r\nAct 1\r\nID; Text ;Notes;seed\r\na;\"Un\";\"x;\r\ny\";\r\n\r\nb;Two;;7\r\n\
             c;3;n;;stray\r\nd;\" =Say \"\"d\"\"; go\";;\r\n"
        );
        let removal = [Change { id: "a", cells: None }];
        assert_eq!(changed("id,text\na,A\nb,B\n", &removal), "id,text\nb,B\n");
    }

    #[test]
    fn the_encoding_stays_while_it_can() {
        let (path, warnings) = (Path::new("s.csv"), &mut Warnings::new());
        let latin = b"id,text\na,caf\xe9\nb,B\n";
        let kept = rewrite(path, latin, &[set("b", "text", "né")], warnings).unwrap();
        assert_eq!(kept, b"id,text\na,caf\xe9\nb,n\xe9\n");
        let wide = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
        let kept =
            rewrite(path, &wide("\u{feff}id\ttext\na\tA"), &[set("a", "text", "あ")], warnings);
        assert_eq!(kept.unwrap(), wide("\u{feff}id\ttext\na\tあ"));
        assert!(warnings.is_empty());
        let widened = rewrite(path, latin, &[set("b", "text", "あ")], warnings).unwrap();
        assert_eq!(widened, "\u{feff}id,text\na,café\nb,あ\n".as_bytes());
        assert_eq!(warnings.len(), 1);
    }

    proptest! {
        #![proptest_config(mimique_testkit::seeded(500))]

        #[test]
        fn rows_split_as_the_reader_splits_them(text in "[a,\"\r\n é]{0,24}") {
            let (_, rows) = split(&text, ',');
            let read = script::rows(&text, b',').map(|record| record.unwrap().len());
            prop_assert!(read.eq(rows.iter().map(|row| row.cells.len())));
            let whole = format!("id,text\n{text}");
            prop_assert_eq!(changed(&whole, &[]), whole);
        }

        #[test]
        fn any_text_reads_back(value in "[a=\"][a,;\t\"\n =-]{0,12}[a\"]") {
            let after = changed("id,text,notes\r\na,A,keep\r\n", &[set("a", "text", &value)]);
            let mut cells = Vec::new();
            let keep = |_: &[String], row: &StringRecord| {
                cells.extend(row.iter().map(|cell| cell.trim().to_owned()));
            };
            script::parse("s.csv".as_ref(), &after, keep).unwrap();
            prop_assert_eq!(cells, ["a", &value, "keep"]);
        }
    }
}

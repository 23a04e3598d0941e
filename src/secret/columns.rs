//! Finds credentials in a table of delimited text, such as a CSV file, by their column's heading.

use std::ops::Range;

use super::names::{is_credential_name, is_ordinary_word};

const DELIMITERS: [char; 4] = [',', ';', '\t', '|'];

/// Returns where the values are in `text` whose column has a credential's name.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let Some(first_line) = text.lines().next() else {
        return Vec::new();
    };
    let delimiter = DELIMITERS
        .into_iter()
        .max_by_key(|delimiter| first_line.matches(*delimiter).count())
        .expect("there are delimiters");

    if !first_line.split(delimiter).any(is_credential_name) {
        return Vec::new();
    }

    let mut rows = split_rows(text, delimiter).into_iter();
    let headings = rows.next().unwrap_or_default();

    let mut spans = Vec::new();
    for row in rows {
        for (heading, cell) in headings.iter().zip(row) {
            let heading = &text[heading.clone()];
            if is_credential_name(heading) && !is_ordinary_word(heading, &text[cell.clone()]) {
                spans.push(cell);
            }
        }
    }
    spans.retain(|span| !span.is_empty());
    spans
}

/// Returns where each cell of each row is, without its padding and quotes.
///
/// A CSV library gives a cell's value, but not its place, which is needed to leave every other byte
/// of the file as it is.
fn split_rows(text: &str, delimiter: char) -> Vec<Vec<Range<usize>>> {
    let mut rows = Vec::new();
    let mut row = Vec::new();
    let mut cell_start = 0;
    let mut is_quoted = false;

    for (index, character) in text.char_indices() {
        if character == '"' {
            is_quoted = !is_quoted;
        } else if !is_quoted && (character == delimiter || character == '\n') {
            row.push(trim_cell(text, cell_start..index));
            cell_start = index + 1;
            if character == '\n' {
                rows.push(std::mem::take(&mut row));
            }
        }
    }

    row.push(trim_cell(text, cell_start..text.len()));
    rows.push(row);
    rows
}

fn trim_cell(text: &str, cell: Range<usize>) -> Range<usize> {
    let is_padding = |character: char| character.is_whitespace() || character == '"';
    let rest = text[cell.clone()].trim_start_matches(is_padding);
    let start = cell.end - rest.len();
    start..start + rest.trim_end_matches(is_padding).len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_found_by_the_heading_of_its_column() {
        let tables: [(&str, &[&str]); 5] = [
            ("name,api_key\nAda,k7Qm\nBo,x9Rb\n", &["k7Qm", "x9Rb"]),
            (
                "\u{feff}\"Name\";\"Access token\"\r\n\"King;\r\nAda\";\"k7;Qm\"\r\n",
                &["k7;Qm"],
            ),
            ("Password\tUser\nfern\tAda\n\tBo", &["fern"]),
            ("token,amount\nUSDC,12\n", &[]),
            ("name,total\nAda,k7Qm\n", &[]),
        ];
        for (table, expected) in tables {
            let found: Vec<&str> = find(table).into_iter().map(|span| &table[span]).collect();
            assert_eq!(found, expected, "{table:?}");
        }
    }
}

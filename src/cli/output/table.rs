//! Tables with aligned columns.

use anstyle::Style;

use super::terminal::{DIM, Line, PLAIN};

const COLUMN_GAP: usize = 2;

pub struct Cell {
    style: Style,
    text: String,
}

impl Cell {
    pub fn new(style: Style, text: impl Into<String>) -> Self {
        Self {
            style,
            text: text.into(),
        }
    }

    pub fn plain(text: impl Into<String>) -> Self {
        Self::new(PLAIN, text)
    }

    pub fn dim(text: impl Into<String>) -> Self {
        Self::new(DIM, text)
    }
}

/// Prints the rows under their headings, with each column as wide as its longest cell.
pub fn print_table<const COLUMNS: usize>(
    headings: [&str; COLUMNS],
    rows: impl IntoIterator<Item = [Cell; COLUMNS]>,
) {
    let mut all_rows = vec![headings.map(Cell::dim)];
    all_rows.extend(rows);

    let mut widths = [0; COLUMNS];
    for row in &all_rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = (*width).max(cell.text.chars().count() + COLUMN_GAP);
        }
    }

    for row in &all_rows {
        print_row(row, &widths);
    }
}

fn print_row(row: &[Cell], widths: &[usize]) {
    // The row ends unpadded at its last cell with text, so that it has no trailing spaces.
    let last_column = row
        .iter()
        .rposition(|cell| !cell.text.is_empty())
        .unwrap_or(0);

    let mut line = Line::default();
    for (cell, &width) in row[..last_column].iter().zip(widths) {
        line = line.append(cell.style, format_args!("{:width$}", cell.text));
    }

    let last_cell = &row[last_column];
    line.append(last_cell.style, &last_cell.text).print();
}

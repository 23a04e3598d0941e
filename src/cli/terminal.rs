//! Writing to the terminal. Results go to standard output, and everything else to standard error.
//!
//! Colours are dropped where they are not wanted, and a reader that has gone away is no error.

use std::fmt::Display;
use std::io::Write;
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use tokio::io::{AsyncBufReadExt, BufReader, Lines, Stdin};

use crate::clock::{self, Time};
use crate::diagnostic::{Diagnostic, printable};
use crate::secret::scrub;

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const WARY: Style = AnsiColor::Yellow.on_default();
pub const FAINT: Style = Style::new().dimmed();
pub const STRONG: Style = Style::new().bold();
pub const PLAIN: Style = Style::new();

/// Text that is safe to print: scrubbed, and with no control characters but our own colours.
pub struct Line(String);

impl Line {
    pub fn new(style: Style, text: impl Display) -> Self {
        Self(String::new()).then(style, text)
    }

    pub fn then(self, style: Style, text: impl Display) -> Self {
        Self(format!(
            "{}{style}{}{style:#}",
            self.0,
            printable(&scrub(text.to_string()))
        ))
    }

    pub fn report(diagnostic: &Diagnostic, heading: &str) -> Self {
        Self(diagnostic.render(heading, true))
    }

    pub fn print(&self) {
        let _ = writeln!(anstream::stdout(), "{}", self.0);
    }

    pub fn aside(&self) {
        let _ = writeln!(anstream::stderr(), "{}", self.0);
    }
}

pub fn say(text: impl Display) {
    Line::new(PLAIN, text).print();
}

pub fn complain(diagnostic: &Diagnostic, heading: &str) {
    Line::report(diagnostic, heading).aside();
}

/// Text from outside reaches these values only as `Scrubbed`.
pub fn json(value: &impl Serialize) {
    let _ = writeln!(
        std::io::stdout(),
        "{}",
        serde_json::to_string(value).expect("a result is JSON")
    );
}

pub fn table<const N: usize>(headings: [&str; N], rows: Vec<[(Style, String); N]>) {
    let rows: Vec<_> = [headings.map(|heading| (FAINT, heading.to_owned()))]
        .into_iter()
        .chain(rows)
        .collect();
    let width = |column: usize| {
        rows.iter()
            .map(|row| row[column].1.chars().count())
            .max()
            .unwrap_or(0)
            + 2
    };
    let widths: Vec<usize> = (0..N).map(width).collect();
    for row in &rows {
        let used = row
            .iter()
            .rposition(|(_, text)| !text.is_empty())
            .unwrap_or(0);
        let cells = row.iter().zip(&widths).take(used + 1).enumerate();
        let padded =
            |line: Line, (at, ((style, text), &width)): (usize, (&(Style, String), &usize))| {
                line.then(
                    *style,
                    format_args!("{text:width$}", width = if at == used { 0 } else { width }),
                )
            };
        cells.fold(Line::new(PLAIN, ""), padded).print();
    }
}

pub fn local_time(time: impl Into<Option<Time>>) -> String {
    time.into().map_or("-".into(), |time| {
        time.with_timezone(&clock::local_zone())
            .format("%a %Y-%m-%d %H:%M:%S")
            .to_string()
    })
}

/// It draws only on a terminal.
pub fn spinner() -> ProgressBar {
    let bar = ProgressBar::new_spinner().with_style(
        ProgressStyle::with_template("{spinner} {wide_msg}").expect("a fixed template"),
    );
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}

pub type Keyboard = Lines<BufReader<Stdin>>;

pub fn keyboard() -> Keyboard {
    BufReader::new(tokio::io::stdin()).lines()
}

/// With no terminal there is no Enter to wait for, so it never returns.
pub async fn enter_pressed(keyboard: &mut Keyboard) {
    if !matches!(keyboard.next_line().await, Ok(Some(_))) {
        std::future::pending::<()>().await;
    }
}

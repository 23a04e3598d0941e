//! Writes to the terminal. Results go to standard output, and everything else to standard error.
//!
//! Colours are dropped where they are not wanted. Write errors are ignored, so that a closed pipe
//! does not fail a command.

use std::fmt::Display;
use std::io::Write;

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use crate::diagnostic::{Diagnostic, printable};
use crate::secret::scrub;

pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const WARNING: Style = AnsiColor::Yellow.on_default();
pub const DIM: Style = Style::new().dimmed();
pub const BOLD: Style = Style::new().bold();
pub const PLAIN: Style = Style::new();

/// How results are printed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
}

impl Format {
    pub fn is_json(self) -> bool {
        self == Self::Json
    }
}

/// Text that is safe to print: scrubbed, and with no control characters but our own colours.
#[derive(Default)]
pub struct Line(String);

impl Line {
    pub fn new(style: Style, text: impl Display) -> Self {
        Self::default().append(style, text)
    }

    /// Renders a diagnostic under a heading such as `error` or `fail`.
    pub fn from_diagnostic(diagnostic: &Diagnostic, heading: &str) -> Self {
        Self(diagnostic.render_styled(heading))
    }

    pub fn append(mut self, style: Style, text: impl Display) -> Self {
        let safe_text = printable(&scrub(text.to_string()));
        self.0.push_str(&format!("{style}{safe_text}{style:#}"));
        self
    }

    /// Prints the line to standard output.
    pub fn print(&self) {
        let _ = writeln!(anstream::stdout(), "{}", self.0);
    }

    /// Prints the line to standard error.
    pub fn eprint(&self) {
        let _ = writeln!(anstream::stderr(), "{}", self.0);
    }
}

/// Prints a plain line to standard output.
pub fn print(text: impl Display) {
    Line::new(PLAIN, text).print();
}

/// Prints a plain line to standard error.
pub fn eprint(text: impl Display) {
    Line::new(PLAIN, text).eprint();
}

pub fn eprint_diagnostic(diagnostic: &Diagnostic, heading: &str) {
    Line::from_diagnostic(diagnostic, heading).eprint();
}

pub fn eprint_error(diagnostic: &Diagnostic) {
    eprint_diagnostic(diagnostic, "error");
}

pub fn eprint_warning(diagnostic: &Diagnostic) {
    eprint_diagnostic(diagnostic, "warning");
}

/// Prints a value as one line of JSON.
///
/// Nothing is scrubbed here, so text from outside must be in the value as `Scrubbed`.
pub fn print_json(value: &impl Serialize) {
    let line = serde_json::to_string(value).expect("a result is JSON");
    let _ = writeln!(std::io::stdout(), "{line}");
}

/// Prints each value as one line of JSON.
pub fn print_json_lines(values: &[impl Serialize]) {
    for value in values {
        print_json(value);
    }
}

//! The filters that the dashboard's templates use beside the built-in ones.

use std::time::Duration;

use itertools::Itertools;
use minijinja::{Environment, Value};

use super::markdown::to_safe_html;
use crate::clock::{Time, format_elapsed};
use crate::outcome::Cause;
use crate::template::escape;

pub fn register(templates: &mut Environment) {
    templates.add_filter("duration", duration);
    templates.add_filter("duration_until", duration_until);
    templates.add_filter("headline", headline);
    templates.add_filter("markdown", markdown);
    templates.add_filter("url_path", url_path);
}

/// Formats a number of milliseconds.
fn duration(milliseconds: u64) -> String {
    format_elapsed(Duration::from_millis(milliseconds))
}

/// Formats the time between two timestamps. It is empty if one is invalid, or `end` is earlier.
fn duration_until(start: &str, end: &str) -> String {
    if let Ok(start) = start.parse::<Time>()
        && let Ok(end) = end.parse::<Time>()
        && let Ok(elapsed) = (end - start).to_std()
    {
        return format_elapsed(elapsed);
    }
    String::new()
}

/// Returns the headline of the cause with this name. It is empty for an unknown name.
fn headline(cause_name: &str) -> &'static str {
    match serde_json::from_value::<Cause>(cause_name.into()) {
        Ok(cause) => cause.headline(),
        Err(_) => "",
    }
}

fn markdown(text: &str) -> Value {
    Value::from_safe_string(to_safe_html(text))
}

/// Escapes a skill's id or a file's name for the path of a URL, and keeps its slashes.
fn url_path(path: &str) -> String {
    path.split('/')
        .map(|segment| escape::form("", segment))
        .join("/")
}

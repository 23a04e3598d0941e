//! Finds which lines of a route file belong to each step.

use std::ops::Range;

use super::file::{ParsedStep, Route, StepList};

/// The lines of one item in a YAML block list.
pub(super) struct ListItem {
    /// The comments and blank lines above the item. This is empty for the first item.
    pub leading: Range<usize>,

    /// The lines from the item's dash to its end.
    pub body: Range<usize>,
}

/// Returns the lines of each step. Returns `None` unless the steps are a plain block list, as when
/// they are written in brackets.
pub(super) fn list_items(route: &Route, list: StepList) -> Option<Vec<ListItem>> {
    let mut items: Vec<ListItem> = Vec::new();

    for step in route.list(list) {
        let body = body_of(route, step)?;
        let previous_end = items.last().map_or(body.start, |item| item.body.end);
        if previous_end > body.start {
            return None;
        }

        items.push(ListItem {
            leading: previous_end..body.start,
            body,
        });
    }
    Some(items)
}

fn body_of(route: &Route, step: &ParsedStep) -> Option<Range<usize>> {
    let first_value = step.spans.values().map(|span| span.start).min()?;
    let start = route.source.line_around(first_value).start;

    let rest = &route.source.text[start..];
    if !rest.trim_start_matches(' ').starts_with("- ") {
        return None;
    }
    Some(start..start + item_length(rest))
}

/// Returns the length of the item that `text` starts with. An item runs to its last line that is
/// indented further than its dash.
fn item_length(text: &str) -> usize {
    let dash_indent = indent_of(text);
    let mut length = 0;
    let mut line_end = 0;

    for (index, line) in text.split_inclusive('\n').enumerate() {
        line_end += line.len();
        let content = line.trim();
        if content.is_empty() {
            continue;
        }

        if index == 0 || indent_of(line) > dash_indent {
            length = line_end;
        } else if !content.starts_with('#') {
            break;
        }
    }
    length
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

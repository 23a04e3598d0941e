//! JSON pointers, with one addition: in a list, `field=value` picks the one item with that value.

use itertools::Itertools;
use serde_json::Value;

use crate::diagnostic::text_of;
use crate::template::escape;

/// Only this many items of each list are enumerated.
const MAX_LIST_ITEMS: usize = 50;

/// Returns the value at `pointer`.
pub fn value_at<'a>(document: &'a Value, pointer: &str) -> Option<&'a Value> {
    if !pointer.is_empty() && !pointer.starts_with('/') {
        return None;
    }

    let mut value = document;
    for segment in pointer.split('/').skip(1) {
        value = child(value, segment)?;
    }
    Some(value)
}

fn child<'a>(parent: &'a Value, segment: &str) -> Option<&'a Value> {
    if let Some(items) = parent.as_array()
        && let Some((field, wanted)) = segment.split_once('=')
    {
        let matching = items
            .iter()
            .filter(|item| escaped_field(item, field).is_some_and(|value| value == wanted));
        return matching.exactly_one().ok();
    }
    parent.pointer(&format!("/{segment}"))
}

/// Returns a field's text or number, as a pointer writes it.
fn escaped_field(item: &Value, field: &str) -> Option<String> {
    let value = item.pointer(&format!("/{field}"))?;
    Some(escape_segment(&text_of(value)))
}

/// Rewrites a pointer to pick list items by a value instead of by their position.
///
/// An item keeps its position unless a value that `is_known` accepts singles it out.
pub fn with_items_by_value(
    document: &Value,
    pointer: &str,
    is_known: impl Fn(&str) -> bool,
) -> String {
    let mut path = String::new();
    for segment in pointer.split('/').skip(1) {
        let by_value = pointer_by_value(document, &path, segment, &is_known);
        path = by_value.unwrap_or_else(|| format!("{path}/{segment}"));
    }
    path
}

/// Returns the longest `field=value` pointer to the item at `position` of the list at `list_path`.
fn pointer_by_value(
    document: &Value,
    list_path: &str,
    position: &str,
    is_known: impl Fn(&str) -> bool,
) -> Option<String> {
    if position.contains('=') || !value_at(document, list_path)?.is_array() {
        return None;
    }
    let item = value_at(document, &format!("{list_path}/{position}"))?.as_object()?;

    let mut pointers = Vec::new();
    for (field, value) in item {
        let Some(value) = value.as_str().filter(|value| is_known(value)) else {
            continue;
        };
        let field = escape_segment(field);
        let value = escape_segment(value);
        let pointer = format!("{list_path}/{field}={value}");
        if value_at(document, &pointer).is_some() {
            pointers.push(pointer);
        }
    }
    pointers.into_iter().max_by_key(String::len)
}

/// Returns every value inside a document with its pointer, lists and objects too, parents first.
pub fn descendants(document: &Value) -> Vec<(String, &Value)> {
    let mut found = Vec::new();
    for (segment, child) in children(document) {
        found.push((format!("/{segment}"), child));
        for (rest, value) in descendants(child) {
            found.push((format!("/{segment}{rest}"), value));
        }
    }
    found
}

/// Returns the items or fields of a value, each with its pointer segment.
fn children(parent: &Value) -> Vec<(String, &Value)> {
    match parent {
        Value::Array(items) => items
            .iter()
            .take(MAX_LIST_ITEMS)
            .enumerate()
            .map(|(index, item)| (index.to_string(), item))
            .collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, value)| (escape_segment(key), value))
            .collect(),
        _ => Vec::new(),
    }
}

fn escape_segment(text: &str) -> String {
    escape::json_pointer("", text)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_item_is_picked_by_a_value_that_it_alone_has() {
        let document = json!({
            "a=b": 1,
            "rows": [
                {"kind": "GET", "path": "/", "ms": 5},
                {"kind": "GET", "path": "/pay", "ms": 9},
            ],
        });

        let cases = [
            ("/rows/path=~1pay/ms", Some(9)),
            ("/rows/ms=5/ms", Some(5)),
            ("/rows/kind=GET/ms", None),
            ("/a=b", Some(1)),
        ];
        for (pointer, expected) in cases {
            assert_eq!(
                value_at(&document, pointer).and_then(Value::as_i64),
                expected,
                "{pointer}"
            );
        }
        assert_eq!(
            with_items_by_value(&document, "/rows/1/ms", |_| true),
            "/rows/path=~1pay/ms"
        );
        assert_eq!(
            with_items_by_value(&document, "/rows/1/ms", |value| value == "GET"),
            "/rows/1/ms"
        );
    }
}

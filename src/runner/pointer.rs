//! JSON pointers, with one addition: in a list, `field=value` picks the one item that has that value.

use serde_json::Value;

use crate::diagnostic::text_of;
use crate::template::escape;

pub fn pointed<'a>(reply: &'a Value, pointer: &str) -> Option<&'a Value> {
    if !pointer.is_empty() && !pointer.starts_with('/') {
        return None;
    }
    pointer
        .split('/')
        .skip(1)
        .try_fold(reply, |value, segment| {
            match (value.as_array(), segment.split_once('=')) {
                (Some(items), Some((field, wanted))) => {
                    let mut fitting = items
                        .iter()
                        .filter(|item| key_of(item, field).is_some_and(|key| key == wanted));
                    fitting.next().filter(|_| fitting.next().is_none())
                }
                _ => value.pointer(&format!("/{segment}")),
            }
        })
}

/// The same pointer, with each item picked by a value that `is_known`, and not by its place, where one singles it out.
pub fn by_name(reply: &Value, pointer: &str, is_known: impl Fn(&str) -> bool) -> String {
    pointer
        .split('/')
        .skip(1)
        .fold(String::new(), |path, segment| {
            let in_a_list =
                pointed(reply, &path).is_some_and(Value::is_array) && !segment.contains('=');
            let item = pointed(reply, &format!("{path}/{segment}"))
                .and_then(Value::as_object)
                .filter(|_| in_a_list);
            let names = item.into_iter().flatten().filter_map(|(field, value)| {
                let [field, value] = [field, value.as_str().filter(|value| is_known(value))?]
                    .map(|text| escape::json_pointer("", text));
                Some(format!("{path}/{field}={value}"))
                    .filter(|named| pointed(reply, named).is_some())
            });
            names
                .max_by_key(String::len)
                .unwrap_or_else(|| format!("{path}/{segment}"))
        })
}

/// A field's text or number, as a pointer writes it.
fn key_of(item: &Value, field: &str) -> Option<String> {
    let value = item.pointer(&format!("/{field}"))?;
    Some(escape::json_pointer("", &text_of(value)))
}

/// Every value in a reply, lists and objects too, with its JSON pointer.
pub fn leaves(reply: &Value) -> Vec<(String, &Value)> {
    let children: Vec<(String, &Value)> = match reply {
        Value::Array(items) => items
            .iter()
            .take(50)
            .enumerate()
            .map(|(at, item)| (at.to_string(), item))
            .collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, value)| (escape::json_pointer("", key), value))
            .collect(),
        _ => Vec::new(),
    };
    let below = |(key, child): (String, _)| {
        let deeper: Vec<_> = leaves(child)
            .into_iter()
            .map(|(rest, value)| (format!("/{key}{rest}"), value))
            .collect();
        [(format!("/{key}"), child)].into_iter().chain(deeper)
    };
    children.into_iter().flat_map(below).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_item_is_picked_by_a_value_that_it_alone_has() {
        let reply = json!({"a=b": 1, "rows": [{"kind": "GET", "path": "/", "ms": 5}, {"kind": "GET", "path": "/pay", "ms": 9}]});
        let cases = [
            ("/rows/path=~1pay/ms", Some(9)),
            ("/rows/ms=5/ms", Some(5)),
            ("/rows/kind=GET/ms", None),
            ("/a=b", Some(1)),
        ];
        for (pointer, wanted) in cases {
            assert_eq!(
                pointed(&reply, pointer).and_then(Value::as_i64),
                wanted,
                "{pointer}"
            );
        }
        assert_eq!(
            by_name(&reply, "/rows/1/ms", |_| true),
            "/rows/path=~1pay/ms"
        );
        assert_eq!(
            by_name(&reply, "/rows/1/ms", |value| value == "GET"),
            "/rows/1/ms"
        );
    }
}

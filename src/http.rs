//! The facts about HTTP that every part must agree on.

use serde_json::Value;
use url::Url;

pub fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

pub fn is_write(method: &str) -> bool {
    !matches!(method, "GET" | "HEAD" | "OPTIONS")
}

/// Whether a JSON reply says that its request failed. GraphQL and many other interfaces do that with a 200.
pub fn reports_failure(reply: &Value) -> bool {
    let has_data = reply["data"]
        .as_object()
        .is_some_and(|fields| fields.values().any(has_content));
    let has_errors = has_content(&reply["errors"]) || has_content(&reply["error"]);
    (has_errors && !has_data)
        || reply["ok"] == false
        || reply["success"] == false
        || matches!(reply["status"].as_str(), Some("error" | "fail"))
}

fn has_content(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(flag) => *flag,
        Value::Number(number) => number.as_i64() != Some(0),
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_reply_reports_a_failure_only_in_so_many_words() {
        let cases = [
            (
                json!({"data": null, "errors": [{"message": "Quota"}]}),
                true,
            ),
            (
                json!({"data": {"add": null}, "errors": [{"message": "Quota"}]}),
                true,
            ),
            (
                json!({"data": {"add": {"id": 1}}, "errors": [{"message": "Deprecated"}]}),
                false,
            ),
            (json!({"ok": false}), true),
            (json!({"error": "invalid_grant"}), true),
            (json!({"id": 7, "error": null, "errors": []}), false),
            (json!({"error": 0}), false),
            (json!([{"error": "one of a log's entries"}]), false),
        ];
        for (reply, wanted) in cases {
            assert_eq!(reports_failure(&reply), wanted, "{reply}");
        }
    }
}

//! Rules about HTTP that every module must agree on.

use serde_json::Value;
use url::Url;

/// A response with this status or a higher one is an error.
pub const FIRST_ERROR_STATUS: u16 = 400;

/// What stands for the method of a WebSocket message, which counts as a write.
pub const SOCKET_METHOD: &str = "SOCKET";

/// Returns whether the URL's scheme is `http` or `https`.
pub fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

/// Returns whether a request with this method may change something on the server.
///
/// The others are the methods that IANA's registry calls safe.
pub fn is_write(method: &str) -> bool {
    !matches!(
        method,
        "GET" | "HEAD" | "OPTIONS" | "PROPFIND" | "QUERY" | "REPORT" | "SEARCH"
    )
}

/// Returns whether a network error, of the browser or of the HTTP client, says that the server
/// wants a client certificate, or does not accept ours.
pub fn refuses_certificate(error: &str) -> bool {
    let known_errors = [
        "ERR_SSL_CLIENT_AUTH",
        "ERR_BAD_SSL_CLIENT_AUTH_CERT",
        "ERR_ACCESS_DENIED",
        "alert: CertificateRequired",
        "alert: CertificateExpired",
        "alert: CertificateRevoked",
        "alert: CertificateUnknown",
        "alert: BadCertificate",
        "alert: UnknownCA",
    ];
    known_errors.iter().any(|known| error.contains(known))
}

/// Returns whether a JSON response says that its request failed.
///
/// GraphQL and many other APIs report failures in the body, with status 200.
pub fn reports_failure(response: &Value) -> bool {
    let has_errors = has_content(&response["errors"]) || has_content(&response["error"]);
    let has_data = response["data"]
        .as_object()
        .is_some_and(|fields| fields.values().any(has_content));

    // Errors that come with data are only warnings, or a partial result.
    (has_errors && !has_data) || states_failure(response)
}

/// Returns whether a JSON response says that its request failed, given the request's method.
///
/// A report or a dashboard may list `errors` as one of several tables that a read asked for. A
/// write that is refused often gets its own records back beside the errors.
pub fn reports_failure_of(method: &str, response: &Value) -> bool {
    if !is_write(method) && lists_errors_beside_records(response) {
        return states_failure(response);
    }
    reports_failure(response)
}

fn states_failure(response: &Value) -> bool {
    response["ok"] == false
        || response["success"] == false
        || matches!(response["status"].as_str(), Some("error" | "fail"))
}

fn lists_errors_beside_records(response: &Value) -> bool {
    const ABOUT_ERRORS: [&str; 4] = ["errors", "warnings", "details", "messages"];

    let Some(fields) = response.as_object() else {
        return false;
    };
    let has_records = fields
        .iter()
        .any(|(name, value)| !ABOUT_ERRORS.contains(&name.as_str()) && value[0].is_object());

    has_records && response["errors"].is_array() && !has_content(&response["error"])
}

/// Returns whether a value is anything but null, false, zero or empty.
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
    fn a_response_reports_a_failure_only_if_it_says_so_explicitly() {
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
        for (response, expected) in cases {
            assert_eq!(reports_failure(&response), expected, "{response}");
        }
    }

    #[test]
    fn errors_that_a_read_gets_beside_other_records_are_data() {
        let report = json!({"errors": [{"count": 3}], "jobs": [{"name": "Backup"}]});
        let refusal = json!({"errors": [{"code": 403}], "details": [{"scope": "jobs"}]});
        let flagged = json!({"ok": false, "errors": ["Quota"], "jobs": [{"name": "Backup"}]});

        assert!(!reports_failure_of("GET", &report));
        assert!(reports_failure_of("POST", &report));
        assert!(reports_failure_of("GET", &refusal));
        assert!(reports_failure_of("GET", &flagged));
    }
}

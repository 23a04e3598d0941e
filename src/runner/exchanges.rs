//! Classifies and describes the HTTP exchanges of an execution.

use crate::browser::{Exchange, ResourceType};

/// Returns whether a request is a call: for a page or by `fetch`, and not a beacon, a script or an
/// image.
pub fn is_call(kind: ResourceType) -> bool {
    matches!(kind, ResourceType::Document | ResourceType::Fetch)
}

/// Describes an exchange in one line, such as `GET http://shop.test/cart answered 503`.
pub fn describe_exchange(exchange: &Exchange) -> String {
    let result = match (exchange.status, &exchange.failure) {
        (Some(status @ 400..), _) => format!("answered {status}"),
        (_, Some(failure)) => format!("failed: {failure}"),
        (Some(_), None) if exchange.is_pending() => "has not finished".into(),
        (Some(status), None) => format!("answered {status}"),
        (None, None) => "got no answer".into(),
    };
    let url_without_query = &exchange.url[..url::Position::AfterPath];
    format!("{} {url_without_query} {result}", exchange.method)
}

//! Sends a page's request ourselves, for a site that wants a client certificate.
//!
//! The protocol cannot give Chromium a certificate, and its headless shell can hold none.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chromiumoxide::cdp::browser_protocol::fetch::{
    FailRequestParams, FulfillRequestParams, HeaderEntry,
};
use chromiumoxide::cdp::browser_protocol::network::ErrorReason;
use http_body_util::{BodyExt, Limited};
use reqwest::{Client, RequestBuilder};

use super::state::downloads::MAX_DOWNLOAD_MIB;
use crate::browser::cdp::connection::Session;
use crate::browser::cdp::events::{Request, RequestPaused};
use crate::diagnostic::root_cause;
use crate::http::refuses_certificate;

const MAX_RESPONSE_BYTES: usize = (MAX_DOWNLOAD_MIB << 20) as usize;

/// Sends a paused request with these headers in the background, and gives the page the response.
pub fn forward(
    client: &Client,
    session: &Session,
    paused: &RequestPaused,
    headers: &[HeaderEntry],
) {
    let request = build_request(client, &paused.request, headers);
    let request_id = paused.request_id.clone();
    let session = session.clone();

    tokio::spawn(async move {
        let result = match request {
            Some(request) => send(request, &request_id).await,
            None => Err(ErrorReason::BlockedByClient),
        };
        match result {
            Ok(response) => session.send(&response),
            Err(reason) => session.send(&FailRequestParams::new(request_id, reason)),
        }
    });
}

/// Returns `None` if the browser does not show the whole body, as with a file from the disk.
fn build_request(
    client: &Client,
    request: &Request,
    headers: &[HeaderEntry],
) -> Option<RequestBuilder> {
    let mut builder = client.request(request.method.parse().ok()?, &request.url);
    for header in headers {
        builder = builder.header(&header.name, &header.value);
    }

    if request.has_post_data == Some(true) {
        let mut body = Vec::new();
        for entry in request.post_data_entries.as_ref()? {
            body.extend(STANDARD.decode(entry.bytes.as_ref()?).ok()?);
        }
        builder = builder.body(body);
    }
    Some(builder)
}

async fn send(
    request: RequestBuilder,
    request_id: &str,
) -> Result<FulfillRequestParams, ErrorReason> {
    let response = request.send().await.map_err(|error| {
        if refuses_certificate(&root_cause(&error)) {
            ErrorReason::AccessDenied
        } else {
            ErrorReason::ConnectionFailed
        }
    })?;

    let (head, body) = http::Response::from(response).into_parts();
    let body = Limited::new(body, MAX_RESPONSE_BYTES).collect().await;
    let body = body.map_err(|_| ErrorReason::ConnectionAborted)?.to_bytes();

    let headers = head.headers.iter().map(|(name, value)| {
        HeaderEntry::new(name.as_str(), String::from_utf8_lossy(value.as_bytes()))
    });
    Ok(FulfillRequestParams {
        response_headers: Some(headers.collect()),
        response_phrase: Some(head.status.canonical_reason().unwrap_or("-").to_owned()),
        body: Some(STANDARD.encode(body).into()),
        ..FulfillRequestParams::new(request_id.to_owned(), head.status.as_u16())
    })
}

//! Posts messages to webhooks, and pings the heartbeat URL.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, RETRY_AFTER};
use reqwest::{Client, RequestBuilder, Response, StatusCode};
use sha2::Sha256;
use url::Url;

use super::channels::Webhook;
use super::message::Message;
use super::notifier::{DeliveryError, Notifier};
use crate::clock;
use crate::diagnostic::{Diagnostic, quoted, root_cause};
use crate::http::is_web;
use crate::template::{Scope, Template};

const TIMEOUT: Duration = Duration::from_secs(15);

/// This much of an error response is enough to show its reason.
const MAX_ERROR_BODY_BYTES: usize = 32 * 1024;

/// Posts messages to one webhook.
pub struct WebhookNotifier {
    client: Client,
    url: Url,
    headers: HeaderMap,
    signing_key: Option<Vec<u8>>,

    /// PagerDuty's integration key. It is no part of a message, which is stored.
    routing_key: Option<String>,
}

impl WebhookNotifier {
    pub fn new(webhook: &Webhook, scope: &Scope, client: Client) -> Result<Self, Diagnostic> {
        let headers = render_headers(webhook, scope)?;
        let signing_key = match &webhook.secret {
            Some(secret) => Some(signing_key(&scope.text(secret)?)),
            None => None,
        };
        let routing_key = webhook
            .key
            .as_ref()
            .map(|key| scope.text(key))
            .transpose()?;
        let url = render_url(&webhook.url, scope)?;

        Ok(Self {
            client,
            url,
            headers,
            signing_key,
            routing_key,
        })
    }
}

#[async_trait::async_trait]
impl Notifier for WebhookNotifier {
    async fn send(&self, message: &Message) -> Result<(), DeliveryError> {
        let payload = message.payload.clone().unwrap_or_default();

        let mut url = self.url.clone();
        for (name, value) in &payload.query {
            url.query_pairs_mut().append_pair(name, value);
        }

        let mut content = payload.body.into_inner();
        if let (Some(key), Some(event)) = (&self.routing_key, content.as_object_mut()) {
            event.insert("routing_key".to_owned(), key.trim().into());
        }
        let (content_type, body) = match content.as_str() {
            Some(text) => ("text/plain; charset=utf-8", text.to_owned()),
            None => ("application/json", content.to_string()),
        };
        let mut request = self
            .client
            .post(url)
            .header(CONTENT_TYPE, content_type)
            .header("webhook-id", &message.id);

        if let Some(key) = &self.signing_key {
            let timestamp = clock::now().timestamp();
            let signature = sign(key, &message.id, timestamp, &body);
            request = request
                .header("webhook-timestamp", timestamp)
                .header("webhook-signature", signature);
        }

        // The user's headers come last, so that they override ours.
        send_request(request.headers(self.headers.clone()).body(body)).await
    }

    async fn examine(&self) -> Result<String, DeliveryError> {
        let host = self.url.host_str().unwrap_or_default();
        Ok(format!("to {host}; `doctor --send` tries it"))
    }
}

/// A URL that is fetched regularly, so that an outside monitor notices when checks stop.
pub struct Heartbeat {
    client: Client,
    url: Url,
}

impl Heartbeat {
    pub fn new(url: &Template, scope: &Scope, client: Client) -> Result<Self, Diagnostic> {
        let url = render_url(url, scope)?;
        Ok(Self { client, url })
    }

    pub async fn ping(&self) -> Result<(), DeliveryError> {
        send_request(self.client.get(self.url.clone())).await
    }
}

fn render_headers(webhook: &Webhook, scope: &Scope) -> Result<HeaderMap, Diagnostic> {
    let mut headers = HeaderMap::new();
    for (name, template) in &webhook.headers {
        let value = scope.text(template)?;
        let (Ok(header_name), Ok(header_value)) =
            (HeaderName::try_from(name), HeaderValue::try_from(value))
        else {
            let message = format!("the header `{name}` in alerts/channels.yaml cannot be sent");
            return Err(Diagnostic::new(message).help("use plain ASCII, on one line"));
        };
        headers.append(header_name, header_value);
    }
    Ok(headers)
}

fn render_url(template: &Template, scope: &Scope) -> Result<Url, Diagnostic> {
    match Url::parse(scope.text(template)?.trim()) {
        Ok(url) if is_web(&url) => Ok(url),
        _ => {
            let message = format!("`{template}` in alerts/channels.yaml is not a web address");
            Err(Diagnostic::new(message).help("write https://…"))
        }
    }
}

/// Sends a request. The URL is often a secret itself, so no error repeats it.
async fn send_request(request: RequestBuilder) -> Result<(), DeliveryError> {
    let response = match request.timeout(TIMEOUT).send().await {
        Ok(response) => response,
        Err(error) => return Err(DeliveryError::temporary(root_cause(&error.without_url()))),
    };

    let status = response.status();
    if status.is_success() {
        return Ok(());
    }

    let retry_after = requested_wait(&response);
    let body = read_start_of_body(response).await;
    Err(DeliveryError {
        message: format!("it answered {status}, {}", quoted(&body)),
        is_permanent: !is_temporary(status),
        retry_after,
        delivered_to: Vec::new(),
    })
}

fn is_temporary(status: StatusCode) -> bool {
    status == StatusCode::REQUEST_TIMEOUT
        || status == StatusCode::TOO_MANY_REQUESTS
        || status >= StatusCode::INTERNAL_SERVER_ERROR
}

fn requested_wait(response: &Response) -> Option<Duration> {
    let header = response.headers().get(RETRY_AFTER)?.to_str().ok()?;
    clock::retry_after(header, clock::now())
}

async fn read_start_of_body(mut response: Response) -> String {
    let mut body = Vec::new();
    while body.len() < MAX_ERROR_BODY_BYTES
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend(chunk);
    }
    String::from_utf8_lossy(&body).into_owned()
}

/// Returns the key in a secret.
///
/// A secret from a Standard Webhooks library is `whsec_` and then base64. Any other is used as is.
fn signing_key(secret: &str) -> Vec<u8> {
    if let Some(encoded) = secret.strip_prefix("whsec_")
        && let Ok(key) = STANDARD.decode(encoded)
    {
        return key;
    }
    secret.into()
}

/// Returns the `webhook-signature` header that Standard Webhooks specifies.
fn sign(key: &[u8], id: &str, timestamp: i64, body: &str) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(key)
        .expect("a key may have any length")
        .chain_update(format!("{id}.{timestamp}.{body}"));
    format!("v1,{}", STANDARD.encode(mac.finalize().into_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signature_matches_the_test_vector_of_standard_webhooks() {
        let key = signing_key("whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw");
        let id = "msg_p5jXN8AQM9LWM0D4loKWxJek";
        let body = r#"{"test": 2432232314}"#;

        assert_eq!(
            sign(&key, id, 1_614_265_330, body),
            "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="
        );
    }
}

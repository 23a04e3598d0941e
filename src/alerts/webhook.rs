//! Posts a message to a URL, and fetches the heartbeat's.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, RequestBuilder, Response};
use sha2::Sha256;
use url::Url;

use super::channels::Webhook;
use super::letter::{Message, Notifier, Refusal};
use crate::clock;
use crate::diagnostic::{Diagnostic, quoted, root_cause};
use crate::http::is_web;
use crate::template::{Scope, Template};

const DEADLINE: Duration = Duration::from_secs(15);
/// In bytes.
const MAX_REFUSAL: usize = 32 << 10;

pub struct Hook {
    client: Client,
    url: Url,
    headers: HeaderMap,
    key: Option<Vec<u8>>,
}

pub struct Heartbeat(Client, Url);

impl Hook {
    pub fn new(webhook: &Webhook, scope: &Scope, client: Client) -> Result<Self, Diagnostic> {
        let mut headers = HeaderMap::new();
        for (name, value) in &webhook.headers {
            let header = HeaderName::try_from(name)
                .ok()
                .zip(HeaderValue::try_from(scope.text(value)?).ok());
            let unfit = || {
                Diagnostic::new(format!(
                    "the header `{name}` in alerts/channels.yaml cannot be sent"
                ))
                .help("use plain ASCII, on one line")
            };
            headers.extend([header.ok_or_else(unfit)?]);
        }
        let key = webhook
            .secret
            .as_ref()
            .map(|secret| scope.text(secret))
            .transpose()?
            .map(|secret| key_in(&secret));
        Ok(Self {
            client,
            url: address(&webhook.url, scope)?,
            headers,
            key,
        })
    }
}

#[async_trait::async_trait]
impl Notifier for Hook {
    async fn send(&self, letter: &Message) -> Result<(), Refusal> {
        let (payload, mut url) = (letter.payload.clone().unwrap_or_default(), self.url.clone());
        payload
            .query
            .iter()
            .for_each(|(name, value)| _ = url.query_pairs_mut().append_pair(name, value));
        let (kind, body) = match payload.body.as_str() {
            Some(text) => ("text/plain; charset=utf-8", text.to_owned()),
            None => ("application/json", payload.body.into_inner().to_string()),
        };
        let mut request = self
            .client
            .post(url)
            .header(CONTENT_TYPE, kind)
            .header("webhook-id", &letter.id);
        if let Some(key) = &self.key {
            let time = clock::now().timestamp();
            request = request
                .header("webhook-timestamp", time)
                .header("webhook-signature", signature(key, &letter.id, time, &body));
        }
        call(request.headers(self.headers.clone()).body(body)).await
    }

    async fn examine(&self) -> Result<String, Refusal> {
        Ok(format!(
            "to {}; `doctor --send` tries it",
            self.url.host_str().unwrap_or_default()
        ))
    }
}

impl Heartbeat {
    pub fn new(url: &Template, scope: &Scope, client: Client) -> Result<Self, Diagnostic> {
        Ok(Self(client, address(url, scope)?))
    }

    pub async fn beat(&self) -> Result<(), Refusal> {
        call(self.0.get(self.1.clone())).await
    }
}

fn address(template: &Template, scope: &Scope) -> Result<Url, Diagnostic> {
    let url = Url::parse(scope.text(template)?.trim()).ok().filter(is_web);
    url.ok_or_else(|| {
        Diagnostic::new(format!(
            "`{template}` in alerts/channels.yaml is not a web address"
        ))
        .help("write https://…")
    })
}

/// The URL is often a secret in itself, so no message repeats it.
async fn call(request: RequestBuilder) -> Result<(), Refusal> {
    let reply = request
        .timeout(DEADLINE)
        .send()
        .await
        .map_err(|error| Refusal::for_now(root_cause(&error.without_url())))?;
    let (status, wait) = (
        reply.status(),
        reply
            .headers()
            .get("retry-after")
            .and_then(|value| clock::retry_after(value.to_str().ok()?, clock::now())),
    );
    if status.is_success() {
        return Ok(());
    }
    let message = format!("it answered {status}, {}", quoted(&start_of(reply).await));
    Err(Refusal {
        message,
        is_permanent: !matches!(status.as_u16(), 408 | 429 | 500..),
        wait,
        taken_by: Vec::new(),
    })
}

/// The start of a refusal, which is enough to tell its reason.
async fn start_of(mut reply: Response) -> String {
    let mut start = Vec::new();
    while start.len() < MAX_REFUSAL
        && let Ok(Some(chunk)) = reply.chunk().await
    {
        start.extend(chunk);
    }
    String::from_utf8_lossy(&start).into_owned()
}

/// A secret that a Standard Webhooks library made is base64 after its prefix.
fn key_in(secret: &str) -> Vec<u8> {
    secret
        .strip_prefix("whsec_")
        .and_then(|rest| STANDARD.decode(rest).ok())
        .unwrap_or_else(|| secret.into())
}

fn signature(key: &[u8], id: &str, time: i64, body: &str) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(key)
        .expect("a key may have any length")
        .chain_update(format!("{id}.{time}.{body}"));
    format!("v1,{}", STANDARD.encode(mac.finalize().into_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_signature_is_the_one_that_standard_webhooks_libraries_test_with() {
        let key = key_in("whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw");
        let signed = signature(
            &key,
            "msg_p5jXN8AQM9LWM0D4loKWxJek",
            1_614_265_330,
            r#"{"test": 2432232314}"#,
        );
        assert_eq!(signed, "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE=");
    }
}

//! Gets the access token with which a mail server is signed in to, by OAuth 2.

use std::time::Duration;

use reqwest::Client;
use reqwest::header::CONTENT_TYPE;
use serde::Deserialize;
use url::{Host, Url, form_urlencoded};

use crate::alerts::channels::{Locate, OAuth};
use crate::alerts::notifier::DeliveryError;
use crate::diagnostic::{Diagnostic, one_line, root_cause};
use crate::secret::Secret;
use crate::template::Scope;

const TIMEOUT: Duration = Duration::from_secs(15);

/// A client of one token endpoint. Alerts are rare, so each email gets a new token.
pub struct TokenSource {
    client: Client,
    url: Url,

    /// The request's body, which has secrets.
    form: String,
}

#[derive(Default, Deserialize)]
struct TokenResponse {
    access_token: Option<String>,
    error: Option<String>,
    error_description: Option<String>,
}

impl TokenSource {
    pub fn new(
        settings: &OAuth,
        scope: &Scope,
        client: Client,
        locate: Locate,
    ) -> Result<Self, Diagnostic> {
        let Some(url) = Url::parse(scope.text(&settings.token_url)?.trim())
            .ok()
            .filter(is_confidential)
        else {
            let error =
                Diagnostic::new("`token_url` is not an address with TLS").help("write https://…");
            return Err(locate(&settings.token_url.span, error));
        };
        if settings.client_secret.is_none() && settings.refresh_token.is_none() {
            let error = Diagnostic::new("`oauth` has nothing to sign in with")
                .help("add `client_secret`, `refresh_token` or both");
            return Err(locate(&settings.client_id.span, error));
        }

        let mut form = form_urlencoded::Serializer::new(String::new());
        form.append_pair("client_id", &scope.text(&settings.client_id)?);
        if let Some(secret) = &settings.client_secret {
            form.append_pair("client_secret", &scope.text(secret)?);
        }
        if let Some(requested_scope) = &settings.scope {
            form.append_pair("scope", requested_scope);
        }
        match &settings.refresh_token {
            Some(token) => form
                .append_pair("grant_type", "refresh_token")
                .append_pair("refresh_token", &scope.text(token)?),
            None => form.append_pair("grant_type", "client_credentials"),
        };
        Ok(Self {
            client,
            url,
            form: form.finish(),
        })
    }

    pub async fn access_token(&self) -> Result<Secret, DeliveryError> {
        let host = self.url.host_str().unwrap_or_default();
        let request = self
            .client
            .post(self.url.clone())
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded");
        let response = request
            .body(self.form.clone())
            .timeout(TIMEOUT)
            .send()
            .await
            .map_err(|error| {
                DeliveryError::temporary(format!(
                    "{host} gave no token: {}",
                    root_cause(&error.without_url())
                ))
            })?;

        let status = response.status();
        let answer: TokenResponse = response.json().await.unwrap_or_default();
        if let Some(token) = answer.access_token {
            return Ok(Secret::new(&token));
        }

        // This is about all messages alike, so none may overtake another.
        let reason = answer
            .error_description
            .or(answer.error)
            .unwrap_or_default();
        Err(DeliveryError::temporary(format!(
            "{host} gave no token, and answered {status}: {}; check `oauth` in alerts/channels.yaml",
            one_line(&reason)
        )))
    }
}

/// Returns whether nobody else can read what is sent to an address.
fn is_confidential(url: &Url) -> bool {
    let is_loopback = match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    url.scheme() == "https" || (url.scheme() == "http" && is_loopback)
}

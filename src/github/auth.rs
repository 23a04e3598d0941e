//! Builds an API client that authenticates with a token, or as a GitHub App.

use octocrab::models::AppId;
use octocrab::{EncodingKey, Octocrab};
use reqwest::redirect;

use super::error::PublishError;
use super::settings::{App, GitHubSettings};
use crate::diagnostic::{Diagnostic, root_cause};
use crate::secret::Secret;
use crate::template::Scope;

/// Builds an API client with the credentials in the settings. It makes no call.
pub fn authenticated_api(settings: &GitHubSettings, scope: &Scope) -> Result<Octocrab, Diagnostic> {
    let builder = match (settings.token(scope)?, &settings.app) {
        (Some(token), None) => {
            ensure_well_formed(&token)?;
            Octocrab::builder().personal_token(token.expose())
        }
        (None, Some(app)) => Octocrab::builder().app(app_id(app, scope)?, app_key(app, scope)?),
        _ => {
            return Err(settings_error("it takes one of `token` and `app`")
                .help("write `token: \"{{ secret.GITHUB_TOKEN }}\"`"));
        }
    };

    let url = settings.api_url(scope)?;
    let http_client = http_client()?;
    builder
        .base_uri(url.as_str())
        .and_then(|builder| builder.build_with_reqwest(http_client))
        .map_err(|error| {
            Diagnostic::new(format!("cannot use {url}: {}", PublishError::from(error)))
        })
}

fn ensure_well_formed(token: &Secret) -> Result<(), Diagnostic> {
    if token.expose().bytes().all(|byte| byte.is_ascii_graphic()) {
        return Ok(());
    }
    Err(settings_error("the token holds spaces or other stray characters").help("copy it again"))
}

fn app_id(app: &App, scope: &Scope) -> Result<AppId, Diagnostic> {
    match scope.text(&app.id)?.trim().parse::<u64>() {
        Ok(id) => Ok(id.into()),
        Err(_) => Err(settings_error("the app's `id` is not a number").help("use its App ID")),
    }
}

fn app_key(app: &App, scope: &Scope) -> Result<EncodingKey, Diagnostic> {
    let pem = scope.text(&app.key)?;
    EncodingKey::from_rsa_pem(pem.as_bytes()).map_err(|_| {
        settings_error("the app's `key` is not an RSA key in PEM")
            .help("give the whole file that GitHub made")
    })
}

/// Builds the HTTP client. Octocrab's own client would ignore `HTTPS_PROXY`.
fn http_client() -> Result<reqwest::Client, Diagnostic> {
    reqwest::Client::builder()
        // Octocrab follows redirects itself.
        .redirect(redirect::Policy::none())
        .build()
        .map_err(|error| Diagnostic::new(format!("cannot set up HTTP: {}", root_cause(&error))))
}

fn settings_error(problem: &str) -> Diagnostic {
    Diagnostic::new(format!("`github` in healing/policy.yaml: {problem}"))
}

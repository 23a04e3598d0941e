//! The `github` section of `healing/policy.yaml`.

use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use crate::diagnostic::{Diagnostic, Located};
use crate::secret::Secret;
use crate::template::{Scope, Template};

const DEFAULT_API_URL: &str = "https://api.github.com";

/// Where pull requests go. Without this, a proposal is a patch in `.skillkeeper/proposals/`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GitHubSettings {
    /// The repository, as `owner/name`.
    pub repo: Located<Template>,

    /// The API's URL, for GitHub Enterprise. The default is `https://api.github.com`.
    pub api_url: Option<Located<Template>>,

    /// A token that may write contents and pull requests.
    pub token: Option<Located<Template>>,

    /// A GitHub App that is installed on the repository, to use instead of `token`.
    pub app: Option<App>,

    /// The branch to open pull requests against. The default is the repository's default branch.
    pub base: Option<String>,

    /// What comes before the skill's id in a branch's name. The default is `skillkeeper/`.
    pub branch_prefix: Option<String>,

    /// Who is asked to review: logins, or teams as `org/team`.
    #[serde(default)]
    pub reviewers: Vec<String>,

    /// The labels to add to each pull request.
    #[serde(default)]
    pub labels: Vec<String>,

    /// Whether to open pull requests as drafts.
    #[serde(default)]
    pub draft: bool,
}

/// The credentials of a GitHub App.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct App {
    /// The App ID.
    pub id: Located<Template>,

    /// The app's private key in PEM format, such as `{{ secret.GITHUB_APP_KEY }}`.
    pub key: Located<Template>,
}

impl GitHubSettings {
    /// Returns every setting that may refer to a secret or a variable.
    pub fn templates(&self) -> impl Iterator<Item = &Located<Template>> {
        let mut templates = vec![&self.repo];
        templates.extend(&self.api_url);
        templates.extend(&self.token);
        if let Some(app) = &self.app {
            templates.extend([&app.id, &app.key]);
        }
        templates.into_iter()
    }

    /// Splits `repo` into the repository's owner and name.
    pub(super) fn owner_and_name(&self, scope: &Scope) -> Result<(String, String), Diagnostic> {
        let repo = scope.text(&self.repo)?;
        match repo.split_once('/') {
            Some((owner, name)) if !name.contains('/') => Ok((owner.to_owned(), name.to_owned())),
            _ => Err(Diagnostic::new(format!("`{repo}` is not a repository"))
                .help("write `repo: owner/name` in healing/policy.yaml")),
        }
    }

    /// Returns the value of `token`, or `None` if an app is used instead.
    pub(super) fn token(&self, scope: &Scope) -> Result<Option<Secret>, Diagnostic> {
        let Some(template) = &self.token else {
            return Ok(None);
        };
        Ok(Some(Secret::new(scope.text(template)?.trim())))
    }

    pub(super) fn api_url(&self, scope: &Scope) -> Result<String, Diagnostic> {
        match &self.api_url {
            Some(template) => scope.text(template),
            None => Ok(DEFAULT_API_URL.to_owned()),
        }
    }

    /// Enterprise Server has REST at `/api/v3`, and GraphQL at `/api/graphql`.
    pub(super) fn graphql_url(&self, scope: &Scope) -> Result<String, Diagnostic> {
        let api_url = self.api_url(scope)?;
        Ok(format!(
            "{}/graphql",
            api_url.trim_end_matches('/').trim_end_matches("/v3")
        ))
    }

    /// Returns the origin at which git reaches the repositories, such as `https://github.com`.
    pub(super) fn git_origin(&self, scope: &Scope) -> Result<String, Diagnostic> {
        let api_url = self.api_url(scope)?;
        let url = Url::parse(&api_url)
            .map_err(|error| Diagnostic::new(format!("cannot use {api_url}: {error}")))?;
        let origin = url.origin().ascii_serialization();

        // Enterprise Server has its API under a path of the same host. The other editions have it
        // on a host of its own.
        if url.path() == "/" {
            return Ok(origin.replacen("://api.", "://", 1));
        }
        Ok(origin)
    }
}

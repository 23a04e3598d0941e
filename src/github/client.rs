//! Calls GitHub's API for one repository, with a timeout and within its rate limits.

use std::pin::pin;
use std::time::Duration;

use http::StatusCode;
use octocrab::Octocrab;
use octocrab::models::InstallationId;
use octocrab::models::repos::Object;
use octocrab::params::repos::Reference;
use octocrab::pulls::PullRequestHandler;
use secrecy::ExposeSecret;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until, timeout};

use super::auth::authenticated_api;
use super::error::PublishError;
use super::settings::GitHubSettings;
use crate::clock::{self, Time};
use crate::diagnostic::Diagnostic;
use crate::secret::Secret;
use crate::template::Scope;

const TIMEOUT: Duration = Duration::from_secs(30);

/// A call that takes longer than this is reported as slow.
const SLOW_AFTER: Duration = Duration::from_secs(3);

/// GitHub's secondary rate limits ask for a second between writes.
const WRITE_INTERVAL: Duration = Duration::from_secs(1);

/// The prefix of a token that belongs to an app's installation, as the Actions token does.
const APP_TOKEN_PREFIX: &str = "ghs_";

/// This process makes no call before this time.
static RATE_LIMITED_UNTIL: parking_lot::Mutex<Option<Time>> = parking_lot::Mutex::new(None);

/// A connection to the repository that the settings name.
///
/// Every call made with `api` must go through [`Self::read`], [`Self::read_optional`] or
/// [`Self::write`], which apply the timeout and the rate limits.
pub struct Client<'a> {
    pub api: Octocrab,
    pub settings: &'a GitHubSettings,

    /// The repository's current owner and name, which may differ from those in the settings. After
    /// a rename, GitHub redirects reads but not writes.
    pub owner: String,
    pub name: String,

    /// Whether the token belongs to a person who may only read the repository.
    pub is_read_only: bool,

    pub visibility: Visibility,

    /// The repository's web page.
    pub web_url: Option<String>,

    default_branch: String,
    graphql_url: String,

    /// Notified when a call takes longer than [`SLOW_AFTER`].
    slow_call: &'a Notify,

    next_write_at: tokio::sync::Mutex<Instant>,
}

/// Who can read what is written to the repository.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Private,

    /// The repository is public, or is not known to be private.
    Public,
}

/// The branch that pull requests are opened against.
pub struct BaseBranch<'a> {
    pub name: &'a str,

    /// The SHA of the branch's latest commit.
    pub tip: String,
}

#[derive(Deserialize)]
struct Installation {
    id: InstallationId,
}

impl<'a> Client<'a> {
    /// Authenticates, and looks up the repository.
    pub async fn connect(
        settings: &'a GitHubSettings,
        scope: &Scope,
        slow_call: &'a Notify,
    ) -> Result<Self, PublishError> {
        let (owner, name) = settings.owner_and_name(scope)?;
        let mut client = Self {
            api: authenticated_api(settings, scope)?,
            settings,
            owner,
            name,
            is_read_only: false,
            visibility: Visibility::Public,
            web_url: None,
            default_branch: String::new(),
            graphql_url: settings.graphql_url(scope)?,
            slow_call,
            next_write_at: Instant::now().into(),
        };

        if settings.app.is_some() {
            client.authenticate_as_installation().await?;
        }
        client.load_repository(scope).await?;
        Ok(client)
    }

    /// Switches from the app's own identity to its installation on the repository.
    async fn authenticate_as_installation(&mut self) -> Result<(), PublishError> {
        let installation = self.read_optional(self.get("installation")).await?;
        let Some(Installation { id }) = installation else {
            let message = format!("the GitHub App is not installed on {}", self.full_name());
            return Err(Diagnostic::new(message).help("install it there").into());
        };

        self.api = self.api.installation(id)?;
        Ok(())
    }

    /// Fills in what GitHub says about the repository, and about our access to it.
    async fn load_repository(&mut self, scope: &Scope) -> Result<(), PublishError> {
        let found = self
            .read_optional(self.api.repos(&self.owner, &self.name).get())
            .await?;
        let Some(repository) = found else {
            let message = format!("GitHub shows this token no repository {}", self.full_name());
            let help = "check `repo`, and that the token has access to it";
            return Err(Diagnostic::new(message).help(help).into());
        };

        // `permissions` describes a person's role. For an app it denies everything, whatever the
        // app may really do.
        let token = self.settings.token(scope)?;
        let is_person = token.is_some_and(|token| !token.expose().starts_with(APP_TOKEN_PREFIX));
        if is_person && let Some(permissions) = repository.permissions {
            self.is_read_only = permissions.pull && !permissions.push;
        }

        if repository.private == Some(true) {
            self.visibility = Visibility::Private;
        }
        if let Some(owner) = repository.owner {
            self.owner = owner.login;
        }
        self.web_url = repository.html_url.map(String::from);
        self.name = repository.name;
        self.default_branch = repository.default_branch.unwrap_or_default();
        Ok(())
    }

    /// Returns the repository as `owner/name`.
    pub fn full_name(&self) -> String {
        format!("{}/{}", self.owner, self.name)
    }

    /// Returns the token that the app has for this repository.
    pub async fn installation_token(&self) -> Result<Secret, PublishError> {
        let token = self.read(self.api.installation_token()).await?;
        Ok(Secret::new(token.expose_secret()))
    }

    pub async fn base_branch(&self) -> Result<BaseBranch<'_>, PublishError> {
        let name = self.settings.base.as_ref().unwrap_or(&self.default_branch);
        let tip = match self.branch_tip(name).await {
            // The repository is empty.
            Err(error) if error.has_status(StatusCode::CONFLICT) => None,
            result => result?,
        };

        let Some(tip) = tip else {
            let message = format!("the repository has no branch {name}");
            let help = "push the workspace to it, or correct `base` in healing/policy.yaml";
            return Err(Diagnostic::new(message).help(help).into());
        };
        Ok(BaseBranch { name, tip })
    }

    /// Returns the SHA of a branch's latest commit, or `None` if there is no such branch.
    pub async fn branch_tip(&self, branch: &str) -> Result<Option<String>, PublishError> {
        let git = self.api.git(&self.owner, &self.name);
        let reference = Reference::Branch(branch.to_owned());
        let Some(found) = self.read_optional(git.get_ref(&reference)).await? else {
            return Ok(None);
        };

        match found.object {
            Object::Commit { sha, .. } => Ok(Some(sha)),
            _ => Ok(None),
        }
    }

    pub fn pulls(&self) -> PullRequestHandler<'_> {
        self.api.pulls(&self.owner, &self.name)
    }

    /// Prepares a GET of a path under the repository, to pass to one of the `read` methods.
    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> octocrab::Result<T> {
        self.api.get(self.route(path), None::<&()>).await
    }

    /// Prepares a POST to a path under the repository, to pass to [`Self::write`].
    pub async fn post(&self, path: &str, body: &Value) -> octocrab::Result<Value> {
        self.api.post(self.route(path), Some(body)).await
    }

    /// Makes a pull request a draft or ready for review, which only the GraphQL API can do.
    pub async fn set_draft(
        &self,
        pull_request_id: &str,
        is_draft: bool,
    ) -> Result<(), PublishError> {
        let mutation = if is_draft {
            "convertPullRequestToDraft"
        } else {
            "markPullRequestReadyForReview"
        };
        let query = format!(
            "mutation($id: ID!) {{ {mutation}(input: {{pullRequestId: $id}}) {{ clientMutationId }} }}"
        );
        let request = json!({"query": query, "variables": {"id": pull_request_id}});
        let response: Value = self
            .write(self.api.post(&self.graphql_url, Some(&request)))
            .await?;

        // GraphQL reports its errors with a status of 200.
        match response["errors"][0]["message"].as_str() {
            Some(message) => {
                Err(Diagnostic::new(format!("GitHub refused {mutation}: {message}")).into())
            }
            None => Ok(()),
        }
    }

    /// Returns the API route of a path under the repository.
    pub fn route(&self, path: &str) -> String {
        format!("/repos/{}/{path}", self.full_name())
    }

    /// Makes a call, unless GitHub has asked this process to wait.
    pub async fn read<T>(
        &self,
        call: impl Future<Output = octocrab::Result<T>>,
    ) -> Result<T, PublishError> {
        ensure_not_rate_limited()?;

        let mut call = pin!(call);
        let mut response = timeout(SLOW_AFTER, &mut call).await;
        if response.is_err() {
            self.slow_call.notify_one();
            response = timeout(TIMEOUT - SLOW_AFTER, call).await;
        }

        match response {
            Ok(Ok(value)) => Ok(value),
            Ok(Err(error)) => {
                let error = PublishError::from(error);
                *RATE_LIMITED_UNTIL.lock() = error.not_before;
                Err(error)
            }
            Err(_elapsed) => Err(Diagnostic::new("GitHub did not answer in time").into()),
        }
    }

    /// Reads something that may not exist, and returns `None` for a 404.
    pub async fn read_optional<T>(
        &self,
        call: impl Future<Output = octocrab::Result<T>>,
    ) -> Result<Option<T>, PublishError> {
        match self.read(call).await {
            Ok(value) => Ok(Some(value)),
            Err(error) if error.has_status(StatusCode::NOT_FOUND) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Makes a call that changes something, at least [`WRITE_INTERVAL`] after the previous one.
    ///
    /// A write is never retried here, because it may have taken effect before its response was
    /// lost.
    pub async fn write<T>(
        &self,
        call: impl Future<Output = octocrab::Result<T>>,
    ) -> Result<T, PublishError> {
        let mut next_write_at = self.next_write_at.lock().await;
        sleep_until(*next_write_at).await;
        *next_write_at = Instant::now() + WRITE_INTERVAL;

        self.read(call).await
    }
}

fn ensure_not_rate_limited() -> Result<(), PublishError> {
    let limited_until = *RATE_LIMITED_UNTIL.lock();
    if limited_until.is_some_and(|until| until > clock::now()) {
        return Err(PublishError {
            message: "GitHub has asked us to wait".to_owned(),
            status: None,
            not_before: limited_until,
        });
    }
    Ok(())
}

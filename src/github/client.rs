//! Calls to GitHub, with a deadline, at the pace that it asks for.

use std::pin::pin;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use chrono::DateTime;
use octocrab::models::InstallationId;
use octocrab::models::repos::Object;
use octocrab::params::repos::Reference;
use octocrab::{EncodingKey, GitHubError, Octocrab};
use secrecy::ExposeSecret;
use tokio::sync::Notify;
use tokio::time::{Instant, sleep_until, timeout};

use super::{GitHubSettings, PublishError};
use crate::clock::{self, Time};
use crate::diagnostic::{Diagnostic, root_cause};
use crate::secret::Secret;
use crate::template::Scope;

const DEADLINE: Duration = Duration::from_secs(30);
/// A call that takes longer than this is reported as slow.
const SLOW: Duration = Duration::from_secs(3);
/// GitHub's secondary limits ask for a second between writes.
const BETWEEN_WRITES: Duration = Duration::from_secs(1);
const UNSTATED_LIMIT: Duration = Duration::from_secs(60);

/// No call of this process goes out before this time.
static QUIET_UNTIL: Mutex<Option<Time>> = Mutex::new(None);

pub struct Client<'a> {
    pub api: Octocrab,
    pub settings: &'a GitHubSettings,
    /// As GitHub spells them today. It redirects reads of a repository that was renamed, and not writes.
    pub owner: String,
    pub name: String,
    default_branch: String,
    /// The token belongs to a person who may only read the repository.
    pub is_read_only: bool,
    pub visibility: Visibility,
    is_slow: &'a Notify,
    next_write: tokio::sync::Mutex<Instant>,
}

/// Who can read what is written to the repository.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Private,
    /// Or not known to be private.
    Public,
}

#[derive(serde::Deserialize)]
struct Installation {
    id: InstallationId,
}

impl<'a> Client<'a> {
    pub async fn new(
        settings: &'a GitHubSettings,
        scope: &Scope,
        is_slow: &'a Notify,
    ) -> Result<Self, PublishError> {
        let repo = scope.text(&settings.repo)?;
        let malformed = || {
            Diagnostic::new(format!("`{repo}` is not a repository"))
                .help("write `repo: owner/name` in healing/policy.yaml")
        };
        let (owner, name) = repo
            .split_once('/')
            .filter(|(_, name)| !name.contains('/'))
            .ok_or_else(malformed)?;
        let api = signed_in(settings, scope)?;
        let mut client = Self {
            api,
            settings,
            owner: owner.to_owned(),
            name: name.to_owned(),
            default_branch: String::new(),
            is_read_only: false,
            visibility: Visibility::Public,
            is_slow,
            next_write: Instant::now().into(),
        };
        if settings.app.is_some() {
            let installation = client
                .look_up(
                    client
                        .api
                        .get(format!("/repos/{owner}/{name}/installation"), None::<&()>),
                )
                .await?;
            let absent = || {
                Diagnostic::new(format!("the GitHub App is not installed on {repo}"))
                    .help("install it there")
            };
            let Installation { id } = installation.ok_or_else(absent)?;
            client.api = client
                .api
                .installation(id)
                .map_err(|error| explain(&error))?;
        }
        let hidden = || {
            Diagnostic::new(format!("GitHub shows this token no repository {repo}"))
                .help("check `repo`, and that the token has access to it")
        };
        let found = client
            .look_up(client.api.repos(owner, name).get())
            .await?
            .ok_or_else(hidden)?;
        // GitHub reports a person's role. To an app, and so to the Actions token, it says no whatever that may do.
        let token = settings.token(scope)?;
        let is_of_an_app = token.is_none_or(|token| token.expose().starts_with("ghs_"));
        Ok(Self {
            owner: found
                .owner
                .map_or_else(|| owner.to_owned(), |owner| owner.login),
            name: found.name,
            default_branch: found.default_branch.unwrap_or_default(),
            is_read_only: !is_of_an_app
                && found
                    .permissions
                    .is_some_and(|rights| rights.pull && !rights.push),
            visibility: if found.private == Some(true) {
                Visibility::Private
            } else {
                Visibility::Public
            },
            ..client
        })
    }

    /// The token that the app has for this repository.
    pub async fn installation_token(&self) -> Result<Secret, PublishError> {
        let token = self.read(self.api.installation_token()).await?;
        Ok(Secret::new(token.expose_secret()))
    }

    /// The name of the branch that pull requests go to, and its commit.
    pub async fn base(&self) -> Result<(&str, String), PublishError> {
        let name = self.settings.base.as_ref().unwrap_or(&self.default_branch);
        let absent = || {
            Diagnostic::new(format!("the repository has no branch {name}"))
                .help("push the workspace to it, or correct `base` in healing/policy.yaml")
        };
        let tip = match self.tip(name).await {
            // The repository is empty.
            Err(trouble) if trouble.status == Some(409) => None,
            tip => tip?,
        };
        Ok((name, tip.ok_or_else(absent)?))
    }

    pub async fn tip(&self, branch: &str) -> Result<Option<String>, PublishError> {
        let (git, reference) = (
            self.api.git(&self.owner, &self.name),
            Reference::Branch(branch.to_owned()),
        );
        let found = self.look_up(git.get_ref(&reference)).await?;
        Ok(found.and_then(|found| {
            if let Object::Commit { sha, .. } = found.object {
                Some(sha)
            } else {
                None
            }
        }))
    }

    pub async fn read<T>(
        &self,
        call: impl Future<Output = octocrab::Result<T>>,
    ) -> Result<T, PublishError> {
        let quiet = || QUIET_UNTIL.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(until) = quiet().filter(|until| *until > clock::now()) {
            return Err(PublishError {
                message: "GitHub has asked us to wait".into(),
                status: None,
                not_before: Some(until),
            });
        }
        let mut call = pin!(call);
        let mut answer = timeout(SLOW, &mut call).await;
        if answer.is_err() {
            self.is_slow.notify_one();
            answer = timeout(DEADLINE - SLOW, call).await;
        }
        let answer = answer.map_err(|_| Diagnostic::new("GitHub did not answer in time"))?;
        answer
            .map_err(|error| explain(&error))
            .inspect_err(|trouble| *quiet() = trouble.not_before)
    }

    /// A write is never repeated here: its answer may have been lost after it took effect.
    pub async fn write<T>(
        &self,
        call: impl Future<Output = octocrab::Result<T>>,
    ) -> Result<T, PublishError> {
        let mut next = self.next_write.lock().await;
        sleep_until(*next).await;
        *next = Instant::now() + BETWEEN_WRITES;
        self.read(call).await
    }

    /// For what may not exist.
    pub async fn look_up<T>(
        &self,
        call: impl Future<Output = octocrab::Result<T>>,
    ) -> Result<Option<T>, PublishError> {
        match self.read(call).await {
            Err(trouble) if trouble.status == Some(404) => Ok(None),
            other => other.map(Some),
        }
    }
}

fn signed_in(settings: &GitHubSettings, scope: &Scope) -> Result<Octocrab, Diagnostic> {
    let mistake = |what: &str, remedy: &str| {
        Diagnostic::new(format!("`github` in healing/policy.yaml: {what}")).help(remedy)
    };
    let builder = match (settings.token(scope)?, &settings.app) {
        (Some(token), None) => {
            if !token.expose().bytes().all(|byte| byte.is_ascii_graphic()) {
                return Err(mistake(
                    "the token holds spaces or other stray characters",
                    "copy it again",
                ));
            }
            Octocrab::builder().personal_token(token.expose())
        }
        (None, Some(app)) => {
            let id: u64 = scope
                .text(&app.id)?
                .trim()
                .parse()
                .map_err(|_| mistake("the app's `id` is not a number", "use its App ID"))?;
            let key = EncodingKey::from_rsa_pem(scope.text(&app.key)?.as_bytes());
            let key = key.map_err(|_| {
                mistake(
                    "the app's `key` is not an RSA key in PEM",
                    "give the whole file that GitHub made",
                )
            })?;
            Octocrab::builder().app(id.into(), key)
        }
        _ => {
            return Err(mistake(
                "it takes one of `token` and `app`",
                "write `token: \"{{ secret.GITHUB_TOKEN }}\"`",
            ));
        }
    };
    let url = settings.api_url(scope)?;
    // octocrab's own client ignores `HTTPS_PROXY`. It follows redirects itself.
    let http = reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .build();
    let http = http
        .map_err(|error| Diagnostic::new(format!("cannot set up HTTP: {}", root_cause(&error))))?;
    let api = builder
        .base_uri(url.as_str())
        .and_then(|builder| builder.build_with_reqwest(http));
    api.map_err(|error| Diagnostic::new(format!("cannot use {url}: {}", explain(&error).message)))
}

fn explain(error: &octocrab::Error) -> PublishError {
    let octocrab::Error::GitHub { source, .. } = error else {
        let cause = root_cause(error);
        return Diagnostic::new(format!(
            "the call to GitHub failed: {}",
            cause.lines().next().unwrap_or_default()
        ))
        .into();
    };
    let status = source.status_code.as_u16();
    let details = source
        .errors
        .iter()
        .flatten()
        .filter_map(|detail| detail.get("message")?.as_str());
    let message = [source.message.as_str()]
        .into_iter()
        .chain(details)
        .collect::<Vec<_>>()
        .join(": ");
    let not_before = limited_until(source);
    let remedy = match status {
        401 => "; renew the token",
        403 if not_before.is_none() => {
            "; the token must be able to write contents and pull requests"
        }
        _ => "",
    };
    PublishError {
        message: format!("GitHub answered {status}, {message}{remedy}"),
        status: Some(status),
        not_before,
    }
}

fn limited_until(error: &GitHubError) -> Option<Time> {
    let number = |name: &str| {
        error
            .headers
            .as_ref()?
            .get(name)?
            .to_str()
            .ok()?
            .parse::<u32>()
            .ok()
    };
    let after = |wait: Duration| clock::now() + wait + Duration::from_millis(100);
    None.or_else(|| number("retry-after").map(|seconds| after(Duration::from_secs(seconds.into()))))
        .or_else(|| {
            DateTime::from_timestamp(
                number("x-ratelimit-reset")
                    .filter(|_| number("x-ratelimit-remaining") == Some(0))?
                    .into(),
                0,
            )
        })
        // By GitHub's docs, only its message tells a secondary limit from a missing permission.
        .or_else(|| {
            (error.status_code == 429 || error.message.contains("secondary rate limit"))
                .then(|| after(UNSTATED_LIMIT))
        })
}

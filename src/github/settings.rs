//! `github:` in `healing/policy.yaml`.

use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use crate::diagnostic::{Diagnostic, Located};
use crate::outcome::Aim;
use crate::secret::Secret;
use crate::template::{Scope, Template};

/// Where pull requests go. Without this, a proposal is a patch in `.skillkeeper/proposals/`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GitHubSettings {
    /// As `owner/name`.
    pub repo: Located<Template>,
    /// For GitHub Enterprise. By default `https://api.github.com`.
    pub api_url: Option<Located<Template>>,
    /// Needs to write contents and pull requests.
    pub token: Option<Located<Template>>,
    /// A GitHub App that is installed on the repository, in place of `token`.
    pub app: Option<App>,
    /// By default the repository's default branch.
    pub base: Option<String>,
    /// Comes before the skill's id in a branch's name. By default `skillkeeper/`.
    pub branch_prefix: Option<String>,
    /// Logins, or teams as `org/team`.
    #[serde(default)]
    pub reviewers: Vec<String>,
    #[serde(default)]
    pub labels: Vec<String>,
    #[serde(default)]
    pub draft: bool,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct App {
    pub id: Located<Template>,
    /// Its private key in PEM, such as `{{ secret.GITHUB_APP_KEY }}`.
    pub key: Located<Template>,
}

impl GitHubSettings {
    pub fn templates(&self) -> impl Iterator<Item = &Located<Template>> {
        let app = self.app.iter().flat_map(|app| [&app.id, &app.key]);
        [&self.repo]
            .into_iter()
            .chain(&self.api_url)
            .chain(&self.token)
            .chain(app)
    }

    /// The `token`, if it is not an app that signs in.
    pub(super) fn token(&self, scope: &Scope) -> Result<Option<Secret>, Diagnostic> {
        self.token
            .as_ref()
            .map(|token| Ok(Secret::new(scope.text(token)?.trim())))
            .transpose()
    }

    pub(super) fn api_url(&self, scope: &Scope) -> Result<String, Diagnostic> {
        self.api_url
            .as_ref()
            .map_or(Ok("https://api.github.com".into()), |url| scope.text(url))
    }

    /// Where git reaches the repositories, such as `https://github.com`.
    pub(super) fn git_origin(&self, scope: &Scope) -> Result<String, Diagnostic> {
        let api_url = self.api_url(scope)?;
        let url = Url::parse(&api_url)
            .map_err(|error| Diagnostic::new(format!("cannot use {api_url}: {error}")))?;
        let origin = url.origin().ascii_serialization();
        // Enterprise Server has its API under a path of the same host, and the others on a host of its own.
        Ok(if url.path() == "/" {
            origin.replacen("://api.", "://", 1)
        } else {
            origin
        })
    }

    /// The usual name of a skill's branch, and the one to take where git cannot have that.
    ///
    /// Git cannot have both `a` and `a/b`, so the second name has no slash.
    pub(super) fn branch_names(&self, skill: &str, aim: Aim) -> [String; 2] {
        let usual = self.branch(skill, aim);
        let flat = usual.replace('/', "--");
        [usual, flat]
    }

    fn branch(&self, skill: &str, aim: Aim) -> String {
        let prefix = self.branch_prefix.as_deref().unwrap_or("skillkeeper/");
        let stem = prefix.trim_end_matches(['/', '-']);
        let prefix = if aim == Aim::Repair {
            prefix.to_owned()
        } else {
            format!("{stem}-improve/").trim_start_matches('-').into()
        };
        let allowed = |c: char| {
            if c.is_ascii_alphanumeric() || "/_-".contains(c) {
                c.to_string()
            } else {
                format!("-{:x}-", u32::from(c))
            }
        };
        format!("{prefix}{}", skill.chars().map(allowed).collect::<String>())
    }
}

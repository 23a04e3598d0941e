//! `github:` in `healing/policy.yaml`.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::diagnostic::Located;
use crate::outcome::Aim;
use crate::template::Template;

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
        [&self.repo].into_iter().chain(&self.api_url).chain(&self.token).chain(app)
    }

    pub fn branch(&self, skill: &str, aim: Aim) -> String {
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

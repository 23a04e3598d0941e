//! Builds a new skill step by step, from a person at a browser or from another tool's recording.

use std::sync::Arc;

use indexmap::IndexMap;
use percent_encoding::percent_decode_str;
use url::{Position, Url};

use super::contract_draft::ContractDraft;
use super::naming::{first_free_name, secret_name, value_name};
use crate::http::is_web;
use crate::secret::Vault;
use crate::skills::folder::FolderContents;
use crate::skills::route::Route;
use crate::skills::step::{Action, Step};
use crate::template::{self, Expr, Template, TemplatePart};

/// A shorter password turns up inside other words by chance, so it is not searched for in text.
const MIN_REPLACED_PASSWORD_BYTES: usize = 4;

/// The contract and the steps of a new skill so far.
#[derive(Default)]
pub struct SkillBuilder {
    pub contract: ContractDraft,

    pub steps: Vec<Step>,

    /// The passwords that were seen, by the names of their secrets. They are never written to the
    /// skill's files.
    pub passwords: IndexMap<String, String>,

    /// The secrets that already exist. A new secret never takes a name that has another value here.
    pub vault: Arc<Vault>,

    /// The first page that was visited.
    site: Option<Url>,
}

/// The error for a URL that a route cannot open, such as `chrome://newtab`.
#[derive(Debug, thiserror::Error)]
#[error("it is not a web address")]
pub struct NotAWebUrl;

impl SkillBuilder {
    /// Notes that the browser was at `url`. The first page becomes the contract's `site`, and later
    /// pages on other hosts are added to its `hosts`.
    pub fn visit(&mut self, url: &Url) {
        if !is_web(url) {
            return;
        }
        let Some(host) = url.host_str() else {
            return;
        };

        let site = self.site.get_or_insert_with(|| url.clone());
        if site.host_str() != Some(host) {
            self.contract.hosts.insert(host.to_owned());
        }
        if self.contract.site.is_none() {
            self.contract.site = Some(url.origin().ascii_serialization());
        }

        if let Some(password) = self.password_in(url) {
            self.replace_credentials_in_site(url.username(), password);
        }
    }

    /// Adds a step that opens `url`. A password in the URL becomes a secret.
    pub fn add_open_step(&mut self, url: &Url) -> Result<(), NotAWebUrl> {
        if !is_web(url) {
            return Err(NotAWebUrl);
        }
        self.visit(url);

        let template = match self.password_in(url) {
            Some(password) => Template::from_iter([
                TemplatePart::Text(url[..Position::BeforePassword].to_owned()),
                TemplatePart::Value(password),
                TemplatePart::Text(url[Position::AfterPassword..].to_owned()),
            ]),
            None => Template::literal(&self.relative_url(url)),
        };
        self.steps.push(Action::Open(template).into());
        Ok(())
    }

    /// Returns `url` without its credentials, and as only a path if it is on the site.
    pub fn relative_url(&self, url: &Url) -> String {
        let path = &url[Position::BeforePath..];
        let is_on_site = self
            .site
            .as_ref()
            .is_some_and(|site| site.origin() == url.origin());

        // By itself, a path that starts with `//` would be read as a host.
        if is_on_site && !path.starts_with("//") {
            path.to_owned()
        } else {
            url.origin().ascii_serialization() + path
        }
    }

    /// Returns `text` with the template of its secret in place of each known password.
    pub fn replace_passwords(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (name, password) in &self.passwords {
            if password.len() >= MIN_REPLACED_PASSWORD_BYTES {
                let secret = Template::from(Expr::Secret(name.clone()));
                text = text.replace(password, &secret.to_string());
            }
        }
        text
    }

    /// Returns the secret for a password, and declares it if the password is new.
    pub fn add_password(&mut self, value: &str) -> Expr {
        if let Some((name, _)) = self.passwords.iter().find(|(_, known)| *known == value) {
            return Expr::Secret(name.clone());
        }

        let name = self.add_secret("PASSWORD", Some(value));
        self.passwords.insert(name.clone(), value.to_owned());
        Expr::Secret(name)
    }

    /// Declares one more secret, and returns its name, such as `SHOP_PASSWORD`.
    ///
    /// A secret is named after the site, so that the skills of one site share it.
    pub fn add_secret(&mut self, kind: &str, value: Option<&str>) -> String {
        let stem = secret_name(self.site.as_ref(), kind);
        let name = first_free_name(&stem, |name| self.is_secret_name_taken(name, value));
        self.contract.secrets.push(name.clone());
        name
    }

    /// Declares an input that is named after `label`, and returns the expression that refers to it.
    pub fn add_input(&mut self, label: &str, value: &str) -> Expr {
        let name = self.unused_name(label);
        self.contract.inputs.insert(name.clone(), value.to_owned());
        Expr::Name(name)
    }

    /// Returns a name for an input or an output that is made from `label` and is not in use.
    pub fn unused_name(&self, label: &str) -> String {
        first_free_name(&value_name(label), |name| {
            !template::is_unreserved_name(name)
                || self.contract.inputs.contains_key(name)
                || self.has_output(name)
        })
    }

    /// Makes the contract expect each output that a check will read. If the contract then expects
    /// any text or output, it is no longer a draft.
    pub fn finish_expectations(&mut self) {
        // A check stops before the first irreversible step.
        let checked_steps = self.steps.iter().take_while(|step| !step.irreversible);
        self.contract.outputs = checked_steps
            .flat_map(|step| step.action.outputs())
            .map(String::from)
            .collect();

        self.contract.is_settled =
            !self.contract.see.is_empty() || !self.contract.outputs.is_empty();
    }

    /// Returns the new skill's `check.yaml` and `route.yaml`.
    pub fn to_files(&self) -> FolderContents {
        let mut files = FolderContents::default();
        files.add("check.yaml", self.contract.to_yaml());
        files.add("route.yaml", Route::text_for_steps(&self.steps));
        files
    }

    /// Returns the secret for the password in `url`, and declares it if the password is new.
    fn password_in(&mut self, url: &Url) -> Option<Expr> {
        let decoded = percent_decode_str(url.password()?).decode_utf8_lossy();
        Some(self.add_password(&decoded))
    }

    /// Rewrites the credentials in the contract's `site`, if it has any, to use a secret.
    fn replace_credentials_in_site(&mut self, username: &str, password: Expr) {
        if let Some(site) = &self.contract.site
            && let Some((scheme, _)) = site.split_once("://")
            && let Some((_, host_and_path)) = site.rsplit_once('@')
        {
            let password = Template::from(password);
            self.contract.site = Some(format!("{scheme}://{username}:{password}@{host_and_path}"));
        }
    }

    /// Returns whether the skill already declares `name`, or the vault has another value for it.
    fn is_secret_name_taken(&self, name: &str, value: Option<&str>) -> bool {
        if let Ok(existing) = self.vault.secret(name)
            && let Some(value) = value
            && existing.expose() != value
        {
            return true;
        }
        self.contract
            .secrets
            .iter()
            .any(|declared| declared == name)
    }

    fn has_output(&self, name: &str) -> bool {
        self.steps
            .iter()
            .any(|step| step.action.outputs().contains(&name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls_are_relative_and_passwords_are_never_written() {
        let mut builder = SkillBuilder::default();
        for url in [
            "https://www.my-shop.co.uk/a?b",
            "https://ada:hunter2@sso.test/in",
            "https://www.my-shop.co.uk//c",
        ] {
            builder.add_open_step(&url.parse().unwrap()).unwrap();
        }
        let new_tab = "chrome://newtab".parse().unwrap();
        assert!(builder.add_open_step(&new_tab).is_err());

        assert_eq!(
            builder.add_password("hunter2").to_string(),
            "secret.MY_SHOP_PASSWORD"
        );
        assert_eq!(
            builder.add_password("other").to_string(),
            "secret.MY_SHOP_PASSWORD_2"
        );

        let steps: Vec<String> = builder.steps.iter().map(Step::describe).collect();
        let wanted = [
            "open: /a?b",
            "open: https://ada:{{ secret.MY_SHOP_PASSWORD }}@sso.test/in",
            "open: https://www.my-shop.co.uk//c",
        ];
        assert_eq!(steps, wanted);
        assert_eq!(Vec::from_iter(&builder.contract.hosts), ["sso.test"]);

        for content in builder.to_files().0.values() {
            assert!(!String::from_utf8_lossy(content).contains("hunter2"));
        }
    }

    #[test]
    fn a_password_in_the_site_is_a_secret_of_its_own() {
        let site = "https://ada:p%40ss@shop.test/app";
        let mut builder = SkillBuilder::default();
        Arc::make_mut(&mut builder.vault).set_default("SHOP_PASSWORD", "of another account");
        builder.contract.site = Some(site.into());

        builder.visit(&site.parse().unwrap());

        assert_eq!(
            builder.contract.site.as_deref(),
            Some("https://ada:{{ secret.SHOP_PASSWORD_2 }}@shop.test/app")
        );
        assert_eq!(
            builder.replace_passwords("Type p@ss."),
            "Type {{ secret.SHOP_PASSWORD_2 }}."
        );
    }

    #[test]
    fn every_label_gives_a_name_of_its_own() {
        let mut builder = SkillBuilder::default();
        for (label, name) in [
            ("E-mail address:", "e_mail_address"),
            ("e mail address", "e_mail_address_2"),
            ("run", "run_2"),
            ("2nd", "value_2nd"),
            ("", "value"),
            ("_", "_2"),
            ("myVar", "myVar"),
        ] {
            assert_eq!(builder.add_input(label, "").to_string(), name);
        }
    }
}

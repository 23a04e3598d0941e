//! Builds what runs need from `skillkeeper.yaml`: the store, the bucket, the browser and the network.

use std::path::PathBuf;
use std::sync::Arc;

use url::Url;

use super::load::Workspace;
use super::settings_file::Loaded;
use crate::browser::{self, BrowserPool};
use crate::diagnostic::Diagnostic;
use crate::playwright::Batches;
use crate::runner::{MailAccount, RunContext, SessionCipher, parse_proxy};
use crate::secret::Secret;
use crate::store::{Bucket, Store};
use crate::template::{Template, escape};

impl Workspace {
    /// Returns the store on PostgreSQL if `store` is set, and otherwise the one in `.skillkeeper/`.
    pub fn store(&self) -> Loaded<Store> {
        let shared = self.settings.resolve(&self.settings.store, |template| {
            self.postgres_store(template)
        })?;
        let store = shared.unwrap_or_else(|| Store::open(&self.state));
        Ok(store.in_environment(self.environment_in_store()))
    }

    fn postgres_store(&self, template: &Template) -> Loaded<Store> {
        if let Ok(url) = Url::parse(&self.scope().render(template, escape::url)?)
            && matches!(url.scheme(), "postgres" | "postgresql")
        {
            Secret::hide_password(&url);
            if let Some(store) = Store::on_postgres(url.as_str()) {
                return Ok(store);
            }
        }

        Err(Diagnostic::new("this is not the address of a database")
            .help("write postgres://USER:{{ secret.NAME }}@HOST/DATABASE, or leave `store` out"))
    }

    /// Returns the cipher for stored sessions, if `session_key` is set.
    pub fn session_cipher(&self) -> Loaded<Option<SessionCipher>> {
        self.settings.resolve(&self.settings.session_key, |key| {
            SessionCipher::new(&self.scope().text(key)?)
        })
    }

    /// Returns the bucket for evidence, if one is set.
    pub fn bucket(&self) -> Loaded<Option<Bucket>> {
        self.settings.resolve(&self.settings.evidence, |bucket| {
            Bucket::new(bucket, &self.scope(), &self.vault)
        })
    }

    /// Returns the account for `mail` steps, if one is set.
    pub fn mailbox(&self) -> Loaded<Option<MailAccount>> {
        self.settings.resolve(&self.settings.mailbox, |mailbox| {
            MailAccount::new(mailbox, &self.scope())
        })
    }

    pub fn run_context(&self, browsers: Arc<BrowserPool>, store: Store) -> Loaded<RunContext> {
        let browser = browser::Settings {
            program: self.browser_program()?,
            headed: false,
            page_tools: false,
            ca_file: self.ca_file()?,
            secret_names: self.vault.secret_names().map(String::from).collect(),
        };

        Ok(RunContext {
            browsers,
            browser,
            test_batches: Batches::default(),
            vault: Arc::clone(&self.vault),
            state: self.state.clone(),
            store: store.in_environment(self.environment_in_store()),
            mailbox: self.mailbox().transpose(),
            canary: self.canary()?,
            session_cipher: self.session_cipher()?,
            bucket: self.bucket()?,
            proxy: self.settings.resolve(&self.settings.proxy, |proxy| {
                parse_proxy(proxy, &self.scope())
            })?,
            confirmed_drifts: Default::default(),
            is_preview_deployment: self.is_preview_deployment,
            debug: false,
            saves_element_pictures: false,
        })
    }

    /// Returns the browser that the environment or the settings name.
    fn browser_program(&self) -> Loaded<Option<String>> {
        if let Ok(program) = std::env::var("SKILLKEEPER_BROWSER")
            && !program.is_empty()
        {
            return Ok(Some(program));
        }
        self.settings.resolve(&self.settings.browser, |browser| {
            self.scope().render(browser, escape::url)
        })
    }

    fn ca_file(&self) -> Loaded<Option<PathBuf>> {
        self.settings.resolve(&self.settings.ca_file, |file| {
            let path = self.root.join(file);
            if !path.is_file() {
                return Err(Diagnostic::new("there is no such file")
                    .help("give the path of a PEM file, from the workspace's root"));
            }
            Ok(path)
        })
    }

    fn canary(&self) -> Loaded<Option<Url>> {
        self.settings
            .resolve(&self.settings.canary, |canary: &Template| {
                let url = self.scope().text(canary)?;
                Url::parse(&url)
                    .map_err(|_| Diagnostic::new("this is not a URL").help("write https://…"))
            })
    }
}

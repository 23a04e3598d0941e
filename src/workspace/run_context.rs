//! From the settings to what runs need: the store, the bucket, the browser and the network.

use std::sync::Arc;

use url::Url;

use super::Workspace;
use super::load::Loaded;
use crate::browser::{self, Browsers};
use crate::diagnostic::Diagnostic;
use crate::runner::{RunContext, Seal, parse_proxy};
use crate::secret::Secret;
use crate::store::{Bucket, Store};
use crate::template::{Template, escape};

impl Workspace {
    pub fn store(&self) -> Loaded<Store> {
        let shared = self.settings.resolve(&self.settings.store, |template| {
            let address = Url::parse(&self.scope().render(template, escape::url)?).ok();
            let address = address.filter(|address| matches!(address.scheme(), "postgres" | "postgresql"));
            address.iter().for_each(Secret::hide_password);
            address.and_then(|address| Store::on_postgres(address.as_str())).ok_or_else(|| {
                Diagnostic::new("this is not the address of a database")
                    .help("write postgres://USER:{{ secret.NAME }}@HOST/DATABASE, or leave `store` out")
            })
        })?;
        Ok(shared.unwrap_or_else(|| Store::open(&self.state)))
    }

    pub fn seal(&self) -> Loaded<Option<Seal>> {
        self.settings.resolve(&self.settings.session_key, |key| {
            Seal::new(&self.scope().text(key)?)
        })
    }

    pub fn bucket(&self) -> Loaded<Option<Bucket>> {
        self.settings.resolve(&self.settings.evidence, |bucket| {
            Bucket::new(bucket, &self.scope(), &self.vault)
        })
    }

    pub fn run_context(&self, browsers: Arc<Browsers>, store: Store) -> Loaded<RunContext> {
        let (settings, scope) = (&self.settings, self.scope());
        let program = match std::env::var("SKILLKEEPER_BROWSER")
            .ok()
            .filter(|program| !program.is_empty())
        {
            Some(program) => Some(program),
            None => settings.resolve(&settings.browser, |browser| {
                scope.render(browser, escape::url)
            })?,
        };
        let ca_file = settings.resolve(&settings.ca_file, |file| {
            let missing = || {
                Diagnostic::new("there is no such file")
                    .help("give the path of a PEM file, from the workspace's root")
            };
            Some(self.root.join(file))
                .filter(|path| path.is_file())
                .ok_or_else(missing)
        })?;
        let canary = settings.resolve(&settings.canary, |canary: &Template| {
            Url::parse(&scope.text(canary)?)
                .map_err(|_| Diagnostic::new("this is not a URL").help("write https://…"))
        })?;
        Ok(RunContext {
            browsers,
            browser: browser::Settings {
                program,
                headed: false,
                page_tools: false,
                ca_file,
                secret_names: self.vault.secret_names().map(String::from).collect(),
            },
            vault: Arc::clone(&self.vault),
            state: self.state.clone(),
            store,
            seal: self.seal()?,
            bucket: self.bucket()?,
            proxy: settings.resolve(&settings.proxy, |proxy| parse_proxy(proxy, &scope))?,
            canary,
            debug: false,
        })
    }
}

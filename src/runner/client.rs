//! The HTTP client, with the workspace's proxy and certificate authorities.

use std::sync::{Mutex, PoisonError};

use reqwest::{Certificate, Client, Proxy, redirect};
use url::Url;

use super::RunContext;
use crate::diagnostic::Diagnostic;
use crate::secret::Secret;
use crate::template::{Scope, Template, escape};

pub fn parse_proxy(template: &Template, scope: &Scope) -> Result<Url, Diagnostic> {
    let url = Url::parse(&scope.render(template, escape::url)?)
        .ok()
        .filter(|url| url.has_host());
    let url = url.ok_or_else(|| {
        Diagnostic::new("this is not a proxy's address")
            .help("write http://user:password@host:port")
    })?;
    Secret::hide_password(&url);
    Ok(url)
}

/// Reading the system's certificates is slow, so the last client is kept. It holds no cookies.
pub fn client(run_context: &RunContext, proxy: Option<&Url>) -> Result<Client, Diagnostic> {
    static LAST: Mutex<Option<(String, Client)>> = Mutex::new(None);
    let key = format!("{:?} {proxy:?}", run_context.browser.ca_file);
    let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, client)) = last.as_ref().filter(|(made_for, _)| *made_for == key) {
        return Ok(client.clone());
    }
    let build = || -> Result<Client, Box<dyn std::error::Error>> {
        let agent = concat!("skillkeeper/", env!("CARGO_PKG_VERSION"));
        // A kept connection would hide a server that accepts no new ones.
        let mut builder = Client::builder()
            .redirect(redirect::Policy::none())
            .tls_info(true)
            .user_agent(agent)
            .pool_max_idle_per_host(0);
        if let Some(proxy) = proxy {
            builder = builder.proxy(Proxy::all(proxy.clone())?);
        }
        if let Some(ca_file) = &run_context.browser.ca_file {
            builder =
                builder.tls_certs_merge(Certificate::from_pem_bundle(&std::fs::read(ca_file)?)?);
        }
        Ok(builder.build()?)
    };
    let client = build().map_err(|error| {
        Diagnostic::new(format!("cannot set up HTTP: {error}")).help("check `proxy` and `ca_file`")
    })?;
    Ok(last.insert((key, client)).1.clone())
}

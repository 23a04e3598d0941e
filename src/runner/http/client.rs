//! The HTTP client, with the workspace's proxy and certificate authorities.

use std::error::Error;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use reqwest::{Certificate, Client, ClientBuilder, Identity, Proxy, redirect};
use url::Url;

use crate::diagnostic::{Diagnostic, root_cause};
use crate::runner::run_context::RunContext;
use crate::secret::Secret;
use crate::template::{Scope, Template, escape};

const USER_AGENT: &str = concat!("skillkeeper/", env!("CARGO_PKG_VERSION"));

/// The latest client is reused, because reading the system's certificates is slow.
static CACHE: Mutex<Option<CachedClient>> = Mutex::new(None);

/// A client, and the settings that it was built with.
struct CachedClient {
    ca_file: Option<PathBuf>,
    proxy: Option<Url>,
    client: Client,
}

/// Parses a proxy's URL, and has the scrubber hide its password.
pub fn parse_proxy(template: &Template, scope: &Scope) -> Result<Url, Diagnostic> {
    let text = scope.render(template, escape::url)?;
    let Some(url) = Url::parse(&text).ok().filter(Url::has_host) else {
        return Err(Diagnostic::new("this is not a proxy's address")
            .help("write http://user:password@host:port"));
    };

    Secret::hide_password(&url);
    Ok(url)
}

/// Returns an HTTP client that holds no cookies and follows no redirects.
pub fn http_client(run_context: &RunContext, proxy: Option<&Url>) -> Result<Client, Diagnostic> {
    let ca_file = &run_context.browser.ca_file;

    let mut cache = CACHE.lock();
    if let Some(cached) = &*cache
        && cached.ca_file == *ca_file
        && cached.proxy.as_ref() == proxy
    {
        return Ok(cached.client.clone());
    }

    let built = build_client(Client::builder(), ca_file.as_deref(), proxy).map_err(|error| {
        Diagnostic::new(format!("cannot set up HTTP: {error}")).help("check `proxy` and `ca_file`")
    })?;
    *cache = Some(CachedClient {
        ca_file: ca_file.clone(),
        proxy: proxy.cloned(),
        client: built.clone(),
    });
    Ok(built)
}

/// Returns such a client that presents a certificate. `pem` has the certificate and its key.
pub fn certificate_client(
    run_context: &RunContext,
    proxy: Option<&Url>,
    pem: &str,
) -> Result<Client, Diagnostic> {
    let built = Identity::from_pem(pem.as_bytes())
        .map_err(Into::into)
        .and_then(|identity| {
            build_client(
                Client::builder().identity(identity),
                run_context.browser.ca_file.as_deref(),
                proxy,
            )
        });
    built.map_err(|error| {
        Diagnostic::new(format!(
            "this certificate cannot be used: {}",
            root_cause(&*error)
        ))
        .help("give a certificate and its own key, both in PEM, with no passphrase")
    })
}

/// Returns a client for asking a server why it ends a connection. Nothing else may be sent with it.
///
/// It does not verify the server, as rustls refuses some certificates that the browser has just
/// accepted, such as an authority's own.
pub fn handshake_probe_client(proxy: Option<&Url>) -> Option<Client> {
    build_client(
        Client::builder().tls_danger_accept_invalid_certs(true),
        None,
        proxy,
    )
    .ok()
}

fn build_client(
    builder: ClientBuilder,
    ca_file: Option<&Path>,
    proxy: Option<&Url>,
) -> Result<Client, Box<dyn Error>> {
    let mut builder = builder
        .redirect(redirect::Policy::none())
        .tls_info(true)
        .user_agent(USER_AGENT)
        // A pooled connection would hide a server that accepts no new ones.
        .pool_max_idle_per_host(0);

    if let Some(proxy) = proxy {
        builder = builder.proxy(Proxy::all(proxy.clone())?);
    }
    if let Some(ca_file) = ca_file {
        let certificates = Certificate::from_pem_bundle(&std::fs::read(ca_file)?)?;
        builder = builder.tls_certs_merge(certificates);
    }
    Ok(builder.build()?)
}

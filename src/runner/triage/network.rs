//! Probes our own network, so that its failure is not blamed on the site.

use std::time::Duration;

use tokio::net::TcpStream;
use url::Url;

use crate::runner::http::client::http_client;
use crate::runner::run_context::RunContext;

const PROBE_TIMEOUT: Duration = Duration::from_secs(10);

/// The port of a proxy whose URL has none, and whose scheme is not HTTP's.
const SOCKS_PORT: u16 = 1080;

/// Tries the proxy and then the canary URL, and says what is wrong if either fails.
pub async fn find_network_problem(run_context: &RunContext, proxy: Option<&Url>) -> Option<String> {
    if let Some(proxy) = proxy {
        let port = proxy.port_or_known_default().unwrap_or(SOCKS_PORT);
        let address = format!("{}:{port}", proxy.host_str()?);
        if !accepts_connections(&address).await {
            return Some(format!("the proxy at {address} does not answer"));
        }
    }

    let canary = run_context.canary.as_ref()?;
    let request = http_client(run_context, proxy).ok()?.get(canary.clone());
    match request.timeout(PROBE_TIMEOUT).send().await {
        Ok(response) if !response.status().is_server_error() => None,
        _ => Some(format!("the canary {canary} failed too")),
    }
}

async fn accepts_connections(address: &str) -> bool {
    let connection = tokio::time::timeout(PROBE_TIMEOUT, TcpStream::connect(address)).await;
    matches!(connection, Ok(Ok(_)))
}

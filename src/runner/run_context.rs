//! What every run in a workspace shares.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use url::Url;

use super::{Fault, Seal, Sessions, Site};
use crate::browser::{self, Browsers};
use crate::secret::Vault;
use crate::store::{Bucket, Lock, StateDir, Store};

const PROBE: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct RunContext {
    pub browsers: Arc<Browsers>,
    pub browser: browser::Settings,
    pub vault: Arc<Vault>,
    pub state: StateDir,
    /// For locks, spent one-time codes and sealed sessions.
    pub store: Store,
    pub seal: Option<Seal>,
    pub bucket: Option<Bucket>,
    pub proxy: Option<Url>,
    /// A URL that answers whenever our own network works.
    pub canary: Option<Url>,
    /// Keep a frame after every step.
    pub debug: bool,
}

impl RunContext {
    /// One job at a time writes to a site.
    pub async fn lock(&self, site: &Site, patience: Duration) -> Result<Lock, Fault> {
        self.store
            .lock(&format!("site-{}", site.authority()), patience)
            .await?
            .ok_or(Fault::Busy)
    }

    pub fn sessions(&self) -> Sessions<'_> {
        Sessions {
            state: &self.state,
            store: &self.store,
            seal: self.seal.as_ref(),
        }
    }

    pub fn evidence_folder(&self, run: &str) -> PathBuf {
        self.state.path().join("evidence").join(run)
    }

    /// Says what is wrong with our own network, if anything is.
    pub(super) async fn network_trouble(&self, proxy: Option<&Url>) -> Option<String> {
        if let Some(proxy) = proxy {
            let address = format!(
                "{}:{}",
                proxy.host_str()?,
                proxy.port_or_known_default().unwrap_or(1080)
            );
            if !matches!(
                tokio::time::timeout(PROBE, tokio::net::TcpStream::connect(&address)).await,
                Ok(Ok(_))
            ) {
                return Some(format!("the proxy at {address} does not answer"));
            }
        }
        let canary = self.canary.as_ref()?;
        let reply = super::client(self, proxy)
            .ok()?
            .get(canary.clone())
            .timeout(PROBE)
            .send()
            .await;
        let works = reply.is_ok_and(|reply| !reply.status().is_server_error());
        (!works).then(|| format!("the canary {canary} failed too"))
    }
}

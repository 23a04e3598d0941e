//! A running browser, local or remote, with an open connection to it.

use std::fmt::Display;
use std::path::Path;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::browser::GetVersionParams;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::connection::Session;
use super::process::Process;
use super::transport::Transport;
use crate::browser::error::BrowserError;
use crate::browser::settings::Settings;
use crate::diagnostic::Diagnostic;

const START_TIMEOUT: Duration = Duration::from_secs(30);
const PING_TIMEOUT: Duration = Duration::from_secs(5);

/// A browser that has answered its first command.
pub struct Browser {
    /// The session of the browser itself, as opposed to that of a tab.
    pub session: Session,

    /// The name and version that the browser reports.
    pub product: String,

    /// The browser's process, unless it is a remote browser.
    pub process: Option<Process>,
}

#[derive(Deserialize)]
struct Version {
    product: String,
}

impl Browser {
    /// Starts a local browser or connects to a remote one, and waits until it responds.
    pub async fn start(settings: &Settings) -> Result<Self, Diagnostic> {
        let (process, transport) = match settings.remote_url() {
            Some(url) => (None, connect(url).await?),
            None => {
                let (process, transport) = Process::start(settings)?;
                (Some(process), transport)
            }
        };

        let session = Session::connect(transport);
        session.attach_to_new_targets();

        let version = session
            .call(&GetVersionParams::default(), START_TIMEOUT)
            .await;
        match (version, process) {
            (Ok(Version { product }), process) => Ok(Self {
                session,
                product,
                process,
            }),
            (Err(_), Some(process)) => Err(process.explain_failed_start()),
            (Err(error), None) => Err(remote_error(error)),
        }
    }

    /// Connects to a browser that another program drives. It is asked for no tab yet.
    pub async fn join(socket: &Path) -> Result<Self, BrowserError> {
        let transport = Transport::over_socket(socket).await;
        let session = Session::connect(transport.map_err(|_| BrowserError::Ended)?);
        let Version { product } = session
            .call(&GetVersionParams::default(), START_TIMEOUT)
            .await?;
        Ok(Self {
            session,
            product,
            process: None,
        })
    }

    /// Returns whether the browser answers a trivial command in time.
    pub async fn is_responsive(&self) -> bool {
        self.session
            .call::<IgnoredAny>(&GetVersionParams::default(), PING_TIMEOUT)
            .await
            .is_ok()
    }
}

async fn connect(url: &str) -> Result<Transport, Diagnostic> {
    tokio::time::timeout(START_TIMEOUT, Transport::over_websocket(url))
        .await
        .map_err(remote_error)?
        .map_err(remote_error)
}

fn remote_error(error: impl Display) -> Diagnostic {
    Diagnostic::new(format!("the remote browser cannot be used: {error}"))
        .help("check its address, and that it is running")
}

//! The one browser that a process shares: started on first use, and replaced when it dies.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::browser::GetVersionParams;
use chromiumoxide::cdp::browser_protocol::target::SetAutoAttachParams;
use serde::Deserialize;
use serde::de::IgnoredAny;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::BrowserError;
use super::connection::{Connection, Session};
use super::process::Process;
use super::transport::Transport;
use crate::diagnostic::Diagnostic;

const START: Duration = Duration::from_secs(30);
const PING: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// A program, or the `ws://` address of a remote browser. By default `PATH` is searched.
    pub program: Option<String>,
    pub headed: bool,
    /// Lets pages offer WebMCP tools. A visitor's browser does not, so a check never does.
    pub page_tools: bool,
    pub ca_file: Option<PathBuf>,
    /// Variables that the browser does not inherit.
    pub secret_names: Vec<String>,
}

pub struct Browser {
    pub session: Session,
    pub product: String,
    /// A remote browser has none.
    pub process: Option<Process>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Version {
    product: String,
}

impl Browser {
    async fn start(settings: &Settings) -> Result<Self, Diagnostic> {
        let unreachable = |why: String| {
            Diagnostic::new(format!("the remote browser cannot be used: {why}"))
                .help("check its address, and that it is running")
        };
        let (process, transport) = match &settings.program {
            Some(address) if address.starts_with("ws://") || address.starts_with("wss://") => {
                let connected =
                    tokio::time::timeout(START, Transport::over_websocket(address)).await;
                (
                    None,
                    connected
                        .map_err(|late| unreachable(late.to_string()))?
                        .map_err(|error| unreachable(error.to_string()))?,
                )
            }
            _ => Process::start(settings).map(|(process, transport)| (Some(process), transport))?,
        };
        let session = Connection::open(transport);
        session.post(&SetAutoAttachParams {
            flatten: Some(true),
            ..SetAutoAttachParams::new(true, true)
        });
        match session.call(&GetVersionParams::default(), START).await {
            Ok(Version { product }) => Ok(Self {
                session,
                product,
                process,
            }),
            Err(error) => Err(process.map_or_else(
                || unreachable(error.to_string()),
                |process| process.obituary(),
            )),
        }
    }

    pub async fn answers(&self) -> bool {
        self.session
            .call::<IgnoredAny>(&GetVersionParams::default(), PING)
            .await
            .is_ok()
    }
}

#[derive(Default)]
pub struct Browsers {
    current: Mutex<Option<Running>>,
}

struct Running {
    browser: Arc<Browser>,
    settings: Settings,
    last_used: Instant,
}

impl Browsers {
    pub(super) async fn get(&self, settings: &Settings) -> Result<Arc<Browser>, BrowserError> {
        let mut current = self.current.lock().await;
        if let Some(running) = current
            .as_mut()
            .filter(|running| running.settings == *settings)
            && running.browser.answers().await
        {
            running.last_used = Instant::now();
            return Ok(Arc::clone(&running.browser));
        }
        retire(current.take()).await;
        let browser = Arc::new(
            Browser::start(settings)
                .await
                .map_err(BrowserError::Start)?,
        );
        *current = Some(Running {
            browser: Arc::clone(&browser),
            settings: settings.clone(),
            last_used: Instant::now(),
        });
        Ok(browser)
    }

    /// Starts the browser if need be, and says which it is.
    pub async fn describe(&self, settings: &Settings) -> Result<String, BrowserError> {
        let browser = self.get(settings).await?;
        let place = browser.process.as_ref().map_or("remote".into(), |process| {
            process.program.display().to_string()
        });
        Ok(format!("{} ({place})", browser.product))
    }

    /// It counts from when the browser was last asked for, or last found in use here. It says whether it closed one.
    pub async fn close_if_idle_for(&self, limit: Duration) -> bool {
        let mut current = self.current.lock().await;
        if let Some(running) = current
            .as_mut()
            .filter(|running| Arc::strong_count(&running.browser) > 1)
        {
            running.last_used = Instant::now();
        }
        let idle = current.take_if(|running| running.last_used.elapsed() > limit);
        let closes = idle.is_some();
        retire(idle).await;
        closes
    }

    /// The next use starts another.
    pub async fn close(&self) {
        retire(self.current.lock().await.take()).await;
    }
}

/// A browser that a run still holds ends when that run lets go.
async fn retire(running: Option<Running>) {
    if let Some(process) = running.and_then(|running| Arc::into_inner(running.browser)?.process) {
        process.end().await;
    }
}

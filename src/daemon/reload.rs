//! Loads the workspace again whenever its files change.

use std::time::Duration;

use tokio::sync::watch;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep};

use super::pacing::{POLL_INTERVAL, cool_down};
use super::state::Role;
use crate::diagnostic::Diagnostic;
use crate::services::Services;

/// Scanning the files gets one part in this many of the time, if edits are then still seen within
/// [`TARGET_DELAY`].
const PREFERRED_TIME_SHARE: u32 = 1000;

const TARGET_DELAY: Duration = Duration::from_secs(3);

/// However large the workspace is, scanning gets no more than one part in this many.
const MAX_TIME_SHARE: u32 = 50;

/// The result of one scan of the files.
struct Scan {
    fingerprint: u64,

    /// How long to wait before the next scan.
    wait: Duration,

    /// The new services and the mistakes in their files, if the files have changed.
    reloaded: Option<(Services, Vec<Diagnostic>)>,
}

/// Publishes new services, and the mistakes in their files, after each change.
///
/// The first scan always reloads, since the files may have changed while the process started.
pub async fn reload_on_change(
    services: &watch::Sender<Services>,
    mistakes: &watch::Sender<Vec<Diagnostic>>,
    role: &Role,
) {
    let mut last_fingerprint = None;
    loop {
        let current = services.borrow().clone();
        let role = role.clone();
        let Ok(scan) = spawn_blocking(move || scan_files(&current, last_fingerprint, &role)).await
        else {
            tracing::error!("cannot read the files");
            return;
        };

        if let Some((new_services, new_mistakes)) = scan.reloaded {
            if last_fingerprint.is_some() && new_mistakes.is_empty() {
                tracing::info!("loaded the edited files");
            }
            services.send_replace(new_services);
            mistakes.send_replace(new_mistakes);
        }

        last_fingerprint = Some(scan.fingerprint);
        sleep(scan.wait).await;
    }
}

fn scan_files(services: &Services, last_fingerprint: Option<u64>, role: &Role) -> Scan {
    let started = Instant::now();
    let fingerprint = services.workspace().fingerprint();

    let preferred_wait = cool_down(started, PREFERRED_TIME_SHARE).min(TARGET_DELAY);
    let min_wait = cool_down(started, MAX_TIME_SHARE).max(POLL_INTERVAL);

    let reloaded = if last_fingerprint == Some(fingerprint) {
        None
    } else if role.never_leads {
        // A worker sends no alerts, so it need not have the channels' secrets.
        Some(services.reloaded())
    } else {
        Some(services.reloaded_with_working_channels())
    };
    Scan {
        fingerprint,
        wait: preferred_wait.max(min_wait),
        reloaded,
    }
}

//! What each process does for its own machine, whether or not it leads.

use std::time::Duration;

use tokio::sync::watch;
use tokio::task::spawn_blocking;
use tokio::time::{Instant, sleep};

use super::pace::{GLANCE, rest_after};
use super::reconciler::{PRUNE, lane};
use super::station::DaemonState;
use crate::browser::Browsers;
use crate::clock;
use crate::diagnostic::Diagnostic;
use crate::pipeline::Pipeline;

const SOON: Duration = Duration::from_secs(3);
const BROWSER_IDLE: Duration = Duration::from_secs(20);

/// Loads the workspace again whenever its files change. The first look always does, as they may have since it was loaded.
pub async fn follow_files(
    pipeline: &watch::Sender<Pipeline>,
    mistakes: &watch::Sender<Vec<Diagnostic>>,
    tells: bool,
) {
    let mut known = None;
    loop {
        let current = pipeline.borrow().clone();
        let look = spawn_blocking(move || {
            let (started, files) = (Instant::now(), current.workspace.fingerprint());
            // A thousandth of the time where an edit is then still seen soon, and never more than a fiftieth.
            let rest = rest_after(started, 1000)
                .min(SOON)
                .max(rest_after(started, 50));
            (
                files,
                rest,
                (known != Some(files)).then(|| current.reloaded(tells)),
            )
        });
        let Ok((files, rest, reloaded)) = look.await else {
            return tracing::error!("cannot read the files");
        };
        let is_an_edit = known.replace(files).is_some();
        if let Some((newer, broken)) = reloaded {
            if is_an_edit && broken.is_empty() {
                tracing::info!("loaded the edited files");
            }
            pipeline.send_replace(newer);
            mistakes.send_replace(broken);
        }
        sleep(rest.max(GLANCE)).await;
    }
}

pub async fn close_when_idle(browsers: &Browsers) {
    loop {
        sleep(BROWSER_IDLE / 4).await;
        if browsers.close_if_idle_for(BROWSER_IDLE).await {
            give_back_memory();
        }
    }
}

/// glibc keeps what the runs have freed, for runs that may be a day away.
fn give_back_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it takes no pointer, and any thread may call it at any time.
    unsafe {
        libc::malloc_trim(0);
    }
}

pub async fn sweep(station: &DaemonState) {
    lane("sweep", PRUNE, || async {
        Ok(station
            .current()
            .sweep_files(clock::now())
            .await
            .map(drop)?)
    })
    .await
}

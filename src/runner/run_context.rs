//! What every run in a workspace shares.

use std::sync::Arc;
use std::time::Duration;

use url::Url;

use super::auth::cipher::SessionCipher;
use super::auth::sessions::Sessions;
use super::confirmed_drifts::ConfirmedDrifts;
use super::fault::Fault;
use super::mailbox::MailAccount;
use super::site::Site;
use crate::browser::{self, BrowserPool};
use crate::diagnostic::Diagnostic;
use crate::playwright::Batches;
use crate::secret::Vault;
use crate::store::{Bucket, Lock, StateDir, Store};

/// The browsers, secrets, storage and settings that a run needs.
#[derive(Clone)]
pub struct RunContext {
    pub browsers: Arc<BrowserPool>,

    pub browser: browser::Settings,

    /// Gathers the Playwright tests that are due together.
    pub test_batches: Batches,

    pub vault: Arc<Vault>,

    pub state: StateDir,

    /// Holds the locks, the spent one-time codes and the encrypted sessions.
    pub store: Store,

    /// Encrypts sessions. Without it, sessions are kept as files.
    pub session_cipher: Option<SessionCipher>,

    pub bucket: Option<Bucket>,

    /// The proxy for skills whose contract names none.
    pub proxy: Option<Url>,

    /// The account for `mail` steps, if one is set. A mistake in it stops only the skills that need it.
    pub mailbox: Option<Result<MailAccount, Diagnostic>>,

    /// A URL that answers whenever our own network works.
    pub canary: Option<Url>,

    /// The elements that checks have just found to be gone.
    pub confirmed_drifts: ConfirmedDrifts,

    /// Whether the runs go to a preview deployment, and so must not change a saved session.
    pub is_preview_deployment: bool,

    /// Whether to save a screenshot after every step.
    pub debug: bool,

    /// Whether to save a picture of the element of every step.
    pub saves_element_pictures: bool,
}

impl RunContext {
    /// Takes the lock that lets one job at a time write to a site.
    pub async fn lock_site(&self, site: &Site, timeout: Duration) -> Result<Lock, Fault> {
        let name = format!("site-{}", site.authority());
        self.store.lock(&name, timeout).await?.ok_or(Fault::Busy)
    }

    /// Returns the workspace's saved sessions.
    pub fn sessions(&self) -> Sessions<'_> {
        Sessions {
            state: &self.state,
            store: &self.store,
            cipher: self.session_cipher.as_ref(),
        }
    }
}

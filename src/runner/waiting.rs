//! Waits for a page to load, for an action's requests to end, and for a step to become possible.
//!
//! Nothing here sleeps for a fixed time or waits for the network to be idle.

use std::time::Duration;

use tokio::time::Instant;

use super::fault::Fault;
use super::site_client::SiteClient;
use crate::browser::{BrowserContext, BrowserError, Exchange, LoadState, NotReady, ResourceType};

/// How long the next step waits for an action's requests. A slower request may be a long poll.
pub const SETTLE_TIMEOUT: Duration = Duration::from_secs(2);

/// How long images and third parties may hold up a page that has otherwise loaded.
const SUBRESOURCE_TIMEOUT: Duration = Duration::from_secs(1);

/// The time that a page gets to act on a response, which may be to send the next request.
const REACTION_TIME: Duration = Duration::from_millis(30);

/// A page that never stops changing gets this many times the idle timeout.
const MAX_IDLE_TIMEOUTS: u32 = 4;

/// How long a script that may only be a third party's holds up the first use of a page.
const OTHER_SCRIPT_TIMEOUT: Duration = Duration::from_secs(3);

/// A page that has not changed for this long is taken to have settled.
pub const QUIET_TIME: Duration = Duration::from_millis(300);

/// How long a page gets to stop changing, and to take its spinner away. Some never do.
const MAX_CHANGING_TIME: Duration = Duration::from_secs(2);
const MAX_LOADING_SIGN_TIME: Duration = Duration::from_secs(5);

/// Paces the retries of one step, or of one judging of the contract.
pub struct StepWait {
    started: Instant,

    timeout: Duration,

    /// An earlier limit, which applies to a page that has nothing more to load.
    idle_timeout: Option<Duration>,

    previous_fault: Option<Fault>,
}

impl StepWait {
    pub fn new(timeout: Duration, idle_timeout: Option<Duration>) -> Self {
        Self {
            started: Instant::now(),
            timeout,
            idle_timeout,
            previous_fault: None,
        }
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// Makes up for time that was spent on our side.
    pub fn extend(&mut self, lost_time: Duration) {
        self.started += lost_time;
    }

    /// Waits until another try is worthwhile after `fault`.
    ///
    /// Fails with the latest real reason if the fault is not transient or the time is up.
    pub async fn wait_to_retry(&mut self, client: &SiteClient, fault: Fault) -> Result<(), Fault> {
        let Some(page) = &client.page else {
            return Err(fault);
        };
        if !fault.is_transient() {
            return Err(fault);
        }

        // A stale element says only that the page changed, so the reason before it is reported.
        let is_stale = matches!(fault, Fault::Browser(BrowserError::Stale));
        let is_changing = is_stale || matches!(fault, Fault::Unready(NotReady::Moving));
        let fault = if is_stale {
            self.previous_fault
                .take()
                .unwrap_or(NotReady::Moving.into())
        } else {
            fault
        };

        let is_idle = !is_changing && self.is_past_idle_timeout(client, page).await;
        if self.elapsed() > self.timeout || is_idle {
            return Err(fault);
        }

        self.previous_fault = Some(fault);
        page.next_change().await;
        Ok(())
    }

    async fn is_past_idle_timeout(&self, client: &SiteClient, page: &BrowserContext) -> bool {
        let Some(idle_timeout) = self.idle_timeout else {
            return false;
        };
        if self.elapsed() <= idle_timeout || !has_settled(client, client.latest_action) {
            return false;
        }

        // A page that is still drawing itself gets longer, but not for ever.
        if self.elapsed() > MAX_IDLE_TIMEOUTS * idle_timeout {
            return true;
        }
        let quiet_for = page.time_since_change().await;
        quiet_for.is_ok_and(|quiet_for| quiet_for > idle_timeout / 2)
    }
}

/// Returns the page if it has loaded, is not an error, and is on one of the skill's hosts.
pub fn usable_page(client: &SiteClient) -> Result<&BrowserContext, Fault> {
    let page = loaded_page(client)?;
    if let Some(url) = page.url()
        && !client.site.allows(&url)
    {
        return Err(Fault::host_not_allowed(&url));
    }
    Ok(page)
}

/// Waits for the requests that were caused by the action numbered `first_action` and later ones.
///
/// Gives up quietly at the timeout, because a page that is never idle can still pass.
pub async fn settle(client: &SiteClient, first_action: usize, timeout: Duration) {
    let Some(page) = &client.page else {
        return;
    };

    let started = Instant::now();
    while started.elapsed() < timeout && !has_settled(client, first_action) {
        page.next_event().await;
    }
}

/// Waits until the page has no more to load, shows no spinner, and has not changed for `quiet_time`.
///
/// It is for a decision that rests on what is not there. It gives up quietly.
pub async fn wait_until_quiet(client: &SiteClient, quiet_time: Duration, timeout: Duration) {
    let Some(page) = &client.page else {
        return;
    };
    settle(client, client.latest_action, timeout).await;

    let started = Instant::now();
    while started.elapsed() < timeout.min(MAX_LOADING_SIGN_TIME) {
        let quiet_for = page.time_since_change().await.unwrap_or_default();
        let is_changing = quiet_for < quiet_time && started.elapsed() < MAX_CHANGING_TIME;
        if !is_changing && page.shows_loading_sign().await.is_ok_and(|shows| !shows) {
            return;
        }
        page.next_change().await;
    }
}

/// Waits for the scripts that the page is loading. Input that comes before them may be lost.
pub async fn wait_for_scripts(client: &SiteClient, timeout: Duration) {
    let Some(page) = &client.page else {
        return;
    };

    let mut has_waited = false;
    loop {
        // A page is not parsed until its deferred scripts have run.
        let is_parsing = matches!(page.load_state(), LoadState::Parsing(_));
        let is_awaited = |script: &Exchange| {
            if script.kind != ResourceType::Script
                || !script.is_pending()
                || client.is_background(script)
            {
                return false;
            }
            let is_needed = is_parsing || client.site.owns(&script.url);
            let limit = if is_needed {
                timeout
            } else {
                OTHER_SCRIPT_TIMEOUT.min(timeout / 2)
            };
            script.started.elapsed() < limit
        };
        if !page.with_traffic(|exchanges| exchanges.iter().any(is_awaited)) {
            break;
        }
        has_waited = true;
        page.next_event().await;
    }

    if has_waited {
        // An error here is met again by the step itself.
        let _ = page.run_queued_tasks().await;
    }
}

/// Waits for what the latest action set off: any page that it leads to, and then its requests.
pub async fn finish_action(client: &SiteClient, timeout: Duration) -> Result<(), Fault> {
    let page = client.require_page()?;
    if page.load_state() != LoadState::Leaving {
        match page.run_queued_tasks().await {
            Ok(()) | Err(BrowserError::Stale) => {}
            Err(error) => return Err(error.into()),
        }
    }

    // The action ends even if its page did not load.
    let loaded = wait_for_load(client, timeout).await;
    page.end_action();
    loaded?;

    // A response may make the page navigate.
    settle(client, client.latest_action, SETTLE_TIMEOUT.min(timeout)).await;
    wait_for_load(client, timeout).await
}

async fn wait_for_load(client: &SiteClient, timeout: Duration) -> Result<(), Fault> {
    let started = Instant::now();
    loop {
        match loaded_page(client) {
            Ok(_) => return Ok(()),
            Err(Fault::Loading) if started.elapsed() < timeout => {}
            Err(fault) => return Err(fault),
        }
        client.require_page()?.next_event().await;
    }
}

/// Returns the page if it has loaded and is not an error.
fn loaded_page(client: &SiteClient) -> Result<&BrowserContext, Fault> {
    let page = client.require_page()?;
    page.check_alive()?;

    if is_loading(client, page) {
        return Err(Fault::Loading);
    }
    if page.document().is_some_and(|document| is_error(&document)) {
        return Err(Fault::BadResponse);
    }
    Ok(page)
}

fn is_loading(client: &SiteClient, page: &BrowserContext) -> bool {
    let blocks_parsing = |exchange: &Exchange| {
        let is_own_script =
            exchange.kind == ResourceType::Script && client.site.owns(&exchange.url);
        exchange.action == client.latest_action
            && exchange.is_pending()
            && (exchange.is_page || is_own_script)
    };

    match page.load_state() {
        LoadState::Leaving => true,
        LoadState::Parsing(since) => {
            since.elapsed() < SUBRESOURCE_TIMEOUT
                || page.with_traffic(|exchanges| exchanges.iter().any(blocks_parsing))
        }
        LoadState::Parsed(since) => {
            since.elapsed() < SUBRESOURCE_TIMEOUT.min(client.step_timeout / 2)
        }
        LoadState::Done => false,
    }
}

/// Returns whether a document is an error. A 404 is not, because a contract may be about one.
fn is_error(document: &Exchange) -> bool {
    if document.is_challenge {
        return true;
    }
    match document.status {
        Some(status) => matches!(status, 407 | 429 | 500..),
        None => document.failure.is_some(),
    }
}

/// Returns whether the requests of the action numbered `first_action` and later ones have ended.
fn has_settled(client: &SiteClient, first_action: usize) -> bool {
    let Some(page) = &client.page else {
        return true;
    };
    if page.load_state() == LoadState::Leaving {
        return false;
    }

    let is_awaited = |exchange: &Exchange| {
        exchange.caused_by_action
            && exchange.action >= first_action
            && may_still_change_page(client, exchange)
            && !client.is_background(exchange)
    };
    !page.with_traffic(|exchanges| exchanges.iter().any(is_awaited))
}

fn may_still_change_page(client: &SiteClient, exchange: &Exchange) -> bool {
    match exchange.kind {
        ResourceType::Fetch => {
            exchange.is_pending() || exchange.last_activity.elapsed() < REACTION_TIME
        }
        ResourceType::Document | ResourceType::Script => {
            exchange.is_pending() && client.site.owns(&exchange.url)
        }
        ResourceType::Beacon | ResourceType::Other => false,
    }
}

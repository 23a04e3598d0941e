//! Waiting: for a page to load, for an action's requests to end, and for a step to become possible.
//!
//! Nothing here sleeps for a fixed time or waits for the network to be idle.

use std::time::Duration;

use tokio::time::Instant;

use super::{Execution, Fault};
use crate::browser::{BrowserError, Context, Exchange, Kind, Loading, Unready};

/// How long images and third parties may hold up a page that has otherwise arrived.
const STRAGGLERS: Duration = Duration::from_secs(1);
/// How long the next step waits for an action's requests. One that takes longer may be a long poll.
pub const SETTLING: Duration = Duration::from_secs(2);
/// Time for a page to act on a reply, which may be to send the next request.
const REACTION: Duration = Duration::from_millis(30);

/// The wait for one step or contract.
pub struct StepWait {
    started: Instant,
    timeout: Duration,
    patience: Option<Duration>,
    last: Option<Fault>,
}

impl StepWait {
    pub fn new(timeout: Duration, patience: Option<Duration>) -> Self {
        Self {
            started: Instant::now(),
            timeout,
            patience,
            last: None,
        }
    }

    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    /// Returns when it is worth trying again, or fails with the last real reason.
    pub async fn endure(&mut self, execution: &Execution<'_>, fault: Fault) -> Result<(), Fault> {
        let Some(page) = execution.page().filter(|_| fault.may_pass()) else {
            return Err(fault);
        };
        let is_stale = matches!(fault, Fault::Browser(BrowserError::Stale));
        let fault = if is_stale {
            self.last.take().unwrap_or(Unready::Moving.into())
        } else {
            fault
        };
        let is_passing = is_stale || matches!(fault, Fault::Unready(Unready::Moving));
        let out_of_patience = match self
            .patience
            .filter(|patience| self.elapsed() > *patience && !is_passing && execution.is_settled())
        {
            // A page that is still drawing itself gets longer, and one that never rests not for ever.
            Some(patience) => {
                self.elapsed() > 4 * patience
                    || page
                        .quiet_for()
                        .await
                        .is_ok_and(|quiet| quiet > patience / 2)
            }
            None => false,
        };
        if self.elapsed() > self.timeout || out_of_patience {
            return Err(fault);
        }
        self.last = Some(fault);
        page.next_change().await;
        Ok(())
    }
}

impl Execution<'_> {
    /// Whether the page has arrived, is no error, and is on a host of the skill's.
    pub(super) fn page_is_usable(&self) -> Result<&Context, Fault> {
        let page = self.page_has_arrived()?;
        match page.url().filter(|url| !self.site.allows(url)) {
            Some(url) => Err(Fault::Astray(url.host_str().unwrap_or_default().to_owned())),
            None => Ok(page),
        }
    }

    fn page_has_arrived(&self) -> Result<&Context, Fault> {
        let page = self.need_page()?;
        page.check_alive()?;
        let is_needed = |exchange: &Exchange| {
            exchange.is_page || (exchange.kind == Kind::Script && self.site.owns(&exchange.url))
        };
        let loading = match page.loading() {
            Loading::Leaving => true,
            Loading::Parsing(since) => {
                since.elapsed() < STRAGGLERS
                    || page.traffic(|all| {
                        all.iter()
                            .any(|it| it.action == self.actions && it.is_pending() && is_needed(it))
                    })
            }
            Loading::Parsed(since) => {
                since.elapsed() < STRAGGLERS.min(self.skill.contract().step_timeout().0 / 2)
            }
            Loading::Done => false,
        };
        match page.document() {
            _ if loading => Err(Fault::Loading),
            Some(document) if is_bad(&document) => Err(Fault::BadReply),
            _ => Ok(page),
        }
    }

    /// Whether the requests that the route's actions began have ended, from action number `since` on.
    fn has_settled_since(&self, since: usize) -> bool {
        let awaited = |exchange: &Exchange| {
            let matters = exchange.kind == Kind::Fetch
                || (matches!(exchange.kind, Kind::Document | Kind::Script)
                    && self.site.owns(&exchange.url));
            let is_out = exchange.is_pending()
                || (exchange.kind == Kind::Fetch && exchange.last_heard.elapsed() < REACTION);
            matters
                && exchange.caused
                && exchange.action >= since
                && is_out
                && !self.background.contains(&self.endpoint(exchange))
        };
        self.page().is_none_or(|page| {
            page.loading() != Loading::Leaving && !page.traffic(|all| all.iter().any(awaited))
        })
    }

    pub(super) fn is_settled(&self) -> bool {
        self.has_settled_since(self.actions)
    }

    /// Gives up quietly at the limit, since a page that is never idle can still pass.
    pub(super) async fn settle(&self, since: usize, limit: Duration) {
        let started = Instant::now();
        while let Some(page) = self
            .page()
            .filter(|_| started.elapsed() < limit && !self.has_settled_since(since))
        {
            page.next_event().await;
        }
    }

    /// Sees an action through: any page that it leads to, and then its requests.
    pub(super) async fn aftermath(&self, timeout: Duration) -> Result<(), Fault> {
        let page = self.need_page()?;
        if page.loading() != Loading::Leaving {
            match page.next_task().await {
                Ok(()) | Err(BrowserError::Stale) => {}
                Err(error) => return Err(error.into()),
            }
        }
        let arrived = self.arrival(timeout).await;
        page.end_action();
        arrived?;
        self.settle(self.actions, SETTLING.min(timeout)).await;
        self.arrival(timeout).await
    }

    async fn arrival(&self, timeout: Duration) -> Result<(), Fault> {
        let started = Instant::now();
        loop {
            match self.page_has_arrived() {
                Err(Fault::Loading) if started.elapsed() < timeout => {
                    self.need_page()?.next_event().await
                }
                other => return other.map(drop),
            }
        }
    }
}

/// A 404 is not: a contract may be about one.
fn is_bad(document: &Exchange) -> bool {
    document.is_challenge
        || document
            .status
            .map_or(document.failure.is_some(), |status| {
                status >= 500 || matches!(status, 407 | 429)
            })
}

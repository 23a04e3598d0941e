//! The two ways in which an execution talks to its site: a browser page and plain HTTP.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use url::Url;

use super::exchanges::is_call;
use super::fault::Fault;
use super::http::state::HttpState;
use super::mailbox::Inbox;
use super::query::to_query;
use super::site::Site;
use super::test_connection::TestConnection;
use crate::browser::{
    BrowserContext, ElementHandle, Exchange, LoadState, StorageState, credential_values,
};
use crate::diagnostic::Diagnostic;
use crate::locator::syntax::Target;
use crate::skills::Step;
use crate::template::Scope;

/// A page on which a step has just failed gets this long to answer each browser call.
pub const FAILED_PAGE_TIMEOUT: Duration = Duration::from_secs(5);

/// A browser call may outlast its step by this much before the page counts as hung.
const CALL_GRACE: Duration = Duration::from_secs(3);

/// An execution's page and HTTP state, with one view of the traffic of both.
pub struct SiteClient {
    pub site: Site,

    /// A route that has only `request` steps has no page.
    pub page: Option<Arc<BrowserContext>>,

    /// The Playwright test that drives the page, if one does. It also finds the elements.
    pub test: Option<Arc<TestConnection>>,

    pub http: HttpState,

    /// The emails that have arrived, if a step may wait for one.
    pub inbox: Option<Inbox>,

    /// The number of the latest action, counting from 1. It is 0 before the first.
    ///
    /// An action is a step that sends something to the page or the site. Each exchange carries the
    /// number of the action that it followed.
    pub latest_action: usize,

    /// Endpoints that fail or never answer even when all is well.
    pub background_endpoints: Vec<String>,

    /// The contract's timeout for a step that sets none of its own.
    pub step_timeout: Duration,
}

impl SiteClient {
    /// Returns the page, or a configuration error if the route has none.
    pub fn require_page(&self) -> Result<&BrowserContext, Fault> {
        self.page.as_deref().ok_or_else(|| {
            Diagnostic::new("a route of requests alone has no page to look at")
                .help("expect its outputs, or add an `open` step")
                .into()
        })
    }

    /// Returns the elements that a target matches now.
    pub async fn find(&self, target: &Target, scope: &Scope) -> Result<Vec<ElementHandle>, Fault> {
        let page = self.require_page()?;
        if let Some(test) = &self.test {
            return test.find_target(page, target, scope).await;
        }
        let query = to_query(target, scope)?;
        Ok(page.find(&query).await?)
    }

    /// Returns the URL of the page. Until a page is open, it returns that of the latest request.
    pub fn url(&self) -> Option<Url> {
        if let Some(page) = &self.page
            && let Some(url) = page.url()
            && url.as_str() != "about:blank"
        {
            return Some(url);
        }
        let latest = self.http.exchanges.last()?;
        Some(latest.url.clone())
    }

    /// Returns the current URL, as a path if it is on the site. It is empty if there is none.
    pub fn relative_url(&self) -> String {
        match self.url() {
            Some(url) => self.site.relative_url(&url),
            None => String::new(),
        }
    }

    /// Returns the response to the latest `request` step, even if that step failed.
    pub fn last_response(&self) -> Option<&Value> {
        self.http.last_response.as_ref()
    }

    /// Returns the wanted exchanges: the browser's, and then those of `request` steps.
    pub fn exchanges(&self, is_wanted: impl Fn(&Exchange) -> bool) -> Vec<Exchange> {
        let select = |exchanges: &[Exchange]| -> Vec<Exchange> {
            let wanted = exchanges.iter().filter(|exchange| is_wanted(exchange));
            wanted.cloned().collect()
        };

        let mut selected = match &self.page {
            Some(page) => page.with_traffic(select),
            None => Vec::new(),
        };
        selected.extend(select(&self.http.exchanges));
        selected
    }

    /// Returns the requests for pages and data that the latest action has caused.
    pub fn calls_of_latest_action(&self) -> Vec<Exchange> {
        self.exchanges(|exchange| {
            exchange.action == self.latest_action
                && exchange.caused_by_action
                && is_call(exchange.kind)
        })
    }

    /// Returns the endpoint of an exchange, such as `POST /cart`.
    pub fn endpoint(&self, exchange: &Exchange) -> String {
        self.site.endpoint(&exchange.method, &exchange.url)
    }

    /// Returns whether an exchange is with an endpoint that had trouble in the passing run too.
    pub fn is_background(&self, exchange: &Exchange) -> bool {
        self.background_endpoints.contains(&self.endpoint(exchange))
    }

    /// Returns the step's own timeout, or else the contract's.
    pub fn timeout_of(&self, step: &Step) -> Duration {
        step.timeout.map_or(self.step_timeout, |timeout| timeout.0)
    }

    /// Gives each browser call enough time for a step with this timeout.
    pub fn set_call_timeout(&self, step_timeout: Duration) {
        if let Some(page) = &self.page {
            page.set_call_timeout(step_timeout + CALL_GRACE);
        }
    }

    /// Returns whether the page is worth inspecting after a fault.
    ///
    /// A page that hangs, or waits for its next document, would only make us wait too.
    pub fn can_inspect_page_after(&self, fault: &Fault) -> bool {
        let is_leaving = self
            .page
            .as_ref()
            .is_some_and(|page| page.load_state() == LoadState::Leaving);
        !is_leaving && !matches!(fault, Fault::Hung | Fault::Browser(_))
    }

    /// Returns the values of the cookies that are long enough to be credentials.
    pub async fn credentials_in_cookies(&self) -> Vec<String> {
        let cookies = match &self.page {
            Some(page) => page.cookies().await.unwrap_or_default(),
            None => self.http.cookies.clone(),
        };
        credential_values(cookies)
    }

    /// Returns the current cookies and local storage, given those that the execution began with.
    ///
    /// This removes the page's gate.
    pub async fn storage_state(&self, initial: &StorageState) -> Result<StorageState, Fault> {
        let Some(page) = &self.page else {
            return Ok(StorageState {
                cookies: self.http.cookies.clone(),
                ..initial.clone()
            });
        };

        page.set_gate(None);
        if let Ok(state) = page.storage_state(initial).await {
            return Ok(state);
        }

        // A hung page does not give its local storage, but the browser still has the cookies.
        Ok(StorageState {
            cookies: page.cookies().await?,
            ..initial.clone()
        })
    }
}

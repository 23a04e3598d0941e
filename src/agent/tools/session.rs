//! The browser as every tool sees it: the current page, its elements, and approval to act.

use std::time::Duration;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use tokio::time::Instant;

use super::error::{Refusal, ToolError, ToolResult};
use crate::agent::approval::Risk;
use crate::agent::assignment::Assignment;
use crate::agent::context::AgentContext;
use crate::agent::lasting::TargetWriter;
use crate::agent::view::PageView;
use crate::browser::{BrowserContext, BrowserError, ElementHandle, JsonCall, OutlineLine};
use crate::locator::generator::{TargetPurpose, run_values, target_by_position};
use crate::locator::syntax::Target;
use crate::outcome::Cause;
use crate::runner::{Execution, Fault};
use crate::skills::Step;
use crate::template::Expr;

/// A page counts as rendered once it has not changed for this long.
const QUIET_PERIOD: Duration = Duration::from_millis(200);

const MIN_POLL_INTERVAL: Duration = Duration::from_millis(50);

/// How long to wait for a page that keeps changing.
const MAX_RENDER_WAIT: Duration = Duration::from_secs(2);

/// How long to wait for a page that shows nothing.
const MAX_BLANK_WAIT: Duration = Duration::from_secs(8);

/// The execution that the doer drives, and what has been seen of it.
pub struct BrowserSession<'a, 'e> {
    pub context: &'a AgentContext,
    pub assignment: &'a Assignment<'a>,
    pub execution: &'a mut Execution<'e>,
    pub view: PageView,

    /// The JSON calls that pages have made, oldest first.
    pub json_calls: Vec<JsonCall>,

    pub visited_urls: IndexSet<String>,

    /// The names of the controls that the doer has looked for in vain.
    pub missed_names: IndexSet<String>,

    /// The parameters of which the doer has been told that its address leaves them out.
    pub doubted_parameters: IndexSet<String>,

    /// Each step of which the doer has been told that it has an input's value, with that input.
    pub doubted_literals: IndexSet<(String, String)>,
}

/// What a page shows at one moment.
struct PageReading {
    quiet_for: Duration,
    title: String,
    lines: Vec<(OutlineLine, ElementHandle)>,
}

impl<'a, 'e> BrowserSession<'a, 'e> {
    pub fn new(
        context: &'a AgentContext,
        assignment: &'a Assignment<'a>,
        execution: &'a mut Execution<'e>,
    ) -> Self {
        Self {
            context,
            assignment,
            execution,
            view: PageView::default(),
            json_calls: Vec::new(),
            visited_urls: IndexSet::new(),
            missed_names: IndexSet::new(),
            doubted_parameters: IndexSet::new(),
            doubted_literals: IndexSet::new(),
        }
    }

    /// Returns the host of the current page, or else of the site, or else an empty string.
    pub fn host(&self) -> String {
        let page_url = self.execution.url();
        let url = page_url.as_ref().or(self.execution.site.base());
        url.and_then(|url| url.host_str())
            .unwrap_or_default()
            .to_owned()
    }

    /// Returns this run's values, such as its inputs, each with the expression that stands for it.
    pub fn run_values(&self) -> IndexMap<String, Expr> {
        run_values(&self.execution.scope)
    }

    /// Renders the whole page for a model.
    pub fn render_page(&mut self) -> String {
        let hints: Vec<String> = self.run_values().into_keys().collect();
        self.view.render_page(&hints)
    }

    /// Brings the view up to date, once the page has rendered.
    pub async fn refresh_view(&mut self) -> ToolResult<()> {
        let page = self.execution.require_page()?;
        let started = Instant::now();
        self.json_calls.extend(page.take_json_calls().await);

        let Some(url) = page.url().filter(|url| url.has_host()) else {
            return Ok(());
        };
        let reading = read_when_rendered(page, started).await?;
        let status = page.document().and_then(|document| document.status);
        self.view.error_status = status.filter(|&status| status >= 400);
        self.visited_urls.insert(url.into());
        self.view
            .update(self.execution.relative_url(), reading.title, reading.lines);
        Ok(())
    }

    /// Brings the view up to date after a script, and fails if one of its requests was blocked.
    pub async fn finish_script(&mut self, step: &Step) -> ToolResult<()> {
        let blocked = self.assignment.policy.explain_blocked_request(step).await?;
        self.refresh_view().await?;
        match blocked {
            Some(explanation) => Err(ToolError::failed(explanation)),
            None => Ok(()),
        }
    }

    /// Returns the one element that a ref or a written target means.
    pub async fn element(&self, ref_or_target: &str) -> ToolResult<ElementHandle> {
        if let Some(handle) = self.view.resolve_ref(ref_or_target)? {
            return Ok(handle);
        }

        let found = self.execution.find(&ref_or_target.parse()?).await?;
        let count = found.len();
        found
            .into_iter()
            .exactly_one()
            .map_err(|_| Refusal::NotOneElement(count).into())
    }

    /// Generates a target that will find an element again in a later run.
    pub async fn stable_target(
        &self,
        handle: &ElementHandle,
        purpose: TargetPurpose,
    ) -> ToolResult<Target> {
        let element = handle.describe().await?;
        let writer = TargetWriter::new(self.execution);
        match writer.for_element(handle, &element, purpose).await {
            Ok(target) => Ok(target),
            Err(fleeting) if self.assignment.is_recorded() => Err(ToolError::failed(fleeting)),
            // A step that is never replayed need only find the element now.
            Err(fleeting) => target_by_position(self.execution, handle, &element, purpose)
                .await
                .ok_or(ToolError::failed(fleeting)),
        }
    }

    /// Fails if the user is asked about an action and refuses it.
    pub async fn require_approval(&self, action: &str, host: &str, risk: Risk) -> ToolResult<()> {
        let AgentContext {
            approvals, journal, ..
        } = self.context;
        if !approvals.allow(action, host, risk, journal).await {
            return Err(Refusal::NotApproved.into());
        }
        Ok(())
    }

    /// Ends the attempt if the site has blocked us or refused the sign-in.
    pub async fn ensure_not_turned_away(&self) -> ToolResult<()> {
        let fault = Fault::Ineffective("the model could not go on".into());
        let failure = self.execution.diagnose(&fault, None).await;
        if matches!(failure.cause, Cause::Blocked | Cause::Login) {
            return Err(ToolError::halted(fault, failure.cause, failure.message));
        }
        Ok(())
    }
}

/// Waits for a page to finish rendering, because an unfinished page would waste a turn.
async fn read_when_rendered(
    page: &BrowserContext,
    started: Instant,
) -> Result<PageReading, BrowserError> {
    loop {
        let reading = match read_page(page).await {
            Ok(reading) => reading,
            Err(BrowserError::Stale) if started.elapsed() < MAX_BLANK_WAIT => {
                page.next_change().await;
                continue;
            }
            Err(error) => return Err(error),
        };

        let is_settled = reading.quiet_for >= QUIET_PERIOD || started.elapsed() > MAX_RENDER_WAIT;
        let is_rendered = is_settled && !reading.lines.is_empty();
        if is_rendered || started.elapsed() > MAX_BLANK_WAIT {
            return Ok(reading);
        }

        let until_quiet = QUIET_PERIOD.saturating_sub(reading.quiet_for);
        tokio::time::sleep(until_quiet.max(MIN_POLL_INTERVAL)).await;
    }
}

async fn read_page(page: &BrowserContext) -> Result<PageReading, BrowserError> {
    Ok(PageReading {
        quiet_for: page.time_since_change().await?,
        title: page.landmark().await?.title,
        lines: page.outline_lines(None).await?,
    })
}

//! The tools that only look, and leave no step behind.

use std::time::Duration;

use tokio::time::Instant;

use super::attempt::Setback;
use super::doer::Doer;
use super::snapshot::LONGEST;
use super::{Intent, Purpose};
use crate::browser::{BrowserError, Handle};
use crate::locator::generator::Use;
use crate::model::Call;
use crate::runner::StepOptions;
use crate::secret::scrub;
use crate::skills::{Action, Step};

/// A page that is still drawing itself is not worth a turn.
const QUIET: Duration = Duration::from_millis(200);
const LONGEST_DRAWING: Duration = Duration::from_secs(2);
const LONGEST_BLANK: Duration = Duration::from_secs(8);
const LONGEST_TOOL: usize = 1200;
/// The output that an `eval` goes through. No template can name it.
const SCRATCH: &str = " ";

impl Doer<'_, '_> {
    /// Brings the view up to date.
    pub(super) async fn look(&mut self) -> Result<(), Setback> {
        let (page, started) = (self.execution.need_page()?, Instant::now());
        self.json_calls.extend(page.json_calls().await);
        let Some(url) = page.url().filter(|url| url.has_host()) else {
            return Ok(());
        };
        loop {
            let seen = async {
                Ok((
                    page.quiet_for().await?,
                    page.landmark().await?,
                    page.lines(None).await?,
                ))
            };
            match seen.await {
                Ok((quiet, landmark, lines)) => {
                    let is_drawn = quiet >= QUIET || started.elapsed() > LONGEST_DRAWING;
                    if (is_drawn && !lines.is_empty()) || started.elapsed() > LONGEST_BLANK {
                        self.visited.insert(url.into());
                        self.view
                            .update(self.execution.here(), landmark.title, lines);
                        return Ok(());
                    }
                    tokio::time::sleep(QUIET.saturating_sub(quiet).max(QUIET / 4)).await;
                }
                Err(BrowserError::Stale) if started.elapsed() < LONGEST_BLANK => {
                    page.next_change().await
                }
                Err(error) => return Err(error.into()),
            }
        }
    }

    /// What the next turn is shown.
    pub(super) async fn snapshot(&mut self) -> String {
        let hints: Vec<String> = self.values().into_keys().collect();
        let mut snapshot = self.region.take().unwrap_or_else(|| self.view.page(&hints));
        if let Some(page) = self.execution.page().filter(|_| {
            self.task.purpose == Purpose::Errand && self.execution.site.base().is_some()
        }) {
            for tool in page
                .page_tools()
                .await
                .unwrap_or_default()
                .into_iter()
                .take(20)
            {
                snapshot += &cut(
                    &format!(
                        "\npage tool `{}`: {} {}",
                        tool.name, tool.description, tool.schema
                    ),
                    LONGEST_TOOL,
                );
            }
        }
        snapshot
    }

    pub(super) async fn look_again(&mut self, call: &Call) -> Result<String, Setback> {
        let before = self.view.handles();
        self.look().await?;
        // The doer paused, and something came. A replay has no such pause.
        for handle in self
            .view
            .steady_lines()
            .filter(|handle| !before.contains(handle))
            .take(3)
            .collect::<Vec<_>>()
        {
            let target = self
                .name(&handle, Use::Act)
                .await
                .ok()
                .filter(|target| target.last().nth.is_none());
            if let Some(target) = target.filter(|_| self.pause.is_none()) {
                self.pause = Some(
                    Action::Wait {
                        target,
                        gone: false,
                    }
                    .into(),
                );
            }
        }
        let lines = match call.text("target") {
            Some(target) => Some(
                self.execution
                    .need_page()?
                    .lines(Some(&self.handle(target).await?))
                    .await?,
            ),
            None => None,
        };
        if lines.is_some() || call.text("containing").is_some() {
            self.region = Some(self.view.region(lines, call.text("containing")));
        }
        Ok(String::new())
    }

    pub(super) async fn text(&self, call: &Call) -> Result<String, Setback> {
        let text = match call.text("target") {
            Some(target) => Handle::read(&[self.handle(target).await?], None)
                .await?
                .into_iter()
                .flatten()
                .collect(),
            None => self.execution.need_page()?.text().await?,
        };
        Ok(cut(&text, LONGEST))
    }

    pub(super) async fn screenshot(&mut self) -> Result<String, Setback> {
        self.picture = Some(
            self.execution
                .need_page()?
                .tagged_screenshot(&self.view.tags())
                .await?,
        );
        Ok(String::new())
    }

    /// A script could make up any value, so its result goes to the model and is never an output.
    pub(super) async fn evaluate(&mut self, source: &str) -> Result<String, Setback> {
        self.approval(&format!("eval: {source}"), &self.host(), true)
            .await?;
        let planned = self.planned(
            Action::Eval {
                source: source.into(),
                output: Some(SCRATCH.into()),
            }
            .into(),
        );
        let (conduct, next) = (self.task.conduct, self.next);
        let supervisor = |step: &Step, _: Option<&_>| {
            let intent = Intent {
                step,
                element: None,
                button: None,
                origin: None,
                is_written: false,
                next,
                types_secret: false,
            };
            conduct.clear(&intent).map(|clearance| Some(clearance.gate))
        };
        let taken = self
            .execution
            .take(
                &planned,
                StepOptions {
                    supervisor: Some(&supervisor),
                    ..StepOptions::default()
                },
            )
            .await;
        let value = self
            .execution
            .scope
            .outputs
            .shift_remove(SCRATCH)
            .unwrap_or_default();
        let stopped = conduct.stopped(&planned.step).await?;
        self.look().await?;
        stopped.map_or(Ok(()), Err)?;
        taken?;
        Ok(cut(&value.to_string(), LONGEST / 2))
    }
}

/// It is scrubbed first, as half a secret would not be found.
pub(super) fn cut(text: &str, most: usize) -> String {
    let text = scrub(text).into_inner();
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}… (cut at {most} characters)", &text[..end]),
        None => text,
    }
}

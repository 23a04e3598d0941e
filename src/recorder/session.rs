//! A recording session: watches the window from when it opens until the person is done.

use std::pin::pin;
use std::time::Duration;

use futures::FutureExt;
use tokio::time::Instant;

use super::ambiguous_inputs::remove_ambiguous_inputs;
use super::page_texts::PageTexts;
use super::steps::{LocatedElement, StepWriter};
use crate::browser::{ElementHandle, LoadState, UserAction, UserWatcher};
use crate::locator::generator::{TargetPurpose, generate_target, parameterize, run_values};
use crate::runner::{Execution, ExecutionMode, Fault, RunContext};
use crate::skills::{ContractDraft, FolderContents, Skill, SkillBuilder};
use crate::template::Template;

/// The timeout of a call to the page. A page that shows a dialog answers no call, and must not
/// delay the end of the recording.
const CALL_TIMEOUT: Duration = Duration::from_secs(2);

/// How often the page's texts are read while the person does nothing.
const READ_INTERVAL: Duration = Duration::from_millis(250);

const MAX_SUGGESTIONS: usize = 9;

/// The result of a recording session.
pub struct Recording {
    pub builder: SkillBuilder,

    /// The files that the person uploaded.
    pub uploads: FolderContents,

    /// Templates of texts that the contract could expect, the most significant first.
    pub suggested_expectations: Vec<String>,
}

struct Session<'a> {
    execution: Execution<'a>,
    writer: StepWriter<'a>,

    /// The elements that have been given a target, the latest last.
    located: Vec<LocatedElement>,

    /// The element of each event that has been recorded.
    used: Vec<LocatedElement>,

    texts: PageTexts,
}

/// Opens the site, and records the person's actions until `done` resolves or the window closes.
///
/// `skill` must have the contract of `contract_draft` and nothing else. `report` is called with each step,
/// and with a note on each action that gave no step.
pub async fn record(
    run_context: &RunContext,
    skill: &Skill,
    contract_draft: ContractDraft,
    done: impl Future<Output = ()>,
    report: &dyn Fn(&str),
) -> Result<Recording, Fault> {
    let case = &skill.contract().all_cases()[0];
    let execution = Execution::start(run_context, skill, case, None, ExecutionMode::Person).await?;
    let start_url = execution.site.resolve("")?;
    execution.require_page()?.navigate(&start_url).await?;
    execution.require_page()?.set_call_timeout(CALL_TIMEOUT);

    let mut session = Session {
        execution,
        writer: StepWriter::new(
            contract_draft,
            run_context.vault.clone(),
            &start_url,
            report,
        ),
        located: Vec::new(),
        used: Vec::new(),
        texts: PageTexts::default(),
    };
    let mut watch = UserWatcher::default();
    let mut done = pin!(done);
    let mut last_read = Instant::now() - READ_INTERVAL;

    loop {
        let page = session.execution.require_page()?;
        let is_done = done.as_mut().now_or_never().is_some()
            || page.url().is_none()
            || page.check_alive().is_err();

        // The last events are still recorded once the person is done.
        let events = watch.take_actions(page).await;
        if events.is_empty() && (is_done || last_read.elapsed() > READ_INTERVAL) {
            session.read_page_texts().await;
            last_read = Instant::now();
        }
        for (handle, event) in events {
            session.handle_event(handle.as_ref(), event).await?;
        }

        if is_done {
            return Ok(session.finish(watch.viewport));
        }
        session.execution.require_page()?.next_event().await;
    }
}

impl Session<'_> {
    /// Records one thing that the person did. `handle` is the element that they did it to.
    async fn handle_event(
        &mut self,
        handle: Option<&ElementHandle>,
        event: UserAction,
    ) -> Result<(), Fault> {
        let steps_before = self.writer.step_count();
        if !self.continues_typing(handle, &event) {
            self.writer.finish_typing();
        }
        self.sync_inputs();

        let is_before_first_action = steps_before == 1;
        if is_before_first_action && matches!(event, UserAction::Arrive(_) | UserAction::Aim) {
            self.read_page_texts().await;
        }
        let located = match handle {
            Some(handle) => self.locate(handle, &event).await,
            None => None,
        };

        // A held click has not reached the page yet, and is passed on now that it has its target.
        if let UserAction::Click {
            is_held: true,
            is_second,
            ..
        } = event
            && let Some(handle) = handle
        {
            // A check is judged before an irreversible step, so this may be the last page that
            // counts.
            if let Some(located) = &located
                && self.writer.is_irreversible_click(located)
            {
                self.read_page_texts().await;
            }
            if !UserWatcher::replay_click(self.execution.require_page()?, handle, is_second).await {
                self.writer
                    .report("that click did not reach the page: click again");
                return Ok(());
            }
        }

        self.used.extend(located.clone());
        self.writer.record(event, located);
        if self.writer.step_count() > steps_before && !self.writer.has_committed() {
            self.texts.note_step();
        }
        Ok(())
    }

    /// Returns whether an event stays within the field that the person is typing in.
    fn continues_typing(&self, handle: Option<&ElementHandle>, event: &UserAction) -> bool {
        let is_editing = matches!(
            event,
            UserAction::Aim
                | UserAction::Type { .. }
                | UserAction::Click { is_held: false, .. }
                | UserAction::Key { .. }
        );
        is_editing && handle.is_some() && handle == self.writer.active_field()
    }

    /// Copies the inputs that have been typed so far into the scope, so targets can refer to them.
    fn sync_inputs(&mut self) {
        let inputs = &self.writer.builder.contract.inputs;
        self.execution.scope.inputs.clone_from(inputs);
    }

    /// Finds a target for the element of an event.
    ///
    /// An element keeps the target that it got when the person aimed at it, because it may have
    /// left the page since.
    async fn locate(
        &mut self,
        handle: &ElementHandle,
        event: &UserAction,
    ) -> Option<LocatedElement> {
        let known = self
            .located
            .iter()
            .rfind(|located| located.handle == *handle)
            .cloned();
        let is_known_field = known.as_ref().is_some_and(|known| known.element.editable);
        let purpose = match event {
            UserAction::Read => TargetPurpose::Read,
            UserAction::Aim if !is_known_field => TargetPurpose::Act,
            UserAction::Key { .. } | UserAction::Upload { .. } => return known,
            _ if known.is_some() => return known,
            _ => TargetPurpose::Act,
        };

        let element = handle.describe().await.ok()?;
        let target = generate_target(&self.execution, handle, &element, purpose).await?;
        let located = LocatedElement {
            handle: handle.clone(),
            target,
            element,
        };
        if purpose == TargetPurpose::Act {
            self.located.push(located.clone());
        }
        Some(located)
    }

    /// Reads the page's prominent texts, unless the page is one that a check would never reach.
    async fn read_page_texts(&mut self) {
        let Some(page) = self.execution.page() else {
            return;
        };
        if page.load_state() == LoadState::Leaving || self.writer.has_committed() {
            return;
        }
        let Ok(texts) = UserWatcher::highlights(page).await else {
            return;
        };

        let is_untouched = self.writer.step_count() == 1 && self.writer.active_field().is_none();
        if is_untouched {
            self.texts.initial.clone_from(&texts);
        }
        self.texts.latest = texts;
    }

    fn finish(mut self, window_size: Option<(u16, u16)>) -> Recording {
        self.writer.finish_typing();
        self.writer.mark_clicks_that_opened_no_form();
        for note in remove_ambiguous_inputs(&mut self.writer.builder, &self.used) {
            self.writer.report(&note);
        }
        self.sync_inputs();

        let values = run_values(&self.execution.scope);
        let candidates = self.texts.into_candidates(self.writer.step_count());
        let suggestions = candidates
            .iter()
            .take(MAX_SUGGESTIONS)
            .map(|text| parameterize(&Template::literal(text), &values).to_string())
            .collect();

        let mut builder = self.writer.builder;
        builder.contract.viewport = window_size.map(|(width, height)| format!("{width}x{height}"));
        Recording {
            builder,
            uploads: self.writer.uploads,
            suggested_expectations: suggestions,
        }
    }
}

//! Takes a route's `cleanup` steps, so that they remove what this run made and nothing else.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::triage::account;
use super::writes::WriteProgress;
use super::{Execution, Fault, StepOptions, Taken};
use crate::browser::{Element, Gate, Kind};
use crate::http::is_write;
use crate::locator::meaning::{SIGN_OUT, dangers_at, dangers_of};
use crate::skills::dangers_of_action;
use crate::skills::{Planned, Step};

/// After a failure the run's record is often not there, so a quiet page is not watched for the whole time-out.
const WAIT_FOR_OWN_RECORD: Duration = Duration::from_secs(1);

const COULD_TOUCH_ANOTHER: &str =
    "it does not name `run.id`, so after a failure it could touch another record";

/// How the route ended, before its cleanup.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RouteEnding {
    Passed,
    Failed,
    /// It failed after steps that the route does not have, so it may stand on another record's page.
    FailedOffRoute,
}

#[derive(Clone, Debug)]
pub struct CleanupFailure {
    /// Which step failed or was left out, in the route's own words.
    pub summary: String,
    /// Why. This may quote the page.
    pub reason: String,
    /// A record of the run's may still be on the site, so no more should be made.
    pub left_a_record: bool,
}

impl fmt::Display for CleanupFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.summary, self.reason)
    }
}

impl Execution<'_> {
    /// Runs the cleanup: all of it after a pass or a completed write, and otherwise only its safe steps.
    pub async fn clean_up(
        &mut self,
        ending: RouteEnding,
        commit: bool,
    ) -> Result<(), CleanupFailure> {
        if let Some(page) = self.page() {
            page.set_gate(None);
        }
        self.to_skip = 0;
        let manner = StepOptions {
            commit,
            ..StepOptions::default()
        };
        let steps = &self.skill.cleanup;

        let progress = self.write_progress();
        if ending == RouteEnding::Passed {
            // A preview that has sent nothing has made nothing, whatever its irreversible step would have.
            let has_made_nothing =
                self.is_at_preview && !self.may_have_written_since(self.sign_in_action());
            return if has_made_nothing {
                self.take_safe_steps(steps, manner, WriteProgress::NotStarted)
                    .await
            } else {
                self.take_all(steps, manner).await
            };
        }

        let can_find_its_record =
            ending == RouteEnding::Failed || self.skill.cleanup_finds_its_own_way();
        if progress == WriteProgress::Complete && can_find_its_record {
            self.take_all_once_record_is_seen(steps, manner).await
        } else {
            self.take_safe_steps(steps, manner, progress).await
        }
    }

    async fn take_all(
        &mut self,
        steps: &[Planned],
        manner: StepOptions<'_>,
    ) -> Result<(), CleanupFailure> {
        let texts = self.texts_of_own_record();
        for (index, planned) in steps.iter().enumerate() {
            self.has_seen_own_record = self.has_seen_own_record || self.shows_any(&texts).await;
            match self.take_and_check_answer(planned, manner).await {
                Ok(Taken::Previewed) => break,
                Ok(_) => {}
                Err(fault) => {
                    let failure = self.failure_at(planned, &fault).await;
                    return Err(CleanupFailure {
                        left_a_record: !only_signs_out(&steps[index..]),
                        ..failure
                    });
                }
            }
        }
        Ok(())
    }

    /// A site may refuse a form and answer just as if it had taken it. So what was typed must show on a page first.
    async fn take_all_once_record_is_seen(
        &mut self,
        steps: &[Planned],
        manner: StepOptions<'_>,
    ) -> Result<(), CleanupFailure> {
        let texts = self.texts_of_own_record();
        if texts.is_empty() || self.baseline_hid_its_record {
            return self.take_all(steps, manner).await;
        }
        for (index, planned) in steps.iter().enumerate() {
            if self.shows_any(&texts).await {
                return self.take_all(&steps[index..], manner).await;
            }
            let only_leads_there = !self.names_own_record(planned) && !signs_out(planned);
            if !only_leads_there || self.take_without_writing(planned, manner).await.is_err() {
                return self
                    .take_safe_steps(&steps[index..], manner, WriteProgress::Partial)
                    .await;
            }
        }
        Ok(())
    }

    /// Takes the steps that name this run's record or sign out. The steps on the way to those may only look.
    async fn take_safe_steps(
        &mut self,
        steps: &[Planned],
        manner: StepOptions<'_>,
        progress: WriteProgress,
    ) -> Result<(), CleanupFailure> {
        let names_record: Vec<bool> = steps
            .iter()
            .map(|planned| self.names_own_record(planned))
            .collect();
        let is_safe = |index: usize| names_record[index] || signs_out(&steps[index]);
        let manner = StepOptions {
            patience: Some(WAIT_FOR_OWN_RECORD),
            ..manner
        };
        let has_written = progress != WriteProgress::NotStarted;
        // Without a step that names it, there is no telling whether the record is there.
        let may_be_there_unseen = has_written && !names_record.contains(&true);

        let mut first_failure = None;
        for (index, planned) in steps.iter().enumerate() {
            let taken = if is_safe(index) {
                self.take_and_check_answer(planned, manner).await
            } else if (index..steps.len()).any(is_safe) {
                self.take_without_writing(planned, manner).await
            } else {
                Err(Fault::Forbidden(COULD_TOUCH_ANOTHER.into()))
            };
            match taken {
                // The record is there, so the steps that follow, such as a confirmation, are about it.
                Ok(Taken::Done) if self.acted_on_own_record(planned) => {
                    let manner = StepOptions {
                        patience: None,
                        ..manner
                    };
                    return self.take_all(&steps[index + 1..], manner).await;
                }
                Ok(Taken::Previewed) | Err(Fault::Hung | Fault::Loading | Fault::Browser(_)) => {
                    break;
                }
                Err(fault) if first_failure.is_none() && has_written && !signs_out(planned) => {
                    let was_left_out =
                        matches!(fault, Fault::Forbidden(_)) && planned.step.action.acts();
                    if (was_left_out && may_be_there_unseen)
                        || self.is_own_record_left(&fault).await
                    {
                        first_failure = Some(self.failure_at(planned, &fault).await);
                    }
                }
                _ => {}
            }
        }
        first_failure.map_or(Ok(()), Err)
    }

    /// Whether the record is still there, after a step that should have removed it has failed.
    async fn is_own_record_left(&self, fault: &Fault) -> bool {
        match self.refused_write() {
            Some(write) if matches!(fault, Fault::BadReply | Fault::Ineffective(_)) => {
                !matches!(write.status, Some(404 | 410))
            }
            _ => {
                self.shows_any(std::slice::from_ref(&self.scope.run_id))
                    .await
            }
        }
    }

    /// A click whose request the site refused has removed nothing, though the step itself worked.
    async fn take_and_check_answer(
        &mut self,
        planned: &Planned,
        manner: StepOptions<'_>,
    ) -> Result<Taken, Fault> {
        let taken = self.take(planned, manner).await?;
        if taken == Taken::Done
            && planned.step.action.may_write()
            && !signs_out(planned)
            && let Some(write) = self.refused_write()
        {
            return Err(Fault::Ineffective(format!(
                "the site refused it: {}",
                account(&write)
            )));
        }
        Ok(taken)
    }

    /// Keeps the page as evidence.
    async fn failure_at(&mut self, planned: &Planned, fault: &Fault) -> CleanupFailure {
        self.keep_page(fault, "cleanup.png", "cleanup.txt").await;
        CleanupFailure {
            summary: format!("cleanup step {} ({})", planned.number, planned.step),
            reason: fault.to_string(),
            left_a_record: true,
        }
    }

    /// Takes a step that opens a page or a menu. It is refused if it turns out to do more.
    async fn take_without_writing(
        &mut self,
        planned: &Planned,
        manner: StepOptions<'_>,
    ) -> Result<Taken, Fault> {
        let was_stopped = Arc::new(AtomicBool::new(false));
        let supervisor = |step: &Step, element: Option<&Element>| {
            let is_dangerous = element.is_some_and(|element| !dangers_of(element).is_empty());
            if step.action.may_write() && is_dangerous {
                return Err(COULD_TOUCH_ANOTHER.to_owned());
            }
            Ok(Some(read_only_gate(Arc::clone(&was_stopped))))
        };
        let taken = self
            .take(
                planned,
                StepOptions {
                    supervisor: Some(&supervisor),
                    ..manner
                },
            )
            .await;
        if was_stopped.load(Ordering::Relaxed) {
            return Err(Fault::Forbidden("it would write to the site".into()));
        }
        taken
    }
}

fn signs_out(planned: &Planned) -> bool {
    dangers_of_action(&planned.step.action)
        .into_iter()
        .eq([SIGN_OUT])
}

/// Whether these steps end by signing out, and none says that it does anything else.
fn only_signs_out(steps: &[Planned]) -> bool {
    let is_harmless = |planned: &Planned| {
        signs_out(planned) || dangers_of_action(&planned.step.action).is_empty()
    };
    // One step may open the menu that has the link.
    steps.len() <= 2 && steps.last().is_some_and(signs_out) && steps.iter().all(is_harmless)
}

/// Refuses writes, and addresses that name an action. It notes when it refuses what the step itself sent.
fn read_only_gate(was_stopped: Arc<AtomicBool>) -> Gate {
    Arc::new(move |request| {
        let is_call = matches!(request.kind, Kind::Document | Kind::Fetch);
        let names_an_action =
            is_call && !dangers_at(&request.url[url::Position::BeforePath..]).is_empty();
        let is_refused = is_write(request.method) || names_an_action;
        if is_refused && is_call && !request.after_navigation {
            was_stopped.store(true, Ordering::Relaxed);
        }
        !is_refused
    })
}

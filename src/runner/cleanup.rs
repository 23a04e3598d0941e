//! Takes a route's `cleanup` steps, so that they remove what this run made and nothing else.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::writes::{WriteProgress, templates_outside_headers};
use super::{Execution, Fault, Manner, Taken};
use crate::browser::{Element, Gate, Kind};
use crate::http::is_write;
use crate::language::meaning::{SIGN_OUT, dangers_at, dangers_of, dangers_of_action};
use crate::skills::{Planned, Step};
use crate::template::{Expr, Template};

/// After a failure the run's record is often not there, so a quiet page is not watched for the whole time-out.
const WAIT_FOR_OWN_RECORD: Duration = Duration::from_secs(1);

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
    pub async fn clean_up(&mut self, ending: RouteEnding, commit: bool) -> Result<(), CleanupFailure> {
        if let Some(page) = self.page() {
            page.set_gate(None);
        }
        self.to_skip = 0;
        let manner = Manner { commit, ..Manner::default() };
        let steps = &self.skill.cleanup;

        let progress = self.write_progress();
        let knows_its_record = match ending {
            RouteEnding::Passed => true,
            RouteEnding::Failed => progress == WriteProgress::Complete,
            RouteEnding::FailedOffRoute => {
                progress == WriteProgress::Complete && self.skill.cleanup_finds_its_own_way()
            }
        };
        if knows_its_record {
            self.take_all(steps, manner).await
        } else {
            self.take_safe_steps(steps, manner, progress).await
        }
    }

    async fn take_all(&mut self, steps: &[Planned], manner: Manner<'_>) -> Result<(), CleanupFailure> {
        for (index, planned) in steps.iter().enumerate() {
            match self.take(planned, manner).await {
                Ok(Taken::Previewed) => break,
                Ok(_) => {}
                Err(fault) => {
                    self.keep_page(&fault, "cleanup.png", "cleanup.txt").await;
                    return Err(CleanupFailure {
                        summary: format!("cleanup step {} ({})", planned.number, planned.step),
                        reason: fault.to_string(),
                        left_a_record: !only_signs_out(&steps[index..]),
                    });
                }
            }
        }
        Ok(())
    }

    /// Takes the steps that name this run's record or sign out. The steps on the way to those may only look.
    async fn take_safe_steps(
        &mut self,
        steps: &[Planned],
        manner: Manner<'_>,
        progress: WriteProgress,
    ) -> Result<(), CleanupFailure> {
        let names_record: Vec<bool> = steps.iter().map(|planned| self.names_own_record(planned)).collect();
        let is_safe = |index: usize| names_record[index] || signs_out(&steps[index]);
        let manner = Manner { patience: Some(WAIT_FOR_OWN_RECORD), ..manner };

        let mut first_left_out = None;
        for (index, planned) in steps.iter().enumerate() {
            let taken = if is_safe(index) {
                self.take(planned, manner).await
            } else if (index..steps.len()).any(is_safe) {
                self.take_without_writing(planned, manner).await
            } else {
                Err(Fault::Forbidden("it could touch another record".into()))
            };
            match taken {
                // The record is there, so the steps that follow, such as a confirmation, are about it.
                Ok(Taken::Done) if self.pressed_own_record(planned) => {
                    let manner = Manner { patience: None, ..manner };
                    return self.take_all(&steps[index + 1..], manner).await;
                }
                Ok(Taken::Previewed) | Err(Fault::Hung | Fault::Loading | Fault::Browser(_)) => break,
                Err(Fault::Forbidden(_)) if planned.step.action.acts() => {
                    first_left_out.get_or_insert(planned);
                }
                _ => {}
            }
        }

        let may_have_left_a_record = progress != WriteProgress::NotStarted && !names_record.contains(&true);
        match first_left_out {
            Some(planned) if may_have_left_a_record => Err(CleanupFailure {
                summary: format!("cleanup step {} ({}) was left out", planned.number, planned.step),
                reason: "the route broke between its writes, and the step does not name `run.id`, \
                         so it could have removed another record"
                    .into(),
                left_a_record: true,
            }),
            _ => Ok(()),
        }
    }

    /// Takes a step that opens a page or a menu. It is refused if it turns out to do more.
    async fn take_without_writing(&mut self, planned: &Planned, manner: Manner<'_>) -> Result<Taken, Fault> {
        let was_stopped = Arc::new(AtomicBool::new(false));
        let supervisor = |step: &Step, element: Option<&Element>| {
            let is_dangerous = element.is_some_and(|element| !dangers_of(element).is_empty());
            if step.action.may_write() && is_dangerous {
                return Err("it could touch another record".to_owned());
            }
            Ok(Some(read_only_gate(Arc::clone(&was_stopped))))
        };
        let taken = self.take(planned, Manner { supervisor: Some(&supervisor), ..manner }).await;
        if was_stopped.load(Ordering::Relaxed) {
            return Err(Fault::Forbidden("it would write to the site".into()));
        }
        taken
    }

    /// Whether the step names `run.id`, or an id that the site gave to one of this run's own writes.
    fn names_own_record(&mut self, planned: &Planned) -> bool {
        self.scope.bindings.clone_from(&planned.bindings);
        templates_outside_headers(&planned.step.action)
            .iter()
            .any(|template| self.is_about_own_record(template))
    }

    fn pressed_own_record(&self, planned: &Planned) -> bool {
        let action = &planned.step.action;
        action.may_write()
            && action.target().is_some_and(|target| target.templates().any(|it| self.is_about_own_record(it)))
    }

    fn is_about_own_record(&self, template: &Template) -> bool {
        let is_created_id =
            |expr: &Expr| matches!(expr, Expr::Name(name) if self.outputs_of_writes.contains(name));
        template.values().any(is_created_id)
            || self.scope.text(template).is_ok_and(|text| text.contains(&self.scope.run_id))
    }
}

fn signs_out(planned: &Planned) -> bool {
    dangers_of_action(&planned.step.action).into_iter().eq([SIGN_OUT])
}

/// Whether these steps end by signing out, and none says that it does anything else.
fn only_signs_out(steps: &[Planned]) -> bool {
    let is_harmless =
        |planned: &Planned| signs_out(planned) || dangers_of_action(&planned.step.action).is_empty();
    // One step may open the menu that has the link.
    steps.len() <= 2 && steps.last().is_some_and(signs_out) && steps.iter().all(is_harmless)
}

/// Refuses writes, and addresses that name an action. It notes when it refuses what the step itself sent.
fn read_only_gate(was_stopped: Arc<AtomicBool>) -> Gate {
    Arc::new(move |request| {
        let is_call = matches!(request.kind, Kind::Document | Kind::Fetch);
        let names_an_action = is_call && !dangers_at(&request.url[url::Position::BeforePath..]).is_empty();
        let is_refused = is_write(request.method) || names_an_action;
        if is_refused && is_call && !request.after_navigation {
            was_stopped.store(true, Ordering::Relaxed);
        }
        !is_refused
    })
}

//! Turns a fault, a refusal or an objection into the outcome with which a trial stops.

use super::mode::TrialMode;
use super::outcome::{StepFailure, Stuck, TrialOutcome};
use super::review::Question;
use super::trial::Trial;
use crate::outcome::Cause;
use crate::repair::candidate::{CandidateStep, old_step};
use crate::repair::judge::Objection;
use crate::repair::rejection::{Rejection, StepRejection, TrialRejection};
use crate::runner::Fault;
use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Duration;

/// Goes on, or stops with the trial's outcome. An error ends the whole repair.
pub(super) type Progress = Result<ControlFlow<TrialOutcome>, Rejection>;

impl Trial<'_> {
    /// Asks the judge, and turns an objection or a request that was blocked meanwhile into an outcome.
    pub(super) async fn consult_judge(
        &mut self,
        steps: &[CandidateStep],
        questions: &[Question],
        timeout: Duration,
        mode: TrialMode,
    ) -> Progress {
        let answer = if mode.is_judged() {
            self.ask(steps, questions, timeout).await
        } else {
            Ok(())
        };

        if let Some(request) = self.guard.take_blocked() {
            self.is_spent = true;
            let last_action = self
                .taken
                .iter()
                .rfind(|step| step.step().action.interacts());
            return Ok(Break(match last_action {
                Some(step) => rejected(step, StepRejection::Blocked(request)),
                None => TrialOutcome::Rejected(TrialRejection::Blocked(request)),
            }));
        }

        let Err((question, objection)) = answer else {
            return Ok(Continue(()));
        };
        self.ensure_site_admits_us().await?;
        Ok(Break(self.outcome_of(steps, question, objection)))
    }

    /// Ends the repair if the site has refused the sign-in or shows a bot wall. Another candidate
    /// would only send the password again.
    async fn ensure_site_admits_us(&self) -> Result<(), Rejection> {
        let diagnosis = self.execution.diagnose(&Fault::Missing, None).await;
        match diagnosis.cause {
            cause @ (Cause::Login | Cause::Blocked) => Err(Rejection::Interrupted {
                cause,
                message: diagnosis.message,
            }),
            _ => Ok(()),
        }
    }

    fn outcome_of(
        &self,
        steps: &[CandidateStep],
        question: Question,
        objection: Objection,
    ) -> TrialOutcome {
        let position = match question {
            Question::Removal(origin) => {
                let step = old_step(self.skill, origin).step.to_string();
                return TrialOutcome::Rejected(TrialRejection::Removal { step, objection });
            }
            Question::Step(position)
            | Question::LastChance(position)
            | Question::ValueSent(position) => position,
        };

        let may_be_finished =
            objection.is_lack_of_evidence() && matches!(question, Question::Step(_));
        let rejection = step_rejection(&steps[position], objection.into());
        if !may_be_finished {
            return TrialOutcome::Rejected(rejection);
        }
        TrialOutcome::Stuck(Stuck {
            position: self.taken.len(),
            message: rejection.to_string(),
            failure: StepFailure::Unwitnessed {
                position,
                rejection,
            },
        })
    }

    /// Returns how long the judge waits for a witness.
    pub(super) fn evidence_timeout(&self, mode: TrialMode) -> Duration {
        let step_timeout = self.skill.contract().step_timeout().0;
        self.idle_timeout(None, mode).unwrap_or(step_timeout)
    }

    /// Turns the fault of a step, or with no step that of the contract, into an outcome.
    pub(super) async fn diagnose(
        &mut self,
        fault: Fault,
        step: Option<&CandidateStep>,
        position: usize,
    ) -> Result<TrialOutcome, Rejection> {
        self.is_spent |= !fault.is_transient() || !self.execution.can_go_on();

        // A test's assertion fails between its steps, and is its contract.
        let step = match fault {
            Fault::Unmet { .. } => None,
            _ => step,
        };
        if let Fault::Forbidden(reason) = &fault
            && let Some(step) = step
        {
            return Ok(rejected(step, StepRejection::Forbidden(reason.to_string())));
        }

        let planned = step.map(|step| &step.planned);
        let diagnosis = self.execution.diagnose(&fault, planned).await;
        let message = match step {
            Some(step) if step.is_cleanup => format!("cleanup {}", diagnosis.message),
            _ => diagnosis.message,
        };
        let failure = match step {
            Some(_) => StepFailure::Fault(fault),
            None => StepFailure::Contract(fault),
        };

        match diagnosis.cause {
            Cause::Drift | Cause::WrongResult => Ok(TrialOutcome::Stuck(Stuck {
                position,
                failure,
                message,
            })),
            Cause::SiteDown => Ok(TrialOutcome::Rejected(TrialRejection::SiteDown { message })),
            cause => Err(Rejection::Interrupted { cause, message }),
        }
    }
}

fn step_rejection(step: &CandidateStep, reason: StepRejection) -> TrialRejection {
    TrialRejection::Step {
        step: step.step().to_string(),
        reason,
    }
}

pub(super) fn rejected(step: &CandidateStep, reason: StepRejection) -> TrialOutcome {
    TrialOutcome::Rejected(step_rejection(step, reason))
}

/// Returns the outcome of a step whose element the guard or the judge has refused. An unchanged
/// step may still be given another.
pub(super) fn wrong_element(
    step: &CandidateStep,
    position: usize,
    reason: StepRejection,
) -> TrialOutcome {
    if step.changed {
        return rejected(step, reason);
    }
    let verb = if step.step().action.interacts() {
        "act on"
    } else {
        "read"
    };
    TrialOutcome::Stuck(Stuck {
        position,
        message: format!(
            "step {} ({}) would {verb} another thing: {reason}",
            step.planned.number,
            step.step()
        ),
        failure: StepFailure::OtherElement(Some(reason)),
    })
}

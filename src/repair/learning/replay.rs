//! Turns the steps that the doer took into a route that has been replayed with no model.

use itertools::Itertools;

use super::findings::describe_unmet_replay;
use crate::agent::{RecordedStep, candidate_routes, output_in_target};
use crate::outcome::{Aim, Outputs};
use crate::repair::alignment::candidate_from;
use crate::repair::candidate::{Candidate, CandidateStep, plain_steps, unedited_steps};
use crate::repair::job::Job;
use crate::repair::proof::{Measurement, check_improvement, checked_steps, measure};
use crate::repair::rejection::{Rejection, ReplayInputs, RuleViolation};
use crate::repair::subject::RenderedSkill;
use crate::repair::trials::{SkillUnderTest, StepFailure, TrialMode, TrialOutcome};
use crate::runner::Fault;
use crate::skills::{Case, SkillIndex, Step};

/// A route that passed its replay, and has not been proven yet.
pub enum ReplayedRoute {
    /// A repair, as edits to the old route.
    Edited {
        candidate: Candidate,

        /// The steps with which the doer has set a value or an option.
        choices: Vec<Step>,
    },

    /// A first route, or one that replaces the old route entirely.
    New {
        rendered: Box<RenderedSkill>,

        /// How it compares with the old route, if the aim is to optimize.
        measurement: Option<Measurement>,
    },
}

impl ReplayedRoute {
    pub fn measurement(&self) -> Option<&Measurement> {
        match self {
            Self::Edited { .. } => None,
            Self::New { measurement, .. } => measurement.as_ref(),
        }
    }
}

/// Why the doer's steps give no usable route.
pub struct ReplayFailure {
    pub rejection: Rejection,

    /// The same for the teacher, without the values that the contract expects.
    pub finding: String,
}

impl From<Rejection> for ReplayFailure {
    fn from(rejection: Rejection) -> Self {
        Self {
            finding: rejection.to_finding(),
            rejection,
        }
    }
}

/// Returns the shortest route in a recording that replays, or else what is wrong with the longest.
pub async fn find_replayable_route(
    job: &Job<'_>,
    index: &SkillIndex,
    recording: &[RecordedStep],
) -> Result<ReplayedRoute, ReplayFailure> {
    let is_repair = job.request.aim == Aim::Repair;
    let may_be_requests = !is_repair && job.skill().can_pass_without_page();
    let mut last_failure = ReplayFailure::from(Rejection::NoSteps);

    for route in candidate_routes(recording, may_be_requests) {
        job.report_progress(&format!("replaying {} steps with no model", route.len()));
        let result = if is_repair {
            replay_as_edits(job, &route).await
        } else {
            replay_as_new_route(job, index, &route).await
        };

        match result {
            Ok(replayed) => return Ok(replayed),
            Err(failure) if failure.rejection.is_final() => return Err(failure),
            Err(failure) => last_failure = failure,
        }
    }
    Err(last_failure)
}

async fn replay_as_edits(
    job: &Job<'_>,
    route: &[RecordedStep],
) -> Result<ReplayedRoute, ReplayFailure> {
    let candidate = candidate_from(&plain_steps(job.skill()), route);
    let steps = checked_steps(job.subject(), &candidate)?;
    replay(job, job.under_test(), &steps).await?;

    let choices = route.iter().filter(|recorded| recorded.is_choice);
    Ok(ReplayedRoute::Edited {
        candidate,
        choices: choices.map(|recorded| recorded.step.clone()).collect(),
    })
}

async fn replay_as_new_route(
    job: &Job<'_>,
    index: &SkillIndex,
    route: &[RecordedStep],
) -> Result<ReplayedRoute, ReplayFailure> {
    let rendered = render_and_check(job, index, route)?;
    let new = &rendered.skill;
    replay(
        job,
        SkillUnderTest::without_baseline(new),
        &unedited_steps(new),
    )
    .await?;

    let measurement = match job.request.aim {
        Aim::Optimize(objective) => Some(measure(job, new, objective).await?),
        Aim::Repair | Aim::Learn => None,
    };
    Ok(ReplayedRoute::New {
        rendered: Box::new(rendered),
        measurement,
    })
}

/// Returns the skill with `route` as its own, if that breaks no rule.
fn render_and_check(
    job: &Job<'_>,
    index: &SkillIndex,
    route: &[RecordedStep],
) -> Result<RenderedSkill, Rejection> {
    if route.iter().any(RecordedStep::is_page_tool) {
        return Err(RuleViolation::AddsScript.into());
    }

    let old = job.skill();
    let rendered = job.subject().render_recording(route, index)?;
    check_improvement(old, &rendered.skill)?;

    let expects_only_outputs = job.request.is_drafting && old.contract().expect.is_empty();
    if expects_only_outputs && rendered.skill.outputs().is_empty() {
        return Err(Rejection::NoOutputs);
    }
    Ok(rendered)
}

/// Runs every case but the holdouts, which only the proof runs.
async fn replay(
    job: &Job<'_>,
    under_test: SkillUnderTest<'_>,
    steps: &[CandidateStep],
) -> Result<(), ReplayFailure> {
    let cases = under_test.skill.contract().checked_cases();
    for (case_index, case) in cases.iter().enumerate() {
        let trial = job
            .runner
            .run(under_test, case_index, steps, TrialMode::Preview);
        let inputs = if case_index == job.request.case {
            ReplayInputs::Same
        } else {
            ReplayInputs::Other
        };
        let outcome = trial.await?;
        if let TrialOutcome::Passed(pass) = &outcome {
            check_no_output_in_targets(job, steps, &pass.outputs)?;
        }
        if let Some(failure) = failure_of(outcome, case, inputs, steps) {
            return Err(failure);
        }
    }
    Ok(())
}

/// Rejects a step that picks its record by a value which a later step reads as an output.
fn check_no_output_in_targets(
    job: &Job<'_>,
    steps: &[CandidateStep],
    outputs: &Outputs,
) -> Result<(), Rejection> {
    let owner_text = job.skill().owner_text();
    for step in steps
        .iter()
        .filter(|step| step.planned.owner.id == job.skill().id())
    {
        if let Some(target) = step.step().action.target()
            && let Some(value) = output_in_target(target, outputs, &owner_text)
        {
            let step = step.step().to_string();
            return Err(RuleViolation::HoldsOutput { step, value }.into());
        }
    }
    Ok(())
}

/// Describes a replay that did not pass, once for the user and once for the teacher.
fn failure_of(
    outcome: TrialOutcome,
    case: &Case,
    inputs: ReplayInputs,
    steps: &[CandidateStep],
) -> Option<ReplayFailure> {
    let mut redacted_message = None;
    let message = match outcome {
        TrialOutcome::Passed(_) => return None,
        TrialOutcome::Rejected(rejection) => rejection.to_string(),
        TrialOutcome::Stuck(stuck) => {
            // The message of an unmet expectation holds the expected value.
            if let StepFailure::Contract(Fault::Unmet { span, .. }) = &stuck.failure {
                redacted_message = Some(describe_unmet_replay(case, span));
            }
            stuck.message
        }
    };

    let for_teacher = redacted_message.as_ref().unwrap_or(&message);
    let route = steps
        .iter()
        .filter(|step| !step.is_cleanup)
        .map(|step| step.step().describe())
        .join("\n");
    let values = case
        .inputs
        .iter()
        .map(|(name, value)| format!("{name}: {}", value.value))
        .join(", ");
    Some(ReplayFailure {
        finding: format!("{inputs} ({values}) failed: {for_teacher}\nThe route was:\n{route}"),
        rejection: Rejection::ReplayFailed { inputs, message },
    })
}

//! A one-off task, as given to `ask`: a single attempt with no saved skill, and its report.

use std::path::Path;

use serde::Serialize;
use tokio::time::Instant;

use super::assignment::{Assignment, Purpose, RunnableSkills};
use super::attempt::Ending;
use super::context::AgentContext;
use super::doer;
use super::policy::DefaultGuard;
use super::recorded_steps::RecordedStep;
use crate::clock;
use crate::outcome::evidence_files::MODEL_TURNS;
use crate::outcome::{Cause, Outputs, Spend};
use crate::runner::{Execution, ExecutionMode, Fault, RunContext};
use crate::secret::{Coverage, Scrubbed, scrub};
use crate::skills::Skill;
use crate::store::Downloads;

/// What the user is told about a one-off task.
#[derive(Default, Serialize)]
pub struct TaskReport {
    /// The model's own words. No code has checked them.
    pub answer: Option<Scrubbed>,

    /// The URLs of pages that the model really saw.
    pub sources: Vec<Scrubbed>,

    pub outputs: Scrubbed<Outputs>,

    /// The paths of screenshots, PDFs and downloads.
    pub files: Vec<String>,

    /// Whether an irreversible step was taken.
    pub committed: bool,

    /// Why the task was not done.
    pub cause: Option<Cause>,

    pub message: Option<Scrubbed>,
    pub spend: Spend,
    pub duration_ms: u64,

    /// The path of the evidence folder.
    pub evidence: String,

    /// The steps that worked, from which a skill can be learned.
    #[serde(skip)]
    pub steps: Vec<RecordedStep>,
}

/// Lets the doer do a one-off task.
///
/// `skill` holds the goal, and whatever the user said must be seen or read. `commit` allows
/// irreversible steps.
pub async fn run_task(
    context: &AgentContext,
    run_context: &RunContext,
    skill: &Skill,
    commit: bool,
    skills: &dyn RunnableSkills,
) -> TaskReport {
    let started = Instant::now();
    let mut report = TaskReport::default();

    let outcome = attempt_task(context, run_context, skill, commit, skills, &mut report).await;
    if let Err(fault) = outcome {
        report.cause = Some(fault.internal_cause().unwrap_or(Cause::WrongResult));
        report.message = Some(scrub(fault.to_string()));
    }

    report.spend = context.meter.spend();
    report.duration_ms = clock::millis(started.elapsed());
    report.evidence = context.journal.folder.to_string_lossy().into_owned();
    report
}

/// Makes the attempt, and adds what it produced to `report` even if it failed.
async fn attempt_task(
    context: &AgentContext,
    run_context: &RunContext,
    skill: &Skill,
    commit: bool,
    skills: &dyn RunnableSkills,
    report: &mut TaskReport,
) -> Result<(), Fault> {
    let contract = skill.contract();
    let case = &contract.all_cases()[0];
    let folder = &context.journal.folder;
    let mut execution =
        Execution::start(run_context, skill, case, None, ExecutionMode::Model).await?;
    execution.evidence_destination = Some((folder.clone(), String::new()));
    execution.download_coverage = Coverage::Declared;

    let guard = DefaultGuard::new(&execution);
    let assignment = Assignment {
        commit,
        skills: Some(skills),
        ..Assignment::new(Purpose::OneOff, skill, case, &guard)
    };
    let attempt = doer::run_attempt(context, &assignment, &mut execution).await;
    context.journal.save_json(MODEL_TURNS, &attempt.turns);

    let outcome = match attempt.ending {
        Ending::Answered { text, sources } => {
            report.answer = Some(scrub(text));
            report.sources = sources.iter().map(scrub).collect();
            if case.expect.is_empty() || attempt.judged_before_commit {
                Ok(())
            } else {
                execution.judge(case, None).await
            }
        }
        ending @ Ending::Previewed(_) => {
            report.message = Some(scrub(format!("{ending}; --commit takes such steps")));
            Ok(())
        }
        Ending::Halted { cause, message, .. } => Err(Fault::Internal(cause, message)),
        Ending::Model(error) => {
            let cause = error.cause().unwrap_or(Cause::WrongResult);
            Err(Fault::Internal(cause, error.to_string()))
        }
        ending => Err(Fault::Ineffective(ending.to_string())),
    };

    report.outputs = Scrubbed::outputs(&execution.scope.outputs, Coverage::ALL);
    report.files = saved_files(&execution, folder);
    report.committed = execution.has_committed() || attempt.committed_in_other_skill;
    report.steps = attempt.steps;

    execution.save_session_or_warn().await;
    outcome
}

/// Returns the paths of the caller's downloads, and then those of the evidence in `folder`.
fn saved_files(execution: &Execution<'_>, folder: &Path) -> Vec<String> {
    let run_id = folder.file_name().unwrap_or_default().to_string_lossy();
    let downloads = Downloads::new(&execution.run_context.state).paths(&run_id);
    let evidence = execution
        .evidence_files
        .iter()
        .map(|name| folder.join(name));

    downloads
        .chain(evidence)
        .map(|path| path.to_string_lossy().into_owned())
        .collect()
}

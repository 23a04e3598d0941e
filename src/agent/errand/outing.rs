//! One attempt at an errand, and what the user is told of it.

use serde::Serialize;
use tokio::time::Instant;

use super::Skills;
use crate::agent::{
    AgentContext, Ending, OpenGuard, Purpose, RecordedStep, Task, attempt, lessons,
};
use crate::clock;
use crate::outcome::{Cause, Outputs, Spend};
use crate::runner::{Chooser, Execution, Fault, RunContext};
use crate::secret::{Coverage, Scrubbed, scrub};
use crate::skills::Skill;

#[derive(Default, Serialize)]
pub struct Errand {
    /// The model's own words. No code has checked them.
    pub answer: Option<Scrubbed>,
    /// Pages that it did see.
    pub sources: Vec<Scrubbed>,
    pub outputs: Scrubbed<Outputs>,
    /// Screenshots, prints and downloads.
    pub files: Vec<String>,
    pub committed: bool,
    /// Why the job was not done.
    pub cause: Option<Cause>,
    pub message: Option<Scrubbed>,
    pub spend: Spend,
    pub duration_ms: u64,
    pub evidence: String,
    #[serde(skip)]
    pub deeds: Vec<RecordedStep>,
}

/// `skill` holds the goal, and whatever the user said must be seen or read.
pub async fn run_errand(
    agent_context: &AgentContext,
    run_context: &RunContext,
    skill: &Skill,
    commit: bool,
    skills: &dyn Skills,
) -> Errand {
    let (started, mut errand) = (Instant::now(), Errand::default());
    if let Err(fault) = go_out(
        agent_context,
        run_context,
        skill,
        commit,
        skills,
        &mut errand,
    )
    .await
    {
        (errand.cause, errand.message) = (
            fault.own_cause().or(Some(Cause::WrongResult)),
            Some(scrub(fault.to_string())),
        );
    }
    let evidence = agent_context.journal.folder.to_string_lossy().into_owned();
    Errand {
        spend: agent_context.meter.spend(),
        duration_ms: clock::millis(started.elapsed()),
        evidence,
        ..errand
    }
}

async fn go_out(
    agent_context: &AgentContext,
    run_context: &RunContext,
    skill: &Skill,
    commit: bool,
    skills: &dyn Skills,
    errand: &mut Errand,
) -> Result<(), Fault> {
    let (case, folder) = (
        &skill.contract().every_case()[0],
        &agent_context.journal.folder,
    );
    let mut execution = Execution::start(run_context, skill, case, None, Chooser::Model).await?;
    execution.keep = Some((folder.clone(), String::new()));
    let open_guard = OpenGuard::of(&execution);
    let task = Task {
        commit,
        skills: Some(skills),
        ..Task::new(Purpose::Errand, skill, case, &open_guard)
    };
    let attempt = attempt(agent_context, &task, &mut execution).await;
    agent_context.journal.keep("turns.json", &attempt.turns);
    lessons::keep(
        agent_context,
        &skill.contract().goal,
        &execution.site,
        attempt.lessons,
    )
    .await;

    let ended = match attempt.ending {
        Ending::Answered { text, sources } => {
            (errand.answer, errand.sources) =
                (Some(scrub(text)), sources.iter().map(scrub).collect());
            if case.expect.is_empty() || attempt.judged {
                Ok(())
            } else {
                execution.judge(case, None).await
            }
        }
        previewed @ Ending::Previewed(_) => {
            errand.message = Some(scrub(format!("{previewed}; --commit takes such steps")));
            Ok(())
        }
        Ending::Halted { cause, message, .. } => Err(Fault::Ours(cause, message)),
        Ending::Model(error) => Err(Fault::Ours(
            error.cause().unwrap_or(Cause::WrongResult),
            error.to_string(),
        )),
        other => Err(Fault::Ineffective(other.to_string())),
    };
    errand.outputs = Scrubbed::outputs(&execution.scope.outputs, Coverage::ALL);
    errand.files = execution
        .files
        .iter()
        .map(|name| folder.join(name).to_string_lossy().into_owned())
        .collect();
    (errand.committed, errand.deeds) = (
        execution.has_committed() || attempt.committed_elsewhere,
        attempt.deeds,
    );
    execution.save_session_or_warn().await;
    ended
}

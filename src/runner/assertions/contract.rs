//! Judges a whole contract, and waits for it to hold.

use std::time::Duration;

use super::outputs;
use super::page::{Absences, PageAssertions};
use crate::runner::fault::Fault;
use crate::runner::steps::runner::StepRunner;
use crate::runner::waiting::{StepWait, settle};
use crate::skills::{Case, Expectation};

/// How much of a contract holds.
pub struct ContractTally {
    /// Whether each of the case's expectations is met.
    pub met: Vec<bool>,

    /// How many outputs match a `forbid` pattern.
    pub forbidden: usize,
}

/// Waits for a case's expectations to hold.
///
/// What must be absent is looked for last, once the page has settled, because it is trivially
/// absent from a page that is still loading.
pub async fn judge(
    runner: &mut StepRunner<'_>,
    case: &Case,
    idle_timeout: Option<Duration>,
) -> Result<(), Fault> {
    let timeout = runner.client.step_timeout;
    runner.client.set_call_timeout(timeout);
    runner.announce_change().await?;
    let mut wait = StepWait::new(timeout, idle_timeout);

    let has_absences = case
        .expect
        .iter()
        .any(|expectation| matches!(expectation.value, Expectation::Absent(_)));
    if has_absences {
        wait_until_it_holds(runner, case, Absences::Ignore, &mut wait).await?;

        let time_left = timeout.saturating_sub(wait.elapsed());
        // Any action of the run may still have a request under way.
        let first_action = 0;
        settle(runner.client, first_action, time_left).await;
    }
    wait_until_it_holds(runner, case, Absences::Check, &mut wait).await
}

async fn wait_until_it_holds(
    runner: &mut StepRunner<'_>,
    case: &Case,
    absences: Absences,
    wait: &mut StepWait,
) -> Result<(), Fault> {
    while let Err(fault) = judge_once(runner, case, absences).await {
        wait.wait_to_retry(runner.client, fault).await?;

        // An output that is still on its way to the page gets the same time as a text does.
        runner.repeat_latest_reads().await;
    }
    Ok(())
}

/// Returns whether the contract holds with no waiting. One that is about outputs never does.
pub async fn holds_already(runner: &mut StepRunner<'_>, case: &Case) -> bool {
    let needs_outputs = runner.skill.contract().outputs().next().is_some();
    if needs_outputs || case.expect.is_empty() {
        return false;
    }
    judge_once(runner, case, Absences::Check).await.is_ok()
}

/// Judges each expectation by itself, with no waiting.
pub async fn tally(runner: &mut StepRunner<'_>, case: &Case) -> ContractTally {
    runner.scope.bindings = None;

    let mut met = Vec::new();
    for expectation in &case.expect {
        let on_page = page_assertions(runner)
            .check(std::slice::from_ref(expectation), Absences::Check)
            .await;
        met.push(on_page.is_ok() && outputs::check_expectation(expectation, runner.scope).is_ok());
    }

    let forbidden = outputs::forbidden_matches(runner.skill.contract(), runner.scope);
    ContractTally {
        met,
        forbidden: forbidden.map_or(0, |faults| faults.len()),
    }
}

async fn judge_once(
    runner: &mut StepRunner<'_>,
    case: &Case,
    absences: Absences,
) -> Result<(), Fault> {
    // The contract is the running skill's own, even if the last step was of a used skill.
    runner.scope.bindings = None;

    page_assertions(runner)
        .check(&case.expect, absences)
        .await?;
    outputs::judge(runner.skill.contract(), case, runner.scope)
}

fn page_assertions<'a>(runner: &'a StepRunner<'_>) -> PageAssertions<'a> {
    PageAssertions {
        skill: runner.skill,
        scope: runner.scope,
        client: runner.client,
        typed_texts: &runner.actions.typed_texts,
        is_at_preview: runner.log.is_at_preview,
    }
}

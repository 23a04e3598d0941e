//! The proof of a first route, or of a better one.
//!
//! Unlike in a repair, the old route need not fail, and the new one need not be close to it or go
//! the way that a visitor goes.

use super::generality::try_other_runs;
use super::measure::{OutputPair, check_same_outputs};
use super::rules;
use super::trials::{
    REQUIRED_PASSES, check_contract_can_fail, prove_irreversible_step, readings, require_pass,
};
use crate::outcome::{Aim, Outputs, Proof};
use crate::repair::candidate::unedited_steps;
use crate::repair::job::Job;
use crate::repair::rejection::Rejection;
use crate::repair::trials::{SkillUnderTest, TrialMode, TrialOutcome};
use crate::skills::{Action, Mode, Skill, Step};
use crate::template::Template;

/// The proof of a new route.
pub struct ProvenImprovement {
    pub proof: Proof,

    /// Why the route stopped on another date, if it did.
    pub failure_on_other_date: Option<String>,
}

/// Proves `new`, which is the job's skill as it would load with the new route.
pub async fn prove_improvement(job: &Job<'_>, new: &Skill) -> Result<ProvenImprovement, Rejection> {
    let old = job.under_test();
    let under_test = SkillUnderTest::without_baseline(new);
    let steps = unedited_steps(new);
    let mut proof = Proof {
        cases: new.contract().all_cases().len(),
        caveats: rules::check_improvement(old.skill, new)?,
        ..Proof::default()
    };

    // A drafted contract will expect the outputs that the route reads, so it can fail.
    if !job.request.is_drafting || new.outputs().is_empty() {
        check_front_page_fails(job).await?;
    }

    let mut own_outputs = Outputs::new();
    let mut pairs_by_case: Vec<Vec<OutputPair>> = vec![Vec::new(); proof.cases];
    for round in 1..=REQUIRED_PASSES {
        job.report_progress(&format!("proving: round {round} of {REQUIRED_PASSES}"));
        for (case, pairs) in pairs_by_case.iter_mut().enumerate() {
            let outputs = require_pass(job, under_test, case, &steps, TrialMode::Preview)
                .await?
                .outputs;
            proof.passed += 1;
            if case == 0 {
                proof.readings = readings(old.baseline, &outputs);
                own_outputs.clone_from(&outputs);
            }

            if job.request.aim != Aim::Learn
                && let TrialOutcome::Passed(old_pass) = job.runner.run_as_written(old, case).await?
            {
                pairs.push(OutputPair {
                    old: old_pass.outputs,
                    new: outputs,
                });
            }
        }
    }

    for pairs in &pairs_by_case {
        check_same_outputs(old.skill, new, pairs)?;
    }
    if let Some(first_pair) = pairs_by_case[0].first() {
        proof.caveats.extend(type_caveats(first_pair));
    }

    let generality = Box::pin(try_other_runs(job, new, &own_outputs)).await?;
    proof.passed += generality.passed;
    proof.cases += generality.passed;
    proof.caveats.extend(generality.caveats);

    prove_irreversible_step(job, under_test, &steps, &mut proof).await?;
    proof.caveats.extend(mode_caveats(old.skill, new));
    Ok(ProvenImprovement {
        proof,
        failure_on_other_date: generality.failure_on_other_date,
    })
}

/// Rejects a contract that already holds on the front page of its site.
pub async fn check_front_page_fails(job: &Job<'_>) -> Result<(), Rejection> {
    let skill = job.skill();
    if skill.contract().outputs().next().is_some() {
        return Ok(());
    }

    let front_page = skill.with_steps(&[Step::from(Action::Open(Template::default()))]);
    let under_test = SkillUnderTest::without_baseline(&front_page);
    check_contract_can_fail(job, under_test, &unedited_steps(&front_page)).await
}

/// Returns a caveat for each output that is no longer text.
fn type_caveats(pair: &OutputPair) -> Vec<String> {
    let mut caveats = Vec::new();
    for (name, old_value) in &pair.old {
        if old_value.is_string() && !pair.new[name].is_string() {
            caveats.push(format!(
                "`{name}` was text, and now has the type that the site's JSON gives it."
            ));
        }
    }
    caveats
}

/// Returns the caveats about how the skill will run with its new route.
fn mode_caveats(old: &Skill, new: &Skill) -> Vec<String> {
    let mut caveats = Vec::new();
    if old.needs_browser() && !new.needs_browser() {
        caveats.push(
            "The new route calls the site's API and opens no page, so a check no longer tests the \
             page.",
        );
    }
    match new.mode() {
        Mode::Route => {}
        Mode::Command => caveats.push("The route runs once `command` is taken out of check.yaml."),
        Mode::Playwright => {
            caveats.push("The route runs once `playwright` is taken out of check.yaml.")
        }
        Mode::Agent => caveats
            .push("The route runs once `agent` and `mode: agent` are taken out of check.yaml."),
    }
    caveats.into_iter().map(String::from).collect()
}

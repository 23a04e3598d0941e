//! Proves a route that somebody else wrote for a broken skill.
//!
//! The route is turned into edits to the old one, and then gets the same proof as any repair.

use itertools::Itertools;

use super::candidate::old_steps;
use super::job::Job;
use super::rejection::{Rejection, SubmissionError};
use super::request::Submission;
use super::trials::TrialMode;
use super::{alignment, proof, search};
use crate::agent::review;
use crate::outcome::Repair;
use crate::runner::Site;
use crate::secret::Scrubbed;
use crate::skills::{Action, Skill, Step};
use crate::template::Scope;

/// Returns the repair that a submitted route amounts to, if it passes the proof.
pub async fn prove(job: &Job<'_>, submission: Submission<'_>) -> Result<Repair, Rejection> {
    let (scope, site) = job.scope_and_site()?;
    check_new_actions(
        &all_steps(job.skill()),
        &all_steps(submission.skill),
        &scope,
        &site,
    )?;

    let candidate = alignment::candidate_between(job.skill(), submission.skill);
    if candidate.edits.is_empty() {
        return Err(SubmissionError::Unchanged.into());
    }

    for file in job.subject().render(&candidate.steps(job.skill()))? {
        if !(submission.may_change)(&file.owner.id) {
            return Err(SubmissionError::ChangesOtherSkill.into());
        }
    }

    // The route must pass as it was given. Only then are the edits that it does not need taken out.
    let steps = proof::checked_steps(job.subject(), &candidate)?;
    let case = job.request.case;
    proof::require_pass(job, job.under_test(), case, &steps, TrialMode::Preview).await?;

    let doubtful_edits = match candidate.edits.len() {
        1 => Vec::new(),
        count => (0..count).collect(),
    };
    let candidate = search::minimize(job, candidate, doubtful_edits).await?;
    let mut repair = proof::prove_repair(job, &candidate).await?;

    let mut proof = repair.proof.into_inner();
    proof.was_submitted = true;
    repair.proof = Scrubbed::new(&proof);
    Ok(repair)
}

fn all_steps(skill: &Skill) -> Vec<&Step> {
    old_steps(skill).map(|planned| &planned.step).collect()
}

/// Refuses any new action that fails the review by code, runs a script, or could leak a secret.
fn check_new_actions(
    old_steps: &[&Step],
    new_steps: &[&Step],
    scope: &Scope,
    site: &Site,
) -> Result<(), SubmissionError> {
    let old_text = old_steps.iter().map(|step| step.describe()).join("\n");

    for new in new_steps {
        let action = &new.action;
        if old_steps.iter().any(|old| old.action == *action) {
            continue;
        }

        let step = new.to_string();
        if let Err(objection) = review::check_text(&new.describe(), &old_text, site) {
            return Err(SubmissionError::Objection { step, objection });
        }
        if matches!(action, Action::Eval { .. }) {
            return Err(SubmissionError::Script { step });
        }

        let leaks_secret = action
            .templates()
            .iter()
            .any(|template| scope.holds_secret(template) && !action.allows_secret_in(template));
        if leaks_secret {
            return Err(SubmissionError::LeaksSecret { step });
        }
    }
    Ok(())
}

//! Proves a change for the other skills that use the changed route.

use std::collections::HashSet;

use super::trials::{REQUIRED_PASSES, proof_failure, require_pass};
use crate::outcome::{Cause, Proof};
use crate::repair::candidate::CandidateStep;
use crate::repair::job::Job;
use crate::repair::rejection::{Rejection, TrialRejection};
use crate::repair::subject::{RenderedFile, Subject, has_route_among};
use crate::repair::trials::{SkillUnderTest, Stuck, TrialMode, TrialOutcome};
use crate::skills::Skill;

/// Proves each other skill that the changed files affect, or adds a caveat if it may not be tried.
///
/// One skill for each way of using the route gets a full proof, and the others one trial of each
/// case. `proven_steps` are those of the skill that has had its proof.
pub async fn prove_related_skills(
    job: &Job<'_>,
    files: &[RenderedFile],
    proven_steps: &[CandidateStep],
    proof: &mut Proof,
) -> Result<(), Rejection> {
    let mut proven_ways = HashSet::from([way_of_use(proven_steps, files)]);

    for &related in job
        .context
        .related
        .iter()
        .filter(|related| related.is_affected_by(files))
    {
        let id = related.skill().id();
        let subject = job.subject();
        if let Some(earlier) =
            subject.unproven_prerequisite(related.skill(), files, &proof.also_proven)
        {
            proof.caveats.push(format!(
                "{id} has the changed steps too, and was not tried, as `{earlier}` must run before it and is not proven."
            ));
            continue;
        }
        job.report_progress(&format!("proving: {id} has the changed steps too"));

        match prove_skill(job, related, files, &mut proven_ways).await {
            Ok(None) => proof.also_proven.push(id.to_owned()),
            Ok(Some(own_failure)) => proof.caveats.push(own_failure),
            Err(Rejection::Interrupted {
                cause: Cause::Config,
                ..
            }) => {
                proof.caveats.push(format!("{id} has the changed steps too, and was not tried, as its settings have a mistake."));
            }
            Err(rejection) => return Err(Rejection::RelatedSkill(Box::new(rejection))),
        }
    }

    for suspended in job
        .context
        .suspended
        .iter()
        .filter(|skill| has_route_among(skill, files))
    {
        proof.caveats.push(format!(
            "{} has the changed steps too, and was not tried, as it is paused, quiet or held.",
            suspended.id()
        ));
    }

    let tried: Vec<&str> = job
        .context
        .related
        .iter()
        .map(|related| related.skill().id())
        .collect();
    proof.caveats.extend(job.subject().caveats(files, &tried));
    Ok(())
}

fn is_in(files: &[RenderedFile], step: &CandidateStep) -> bool {
    // A test's file is nobody's route, and has only the steps that it changes.
    let is_own_route = |file: &RenderedFile| {
        file.call_changes.is_empty() && file.owner.id == step.planned.owner.id
    };
    step.changed || files.iter().any(is_own_route)
}

/// Describes how a skill uses the changed files: after which steps, and with which inputs.
fn way_of_use(steps: &[CandidateStep], files: &[RenderedFile]) -> Vec<String> {
    let end = steps
        .iter()
        .rposition(|step| !step.is_cleanup && is_in(files, step));
    let steps = &steps[..end.map_or(0, |last| last + 1)];
    steps
        .iter()
        .map(|step| format!("{} {:?}", step.step().describe(), step.planned.bindings))
        .collect()
}

/// Requires a skill to pass with the change. If it fails for a reason of its own, a caveat is
/// returned instead.
async fn prove_skill(
    job: &Job<'_>,
    related: &dyn Subject,
    files: &[RenderedFile],
    proven_ways: &mut HashSet<Vec<String>>,
) -> Result<Option<String>, Rejection> {
    let under_test = SkillUnderTest::of(related);
    let steps = related.load_steps(files)?;
    let case_count = related.skill().contract().all_cases().len();
    job.runner.allow_trials_of(related.skill());

    for case in 0..case_count {
        let outcome = job
            .runner
            .run(under_test, case, &steps, TrialMode::Preview)
            .await?;
        let message = match &outcome {
            TrialOutcome::Passed(_) => continue,
            TrialOutcome::Stuck(stuck) => stuck.message.clone(),
            TrialOutcome::Rejected(rejection) => rejection.to_string(),
        };
        let today = job.runner.run_as_written(under_test, case).await?;
        return match own_failure(related.skill(), &steps, files, (&outcome, &today)) {
            Some(caveat) => Ok(Some(caveat)),
            None => Err(proof_failure(
                message,
                under_test,
                case,
                &steps,
                TrialMode::Preview,
            )),
        };
    }

    if proven_ways.insert(way_of_use(&steps, files)) {
        for _ in 1..REQUIRED_PASSES {
            for case in 0..case_count {
                require_pass(job, under_test, case, &steps, TrialMode::Preview).await?;
            }
        }
    }
    Ok(None)
}

/// Returns a caveat if a skill that fails with the change fails without it too, and no later.
///
/// A caveat may be published, so it names the step and quotes no page.
fn own_failure(
    skill: &Skill,
    steps: &[CandidateStep],
    files: &[RenderedFile],
    (with_change, today): (&TrialOutcome, &TrialOutcome),
) -> Option<String> {
    let id = skill.id();
    let stuck = match (with_change, today) {
        (_, TrialOutcome::Passed(_)) => return None,
        (TrialOutcome::Stuck(stuck), _) => stuck,
        (TrialOutcome::Rejected(TrialRejection::SiteDown { .. }), _) => {
            return Some(format!(
                "{id} has the changed steps too, and its site fails with the change and without it."
            ));
        }
        _ => return None,
    };

    let Some(step) = steps.get(stuck.position).filter(|step| !step.is_cleanup) else {
        return Some(format!(
            "{id} gets through the changed steps too, and then fails its own contract."
        ));
    };
    let got_further_before =
        |today: &Stuck| step.origin.is_some_and(|origin| today.position > origin);
    if skill.steps_are_calls
        && matches!(today, TrialOutcome::Stuck(today) if got_further_before(today))
    {
        return None;
    }
    if !is_in(files, step) {
        let has_got_through = steps[..stuck.position]
            .iter()
            .any(|earlier| is_in(files, earlier));
        let step = step.step();
        return Some(if has_got_through {
            format!(
                "{id} gets through the changed steps too, and then fails at a step of its own, `{step}`."
            )
        } else {
            format!("{id} has the changed steps too, and fails before them, at `{step}`.")
        });
    }

    let next_origin = steps[stuck.position..]
        .iter()
        .find_map(|step| step.origin)?;
    let is_no_worse = matches!(today, TrialOutcome::Stuck(today) if today.position <= next_origin);
    is_no_worse.then(|| {
        format!(
            "{id} has the changed steps too, and still fails in them, at `{}`.",
            step.step()
        )
    })
}

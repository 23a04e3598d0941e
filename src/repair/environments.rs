//! Keeps a repair for one environment from silently breaking the skill in another.
//!
//! Staging changes before production does. Where an element has only been renamed, a target that
//! fits both is looked for. Otherwise the proof says where the repair does not pass.

use std::sync::atomic::Ordering;

use itertools::Itertools;

use super::alignment::candidate_between;
use super::candidate::{Candidate, CandidateStep, Edit, Operation, old_step};
use super::job::Job;
use super::proof::checked_steps;
use super::rejection::{Rejection, TrialRejection};
use super::request::OtherEnvironment;
use super::subject::Subject;
use super::trials::{SiteUse, SkillUnderTest, TrialMode, TrialOutcome, TrialRunner};
use crate::browser::Element;
use crate::locator::syntax::{Filter, Target, TargetPart, TextMatcher};
use crate::outcome::{Cause, FileChange, Repair};
use crate::secret::Scrubbed;
use crate::skills::Step;
use crate::template::Template;

/// Fewer letters than this are shared by two names by chance.
const MIN_COMMON_CHARS: usize = 4;

/// What came of following some steps in one environment.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Passes,
    Fails,
    NotTried,
}

/// Tries a repair in each other environment, and notes in its proof how that went.
pub async fn try_in_others(job: &Job<'_>, repair: &mut Repair) {
    if job.context.other_environments.is_empty() || repair.proof.of_text {
        return;
    }
    let mut proof = repair.proof.clone().into_inner();
    proof.also_passes_on.clear();
    proof.fails_on.clear();

    let by_name = job
        .context
        .other_environments
        .chunk_by(|first, second| first.name == second.name);
    for skills in by_name {
        let name = skills[0].name;
        job.report_progress(&format!("proving: on {name}"));
        let Some(verdict) = try_changes_for_each(job, skills, &repair.changes).await else {
            continue;
        };

        let caveat = format!("It could not be tried on {name}.");
        proof.caveats.retain(|earlier| *earlier != caveat);
        if verdict == Verdict::NotTried {
            proof.caveats.push(caveat);
        }
        match verdict {
            Verdict::Passes => proof.also_passes_on.push(name.to_owned()),
            Verdict::Fails | Verdict::NotTried => proof.fails_on.push(name.to_owned()),
        }
    }
    repair.proof = Scrubbed::new(&proof);
}

/// Tries the changes for skills of one environment. Returns `None` if they concern none of them.
async fn try_changes_for_each(
    job: &Job<'_>,
    skills: &[OtherEnvironment<'_>],
    changes: &[FileChange],
) -> Option<Verdict> {
    let mut result = None;
    for other in skills {
        let skill = other.subject.skill();
        let Ok(repaired) = other.subject.load_skill(changes) else {
            return Some(Verdict::NotTried);
        };
        let candidate = candidate_between(skill, &repaired);
        if candidate.edits.is_empty() && skill.id() != job.skill().id() {
            continue;
        }

        result = Some(try_in(other, &candidate.steps(skill), TrialMode::Preview).await);
        if result != Some(Verdict::Passes) {
            break;
        }
    }
    result
}

/// Returns a candidate that passes in every environment, if `found` does not and there is one.
pub async fn candidate_for_all(
    job: &Job<'_>,
    found: &Candidate,
) -> Result<Option<Candidate>, Rejection> {
    let mut unchanged = Vec::new();
    for other in &job.context.other_environments {
        let is_same_skill = other.subject.skill().id() == job.skill().id();
        if is_same_skill && try_candidate_in(other, found).await == Verdict::Fails {
            unchanged.push(other);
        }
    }
    if unchanged.is_empty() {
        return Ok(None);
    }

    let mut common = found.clone();
    for index in 0..common.edits.len() {
        let Some(edit) = edit_for_all(job, &common, index, &unchanged).await? else {
            return Ok(None);
        };
        common.edits[index] = edit;
    }
    Ok(Some(common))
}

/// Returns a replacement for one edit whose target also fits where the site has not changed.
async fn edit_for_all(
    job: &Job<'_>,
    candidate: &Candidate,
    index: usize,
    unchanged: &[&OtherEnvironment<'_>],
) -> Result<Option<Edit>, Rejection> {
    let edit = &candidate.edits[index];
    let [Operation::Replace(origin, new)] = edit.operations.as_slice() else {
        return Ok(None);
    };
    let old = &old_step(job.skill(), *origin).step;

    for target in lasting_targets(old, new, recorded_element(job.subject(), old)) {
        job.report_progress(&format!("trying: {target} in each environment"));
        let explanation = format!(
            "{} `{target}` fits the page both before and after that.",
            edit.explanation
        );
        let replacement = Edit::new(
            edit.cost,
            explanation,
            [Operation::Replace(*origin, new.with_target(target))],
        );

        let mut trial_candidate = candidate.clone();
        trial_candidate.edits[index] = replacement.clone();
        let Ok(steps) = checked_steps(job.subject(), &trial_candidate) else {
            continue;
        };
        let outcome = job
            .runner
            .run(job.under_test(), job.request.case, &steps, TrialMode::Probe)
            .await?;
        if matches!(outcome, TrialOutcome::Passed(_))
            && passes_in_each(unchanged, &replacement).await
        {
            return Ok(Some(replacement));
        }
    }
    Ok(None)
}

async fn passes_in_each(environments: &[&OtherEnvironment<'_>], edit: &Edit) -> bool {
    let candidate = Candidate::default().with(edit.clone());
    for environment in environments {
        if try_candidate_in(environment, &candidate).await != Verdict::Passes {
            return false;
        }
    }
    true
}

async fn try_candidate_in(other: &OtherEnvironment<'_>, candidate: &Candidate) -> Verdict {
    match checked_steps(other.subject, candidate) {
        Ok(steps) => try_in(other, &steps, TrialMode::Probe).await,
        Err(_) => Verdict::NotTried,
    }
}

/// Follows steps in another environment, under the guard and against that one's own baseline.
async fn try_in(other: &OtherEnvironment<'_>, steps: &[CandidateStep], mode: TrialMode) -> Verdict {
    if other.is_suspended || other.has_stopped.load(Ordering::Relaxed) {
        return Verdict::NotTried;
    }

    let runner = TrialRunner::new(other.run_context, SiteUse::Exclusive);
    let under_test = SkillUnderTest::of(other.subject);
    for case in 0..under_test.skill.contract().checked_cases().len() {
        let outcome = runner.run(under_test, case, steps, mode).await;

        if outcome
            .as_ref()
            .is_err_and(|rejection| rejection.cause() == Some(Cause::Login))
        {
            other.was_refused.store(true, Ordering::Relaxed);
        }

        // A refused password must not be sent again, nor one more record be left.
        if outcome.is_err() || runner.ensure_site_is_clean().is_err() {
            other.has_stopped.store(true, Ordering::Relaxed);
            return Verdict::NotTried;
        }
        match outcome {
            Ok(TrialOutcome::Passed(_)) => {}
            Ok(TrialOutcome::Rejected(TrialRejection::SiteDown { .. })) => {
                return Verdict::NotTried;
            }
            _ => return Verdict::Fails,
        }
    }
    Verdict::Passes
}

fn recorded_element<'a>(subject: &'a dyn Subject, step: &Step) -> Option<&'a Element> {
    let description = step.describe();
    let mut observations = subject.baseline()?.cases.first()?.steps.iter();
    observations
        .find(|observation| observation.step == description)?
        .element
        .as_ref()
}

/// Returns targets for the old step's element that a change of its name may have left alone, the
/// most exact first.
fn lasting_targets(old: &Step, new: &Step, element: Option<&Element>) -> Vec<Target> {
    let (Some(old_target), Some(new_target)) = (old.action.target(), new.action.target()) else {
        return Vec::new();
    };

    // What picks one record of several by an input has no fixed replacement.
    let old_part = old_target.last();
    let is_fixed = old_part
        .name
        .as_ref()
        .is_some_and(|name| name.template().is_literal());
    if !is_fixed || !old_part.filters.is_empty() || old_part.nth.is_some() {
        return Vec::new();
    }

    let mut parts = element.map(parts_by_markup).unwrap_or_default();
    if old_part.is_role() {
        if let Some(words) = common_words(old_part, new_target.last()) {
            parts.push(
                TargetPart::bare(&old_part.kind)
                    .with_filter(Filter::Has, Template::literal(&words)),
            );
        }
        parts.push(TargetPart::bare(&old_part.kind));
    }

    let containers = &old_target.parts[..old_target.parts.len() - 1];
    let targets = parts
        .into_iter()
        .map(|part| Target::from(part).inside_all(containers));
    targets.filter(|target| target != old_target).collect()
}

fn parts_by_markup(element: &Element) -> Vec<TargetPart> {
    let plain_value = |name: &str| {
        let value = element.attribute(name);
        let is_plain = value
            .chars()
            .all(|character| character.is_ascii_alphabetic() || "-_/.".contains(character));
        (!value.is_empty() && is_plain).then_some(value)
    };

    let mut parts = Vec::new();
    if let Some(test_id) = plain_value("data-testid") {
        parts.push(TargetPart::named("testid", Template::literal(test_id)));
    }
    for name in ["id", "name", "href"] {
        if let Some(value) = plain_value(name) {
            let selector = format!("{}[{name}='{value}']", element.tag);
            parts.push(TargetPart::named("css", Template::literal(&selector)));
        }
    }
    parts
}

/// Returns the longest run of words that both names have.
fn common_words(old: &TargetPart, new: &TargetPart) -> Option<String> {
    let (Some(TextMatcher::Quoted(old_name)), Some(TextMatcher::Quoted(new_name))) =
        (&old.name, &new.name)
    else {
        return None;
    };
    let old_name = old_name.with_placeholder("");
    let old_words: Vec<&str> = old_name.split_whitespace().collect();
    let new_name = format!(" {} ", new_name.with_placeholder("").to_lowercase());

    let runs = (1..=old_words.len())
        .rev()
        .flat_map(|length| old_words.windows(length));
    runs.map(|words| words.iter().join(" ")).find(|words| {
        words.chars().count() >= MIN_COMMON_CHARS
            && new_name.contains(&format!(" {} ", words.to_lowercase()))
    })
}

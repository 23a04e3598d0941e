//! Reads from a live page all that the strategies need.

use std::collections::HashMap;

use crate::browser::{ElementHandle, Survey};
use crate::locator::similarity::split_words;
use crate::repair::baseline::MIN_DISTINCTIVE_LENGTH;
use crate::repair::candidate::CandidateStep;
use crate::repair::strategies::{FailureSnapshot, Symptom};
use crate::repair::trials::Trial;
use crate::skills::Action;

/// How many steps from the failed one on are looked for on its page.
const MAX_STEPS_LOOKED_UP: usize = 12;

/// A failure, and the live elements of its page.
pub struct LivePage {
    pub failure: FailureSnapshot,

    /// The handle of each of the page's elements.
    pub handles: Vec<ElementHandle>,
}

/// Surveys the page on which a trial has stopped, before the step at `position`.
pub async fn capture(
    trial: &mut Trial<'_>,
    steps: &[CandidateStep],
    position: usize,
    symptom: Symptom,
) -> LivePage {
    let failed_step = match symptom {
        Symptom::Fault(_) | Symptom::OtherElement => steps.get(position),
        Symptom::NoEffect | Symptom::Contract => None,
    };

    // A step that has failed has waited for its page. One that was stopped on purpose has not.
    if matches!(symptom, Symptom::OtherElement) {
        trial.wait_until_settled().await;
    }
    let survey = trial
        .survey(&survey_hints(trial, failed_step))
        .await
        .unwrap_or_default();

    let mut found = HashMap::new();
    if failed_step.is_some() {
        let ahead = steps
            .iter()
            .enumerate()
            .skip(position)
            .take(MAX_STEPS_LOOKED_UP);
        for (position, step) in ahead {
            found.insert(position, find_in(trial, &survey, step).await);
        }
    }
    if let Some(step) = failed_step.or(steps[..position].last()) {
        trial
            .execution
            .scope
            .bindings
            .clone_from(&step.planned.bindings);
    }

    let old = failed_step.and_then(|step| trial.baseline.observation(step.origin));
    let reply_value = match old.and_then(|old| old.reply_field.as_ref()) {
        Some(field) => trial.execution.reply_value(field).await,
        None => None,
    };
    let notices = trial
        .execution
        .page()
        .map(|page| page.notices())
        .unwrap_or_default();

    let failure = FailureSnapshot {
        position,
        symptom,
        has_diverged: trial.has_diverged_before(position),
        observed: trial.observed(),
        url: trial.execution.relative_url(),
        found,
        texts: read_texts(&survey, failed_step).await,
        reply_value,
        last_response: trial.execution.last_response().cloned(),
        dismissed_dialogs: notices.dismissed_dialogs,
        exceptions: notices.exceptions,
        explored: Vec::new(),
        page: survey.snapshot,
    };
    LivePage {
        failure,
        handles: survey.handles,
    }
}

/// Returns the words by which the survey of a huge page picks the elements that may matter.
fn survey_hints(trial: &Trial<'_>, failed_step: Option<&CandidateStep>) -> Vec<String> {
    let mut texts: Vec<&str> = Vec::new();
    if let Some(old) = failed_step.and_then(|step| trial.baseline.element(step.origin)) {
        texts.extend([old.name_or_text(), &old.caption, old.record_title()]);
        texts.extend(["href", "name", "id"].map(|name| old.attribute(name)));
    }
    texts.extend(trial.execution.scope.inputs.values().map(String::as_str));

    let all_words = texts.into_iter().flat_map(split_words);
    all_words
        .filter(|word| word.len() >= MIN_DISTINCTIVE_LENGTH)
        .collect()
}

/// Returns the indices of the elements that a step's target finds.
async fn find_in(trial: &mut Trial<'_>, survey: &Survey, step: &CandidateStep) -> Vec<usize> {
    let Some(target) = step.step().action.target() else {
        return Vec::new();
    };
    trial
        .execution
        .scope
        .bindings
        .clone_from(&step.planned.bindings);
    let handles = trial.execution.find(target).await.unwrap_or_default();
    handles
        .iter()
        .filter_map(|handle| survey.index_of(handle))
        .collect()
}

/// Returns what a read would give for each visible element.
async fn read_texts(survey: &Survey, step: Option<&CandidateStep>) -> HashMap<usize, String> {
    let Some(Action::Read(read)) = step.map(|step| &step.step().action) else {
        return HashMap::new();
    };
    let indices: Vec<usize> = survey.snapshot.visible().map(|(index, _)| index).collect();
    let handles: Vec<ElementHandle> = indices
        .iter()
        .map(|&index| survey.handles[index].clone())
        .collect();

    let texts = ElementHandle::read_all(&handles, read.attribute.as_deref()).await;
    let pairs = indices.into_iter().zip(texts.unwrap_or_default());
    pairs
        .filter_map(|(index, text)| Some((index, text?)))
        .collect()
}

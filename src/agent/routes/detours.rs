//! Leaves out steps that only come back to where they began, and those that an `open` makes needless.

use crate::agent::recorded_steps::RecordedStep;
use crate::skills::Action;

pub(super) fn without_detours(steps: Vec<RecordedStep>) -> Vec<RecordedStep> {
    let mut kept = Vec::new();
    for step in steps {
        if let Some(start) = detour_start(&kept, &step)
            && !may_have_set_a_filter(&kept[start..], &step)
        {
            let mut detour = kept.split_off(start);
            detour.retain(RecordedStep::is_lookup);
            kept.extend(detour);
        }
        kept.push(step);
    }
    kept
}

/// Returns the index from which the steps of `kept` are needless, given that `next` follows them.
fn detour_start(kept: &[RecordedStep], next: &RecordedStep) -> Option<usize> {
    // Nothing up to the last step with a lasting effect may be dropped.
    let last_effect = kept
        .iter()
        .rposition(|step| step.has_lasting_effect() && !step.is_lookup());
    let mut droppable = last_effect.map_or(0, |index| index + 1)..kept.len();

    if matches!(next.step.action, Action::Open(_)) {
        // The waits after a step with a lasting effect stay, as they may be waiting for it.
        return droppable
            .find(|&index| last_effect.is_none() || kept[index].step.action.interacts());
    }

    droppable.find(|&index| {
        let began_here = kept[index].page == next.page && kept[index].page_hash == next.page_hash;
        began_here && kept[index..].iter().any(|step| step.page != next.page)
    })
}

/// Returns whether a choice among `steps` went into no address, so that the site may remember it.
///
/// A replay cannot tell: a filter that changes nothing for these inputs may well do so for others.
fn may_have_set_a_filter(steps: &[RecordedStep], next: &RecordedStep) -> bool {
    let all_steps = || steps.iter().chain([next]);
    let choices: Vec<&RecordedStep> = steps.iter().filter(|step| step.is_choice).collect();
    let is_passed_on = |choice: &&RecordedStep| all_steps().any(|step| passes_on(step, choice));
    if choices.iter().all(is_passed_on) {
        return false;
    }

    // A form may send a code in place of what was typed, so all that can be compared is the count.
    let fields = choices.iter().filter(|choice| !is_suggestion(choice));
    let new_pages = all_steps().filter(|step| step.page != choices[0].page);
    let most_parameters = new_pages.map(|step| parameter_count(&step.page)).max();
    most_parameters.unwrap_or(0) < fields.count().max(1)
}

/// Returns whether a step's address has an input that a choice was made with.
fn passes_on(step: &RecordedStep, choice: &RecordedStep) -> bool {
    let address = match &step.step.action {
        Action::Open(url) => url,
        Action::Request(request) => &request.url,
        _ => return false,
    };
    let chosen = choice.step.action.templates();
    let mut expressions = chosen.iter().flat_map(|template| template.expressions());
    expressions.any(|expr| address.expressions().any(|used| used == expr))
}

/// An option that is clicked only completes the field before it.
fn is_suggestion(choice: &RecordedStep) -> bool {
    choice
        .step
        .action
        .target()
        .is_some_and(|target| target.last().kind == "option")
}

fn parameter_count(url: &str) -> usize {
    let (_, query) = url.split_once('?').unwrap_or_default();
    let parameters = url::form_urlencoded::parse(query.as_bytes());
    parameters.filter(|(_, value)| !value.is_empty()).count()
}

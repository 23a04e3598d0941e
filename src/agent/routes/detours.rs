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
    for (index, choice) in steps.iter().enumerate() {
        let mut later_steps = steps[index + 1..].iter().chain([next]);
        if choice.is_choice && !later_steps.any(|later| shows_in_address(choice, later)) {
            return true;
        }
    }
    false
}

fn shows_in_address(choice: &RecordedStep, later: &RecordedStep) -> bool {
    if later.page != choice.page && later.page.contains('?') {
        return true;
    }

    let address = match &later.step.action {
        Action::Open(url) => url,
        Action::Request(request) => &request.url,
        _ => return false,
    };
    let chosen = choice.step.action.templates();
    let mut expressions = chosen.iter().flat_map(|template| template.expressions());
    expressions.any(|expr| address.expressions().any(|used| used == expr))
}

//! The editor of `route.yaml`.

use skillkeeper::internals::{Action, Gesture, Route, Source, SplicedStep, Step, StepList, Target};

use crate::assert_prints;

const MAX_EDITS: usize = 4;

/// A byte's remainder by this number picks an edit, and its quotient picks the step.
const EDIT_KINDS: usize = 8;

/// Each byte of the input's first line edits a step of the route in the other lines.
pub fn an_edited_route_keeps_its_comments(input: &str) {
    let Some((edits, text)) = input.split_once('\n') else {
        return;
    };
    let route = match Route::parse(Source::new("route.yaml", text)) {
        Ok(route) => route,
        Err(error) => return assert_prints(error),
    };

    // Steps that are written out afresh parse as the same steps.
    let steps = steps_of(&route);
    let rewritten_text = Route::text_for_steps(steps.iter().copied());
    let rewritten = Route::parse(Source::new("route.yaml", rewritten_text)).unwrap();
    assert_eq!(steps_of(&rewritten), steps);

    // With no edit, the text stays the same.
    let mut new_steps = Vec::new();
    for (index, &step) in steps.iter().enumerate() {
        new_steps.push(SplicedStep {
            step: step.clone(),
            old_index: Some(index),
        });
    }
    assert_eq!(
        route.splice(StepList::Steps, &new_steps).as_deref(),
        Some(text)
    );

    for byte in edits.bytes().take(MAX_EDITS) {
        apply_edit(&mut new_steps, byte.into());
    }
    let Some(edited) = route.splice(StepList::Steps, &new_steps) else {
        return;
    };

    // A `#` in a value would be counted as a comment, and an edit may remove it.
    let values = format!("{steps:?}{:?}", route.cleanup);
    if !values.contains('#') {
        assert!(count_comments(&edited) >= count_comments(text), "{edited}");
    }
}

fn steps_of(route: &Route) -> Vec<&Step> {
    route.steps.iter().map(|written| &written.step).collect()
}

/// Counts the words that start with `#`. One inside a word, such as an anchor, is no comment.
fn count_comments(text: &str) -> usize {
    text.split_whitespace()
        .filter(|word| word.starts_with('#'))
        .count()
}

fn apply_edit(steps: &mut Vec<SplicedStep>, byte: usize) {
    let index = byte / EDIT_KINDS % steps.len();
    let target: Target = r#"button "Go: {{ a }}, [b]" nth 2"#.parse().unwrap();
    let click = Action::Point(Gesture::Click, target.clone());

    let step = &mut steps[index].step;
    match byte % EDIT_KINDS {
        0 => *step = step.with_target(target),
        1 => *step = step.with_action(click),
        2 => step.accept_dialog = !step.accept_dialog,
        3 => *step = Action::Drag(target.clone(), target).into(),
        4 => steps.insert(
            index,
            SplicedStep {
                step: click.into(),
                old_index: None,
            },
        ),
        5 if steps.len() > 1 => {
            steps.remove(index);
        }
        _ => steps.swap(0, index),
    }
}

//! Properties that our own parsers must have, whatever their input.
//!
//! `scripts/fuzz` runs this program, and picks the property with the variable `FUZZ`.

#![no_main]

use std::fs;
use std::sync::LazyLock;

use skillkeeper::internals::{
    Action, Gesture, Origin, Route, SkillIndex, Source, SplicedStep, Step, StepList, Target, find,
};

const MAX_EDITS: usize = 4;

/// A byte's remainder by this number picks an edit, and its quotient picks the step.
const EDIT_KINDS: usize = 8;

static PROPERTY: LazyLock<fn(&str)> = LazyLock::new(|| match std::env::var("FUZZ").as_deref() {
    Ok("target") => a_target_prints_as_it_parses,
    Ok("import") => what_is_imported_loads_as_a_draft,
    Ok("splice") => an_edited_route_keeps_its_comments,
    _ => panic!("set FUZZ to target, import or splice"),
});

libfuzzer_sys::fuzz_target!(|text: &str| PROPERTY(text));

fn a_target_prints_as_it_parses(text: &str) {
    match text.parse::<Target>() {
        Ok(target) => {
            let reparsed: Target = target.to_string().parse().unwrap();
            assert_eq!(reparsed, target);
        }
        Err(error) => assert_prints(error),
    }
}

fn what_is_imported_loads_as_a_draft(text: &str) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("brought");
    fs::write(&file, text).unwrap();

    let origin = futures::executor::block_on(Origin::open(file.to_str().unwrap())).unwrap();
    let Ok(imports) = find(&origin) else {
        return;
    };

    for import in imports.into_iter().flatten() {
        for name in import.id.split('/') {
            assert!(!name.is_empty() && !name.starts_with('.'), "{}", import.id);
        }

        let skill = import
            .load_draft(&SkillIndex::default())
            .unwrap_or_else(|error| panic!("{error}"));

        // The review may find a flaw, but must not panic.
        import.safety_concern(&skill);
    }
}

/// Each byte of the input's first line edits a step of the route in the other lines.
fn an_edited_route_keeps_its_comments(input: &str) {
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

/// Formats an error, which must not panic.
fn assert_prints(error: impl ToString) {
    drop(error.to_string());
}

//! What must hold of our own parsers, whatever they are given. `scripts/fuzz` runs it, and sets `FUZZ`.

#![no_main]

use std::fs;
use std::sync::LazyLock;

use skillkeeper::internals::{
    Action, Gesture, Origin, Respliced, Route, SkillIndex, Source, Step, Target, find,
};

static SUBJECT: LazyLock<fn(&str)> = LazyLock::new(|| match std::env::var("FUZZ").as_deref() {
    Ok("target") => a_target_prints_as_it_parses,
    Ok("import") => what_is_imported_loads_as_a_draft,
    Ok("splice") => an_edited_route_keeps_its_comments,
    _ => panic!("set FUZZ to target, import or splice"),
});

libfuzzer_sys::fuzz_target!(|text: &str| SUBJECT(text));

fn a_target_prints_as_it_parses(text: &str) {
    match text.parse::<Target>() {
        Ok(target) => assert_eq!(target.to_string().parse::<Target>().unwrap(), target),
        Err(error) => drop(error.to_string()),
    }
}

fn what_is_imported_loads_as_a_draft(text: &str) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("brought");
    fs::write(&file, text).unwrap();
    let origin = futures::executor::block_on(Origin::open(file.to_str().unwrap())).unwrap();
    for import in find(&origin).into_iter().flatten().flatten() {
        assert!(
            import
                .id
                .split('/')
                .all(|name| !name.is_empty() && !name.starts_with('.')),
            "{}",
            import.id
        );
        let skill = import
            .skill(&SkillIndex::default())
            .unwrap_or_else(|error| panic!("{error}"));
        import.flaw(&skill);
    }
}

/// Each byte of the first line edits a step of the route that follows it.
fn an_edited_route_keeps_its_comments(text: &str) {
    let Some((edits, text)) = text.split_once('\n') else {
        return;
    };
    let route = match Route::parse(Source::new("route.yaml", text)) {
        Ok(route) => route,
        Err(error) => return drop(error.to_string()),
    };
    let steps: Vec<&Step> = route.steps.iter().map(|written| &written.step).collect();
    let anew = Route::parse(Source::new(
        "route.yaml",
        Route::text_of(steps.iter().copied()),
    ))
    .unwrap();
    assert_eq!(
        anew.steps
            .iter()
            .map(|written| &written.step)
            .collect::<Vec<_>>(),
        steps
    );

    let mut new: Vec<Respliced> = (0..)
        .zip(&steps)
        .map(|(at, &step)| Respliced {
            step: step.clone(),
            old: Some(at),
        })
        .collect();
    assert_eq!(route.resplice(&new).as_deref(), Some(text));
    edits
        .bytes()
        .take(4)
        .for_each(|byte| edit(&mut new, byte.into()));
    let Some(edited) = route.resplice(&new) else {
        return;
    };
    let values = format!("{steps:?}{:?}", route.cleanup);
    // A `#` in a value is no comment, and nor is one within a word, such as an anchor's name.
    let comments = |text: &str| {
        text.split_whitespace()
            .filter(|word| word.starts_with('#'))
            .count()
    };
    if !values.contains('#') {
        assert!(comments(&edited) >= comments(text), "{edited}");
    }
}

fn edit(steps: &mut Vec<Respliced>, byte: usize) {
    let at = byte / 8 % steps.len();
    let target: Target = r#"button "Go: {{ a }}, [b]" nth 2"#.parse().unwrap();
    let click = Action::Point(Gesture::Click, target.clone());
    let step = &mut steps[at].step;
    match byte % 8 {
        0 => *step = step.aimed_at(target),
        1 => *step = step.doing(click),
        2 => step.accept_dialog ^= true,
        3 => *step = Action::Drag(target.clone(), target).into(),
        4 => steps.insert(
            at,
            Respliced {
                step: click.into(),
                old: None,
            },
        ),
        5 if steps.len() > 1 => drop(steps.remove(at)),
        _ => steps.swap(0, at),
    }
}

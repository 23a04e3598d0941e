//! Keeps `SKILL.md` in step, where it quotes a name or an address that a repair changed.

use super::draft::Link;
use crate::locator::syntax::Words;
use crate::outcome::Change;
use crate::skills::{Action, Files, Skill, Step, guide_body};

/// Only marked text is replaced. The same words in a sentence may mean something else.
const MARKS: [(&str, &str); 6] = [
    ("\"", "\""),
    ("'", "'"),
    ("`", "`"),
    ("“", "”"),
    ("**", "**"),
    ("_", "_"),
];

pub fn in_step(owner: &Files, skill: &Skill, links: &[Link]) -> Option<Change> {
    let guide = owner.guide.as_ref()?;
    let own = links
        .iter()
        .filter(|link| link.changed && link.planned.owner.id == owner.id);
    let renamed =
        own.filter_map(|link| name_in(&skill.steps[link.origin?].step).zip(name_in(link.step())));
    let still_used = |name: &str| {
        links
            .iter()
            .any(|link| !link.changed && name_in(link.step()).as_deref() == Some(name))
    };
    let pairs: Vec<(String, String)> = renamed
        .filter(|(old, new)| {
            !still_used(old) && !new.contains(['"', '\'', '`', '<', '[', '*', '\\'])
        })
        .collect();
    let marked = MARKS.iter().flat_map(|(open, close)| {
        pairs
            .iter()
            .map(move |(old, new)| (format!("{open}{old}{close}"), format!("{open}{new}{close}")))
    });
    let marked: Vec<(String, String)> = marked.collect();

    // The front matter is YAML, which a new name could break. One pass lets two names trade places.
    let text = &guide.text;
    let body = guide_body(text);
    let (mut after, mut rest) = (text[..text.len() - body.len()].to_owned(), body);
    while let Some(letter) = rest.chars().next() {
        let found = marked.iter().find(|(old, _)| rest.starts_with(old));
        after += found.map_or(&rest[..letter.len_utf8()], |(_, new)| new);
        rest = &rest[found.map_or(letter.len_utf8(), |(old, _)| old.len())..];
    }
    (after != *text).then(|| Change {
        path: guide.path.clone(),
        before: Some(text.clone()),
        after,
    })
}

/// What a person would call the step's element or page.
fn name_in(step: &Step) -> Option<String> {
    let template = match (
        &step.action,
        step.action.target().map(|target| target.last()),
    ) {
        (Action::Open(address), _) => address,
        (_, Some(part)) if !part.is_selector() => part
            .name
            .as_ref()
            .filter(|name| matches!(name, Words::Whole(_)))?
            .template(),
        _ => return None,
    };
    template.is_literal().then(|| template.outline(""))
}

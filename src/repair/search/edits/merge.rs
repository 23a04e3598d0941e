//! Fields were joined into one, or one was cut into several.

use super::{Amendment, Edit, Scene};
use crate::browser::{Element, Surveyed};
use crate::locator::generator::Use;
use crate::locator::similarity::{same, words};
use crate::repair::draft::{Change, Link};
use crate::skills::Action;
use crate::template::{Part, Template};

pub struct MergeFields;

#[async_trait::async_trait]
impl Edit for MergeFields {
    async fn suggest(&self, scene: &Scene<'_>) -> Option<Vec<Amendment>> {
        let (origin, step) = scene.untouched().filter(|_| scene.is_missing())?;
        let mut gone: Vec<(&Link, &Template, Element)> = Vec::new();
        for link in &scene.links[scene.at..] {
            let Some((target, value)) = plain_fill(scene, link) else {
                break;
            };
            let is_gone = scene
                .trial
                .execution
                .find(target)
                .await
                .is_ok_and(|found| found.is_empty());
            let Some(old) = scene.wanted(link).filter(|old| {
                is_gone
                    && !has_a_namesake(scene, old)
                    && gone.iter().all(|(_, _, other)| share_a_word(old, other))
            }) else {
                break;
            };
            gone.push((link, value, old));
        }
        let [field] = new_fields(scene)
            .filter(|item| {
                gone.len() > 1
                    && gone
                        .iter()
                        .all(|(_, _, old)| share_a_word(old, &item.element))
            })
            .collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let target = scene
            .namer(Use::Act, None)
            .targets(&field.handle, &field.element)
            .await
            .pop()?;
        let spaced = gone.iter().flat_map(|(_, value, _)| {
            [Part::Text(" ".into())]
                .into_iter()
                .chain(value.parts().iter().cloned())
        });
        let names: Vec<String> = gone.iter().map(|(_, _, old)| old.brief()).collect();
        let why = format!("{} are now one field, {target}.", names.join(" and "));
        let joined = Change::Replace(
            origin,
            step.doing(Action::Fill(target, spaced.skip(1).collect())),
        );
        Some(vec![Amendment::new(
            1.0,
            why,
            [joined].into_iter().chain(
                gone[1..]
                    .iter()
                    .filter_map(|(link, ..)| link.origin.map(Change::Drop)),
            ),
        )])
    }
}

/// Only where the value is already made of as many parts. Where to cut one input is a person's to say.
pub struct SplitField;

#[async_trait::async_trait]
impl Edit for SplitField {
    async fn suggest(&self, scene: &Scene<'_>) -> Option<Vec<Amendment>> {
        let (origin, step) = scene.untouched().filter(|_| scene.is_missing())?;
        let link = &scene.links[scene.at];
        let ((_, value), old) = (plain_fill(scene, link)?, scene.wanted(link)?);
        let fields: Vec<&Surveyed> = new_fields(scene)
            .filter(|item| share_a_word(&old, &item.element))
            .collect();
        let parts: Vec<&Part> = value
            .parts()
            .iter()
            .filter(|part| !matches!(part, Part::Text(text) if text.trim().is_empty()))
            .collect();
        if fields.len() < 2 || fields.len() != parts.len() {
            return None;
        }
        let mut changes = Vec::new();
        for (at, (field, part)) in fields.iter().zip(parts).enumerate() {
            let step = step.doing(Action::Fill(
                scene
                    .namer(Use::Act, None)
                    .targets(&field.handle, &field.element)
                    .await
                    .pop()?,
                Template::from_iter([part.clone()]),
            ));
            changes.push(if at + 1 == fields.len() {
                Change::Replace(origin, step)
            } else {
                Change::Insert {
                    before: Some(origin),
                    step,
                    serves: None,
                }
            });
        }
        Some(vec![Amendment::new(
            0.9,
            format!("{} is now {} fields.", old.brief(), fields.len()),
            changes,
        )])
    }
}

fn plain_fill<'a>(
    scene: &Scene,
    link: &'a Link,
) -> Option<(&'a crate::locator::syntax::Target, &'a Template)> {
    match &link.step().action {
        Action::Fill(target, value)
            if !link.changed && !scene.trial.execution.scope.holds_secret(value) =>
        {
            Some((target, value))
        }
        _ => None,
    }
}

fn new_fields<'a>(scene: &'a Scene) -> impl Iterator<Item = &'a Surveyed> {
    scene.visible().filter(|item| {
        item.element.editable
            && scene
                .old()
                .is_some_and(|old| !old.had_beside(&item.element))
    })
}

/// A field whose label only lost its colon is still there.
fn has_a_namesake(scene: &Scene, old: &Element) -> bool {
    scene
        .visible()
        .any(|item| item.element.editable && same(&item.element.name, &old.name))
}

fn share_a_word(a: &Element, b: &Element) -> bool {
    let naming = |field: &Element| {
        words(&format!(
            "{} {}",
            field.name,
            field.attribute("autocomplete")
        ))
    };
    naming(a)
        .iter()
        .any(|word| word.len() > 2 && naming(b).contains(word))
}

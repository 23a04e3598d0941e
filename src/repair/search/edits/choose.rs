//! A choice is made with another kind of control.

use super::{Amendment, Edit, Scene};
use crate::browser::{Element, Surveyed};
use crate::locator::generator::{LocatorGenerator, Use};
use crate::locator::similarity::{overlap, same};
use crate::locator::syntax::Words;
use crate::repair::draft::Change;
use crate::skills::{Action, Gesture};

/// A `<select>` became radios, a menu or a row of buttons.
pub struct ListToChoices;

#[async_trait::async_trait]
impl Edit for ListToChoices {
    async fn suggest(&self, scene: &Scene<'_>) -> Option<Vec<Amendment>> {
        let (origin, step) = scene.untouched()?;
        let (Action::Select(target, value) | Action::Fill(target, value)) = &step.action else {
            return None;
        };
        let (wanted, text) = (scene.wanted(&scene.links[scene.at])?, scene.text(value)?);
        let was_a_list = matches!(step.action, Action::Select(..)) || wanted.tag == "select";
        let opener = scene
            .last_action()
            .filter(|last| last.link.origin.is_none())
            .and_then(|last| last.seen.element.as_ref());
        let mut amendments = Vec::new();
        for item in scene.page.iter().filter(|item| {
            was_a_list && item.element.is_control && same(item.element.words(), &text)
        }) {
            let hidden_by = scene
                .page
                .iter()
                .find(|other| Some(&other.handle) == item.opener.as_ref());
            let belongs = [
                Some(&item.element),
                opener,
                hidden_by.map(|opener| &opener.element),
            ]
            .into_iter()
            .flatten()
            .any(|it| is_about(&wanted, it));
            amendments.extend(match hidden_by {
                _ if !belongs => None,
                Some(opener) => open(scene, opener).await,
                None => {
                    let namer = LocatorGenerator {
                        required: scene.values_in([value].into_iter()),
                        ..scene.namer(Use::Act, None)
                    };
                    let gesture = if item.element.role == "radio" {
                        Gesture::Check
                    } else {
                        Gesture::Click
                    };
                    let new = namer
                        .targets(&item.handle, &item.element)
                        .await
                        .pop()
                        .map(|new| step.doing(Action::Point(gesture, new)));
                    let new = new.filter(|new| scene.allows(new, &item.element, Some(origin)));
                    new.map(|new| {
                        Amendment::new(
                            1.0,
                            format!(
                                "{target} is no longer a list. Each choice is now a {}.",
                                item.element.role
                            ),
                            [Change::Replace(origin, new)],
                        )
                    })
                }
            });
        }
        Some(amendments)
    }
}

async fn open(scene: &Scene<'_>, opener: &Surveyed) -> Option<Amendment> {
    let step = scene.gesture(Gesture::Click, opener, None).await?;
    Some(Amendment::new(
        1.0,
        format!("The choices are now behind {}.", opener.element.brief()),
        [scene.insertion(step, None)?],
    ))
}

/// Radios or buttons became a `<select>`.
pub struct ChoiceToList;

#[async_trait::async_trait]
impl Edit for ChoiceToList {
    async fn suggest(&self, scene: &Scene<'_>) -> Option<Vec<Amendment>> {
        let (origin, step) = scene.untouched().filter(|_| scene.is_missing())?;
        let Action::Point(Gesture::Check | Gesture::Click, target) = &step.action else {
            return None;
        };
        let (Some(Words::Whole(value)), old) = (
            &target.last().name,
            scene
                .old()?
                .element
                .as_ref()
                .filter(|old| old.role == "radio")?,
        ) else {
            return None;
        };
        let group = Element {
            name: old.section.clone(),
            ..old.clone()
        };
        let list = scene.visible().find(|item| {
            matches!(item.element.role.as_str(), "combobox" | "listbox")
                && is_about(&group, &item.element)
        })?;
        let new = scene
            .namer(Use::Act, None)
            .targets(&list.handle, &list.element)
            .await
            .pop()?;
        let why = format!("{target} is now an option of {new}.");
        Some(vec![Amendment::new(
            1.2,
            why,
            [Change::Replace(
                origin,
                step.doing(Action::Select(new, value.clone())),
            )],
        )])
    }
}

/// By the field's name in its form, or by the words that label it.
fn is_about(field: &Element, element: &Element) -> bool {
    let same_field =
        !field.attribute("name").is_empty() && field.attribute("name") == element.attribute("name");
    same_field
        || [&element.name, &element.section, &element.caption]
            .into_iter()
            .any(|words| overlap(&field.name, words) >= 0.5)
}

//! The element is still here, under another name or among new twins.

use super::{Amendment, Edit, Scene};
use crate::browser::{Element, Surveyed, Unready};
use crate::locator::generator::Use;
use crate::locator::similarity::{overlap, same};
use crate::repair::draft::Change;
use crate::repair::ranker::Ranked;
use crate::repair::search::likeness::{has_a_mark_of, is_heir_of};
use crate::runner::Fault;
use crate::skills::{Action, Gesture, Step};

const MOST_GUESSES: usize = 3;
/// A guess is tested by what it does, so little need speak for it.
const PLAUSIBLE: f64 = 0.02;
/// Where a mistake would not show, the runner-up must be far behind.
const CLEAR_LEAD: f64 = 0.9;

pub struct Retarget;

#[async_trait::async_trait]
impl Edit for Retarget {
    async fn suggest(&self, scene: &Scene<'_>) -> Option<Vec<Amendment>> {
        let (origin, step) = scene.untouched().filter(|(_, step)| {
            !matches!(
                step.action,
                Action::Read(_) | Action::Wait { gone: true, .. }
            )
        })?;
        let (link, target) = (&scene.links[scene.at], step.action.target()?);
        // A control that is there and broken is the site's to mend, so only a missing or doubled one is replaced.
        let twins = match scene.fault()? {
            Fault::Missing | Fault::Unready(Unready::NotCheckable) => None,
            Fault::Ambiguous { .. } => Some(scene.trial.execution.find(target).await.ok()?),
            _ => return None,
        };
        let ranked = scene.ranked(
            link,
            scene.visible().filter(|item| {
                twins
                    .as_ref()
                    .is_none_or(|twins| twins.contains(&item.handle))
            }),
        );
        let wanted = scene.wanted(link)?;
        let is_plausible = |(item, rank): &&(&Surveyed, Ranked)| {
            rank.probability > PLAUSIBLE
                || (rank.share > PLAUSIBLE && has_a_mark_of(&wanted, &item.element))
                || (scene.old().is_none() && is_sure(scene, item, rank, &ranked))
                || (wanted.role == "button"
                    && scene.sends_what_was_filled(&item.element)
                    && scene
                        .old()
                        .is_some_and(|old| !old.had_beside(&item.element)))
        };
        let mut amendments = Vec::new();
        for (item, rank) in ranked.iter().filter(is_plausible).take(MOST_GUESSES) {
            tracing::debug!("{:.2} for {}", rank.probability, item.element.brief());
            let is_sure = is_sure(scene, item, rank, &ranked);
            if !scene.allows(step, &item.element, Some(origin)) {
                continue;
            } else if !is_sure && !can_be_tested(scene, step) {
                scene.note(format!(
                    "{} is not surely the same element",
                    item.element.brief()
                ));
                continue;
            }
            let is_by_input = !scene.required(Some(target)).is_empty();
            let role = if is_by_input && has_a_passing_role(scene, item) {
                "generic"
            } else {
                &item.element.role
            };
            let element = Element {
                role: role.into(),
                ..item.element.clone()
            };
            let Some(new) = scene
                .namer(Use::Act, Some(target))
                .targets(&item.handle, &element)
                .await
                .pop()
            else {
                continue;
            };
            let why = match twins {
                Some(_) => {
                    format!(
                        "{target} now matches several elements, and the one that it meant is {new}."
                    )
                }
                None => format!("{target} is now {new}."),
            };
            amendments.push(
                Amendment::new(
                    2.0 - (rank.probability + rank.share) / 2.0,
                    why,
                    [Change::Replace(origin, step.aimed_at(new))],
                )
                .guessed(!is_sure),
            );
        }
        Some(amendments)
    }
}

/// A list may give a role only to its current item. Another input would pick an item without it.
fn has_a_passing_role(scene: &Scene, item: &Surveyed) -> bool {
    let place = |item: &Surveyed| item.element.path.replace(|c: char| c.is_ascii_digit(), "");
    let is_peer = |other: &&Surveyed| {
        other.handle != item.handle
            && place(other) == place(item)
            && other.element.classes == item.element.classes
    };
    let mut peers = scene.visible().filter(is_peer).peekable();
    peers.peek().is_some() && peers.all(|peer| peer.element.role != item.element.role)
}

/// With no baseline there is little for the ranker to weigh, so the words must single one element out.
fn is_sure(scene: &Scene, item: &Surveyed, rank: &Ranked, all: &[(&Surveyed, Ranked)]) -> bool {
    let Some(wanted) = scene
        .wanted(&scene.links[scene.at])
        .filter(|_| scene.old().is_none())
    else {
        // A button that keeps its words needs only to have no rival.
        let is_likely = rank.is_sure()
            || (presses(scene.links[scene.at].step()) && rank.probability > PLAUSIBLE);
        let wanted = scene.wanted(&scene.links[scene.at]).unwrap_or_default();
        let is_new = |other: &Surveyed| {
            scene
                .old()
                .is_some_and(|old| !old.had_beside(&other.element))
        };
        let mut heirs = all
            .iter()
            .filter(|(other, _)| is_new(other) && is_heir_of(&wanted, &other.element));
        let is_only_heir = heirs
            .next()
            .is_some_and(|(heir, _)| heir.handle == item.handle)
            && heirs.next().is_none();
        return is_only_heir
            || (is_likely && rank.share > CLEAR_LEAD && has_a_mark_of(&wanted, &item.element));
    };
    let is_alike = |item: &Surveyed| {
        let handles = [item.element.attribute("name"), item.element.words()];
        same(&wanted.name, item.element.words()) && !wanted.name.is_empty()
            || overlap(&wanted.name, item.element.words()) > 0.65
            || handles.iter().any(|handle| {
                !handle.is_empty()
                    && [&wanted.name, wanted.attribute("id")]
                        .iter()
                        .any(|word| same(word, handle))
            })
    };
    let is_only = |fits: &dyn Fn(&Surveyed) -> bool| {
        fits(item) && all.iter().filter(|(other, _)| fits(other)).count() == 1
    };
    // The one button of the form that was just filled in will do too. The guard still stops any write of its.
    let follows_the_form = wanted.role == "button"
        && presses(scene.links[scene.at].step())
        && !all.iter().any(|(other, _)| is_alike(other));
    is_only(&is_alike)
        || (follows_the_form && is_only(&|other| scene.sends_what_was_filled(&other.element)))
}

/// A guess is allowed where the baseline says what must follow from it. A wrong field would not show, nor would a step that is never taken.
fn can_be_tested(scene: &Scene, step: &Step) -> bool {
    let Some(old) = scene.old().filter(|_| presses(step)) else {
        return false;
    };
    let next = scene
        .links
        .get(scene.at + 1)
        .and_then(|next| scene.trial.memory.of_step(next.origin)?.element.as_ref());
    old.had_effect() || next.is_some_and(|next| next.is_control && !old.had_beside(next))
}

fn presses(step: &Step) -> bool {
    let is_gesture = matches!(
        step.action,
        Action::Point(Gesture::Click | Gesture::DoubleClick | Gesture::Hover, _)
    );
    !step.irreversible && (is_gesture || matches!(step.action, Action::Download { .. }))
}

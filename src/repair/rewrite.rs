//! A candidate written out as files, and read back as the skills that those files give.

use std::collections::HashMap;
use std::sync::Arc;

use super::draft::Link;
use crate::outcome::Change;
use crate::skills::{Action, Files, Planned, Respliced, Route, Skill, Step};

/// One route file with new text.
pub struct Rewrite {
    pub owner: Arc<Files>,
    pub change: Change,
    items: Vec<Item>,
}

struct Item {
    new: Respliced,
    /// The position in the old file of the step that it serves.
    serves: Option<usize>,
}

/// The route files that `links` change.
pub fn write_out(skill: &Skill, links: &[Link]) -> Result<Vec<Rewrite>, String> {
    let mut rewrites = Vec::new();
    for owner in [&skill.files].into_iter().chain(skill.used.values()) {
        let Some(route) = &owner.route else { continue };
        // A route that is used twice is written as it is the first time.
        let own = |planned: &Planned| planned.owner.id == owner.id;
        let first = skill
            .steps
            .iter()
            .find(|planned| own(planned))
            .map(|planned| planned.bindings.as_ref().map(Arc::as_ptr));
        let in_file = links.iter().filter(|link| {
            own(&link.planned) && Some(link.planned.bindings.as_ref().map(Arc::as_ptr)) == first
        });
        let items = items(skill, route, in_file);
        if first.is_none()
            || items
                .iter()
                .map(|item| &item.new.step)
                .eq(route.steps.iter().map(|written| &written.step))
        {
            continue;
        }
        let (path, steps) = (
            route.source.path.clone(),
            items
                .iter()
                .map(|item| item.new.clone())
                .collect::<Vec<_>>(),
        );
        let after = route.resplice(&steps).ok_or_else(|| {
            format!("{path} cannot be edited in place: write its steps as a list, one `- ` each")
        })?;
        rewrites.push(Rewrite {
            owner: Arc::clone(owner),
            change: Change {
                path,
                before: Some(route.source.text.clone()),
                after,
            },
            items,
        });
    }
    Ok(rewrites)
}

/// The links that stand in one file, with its `use` steps back among them.
fn items<'a>(skill: &Skill, route: &Route, links: impl Iterator<Item = &'a Link>) -> Vec<Item> {
    let kept = |at: usize| Item {
        new: Respliced {
            step: route.steps[at].step.clone(),
            old: Some(at),
        },
        serves: Some(at),
    };
    let mut uses = (0..route.steps.len())
        .filter(|&at| matches!(route.steps[at].step.action, Action::Use { .. }))
        .peekable();
    let mut items = Vec::new();
    for link in links {
        items.extend(std::iter::from_fn(|| uses.next_if(|&at| at < link.planned.index)).map(kept));
        let old = link.origin.map(|_| link.planned.index);
        // The marks that a `use` hands down are not this file's.
        let step = old.map_or_else(
            || link.step().clone(),
            |at| Step {
                accept_dialog: link.step().accept_dialog,
                ..route.steps[at].step.doing(link.step().action.clone())
            },
        );
        items.push(Item {
            new: Respliced { step, old },
            serves: link.serves.map(|origin| skill.steps[origin].index),
        });
    }
    items.extend(uses.map(kept));
    items
}

/// The steps of a skill once the files are saved, each tied to the old step that it was.
pub fn read_back(skill: &Skill, rewrites: &[Rewrite]) -> Result<Vec<Link>, String> {
    let texts = rewrites
        .iter()
        .map(|rewrite| (rewrite.change.path.as_str(), rewrite.change.after.as_str()));
    let rewritten = skill
        .with_routes(texts)
        .map_err(|error| format!("the new route does not load: {error}"))?;
    let mut seen: HashMap<(String, usize), usize> = HashMap::new();
    let link = |planned: Planned| {
        let owner = planned.owner.id.clone();
        let item = rewrites
            .iter()
            .find(|rewrite| rewrite.owner.id == owner)
            .map(|rewrite| &rewrite.items[planned.index]);
        let instance = *seen
            .entry((owner.clone(), planned.index))
            .and_modify(|count| *count += 1)
            .or_default();
        let old_step = |index: Option<usize>| {
            let same = skill
                .steps
                .iter()
                .enumerate()
                .filter(|(_, old)| old.owner.id == owner && Some(old.index) == index);
            same.map(|(at, _)| at).nth(instance)
        };
        let (origin, serves) = item.map_or((Some(planned.index), Some(planned.index)), |item| {
            (item.new.old, item.serves)
        });
        let (origin, serves) = (old_step(origin), old_step(serves));
        let changed = origin.is_none_or(|origin| skill.steps[origin].step != planned.step);
        Link {
            planned,
            origin,
            serves,
            changed,
            is_guess: false,
        }
    };
    Ok(rewritten.steps.into_iter().map(link).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::draft::{Amendment, Change as Edit, Draft, same_steps};
    use crate::skills::Gesture;

    #[test]
    fn each_change_lands_in_the_file_that_holds_its_step() {
        let caller = (
            "a",
            "",
            "steps:\n- open: /\n- use: b\n  timeout: 5s\n- click: link \"Z\"\n",
        );
        let skill =
            Skill::from_texts(&[caller, ("b", "", "steps:\n- click: button \"In\"\n")]).unwrap();
        let click = |name: &str| {
            Action::Point(
                Gesture::Click,
                format!("button \"{name}\"").parse().unwrap(),
            )
        };
        let edits = [
            Edit::Replace(1, skill.steps[1].step.doing(click("On"))),
            Edit::Insert {
                before: Some(2),
                step: click("Menu").into(),
                serves: None,
            },
        ];
        let links = Draft(vec![Amendment::new(1.0, "", edits)]).links(&skill);

        let rewrites = write_out(&skill, &links).unwrap();
        let texts: Vec<&str> = rewrites
            .iter()
            .map(|rewrite| rewrite.change.after.as_str())
            .collect();
        assert_eq!(
            texts,
            [
                &caller
                    .2
                    .replace("- click", "- click: button \"Menu\"\n- click"),
                "steps:\n- click: button \"On\"\n"
            ]
        );
        let back = read_back(&skill, &rewrites).unwrap();
        assert!(same_steps(&back, &links));
        assert_eq!(
            back.iter().map(|link| link.origin).collect::<Vec<_>>(),
            [Some(0), Some(1), None, Some(2)]
        );
    }
}

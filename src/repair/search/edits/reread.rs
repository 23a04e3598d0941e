//! The value is still on the page, and the read no longer finds it or finds another.

use serde_json::Value;

use super::{Amendment, Edit, Scene};
use crate::browser::{Handle, Surveyed};
use crate::diagnostic::quoted;
use crate::locator::generator::Use;
use crate::locator::similarity::{mentions, same};
use crate::locator::syntax::Target;
use crate::locator::syntax::{Filter, Part, Words};
use crate::repair::draft::Change;
use crate::repair::ranker::rank;
use crate::repair::reading::{Sameness, pick_out};
use crate::skills::{Action, Read};
use crate::template::Pattern;
use crate::template::{Template, escape};

const MOST_TRIED: usize = 3;

pub struct Reread;

/// An element that may hold the value, and the pattern that it would take.
struct Holder<'a> {
    item: &'a Surveyed,
    pattern: Option<Pattern>,
    sameness: Sameness,
}

#[async_trait::async_trait]
impl Edit for Reread {
    async fn suggest(&self, scene: &Scene<'_>) -> Option<Vec<Amendment>> {
        let (origin, step) = scene.untouched()?;
        let Action::Read(read) = &step.action else {
            return None;
        };
        let holders = if scene.old().is_some() {
            by_baseline(scene, read).await?
        } else {
            by_words(scene, read)
        };
        let mut amendments = Vec::new();
        for (
            order,
            Holder {
                item,
                pattern,
                sameness,
            },
        ) in holders.into_iter().enumerate().take(2 * MOST_TRIED)
        {
            for target in scene
                .namer(
                    if read.all { Use::ReadAll } else { Use::Read },
                    Some(&read.target),
                )
                .targets(&item.handle, &item.element)
                .await
            {
                let target = whole_cell(scene, read, &target, item)
                    .await
                    .unwrap_or(target);
                let Some(new) = pinned(
                    scene,
                    read,
                    Read {
                        target,
                        pattern: pattern.clone(),
                        ..read.clone()
                    },
                    item,
                )
                .await
                else {
                    continue;
                };
                if !keeps_its_words(read, &new)
                    || (read.all && !reads_the_whole_list(scene, &new, item, sameness).await)
                {
                    continue;
                }
                let why = format!(
                    "The value `{}` has moved from {} to {}.",
                    read.output, read.target, new.target
                );
                amendments.push(Amendment::new(
                    1.0 + 0.3 * order as f64,
                    why,
                    [Change::Replace(origin, step.doing(Action::Read(new)))],
                ));
                break;
            }
        }
        amendments.truncate(MOST_TRIED);
        Some(amendments)
    }
}

async fn by_baseline<'a>(scene: &'a Scene<'_>, read: &Read) -> Option<Vec<Holder<'a>>> {
    let sighting = scene.old()?;
    let (old, was, before) = (
        sighting.element.as_ref()?,
        sighting.value.as_ref()?,
        scene.trial.before(sighting),
    );
    let items: Vec<&Surveyed> = scene.visible().collect();
    let handles: Vec<Handle> = items.iter().map(|item| item.handle.clone()).collect();
    let texts = Handle::read(&handles, read.attribute.as_deref())
        .await
        .ok()?;
    let mut holders = Vec::new();
    for (item, text) in items.into_iter().zip(texts) {
        let Some((pattern, value)) = text.and_then(|text| value_in(scene, read, was, &text)) else {
            continue;
        };
        // A member stands in for its list here. The whole list is compared once there is a target for it.
        let is_member = was
            .as_array()
            .is_some_and(|list| list.contains(&Value::from(value.as_str())));
        let stand_in = if is_member {
            was.clone()
        } else if read.all {
            Value::from([value.as_str()])
        } else {
            value.as_str().into()
        };
        let is_a_label = same(&item.element.text, &old.caption)
            || item
                .element
                .pieces
                .iter()
                .any(|piece| same(piece, &old.caption) && pattern.is_none());
        match before.compare(&item.element, &stand_in) {
            Ok(Sameness::Unlabelled) => {}
            Ok(sameness) if !is_a_label && (stand_in == *was || is_of_its_kind(was, &value)) => {
                holders.push(Holder {
                    item,
                    pattern,
                    sameness,
                })
            }
            Err(why) if is_of_its_kind(was, &value) && item.element.tag == old.tag => {
                scene.note(format!("{} was not taken: {why}", quoted(&value)))
            }
            _ => {}
        }
    }
    let best = holders.iter().map(|holder| holder.sameness).min()?;
    holders.retain(|holder| holder.sameness == best);
    // The closest fit to the value is the element that holds nothing else.
    let shortest = holders
        .iter()
        .map(|holder| holder.item.element.text.len())
        .min()?;
    let needs_no_pattern = holders.iter().any(|holder| holder.pattern == read.pattern);
    holders.retain(|holder| {
        read.all
            || (holder.item.element.text.len() == shortest
                || holder.pattern == read.pattern && needs_no_pattern && read.pattern.is_none())
    });
    let order = rank(
        old,
        &holders
            .iter()
            .map(|holder| &holder.item.element)
            .collect::<Vec<_>>(),
        |_| false,
    );
    let labels: std::collections::BTreeSet<&String> = holders
        .iter()
        .map(|holder| &holder.item.element.caption)
        .collect();
    // One value under several new labels may be chance. Only further cases, or the element's markup, can tell them apart.
    if labels.len() > 1
        && !read.all
        && scene.trial.patient.skill.contract().cases.is_empty()
        && !order.first()?.is_sure()
    {
        scene.note(format!(
            "the old value of `{}` stands under several labels, and one case cannot tell which is meant",
            read.output
        ));
        return None;
    }
    let mut holders: Vec<Option<Holder>> = holders.into_iter().map(Some).collect();
    Some(
        order
            .iter()
            .filter_map(|ranked| holders[ranked.index].take())
            .collect(),
    )
}

/// What the read would give for this text, with a new pattern if the value now stands among other words.
fn value_in(
    scene: &Scene,
    read: &Read,
    was: &Value,
    text: &str,
) -> Option<(Option<Pattern>, String)> {
    let picked = || {
        was.as_str()
            .and_then(|was| pick_out(was, text))
            .map(|(pattern, value)| (Some(pattern), value))
    };
    match &read.pattern {
        Some(pattern) => Some((
            read.pattern.clone(),
            pattern.extract(&scene.trial.execution.scope, text).ok()??,
        )),
        None => picked().or_else(|| (!text.is_empty()).then(|| (None, text.to_owned()))),
    }
}

/// Numbers stay numbers with the same signs around them, and words stay words.
fn is_of_its_kind(was: &Value, value: &str) -> bool {
    let was = was
        .as_array()
        .and_then(|list| list.first())
        .unwrap_or(was)
        .as_str()
        .unwrap_or_default();
    let signs = |text: &str| text.replace(|c: char| c.is_ascii_digit() || ".,".contains(c), "");
    let is_number = |text: &str| {
        text.contains(|c: char| c.is_ascii_digit()) && signs(text).chars().count() <= 4
    };
    if is_number(was) {
        is_number(value) && signs(was) == signs(value)
    } else {
        !is_number(value)
    }
}

/// With no baseline, the label must be the very word that the route uses for the value, and on one element alone.
fn by_words<'a>(scene: &'a Scene<'_>, read: &Read) -> Vec<Holder<'a>> {
    let wanted = scene.wanted(&scene.links[scene.at]).unwrap_or_default();
    let names = [&read.output, &wanted.caption, wanted.attribute("id")]
        .into_iter()
        .chain(wanted.classes.iter().map(String::as_str));
    let (names, keys): (Vec<&str>, _) = (
        names.filter(|name| !name.is_empty()).collect(),
        scene.required(Some(&read.target)),
    );
    let found = scene.visible().filter(|item| {
        let element = &item.element;
        let is_in_place = if keys.is_empty() {
            element.in_main_section
        } else {
            keys.keys()
                .all(|key| element.record.iter().any(|piece| mentions(piece, key)))
        };
        is_in_place
            && element.pieces.len() == 1
            && names.iter().any(|name| same(name, &element.caption))
    });
    let found: Vec<&Surveyed> = found.collect();
    let is_one = found
        .iter()
        .all(|item| item.element.text == found[0].element.text)
        && !read.all;
    found
        .into_iter()
        .rev()
        .take(usize::from(is_one))
        .map(|item| Holder {
            item,
            pattern: read.pattern.clone(),
            sameness: Sameness::Label,
        })
        .collect()
}

/// What is in a cell may change with its value, as when only a live page's status is a link. The cell stays.
async fn whole_cell(
    scene: &Scene<'_>,
    read: &Read,
    target: &Target,
    item: &Surveyed,
) -> Option<Target> {
    let mut wider = target.clone();
    let last = wider
        .parts
        .last_mut()
        .filter(|last| last.is_role() && last.name.is_none())?;
    let is_in_column = last
        .filters
        .iter()
        .any(|(filter, _)| *filter == Filter::Under);
    (is_in_column && !read.all && read.attribute.is_none()).then(|| last.kind = "cell".into())?;
    let [cell] = &scene.trial.execution.find(&wider).await.ok()?[..] else {
        return None;
    };
    let is_the_same = cell.is_nested_with(&item.handle).await.ok()?
        && cell.describe().await.ok()?.text == item.element.text;
    is_the_same.then_some(wider)
}

/// A read that names its value must stay in its place, or that value anywhere on the page would do. `near` sets no bound,
/// so it picks the element alone, and the value is awaited as a pattern.
async fn pinned(scene: &Scene<'_>, old: &Read, mut new: Read, item: &Surveyed) -> Option<Read> {
    let is_near = |part: &Part| {
        part.filters
            .iter()
            .any(|(filter, _)| *filter == Filter::Near)
    };
    let (is_scoped, last) = (new.target.parts.len() > 1, new.target.parts.last_mut()?);
    let was_bound = old.target.parts.len() > 1 && !is_near(old.target.last()) && !old.all;
    match last
        .name
        .clone()
        .filter(|_| was_bound && !last.is_selector())
    {
        None => Some(new),
        Some(Words::Whole(value)) if is_near(last) && new.pattern.is_none() => {
            *last = Part {
                filters: last.filters.clone(),
                ..Part::named("css", Template::literal(&item.element.tag))
            };
            new.pattern = Some(Pattern(
                format!("(?i)^{}$", value.map_text(|text| escape::pattern("", text)))
                    .parse()
                    .ok()?,
            ));
            (scene.trial.execution.find(&new.target).await.ok()? == [item.handle.clone()])
                .then_some(new)
        }
        Some(_) => (is_scoped || !(last.filters.is_empty() || is_near(last))).then_some(new),
    }
}

/// Words in a list's target choose its members. Today's members may be the same without them, and tomorrow's not.
fn keeps_its_words(old: &Read, new: &Read) -> bool {
    let (was, is) = (old.target.last(), new.target.last());
    !old.all || was.is_selector() || was.name.is_none() || was.name == is.name
}

/// A list must be the old one, or else a whole column under the old header.
async fn reads_the_whole_list(
    scene: &Scene<'_>,
    read: &Read,
    item: &Surveyed,
    sameness: Sameness,
) -> bool {
    let execution = &scene.trial.execution;
    let handles = execution.find(&read.target).await.unwrap_or_default();
    let texts = Handle::read(&handles, read.attribute.as_deref())
        .await
        .unwrap_or_default()
        .into_iter()
        .flatten();
    let extract = |text: String| {
        read.pattern.as_ref().map_or(Some(text.clone()), |pattern| {
            pattern.extract(&execution.scope, &text).ok()?
        })
    };
    let values: Value = texts.filter_map(extract).collect();
    let is_column = sameness == Sameness::Label
        && item.element.in_column
        && !read.target.last().filters.is_empty();
    is_column
        || scene
            .old()
            .and_then(|old| old.value.as_ref())
            .is_some_and(|was| crate::repair::reading::is_same_value(was, &values))
}

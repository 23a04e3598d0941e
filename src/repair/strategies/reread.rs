//! A value is still on the page, but its read no longer finds it, or finds another.

use serde_json::Value;

use super::snapshot::FailureSnapshot;
use super::strategy::Strategy;
use super::value_holders::{Holder, find_holders};
use crate::browser::{ElementHandle, SurveyedElement};
use crate::locator::generator::TargetPurpose;
use crate::locator::syntax::{Filter, Target, TargetPart, TextMatcher};
use crate::repair::candidate::{Edit, Operation};
use crate::repair::judge::{Sameness, is_same_value};
use crate::skills::{Action, ReadAction};
use crate::template::{Pattern, Template, escape};

const MAX_HOLDERS: usize = 6;
const MAX_EDITS: usize = 3;

const COST: f64 = 1.0;
const COST_PER_LATER_HOLDER: f64 = 0.3;

/// Gives a read a new target.
pub struct Reread;

#[async_trait::async_trait]
impl Strategy for Reread {
    async fn propose(&self, failure: &FailureSnapshot<'_>) -> Option<Vec<Edit>> {
        let (origin, failed) = failure.failed_unedited_step()?;
        let Action::Read(old) = &failed.step().action else {
            return None;
        };
        let holders = find_holders(failure, failed, old).await?;

        let mut edits = Vec::new();
        for (index, holder) in holders.iter().take(MAX_HOLDERS).enumerate() {
            let Some(new) = read_from(failure, old, holder).await else {
                continue;
            };
            let cost = COST + COST_PER_LATER_HOLDER * index as f64;
            let explanation = format!(
                "The value `{}` has moved from {} to {}.",
                old.output, old.target, new.target
            );
            let step = failed.step().with_action(Action::Read(new));
            edits.push(Edit::new(
                cost,
                explanation,
                [Operation::Replace(origin, step)],
            ));
        }
        edits.truncate(MAX_EDITS);
        Some(edits)
    }
}

/// Returns the first read of a holder that is as strict as the old read.
async fn read_from(
    failure: &FailureSnapshot<'_>,
    old: &ReadAction,
    holder: &Holder<'_>,
) -> Option<ReadAction> {
    let item = holder.item;
    let purpose = if old.all {
        TargetPurpose::ReadAll
    } else {
        TargetPurpose::Read
    };
    let generator = failure.generator(purpose, Some(&old.target));

    for target in generator.targets(&item.handle, &item.element).await {
        let cell = widen_to_cell(failure, old, &target, item).await;
        let new = ReadAction {
            target: cell.unwrap_or(target),
            pattern: holder.pattern.clone(),
            ..old.clone()
        };
        let Some(new) = keep_in_place(failure, old, new, item).await else {
            continue;
        };

        if !old.all {
            return Some(new);
        }
        if picks_members_alike(old, &new) && reads_whole_list(failure, &new, holder).await {
            return Some(new);
        }
    }
    None
}

/// Returns a target for the table cell around an element, if the cell has the same text.
///
/// What is in a cell may change with its value, as when only a live page's status is a link. The
/// cell stays.
async fn widen_to_cell(
    failure: &FailureSnapshot<'_>,
    read: &ReadAction,
    target: &Target,
    item: &SurveyedElement,
) -> Option<Target> {
    let mut wider = target.clone();
    let last = wider.parts.last_mut()?;
    let is_bare_role = last.is_role() && last.name.is_none();
    if !is_bare_role || !has_filter(last, Filter::Under) || read.all || read.attribute.is_some() {
        return None;
    }
    last.kind = "cell".into();

    let found = failure.execution.find(&wider).await.ok()?;
    let [cell] = found.as_slice() else {
        return None;
    };
    let is_equivalent = cell.is_nested_with(&item.handle).await.ok()?
        && cell.describe().await.ok()?.text == item.element.text;
    is_equivalent.then_some(wider)
}

/// Returns `new`, adjusted if need be, unless it would accept its value anywhere on the page.
///
/// A read that names its value, and was bound to a place, must stay bound to one.
async fn keep_in_place(
    failure: &FailureSnapshot<'_>,
    old: &ReadAction,
    mut new: ReadAction,
    item: &SurveyedElement,
) -> Option<ReadAction> {
    let was_bound =
        old.target.parts.len() > 1 && !has_filter(old.target.last(), Filter::Near) && !old.all;
    let is_scoped = new.target.parts.len() > 1;
    let last = new.target.parts.last_mut()?;
    if !was_bound || last.is_selector() || last.name.is_none() {
        return Some(new);
    }

    // `near` sets no bound. So it picks the element alone, and the value is awaited as a pattern.
    let is_near = has_filter(last, Filter::Near);
    if is_near
        && new.pattern.is_none()
        && let Some(TextMatcher::Quoted(value)) = last.name.clone()
    {
        *last = TargetPart {
            filters: last.filters.clone(),
            ..TargetPart::named("css", Template::literal(&item.element.tag))
        };
        let escaped = value.map_text(|text| escape::pattern("", text));
        new.pattern = Some(Pattern(format!("(?i)^{escaped}$").parse().ok()?));

        let found = failure.execution.find(&new.target).await.ok()?;
        return (found == [item.handle.clone()]).then_some(new);
    }

    let is_bound = is_scoped || (!last.filters.is_empty() && !is_near);
    is_bound.then_some(new)
}

fn has_filter(part: &TargetPart, wanted: Filter) -> bool {
    part.filters.iter().any(|(filter, _)| *filter == wanted)
}

/// Returns whether a list's new target keeps the words that chose its members. Today's members may
/// be the same without those words, but tomorrow's may not.
fn picks_members_alike(old: &ReadAction, new: &ReadAction) -> bool {
    let old_part = old.target.last();
    old_part.is_selector() || old_part.name.is_none() || old_part.name == new.target.last().name
}

/// Returns whether a read gives the old list, or else a whole column under the old header.
async fn reads_whole_list(
    failure: &FailureSnapshot<'_>,
    read: &ReadAction,
    holder: &Holder<'_>,
) -> bool {
    let execution = failure.execution;
    let handles = execution.find(&read.target).await.unwrap_or_default();
    let texts = ElementHandle::read_all(&handles, read.attribute.as_deref()).await;

    let extract = |text: String| match &read.pattern {
        Some(pattern) => pattern.extract(&execution.scope, &text).ok()?,
        None => Some(text),
    };
    let texts = texts.unwrap_or_default().into_iter().flatten();
    let values: Value = texts.filter_map(extract).collect();

    let is_column = holder.sameness == Sameness::Label
        && holder.item.element.in_column
        && !read.target.last().filters.is_empty();
    let old_values = failure.old_observation().and_then(|old| old.value.as_ref());
    is_column || old_values.is_some_and(|old_values| is_same_value(old_values, &values))
}

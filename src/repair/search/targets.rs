//! Writes the targets of a strategy's steps, and checks them on the live page.

use serde_json::Value;

use super::capture::LivePage;
use super::records::RecordWriter;
use crate::browser::{Element, ElementHandle, PageSnapshot};
use crate::locator::generator::{LocatorGenerator, TargetPurpose};
use crate::locator::similarity::mentions;
use crate::locator::syntax::{Filter, Target, TargetPart, TextMatcher};
use crate::repair::baseline::RecordedStep;
use crate::repair::candidate::{CandidateStep, Edit};
use crate::repair::judge::{is_distinctive, is_same_value, texts_of};
use crate::repair::matcher::identity::twins_of;
use crate::repair::matcher::records::{
    ListPosition, is_one_of_several, picks_by_position, position_in_list,
};
use crate::repair::strategies::{Aim, ProposedEdit};
use crate::repair::trials::Trial;
use crate::runner::Execution;
use crate::skills::{Action, ReadAction, Step};
use crate::template::{Pattern, Template, escape};

/// Returns the edit with a target for each of its steps, or `None` if one cannot be named.
pub async fn write_targets(
    trial: &Trial<'_>,
    steps: &[CandidateStep],
    page: &LivePage,
    proposal: ProposedEdit,
) -> Option<Edit> {
    let failed_step = steps.get(page.failure.position);
    let mut edit = Edit::new(proposal.cost, proposal.explanation, []);

    for operation in proposal.operations {
        let mut written = operation.step().map(|new| new.step.clone());
        if let Some(new) = operation.step()
            && let Some(aim) = new.aim.as_ref().filter(|aim| aim.is_at_record)
            && let Action::Read(read) = &new.step.action
        {
            let old = trial.baseline.observation(failed_step?.origin)?;
            let writer = RecordWriter::new(&trial.execution, page, old.value.as_ref()?);
            let read = writer.write(read, aim.element).await?;
            written = Some(new.step.with_action(Action::Read(read)));
        } else if let Some(new) = operation.step()
            && let Some(aim) = &new.aim
        {
            let writer = TargetWriter {
                execution: &trial.execution,
                page: &page.failure.page,
                handle: &page.handles[aim.element],
                element: page.failure.page.element(aim.element),
                old: failed_step.and_then(|step| trial.baseline.step(step.origin)),
                aim,
            };
            let Some(step) = writer.write(&new.step).await else {
                tracing::debug!("no target picks out {}", writer.element.brief());
                return None;
            };
            let step = writer.in_style_of_test(step).await;
            if aim.ends_explanation {
                edit.explanation += &format!(" {}.", step.action.target()?);
            }
            written = Some(step);
        }
        edit.operations.push(operation.with_step(written)?);
    }
    Some(edit)
}

/// Writes the target of one step.
struct TargetWriter<'a> {
    execution: &'a Execution<'a>,
    page: &'a PageSnapshot,
    handle: &'a ElementHandle,
    element: &'a Element,

    /// What the failed step did in the baseline.
    old: Option<&'a RecordedStep>,

    aim: &'a Aim,
}

impl TargetWriter<'_> {
    async fn write(&self, step: &Step) -> Option<Step> {
        if let Some(position) = self.kept_position(step) {
            return Some(step.with_target(self.write_by_position(step, position).await?));
        }

        // The words of today's record would not pick tomorrow's.
        if self.has_positional_target(step)
            && self.old.is_some_and(|old| old.observation.record_is_data)
        {
            return None;
        }

        if let Action::Read(read) = &step.action {
            return Some(step.with_action(Action::Read(self.write_read(read).await?)));
        }

        let mut element = self.element.clone();
        if !self.aim.required_values.is_empty() && self.has_temporary_role() {
            element.role = "generic".to_owned();
        }
        let generator = self.generator(TargetPurpose::Act);
        let target = generator.targets(self.handle, &element).await.pop()?;
        Some(step.with_target(target))
    }

    /// Leaves `exact` out of a test's new locator, where the old one had none and none is needed.
    async fn in_style_of_test(&self, step: Step) -> Step {
        let was_exact = self
            .aim
            .old_target
            .as_ref()
            .map(Target::last)
            .is_some_and(|old| !old.is_selector() && !old.is_partial && old.name.is_some());
        if was_exact || !self.execution.skill.steps_are_calls {
            return step;
        }
        let Some(exact) = step.action.target() else {
            return step;
        };

        // Other values of a variable may be part of other names.
        let mut partial = exact.clone();
        let was_partial = self
            .aim
            .old_target
            .as_ref()
            .is_some_and(|old| old.last().is_partial);
        if let Some(last) = partial.parts.last_mut()
            && let Some(TextMatcher::Quoted(name)) = &last.name
        {
            last.is_partial = !last.is_selector() && (name.is_literal() || was_partial);
        }

        let found = self.execution.find(&partial).await.unwrap_or_default();
        if found == [self.handle.clone()] && Some(&partial) != self.aim.old_target.as_ref() {
            return step.with_target(partial);
        }
        step
    }

    fn has_positional_target(&self, step: &Step) -> bool {
        let reads_list = matches!(&step.action, Action::Read(read) if read.all);
        if reads_list {
            return false;
        }
        let Some(old_target) = &self.aim.old_target else {
            return false;
        };

        // A position may only have told namesakes apart, which now have names of their own.
        let was_named = !old_target.last().is_selector() && old_target.last().name.is_some();
        is_one_of_several(self.old)
            && picks_by_position(old_target)
            && (!was_named || self.has_twins())
    }

    fn has_twins(&self) -> bool {
        !twins_of(self.element, Some(self.page)).is_empty()
    }

    /// Returns the element's position, if the old target picked the record at that same position.
    /// For other inputs, that position holds another record.
    fn kept_position(&self, step: &Step) -> Option<ListPosition> {
        if !self.has_positional_target(step) {
            return None;
        }

        let old = self.old?;
        let old_position = position_in_list(old.element()?, old.page_before()?)?;
        position_in_list(self.element, self.page)
            .filter(|position| position.index == old_position.index)
    }

    async fn write_by_position(&self, step: &Step, position: ListPosition) -> Option<Target> {
        // Only a name that several records share is no record's own.
        let has_shared_name = step.action.interacts() && self.has_twins();
        let purpose = if has_shared_name {
            TargetPurpose::Act
        } else {
            TargetPurpose::ReadAll
        };
        self.generator(purpose)
            .by_position_in_list(self.handle, self.element, position.index, position.length)
            .await
    }

    fn generator(&self, purpose: TargetPurpose) -> LocatorGenerator<'_> {
        let old_element = self.old.and_then(RecordedStep::element);
        LocatorGenerator {
            finder: self.execution,
            purpose,
            old: self.aim.old_target.as_ref(),
            required: self.aim.required_values.clone(),
            old_name: old_element.map_or("", |element| element.name.trim_end_matches(':')),
        }
    }

    /// A list may give a role only to its current item. Another input would pick an item without it.
    fn has_temporary_role(&self) -> bool {
        let is_peer = |other: &&Element| {
            other.path != self.element.path
                && other.classes == self.element.classes
                && other.path_shape() == self.element.path_shape()
        };

        let peers: Vec<&Element> = self
            .page
            .visible()
            .map(|(_, item)| &item.element)
            .filter(is_peer)
            .collect();
        !peers.is_empty() && peers.iter().all(|peer| peer.role != self.element.role)
    }

    /// Returns the first read of the element that is as strict as `old`, which has the old target.
    async fn write_read(&self, old: &ReadAction) -> Option<ReadAction> {
        let purpose = if old.all {
            TargetPurpose::ReadAll
        } else {
            TargetPurpose::Read
        };

        // What stands beside the value today will not stand there for other inputs.
        let mut element = self.element.clone();
        if self.has_data_as_caption() {
            element.caption.clear();
        }

        let mut whole_column = None;
        for target in self.generator(purpose).targets(self.handle, &element).await {
            let cell = self.widen_to_cell(old, &target).await;
            let new = ReadAction {
                target: cell.unwrap_or(target),
                ..old.clone()
            };
            let Some(new) = self.keep_in_place(old, new).await else {
                continue;
            };
            if self.quotes_value(&new.target) && !self.quotes_value(&old.target) {
                continue;
            }
            if !old.all {
                return Some(new);
            }
            if !picks_members_alike(old, &new) {
                continue;
            }

            let members = self.members_read_by(&new).await;
            if self.is_old_list(&members)
                || (new.list.next.is_some() && self.is_start_of_old_list(&members))
            {
                return Some(new);
            }
            if whole_column.is_none() && self.reads_whole_column(&new, members.len()) {
                whole_column = Some(new);
            }
        }
        whole_column
    }

    /// A target that quotes the value which it reads finds nothing once that has changed.
    fn quotes_value(&self, target: &Target) -> bool {
        let value = &self.element.text;
        let mut texts = target.templates().map(|text| text.with_placeholder(" "));
        is_distinctive(value) && texts.any(|text| mentions(&text, value))
    }

    fn has_data_as_caption(&self) -> bool {
        let old = self.old.filter(|old| old.observation.caption_is_data);
        let old_element = old.and_then(RecordedStep::element);
        old_element.is_some_and(|old| old.caption == self.element.caption)
    }

    /// Returns a target for the table cell around the element, if the cell has the same text.
    ///
    /// What is in a cell may change with its value, as when only a live page's status is a link. The
    /// cell stays.
    async fn widen_to_cell(&self, read: &ReadAction, target: &Target) -> Option<Target> {
        let mut wider = target.clone();
        let last = wider.parts.last_mut()?;
        let is_bare_role = last.is_role() && last.name.is_none();
        if !is_bare_role || !has_filter(last, Filter::Under) || read.all || read.attribute.is_some()
        {
            return None;
        }
        last.kind = "cell".into();

        let found = self.execution.find(&wider).await.ok()?;
        let [cell] = found.as_slice() else {
            return None;
        };
        let is_equivalent = cell.is_nested_with(self.handle).await.ok()?
            && cell.describe().await.ok()?.text == self.element.text;
        is_equivalent.then_some(wider)
    }

    /// Returns `new`, adjusted if need be, unless it would accept its value anywhere on the page.
    ///
    /// A read that names its value, and was bound to a place, must stay bound to one.
    async fn keep_in_place(&self, old: &ReadAction, mut new: ReadAction) -> Option<ReadAction> {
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
                ..TargetPart::named("css", Template::literal(&self.element.tag))
            };
            let escaped = value.map_text(|text| escape::pattern("", text));
            new.pattern = Some(Pattern(format!("(?i)^{escaped}$").parse().ok()?));

            let found = self.execution.find(&new.target).await.ok()?;
            return (found == [self.handle.clone()]).then_some(new);
        }

        let is_bound = is_scoped || (!last.filters.is_empty() && !is_near);
        is_bound.then_some(new)
    }

    async fn members_read_by(&self, read: &ReadAction) -> Vec<String> {
        let handles = self.execution.find(&read.target).await.unwrap_or_default();
        let texts = ElementHandle::read_all(&handles, read.attribute.as_deref()).await;

        let extract = |text: String| match &read.pattern {
            Some(pattern) => pattern.extract(&self.execution.scope, &text).ok()?,
            None => Some(text),
        };
        let texts = texts.unwrap_or_default().into_iter().flatten();
        texts.filter_map(extract).collect()
    }

    fn is_old_list(&self, members: &[String]) -> bool {
        let old_value = self.old.and_then(|old| old.observation.value.as_ref());
        old_value.is_some_and(|old_value| is_same_value(old_value, &Value::from(members)))
    }

    fn is_start_of_old_list(&self, members: &[String]) -> bool {
        let old_value = self.old.and_then(|old| old.observation.value.as_ref());
        let members: Vec<&str> = members.iter().map(String::as_str).collect();
        !members.is_empty() && old_value.is_some_and(|old| texts_of(old).starts_with(&members))
    }

    /// Returns whether a read gives the column under the old header, and no more than one member
    /// for each row. A cell may also hold badges and icons.
    fn reads_whole_column(&self, read: &ReadAction, member_count: usize) -> bool {
        let elements = self.page.visible().map(|(_, item)| &item.element);
        let cells = elements.filter(|other| {
            other.in_column && other.role.ends_with("cell") && other.caption == self.element.caption
        });
        self.aim.allows_other_members
            && !read.target.last().filters.is_empty()
            && member_count <= cells.count()
    }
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

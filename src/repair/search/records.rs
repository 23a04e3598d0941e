//! Writes new targets for the rows, the fields and the pager of a list, by the values that it had.

use itertools::Itertools;
use serde_json::Value;

use super::capture::LivePage;
use crate::browser::{Ancestor, Element, TEST_ID_ATTRIBUTES};
use crate::locator::generator::{TargetPurpose, generate_target};
use crate::locator::syntax::{Filter, Target, TargetPart, TextMatcher};
use crate::repair::judge::{agrees_where_known, records_of};
use crate::runner::Execution;
use crate::skills::ReadAction;
use crate::template::Template;

/// How far above a value its record may be.
const MAX_RECORD_LEVELS: usize = 6;

/// How many of the elements that show one of a field's old values are tried.
const MAX_HOLDERS: usize = 6;

pub struct RecordWriter<'a> {
    execution: &'a Execution<'a>,
    page: &'a LivePage,
    old_records: &'a [Value],
}

impl<'a> RecordWriter<'a> {
    pub fn new(execution: &'a Execution<'a>, page: &'a LivePage, old_value: &'a Value) -> Self {
        Self {
            execution,
            page,
            old_records: records_of(old_value),
        }
    }

    /// Returns a read that gives the old records, of which the element at `index` is a part.
    pub async fn write(&self, old: &ReadAction, index: usize) -> Option<ReadAction> {
        let mut row_targets = vec![old.target.clone()];

        // Words in a target choose among the records, and no new one could be known to choose alike.
        if old.has_fields() && old.all && !chooses_by_words(&old.target) {
            let levels = self.page.handles[index].self_and_ancestors().await.ok()?;
            row_targets.extend(
                levels
                    .iter()
                    .skip(1)
                    .take(MAX_RECORD_LEVELS)
                    .flat_map(names_of),
            );
        }

        for target in row_targets {
            let with_rows = ReadAction {
                target,
                ..old.clone()
            };
            if let Some(with_fields) = self.fit_fields(with_rows, old).await {
                let new = self.fit_pager(with_fields).await?;
                return (new != *old).then_some(new);
            }
        }
        None
    }

    async fn fit_fields(&self, mut read: ReadAction, old: &ReadAction) -> Option<ReadAction> {
        if !read.has_fields() {
            return Some(read);
        }

        let mut kept = Vec::new();
        for (name, target) in &old.list.fields {
            let texts = self.column_of(&read, name, target).await;
            if texts.iter().any(|text| self.was_value_of(name, text)) {
                kept.push(name);
            } else {
                read.list.fields[name] = self.find_field(&read, name).await?;
            }
        }

        let records: Vec<Value> = self
            .execution
            .read_matches(&read)
            .await
            .ok()?
            .into_iter()
            .flatten()
            .collect();
        let are_old = !records.is_empty()
            && records
                .iter()
                .all(|record| self.old_records.contains(record));
        (are_old || agrees_where_known(self.old_records, &records, &kept)).then_some(read)
    }

    /// Returns the target that finds most of a field's old values, unless another column has them too.
    async fn find_field(&self, read: &ReadAction, name: &str) -> Option<Target> {
        let texts = self.page.failure.texts.iter();
        let holders = texts
            .filter(|(_, text)| self.was_value_of(name, text))
            .map(|(&index, _)| index);

        let mut fitting: Vec<(usize, &Element, Target)> = Vec::new();
        for index in holders.sorted().take(MAX_HOLDERS) {
            let element = self.page.failure.page.element(index);
            let levels = self.page.handles[index].self_and_ancestors().await.ok()?;

            for target in column_name_of(element)
                .into_iter()
                .chain(names_of(levels.first()?))
            {
                let texts = self.column_of(read, name, &target).await;
                let count = texts
                    .iter()
                    .filter(|text| self.was_value_of(name, text))
                    .count();
                if count > 0 {
                    fitting.push((count, element, target));
                    break;
                }
            }
        }

        let best = fitting.into_iter().max_set_by_key(|(count, ..)| *count);
        let (_, first, target) = best.first()?;
        let has_rival = best.iter().any(|(_, element, other)| {
            other != target && element.record == first.record && !element.is_nested_with(first)
        });
        (!has_rival).then(|| target.clone())
    }

    /// Returns the texts that one field would have with this target.
    async fn column_of(&self, read: &ReadAction, name: &str, target: &Target) -> Vec<String> {
        let mut one_field = read.clone();
        one_field.list.fields = [(name.to_owned(), target.clone())].into();

        let records = self
            .execution
            .read_matches(&one_field)
            .await
            .unwrap_or_default();
        let texts = records
            .iter()
            .flatten()
            .filter_map(|record| record[name].as_str());
        texts.map(String::from).collect()
    }

    fn was_value_of(&self, name: &str, text: &str) -> bool {
        !text.is_empty() && self.old_records.iter().any(|record| record[name] == text)
    }

    /// Gives `next` a new target, if it matches nothing and the list seems to go on.
    async fn fit_pager(&self, mut read: ReadAction) -> Option<ReadAction> {
        let Some(next) = &read.list.next else {
            return Some(read);
        };
        let last = self.execution.find(&read.target).await.ok()?.pop()?;

        if self.execution.find(next).await.ok()?.is_empty()
            && let Some(control) = last.next_page_control().await.ok()?
        {
            let element = control.describe().await.ok()?;
            read.list.next = Some(
                generate_target(self.execution, &control, &element, TargetPurpose::Act).await?,
            );
        }
        Some(read)
    }
}

fn chooses_by_words(target: &Target) -> bool {
    let last = target.last();
    let has_template = target.templates().any(|template| !template.is_literal());
    has_template
        || !last.filters.is_empty()
        || (last.name.is_some() && !last.is_selector() && last.kind != "testid")
}

fn column_name_of(element: &Element) -> Option<Target> {
    let header = TextMatcher::Quoted(Template::literal(&element.caption));
    let kind = if element.role.ends_with("cell") {
        &element.role
    } else {
        "cell"
    };
    let cell = TargetPart {
        filters: vec![(Filter::Under, header)],
        ..TargetPart::bare(kind)
    };
    element.in_column.then(|| cell.into())
}

/// Returns the ways to name an element that do not depend on its text or on its position.
fn names_of(markup: &Ancestor) -> Vec<Target> {
    let mut parts = Vec::new();
    if !matches!(markup.role.as_str(), "generic" | "paragraph" | "none" | "") {
        parts.push(TargetPart::bare(&markup.role));
    }
    let is_test_id = |selector: &&String| {
        TEST_ID_ATTRIBUTES
            .iter()
            .any(|name| selector.contains(name))
    };
    let selectors = markup
        .selectors
        .iter()
        .sorted_by_key(|selector| !is_test_id(selector));
    parts.extend(
        selectors
            .chain([&markup.tag])
            .map(|selector| TargetPart::named("css", Template::literal(selector))),
    );
    parts.into_iter().map(Target::from).collect()
}

//! Reads the value of each match of a `read` step: its text, or a record of its fields.

use serde_json::{Map, Value};

use crate::browser::ElementHandle;
use crate::diagnostic::quoted;
use crate::runner::fault::Fault;
use crate::runner::query::to_query;
use crate::runner::steps::context::StepContext;
use crate::skills::ReadAction;
use crate::template::Scope;

/// Returns the matches of a read's target. Only an attribute is read from what a person cannot see.
pub async fn find_matches(
    context: &StepContext<'_>,
    read: &ReadAction,
) -> Result<Vec<ElementHandle>, Fault> {
    if read.attribute.is_some() {
        context.find(&read.target).await
    } else {
        context.find_seen(&read.target).await
    }
}

/// Returns the values of those matches that have one. There is at least one.
pub async fn read_members(
    scope: &Scope,
    read: &ReadAction,
    matches: &[ElementHandle],
) -> Result<Vec<Value>, Fault> {
    let values = read_each(scope, read, matches).await?;
    let members: Vec<Value> = values.into_iter().flatten().collect();
    if members.is_empty() {
        return Err(nothing_to_read(read, matches).await?);
    }
    Ok(members)
}

/// Returns the value of each match, or `None` for one that has none, such as a header row.
pub async fn read_each(
    scope: &Scope,
    read: &ReadAction,
    matches: &[ElementHandle],
) -> Result<Vec<Option<Value>>, Fault> {
    if read.has_fields() {
        return read_records(scope, read, matches).await;
    }

    let mut values = Vec::new();
    for text in ElementHandle::read_all(matches, read.attribute.as_deref()).await? {
        let kept = match (text, &read.pattern) {
            (Some(text), Some(pattern)) => pattern.extract(scope, &text)?,
            (text, _) => text,
        };
        values.push(kept.map(Value::from));
    }
    Ok(values)
}

async fn read_records(
    scope: &Scope,
    read: &ReadAction,
    matches: &[ElementHandle],
) -> Result<Vec<Option<Value>>, Fault> {
    let mut records = vec![Map::new(); matches.len()];

    for (name, target) in &read.list.fields {
        let found = ElementHandle::find_in_each(matches, &to_query(target, scope)?).await?;
        if let Some(several) = found.iter().find(|in_record| in_record.len() > 1) {
            let count = several.len();
            return Err(Fault::MissingPart(format!(
                "its field `{name}` matches {count} elements in one record"
            )));
        }

        let mut texts = ElementHandle::read_all(&found.concat(), None)
            .await?
            .into_iter();
        for (record, in_record) in records.iter_mut().zip(&found) {
            let text = if in_record.is_empty() {
                None
            } else {
                texts.next().flatten()
            };
            record.insert(name.clone(), text.into());
        }
    }

    let has_any_field = |record: &Map<String, Value>| !record.values().all(Value::is_null);
    Ok(records
        .into_iter()
        .map(|record| has_any_field(&record).then(|| record.into()))
        .collect())
}

/// Fails if no record has one of the fields. Its target then no longer fits the page.
pub fn ensure_each_field_is_found(read: &ReadAction, records: &[Value]) -> Result<(), Fault> {
    let is_missing = |name: &&String| records.iter().all(|record| record[name].is_null());
    match read.list.fields.keys().find(is_missing) {
        Some(name) if !records.is_empty() => Err(Fault::MissingPart(format!(
            "its field `{name}` is in no record"
        ))),
        _ => Ok(()),
    }
}

/// Explains why the matches gave no value.
async fn nothing_to_read(read: &ReadAction, matches: &[ElementHandle]) -> Result<Fault, Fault> {
    if matches.is_empty() {
        return Ok(Fault::Missing);
    }
    if read.has_fields() {
        return Ok(Fault::MissingPart("none of its fields is found".into()));
    }

    let texts = ElementHandle::read_all(matches, read.attribute.as_deref()).await?;
    if let Some(text) = texts.iter().flatten().next()
        && let Some(pattern) = &read.pattern
    {
        let text = quoted(text);
        return Ok(Fault::Unreadable(format!(
            "says {text}, which does not match /{pattern}/"
        )));
    }

    let attribute = read.attribute.as_deref().unwrap_or_default();
    Ok(Fault::Unreadable(format!("has no attribute `{attribute}`")))
}

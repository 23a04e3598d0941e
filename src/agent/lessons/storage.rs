//! Reads, stores and deletes lessons.

use std::cmp::Reverse;

use serde_json::json;

use super::lesson::Lesson;
use crate::agent::context::AgentContext;
use crate::agent::review::review_lessons;
use crate::runner::Site;
use crate::store::{Batch, Store, StoreError};

/// The journal's log of what happens to lessons.
pub(super) const LESSON_LOG: &str = "memory.jsonl";

const BUILT_IN_LESSONS: &str = include_str!("../../../healing/lessons.yaml");

/// Returns the stored lessons and the built-in ones, the most used first.
pub async fn load_all(store: &Store) -> Result<Vec<Lesson>, StoreError> {
    let stored = store.all::<Lesson>().await?;
    let mut lessons: Vec<Lesson> = stored.into_iter().map(|stored| stored.value).collect();

    // A built-in lesson that has been used is in the store already, with its count of uses.
    let built_in: Vec<Lesson> =
        serde_saphyr::from_str(BUILT_IN_LESSONS).expect("the built-in lessons parse");
    for mut lesson in built_in {
        if find_same(&lessons, &lesson).is_none() {
            lesson.built_in = true;
            lessons.push(lesson);
        }
    }

    lessons.sort_by_key(|lesson| Reverse(lesson.uses));
    Ok(lessons)
}

/// Deletes lessons from the store.
pub async fn forget(store: &Store, lessons: &[Lesson]) -> Result<(), StoreError> {
    let mut batch = Batch::default();
    for lesson in lessons {
        batch.delete::<Lesson>(&lesson.id());
    }
    store.commit(batch).await
}

/// Stores the lessons of an attempt, or adds a use to those that are known.
///
/// New lessons that quote a page are reviewed first, and nothing is stored if they are rejected. A
/// failure of the store is only logged.
pub async fn review_and_store(
    context: &AgentContext,
    goal: &str,
    site: &Site,
    lessons: Vec<Lesson>,
) {
    if let Err(error) = try_review_and_store(context, goal, site, &lessons).await {
        tracing::warn!("the lessons were not kept: {error}");
    }
}

async fn try_review_and_store(
    context: &AgentContext,
    goal: &str,
    site: &Site,
    lessons: &[Lesson],
) -> Result<(), StoreError> {
    let known = load_all(&context.store).await?;

    // Only a lesson for a host quotes a page.
    let unreviewed: Vec<&str> = lessons
        .iter()
        .filter(|lesson| lesson.host.is_some() && find_same(&known, lesson).is_none())
        .map(|lesson| lesson.advice.as_str())
        .collect();
    if !unreviewed.is_empty()
        && let Err(error) = review_lessons(context, goal, site, &unreviewed.join("\n")).await
    {
        context
            .journal
            .log(LESSON_LOG, "reject", json!({"why": error.to_string()}));
        return Ok(());
    }

    for lesson in lessons {
        store_use(context, lesson, find_same(&known, lesson)).await?;
    }
    Ok(())
}

/// Stores one use of a lesson. `known` is the same lesson as it was before, if it existed.
async fn store_use(
    context: &AgentContext,
    lesson: &Lesson,
    known: Option<&Lesson>,
) -> Result<(), StoreError> {
    let AgentContext { store, journal, .. } = context;
    let id = lesson.id();

    // A built-in lesson is known, but is not in the store until its first use.
    let add_use = |stored: Option<Lesson>| match stored.or_else(|| known.cloned()) {
        Some(existing) => Some(existing.with_use(lesson)),
        None => Some(lesson.clone()),
    };
    store.update(&id, add_use).await?;

    let updated = store.value::<Lesson>(&id).await?.unwrap_or_default();
    let event = if updated.uses > 1 || updated.built_in {
        "merge"
    } else {
        "record"
    };
    journal.log(
        LESSON_LOG,
        event,
        json!({"lesson": updated.id(), "uses": updated.uses}),
    );

    let was_first_tier = known.is_some_and(Lesson::is_first_tier);
    if updated.is_first_tier() && !was_first_tier {
        journal.log(LESSON_LOG, "promote", json!({"lesson": updated.id()}));
    }
    Ok(())
}

fn find_same<'a>(lessons: &'a [Lesson], wanted: &Lesson) -> Option<&'a Lesson> {
    let id = wanted.id();
    lessons.iter().find(|lesson| lesson.id() == id)
}

//! Finds elements in every frame of the current tab, in the order of the page.

use futures::FutureExt;
use futures::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::context::BrowserContext;
use super::frames::skip_if_unavailable;
use super::handle::{ElementHandle, Frame, group_by_frame};
use crate::browser::error::BrowserError;

/// One part of a locator. Each part searches inside the matches of the part before it.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct QueryPart {
    /// An ARIA role, or another way to search, such as `text`, `label` or `css`.
    pub kind: String,

    /// The name, text or selector to match.
    pub name: Option<QueryText>,

    pub filters: Vec<QueryFilter>,

    /// Keeps only this match, counting from 1 across all frames.
    #[serde(skip)]
    pub nth: Option<usize>,

    /// Whether file inputs match even while they are hidden.
    pub hidden_file_inputs: bool,
}

/// Narrows the matches of a [`QueryPart`] by the text in or around them.
#[derive(Clone, Debug, Serialize)]
pub struct QueryFilter {
    /// One of `has`, `holds`, `under` and `near`.
    pub kind: &'static str,

    pub words: QueryText,
}

/// The text that a query looks for.
#[derive(Clone, Debug, Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum QueryText {
    /// Literal text.
    Whole { text: String },

    /// A JavaScript regular expression.
    Pattern { pattern: String, ignore_case: bool },
}

/// A match, or an `<iframe>` in which the search must go on.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Found {
    id: u32,
    is_frame: bool,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum SearchResult {
    Found(Vec<Found>),

    /// The selector or pattern is not valid, for this reason.
    Invalid(String),
}

impl BrowserContext {
    /// Returns the elements that match `query`, without waiting for any to appear.
    pub async fn find(&self, query: &[QueryPart]) -> Result<Vec<ElementHandle>, BrowserError> {
        let Some((first_part, later_parts)) = query.split_first() else {
            return Ok(Vec::new());
        };

        let in_page = search_frame(self.top_frame().await?, first_part, None).await?;
        narrow_down(keep_nth(in_page, first_part.nth), later_parts).await
    }

    /// Returns the element that receives keyboard input, in whichever frame it is.
    pub async fn focused(&self) -> Result<Option<ElementHandle>, BrowserError> {
        let mut frame = self.top_frame().await?;
        loop {
            let Some(found) = frame.call::<Option<Found>>("focused", json!([])).await? else {
                return Ok(None);
            };

            let handle = frame.handle(found.id);
            if !found.is_frame {
                return Ok(Some(handle));
            }
            frame = handle.content_frame().await?;
        }
    }
}

impl ElementHandle {
    /// Returns, for each of `scopes`, the matches of `query` inside it that a person can see.
    pub async fn find_in_each(
        scopes: &[Self],
        query: &[QueryPart],
    ) -> Result<Vec<Vec<Self>>, BrowserError> {
        let mut found = Vec::new();
        for scope in scopes {
            let matches = narrow_down(vec![scope.clone()], query).await?;
            found.push(Self::keep_seen(&matches, query).await?);
        }
        Ok(found)
    }

    /// Returns those of the `matches` of `query` that a person can see.
    pub async fn keep_seen(
        matches: &[Self],
        query: &[QueryPart],
    ) -> Result<Vec<Self>, BrowserError> {
        let filters = query.last().map_or(&[][..], |part| &part.filters);

        let mut seen = Vec::new();
        for (frame, ids) in group_by_frame(matches) {
            let seen_ids: Vec<u32> = frame.call("keepSeen", json!([ids, filters])).await?;
            seen.extend(seen_ids.into_iter().map(|id| frame.handle(id)));
        }
        Ok(seen)
    }
}

/// Searches for each of `parts` inside the matches so far.
async fn narrow_down(
    mut matches: Vec<ElementHandle>,
    parts: &[QueryPart],
) -> Result<Vec<ElementHandle>, BrowserError> {
    for part in parts {
        let in_matches = search_inside(&matches, part).await?;
        matches = keep_nth(in_matches, part.nth);
    }
    Ok(matches)
}

fn keep_nth(matches: Vec<ElementHandle>, nth: Option<usize>) -> Vec<ElementHandle> {
    match nth {
        Some(nth) => matches.into_iter().skip(nth - 1).take(1).collect(),
        None => matches,
    }
}

/// Returns the matches of `part` inside any of `scopes`.
async fn search_inside(
    scopes: &[ElementHandle],
    part: &QueryPart,
) -> Result<Vec<ElementHandle>, BrowserError> {
    let mut matches: Vec<ElementHandle> = Vec::new();
    for (frame, scope_ids) in group_by_frame(scopes) {
        let mut found = search_frame(frame.clone(), part, Some(scope_ids)).await?;

        // A scope in an outer frame may already have led to the same elements.
        found.retain(|handle| !matches.contains(handle));
        matches.extend(found);
    }
    Ok(matches)
}

/// Searches a frame, or only the elements `scope_ids` in it, and the frames inside those.
fn search_frame(
    frame: Frame,
    part: &QueryPart,
    scope_ids: Option<Vec<u32>>,
) -> BoxFuture<'_, Result<Vec<ElementHandle>, BrowserError>> {
    async move {
        let mut results = search_document(&frame, part, scope_ids.as_deref()).await?;
        if results.iter().all(|found| found.is_frame)
            && frame.open_closed_roots_now_and_then().await?
        {
            results = search_document(&frame, part, scope_ids.as_deref()).await?;
        }

        let mut matches = Vec::new();
        for found in results {
            let handle = frame.handle(found.id);
            if found.is_frame {
                let search =
                    async { search_frame(handle.content_frame().await?, part, None).await };
                matches.extend(skip_if_unavailable(search).await?.unwrap_or_default());
            } else {
                matches.push(handle);
            }
        }
        Ok(matches)
    }
    .boxed()
}

async fn search_document(
    frame: &Frame,
    part: &QueryPart,
    scope_ids: Option<&[u32]>,
) -> Result<Vec<Found>, BrowserError> {
    match frame.call("find", json!([part, scope_ids])).await? {
        SearchResult::Found(results) => Ok(results),
        SearchResult::Invalid(reason) => Err(BrowserError::Refused(reason)),
    }
}

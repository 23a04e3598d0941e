//! Filtering and pagination of lists, which the pages and the API share.

use axum::Json;
use axum::http::{HeaderMap, Uri, header};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::form_urlencoded;

use crate::services::queries::Status;

const DEFAULT_PAGE_SIZE: usize = 50;
const MAX_PAGE_SIZE: usize = 500;

/// The query parameters that narrow a list of skills. An empty one matches every skill.
#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct SkillFilter {
    /// Words that must all be in the skill's id, goal or tags.
    q: String,

    /// A tag that the skill must have.
    tag: String,

    /// `draft`, `new`, `up`, `down`, `stale` or `paused`.
    state: String,
}

impl SkillFilter {
    pub fn matches(&self, status: &Status) -> bool {
        let has_tag = self.tag.is_empty() || status.tags.contains(&self.tag);
        let has_state = self.state.is_empty() || self.state == status.state.name();
        has_tag && has_state && self.matches_words(status)
    }

    fn matches_words(&self, status: &Status) -> bool {
        let tags = status.tags.join(" ");
        let text = format!("{} {} {tags}", status.skill, status.goal).to_lowercase();

        let query = self.q.to_lowercase();
        query.split_whitespace().all(|word| text.contains(word))
    }
}

/// The query parameters that choose one page of a list.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Pagination {
    /// The id of the last item of the previous page.
    pub after: Option<String>,

    /// How many items a page holds: 50 by default, and at most 500.
    limit: Option<usize>,
}

impl Pagination {
    /// Returns the id of the item after which the page starts.
    pub fn cursor(&self) -> Option<&str> {
        self.after.as_deref()
    }

    fn page_size(&self) -> usize {
        let requested = self.limit.unwrap_or(DEFAULT_PAGE_SIZE);
        requested.clamp(1, MAX_PAGE_SIZE)
    }

    /// Returns how many items to fetch: one more than a page, which shows whether another follows.
    pub fn fetch_limit(&self) -> usize {
        self.page_size() + 1
    }

    /// Returns the first page of `items`, which must start after the cursor.
    pub fn page<T>(
        &self,
        uri: &Uri,
        items: impl IntoIterator<Item = T>,
        id_of: impl Fn(&T) -> &str,
    ) -> Page<T> {
        let mut items: Vec<T> = items.into_iter().take(self.fetch_limit()).collect();
        if items.len() <= self.page_size() {
            return Page { items, next: None };
        }

        items.truncate(self.page_size());
        let next = items.last().map(|last| query_with_cursor(uri, id_of(last)));
        Page { items, next }
    }

    /// Returns a page of the skills that match a filter. `statuses` must be sorted by id.
    pub fn page_of_skills<'a>(
        &self,
        uri: &Uri,
        statuses: &'a [Status],
        filter: &SkillFilter,
    ) -> Page<&'a Status> {
        let matching = statuses
            .iter()
            .filter(|status| self.is_after_cursor(&status.skill) && filter.matches(status));
        self.page(uri, matching, |status| &status.skill)
    }

    fn is_after_cursor(&self, id: &str) -> bool {
        self.cursor().is_none_or(|cursor| id > cursor)
    }
}

/// Returns the query string of `uri`, with its `?`, and with `after` set to `cursor`.
fn query_with_cursor(uri: &Uri, cursor: &str) -> String {
    let old_query = uri.query().unwrap_or_default();
    let other_parameters =
        form_urlencoded::parse(old_query.as_bytes()).filter(|(name, _)| name != "after");

    let query = form_urlencoded::Serializer::new(String::new())
        .extend_pairs(other_parameters)
        .append_pair("after", cursor)
        .finish();
    format!("?{query}")
}

/// One page of a list.
///
/// Templates see both fields. The API sends a plain list, with the next page in a `Link` header.
#[derive(Serialize)]
pub struct Page<T> {
    pub items: Vec<T>,

    /// The query string of the next page, if there is one.
    next: Option<String>,
}

impl<T: Serialize> IntoResponse for Page<T> {
    fn into_response(self) -> Response {
        let mut headers = HeaderMap::new();
        if let Some(next) = self.next
            && let Ok(link) = format!("<{next}>; rel=\"next\"").parse()
        {
            headers.insert(header::LINK, link);
        }
        (headers, Json(self.items)).into_response()
    }
}

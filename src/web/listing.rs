//! Filters and pages of lists, which the pages and the API share.

use axum::Json;
use axum::http::{HeaderMap, Uri, header};
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::form_urlencoded;

use crate::pipeline::Status;

const USUAL_PAGE: usize = 50;
const LARGEST_PAGE: usize = 500;

#[derive(Deserialize, JsonSchema)]
pub struct Named {
    /// A skill's id. Its slashes may be written as they are, or as `%2F`.
    pub id: String,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub struct Filter {
    /// Words that are all in its id, goal or tags.
    q: String,
    tag: String,
    /// `draft`, `new`, `up`, `down`, `stale` or `paused`.
    state: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Paging {
    /// The id of the last item of the page before.
    pub after: Option<String>,
    /// By default 50, and at most 500.
    limit: Option<usize>,
}

/// As JSON it is a plain list, with the next page in a `Link` header.
#[derive(Serialize)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// A query string.
    next: Option<String>,
}

impl Filter {
    pub fn takes(&self, status: &Status) -> bool {
        let text =
            format!("{} {} {}", status.skill, status.goal, status.tags.join(" ")).to_lowercase();
        self.q
            .to_lowercase()
            .split_whitespace()
            .all(|word| text.contains(word))
            && (self.tag.is_empty() || status.tags.contains(&self.tag))
            && (self.state.is_empty() || self.state == status.state.name())
    }
}

impl Paging {
    /// One more than a page holds, which shows whether there is another.
    pub fn wanted(&self) -> usize {
        self.limit.unwrap_or(USUAL_PAGE).clamp(1, LARGEST_PAGE) + 1
    }

    /// `items` begin after the cursor.
    pub fn page<T>(
        &self,
        uri: &Uri,
        items: impl IntoIterator<Item = T>,
        id: impl Fn(&T) -> &str,
    ) -> Page<T> {
        let mut items: Vec<T> = items.into_iter().take(self.wanted()).collect();
        let has_more = items.len() == self.wanted();
        items.truncate(self.wanted() - 1);
        let next = items.last().filter(|_| has_more).map(|last| {
            let others = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes())
                .filter(|(name, _)| name != "after");
            format!(
                "?{}",
                form_urlencoded::Serializer::new(String::new())
                    .extend_pairs(others)
                    .append_pair("after", id(last))
                    .finish()
            )
        });
        Page { items, next }
    }

    /// `all` are in the order of their ids.
    pub fn of_skills<'a>(&self, uri: &Uri, all: &'a [Status], filter: &Filter) -> Page<&'a Status> {
        let chosen = all
            .iter()
            .filter(|status| Some(&status.skill) > self.after.as_ref() && filter.takes(status));
        self.page(uri, chosen, |status| &status.skill)
    }
}

impl<T: Serialize> IntoResponse for Page<T> {
    fn into_response(self) -> Response {
        let link = self
            .next
            .and_then(|next| format!("<{next}>; rel=\"next\"").parse().ok());
        (
            HeaderMap::from_iter(link.map(|link| (header::LINK, link))),
            Json(self.items),
        )
            .into_response()
    }
}

//! Reads the changes that maintainers have requested on a pull request.
//!
//! Anyone can comment on a public repository, so no other comments or reviews are used.

use octocrab::Page;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::client::Client;
use super::error::PublishError;
use crate::secret::Scrubbed;

const MAINTAINER_ASSOCIATIONS: [&str; 3] = ["OWNER", "MEMBER", "COLLABORATOR"];
const MAX_REQUEST_CHARS: usize = 4000;

/// The changes that one or more reviews ask for.
pub struct ChangeRequest {
    /// The id of the latest of those reviews.
    pub latest_review_id: u64,

    /// The reviews' bodies, followed by their comments on lines.
    pub text: String,
}

/// What a reviewer who has requested changes is told. The words are in `reply.md`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReviewReply {
    Revised,
    NoModel,
    Suspended,
    FilesChanged,
    Interrupted,

    /// An attempt was made, and this is why nothing came of it.
    Unchanged(Scrubbed),
}

#[derive(Deserialize)]
struct Review {
    id: u64,
    state: String,
    body: Option<String>,
    author_association: String,
    user: Option<User>,
}

#[derive(Deserialize, PartialEq)]
struct User {
    login: String,
}

#[derive(Deserialize)]
struct LineComment {
    pull_request_review_id: Option<u64>,
    path: String,
    diff_hunk: String,
    body: String,
}

/// Returns what maintainers ask for in the reviews whose id is above `after_review`.
pub async fn requested_changes(
    client: &Client<'_>,
    pull_number: u64,
    after_review: u64,
) -> Result<Option<ChangeRequest>, PublishError> {
    let reviews: Vec<Review> = list_all(client, pull_number, "reviews").await?;

    let mut requests = Vec::new();
    for review in outstanding_requests(&reviews) {
        if review.id > after_review && is_by_maintainer(client, review).await? {
            requests.push(review);
        }
    }
    let Some(latest_id) = requests.iter().map(|review| review.id).max() else {
        return Ok(None);
    };

    let comments: Vec<LineComment> = list_all(client, pull_number, "comments").await?;
    Ok(Some(ChangeRequest {
        latest_review_id: latest_id,
        text: request_text(&requests, &comments),
    }))
}

/// Returns the reviews that request changes, and whose author has not approved since.
///
/// `reviews` must be in order of time.
fn outstanding_requests(reviews: &[Review]) -> Vec<&Review> {
    let mut outstanding = Vec::new();
    for review in reviews {
        match review.state.as_str() {
            "CHANGES_REQUESTED" => outstanding.push(review),
            "APPROVED" => outstanding.retain(|request| request.user != review.user),
            _ => {}
        }
    }
    outstanding
}

/// Joins the bodies of the reviews, and those of the line comments that belong to them.
fn request_text(reviews: &[&Review], comments: &[LineComment]) -> String {
    let mut parts: Vec<String> = reviews
        .iter()
        .filter_map(|review| review.body.clone())
        .collect();

    for comment in comments {
        let belongs_to_request = reviews
            .iter()
            .any(|review| comment.pull_request_review_id == Some(review.id));
        if belongs_to_request {
            let line = comment.diff_hunk.lines().last().unwrap_or_default();
            parts.push(format!(
                "On {}, at `{line}`: {}",
                comment.path, comment.body
            ));
        }
    }

    let text = parts.join("\n");
    text.trim().chars().take(MAX_REQUEST_CHARS).collect()
}

async fn is_by_maintainer(client: &Client<'_>, review: &Review) -> Result<bool, PublishError> {
    if MAINTAINER_ASSOCIATIONS.contains(&review.author_association.as_str()) {
        return Ok(true);
    }
    let Some(user) = &review.user else {
        return Ok(false);
    };

    // To most tokens, a private member of the organisation looks like a stranger. So ask for the
    // author's permission too.
    let login = utf8_percent_encode(&user.login, NON_ALPHANUMERIC);
    let path = format!("collaborators/{login}/permission");
    let Some(response) = client.read_optional(client.get::<Value>(&path)).await? else {
        return Ok(false);
    };
    Ok(matches!(
        response["permission"].as_str(),
        Some("write" | "admin")
    ))
}

/// Reads every page of one of a pull request's collections, such as `reviews`.
async fn list_all<T: DeserializeOwned>(
    client: &Client<'_>,
    pull_number: u64,
    collection: &str,
) -> Result<Vec<T>, PublishError> {
    let route = client.route(&format!("pulls/{pull_number}/{collection}?per_page=100"));
    let first_page: Page<T> = client.read(client.api.get(route, None::<&()>)).await?;
    client.read(client.api.all_pages(first_page)).await
}

#[cfg(test)]
mod tests {
    use super::*;

    fn review(id: u64, login: &str, association: &str, state: &str) -> Review {
        Review {
            id,
            state: state.into(),
            body: None,
            author_association: association.into(),
            user: Some(User {
                login: login.into(),
            }),
        }
    }

    #[test]
    fn a_request_is_outstanding_until_its_author_approves() {
        let reviews = [
            review(0, "ada", "OWNER", "CHANGES_REQUESTED"),
            review(1, "eve", "CONTRIBUTOR", "CHANGES_REQUESTED"),
            review(2, "bob", "MEMBER", "CHANGES_REQUESTED"),
            review(3, "bob", "MEMBER", "COMMENTED"),
            review(4, "ada", "OWNER", "APPROVED"),
        ];

        let outstanding = outstanding_requests(&reviews);
        let ids: Vec<u64> = outstanding.iter().map(|review| review.id).collect();
        assert_eq!(ids, [1, 2]);
    }
}

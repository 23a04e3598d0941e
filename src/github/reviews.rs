//! Changes that maintainers request. Anyone can comment on a public repository, so nothing else is read.

use octocrab::Page;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::PublishError;
use super::client::Client;

const MAINTAINERS: [&str; 3] = ["OWNER", "MEMBER", "COLLABORATOR"];
const LONGEST_REQUEST: usize = 4000;

pub struct Requested {
    /// Of the latest review in it.
    pub id: u64,
    pub(super) pull: u64,
    pub text: String,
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

/// What the reviews that came `after` one ask for, with their comments on lines.
pub async fn requested(
    client: &Client<'_>,
    pull: u64,
    after: u64,
) -> Result<Option<Requested>, PublishError> {
    let reviews: Vec<Review> = list(client, pull, "reviews").await?;
    let mut standing = Vec::new();
    for review in unanswered(&reviews).filter(|review| review.id > after) {
        if is_by_a_maintainer(client, review).await? {
            standing.push(review);
        }
    }
    let Some(id) = standing.iter().map(|review| review.id).max() else {
        return Ok(None);
    };
    let mut comments: Vec<LineComment> = list(client, pull, "comments").await?;
    comments.retain(|comment| {
        standing
            .iter()
            .any(|review| comment.pull_request_review_id == Some(review.id))
    });
    let on_lines = comments.iter().map(
        |LineComment {
             path,
             diff_hunk,
             body,
             ..
         }| {
            format!(
                "On {path}, at `{}`: {body}",
                diff_hunk.lines().last().unwrap_or_default()
            )
        },
    );
    let parts: Vec<String> = standing
        .iter()
        .filter_map(|review| review.body.clone())
        .chain(on_lines)
        .collect();
    Ok(Some(Requested {
        id,
        pull,
        text: parts
            .join("\n")
            .trim()
            .chars()
            .take(LONGEST_REQUEST)
            .collect(),
    }))
}

/// A request stands until its author approves. The list is in order of time.
fn unanswered(reviews: &[Review]) -> impl Iterator<Item = &Review> {
    let stands = |(at, review): &(usize, &Review)| {
        review.state == "CHANGES_REQUESTED"
            && !reviews[*at..]
                .iter()
                .any(|later| later.user == review.user && later.state == "APPROVED")
    };
    reviews
        .iter()
        .enumerate()
        .filter(stands)
        .map(|(_, review)| review)
}

/// To most tokens, a private member of the organisation looks like a stranger.
async fn is_by_a_maintainer(client: &Client<'_>, review: &Review) -> Result<bool, PublishError> {
    if MAINTAINERS.contains(&review.author_association.as_str()) {
        return Ok(true);
    }
    let Some(User { login }) = &review.user else {
        return Ok(false);
    };
    let login = percent_encoding::utf8_percent_encode(login, percent_encoding::NON_ALPHANUMERIC);
    let route = format!(
        "/repos/{}/{}/collaborators/{login}/permission",
        client.owner, client.name
    );
    let found: Option<serde_json::Value> =
        client.look_up(client.api.get(route, None::<&()>)).await?;
    Ok(found.is_some_and(|found| found["permission"] == "write" || found["permission"] == "admin"))
}

async fn list<T: DeserializeOwned>(
    client: &Client<'_>,
    pull: u64,
    what: &str,
) -> Result<Vec<T>, PublishError> {
    let route = format!(
        "/repos/{}/{}/pulls/{pull}/{what}?per_page=100",
        client.owner, client.name
    );
    let first: Page<T> = client.read(client.api.get(route, None::<&()>)).await?;
    client.read(client.api.all_pages(first)).await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_stands_until_its_author_approves() {
        let reviews = [
            ("ada", "OWNER", "CHANGES_REQUESTED"),
            ("eve", "CONTRIBUTOR", "CHANGES_REQUESTED"),
            ("bob", "MEMBER", "CHANGES_REQUESTED"),
            ("bob", "MEMBER", "COMMENTED"),
            ("ada", "OWNER", "APPROVED"),
        ];
        let review = |(id, (login, association, state)): (u64, (&str, &str, &str))| Review {
            id,
            state: state.into(),
            body: None,
            author_association: association.into(),
            user: Some(User {
                login: login.into(),
            }),
        };
        let reviews: Vec<Review> = (0..).zip(reviews).map(review).collect();
        assert_eq!(
            unanswered(&reviews)
                .map(|review| review.id)
                .collect::<Vec<_>>(),
            [1, 2]
        );
    }
}

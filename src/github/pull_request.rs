//! Opens, updates and withdraws pull requests. It never merges one.
//!
//! A skill has at most one pull request for a repair, and one for a learned or optimised route.
//! Skills that share a fix share the pull request of the one that it was found for.

use std::collections::HashMap;

use http::StatusCode;
use octocrab::models::pulls::PullRequest;
use octocrab::params::{self, pulls};
use serde_json::json;

use super::branch::{Branch, PushOutcome};
use super::branch_name::BranchNames;
use super::change_set::ChangeSet;
use super::client::{Client, Visibility};
use super::description::{self, DRAFT_MARKER, MARKER_PREFIX, WITHDRAWN_MARKER};
use super::error::{DeclineReason, PublishError};
use super::review_state::ReviewState;
use super::{disclosure, pictures};
use crate::diagnostic::Diagnostic;
use crate::health::ProposalState;
use crate::outcome::{Aim, Proposal, ProposalKind, Repair};

const PAGE_SIZE: u8 = 100;

/// Whether there was an earlier attempt to publish the same change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PublishAttempt {
    First,

    /// The earlier attempt may have opened the pull request, but not added labels and reviewers.
    Retry,
}

/// Puts a repair on its branch, and makes sure that an open pull request describes it.
///
/// `folder` is the workspace's path in the repository.
pub async fn publish(
    client: &Client<'_>,
    folder: &str,
    set: &ChangeSet<'_>,
    attempt: PublishAttempt,
) -> Result<ProposalState, PublishError> {
    let repair = &set.combined;
    let base = client.base_branch().await?;
    let mut branch = Branch::for_repair(client, folder, set).await?;
    let Some(mut repair_on_base) = branch.adapt_repair_to(&base.tip, repair).await? else {
        return Err(checkout_differs_from(base.name));
    };

    if client.visibility == Visibility::Public {
        if let Some((path, disclosure)) = set
            .parts
            .iter()
            .find_map(|part| disclosure::find_in_diff(part.change))
        {
            let path = path.to_owned();
            return Ok(DeclineReason::WouldDisclose { path, disclosure }.into());
        }
        repair_on_base
            .changes
            .retain(|change| !disclosure::is_prose(change));
    }

    let history = list_for_skill(client, &repair.skill, repair.aim).await?;
    if let Some(closed) = find_closed_by_person(&history, set.first().change) {
        let url = url_of(closed);
        return Ok(DeclineReason::ClosedByPerson { url }.into());
    }

    // Reopen before pushing. GitHub does not reopen a pull request whose branch was rewritten while
    // it was closed.
    let open = match history.iter().find(|pull| is_open(pull)) {
        Some(open) => Some(open.clone()),
        None => reopen_withdrawn(client, &history).await?,
    };

    if let Some(open) = &open
        && set.must_be_draft()
    {
        make_draft_or_warn(client, open).await;
    }

    let pushed = branch
        .push(&base.tip, &repair_on_base, &merged_heads(&history))
        .await?;
    if let PushOutcome::Declined(reason) = pushed {
        return Ok(reason.into());
    }

    let wanted = PullRequestContent {
        set,
        head: branch.name(),
        base: base.name,
    };
    let pull = match open {
        Some(open) => update(client, open, &wanted, attempt).await?,
        None => create(client, &wanted).await?,
    };

    Ok(ProposalState::Open(Proposal {
        kind: ProposalKind::PullRequest,
        location: url_of(&pull),
    }))
}

/// Closes our open pull requests for a skill, and returns how the latest has ended.
///
/// The reason is added to the body in the same call that closes the pull request, so that a crash
/// cannot leave one without the other.
pub async fn withdraw(
    client: &Client<'_>,
    skill: &str,
    aim: Aim,
    reason: &str,
) -> Result<ReviewState, PublishError> {
    let history = list_for_skill(client, skill, aim).await?;
    let pulls = client.pulls();
    for pull in history.iter().filter(|pull| is_open(pull) && is_ours(pull)) {
        let close = pulls
            .update(pull.number)
            .body(description::withdrawn_body(body_of(pull), reason))
            .state(pulls::State::Closed);
        client.write(close.send()).await?;
    }

    let latest = history.iter().max_by_key(|pull| pull.number);
    Ok(match latest.map(ReviewState::of) {
        None | Some(ReviewState::Open) => ReviewState::Withdrawn,
        Some(ended) => ended,
    })
}

/// What a pull request should hold, and which branches it should join.
struct PullRequestContent<'a> {
    set: &'a ChangeSet<'a>,
    head: &'a str,
    base: &'a str,
}

/// Writes the body. The pictures that it shows are uploaded first, if nobody else could see them.
async fn write_body(client: &Client<'_>, set: &ChangeSet<'_>) -> String {
    let mut picture_urls = HashMap::new();
    if client.visibility == Visibility::Private {
        match pictures::upload(client, &set.first().change.digest(), &set.pictures).await {
            Ok(urls) => picture_urls = urls,
            Err(error) => tracing::warn!("the pull request has no pictures: {error}"),
        }
    }
    description::body(set, client.visibility, &picture_urls).into_inner()
}

async fn create(
    client: &Client<'_>,
    wanted: &PullRequestContent<'_>,
) -> Result<PullRequest, PublishError> {
    let title = description::title(wanted.set);
    let body = write_body(client, wanted.set).await;
    let pulls = client.pulls();
    let request = |is_draft: bool| {
        pulls
            .create(&title, wanted.head, wanted.base)
            .body(&body)
            .draft(is_draft)
            .send()
    };

    let wants_draft = client.settings.draft || wanted.set.must_be_draft();
    let pull = match client.write(request(wants_draft)).await {
        // Not every GitHub plan has drafts.
        Err(error) if wants_draft && error.has_status(StatusCode::UNPROCESSABLE_ENTITY) => {
            client.write(request(false)).await?
        }
        result => result?,
    };

    add_labels_and_reviewers_or_warn(client, &pull).await;
    Ok(pull)
}

/// Brings an open pull request up to date, unless a person opened it.
async fn update(
    client: &Client<'_>,
    mut pull: PullRequest,
    wanted: &PullRequestContent<'_>,
    attempt: PublishAttempt,
) -> Result<PullRequest, PublishError> {
    if !is_ours(&pull) {
        return Ok(pull);
    }

    // This comes first, as the new body no longer shows that it was we who made it a draft.
    let is_our_draft =
        pull.draft == Some(true) && body_of(&pull).contains(DRAFT_MARKER) && !client.settings.draft;
    if is_our_draft
        && !wanted.set.must_be_draft()
        && let Some(id) = &pull.node_id
    {
        client.set_draft(id, false).await?;
    }

    let is_up_to_date = body_of(&pull).contains(&description::markers(wanted.set))
        && !is_withdrawn(&pull)
        && pull.base.ref_field == wanted.base;
    if !is_up_to_date {
        let pulls = client.pulls();
        let mut edit = pulls
            .update(pull.number)
            .body(write_body(client, wanted.set).await)
            .base(wanted.base);
        if pull
            .title
            .as_ref()
            .is_some_and(|title| description::is_our_title(title))
        {
            edit = edit.title(description::title(wanted.set));
        }
        pull = client.write(edit.send()).await?;
    }

    if attempt == PublishAttempt::Retry {
        add_labels_and_reviewers_or_warn(client, &pull).await;
    }
    Ok(pull)
}

/// Makes a pull request a draft, unless we have before and a person has marked it ready.
///
/// Not every GitHub plan has drafts, and the body warns too, so a failure is only logged.
async fn make_draft_or_warn(client: &Client<'_>, pull: &PullRequest) {
    if pull.draft == Some(true) || body_of(pull).contains(DRAFT_MARKER) || !is_ours(pull) {
        return;
    }
    if let Some(id) = &pull.node_id
        && let Err(error) = client.set_draft(id, true).await
    {
        tracing::warn!("{} is no draft: {error}", url_of(pull));
    }
}

/// Reopens the latest pull request if we withdrew it, so that a flapping site does not get a new
/// one each time.
async fn reopen_withdrawn(
    client: &Client<'_>,
    history: &[PullRequest],
) -> Result<Option<PullRequest>, PublishError> {
    let Some(latest) = history.iter().max_by_key(|pull| pull.number) else {
        return Ok(None);
    };
    if is_merged(latest) || !is_withdrawn(latest) {
        return Ok(None);
    }

    let pulls = client.pulls();
    let reopen = pulls.update(latest.number).state(pulls::State::Open);
    match client.write(reopen.send()).await {
        Ok(reopened) => Ok(Some(reopened)),
        // Its branch was deleted.
        Err(error) if error.has_status(StatusCode::UNPROCESSABLE_ENTITY) => Ok(None),
        Err(error) => Err(error),
    }
}

/// A pull request is useful without labels and reviewers, so a failure here is only logged.
async fn add_labels_and_reviewers_or_warn(client: &Client<'_>, pull: &PullRequest) {
    if let Err(error) = add_labels_and_reviewers(client, pull.number).await {
        tracing::warn!("{} has no labels or reviewers: {error}", url_of(pull));
    }
}

async fn add_labels_and_reviewers(client: &Client<'_>, number: u64) -> Result<(), PublishError> {
    let labels = &client.settings.labels;
    if !labels.is_empty() {
        let issues = client.api.issues(&client.owner, &client.name);
        client.write(issues.add_labels(number, labels)).await?;
    }

    let reviewers = &client.settings.reviewers;
    if reviewers.is_empty() {
        return Ok(());
    }

    let mut people = Vec::new();
    let mut teams = Vec::new();
    for reviewer in reviewers {
        let name = reviewer.trim_start_matches('@');
        match name.split_once('/') {
            Some((_organisation, team)) => teams.push(team),
            None => people.push(name),
        }
    }

    let path = format!("pulls/{number}/requested_reviewers");
    let body = json!({"reviewers": people, "team_reviewers": teams});
    client.write(client.post(&path, &body)).await?;
    Ok(())
}

/// Lists the open and closed pull requests from a skill's branch, under either of its names.
async fn list_for_skill(
    client: &Client<'_>,
    skill: &str,
    aim: Aim,
) -> Result<Vec<PullRequest>, PublishError> {
    let names = BranchNames::new(client.settings, skill, aim);

    let mut history = list_for_branch(client, &names.usual).await?;
    if names.flat != names.usual {
        history.extend(list_for_branch(client, &names.flat).await?);
    }
    Ok(history)
}

async fn list_for_branch(
    client: &Client<'_>,
    branch: &str,
) -> Result<Vec<PullRequest>, PublishError> {
    let pulls = client.pulls();
    let list = pulls
        .list()
        .state(params::State::All)
        .head(format!("{}:{branch}", client.owner))
        .per_page(PAGE_SIZE);
    let first_page = client.read(list.send()).await?;

    let mut found = client.read(client.api.all_pages(first_page)).await?;
    found.retain(|pull| pull.head.ref_field == branch);
    Ok(found)
}

/// Finds a pull request with the same change that a person closed without merging.
fn find_closed_by_person<'a>(
    history: &'a [PullRequest],
    repair: &Repair,
) -> Option<&'a PullRequest> {
    let marker = description::marker(repair);
    history.iter().find(|pull| {
        ReviewState::of(pull) == ReviewState::ClosedByPerson && body_of(pull).contains(&marker)
    })
}

/// Returns the head commit of each merged pull request.
fn merged_heads(history: &[PullRequest]) -> Vec<&str> {
    history
        .iter()
        .filter(|pull| is_merged(pull))
        .map(|pull| pull.head.sha.as_str())
        .collect()
}

fn checkout_differs_from(base: &str) -> PublishError {
    let message = format!("the skill's files on {base} are not the ones that were repaired");
    Diagnostic::new(message)
        .help("push or pull, so that this checkout and that branch agree")
        .into()
}

fn is_open(pull: &PullRequest) -> bool {
    ReviewState::of(pull) == ReviewState::Open
}

fn is_merged(pull: &PullRequest) -> bool {
    ReviewState::of(pull) == ReviewState::Merged
}

fn is_ours(pull: &PullRequest) -> bool {
    body_of(pull).contains(MARKER_PREFIX)
}

fn is_withdrawn(pull: &PullRequest) -> bool {
    body_of(pull).contains(WITHDRAWN_MARKER)
}

fn body_of(pull: &PullRequest) -> &str {
    pull.body.as_deref().unwrap_or_default()
}

fn url_of(pull: &PullRequest) -> String {
    match &pull.html_url {
        Some(url) => url.to_string(),
        None => pull.url.clone(),
    }
}

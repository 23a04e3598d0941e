//! One pull request for each skill. It is opened, updated and withdrawn, and never merged.

use octocrab::models::IssueState;
use octocrab::models::pulls::PullRequest;
use octocrab::params::{self, pulls};

use super::branch::Branch;
use super::client::{Client, Visibility};
use super::{Offered, PublishError, description};
use crate::diagnostic::Diagnostic;
use crate::outcome::{Aim, Proposal, ProposalKind, Repair, Run};

pub async fn propose(
    client: &Client<'_>,
    folder: &str,
    repair: &Repair,
    run: Option<&Run>,
    is_retry: bool,
) -> Result<Offered, PublishError> {
    let (base_name, base) = client.base().await?;
    let mut branch = Branch::of(client, folder, repair).await?;
    let Some(committed) = branch.as_committed(&base, repair).await? else {
        let error = Diagnostic::new(format!(
            "the skill's files on {base_name} are not the ones that were repaired"
        ));
        return Err(error
            .help("push or pull, so that this checkout and that branch agree")
            .into());
    };
    if client.visibility == Visibility::Public
        && let Some((path, output)) = description::output_quoted_in_diff(repair)
    {
        let why = format!(
            "the repository is not private, and {path} would quote the value of `{output}`"
        );
        return Ok(Offered::Declined(why));
    }

    let earlier = of_skill(client, &repair.skill, repair.aim).await?;
    let mark = description::mark(repair);
    let turned_down = |pull: &&PullRequest| {
        !is_open(pull)
            && pull.merged_at.is_none()
            && !says(pull, description::WITHDRAWN)
            && says(pull, &mark)
    };
    if let Some(pull) = earlier.iter().find(turned_down) {
        return Ok(Offered::Declined(format!(
            "a person closed {}, which had the same change",
            link(pull)
        )));
    }
    let merged: Vec<&str> = earlier
        .iter()
        .filter(|pull| pull.merged_at.is_some())
        .map(|pull| pull.head.sha.as_str())
        .collect();
    // GitHub will not reopen a pull request whose branch was rewritten while it was closed, so this comes first.
    let open = match earlier.iter().find(|pull| is_open(pull)) {
        Some(open) => Some(open.clone()),
        None => reopen(client, &earlier).await?,
    };
    if let Err(why) = branch.carry(&base, &committed, &merged).await? {
        return Ok(Offered::Declined(why));
    }

    let pulls = client.api.pulls(&client.owner, &client.name);
    let body = description::body(repair, run, client.visibility).into_inner();
    let (pull, is_bare) = match open {
        Some(theirs) if !says(&theirs, description::MARK) => (theirs, false),
        Some(open)
            if says(&open, &mark)
                && !says(&open, description::WITHDRAWN)
                && open.base.ref_field == base_name =>
        {
            (open, is_retry)
        }
        Some(open) => (
            client
                .write(pulls.update(open.number).body(body).base(base_name).send())
                .await?,
            is_retry,
        ),
        None => {
            let create = |draft| {
                client.write(
                    pulls
                        .create(description::title(repair), &branch.name, base_name)
                        .body(&body)
                        .draft(draft)
                        .send(),
                )
            };
            match create(client.settings.draft).await {
                // Not every plan has drafts.
                Err(trouble) if client.settings.draft && trouble.status == Some(422) => {
                    (create(false).await?, true)
                }
                created => (created?, true),
            }
        }
    };
    if is_bare && let Err(trouble) = decorate(client, pull.number).await {
        tracing::warn!("{} has no labels or reviewers: {trouble}", link(&pull));
    }
    Ok(Offered::Open(Proposal {
        kind: ProposalKind::PullRequest,
        location: link(&pull),
    }))
}

/// A site that flaps gets its last pull request back, if it was we who closed it.
async fn reopen(
    client: &Client<'_>,
    earlier: &[PullRequest],
) -> Result<Option<PullRequest>, PublishError> {
    let latest = earlier.iter().max_by_key(|pull| pull.number);
    let Some(pull) =
        latest.filter(|pull| pull.merged_at.is_none() && says(pull, description::WITHDRAWN))
    else {
        return Ok(None);
    };
    let pulls = client.api.pulls(&client.owner, &client.name);
    match client
        .write(pulls.update(pull.number).state(pulls::State::Open).send())
        .await
    {
        // Its branch is gone.
        Err(trouble) if trouble.status == Some(422) => Ok(None),
        reopened => reopened.map(Some),
    }
}

fn says(pull: &PullRequest, mark: &str) -> bool {
    pull.body.as_deref().is_some_and(|body| body.contains(mark))
}

/// The reason goes into the body, in the same call that closes it, so that no crash can leave one without the other.
pub async fn withdraw(client: &Client<'_>, skill: &str, why: &str) -> Result<(), PublishError> {
    let pulls = client.api.pulls(&client.owner, &client.name);
    for pull in of_skill(client, skill, Aim::Repair)
        .await?
        .into_iter()
        .filter(is_open)
    {
        if let Some(body) = pull.body.filter(|body| body.contains(description::MARK)) {
            client
                .write(
                    pulls
                        .update(pull.number)
                        .body(description::withdrawn(&body, why))
                        .state(pulls::State::Closed)
                        .send(),
                )
                .await?;
        }
    }
    Ok(())
}

/// The number of the open pull request that carries a change.
pub async fn open_for(client: &Client<'_>, repair: &Repair) -> Result<Option<u64>, PublishError> {
    let all = of_skill(client, &repair.skill, repair.aim).await?;
    Ok(all.into_iter().find(is_open).map(|pull| pull.number))
}

async fn decorate(client: &Client<'_>, number: u64) -> Result<(), PublishError> {
    let Client {
        api,
        owner,
        name,
        settings,
        ..
    } = client;
    if !settings.labels.is_empty() {
        client
            .write(api.issues(owner, name).add_labels(number, &settings.labels))
            .await?;
    }
    if !settings.reviewers.is_empty() {
        let names = settings
            .reviewers
            .iter()
            .map(|name| name.trim_start_matches('@'));
        let people: Vec<&str> = names.clone().filter(|name| !name.contains('/')).collect();
        let teams: Vec<&str> = names
            .filter_map(|name| Some(name.split_once('/')?.1))
            .collect();
        let (route, body) = (
            format!("/repos/{owner}/{name}/pulls/{number}/requested_reviewers"),
            serde_json::json!({"reviewers": people, "team_reviewers": teams}),
        );
        client
            .write(api.post::<_, serde_json::Value>(route, Some(&body)))
            .await?;
    }
    Ok(())
}

/// The pull requests from a skill's branch, under either of its names.
async fn of_skill(
    client: &Client<'_>,
    skill: &str,
    aim: Aim,
) -> Result<Vec<PullRequest>, PublishError> {
    let [usual, flat] = client.settings.branch_names(skill, aim);
    let mut all = of_branch(client, &usual).await?;
    if flat != usual {
        all.extend(of_branch(client, &flat).await?);
    }
    Ok(all)
}

async fn of_branch(client: &Client<'_>, branch: &str) -> Result<Vec<PullRequest>, PublishError> {
    let (owner, pulls) = (&client.owner, client.api.pulls(&client.owner, &client.name));
    let first = client
        .read(
            pulls
                .list()
                .state(params::State::All)
                .head(format!("{owner}:{branch}"))
                .per_page(100)
                .send(),
        )
        .await?;
    let mut all = client.read(client.api.all_pages(first)).await?;
    all.retain(|pull| pull.head.ref_field == branch);
    Ok(all)
}

fn is_open(pull: &PullRequest) -> bool {
    pull.state == Some(IssueState::Open)
}

fn link(pull: &PullRequest) -> String {
    pull.html_url
        .as_ref()
        .map_or_else(|| pull.url.clone(), ToString::to_string)
}

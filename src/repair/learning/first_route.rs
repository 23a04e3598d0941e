//! The learning loop for a first route. It goes on after a pass for as long as the route improves.

use std::cmp::Ordering;

use tokio::time::Instant;

use super::acceptance::{ProvenRoute, prove_route, review_route};
use super::iteration::{LearningLoop, OpenIteration};
use super::replay::find_replayable_route;
use super::score::Rank;
use crate::agent::AgentContext;
use crate::diagnostic::counted;
use crate::outcome::Repair;
use crate::repair::job::Job;
use crate::repair::proof::brittle_targets;
use crate::repair::rejection::Rejection;

/// How many steps a target by markup or position counts for.
const STEPS_PER_BRITTLE_TARGET: usize = 2;

/// A route that failed on another date costs more than any other.
const COST_OF_FAILED_DATE: usize = 1000;

/// The share of the time that is left which the search for a better route may take.
const SHARE_FOR_IMPROVING: f64 = 0.7;

/// Iterates until a route is proven, and then looks for a better one.
pub async fn learn_first_route(
    job: &Job<'_>,
    agent_context: &AgentContext,
    mut learning: LearningLoop<'_>,
) -> Result<Repair, Rejection> {
    let (mut best, iteration, duration) = loop {
        let started = Instant::now();
        let mut iteration = learning.begin().await?;
        if let Some(route) = proven_route(job, agent_context, &mut iteration).await {
            break (route, iteration, started.elapsed());
        }

        let rank = Rank::failed(iteration.summary.score);
        learning.rank(&mut iteration, rank);
        if let Some(reason) = learning.end(iteration).await? {
            return Err(learning.give_up(reason));
        }
    };

    // The first route is reviewed at once, so that nothing which happens later can lose it.
    let first = review_route(job, agent_context, &best, &learning.best_notes()).await;
    let time_to_improve = agent_context.meter.time_left().mul_f64(SHARE_FOR_IMPROVING);

    // The proof of each further route would take the irreversible step once more.
    if first.is_err() || job.runner.has_committed() || time_to_improve < duration {
        learning.record(&iteration);
        return first;
    }
    let first = first?;

    let improving = improve(job, agent_context, &mut learning, iteration, &mut best);
    if let Ok(Err(rejection)) = tokio::time::timeout(time_to_improve, improving).await {
        tracing::debug!("no better route was looked for: {rejection}");
    }

    let notes = learning.best_notes();
    if best.changes_with(job, &notes) == first.changes {
        return Ok(first);
    }
    Ok(review_route(job, agent_context, &best, &notes)
        .await
        .unwrap_or(first))
}

/// Replaces `best` with each better route, until an iteration brings none or the teacher stops.
async fn improve(
    job: &Job<'_>,
    agent_context: &AgentContext,
    learning: &mut LearningLoop<'_>,
    mut iteration: OpenIteration,
    best: &mut ProvenRoute,
) -> Result<(), Rejection> {
    learning.rank(&mut iteration, rank_of(best));
    loop {
        learning.keep_notes();
        if learning.end(iteration).await?.is_some() {
            return Ok(());
        }

        iteration = learning.begin().await?;
        let route = proven_route(job, agent_context, &mut iteration).await;
        let rank = route
            .as_ref()
            .map_or(Rank::failed(iteration.summary.score), rank_of);
        match route {
            Some(route) if learning.rank(&mut iteration, rank) == Ordering::Greater => {
                *best = route
            }
            _ => {
                iteration.summary.reverted = true;
                learning.record(&iteration);
                return iteration.episode.fatal_error.map_or(Ok(()), Err);
            }
        }
    }
}

/// Replays and proves the route of an iteration that passed, and notes what came of that.
async fn proven_route(
    job: &Job<'_>,
    agent_context: &AgentContext,
    iteration: &mut OpenIteration,
) -> Option<ProvenRoute> {
    if iteration.episode.failure.is_some() {
        return None;
    }

    let recording = &iteration.episode.recording;
    let proven = match find_replayable_route(job, &agent_context.skill_index, recording).await {
        Ok(route) => prove_route(job, route).await,
        Err(failure) => Err(failure),
    };
    match proven {
        Ok(route) => {
            iteration.mark_passed("the route was proven");
            let episode = &mut iteration.episode;
            episode.findings.push(describe_route(&route));
            if !episode.gotchas.is_empty() {
                episode.findings.push(format!(
                    "These gotchas are noted already:\n{}",
                    episode.gotchas.join("\n")
                ));
            }
            Some(route)
        }
        Err(failure) => {
            iteration.mark_rejected(failure.rejection, &failure.finding);
            None
        }
    }
}

fn rank_of(route: &ProvenRoute) -> Rank {
    let steps = route
        .new_skill
        .as_ref()
        .map_or(&[][..], |skill| &skill.steps);
    let mut cost = steps.len() + STEPS_PER_BRITTLE_TARGET * brittle_targets(steps);
    if route.failure_on_other_date.is_some() {
        cost += COST_OF_FAILED_DATE;
    }
    Rank::passed(cost as f64)
}

fn describe_route(route: &ProvenRoute) -> String {
    let steps = route
        .new_skill
        .as_ref()
        .map_or(&[][..], |skill| &skill.steps);
    let mut lines = vec![format!(
        "Its route has {}, and {} by markup or position:",
        counted(steps.len(), "step"),
        counted(brittle_targets(steps), "target")
    )];
    lines.extend(steps.iter().map(|planned| planned.step.describe()));
    lines.extend(route.failure_on_other_date.clone());
    lines.join("\n")
}

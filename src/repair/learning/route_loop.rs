//! The learning loop that repairs or optimises a route: attempt, replay, rank, teach.

use std::cmp::Ordering;

use itertools::Itertools;

use super::acceptance::accept_route;
use super::iteration::LearningLoop;
use super::replay::find_replayable_route;
use super::score::Rank;
use crate::agent::AgentContext;
use crate::outcome::{Gain, Repair};
use crate::repair::job::Job;
use crate::repair::rejection::Rejection;

/// Iterates until a route is proven. To optimize, it goes on until the loop stops, and then proves
/// the best route that it found.
pub async fn learn_route(
    job: &Job<'_>,
    agent_context: &AgentContext,
    mut learning: LearningLoop<'_>,
) -> Result<Repair, Rejection> {
    let mut best = None;

    let stop_reason = loop {
        let mut iteration = learning.begin().await?;
        let notes = learning.notes().clone();
        let mut rank = Rank::failed(iteration.summary.score);
        let mut measured_route = None;

        if iteration.episode.failure.is_none() {
            let recording = &iteration.episode.recording;
            match find_replayable_route(job, &agent_context.skill_index, recording).await {
                Err(failure) => iteration.mark_rejected(failure.rejection, &failure.finding),
                Ok(route) => match route.measurement() {
                    // A later iteration may do better, so the proof waits for the end of the loop.
                    Some(measurement) => {
                        rank.passed = true;
                        rank.relative_cost = measurement.relative_cost;
                        iteration.mark_passed(&describe_gains(&measurement.gains));
                        measured_route = Some(route);
                    }
                    None => match accept_route(job, agent_context, route, &notes).await {
                        Ok(repair) => {
                            iteration.mark_passed("the route was proven");
                            learning.record(&iteration);
                            return Ok(repair);
                        }
                        Err(failure) => {
                            iteration.mark_rejected(failure.rejection, &failure.finding)
                        }
                    },
                },
            }
        }

        let is_best_so_far = learning.rank(&mut iteration, rank) == Ordering::Greater;
        if is_best_so_far && rank.beats_current(job.request.aim) {
            best = measured_route.map(|route| (route, notes));
        }
        if let Some(reason) = learning.end(iteration).await? {
            break reason;
        }
    };

    match best {
        Some((route, notes)) => {
            let accepted = accept_route(job, agent_context, route, &notes).await;
            accepted.map_err(|failure| failure.rejection)
        }
        None => Err(learning.give_up(stop_reason)),
    }
}

fn describe_gains(gains: &[Gain]) -> String {
    gains
        .iter()
        .map(|gain| format!("{} {}, from {}", gain.what, gain.after, gain.before))
        .join("; ")
}

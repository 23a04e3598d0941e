//! The entry point of learning.

use super::acceptance::accept_route;
use super::iteration::LearningLoop;
use super::log::IterationLog;
use super::replay::find_replayable_route;
use super::{first_route, route_loop, text_loop};
use crate::agent::{AgentContext, HeadStart};
use crate::outcome::{Aim, Repair};
use crate::repair::job::Job;
use crate::repair::proof::check_front_page_fails;
use crate::repair::rejection::Rejection;

/// Has the models find the change that the job asks for, and returns it proven and reviewed.
pub async fn learn(
    job: &Job<'_>,
    agent_context: &AgentContext,
    log: &IterationLog,
    head_start: Option<HeadStart>,
) -> Result<Repair, Rejection> {
    let request = &job.request;
    let mut learning = LearningLoop::new(job, agent_context, log, head_start);

    // No model is paid for what could never be proven. The proof of a repaired route tries the
    // contract on that route's own first page instead.
    let repairs_route = request.aim == Aim::Repair && !job.changes_text();
    if !request.is_drafting && !repairs_route {
        check_front_page_fails(job).await?;
    }

    if !request.seed.is_empty() {
        match find_replayable_route(job, &agent_context.skill_index, &request.seed).await {
            Ok(route) => {
                let accepted = accept_route(job, agent_context, route, learning.notes()).await;
                return accepted.map_err(|failure| failure.rejection);
            }
            Err(failure) if failure.rejection.is_final() => return Err(failure.rejection),
            Err(failure) => tracing::debug!("{}", failure.rejection),
        }
    }

    if request.change_request.is_some()
        && let Some(reason) = learning.consult_teacher(None).await?
    {
        return Err(Rejection::NotStarted(reason));
    }

    if job.changes_text() {
        Box::pin(text_loop::learn_text(job, agent_context, learning)).await
    } else if request.aim == Aim::Learn {
        Box::pin(first_route::learn_first_route(job, agent_context, learning)).await
    } else {
        Box::pin(route_loop::learn_route(job, agent_context, learning)).await
    }
}

//! Runs the check of a skill that is due, on this machine.

use crate::clock;
use crate::outcome::Run;
use crate::records::RunRecord;
use crate::services::checks::Trigger;
use crate::services::notifications::reset_store_alarm;
use crate::services::{ServiceError, Services};

/// Checks a skill for its slot. Returns `None` if it is paused, in a quiet window or on hold.
pub async fn serve_slot(services: &Services, id: &str) -> Result<Option<RunRecord>, ServiceError> {
    let result = check_if_allowed(services, id).await;
    match &result {
        Ok(Some(record)) => {
            reset_store_alarm(&services.workspace().state).await;
            log_check(&record.run);
        }
        Err(ServiceError::Store(error)) => services.store_alarm().raise(error).await,
        Ok(None) | Err(ServiceError::Config(_)) => {}
    }
    result
}

async fn check_if_allowed(
    services: &Services,
    id: &str,
) -> Result<Option<RunRecord>, ServiceError> {
    // A run that cannot be recorded would be due again at once.
    services.workspace().state.ensure_free_space()?;

    let turn = services.credentials().wait_for_turn(id).await?;
    if !services.scheduling().may_visit(id, clock::now()).await? {
        return Ok(None);
    }

    let record = services.checks().check(id, Trigger::Schedule).await?;
    turn.end(&record.run);
    Ok(Some(record))
}

/// Writes the result of a check to the log.
pub fn log_check(run: &Run) {
    let message = match &run.message {
        Some(message) => format!("checked: {message}"),
        None => "checked".to_owned(),
    };
    tracing::info!(
        skill = run.skill,
        environment = run.environment,
        run = run.run,
        verdict = run.verdict.name(),
        cause = run.cause.map(|cause| cause.name()),
        duration_ms = run.duration_ms,
        "{message}"
    );
}

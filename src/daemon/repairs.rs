//! Starts the repairs that are due, several at a time. It alone knows which are running.

use std::collections::HashMap;

use tokio::task::{Id, JoinError, JoinSet};
use tokio::time::{Instant, sleep};

use super::pacing::{POLL_INTERVAL, wait_while_idle};
use super::state::DaemonState;
use crate::services::repairs::{DueRepair, RunningRepair};
use crate::services::{ServiceError, Services};

/// Runs repairs as tasks, which end when this is dropped.
#[derive(Default)]
struct RepairDispatcher {
    tasks: JoinSet<Result<(), ServiceError>>,
    running: HashMap<Id, RunningRepair>,
}

/// Repairs each incident as its repair falls due.
pub async fn repair_for_ever(state: &DaemonState) {
    let mut dispatcher = RepairDispatcher::default();
    let mut last_error = None;
    loop {
        let result = match dispatcher.start_due(&state.services()).await {
            Ok(()) => dispatcher.wait().await,
            Err(error) => Err(error),
        };

        let error = result.err().map(|error| error.to_string());
        if let Some(message) = &error {
            if error != last_error {
                tracing::error!("cannot repair: {message}");
            }
            sleep(POLL_INTERVAL).await;
        }
        last_error = error;

        if dispatcher.tasks.is_empty() {
            sleep(POLL_INTERVAL).await;
            wait_while_idle(state.services().store()).await;
        }
    }
}

/// Repairs incidents until none is due. After an error, the running repairs end and no other starts.
pub async fn repair_all_due(services: &Services) -> Result<(), ServiceError> {
    let mut dispatcher = RepairDispatcher::default();
    let mut result = Ok(());
    loop {
        if result.is_ok() {
            result = dispatcher.start_due(services).await;
        }
        if dispatcher.tasks.is_empty() {
            return result;
        }
        result = result.and(dispatcher.wait().await);
    }
}

impl RepairDispatcher {
    async fn start_due(&mut self, services: &Services) -> Result<(), ServiceError> {
        for environment in services.of_served_environments() {
            for due in environment.repair_queue().due().await? {
                let running: Vec<&RunningRepair> = self.running.values().collect();
                if due.may_start(
                    &running,
                    environment.workspace().settings.concurrency_limits(),
                ) {
                    self.start(environment.clone(), due);
                }
            }
        }
        Ok(())
    }

    fn start(&mut self, services: Services, due: DueRepair) {
        let running = due.started_at(Instant::now());
        let task = self
            .tasks
            .spawn(async move { Box::pin(services.incident_repairs().repair(due)).await });
        self.running.insert(task.id(), running);
    }

    /// Waits until a repair ends, or it is time to look whether another may start.
    async fn wait(&mut self) -> Result<(), ServiceError> {
        let Ok(Some(ended)) =
            tokio::time::timeout(POLL_INTERVAL, self.tasks.join_next_with_id()).await
        else {
            return Ok(());
        };
        let (task, result) =
            ended.unwrap_or_else(|panic: JoinError| std::panic::resume_unwind(panic.into_panic()));
        self.running.remove(&task);
        result
    }
}

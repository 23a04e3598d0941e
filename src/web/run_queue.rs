//! Limits how many runs the API's callers can have under way, and how many can wait.

use std::sync::Arc;

use axum::http::StatusCode;
use tokio::sync::Semaphore;
use tokio_util::task::TaskTracker;

use super::problem::Problem;
use crate::services::ServiceError;

/// How many callers may wait for their turn, beside those whose runs are under way.
const MAX_WAITING: usize = 32;

/// A bounded queue of the runs that callers have asked for.
#[derive(Clone)]
pub struct RunQueue {
    /// The daemon waits for these tasks when it shuts down.
    tasks: TaskTracker,

    /// Each run that is waiting or under way holds one permit.
    admitted: Arc<Semaphore>,

    /// Each run that is under way holds one permit.
    running: Arc<Semaphore>,
}

impl RunQueue {
    pub fn new(max_running: usize, tasks: TaskTracker) -> Self {
        Self {
            tasks,
            admitted: Arc::new(Semaphore::new(max_running + MAX_WAITING)),
            running: Arc::new(Semaphore::new(max_running)),
        }
    }

    /// Waits for a turn, and then awaits `run`. A full queue gives a 503 at once.
    ///
    /// A run that has started goes on to its end even if its caller disconnects, because it may be
    /// half-way through an order. A run that is still waiting is dropped with its caller.
    pub async fn run_to_completion<T: Send + 'static>(
        &self,
        run: impl Future<Output = Result<T, ServiceError>> + Send + 'static,
    ) -> Result<T, Problem> {
        let Ok(admitted_permit) = Arc::clone(&self.admitted).try_acquire_owned() else {
            return Err(Problem::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "too many runs are waiting; try again shortly",
            ));
        };
        let running_permit = Arc::clone(&self.running).acquire_owned().await;

        let task = self.tasks.spawn(async move {
            let _permits = (admitted_permit, running_permit);
            run.await
        });
        match task.await {
            Ok(result) => result.map_err(Problem::from),
            Err(panic) => Err(Problem::internal(panic.to_string())),
        }
    }
}

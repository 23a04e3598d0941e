//! What every handler has at hand.

use std::sync::Arc;

use axum::http::StatusCode;
use serde::Serialize;
use tokio::sync::{Semaphore, watch};
use tokio_util::task::TaskTracker;

use super::problem::Problem;
use crate::pipeline::{Error, Pipeline};

/// Callers who may wait for their turn, beside those whose runs are under way.
const MOST_WAITING: usize = 32;

/// A site that the visitor may break, as the demo has.
#[async_trait::async_trait]
pub trait Stage: Send + Sync {
    fn address(&self) -> &str;
    async fn levers(&self, pipeline: &Pipeline) -> Result<Vec<Lever>, Error>;
    async fn pull(&self, lever: &str, pipeline: &Pipeline) -> Result<(), Error>;
}

#[derive(Serialize)]
pub struct Lever {
    pub name: &'static str,
    pub label: &'static str,
}

#[derive(Clone)]
pub struct AppState {
    pipeline: watch::Receiver<Pipeline>,
    pub stage: Option<Arc<dyn Stage>>,
    work: TaskTracker,
    admitted: Arc<Semaphore>,
    running: Arc<Semaphore>,
}

impl AppState {
    pub fn new(
        pipeline: watch::Receiver<Pipeline>,
        stage: Option<Arc<dyn Stage>>,
        work: TaskTracker,
    ) -> Self {
        let [at_once, _] = pipeline.borrow().workspace.settings.caps();
        let [admitted, running] =
            [at_once + MOST_WAITING, at_once].map(|count| Arc::new(Semaphore::new(count)));
        Self {
            pipeline,
            stage,
            work,
            admitted,
            running,
        }
    }

    /// Over the files as they are now.
    pub fn pipeline(&self) -> Pipeline {
        self.pipeline.borrow().clone()
    }

    /// The same, if it has this skill.
    pub fn pipeline_with(&self, id: &str) -> Result<Pipeline, Problem> {
        Some(self.pipeline())
            .filter(|pipeline| pipeline.workspace.skills.contains_key(id))
            .ok_or_else(|| Problem::absent("skill", id))
    }

    /// A run goes on to its end if its caller hangs up, as it may be half-way through an order.
    pub async fn see_through<T: Send + 'static>(
        &self,
        run: impl Future<Output = Result<T, Error>> + Send + 'static,
    ) -> Result<T, Problem> {
        let crowded = |_| {
            Problem::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "too many runs are waiting; try again shortly",
            )
        };
        let admission = Arc::clone(&self.admitted)
            .try_acquire_owned()
            .map_err(crowded)?;
        let seat = Arc::clone(&self.running).acquire_owned().await;
        let task = self.work.spawn(async move {
            let _held = (admission, seat);
            run.await
        });
        Ok(task.await.map_err(|panic| {
            Problem::new(StatusCode::INTERNAL_SERVER_ERROR, panic.to_string())
        })??)
    }
}

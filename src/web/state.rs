//! The state that all request handlers share.

use std::sync::Arc;

use tokio::sync::watch;
use tokio_util::task::TaskTracker;

use super::demo_controls::DemoControls;
use super::problem::Problem;
use super::run_queue::RunQueue;
use crate::services::Services;

/// What a handler can reach. It is cheap to clone.
#[derive(Clone)]
pub struct AppState {
    /// The daemon sends new services each time that it reloads the workspace.
    services: watch::Receiver<Services>,

    /// The environment that the request names. Without one, it is the daemon's own.
    environment: Option<String>,

    pub demo: Option<Arc<dyn DemoControls>>,

    pub run_queue: RunQueue,
}

impl AppState {
    pub fn new(
        services: watch::Receiver<Services>,
        demo: Option<Arc<dyn DemoControls>>,
        tasks: TaskTracker,
    ) -> Self {
        let limits = services.borrow().workspace().settings.concurrency_limits();
        Self {
            services,
            environment: None,
            demo,
            run_queue: RunQueue::new(limits.total, tasks),
        }
    }

    /// Returns the services over the workspace's current files.
    pub fn services(&self) -> Services {
        let services = self.services.borrow();
        let named = self
            .environment
            .as_deref()
            .and_then(|name| services.in_environment(Some(name)));
        named.unwrap_or_else(|| services.clone())
    }

    /// Returns the state for requests about one environment, or a 404 if there is no such one.
    pub fn in_environment(&self, name: Option<String>) -> Result<Self, Problem> {
        if let Some(name) = &name
            && self.services().in_environment(Some(name)).is_none()
        {
            return Err(Problem::not_found("environment", name));
        }
        Ok(Self {
            environment: name,
            ..self.clone()
        })
    }

    /// Returns the current services, or a 404 if their workspace has no such skill.
    pub fn require_skill(&self, id: &str) -> Result<Services, Problem> {
        let services = self.services();
        if !services.workspace().skills.contains_key(id) {
            return Err(Problem::not_found("skill", id));
        }
        Ok(services)
    }
}

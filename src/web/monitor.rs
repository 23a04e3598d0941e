//! Serves `/metrics` and `/healthz`, and describes every metric that skillkeeper publishes.

use std::io;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::get;
use metrics::{Unit, describe_counter, describe_gauge, describe_histogram};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use metrics_util::MetricKindMask;
use tokio::sync::watch;
use tokio::time::Instant;

use crate::clock::{self, Time};

/// The upper bounds of the histograms' buckets, in seconds.
const BUCKETS: [f64; 10] = [0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 120.0, 300.0];

/// The dispatcher wakes every second, so it is stuck if it has been silent for this long.
const DISPATCHER_TIMEOUT: Duration = Duration::from_secs(60);

/// A gauge that is not set for this long is dropped, as those of a deleted skill should be.
const GAUGE_IDLE_TIMEOUT: Duration = Duration::from_secs(60);

/// Reports the daemon's metrics, and whether its dispatcher is alive.
#[derive(Clone)]
pub struct Monitor {
    metrics: PrometheusHandle,

    /// When the dispatcher last read the store.
    last_dispatch: watch::Receiver<Instant>,

    started_at: Time,
}

impl Monitor {
    /// Installs the process's metrics recorder. Whatever is counted before this is lost.
    pub fn start(last_dispatch: watch::Receiver<Instant>) -> io::Result<Self> {
        let metrics = PrometheusBuilder::new()
            .idle_timeout(MetricKindMask::GAUGE, Some(GAUGE_IDLE_TIMEOUT))
            .set_buckets(&BUCKETS)
            .and_then(PrometheusBuilder::install_recorder)
            .map_err(io::Error::other)?;
        describe_metrics();

        Ok(Self {
            metrics,
            last_dispatch,
            started_at: clock::now(),
        })
    }

    /// Does the recorder's periodic work, and keeps the start time from being dropped as idle.
    pub fn maintain(&self) {
        let start_time = self.started_at.timestamp() as f64;
        metrics::gauge!("skillkeeper_start_time_seconds").set(start_time);
        self.metrics.run_upkeep();
    }

    pub fn routes(&self) -> Router {
        Router::new()
            .route("/metrics", get(serve_metrics))
            .route("/healthz", get(serve_health))
            .with_state(self.clone())
    }
}

async fn serve_metrics(State(monitor): State<Monitor>) -> impl IntoResponse {
    let headers = [(header::CONTENT_TYPE, "text/plain; version=0.0.4")];
    (headers, monitor.metrics.render())
}

async fn serve_health(State(monitor): State<Monitor>) -> impl IntoResponse {
    let last_dispatch = *monitor.last_dispatch.borrow();
    health_response(last_dispatch, Instant::now())
}

fn health_response(last_dispatch: Instant, now: Instant) -> (StatusCode, &'static str) {
    if now - last_dispatch < DISPATCHER_TIMEOUT {
        (StatusCode::OK, "ok\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "the dispatcher is stuck\n")
    }
}

/// Describes each metric. They are recorded where their events happen: those of checks in
/// `services/checks/results.rs`, and the gauges in `daemon/gauges.rs`.
fn describe_metrics() {
    // Checks.
    describe_counter!(
        "skillkeeper_runs_total",
        "Checks, by skill, verdict and cause."
    );
    describe_histogram!(
        "skillkeeper_run_duration_seconds",
        Unit::Seconds,
        "How long checks take."
    );
    describe_gauge!(
        "skillkeeper_skill_state",
        "1 for the state that a skill is in, and 0 for the others."
    );
    describe_gauge!(
        "skillkeeper_last_run_timestamp_seconds",
        "When a skill's last check began."
    );

    // Repairs and models.
    describe_counter!(
        "skillkeeper_repairs_total",
        "Repairs that were looked for, by skill and result."
    );
    describe_counter!("skillkeeper_model_calls_total", "Calls to a model.");
    describe_counter!(
        "skillkeeper_model_tokens_total",
        "Tokens, by model and by whether they were input or output."
    );

    // Alerts.
    describe_counter!(
        "skillkeeper_deliveries_total",
        "Attempts to send a message, by channel and outcome."
    );
    describe_gauge!(
        "skillkeeper_outbox_messages",
        "Messages that a channel has not taken: waiting, or refused for good."
    );

    // The daemon itself.
    describe_gauge!(
        "skillkeeper_disk_free_bytes",
        "Free space on the disk of the state folder."
    );
    describe_gauge!(
        "skillkeeper_leading",
        "1 for the `serve` that leads a shared store, and 0 for the others."
    );
    describe_gauge!(
        "skillkeeper_open_claims",
        "Checks that wait for a worker, or are under way on one."
    );
    describe_gauge!("skillkeeper_start_time_seconds", "When the daemon started.");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dispatcher_that_is_silent_for_a_minute_is_stuck() {
        let last_dispatch = Instant::now();
        let status_after = |seconds| {
            let now = last_dispatch + Duration::from_secs(seconds);
            let (status, _) = health_response(last_dispatch, now);
            status.as_u16()
        };

        assert_eq!(status_after(59), 200);
        assert_eq!(status_after(60), 503);
    }
}

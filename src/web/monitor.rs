//! `/metrics` and `/healthz`.

use std::io;
use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::routing::get;
use metrics::{Unit, describe_counter, describe_gauge, describe_histogram};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use metrics_util::MetricKindMask;
use tokio::sync::watch;
use tokio::time::Instant;

use crate::clock::{self, Time};

const BUCKETS: [f64; 10] = [0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 120.0, 300.0];
/// The dispatcher wakes every second, so this much silence means that it is stuck.
const STUCK: Duration = Duration::from_secs(60);
/// The gauges of a skill that was deleted go after this long.
const FORGOTTEN: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Monitor {
    metrics: PrometheusHandle,
    pulse: watch::Receiver<Instant>,
    started: Time,
}

impl Monitor {
    /// Until this is called, metrics go nowhere.
    pub fn start(pulse: watch::Receiver<Instant>) -> io::Result<Self> {
        let builder = PrometheusBuilder::new()
            .idle_timeout(MetricKindMask::GAUGE, Some(FORGOTTEN))
            .set_buckets(&BUCKETS);
        let metrics = builder
            .and_then(PrometheusBuilder::install_recorder)
            .map_err(io::Error::other)?;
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
        describe_counter!(
            "skillkeeper_repairs_total",
            "Repairs that were looked for, by skill and result."
        );
        describe_counter!("skillkeeper_model_calls_total", "Calls to a model.");
        describe_counter!(
            "skillkeeper_model_tokens_total",
            "Tokens, by model and by whether they were input or output."
        );
        describe_counter!(
            "skillkeeper_deliveries_total",
            "Attempts to send a message, by channel and outcome."
        );
        describe_gauge!(
            "skillkeeper_outbox_messages",
            "Messages that a channel has not taken: waiting, or refused for good."
        );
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
        Ok(Self {
            metrics,
            pulse,
            started: clock::now(),
        })
    }

    pub fn upkeep(&self) {
        metrics::gauge!("skillkeeper_start_time_seconds").set(self.started.timestamp() as f64);
        self.metrics.run_upkeep();
    }

    pub fn routes(&self) -> Router {
        let metrics = async |State(monitor): State<Self>| {
            (
                [(header::CONTENT_TYPE, "text/plain; version=0.0.4")],
                monitor.metrics.render(),
            )
        };
        let health =
            async |State(monitor): State<Self>| health(*monitor.pulse.borrow(), Instant::now());
        Router::new()
            .route("/metrics", get(metrics))
            .route("/healthz", get(health))
            .with_state(self.clone())
    }
}

fn health(pulse: Instant, now: Instant) -> (StatusCode, &'static str) {
    if now - pulse < STUCK {
        (StatusCode::OK, "ok\n")
    } else {
        (StatusCode::SERVICE_UNAVAILABLE, "the dispatcher is stuck\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dispatcher_that_is_silent_for_a_minute_is_stuck() {
        let pulse = Instant::now();
        assert_eq!(
            [59, 60].map(
                |seconds| health(pulse, pulse + Duration::from_secs(seconds))
                    .0
                    .as_u16()
            ),
            [200, 503]
        );
    }
}

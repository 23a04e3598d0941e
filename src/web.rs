//! What the daemon serves: `/metrics` and `/healthz`.

use std::io;
use std::time::Duration;

use axum::Router;
use axum::http::{StatusCode, header};
use axum::routing::get;
use metrics::{Unit, describe_counter, describe_gauge, describe_histogram};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use metrics_util::MetricKindMask;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::time::Instant;

const BUCKETS: [f64; 10] = [0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 120.0, 300.0];
const UPKEEP: Duration = Duration::from_secs(5);
/// The dispatcher wakes every second, so this much silence means that it is stuck.
const STUCK: Duration = Duration::from_secs(60);

/// Starts counting. Until this is called, metrics go nowhere.
pub fn start_metrics() -> io::Result<PrometheusHandle> {
    let handle = PrometheusBuilder::new()
        // The gauges of a skill that was deleted go with it.
        .idle_timeout(MetricKindMask::GAUGE, Some(STUCK))
        .set_buckets(&BUCKETS)
        .and_then(PrometheusBuilder::install_recorder)
        .map_err(io::Error::other)?;
    describe_counter!("skillkeeper_runs_total", "Checks, by skill, verdict and cause.");
    describe_histogram!("skillkeeper_run_duration_seconds", Unit::Seconds, "How long checks take.");
    describe_gauge!("skillkeeper_skill_state", "1 for the state that a skill is in, and 0 for the others.");
    describe_gauge!("skillkeeper_last_run_timestamp_seconds", "When a skill's last check began.");
    describe_counter!("skillkeeper_repairs_total", "Repairs that were looked for, by skill and result.");
    describe_counter!("skillkeeper_model_calls_total", "Calls to a model.");
    describe_counter!(
        "skillkeeper_model_tokens_total",
        "Tokens, by model and by whether they were input or output."
    );
    describe_counter!("skillkeeper_deliveries_total", "Attempts to send a message, by channel and outcome.");
    describe_gauge!(
        "skillkeeper_outbox_messages",
        "Messages that a channel has not taken: waiting, or refused for good."
    );
    describe_gauge!("skillkeeper_disk_free_bytes", "Free space on the disk of the state folder.");
    describe_gauge!("skillkeeper_start_time_seconds", "When the daemon started.");
    Ok(handle)
}

/// `pulse` is when the dispatcher last woke.
pub async fn serve(
    listener: TcpListener,
    metrics: PrometheusHandle,
    pulse: watch::Receiver<Instant>,
) -> io::Result<()> {
    let rendered = metrics.clone();
    let health = async move || match pulse.borrow().elapsed() < STUCK {
        true => (StatusCode::OK, "ok\n"),
        false => (StatusCode::SERVICE_UNAVAILABLE, "the dispatcher is stuck\n"),
    };
    let routes = Router::new()
        .route(
            "/metrics",
            get(async move || ([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], rendered.render())),
        )
        .route("/healthz", get(health));
    let upkeep = async {
        let started = crate::clock::now().timestamp() as f64;
        loop {
            metrics::gauge!("skillkeeper_start_time_seconds").set(started);
            tokio::time::sleep(UPKEEP).await;
            metrics.run_upkeep();
        }
    };
    tokio::select! {
        served = axum::serve(listener, routes) => served,
        never = upkeep => never,
    }
}

//! The metrics that describe the present state. They come from the store, so a restart loses none.

use metrics::{Label, gauge};

use crate::clock;
use crate::health::HealthState;
use crate::services::checks::skill_labels;
use crate::services::queries::Status;
use crate::services::{ServiceError, Services};

/// The values of the `state` label. A draft has none of them.
const PUBLISHED_STATES: [HealthState; 5] = [
    HealthState::New,
    HealthState::Up,
    HealthState::Down,
    HealthState::Stale,
    HealthState::Paused,
];

pub async fn publish_gauges(services: &Services) -> Result<(), ServiceError> {
    for environment in services.of_served_environments() {
        for status in environment.status().all(clock::now()).await? {
            publish_skill(&status);
        }
    }
    publish_outbox(services).await?;

    if let Some(free) = services.workspace().state.free_space() {
        gauge!("skillkeeper_disk_free_bytes").set(free.0 as f64);
    }
    Ok(())
}

fn publish_skill(status: &Status) {
    let skill = skill_labels(&status.skill, status.environment.as_deref());
    for state in PUBLISHED_STATES {
        let mut labels = skill.clone();
        labels.push(Label::new("state", state.name()));
        gauge!("skillkeeper_skill_state", labels).set(u8::from(state == status.state));
    }

    if let Some(last_run) = status.last_run {
        gauge!("skillkeeper_last_run_timestamp_seconds", skill).set(last_run.timestamp() as f64);
    }
}

async fn publish_outbox(services: &Services) -> Result<(), ServiceError> {
    let unsent = services.delivery().unsent().await?;

    for channel in services.channels().names()? {
        let mut waiting = 0;
        let mut refused = 0;
        for entry in unsent.iter().filter(|entry| entry.channel == channel) {
            if entry
                .last_failure
                .as_ref()
                .is_some_and(|refusal| refusal.is_permanent)
            {
                refused += 1;
            } else {
                waiting += 1;
            }
        }

        for (state, count) in [("waiting", waiting), ("refused", refused)] {
            gauge!("skillkeeper_outbox_messages", "channel" => channel.clone(), "state" => state)
                .set(count);
        }
    }
    Ok(())
}

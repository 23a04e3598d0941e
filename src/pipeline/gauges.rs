//! The metrics that say how things stand. They come from the store, so a restart loses none.

use metrics::gauge;

use super::{Error, Pipeline};
use crate::clock;
use crate::health::State;

impl Pipeline {
    pub async fn publish_gauges(&self) -> Result<(), Error> {
        for status in self.status(clock::now()).await? {
            for state in [
                State::New,
                State::Up,
                State::Down,
                State::Stale,
                State::Paused,
            ] {
                gauge!("skillkeeper_skill_state", "skill" => status.skill.clone(), "state" => state.name())
                    .set(u8::from(state == status.state));
            }
            if let Some(at) = status.last_run {
                gauge!("skillkeeper_last_run_timestamp_seconds", "skill" => status.skill)
                    .set(at.timestamp() as f64);
            }
        }
        let unsent = self.unsent().await?;
        for channel in self.workspace.channels.as_ref()?.list() {
            let queue = unsent
                .iter()
                .filter(|waiting| waiting.channel == channel.name);
            let refused = queue
                .clone()
                .filter(|waiting| {
                    waiting
                        .refused
                        .as_ref()
                        .is_some_and(|refused| refused.is_permanent)
                })
                .count();
            for (state, count) in [("waiting", queue.count() - refused), ("refused", refused)] {
                gauge!("skillkeeper_outbox_messages", "channel" => channel.name.clone(), "state" => state)
                    .set(count as f64);
            }
        }
        if let Some(free) = self.workspace.state.free_space() {
            gauge!("skillkeeper_disk_free_bytes").set(free.0 as f64);
        }
        Ok(())
    }
}

//! Keeps a webhook's messages when its URL is corrected.
//!
//! A webhook's name as a channel depends on its URL. So after a correction, the old channel is gone
//! from the settings and a new one has appeared. The new webhook takes over a message if it was
//! added after the message was written, and subscribes to what the message says.

use std::collections::HashSet;

use crate::alerts::{Channel, Destination, OutboxEntry, Topic, Webhook};
use crate::services::error::ServiceError;
use crate::store::{Batch, Stored};
use crate::workspace::Workspace;

/// Returns the writes that move each message of a removed webhook to its replacement.
pub(super) fn reassign_messages(
    workspace: &Workspace,
    mut entries: Vec<Stored<OutboxEntry>>,
) -> Result<Batch, ServiceError> {
    let channels = workspace.channels.as_ref()?.list();
    let names: Vec<String> = channels
        .iter()
        .map(|channel| channel.name.clone())
        .collect();

    entries.retain(|stored| !stored.value.is_abandoned);
    // Webhooks that were corrected together are paired in the order in which they are written.
    entries.sort_by_key(|stored| {
        let entry = &stored.value;
        entry
            .known_channels
            .iter()
            .position(|name| *name == entry.channel)
    });

    let mut batch = Batch::default();
    let mut assigned = HashSet::new();
    for mut stored in entries {
        let entry = &mut stored.value;
        if names.contains(&entry.channel) {
            // A webhook that exists beside this one now cannot be its correction later.
            if entry.known_channels != names {
                entry.known_channels.clone_from(&names);
                batch.replace(&stored);
            }
            continue;
        }

        let mut replacements = possible_replacements(workspace, entry, &channels);
        replacements.retain(|(name, _)| !assigned.contains(&(*name, entry.message.id.clone())));
        // An entry of version 0.1.0 does not say which webhooks are new, so it goes to all of them.
        // A copy too many is better than none.
        if !entry.known_channels.is_empty() {
            replacements.truncate(1);
        }

        for &(name, webhook) in &replacements {
            let mut message = entry.message.clone();
            if format_of(name) != format_of(&entry.channel) {
                message = workspace
                    .message_composer
                    .as_ref()?
                    .reformat(message, webhook.format());
            }
            assigned.insert((name, message.id.clone()));
            OutboxEntry::enqueue(&mut batch, name, message, &names);
        }
        if !replacements.is_empty() {
            batch.remove(&stored);
        }
    }
    Ok(batch)
}

/// Returns the webhooks that could take over a message, by name. Those of its format come first.
fn possible_replacements<'a>(
    workspace: &Workspace,
    entry: &OutboxEntry,
    channels: &'a [Channel],
) -> Vec<(&'a str, &'a Webhook)> {
    let topics = &entry.message.topics;

    let mut replacements = Vec::new();
    for channel in channels {
        let Destination::Webhook(webhook) = channel.destination else {
            continue;
        };
        let is_new = !entry.known_channels.contains(&channel.name);
        let subscribes =
            |topic: &Topic| workspace.is_subscribed(channel, topic.event, topic.skill.as_deref());

        // An event for a pager and a message for people cannot be turned into each other.
        let is_of_same_kind = channel.is_pager() == entry.message.is_page_event();

        if is_new && is_of_same_kind && (topics.is_empty() || topics.iter().any(subscribes)) {
            replacements.push((channel.name.as_str(), webhook));
        }
    }

    replacements.sort_by_key(|(name, _)| format_of(name) != format_of(&entry.channel));
    replacements
}

/// Returns a webhook's format, which is the start of its name as a channel.
fn format_of(channel: &str) -> &str {
    channel
        .rsplit_once('-')
        .map_or(channel, |(format, _)| format)
}

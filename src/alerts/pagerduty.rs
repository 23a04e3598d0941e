//! The events of PagerDuty's Events API v2. The routing key is added as they are sent.

use serde_json::{Value, json};

use super::message::{Message, Payload, Topic};
use super::notification::Notification;
use super::templates::clip;
use crate::clock::Time;
use crate::health::{Event, Page};
use crate::outcome::Verdict;
use crate::secret::{Scrubbed, scrub};

const MAX_SUMMARY_BYTES: usize = 1024;

/// An event may have 512 KB in all.
const MAX_DETAILS_BYTES: usize = 30_000;

/// The key of the page that says that the store cannot be used.
const STORAGE_KEY: &str = "skillkeeper-storage";

/// Returns the event that opens the page `key`. `message` has the notification's subject and text.
pub(super) fn trigger(notification: &Notification, message: &Message, key: &str) -> Payload {
    let first = notification.updates.first();
    let host = first
        .and_then(|update| update.common_cause.as_ref())
        .map(|cause| cause.host.as_str());
    let is_failure = notification
        .updates
        .iter()
        .any(|update| update.run.verdict == Verdict::Fail);

    let mut links = Vec::new();
    if let Some(link) = first.and_then(|update| update.link.as_ref()) {
        links.push(json!({"href": link, "text": "The failure"}));
    }
    for url in notification.pull_request_urls() {
        links.push(json!({"href": url, "text": "The repair"}));
    }

    event_payload(json!({
        "event_action": "trigger",
        "dedup_key": key,
        "client": "skillkeeper",
        "links": links,
        "payload": {
            "summary": clip(&message.subject, MAX_SUMMARY_BYTES),
            "source": host.filter(|host| !host.is_empty()).unwrap_or("skillkeeper"),
            "severity": if is_failure { "critical" } else { "error" },
            "timestamp": first.map_or(message.date, |update| update.opened_at),
            "custom_details": {"text": clip(&message.text, MAX_DETAILS_BYTES)},
        },
    }))
}

/// Returns the event for a notification that is about no incident.
///
/// A test resolves a page that was never triggered, so that it wakes nobody.
pub(super) fn event_without_incident(notification: &Notification, message: &Message) -> Payload {
    if notification.is_test {
        return resolve(&format!("skillkeeper-test-{}", message.id));
    }
    trigger(notification, message, STORAGE_KEY)
}

/// Returns the message that ends a page.
pub fn resolve_page(page: &Page, environment: Option<&str>, id: &str, date: Time) -> Message {
    let recovery_of = |skill: &String| Topic {
        event: Event::Recovery,
        skill: Some(skill.clone()),
        environment: environment.map(String::from),
    };
    Message {
        id: id.to_owned(),
        date,
        subject: scrub(format!("Resolved: {}", page.key)),
        text: Scrubbed::default(),
        topics: page.incidents.values().map(recovery_of).collect(),
        mail: None,
        payload: Some(resolve(&page.key)),
    }
}

fn resolve(key: &str) -> Payload {
    event_payload(json!({"event_action": "resolve", "dedup_key": key}))
}

fn event_payload(body: Value) -> Payload {
    Payload {
        body: Scrubbed::new(&body),
        query: Vec::new(),
        is_page_event: true,
    }
}

//! Composes the message for one channel from a notification.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};

use super::channels::{Destination, JSON_FORMAT, PAGERDUTY_FORMAT};
use super::message::{MailParts, Message, Payload};
use super::notification::Notification;
use super::pagerduty;
use super::templates::{FOLDER, Templates};
use crate::clock::Time;
use crate::diagnostic::{Diagnostic, one_line};
use crate::health::UpdateKind;
use crate::secret::{Scrubbed, scrub};

const MAX_SCREENSHOTS: usize = 3;

/// The file names of the templates for one kind of notification.
struct TemplateNames {
    subject: &'static str,
    text: &'static str,
    html: &'static str,
}

const INCIDENT_TEMPLATES: TemplateNames = TemplateNames {
    subject: "subject.txt",
    text: "body.txt",
    html: "body.html",
};

const NOTICE_TEMPLATES: TemplateNames = TemplateNames {
    subject: "notice-subject.txt",
    text: "notice.txt",
    html: "notice.html",
};

/// Composes messages with a workspace's templates.
#[derive(Clone, Debug)]
pub struct MessageComposer {
    templates: Arc<Templates>,
}

impl MessageComposer {
    /// Loads the templates of the workspace at `root`.
    pub fn load(root: &Path) -> Result<Self, Diagnostic> {
        let templates = Arc::new(Templates::load(root)?);
        Ok(Self { templates })
    }

    fn built_in() -> Self {
        let templates = Arc::new(Templates::built_in());
        Self { templates }
    }

    /// Checks that a webhook format with this name exists, and has the key that it needs.
    pub fn check_format(&self, format: &str, has_key: bool) -> Result<(), Diagnostic> {
        let is_pager = format == PAGERDUTY_FORMAT && has_key;
        if is_pager || format == JSON_FORMAT || self.templates.find_format(format).is_some() {
            return Ok(());
        }
        if format == PAGERDUTY_FORMAT {
            let help =
                r#"add `key: "{{ secret.PAGERDUTY_KEY }}"`, with the service's integration key"#;
            return Err(Diagnostic::new("PagerDuty needs a `key`").help(help));
        }

        let help = format!(
            "use json, slack, discord, teams, ntfy or pagerduty, or write {FOLDER}/{format}.json"
        );
        Err(Diagnostic::new(format!("there is no format `{format}`")).help(help))
    }

    /// Composes the message that triggers the page `key`.
    pub fn trigger_page(
        &self,
        notification: &Notification,
        key: &str,
        id: &str,
        date: Time,
    ) -> Message {
        let mut message = self.compose(notification, Destination::Files, id, date);
        message.mail = None;
        message.payload = Some(pagerduty::trigger(notification, &message, key));
        message
    }

    /// Composes the message for one destination.
    ///
    /// A mistake in a user's template must not lose an alert, so the built-in templates are the
    /// fallback.
    pub fn compose(
        &self,
        notification: &Notification,
        destination: Destination,
        id: &str,
        date: Time,
    ) -> Message {
        match self.try_compose(notification, destination, id, date) {
            Ok(message) => message,
            Err(error) => {
                tracing::error!("{error}");
                Self::built_in()
                    .try_compose(notification, destination, id, date)
                    .expect("the built-in templates render")
            }
        }
    }

    /// Converts a webhook's message to another format.
    ///
    /// The notification is no longer known, so the new payload has only the subject and the text.
    pub fn reformat(&self, mut message: Message, format: &str) -> Message {
        let values = json!({
            "subject": message.subject,
            "text": message.text,
            "links": [],
            "stories": [],
            "notices": [],
        });

        let rendered = self
            .templates
            .find_format(format)
            .and_then(|path| self.templates.render_payload(&path, &values).ok());
        let payload = rendered.unwrap_or_else(|| json_payload(&Notification::default(), &message));

        message.payload = Some(payload);
        message
    }

    fn try_compose(
        &self,
        notification: &Notification,
        destination: Destination,
        id: &str,
        date: Time,
    ) -> Result<Message, Diagnostic> {
        let names = if notification.updates.is_empty() {
            NOTICE_TEMPLATES
        } else {
            INCIDENT_TEMPLATES
        };

        let notification = &notification.folded();
        let mut values = json!(notification);
        values["count"] = json!(notification.skill_count());
        values["cause"] = json!(
            notification
                .common_cause()
                .map(|cause| json!({"host": cause.host, "description": cause.describe()}))
        );

        let mut values = Scrubbed::new(&values).into_inner();
        let subject = scrub(one_line(&self.templates.render(names.subject, &values)?));
        let text = scrub(self.templates.render(names.text, &values)?);

        // The HTML and webhook templates see these values too.
        values["subject"] = json!(subject);
        values["text"] = json!(text);
        values["links"] = json!(notification.pull_request_urls());

        let mut message = Message {
            id: id.to_owned(),
            date,
            subject,
            text,
            topics: notification.topics(),
            mail: None,
            payload: None,
        };

        match destination {
            Destination::Files | Destination::Email(_) => {
                if let Some(thread_subject) = &notification.thread_subject {
                    message.subject = scrub(format!("Re: {thread_subject}"));
                }
                message.mail = Some(self.mail_parts(notification, names.html, values)?);
            }
            Destination::Webhook(webhook) if webhook.key.is_some() => {
                message.payload = Some(pagerduty::event_without_incident(notification, &message));
            }
            Destination::Webhook(webhook) => {
                let payload = match self.templates.find_format(webhook.format()) {
                    Some(path) => self.templates.render_payload(&path, &values)?,
                    None => json_payload(notification, &message),
                };
                message.payload = Some(payload);
            }
        }
        Ok(message)
    }

    fn mail_parts(
        &self,
        notification: &Notification,
        html_template: &str,
        mut values: Value,
    ) -> Result<MailParts, Diagnostic> {
        let attached = screenshots_to_attach(notification);
        let attached_ids: Vec<&String> = attached.iter().map(|(id, _)| id).collect();

        // `pictured` tells the template which screenshots are attached.
        values["pictured"] = json!(attached_ids);
        let html = scrub(self.templates.render(html_template, &values)?);

        values["pictured"] = json!([]);
        let html_without_screenshots = scrub(self.templates.render(html_template, &values)?);

        Ok(MailParts {
            replies_to: Vec::from_iter(notification.thread.clone()),
            html,
            html_without_screenshots,
            screenshots: attached,
            trace: trace_to_attach(notification),
            delivered_to: Vec::new(),
        })
    }
}

/// Returns the content id and the path of each screenshot that an email shows. That of a failure
/// has the id of its run.
fn screenshots_to_attach(notification: &Notification) -> Vec<(String, PathBuf)> {
    let mut screenshots = Vec::new();
    for update in &notification.updates {
        if matches!(update.kind, UpdateKind::Failure | UpdateKind::Reminder)
            && !update.is_repeat
            && let Some(path) = &update.screenshot
        {
            screenshots.push((update.run.run.clone(), path.clone()));
        }
    }

    screenshots.truncate(MAX_SCREENSHOTS);

    // The pictures of several suggestions would make the email too large.
    if let [update] = notification.updates.as_slice()
        && update.kind != UpdateKind::Recovery
    {
        let pictures = update.suggestion_pictures.iter();
        screenshots.extend(
            pictures.map(|(name, path)| (format!("{}-{name}", update.run.run), path.clone())),
        );
    }
    screenshots
}

/// Returns the trace of a single new failure. Those of several would make the email too large.
fn trace_to_attach(notification: &Notification) -> Option<PathBuf> {
    match notification.updates.as_slice() {
        [update] if update.kind == UpdateKind::Failure => update.trace.clone(),
        _ => None,
    }
}

/// Returns the payload in the `json` format, which is meant for programs.
fn json_payload(notification: &Notification, message: &Message) -> Payload {
    let mut events = Vec::new();
    for update in &notification.updates {
        events.push(json!({
            "event": update.event(),
            "skill": update.run.skill,
            "environment": update.run.environment,
            "since": update.opened_at,
            "detail": update.obstacle,
            "run": update.run,
            "diff": update.diff,
            "suggestion": update.suggestion,
            "proposal": update.proposal,
        }));
    }
    for notice in &notification.notices {
        events.push(json!({
            "event": notice.event,
            "skill": notice.skill,
            "environment": notice.environment,
            "since": notice.since,
            "detail": notice.detail,
            "run": null,
            "diff": null,
            "suggestion": null,
            "proposal": notice.proposal,
        }));
    }

    let body = json!({
        "id": message.id,
        "at": message.date,
        "subject": message.subject,
        "text": message.text,
        "events": events,
    });
    Payload {
        body: Scrubbed::new(&body),
        ..Payload::default()
    }
}

#[cfg(test)]
mod tests;

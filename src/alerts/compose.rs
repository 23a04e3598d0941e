//! Composes the message for one channel from a notification.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Value, json};

use super::channels::{Destination, JSON_FORMAT};
use super::message::{MailParts, Message, Payload};
use super::notification::Notification;
use super::templates::{FOLDER, Templates};
use crate::clock::Time;
use crate::diagnostic::{Diagnostic, one_line};
use crate::health::UpdateKind;
use crate::outcome::ProposalKind;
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

    /// Checks that a webhook format with this name exists.
    pub fn check_format(&self, format: &str) -> Result<(), Diagnostic> {
        if format == JSON_FORMAT || self.templates.find_format(format).is_some() {
            return Ok(());
        }

        let help = format!("use json, slack, discord or ntfy, or write {FOLDER}/{format}.json");
        Err(Diagnostic::new(format!("there is no format `{format}`")).help(help))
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

        let mut values = Scrubbed::new(&json!(notification)).into_inner();
        let subject = scrub(one_line(&self.templates.render(names.subject, &values)?));
        let text = scrub(self.templates.render(names.text, &values)?);

        // The HTML and webhook templates see these values too.
        values["subject"] = json!(subject);
        values["text"] = json!(text);
        values["links"] = json!(pull_request_urls(notification));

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
                if let Some(reply_subject) = reply_subject(notification) {
                    message.subject = reply_subject;
                }
                message.mail = Some(self.mail_parts(notification, names.html, values)?);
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

        let replies_to = notification
            .updates
            .iter()
            .filter_map(|update| update.thread.clone())
            .unique()
            .collect();

        Ok(MailParts {
            replies_to,
            html,
            html_without_screenshots,
            screenshots: attached,
            trace: trace_to_attach(notification),
            delivered_to: Vec::new(),
        })
    }
}

/// Returns the subject for an email that continues a thread.
fn reply_subject(notification: &Notification) -> Option<Scrubbed> {
    let thread_subject = notification
        .updates
        .iter()
        .find_map(|update| update.thread_subject.as_ref())?;
    Some(scrub(format!("Re: {thread_subject}")))
}

/// Returns the URLs of the pull requests that wait for review.
fn pull_request_urls(notification: &Notification) -> Vec<&str> {
    let mut urls = Vec::new();
    for update in &notification.updates {
        if update.kind != UpdateKind::Recovery
            && let Some(proposal) = &update.proposal
            && proposal.kind == ProposalKind::PullRequest
        {
            urls.push(proposal.location.as_str());
        }
    }
    urls
}

/// Returns the content id and the path of each screenshot that an email shows. That of a failure
/// has the id of its run.
fn screenshots_to_attach(notification: &Notification) -> Vec<(String, PathBuf)> {
    let mut screenshots = Vec::new();
    for update in &notification.updates {
        if matches!(update.kind, UpdateKind::Failure | UpdateKind::Reminder)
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
        query: Vec::new(),
    }
}

#[cfg(test)]
mod tests;

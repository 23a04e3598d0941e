//! The `mail` step.

use std::time::Duration;

use tokio::time::Instant;
use url::Url;

use super::context::StepContext;
use crate::clock::format_elapsed;
use crate::diagnostic::{Diagnostic, quoted};
use crate::runner::fault::Fault;
use crate::runner::mailbox::{Email, missing_mailbox};
use crate::secret::remember_tokens_in_message;
use crate::skills::MailAction;
use crate::template::Scope;

const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// Waits for a message that fits, and keeps its text or the part that the pattern picks.
pub async fn receive(context: &mut StepContext<'_>, mail: &MailAction) -> Result<(), Fault> {
    let address = context.scope.text(&mail.to)?;
    let subject = context
        .scope
        .text(&mail.subject.clone().unwrap_or_default())?;
    let inbox = context.client.inbox.as_mut().ok_or_else(missing_mailbox)?;

    let started = Instant::now();
    let text = loop {
        inbox.fetch_new_messages().await?;
        let to_address = || {
            inbox
                .unread()
                .iter()
                .rev()
                .filter(|email| email.is_to(&address))
        };

        // A code that is sent again replaces the one before, so the newest message comes first.
        let mut found = None;
        for email in to_address().filter(|email| email.has_in_subject(&subject)) {
            if let Some(text) = wanted_text(email, mail, context.scope)? {
                found = Some((email.uid, text));
                break;
            }
        }

        if let Some((uid, text)) = found {
            inbox.mark_read(uid);
            break text;
        }
        if started.elapsed() > context.timeout {
            let latest = to_address().next();
            return Err(nothing_arrived(&address, latest, context.timeout));
        }
        tokio::time::sleep(POLL_INTERVAL).await;
    };

    if let Ok(link) = Url::parse(&text) {
        remember_tokens_in_message(&link, []);
    }
    match &mail.output {
        Some(output) => context.set_output(output, text.into()),
        None => Ok(()),
    }
}

fn wanted_text(
    email: &Email,
    mail: &MailAction,
    scope: &Scope,
) -> Result<Option<String>, Diagnostic> {
    let Some(pattern) = &mail.pattern else {
        return Ok(Some(email.text.trim().to_owned()));
    };
    for text in itertools::chain!([&email.text, &email.subject], &email.links) {
        if let Some(part) = pattern.extract(scope, text)? {
            return Ok(Some(part));
        }
    }
    Ok(None)
}

fn nothing_arrived(address: &str, latest: Option<&Email>, timeout: Duration) -> Fault {
    let timeout = format_elapsed(timeout);
    Fault::WrongResult(match latest {
        None => format!("no message to {address} arrived within {timeout}"),
        Some(email) => format!(
            "no message that fits arrived within {timeout}; the latest has the subject {}",
            quoted(&email.subject)
        ),
    })
}

//! Sends messages through an SMTP server.

use std::path::Path;
use std::slice;
use std::time::Duration;

use itertools::Itertools;
use lettre::address::Envelope;
use lettre::message::Mailbox;
use lettre::transport::smtp::Error as SmtpError;
use lettre::{Address, AsyncTransport};

use super::mime::{Addresses, Attachments, build_email};
use super::transport::{HttpClient, MailServer};
use crate::alerts::channels::Email;
use crate::alerts::channels::Locate;
use crate::alerts::message::{MailParts, Message};
use crate::alerts::notifier::{DeliveryError, Notifier};
use crate::diagnostic::{Diagnostic, Located};
use crate::template::{Scope, Template};

/// The time limit for a whole conversation with the server.
const TIMEOUT: Duration = Duration::from_secs(60);

/// The reply codes with which servers refuse a message for its size.
const TOO_LARGE_CODES: [u16; 3] = [552, 523, 554];

/// The reply codes with which servers may refuse a single recipient.
const RECIPIENT_REFUSED_CODES: [u16; 8] = [450, 452, 501, 550, 551, 552, 553, 554];

/// The reply codes with which servers refuse a login, or demand one.
const AUTHENTICATION_CODES: [u16; 3] = [530, 534, 535];

const CONNECTION_HINT: &str = "check `smtp` in alerts/channels.yaml: \
    port 465 takes smtps://, and 587 takes smtp://…?tls=required";

/// Sends messages to the recipients in the `email` settings.
pub struct SmtpNotifier {
    addresses: Addresses,
    server: MailServer,
}

/// Why one attempt to send an email failed.
enum SendError {
    /// The server or the connection reported an error. Its reply code may suggest a fallback.
    Smtp(SmtpError),

    /// The email could not be built, or the server did not answer in time.
    Other(DeliveryError),
}

impl SendError {
    fn has_code(&self, codes: &[u16]) -> bool {
        match self {
            Self::Smtp(error) => has_reply_code(error, codes),
            Self::Other(_) => false,
        }
    }
}

impl SmtpNotifier {
    /// Validates the settings. It does not connect to the server.
    pub fn new(
        email: &Email,
        scope: &Scope,
        root: &Path,
        http_client: HttpClient,
        locate: Locate,
    ) -> Result<Self, Diagnostic> {
        let from = parse_mailbox(&email.from, scope, locate)?;

        let mut to = Vec::new();
        for recipient in &email.to {
            to.push(parse_mailbox(recipient, scope, locate)?);
        }
        if to.is_empty() {
            let error = Diagnostic::new("`to` is empty").help("write `to: [you@example.com]`");
            return Err(locate(&email.from.span, error));
        }

        let server = MailServer::new(email, &from, scope, root, http_client, locate)?;
        Ok(Self {
            addresses: Addresses { from, to },
            server,
        })
    }

    /// Returns the recipients who do not have the message yet.
    fn remaining_recipients(&self, message: &Message) -> Vec<Address> {
        let mut remaining: Vec<Address> = self
            .addresses
            .to
            .iter()
            .map(|mailbox| mailbox.email.clone())
            .collect();

        if let Some(mail) = &message.mail {
            remaining.retain(|recipient| !mail.delivered_to.contains(&recipient.to_string()));
        }
        remaining
    }

    /// Sends one email to all of `recipients`. If it is too large, it goes without attachments.
    async fn send_to(&self, message: &Message, recipients: &[Address]) -> Result<(), SendError> {
        let sender = self.addresses.from.email.clone();
        let Ok(envelope) = Envelope::new(Some(sender), recipients.to_vec()) else {
            // No recipient is left.
            return Ok(());
        };

        let has_attachments = message
            .mail
            .as_ref()
            .is_some_and(MailParts::has_attachments);
        match self
            .transmit(message, &envelope, Attachments::Include)
            .await
        {
            Err(error) if has_attachments && error.has_code(&TOO_LARGE_CODES) => {
                self.transmit(message, &envelope, Attachments::Omit).await
            }
            result => result,
        }
    }

    /// Sends a separate email to each recipient, and reports the first that fails.
    async fn send_individually(
        &self,
        message: &Message,
        recipients: &[Address],
    ) -> Result<(), DeliveryError> {
        let mut delivered_to = Vec::new();
        let mut first_failure = None;
        for recipient in recipients {
            match self.send_to(message, slice::from_ref(recipient)).await {
                Ok(()) => delivered_to.push(recipient.to_string()),
                Err(error) if first_failure.is_none() => first_failure = Some((recipient, error)),
                Err(_) => {}
            }
        }

        let Some((recipient, error)) = first_failure else {
            return Ok(());
        };
        let error = self.explain(error);

        // If anyone has the message, let the queue move on. One full mailbox must not hold back the
        // next messages for the others.
        let was_delivered_earlier = recipients.len() < self.addresses.to.len();
        let someone_has_it = was_delivered_earlier || !delivered_to.is_empty();

        Err(DeliveryError {
            message: format!("to {recipient}, {error}"),
            is_permanent: error.is_permanent || someone_has_it,
            retry_after: error.retry_after,
            delivered_to,
        })
    }

    async fn transmit(
        &self,
        message: &Message,
        envelope: &Envelope,
        attachments: Attachments,
    ) -> Result<(), SendError> {
        let email = build_email(message, &self.addresses, attachments)
            .await
            .map_err(SendError::Other)?;

        let transport = self.server.transport().await.map_err(SendError::Other)?;
        let conversation = transport.send_raw(envelope, &email);
        self.with_timeout(conversation).await?;
        Ok(())
    }

    async fn with_timeout<T>(
        &self,
        conversation: impl Future<Output = Result<T, SmtpError>>,
    ) -> Result<T, SendError> {
        let Ok(result) = tokio::time::timeout(TIMEOUT, conversation).await else {
            let server = &self.server.host_and_port;
            let message =
                format!("the mail server {server} did not answer in time; {CONNECTION_HINT}");
            return Err(SendError::Other(DeliveryError::temporary(message)));
        };
        result.map_err(SendError::Smtp)
    }

    /// Turns an error into one that names the server and suggests a fix.
    fn explain(&self, error: SendError) -> DeliveryError {
        let error = match error {
            SendError::Smtp(error) => error,
            SendError::Other(explained) => return explained,
        };

        let mut message = format!("the mail server {}: {error}", self.server.host_and_port);
        if let Some(hint) = hint_for(&error) {
            message = format!("{message}; {hint}");
        }

        // To lettre, a refused connection is neither transient nor permanent. So anything that is
        // not permanent counts as temporary.
        if error.is_permanent() {
            DeliveryError::permanent(message)
        } else {
            DeliveryError::temporary(message)
        }
    }
}

#[async_trait::async_trait]
impl Notifier for SmtpNotifier {
    async fn send(&self, message: &Message) -> Result<(), DeliveryError> {
        let recipients = self.remaining_recipients(message);
        let Err(error) = self.send_to(message, &recipients).await else {
            return Ok(());
        };

        // lettre gives up on all recipients as soon as one of them is refused.
        if self.addresses.to.len() > 1 && error.has_code(&RECIPIENT_REFUSED_CODES) {
            return self.send_individually(message, &recipients).await;
        }
        Err(self.explain(error))
    }

    async fn examine(&self) -> Result<String, DeliveryError> {
        let transport = self.server.transport().await?;
        self.with_timeout(transport.test_connection())
            .await
            .map_err(|error| self.explain(error))?;

        Ok(format!("to {}", self.addresses.to.iter().join(", ")))
    }
}

fn parse_mailbox(
    address: &Located<Template>,
    scope: &Scope,
    locate: Locate,
) -> Result<Mailbox, Diagnostic> {
    let text = scope.text(address)?;
    text.parse().map_err(|_| {
        let error = Diagnostic::new(format!("`{text}` is not an email address"))
            .help("write it as in ada@example.com");
        locate(&address.span, error)
    })
}

/// Suggests which setting may be behind an error.
fn hint_for(error: &SmtpError) -> Option<&'static str> {
    if has_reply_code(error, &AUTHENTICATION_CODES) {
        return Some(
            "check `user`, `password` or `oauth`, and the TLS of `smtp` in alerts/channels.yaml",
        );
    }

    // Any other reply from the server explains itself.
    if error.status().is_some() {
        return None;
    }

    let text = error.to_string();
    if text.contains("STARTTLS") {
        Some(
            "use smtps://, or add ?tls=none to `smtp` \
             if the password may cross this network unencrypted",
        )
    } else if text.contains("certificate") {
        Some("if you trust its authority, name it in `ca_file`")
    } else {
        Some(CONNECTION_HINT)
    }
}

fn has_reply_code(error: &SmtpError, codes: &[u16]) -> bool {
    error
        .status()
        .is_some_and(|code| codes.contains(&code.into()))
}

//! Sends a message over SMTP, or writes it to a file when no server is set up.

use std::path::PathBuf;
use std::time::Duration;

use lettre::message::header::{ContentType, HeaderName, HeaderValue};
use lettre::message::{Attachment, Mailbox, MultiPart, SinglePart};
use lettre::transport::smtp::authentication::Credentials;
use lettre::{AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor};

use super::{Channels, Letter};
use crate::diagnostic::{Diagnostic, Located};
use crate::store::{StateDir, write_private};
use crate::template::{Scope, Template, escape};

/// For a whole conversation with the server.
const DEADLINE: Duration = Duration::from_secs(60);

pub struct Mailer {
    from: Mailbox,
    to: Vec<Mailbox>,
    way: Way,
}

enum Way {
    Smtp(Box<AsyncSmtpTransport<Tokio1Executor>>),
    Folder(PathBuf),
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub message: String,
    /// It is about this message or our settings, so the messages behind it may still go.
    pub is_permanent: bool,
}

impl Mailer {
    pub fn new(channels: &Channels, scope: &Scope, state: &StateDir) -> Result<Self, Diagnostic> {
        let mailbox = |text: String| {
            text.parse::<Mailbox>().map_err(|_| {
                Diagnostic::new(format!("`{text}` is not an email address"))
                    .help("mend it in alerts/channels.yaml")
            })
        };
        let Some(email) = &channels.email else {
            let folder = state
                .folder("mail")
                .map_err(|error| Diagnostic::new(format!("cannot keep mail: {error}")))?;
            let (from, to) =
                (mailbox("skillkeeper <skillkeeper@localhost>".into())?, mailbox("owner@localhost".into())?);
            return Ok(Self { from, to: vec![to], way: Way::Folder(folder) });
        };
        let text = |template: &Located<Template>| scope.text(template);
        let mut smtp =
            AsyncSmtpTransport::<Tokio1Executor>::from_url(&scope.render(&email.smtp, escape::url)?)
                .map_err(|error| {
                    Diagnostic::new(format!("`smtp` in alerts/channels.yaml cannot be used: {error}"))
                        .help("write smtp://host:587?tls=required or smtps://host")
                })?;
        if let Some((user, password)) = email.user.as_ref().zip(email.password.as_ref()) {
            smtp = smtp.credentials(Credentials::new(text(user)?, text(password)?));
        }
        let to = email.to.iter().map(|address| mailbox(text(address)?)).collect::<Result<Vec<_>, _>>()?;
        if to.is_empty() {
            return Err(Diagnostic::new("`to` in alerts/channels.yaml is empty")
                .help("write `to: [you@example.com]`"));
        }
        Ok(Self { from: mailbox(text(&email.from)?)?, to, way: Way::Smtp(Box::new(smtp.build())) })
    }

    pub async fn send(&self, letter: &Letter) -> Result<(), Refusal> {
        let message = self
            .message(letter)
            .await
            .map_err(|error| Refusal { message: error.to_string(), is_permanent: true })?;
        match &self.way {
            Way::Smtp(smtp) => converse(smtp.send(message)).await.map(drop),
            Way::Folder(folder) => {
                write_private(&folder.join(format!("{}.eml", letter.id)), &message.formatted())
                    .map_err(|error| Refusal { message: error.to_string(), is_permanent: false })
            }
        }
    }

    /// Says where mail would go, having signed in to the server.
    pub async fn examine(&self) -> Result<String, Refusal> {
        let Way::Smtp(smtp) = &self.way else {
            return Ok("files in .skillkeeper/mail (no server is set up)".into());
        };
        converse(smtp.test_connection()).await?;
        Ok(format!("to {}", self.to.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")))
    }

    async fn message(&self, letter: &Letter) -> Result<Message, lettre::error::Error> {
        let mut message =
            Message::builder().from(self.from.clone()).subject(&*letter.subject).date(letter.date.into());
        message = self
            .to
            .iter()
            .fold(message, |message, to| message.to(to.clone()))
            .message_id(Some(letter.message_id()));
        // Keeps out-of-office replies away.
        message = message.raw_header(HeaderValue::new(
            HeaderName::new_from_ascii_str("Auto-Submitted"),
            "auto-generated".into(),
        ));
        if let Some(first) = letter.replies_to.first() {
            message = message.in_reply_to(first.clone()).references(letter.replies_to.join(" "));
        }
        let mut html = MultiPart::related().singlepart(SinglePart::html(letter.html.to_string()));
        for (id, path) in &letter.pictures {
            if let (Ok(picture), Ok(png)) = (tokio::fs::read(path).await, ContentType::parse("image/png")) {
                html = html.singlepart(Attachment::new_inline(id.clone()).body(picture, png));
            }
        }
        message.multipart(
            MultiPart::alternative().singlepart(SinglePart::plain(letter.text.to_string())).multipart(html),
        )
    }
}

/// A refused connection is neither transient nor permanent to lettre, so only permanence is asked about.
async fn converse<T>(
    talk: impl Future<Output = Result<T, lettre::transport::smtp::Error>>,
) -> Result<T, Refusal> {
    let late = Refusal { message: "the mail server did not answer in time".into(), is_permanent: false };
    let answer = tokio::time::timeout(DEADLINE, talk).await.map_err(|_| late)?;
    answer.map_err(|error| Refusal {
        message: format!("the mail server: {error}"),
        is_permanent: error.is_permanent(),
    })
}

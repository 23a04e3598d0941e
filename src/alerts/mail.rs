//! Sends a message over SMTP, or writes it to a file when no server is set up.

use std::path::{Path, PathBuf};
use std::time::Duration;

use lettre::message::header::{ContentType, HeaderName, HeaderValue};
use lettre::message::{Attachment, Mailbox, MultiPart, SinglePart};
use lettre::{Address, AsyncTransport};

use super::channels::Email;
use super::letter::{Message, Notifier, Refusal, message_id};
use super::relay::{self, Locate, Transport};
use crate::diagnostic::{Diagnostic, Located};
use crate::store::{StateDir, write_private};
use crate::template::{Scope, Template};

/// For a whole conversation with the server.
const DEADLINE: Duration = Duration::from_secs(60);
/// The replies by which servers refuse a message for its size.
const TOO_LARGE: [u16; 3] = [552, 523, 554];
/// The replies by which they may refuse one address.
const NO_RECIPIENT: [u16; 8] = [450, 452, 501, 550, 551, 552, 553, 554];
const REACH: &str = "; check `smtp` in alerts/channels.yaml: port 465 takes smtps://, and 587 takes smtp://…?tls=required";

type SmtpError = lettre::transport::smtp::Error;

pub struct Smtp {
    envelope: Envelope,
    transport: Transport,
    /// Its host and port.
    server: String,
}

pub struct MailFolder(pub StateDir);

struct Envelope {
    from: Mailbox,
    to: Vec<Mailbox>,
}

impl Smtp {
    pub fn new(
        email: &Email,
        scope: &Scope,
        root: &Path,
        locate: Locate,
    ) -> Result<Self, Diagnostic> {
        let mailbox = |address: &Located<Template>| {
            let text = scope.text(address)?;
            let unfit = Diagnostic::new(format!("`{text}` is not an email address"))
                .help("write it as in ada@example.com");
            text.parse::<Mailbox>()
                .map_err(|_| locate(&address.span, unfit))
        };
        let (from, to) = (
            mailbox(&email.from)?,
            email
                .to
                .iter()
                .map(mailbox)
                .collect::<Result<Vec<_>, _>>()?,
        );
        if to.is_empty() {
            return Err(locate(
                &email.from.span,
                Diagnostic::new("`to` is empty").help("write `to: [you@example.com]`"),
            ));
        }
        let (transport, server) = relay::connection(email, &from, scope, root, locate)?;
        Ok(Self {
            envelope: Envelope { from, to },
            transport,
            server,
        })
    }

    async fn send_to(
        &self,
        letter: &Message,
        to: &[Address],
    ) -> Result<Result<(), SmtpError>, Refusal> {
        // With nobody left, it is done.
        let Ok(route) =
            lettre::address::Envelope::new(Some(self.envelope.from.email.clone()), to.to_vec())
        else {
            return Ok(Ok(()));
        };
        let send = async |with_pictures| {
            let message = self
                .envelope
                .around(letter, with_pictures)
                .await?
                .formatted();
            self.in_time(self.transport.send_raw(&route, &message))
                .await
                .map(|sent| sent.map(drop))
        };
        let has_pictures = letter
            .mail
            .as_ref()
            .is_some_and(|mail| !mail.pictures.is_empty());
        match send(true).await? {
            Err(error) if has_pictures && is_among(&error, &TOO_LARGE) => send(false).await,
            sent => Ok(sent),
        }
    }

    async fn send_to_each(&self, letter: &Message, owed: Vec<Address>) -> Result<(), Refusal> {
        let (mut taken_by, mut refused) = (Vec::new(), None);
        for to in &owed {
            match self
                .send_to(letter, std::slice::from_ref(to))
                .await
                .and_then(|sent| sent.map_err(|error| self.refusal(error)))
            {
                Ok(()) => taken_by.push(to.to_string()),
                Err(why) => {
                    refused = refused.or(Some(Refusal {
                        message: format!("to {to}, {why}"),
                        ..why
                    }))
                }
            }
        }
        // One full mailbox must not hold back what the others are owed next.
        let others_have_it = taken_by.len() + self.envelope.to.len() > owed.len();
        refused.map_or(Ok(()), |why| {
            Err(Refusal {
                is_permanent: why.is_permanent || others_have_it,
                taken_by,
                ..why
            })
        })
    }

    async fn in_time<T>(&self, talk: impl Future<Output = T>) -> Result<T, Refusal> {
        let silence = |_| {
            Refusal::for_now(format!(
                "the mail server {} did not answer in time{REACH}",
                self.server
            ))
        };
        tokio::time::timeout(DEADLINE, talk).await.map_err(silence)
    }

    /// A refused connection is neither transient nor permanent to lettre, so only permanence is asked about.
    fn refusal(&self, error: SmtpError) -> Refusal {
        let remedy = match error.status().map(u16::from) {
            Some(530 | 534 | 535) => {
                "; check `user`, `password` and the TLS of `smtp` in alerts/channels.yaml"
            }
            Some(_) => "",
            None if error.to_string().contains("STARTTLS") => {
                "; use smtps://, or add ?tls=none to `smtp` if the password may cross this network unencrypted"
            }
            None if error.to_string().contains("certificate") => {
                "; if you trust its authority, name it in `ca_file`"
            }
            None => REACH,
        };
        let message = format!("the mail server {}: {error}{remedy}", self.server);
        Refusal {
            is_permanent: error.is_permanent(),
            ..Refusal::for_now(message)
        }
    }
}

#[async_trait::async_trait]
impl Notifier for Smtp {
    async fn send(&self, letter: &Message) -> Result<(), Refusal> {
        let has_it = |to: &Address| {
            letter
                .mail
                .as_ref()
                .is_some_and(|mail| mail.taken_by.contains(&to.to_string()))
        };
        let owed: Vec<Address> = self
            .envelope
            .to
            .iter()
            .map(|to| to.email.clone())
            .filter(|to| !has_it(to))
            .collect();
        match self.send_to(letter, &owed).await? {
            // lettre gives up on everybody at the first address that is refused.
            Err(error) if self.envelope.to.len() > 1 && is_among(&error, &NO_RECIPIENT) => {
                self.send_to_each(letter, owed).await
            }
            sent => sent.map_err(|error| self.refusal(error)),
        }
    }

    async fn examine(&self) -> Result<String, Refusal> {
        self.in_time(self.transport.test_connection())
            .await?
            .map_err(|error| self.refusal(error))?;
        Ok(format!(
            "to {}",
            self.envelope
                .to
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join(", ")
        ))
    }
}

#[async_trait::async_trait]
impl Notifier for MailFolder {
    async fn send(&self, letter: &Message) -> Result<(), Refusal> {
        let mailbox = |text: &str| text.parse().expect("a fixed address");
        let envelope = Envelope {
            from: mailbox("skillkeeper <skillkeeper@localhost>"),
            to: vec![mailbox("owner@localhost")],
        };
        let message = envelope.around(letter, true).await?.formatted();
        let written = self
            .0
            .folder("mail")
            .and_then(|folder| write_private(&folder.join(format!("{}.eml", letter.id)), &message));
        written.map_err(Refusal::for_now)
    }

    async fn examine(&self) -> Result<String, Refusal> {
        Ok("files in .skillkeeper/mail, which reach nobody: no server is set up".into())
    }

    fn folder(&self) -> Option<PathBuf> {
        Some(self.0.path().join("mail"))
    }
}

impl Envelope {
    async fn around(
        &self,
        letter: &Message,
        with_pictures: bool,
    ) -> Result<lettre::Message, Refusal> {
        let parts = letter.mail.clone().unwrap_or_default();
        let mut message = lettre::Message::builder()
            .from(self.from.clone())
            .subject(&*letter.subject)
            .date(letter.date.into());
        message = self
            .to
            .iter()
            .fold(message, |message, to| message.to(to.clone()))
            .message_id(Some(message_id(&letter.id)));
        // Keeps out-of-office replies away.
        message = message.raw_header(HeaderValue::new(
            HeaderName::new_from_ascii_str("Auto-Submitted"),
            "auto-generated".into(),
        ));
        if let Some(first) = parts.replies_to.first() {
            message = message
                .in_reply_to(first.clone())
                .references(parts.replies_to.join(" "));
        }
        let html = if with_pictures {
            parts.html
        } else {
            parts.html_without_pictures
        };
        let mut html = MultiPart::related().singlepart(SinglePart::html(html.into_inner()));
        for (id, path) in parts.pictures.into_iter().filter(|_| with_pictures) {
            if let (Ok(picture), Ok(png)) =
                (tokio::fs::read(path).await, ContentType::parse("image/png"))
            {
                html = html.singlepart(Attachment::new_inline(id).body(picture, png));
            }
        }
        let both = MultiPart::alternative()
            .singlepart(SinglePart::plain(letter.text.to_string()))
            .multipart(html);
        message.multipart(both).map_err(Refusal::for_good)
    }
}

fn is_among(error: &SmtpError, replies: &[u16]) -> bool {
    error
        .status()
        .is_some_and(|code| replies.contains(&code.into()))
}

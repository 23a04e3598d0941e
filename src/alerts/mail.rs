//! Sends a message over SMTP, or writes it to a file when no server is set up.

use std::path::Path;
use std::time::Duration;

use lettre::message::header::{ContentType, HeaderName, HeaderValue};
use lettre::message::{Attachment, Mailbox, MultiPart, SinglePart};
use lettre::transport::smtp::authentication::Credentials;
use lettre::transport::smtp::client::{Certificate, Tls, TlsParameters};
use lettre::transport::smtp::extension::ClientId;
use lettre::{AsyncSmtpTransport, AsyncTransport, Message, Tokio1Executor};
use url::Url;

use super::channels::Email;
use super::letter::{Courier, Letter, Refusal, message_id};
use crate::diagnostic::Diagnostic;
use crate::store::{StateDir, write_private};
use crate::template::{Scope, escape};

/// For a whole conversation with the server.
const DEADLINE: Duration = Duration::from_secs(60);
/// The replies by which servers refuse a message for its size.
const TOO_LARGE: [u16; 3] = [552, 523, 554];

type SmtpError = lettre::transport::smtp::Error;

pub struct Smtp {
    envelope: Envelope,
    transport: AsyncSmtpTransport<Tokio1Executor>,
}

pub struct MailFolder(pub StateDir);

struct Envelope {
    from: Mailbox,
    to: Vec<Mailbox>,
}

impl Smtp {
    pub fn new(email: &Email, scope: &Scope, root: &Path) -> Result<Self, Diagnostic> {
        let mistake = |what: String, remedy: &str| {
            Diagnostic::new(format!("alerts/channels.yaml: {what}")).help(remedy)
        };
        let mailbox = |template| {
            let text = scope.text(template)?;
            text.parse::<Mailbox>().map_err(|_| {
                mistake(format!("`{text}` is not an email address"), "write it as in ada@example.com")
            })
        };
        let envelope = Envelope {
            from: mailbox(&email.from)?,
            to: email.to.iter().map(|to| mailbox(to)).collect::<Result<_, _>>()?,
        };
        if envelope.to.is_empty() {
            return Err(mistake("`to` is empty".into(), "write `to: [you@example.com]`"));
        }

        let unusable = |error: String| {
            mistake(
                format!("`smtp` cannot be used: {error}"),
                "write smtp://host:587?tls=required or smtps://host",
            )
        };
        let url = Url::parse(&scope.render(&email.smtp, escape::url)?)
            .map_err(|error| unusable(error.to_string()))?;
        let mut builder = AsyncSmtpTransport::<Tokio1Executor>::from_url(url.as_str())
            .map_err(|error| unusable(error.to_string()))?;
        builder = builder.hello_name(hello_name(email, &envelope.from));
        builder = match (&email.user, &email.password) {
            (Some(user), Some(password)) => {
                builder.credentials(Credentials::new(scope.text(user)?, scope.text(password)?))
            }
            (None, None) => builder,
            _ => return Err(mistake("`user` and `password` go together".into(), "give both, or neither")),
        };
        if let Some(file) = &email.ca_file {
            let tls = std::fs::read(root.join(file))
                .map_err(|error| error.to_string())
                .and_then(|pem| trusting(&url, &pem));
            let remedy = "name a PEM file from the workspace's root, and use smtps:// or ?tls=required";
            builder = builder
                .tls(tls.map_err(|error| mistake(format!("`ca_file` cannot be used: {error}"), remedy))?);
        }
        Ok(Self { envelope, transport: builder.build() })
    }
}

/// Servers refuse a name with no domain, which is what a container has.
fn hello_name(email: &Email, from: &Mailbox) -> ClientId {
    let own =
        Some(ClientId::default().to_string()).filter(|name| name.contains('.') && !name.starts_with('['));
    ClientId::Domain(email.hello_name.clone().or(own).unwrap_or_else(|| from.email.domain().to_owned()))
}

fn trusting(url: &Url, pem: &[u8]) -> Result<Tls, String> {
    let mode = match (
        url.scheme(),
        url.query_pairs().find(|(name, _)| name == "tls").map(|(_, mode)| mode).as_deref(),
    ) {
        ("smtps", _) => Tls::Wrapper,
        (_, Some("required")) => Tls::Required,
        (_, Some(_)) => Tls::Opportunistic,
        (_, None) => return Err("the connection has no TLS".into()),
    };
    let builder = TlsParameters::builder(url.host_str().unwrap_or_default().to_owned());
    let parameters =
        Certificate::from_pem(pem).and_then(|authority| builder.add_root_certificate(authority).build());
    parameters.map(mode).map_err(|error| error.to_string())
}

#[async_trait::async_trait]
impl Courier for Smtp {
    async fn send(&self, letter: &Letter) -> Result<(), Refusal> {
        let mut sent = in_time(self.transport.send(self.envelope.around(letter, true).await?)).await?;
        let is_too_large =
            |error: &SmtpError| error.status().is_some_and(|code| TOO_LARGE.contains(&code.into()));
        if sent.as_ref().is_err_and(is_too_large)
            && letter.mail.as_ref().is_some_and(|mail| !mail.pictures.is_empty())
        {
            sent = in_time(self.transport.send(self.envelope.around(letter, false).await?)).await?;
        }
        sent.map(drop).map_err(refusal)
    }

    async fn examine(&self) -> Result<String, Refusal> {
        in_time(self.transport.test_connection()).await?.map_err(refusal)?;
        Ok(format!("to {}", self.envelope.to.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")))
    }
}

#[async_trait::async_trait]
impl Courier for MailFolder {
    async fn send(&self, letter: &Letter) -> Result<(), Refusal> {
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
        Ok("files in .skillkeeper/mail (no server is set up)".into())
    }
}

impl Envelope {
    async fn around(&self, letter: &Letter, with_pictures: bool) -> Result<Message, Refusal> {
        let parts = letter.mail.clone().unwrap_or_default();
        let mut message =
            Message::builder().from(self.from.clone()).subject(&*letter.subject).date(letter.date.into());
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
            message = message.in_reply_to(first.clone()).references(parts.replies_to.join(" "));
        }
        let html = if with_pictures { parts.html } else { parts.html_without_pictures };
        let mut html = MultiPart::related().singlepart(SinglePart::html(html.into_inner()));
        for (id, path) in parts.pictures.into_iter().filter(|_| with_pictures) {
            if let (Ok(picture), Ok(png)) = (tokio::fs::read(path).await, ContentType::parse("image/png")) {
                html = html.singlepart(Attachment::new_inline(id).body(picture, png));
            }
        }
        let both =
            MultiPart::alternative().singlepart(SinglePart::plain(letter.text.to_string())).multipart(html);
        message.multipart(both).map_err(Refusal::for_good)
    }
}

async fn in_time<T>(talk: impl Future<Output = T>) -> Result<T, Refusal> {
    tokio::time::timeout(DEADLINE, talk)
        .await
        .map_err(|_| Refusal::for_now("the mail server did not answer in time"))
}

/// A refused connection is neither transient nor permanent to lettre, so only permanence is asked about.
fn refusal(error: SmtpError) -> Refusal {
    let remedy = match error.status().map(u16::from) {
        Some(530 | 534 | 535) => "; check `user`, `password` and the TLS of `smtp` in alerts/channels.yaml",
        _ => "",
    };
    Refusal {
        is_permanent: error.is_permanent(),
        ..Refusal::for_now(format!("the mail server: {error}{remedy}"))
    }
}

//! Turns a message into a MIME email with a text part, an HTML part and attachments.

use std::io::Cursor;
use std::path::Path;

use lettre::message::header::{ContentType, HeaderName, HeaderValue};
use lettre::message::{Attachment, Mailbox, MessageBuilder, MultiPart, SinglePart};
use zip::ZipArchive;

use super::thread::Thread;
use crate::alerts::message::{MailParts, Message, message_id_header};
use crate::alerts::notifier::DeliveryError;
use crate::outcome::evidence_files::PLAYWRIGHT_TRACE;

/// A larger trace is only named. Many mail servers take 10 MB, and encoding adds a third.
const MAX_TRACE_BYTES: usize = 5_000_000;

/// The sender and the recipients that an email's headers name.
pub struct Addresses {
    pub from: Mailbox,
    pub to: Vec<Mailbox>,
}

/// Whether an email carries the message's screenshots and trace.
#[derive(Clone, Copy)]
pub enum Attachments {
    Include,
    Omit,
}

/// Returns the bytes of the whole email.
pub async fn build_email(
    message: &Message,
    addresses: &Addresses,
    attachments: Attachments,
) -> Result<Vec<u8>, DeliveryError> {
    let parts = message.mail.clone().unwrap_or_default();
    let builder = headers(message, addresses, &parts.replies_to);

    let trace = match (attachments, &parts.trace) {
        (Attachments::Include, Some(path)) => trace_part(path).await,
        _ => None,
    };

    let html = html_part(parts, attachments).await;
    let mut body = MultiPart::alternative()
        .singlepart(SinglePart::plain(message.text.to_string()))
        .multipart(html);
    if let Some(trace) = trace {
        body = MultiPart::mixed().multipart(body).singlepart(trace);
    }

    let email = builder.multipart(body).map_err(DeliveryError::permanent)?;
    Ok(email.formatted())
}

fn headers(message: &Message, addresses: &Addresses, replies_to: &[String]) -> MessageBuilder {
    let mut builder = lettre::Message::builder()
        .from(addresses.from.clone())
        .subject(&*message.subject)
        .date(message.date.into());
    for recipient in &addresses.to {
        builder = builder.to(recipient.clone());
    }
    builder = builder.message_id(Some(message_id_header(&message.id)));

    // This header prevents out-of-office replies.
    builder = builder.raw_header(header("Auto-Submitted", "auto-generated".to_owned()));

    let thread = Thread::new(message, replies_to.first());
    if let Some(first_email) = replies_to.first() {
        builder = builder.in_reply_to(first_email.clone());
    }
    builder
        .references(thread.references())
        .raw_header(header("Thread-Topic", thread.topic().to_owned()))
        .raw_header(header("Thread-Index", thread.index()))
}

fn header(name: &'static str, value: String) -> HeaderValue {
    HeaderValue::new(HeaderName::new_from_ascii_str(name), value)
}

async fn html_part(parts: MailParts, attachments: Attachments) -> MultiPart {
    let (html, screenshots) = match attachments {
        Attachments::Include => (parts.html, parts.screenshots),
        Attachments::Omit => (parts.html_without_screenshots, Vec::new()),
    };

    let mut related = MultiPart::related().singlepart(SinglePart::html(html.into_inner()));
    for (content_id, path) in screenshots {
        // A screenshot that can no longer be read must not hold back the alert.
        let Ok(image) = tokio::fs::read(path).await else {
            continue;
        };
        let png = ContentType::parse("image/png").expect("a fixed content type");
        related = related.singlepart(Attachment::new_inline(content_id).body(image, png));
    }
    related
}

/// Returns a trace as an attachment, unless that could keep the alert from arriving.
async fn trace_part(path: &Path) -> Option<SinglePart> {
    let archive = tokio::fs::read(path).await.ok()?;

    // Gmail and others refuse a whole email for a script in an archive.
    let files = ZipArchive::new(Cursor::new(&archive)).ok()?;
    let mut names = files.file_names().flatten();
    let has_script = names.any(|name| name.ends_with(".js") || name.ends_with(".mjs"));
    if has_script || archive.len() > MAX_TRACE_BYTES {
        return None;
    }
    let zip = ContentType::parse("application/zip").expect("a fixed content type");
    Some(Attachment::new(PLAYWRIGHT_TRACE.to_owned()).body(archive.clone(), zip))
}

//! Turns a message into a MIME email with a text part, an HTML part and inline screenshots.

use lettre::message::header::{ContentType, HeaderName, HeaderValue};
use lettre::message::{Attachment, Mailbox, MessageBuilder, MultiPart, SinglePart};

use crate::alerts::message::{MailParts, Message, message_id_header};
use crate::alerts::notifier::DeliveryError;

/// The sender and the recipients that an email's headers name.
pub struct Addresses {
    pub from: Mailbox,
    pub to: Vec<Mailbox>,
}

/// Whether an email carries the message's screenshots.
#[derive(Clone, Copy)]
pub enum Screenshots {
    Include,
    Omit,
}

/// Returns the bytes of the whole email.
pub async fn build_email(
    message: &Message,
    addresses: &Addresses,
    screenshots: Screenshots,
) -> Result<Vec<u8>, DeliveryError> {
    let parts = message.mail.clone().unwrap_or_default();
    let builder = headers(message, addresses, &parts.replies_to);

    let html = html_part(parts, screenshots).await;
    let body = MultiPart::alternative()
        .singlepart(SinglePart::plain(message.text.to_string()))
        .multipart(html);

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
    builder = builder.raw_header(HeaderValue::new(
        HeaderName::new_from_ascii_str("Auto-Submitted"),
        "auto-generated".to_owned(),
    ));

    if let Some(first_thread) = replies_to.first() {
        builder = builder
            .in_reply_to(first_thread.clone())
            .references(replies_to.join(" "));
    }
    builder
}

async fn html_part(parts: MailParts, screenshots: Screenshots) -> MultiPart {
    let (html, attachments) = match screenshots {
        Screenshots::Include => (parts.html, parts.screenshots),
        Screenshots::Omit => (parts.html_without_screenshots, Vec::new()),
    };

    let mut related = MultiPart::related().singlepart(SinglePart::html(html.into_inner()));
    for (content_id, path) in attachments {
        // A screenshot that can no longer be read must not hold back the alert.
        let Ok(image) = tokio::fs::read(path).await else {
            continue;
        };
        let png = ContentType::parse("image/png").expect("a fixed content type");
        related = related.singlepart(Attachment::new_inline(content_id).body(image, png));
    }
    related
}

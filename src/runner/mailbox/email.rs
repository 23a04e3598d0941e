//! A message, as far as a `mail` step looks at it.

use mail_parser::{Address, MessageParser};

use crate::runner::html::{links_in, text_of_html};

/// The headers in which a server notes the address that a message was delivered to.
const DELIVERY_HEADERS: [&str; 3] = ["Delivered-To", "X-Original-To", "Envelope-To"];

pub struct Email {
    /// The server's number for the message.
    pub uid: u32,

    pub subject: String,
    pub text: String,

    /// The addresses of the links in its HTML.
    pub links: Vec<String>,

    recipients: Vec<String>,
}

impl Email {
    pub(super) fn parse(uid: u32, content: &[u8]) -> Option<Self> {
        let message = MessageParser::new().parse(content)?;

        let named = [message.to(), message.cc(), message.bcc()]
            .into_iter()
            .flatten();
        let named = named
            .flat_map(Address::iter)
            .filter_map(|recipient| recipient.address());
        let delivered = DELIVERY_HEADERS
            .iter()
            .filter_map(|name| message.header_raw(*name));
        let recipients = named
            .chain(delivered)
            .map(|address| address.trim().trim_matches(['<', '>']).to_owned());

        let html = message.body_html(0).unwrap_or_default();
        let text = match message.text_part(0) {
            Some(part) if !part.is_text_html() => {
                part.text_contents().unwrap_or_default().to_owned()
            }
            _ => text_of_html(&html),
        };
        Some(Self {
            uid,
            subject: message.subject().unwrap_or_default().to_owned(),
            text,
            links: links_in(&html),
            recipients: recipients.collect(),
        })
    }

    pub fn is_to(&self, address: &str) -> bool {
        let mut recipients = self.recipients.iter();
        recipients.any(|recipient| recipient.eq_ignore_ascii_case(address.trim()))
    }

    pub fn has_in_subject(&self, words: &str) -> bool {
        self.subject.to_lowercase().contains(&words.to_lowercase())
    }
}

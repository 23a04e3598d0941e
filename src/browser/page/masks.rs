//! Decides which elements of a page are blacked out in a screenshot or a PDF.
//!
//! The page's texts are compared here and not in the page, so that no secret is sent to the page.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::json;

use super::handle::Frame;
use crate::browser::error::BrowserError;
use crate::secret::{
    find_card_in_fields, is_credential_name, remember_stored_token, remember_tokens_in_text,
    scrub_also,
};

/// The words by which a picture says that it shows a credential.
static CREDENTIAL_PICTURE: LazyLock<Regex> = LazyLock::new(|| {
    let words = "qr|qrcode|barcode|t?otp|otpauth|2fa|mfa|token|secret|key|password";
    Regex::new(&format!("(?i)(?:^|[^a-z])(?:{words})(?:[^a-z]|$)")).expect("a fixed pattern")
});

/// Which pictures a capture hides. Icons are never hidden.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum HiddenPictures {
    /// Those that look as if they hold a secret.
    Suspect,

    /// All of them, for a page on which the site may have drawn a secret into any picture.
    All,
}

/// An element with text that a screenshot would show.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct VisibleText {
    id: u32,
    pub text: String,

    /// A field's name or the text before the element, and the headings of its column.
    labels: Vec<String>,

    is_field: bool,
}

/// An image that is larger than an icon.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct VisiblePicture {
    id: u32,

    /// Its address, name, id and classes.
    description: String,

    /// Whether it is the CSS background of an element that may have other content.
    is_background: bool,

    /// Whether it is an inline SVG, or has a `data:` or `blob:` URL.
    is_drawn_by_page: bool,

    is_square: bool,
}

impl VisiblePicture {
    fn may_hold_secret(&self, also_hidden: &[String]) -> bool {
        let may_be_qr_code = self.is_drawn_by_page && self.is_square;
        may_be_qr_code
            || CREDENTIAL_PICTURE.is_match(&self.description)
            || holds_secret(&self.description, also_hidden)
    }
}

/// Blacks out each text of `frame` that the scrubber would change, and each picture that may hold a
/// secret.
pub(super) async fn mask_secrets(
    frame: &Frame,
    also_hidden: &[String],
    hidden_pictures: HiddenPictures,
) -> Result<(), BrowserError> {
    let texts = visible_texts(frame).await?;
    remember_tokens(frame, &texts).await?;

    let secret_texts: Vec<&VisibleText> = texts
        .iter()
        .filter(|visible| holds_secret(&visible.text, also_hidden))
        .collect();
    let mut secret_ids: Vec<u32> = secret_texts.iter().map(|visible| visible.id).collect();

    let fields: Vec<&VisibleText> = texts.iter().filter(|visible| visible.is_field).collect();
    let values: Vec<&str> = fields.iter().map(|field| field.text.as_str()).collect();
    for index in find_card_in_fields(&values) {
        secret_ids.push(fields[index].id);
    }

    // A page that shows a key often repeats it as a QR code. One that was only typed is not drawn.
    let shows_secret = secret_texts.iter().any(|visible| !visible.is_field);
    let hides_all = shows_secret || hidden_pictures == HiddenPictures::All;

    let mut background_ids = Vec::new();
    let pictures: Vec<VisiblePicture> = frame.call("visiblePictures", json!([])).await?;
    for picture in pictures {
        if !hides_all && !picture.may_hold_secret(also_hidden) {
            continue;
        }
        if picture.is_background {
            background_ids.push(picture.id);
        } else {
            secret_ids.push(picture.id);
        }
    }

    frame
        .run("setMasks", json!([secret_ids, background_ids]))
        .await
}

pub(super) async fn visible_texts(frame: &Frame) -> Result<Vec<VisibleText>, BrowserError> {
    frame.call("visibleTexts", json!([])).await
}

/// Has the scrubber learn the tokens that a frame stores, or shows under a telling label.
async fn remember_tokens(frame: &Frame, texts: &[VisibleText]) -> Result<(), BrowserError> {
    let stored_items: Vec<(String, String)> = frame.call("storedItems", json!([])).await?;
    for (name, value) in &stored_items {
        remember_stored_token(name, value);
    }

    for visible in texts {
        if visible.labels.iter().any(|label| is_credential_name(label)) {
            remember_tokens_in_text(&visible.text);
        }
    }
    Ok(())
}

fn holds_secret(text: &str, also_hidden: &[String]) -> bool {
    *scrub_also(text, also_hidden) != text
}

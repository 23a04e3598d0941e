//! Finds the field of a JSON reply that holds a value which the page shows.
//!
//! After a redesign the label and the value may both be new, while the page still gets the value
//! from the same field.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::locator::similarity::is_same_page;
use crate::runner::json_pointer::{descendants, value_at};
use crate::runner::site_client::SiteClient;

/// A field of the replies from one address.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReplyField {
    pub path: String,
    pub pointer: String,
}

/// Returns the only field of the page's latest replies whose value is shown as `text`.
pub async fn source_of(client: &SiteClient, text: &str) -> Option<ReplyField> {
    let mut sources = Vec::new();
    for call in client.page.as_ref()?.latest_json_calls().await {
        for (pointer, value) in descendants(&call.response) {
            if is_shown_as(value, text) {
                sources.push((call.url.path().to_owned(), pointer));
            }
        }
    }

    let (path, pointer) = sources.into_iter().unique().exactly_one().ok()?;
    Some(ReplyField { path, pointer })
}

/// Returns what a field holds in the latest reply from its address.
pub async fn current_value(client: &SiteClient, field: &ReplyField) -> Option<Value> {
    let calls = client.page.as_ref()?.latest_json_calls().await;
    let latest = calls
        .iter()
        .rfind(|call| is_same_page(call.url.path(), &field.path))?;
    value_at(&latest.response, &field.pointer).cloned()
}

/// Returns whether a page's text is this value. A number may have a unit and separators.
pub fn is_shown_as(value: &Value, text: &str) -> bool {
    match value {
        Value::String(string) => !string.is_empty() && string == text,
        Value::Number(number) => {
            let is_part_of_number =
                |character: char| character.is_ascii_digit() || character == '-';
            let digits = text.trim_matches(|character| !is_part_of_number(character));
            digits.replace(',', "").parse().ok() == number.as_f64()
        }
        _ => false,
    }
}

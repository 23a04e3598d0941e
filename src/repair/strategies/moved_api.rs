//! An API has moved. It has no links but those in its responses: the error itself, and earlier ones.

use serde_json::Value;

use super::costs;
use super::new_step::ProposedEdit;
use super::situation::Situation;
use super::url_guesses::{Guess, PLACEHOLDER, edits_from};
use crate::locator::generator::parameterize_text;
use crate::locator::similarity::word_overlap;
use crate::runner::json_pointer::descendants;
use crate::runner::{Fault, Site};
use crate::skills::{Action, RequestAction};
use crate::template::Template;

/// Gives a `request` step that was refused a new URL.
pub fn find_endpoint(situation: &Situation) -> Option<Vec<ProposedEdit>> {
    let (_, step) = situation.failed_unedited_step()?;
    let (Action::Request(request), Fault::BadResponse) = (&step.action, situation.fault()?) else {
        return None;
    };

    let action_with = |url| {
        Action::Request(RequestAction {
            url,
            ..request.clone()
        })
    };
    let guesses = guesses(situation, &request.url);
    edits_from(
        situation,
        situation.failure.position,
        &request.url,
        guesses,
        action_with,
    )
}

fn guesses(situation: &Situation, url: &Template) -> Vec<Guess> {
    let values = situation.values_in([url]);
    let old = url.with_placeholder(PLACEHOLDER);

    // This is the query or the id that the request adds to its path.
    let suffix_start = old
        .find(PLACEHOLDER)
        .and_then(|placeholder| old[..placeholder].rfind(['?', '/']));

    let failure = situation.failure;
    let earlier = failure
        .observed
        .iter()
        .filter_map(|observed| observed.response.as_ref());
    let mut guesses = Vec::new();
    for response in failure.last_response.iter().chain(earlier) {
        for path in local_urls_in(situation.site, response) {
            let mut url = parameterize_text(&path, &values).with_placeholder(PLACEHOLDER);

            // A hint may give the path alone.
            if !url.contains(PLACEHOLDER)
                && let Some(start) = suffix_start
            {
                url = format!("{}{}", url.trim_end_matches('/'), &old[start..]);
            }
            let cost = costs::URL_IN_RESPONSE - word_overlap(&old, &url);
            guesses.push(Guess { url, cost });
        }
    }
    guesses
}

/// Returns the URLs on the site that any text of a response mentions, without their origin.
fn local_urls_in(site: &Site, response: &Value) -> Vec<String> {
    let fields = descendants(response).into_iter().map(|(_, value)| value);
    let texts = fields.chain([response]).filter_map(Value::as_str);

    let mut urls = Vec::new();
    for word in texts.flat_map(str::split_whitespace) {
        let word = word.trim_matches(['.', ',', '"', '\'', '(', ')', '<', '>']);
        if (word.starts_with('/') || word.starts_with("http"))
            && let Ok(url) = site.resolve(word)
        {
            urls.push(site.relative_url(&url));
        }
    }
    urls.retain(|url| url.starts_with('/'));
    urls
}

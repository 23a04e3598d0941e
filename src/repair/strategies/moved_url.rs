//! A page or an API has moved, or its parameter has another name. The site's own links and forms
//! say where to.
//!
//! URLs are handled as text here, with a placeholder for each value of their template.

use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::Value;

use super::snapshot::{FailureSnapshot, LastAction};
use super::strategy::Strategy;
use crate::browser::Element;
use crate::http::FIRST_ERROR_STATUS;
use crate::locator::control_words::dangers_in_url;
use crate::locator::generator::parameterize_text;
use crate::locator::similarity::{is_same_text, without_query, word_overlap};
use crate::repair::candidate::{CandidateStep, Edit, Operation};
use crate::runner::Fault;
use crate::runner::json_pointer::descendants;
use crate::skills::{Action, RequestAction};
use crate::template::{Template, TemplatePart};

const PLACEHOLDER: &str = "\u{1}";

const MAX_EDITS: usize = 4;

/// How similar a link must be to the old page to be tried.
const MIN_LINK_SIMILARITY: f64 = 0.4;

const COST_FORM_OF_SAME_PAGE: f64 = 0.8;
const COST_OTHER_FORM: f64 = 1.0;
const COST_LINK_TO_SIMILAR_RECORD: f64 = 1.0;
const COST_REDIRECT: f64 = 1.2;
const COST_LINK_TO_OTHER_RECORD: f64 = 2.0;

// The highest costs. Similarity lowers each by up to 1.
const COST_SIMILAR_LINK: f64 = 1.9;
const COST_URL_IN_RESPONSE: f64 = 2.0;

/// Gives an `open` or a `request` step a new URL.
pub struct MovedUrl;

/// A URL to try, with placeholders.
struct Guess {
    url: String,
    cost: f64,
}

#[async_trait::async_trait]
impl Strategy for MovedUrl {
    async fn propose(&self, failure: &FailureSnapshot<'_>) -> Option<Vec<Edit>> {
        let refused_step = match failure.fault() {
            Some(Fault::BadResponse) => failure.failed_step(),
            _ => None,
        };
        let step = match refused_step {
            Some(step) => step,
            None => failure.last_action()?.step,
        };
        if step.changed {
            return None;
        }

        let old_action = &step.step().action;
        let (old_url, guesses) = match old_action {
            Action::Open(url) => (url, page_guesses(failure, step, url)),
            Action::Request(request) if refused_step.is_some() => {
                (&request.url, api_guesses(failure, &request.url))
            }
            _ => return None,
        };

        let mut edits = Vec::new();
        for Guess { url, cost } in safe_and_distinct(failure, step, guesses) {
            let Some(new_url) = fill_placeholders(&url, old_url) else {
                continue;
            };
            if new_url == *old_url {
                continue;
            }

            let explanation = format!("{old_url} is now {new_url}.");
            let action = match old_action {
                Action::Request(request) => Action::Request(RequestAction {
                    url: new_url,
                    ..request.clone()
                }),
                _ => Action::Open(new_url),
            };

            // With no later step to miss its element, only the page itself can show that it is the
            // same one.
            let is_guess = failure.failed_step().is_none() && matches!(action, Action::Open(_));
            let replacement = Operation::Replace(step.origin?, step.step().with_action(action));
            edits.push(Edit {
                is_guess,
                ..Edit::new(cost, explanation, [replacement])
            });
        }
        edits.truncate(MAX_EDITS);
        Some(edits)
    }
}

/// Sorts the guesses by cost, and drops those that are more dangerous than the old step.
///
/// A URL that was guessed twice keeps its lowest cost, in the place of its highest.
fn safe_and_distinct(
    failure: &FailureSnapshot,
    step: &CandidateStep,
    mut guesses: Vec<Guess>,
) -> Vec<Guess> {
    guesses.sort_by(|first, second| first.cost.total_cmp(&second.cost));
    let allowed_dangers = failure.allowed_dangers(step);

    let mut costs = IndexMap::new();
    for Guess { url, cost } in guesses.into_iter().rev() {
        if dangers_in_url(&url).is_subset(&allowed_dangers) {
            costs.insert(url, cost);
        }
    }
    costs
        .into_iter()
        .rev()
        .map(|(url, cost)| Guess { url, cost })
        .collect()
}

/// The URL of an `open` step, and where the last action ended up.
struct OldPage<'a> {
    path: &'a str,

    /// The rest of the URL, with its `?`.
    query: &'a str,

    landed_at: &'a str,

    /// Whether the URL gives an error, or leads somewhere else than it did.
    has_moved: bool,
}

impl<'a> OldPage<'a> {
    fn new(url: &'a str, last: LastAction<'a>) -> Self {
        let path = without_query(url);
        let landed_at = last
            .observed
            .after
            .as_ref()
            .map_or("", |after| without_query(&after.url));
        let old_end = last.old.and_then(|old| old.after.as_ref());
        let expected = old_end.map_or(path, |after| without_query(&after.url));

        // With no baseline, a path with a placeholder cannot be compared with a real one.
        let is_comparable = last.old.is_some() || !path.contains(PLACEHOLDER);
        let got_error = matches!(last.observed.status, Some(FIRST_ERROR_STATUS..));

        Self {
            path,
            query: &url[path.len()..],
            landed_at,
            has_moved: got_error || (is_comparable && landed_at != expected),
        }
    }
}

fn page_guesses(failure: &FailureSnapshot, step: &CandidateStep, url: &Template) -> Vec<Guess> {
    let Some(last) = failure.last_action() else {
        return Vec::new();
    };
    let url = url.with_placeholder(PLACEHOLDER);
    let old = OldPage::new(&url, last);

    let on_page = failure.page.iter().map(|item| &item.element);
    let elements: Vec<&Element> = on_page.chain(&failure.front_page).collect();

    let mut guesses: Vec<Guess> = elements
        .iter()
        .filter_map(|field| guess_from_form(&old, field))
        .collect();
    if !old.has_moved {
        return guesses;
    }

    let is_record_page = old.path.contains(PLACEHOLDER);
    for link in elements {
        if !link.attribute("href").starts_with('/') {
            continue;
        }
        let guess = if is_record_page {
            guess_from_other_record(failure, step, &old, link)
        } else {
            guess_from_similar_link(failure, step, &old, link)
        };
        guesses.extend(guess);
    }

    // A redirect may have dropped the query.
    if !old.query.is_empty() && !is_record_page && old.landed_at != old.path {
        guesses.push(Guess {
            url: format!("{}{}", old.landed_at, old.query),
            cost: COST_REDIRECT,
        });
    }
    guesses
}

/// A form that asks for one thing shows how to ask for that thing by URL.
fn guess_from_form(old: &OldPage, field: &Element) -> Option<Guess> {
    let name = field.attribute("name");
    let has_one_parameter =
        old.query.matches(PLACEHOLDER).count() == 1 && !old.path.contains(PLACEHOLDER);
    if !has_one_parameter || !field.editable || name.is_empty() {
        return None;
    }

    let form = field.form.as_ref()?;
    let is_local_get = form.method == "GET" && form.action.starts_with('/');
    if !is_local_get || (!old.has_moved && form.action != old.path) {
        return None;
    }

    let rename = |parameter: &str| match parameter.split_once('=') {
        Some((_, value)) if parameter.contains(PLACEHOLDER) => format!("{name}={value}"),
        _ => parameter.to_owned(),
    };
    let query = old
        .query
        .trim_start_matches('?')
        .split('&')
        .map(rename)
        .join("&");
    let cost = if form.action == old.landed_at || form.action == old.path {
        COST_FORM_OF_SAME_PAGE
    } else {
        COST_OTHER_FORM
    };
    Some(Guess {
        url: format!("{}?{query}", form.action),
        cost,
    })
}

/// A link to another record of the same kind shows the new form of the URL.
fn guess_from_other_record(
    failure: &FailureSnapshot,
    step: &CandidateStep,
    old: &OldPage,
    link: &Element,
) -> Option<Guess> {
    // The old path is kept from the segment of its first placeholder. The link gives what comes
    // before as many segments of its own.
    let placeholder = old.path.find(PLACEHOLDER)?;
    let tail = &old.path[old.path[..placeholder].rfind('/')?..];
    let href = without_query(link.attribute("href"));
    let (prefix_end, _) = href
        .rmatch_indices('/')
        .nth(tail.matches('/').count() - 1)?;
    if prefix_end == 0 {
        return None;
    }

    let templates = step.step().action.templates();
    let own_id = failure.values_in(&templates).into_keys().next()?;
    let linked_id = href[prefix_end + 1..].split('/').next()?;
    let cost = if have_same_kinds_of_character(&own_id, linked_id) {
        COST_LINK_TO_SIMILAR_RECORD
    } else {
        COST_LINK_TO_OTHER_RECORD
    };
    Some(Guess {
        url: format!("{}{tail}{}", &href[..prefix_end], old.query),
        cost,
    })
}

fn have_same_kinds_of_character(first: &str, second: &str) -> bool {
    let has_digit = |text: &str| text.contains(|character: char| character.is_ascii_digit());
    let has_letter = |text: &str| text.contains(char::is_alphabetic);
    has_digit(first) == has_digit(second) && has_letter(first) == has_letter(second)
}

/// A link may have the old page's title, a similar path, or the name of a link that led there.
fn guess_from_similar_link(
    failure: &FailureSnapshot,
    step: &CandidateStep,
    old: &OldPage,
    link: &Element,
) -> Option<Guess> {
    let href = without_query(link.attribute("href"));
    let words = link.name_or_text();

    let had_this_name = failure
        .baseline
        .observations()
        .flat_map(|observation| &observation.neighbours.controls)
        .any(|control| {
            control.href.as_deref().map(without_query) == Some(old.path)
                && is_same_text(&control.name, words)
        });
    let mut similarity = f64::from(had_this_name)
        .max(word_overlap(old.path, href))
        .max(word_overlap(old.path, words));

    let observation = failure.baseline.observation(step.origin);
    if let Some(page) = observation.and_then(|observation| observation.after.as_ref()) {
        similarity = similarity
            .max(word_overlap(&page.heading, words))
            .max(word_overlap(&page.title, words));
    }

    if similarity < MIN_LINK_SIMILARITY {
        return None;
    }
    Some(Guess {
        url: format!("{href}{}", old.query),
        cost: COST_SIMILAR_LINK - similarity,
    })
}

/// An API has no links but those in its responses: the error itself, and earlier ones.
fn api_guesses(failure: &FailureSnapshot, url: &Template) -> Vec<Guess> {
    let values = failure.values_in([url]);
    let old = url.with_placeholder(PLACEHOLDER);

    // This is the query or the id that the request adds to its path.
    let suffix_start = old
        .find(PLACEHOLDER)
        .and_then(|placeholder| old[..placeholder].rfind(['?', '/']));

    let earlier = failure
        .observed
        .iter()
        .filter_map(|observed| observed.response.as_ref());
    let mut guesses = Vec::new();
    for response in failure.execution.last_response().into_iter().chain(earlier) {
        for path in local_urls_in(failure, response) {
            let mut url = parameterize_text(&path, &values).with_placeholder(PLACEHOLDER);

            // A hint may give the path alone.
            if !url.contains(PLACEHOLDER)
                && let Some(start) = suffix_start
            {
                url = format!("{}{}", url.trim_end_matches('/'), &old[start..]);
            }
            let cost = COST_URL_IN_RESPONSE - word_overlap(&old, &url);
            guesses.push(Guess { url, cost });
        }
    }
    guesses
}

/// Returns the URLs on the site that any text of a response mentions, without their origin.
fn local_urls_in(failure: &FailureSnapshot, response: &Value) -> Vec<String> {
    let site = &failure.execution.site;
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

/// Puts the values of the old URL's template into the placeholders, in order. There must be as many
/// of each.
fn fill_placeholders(url: &str, old: &Template) -> Option<Template> {
    let values: Vec<&TemplatePart> = old
        .parts()
        .iter()
        .filter(|part| matches!(part, TemplatePart::Value(_)))
        .collect();
    if url.matches(PLACEHOLDER).count() != values.len() {
        return None;
    }

    let texts = url
        .split(PLACEHOLDER)
        .map(|text| TemplatePart::Text(text.to_owned()));
    Some(texts.interleave(values.into_iter().cloned()).collect())
}

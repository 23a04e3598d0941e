//! Notices that a cleanup has only been asked whether to delete something, and has not answered.
//!
//! The requests do not tell. Some sites delete on a GET of `/notes/7/delete`, and others answer
//! the same request with "Are you sure?".

use std::time::Duration;

use tokio::time::Instant;
use url::Url;

use crate::browser::{Element, Exchange, Form};
use crate::locator::control_words::{DELETE, dangers_in_url, has_phrase_from};
use crate::runner::site_client::SiteClient;
use crate::skills::PlannedStep;

const POLL_INTERVAL: Duration = Duration::from_millis(200);

/// Follows the steps of a cleanup, and remembers a question that none of them has answered.
#[derive(Default)]
pub struct ConfirmationTracker {
    unanswered: Option<Question>,
}

struct Question {
    /// The step after which the site asked.
    step: PlannedStep,

    /// Whether the question came with a new page, as opposed to a part of the old one.
    is_new_page: bool,
}

impl ConfirmationTracker {
    /// Notes the step that has just sent the client's latest action.
    pub async fn note_step(&mut self, step: &PlannedStep, client: &SiteClient, run_id: &str) {
        let calls = client.calls_of_latest_action();
        if step.step.action.may_write() || calls.iter().any(|call| names_deletion(&call.url)) {
            self.unanswered = None;
        }

        if !calls.is_empty() && !calls.iter().any(has_acted) && page_asks(client, run_id).await {
            self.unanswered = Some(Question {
                step: step.clone(),
                is_new_page: calls.iter().any(|call| call.is_page),
            });
        }
    }

    /// Returns the step after which the site asked for a confirmation that it never got.
    pub async fn unconfirmed_step(
        &mut self,
        client: &SiteClient,
        run_id: &str,
    ) -> Option<PlannedStep> {
        let question = self.unanswered.take()?;

        // A dialog that has been answered may take a while to close.
        let started = Instant::now();
        while !question.is_new_page && started.elapsed() < client.step_timeout {
            if !page_asks(client, run_id).await {
                return None;
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        Some(question.step)
    }
}

/// Returns whether a call has made its change. A form that is not redirected may have only asked.
fn has_acted(call: &Exchange) -> bool {
    call.is_write() && (!call.is_page || matches!(call.status, Some(300..400)))
}

/// Returns whether the page asks to confirm a deletion.
///
/// The page must be about one: its address names a deletion, or it shows the run's id.
async fn page_asks(client: &SiteClient, run_id: &str) -> bool {
    let Some(page) = &client.page else {
        return false;
    };
    let (Some(url), Ok(text)) = (page.url(), page.text().await) else {
        return false;
    };
    if !names_deletion(&url) && !text.contains(run_id) {
        return false;
    }

    let Ok(survey) = page.survey(&[], None).await else {
        return false;
    };

    // The answer to a form may be the list, with the same form for each record that is left.
    let answers_a_form = client
        .calls_of_latest_action()
        .iter()
        .any(Exchange::is_write);
    let mut visible = survey.snapshot.visible().map(|(_, item)| &item.element);
    visible.any(|element| {
        has_question(element, run_id) || (!answers_a_form && confirms_deletion(element, &url))
    })
}

fn names_deletion(url: &Url) -> bool {
    dangers_in_url(&url[url::Position::BeforePath..]).contains(DELETE)
}

/// Returns whether a text asks "Are you sure?", or whether to delete the run's record.
///
/// Another question about deleting, such as "Delete another one?", may follow a deletion.
fn has_question(element: &Element, run_id: &str) -> bool {
    let asks_to_confirm = |sentence: &str| {
        has_phrase_from(sentence, "asks to confirm")
            || (has_phrase_from(sentence, DELETE) && sentence.contains(run_id))
    };
    let mut sentences = element.text.split_inclusive(['.', '!', '?', '？']);
    !element.is_control
        && sentences.any(|sentence| sentence.ends_with(['?', '？']) && asks_to_confirm(sentence))
}

/// Returns whether an element is the "Delete" or "Yes" of a form that posts back to a page whose
/// address names a deletion.
fn confirms_deletion(element: &Element, page_url: &Url) -> bool {
    let Some(form) = &element.form else {
        return false;
    };
    let name = element.name_or_text();
    let agrees = has_phrase_from(name, DELETE) || has_phrase_from(name, "agree");

    element.submits
        && agrees
        && !has_phrase_from(name, "several records")
        && names_deletion(page_url)
        && posts_back(form, page_url)
}

fn posts_back(form: &Form, page_url: &Url) -> bool {
    let action = page_url.join(&form.action);
    form.method == "POST" && action.is_ok_and(|action| action.path() == page_url.path())
}

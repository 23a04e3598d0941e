//! Recognises a page that asks whether to delete something, and so has not deleted it yet.
//!
//! The requests do not tell. Some sites delete on a GET of `/notes/7/delete`, and others answer
//! the same request with "Are you sure?".

use url::Url;

use crate::browser::{BrowserContext, Element};
use crate::locator::control_words::{DELETE, dangers_in_url, has_phrase_from};

/// Returns whether the page asks to confirm a deletion.
///
/// The page must be about one: its address names a deletion, or it shows the run's id.
pub async fn asks_to_confirm_deletion(page: &BrowserContext, run_id: &str) -> bool {
    let (Some(url), Ok(text)) = (page.url(), page.text().await) else {
        return false;
    };
    let path_and_query = &url[url::Position::BeforePath..];
    if !names_deletion(path_and_query) && !text.contains(run_id) {
        return false;
    }

    let Ok(survey) = page.survey(&[], None).await else {
        return false;
    };
    let mut visible = survey.snapshot.visible().map(|(_, item)| &item.element);
    visible.any(|element| asks_about_deletion(element) || confirms_deletion_at(element, &url))
}

fn names_deletion(address: &str) -> bool {
    dangers_in_url(address).contains(DELETE)
}

/// A question on a link, such as "How do I delete a note?", only leads to some help.
fn asks_about_deletion(element: &Element) -> bool {
    let is_about_deletion = |sentence: &str| {
        has_phrase_from(sentence, DELETE) || has_phrase_from(sentence, "asks to confirm")
    };
    let mut sentences = element.text.split_inclusive(['.', '!', '?', '？']);
    !element.is_control
        && sentences.any(|sentence| sentence.ends_with(['?', '？']) && is_about_deletion(sentence))
}

/// Returns whether an element is the "Delete" or "Yes" of a form that posts back to a page whose
/// path names a deletion.
fn confirms_deletion_at(element: &Element, page_url: &Url) -> bool {
    let Some(form) = &element.form else {
        return false;
    };
    let posts_back = form.method.eq_ignore_ascii_case("post")
        && page_url
            .join(&form.action)
            .is_ok_and(|action| action.path() == page_url.path());

    let name = element.name_or_text();
    let agrees = has_phrase_from(name, DELETE) || has_phrase_from(name, "agree");
    element.submits && agrees && posts_back && names_deletion(page_url.path())
}

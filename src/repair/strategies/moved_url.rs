//! A page has moved, or its parameter has another name. The site's own links and forms say where to.

use itertools::Itertools;

use super::costs;
use super::failure::ExploredPage;
use super::new_step::ProposedEdit;
use super::situation::Situation;
use super::taken_action::TakenAction;
use super::url_guesses::{Guess, PLACEHOLDER, edits_from};
use crate::browser::Element;
use crate::http::FIRST_ERROR_STATUS;
use crate::locator::similarity::{is_same_text, page_path, without_query, word_overlap};
use crate::repair::pages::Arrival;
use crate::skills::Action;
use crate::template::Template;
use url::form_urlencoded;

/// How similar a link must be to the old page to be tried.
const MIN_LINK_SIMILARITY: f64 = 0.4;

/// Gives an `open` step a new URL.
pub fn find_page(situation: &Situation) -> Option<Vec<ProposedEdit>> {
    let old = OldPage::new(situation)?;
    let explored = &situation.failure.explored;
    let pages = [situation.page()]
        .into_iter()
        .chain(explored.iter().map(|explored| &explored.page));
    let elements: Vec<&Element> = pages
        .flat_map(|page| &page.elements)
        .map(|item| &item.element)
        .collect();

    let mut guesses: Vec<Guess> = elements
        .iter()
        .filter_map(|field| old.guess_from_form(field))
        .collect();
    if old.has_moved || old.is_ignored_fragment() {
        let links = elements
            .iter()
            .filter(|link| link.attribute("href").starts_with('/'));
        guesses.extend(links.clone().filter_map(|link| old.guess_from_link(link)));
        guesses.extend(links.filter_map(|link| old.guess_from_link_with_same_values(link)));
        guesses.extend(old.guess_from_redirect());
        guesses.extend(old.guess_without_fragment());

        for explored in explored
            .iter()
            .filter(|explored| is_old_page(situation, explored))
        {
            guesses.push(old.guess(without_query(&explored.url), costs::URL_OF_EXPLORED_PAGE));
            guesses.push(old.guess(&explored.url, costs::URL_OF_EXPLORED_PAGE));
        }
    }
    edits_from(
        situation,
        old.open.position,
        old.template,
        guesses,
        Action::Open,
    )
}

/// Returns whether the last action opened a URL that gives an error, or leads elsewhere than it did.
pub fn has_page_moved(situation: &Situation) -> bool {
    OldPage::new(situation).is_some_and(|old| old.has_moved)
}

/// Returns whether the last action opened a URL that now gives an error.
pub fn is_on_error_page(situation: &Situation) -> bool {
    OldPage::new(situation)
        .is_some_and(|old| matches!(old.open.observed.status, Some(FIRST_ERROR_STATUS..)))
}

/// Returns whether an explored page is the one that the last action used to open.
pub fn is_old_page(situation: &Situation, explored: &ExploredPage) -> bool {
    let arrival = Arrival {
        from: Some(situation.page()),
        at: &explored.page,
    };
    let old = situation.last_action().and_then(|last| last.old);
    old.is_some_and(|old| {
        situation
            .page_comparer()
            .is_where_step_led(old, situation.baseline.case_match, arrival)
    })
}

/// The URL of an `open` step, and where that step has ended up.
struct OldPage<'s, 'a> {
    situation: &'s Situation<'a>,
    open: TakenAction<'a>,
    template: &'a Template,
    path: String,

    /// The rest of the URL, with its `?`.
    query: String,

    landed_at: &'a str,
    has_moved: bool,
}

impl<'s, 'a> OldPage<'s, 'a> {
    /// Returns `None` unless the last action is an unedited `open`.
    fn new(situation: &'s Situation<'a>) -> Option<Self> {
        let open = situation.last_action().filter(|last| !last.step.changed)?;
        let Action::Open(template) = open.action() else {
            return None;
        };
        let url = template.with_placeholder(PLACEHOLDER);
        let path = page_path(&url);

        let landed_at = open
            .observed
            .after
            .as_ref()
            .map_or("", |after| page_path(&after.url));
        let old_end = open.old.and_then(|old| old.observation.after.as_ref());
        let expected = old_end.map_or(path, |after| page_path(&after.url));

        // With no baseline, a path with a placeholder cannot be compared with a real one.
        let is_comparable = open.old.is_some() || !path.contains(PLACEHOLDER);
        let got_error = matches!(open.observed.status, Some(FIRST_ERROR_STATUS..));

        Some(Self {
            situation,
            open,
            template,
            path: path.to_owned(),
            query: url[path.len()..].to_owned(),
            landed_at,
            has_moved: got_error || (is_comparable && landed_at != expected),
        })
    }

    /// Returns a guess at another path, with the old query.
    fn guess(&self, path: &str, cost: f64) -> Guess {
        let url = format!("{path}{}", self.query);
        Guess { url, cost }
    }

    /// Returns whether the page was named by a fragment, as in `/#/orders`, which now shows another.
    fn is_ignored_fragment(&self) -> bool {
        let situation = self.situation;
        let arrival = Arrival {
            from: None,
            at: situation.page(),
        };
        let has_arrived = |old| {
            let comparer = situation.page_comparer();
            comparer.is_where_step_led(old, situation.baseline.case_match, arrival)
        };
        self.path.contains('#') && !self.open.old.is_none_or(has_arrived)
    }

    /// An application that named its pages by fragments may now use the same paths.
    fn guess_without_fragment(&self) -> Option<Guess> {
        let (base, route) = self.path.split_once('#')?;
        let path = [base.trim_end_matches('/'), route.trim_start_matches('!')].concat();
        Some(self.guess(&path, costs::FRAGMENT_AS_PATH))
    }

    /// A redirect may have dropped the query.
    fn guess_from_redirect(&self) -> Option<Guess> {
        let applies = !self.query.is_empty()
            && !self.path.contains(PLACEHOLDER)
            && self.landed_at != self.path;
        applies.then(|| self.guess(self.landed_at, costs::REDIRECT))
    }

    /// A form that asks for one thing shows how to ask for that thing by URL.
    fn guess_from_form(&self, field: &Element) -> Option<Guess> {
        let name = field.attribute("name");
        let has_one_parameter =
            self.query.matches(PLACEHOLDER).count() == 1 && !self.path.contains(PLACEHOLDER);
        if !has_one_parameter || !field.editable || name.is_empty() {
            return None;
        }

        let form = field.form.as_ref()?;
        let is_local_get = form.method == "GET" && form.action.starts_with('/');
        if !is_local_get || (!self.has_moved && form.action != self.path) {
            return None;
        }

        let rename = |parameter: &str| match parameter.split_once('=') {
            Some((_, value)) if parameter.contains(PLACEHOLDER) => format!("{name}={value}"),
            _ => parameter.to_owned(),
        };
        let query = self
            .query
            .trim_start_matches('?')
            .split('&')
            .map(rename)
            .join("&");
        let cost = if form.action == self.landed_at || form.action == self.path {
            costs::FORM_OF_SAME_PAGE
        } else {
            costs::OTHER_FORM
        };
        let url = format!("{}?{query}", form.action);
        Some(Guess { url, cost })
    }

    fn guess_from_link(&self, link: &Element) -> Option<Guess> {
        if self.path.contains(PLACEHOLDER) {
            self.guess_from_other_record(link)
        } else {
            self.guess_from_similar_link(link)
        }
    }

    /// A link may have the values of the old query under other keys.
    fn guess_from_link_with_same_values(&self, link: &Element) -> Option<Guess> {
        let values_in = |query: &str| -> Vec<String> {
            form_urlencoded::parse(query.as_bytes())
                .map(|(_, value)| value.into_owned())
                .sorted()
                .collect()
        };
        let href = link.attribute("href");
        let (_, query) = href.split_once('?')?;
        let has_same_values = values_in(query) == values_in(self.query.strip_prefix('?')?);
        has_same_values.then(|| Guess {
            url: href.to_owned(),
            cost: costs::LINK_WITH_SAME_VALUES,
        })
    }

    /// A link to another record of the same kind shows the new form of the URL.
    fn guess_from_other_record(&self, link: &Element) -> Option<Guess> {
        // The old path is kept from the segment of its first placeholder. The link gives what comes
        // before as many segments of its own.
        let placeholder = self.path.find(PLACEHOLDER)?;
        let tail = &self.path[self.path[..placeholder].rfind('/')?..];
        let href = without_query(link.attribute("href"));
        let (prefix_end, _) = href
            .rmatch_indices('/')
            .nth(tail.matches('/').count() - 1)?;
        if prefix_end == 0 {
            return None;
        }

        let own_id = self
            .situation
            .values_in([self.template])
            .into_keys()
            .next()?;
        let linked_id = href[prefix_end + 1..].split('/').next()?;
        let cost = if have_same_kinds_of_character(&own_id, linked_id) {
            costs::LINK_TO_SIMILAR_RECORD
        } else {
            costs::LINK_TO_OTHER_RECORD
        };
        Some(self.guess(&format!("{}{tail}", &href[..prefix_end]), cost))
    }

    /// A link may have the old page's title, a similar path, or the name of a link that led there.
    fn guess_from_similar_link(&self, link: &Element) -> Option<Guess> {
        let href = without_query(link.attribute("href"));
        let words = link.name_or_text();

        let mut old_elements = self
            .situation
            .baseline
            .pages()
            .flat_map(|page| &page.elements);
        let had_this_name = old_elements.any(|item| {
            without_query(item.element.attribute("href")) == self.path
                && is_same_text(&item.element.name, words)
        });
        let mut similarity = f64::from(had_this_name)
            .max(word_overlap(&self.path, href))
            .max(word_overlap(&self.path, words));

        if let Some(page) = self.open.old.and_then(|old| old.observation.after.as_ref()) {
            similarity = similarity
                .max(word_overlap(&page.heading, words))
                .max(word_overlap(&page.title, words));
        }
        (similarity >= MIN_LINK_SIMILARITY)
            .then(|| self.guess(href, costs::SIMILAR_LINK - similarity))
    }
}

fn have_same_kinds_of_character(first: &str, second: &str) -> bool {
    let has_digit = |text: &str| text.contains(|character: char| character.is_ascii_digit());
    let has_letter = |text: &str| text.contains(char::is_alphabetic);
    has_digit(first) == has_digit(second) && has_letter(first) == has_letter(second)
}

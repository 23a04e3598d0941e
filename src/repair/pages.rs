//! Compares what two pages show. These are pure functions of snapshots.

use std::collections::BTreeSet;

use super::baseline::{CaseMatch, RecordedStep};
use super::matcher::identity::is_same_label;
use super::words::{announces_error, announces_outage, changed_meaning};
use crate::browser::{Element, PageSnapshot, SnapshotElement};
use crate::locator::similarity::{is_same_text, mentions};
use crate::repair::words::gains_qualifier;
use crate::runner::RUN_ID_PLACEHOLDER;
use itertools::Itertools;

/// The share of a page's content that must be kept, if its heading is.
const KEPT_WITH_SAME_HEADING: f64 = 0.4;

/// The share of a page's content that must be kept, if its heading is not.
const KEPT_WITH_OTHER_HEADING: f64 = 0.8;

/// How much more alike one page must be than another. The stages of one page differ by less.
const CLEAR_LEAD_IN_SIMILARITY: f64 = 0.1;

/// Fewer texts than this could be on any page.
const MIN_TELLING_TEXTS: usize = 3;

/// A longer text is an article, and not a notice.
const MAX_NOTICE_LENGTH: usize = 200;

/// What comes before the name of a selected control, among the texts of its page.
const SELECTED: &str = "selected: ";

/// The texts of a page, in a form that can be compared between runs.
pub type Texts = BTreeSet<String>;

/// Compares the pages of one trial with those of its baseline.
#[derive(Clone, Copy)]
pub struct PageComparer<'a> {
    /// The id of the trial's run. A stored snapshot has a placeholder for its own.
    pub run_id: &'a str,
}

/// What an action changed in its page.
pub struct PageChange {
    pub appeared: Texts,
    pub disappeared: Texts,
}

impl PageChange {
    pub fn is_empty(&self) -> bool {
        self.appeared.is_empty() && self.disappeared.is_empty()
    }

    /// Returns whether more has changed than which controls are selected.
    pub fn is_more_than_selection(&self) -> bool {
        let mut texts = self.appeared.iter().chain(&self.disappeared);
        texts.any(|text| !text.starts_with(SELECTED))
    }

    /// Returns whether this change could have come from entering `value`: it shows the value or
    /// figures, or it hides things as a filter does.
    pub fn may_depend_on(&self, value: &str) -> bool {
        let mut shown = self
            .appeared
            .iter()
            .filter(|text| !text.starts_with(SELECTED))
            .peekable();
        if shown.peek().is_none() {
            return self.is_more_than_selection();
        }
        shown.any(|text| has_digit(text) || mentions(text, value))
    }

    /// Returns the share of what appeared that is among `texts`, from 0 to 1.
    pub fn share_shown_by(&self, texts: &Texts) -> f64 {
        share_kept(&self.appeared, texts)
    }

    /// Returns the share of this change that `new` repeats, from 0 to 1.
    pub fn share_repeated_by(&self, new: &Self) -> f64 {
        // A renamed control is selected under its new name, so selections are left out.
        let shown = |texts: &Texts| -> Texts {
            texts
                .iter()
                .filter(|text| !text.starts_with(SELECTED))
                .cloned()
                .collect()
        };
        let appeared = shown(&self.appeared);
        if !appeared.is_empty() {
            return share_kept(&appeared, &new.appeared);
        }

        // A filter that hides more than the old one did is another filter.
        let hidden = shown(&self.disappeared);
        let hidden_now = shown(&new.disappeared);
        share_kept(&hidden, &hidden_now).min(share_kept(&hidden_now, &hidden))
    }
}

/// The page that an action led to, and the page on which it began.
#[derive(Clone, Copy)]
pub struct Arrival<'a> {
    pub from: Option<&'a PageSnapshot>,
    pub at: &'a PageSnapshot,
}

impl PageComparer<'_> {
    /// Returns all that a page shows, and which of its controls are selected.
    pub fn texts(&self, page: &PageSnapshot) -> Texts {
        let mut texts = self.texts_where(page, |_| true);
        for (_, item) in page.visible().filter(|(_, item)| item.is_selected) {
            texts.insert(format!("{SELECTED}{}", self.comparable(&item.element)));
        }
        texts
    }

    pub fn change(&self, before: &PageSnapshot, after: &PageSnapshot) -> PageChange {
        let texts_before = self.texts(before);
        let texts_after = self.texts(after);
        PageChange {
            appeared: &texts_after - &texts_before,
            disappeared: &texts_before - &texts_after,
        }
    }

    /// Returns whether `new` is the page to which an old step led.
    ///
    /// If the baseline has no snapshot of that page for these inputs, the headings must do.
    pub fn is_where_step_led(
        &self,
        old: &RecordedStep,
        case_match: CaseMatch,
        new: Arrival,
    ) -> bool {
        if let Some(at) = old.page_after.as_deref()
            && case_match == CaseMatch::Exact
        {
            let from = old.page_before();
            return self.is_same_page(Arrival { from, at }, new);
        }

        let Some(after) = &old.observation.after else {
            return false;
        };
        let landmark = &new.at.landmark;
        let was_there = new
            .from
            .is_some_and(|from| from.landmark.heading == landmark.heading);
        if after.heading.is_empty() || was_there {
            return !after.title.is_empty()
                && is_same_text(&after.title, &landmark.title)
                && new
                    .from
                    .is_none_or(|from| from.landmark.title != landmark.title);
        }
        is_same_text(&after.heading, &landmark.heading)
    }

    /// Returns whether two actions led to the same page, by its heading and its content.
    pub fn is_same_page(&self, old: Arrival, new: Arrival) -> bool {
        // What was there before the action, such as a site's header, is on every page.
        let mut content = self.texts_where(old.at, is_content);
        if let Some(from) = old.from {
            content = &content - &self.texts(from);
        }
        let old_heading = &old.at.landmark.heading;
        let new_heading = &new.at.landmark.heading;
        content.remove(&old_heading.to_lowercase());
        let shown = self.texts(new.at);

        let is_site_name = old
            .from
            .is_some_and(|from| from.landmark.heading == *old_heading);
        let new_heading = new_heading.replace(self.run_id, RUN_ID_PLACEHOLDER);
        if !old_heading.is_empty() && !is_site_name && is_same_text(old_heading, &new_heading) {
            // Its figures may have changed since, so they are left out.
            let labels: Texts = content
                .into_iter()
                .filter(|text| !has_digit(text))
                .collect();
            return labels.len() < MIN_TELLING_TEXTS
                || share_kept(&labels, &shown) >= KEPT_WITH_SAME_HEADING;
        }

        // Sibling pages share their labels, so the figures must be the same too.
        let figures: Texts = content
            .iter()
            .filter(|text| has_digit(text))
            .cloned()
            .collect();
        let keeps_figures =
            figures.is_empty() || share_kept(&figures, &shown) >= KEPT_WITH_OTHER_HEADING;
        let was_shown_already = new
            .from
            .is_some_and(|from| share_kept(&content, &self.texts(from)) >= KEPT_WITH_OTHER_HEADING);

        content.len() >= MIN_TELLING_TEXTS
            && share_kept(&content, &shown) >= KEPT_WITH_OTHER_HEADING
            && keeps_figures
            && !was_shown_already
            && changed_meaning(old_heading, &new_heading).is_none()
    }

    /// Returns whether `new` shows nearly all the figures that `old` did.
    pub fn keeps_figures(&self, old: &PageSnapshot, new: &PageSnapshot) -> bool {
        let figures = self.texts_where(old, |element| has_digit(&element.text));
        figures.is_empty() || share_kept(&figures, &self.texts(new)) >= KEPT_WITH_OTHER_HEADING
    }

    /// Returns how alike two pages are, from 0 to 1.
    pub fn similarity(&self, first: &PageSnapshot, second: &PageSnapshot) -> f64 {
        let first = self.texts(first);
        let second = self.texts(second);
        share_kept(&first, &second).min(share_kept(&second, &first))
    }

    /// Returns the one of `others` that is most like `page`, if that is more so than `own` is.
    pub fn more_alike<'p>(
        &self,
        page: &PageSnapshot,
        own: &PageSnapshot,
        others: impl Iterator<Item = &'p PageSnapshot>,
    ) -> Option<&'p PageSnapshot> {
        let scored = others.map(|other| (self.similarity(page, other), other));
        let (similarity, best) = scored.max_by(|first, second| first.0.total_cmp(&second.0))?;
        (similarity > self.similarity(page, own) + CLEAR_LEAD_IN_SIMILARITY).then_some(best)
    }

    /// Returns a notice of an outage or an error that `page` shows, and none of `old_pages` did.
    pub fn new_notice<'p>(
        &self,
        page: &'p PageSnapshot,
        old_pages: &[&PageSnapshot],
    ) -> Option<&'p str> {
        let is_new = |notice: &Element| {
            let text = self.comparable(notice);
            let mut old_elements = old_pages.iter().flat_map(|old| old.visible());
            old_elements.all(|(_, old)| self.comparable(&old.element) != text)
        };

        page.visible()
            .map(|(_, item)| &item.element)
            .find(|element| is_notice(element) && is_new(element))
            .map(|notice| notice.text.as_str())
    }

    fn texts_where(&self, page: &PageSnapshot, is_wanted: impl Fn(&Element) -> bool) -> Texts {
        page.visible()
            .map(|(_, item)| &item.element)
            .filter(|element| is_one_text(element) && is_wanted(element))
            .map(|element| self.comparable(element))
            .collect()
    }

    fn comparable(&self, element: &Element) -> String {
        let words = element.name_or_text();
        words
            .replace(self.run_id, RUN_ID_PLACEHOLDER)
            .to_lowercase()
    }
}

/// Returns whether a page shows `text` as whole words.
pub fn shows(page: &PageSnapshot, text: &str) -> bool {
    let mut elements = page.visible();
    elements.any(|(_, item)| is_one_text(&item.element) && mentions(&item.element.text, text))
}

/// Returns whether a page has lost a choice that `old` had made, or has a new one such as "Last year".
pub fn shows_other_choice(old: &PageSnapshot, new: &PageSnapshot) -> bool {
    let old_choices = choices_made_on(old);
    let new_choices = choices_made_on(new);

    let is_kept = |choice: &&str| new_choices.iter().any(|new| is_same_label(choice, new));
    let is_replaced = !old_choices.iter().all(is_kept) && !new_choices.is_empty();
    is_replaced || gains_qualifier(&old_choices.join(" "), &new_choices.join(" "))
}

/// Returns whether the records that both pages show are in the same order.
pub fn has_same_order(old: &PageSnapshot, new: &PageSnapshot) -> bool {
    let titles_on = |page: &PageSnapshot| -> Vec<String> {
        let titles = page
            .visible()
            .filter_map(|(_, item)| item.element.record.first());
        titles.unique().cloned().collect()
    };
    let old = titles_on(old);
    let new = titles_on(new);
    old.iter()
        .filter(|title| new.contains(title))
        .eq(new.iter().filter(|title| old.contains(title)))
}

/// Returns the words of each selected tab, radio button, toggle and option.
fn choices_made_on(page: &PageSnapshot) -> Vec<&str> {
    let mut choices = Vec::new();
    for (_, item) in page.visible() {
        if let Some(option) = item.element.selected_option() {
            choices.push(option.label.as_str());
        } else if item.is_selected {
            choices.push(item.element.name_or_text());
        }
    }
    choices
}

/// Returns the words of what lies over a page, without those of its buttons.
pub fn overlay_text(page: &PageSnapshot) -> String {
    let is_prose = |item: &SnapshotElement| item.in_overlay && !item.element.is_control;
    let buttons: Vec<&str> = page
        .visible()
        .filter(|(_, item)| item.in_overlay && item.element.is_control)
        .map(|(_, item)| item.element.text.as_str())
        .collect();

    // The outermost element has all of the text, unless that is cut short.
    let mut texts: Vec<&str> = Vec::new();
    for (_, item) in page.visible().filter(|(_, item)| is_prose(item)) {
        let text = item.element.text.as_str();
        if !texts.iter().any(|earlier| earlier.contains(text)) {
            texts.push(text);
        }
    }

    let mut prose = texts.join(" ");
    for button in buttons {
        if let Some(start) = prose.rfind(button) {
            prose.replace_range(start..start + button.len(), "");
        }
    }
    prose.trim().to_owned()
}

/// Returns whether an element shows one text of its own, and does not merely hold others.
pub fn is_one_text(element: &Element) -> bool {
    let is_container = element.pieces.len() > 1 && element.pieces[0] != element.text;
    !element.name_or_text().is_empty() && (element.is_control || !is_container)
}

/// Returns whether an element says what its page is about. Links and buttons are on every page.
fn is_content(element: &Element) -> bool {
    !element.is_control || element.editable || !element.record_title().is_empty()
}

fn is_notice(element: &Element) -> bool {
    if element.text.len() > MAX_NOTICE_LENGTH {
        return false;
    }
    if matches!(element.role.as_str(), "alert" | "alertdialog") {
        return announces_error(&element.text) || announces_outage(&element.text);
    }

    // A row that calls its own item unavailable is data.
    let is_data = element.in_column || element.is_control;
    !is_data && is_one_text(element) && announces_outage(&element.text)
}

fn has_digit(text: &str) -> bool {
    text.contains(|character: char| character.is_ascii_digit())
}

fn share_kept(old: &Texts, new: &Texts) -> f64 {
    old.intersection(new).count() as f64 / old.len().max(1) as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::fixtures::{page, text};

    const PAGES: PageComparer = PageComparer { run_id: "run-7" };

    fn titled(heading: &str, texts: &[&str]) -> PageSnapshot {
        let mut titled = page(texts.iter().map(|words| text(words)));
        titled.landmark.heading = heading.into();
        titled
    }

    #[test]
    fn a_sibling_page_has_the_labels_but_not_the_figures() {
        let old = titled(
            "Daily report",
            &["Total", "$90", "Orders", "12", "Returns", "Tax"],
        );
        for (heading, total, expected) in [
            ("Daily report", "$95", true),
            ("Today", "$90", true),
            ("Sample report", "$1", false),
        ] {
            let new = titled(heading, &["Total", total, "Orders", "12", "Returns", "Tax"]);
            let arrival = |at| Arrival { from: None, at };
            assert_eq!(
                PAGES.is_same_page(arrival(&old), arrival(&new)),
                expected,
                "{heading}"
            );
        }
    }

    #[test]
    fn only_a_notice_that_the_baseline_lacked_counts() {
        let old = titled("", &["Chat is temporarily unavailable"]);
        let new = titled(
            "",
            &[
                "Chat is temporarily unavailable",
                "Payments are unavailable",
            ],
        );
        assert_eq!(PAGES.new_notice(&old, &[&old]), None);
        assert_eq!(
            PAGES.new_notice(&new, &[&old]),
            Some("Payments are unavailable")
        );
    }
}

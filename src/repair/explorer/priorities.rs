//! Which controls of a page are worth opening. These are pure functions.

use itertools::Itertools;

use crate::browser::{Element, PageSnapshot, SnapshotElement};
use crate::locator::control_words::has_phrase_from;
use crate::locator::similarity::split_words;
use crate::locator::similarity::{set_overlap, without_query};
use crate::repair::guard::dangers_of;
use crate::repair::matcher::identity::{has_namesake, twins_of};
use crate::repair::matcher::records::{RecordKey, is_peer};
use crate::repair::strategies::Situation;
use crate::repair::words::content_stems;

// What each sign adds to a control's priority.
const LEADS_TO_OLD_PAGE: f64 = 2.0;
const SHARES_WORDS: f64 = 1.5;
const IS_IN_SAME_RECORD: f64 = 1.0;
const IS_IN_OLD_PLACE: f64 = 2.0;
const IS_MOST_ALIKE: f64 = 2.0;
const IS_NEW: f64 = 0.7;
const SAYS_IT_OPENS: f64 = 0.6;
const OFFERS_MORE: f64 = 0.4;
const IS_LINK: f64 = 0.1;

/// How far from the missing element a control may be, and still be the menu that has taken it in.
const MAX_PIXELS_TO_MENU: f64 = 150.0;

/// What the explorer is looking for.
pub struct Goal<'a> {
    /// The words of the missing element and of its page.
    words: String,

    /// The paths of the page that it was on, and of the page that it led to.
    paths: Vec<&'a str>,

    /// Where the missing element was.
    old_place: Option<[i32; 4]>,

    /// The control that is most like the missing one. It may be the menu that has taken that in.
    most_alike: Option<&'a Element>,

    record_keys: Vec<RecordKey>,
    old_pages: Vec<&'a PageSnapshot>,
}

impl<'a> Goal<'a> {
    pub fn of(situation: &'a Situation) -> Self {
        let mut words: Vec<&str> = Vec::new();
        let mut paths = Vec::new();

        if let Some(matched) = situation.failed_match() {
            let element = &matched.expected;
            words.extend([element.name_or_text(), &element.caption, &element.section]);
            paths.push(element.attribute("href"));
        }
        if let Some(step) = situation.failed_step() {
            words.extend(step.step().action.outputs());
        }
        if let Some(old) = situation.recorded() {
            paths.push(&old.observation.page);
        }
        let last_old = situation.last_action().and_then(|last| last.old);
        for landmark in last_old
            .iter()
            .filter_map(|old| old.observation.after.as_ref())
        {
            words.push(&landmark.heading);
            paths.push(&landmark.url);
        }

        // The page on which the search starts is not one to look for.
        let paths: Vec<&str> = paths
            .into_iter()
            .map(without_query)
            .filter(|path| path.len() > 1 && *path != without_query(&situation.failure.url))
            .collect();
        let keys = situation
            .failed_match()
            .map(|matched| matched.context.record_keys());
        Self {
            words: words.iter().chain(&paths).join(" "),
            paths,
            old_place: situation
                .recorded()
                .and_then(|old| Some(old.element()?.place)),
            most_alike: situation
                .failed_match()
                .and_then(|matched| Some(situation.element(matched.rank_visible().first()?.index))),
            record_keys: keys.unwrap_or_default(),
            old_pages: situation.baseline.pages().collect(),
        }
    }

    /// Returns the controls of `page` that may lead to the goal, each with its priority, the highest
    /// first. Those that `earlier` showed too are left out.
    pub fn controls_to_open(
        &self,
        page: &PageSnapshot,
        earlier: Option<&PageSnapshot>,
    ) -> Vec<(usize, f64)> {
        page.buttons()
            .filter(|(_, item)| {
                may_be_opened(item) && earlier.is_none_or(|earlier| !was_on(earlier, &item.element))
            })
            .filter_map(|(index, item)| Some((index, self.priority_of(item, page)?)))
            .sorted_by(|(_, first), (_, second)| second.total_cmp(first))
            .unique_by(|&(index, _)| destination_of(page.element(index)))
            .collect()
    }

    /// Returns 1 for a control in the missing element's place, and 0 for one that is far from it.
    fn nearness_to_old_place(&self, control: &Element) -> f64 {
        let Some([old_left, old_top, ..]) = self.old_place else {
            return 0.0;
        };
        let [left, top, ..] = control.place;
        let distance = (old_left - left).abs() + (old_top - top).abs();
        (1.0 - f64::from(distance) / MAX_PIXELS_TO_MENU).max(0.0)
    }

    fn priority_of(&self, item: &SnapshotElement, page: &PageSnapshot) -> Option<f64> {
        let control = &item.element;
        let keys = &self.record_keys;
        let is_in_record =
            !keys.is_empty() && keys.iter().all(|key| key.is_held_by(control, Some(page)));
        let has_peer_in_record = || {
            let others = page.buttons().map(|(_, other)| &other.element);
            let mut peers = others.filter(|other| is_peer(other, control));
            peers.any(|peer| keys.iter().all(|key| key.is_held_by(peer, Some(page))))
        };
        let is_of_other_record = control.in_column
            || (!keys.is_empty() && has_peer_in_record())
            || (!control.record.is_empty() && twins_of(control, Some(page)).len() > 1);
        let nearness = self.nearness_to_old_place(control);
        let is_beside_lost_control = keys.is_empty() && nearness > 0.0;
        if is_of_other_record && !is_in_record && !is_beside_lost_control {
            return None;
        }

        let name = control.name_or_text();
        let link = without_query(control.attribute("href"));
        let is_new = self.old_pages.iter().all(|old| !has_namesake(old, control));
        let offers_more = has_phrase_from(name, "more") || !name.contains(char::is_alphanumeric);
        let is_most_alike = self
            .most_alike
            .is_some_and(|alike| alike.path == control.path);

        // The links of a page share most words of its address.
        let link_stems = &content_stems(link) - &content_stems(&page.landmark.url);
        let stems = &content_stems(name) | &link_stems;
        let shares_words = set_overlap(&stems, &content_stems(&self.words)) > 0.0;

        // An old button that does not say that it opens something does something else.
        if !is_link(control) && !item.is_opener && !is_new && !offers_more {
            return None;
        }
        let signs = [
            (
                link.len() > 1 && self.paths.iter().any(|path| path.starts_with(link)),
                LEADS_TO_OLD_PAGE,
            ),
            (shares_words, SHARES_WORDS),
            (is_in_record, IS_IN_SAME_RECORD),
            (offers_more, IS_IN_OLD_PLACE * nearness),
            (offers_more && is_most_alike, IS_MOST_ALIKE),
            (is_new, IS_NEW),
            (item.is_opener, SAYS_IT_OPENS),
            (offers_more, OFFERS_MORE),
            (is_link(control), IS_LINK),
        ];
        Some(
            signs
                .into_iter()
                .filter(|(holds, _)| *holds)
                .map(|(_, weight)| weight)
                .sum(),
        )
    }
}

/// Returns whether a page had a control. One icon with no name is not the namesake of every other.
fn was_on(page: &PageSnapshot, control: &Element) -> bool {
    if control.name_or_text().is_empty() {
        return page
            .visible()
            .any(|(_, item)| item.element.path == control.path);
    }
    has_namesake(page, control)
}

/// Returns whether pressing a control can be expected only to show something.
fn may_be_opened(item: &SnapshotElement) -> bool {
    let control = &item.element;
    let href = control.attribute("href");
    let leaves_site =
        href.contains(':') && !href.starts_with(['/', '#']) && !href.starts_with("javascript:");
    let acts = ["change", "acts", "agree", "onward"]
        .iter()
        .any(|list| has_phrase_from(control.name_or_text(), list));

    !control.submits
        && !item.is_selected
        && !leaves_site
        && (item.is_opener || !(acts || acts_on_all(control.name_or_text())))
        && dangers_of(control).is_empty()
}

/// Returns whether a name is like "Ship all orders", and unlike "All orders" and "See all".
fn acts_on_all(name: &str) -> bool {
    matches!(&split_words(name)[..], [verb, all, ..] if all == "all" && !has_phrase_from(verb, "views"))
}

fn is_link(control: &Element) -> bool {
    let href = control.attribute("href");
    href.starts_with('/') || href.starts_with("#/")
}

/// Two links to one address need one visit.
fn destination_of(control: &Element) -> &str {
    if is_link(control) {
        control.attribute("href")
    } else {
        &control.path
    }
}

//! Pairs the elements of an old page with those of a new one, one to one.
//!
//! Scoring one element cannot tell that the best candidate is really its neighbour. A match of the
//! whole page can: an element that is the successor of another old element is no candidate.
//!
//! 1. Elements that have the same unique key on both pages are paired as anchors.
//! 2. The other controls are paired by their similarity, the most alike first. An element scores
//!    higher if the anchors around it are the same. Only pairs that share a rare word are scored,
//!    which keeps the work in proportion to the page's size.

use std::cmp::Ordering;
use std::collections::HashMap;

use itertools::Itertools;

use super::identity::{keeps_name, shared_purpose, shares_identity};
use super::ranking::{Ranked, order, similarity};
use crate::browser::{Element, PageSnapshot, TEST_ID_ATTRIBUTES};
use crate::locator::similarity::{split_words, without_query};

/// How many elements on each side of an element are its neighbourhood.
const NEIGHBOURHOOD: usize = 8;

/// What it adds to the log-odds of a pair if all anchors in the neighbourhood are the same.
const NEIGHBOURHOOD_WEIGHT: f64 = 2.0;

/// A word that more controls than this have says nothing about any one of them.
const MAX_CONTROLS_PER_WORD: usize = 12;

/// How many new controls are scored for each old one.
const MAX_PAIRS_PER_CONTROL: usize = 5;

/// The keys by which anchors are paired, the most specific first.
const ANCHOR_KEYS: [fn(&Element) -> Option<String>; 5] = [
    |element| {
        key(
            element,
            [element.record_title(), &element.section, link(element)],
        )
    },
    |element| key(element, [element.record_title()]),
    |element| key(element, [link(element)]),
    |element| key(element, []),
    field_key,
];

/// The pairs between two pages.
pub struct PageMatch<'a> {
    old: &'a PageSnapshot,
    new: &'a PageSnapshot,

    /// For each old element, the index of the new one that it has become.
    successors: Vec<Option<usize>>,

    /// For each new element, the index of the old one that it was.
    predecessors: Vec<Option<usize>>,
}

impl<'a> PageMatch<'a> {
    pub fn new(old: &'a PageSnapshot, new: &'a PageSnapshot) -> Self {
        let mut matched = Self {
            old,
            new,
            successors: vec![None; old.elements.len()],
            predecessors: vec![None; new.elements.len()],
        };
        for key_of in ANCHOR_KEYS {
            matched.pair_by_key(key_of);
        }
        matched.pair_remaining_controls();
        matched
    }

    /// Returns whether the new element at `index` was on the old page too.
    pub fn was_there(&self, index: usize) -> bool {
        self.predecessors[index].is_some() || self.is_one_of_old_twins(index)
    }

    /// Ranks the `candidates` as successors of `old`, the likeliest first. Each [`Ranked`] has an
    /// index of the new page. A candidate that is what another element has become is left out.
    pub fn rank(&self, old: &Element, candidates: impl IntoIterator<Item = usize>) -> Vec<Ranked> {
        let candidates = candidates.into_iter();
        let free = candidates.filter(|&index| !self.belongs_to_another(index, old));
        self.rank_all(old, free.collect())
    }

    /// Ranks the `candidates` as [`Self::rank`] does, and leaves none out.
    pub fn rank_all(&self, old: &Element, candidates: Vec<usize>) -> Vec<Ranked> {
        let old_index = self.old.index_of(old);
        let elements: Vec<&Element> = candidates
            .iter()
            .map(|&index| self.new.element(index))
            .collect();
        let score = |&index: &usize| {
            let context = old_index.map_or(0.0, |old_index| self.shared_context(old_index, index));
            similarity(old, self.new.element(index)) + NEIGHBOURHOOD_WEIGHT * context
        };
        let scores: Vec<f64> = candidates.iter().map(score).collect();

        let mut ranking = order(&elements, &scores);
        for ranked in &mut ranking {
            ranked.index = candidates[ranked.index];
        }
        ranking
    }

    fn belongs_to_another(&self, index: usize, old: &Element) -> bool {
        let new = self.new.element(index);
        match self.predecessors[index].map(|old_index| self.old.element(old_index)) {
            Some(predecessor) if predecessor.is_nested_with(old) => false,
            // A page often has a control twice, once hidden for small screens.
            Some(predecessor) if !predecessor.visible => {
                let was_twin =
                    keeps_name(old, predecessor) || shared_purpose(old, predecessor).is_some();
                !was_twin && !keeps_name(old, new)
            }
            Some(_) => true,
            None => !keeps_name(old, new) && self.is_one_of_old_twins(index),
        }
    }

    /// Returns whether a control could not be paired only because its name occurs several times,
    /// and occurred as often before.
    fn is_one_of_old_twins(&self, index: usize) -> bool {
        let new = self.new.element(index);
        if !new.is_control || new.name_or_text().is_empty() {
            return false;
        }
        let count_on = |page: &PageSnapshot| {
            let elements = page.elements.iter().map(|item| &item.element);
            elements
                .filter(|other| {
                    other.role == new.role && other.name_or_text() == new.name_or_text()
                })
                .count()
        };
        let old_count = count_on(self.old);
        old_count > 1 || old_count >= count_on(self.new)
    }

    fn pair(&mut self, old_index: usize, new_index: usize) {
        self.successors[old_index] = Some(new_index);
        self.predecessors[new_index] = Some(old_index);
    }

    /// Pairs the unpaired elements whose key is unique on both pages.
    fn pair_by_key(&mut self, key_of: fn(&Element) -> Option<String>) {
        let group = |page: &PageSnapshot| {
            let elements = page.elements.iter().enumerate();
            elements
                .filter_map(|(index, item)| Some((key_of(&item.element)?, index)))
                .into_group_map()
        };
        let new_groups = group(self.new);

        for (key, old_group) in group(self.old) {
            if let [old_index] = old_group[..]
                && let Some(&[new_index]) = new_groups.get(&key).map(Vec::as_slice)
                && self.successors[old_index].is_none()
                && self.predecessors[new_index].is_none()
            {
                self.pair(old_index, new_index);
            }
        }
    }

    fn pair_remaining_controls(&mut self) {
        let mut new_by_word: HashMap<String, Vec<usize>> = HashMap::new();
        for index in unpaired_controls(self.new, &self.predecessors) {
            for word in identifying_words(self.new.element(index)) {
                new_by_word.entry(word).or_default().push(index);
            }
        }
        new_by_word.retain(|_, controls| controls.len() <= MAX_CONTROLS_PER_WORD);

        let mut pairs = Vec::new();
        for old_index in unpaired_controls(self.old, &self.successors) {
            let old = self.old.element(old_index);
            for new_index in sharing_most_words(old, &new_by_word) {
                // Twins that no key has told apart cannot be told apart by their place either.
                let new = self.new.element(new_index);
                if shares_identity(old, new)
                    && !keeps_name(old, new)
                    && !is_in_other_record(old, new)
                {
                    let context = self.shared_context(old_index, new_index);
                    let score = similarity(old, new) + NEIGHBOURHOOD_WEIGHT * context;
                    pairs.push(((shared_words(old, new), score), old_index, new_index));
                }
            }
        }

        pairs.sort_by(|first, second| second.0.partial_cmp(&first.0).unwrap_or(Ordering::Equal));
        for (_, old_index, new_index) in pairs {
            if self.successors[old_index].is_none() && self.predecessors[new_index].is_none() {
                self.pair(old_index, new_index);
            }
        }
    }

    /// Returns the share of the paired elements around an old one that are around a new one too.
    fn shared_context(&self, old_index: usize, new_index: usize) -> f64 {
        let first = old_index.saturating_sub(NEIGHBOURHOOD);
        let end = (old_index + NEIGHBOURHOOD + 1).min(self.successors.len());
        let neighbours: Vec<usize> = (first..end)
            .filter(|&neighbour| neighbour != old_index)
            .filter_map(|neighbour| self.successors[neighbour])
            .collect();

        let still_near = neighbours
            .iter()
            .filter(|successor| successor.abs_diff(new_index) <= NEIGHBOURHOOD);
        still_near.count() as f64 / neighbours.len().max(1) as f64
    }
}

/// Returns an element's role and words, with further parts. An element with no words has no key.
fn key<const N: usize>(element: &Element, parts: [&str; N]) -> Option<String> {
    let words = element.name_or_text();
    if words.is_empty() {
        return None;
    }
    Some(format!(
        "{}\n{}\n{}",
        element.role,
        words.to_lowercase(),
        parts.join("\n")
    ))
}

/// Returns what a form sends for a field, which outlives a new label.
fn field_key(element: &Element) -> Option<String> {
    let name = element.attribute("name");
    let is_field = element.is_control && !element.submits && !name.is_empty();
    is_field.then(|| format!("{name}={}", element.attribute("value")))
}

fn is_in_other_record(old: &Element, new: &Element) -> bool {
    let old = old.record_title();
    let new = new.record_title();
    !old.is_empty() && !new.is_empty() && old != new
}

fn link(element: &Element) -> &str {
    without_query(element.attribute("href"))
}

fn unpaired_controls(page: &PageSnapshot, partners: &[Option<usize>]) -> Vec<usize> {
    let is_unpaired = |&index: &usize| page.element(index).is_control && partners[index].is_none();
    (0..partners.len()).filter(is_unpaired).collect()
}

fn identifying_words(element: &Element) -> Vec<String> {
    let attributes = ["id", "name", "href", "title"]
        .into_iter()
        .chain(TEST_ID_ATTRIBUTES);
    let texts = attributes.map(|name| element.attribute(name));
    texts
        .chain([element.name_or_text()])
        .flat_map(split_words)
        .unique()
        .collect()
}

/// Returns how many of the old element's words the new one has. Of `Add` and `Add all`, the longer
/// has the better claim to `Add all rooms`.
fn shared_words(old: &Element, new: &Element) -> usize {
    let new_words = split_words(new.name_or_text());
    let old_words = split_words(old.name_or_text());
    old_words
        .iter()
        .filter(|word| new_words.contains(word))
        .count()
}

/// Returns the few new controls that share the most rare words with `old`.
fn sharing_most_words(old: &Element, new_by_word: &HashMap<String, Vec<usize>>) -> Vec<usize> {
    let words = identifying_words(old);
    let sharing = words.iter().filter_map(|word| new_by_word.get(word));
    let counts = sharing.flatten().copied().counts();

    counts
        .into_iter()
        .sorted_by_key(|&(index, count)| (std::cmp::Reverse(count), index))
        .take(MAX_PAIRS_PER_CONTROL)
        .map(|(index, _)| index)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::fixtures::{button, in_row, page};

    /// Returns the names of the candidates for the old element at `index`, the likeliest first.
    fn candidates(old: &PageSnapshot, index: usize, new: &PageSnapshot) -> Vec<String> {
        let ranking = PageMatch::new(old, new).rank(old.element(index), 0..new.elements.len());
        let elements = ranking.iter().map(|ranked| new.element(ranked.index));
        elements
            .map(|element| {
                format!("{} {}", element.record_title(), element.name)
                    .trim()
                    .into()
            })
            .collect()
    }

    #[test]
    fn an_element_that_is_gone_has_no_candidate_in_its_neighbour() {
        let old = page(["Submit", "Submit all"].map(button));
        assert!(candidates(&old, 0, &page([button("Submit all")])).is_empty());
        assert!(candidates(&old, 0, &page([button("Submit all claims")])).is_empty());
    }

    #[test]
    fn of_two_reworded_neighbours_each_goes_with_its_old_self() {
        let old = page(["Add all", "Add"].map(button));
        let new = page(["Add all rooms", "Add room"].map(button));
        assert_eq!(candidates(&old, 1, &new), ["Add room"]);
    }

    #[test]
    fn a_row_is_followed_when_its_table_is_sorted() {
        let rows = |people: [&str; 3]| page(people.map(|person| in_row(person, button("Edit"))));
        let old = rows(["Ann", "Joe", "Kim"]);
        assert_eq!(
            candidates(&old, 1, &rows(["Kim", "Ann", "Joe"])),
            ["Joe Edit"]
        );
    }
}

//! Scores candidates by their features, and turns the scores into probabilities.

use std::sync::LazyLock;

use super::features::{FEATURE_NAMES, Weights, feature_values};
use crate::browser::Element;

const WEIGHTS_FILE: &str = include_str!("weights.txt");

static WEIGHTS: LazyLock<Weights> = LazyLock::new(|| {
    FEATURE_NAMES.map(|name| weight_of(name).expect("weights.txt has every feature"))
});

/// The probability above which the best candidate is taken to be the element.
const SURE_PROBABILITY: f64 = 0.7;

const MAX_RANKED: usize = 30;

/// How likely one candidate is to be the old element.
#[derive(Clone, Copy, Debug)]
pub struct Ranked {
    /// The candidate's position among the candidates.
    pub index: usize,

    /// The probability that the candidate is the element, wraps it, or is wrapped by it.
    pub probability: f64,

    /// The same probability, given that one of the candidates is the element.
    pub share: f64,
}

impl Ranked {
    pub fn is_sure(&self) -> bool {
        self.probability > SURE_PROBABILITY
    }
}

fn weight_of(feature: &str) -> Option<f64> {
    WEIGHTS_FILE.lines().find_map(|line| {
        let value = line.strip_prefix(feature)?.strip_prefix(':')?;
        value.trim().parse().ok()
    })
}

/// Returns the log-odds of a candidate with the given feature values.
#[inline]
pub fn score(weights: &Weights, values: &Weights) -> f64 {
    let terms = weights.iter().zip(values);
    terms.map(|(weight, value)| weight * value).sum()
}

/// Ranks the candidates by their similarity to `old` alone, the likeliest first.
#[cfg(any(test, feature = "internals"))]
pub fn rank(old: &Element, candidates: &[&Element]) -> Vec<Ranked> {
    let scores: Vec<f64> = candidates.iter().map(|new| similarity(old, new)).collect();
    order(candidates, &scores)
}

/// Returns the log-odds that `new` is what `old` has become, from the two fingerprints.
pub fn similarity(old: &Element, new: &Element) -> f64 {
    score(&WEIGHTS, &feature_values(old, new))
}

/// Ranks candidates that have been scored already, the likeliest first.
pub fn order(candidates: &[&Element], scores: &[f64]) -> Vec<Ranked> {
    // Odds are relative to the top score, so that they cannot overflow.
    let top_score = scores.iter().copied().fold(0.0, f64::max);
    let odds: Vec<f64> = scores
        .iter()
        .map(|score| (score - top_score).exp())
        .collect();
    let odds_of_none = (-top_score).exp();
    let odds_of_any: f64 = odds.iter().sum();

    let mut best: Vec<usize> = (0..scores.len()).collect();
    best.sort_by(|&first, &second| scores[second].total_cmp(&scores[first]));
    best.truncate(MAX_RANKED);

    let mut ranking = Vec::new();
    for (place, &index) in best.iter().enumerate() {
        // A link and the span in it are one thing to a person, so the better of them takes the odds
        // of both.
        let combined_odds: f64 = best[place..]
            .iter()
            .filter(|&&other| other == index || are_one_thing(candidates[index], candidates[other]))
            .map(|&other| odds[other])
            .sum();
        ranking.push(Ranked {
            index,
            probability: combined_odds / (odds_of_none + odds_of_any),
            share: combined_odds / odds_of_any,
        });
    }
    ranking
}

/// Returns whether one element wraps the other, either directly or with no further text.
fn are_one_thing(first: &Element, second: &Element) -> bool {
    let depth = |element: &Element| element.path.matches('/').count();

    first.is_nested_with(second)
        && (first.text == second.text || depth(first).abs_diff(depth(second)) == 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn link(text: &str, href: &str, position: i32) -> Element {
        Element {
            tag: "a".into(),
            role: "link".into(),
            text: text.into(),
            attributes: [("href".to_owned(), href.to_owned())].into(),
            path: format!("/html[1]/body[1]/nav[1]/a[{position}]"),
            place: [100 * position, 10, 80, 20],
            visible: true,
            ..Element::default()
        }
    }

    fn best_match(old: Element, page: &[Element]) -> Ranked {
        let candidates: Vec<&Element> = page.iter().collect();
        rank(&old, &candidates)[0]
    }

    #[test]
    fn a_renamed_and_moved_link_is_found_again() {
        let page = [
            link("Help", "/help", 1),
            link("News", "/news", 4),
            link("Invoices due", "/invoices", 3),
        ];
        let best = best_match(link("Invoices", "/invoices", 2), &page);
        assert!(best.index == 2 && best.share > 0.9, "{best:?}");
        assert!(best_match(link("Help", "/help", 3), &page).is_sure());
    }

    #[test]
    fn what_took_the_place_of_a_link_is_not_that_link() {
        let page = [link("Help", "/help", 1), link("News", "/news", 2)];
        assert!(!best_match(link("Invoices", "/invoices", 2), &page).is_sure());
    }

    #[test]
    fn twins_leave_it_unsure() {
        let page = [link("Edit", "/edit", 1), link("Edit", "/edit", 3)];
        assert!(!best_match(link("Edit", "/edit", 2), &page).is_sure());
    }
}

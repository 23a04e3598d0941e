//! Finds an element again after a redesign, or says that it is not here. It is a pure function of fingerprints.
//!
//! Each likeness between the old element and a candidate has a weight, and their sum is the log-odds
//! of that candidate against "none of them". The weights are in `weights.txt`, with how they were fitted.

mod likeness;

pub use likeness::{LIKENESSES, likenesses};

use crate::browser::Element;

const WEIGHTS: &str = include_str!("weights.txt");
/// The probability from which the best candidate is taken to be the element.
const SURE: f64 = 0.5;

pub type Weights = [f64; LIKENESSES.len()];

#[derive(Clone, Copy, Debug)]
pub struct Ranked {
    /// Its position among the candidates.
    pub index: usize,
    /// That it is the element, or wraps or is wrapped by it.
    pub probability: f64,
    /// The same, given that one of the candidates is.
    pub share: f64,
}

impl Ranked {
    pub fn is_sure(&self) -> bool {
        self.probability > SURE
    }
}

pub fn weights() -> Weights {
    let weight = |name: &str| {
        WEIGHTS.lines().find_map(|line| {
            line.strip_prefix(name)?
                .strip_prefix(':')?
                .trim()
                .parse()
                .ok()
        })
    };
    LIKENESSES.map(|name| weight(name).expect("weights.txt has every likeness"))
}

pub fn score(weights: &Weights, likenesses: &Weights) -> f64 {
    weights
        .iter()
        .zip(likenesses)
        .map(|(weight, likeness)| weight * likeness)
        .sum()
}

/// Best first. `was_another` says of a candidate that it stood beside the old element, and so is not what that became.
pub fn rank(
    old: &Element,
    candidates: &[&Element],
    was_another: impl Fn(&Element) -> bool,
) -> Vec<Ranked> {
    let weights = weights();
    let scores: Vec<f64> = candidates
        .iter()
        .map(|new| score(&weights, &likenesses(old, new, was_another(new))))
        .collect();
    order(candidates, &scores)
}

pub fn order(candidates: &[&Element], scores: &[f64]) -> Vec<Ranked> {
    const CONTENDERS: usize = 30;
    let top = scores.iter().copied().fold(0.0, f64::max);
    let odds = |index: usize| (scores[index] - top).exp();
    let (of_none, of_any) = ((-top).exp(), (0..scores.len()).map(odds).sum::<f64>());
    let mut best: Vec<usize> = (0..scores.len()).collect();
    best.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    best.truncate(CONTENDERS);
    // A link and the span in it are one thing to a person, so the better of them takes the odds of both.
    let with_wrappers = |(at, &index): (usize, &usize)| {
        let own = best[at..]
            .iter()
            .filter(|&&other| other == index || are_one(candidates[index], candidates[other]));
        let own: f64 = own.map(|&other| odds(other)).sum();
        Ranked {
            index,
            probability: own / (of_none + of_any),
            share: own / of_any,
        }
    };
    best.iter().enumerate().map(with_wrappers).collect()
}

fn are_one(a: &Element, b: &Element) -> bool {
    let holds = |outer: &Element, inner: &Element| {
        inner
            .path
            .strip_prefix(&outer.path)
            .is_some_and(|rest| rest.starts_with('/'))
    };
    (holds(a, b) || holds(b, a))
        && (a.text == b.text
            || a.path
                .matches('/')
                .count()
                .abs_diff(b.path.matches('/').count())
                == 1)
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

    #[test]
    fn a_renamed_and_moved_link_is_found_again() {
        let page = [
            link("Help", "/help", 1),
            link("News", "/news", 4),
            link("Invoices due", "/invoices", 3),
        ];
        let best = rank(&link("Invoices", "/invoices", 2), &page.each_ref(), |_| {
            false
        })[0];
        assert!(best.index == 2 && best.share > 0.9, "{best:?}");
        assert!(rank(&link("Help", "/help", 3), &page.each_ref(), |_| false)[0].is_sure());
    }

    #[test]
    fn what_took_the_place_of_a_link_is_not_that_link() {
        let page = [link("Help", "/help", 1), link("News", "/news", 2)];
        assert!(
            !rank(&link("Invoices", "/invoices", 2), &page.each_ref(), |_| {
                false
            })[0]
                .is_sure()
        );
    }

    #[test]
    fn twins_leave_it_unsure() {
        let page = [link("Edit", "/edit", 1), link("Edit", "/edit", 3)];
        assert!(!rank(&link("Edit", "/edit", 2), &page.each_ref(), |_| false)[0].is_sure());
    }
}

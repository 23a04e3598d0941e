//! Finds what comes nearest to a step or a text that a page no longer has. These are pure functions.

use itertools::Itertools;

use crate::browser::PageSnapshot;
use crate::locator::similarity::set_overlap;
use crate::repair::pages::is_one_text;
use crate::repair::strategies::Situation;
use crate::repair::words::content_stems;

/// The share of their words that two texts must have in common to be called close.
const MIN_WORD_OVERLAP: f64 = 0.3;

/// How alike two texts that have no word in common must be spelt to be called close.
const MIN_SPELLING_SIMILARITY: f64 = 0.6;

/// Returns the elements that could take the failed step, the likeliest first.
pub fn nearest_elements(situation: &Situation) -> Vec<usize> {
    let Some(matched) = situation.failed_match() else {
        return Vec::new();
    };
    let page = situation.page();
    let is_same_kind = |&index: &usize| {
        let element = page.element(index);
        element.is_control == matched.expected.is_control
            && (element.is_control || is_one_text(element))
    };

    let visible = page.visible().map(|(index, _)| index);
    let ranking = matched.rank(visible.filter(is_same_kind));
    ranking.iter().map(|ranked| ranked.index).collect_vec()
}

/// Returns the text of a page that is closest to `wanted`, if any is close.
pub fn closest_text<'a>(page: &'a PageSnapshot, wanted: &str) -> Option<&'a str> {
    let wanted_stems = content_stems(wanted);
    let wanted = wanted.to_lowercase();

    let elements = page.visible().map(|(_, item)| &item.element);
    let scored = elements
        .filter(|element| is_one_text(element))
        .filter_map(|element| {
            let overlap = set_overlap(&wanted_stems, &content_stems(&element.text));
            let spelling = strsim::sorensen_dice(&wanted, &element.text.to_lowercase());
            let is_close = overlap >= MIN_WORD_OVERLAP || spelling >= MIN_SPELLING_SIMILARITY;
            is_close.then_some((overlap + spelling, element.text.as_str()))
        });
    let (_, text) = scored.max_by(|first, second| first.0.total_cmp(&second.0))?;
    Some(text)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::fixtures::{page, text};

    #[test]
    fn the_closest_text_shares_words_or_spelling() {
        let shown = page(["Open until six", "We have saved the draft", "Thank-you!"].map(text));
        for (wanted, expected) in [
            ("Your draft was saved", Some("We have saved the draft")),
            ("Thankyou", Some("Thank-you!")),
            ("Payment accepted", None),
        ] {
            assert_eq!(closest_text(&shown, wanted), expected);
        }
    }
}

//! Tells whether a reworded name has changed its meaning.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use itertools::iproduct;
use regex::Regex;

use super::lexicon::class;
use super::numbers::numbers;
use super::text::{NEGATIONS, WIDE_SCOPE, stem, stem_phrase, word_after, word_before, words};
use super::text::{STOP_WORDS, content_stems};
use super::units::other_format;
use super::veto::Veto;
use super::word_sets::{Phrases, Stems};
use crate::diagnostic::word_list;
use crate::locator::control_words::gains_phrase_from;

const ANTONYMS: &str = include_str!("../../../healing/lexicon/antonyms.txt");

/// What stands between the two sides of a pair in a word list.
const PAIR_SEPARATOR: &str = " / ";

/// A shorter remainder after a prefix is a coincidence, as "it" is in "unit".
const MIN_PREFIXED_WORD_LENGTH: usize = 3;

const UP_ARROWS: [char; 5] = ['↑', '▲', '△', '⬆', '▴'];
const DOWN_ARROWS: [char; 5] = ['↓', '▼', '▽', '⬇', '▾'];

/// Matches words such as "added/removed". A name that has both takes neither side.
static ALTERNATIVES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\p{L}+/\p{L}+").expect("the pattern is valid"));

static POLITE_REFUSALS: LazyLock<Phrases> = LazyLock::new(|| Phrases::load("polite refusals"));
static COUNTING_WORDS: LazyLock<Stems> = LazyLock::new(|| Stems::load("counting words"));
static NOT_PREFIXED: LazyLock<Stems> = LazyLock::new(|| Stems::load("not prefixed"));
static NEGATIVE_PREFIXES: LazyLock<Vec<&str>> =
    LazyLock::new(|| class("negative prefixes").collect());

static OPPOSITES: LazyLock<Pairs> =
    LazyLock::new(|| Pairs::from_lines(word_list(ANTONYMS, "antonyms").chain(class("opposites"))));
static OPPOSITE_PARTICLES: LazyLock<Pairs> =
    LazyLock::new(|| Pairs::from_lines(class("opposite particles")));

/// Unordered pairs of stemmed words or phrases.
struct Pairs(HashSet<(String, String)>);

impl Pairs {
    fn from_lines(lines: impl Iterator<Item = &'static str>) -> Self {
        let pairs = lines
            .filter_map(|line| line.split_once(PAIR_SEPARATOR))
            .map(|(first, second)| (stem_phrase(first), stem_phrase(second)));
        Self(pairs.collect())
    }

    fn contains(&self, first: &str, second: &str) -> bool {
        self.0.contains(&(first.into(), second.into()))
            || self.0.contains(&(second.into(), first.into()))
    }
}

/// Returns how the name `new` contradicts the name `old`: by an opposite, a negation, another
/// direction, number or unit, or a wider scope. It does not look for dangers.
pub fn changed_meaning(old: &str, new: &str) -> Option<Veto> {
    let old_words = words(old);
    let new_words = words(new);

    if let Some(veto) = opposite_terms(&words(&ALTERNATIVES.replace_all(old, " ")), &new_words) {
        return Some(veto);
    }
    if let Some(veto) = opposite_particles(&old_words, &new_words) {
        return Some(veto);
    }
    if is_negated(&old_words) != is_negated(&new_words) {
        return Some(Veto::Negation);
    }
    if has_opposite_arrow(old, new)
        || is_reversed_range(&old_words, &new_words)
        || has_swapped_ends(&old_words, &new_words)
    {
        return Some(Veto::OtherDirection);
    }
    other_number(old, new)
        .or_else(|| other_format(old, new))
        .or_else(|| wider_scope(&old_words, &new_words))
}

/// Finds the verb of a button that has become a state, as "Follow" becomes "Following".
pub fn action_became_state(old: &str, new: &str) -> Option<Veto> {
    let old_words = words(old);
    let new_words = words(new);
    let (verb, old_rest) = old_words.split_first()?;
    let (word, new_rest) = new_words.split_first()?;

    let is_state = |word: &str| word.ends_with("ing") || word.ends_with("ed");
    let has_become_state = stem(verb) == stem(word) && is_state(word) && !is_state(verb);
    (has_become_state && old_rest.starts_with(new_rest))
        .then(|| Veto::AlreadyDone { word: word.clone() })
}

fn has_opposite_arrow(old: &str, new: &str) -> bool {
    let direction = |name: &str| (name.contains(UP_ARROWS), name.contains(DOWN_ARROWS));
    matches!(
        (direction(old), direction(new)),
        ((true, false), (false, true)) | ((false, true), (true, false))
    )
}

/// Returns whether "from" and "to" have changed places, among the same words.
fn has_swapped_ends(old_words: &[String], new_words: &[String]) -> bool {
    let swapped = old_words.iter().map(|word| match word.as_str() {
        "from" => "to",
        "to" => "from",
        other => other,
    });
    old_words != new_words && swapped.eq(new_words)
}

/// Returns whether a range runs the other way, as in "low to high" and "high to low".
fn is_reversed_range(old_words: &[String], new_words: &[String]) -> bool {
    let mut ranges = old_words.windows(3).filter(|range| range[1] == "to");
    ranges.any(|range| {
        let mut new_ranges = new_words.windows(3);
        range[0] != range[2] && new_ranges.any(|new| new.iter().eq(range.iter().rev()))
    })
}

/// Finds a term that only the old name has, whose opposite only the new name has.
fn opposite_terms(old_words: &[String], new_words: &[String]) -> Option<Veto> {
    let old_terms = terms(old_words);
    let new_terms = terms(new_words);
    let lost = old_terms
        .iter()
        .filter(|(stem, _)| !new_terms.contains_key(*stem));
    let gained = new_terms
        .iter()
        .filter(|(stem, _)| !old_terms.contains_key(*stem));

    for ((old_stem, old), (new_stem, new)) in iproduct!(lost, gained) {
        if OPPOSITES.contains(old_stem, new_stem)
            || negates_by_prefix(old, new)
            || negates_by_prefix(new, old)
        {
            return Some(Veto::Opposite {
                old: old.clone(),
                new: new.clone(),
            });
        }
    }
    None
}

/// Returns each word and each pair of neighbouring words, such as "turn on", by its stem.
fn terms(words: &[String]) -> BTreeMap<String, String> {
    let phrases = words.windows(2).map(|pair| pair.join(" "));
    words
        .iter()
        .cloned()
        .chain(phrases)
        .map(|term| (stem_phrase(&term), term))
        .collect()
}

/// Returns whether `prefixed` is `plain` with a negative prefix, as "unfollow" is "following".
fn negates_by_prefix(prefixed: &str, plain: &str) -> bool {
    if prefixed.contains(' ') {
        return false;
    }
    NEGATIVE_PREFIXES
        .iter()
        .filter_map(|prefix| prefixed.strip_prefix(prefix))
        .any(|rest| {
            rest.len() >= MIN_PREFIXED_WORD_LENGTH
                && stem(rest) == stem(plain)
                && !NOT_PREFIXED.contains(prefixed)
        })
}

/// Finds a particle whose place its opposite has taken, as in "Zoom in" and "Zoom out".
fn opposite_particles(old_words: &[String], new_words: &[String]) -> Option<Veto> {
    let lost = old_words
        .iter()
        .enumerate()
        .filter(|(_, word)| !new_words.contains(word));
    let gained = new_words
        .iter()
        .enumerate()
        .filter(|(_, word)| !old_words.contains(word));

    for ((old_index, old), (new_index, new)) in iproduct!(lost, gained) {
        let is_same_place = word_before(old_words, old_index) == word_before(new_words, new_index)
            || word_after(old_words, old_index) == word_after(new_words, new_index);

        // To fill in a form is also to fill it out.
        let is_idiom = word_before(old_words, old_index) == "fill";

        if is_same_place && !is_idiom && OPPOSITE_PARTICLES.contains(&stem(old), &stem(new)) {
            return Some(Veto::Opposite {
                old: old.clone(),
                new: new.clone(),
            });
        }
    }
    None
}

fn is_negated(words: &[String]) -> bool {
    let words = POLITE_REFUSALS.remove_from(words);
    (0..words.len())
        .any(|index| NEGATIONS.contains(&words[index]) && !abbreviates_number(&words, index))
}

/// Returns whether the word at `index` is the "no" of "Order no." or "No. 7".
fn abbreviates_number(words: &[String], index: usize) -> bool {
    let ends_a_label = index > 0 && index + 1 == words.len();
    words[index] == "no" && (ends_a_label || word_after(words, index).starts_with(char::is_numeric))
}

/// Finds a number that another has replaced. One that was only added or dropped changes nothing.
fn other_number(old: &str, new: &str) -> Option<Veto> {
    let mut gained = numbers_without_counts(new);
    let mut lost = Vec::new();

    for number in numbers_without_counts(old) {
        if let Some(index) = gained.iter().position(|other| *other == number) {
            gained.remove(index);
        } else {
            lost.push(number);
        }
    }

    Some(Veto::OtherNumber {
        old: lost.first()?.clone(),
        new: gained.first()?.clone(),
    })
}

/// Returns the numbers in a name, apart from counts in brackets, as in "Inbox (3)" or "Inbox (99+)".
fn numbers_without_counts(name: &str) -> Vec<String> {
    let mut values = Vec::new();
    for number in numbers(name) {
        let before = name[..number.range.start].trim_end();
        let after = name[number.range.end..].trim_start_matches(['+', ' ']);

        let is_count = before.ends_with(['(', '[']) && after.starts_with([')', ']']);
        if !is_count {
            values.push(number.value);
        }
    }
    values
}

/// Finds a word such as "all" in the new text, if the old text had none.
pub fn wider_scope(old_words: &[String], new_words: &[String]) -> Option<Veto> {
    if old_words.iter().any(|word| WIDE_SCOPE.contains(word)) {
        return None;
    }
    let word = new_words.iter().find(|word| WIDE_SCOPE.contains(word))?;
    Some(Veto::WiderScope { word: word.clone() })
}

/// Returns whether the words around a number say no more than its label, as "units in stock" does
/// under "Stock".
pub fn only_repeats_label(words_around: &str, label: &str) -> bool {
    let label_stems = content_stems(label);
    let is_known = |word: &String| {
        STOP_WORDS.contains(word)
            || COUNTING_WORDS.contains(word)
            || label_stems.contains(&stem(word))
    };
    words(words_around).iter().all(is_known) && changed_meaning(label, words_around).is_none()
}

/// Returns whether new words make a figure another one, as "previous" and "monthly" do.
pub fn gains_qualifier(old: &str, new: &str) -> bool {
    gains_phrase_from(old, new, "qualifier") || gains_phrase_from(old, new, "basis")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rewording_is_not_vetoed() {
        for (old, new) in [
            ("Sign in", "Log in"),
            ("Save", "Update profile"),
            ("Add to cart", "Put in basket"),
            ("Checkout", "Check out"),
            ("Show history", "View log"),
            ("Next", "Continue"),
            ("Show or hide", "Hide or show details"),
            ("Inbox (3)", "Inbox (12)"),
            ("Page 2", "Page 2 of 10"),
            ("Pay $1,000.00", "Pay $1000"),
            ("Two guests", "2 guests"),
            ("Order no.", "Order number"),
            ("No thanks", "Maybe later"),
            ("Don't save", "Leave without saving"),
            ("Fill in the form", "Fill out the form"),
            ("Play", "Display"),
            ("Select all", "Select everything"),
            ("Aktivieren", "Einschalten"),
            ("", ""),
        ] {
            assert_eq!(changed_meaning(old, new), None, "{old} / {new}");
        }
    }

    #[test]
    fn opposites_are_vetoed_in_both_directions() {
        for (first, second) in [
            ("Enable backups", "Disable backups"),
            ("Turn on", "Turn off"),
            ("Turn on backups", "Disable backups"),
            ("Follow", "Unfollow"),
            ("Following", "Unfollow"),
            ("Select", "Deselect"),
            ("Approve", "Reject"),
            ("Show", "Hide"),
            ("Expand", "Collapse"),
            ("Import", "Export"),
            ("Upload", "Download"),
            ("Sign in", "Sign out"),
            ("Login", "Logout"),
            ("Sign in", "Sign up"),
            ("Ascending", "Descending"),
            ("Min price", "Max price"),
            ("From date", "To date"),
            ("First name", "Last name"),
            ("Active", "Inactive"),
            ("Yes please", "No thanks"),
            ("lockUser", "unlock_user"),
        ] {
            for (old, new) in [(first, second), (second, first)] {
                let veto = changed_meaning(old, new);
                assert!(
                    matches!(veto, Some(Veto::Opposite { .. })),
                    "{old} / {new}: {veto:?}"
                );
            }
        }
    }

    #[test]
    fn a_verb_that_has_become_a_state_is_vetoed() {
        for (old, new, is_vetoed) in [
            ("Follow", "Following", true),
            ("Save article", "Saved", true),
            ("Ship", "Shipping options", false),
            ("Setting", "Settings", false),
            ("Follow", "Follow Ada", false),
        ] {
            assert_eq!(action_became_state(old, new).is_some(), is_vetoed, "{new}");
        }
    }

    #[test]
    fn a_veto_names_what_changed() {
        let number = |old: &str, new: &str| Veto::OtherNumber {
            old: old.into(),
            new: new.into(),
        };
        for (old, new, veto) in [
            (
                "Enabled",
                "Disabled",
                Veto::Opposite {
                    old: "enabled".into(),
                    new: "disabled".into(),
                },
            ),
            ("Price ↑", "Price ↓", Veto::OtherDirection),
            ("Low to high", "Price: high to low", Veto::OtherDirection),
            ("Save", "Don’t save", Veto::Negation),
            ("Continue without cover", "Continue", Veto::Negation),
            ("Last 7 days", "Last 30 days", number("7", "30")),
            ("Page 1 of 2", "Page 2 of 2", number("1", "2")),
            (
                "Submit",
                "Submit all",
                Veto::WiderScope { word: "all".into() },
            ),
        ] {
            assert_eq!(changed_meaning(old, new), Some(veto), "{old} / {new}");
        }
    }
}

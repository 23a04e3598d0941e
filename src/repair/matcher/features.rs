//! The ways in which two elements can be similar.
//!
//! Each feature has a value from 0 to 1. It is 0 where the old element has nothing to compare.

use crate::browser::{Element, TEST_ID_ATTRIBUTES};
use crate::locator::similarity::{
    is_same_text, set_overlap, split_words, without_query, word_overlap,
};

/// A longer text is that of a container, and only its start is compared.
const MAX_TEXT_BYTES: usize = 120;

/// The distance over which nearness falls by a factor of e.
const NEARBY_PIXELS: f64 = 600.0;

/// The nearness of a hidden element. It has no position, which is no evidence against it.
const UNKNOWN_NEARNESS: f64 = 0.5;

/// The factor by which each added word lowers the feature "words kept".
const DISCOUNT_PER_ADDED_WORD: f64 = 0.9;

/// One number for each feature: either its weight, or its value for one candidate.
pub type Weights = [f64; FEATURE_NAMES.len()];

/// The names of the features, as `weights.txt` has them.
pub const FEATURE_NAMES: [&str; 31] = [
    "candidate",
    "had words",
    "same words and tag",
    "same words nearby",
    "words kept",
    "similar spelling",
    "both wordless",
    "had link",
    "same link",
    "similar link",
    "same link ending",
    "other words",
    "other field name",
    "same id",
    "similar id",
    "same field name",
    "same description",
    "shared classes",
    "same tag",
    "same kind",
    "same path",
    "same anchored path",
    "shared neighbours",
    "near the same place",
    "similar size",
    "same test id",
    "same caption",
    "same form",
    "sends the same form",
    "same purpose",
    "same section",
];

/// Returns the value of each feature for the candidate `new`, in the order of the names.
pub fn feature_values(old: &Element, new: &Element) -> Weights {
    let any_agrees = |names: &[&str]| {
        let agrees = |name: &&str| keeps_text(old.attribute(name), new.attribute(name));
        flag(names.iter().any(agrees))
    };

    let old_text = text_of(old);
    let new_text = text_of(new);
    let same_words = flag(keeps_text(old_text, new_text));
    let both_have_words = !old_text.is_empty() && !new_text.is_empty();

    let old_link = link_of(old);
    let new_link = link_of(new);

    let both_have_field_names =
        !old.attribute("name").is_empty() && !new.attribute("name").is_empty();
    let has_special_type = !matches!(old.attribute("type"), "" | "text" | "submit" | "button");
    let same_special_type = flag(has_special_type) * any_agrees(&["type"]);

    let forms = old.form.as_ref().zip(new.form.as_ref());
    let same_endpoint =
        flag(forms.is_some_and(|(old, new)| old.action == new.action && old.method == new.method));
    let shared_fields = forms.map_or(0.0, |(old, new)| set_overlap(&old.fields, &new.fields));

    let nearness = nearness(old, new);

    [
        // candidate
        1.0,
        // had words
        flag(!old_text.is_empty()),
        // same words and tag
        same_words * flag(old.tag == new.tag),
        // same words nearby
        same_words * nearness,
        // words kept
        words_kept(old_text, new_text),
        // similar spelling
        spelling_similarity(old_text, new_text),
        // both wordless
        flag(old_text.is_empty() && new_text.is_empty()),
        // had link
        flag(!old_link.is_empty()),
        // same link
        flag(is_identical(old_link, new_link)),
        // similar link
        word_overlap(without_query(old_link), without_query(new_link)),
        // same link ending
        flag(is_identical(last_segment(old_link), last_segment(new_link))),
        // other words
        flag(both_have_words && word_overlap(old_text, new_text) == 0.0),
        // other field name
        flag(both_have_field_names) - any_agrees(&["name"]),
        // same id
        any_agrees(&["id"]),
        // similar id
        word_overlap(&identifiers(old), &identifiers(new)),
        // same field name
        any_agrees(&["name"]),
        // same description
        any_agrees(&["alt", "title", "placeholder", "aria-label"]),
        // shared classes
        word_overlap(&old.classes.join(" "), &new.classes.join(" ")),
        // same tag
        flag(old.tag == new.tag),
        // same kind
        flag(old.role == new.role),
        // same path
        flag(is_identical(&old.path, &new.path)),
        // same anchored path
        flag(is_identical(&old.anchored_path, &new.anchored_path)),
        // shared neighbours
        set_overlap(nearby_words(old), nearby_words(new)),
        // near the same place
        nearness,
        // similar size
        size_similarity(old, new),
        // same test id
        any_agrees(&TEST_ID_ATTRIBUTES),
        // same caption
        flag(keeps_text(&old.caption, &new.caption) && !is_same_text(&old.caption, old_text)),
        // same form
        same_endpoint.max(shared_fields),
        // sends the same form
        flag(old.submits && new.submits) * same_endpoint,
        // same purpose
        any_agrees(&["autocomplete"]).max(same_special_type / 2.0),
        // same section
        flag(keeps_text(&old.section, &new.section)),
    ]
}

fn flag(holds: bool) -> f64 {
    f64::from(holds)
}

/// Returns whether there was an old text, and the new one has the same words.
fn keeps_text(old: &str, new: &str) -> bool {
    !old.is_empty() && is_same_text(old, new)
}

/// Returns whether there was an old value, and the new one is exactly the same.
fn is_identical(old: &str, new: &str) -> bool {
    !old.is_empty() && old == new
}

/// Returns the start of an element's words, or of its alternative text if it has none.
fn text_of(element: &Element) -> &str {
    let text = match element.name_or_text() {
        "" => element.attribute("alt"),
        words => words,
    };
    &text[..text.floor_char_boundary(MAX_TEXT_BYTES)]
}

/// Returns an element's link without its scheme or a final slash, which come and go. A link to
/// nowhere counts as none.
fn link_of(element: &Element) -> &str {
    match element.attribute("href") {
        href if href == "#" || href.starts_with("javascript:") => "",
        "/" => "/",
        href => href
            .trim_start_matches("https:")
            .trim_start_matches("http:")
            .trim_end_matches('/'),
    }
}

/// Returns the last segment of a link's path, which often outlives a move.
fn last_segment(link: &str) -> &str {
    let path = without_query(link).trim_end_matches('/');
    path.rsplit('/').next().unwrap_or_default()
}

/// Returns what the site's developers call an element.
fn identifiers(element: &Element) -> String {
    format!("{} {}", element.attribute("id"), element.attribute("name"))
}

fn nearby_words(element: &Element) -> impl Iterator<Item = String> {
    element.near.iter().map(|word| word.to_lowercase())
}

/// Returns the share of the old words that are still there, less for each word that was added.
fn words_kept(old_text: &str, new_text: &str) -> f64 {
    let old_words = split_words(old_text);
    let new_words = split_words(new_text);
    let kept = old_words
        .iter()
        .filter(|word| new_words.contains(word))
        .count();
    let added = new_words.len().saturating_sub(old_words.len());

    let share = kept as f64 / old_words.len().max(1) as f64;
    share * DISCOUNT_PER_ADDED_WORD.powf(added as f64)
}

fn spelling_similarity(old_text: &str, new_text: &str) -> f64 {
    if old_text.is_empty() {
        return 0.0;
    }
    strsim::sorensen_dice(&old_text.to_lowercase(), &new_text.to_lowercase())
}

fn has_position(element: &Element) -> bool {
    let [_, _, width, _] = element.place;
    element.visible && width > 0
}

fn nearness(old: &Element, new: &Element) -> f64 {
    if !has_position(old) || !has_position(new) {
        return UNKNOWN_NEARNESS;
    }
    let [old_x, old_y, ..] = old.place;
    let [new_x, new_y, ..] = new.place;
    let distance = f64::from(old_x - new_x).hypot(f64::from(old_y - new_y));
    (-distance / NEARBY_PIXELS).exp()
}

fn size_similarity(old: &Element, new: &Element) -> f64 {
    if !has_position(old) || !has_position(new) {
        return 0.0;
    }
    let ratio =
        |old: i32, new: i32| f64::from(old.min(new).max(1)) / f64::from(old.max(new).max(1));
    let [.., old_width, old_height] = old.place;
    let [.., new_width, new_height] = new.place;
    ratio(old_width, new_width) * ratio(old_height, new_height)
}

//! The ways in which two elements can be alike. Each is from 0 to 1, and 0 where the old element has nothing to compare.

use super::Weights;
use crate::browser::{Element, TEST_IDS};
use crate::locator::similarity::{overlap, path_of, same, shared, words};

/// Text past this length is a container's, and only its start is compared.
const LONGEST_TEXT: usize = 120;

/// In pixels.
const NEARBY: f64 = 600.0;

pub const LIKENESSES: [&str; 32] = [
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
    "was another",
];

pub fn likenesses(old: &Element, new: &Element, was_another: bool) -> Weights {
    let flag = |holds: bool| f64::from(u8::from(holds));
    let agree = |names: &[&str]| {
        flag(names.iter().any(|name| {
            !old.attribute(name).is_empty() && same(old.attribute(name), new.attribute(name))
        }))
    };
    let (was, is) = (saying(old), saying(new));
    let (old_link, new_link) = (link(old), link(new));
    let forms = old.form.as_ref().zip(new.form.as_ref());
    let same_endpoint =
        flag(forms.is_some_and(|(old, new)| old.action == new.action && old.method == new.method));
    let same_form = forms.map_or(0.0, |(old, new)| {
        same_endpoint.max(shared(&old.fields, &new.fields))
    });
    let has_place = |element: &Element| element.visible && element.place[2] > 0;
    let placed = flag(has_place(old) && has_place(new));
    let distance =
        f64::from(old.place[0] - new.place[0]).hypot(f64::from(old.place[1] - new.place[1]));
    // A hidden element has no place, which is no evidence against it.
    let nearness = if placed > 0.0 {
        (-distance / NEARBY).exp()
    } else {
        0.5
    };
    let same_words = flag(!was.is_empty() && same(was, is));
    let is_special = !matches!(old.attribute("type"), "" | "text" | "submit" | "button");
    [
        1.0,
        flag(!was.is_empty()),
        same_words * flag(old.tag == new.tag),
        same_words * nearness,
        kept(was, is),
        if was.is_empty() {
            0.0
        } else {
            strsim::sorensen_dice(&was.to_lowercase(), &is.to_lowercase())
        },
        flag(was.is_empty() && is.is_empty()),
        flag(!old_link.is_empty()),
        flag(!old_link.is_empty() && old_link == new_link),
        overlap(path_of(old_link), path_of(new_link)),
        flag(!ending(old_link).is_empty() && ending(old_link) == ending(new_link)),
        flag(!was.is_empty() && !is.is_empty() && overlap(was, is) == 0.0),
        flag(!old.attribute("name").is_empty() && !new.attribute("name").is_empty())
            - agree(&["name"]),
        agree(&["id"]),
        overlap(&handles(old), &handles(new)),
        agree(&["name"]),
        agree(&["alt", "title", "placeholder", "aria-label"]),
        overlap(&old.classes.join(" "), &new.classes.join(" ")),
        flag(old.tag == new.tag),
        flag(old.role == new.role),
        flag(!old.path.is_empty() && old.path == new.path),
        flag(!old.anchored_path.is_empty() && old.anchored_path == new.anchored_path),
        shared(
            old.near.iter().map(|word| word.to_lowercase()),
            new.near.iter().map(|word| word.to_lowercase()),
        ),
        nearness,
        placed * ratio(old.place[2], new.place[2]) * ratio(old.place[3], new.place[3]),
        agree(&TEST_IDS),
        flag(
            !old.caption.is_empty() && same(&old.caption, &new.caption) && !same(&old.caption, was),
        ),
        same_form,
        flag(old.submits && new.submits) * same_endpoint,
        agree(&["autocomplete"]).max(flag(is_special) * agree(&["type"]) / 2.0),
        flag(!old.section.is_empty() && same(&old.section, &new.section)),
        flag(was_another),
    ]
}

fn saying(element: &Element) -> &str {
    let text = [element.words(), element.attribute("alt")]
        .into_iter()
        .find(|text| !text.is_empty())
        .unwrap_or_default();
    &text[..text.floor_char_boundary(LONGEST_TEXT)]
}

/// Without its scheme or a final slash, which come and go. A link to nowhere is none.
fn link(element: &Element) -> &str {
    match element.attribute("href") {
        href if href == "#" || href.starts_with("javascript:") => "",
        "/" => "/",
        href => href
            .trim_start_matches("https:")
            .trim_start_matches("http:")
            .trim_end_matches('/'),
    }
}

/// The last part of a path, which often outlives a move.
fn ending(link: &str) -> &str {
    path_of(link)
        .trim_end_matches('/')
        .rsplit('/')
        .next()
        .unwrap_or_default()
}

/// What its developers call it.
fn handles(element: &Element) -> String {
    format!("{} {}", element.attribute("id"), element.attribute("name"))
}

/// The share of the old words that are still there, less for each word that was added.
fn kept(was: &str, is: &str) -> f64 {
    let (was, is) = (words(was), words(is));
    let share =
        was.iter().filter(|word| is.contains(word)).count() as f64 / was.len().max(1) as f64;
    share * 0.9_f64.powf(is.len().saturating_sub(was.len()) as f64)
}

fn ratio(a: i32, b: i32) -> f64 {
    f64::from(a.min(b).max(1)) / f64::from(a.max(b).max(1))
}

//! The state by which a selector picks its element, as `.tabs .active` picks the current tab.
//!
//! Such a state is part of what a step means. A new target that drops it would find the same
//! element today, and go on finding it when another tab is the active one.

use std::sync::LazyLock;

use regex::Regex;

use super::similarity::split_words;
use super::syntax::{Target, TargetPart};

/// One state, and the ways in which pages mark it.
pub struct ElementState {
    /// The classes that stand for the state. Each may have a prefix, as in `is-active`.
    classes: &'static [&'static str],

    /// The attributes and pseudo-classes that stand for it, as selectors.
    selectors: &'static [&'static str],
}

const STATES: &[ElementState] = &[
    ElementState {
        classes: &["active", "selected", "current", "checked"],
        selectors: &[
            "[aria-selected='true']",
            "[aria-current='page']",
            "[aria-current='step']",
            "[aria-current='true']",
            "[aria-current]",
            "[aria-pressed='true']",
            "[aria-checked='true']",
            "[data-state='active']",
            ":checked",
        ],
    },
    ElementState {
        classes: &["disabled"],
        selectors: &["[aria-disabled='true']", ":disabled"],
    },
    ElementState {
        classes: &["completed", "done"],
        selectors: &[],
    },
];

static CLASS: LazyLock<Regex> = LazyLock::new(|| pattern(r"\.([\w-]+)"));

/// The parts of a selector that are about other elements, or about a state that is absent.
static NESTED_SELECTOR: LazyLock<Regex> = LazyLock::new(|| pattern(r":(not|has)\([^)]*\)"));

static NEGATION: LazyLock<Regex> = LazyLock::new(|| pattern(r":not\([^)]*\)"));

/// A bare tag at the end that only stands for its parent, as in `.active > div` and `li.active a`.
static INNER_TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"\s*>\s*\w+$|\s+(a|span)$"));

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a fixed pattern")
}

impl ElementState {
    /// Returns the state by which a target picks its element, if it does.
    pub fn of(target: &Target) -> Option<&'static Self> {
        STATES.iter().find(|state| state.is_required_by(target))
    }

    /// Returns whether a new target still picks by this state.
    ///
    /// A redesign may spell the state in any way, as in `.Tabs_active__x1` or `[data-selected]`,
    /// and may move it to an ancestor. So its word is enough, in any part of the target.
    pub fn is_kept_by(&self, target: &Target) -> bool {
        let names_state = |part: &TargetPart| {
            let ("css", Some(selector)) = (part.kind.as_str(), &part.name) else {
                return false;
            };
            let selector = selector.template().to_string();
            let words = split_words(&NEGATION.replace_all(&selector, ""));
            words
                .iter()
                .any(|word| self.classes.contains(&word.as_str()))
        };
        self.is_required_by(target) || target.parts.iter().any(names_state)
    }

    /// Returns whether a target matches only elements in this state.
    fn is_required_by(&self, target: &Target) -> bool {
        let last = target.last();
        let ("css", Some(selector)) = (last.kind.as_str(), &last.name) else {
            return false;
        };

        let subject = subject_of(&selector.template().to_string());
        let mut classes = CLASS.captures_iter(&subject);
        let mut selectors = self.selectors.iter();
        classes.any(|groups| self.has_class(&groups[1]))
            || selectors.any(|selector| subject.contains(&without_quotes(selector)))
    }

    /// Returns the selectors that may pick an element by this state, whether that is its own or its
    /// parent's. The element has this tag and these classes.
    pub fn selectors_for(&self, tag: &str, classes: &[String]) -> Vec<String> {
        let mut selectors = Vec::new();
        for class in classes.iter().filter(|class| self.has_class(class)) {
            selectors.push(format!("{tag}.{class}"));
        }
        for mark in self.selectors {
            selectors.push(format!("{tag}{mark}"));
        }
        for class in self.classes {
            selectors.push(format!(".{class} > {tag}"));
            selectors.push(format!(".is-{class} > {tag}"));
        }
        selectors
    }

    fn has_class(&self, class: &str) -> bool {
        let (prefix, last_word) = class.rsplit_once('-').unwrap_or(("", class));

        // `price-current` names a kind of value, and `tab--current` a state.
        let names_a_value =
            last_word == "current" && !matches!(prefix, "" | "is") && !prefix.ends_with('-');
        self.classes.contains(&last_word) && !names_a_value
    }
}

/// Returns the end of a selector, which is about the element itself, without its quotes.
fn subject_of(selector: &str) -> String {
    let selector = NESTED_SELECTOR.replace_all(selector, "");
    let selector = INNER_TAG.replace(selector.trim(), "");
    without_quotes(selector.rsplit([' ', '>']).next().unwrap_or_default())
}

fn without_quotes(selector: &str) -> String {
    selector.replace(['"', '\''], "")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn css(selector: &str) -> Target {
        format!("css \"{selector}\"").parse().unwrap()
    }

    #[test]
    fn only_a_state_of_the_element_itself_counts() {
        for (selector, has_state) in [
            (".tabs li.active", true),
            ("li.is-selected > div", true),
            ("li.active a", true),
            ("li.active:not(.wide)", true),
            (".tab--current", true),
            (".router-link-active", true),
            ("[role=tab][aria-selected=true]", true),
            ("a[aria-current]", true),
            ("input:checked", true),
            ("li.completed", true),
            (".pane.active .price", false),
            (".modal.active button", false),
            (".active-users", false),
            (".price-current", false),
            ("li:not(.active)", false),
            ("li:has(input:checked)", false),
        ] {
            let state = ElementState::of(&css(selector));
            assert_eq!(state.is_some(), has_state, "{selector}");
        }
    }

    #[test]
    fn each_new_selector_keeps_the_state_and_another_state_does_not() {
        let state = ElementState::of(&css("li.active")).unwrap();
        for selector in state.selectors_for("a", &["tab-selected".into()]) {
            assert!(state.is_required_by(&css(&selector)), "{selector}");
        }
        assert!(!state.is_required_by(&css("a.disabled")));
    }

    #[test]
    fn a_new_target_may_spell_the_state_in_its_own_way() {
        let state = ElementState::of(&css("li.active")).unwrap();
        for (selector, keeps_state) in [
            (".Tabs_active__x1y2", true),
            (".isActive", true),
            ("[data-selected]", true),
            ("li.active .label", true),
            ("a.active[title='My tab']", true),
            ("[aria-pressed=true]", true),
            ("li.inactive", false),
            ("li:not(.active)", false),
            ("li:nth-child(2)", false),
        ] {
            assert_eq!(state.is_kept_by(&css(selector)), keeps_state, "{selector}");
        }
    }
}

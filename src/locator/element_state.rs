//! The state by which a selector picks its element, as `.tabs .active` picks the current tab.
//!
//! Such a state is part of what a step means. A new target that drops it would find the same
//! element today, and go on finding it when another tab is the active one.

use std::sync::LazyLock;

use regex::Regex;

use super::syntax::Target;

/// One state, and the ways in which pages mark it.
pub struct ElementState {
    /// Matches a class that stands for the state.
    class: Regex,

    /// The attributes and pseudo-classes that stand for it, as selectors.
    selectors: &'static [&'static str],
}

static STATES: LazyLock<[ElementState; 3]> = LazyLock::new(|| {
    [
        ElementState::new(
            "active|selected|current|checked",
            &[
                "[aria-selected='true']",
                "[aria-current='page']",
                "[aria-current='step']",
                "[aria-current='true']",
                "[aria-pressed='true']",
                "[aria-checked='true']",
                "[data-state='active']",
                ":checked",
            ],
        ),
        ElementState::new("disabled", &["[aria-disabled='true']", ":disabled"]),
        ElementState::new("completed|done", &[]),
    ]
});

static CLASS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\.([\w-]+)").expect("a fixed pattern"));

impl ElementState {
    fn new(words: &str, selectors: &'static [&'static str]) -> Self {
        let class = format!(r"^(is-|Mui-|ui-state-|[\w-]+--)?({words})$");
        Self {
            class: Regex::new(&class).expect("a fixed pattern"),
            selectors,
        }
    }

    /// Returns the state by which a target picks its element, if it does.
    pub fn of(target: &Target) -> Option<&'static Self> {
        STATES.iter().find(|state| state.is_required_by(target))
    }

    /// Returns whether a target matches only elements in this state.
    pub fn is_required_by(&self, target: &Target) -> bool {
        let last = target.last();
        let Some(selector) = last.name.as_ref() else {
            return false;
        };
        if last.kind != "css" {
            return false;
        }

        let selector = selector.template().to_string();
        let subject = without_quotes(subject_of(&selector));
        if subject.contains(":not(") {
            return false;
        }

        let mut classes = CLASS.captures_iter(&subject);
        classes.any(|groups| self.class.is_match(&groups[1]))
            || self
                .selectors
                .iter()
                .any(|selector| subject.contains(&without_quotes(selector)))
    }

    /// Returns the selectors that may pick, by this state, an element with this tag and these classes.
    pub fn selectors_for(&self, tag: &str, classes: &[String]) -> Vec<String> {
        let own_classes = classes.iter().filter(|name| self.class.is_match(name));
        let mut marks: Vec<String> = own_classes.map(|name| format!(".{name}")).collect();
        marks.extend(self.selectors.iter().map(ToString::to_string));

        marks.iter().map(|mark| format!("{tag}{mark}")).collect()
    }
}

/// Returns the end of a selector that is about the element itself. A bare tag at the end, as in
/// `li.active > a`, only stands for its parent.
fn subject_of(selector: &str) -> &str {
    let mut compounds = selector.rsplit([' ', '>']).filter(|part| !part.is_empty());
    let last = compounds.next().unwrap_or_default();
    if matches!(last, "a" | "span" | "button") {
        return compounds.next().unwrap_or(last);
    }
    last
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
            ("li.is-selected > a", true),
            (".tab--current", true),
            ("[role=tab][aria-selected=true]", true),
            ("input:checked", true),
            ("li.completed", true),
            (".pane.active .price", false),
            (".active-users", false),
            (".current-price", false),
            ("li:not(.active)", false),
        ] {
            let state = ElementState::of(&css(selector));
            assert_eq!(state.is_some(), has_state, "{selector}");
        }
    }

    #[test]
    fn another_mark_keeps_a_state_and_another_state_does_not() {
        let state = ElementState::of(&css("li.active")).unwrap();
        assert!(state.is_required_by(&css("a[aria-current='page']")));
        assert!(!state.is_required_by(&css("a.disabled")));
    }
}

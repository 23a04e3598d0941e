//! Judges a step that waits for an element.

use super::objection::Objection;
use super::taken_step::TakenStep;
use super::witness::Witness;
use crate::browser::Element;
use crate::locator::control_words::gains_phrase_from;
use crate::locator::similarity::split_words;
use crate::locator::syntax::{Target, TextMatcher};
use crate::repair::matcher::identity::keeps_name;
use crate::repair::words::{announces_error, changed_meaning};

impl TakenStep<'_> {
    pub fn judge_wait(&self) -> Result<Witness, Objection> {
        let (old, new) = self.elements().ok_or(Objection::NoWitness)?;
        if keeps_name(old, new) {
            return Ok(Witness::SameName);
        }
        if announces_error(&new.text) && !announces_error(&old.text) {
            return Err(Objection::NewNotice(new.text.clone()));
        }
        if let Some(veto) = changed_meaning(old.name_or_text(), new.name_or_text())
            && self.step.changed
            && !self.old.observation.name_is_data
        {
            return Err(Objection::VetoedWords(veto));
        }

        if let Some(status) = self.status_of_icon(old) {
            let target = self.step.step().action.target();
            if target.is_some_and(|target| asks_for_state(target, &status)) {
                return Ok(Witness::SameState);
            }
            if self.is_other_message(old, new) {
                return Err(Objection::OtherMessage(status));
            }
        }
        if self.step.changed && self.is_other_message(old, new) {
            return Err(Objection::OtherMessage(self.context.old_name()));
        }

        let is_same = !self.step.changed || self.is_sure_successor(old, new);
        is_same
            .then_some(Witness::Successor)
            .ok_or(Objection::NoWitness)
    }

    /// Returns the words that the old step waited for, if it has changed and its element was an
    /// icon that had them only in a tooltip.
    fn status_of_icon(&self, old: &Element) -> Option<String> {
        if !self.step.changed || old.is_control || !old.text.is_empty() {
            return None;
        }

        let part = self.old_step.action.target()?.last();
        match &part.name {
            Some(TextMatcher::Quoted(words)) if !part.is_selector() => Some(words.to_string()),
            _ => None,
        }
    }

    /// A `wait` for the words of a message is an assertion, so the new message must say as much.
    fn is_other_message(&self, old: &Element, new: &Element) -> bool {
        let last_part = self.old_step.action.target().map(Target::last);
        let names_words = last_part.is_some_and(|part| !part.is_selector() && part.name.is_some());
        let is_message = names_words && !old.is_control && old.role != "heading";

        gains_phrase_from(&old.text, &new.text, "unfinished")
            || (is_message && !self.has_like_name())
    }
}

/// Returns whether a selector asks for the last word of a status as the value of an attribute, as
/// `[data-state=done]` does for "Sync done".
fn asks_for_state(target: &Target, status: &str) -> bool {
    let Some(state) = split_words(status).pop() else {
        return false;
    };
    let is_plain_state = changed_meaning(status, &state).is_none();

    let selector = target
        .to_string()
        .to_lowercase()
        .replace(['"', '\'', '\\'], "");
    is_plain_state && selector.contains(&format!("={state}]")) && !selector.contains("not(")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_selector_asks_for_a_state_only_by_an_attributes_whole_value() {
        for (target, status, expected) in [
            (r#"css "[data-state=done] svg""#, "Sync done", true),
            (r#"css "[data-state='Done']""#, "Sync done", true),
            (r#"css "[data-state=undone]""#, "Sync done", false),
            (r#"css "[data-kind=sync]""#, "Sync done", false),
            (r#"css ".done-icon""#, "Sync done", false),
            (r#"css "i:not([data-state=done])""#, "Sync done", false),
            (r#"css "[data-state=done]""#, "Sync not done", false),
        ] {
            let asks = asks_for_state(&target.parse().unwrap(), status);
            assert_eq!(asks, expected, "{target} for {status}");
        }
    }
}

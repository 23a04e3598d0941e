//! Judges from the words of a step whether it does something dangerous.
//!
//! The words themselves are listed in `healing/words.txt`.

use super::action::Action;
use super::definition::Step;
use super::details::RequestAction;
use crate::locator::control_words::{
    DELETE, Dangers, SIGN_OUT, dangers_in_text, dangers_in_url, has_phrase_from,
};

/// Returns the dangers that the action's own words speak of: the name in its target, or its URL and
/// method. The page is not looked at.
pub fn dangers_of_action(action: &Action) -> Dangers {
    match action {
        Action::Open(url) => dangers_in_url(&url.with_placeholder("")),
        Action::Request(request) => dangers_of_request(request),
        _ if action.may_write() => dangers_in_target_name(action),
        _ => Dangers::new(),
    }
}

fn dangers_of_request(request: &RequestAction) -> Dangers {
    let mut dangers = dangers_in_url(&request.url.with_placeholder(""));

    // A DELETE that signs out removes only the session.
    if request.method == "DELETE" && !dangers.contains(SIGN_OUT) {
        dangers.insert(DELETE);
    }
    dangers
}

fn dangers_in_target_name(action: &Action) -> Dangers {
    match target_name(action) {
        Some(name) => dangers_in_text(&name),
        None => Dangers::new(),
    }
}

fn target_name(action: &Action) -> Option<String> {
    let name = action.target()?.last().name.as_ref()?;
    Some(name.template().with_placeholder(""))
}

/// Returns whether an action clicks a control such as "Reply" or "Checkout", which opens a form on
/// some sites and sends it on others.
pub fn may_open_or_send(action: &Action) -> bool {
    action.may_write()
        && target_name(action).is_some_and(|name| has_phrase_from(&name, "opens or sends"))
}

/// Returns whether these steps have entered something that no later one of them can have sent.
pub fn has_unsent_entry(steps: &[Step]) -> bool {
    let is_sent_or_left = |action: &Action| match action {
        // A key such as Tab only moves on to the next field.
        Action::Press(_) => action.activates_control(),
        Action::Open(_) | Action::Go(_) => true,
        _ => action.may_write(),
    };

    steps
        .iter()
        .rev()
        .take_while(|step| !is_sent_or_left(&step.action))
        .any(|step| step.action.value().is_some())
}

/// Returns whether the step at `index` is a click that [may open or send](may_open_or_send), and
/// is not known to open.
///
/// It is known to open a form if nothing was entered for it, and a later step fills in a field or
/// is irreversible.
pub fn sends_form(steps: &[Step], index: usize) -> bool {
    if !may_open_or_send(&steps[index].action) {
        return false;
    }

    let form_follows = steps[index + 1..]
        .iter()
        .any(|step| step.irreversible || step.action.value().is_some());
    has_unsent_entry(&steps[..index]) || !form_follows
}

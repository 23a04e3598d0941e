//! Judges from the words of a step whether it does something dangerous.
//!
//! The words themselves are listed in `healing/words.txt`.

use super::action::{Action, RequestAction};
use crate::locator::control_words::{DELETE, Dangers, SIGN_OUT, dangers_in_text, dangers_in_url};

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
    if let Some(target) = action.target()
        && let Some(name) = &target.last().name
    {
        return dangers_in_text(&name.template().with_placeholder(""));
    }
    Dangers::new()
}

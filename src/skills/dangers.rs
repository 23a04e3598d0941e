//! What the words of a step say that it does.

use super::Action;
use crate::locator::meaning::{Dangers, SIGN_OUT, dangers_at, dangers_in};
use crate::locator::syntax::Words;

/// By the words of the step alone: the name in its target, or its address and method.
pub fn dangers_of_action(action: &Action) -> Dangers {
    match action {
        Action::Open(address) => dangers_at(&address.outline("")),
        Action::Request(request) => {
            let mut dangers = dangers_at(&request.url.outline(""));
            if request.method == "DELETE" && !dangers.contains(SIGN_OUT) {
                dangers.insert("delete");
            }
            dangers
        }
        _ if !action.may_write() => Dangers::new(),
        _ => match action
            .target()
            .and_then(|target| target.last().name.as_ref())
        {
            Some(Words::Whole(name) | Words::Pattern { source: name, .. }) => {
                dangers_in(&name.outline(""))
            }
            None => Dangers::new(),
        },
    }
}

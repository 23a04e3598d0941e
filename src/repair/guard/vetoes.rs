//! Finds the dangers that the words of an element or a request speak of.

use itertools::Itertools;

use crate::browser::Element;
use crate::locator::control_words::{DELETE, SIGN_OUT, dangers_of_element};
use crate::repair::requests::is_flag;
use crate::repair::words::{Dangers, Veto, changed_meaning, dangers_in_address, dangers_in_name};
use crate::runner::{Parameter, Signature, ValueKind};

/// The keys under which a WebSocket message or an event has its verb.
const VERB_KEYS: [&str; 4] = ["0", "type", "event", "operationName"];

/// Returns the dangers of using an element, by its name and by where it leads.
pub fn dangers_of(element: &Element) -> Dangers {
    let mut dangers = dangers_of_element(element);
    if element.is_control && !element.editable {
        dangers.extend(dangers_in_name(element.name_or_text()));
        dangers.extend(dangers_in_address(element.attribute("href")));
    }
    dangers
}

/// Returns the dangers of a request, by its method, its path and the values that name its action.
pub fn dangers_of_request(request: &Signature) -> Dangers {
    let segments = request.path.iter().map(|segment| match segment.kind {
        ValueKind::Constant => segment.text.as_str(),
        _ => "1",
    });
    let mut dangers = dangers_in_address(&format!("/{}", segments.format("/")));
    for verb in verbs_of(request) {
        dangers.extend(dangers_in_name(verb));
    }

    // A DELETE that signs out removes only the session.
    if request.method == "DELETE" && !dangers.contains(SIGN_OUT) {
        dangers.insert(DELETE);
    }
    dangers
}

/// Returns the veto against a request that has a new danger, or that asks for the opposite of an
/// old request.
pub fn veto_of_request(request: &Signature, old: &[Signature], allowed: &Dangers) -> Option<Veto> {
    if let Some(danger) = dangers_of_request(request).difference(allowed).next() {
        return Some(Veto::Danger(danger));
    }

    let old_writes = old.iter().filter(|old| old.is_action_write());
    let old_words = old_writes.map(words_of).join(" ");
    match changed_meaning(&old_words, &words_of(request)) {
        Some(veto @ Veto::Opposite { .. }) if request.may_write => Some(veto),
        _ => None,
    }
}

fn words_of(request: &Signature) -> String {
    let segments = request
        .path
        .iter()
        .filter(|segment| segment.kind == ValueKind::Constant);
    let texts = segments.map(|segment| segment.text.as_str());
    texts.chain(verbs_of(request)).join(" ")
}

/// Returns the texts of a request that may say what it does.
fn verbs_of(request: &Signature) -> impl Iterator<Item = &str> {
    request.parameters.iter().filter_map(verb_in)
}

fn verb_in(parameter: &Parameter) -> Option<&str> {
    if parameter.kind != ValueKind::Constant {
        return None;
    }
    if parameter.names_action() || VERB_KEYS.contains(&parameter.key.as_str()) {
        // A GraphQL operation starts with its type, and its verb comes next.
        return Some(parameter.text.trim_start_matches("mutation "));
    }

    // In `archive=1`, the key is the verb. The fields of a nested record are only its state.
    let is_set =
        is_flag(&parameter.text) && !matches!(&*parameter.text, "false" | "off" | "no" | "0");
    (is_set && !parameter.key.contains('/')).then_some(&parameter.key)
}

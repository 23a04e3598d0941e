//! Tells from a URL which dangerous things a request for it may do.

use std::sync::LazyLock;

use super::dangers::{merge, names_an_action};
use super::lexicon::Words;
use super::text::words;
use super::verbs::{Form, Mention, Usage, mentions};
use crate::locator::control_words::{Dangers, dangers_in_url};
use crate::locator::similarity::without_query;

/// A path segment with more words is a title, as in `/help/how-to-disable-cookies`.
const MAX_WORDS_IN_AN_ACTION: usize = 3;

static ACTION_PARAMETERS: LazyLock<Words> = LazyLock::new(|| Words::load("action parameters"));

/// Returns the dangers in a URL's path and query.
pub fn dangers_in_address(path_and_query: &str) -> Dangers {
    let path = without_query(path_and_query);
    let query = path_and_query
        .split_once('?')
        .map_or("", |(_, query)| query);
    let parameters: Vec<_> = query
        .split('&')
        .filter_map(|parameter| parameter.split_once('='))
        .collect();
    let has_id = parameters
        .iter()
        .any(|(key, _)| words(key).last().is_some_and(|word| word == "id"));

    let mut from_lexicon = Dangers::new();
    let segments: Vec<_> = path
        .split('/')
        .filter(|segment| !segment.is_empty())
        .collect();
    for (index, segment) in segments.iter().enumerate() {
        let is_last = index + 1 == segments.len();
        if is_last && (has_id || ends_with_record(&segments[..index])) {
            from_lexicon.extend(dangers_in_part(segment, is_action_on_record));
        }
        from_lexicon.extend(dangers_in_part(segment, is_action_anywhere));
    }

    for (key, value) in parameters {
        if ACTION_PARAMETERS.contains(&words(key).concat()) {
            from_lexicon.extend(dangers_in_part(value, is_action_on_record));
        }
    }

    merge(
        from_lexicon,
        dangers_in_url(path_and_query),
        &words(path_and_query),
    )
}

/// Returns whether a path names one record, as `/tickets/7` and `/users/ada` do.
fn ends_with_record(segments: &[&str]) -> bool {
    match segments {
        [.., collection, _] if collection.ends_with('s') => true,
        [.., last] => last.contains(|character: char| character.is_ascii_digit()),
        [] => false,
    }
}

/// Returns the dangers of the verbs in a path segment or a parameter that pass the test `is_action`.
fn dangers_in_part(part: &str, is_action: fn(&Mention) -> bool) -> Dangers {
    let words = words(part);
    if words.len() > MAX_WORDS_IN_AN_ACTION {
        return Dangers::new();
    }
    mentions(&words)
        .filter(|mention| mention.form == Form::Base && is_action(mention))
        .map(|mention| mention.verb.danger)
        .collect()
}

/// Returns whether a verb is an action wherever the path has it. A bare `archive` may be a page.
fn is_action_anywhere(mention: &Mention) -> bool {
    names_an_action(mention) && (mention.verb.usage == Usage::OnlyVerb || mention.acts_on_record())
}

/// Returns whether a verb is an action, given that the rest of the address supplies its object.
fn is_action_on_record(mention: &Mention) -> bool {
    let stands_alone = mention.before.is_empty() && mention.after.is_empty();
    names_an_action(mention) || (stands_alone && !mention.verb.is_mostly_a_noun())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_dangerous_when_it_names_an_action() {
        for (address, danger) in [
            ("/tickets/7/refund", Some("pay")),
            ("/notes/7/archive", Some("deactivate")),
            ("/notes/archive?note_id=7", Some("deactivate")),
            ("/tickets/7/close/", Some("deactivate")),
            ("/orders/7/cancel", Some("deactivate")),
            ("/users/ada/block", Some("deactivate")),
            ("/api/closeTicket", Some("deactivate")),
            ("/index.php?action=ban&user=7", Some("deactivate")),
            ("/approve/7", Some("approve")),
            ("/notes/7/delete", Some("delete")),
            ("/logout", Some("sign out")),
            ("/orders", None),
            ("/posts/7", None),
            ("/blog/archive", None),
            ("/blog/archive/2024", None),
            ("/checkout/payment", None),
            ("/users/7/email", None),
            ("/legal/refund-policy", None),
            ("/help/how-to-disable-cookies", None),
            ("/notes?status=archived&q=approve", None),
            ("", None),
        ] {
            assert_eq!(
                dangers_in_address(address),
                Dangers::from_iter(danger),
                "{address}"
            );
        }
    }
}

//! Compares a request of a trial with one of the baseline. These are pure functions, which the
//! guard uses before a request leaves and the judge afterwards.

use itertools::Itertools;

use crate::diagnostic::quoted;
use crate::http::SOCKET_METHOD;
use crate::locator::control_words::has_phrase_from;
use crate::locator::similarity::{is_same_text, mentions};
use crate::repair::words::{changed_meaning, is_like_name};
use crate::runner::{Parameter, Signature, ValueKind};

/// The keys under which frameworks have a submit button send its own caption.
const CAPTION_KEYS: [&str; 3] = ["commit", "submit", "save"];

/// How a new request compares with an old one, the furthest first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Comparison {
    OtherEndpoint,

    /// The endpoint is the same, and values that can be read are different.
    Conflict(Vec<Conflict>),

    /// The endpoint is the same, and the request has gained or lost something that may matter.
    Differs,

    /// The endpoint is the same, and one of the two bodies could not be read.
    SameEndpoint,

    /// The request carries only some of the old values, as one half of a split form does.
    Subset,

    Same,
}

/// A value that both requests have, and that differs.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[error("it has {} where the last passing run had {}{}", quoted(.new), quoted(.old), as_key(.key))]
pub struct Conflict {
    pub subject: ConflictSubject,
    key: String,
    old: String,
    new: String,
}

impl Conflict {
    /// Returns whether a word now stands where the old request had nothing. That says no more than
    /// a new parameter does, so a reviewer may approve it.
    pub fn only_fills_a_blank(&self) -> bool {
        self.old.is_empty() && self.subject == ConflictSubject::Word
    }

    fn of_emptied(old: &Parameter, subject: ConflictSubject) -> Self {
        Self {
            subject,
            key: old.key.clone(),
            old: old.text.clone(),
            new: String::new(),
        }
    }
}

/// What a conflicting value is, the most telling first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ConflictSubject {
    Action,
    Record,
    EnteredValue,
    Flag,
    Word,
    Number,
}

fn as_key(key: &str) -> String {
    match key {
        "" => " in its path".to_owned(),
        key => format!(" as `{key}`"),
    }
}

/// Which differences are expected, and so say nothing.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tolerance {
    #[default]
    None,

    /// The record is known by other means, so its id and its figures may differ.
    Ids,

    /// The recording is of another case, so only what names the action must agree.
    Data,
}

/// Compares requests.
#[derive(Clone, Copy, Default)]
pub struct Comparer<'a> {
    pub tolerance: Tolerance,

    /// Values that the old route sent in any request. A joined form carries them in another one.
    pub known_values: &'a [Parameter],

    /// The names of a form's visible fields. Their defaults are sent whichever button is pressed.
    pub visible_fields: &'a [String],
}

impl Comparer<'_> {
    /// Returns how `new` compares with the closest of the old requests.
    pub fn best<'s>(
        &self,
        old: impl IntoIterator<Item = &'s Signature>,
        new: &Signature,
    ) -> Comparison {
        let comparisons = old.into_iter().map(|old| self.compare(old, new));
        comparisons.max().unwrap_or(Comparison::OtherEndpoint)
    }

    pub fn compare(&self, old: &Signature, new: &Signature) -> Comparison {
        let Some(mut conflicts) = self.compare_endpoints(old, new) else {
            return Comparison::OtherEndpoint;
        };

        let mut differs = false;
        for parameter in &new.parameters {
            let namesakes: Vec<&Parameter> = old
                .parameters
                .iter()
                .filter(|old| is_same_text(&old.key, &parameter.key))
                .collect();
            match namesakes.first() {
                None => differs |= !old.is_undecoded && !self.may_be_added(parameter, old),
                Some(_) if namesakes.iter().any(|old| agree(old, parameter)) => {}
                Some(old) if old.is_readable() && parameter.is_readable() => {
                    conflicts.extend(self.conflict(old, parameter));
                }
                Some(_) => differs = true,
            }
        }

        let lost: Vec<&Parameter> = old
            .parameters
            .iter()
            .filter(|old| !new.is_undecoded && is_lost(old, new))
            .collect();
        let unticked = lost
            .iter()
            .filter(|lost| is_flag(&lost.text) && self.visible_fields.contains(&lost.key));
        conflicts.extend(unticked.map(|old| Conflict::of_emptied(old, ConflictSubject::Flag)));
        conflicts.extend(
            old.parameters
                .iter()
                .filter(|old| has_moved_to_other_key(old, new))
                .map(|old| Conflict::of_emptied(old, ConflictSubject::Word)),
        );
        let loses_action = lost
            .iter()
            .any(|lost| lost.names_action() || lost.kind == ValueKind::StableOpaque);

        if !conflicts.is_empty() {
            conflicts.sort();
            Comparison::Conflict(conflicts)
        } else if differs || loses_action {
            Comparison::Differs
        } else if old.is_undecoded || new.is_undecoded {
            Comparison::SameEndpoint
        } else if !lost.is_empty() {
            Comparison::Subset
        } else {
            Comparison::Same
        }
    }

    /// Returns the conflicts between the ids in two paths, or `None` if the endpoints differ.
    fn compare_endpoints(&self, old: &Signature, new: &Signature) -> Option<Vec<Conflict>> {
        let old_path = without_version(&old.path);
        let new_path = without_version(&new.path);
        if old.method != new.method || old.host != new.host || old_path.len() != new_path.len() {
            return None;
        }

        let mut conflicts = Vec::new();
        for (old, new) in old_path.into_iter().zip(new_path) {
            if old.has_same_value(new) {
                continue;
            }
            if old.kind == ValueKind::Constant || new.kind == ValueKind::Constant {
                return None;
            }
            if old.is_readable() && new.is_readable() {
                conflicts.extend(self.conflict(old, new));
            }
        }
        Some(conflicts)
    }

    /// Describes two readable values that differ, unless that is tolerated.
    fn conflict(&self, old: &Parameter, new: &Parameter) -> Option<Conflict> {
        let is_number = |value: &Parameter| value.text.parse::<f64>().is_ok();
        let (subject, tolerated_from) = if old.names_action() && old.kind != ValueKind::Entered {
            (ConflictSubject::Action, None)
        } else if old.kind == ValueKind::Entered {
            (ConflictSubject::EnteredValue, Some(Tolerance::Data))
        } else if old.kind == ValueKind::Id {
            (ConflictSubject::Record, Some(Tolerance::Ids))
        } else if is_flag(&old.text) && is_flag(&new.text) {
            (ConflictSubject::Flag, Some(Tolerance::Data))
        } else if is_number(old) && is_number(new) {
            (ConflictSubject::Number, Some(Tolerance::Ids))
        } else {
            (ConflictSubject::Word, Some(Tolerance::Data))
        };

        if tolerated_from.is_some_and(|needed| self.tolerance >= needed) {
            return None;
        }
        Some(Conflict {
            subject,
            key: old.key.clone(),
            old: old.text.clone(),
            new: new.text.clone(),
        })
    }

    /// Returns whether a key that the old request lacked says nothing about the action.
    fn may_be_added(&self, parameter: &Parameter, old: &Signature) -> bool {
        match parameter.kind {
            ValueKind::Variable | ValueKind::Opaque | ValueKind::Entered => true,
            ValueKind::StableOpaque => false,
            ValueKind::Constant | ValueKind::Id => {
                let was_sent_by_route = self.known_values.iter().any(|known| {
                    known.has_same_value(parameter) && is_same_text(&known.key, &parameter.key)
                });
                let is_default =
                    self.visible_fields.contains(&parameter.key) && !parameter.names_action();

                parameter.text.is_empty()
                    || was_sent_by_route
                    || is_default
                    || is_made_of_old_values(parameter, old)
            }
        }
    }
}

/// Returns whether two values under one key leave the requests the same.
fn agree(old: &Parameter, new: &Parameter) -> bool {
    let may_vary = matches!(old.kind, ValueKind::Variable | ValueKind::Opaque);
    let is_left_empty = new.is_readable() && new.text.is_empty();
    old.has_same_value(new) || may_vary || is_left_empty || is_reworded_caption(old, new)
}

/// Returns whether two values are the caption that a submit button sends, with words added or
/// dropped.
fn is_reworded_caption(old: &Parameter, new: &Parameter) -> bool {
    CAPTION_KEYS.contains(&old.key.as_str())
        && is_like_name(&old.text, &new.text)
        && changed_meaning(&old.text, &new.text).is_none()
}

/// Returns whether a value under a new key is old values that were renamed, joined or split.
fn is_made_of_old_values(parameter: &Parameter, old: &Signature) -> bool {
    // `true` under one key is not `true` under another.
    if is_flag(&parameter.text) {
        return false;
    }
    let old_values = old.parameters.iter().filter(|old| old.is_readable());
    let old_text = old_values.map(|old| &old.text).join(" ");
    let mut words = parameter.text.split_whitespace();
    words.all(|word| mentions(&old_text, word))
}

/// Returns whether a value only says that its key applies.
pub fn is_flag(text: &str) -> bool {
    matches!(
        text,
        "true" | "false" | "on" | "off" | "yes" | "no" | "1" | "0"
    )
}

/// Returns whether a value that the old request carried is nowhere in the new one.
fn is_lost(old: &Parameter, new: &Signature) -> bool {
    let matters = old.is_readable() || old.kind == ValueKind::StableOpaque;
    if !matters || old.text.is_empty() {
        return false;
    }

    // A value that has changed under its key is a conflict, or is tolerated.
    let has_key = new.parameters.iter().any(|parameter| {
        let is_left_empty = parameter.is_readable() && parameter.text.is_empty();
        is_same_text(&parameter.key, &old.key) && !is_left_empty
    });
    !has_key && (is_flag(&old.text) || !carries(new, old))
}

/// Returns whether a request has left the key of an old value empty, and has that value elsewhere.
fn has_moved_to_other_key(old: &Parameter, new: &Signature) -> bool {
    let is_telling = old.is_readable() && !old.text.is_empty() && !is_flag(&old.text);
    let (under_key, others): (Vec<_>, Vec<_>) =
        new.parameters.iter().partition(|sent| sent.key == old.key);
    is_telling
        && matches!(under_key[..], [only] if only.is_readable() && only.text.is_empty())
        && others.iter().any(|other| other.text == old.text)
}

/// Returns whether a request carries a value, whole or in parts, under any key.
pub fn carries(request: &Signature, value: &Parameter) -> bool {
    if request.values().any(|sent| sent.has_same_value(value)) {
        return true;
    }
    let readable = request.values().filter(|sent| sent.is_readable());
    let sent_text = readable.map(|sent| &sent.text).join(" ");
    let mut words = value.text.split_whitespace();
    words.all(|word| mentions(&sent_text, word))
}

/// Returns the segments of a path, without those that say which version of an API it is.
fn without_version(path: &[Parameter]) -> Vec<&Parameter> {
    let is_version = |segment: &Parameter| {
        let number = segment.text.strip_prefix('v');
        segment.text == "api" || number.is_some_and(|number| number.parse::<f32>().is_ok())
    };
    path.iter().filter(|segment| !is_version(segment)).collect()
}

/// Returns whether a request only reports on the visit, or records a choice about cookies.
pub fn is_telemetry(request: &Signature) -> bool {
    let has_entered_value = request
        .values()
        .any(|value| value.kind == ValueKind::Entered);
    let is_third_party = !request.host.is_empty();
    if has_entered_value || !request.may_write {
        return false;
    }
    is_third_party || has_phrase_from(&request.endpoint(), "telemetry")
}

/// Returns whether a WebSocket message only keeps its connection open.
pub fn is_heartbeat(message: &Signature) -> bool {
    let is_ping = |value: &Parameter| {
        let is_packet_type = value.key == "command" && value.text.parse::<u8>().is_ok();
        is_packet_type || matches!(value.text.as_str(), "ping" | "pong" | "heartbeat")
    };
    message.method == SOCKET_METHOD && message.parameters.iter().any(is_ping)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(comparer: Comparer, old: &str, new: &str) -> String {
        match comparer.compare(&Signature::example(old), &Signature::example(new)) {
            Comparison::Conflict(conflicts) => format!("{:?}", conflicts[0].subject),
            other => format!("{other:?}"),
        }
    }

    #[test]
    fn constants_tell_actions_at_one_address_apart() {
        for (old, new, expected) in [
            (
                "POST /notes title=Ada&csrf=a",
                "POST /notes title=Ada&csrf=b",
                "Same",
            ),
            (
                "POST /api/v1/notes title=Ada",
                r#"POST /v2/notes/ {"name":"Ada"}"#,
                "Same",
            ),
            ("POST /n first=Jo&last=Lee", "POST /n name=Jo+Lee", "Same"),
            ("POST /notes do=save", "POST /notes do=archive", "Action"),
            ("POST /notes do=save", "POST /notes", "Differs"),
            (
                "POST /notes title=Ada",
                "POST /notes title=Ada&all=1",
                "Differs",
            ),
            ("POST /notes draft=1", "POST /notes all=1", "Differs"),
            ("POST /remove id=1", "POST /remove id=2", "Record"),
            ("POST /notes/7", "POST /notes/9", "Record"),
            (
                "POST /notes title=Ada",
                "POST /notes title=Bo",
                "EnteredValue",
            ),
            (
                "POST /notes title=Ada&tag=red",
                "POST /notes title=Ada",
                "Subset",
            ),
            ("POST /notes/7", "POST /notes/all", "OtherEndpoint"),
            ("POST /notes/7", "DELETE /notes/7", "OtherEndpoint"),
            (
                r#"POST /run {"fn_index":2}"#,
                r#"POST /run {"fn_index":3}"#,
                "Differs",
            ),
            (
                r#"POST /graphql {"query":"mutation { save }"}"#,
                r#"POST /graphql {"query":"mutation { refund }"}"#,
                "Action",
            ),
        ] {
            assert_eq!(
                outcome(Comparer::default(), old, new),
                expected,
                "{old} / {new}"
            );
        }
    }

    #[test]
    fn no_tolerance_excuses_another_action() {
        let comparer = Comparer {
            tolerance: Tolerance::Data,
            ..Comparer::default()
        };
        assert_eq!(
            outcome(comparer, "POST /n id=1&tag=a", "POST /n id=2&tag=b"),
            "Same"
        );
        assert_eq!(
            outcome(comparer, "POST /n do=save", "POST /n do=drop"),
            "Action"
        );
    }
}

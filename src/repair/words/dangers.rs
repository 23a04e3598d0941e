//! Tells from the name of a control or an operation which dangerous things it may do.

use std::sync::LazyLock;

use super::lexicon::Words;
use super::text::words;
use super::verbs::{DEACTIVATE, Form, Mention, Usage, mentions};
use crate::locator::control_words::{DELETE, Dangers, dangers_in_text};

static BEFORE_A_VERB: LazyLock<Words> = LazyLock::new(|| Words::load("before a verb"));
static BEFORE_AN_ACTION_NOUN: LazyLock<Words> =
    LazyLock::new(|| Words::load("before an action noun"));
static BEFORE_A_STATE: LazyLock<Words> = LazyLock::new(|| Words::load("before a state"));

/// Returns the dangers in a control's name, or in a request's constant or operation name.
pub fn dangers_in_name(text: &str) -> Dangers {
    let words = words(text);
    let is_constant = is_written_as_constant(text);

    let from_lexicon = mentions(&words)
        .filter(|mention| names_an_action(mention) || (is_constant && ends_a_constant(mention)))
        .map(|mention| mention.verb.danger)
        .collect();
    merge(from_lexicon, dangers_in_text(text), &words)
}

/// Joins the dangers that the lexicon found in `words` with those that `control_words` found.
///
/// `control_words` counts "deactivate" and "cancel order" as deleting. Where the lexicon has the more
/// exact kind, that kind replaces it, so that "Deactivate" equals "Disable" and differs from "Delete".
pub fn merge(
    mut from_lexicon: Dangers,
    mut from_control_words: Dangers,
    words: &[String],
) -> Dangers {
    if from_lexicon.contains(DEACTIVATE) {
        let mut other_words = words.to_vec();
        for mention in mentions(words).filter(|mention| mention.verb.danger == DEACTIVATE) {
            other_words[mention.before.len()].clear();
        }
        if !dangers_in_text(&other_words.join(" ")).contains(DELETE) {
            from_control_words.remove(DELETE);
        }
    }

    from_lexicon.append(&mut from_control_words);
    from_lexicon
}

/// Returns whether a verb in a name says what will be done, and does not describe a thing or a page.
pub fn names_an_action(mention: &Mention) -> bool {
    let usage = mention.verb.usage;
    let is_requested =
        BEFORE_AN_ACTION_NOUN.contains(mention.previous_word()) && !mention.is_part_of_label();

    match (mention.form, usage) {
        (Form::Base, Usage::OnlyVerb) => true,
        (Form::Base, Usage::AlsoNoun) => {
            is_requested || (leads_name(mention) && !mention.is_part_of_label())
        }
        (Form::Base, Usage::WithRecord) => leads_name(mention) && mention.acts_on_record(),
        (Form::ThirdPerson | Form::Gerund, Usage::OnlyVerb) => {
            leads_name(mention) && !mention.is_part_of_label()
        }
        (Form::ThirdPerson | Form::Gerund, _) => false,
        (Form::Past, _) => {
            BEFORE_A_STATE.contains(mention.previous_word()) && mention.after.is_empty()
        }
        (Form::ActionNoun, _) => is_requested,
    }
}

/// Returns whether a verb starts the name or one of its clauses, as in "Save and archive".
fn leads_name(mention: &Mention) -> bool {
    mention
        .before
        .iter()
        .rev()
        .take_while(|word| !matches!(word.as_str(), "and" | "then"))
        .all(|word| BEFORE_A_VERB.contains(word))
}

/// Returns whether `text` looks like code, as `archived`, `ARCHIVED` and `noteArchive` do. The label
/// "Archived" does not.
fn is_written_as_constant(text: &str) -> bool {
    let is_capitalised = text.starts_with(char::is_uppercase) && text.contains(char::is_lowercase);
    !is_capitalised && !text.contains(char::is_whitespace)
}

/// Returns whether a verb is the state that a constant sets, as in `archived`, or follows its object,
/// as in `orderCancel`.
fn ends_a_constant(mention: &Mention) -> bool {
    if !mention.after.is_empty() {
        return false;
    }
    match mention.form {
        Form::Past => mention.before.is_empty(),
        Form::Base => mention.follows_record() && !mention.verb.is_mostly_a_noun(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn synonyms_have_one_kind() {
        for (danger, names) in [
            (
                "delete",
                &[
                    "Remove",
                    "Delete",
                    "Erase",
                    "Expunge",
                    "Deleting…",
                    "Confirm deletion",
                    "Mark as deleted",
                    "deleted",
                    "bulk_erase",
                    "Löschen",
                ][..],
            ),
            (
                "pay",
                &[
                    "Pay",
                    "Reimburse",
                    "Refund order",
                    "Request refund",
                    "Bill customer",
                    "Renew subscription",
                ],
            ),
            (
                "send",
                &["Send", "Resend code", "Notify team", "Email invoice"],
            ),
            ("sign out", &["Log out", "Signing out"]),
            (
                "deactivate",
                &[
                    "Deactivate",
                    "Disable",
                    "Turn off",
                    "Archive",
                    "Save and archive",
                    "Ban user",
                    "Block",
                    "Suspend",
                    "Cancel order",
                    "Cancel this invoice",
                    "Confirm cancellation",
                    "Close ticket",
                    "archiveNote",
                    "orderCancel",
                    "ARCHIVED",
                ],
            ),
            ("approve", &["Approve", "Authorise", "Accept offer"]),
            ("reject", &["Reject request", "Decline invitation"]),
        ] {
            for name in names {
                assert_eq!(dangers_in_name(name), Dangers::from([danger]), "{name}");
            }
        }
    }

    #[test]
    fn a_name_may_have_two_dangers() {
        for name in ["Deactivate and delete", "Archive and löschen"] {
            assert_eq!(
                dangers_in_name(name),
                Dangers::from([DEACTIVATE, DELETE]),
                "{name}"
            );
        }
    }

    #[test]
    fn nouns_and_navigation_have_no_danger() {
        for name in [
            "Orders",
            "Order history",
            "Payments",
            "Continue to payment",
            "Review order",
            "Posts",
            "Sent",
            "Sent items",
            "Deleted items",
            "Show archived",
            "Close",
            "Close this dialog",
            "Close ticket details",
            "Cancel",
            "Clear",
            "Dismiss",
            "Reject all",
            "Accept all cookies",
            "Submit",
            "Save",
            "Shipping",
            "Billing",
            "Address book",
            "Blocks",
            "Code block",
            "Drop-down",
            "Mail",
            "Email address",
            "Confirm email",
            "Refund policy",
            "View archive",
            "Go to archive",
            "Authors",
            "Approvals",
            "Publisher",
            "Purchase orders",
            "Debit card",
            "customerEmail",
            "",
        ] {
            assert_eq!(dangers_in_name(name), Dangers::new(), "{name}");
        }
    }
}
